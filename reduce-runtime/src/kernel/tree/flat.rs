//! Chunks that are one block each, a set at a time. Each instruction between two chunks delays the
//! reads of the second, so totals are merged only after a set.

use core::hint::black_box;

use reduce_contract::Merge;

use super::along::{Erased, Portion};
use super::chunks::Chunks;
use super::runs::{self, RUNS};
use super::shape::Shape;
use crate::kernel::feed::{ahead, asks_ahead};
use crate::kernel::operation::Operation;
use crate::simd::array::count;

/// The chunks in a set. As a power of two, they are one subtree of a pairwise merge.
const SET: usize = 64;

/// The total of `len` terms, which are read in runs if `is_far`.
#[inline(never)]
pub fn total<K: Shape, O: Operation>(
    input: &dyn Erased<K, O>,
    len: usize,
    is_far: bool,
) -> O::Total {
    let chunk = usize::try_from(const { K::CUTS.longest_block }).unwrap_or(usize::MAX);
    let (merge, asks) = (const { K::CUTS.merge }, asks_ahead(len));
    let (mut chunks, mut totals, mut start) = (Chunks::<O>::new(), [O::Total::default(); SET], 0);
    loop {
        let count = (len - start).div_ceil(chunk).clamp(1, SET);
        if is_far && chunk >= 4 * runs::TURN && (len - start) / SET >= chunk {
            // An opaque count keeps the optimiser from unrolling these loops.
            let in_run = black_box(SET / RUNS);
            count!(i in 0..in_run => {
                let four = runs::totals(chunk, |run, at, len, portion| {
                    input.take(start + (run * in_run + i) * chunk + at, len, portion)
                });
                count!(run in 0..RUNS => totals[run * in_run + i] = four[run])
            });
            start += SET * chunk;
        } else {
            count!(i in 0..count => {
                let own = chunk.min(len - start);
                if asks && let Some(elements) = ahead(start, own) {
                    input.prefetch(elements);
                }
                totals[i] = input.take(start, own, Portion::Whole);
                start += own
            });
        }
        let last = if merge == Merge::Pairwise {
            in_pairs::<O>(&mut totals[..count])
        } else {
            count!(i in 1..count => chunks.push(merge, totals[i - 1]));
            totals[count - 1]
        };
        if start == len {
            return chunks.end_with(last);
        }
        chunks.push(merge, last);
    }
}

/// Merges neighbours until one total is left.
#[inline(never)]
pub fn in_pairs<O: Operation>(totals: &mut [O::Total]) -> O::Total {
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
