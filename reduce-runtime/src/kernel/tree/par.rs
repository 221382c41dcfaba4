//! The tree on several threads. The pool decides who computes a subtree, never its shape.

use core::marker::PhantomData;

use rayon::prelude::*;

use super::along::{self, Along};
use super::block::Clock;
use super::paused::Paused;
use super::shape::Shape;
use super::walk::{self, Node};
use crate::kernel::feed::Feed;
use crate::kernel::operation::Operation;
use crate::kernel::threads;
use crate::simd::array::Count;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::Isa;

/// The most partial results held at once, which bounds memory when parts are tiny.
const WINDOW: usize = 1 << 14;

/// The total of `feed`.
pub fn total<K: Shape, O: Operation, F: Feed<Term = O::Term> + Send + Sync>(
    backend: Backend,
    feed: F,
) -> O::Total {
    let grain = threads::grain(feed.count(), F::VECTORISED);
    Threads::<K, O> { backend, grain, tree: PhantomData }.total(feed)
}

struct Threads<K, O> {
    backend: Backend,
    /// The most elements that one thread takes at a time.
    grain: usize,
    tree: PhantomData<fn() -> (K, O)>,
}

impl<K: Shape, O: Operation> Threads<K, O> {
    fn total<F: Feed<Term = O::Term> + Send + Sync>(&self, feed: F) -> O::Total {
        let len = feed.count();
        match walk::node::<K>(len as u64) {
            Node::Cut(cut) if len > self.grain => {
                let cut = cut as usize;
                let (first, second) = (feed.slice(0, cut), feed.slice(cut, len - cut));
                let (a, b) = threads::join(|| self.total(first), || self.total(second));
                O::merge(a, b)
            }
            Node::Chunks(chunk) if len > self.grain => self.merge_left(feed, chunk as usize),
            Node::Block if const { K::Cascade::N > 1 } && len > self.grain => self.cascade(feed),
            _ => along::total::<K, O, F>(self.backend, feed),
        }
    }

    fn merge_left<F: Feed<Term = O::Term> + Send + Sync>(&self, feed: F, chunk: usize) -> O::Total {
        let (len, chunks) = (feed.count(), feed.count().div_ceil(chunk));
        let per_task = (self.grain / chunk).clamp(1, WINDOW / 16);
        let mut totals = vec![O::Total::default(); chunks.min(WINDOW)];
        let mut merged = None;
        for first in (0..chunks).step_by(WINDOW) {
            let totals = &mut totals[..WINDOW.min(chunks - first)];
            threads::for_each(totals.par_chunks_mut(per_task).enumerate(), |(task, totals)| {
                let start = (first + task * per_task) * chunk;
                if let [only] = totals {
                    *only = self.total(feed.slice(start, chunk.min(len - start)));
                } else {
                    let feed = feed.slice(start, len - start);
                    dispatch(
                        self.backend,
                        ChunkTotals::<K, O, F> { feed, chunk, totals, tree: PhantomData },
                    );
                }
            });
            merged = merged.into_iter().chain(totals.iter().copied()).reduce(O::merge);
        }
        merged.expect("an input longer than a chunk has chunks")
    }

    /// The rounds between two emptyings of a level start from fresh levels below it, so each such
    /// stretch is independent.
    fn cascade<F: Feed<Term = O::Term> + Send + Sync>(&self, feed: F) -> O::Total {
        let len = feed.count();
        let fresh = Paused::<K, O>::new(Clock::new::<K>(len as u64));
        let stretch = |level: usize| (K::Round::N as u64) << (fresh.clock.radix_log * level as u32);
        let fits = |level: &usize| stretch(*level) <= self.grain as u64;
        let level = (2..K::Cascade::N).take_while(fits).last().unwrap_or(1);
        let stretch = stretch(level) as usize;

        let mut block = fresh;
        let stretches = len / stretch;
        for first in (0..stretches).step_by(WINDOW) {
            let mut parts = vec![fresh; WINDOW.min(stretches - first)];
            threads::for_each(parts.par_iter_mut().enumerate(), |(i, part)| {
                part.add_rounds(self.backend, feed.slice((first + i) * stretch, stretch));
            });
            parts.iter().for_each(|part| block.absorb(part, level));
        }
        let mut done = stretches * stretch;
        done += block.add_rounds(self.backend, feed.slice(done, len - done));
        block.finish(self.backend, feed.slice(done, len - done))
    }
}

struct ChunkTotals<'a, K, O: Operation, F> {
    feed: F,
    chunk: usize,
    totals: &'a mut [O::Total],
    tree: PhantomData<K>,
}

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for ChunkTotals<'_, K, O, F> {
    type Output = ();
    const WIDTH: usize = K::WIDTH;

    fn run<I: Isa>(self, isa: I) {
        walk::chunk_totals::<K, _>(Along::<I, O, F>::new(isa, self.feed), self.chunk, self.totals);
    }
}
