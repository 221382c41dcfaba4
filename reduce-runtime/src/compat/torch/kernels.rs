//! PyTorch's orders, for each element type.
//!
//! Every function is `#[inline]`, so only the programs that call one compile its kernels.

use crate::Batch;
use crate::compat::element::Stored;

/// A kernel that reduces one slice.
pub trait Whole<T: Stored> {
    fn whole(xs: &[T]) -> T::Wide;
}

/// A kernel that reduces each slice of a batch.
pub trait Each<T: Stored> {
    fn each(batch: Batch<'_, T>, sums: &mut [T::Wide]);
}

/// The kernels of one element type.
pub trait Kernels: Stored {
    type RowSum: Whole<Self> + Each<Self>;
    /// The sum of a copy of the input in its wide type.
    type RowWidenedSum: Whole<Self> + Each<Self>;
    /// The sum of the rounded squares of such a copy.
    type RowWidenedSquares: Whole<Self> + Each<Self>;
    type RowNansum: Whole<Self>;
    type RowSquares2_11: Whole<Self> + Each<Self>;
    type RowSquares2_16: Whole<Self> + Each<Self>;
    type RowMagnitudes2_16: Whole<Self>;
    type SerialMagnitudes: Whole<Self>;

    /// Whether 2.11 has a vector kernel for the L2 norm of a row. That one never uses threads.
    const HAS_VECTOR_NORM_2_11: bool;
    /// Whether the compiler has fused the scalar steps of `layer_norm`.
    const FUSES_MOMENTS_TAIL: bool;
}

/// Defines functions that each sum a term of the widened elements.
macro_rules! sums {
    ($element:ident => $wide:ident; $($name:ident = |$x:ident| $term:expr, [$($keys:tt)*];)*) => {$(
        #[reduce_runtime::reduction($($keys)*)]
        #[inline]
        pub fn $name(xs: &[$element]) -> $wide {
            xs.iter().map(|&x| $wide::from(x)).map(|$x| $term).sum()
        }
    )*};
}

macro_rules! kernels {
    (
        mod $module:ident: $element:ident => $wide:ident,
        is_f16: $is_f16:literal,
        widened_sum: $widened_sum:ty,
        widened_keys: $widened_keys:tt
        $(, items: { $($item:item)* })?
    ) => {
        mod $module {
            use super::{Each, Kernels, Whole};
            use crate::Batch;
            use crate::compat::pool::{par, par_each};

            $($($item)*)?

            sums! { $element => $wide;
                row_sum = |x| x, [preset = "torch-2.11/sum"];
                row_nansum = |x| if x.is_nan() { 0.0 } else { x }, [preset = "torch-2.11/sum"];
                row_widened_squares = |x| x * x, $widened_keys;
                row_squares_2_11 = |x| x * x, [preset = "torch-2.11/norm"];
                row_squares_2_16 = |x| x * x, [preset = "torch-2.16"];
                row_magnitudes_2_16 = |x| x.abs(), [preset = "torch-2.16"];

                serial_magnitudes = |x| x.abs(), [lanes = 1, companion = false];
            }

            pub enum SerialMagnitudes {}

            whole!($element => $wide; SerialMagnitudes, |xs| serial_magnitudes(xs));
            whole!($element => $wide; row_squares_2_11, |xs| row_squares_2_11(xs));
            whole!($element => $wide; par row_sum, row_nansum, row_widened_squares);
            whole!($element => $wide; par row_squares_2_16, row_magnitudes_2_16);
            each!(
                $element => $wide;
                row_sum, row_widened_squares,
                row_squares_2_11, row_squares_2_16
            );

            impl Kernels for $element {
                type RowSum = row_sum;
                type RowWidenedSum = $widened_sum;
                type RowWidenedSquares = row_widened_squares;
                type RowNansum = row_nansum;
                type RowSquares2_11 = row_squares_2_11;
                type RowSquares2_16 = row_squares_2_16;
                type RowMagnitudes2_16 = row_magnitudes_2_16;
                type SerialMagnitudes = SerialMagnitudes;

                const HAS_VECTOR_NORM_2_11: bool = !$is_f16;
                const FUSES_MOMENTS_TAIL: bool = $is_f16;
            }
        }
    };
}

macro_rules! whole {
    ($element:ident => $wide:ident; par $($name:ident),*) => {
        $(whole!($element => $wide; $name, |xs| par!($name(xs)));)*
    };
    ($element:ident => $wide:ident; $kernel:ident, |$xs:ident| $call:expr) => {
        impl Whole<$element> for $kernel {
            #[inline]
            fn whole($xs: &[$element]) -> $wide {
                $call
            }
        }
    };
}

macro_rules! each {
    ($element:ident => $wide:ident; $($name:ident),*) => {$(
        impl Each<$element> for $name {
            #[inline]
            fn each(batch: Batch<'_, $element>, sums: &mut [$wide]) {
                par_each!($name(batch, sums));
            }
        }
    )*};
}

macro_rules! wide_kernels {
    (mod $module:ident: $wide:ident) => {
        kernels!(
            mod $module: $wide => $wide,
            is_f16: false,
            widened_sum: row_sum,
            widened_keys: [preset = "torch-2.11/sum"]
        );
    };
}

wide_kernels!(mod of_f32: f32);
wide_kernels!(mod of_f64: f64);

#[cfg(feature = "half")]
macro_rules! half_kernels {
    (mod $module:ident: $element:ident, is_f16: $is_f16:literal) => {
        // The keys that `torch-2.11/sum` has for f32. With 16-bit input it pairs its loads.
        half_kernels!(
            mod $module: $element, $is_f16,
            [lanes = 8, unroll = 4, cascade = 4, tail_at = "before", short = "scalar"]
        );
    };
    (mod $module:ident: $element:ident, $is_f16:literal, $widened_keys:tt) => {
        kernels!(
            mod $module: $element => f32,
            is_f16: $is_f16,
            widened_sum: row_widened_sum,
            widened_keys: $widened_keys,
            items: {
                use half::$element;

                sums! { $element => f32; row_widened_sum = |x| x, $widened_keys; }
                whole!($element => f32; par row_widened_sum);
                each!($element => f32; row_widened_sum);
            }
        );
    };
}

#[cfg(feature = "half")]
half_kernels!(mod of_bf16: bf16, is_f16: false);
#[cfg(feature = "half")]
half_kernels!(mod of_f16: f16, is_f16: true);
