//! The key `merge` for chunks that come one after the other.

use reduce_contract::Merge;

use crate::kernel::operation::Operation;
use crate::simd::array::count;
use crate::simd::stack::Stack;

/// The most totals that wait at a time. No tree over a `u64` length is that deep.
const DEPTH: usize = 72;

/// The chunks so far, each merged as early as it can be.
pub struct Chunks<O: Operation> {
    /// How many have ended.
    pub count: u64,
    /// The totals that wait for later ones, earliest first. A stream puts the first sides of its
    /// current chunk's splits on top.
    pub waiting: Stack<O::Total, [O::Total; DEPTH]>,
}

impl<O: Operation> Copy for Chunks<O> {}

impl<O: Operation> Clone for Chunks<O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O: Operation> Chunks<O> {
    /// No chunks.
    #[inline(always)]
    pub fn new() -> Self {
        Self { count: 0, waiting: Stack::new() }
    }

    /// Takes in the total of the next chunk.
    #[inline(never)]
    pub fn push(&mut self, merge: Merge, mut total: O::Total) {
        // Pairwise merging carries like a binary counter.
        let carries = match merge {
            Merge::Left => 1,
            Merge::Pairwise => self.count.trailing_ones(),
        };
        count!(carry in 0..carries => if let Some(earlier) = self.waiting.pop() {
            total = O::merge(earlier, total)
        });
        self.waiting.push(total);
        self.count += 1;
    }

    /// The total of all chunks, given that of the last.
    #[inline(never)]
    pub fn end_with(&mut self, mut last: O::Total) -> O::Total {
        while let Some(earlier) = self.waiting.pop() {
            last = O::merge(earlier, last);
        }
        last
    }
}
