//! What the `_axis` calls of both libraries share.

use super::columns::Matrices;
use super::element::Stored;
use super::pool;
use crate::Batch;
use crate::kernel::feed::{AHEAD, Feed};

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

    /// Writes `finish` of each sum to `out`.
    ///
    /// Both libraries take an array with one result as a vector, for `whole`, and drop an `inner`
    /// of 1, which leaves `rows`. Any other is a stack of matrices, which `columns` gets a few at a time.
    pub fn reduce(
        self,
        out: &mut [T],
        whole: impl FnOnce(&[T]) -> T::Wide,
        rows: impl FnOnce(Batch<'_, T>, &mut [T::Wide]),
        columns: impl Fn(Matrices<'_, T>, &mut [T::Wide]) + Sync,
        finish: impl Fn(T::Wide) -> T::Wide,
    ) {
        let Self { elements, axis, inner, .. } = self;
        let reduce = |sums: &mut [T::Wide]| match sums {
            _ if elements.is_empty() => sums.fill(T::Wide::default()),
            [sum] => *sum = whole(elements),
            sums if inner == 1 => rows(Batch::rows(elements, axis), sums),
            sums => {
                let all = Matrices { elements, height: axis, width: inner };
                let count = all.at_once();
                pool::for_chunks(
                    elements,
                    count * axis * inner,
                    sums,
                    count * inner,
                    |elements, sums| {
                        T::as_elements(elements).prefetch(0..AHEAD);
                        columns(Matrices { elements, ..all }, sums);
                    },
                );
            }
        };
        if let Some(sums) = T::as_wides(out) {
            reduce(sums);
            // Unlike one loop with the test for NaN in it, each of these is vectorised.
            sums.iter_mut().for_each(|sum| *sum = finish(*sum));
            if sums.iter().fold(false, |any, sum| any | sum.partial_cmp(sum).is_none()) {
                out.iter_mut().for_each(|out| *out = T::from_wide(out.to_wide()));
            }
        } else {
            let mut sums = vec![T::Wide::default(); out.len()];
            reduce(&mut sums);
            out.iter_mut().zip(sums).for_each(|(out, sum)| *out = T::from_wide(finish(sum)));
        }
    }
}
