//! What NumPy does around its kernels.

mod kernels;

use super::axis::Array;
use super::element::NumpyElement;
use super::torch::Each;
use crate::Batch;
pub use kernels::Kernels;

/// A release of NumPy.
///
/// Each method has the bits of the call on a C-contiguous array, at the default `np.setbufsize`.
///
/// ```
/// use reduce_runtime::compat::Numpy;
///
/// let xs: Vec<f32> = (1..=100_003).map(|i| 1.0 / i as f32).collect();
/// assert_eq!(Numpy::V1_26.sum(&xs).to_bits(), 0x4141_7160);
/// assert_eq!(Numpy::V2_3.sum(&xs).to_bits(), 0x4141_715d);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Numpy {
    /// NumPy 1.26 to 2.2.
    V1_26,
    /// NumPy 2.3 and 2.4.
    V2_3,
}

impl Numpy {
    /// `x.sum()`
    #[must_use]
    pub fn sum<T: NumpyElement>(self, xs: &[T]) -> T {
        T::numpy_sum(self, xs)
    }

    /// `np.nansum(x)`
    #[must_use]
    pub fn nansum<T: NumpyElement>(self, xs: &[T]) -> T {
        T::numpy_nansum(self, xs)
    }

    /// `x.mean()`
    #[must_use]
    pub fn mean<T: NumpyElement>(self, xs: &[T]) -> T {
        T::from_wide(self.sum(xs).quotient_in_f64(xs.len()))
    }

    /// `x.var()`, which divides by the length
    #[must_use]
    pub fn var<T: NumpyElement>(self, xs: &[T]) -> T {
        T::from_wide(T::numpy_squares(self, xs, self.mean(xs)).quotient_in_f64(xs.len()))
    }

    /// `x.std()`
    #[must_use]
    pub fn std<T: NumpyElement>(self, xs: &[T]) -> T {
        T::from_wide(self.var(xs).square_root())
    }

    /// `x.reshape(outer, axis, inner).sum(1)`, for a [`shape`](super#shapes) of those three.
    ///
    /// # Panics
    ///
    /// If `shape` does not fit `xs` and `out`.
    #[track_caller]
    pub fn sum_axis<T: NumpyElement>(self, xs: &[T], shape: [usize; 3], out: &mut [T]) {
        self.sums(Array::new(xs, shape, out), out, |sum| sum);
    }

    /// `x.reshape(outer, axis, inner).mean(1)`, for a [`shape`](super#shapes) of those three.
    ///
    /// # Panics
    ///
    /// If `shape` does not fit `xs` and `out`.
    #[track_caller]
    pub fn mean_axis<T: NumpyElement>(self, xs: &[T], shape: [usize; 3], out: &mut [T]) {
        let array = Array::new(xs, shape, out);
        self.sums(array, out, |sum| sum.quotient_in_f64(array.axis));
    }

    /// `np.linalg.norm(x.reshape(outer, axis, inner), axis=1)`, for a [`shape`](super#shapes) of
    /// those three.
    ///
    /// # Panics
    ///
    /// If `shape` does not fit `xs` and `out`.
    #[track_caller]
    pub fn norm_axis<T: NumpyElement>(self, xs: &[T], shape: [usize; 3], out: &mut [T]) {
        Array::new(xs, shape, out).reduce(
            out,
            |xs| T::numpy_squares(self, xs, T::default()),
            |rows, sums| T::numpy_row_squares(self, rows, sums),
            |matrix, sums| T::SerialSquares::each(Batch::columns(matrix, sums.len()), sums),
            T::square_root,
        );
    }

    fn sums<T: NumpyElement>(self, array: Array<'_, T>, out: &mut [T], finish: impl Fn(T) -> T) {
        array.reduce(
            out,
            |xs| self.sum(xs),
            |rows, sums| T::numpy_row_sums(self, rows, sums),
            |matrix, sums| T::numpy_column_sums(Batch::columns(matrix, sums.len()), sums),
            finish,
        );
    }
}
