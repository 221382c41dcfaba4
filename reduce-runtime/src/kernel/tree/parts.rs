//! A block with a cascade, in parts that need not be read one after the other.
//!
//! The rounds between two emptyings of a level start from fresh levels below it.

use super::along::Along;
use super::block::{self, Block, Clock, PausedOf};
use super::runs::{self, RUNS};
use super::shape::Shape;
use crate::kernel::feed::{Feed, Nothing};
use crate::kernel::operation::Operation;
use crate::simd::array::{Array, Count};
use crate::simd::backend::Backend;
use crate::simd::scalar::Scalar;

/// The parts of one block, and what the first of them come to.
pub struct Parts<K: Shape, O: Operation> {
    /// The terms in a part.
    pub len: usize,
    /// A part with no terms.
    pub fresh: PausedOf<K, O>,
    /// The level that a part ends in.
    level: usize,
    taken: PausedOf<K, O>,
}

impl<K: Shape, O: Operation> Parts<K, O> {
    /// For a block of `len` terms, in parts of up to `longest` if a level has such.
    pub fn new(len: usize, longest: usize) -> Self {
        let fresh = block::paused::<K, O>(Clock::new::<K>(len as u64));
        let part = |level: usize| (K::Round::N as u64) << (fresh.clock.radix_log * level as u32);
        let fits = |level: &usize| part(*level) <= longest as u64;
        let level = (2..K::Cascade::N).take_while(fits).last().unwrap_or(1);
        Self { len: part(level) as usize, fresh, level, taken: fresh }
    }

    /// Takes in the next part.
    pub fn take(&mut self, part: &PausedOf<K, O>) {
        *self.taken.levels.at_mut(self.level - 1) = *part.levels.at(self.level);
        self.taken.clock.rounds += part.clock.rounds;
        let mut block = Block::<K, Along<Scalar, O, Nothing<O::Term>>>::resume(Scalar, &self.taken);
        block.carry(self.level);
        block.pause(&mut self.taken);
    }

    /// The block so far, and the terms of `feed` after the parts that it has taken.
    pub fn rest<F: Feed>(self, feed: F) -> (PausedOf<K, O>, F) {
        let done = self.taken.clock.rounds as usize * K::Round::N;
        (self.taken, feed.slice(done, feed.count() - done))
    }
}

/// The total of `feed` as one block, with its parts as runs.
#[inline(never)]
pub fn total<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    (backend, feed): (Backend, F),
) -> O::Total {
    // Short parts leave little over, which is read as one run.
    let mut parts = Parts::<K, O>::new(feed.count(), feed.count() / (4 * RUNS));
    let len = parts.len;
    for group in 0..feed.count() / len / RUNS {
        let mut blocks = [parts.fresh; RUNS];
        let run = move |i| feed.slice((group * RUNS + i) * len, len);
        runs::add_rounds::<K, O, F>(backend, &mut blocks, len, run);
        blocks.iter().for_each(|block| parts.take(block));
    }
    let (block, rest) = parts.rest(feed);
    runs::finish::<K, O, F>(backend, &block, rest)
}
