//! Cuts a batch into tiles: sets of results that go through each pass together.

use super::inputs::{Batches, Layouts};
use super::layout::Extent;
use super::side_by_side;
use super::slots::{Results, SLOTS, Slots};
use crate::calls::pass::{OutputOf, Pass};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Formula;
use crate::simd::array::Len;
use crate::simd::backend::Backend;
use crate::simd::scalar::Scalar;

/// Consecutive results of a batch. Each has a slot, counted from zero.
pub struct Tile<'a, R> {
    backend: Backend,
    first: usize,
    out: &'a mut [R],
}

impl<R> Tile<'_, R> {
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
        let layouts = side_by_side::layouts::<P, B>(batches)?.skip(self.first);
        let (slots, mut all) = (0..self.out.len(), P::Captures::default().filled::<Len<SLOTS>>());
        // Without elements no term runs, so what it would capture need not exist.
        if size_of::<P::Captures>() > 0 && layouts.count() > 0 {
            for slot in 0..slots.end.min(SLOTS) {
                let own = captures(slot).unwrap_or_default().broadcast(Scalar);
                P::Captures::write::<Scalar, Len<SLOTS>>(own, &mut all, slot, 1);
            }
        }
        let mut outputs = [OutputOf::<P>::default(); SLOTS];
        side_by_side::reduce::<P, _>(
            self.backend,
            &Results { layouts, captures: &all, slots },
            &mut outputs,
        );
        Some(outputs)
    }

    /// Stores `value(slot, result)` for each result.
    #[inline(always)]
    pub fn fill(self, mut value: impl FnMut(usize, usize) -> R) {
        let len = self.out.len().min(SLOTS);
        for (slot, out) in self.out[..len].iter_mut().enumerate() {
            *out = value(slot, self.first + slot);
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
pub fn each<R>(_: &[Extent], out: &mut [R], tile: impl Fn(Tile<'_, R>)) {
    tiles(Backend::best(), 0, out, &tile);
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
        return tiles(backend, 0, out, &tile);
    }
    let mut piece = out.len().div_ceil(work.div_ceil(grain));
    if extents.iter().any(|extent| extent.interleaved) {
        // Narrow strips of columns are slow to read, so they get no narrower than the threads need.
        let share = out.len().div_ceil(rayon::current_num_threads());
        piece = piece.max(share.min(SLOTS)).next_multiple_of(super::inputs::GROUP / 2);
    }
    let pieces = out.par_chunks_mut(piece).enumerate();
    crate::kernel::threads::for_each(pieces, |(i, out)| tiles(backend, i * piece, out, &tile));
}

/// Cuts `out`, which starts at result `first`, into tiles.
fn tiles<R>(backend: Backend, first: usize, out: &mut [R], tile: &dyn Fn(Tile<'_, R>)) {
    for (i, out) in out.chunks_mut(SLOTS).enumerate() {
        tile(Tile { backend, first: first + i * SLOTS, out });
    }
}
