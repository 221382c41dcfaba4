//! `cumsum`. A row is one chain of additions, so each lane of a vector takes a row of its own.

use super::rows::Layer;
use crate::compat::element::Stored;
use crate::compat::elementwise::Lanes;
use crate::simd::array::count;
use crate::simd::isa::{Isa, Real, Vector, VectorOf};
use crate::simd::scalar::Scalar;

/// The most rows in a vector. More would evict each other from the cache where a row's size is a
/// multiple of a page.
const ROWS: usize = 8;

/// How an element type's running sums are kept.
pub trait Scan: Stored {
    type ScanSum: Real;

    /// Adds `x` to `sum`, and returns a copy of that in the wide type.
    fn scan_step<I: Isa>(
        isa: I,
        sum: &mut VectorOf<Self::ScanSum, I>,
        x: Lanes<Self, I>,
    ) -> Lanes<Self, I>;
}

impl Scan for f32 {
    type ScanSum = f64;

    #[inline(always)]
    fn scan_step<I: Isa>(isa: I, sum: &mut I::F64, x: I::F32) -> I::F32 {
        *sum = sum.add(isa.widen(x));
        isa.narrow(*sum)
    }
}

macro_rules! in_the_wide_type {
    ($($element:ty),*) => {$(
        impl Scan for $element {
            type ScanSum = Self::Wide;

            #[inline(always)]
            fn scan_step<I: Isa>(_: I, sum: &mut Lanes<Self, I>, x: Lanes<Self, I>) -> Lanes<Self, I> {
                *sum = sum.add(x);
                *sum
            }
        }
    )*};
}

in_the_wide_type!(f64);
#[cfg(feature = "half")]
in_the_wide_type!(half::bf16, half::f16);

#[derive(Clone, Copy)]
pub struct Cumsum;

impl<T: Scan> Layer<T> for Cumsum {
    const WIDTH: usize = ROWS;

    fn run<I: Isa>(self, isa: I, xs: &[T], width: usize, out: &mut [T]) {
        let in_vectors = xs.len() - xs.len() / width % I::WIDTH * width;
        scan_rows(isa, &xs[..in_vectors], width, &mut out[..in_vectors]);
        scan_rows(Scalar, &xs[in_vectors..], width, &mut out[in_vectors..]);
    }
}

/// Takes a whole number of vectors of rows.
fn scan_rows<I: Isa, T: Scan>(isa: I, xs: &[T], width: usize, out: &mut [T]) {
    isa.enter(
        #[inline(always)]
        move || {
            for (xs, out) in xs.chunks(I::WIDTH * width).zip(out.chunks_mut(I::WIDTH * width)) {
                let mut sum = T::ScanSum::ZERO.splat(isa);
                let tail = width - width % I::WIDTH;
                for start in (0..tail).step_by(I::WIDTH) {
                    scan_columns(isa, &mut sum, &xs[start..], width, I::WIDTH, &mut out[start..]);
                }
                if tail < width {
                    scan_columns(isa, &mut sum, &xs[tail..], width, width - tail, &mut out[tail..]);
                }
            }
        },
    );
}

/// Takes the first `columns` of each row, which are at most a vector.
#[inline(always)]
fn scan_columns<I: Isa, T: Scan>(
    isa: I,
    sum: &mut VectorOf<T::ScanSum, I>,
    xs: &[T],
    width: usize,
    columns: usize,
    out: &mut [T],
) {
    let mut square = [T::Wide::ZERO.splat(isa); ROWS];
    count!(row in 0..I::WIDTH => square[row] = T::load_wide(isa, &xs[row * width..][..columns]));
    transpose(&mut square);
    count!(column in 0..I::WIDTH => square[column] = T::scan_step(isa, sum, square[column]));
    transpose(&mut square);
    count!(row in 0..I::WIDTH => T::store_wide::<I>(square[row], &mut out[row * width..][..columns]));
}

#[inline(always)]
fn transpose<V: Vector>(square: &mut [V; ROWS]) {
    count!(step in 0..V::WIDTH.ilog2() => count!(low in 0..V::WIDTH => {
        let high = low | 1 << step;
        if high != low {
            (square[low], square[high]) = square[low].transpose(square[high], 1 << step);
        }
    }));
}
