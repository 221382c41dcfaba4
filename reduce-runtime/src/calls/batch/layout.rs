//! Where the elements of each result lie.

use super::kinds::{Batch, Kind, copy};
use crate::calls::lengths::same_len;
use crate::calls::pass::Pass;
use crate::simd::slices::sub_slice;

/// Element `i` of result `r` is `data[r * between + i * within]`.
pub struct Strided<'a, T> {
    pub data: &'a [T],
    /// The elements of one result.
    pub len: usize,
    pub between: usize,
    pub within: usize,
}

copy!(Strided);

impl<'a, T> Strided<'a, T> {
    /// The elements of one result, if `within` is 1.
    #[inline(always)]
    pub fn row(self, result: usize) -> &'a [T] {
        sub_slice(self.data, result * self.between, self.len)
    }
}

/// The size of a batch.
#[derive(Clone, Copy)]
pub struct Extent {
    /// The number of results, unless the batch is one slice for all.
    pub(super) results: Option<usize>,
    /// The elements of all results together.
    #[cfg(feature = "rayon")]
    pub(super) elements: usize,
    /// Whether consecutive results start at consecutive elements.
    #[cfg(feature = "rayon")]
    pub(super) interleaved: bool,
}

/// The size of `batch`. Panics if it is a matrix with a partial row.
#[track_caller]
pub fn extent<T>(batch: &Batch<'_, T>) -> Extent {
    Extent {
        results: batch.results(),
        #[cfg(feature = "rayon")]
        elements: match batch.kind {
            Kind::Slices(slices) => slices.iter().fold(0, |n, slice| slice.len().saturating_add(n)),
            _ => batch.len_of(0).saturating_mul(batch.results().unwrap_or(0)),
        },
        #[cfg(feature = "rayon")]
        interleaved: batch.strided().is_some_and(|strided| strided.between == 1),
    }
}

impl<'a, T> Batch<'a, T> {
    #[track_caller]
    fn results(&self) -> Option<usize> {
        match self.kind {
            Kind::Same(_) => None,
            Kind::Rows(matrix) => Some(matrix.height()),
            #[cfg(feature = "std")]
            Kind::Columns(matrix) => {
                matrix.height();
                Some(matrix.width)
            }
            Kind::Windows { signal, len } => Some(signal.len().saturating_sub(len - 1)),
            Kind::Slices(slices) => Some(slices.len()),
            #[cfg(feature = "ndarray")]
            Kind::View(view) => Some(view.nrows()),
        }
    }

    #[inline]
    pub(super) fn strided(&self) -> Option<Strided<'a, T>> {
        let (data, len, between, within) = match self.kind {
            Kind::Same(slice) => (slice, slice.len(), 0, 1),
            Kind::Rows(matrix) => (matrix.data, matrix.width, matrix.stride, 1),
            #[cfg(feature = "std")]
            Kind::Columns(matrix) => (matrix.data, matrix.height(), 1, matrix.stride),
            Kind::Windows { signal, len } => (signal, len, 1, 1),
            _ => return None,
        };
        Some(Strided { data, len, between, within })
    }
}

/// The lengths in a batch of any element type.
pub trait Lengths {
    /// The number of elements of one result.
    fn len_of(&self, result: usize) -> usize;
    /// How many results must be looked at to know all lengths.
    fn distinct_lens(&self) -> usize;
}

impl<T> Lengths for Batch<'_, T> {
    #[inline]
    fn len_of(&self, result: usize) -> usize {
        match self.kind {
            Kind::Slices(slices) => slices[result].len(),
            #[cfg(feature = "ndarray")]
            Kind::View(view) => view.ncols(),
            _ => self.strided().map_or(0, |strided| strided.len),
        }
    }

    fn distinct_lens(&self) -> usize {
        if let Kind::Slices(slices) = self.kind { slices.len() } else { 1 }
    }
}

/// The length of every slice of `batch`, if its layout can run side by side.
#[inline]
pub fn common_len<T>(batch: &Batch<'_, T>) -> Option<usize> {
    batch.strided().map(|strided| strided.len)
}

/// Panics if the zipped inputs of one of the `results` differ in length, or pass `max_len`.
#[track_caller]
pub fn check_zip<P: Pass, const N: usize>(results: usize, inputs: [&dyn Lengths; N]) {
    let distinct = inputs.iter().map(|input| input.distinct_lens()).max().unwrap_or(0);
    for result in 0..distinct.min(results) {
        P::check_len(same_len(inputs.map(|input| input.len_of(result))) as u64);
    }
}

/// Panics if `batch` gives an array parameter of `len` elements a slice of another length.
#[track_caller]
pub fn check_array<T>(batch: &Batch<'_, T>, len: usize) {
    for result in 0..batch.distinct_lens() {
        let got = batch.len_of(result);
        assert!(got == len, "a parameter is an array of {len} elements, but its batch has {got}");
    }
}

/// The argument of an array parameter, whose length [`check_array`] has seen.
pub fn array<T, const N: usize>(slice: &[T]) -> &[T; N] {
    slice.try_into().expect("the length was checked before the batch began")
}

/// Yields the slice of each result, copying it if its elements lie apart.
pub struct Reader<'a, T> {
    batch: Batch<'a, T>,
    #[cfg(feature = "std")]
    copy: Vec<T>,
}

/// A reader of `batch`.
pub fn reader<'a, T>(batch: &Batch<'a, T>) -> Reader<'a, T> {
    Reader {
        batch: *batch,
        #[cfg(feature = "std")]
        copy: Vec::new(),
    }
}

impl<'a, T> Reader<'a, T> {
    /// The elements of one result.
    pub fn slice(&mut self, result: usize) -> &[T] {
        match self.batch.kind {
            Kind::Same(slice) => slice,
            Kind::Rows(matrix) => &matrix.data[result * matrix.stride..][..matrix.width],
            #[cfg(feature = "std")]
            Kind::Columns(matrix) => self.copy(matrix.data.get(result..), matrix.stride),
            Kind::Windows { signal, len } => &signal[result..][..len],
            Kind::Slices(slices) => slices[result],
            #[cfg(feature = "ndarray")]
            Kind::View(view) => {
                let row = view.index_axis_move(ndarray::Axis(0), result);
                row.to_slice()
                    .unwrap_or_else(|| self.copy(row.into_iter().map(core::slice::from_ref), 1))
            }
        }
    }

    /// The elements that lie `stride` apart in each of `parts`.
    #[cfg(feature = "std")]
    fn copy(&mut self, parts: impl IntoIterator<Item = &'a [T]>, stride: usize) -> &[T] {
        let append = self.batch.append.expect("set with each kind that copies");
        self.copy.clear();
        parts.into_iter().for_each(|part| append(&mut self.copy, part, stride));
        &self.copy
    }
}
