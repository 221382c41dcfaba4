//! The inputs of a pass, each of them a batch.

use core::hint::black_box;
use core::ops::Range;

use super::kinds::Batch;
use super::layout::Strided;
use crate::kernel::bundle::{Bundle, Vectors};
use crate::kernel::feed::Feed;
use crate::simd::array::{Aligned, count};
use crate::simd::backend::Backend;
use crate::simd::hints::{Cache, prefetch_lines};
use crate::simd::isa::{Isa, MAX_WIDTH};
use crate::simd::number::Element;
use crate::simd::slices::{Steps, chunk_at};
use crate::simd::stack::Stack;
use crate::simd::transpose::{QUAD, Rows};

/// The most results that [`Layouts::across`] reads: the lanes of four vectors.
pub const GROUP: usize = 4 * MAX_WIDTH;
/// The elements of one input that a buffer has room for.
pub const COPIED: usize = 2048;

/// From this many elements a matrix is unlikely to be in L2.
const BEYOND_CACHE: usize = 1 << 20;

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
    /// Slices equally far apart, whose memory is checked once.
    type Down: Copy;
    /// Room for a copy of some rows of each input.
    type Buffers: Default;
    /// The same type, borrowing that room.
    type Copied<'b>: Layouts<Elements = Self::Elements>
    where
        Self: 'b;
    /// The number of inputs.
    const INPUTS: usize;

    /// The elements of each result.
    fn count(self) -> usize;
    /// The results after the first `results`.
    fn skip(self, results: usize) -> Self;
    /// The `len` elements of each result from `start`.
    fn slice(self, start: usize, len: usize) -> Self;
    /// The inputs, and how many results have room after them for [`Layouts::down`]. An input that
    /// is the same for all is copied, to give it that room. Needs `has_rows`.
    fn padded<'b>(self, buffers: &'b mut Self::Buffers) -> (Self::Copied<'b>, usize)
    where
        Self: 'b;
    /// The first `results` rows, each read on into the next until it has `reach` elements.
    fn down(self, results: usize, reach: usize) -> Self::Down;
    /// The next of those rows.
    fn next(down: &mut Self::Down) -> Self::Row;
    /// The first `results`, copied so that they have lanes. Needs `has_rows`.
    fn transposed<'b>(
        self,
        backend: Backend,
        results: usize,
        buffers: &'b mut Self::Buffers,
    ) -> Self::Copied<'b>
    where
        Self: 'b;
    /// Whether each result's elements are consecutive.
    fn has_rows(self) -> bool;
    /// Whether each input has consecutive results at consecutive elements, or is the same for all.
    fn has_lanes(self) -> bool;
    /// The elements of one result. Needs `has_rows`.
    fn row(self, result: usize) -> Self::Row;
    /// Prepares to read that row, if it exists.
    fn prefetch_row(self, result: usize);
    /// Element `at` of the results from `first`, in four vectors. Lanes past the last result hold
    /// anything. Needs `has_lanes`.
    fn across<I: Isa>(self, isa: I, at: usize, first: usize) -> [Vectors<Self::Elements, I>; 4];
    /// The elements `at`, `at + stride` and so on of the first `results`, as that many `rows` of a
    /// matrix, unless the memory ends before them. Needs `has_lanes`.
    fn band(self, at: usize, stride: usize, rows: usize, results: usize) -> Option<Self::Down>;
    /// As [`Layouts::across`], for the next row of a band.
    fn across_next<I: Isa>(
        band: &mut Self::Down,
        isa: I,
        first: usize,
    ) -> [Vectors<Self::Elements, I>; 4];
    /// Prepares to call [`Layouts::across_next`] on those `rows` of a band.
    fn prefetch_band<I: Isa>(band: Self::Down, rows: Range<usize>, first: usize, cache: Cache);
    /// The most elements that an input has from its first result on.
    fn extent(self) -> usize;
    /// Whether an input is the columns of a large matrix.
    fn has_far_columns(self) -> bool;
}

impl<'a, E: Element> Layouts for Strided<'a, E> {
    type Elements = E::Loaded;
    type Row = &'a [E];
    type Down = Steps<'a, E>;
    type Buffers = Stack<E, Aligned<[E; COPIED]>>;
    type Copied<'b>
        = Strided<'b, E>
    where
        Self: 'b;
    const INPUTS: usize = 1;

    #[inline(always)]
    fn count(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn skip(self, results: usize) -> Self {
        Self { data: &self.data[self.data.len().min(results * self.between)..], ..self }
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        Self { data: &self.data[start * self.within..], len, ..self }
    }

    fn padded<'b>(self, buffer: &'b mut Self::Buffers) -> (Strided<'b, E>, usize)
    where
        Self: 'b,
    {
        let reach = self.len.next_multiple_of(MAX_WIDTH);
        if self.between > 0 {
            let spare = self.data.len().checked_sub(reach);
            return (self, spare.map_or(0, |spare| spare / self.between + 1));
        }
        let copy = buffer.first(reach, E::default());
        copy[..self.len].copy_from_slice(self.row(0));
        (Strided { data: copy, ..self }, usize::MAX)
    }

    #[inline(always)]
    fn down(self, results: usize, reach: usize) -> Steps<'a, E> {
        Steps::new(self.data, 0, self.between, results, reach)
    }

    #[inline(always)]
    fn next(down: &mut Steps<'a, E>) -> &'a [E] {
        down.step()
    }

    fn transposed<'b>(
        self,
        backend: Backend,
        results: usize,
        buffer: &'b mut Self::Buffers,
    ) -> Strided<'b, E>
    where
        Self: 'b,
    {
        if self.has_lanes() {
            return self;
        }
        let Self { data, len, between: stride, .. } = self;
        let width = results.next_multiple_of(GROUP);
        let to = buffer.first(len.next_multiple_of(QUAD) * width, E::default());
        E::transpose(backend, Rows { data, count: results, len, stride }, to, width);
        Strided { data: to, len, between: 1, within: width }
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
    fn prefetch_row(self, result: usize) {
        if let Some(row) = chunk_at(self.data, result.wrapping_mul(self.between), self.len) {
            prefetch_lines(row, Cache::Inner);
        }
    }

    #[inline(always)]
    fn across<I: Isa>(self, isa: I, at: usize, first: usize) -> [Vectors<Self::Elements, I>; 4] {
        #[cold]
        #[inline(never)]
        fn padded<E: Element>(data: &[E], start: usize) -> [E; GROUP] {
            let (mut group, rest) = ([E::default(); GROUP], &data[start..]);
            group[..rest.len()].copy_from_slice(rest);
            group
        }
        if self.between == 0 {
            return [self.data[at].loaded().broadcast(isa); 4];
        }
        let (start, width) = (at * self.within + first, I::WIDTH);
        let near_the_end;
        let group: &[E] = match chunk_at(self.data, start, 4 * width) {
            Some(group) => group,
            None => {
                near_the_end = padded(self.data, start);
                &near_the_end[..4 * width]
            }
        };
        four_vectors(isa, group)
    }

    #[inline(always)]
    fn band(self, at: usize, stride: usize, rows: usize, results: usize) -> Option<Steps<'a, E>> {
        let len = if self.between == 0 { 1 } else { results };
        let last = (at + (rows - 1) * stride).checked_mul(self.within)?;
        chunk_at(self.data, last, len)?;
        Some(Steps::new(self.data, at * self.within, stride.wrapping_mul(self.within), rows, len))
    }

    #[inline(always)]
    fn across_next<I: Isa>(
        band: &mut Steps<'a, E>,
        isa: I,
        first: usize,
    ) -> [Vectors<Self::Elements, I>; 4] {
        match band.step() {
            [shared] => [shared.loaded().broadcast(isa); 4],
            row => four_vectors(isa, row.slice(first, 4 * I::WIDTH)),
        }
    }

    #[inline(always)]
    fn prefetch_band<I: Isa>(band: Steps<'a, E>, rows: Range<usize>, first: usize, cache: Cache) {
        let Range { start, end } = rows;
        // An opaque row keeps this loop rolled. Unrolled, its requests gain nothing on Zen 5.
        count!(row in start..end.min(band.count()) => match chunk_at(band.at(black_box(row)), first, 4 * I::WIDTH) {
            Some(group) => prefetch_lines(group, cache),
            None => return,
        });
    }

    #[inline(always)]
    fn extent(self) -> usize {
        self.data.len()
    }

    #[inline(always)]
    fn has_far_columns(self) -> bool {
        self.within > 1 && self.data.len() >= BEYOND_CACHE
    }
}

#[inline(always)]
fn four_vectors<I: Isa, E: Element>(isa: I, group: &[E]) -> [Vectors<E::Loaded, I>; 4] {
    let width = I::WIDTH;
    let (a, b) = (group.terms(isa, 0, width), group.terms(isa, width, width));
    [a, b, group.terms(isa, 2 * width, width), group.terms(isa, 3 * width, width)]
}

#[inline(always)]
fn zip<A: Copy, B: Copy>(a: [A; 4], b: [B; 4]) -> [(A, B); 4] {
    [(a[0], b[0]), (a[1], b[1]), (a[2], b[2]), (a[3], b[3])]
}

impl<A: Layouts, B: Layouts> Layouts for (A, B) {
    type Elements = (A::Elements, B::Elements);
    type Row = (A::Row, B::Row);
    type Down = (A::Down, B::Down);
    type Buffers = (A::Buffers, B::Buffers);
    type Copied<'b>
        = (A::Copied<'b>, B::Copied<'b>)
    where
        Self: 'b;
    const INPUTS: usize = A::INPUTS + B::INPUTS;

    #[inline(always)]
    fn count(self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    fn skip(self, results: usize) -> Self {
        (self.0.skip(results), self.1.skip(results))
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        (self.0.slice(start, len), self.1.slice(start, len))
    }

    #[inline]
    fn padded<'b>(self, (a, b): &'b mut Self::Buffers) -> (Self::Copied<'b>, usize)
    where
        Self: 'b,
    {
        let (a, b) = (self.0.padded(a), self.1.padded(b));
        ((a.0, b.0), a.1.min(b.1))
    }

    #[inline(always)]
    fn down(self, results: usize, reach: usize) -> Self::Down {
        (self.0.down(results, reach), self.1.down(results, reach))
    }

    #[inline(always)]
    fn next((a, b): &mut Self::Down) -> Self::Row {
        (A::next(a), B::next(b))
    }

    #[inline]
    fn transposed<'b>(
        self,
        backend: Backend,
        results: usize,
        (a, b): &'b mut Self::Buffers,
    ) -> Self::Copied<'b>
    where
        Self: 'b,
    {
        (self.0.transposed(backend, results, a), self.1.transposed(backend, results, b))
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
    fn prefetch_row(self, result: usize) {
        self.0.prefetch_row(result);
        self.1.prefetch_row(result);
    }

    #[inline(always)]
    fn across<I: Isa>(self, isa: I, at: usize, first: usize) -> [Vectors<Self::Elements, I>; 4] {
        zip(self.0.across(isa, at, first), self.1.across(isa, at, first))
    }

    #[inline(always)]
    fn band(self, at: usize, stride: usize, rows: usize, results: usize) -> Option<Self::Down> {
        self.0.band(at, stride, rows, results).zip(self.1.band(at, stride, rows, results))
    }

    #[inline(always)]
    fn across_next<I: Isa>(
        (a, b): &mut Self::Down,
        isa: I,
        first: usize,
    ) -> [Vectors<Self::Elements, I>; 4] {
        zip(A::across_next(a, isa, first), B::across_next(b, isa, first))
    }

    #[inline(always)]
    fn prefetch_band<I: Isa>((a, b): Self::Down, rows: Range<usize>, first: usize, cache: Cache) {
        A::prefetch_band::<I>(a, rows.clone(), first, cache);
        B::prefetch_band::<I>(b, rows, first, cache);
    }

    #[inline(always)]
    fn extent(self) -> usize {
        self.0.extent().max(self.1.extent())
    }

    #[inline(always)]
    fn has_far_columns(self) -> bool {
        self.0.has_far_columns() || self.1.has_far_columns()
    }
}
