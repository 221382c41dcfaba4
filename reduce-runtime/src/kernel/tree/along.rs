//! One result, with consecutive terms in the lanes of a vector: the kernel of a plain call.

use core::marker::PhantomData;

use super::block::{self, Block, PausedOf};
use super::shape::Shape;
use super::source::Source;
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Feed;
use crate::kernel::operation::{Operation, Running, Terms};
use crate::simd::array::Count;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::Isa;
use crate::simd::scalar::Scalar;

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

impl<I: Isa, O: Operation, F: Feed<Term = O::Term>> Source for Along<I, O, F> {
    type Isa = I;
    type Operation = O;
    type Vectors<K: Shape> = I::Vectors<K::Lanes>;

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
    fn terms(self, at: usize, count: usize) -> Terms<O, I> {
        self.feed.terms(self.isa, at, count)
    }

    #[inline(always)]
    fn misalignment(self) -> usize {
        self.feed.misalignment::<I>()
    }

    #[inline(always)]
    fn prefetch_stretch(self, start: usize) {
        self.feed.prefetch_stretch(start);
    }
}

/// The total of a block whose lanes are folded into lane 0.
#[inline(always)]
pub fn first_lane<O: Operation, I: Isa>(folded: Running<O, I>) -> O::Total {
    O::total(O::Running::extract::<I>(folded, 0))
}

/// The total of `feed` as one block.
#[inline(always)]
pub fn block<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    backend: Backend,
    feed: F,
) -> O::Total {
    let whole = Whole::<K, O, F>(feed, PhantomData);
    // Unoptimised, a vector with one lane in use takes over twice as long as a float.
    if const { cfg!(debug_assertions) && K::Round::N == 1 && F::IS_CHEAP && !O::MAY_FUSE } {
        return whole.run(Scalar);
    }
    dispatch(backend, whole)
}

struct Whole<K, O, F>(F, PhantomData<(K, O)>);

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for Whole<K, O, F> {
    type Output = O::Total;
    const WIDTH: usize = K::WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> O::Total {
        let feed = self.0;
        isa.enter(
            #[inline(always)]
            move || first_lane::<O, I>(block::folded::<K, _>(Along::<I, O, F>::new(isa, feed))),
        )
    }
}

/// Takes whole rounds into a block.
#[inline(always)]
pub fn add_rounds<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    backend: Backend,
    paused: &mut PausedOf<K, O>,
    rounds: F,
) {
    dispatch(backend, Part::<K, O, F> { paused, feed: rounds, is_last: false });
}

/// The total of a block that ends with `rest`.
#[inline(always)]
pub fn finish<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    backend: Backend,
    paused: &mut PausedOf<K, O>,
    rest: F,
) -> O::Total {
    dispatch(backend, Part::<K, O, F> { paused, feed: rest, is_last: true })
}

/// One kernel serves both of those, as each copy of a term costs build time.
struct Part<'a, K: Shape, O: Operation, F> {
    paused: &'a mut PausedOf<K, O>,
    feed: F,
    is_last: bool,
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for Part<'_, K, O, F> {
    type Output = O::Total;
    const WIDTH: usize = K::WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> O::Total {
        let Self { paused, feed, is_last } = self;
        isa.enter(
            #[inline(always)]
            move || {
                let mut block = Block::<K, _>::resume(isa, paused);
                let rest =
                    block.add_stretches(Along::<I, O, F>::new(isa, feed.slice(0, feed.count())));
                if is_last {
                    return first_lane::<O, I>(block.finish(rest));
                }
                block.pause(paused);
                O::Total::default()
            },
        )
    }
}
