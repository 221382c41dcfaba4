//! The results of a tile, which go through each pass together.

use core::ops::Range;

use super::inputs::Layouts;
use crate::kernel::bundle::{Arrays, Bundle};
use crate::kernel::feed::Formula;
use crate::kernel::operation::{Operation, Running};
use crate::simd::array::{Len, count};
use crate::simd::isa::{Isa, MAX_WIDTH};

/// The most results in a tile. Down columns, that many make a row long enough to stream from memory.
pub const SLOTS: usize = 512;

/// A value for each result of a tile.
pub type Slots<T> = [T; SLOTS];

/// What the formula `F` captures for each result of a tile.
pub type Captures<F> = Arrays<<F as Formula>::Captures, Len<SLOTS>>;

/// The terms of consecutive results of a tile.
pub struct Results<'a, F: Formula, L> {
    /// The inputs, from the first of the results.
    pub layouts: L,
    pub captures: &'a Captures<F>,
    pub slots: Range<usize>,
}

impl<F: Formula, L: Layouts> Results<'_, F, L> {
    /// The results in `slots`, which are some of these.
    #[inline]
    pub fn only(&self, slots: Range<usize>) -> Self {
        Self { layouts: self.layouts.skip(slots.start - self.slots.start), slots, ..*self }
    }

    /// The `len` terms of each from `start`.
    #[inline]
    pub fn slice(&self, start: usize, len: usize) -> Self {
        Self { layouts: self.layouts.slice(start, len), slots: self.slots.clone(), ..*self }
    }
}

/// Ends the block of the result in each lane, and writes its total to the start of `totals`.
#[inline(always)]
pub fn store<O: Operation, I: Isa>(folded: Running<O, I>, totals: &mut [O::Total]) {
    let (mut lanes, totals) = (O::start().filled::<Len<MAX_WIDTH>>(), &mut totals[..I::WIDTH]);
    O::Running::write::<I, Len<MAX_WIDTH>>(folded, &mut lanes, 0, I::WIDTH);
    count!(i in 0..I::WIDTH => totals[i] = O::total(O::Running::get::<Len<MAX_WIDTH>>(&lanes, i)));
}
