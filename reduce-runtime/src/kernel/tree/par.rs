//! The tree on several threads. The pool decides who computes a subtree, never its shape.

use core::marker::PhantomData;

use super::along::{Erased, Portion};
use super::long::Input;
use super::parts::Parts;
use super::runs::{self, RUNS};
use super::shape::Shape;
use super::walk::Node;
use crate::kernel::feed::Feed;
use crate::kernel::operation::Operation;
use crate::kernel::threads;
use crate::simd::array::Count;
use crate::simd::backend::Backend;

/// The most partial results held at once, which bounds memory when parts are tiny.
const WINDOW: usize = 1 << 14;

/// The total of `feed`.
pub fn total<K: Shape, O: Operation, F: Feed<Term = O::Term> + Send + Sync>(
    backend: Backend,
    feed: F,
) -> O::Total {
    let (whole, grain) = (feed.count(), threads::grain(feed.count(), true));
    Threads::<K, O> { backend, whole, grain, tree: PhantomData }.total(feed)
}

struct Threads<K, O> {
    backend: Backend,
    /// The length of the input.
    whole: usize,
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
                let (a, b) = threads::join(&|| self.total(first), &|| self.total(second));
                O::merge(a, b)
            }
            Node::Chunks(chunk) if len > self.grain => self.merge_left(feed, chunk as usize),
            Node::Block if const { K::Cascade::N > 1 } && len > self.grain => self.cascade(feed),
            _ => Input::<K, F>::new(self.backend, feed).total_within::<O>(self.whole),
        }
    }

    fn merge_left<F: Feed<Term = O::Term> + Send + Sync>(&self, feed: F, chunk: usize) -> O::Total {
        let (len, chunks) = (feed.count(), feed.count().div_ceil(chunk));
        let per_task = (self.grain / chunk).clamp(1, WINDOW / 16);
        let mut totals = vec![O::Total::default(); chunks.min(WINDOW)];
        let mut merged = None;
        for first in (0..chunks).step_by(WINDOW) {
            let totals = &mut totals[..WINDOW.min(chunks - first)];
            threads::for_pieces(totals, per_task, &|index, totals| {
                let start = (first + index) * chunk;
                if let [only] = totals {
                    *only = self.total(feed.slice(start, chunk.min(len - start)));
                } else {
                    let feed = feed.slice(start, (totals.len() * chunk).min(len - start));
                    Input::<K, F>::new(self.backend, feed)
                        .chunk_totals::<O>(chunk, self.whole, totals);
                }
            });
            merged = merged.into_iter().chain(totals.iter().copied()).reduce(O::merge);
        }
        merged.expect("an input longer than a chunk has chunks")
    }

    fn cascade<F: Feed<Term = O::Term> + Send + Sync>(&self, feed: F) -> O::Total {
        let input = Input::<K, F>::new(self.backend, feed);
        let runs = if runs::suit::<F>(self.backend, feed.count()) { RUNS } else { 1 };
        let mut parts = Parts::<K, O>::new(feed.count(), self.grain / runs);
        let (len, count) = (parts.len, feed.count() / parts.len);
        for first in (0..count).step_by(WINDOW) {
            let mut some = vec![parts.fresh; WINDOW.min(count - first)];
            threads::for_pieces(&mut some, runs, &|index, own| {
                let first = first + index;
                if let Some(blocks) = own.first_chunk_mut() {
                    return parts.in_runs(&input, first, blocks);
                }
                for (i, block) in own.iter_mut().enumerate() {
                    input.take((first + i) * len, len, Portion::<K, O>::Rounds(block));
                }
            });
            some.iter().for_each(|part| parts.take(part));
        }
        parts.total(&input, feed.count())
    }
}
