//! Slabs of terms, and the two loops that read them. Only these are compiled for each feed.

use core::marker::PhantomData;
use core::ops::Range;

use super::sums::{Sums, Tops};
use super::tally::Drafted;
use crate::kernel::bundle::{Bundle, Vectors};
use crate::kernel::feed::Feed;
use crate::simd::array::count;
use crate::simd::backend::Task;
use crate::simd::isa::{Isa, MAX_WIDTH};

/// The runs in a slab. Memory serves several distant streams faster than one.
const RUNS: usize = 4;
/// What the length of a whole slab is a multiple of.
pub const GRAIN: usize = RUNS * MAX_WIDTH;

/// Equal runs of whole vectors, `stride` apart, and a short tail after the last.
#[derive(Clone, Copy)]
pub struct Slab {
    start: usize,
    stride: usize,
    run: usize,
    tail: usize,
}

impl Slab {
    /// All of `terms`.
    #[inline]
    pub fn of(terms: Range<usize>) -> Self {
        let run = terms.len() / GRAIN * MAX_WIDTH;
        Self { start: terms.start, stride: run, run, tail: terms.len() % GRAIN }
    }

    /// Covers `terms` with slabs of up to `size`.
    #[inline]
    pub fn cover(terms: Range<usize>, size: usize) -> impl Iterator<Item = Self> {
        let (start, len) = (terms.start, terms.len());
        let (whole, run) = (len.saturating_sub(1) / size, size / RUNS);
        let last = Self::of(start + whole * size..terms.end);
        (0..whole + 1).map(move |i| match i < whole {
            true => Self { start: start + i * run, stride: whole * run, run, tail: 0 },
            false => last,
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        RUNS * self.run + self.tail
    }

    /// Hands each vector of terms to `take`, the last one padded.
    #[inline(always)]
    fn read<I: Isa, F: Feed>(
        &self,
        isa: I,
        feed: &F,
        padding: F::Term,
        mut take: impl FnMut(Vectors<F::Term, I>),
    ) {
        let Self { start, stride, run, tail } = *self;
        let mut runs = [*feed; RUNS];
        count!(i in 0..RUNS => runs[i] = feed.slice(start + i * stride, run));
        count!(step in 0..run / I::WIDTH => {
            count!(i in 0..RUNS => take(runs[i].terms(isa, step * I::WIDTH, I::WIDTH)));
        });

        let feed = feed.slice(start + (RUNS - 1) * stride + run, tail);
        let mut at = 0;
        while at < tail {
            let count = I::WIDTH.min(tail - at);
            take(F::Term::blend(isa, count, feed.terms(isa, at, count), padding.broadcast(isa)));
            at += I::WIDTH;
        }
    }
}

/// Sums a slab in registers, which is exact if its terms are of a similar scale.
pub struct Draft<'a, L: Sums, F> {
    pub feed: &'a F,
    pub slab: &'a Slab,
    pub tops: &'a Tops<L>,
}

impl<L: Sums, F: Feed<Term = L::Term>> Task for Draft<'_, L, F> {
    type Output = L::Each<Drafted>;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> L::Each<Drafted> {
        let Self { feed, slab, tops } = self;
        isa.enter(
            #[inline(always)]
            move || {
                let mut draft = L::start(tops).broadcast(isa);
                slab.read(
                    isa,
                    feed,
                    L::PADDING,
                    #[inline(always)]
                    |terms| L::step(isa, &mut draft, terms),
                );
                L::stop::<I>(draft, tops)
            },
        )
    }
}

/// Writes the terms of a slab to the start of each part, in any order.
pub struct Spill<'a, L, F> {
    pub feed: &'a F,
    pub slab: &'a Slab,
    pub parts: &'a mut [f64],
    pub sums: PhantomData<L>,
}

impl<L: Sums, F: Feed<Term = L::Term>> Task for Spill<'_, L, F> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let Self { feed, slab, parts, .. } = self;
        isa.enter(
            #[inline(always)]
            move || {
                let (stride, mut at) = (parts.len() / L::PARTS, 0);
                slab.read(
                    isa,
                    feed,
                    L::PADDING,
                    #[inline(always)]
                    |terms| {
                        L::spill(isa, terms, &mut parts[at..], stride);
                        at += I::WIDTH;
                    },
                );
            },
        );
    }
}
