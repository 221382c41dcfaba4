//! Distant runs of a long input, read in turns. Most CPUs get those from memory faster than one.

use core::hint::black_box;

use super::along::Portion;
use super::paused::Paused;
use super::shape::Shape;
use crate::kernel::feed::Feed;
use crate::kernel::operation::Operation;
use crate::simd::array::{Count, count};
use crate::simd::backend::Backend;
use crate::simd::hints::prefers_pages;

/// The runs that take turns.
pub const RUNS: usize = 4;
/// The terms in a turn. With a thousand, runs are no faster than one.
pub const TURN: usize = 128;
/// The shortest input that is likely to come from memory. From L3, turns are slower than one run.
pub const FAR: usize = 1 << 22;

/// Whether `len` terms of the feed `F` are best read in runs.
#[inline]
pub fn suit<F: Feed>(backend: Backend, len: usize) -> bool {
    // Other terms, and scalar code, wait for their arithmetic.
    F::IS_CHEAP && len >= FAR && backend.width() > 1 && !prefers_pages()
}

/// Takes the first `len` terms of each run, which are whole rounds, into its own of `blocks`. `take`
/// hands a turn to the kernel, given the run, and the start and length of the turn within it.
#[inline(always)]
pub fn add_rounds<K: Shape, O: Operation>(
    blocks: &mut [Paused<K, O>; RUNS],
    len: usize,
    take: impl Fn(usize, usize, usize, Portion<'_, K, O>) -> O::Total,
) {
    // Opaque counts keep the optimiser from copying the loop for each run and turn.
    let (runs, turn) = black_box((RUNS, const { TURN.next_multiple_of(K::Round::N) }));
    let (blocks, mut at) = (&mut blocks[..runs], 0);
    while at < len {
        let own = turn.min(len - at);
        count!(run in 0..runs => take(run, at, own, Portion::Rounds(&mut blocks[run])));
        at += own;
    }
}

/// The totals of runs that are one block of `len` terms each. `take` is as in [`add_rounds`].
#[inline(always)]
pub fn totals<K: Shape, O: Operation>(
    len: usize,
    take: impl Fn(usize, usize, usize, Portion<'_, K, O>) -> O::Total,
) -> [O::Total; RUNS] {
    // Inlined, it would be unrolled into a store for each lane of each run.
    #[inline(never)]
    fn fresh<K: Shape, O: Operation>(len: usize) -> Paused<K, O> {
        Paused::new(len as u64)
    }
    let (mut blocks, mut totals) = ([fresh(len); RUNS], [O::Total::default(); RUNS]);
    let tail = len % K::Round::N;
    add_rounds(&mut blocks, len - tail, &take);
    count!(run in 0..RUNS => totals[run] = take(run, len - tail, tail, Portion::End(&blocks[run])));
    totals
}
