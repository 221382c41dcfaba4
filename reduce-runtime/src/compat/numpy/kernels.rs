//! NumPy's orders, for `f32` and `f64`.
//!
//! Every function is `#[inline]`, so only the programs that call one compile its kernels.

use super::Numpy;
use crate::compat::axis::Array;
use crate::compat::element::Stored;

/// The kernels of one element type. Their names keep clear of any that a caller may have in scope.
pub trait Kernels: Stored {
    fn numpy_sum(numpy: Numpy, xs: &[Self]) -> Self;
    fn numpy_nansum(numpy: Numpy, xs: &[Self]) -> Self;
    /// The sum of a mean, which is not rounded to 16 bits.
    fn numpy_wide_sum(numpy: Numpy, xs: &[Self]) -> Self::Wide;
    /// The sum of the squared distances from `centre`.
    fn numpy_squares(numpy: Numpy, xs: &[Self], centre: Self) -> Self;
    fn numpy_sum_axis(numpy: Numpy, array: Array<'_, Self>, out: &mut [Self]);
    fn numpy_mean_axis(numpy: Numpy, array: Array<'_, Self>, out: &mut [Self]);
    fn numpy_norm_axis(numpy: Numpy, array: Array<'_, Self>, out: &mut [Self]);
}

macro_rules! release {
    (mod $module:ident: $float:ident, $preset:tt) => {
        #[reduce_runtime::reduction(preset = $preset)]
        mod $module {
            #[inline]
            pub fn sum(xs: &[$float]) -> $float {
                xs.iter().sum()
            }

            #[inline]
            pub fn nansum(xs: &[$float]) -> $float {
                xs.iter().map(|&x| if x.is_nan() { 0.0 } else { x }).sum()
            }

            #[inline]
            pub fn squares(xs: &[$float], centre: $float) -> $float {
                xs.iter().map(|x| (x - centre).powi(2)).sum()
            }
        }
    };
}

/// Makes `$call` on the function of the release `$numpy`.
macro_rules! released {
    ($numpy:ident, $call:ident!($function:ident $arguments:tt)) => {
        match $numpy {
            Numpy::V1_26 | Numpy::V2_0 => $call!(v1_26::$function $arguments),
            Numpy::V2_3 => $call!(v2_3::$function $arguments),
        }
    };
}

macro_rules! kernels {
    (mod $module:ident: $float:ident) => {
        mod $module {
            use super::{Array, Kernels, Numpy};
            use crate::compat::axis::finish;
            use crate::compat::columns::Matrices;
            use crate::compat::element::Wide;
            use crate::compat::pool::{par, par_each};

            release!(mod v1_26: $float, "numpy-1.26");
            release!(mod v2_3: $float, "numpy-2.3");

            impl Kernels for $float {
                #[inline]
                fn numpy_sum(numpy: Numpy, xs: &[Self]) -> Self {
                    released!(numpy, par!(sum(xs)))
                }

                #[inline]
                fn numpy_nansum(numpy: Numpy, xs: &[Self]) -> Self {
                    released!(numpy, par!(nansum(xs)))
                }

                #[inline]
                fn numpy_wide_sum(numpy: Numpy, xs: &[Self]) -> Self {
                    numpy.sum(xs)
                }

                #[inline]
                fn numpy_squares(numpy: Numpy, xs: &[Self], centre: Self) -> Self {
                    released!(numpy, par!(squares(xs, centre)))
                }

                #[inline]
                fn numpy_sum_axis(numpy: Numpy, array: Array<'_, Self>, out: &mut [Self]) {
                    array.sums(
                        out,
                        |xs| numpy.sum(xs),
                        |rows, sums| released!(numpy, par_each!(sum(rows, sums))),
                        Matrices::serial_sums,
                    );
                }

                #[inline]
                fn numpy_mean_axis(numpy: Numpy, array: Array<'_, Self>, out: &mut [Self]) {
                    Self::numpy_sum_axis(numpy, array, out);
                    finish(out, |sum| sum.quotient_in_f64(array.axis));
                }

                #[inline]
                fn numpy_norm_axis(numpy: Numpy, array: Array<'_, Self>, out: &mut [Self]) {
                    array.sums(
                        out,
                        |xs| Self::numpy_squares(numpy, xs, 0.0),
                        |rows, sums| released!(numpy, par_each!(squares(rows, 0.0, sums))),
                        Matrices::serial_squares,
                    );
                    finish(out, Wide::square_root);
                }
            }
        }
    };
}

kernels!(mod of_f32: f32);
kernels!(mod of_f64: f64);
