//! Cuts a batch into tiles: sets of results that go through each pass together.

use super::inputs::{Batches, Layouts};
use super::layout::Extent;
use super::run::{RUN, Run, Slots};
use super::side_by_side;
use crate::calls::pass::{OutputOf, Pass};
use crate::kernel::feed::Formula;
use crate::simd::backend::Backend;

/// Four runs of results, longest first.
pub struct Tile<'a, R> {
    backend: Backend,
    runs: [Run; 4],
    outs: [&'a mut [R]; 4],
}

impl<'a, R> Tile<'a, R> {
    fn new(backend: Backend, parts: [(usize, &'a mut [R]); 4]) -> Self {
        let runs = parts.each_ref().map(|(first, out)| Run { first: *first, len: out.len() });
        Self { backend, runs, outs: parts.map(|(_, out)| out) }
    }

    /// The backend of the whole batch.
    #[inline(always)]
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// Runs one pass for all results side by side, unless the layouts forbid it.
    ///
    /// `captures` has none for a slot whose body returns before the pass.
    #[inline(always)]
    pub fn pass<P, B>(
        &self,
        batches: B,
        mut captures: impl FnMut(usize) -> Option<P::Captures>,
    ) -> Option<Slots<OutputOf<P>>>
    where
        P: Pass<Reducer: side_by_side::Tree<Term = <P as Formula>::Term>> + Formula,
        B: Batches<Elements = P::Elements>,
    {
        let layouts = side_by_side::layouts::<P, B>(batches)?;
        let mut all = [P::Captures::default(); 4 * RUN];
        // Without elements no term runs, so what it would capture need not exist.
        if size_of::<P::Captures>() > 0 && layouts.count() > 0 {
            for (r, (run, all)) in self.runs.iter().zip(all.chunks_mut(RUN)).enumerate() {
                for (i, own) in all.iter_mut().take(run.len).enumerate() {
                    *own = captures(r * RUN + i).unwrap_or_default();
                }
            }
        }
        let mut outputs = [OutputOf::<P>::default(); 4 * RUN];
        side_by_side::reduce::<P, _>(self.backend, layouts, &self.runs, &all, &mut outputs);
        Some(outputs)
    }

    /// Stores `value(slot, result)` for each result.
    #[inline(always)]
    pub fn fill(self, mut value: impl FnMut(usize, usize) -> R) {
        for (r, (run, out)) in self.runs.into_iter().zip(self.outs).enumerate() {
            let len = out.len().min(RUN);
            for (i, out) in out[..len].iter_mut().enumerate() {
                *out = value(r * RUN + i, run.first + i);
            }
        }
    }
}

/// Panics unless the batches and the output agree on the number of results.
#[track_caller]
pub fn check_results(extents: &[Extent], out: usize) {
    let mut counts = extents.iter().filter_map(|extent| extent.results);
    let Some(results) = counts.next() else {
        panic!(
            "every argument is a plain slice, so nothing varies over the {out} results: pass a `Batch`"
        )
    };
    if let Some(other) = counts.find(|&other| other != results) {
        panic!("one batch has {results} results and another has {other}");
    }
    assert!(results == out, "the batch has {results} results, but the output has room for {out}");
}

/// Calls `tile` until all of `out` is filled.
pub fn each<R>(extents: &[Extent], out: &mut [R], tile: impl Fn(Tile<'_, R>)) {
    tiles(Backend::best(), extents, 0, out, &tile);
}

/// [`each`] on rayon's current pool.
#[cfg(feature = "rayon")]
pub fn par_each<R: Send>(extents: &[Extent], out: &mut [R], tile: impl Fn(Tile<'_, R>) + Sync) {
    use rayon::prelude::*;

    let backend = Backend::best();
    // Even an empty result costs about as much as a few dozen elements.
    let overhead = out.len().saturating_mul(32);
    let work = extents.iter().fold(overhead, |work, extent| work.saturating_add(extent.elements));
    let grain = crate::kernel::threads::grain(work, true);
    if work <= grain {
        return tiles(backend, extents, 0, out, &tile);
    }
    let unit = if is_interleaved(extents) { RUN } else { 1 };
    let piece = out.len().div_ceil(work.div_ceil(grain)).next_multiple_of(unit);
    let pieces = out.par_chunks_mut(piece).enumerate();
    crate::kernel::threads::for_each(pieces, |(i, out)| {
        tiles(backend, extents, i * piece, out, &tile)
    });
}

fn is_interleaved(extents: &[Extent]) -> bool {
    extents.iter().any(|extent| extent.interleaved)
}

/// Cuts `out`, which starts at result `first`, into tiles.
fn tiles<R>(
    backend: Backend,
    extents: &[Extent],
    first: usize,
    out: &mut [R],
    tile: &dyn Fn(Tile<'_, R>),
) {
    // Interleaved results share cache lines, so their runs are neighbours. Other runs come from
    // four quarters, as memory delivers distant streams faster than one.
    let (span, distance) =
        if is_interleaved(extents) { (4 * RUN, RUN) } else { (out.len(), out.len().div_ceil(4)) };
    for (i, out) in out.chunks_mut(span.max(1)).enumerate() {
        let mut quarters = out.chunks_mut(distance);
        let mut quarters = [(); 4].map(|()| quarters.next().unwrap_or_default().chunks_mut(RUN));
        for offset in (0..distance).step_by(RUN) {
            let start = first + i * span + offset;
            let part = |q: usize| (start + q * distance, quarters[q].next().unwrap_or_default());
            tile(Tile::new(backend, core::array::from_fn(part)));
        }
    }
}
