//! Which kernel takes which blocks of a long input. Nothing here names a term, so functions share this code.

use core::cell::Cell;
use core::ops::Range;

use super::flat;
use super::quartets::{self, Quartets};
use super::walk::{Blocks, Cuts, SideBySide};
use crate::kernel::feed::{AHEAD, ahead};
use crate::kernel::operation::Operation;
use crate::simd::hints::{Fetch, prefers_pages};

/// The most terms that run side by side, where an input is read in order. So many are asked for ahead.
const NEAR: usize = 2048;

/// The most terms that are likely to be in L1. From further out, distant blocks are read faster than neighbours.
const IN_L1: usize = 4096;

/// The kernels of one input.
pub trait Kernels<O: Operation> {
    /// The total of the `len` terms from `start`, as one block.
    fn block(&self, start: usize, len: usize) -> O::Total;
    /// The totals of four blocks that start `distance` apart.
    fn four(&self, start: usize, distance: usize, len: usize) -> [O::Total; 4];
    /// Fills `totals` for the first `quartets` of the `len` terms from `start`, if the backend can.
    fn quartets(
        &self,
        start: usize,
        len: usize,
        quartets: Quartets,
        totals: &mut [O::Total],
    ) -> bool;
    /// Asks for the pages or the lines of `elements`.
    fn prefetch(&self, elements: Range<usize>, fetch: Fetch);
}

/// An input as the walk sees it. Its blocks run four at a time where they can, if `FOUR`.
pub struct Walked<'a, O, const FOUR: bool> {
    kernels: &'a dyn Kernels<O>,
    cuts: &'a Cuts,
    /// If it is read in order, the terms whose lines have been asked for.
    asked: Option<Cell<usize>>,
}

impl<'a, O: Operation, const FOUR: bool> Walked<'a, O, FOUR> {
    /// Only kernels that wait for memory may read in order. From L3, that would cost a third.
    #[inline]
    pub fn new(kernels: &'a dyn Kernels<O>, cuts: &'a Cuts, waits_for_memory: bool) -> Self {
        let in_order = waits_for_memory && cuts.longest_block <= NEAR as u64 / 4 && prefers_pages();
        Self { kernels, cuts, asked: in_order.then_some(Cell::new(NEAR)) }
    }

    /// The total of the `len` terms from `start`, if they are best taken as quartets and a tail.
    #[inline(never)]
    fn by_quartets(&self, start: usize, len: usize, cut: u64) -> Option<O::Total> {
        let is_distant = len > IN_L1 && self.cuts.has_equal_quarters(len, cut);
        let quartets = Quartets::of(self.cuts, len as u64).filter(|_| !is_distant)?;
        let (lanes, mut totals) = (self.cuts.lanes as usize, [O::Total::default(); quartets::MOST]);
        let (totals, tail) = (&mut totals[..quartets.count()], len & (lanes - 1));
        // A tail leaves the last quartet to the walk.
        let in_kernel = totals.len() - usize::from(tail > 0);
        self.kernels.quartets(start, len, quartets, &mut totals[..in_kernel]).then_some(())?;
        if let Some(total) = totals.get_mut(in_kernel) {
            let last = quartets.rounds(in_kernel) * lanes + tail;
            *total = self.cuts.total(self, start + len - last, last);
        }
        Some(flat::in_pairs::<O>(totals))
    }

    #[inline(always)]
    fn is_in_order(&self) -> bool {
        self.asked.is_some()
    }

    /// Asks for as many further terms as are about to be read. Memory then serves a single run.
    #[inline(always)]
    fn ask_for(&self, len: usize) {
        if let Some(asked) = &self.asked {
            let start = asked.replace(asked.get() + len);
            self.kernels.prefetch(start..start + len, Fetch::Lines);
        }
    }
}

impl<O: Operation, const FOUR: bool> Blocks for Walked<'_, O, FOUR> {
    type Total = O::Total;
    const HAS_FOUR: bool = FOUR;

    #[inline(always)]
    fn block(&self, start: usize, len: usize) -> O::Total {
        self.ask_for(len);
        self.kernels.block(start, len)
    }

    #[inline(always)]
    fn merge(a: O::Total, b: O::Total) -> O::Total {
        O::merge(a, b)
    }

    fn four(&self, start: usize, distance: usize) -> [O::Total; 4] {
        // Distant subtrees wait for their pages side by side, and are slower for any request.
        if distance < AHEAD
            && let Some(elements) = ahead(start, 4 * distance)
        {
            self.kernels.prefetch(elements, Fetch::Pages);
        }
        let blocks = move |start, len| {
            self.ask_for(4 * len);
            self.kernels.four(start, distance, len)
        };
        self.cuts.total(&SideBySide::<O, _, 4>::new(blocks), start, distance)
    }

    #[inline(always)]
    fn shortcut(&self, start: usize, len: usize, cut: u64) -> Option<O::Total> {
        // Most subtrees are too short.
        if !FOUR || len as u64 / 4 <= self.cuts.longest_block || self.is_in_order() {
            return None;
        }
        self.by_quartets(start, len, cut)
    }

    #[inline]
    fn longest_four(&self) -> usize {
        if self.is_in_order() { NEAR } else { usize::MAX }
    }
}
