//! The tree on several threads. The pool decides who computes a subtree, never its shape.

use core::marker::PhantomData;

use rayon::prelude::*;

use super::along::{self, Along};
use super::block::{self, Block, Clock, PausedOf};
use super::long::Input;
use super::shape::Shape;
use super::walk::Node;
use crate::kernel::feed::Feed;
use crate::kernel::operation::Operation;
use crate::kernel::threads;
use crate::simd::array::{Array, Count};
use crate::simd::backend::Backend;
use crate::simd::scalar::Scalar;

/// The most partial results held at once, which bounds memory when parts are tiny.
const WINDOW: usize = 1 << 14;

/// The total of `feed`.
pub fn total<K: Shape, O: Operation, F: Feed<Term = O::Term> + Send + Sync>(
    backend: Backend,
    feed: F,
) -> O::Total {
    let grain = threads::grain(feed.count(), true);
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
        match K::CUTS.node(len as u64) {
            Node::Cut(cut) if len > self.grain => {
                let cut = cut as usize;
                let (first, second) = (feed.slice(0, cut), feed.slice(cut, len - cut));
                let (a, b) = threads::join(|| self.total(first), || self.total(second));
                O::merge(a, b)
            }
            Node::Chunks(chunk) if len > self.grain => self.merge_left(feed, chunk as usize),
            Node::Block if const { K::Cascade::N > 1 } && len > self.grain => self.cascade(feed),
            _ => Input::<K, F>::new(self.backend, feed).total::<O>(),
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
                    let feed = feed.slice(start, (totals.len() * chunk).min(len - start));
                    Input::<K, F>::new(self.backend, feed).chunk_totals::<O>(chunk, totals);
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
        let fresh = block::paused::<K, O>(Clock::new::<K>(len as u64));
        let stretch = |level: usize| (K::Round::N as u64) << (fresh.clock.radix_log * level as u32);
        let fits = |level: &usize| stretch(*level) <= self.grain as u64;
        let level = (2..K::Cascade::N).take_while(fits).last().unwrap_or(1);
        let stretch = stretch(level) as usize;

        let mut block = fresh;
        let stretches = len / stretch;
        for first in (0..stretches).step_by(WINDOW) {
            let mut parts = vec![fresh; WINDOW.min(stretches - first)];
            threads::for_each(parts.par_iter_mut().enumerate(), |(i, part)| {
                let feed = feed.slice((first + i) * stretch, stretch);
                along::add_rounds::<K, O, F>(self.backend, part, feed);
            });
            parts.iter().for_each(|part| absorb::<K, O, F>(&mut block, part, level));
        }
        let done = stretches * stretch;
        along::finish::<K, O, F>(self.backend, &mut block, feed.slice(done, len - done))
    }
}

/// Takes into `paused` a stretch that has just emptied all its terms into `level`.
fn absorb<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    paused: &mut PausedOf<K, O>,
    stretch: &PausedOf<K, O>,
    level: usize,
) {
    *paused.levels.at_mut(level - 1) = *stretch.levels.at(level);
    paused.clock.rounds += stretch.clock.rounds;
    let mut block = Block::<K, Along<Scalar, O, F>>::resume(Scalar, paused);
    block.carry(level);
    block.pause(paused);
}
