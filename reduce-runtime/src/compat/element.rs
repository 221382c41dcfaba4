//! The element types, and the scalar arithmetic that surrounds a kernel.

use core::ops::{Add, Div, Sub};

use crate::simd::array::count;
use crate::simd::isa::{Isa, Real, Vector, VectorOf};
use crate::simd::narrow::Narrow;
use crate::simd::number;

/// A type that arrays hold.
pub trait Stored: Copy + Default + Send + Sync {
    /// The type of its running sums.
    type Wide: Wide;
    /// Itself. As a supertrait, that bound would bring its names into the scope of callers.
    type Loadable: number::Element<Loaded = Self::Wide>;

    fn as_elements(xs: &[Self]) -> &[Self::Loadable];
    /// `xs`, if running sums have this type.
    fn as_wides(xs: &mut [Self]) -> Option<&mut [Self::Wide]>;
    fn to_wide(self) -> Self::Wide;
    /// Rounds to nearest, and makes any NaN the positive quiet one.
    fn from_wide(wide: Self::Wide) -> Self;
    /// As [`Self::from_wide`], with no rounding on the way.
    fn from_widest(x: f64) -> Self;
    /// Loads as [`Isa`] says.
    fn load_wide<I: Isa>(isa: I, xs: &[Self]) -> VectorOf<Self::Wide, I>;
    /// Writes [`Self::from_wide`] of as many lanes as `out` has room for, which are at most all.
    fn store_wide<I: Isa>(wide: VectorOf<Self::Wide, I>, out: &mut [Self]);
}

/// A type that running sums have.
pub trait Wide:
    Stored<Wide = Self>
    + Real
    + number::Number
    + Add<Output = Self>
    + Sub<Output = Self>
    + Div<Output = Self>
{
    fn from_count(count: usize) -> Self;
    /// `self / count`, computed in `f64` and rounded straight to `T`.
    fn quotient_in_f64<T: Stored>(self, count: usize) -> T {
        T::from_widest(Real::to_f64(self) / count as f64)
    }
    fn magnitude(self) -> Self;
    fn square_root(self) -> Self;
}

macro_rules! stored {
    ($element:ty, $wide:ty, $as_wides:expr) => {
        impl Stored for $element {
            type Wide = $wide;
            type Loadable = Self;

            #[inline]
            fn as_elements(xs: &[Self]) -> &[Self] {
                xs
            }

            #[inline]
            fn as_wides(xs: &mut [Self]) -> Option<&mut [$wide]> {
                $as_wides(xs)
            }

            #[inline]
            fn to_wide(self) -> $wide {
                self.into()
            }

            #[inline]
            fn from_wide(wide: $wide) -> Self {
                number::Number::round(wide)
            }

            #[inline]
            fn from_widest(x: f64) -> Self {
                number::Number::round(x)
            }

            #[inline(always)]
            fn load_wide<I: Isa>(isa: I, xs: &[Self]) -> VectorOf<$wide, I> {
                number::Element::load(isa, xs)
            }

            #[inline(always)]
            fn store_wide<I: Isa>(wide: VectorOf<$wide, I>, out: &mut [Self]) {
                let lanes = Self::narrow(wide.with_quiet_nans());
                // A constant bound keeps this from becoming a call to `memcpy`.
                count!(i in 0..I::WIDTH => if i < out.len() {
                    out[i] = lanes[i];
                });
            }
        }
    };
}

stored!(f32, f32, Some);
stored!(f64, f64, Some);
#[cfg(feature = "half")]
stored!(half::bf16, f32, |_| None);
#[cfg(feature = "half")]
stored!(half::f16, f32, |_| None);

macro_rules! wide {
    ($($wide:ty),*) => {$(
        impl Wide for $wide {
            #[inline]
            fn from_count(count: usize) -> Self {
                count as Self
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
