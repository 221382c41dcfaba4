//! Terms with each lane belonging to another result, which leaves every result's order alone.

use core::marker::PhantomData;
use core::ops::Range;

use crate::calls::batch::inputs::Layouts;
use crate::calls::batch::slots::{Results, SLOTS, store};
use crate::kernel::bundle::{Bundle, Vectors};
use crate::kernel::feed::{Formula, apply};
use crate::kernel::operation::{Fourfold, Operation, Running, Terms};
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::source::Source;
use crate::simd::array::{Len, count};
use crate::simd::hints::Cache;
use crate::simd::isa::Isa;

/// Four vectors of consecutive results, which hide each other's latency.
pub struct Group<I: Isa, O, F: Formula, L> {
    isa: I,
    layouts: L,
    captures: [Vectors<F::Captures, I>; 4],
    /// The first result, in the layouts and in the tile.
    first: usize,
    slot: usize,
    /// The elements of each result that are meant.
    start: usize,
    len: usize,
    operation: PhantomData<fn() -> O>,
}

impl<I: Isa, O, F: Formula, L: Copy> Copy for Group<I, O, F, L> {}

impl<I: Isa, O, F: Formula, L: Copy> Clone for Group<I, O, F, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, O, F, L> Group<I, O, F, L>
where
    I: Isa,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    /// The results in a group.
    pub const RESULTS: usize = 4 * I::WIDTH;

    /// The group of `results` with this index.
    #[inline(always)]
    pub fn new(isa: I, results: &Results<'_, F, L>, index: usize) -> Self {
        let (layouts, first) = (results.layouts, index * Self::RESULTS);
        let slot = results.slots.start + first;
        let mut captures = [F::Captures::default().broadcast(isa); 4];
        count!(v in 0..4 => {
            captures[v] = F::Captures::read::<I, Len<SLOTS>>(isa, results.captures, slot + v * I::WIDTH, I::WIDTH)
        });
        Self {
            isa,
            layouts,
            captures,
            first,
            slot,
            start: 0,
            len: layouts.count(),
            operation: PhantomData,
        }
    }

    /// The terms of the next row of a [`Layouts::band`].
    #[inline(always)]
    pub fn next_terms(self, band: &mut L::Down) -> Terms<Fourfold<O>, I> {
        self.apply(L::across_next(band, self.isa, self.first))
    }

    /// Asks memory for this group's part of those `rows` of a band, if there is one.
    #[inline(always)]
    pub fn prefetch(self, band: Option<L::Down>, rows: Range<usize>, cache: Cache) {
        if let Some(band) = band {
            L::prefetch_band::<I>(band, rows, self.first, cache);
        }
    }

    #[inline(always)]
    fn apply(self, [a, b, c, d]: [Vectors<F::Elements, I>; 4]) -> Terms<Fourfold<O>, I> {
        let Self { isa, captures, .. } = self;
        (
            (apply::<F, I>(isa, a, captures[0]), apply::<F, I>(isa, b, captures[1])),
            (apply::<F, I>(isa, c, captures[2]), apply::<F, I>(isa, d, captures[3])),
        )
    }

    /// Ends the block of each result, and fills its slot in `totals`.
    #[inline(always)]
    pub fn store(self, ((a, b), (c, d)): Running<Fourfold<O>, I>, totals: &mut [O::Total]) {
        let totals = &mut totals[self.slot..][..Self::RESULTS];
        count!(v in 0..4 => store::<O, I>([a, b, c, d][v], &mut totals[v * I::WIDTH..]));
    }
}

impl<I, O, F, L> Source for Group<I, O, F, L>
where
    I: Isa,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    type Isa = I;
    type Operation = Fourfold<O>;
    type Vectors<K: Shape> = K::Lanes;

    #[inline(always)]
    fn isa(self) -> I {
        self.isa
    }

    #[inline(always)]
    fn count(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        Self { start: self.start + start, len, ..self }
    }

    #[inline(always)]
    fn terms(self, at: usize, _count: usize) -> Terms<Self::Operation, I> {
        self.apply(self.layouts.across(self.isa, self.start + at, self.first))
    }
}
