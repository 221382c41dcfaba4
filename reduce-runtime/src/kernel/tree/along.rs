//! One result, with consecutive terms in the lanes of a vector.

use core::marker::PhantomData;

use super::four::Four;
use super::shape::Shape;
use super::source::{Source, Subtree};
use super::{block, walk};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Feed;
use crate::kernel::operation::{Operation, Running, Terms};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::Isa;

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
    type Vectors<K: Shape> = I::Vectors<K::Lanes>;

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

/// The total of a whole input, or of a subtree of one, on this thread.
#[inline(always)]
pub fn total<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    backend: Backend,
    feed: F,
) -> O::Total {
    dispatch(backend, Whole::<K, O, F>(feed, PhantomData))
}

struct Whole<K, O, F>(F, PhantomData<(K, O)>);

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for Whole<K, O, F> {
    type Output = O::Total;
    const WIDTH: usize = K::WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> O::Total {
        walk::total::<K, _>(Along::<I, O, F>::new(isa, self.0))
    }
}
