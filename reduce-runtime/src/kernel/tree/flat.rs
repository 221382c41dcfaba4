//! Chunks that are one block each, in a plain loop. Each instruction between two chunks delays the
//! reads of the second, and the walk has many.

use super::block::{self, Clock};
use super::chunks::Chunks;
use super::runs::{self, Blocks, RUNS};
use super::shape::Shape;
use crate::kernel::feed::Nothing;
use crate::kernel::operation::Operation;
use crate::simd::array::{Count, count};
use crate::simd::backend::Backend;

/// The chunks in a run.
const IN_RUN: usize = 16;

/// The kernels of one input, without the type of its term.
pub trait Kernels<K: Shape, O: Operation> {
    /// The total of the `len` terms from `start`, as one block.
    fn block(&self, start: usize, len: usize) -> O::Total;
    /// Takes `len` terms into each of `blocks`: the first from `start`, and the next `distance` on.
    fn add_runs(&self, blocks: &mut Blocks<K, O>, start: usize, distance: usize, len: usize);
}

/// Whether chunks of the tree `K` can be read in runs.
const fn has_runs<K: Shape>() -> bool {
    let chunk = K::CUTS.longest_block;
    chunk >= 4 * runs::TURN as u64 && chunk.is_multiple_of(K::Round::N as u64)
}

/// The total of `len` terms, which are read in runs if `is_far`.
#[inline(never)]
pub fn total<K: Shape, O: Operation>(
    backend: Backend,
    kernels: &dyn Kernels<K, O>,
    len: usize,
    is_far: bool,
) -> O::Total {
    let chunk = usize::try_from(const { K::CUTS.longest_block }).unwrap_or(usize::MAX);
    let (mut chunks, mut start) = (Chunks::<O>::new(), 0);
    while const { has_runs::<K>() } && is_far && (len - start - 1) / (RUNS * IN_RUN) >= chunk {
        let mut totals = [O::Total::default(); RUNS * IN_RUN];
        count!(i in 0..IN_RUN => {
            let mut blocks = [block::paused::<K, O>(Clock::new::<K>(chunk as u64)); RUNS];
            kernels.add_runs(&mut blocks, start + i * chunk, IN_RUN * chunk, chunk);
            count!(run in 0..RUNS => totals[run * IN_RUN + i] = runs::finish::<K, O, _>(backend, &blocks[run], Nothing::default()))
        });
        count!(i in 0..RUNS * IN_RUN => chunks.push(const { K::CUTS.merge }, totals[i]));
        start += RUNS * IN_RUN * chunk;
    }
    loop {
        let own = chunk.min(len - start);
        let total = kernels.block(start, own);
        start += own;
        if start == len {
            return chunks.end_with(total);
        }
        chunks.push(const { K::CUTS.merge }, total);
    }
}
