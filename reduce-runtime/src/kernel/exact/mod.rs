//! Exact sums: the true sum of the terms, rounded once.
//!
//! The sum lives in one long integer, the [`accumulator`], and terms reach it a [`slab`] at a
//! time. A slab is first *drafted*: added in `f64` registers while its [`span`] is measured. If
//! the span shows that nothing rounded, the draft holds. Otherwise the slab is [`spilled`] to the
//! stack and summed from there. All paths give the same integer, so the choice affects only speed.

pub mod accumulator;
#[cfg(feature = "std")]
pub mod bytes;
pub mod finite;
pub mod kind;
mod slab;
mod span;
mod spilled;
pub mod summand;
pub mod sums;
pub mod tally;

use core::marker::PhantomData;
use core::ops::Range;

use crate::kernel::feed::Feed;
use crate::kernel::reducer::Reducer;
use crate::simd::array::Aligned;
use crate::simd::backend::{Backend, dispatch};
use crate::simd::stack::Stack;
use slab::{Draft, GRAIN, Slab, Spill};
use sums::{Sums, Tallies, Tops};
use tally::Drafted;

#[cfg(feature = "std")]
pub use bytes::FromBytesError;
pub use sums::ExactTotal;

/// The `f64` values that a spilled slab may take, over all sums.
const BUFFER: usize = 2 * span::SLAB;

/// The exact sums `L`, which share a pass.
pub struct Exact<L>(PhantomData<L>);

impl<L: Sums> Reducer for Exact<L> {
    type Term = L::Term;
    type Output = L::Output;
    type State = Tallies<L>;

    #[inline]
    fn reduce(backend: Backend, feed: impl Feed<Term = L::Term>) -> L::Output {
        Self::total(backend, feed.count(), &Reader { backend, feed })
    }

    #[cfg(feature = "rayon")]
    fn par(backend: Backend, feed: impl Feed<Term = L::Term> + Send + Sync) -> L::Output {
        let reader = Reader { backend, feed };
        let grain = crate::kernel::threads::grain(feed.count(), true);
        L::round(&Self::on_pool(backend, 0..feed.count(), &reader, grain))
    }

    fn open(_: Option<u64>) -> Tallies<L> {
        L::EMPTY
    }

    fn push(
        backend: impl Fn() -> Backend,
        tallies: &mut Tallies<L>,
        feed: impl Feed<Term = L::Term>,
    ) {
        let backend = backend();
        Self::add(backend, tallies, 0..feed.count(), &Reader { backend, feed });
    }

    fn close(_: Backend, tallies: &mut Tallies<L>) -> L::Output {
        L::round(tallies)
    }
}

/// A feed without its type, so that the code around its loops is compiled once for all feeds.
trait Read<L: Sums> {
    /// Runs a [`Draft`].
    fn draft(&self, slab: &Slab, tops: &Tops<L>) -> L::Each<Drafted>;
    /// Runs a [`Spill`].
    fn spill(&self, slab: &Slab, parts: &mut [f64]);
}

struct Reader<F> {
    backend: Backend,
    feed: F,
}

impl<L: Sums, F: Feed<Term = L::Term>> Read<L> for Reader<F> {
    fn draft(&self, slab: &Slab, tops: &Tops<L>) -> L::Each<Drafted> {
        dispatch(self.backend, Draft::<L, F> { feed: &self.feed, slab, tops })
    }

    fn spill(&self, slab: &Slab, parts: &mut [f64]) {
        let spill = Spill::<L, F> { feed: &self.feed, slab, parts, sums: PhantomData };
        dispatch(self.backend, spill);
    }
}

impl<L: Sums> Exact<L> {
    /// The most terms in a slab.
    const SLAB: usize = {
        let fit = BUFFER / L::PARTS / GRAIN * GRAIN;
        assert!(fit > 0, "too many exact sums share one pass: move some to another function");
        if fit < span::SLAB { fit } else { span::SLAB }
    };

    fn total(backend: Backend, len: usize, reader: &dyn Read<L>) -> L::Output {
        // A single slab whose draft holds needs no long integer, which takes long to clear and to round.
        if len <= Self::SLAB {
            let (slab, mut tops) = (Slab::of(0..len), L::FIRST_TOPS);
            let mut draft = || L::round_drafts(&reader.draft(&slab, &tops), &mut tops);
            if let Some(output) = draft().or_else(draft) {
                return output;
            }
        }
        let mut tallies = L::EMPTY;
        Self::add(backend, &mut tallies, 0..len, reader);
        L::round(&tallies)
    }

    #[cfg(feature = "rayon")]
    fn on_pool(
        backend: Backend,
        terms: Range<usize>,
        reader: &(dyn Read<L> + Sync),
        grain: usize,
    ) -> Tallies<L> {
        if terms.len() <= grain {
            let mut tallies = L::EMPTY;
            Self::add(backend, &mut tallies, terms, reader);
            return tallies;
        }
        let middle = terms.start + (terms.len() / 2).next_multiple_of(GRAIN);
        let (mut first, second) = crate::kernel::threads::join(
            &|| Self::on_pool(backend, terms.start..middle, reader, grain),
            &|| Self::on_pool(backend, middle..terms.end, reader, grain),
        );
        L::iter_mut(&mut first).zip(L::iter(&second)).for_each(|(a, b)| a.sum.merge(&b.sum));
        first
    }

    fn add(backend: Backend, tallies: &mut Tallies<L>, terms: Range<usize>, reader: &dyn Read<L>) {
        let mut slabs = Slab::cover(terms, Self::SLAB);
        if let Some(first) = Self::next_to_spill(tallies, &mut slabs, reader) {
            Self::add_from_spilled(backend, tallies, first, &mut slabs, reader);
        }
    }

    /// Adds slabs by their drafts, up to the first that no draft takes.
    fn next_to_spill(
        tallies: &mut Tallies<L>,
        slabs: &mut impl Iterator<Item = Slab>,
        reader: &dyn Read<L>,
    ) -> Option<Slab> {
        // A draft that fails only by its guess learns the scale, and then holds.
        slabs.find(|slab| !(0..2).any(|_| Self::add_drafted(tallies, slab, reader)))
    }

    /// Adds the slab if its draft is worth trying, and holds for every sum.
    #[inline(always)]
    fn add_drafted(tallies: &mut Tallies<L>, slab: &Slab, reader: &dyn Read<L>) -> bool {
        if !L::iter(tallies).all(|tally| tally.narrow) {
            return false;
        }
        let drafts = reader.draft(slab, &L::tops(tallies));
        let holds =
            L::iter(tallies).zip(L::iter(&drafts)).all(|(tally, draft)| tally.holds(draft.span));
        for (tally, draft) in L::iter_mut(tallies).zip(L::iter(&drafts)) {
            if holds { tally.add_drafted(draft) } else { tally.expect(draft.span) }
        }
        holds
    }

    /// Spills `first`, and adds the later `slabs`. Never inlined, so that only a call that spills
    /// pays for the stack.
    #[inline(never)]
    fn add_from_spilled(
        backend: Backend,
        tallies: &mut Tallies<L>,
        first: Slab,
        slabs: &mut impl Iterator<Item = Slab>,
        reader: &dyn Read<L>,
    ) {
        let mut buffer = Stack::<f64, Aligned<[f64; BUFFER]>>::new();
        let mut next = Some(first);
        while let Some(slab) = &next {
            let stride = slab.len().next_multiple_of(spilled::ROUND);
            let mut rest = buffer.first(stride * L::PARTS, 0.0);
            reader.spill(slab, rest);
            for tally in L::iter_mut(tallies) {
                let parts;
                (parts, rest) = rest.split_at_mut(stride * tally.kind.parts());
                tally.add_spilled(backend, parts, slab.len());
            }
            next = Self::next_to_spill(tallies, slabs, reader);
        }
    }
}
