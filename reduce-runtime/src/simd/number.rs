//! The types that kernels read and return.

use super::backend::Backend;
use super::hints::cold_path;
use super::isa::{Isa, Real, VectorOf};
use super::packed::Packed;
use super::transpose::{self, Rows};

macro_rules! real {
    ($real:ident) => {
        impl Number for $real {
            #[inline(always)]
            fn round<R: Real>(x: R) -> Self {
                let x = Self::from_f64(x.to_f64());
                if x.is_nan() {
                    cold_path();
                    return Self::round_branchless(x);
                }
                x
            }

            #[inline(always)]
            fn round_branchless<R: Real>(x: R) -> Self {
                let x = Self::from_f64(x.to_f64());
                // Given a constant NaN or a square root, the optimiser would always take the root.
                let (exponent, quiet) =
                    (Self::INFINITY.to_bits(), 1 << (Self::MANTISSA_DIGITS - 2));
                if x.is_nan() { Self::from_bits(x.to_bits() & exponent | quiet) } else { x }
            }

            #[inline(always)]
            fn widen<R: Real>(self) -> R {
                R::from_f64(self.to_f64())
            }
        }

        impl Element for $real {
            type Loaded = Self;

            #[inline(always)]
            fn load<I: Isa>(isa: I, xs: &[Self]) -> VectorOf<Self, I> {
                Real::load(isa, xs)
            }

            #[inline(always)]
            fn loaded(self) -> Self {
                self
            }

            #[inline]
            fn transpose(backend: Backend, rows: Rows<'_, Self>, to: &mut [Self], width: usize) {
                transpose::in_vectors(backend, rows, to, width);
            }
        }
    };
}

real!(f32);
real!(f64);

/// A type that a reduction returns: `f32`, `f64`, `f16` or `bf16`.
pub trait Number: Copy + Default + Send + Sync + 'static {
    /// Rounds once. Every NaN becomes the positive quiet one, as CPUs disagree about the rest.
    fn round<R: Real>(x: R) -> Self;
    /// The same with no branch. That is slower for one result, but lets the optimiser put those of a
    /// small matrix product in one vector.
    #[inline(always)]
    fn round_branchless<R: Real>(x: R) -> Self {
        Self::round(x)
    }
    /// Converts to a type that is at least as wide.
    fn widen<R: Real>(self) -> R;
}

/// A type that vectors are loaded from.
pub trait Element: Copy + Default + Send + Sync + 'static {
    /// The type that holds every value exactly.
    type Loaded: Real;
    /// Loads as [`Isa`] says.
    fn load<I: Isa>(isa: I, xs: &[Self]) -> VectorOf<Self::Loaded, I>;
    /// Converts one element.
    fn loaded(self) -> Self::Loaded;

    /// Copies element `i` of each row `r` to `to[i * width + r]`. The other places get anything.
    #[inline]
    fn transpose(_: Backend, rows: Rows<'_, Self>, to: &mut [Self], width: usize) {
        transpose::one_by_one(rows, 0, to, width);
    }
}

impl<P: Packed> Element for P {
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
