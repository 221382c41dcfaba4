//! Distant runs of a long input, read in turns. Most CPUs get those from memory faster than one.

use core::hint::black_box;

use super::along::{Along, first_lane};
use super::block::{Block, PausedOf};
use super::shape::Shape;
use crate::kernel::feed::Feed;
use crate::kernel::operation::Operation;
use crate::simd::array::{Count, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::hints::prefers_pages;
use crate::simd::isa::Isa;

/// The runs that take turns.
pub const RUNS: usize = 4;
/// The terms in a turn. With a thousand, runs are no faster than one.
pub const TURN: usize = 128;
/// The shortest input that is likely to come from memory. From L3, turns cost a tenth.
pub const FAR: usize = 1 << 22;
/// Memory is the limit here, so one narrow kernel serves all of a target's vector backends.
const WIDTH: usize = 8;

/// A block for each run.
pub type Blocks<K, O> = [PausedOf<K, O>; RUNS];

/// Whether `len` terms of the feed `F` are best read in runs. The other functions here need that.
#[inline]
pub fn suit<F: Feed>(backend: Backend, len: usize) -> bool {
    // Other terms wait for their arithmetic, which needs the widest kernel.
    F::IS_CHEAP && len >= FAR && backend.width() > 1 && !prefers_pages()
}

/// Takes the first `len` terms of each `run`, which are whole rounds, into its own of `blocks`.
#[inline(always)]
pub fn add_rounds<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    backend: Backend,
    blocks: &mut Blocks<K, O>,
    len: usize,
    run: impl Fn(usize) -> F,
) {
    dispatch(backend, Turns::<K, O, _> { blocks, len, run });
}

struct Turns<'a, K: Shape, O: Operation, R> {
    blocks: &'a mut Blocks<K, O>,
    len: usize,
    run: R,
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>, R: Fn(usize) -> F> Task
    for Turns<'_, K, O, R>
{
    type Output = ();
    const WIDTH: usize = WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        if const { !waits_for_memory::<I, F>() } {
            unreachable!("runs do not suit this input");
        }
        let Self { blocks, len, run } = self;
        isa.enter(
            #[inline(always)]
            move || {
                // Opaque counts keep the optimiser from copying the loop for each run and round.
                let (runs, turn) = black_box((RUNS, const { TURN.next_multiple_of(K::Round::N) }));
                let mut at = 0;
                while at < len {
                    count!(i in 0..runs => {
                        let mut block = Block::<K, _>::resume(isa, &blocks[i]);
                        block.add_rounds(Along::<I, O, F>::new(isa, run(i).slice(at, turn.min(len - at))));
                        block.pause(&mut blocks[i])
                    });
                    at += turn;
                }
            },
        );
    }
}

/// The total of a block that ends with `rest`.
#[inline(always)]
pub fn finish<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    backend: Backend,
    block: &PausedOf<K, O>,
    rest: F,
) -> O::Total {
    dispatch(backend, End::<K, O, F>(block, rest))
}

struct End<'a, K: Shape, O: Operation, F>(&'a PausedOf<K, O>, F);

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for End<'_, K, O, F> {
    type Output = O::Total;
    const WIDTH: usize = WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> O::Total {
        if const { !waits_for_memory::<I, F>() } {
            unreachable!("runs do not suit this input");
        }
        let Self(paused, rest) = self;
        isa.enter(
            #[inline(always)]
            move || {
                let mut block = Block::<K, _>::resume(isa, paused);
                let tail =
                    block.add_rounds(Along::<I, O, F>::new(isa, rest.slice(0, rest.count())));
                first_lane::<O, I>(block.finish(tail))
            },
        )
    }
}

/// Whether [`suit`] can hold. No other kernel is compiled.
const fn waits_for_memory<I: Isa, F: Feed>() -> bool {
    I::WIDTH > 1 && F::IS_CHEAP
}
