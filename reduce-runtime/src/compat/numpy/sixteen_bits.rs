//! NumPy's orders for `f16`.
//!
//! One run of its inner loop adds in `f32`, and then rounds. A contiguous sum is one run, or before
//! 2.3 one for each buffer. Down columns each row is a run, so every step rounds. A mean asks for
//! `f32`, and that conversion goes through buffers in every release.

use half::f16;

use super::{Kernels, Numpy};
use crate::Batch;
use crate::compat::axis::{Array, finish, narrowed};
use crate::compat::columns::Matrices;
use crate::compat::element::{Stored, Wide};
use crate::compat::elementwise::{fill, update};
use crate::compat::pool::{par, par_each};
use crate::compat::stepwise::add_rows;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, Vector};

/// The default of `np.setbufsize`.
const BUFFER: usize = 8192;

// The presets refuse 16-bit input, as they cannot say when to round. These are their keys.
#[reduce_runtime::reduction(lanes = 8, fold = "pairwise", split = 128)]
#[inline]
fn one_run(xs: &[f16]) -> f32 {
    xs.iter().map(|&x| f32::from(x)).sum()
}

#[reduce_runtime::reduction(lanes = 8, fold = "pairwise", split = 128, chunk = 8192)]
#[inline]
fn buffered(xs: &[f16]) -> f32 {
    xs.iter().map(|&x| f32::from(x)).sum()
}

/// The elements in one run.
#[inline]
fn run_len(numpy: Numpy) -> usize {
    match numpy {
        Numpy::V1_26 | Numpy::V2_0 => BUFFER,
        Numpy::V2_3 => usize::MAX,
    }
}

// Every function is `#[inline]`, so only the programs that call one compile its kernels.
impl Kernels for f16 {
    #[inline]
    fn numpy_sum(numpy: Numpy, xs: &[Self]) -> Self {
        let add = |sum: Self, run: &[Self]| Self::from_wide(sum.to_wide() + par!(one_run(run)));
        xs.chunks(run_len(numpy)).fold(Self::ZERO, add)
    }

    #[inline]
    fn numpy_nansum(numpy: Numpy, xs: &[Self]) -> Self {
        let numbers: Vec<_> = xs.iter().map(|&x| if x.is_nan() { Self::ZERO } else { x }).collect();
        numpy.sum(&numbers)
    }

    #[inline]
    fn numpy_wide_sum(_: Numpy, xs: &[Self]) -> f32 {
        par!(buffered(xs))
    }

    #[inline]
    fn numpy_squares(numpy: Numpy, xs: &[Self], centre: Self) -> Self {
        numpy.sum(&dispatch(Backend::best(), Squares { xs, centre }))
    }

    #[inline]
    fn numpy_sum_axis(numpy: Numpy, array: Array<'_, Self>, out: &mut [Self]) {
        let whole = |xs: &[Self]| numpy.sum(xs).to_wide();
        let rows = |rows: Batch<'_, Self>, sums: &mut [f32]| {
            if array.axis <= run_len(numpy) {
                return par_each!(one_run(rows, sums));
            }
            array.elements.chunks(array.axis).zip(sums).for_each(|(row, sum)| *sum = whole(row));
        };
        let columns = |Matrices { elements, height, width }: Matrices<'_, Self>,
                       sums: &mut [f32]| {
            let mut rounded = vec![Self::ZERO; sums.len()];
            let matrices = elements.chunks(height * width).zip(rounded.chunks_mut(width));
            matrices.for_each(|(matrix, sums)| add_rows(matrix, sums));
            sums.iter_mut().zip(rounded).for_each(|(sum, rounded)| *sum = rounded.to_wide());
        };
        narrowed(out, |sums| array.sums(sums, whole, rows, columns));
    }

    #[inline]
    fn numpy_mean_axis(numpy: Numpy, array: Array<'_, Self>, out: &mut [Self]) {
        narrowed(out, |sums| {
            let whole = |xs: &[Self]| Self::numpy_wide_sum(numpy, xs);
            array.sums(
                sums,
                whole,
                |rows, sums| par_each!(buffered(rows, sums)),
                Matrices::serial_sums,
            );
            finish(sums, |sum| sum.quotient_in_f64(array.axis));
        });
    }

    #[inline]
    fn numpy_norm_axis(numpy: Numpy, array: Array<'_, Self>, out: &mut [Self]) {
        let squares = dispatch(Backend::best(), Squares { xs: array.elements, centre: Self::ZERO });
        Self::numpy_sum_axis(numpy, Array { elements: &squares, ..array }, out);
        out.iter_mut().for_each(|sum| *sum = Self::from_wide(sum.to_wide().square_root()));
    }
}

/// The array `(xs - centre) ** 2`, in which each operation rounds to 16 bits.
struct Squares<'a> {
    xs: &'a [f16],
    centre: f16,
}

impl Task for Squares<'_> {
    type Output = Vec<f16>;

    fn run<I: Isa>(self, isa: I) -> Vec<f16> {
        let mut squares = vec![f16::ZERO; self.xs.len()];
        isa.enter(
            #[inline(always)]
            || {
                let centre = isa.splat_f32(self.centre.to_wide());
                fill(
                    isa,
                    &mut squares,
                    #[inline(always)]
                    |at| at.load(self.xs).sub(centre),
                );
                update(
                    isa,
                    &mut squares,
                    #[inline(always)]
                    |_, distance| distance.mul(distance),
                );
            },
        );
        squares
    }
}
