//! A block with a cascade, in parts that need not be read one after the other.
//!
//! The rounds between two emptyings of a level start from fresh levels below it.

use super::along::{Along, Erased, Portion};
use super::block::Block;
use super::paused::Paused;
use super::runs::{self, RUNS};
use super::shape::Shape;
use crate::kernel::feed::Nothing;
use crate::kernel::operation::Operation;
use crate::simd::array::{Array, Count};
use crate::simd::scalar::Scalar;

/// The parts of one block, and what the first of them come to.
pub struct Parts<K: Shape, O: Operation> {
    /// The terms in a part.
    pub len: usize,
    /// A part with no terms.
    pub fresh: Paused<K, O>,
    /// The level that a part ends in.
    level: usize,
    taken: Paused<K, O>,
}

impl<K: Shape, O: Operation> Parts<K, O> {
    /// For a block of `len` terms, in parts of up to `longest` if a level has such.
    pub fn new(len: usize, longest: usize) -> Self {
        let fresh = Paused::new(len as u64);
        let part = |level: usize| (K::Round::N as u64) << (fresh.clock.radix_log * level as u32);
        let fits = |level: &usize| part(*level) <= longest as u64;
        let level = (2..K::Cascade::N).take_while(fits).last().unwrap_or(1);
        Self { len: part(level) as usize, fresh, level, taken: fresh }
    }

    /// Takes in the next part.
    pub fn take(&mut self, part: &Paused<K, O>) {
        *self.taken.levels.at_mut(self.level - 1) = *part.levels.at(self.level);
        self.taken.clock.rounds += part.clock.rounds;
        let mut block =
            Block::<K, Along<Scalar, O, Nothing<O::Term>>>::new(Scalar, self.taken.clock);
        self.taken.read(Scalar, &mut block.levels);
        block.carry(self.level);
        self.taken.write(Scalar, &block.levels);
    }

    /// Fills `blocks` with the parts from the one at `first`, which are read as runs.
    pub fn in_runs(
        &self,
        input: &dyn Erased<K, O>,
        first: usize,
        blocks: &mut [Paused<K, O>; RUNS],
    ) {
        runs::add_rounds(blocks, self.len, |run, at, len, portion| {
            input.take((first + run) * self.len + at, len, portion)
        });
    }

    /// The total of the block of `len` terms, with those after the parts that it has taken.
    pub fn total(&self, input: &dyn Erased<K, O>, len: usize) -> O::Total {
        let done = self.taken.clock.rounds as usize * K::Round::N;
        input.take(done, len - done, Portion::End(&self.taken))
    }
}

/// The total of `len` terms as one block, with its parts as runs.
#[inline(never)]
pub fn total<K: Shape, O: Operation>((input, len): (&dyn Erased<K, O>, usize)) -> O::Total {
    // Short parts leave little over, which is read as one run.
    let mut parts = Parts::<K, O>::new(len, len / (4 * RUNS));
    for group in 0..len / parts.len / RUNS {
        let mut blocks = [parts.fresh; RUNS];
        parts.in_runs(input, group * RUNS, &mut blocks);
        blocks.iter().for_each(|block| parts.take(block));
    }
    parts.total(input, len)
}
