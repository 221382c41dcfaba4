//! How terms lie in the lanes of a vector, as a block sees them.

use core::ops::Range;

use reduce_contract::Fold;

use super::fold;
use super::shape::Shape;
use crate::kernel::operation::{Operation, Running, Terms};
use crate::simd::array::{ArrayOf, Count};
use crate::simd::isa::Isa;

/// The running value of one lane.
pub type Lane<S> = <<S as Source>::Operation as Operation>::Running;
/// A vector of running values.
pub type Value<S> = Running<<S as Source>::Operation, <S as Source>::Isa>;
/// The lanes of one accumulator.
pub type LaneVectors<K, S> = ArrayOf<<S as Source>::Vectors<K>, Value<S>>;

/// The terms of one result, or of several results of the same length.
pub trait Source: Copy {
    /// The instruction set.
    type Isa: Isa;
    /// What is done with the terms.
    type Operation: Operation;
    /// The number of vectors in one accumulator.
    type Vectors<K: Shape>: Count;

    /// The instruction set.
    fn isa(self) -> Self::Isa;
    /// The number of terms of each result.
    fn count(self) -> usize;
    /// The `len` terms from `start`.
    fn slice(self, start: usize, len: usize) -> Self;
    /// The `count` terms from `at`, which fit one vector.
    fn terms(self, at: usize, count: usize) -> Terms<Self::Operation, Self::Isa>;

    /// The terms after the first `count`.
    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        self.slice(count, self.count() - count)
    }

    /// Folds the lanes of one accumulator into lane 0.
    #[inline(always)]
    fn fold<K: Shape>(isa: Self::Isa, lanes: LaneVectors<K, Self>) -> Value<Self> {
        if const { matches!(K::ORDER.fold, Fold::Halves) } {
            return fold::lanes_by_halves::<K::Lanes, Self::Operation, Self::Isa, Self::Vectors<K>>(
                isa, lanes,
            );
        }
        fold::lanes::<K, Self::Operation, Self::Isa, Self::Vectors<K>>(lanes)
    }

    /// As `Feed::misalignment`.
    #[inline(always)]
    fn misalignment(self) -> usize {
        0
    }

    /// Asks for the pages of `elements`.
    #[inline(always)]
    fn prefetch(self, _elements: Range<usize>) {}
}
