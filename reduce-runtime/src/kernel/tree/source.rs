//! How terms lie in the lanes of a vector, as the tree sees them.

use super::fold;
use super::shape::Shape;
use crate::kernel::operation::{Operation, Running, Terms};
use crate::simd::array::{ArrayOf, Count, Plain};
use crate::simd::isa::Isa;

/// The terms of one result, or of several results of the same length, as the walk sees them.
pub trait Subtree: Copy {
    /// The instruction set.
    type Isa: Isa;
    /// The value of a block, for each result.
    type Total: Plain + Default;

    /// The instruction set.
    fn isa(self) -> Self::Isa;
    /// The number of terms of each result.
    fn count(self) -> usize;
    /// The `len` terms from `start`.
    fn slice(self, start: usize, len: usize) -> Self;
    /// The total of the terms as one block. The instruction set must be enabled.
    fn block<K: Shape>(self) -> Self::Total;
    /// Combines two totals.
    fn merge(a: Self::Total, b: Self::Total) -> Self::Total;

    /// The totals of four parts of `len` terms, `distance` apart, if side by side is the faster
    /// way to get them.
    #[inline(always)]
    fn four<K: Shape>(self, _distance: usize, _len: usize) -> Option<[Self::Total; 4]> {
        None
    }

    /// The terms after the first `count`.
    #[inline(always)]
    fn skip(self, count: usize) -> Self {
        self.slice(count, self.count() - count)
    }
}

/// The running value of one lane.
pub type Lane<S> = <<S as Source>::Operation as Operation>::Running;
/// A vector of running values.
pub type Value<S> = Running<<S as Source>::Operation, <S as Subtree>::Isa>;
/// The lanes of one accumulator.
pub type LaneVectors<K, S> = ArrayOf<<S as Source>::Vectors<K>, Value<S>>;

/// Terms as a block sees them.
pub trait Source: Subtree {
    /// What is done with the terms.
    type Operation: Operation;
    /// The number of vectors in one accumulator.
    type Vectors<K: Shape>: Count;

    /// The `count` terms from `at`, which fit one vector.
    fn terms(self, at: usize, count: usize) -> Terms<Self::Operation, Self::Isa>;
    /// Ends a block whose lanes are folded.
    fn total(folded: Value<Self>) -> Self::Total;

    /// Folds the lanes of one accumulator into lane 0.
    #[inline(always)]
    fn fold<K: Shape>(_isa: Self::Isa, lanes: LaneVectors<K, Self>) -> Value<Self> {
        fold::lanes::<K, Self::Operation, Self::Isa, Self::Vectors<K>>(lanes)
    }

    /// As `Feed::misalignment`.
    #[inline(always)]
    fn misalignment(self) -> usize {
        0
    }
}
