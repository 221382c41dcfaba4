//! Chunks that are one block each, a set at a time. Each instruction between two chunks delays the
//! reads of the second, so totals are merged only after a set.

use core::hint::black_box;

use reduce_contract::Merge;

use super::along::Erased;
use super::chunks::Chunks;
use super::runs::{self, RUNS};
use super::shape::Shape;
use crate::kernel::operation::Operation;
use crate::simd::array::count;

/// The chunks in a set. As a power of two, they are one subtree of a pairwise merge.
const SET: usize = 64;

/// An input whose chunks are one block each.
pub trait Flat<K: Shape, O: Operation>: Erased<K, O> {
    /// Fills `totals` with those of the chunks from the term at `start`.
    fn in_order(&self, start: usize, totals: &mut [O::Total]);
}

/// The terms in a chunk.
pub const fn chunk<K: Shape>() -> usize {
    if K::CUTS.longest_block < usize::MAX as u64 {
        K::CUTS.longest_block as usize
    } else {
        usize::MAX
    }
}

/// The total of `len` terms, which are read in runs if `is_far`.
#[inline(never)]
pub fn total<K: Shape, O: Operation>(input: &dyn Flat<K, O>, len: usize, is_far: bool) -> O::Total {
    let (chunk, merge) = const { (chunk::<K>(), K::CUTS.merge) };
    let (mut chunks, mut totals, mut start) = (Chunks::<O>::new(), [O::Total::default(); SET], 0);
    loop {
        let own = (len - start).min(chunk.saturating_mul(SET));
        let count = own.div_ceil(chunk).max(1);
        if is_far && chunk >= 4 * runs::TURN && own / SET == chunk {
            in_runs(input, start, &mut totals);
        } else {
            input.in_order(start, &mut totals[..count]);
        }
        let last = if merge == Merge::Pairwise {
            in_pairs::<O>(&mut totals[..count])
        } else {
            count!(i in 1..count => chunks.push(merge, totals[i - 1]));
            totals[count - 1]
        };
        start += own;
        if start == len {
            return chunks.end_with(last);
        }
        chunks.push(merge, last);
    }
}

/// As [`Flat::in_order`] for a whole set, with its quarters as runs.
#[inline(always)]
fn in_runs<K: Shape, O: Operation>(
    input: &dyn Flat<K, O>,
    start: usize,
    totals: &mut [O::Total; SET],
) {
    // An opaque count keeps the optimiser from unrolling the loop.
    let (chunk, in_run) = (const { chunk::<K>() }, black_box(SET / RUNS));
    count!(i in 0..in_run => {
        let four = runs::totals(chunk, |run, at, len, portion| {
            input.take(start + (run * in_run + i) * chunk + at, len, portion)
        });
        count!(run in 0..RUNS => totals[run * in_run + i] = four[run])
    });
}

/// Merges neighbours until one total is left.
#[inline(never)]
fn in_pairs<O: Operation>(totals: &mut [O::Total]) -> O::Total {
    let mut distance = 1;
    while distance < totals.len() {
        let mut second = distance;
        while second < totals.len() {
            totals[second - distance] = O::merge(totals[second - distance], totals[second]);
            second += 2 * distance;
        }
        distance *= 2;
    }
    totals[0]
}
