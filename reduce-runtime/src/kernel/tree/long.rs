//! An input of several blocks. Its term's type is erased for the walk, which functions then share.

use core::cell::Cell;
use core::marker::PhantomData;
use core::ops::Range;

use super::along::{self, Along, Erased, Portion};
use super::four::Four;
use super::shape::Shape;
use super::walk::{Blocks, Cuts, SideBySide};
use super::{flat, parts, runs};
use crate::kernel::feed::{AHEAD, Feed, ahead};
use crate::kernel::operation::Operation;
use crate::simd::array::Count;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::hints::{Request, cold_path, only_if, prefers_pages};
use crate::simd::isa::Isa;

/// The most terms that run side by side, where an input is read in order. So many are asked for ahead.
const NEAR: usize = 2048;

/// A feed on a backend.
pub struct Input<K, F> {
    backend: Backend,
    feed: F,
    shape: PhantomData<fn() -> K>,
}

impl<K: Shape, F: Feed> Input<K, F> {
    #[inline(always)]
    pub fn new(backend: Backend, feed: F) -> Self {
        Self { backend, feed, shape: PhantomData }
    }

    /// The total of all terms.
    #[inline(always)]
    pub fn total<O: Operation<Term = F::Term>>(&self) -> O::Total {
        self.total_within::<O>(self.feed.count())
    }

    /// The same, for a subtree of an input of `whole` terms.
    #[inline(always)]
    pub fn total_within<O: Operation<Term = F::Term>>(&self, whole: usize) -> O::Total {
        let (len, cuts) = (self.feed.count(), const { &K::CUTS });
        if const { K::CUTS.longest_block == u64::MAX } {
            if const { K::Cascade::N > 1 } && runs::suit::<F>(self.backend, len) {
                let in_parts = only_if!(K::Cascade::N > 1, parts::total::<K, O>);
                return in_parts((self as &dyn Erased<K, O>, len));
            }
            along::take::<K, O, F>(self.backend, self.feed, Portion::Whole)
        } else if const { K::NARROW } {
            cuts.total(&Walked::<O, true>::new(self, cuts, whole), 0, len)
        } else if const { K::CUTS.has_chunks_of_one_block() } {
            only_if!(!K::NARROW, Self::flat::<O>)(self)
        } else {
            cuts.total(&Walked::<O, false>::new(self, cuts, whole), 0, len)
        }
    }

    #[inline(always)]
    fn flat<O: Operation<Term = F::Term>>(&self) -> O::Total {
        let len = self.feed.count();
        flat::total::<K, O>(self, len, runs::suit::<F>(self.backend, len))
    }

    /// Fills `totals` with those of the chunks, which are part of an input of `whole` terms.
    #[cfg(feature = "rayon")]
    pub fn chunk_totals<O: Operation<Term = F::Term>>(
        &self,
        chunk: usize,
        whole: usize,
        totals: &mut [O::Total],
    ) {
        let (len, cuts) = (self.feed.count(), const { &K::CUTS });
        let blocks = Walked::<O, true>::new(self, cuts, whole);
        let has_fours = K::NARROW && blocks.longest_four() / 4 >= chunk;
        let fours = if has_fours { len / chunk / 4 } else { 0 };
        for (i, four) in totals.as_chunks_mut().0.iter_mut().take(fours).enumerate() {
            *four = blocks.four(4 * i * chunk, chunk);
        }
        for (i, total) in totals.iter_mut().enumerate().skip(4 * fours) {
            let (start, len) = (i * chunk, chunk.min(len - i * chunk));
            *total = if const { K::NARROW } {
                cuts.total(&blocks, start, len)
            } else {
                Self::new(self.backend, self.slice(start, len)).total::<O>()
            };
        }
    }

    /// The `len` terms from `start`. Later ones are asked for.
    #[inline(always)]
    fn slice(&self, start: usize, len: usize) -> F {
        if let Some(elements) = ahead(start, len) {
            self.feed.prefetch(elements, Request::Pages);
        }
        self.feed.slice(start, len)
    }
}

/// The kernels of one input.
trait Kernels<O: Operation> {
    /// The total of the `len` terms from `start`, as one block.
    fn block(&self, start: usize, len: usize) -> O::Total;
    /// The totals of four blocks that start `distance` apart.
    fn four(&self, start: usize, distance: usize, len: usize) -> [O::Total; 4];
    /// As [`Feed::prefetch`].
    fn prefetch(&self, elements: Range<usize>, request: Request);
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Kernels<O> for Input<K, F> {
    #[inline(never)]
    fn block(&self, start: usize, len: usize) -> O::Total {
        along::take::<K, O, F>(self.backend, self.slice(start, len), Portion::Whole)
    }

    fn four(&self, start: usize, distance: usize, len: usize) -> [O::Total; 4] {
        let four =
            FourBlocks::<K, O, F> { input: self, start, distance, len, operation: PhantomData };
        // A wide block hides its own latency.
        only_if!(K::NARROW, FourBlocks::totals)(four)
    }

    fn prefetch(&self, elements: Range<usize>, request: Request) {
        self.feed.prefetch(elements, request);
    }
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Erased<K, O> for Input<K, F> {
    fn take(&self, start: usize, len: usize, portion: Portion<'_, K, O>) -> O::Total {
        along::take(self.backend, self.feed.slice(start, len), portion)
    }

    fn prefetch(&self, elements: Range<usize>) {
        self.feed.prefetch(elements, Request::Pages);
    }
}

/// An input as the walk sees it. Its blocks run four at a time where they can, if `FOUR`.
struct Walked<'a, O, const FOUR: bool> {
    kernels: &'a dyn Kernels<O>,
    cuts: &'a Cuts,
    /// If it is read in order, the terms whose lines have been asked for.
    asked: Option<Cell<usize>>,
}

impl<'a, O: Operation, const FOUR: bool> Walked<'a, O, FOUR> {
    /// For some or all of an input of `whole` terms.
    #[inline]
    fn new(kernels: &'a dyn Kernels<O>, cuts: &'a Cuts, whole: usize) -> Self {
        // From L3, the requests cost a third.
        let in_order = FOUR
            && cuts.longest_block <= NEAR as u64 / 4
            && whole >= 4 * runs::FAR
            && prefers_pages();
        Self { kernels, cuts, asked: in_order.then_some(Cell::new(NEAR)) }
    }

    /// Asks for as many further terms as are about to be read. Memory then serves a single run.
    #[inline(always)]
    fn ask_for(&self, len: usize) {
        if let Some(asked) = &self.asked {
            let start = asked.replace(asked.get() + len);
            self.kernels.prefetch(start..start + len, Request::Lines);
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
            self.kernels.prefetch(elements, Request::Pages);
        }
        let blocks = move |start, len| {
            self.ask_for(4 * len);
            self.kernels.four(start, distance, len)
        };
        self.cuts.total(&SideBySide::<O, _, 4>::new(blocks), start, distance)
    }

    #[inline]
    fn longest_four(&self) -> usize {
        if self.asked.is_some() { NEAR } else { usize::MAX }
    }
}

/// Four blocks of a narrow contract in one loop, where they hide each other's latency.
struct FourBlocks<'a, K, O, F> {
    input: &'a Input<K, F>,
    start: usize,
    distance: usize,
    len: usize,
    operation: PhantomData<O>,
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> FourBlocks<'_, K, O, F> {
    #[inline(always)]
    fn totals(self) -> [O::Total; 4] {
        dispatch(self.input.backend, self)
    }
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for FourBlocks<'_, K, O, F> {
    type Output = [O::Total; 4];
    const WIDTH: usize = K::WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> [O::Total; 4] {
        let Self { input, start, distance, len, .. } = self;
        if const { I::WIDTH == 1 } {
            cold_path();
            return core::array::from_fn(|i| Kernels::<O>::block(input, start + i * distance, len));
        }
        isa.enter(
            #[inline(always)]
            move || {
                let feed = input.feed;
                let block =
                    |i: usize| Along::<I, O, F>::new(isa, feed.slice(start + i * distance, len));
                Four([block(0), block(1), block(2), block(3)]).totals::<K>()
            },
        )
    }
}
