//! Terms with each lane belonging to another result.

use core::marker::PhantomData;

use super::inputs::Layouts;
use super::run::RUN;
use crate::kernel::bundle::{Bundle, Vectors};
use crate::kernel::feed::{Formula, apply};
use crate::kernel::operation::{Operation, Running, Terms};
use crate::kernel::tree::block;
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::source::{Source, Subtree};
use crate::simd::array::count;
use crate::simd::isa::Isa;

/// Four vectors of consecutive results, which hide each other's latency.
pub struct Across<I: Isa, O, F: Formula, L> {
    isa: I,
    layouts: L,
    captures: [Vectors<F::Captures, I>; 4],
    /// The first result.
    first: usize,
    /// The elements of each result that are meant.
    start: usize,
    len: usize,
    operation: PhantomData<fn() -> O>,
}

impl<I: Isa, O, F: Formula, L: Copy> Copy for Across<I, O, F, L> {}

impl<I: Isa, O, F: Formula, L: Copy> Clone for Across<I, O, F, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Isa, O, F: Formula, L> Across<I, O, F, L> {
    /// The results from `first`, of `len` elements each, with the captures of each.
    #[inline(always)]
    pub fn new(isa: I, layouts: L, first: usize, len: usize, each: &[F::Captures]) -> Self {
        let each = &each[..4 * I::WIDTH];
        let mut captures = [F::Captures::default().broadcast(isa); 4];
        count!(v in 0..4 => captures[v] = F::Captures::gather(isa, |i| each[v * I::WIDTH + i]));
        Self { isa, layouts, captures, first, start: 0, len, operation: PhantomData }
    }
}

impl<I, O, F, L> Subtree for Across<I, O, F, L>
where
    I: Isa,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    type Isa = I;
    type Total = [O::Total; RUN];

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
    fn block<K: Shape>(self) -> Self::Total {
        block::total::<K, Self>(self)
    }

    #[inline(always)]
    fn merge(mut a: Self::Total, b: Self::Total) -> Self::Total {
        count!(i in 0..4 * I::WIDTH => a[i] = O::merge(a[i], b[i]));
        a
    }
}

impl<I, O, F, L> Source for Across<I, O, F, L>
where
    I: Isa,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    type Operation = ((O, O), (O, O));
    type Vectors<K: Shape> = K::Lanes;

    #[inline(always)]
    fn terms(self, at: usize, _count: usize) -> Terms<Self::Operation, I> {
        let Self { isa, captures, .. } = self;
        let [a, b, c, d] = self.layouts.across(isa, self.start + at, self.first);
        (
            (apply::<F, I>(isa, a, captures[0]), apply::<F, I>(isa, b, captures[1])),
            (apply::<F, I>(isa, c, captures[2]), apply::<F, I>(isa, d, captures[3])),
        )
    }

    #[inline(always)]
    fn total(((a, b), (c, d)): Running<Self::Operation, I>) -> Self::Total {
        let mut totals = [O::Total::default(); RUN];
        count!(v in 0..4 => count!(i in 0..I::WIDTH => {
            totals[v * I::WIDTH + i] = O::total(O::Running::extract::<I>([a, b, c, d][v], i))
        }));
        totals
    }
}
