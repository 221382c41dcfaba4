//! Cuts a batch into tiles: sets of results that go through each pass together.

use super::inputs::{Batches, Layouts};
use super::layout::Extent;
use super::side_by_side::{self, OperationOf, TotalOf};
use super::slots::{Results, SLOTS, Slots};
use crate::calls::pass::Pass;
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Formula;
use crate::kernel::operation::Operation;
use crate::simd::array::{Aligned, Len};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::hints::{Cache, prefetch_lines};
use crate::simd::isa::Isa;
use crate::simd::scalar::Scalar;
use crate::simd::stack::Stack;

/// The tiles of a batch, or of one thread's part of it.
pub struct Tiles<'a, R>(Tile<'a, R>);

impl<'a, R> Iterator for Tiles<'a, R> {
    type Item = Tile<'a, R>;

    #[inline]
    fn next(&mut self) -> Option<Tile<'a, R>> {
        let Tile { backend, first, ref mut out } = self.0;
        let own = out.split_off_mut(..out.len().min(SLOTS)).filter(|own| !own.is_empty())?;
        self.0.first += own.len();
        Some(Tile { backend, first, out: own })
    }
}

/// The totals of a pass, and room for copies of its inputs. Clearing these for each tile would take as
/// long as short rows do.
pub type Scratch<T, Buffers> = (Stack<T, Aligned<Slots<T>>>, Buffers);

/// The results of a pass for each slot.
pub struct Outputs<'s, O: Operation>(&'s Slots<O::Total>);

impl<O: Operation> Outputs<'_, O> {
    /// Those of one slot.
    #[inline(always)]
    pub fn get(&self, slot: usize) -> O::Output {
        O::finish(self.0[slot])
    }
}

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

    /// Runs one pass for all results side by side, unless the layouts forbid it, or `captures`
    /// has none for some slot because a guard fails.
    #[inline(always)]
    pub fn pass<'s, P, B>(
        &self,
        (totals, buffers): &'s mut Scratch<TotalOf<P>, <B::Layouts as Layouts>::Buffers>,
        batches: B,
        mut captures: impl FnMut(usize) -> Option<P::Captures>,
    ) -> Option<Outputs<'s, OperationOf<P>>>
    where
        P: Pass<Reducer: side_by_side::Tree<Term = <P as Formula>::Term>> + Formula,
        B: Batches<Elements = P::Elements>,
    {
        let layouts = side_by_side::layouts::<P, B>(batches)?.skip(self.first);
        let (slots, mut all) = (0..self.out.len(), P::Captures::default().filled::<Len<SLOTS>>());
        // Without elements no term runs, so what it would capture need not exist.
        if layouts.count() == 0 {
            return None;
        }
        for slot in 0..slots.end.min(if size_of::<P::Captures>() > 0 { SLOTS } else { 1 }) {
            let own = captures(slot)?.broadcast(Scalar);
            P::Captures::write::<Scalar, Len<SLOTS>>(own, &mut all, slot, 1);
        }
        // The results are stored all at once, and would else wait for their lines then.
        prefetch_lines(self.out, Cache::Inner);
        let totals = totals.first(SLOTS, Default::default()).first_chunk_mut()?;
        let results = Results { layouts, captures: &all, slots };
        side_by_side::totals::<P, _>(self.backend, &results, buffers, totals);
        Some(Outputs(totals))
    }

    /// As [`Tile::fill`], in the backend's entry, where a small `value` becomes vector instructions.
    #[inline(always)]
    pub fn finish(self, value: impl FnMut(usize, usize) -> R) {
        dispatch(self.backend, Finish(self, value));
    }

    /// Stores `value(slot, result)` for each result.
    #[inline(always)]
    pub fn fill(self, value: impl FnMut(usize, usize) -> R) {
        // As a parameter, `out` is known to be nothing that `value` reads.
        #[inline]
        fn fill<R>(out: &mut [R], first: usize, mut value: impl FnMut(usize, usize) -> R) {
            let len = out.len().min(SLOTS);
            for (slot, out) in out[..len].iter_mut().enumerate() {
                *out = value(slot, first + slot);
            }
        }
        fill(self.out, self.first, value);
    }
}

struct Finish<'a, R, F>(Tile<'a, R>, F);

impl<R, F: FnMut(usize, usize) -> R> Task for Finish<'_, R, F> {
    type Output = ();
    const WIDTH: usize = 8;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        isa.enter(
            #[inline(always)]
            move || self.0.fill(self.1),
        );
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

/// Calls `fill` on the tiles of `out`.
pub fn each<R>(_: &[Extent], out: &mut [R], fill: impl Fn(Tiles<'_, R>)) {
    fill(Tiles(Tile { backend: Backend::best(), first: 0, out }));
}

/// [`each`] on rayon's current pool.
#[cfg(feature = "rayon")]
pub fn par_each<R: Send>(extents: &[Extent], out: &mut [R], fill: impl Fn(Tiles<'_, R>) + Sync) {
    let backend = Backend::best();
    // Even an empty result costs about as much as a few dozen elements.
    let overhead = out.len().saturating_mul(32);
    let work = extents.iter().fold(overhead, |work, extent| work.saturating_add(extent.elements));
    let grain = crate::kernel::threads::grain(work, true);
    if work <= grain {
        return each(extents, out, fill);
    }
    let mut piece = out.len().div_ceil(work.div_ceil(grain));
    if extents.iter().any(|extent| extent.interleaved) {
        // Narrow strips of columns are slow to read, so they get no narrower than the threads need.
        let share = out.len().div_ceil(rayon::current_num_threads());
        piece = piece.max(share.min(SLOTS)).next_multiple_of(super::inputs::GROUP / 2);
    }
    crate::kernel::threads::for_pieces(out, piece, &|first, out| {
        fill(Tiles(Tile { backend, first, out }));
    });
}
