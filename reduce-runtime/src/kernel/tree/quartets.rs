//! The many short blocks of `split` in one call of a kernel, as a call for each takes as long as its terms.
//!
//! Cuts fall between rounds, and an odd round goes to the second side. So the subtrees at one depth differ
//! by at most a round, and their lengths need no walk.

use core::marker::PhantomData;

use super::along::{Along, first_lane};
use super::block::{Block, Clock};
use super::four::Four;
use super::halves::reversed;
use super::shape::Shape;
use super::source::Source;
use super::walk::Cuts;
use crate::kernel::feed::Feed;
use crate::kernel::operation::{Fourfold, Operation};
use crate::simd::array::{Array, Count, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::Isa;

/// The most quartets in one call.
pub const MOST: usize = 16;

/// A subtree whose blocks all lie at one depth, as *quartets* of four neighbours. It leaves out the tail.
#[derive(Clone, Copy)]
pub struct Quartets {
    rounds: u32,
    /// The depth of a quartet.
    depth: u32,
}

impl Quartets {
    /// Those of `len` terms, if there are from two to the [`MOST`].
    #[inline(always)]
    pub fn of(cuts: &Cuts, len: u64) -> Option<Self> {
        let in_rounds = |len: u64| len >> cuts.lanes.trailing_zeros();
        let (rounds, longest) = (in_rounds(len), in_rounds(cuts.longest_block));
        let is_split = cuts.has_quartets && cuts.chunk.is_none_or(|chunk| len <= chunk);
        if !is_split || rounds <= 4 * longest || rounds > 4 * MOST as u64 * longest {
            return None;
        }
        // The depth of the blocks is ⌈log2(rounds / longest)⌉, here without a division.
        let least = rounds.ilog2() - longest.ilog2();
        let of_blocks = least + u32::from(rounds > longest << least);
        let are_all_cut = rounds >> (of_blocks - 1) > longest;
        are_all_cut.then_some(Self { rounds: rounds.try_into().ok()?, depth: of_blocks - 2 })
    }

    /// How many there are.
    #[inline(always)]
    pub fn count(self) -> usize {
        1 << self.depth
    }

    /// The rounds in the one at `index`.
    #[inline(always)]
    pub fn rounds(self, index: usize) -> usize {
        // Each second side on its path rounds up, and the highest bit of an index is the first cut.
        (self.rounds as usize + reversed(index, self.count())) >> self.depth
    }
}

/// Fills `totals` with those of the first of `quartets`, whose terms `feed` starts with.
pub struct QuartetTotals<'a, K, O: Operation, F> {
    pub backend: Backend,
    pub feed: F,
    pub quartets: Quartets,
    pub totals: &'a mut [O::Total],
    pub shape: PhantomData<K>,
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> QuartetTotals<'_, K, O, F> {
    /// Returns whether the backend has a kernel for that.
    #[inline(always)]
    pub fn fill(self) -> bool {
        dispatch(self.backend, self)
    }
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for QuartetTotals<'_, K, O, F> {
    type Output = bool;
    const WIDTH: usize = K::WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> bool {
        if const { I::WIDTH == 1 } {
            return false;
        }
        let Self { feed, quartets, totals, .. } = self;
        isa.enter(
            #[inline(always)]
            move || {
                let mut rest = Along::<I, O, F>::new(isa, feed.slice(0, feed.count()));
                count!(index in 0..totals.len() => {
                    let rounds = quartets.rounds(index);
                    totals[index] = quartet::<K, _>(rest.slice(0, rounds * K::Round::N));
                    rest = rest.skip(rounds * K::Round::N)
                });
            },
        );
        true
    }
}

/// The total of whole rounds that two levels of cuts make four blocks of.
#[inline(always)]
fn quartet<K: Shape, S: Source>(source: S) -> <S::Operation as Operation>::Total {
    let (round, rounds) = (K::Round::N, source.count() / K::Round::N);
    // Odd rounds go to the fourth block, then to the second, and then to the third.
    let (shortest, odd) = (rounds / 4 * round, rounds % 4);
    let (longest, middle) = (rounds.div_ceil(4) * round, rounds / 2 * round);
    let starts = [0, shortest, middle, source.count() - longest];
    let block = |index: usize| source.slice(starts[index], longest);
    let four = Four([block(0), block(1), block(2), block(3)]);

    let mut block = Block::<K, _>::new(source.isa(), Clock::new::<K>(shortest as u64));
    let none = block.add_rounds(four.slice(0, shortest)).slice(0, 0);
    if odd > 0 {
        // All take one more round, and the shorter ones drop it.
        let before = *block.levels.at(0).at(0);
        block.add_rounds(four.slice(shortest, round));
        count!(v in 0..S::Vectors::<K>::N => {
            let (((a, b), (c, _)), after) = (*before.at(v), block.levels.at_mut(0).at_mut(0).at_mut(v));
            *after = ((a, if odd > 1 { after.0.1 } else { b }), (if odd > 2 { after.1.0 } else { c }, after.1.1))
        });
    }
    let ((a, b), (c, d)) = first_lane::<Fourfold<S::Operation>, S::Isa>(block.finish(none));
    let merge = S::Operation::merge;
    merge(merge(a, b), merge(c, d))
}
