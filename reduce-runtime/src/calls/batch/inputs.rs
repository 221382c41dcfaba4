//! The inputs of a pass, each of them a batch.

use super::kinds::Batch;
use super::layout::Strided;
use super::run::RUN;
use crate::kernel::bundle::{Bundle, Vectors};
use crate::kernel::feed::Feed;
use crate::simd::isa::Isa;
use crate::simd::number::Element;
use crate::simd::slices::chunk_at;

/// The batch of one input, or a pair of such.
pub trait Batches: Copy {
    type Elements: Bundle;
    type Layouts: Layouts<Elements = Self::Elements>;
    /// The layouts, if all are strided and equally long.
    fn layouts(self) -> Option<Self::Layouts>;
}

impl<'a, E: Element> Batches for &Batch<'a, E> {
    type Elements = E::Loaded;
    type Layouts = Strided<'a, E>;

    #[inline]
    fn layouts(self) -> Option<Strided<'a, E>> {
        self.strided()
    }
}

impl<A: Batches, B: Batches> Batches for (A, B) {
    type Elements = (A::Elements, B::Elements);
    type Layouts = (A::Layouts, B::Layouts);

    #[inline]
    fn layouts(self) -> Option<Self::Layouts> {
        let (a, b) = (self.0.layouts()?, self.1.layouts()?);
        (a.count() == b.count()).then_some((a, b))
    }
}

/// The layout of one input, or a pair of such.
pub trait Layouts: Copy {
    type Elements: Bundle;
    type Row: Feed<Term = Self::Elements>;

    /// The elements of each result.
    fn count(self) -> usize;
    /// Whether each result's elements are consecutive.
    fn has_rows(self) -> bool;
    /// Whether each input has consecutive results at consecutive elements, or is the same for all.
    fn has_lanes(self) -> bool;
    /// The elements of one result. Needs `has_rows`.
    fn row(self, result: usize) -> Self::Row;
    /// Element `at` of the results from `first`, in four vectors. Lanes past the last result hold
    /// anything. Needs `has_lanes`.
    fn across<I: Isa>(self, isa: I, at: usize, first: usize) -> [Vectors<Self::Elements, I>; 4];
}

impl<'a, E: Element> Layouts for Strided<'a, E> {
    type Elements = E::Loaded;
    type Row = &'a [E];

    #[inline(always)]
    fn count(self) -> usize {
        self.len
    }

    fn has_rows(self) -> bool {
        self.within == 1
    }

    fn has_lanes(self) -> bool {
        self.between <= 1
    }

    #[inline(always)]
    fn row(self, result: usize) -> &'a [E] {
        Strided::row(self, result)
    }

    #[inline(always)]
    fn across<I: Isa>(self, isa: I, at: usize, first: usize) -> [Vectors<Self::Elements, I>; 4] {
        #[cold]
        #[inline(never)]
        fn padded<E: Element>(data: &[E], start: usize) -> [E; RUN] {
            core::array::from_fn(|i| data.get(start + i).copied().unwrap_or_default())
        }
        if self.between == 0 {
            return [self.data[at].loaded().broadcast(isa); 4];
        }
        let (start, width) = (at * self.within + first, I::WIDTH);
        let near_the_end;
        let group: &[E] = match chunk_at::<E, RUN>(self.data, start) {
            Some(group) => group,
            None => {
                near_the_end = padded(self.data, start);
                &near_the_end
            }
        };
        let (a, b) = (group.terms(isa, 0, width), group.terms(isa, width, width));
        [a, b, group.terms(isa, 2 * width, width), group.terms(isa, 3 * width, width)]
    }
}

impl<A: Layouts, B: Layouts> Layouts for (A, B) {
    type Elements = (A::Elements, B::Elements);
    type Row = (A::Row, B::Row);

    #[inline(always)]
    fn count(self) -> usize {
        self.0.count()
    }

    fn has_rows(self) -> bool {
        self.0.has_rows() && self.1.has_rows()
    }

    fn has_lanes(self) -> bool {
        self.0.has_lanes() && self.1.has_lanes()
    }

    #[inline(always)]
    fn row(self, result: usize) -> Self::Row {
        (self.0.row(result), self.1.row(result))
    }

    #[inline(always)]
    fn across<I: Isa>(self, isa: I, at: usize, first: usize) -> [Vectors<Self::Elements, I>; 4] {
        let (a, b) = (self.0.across(isa, at, first), self.1.across(isa, at, first));
        [(a[0], b[0]), (a[1], b[1]), (a[2], b[2]), (a[3], b[3])]
    }
}
