//! What the `_axis` calls of both libraries share.

use super::columns::Matrices;
use super::element::{Stored, Wide};
use super::pool;
use crate::Batch;
use crate::kernel::feed::{AHEAD, Feed};
use crate::simd::hints::Fetch;

/// An array whose middle dimension is reduced.
#[derive(Clone, Copy)]
pub struct Array<'a, T> {
    pub elements: &'a [T],
    pub outer: usize,
    pub axis: usize,
    pub inner: usize,
}

impl<'a, T: Stored> Array<'a, T> {
    /// Panics unless `shape` fits both the elements and the output.
    #[track_caller]
    pub fn new(elements: &'a [T], shape: [usize; 3], out: &[T]) -> Self {
        let [outer, axis, inner] = shape;
        let results = outer as u128 * inner as u128;
        assert!(
            results.checked_mul(axis as u128) == Some(elements.len() as u128),
            "the shape {shape:?} does not fit an input of {} elements",
            elements.len()
        );
        assert!(
            results == out.len() as u128,
            "the shape {shape:?} has {results} results, but the output has room for {}",
            out.len()
        );
        Self { elements, outer, axis, inner }
    }

    /// Writes the sums, of which any NaN is the positive quiet one.
    ///
    /// Both libraries take an array with one result as a vector, for `whole`, and drop an `inner`
    /// of 1, which leaves `rows`. Any other is a stack of matrices, which `columns` gets a few at a time.
    pub fn sums(
        self,
        sums: &mut [T::Wide],
        whole: impl FnOnce(&[T]) -> T::Wide,
        rows: impl FnOnce(Batch<'_, T>, &mut [T::Wide]),
        columns: impl Fn(Matrices<'_, T>, &mut [T::Wide]) + Sync,
    ) {
        let Self { elements, axis, inner, .. } = self;
        match sums {
            _ if elements.is_empty() => sums.fill(T::Wide::default()),
            [sum] => *sum = whole(elements),
            sums if inner == 1 => rows(Batch::rows(elements, axis), sums),
            sums => {
                let all = Matrices { elements, height: axis, width: inner };
                let count = all.at_once();
                let some = |elements: &[T], sums: &mut [T::Wide]| {
                    T::as_elements(elements).prefetch(0..AHEAD, Fetch::Pages);
                    columns(Matrices { elements, ..all }, sums);
                };
                pool::for_chunks(elements, count * axis * inner, sums, count * inner, some);
            }
        }
    }
}

/// Fills `out` with what `compute` writes, rounded.
pub fn narrowed<T: Stored>(out: &mut [T], compute: impl FnOnce(&mut [T::Wide])) {
    if let Some(wides) = T::as_wides(out) {
        return compute(wides);
    }
    let mut wides = vec![T::Wide::default(); out.len()];
    compute(&mut wides);
    out.iter_mut().zip(wides).for_each(|(out, wide)| *out = T::from_wide(wide));
}

/// Replaces each sum with its `result`, and any NaN with the positive quiet one.
pub fn finish<W: Wide>(sums: &mut [W], result: impl Fn(W) -> W) {
    // Unlike one loop with the test for NaN in it, each of these is vectorised.
    sums.iter_mut().for_each(|sum| *sum = result(*sum));
    if sums.iter().fold(false, |any, sum| any | sum.partial_cmp(sum).is_none()) {
        sums.iter_mut().for_each(|sum| *sum = W::from_wide(*sum));
    }
}
