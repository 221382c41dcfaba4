//! One result, with consecutive terms in the lanes of a vector: the kernel of a plain call.

use core::marker::PhantomData;
use core::ops::Range;

use super::block::{Block, Clock};
use super::paused::Paused;
use super::shape::Shape;
use super::source::Source;
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Feed;
use crate::kernel::operation::{Operation, Running, Terms};
use crate::simd::array::Count;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::hints::{Fetch, cold_path};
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
    fn prefetch(self, elements: Range<usize>) {
        self.feed.prefetch(elements, Fetch::Pages);
    }
}

/// The total of a block whose lanes are folded into lane 0.
#[inline(always)]
pub fn first_lane<O: Operation, I: Isa>(folded: Running<O, I>) -> O::Total {
    O::total(O::Running::extract::<I>(folded, 0))
}

/// What portion of a block some terms are.
pub enum Portion<'a, K: Shape, O: Operation> {
    /// All of it.
    Whole,
    /// Whole rounds, after which it goes on.
    Rounds(&'a mut Paused<K, O>),
    /// Its last terms.
    End(&'a Paused<K, O>),
}

impl<K: Shape, O: Operation> Portion<'_, K, O> {
    /// The block so far, if it has begun.
    #[inline(always)]
    fn paused(&self) -> Option<&Paused<K, O>> {
        match self {
            Self::Whole => None,
            Self::Rounds(paused) => Some(paused),
            Self::End(paused) => Some(paused),
        }
    }
}

/// Takes in `feed` as that portion of a block, and returns the block's total, or a default if it goes on.
/// One kernel serves all portions, as each copy of a term costs build time.
#[inline(always)]
pub fn take<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    backend: Backend,
    feed: F,
    portion: Portion<'_, K, O>,
) -> O::Total {
    let kernel = Kernel { feed, portion };
    // Unoptimised, a vector with one lane in use takes over twice as long as a float.
    if const { cfg!(debug_assertions) && K::Round::N == 1 && F::IS_CHEAP && !O::MAY_FUSE } {
        return kernel.run(Scalar);
    }
    dispatch(backend, kernel)
}

/// The kernel of one input, without the type of its term.
pub trait Erased<K: Shape, O: Operation> {
    /// As [`take`], for the `len` terms from `start`.
    fn take(&self, start: usize, len: usize, portion: Portion<'_, K, O>) -> O::Total;
    /// Asks for the pages of `elements`.
    fn prefetch(&self, elements: Range<usize>);
}

struct Kernel<'a, K: Shape, O: Operation, F> {
    feed: F,
    portion: Portion<'a, K, O>,
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for Kernel<'_, K, O, F> {
    type Output = O::Total;
    const WIDTH: usize = K::WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> O::Total {
        let Self { feed, portion } = self;
        isa.enter_with(
            portion,
            #[inline(always)]
            move |portion| {
                let mut source = Along::<I, O, F>::new(isa, feed.slice(0, feed.count()));
                let mut block = Block::<K, _>::new(isa, Clock::new::<K>(feed.count() as u64));
                if let Some(paused) = portion.paused() {
                    cold_path();
                    paused.read(isa, &mut block.levels);
                    block.clock = paused.clock;
                } else {
                    source = block.align(source);
                }
                let rest = block.add_stretches(source);
                if let Portion::Rounds(paused) = portion {
                    cold_path();
                    paused.write(isa, &block.levels);
                    paused.clock = block.clock;
                    return O::Total::default();
                }
                first_lane::<O, I>(block.finish(rest))
            },
        )
    }
}
