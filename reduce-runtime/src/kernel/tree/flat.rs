//! Chunks that are one block each, in a plain loop. Each instruction between two chunks delays the
//! reads of the second, and the walk has many.

use core::hint::black_box;

use super::along::{Erased, Portion};
use super::chunks::Chunks;
use super::runs::{self, RUNS};
use super::shape::Shape;
use crate::kernel::feed::stretch_ahead;
use crate::kernel::operation::Operation;
use crate::simd::array::count;

/// The chunks in a run.
const IN_RUN: usize = 16;

/// The total of `len` terms, which are read in runs if `is_far`.
#[inline(never)]
pub fn total<K: Shape, O: Operation>(
    input: &dyn Erased<K, O>,
    len: usize,
    is_far: bool,
) -> O::Total {
    let chunk = usize::try_from(const { K::CUTS.longest_block }).unwrap_or(usize::MAX);
    let (mut chunks, mut start, merge) = (Chunks::<O>::new(), 0, const { K::CUTS.merge });
    while is_far && chunk >= 4 * runs::TURN && (len - start - 1) / (RUNS * IN_RUN) >= chunk {
        let mut totals = [[O::Total::default(); RUNS]; IN_RUN];
        // An opaque count keeps the optimiser from unrolling these loops.
        let in_run = black_box(IN_RUN);
        count!(i in 0..in_run => totals[i] = runs::totals(chunk, |run, at, len, portion| {
            input.take(start + (run * IN_RUN + i) * chunk + at, len, portion)
        }));
        count!(i in 0..RUNS * in_run => chunks.push(merge, totals[i % IN_RUN][i / IN_RUN]));
        start += RUNS * IN_RUN * chunk;
    }
    loop {
        let own = chunk.min(len - start);
        if let Some(ahead) = stretch_ahead(start, own) {
            input.prefetch(ahead);
        }
        let total = input.take(start, own, Portion::Whole);
        start += own;
        if start == len {
            return chunks.end_with(total);
        }
        chunks.push(merge, total);
    }
}
