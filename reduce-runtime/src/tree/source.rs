//! How terms lie in the lanes of a vector, as the tree sees them.

use core::marker::PhantomData;

use super::four::Four;
use super::{Shape, block, fold, walk};
use crate::array::{ArrayOf, Count, Plain};
use crate::backend::isa::Isa;
use crate::bundle::Bundle;
use crate::feed::Feed;
use crate::operation::{Operation, Running, Terms};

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
pub type Accumulator<K, S> = ArrayOf<<S as Source>::Vectors<K>, Value<S>>;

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
    fn fold<K: Shape>(_isa: Self::Isa, lanes: Accumulator<K, Self>) -> Value<Self> {
        fold::lanes::<K, Self::Operation, Self::Isa, Self::Vectors<K>>(lanes)
    }

    /// As [`Feed::misalignment`].
    #[inline(always)]
    fn misalignment(self) -> usize {
        0
    }
}

/// One result, with consecutive terms in the lanes of a vector.
pub struct Along<I, O, F> {
    isa: I,
    feed: F,
    operation: PhantomData<fn() -> O>,
}

impl<I: Copy, O, F: Copy> Copy for Along<I, O, F> {}

impl<I: Copy, O, F: Copy> Clone for Along<I, O, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, O, F> Along<I, O, F> {
    /// The terms of `feed`.
    #[inline(always)]
    pub fn new(isa: I, feed: F) -> Self {
        Self { isa, feed, operation: PhantomData }
    }
}

/// From this many elements an input is unlikely to be in L2. Memory then delivers four distant
/// streams faster than one.
const BEYOND_CACHE: usize = 1 << 20;

impl<I: Isa, O: Operation, F: Feed<Term = O::Term>> Subtree for Along<I, O, F> {
    type Isa = I;
    type Total = O::Total;

    #[inline(always)]
    fn isa(self) -> I {
        self.isa
    }

    #[inline(always)]
    fn count(self) -> usize {
        self.feed.count()
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        Self { feed: self.feed.slice(start, len), ..self }
    }

    #[inline(always)]
    fn block<K: Shape>(self) -> Self::Total {
        block::total::<K, Self>(self)
    }

    #[inline(always)]
    fn merge(a: O::Total, b: O::Total) -> O::Total {
        O::merge(a, b)
    }

    #[inline(always)]
    fn four<K: Shape>(self, distance: usize, len: usize) -> Option<[O::Total; 4]> {
        if const { F::VECTORISED && I::WIDTH > 1 } && (K::NARROW || self.count() >= BEYOND_CACHE) {
            let part = |i: usize| self.slice(i * distance, len);
            return Some(walk::total::<K, _>(Four([part(0), part(1), part(2), part(3)])));
        }
        None
    }
}

impl<I: Isa, O: Operation, F: Feed<Term = O::Term>> Source for Along<I, O, F> {
    type Operation = O;
    type Vectors<K: Shape> = I::PerVector<K::Lanes, K::Packets>;

    #[inline(always)]
    fn terms(self, at: usize, count: usize) -> Terms<O, I> {
        self.feed.terms(self.isa, at, count)
    }

    #[inline(always)]
    fn total(folded: Running<O, I>) -> O::Total {
        O::total(O::Running::extract::<I>(folded, 0))
    }

    #[inline(always)]
    fn misalignment(self) -> usize {
        self.feed.misalignment::<I>()
    }
}
