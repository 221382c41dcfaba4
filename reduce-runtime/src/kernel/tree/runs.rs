//! Distant runs of a long input, read in turns. Most CPUs get those from memory faster than one.

use super::along::{self, Along};
use super::block::{self, Block, Clock, PausedOf};
use super::shape::Shape;
use crate::kernel::feed::{Feed, Nothing};
use crate::kernel::operation::Operation;
use crate::simd::array::{Count, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::hints::prefers_pages;
use crate::simd::isa::Isa;

/// The runs that take turns.
pub const RUNS: usize = 4;
/// The terms in a turn. With a thousand, runs are no faster than one.
const TURN: usize = 128;
/// The shortest input that is likely to come from memory. From L3, turns cost a tenth.
pub const FAR: usize = 1 << 22;

/// Whether an input of `len` terms is best read in runs.
#[inline]
pub fn suit(backend: Backend, len: usize) -> bool {
    len >= FAR && backend.width() > 1 && !prefers_pages()
}

/// Runs of `len` terms, the first at the start of `feed`. They need a backend that they [`suit`].
#[derive(Clone, Copy)]
pub struct Runs<F> {
    pub feed: F,
    pub distance: usize,
    pub len: usize,
}

impl<F: Feed> Runs<F> {
    /// Takes a run, which is whole rounds, into each of `blocks`.
    #[inline]
    pub fn add_to<K: Shape, O: Operation<Term = F::Term>>(
        self,
        backend: Backend,
        blocks: &mut [PausedOf<K, O>],
    ) {
        dispatch(backend, Turns::<K, O, F>(self, blocks));
    }

    /// The total of each as one block, unless they are short or end within a round.
    #[inline]
    pub fn totals<K: Shape, O: Operation<Term = F::Term>>(
        self,
        backend: Backend,
    ) -> Option<[O::Total; RUNS]> {
        if self.len < TURN || !self.len.is_multiple_of(K::Round::N) {
            return None;
        }
        let mut blocks = [block::paused::<K, O>(Clock::new::<K>(self.len as u64)); RUNS];
        self.add_to::<K, O>(backend, &mut blocks);
        Some(finish::<K, O>(backend, &mut blocks))
    }
}

/// The totals of `blocks`. It knows no term, so functions share it.
#[inline(never)]
fn finish<K: Shape, O: Operation>(
    backend: Backend,
    blocks: &mut [PausedOf<K, O>; RUNS],
) -> [O::Total; RUNS] {
    let mut totals = [O::Total::default(); RUNS];
    count!(i in 0..RUNS => totals[i] = along::finish::<K, O, _>(backend, &mut blocks[i], Nothing::default()));
    totals
}

struct Turns<'a, K: Shape, O: Operation, F>(Runs<F>, &'a mut [PausedOf<K, O>]);

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for Turns<'_, K, O, F> {
    type Output = ();
    const WIDTH: usize = K::WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        if const { I::WIDTH == 1 } {
            unreachable!("scalar code does not wait for memory");
        }
        let Self(Runs { feed, distance, len }, blocks) = self;
        isa.enter(
            #[inline(always)]
            move || {
                let (turn, mut at) = (const { TURN.next_multiple_of(K::Round::N) }, 0);
                while at < len {
                    count!(i in 0..blocks.len() => {
                        let rounds = feed.slice(i * distance + at, turn.min(len - at));
                        let mut block = Block::<K, _>::resume(isa, &blocks[i]);
                        block.add_rounds(Along::<I, O, F>::new(isa, rounds));
                        block.pause(&mut blocks[i])
                    });
                    at += turn;
                }
            },
        );
    }
}
