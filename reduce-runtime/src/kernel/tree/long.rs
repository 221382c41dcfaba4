//! The kernels of an input of several blocks, behind traits that erase the type of its term.

use core::marker::PhantomData;
use core::ops::Range;

use super::along::{self, Along, Erased, Portion};
use super::four::Four;
use super::quartets::{QuartetTotals, Quartets};
use super::shape::Shape;
#[cfg(feature = "rayon")]
use super::walk::Blocks;
use super::walked::{Kernels, Walked};
use super::{flat, parts, runs};
use crate::kernel::feed::{Feed, ahead};
use crate::kernel::operation::Operation;
use crate::simd::array::Count;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::hints::{Fetch, cold_path, only_if};
use crate::simd::isa::Isa;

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
            cuts.total(
                &Walked::<O, true>::new(self, cuts, self.waits_for_memory::<O>(whole)),
                0,
                len,
            )
        } else if const { K::CUTS.has_chunks_of_one_block() } {
            only_if!(!K::NARROW, Self::flat::<O>)(self)
        } else {
            cuts.total(&Walked::<O, false>::new(self, cuts, false), 0, len)
        }
    }

    /// Whether the kernels of an input of `whole` terms wait for memory, even one block at a time.
    #[inline(always)]
    fn waits_for_memory<O: Operation>(&self, whole: usize) -> bool {
        // L3 may hold a shorter one.
        let is_light = const { F::WAITS_FOR_MEMORY && O::IS_CHEAP && K::Round::N >= 8 };
        is_light && whole >= 4 * runs::FAR && self.backend.width() > 1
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
        let blocks = Walked::<O, true>::new(self, cuts, self.waits_for_memory::<O>(whole));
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
            self.feed.prefetch(elements, Fetch::Pages);
        }
        self.feed.slice(start, len)
    }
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

    fn quartets(
        &self,
        start: usize,
        len: usize,
        quartets: Quartets,
        totals: &mut [O::Total],
    ) -> bool {
        let (backend, feed) = (self.backend, self.slice(start, len));
        let all = QuartetTotals::<K, O, F> { backend, feed, quartets, totals, shape: PhantomData };
        only_if!(K::NARROW && K::CUTS.has_quartets, QuartetTotals::fill)(all)
    }

    fn prefetch(&self, elements: Range<usize>, fetch: Fetch) {
        self.feed.prefetch(elements, fetch);
    }
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Erased<K, O> for Input<K, F> {
    fn take(&self, start: usize, len: usize, portion: Portion<'_, K, O>) -> O::Total {
        along::take(self.backend, self.feed.slice(start, len), portion)
    }

    fn prefetch(&self, elements: Range<usize>) {
        self.feed.prefetch(elements, Fetch::Pages);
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
