//! The tree of a stream: its place in the walk, in memory that does not grow with the input.

use super::along::{self, Portion};
use super::chunks::Chunks;
use super::paused::Paused;
use super::shape::Shape;
use super::walk::Node;
use crate::kernel::bundle::{Arrays, Bundle};
use crate::kernel::feed::{Feed, Stored};
use crate::kernel::operation::Operation;
use crate::simd::array::{Count, Len, count};
use crate::simd::backend::Backend;
use crate::simd::hints::cold_path;
use crate::simd::scalar::Scalar;

/// What a stream holds between pushes.
pub struct Progress<K: Shape, O: Operation> {
    /// The elements after the current chunk. Without an announced length, more than can come.
    after_chunk: u64,
    /// The chunks that are complete, and the length of the current one.
    chunks: Chunks<O>,
    chunk_len: u64,
    /// A one, and then a bit for each cut down to the current block: set where that is on the second side.
    path: u128,
    /// The whole rounds of the current block, and the number of its terms beyond those.
    block: Paused<K, O>,
    left: u64,
    /// The first `held` terms of an incomplete round. They are terms, as elements need not be `Copy`.
    waiting: Arrays<O::Term, K::Round>,
    held: usize,
}

impl<K: Shape, O: Operation> Clone for Progress<K, O> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<K: Shape, O: Operation> Progress<K, O> {
    /// Before the first of `len` elements. `split` and `cascade` need the length.
    #[inline]
    pub fn new(len: Option<u64>) -> Self {
        let mut progress = Self {
            after_chunk: len.unwrap_or(u64::MAX),
            chunks: Chunks::new(),
            chunk_len: 0,
            path: 1,
            block: Paused::new(0),
            left: 0,
            waiting: O::Term::default().filled(),
            held: 0,
        };
        progress.begin_chunk();
        progress
    }

    /// After the `first` of `len` terms.
    #[inline]
    pub fn after(backend: Backend, first: O::Term, len: u64) -> Self {
        let mut progress = Self::new(Some(len));
        progress.hold(Stored::<O::Term, Len<1>>::new(&first.filled(), 1));
        progress.flush_if_due(backend);
        progress
    }

    /// Takes in the next terms.
    #[inline(always)]
    pub fn push<F: Feed<Term = O::Term>>(&mut self, backend: impl Fn() -> Backend, feed: F) {
        let held = self.held.saturating_add(feed.count());
        if held < K::Round::N && (held as u64) < self.left {
            self.hold(feed);
        } else {
            cold_path();
            self.push_rounds(backend(), feed);
        }
    }

    #[inline(never)]
    fn push_rounds<F: Feed<Term = O::Term>>(&mut self, backend: Backend, mut feed: F) {
        while feed.count() > 0 {
            assert!(self.left > 0, "a stream got more than its announced length");
            let available = self.left.min(feed.count() as u64) as usize;
            let len;
            if self.held == 0 && available as u64 == self.left {
                len = available;
                let total = along::take(backend, feed.slice(0, len), Portion::End(&self.block));
                self.end_block(total);
            } else if self.held == 0 && available >= K::Round::N {
                len = available - available % K::Round::N;
                along::take(backend, feed.slice(0, len), Portion::Rounds(&mut self.block));
                self.left -= len as u64;
            } else {
                len = available.min(self.left.min(K::Round::N as u64) as usize - self.held);
                self.hold(feed.slice(0, len));
                self.flush_if_due(backend);
            }
            feed = feed.slice(len, feed.count() - len);
        }
    }

    /// The total of all that has come. It ends the stream.
    pub fn total(&mut self, backend: Backend) -> O::Total {
        // Only a chunk of one block can still be open, as `split` needs an announced length.
        if self.held > 0 || self.left < self.chunk_len || self.chunks.count == 0 {
            self.end_held_block(backend);
        }
        let last = self.chunks.waiting.pop().expect("one chunk has ended");
        self.chunks.end_with(last)
    }

    #[inline(always)]
    fn hold(&mut self, feed: impl Feed<Term = O::Term>) {
        let first = self.held;
        count!(i in 0..feed.count() => {
            O::Term::write::<Scalar, K::Round>(feed.terms(Scalar, i, 1), &mut self.waiting, first + i, 1)
        });
        self.held = first + feed.count();
    }

    /// Takes in the held terms, if they end the block or fill a round.
    #[inline]
    fn flush_if_due(&mut self, backend: Backend) {
        if self.held as u64 == self.left {
            self.end_held_block(backend);
        } else if self.held == K::Round::N {
            let round = Stored::<O::Term, K::Round>::new(&self.waiting, self.held);
            along::take(backend, round, Portion::Rounds(&mut self.block));
            (self.left, self.held) = (self.left - self.held as u64, 0);
        }
    }

    fn end_held_block(&mut self, backend: Backend) {
        let rest = Stored::<O::Term, K::Round>::new(&self.waiting, self.held);
        let total = along::take(backend, rest, Portion::End(&self.block));
        self.held = 0;
        self.end_block(total);
    }

    #[inline]
    fn begin_chunk(&mut self) {
        self.chunk_len = self.after_chunk.min(K::CUTS.chunk.unwrap_or(u64::MAX));
        self.after_chunk -= self.chunk_len;
        self.begin_block();
    }

    /// Moves to the first block of the subtree at the end of the path.
    #[inline]
    fn begin_block(&mut self) {
        let (mut len, mut known) = (self.chunk_len, self.path.ilog2());
        while let Node::Cut(cut) = K::CUTS.node(len) {
            match known.checked_sub(1) {
                Some(below) => known = below,
                None => self.path <<= 1,
            }
            len = if self.path >> known & 1 == 0 { cut } else { len - cut };
        }
        (self.block, self.left) = (Paused::new(len), len);
    }

    fn end_block(&mut self, mut total: O::Total) {
        while self.path > 1 {
            if self.path & 1 == 0 {
                self.chunks.waiting.push(total);
                self.path |= 1;
                return self.begin_block();
            }
            total = O::merge(self.chunks.waiting.pop().expect("the first side has ended"), total);
            self.path >>= 1;
        }
        self.chunks.push(K::CUTS.merge, total);
        self.begin_chunk();
    }
}
