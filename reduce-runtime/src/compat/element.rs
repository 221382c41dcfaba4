//! The element types, and the scalar arithmetic that surrounds a kernel.

use core::ops::{Add, Div};

use super::{numpy, torch};

/// The element types of [`Torch`](super::Torch): `f32`, `f64`, and with the feature `half`, `bf16`
/// and `f16`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`compat` has no reductions over `{Self}`",
    note = "it takes `f32` and `f64`, and with the feature `half` also `bf16` and `f16`"
)]
pub trait Element: Copy + Send + Sync + torch::Kernels {}

/// The element types of [`Numpy`](super::Numpy): `f32` and `f64`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`Numpy` reduces `f32` and `f64`, and not `{Self}`",
    note = "NumPy has no `bf16`, and rounds its running `f16` sums to 16 bits",
    note = "convert the input to `f32` on both sides; `Torch` takes 16-bit floats as they are"
)]
pub trait NumpyElement: Element + numpy::Kernels {}

impl NumpyElement for f32 {}
impl NumpyElement for f64 {}

/// A type that arrays hold.
pub trait Stored: Copy + Default + Send + Sync {
    /// The type of its running sums.
    type Wide: Wide;

    fn to_wide(self) -> Self::Wide;
    /// Rounds to nearest, and makes any NaN the positive quiet one.
    fn from_wide(wide: Self::Wide) -> Self;
}

/// A type that running sums have.
pub trait Wide: Element<Wide = Self> + Add<Output = Self> + Div<Output = Self> {
    fn from_count(count: usize) -> Self;
    /// `self / count`, computed in `f64`.
    fn quotient_in_f64(self, count: usize) -> Self;
    fn magnitude(self) -> Self;
    fn square_root(self) -> Self;
}

macro_rules! stored {
    ($element:ty, $wide:ty, $narrow:expr, $quiet_nan:literal) => {
        impl Element for $element {}

        impl Stored for $element {
            type Wide = $wide;

            #[inline]
            fn to_wide(self) -> $wide {
                self.into()
            }

            #[inline]
            fn from_wide(wide: $wide) -> Self {
                if wide.is_nan() { Self::from_bits($quiet_nan) } else { $narrow(wide) }
            }
        }
    };
}

stored!(f32, f32, Self::from, 0x7fc0_0000);
stored!(f64, f64, Self::from, 0x7ff8_0000_0000_0000);
#[cfg(feature = "half")]
stored!(half::bf16, f32, Self::from_f32, 0x7fc0);
#[cfg(feature = "half")]
stored!(half::f16, f32, Self::from_f32, 0x7e00);

macro_rules! wide {
    ($($wide:ty),*) => {$(
        impl Wide for $wide {
            #[inline]
            fn from_count(count: usize) -> Self {
                count as Self
            }

            #[inline]
            fn quotient_in_f64(self, count: usize) -> Self {
                (f64::from(self) / count as f64) as Self
            }

            #[inline]
            fn magnitude(self) -> Self {
                self.abs()
            }

            #[inline]
            fn square_root(self) -> Self {
                self.sqrt()
            }
        }
    )*};
}

wide!(f32, f64);
