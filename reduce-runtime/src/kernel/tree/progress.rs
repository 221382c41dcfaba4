//! The tree of a stream: its place in the walk, in memory that does not grow with the input.

use reduce_contract::Merge;

use super::along;
use super::block::Clock;
use super::paused::Paused;
use super::shape::Shape;
use super::walk::{self, Node};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::{Feed, LaneByLane};
use crate::kernel::operation::Operation;
use crate::simd::array::{Array, ArrayOf, Count};
use crate::simd::backend::Backend;
use crate::simd::scalar::Scalar;

/// No tree over a `u64` length is deeper.
const DEPTH: usize = 64;

/// What a stream holds between pushes.
pub struct Progress<K: Shape, O: Operation> {
    /// The elements after the current chunk. Without an announced length, more than can come.
    after_chunk: u64,
    /// The chunks that are complete.
    chunks: u64,
    /// Their totals. In a pairwise merge, one for each set bit of `chunks`.
    merged: [O::Total; DEPTH],
    /// The cuts above the current block within its chunk, outermost first.
    cuts: [Cut<O::Total>; DEPTH],
    depth: usize,
    /// The length of the current block, and how much of it has come.
    block_len: u64,
    seen: u64,
    block: Paused<K, O>,
    /// The terms of an incomplete round.
    waiting: ArrayOf<K::Round, O::Term>,
}

#[derive(Clone, Copy)]
enum Cut<T> {
    InFirst { second_len: u64 },
    InSecond { first: T },
}

impl<K: Shape, O: Operation> Clone for Progress<K, O> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<K: Shape, O: Operation> Progress<K, O> {
    /// Before the first of `len` elements. `split` and `cascade` need the length.
    pub fn new(len: Option<u64>) -> Self {
        let mut progress = Self {
            after_chunk: len.unwrap_or(u64::MAX),
            chunks: 0,
            merged: [O::Total::default(); DEPTH],
            cuts: [Cut::InFirst { second_len: 0 }; DEPTH],
            depth: 0,
            block_len: 0,
            seen: 0,
            block: Paused::new(Clock::new::<K>(0)),
            waiting: Array::filled(O::Term::default()),
        };
        progress.begin_chunk();
        progress
    }

    /// Takes in the next terms.
    pub fn push<F: Feed<Term = O::Term>>(&mut self, backend: Backend, mut feed: F) {
        while feed.count() > 0 {
            assert!(self.seen < self.block_len, "a stream got more than its announced length");
            let len = (self.block_len - self.seen).min(feed.count() as u64) as usize;
            let piece = feed.slice(0, len);
            feed = feed.slice(len, feed.count() - len);
            if len as u64 == self.block_len {
                self.end_block(along::total::<K, O, F>(backend, piece));
                continue;
            }
            self.add_to_block(backend, piece);
            if self.seen == self.block_len {
                self.end_block(self.block_total(backend));
            }
        }
    }

    /// The total of all that has come.
    pub fn total(mut self, backend: Backend) -> O::Total {
        if self.seen > 0 || self.chunks == 0 {
            self.end_block(self.block_total(backend));
        }
        if const { matches!(K::ORDER.merge, Merge::Left) } {
            return self.merged[0];
        }
        let held = (0..DEPTH).filter(|bit| self.chunks >> bit & 1 == 1).map(|bit| self.merged[bit]);
        held.reduce(|later, earlier| O::merge(earlier, later)).expect("one chunk has ended")
    }

    fn add_to_block(&mut self, backend: Backend, piece: impl Feed<Term = O::Term>) {
        let len = piece.count();
        let mut done = 0;
        if self.waiting_len() > 0 {
            done = len.min(K::Round::N - self.waiting_len());
            self.hold(piece.slice(0, done));
            if self.waiting_len() > 0 {
                return;
            }
            self.block.add_rounds(backend, Self::replay(&self.waiting, K::Round::N));
        }
        let rounds = self.block.add_rounds(backend, piece.slice(done, len - done));
        self.seen += rounds as u64;
        self.hold(piece.slice(done + rounds, len - done - rounds));
    }

    fn waiting_len(&self) -> usize {
        (self.seen % K::Round::N as u64) as usize
    }

    /// Keeps terms, not elements, as those need not be `Copy`.
    fn hold(&mut self, feed: impl Feed<Term = O::Term>) {
        let first = self.waiting_len();
        for i in 0..feed.count() {
            *self.waiting.at_mut(first + i) =
                O::Term::extract::<Scalar>(feed.terms(Scalar, i, 1), 0);
        }
        self.seen += feed.count() as u64;
    }

    fn replay(waiting: &ArrayOf<K::Round, O::Term>, len: usize) -> impl Feed<Term = O::Term> {
        LaneByLane::new(len, waiting, |waiting, i| *waiting.at(i))
    }

    fn block_total(&self, backend: Backend) -> O::Total {
        self.block.finish(backend, Self::replay(&self.waiting, self.waiting_len()))
    }

    fn begin_chunk(&mut self) {
        let len = self.after_chunk.min(const { K::ORDER.chunk }.unwrap_or(u64::MAX));
        self.after_chunk -= len;
        self.descend(len);
    }

    /// Moves to the first block of a subtree.
    fn descend(&mut self, mut len: u64) {
        while let Node::Cut(cut) = walk::node::<K>(len) {
            self.cuts[self.depth] = Cut::InFirst { second_len: len - cut };
            self.depth += 1;
            len = cut;
        }
        (self.block_len, self.seen) = (len, 0);
        self.block = Paused::new(Clock::new::<K>(len));
    }

    fn end_block(&mut self, mut total: O::Total) {
        while self.depth > 0 {
            match self.cuts[self.depth - 1] {
                Cut::InFirst { second_len } => {
                    self.cuts[self.depth - 1] = Cut::InSecond { first: total };
                    return self.descend(second_len);
                }
                Cut::InSecond { first } => total = O::merge(first, total),
            }
            self.depth -= 1;
        }
        // Pairwise merging carries like a binary counter.
        let (complete, slot) = match const { K::ORDER.merge } {
            Merge::Left => (usize::from(self.chunks > 0), 0),
            Merge::Pairwise => {
                (self.chunks.trailing_ones() as usize, self.chunks.trailing_ones() as usize)
            }
        };
        self.merged[slot] =
            self.merged[..complete].iter().fold(total, |later, earlier| O::merge(*earlier, later));
        self.chunks += 1;
        self.begin_chunk();
    }
}
