//! What NumPy does around its kernels.

mod kernels;
#[cfg(feature = "half")]
mod sixteen_bits;

use core::ops::{Add, Div};

use super::axis::Array;
use super::element::Wide;
use super::torch::Element;
pub use kernels::Kernels;

/// The element types of [`Numpy`]: `f32`, `f64`, and with the feature `half`, `f16`.
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`Numpy` has no reductions over `{Self}`",
    note = "it takes `f32` and `f64`, and with the feature `half` also `f16`",
    note = "NumPy has no `bf16`: convert such input to `f32` on both sides, or use `Torch`"
)]
pub trait NumpyElement: Element + Add<Output = Self> + Div<Output = Self> + Kernels {}

impl NumpyElement for f32 {}
impl NumpyElement for f64 {}
#[cfg(feature = "half")]
impl NumpyElement for half::f16 {}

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
    /// NumPy 1.26.
    V1_26,
    /// NumPy 2.3 and 2.4.
    V2_3,
    /// NumPy 2.0 to 2.2, which differ from 1.26 only in `var` and `std` of `f16`.
    V2_0,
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
        T::numpy_wide_sum(self, xs).quotient_in_f64(xs.len())
    }

    /// `x.var()`, which divides by the length
    #[must_use]
    pub fn var<T: NumpyElement>(self, xs: &[T]) -> T {
        // For `f16` this is not `mean`, whose sum is never rounded to 16 bits.
        let (sum, len) = (self.sum(xs).to_wide(), xs.len());
        let centre = match self {
            // 1.26 divides by a count that fits 16 bits in `f32`, so an `f16` is rounded twice.
            Self::V1_26 if len <= u16::MAX.into() => T::from_wide(sum / Wide::from_count(len)),
            _ => sum.quotient_in_f64(len),
        };
        T::numpy_squares(self, xs, centre).to_wide().quotient_in_f64(len)
    }

    /// `x.std()`
    #[must_use]
    pub fn std<T: NumpyElement>(self, xs: &[T]) -> T {
        T::from_wide(self.var(xs).to_wide().square_root())
    }

    /// `x.reshape(outer, axis, inner).sum(1)`, for a [`shape`](super#shapes) of those three.
    ///
    /// # Panics
    ///
    /// If `shape` does not fit `xs` and `out`.
    #[track_caller]
    pub fn sum_axis<T: NumpyElement>(self, xs: &[T], shape: [usize; 3], out: &mut [T]) {
        T::numpy_sum_axis(self, Array::new(xs, shape, out), out);
    }

    /// `x.reshape(outer, axis, inner).mean(1)`, for a [`shape`](super#shapes) of those three.
    ///
    /// # Panics
    ///
    /// If `shape` does not fit `xs` and `out`.
    #[track_caller]
    pub fn mean_axis<T: NumpyElement>(self, xs: &[T], shape: [usize; 3], out: &mut [T]) {
        T::numpy_mean_axis(self, Array::new(xs, shape, out), out);
    }

    /// `np.linalg.norm(x.reshape(outer, axis, inner), axis=1)`, for a [`shape`](super#shapes) of
    /// those three.
    ///
    /// # Panics
    ///
    /// If `shape` does not fit `xs` and `out`.
    #[track_caller]
    pub fn norm_axis<T: NumpyElement>(self, xs: &[T], shape: [usize; 3], out: &mut [T]) {
        T::numpy_norm_axis(self, Array::new(xs, shape, out), out);
    }
}
