//! A float whose methods have the bits of the vector instructions.

use core::ops::Deref;

use super::backend::{Backend, Task, dispatch};
use super::isa::{Isa, Real, Vector};
use super::math::{self, Argument, operations};

/// A float whose methods are the library's.
#[derive(Clone, Copy)]
pub struct Portable<R>(pub R);

/// The methods of the primitive floats.
#[allow(missing_docs, reason = "each stands in for its namesake")]
impl<R: Real + Argument + Vector<Real = R, Mask = bool>> Portable<R> {
    #[inline(always)]
    pub fn exp(self) -> R {
        math::exp(self.0)
    }

    #[inline(always)]
    pub fn ln(self) -> R {
        math::ln(self.0)
    }

    #[inline(always)]
    pub fn min(self, other: R) -> R {
        Vector::min(self.0, other)
    }

    #[inline(always)]
    pub fn max(self, other: R) -> R {
        Vector::max(self.0, other)
    }

    /// In hardware where the CPU has it. The platform's software version misrounds some subnormals.
    #[inline(always)]
    pub fn mul_add(self, factor: R, addend: R) -> R {
        dispatch(Backend::best(), MulAdd(self.0, factor, addend))
    }

    #[inline(always)]
    pub fn powi(self, power: i32) -> R {
        operations::powi(self.0, power)
    }

    #[inline(always)]
    pub fn sqrt(self) -> R {
        Vector::sqrt(self.0)
    }

    #[inline(always)]
    pub fn abs(self) -> R {
        Vector::abs(self.0)
    }

    #[inline(always)]
    pub fn is_nan(self) -> bool {
        self.0.nans()
    }

    #[inline(always)]
    pub fn is_finite(self) -> bool {
        operations::is_finite(self.0)
    }

    #[inline(always)]
    pub fn is_infinite(self) -> bool {
        operations::is_infinite(self.0)
    }
}

/// Those of `half` tell no zero from the other.
#[cfg(feature = "half")]
macro_rules! extremes {
    ($($half:ty),*) => {$(
        #[allow(missing_docs, reason = "each stands in for its namesake")]
        impl Portable<$half> {
            #[inline(always)]
            pub fn min(self, other: $half) -> $half {
                <$half>::from_f32(Vector::min(self.0.to_f32(), other.to_f32()))
            }

            #[inline(always)]
            pub fn max(self, other: $half) -> $half {
                <$half>::from_f32(Vector::max(self.0.to_f32(), other.to_f32()))
            }
        }
    )*};
}

#[cfg(feature = "half")]
extremes!(half::f16, half::bf16);

/// A [`Portable`] that stands where any other receiver is a reference to its place.
#[derive(Clone, Copy)]
pub struct InPlace<R>(pub Portable<R>);

impl<R> Deref for InPlace<R> {
    type Target = Portable<R>;

    #[inline(always)]
    fn deref(&self) -> &Portable<R> {
        &self.0
    }
}

struct MulAdd<R>(R, R, R);

impl<R: Real> Task for MulAdd<R> {
    type Output = R;
    const WIDTH: usize = 8;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> R {
        let Self(a, b, c) = self;
        isa.enter(
            #[inline(always)]
            move || Real::splat(a, isa).mul_add(Real::splat(b, isa), Real::splat(c, isa)).lane(0),
        )
    }
}
