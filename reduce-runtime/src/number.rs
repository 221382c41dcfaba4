//! The number types: those that kernels compute in, read, and return.

use crate::backend::isa::{Isa, Vector};
use crate::bundle::Bundle;

/// The vector of `R` on the instruction set `I`.
pub type VectorOf<R, I> = <R as Real>::Vector<I>;

/// A type that kernels compute in: `f32` or `f64`.
pub trait Real: Copy + Default + PartialOrd + Send + Sync + 'static {
    /// The vector of this type.
    type Vector<I: Isa>: Vector<Real = Self>;

    /// +0
    const ZERO: Self;
    /// -0
    const NEG_ZERO: Self;
    /// 1
    const ONE: Self;
    /// +∞
    const INFINITY: Self;
    /// The positive quiet NaN.
    const NAN: Self;
    /// Every bit set.
    const ALL_BITS: Self;
    /// Every bit set but the sign.
    const MAGNITUDE_BITS: Self;

    /// `self` in every lane.
    fn splat<I: Isa>(self, isa: I) -> Self::Vector<I>;
    /// Loads as [`Isa`] says.
    fn load<I: Isa>(isa: I, xs: &[Self]) -> Self::Vector<I>;
    /// Rounds to nearest.
    fn from_f64(x: f64) -> Self;
    /// Converts exactly.
    fn to_f64(self) -> f64;
}

macro_rules! real {
    ($real:ident, $vector:ident, $splat:ident, $load:ident, $nan:literal) => {
        impl Real for $real {
            type Vector<I: Isa> = I::$vector;

            const ZERO: Self = 0.0;
            const NEG_ZERO: Self = -0.0;
            const ONE: Self = 1.0;
            const INFINITY: Self = $real::INFINITY;
            const NAN: Self = $real::from_bits($nan);
            const ALL_BITS: Self = $real::from_bits(!0);
            const MAGNITUDE_BITS: Self = $real::from_bits(!0 >> 1);

            #[inline(always)]
            fn splat<I: Isa>(self, isa: I) -> I::$vector {
                isa.$splat(self)
            }

            #[inline(always)]
            fn load<I: Isa>(isa: I, xs: &[Self]) -> I::$vector {
                isa.$load(xs)
            }

            #[inline(always)]
            fn from_f64(x: f64) -> Self {
                x as $real
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }

        impl Number for $real {
            #[inline(always)]
            fn round<R: Real>(x: R) -> Self {
                let x = Self::from_f64(x.to_f64());
                if x.is_nan() { <Self as Real>::NAN } else { x }
            }

            #[inline(always)]
            fn widen<R: Real>(self) -> R {
                R::from_f64(self.to_f64())
            }
        }

        impl Element for $real {
            type Loaded = Self;

            #[inline(always)]
            fn load<I: Isa>(isa: I, xs: &[Self]) -> I::$vector {
                isa.$load(xs)
            }

            #[inline(always)]
            fn loaded(self) -> Self {
                self
            }
        }
    };
}

real!(f32, F32, splat_f32, load_f32, 0x7fc0_0000);
real!(f64, F64, splat_f64, load_f64, 0x7ff8_0000_0000_0000);

/// A type that a reduction returns: `f32`, `f64`, `f16` or `bf16`.
pub trait Number: Copy + Default + Send + Sync + 'static {
    /// Rounds once. Every NaN becomes the positive quiet one, as CPUs disagree about the rest.
    fn round<R: Real>(x: R) -> Self;
    /// Converts to a type that is at least as wide.
    fn widen<R: Real>(self) -> R;
}

/// A type that vectors are loaded from.
pub trait Element: Copy + Default + Send + Sync + 'static {
    /// The type that holds every value exactly.
    type Loaded: Bundle;
    /// Loads as [`Isa`] says.
    fn load<I: Isa>(isa: I, xs: &[Self]) -> <Self::Loaded as Bundle>::Vectors<I>;
    /// Converts one element.
    fn loaded(self) -> Self::Loaded;
}

/// How the bits of a [`Packed`] type are read.
pub enum Encoding {
    U8,
    I8,
    U16,
    I16,
    F16,
    Bf16,
}

/// An element of one or two bytes.
///
/// Backends read these as raw bytes, and rely on the size and alignment that the encoding names.
/// The trait cannot be named outside this crate, so the list below is complete.
pub trait Packed: Copy + Default {
    const ENCODING: Encoding;
    fn unpack(self) -> f32;
}

macro_rules! packed {
    ($($packed:ty: $encoding:ident),*) => {$(
        impl Packed for $packed {
            const ENCODING: Encoding = Encoding::$encoding;

            #[inline(always)]
            fn unpack(self) -> f32 {
                self.into()
            }
        }

        impl Element for $packed {
            type Loaded = f32;

            #[inline(always)]
            fn load<I: Isa>(isa: I, xs: &[Self]) -> I::F32 {
                isa.load_packed(xs)
            }

            #[inline(always)]
            fn loaded(self) -> f32 {
                self.unpack()
            }
        }
    )*};
}

packed!(bool: U8, u8: U8, i8: I8, u16: U16, i16: I16);
#[cfg(feature = "half")]
packed!(half::f16: F16, half::bf16: Bf16);

#[cfg(feature = "half")]
mod sixteen_bits {
    use super::{Number, Real};

    /// Rounds to odd, which makes a second rounding to 16 bits harmless. `half`'s own `from_f64`
    /// drops the low digits that decide a near tie.
    #[inline]
    fn to_odd(x: f64) -> f32 {
        let nearest = x as f32;
        if f64::from(nearest) == x {
            return nearest;
        }
        let overshot = f64::from(nearest).abs() > x.abs();
        f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
    }

    macro_rules! number {
        ($($half:ty),*) => {$(
            impl Number for $half {
                #[inline]
                fn round<R: Real>(x: R) -> Self {
                    let x = x.to_f64();
                    if x.is_nan() { Self::NAN } else { Self::from_f32(to_odd(x)) }
                }

                #[inline]
                fn widen<R: Real>(self) -> R {
                    self.to_f32().widen()
                }
            }
        )*};
    }

    number!(half::f16, half::bf16);
}
