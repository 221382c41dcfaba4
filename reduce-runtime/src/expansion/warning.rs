//! The questions that decide whether a warning is raised.
//!
//! An expansion gives [`Yes`] a deprecated method `as_written`, and calls that on the answer.

use super::guard::{No, Or, Primitive, Type, Yes};
use super::probe::Probe;
use crate::calls::general::ends::Foreign;

/// The answers for the types that [`Probe`] has no method for. The docs are on those methods.
#[allow(missing_docs, clippy::wrong_self_convention, reason = "each has a namesake on `Probe`")]
pub trait OtherTypes: Sized {
    #[inline(always)]
    fn is_float(self) -> No {
        No
    }

    #[inline(always)]
    fn is_float_array(self) -> No {
        No
    }

    #[inline(always)]
    fn is_half(self) -> No {
        No
    }

    #[inline(always)]
    fn is_foreign(self) -> No {
        No
    }

    #[inline(always)]
    fn is_no_integer(self) -> Yes {
        Yes
    }

    #[inline(always)]
    fn is_no_primitive(self) -> Yes {
        Yes
    }
}

impl<T> OtherTypes for Probe<T> {}

/// Whether sums of complex numbers run as written.
#[cfg(not(feature = "num-complex"))]
pub const NO_COMPLEX_SUMS: Yes = Yes;
/// Whether sums of complex numbers run as written.
#[cfg(feature = "num-complex")]
pub const NO_COMPLEX_SUMS: No = No;

/// A result that a warning is for.
pub trait Floating {}

impl Floating for f32 {}
impl Floating for f64 {}
#[cfg(feature = "half")]
impl Floating for half::f16 {}
#[cfg(feature = "half")]
impl Floating for half::bf16 {}
#[cfg(feature = "num-complex")]
impl<T: Floating> Floating for num_complex::Complex<T> {}
impl<T: Floating> Floating for &T {}
impl<T: Floating> Floating for &mut T {}
impl<T: Floating> Floating for Option<T> {}
impl<T: Floating, E> Floating for Result<T, E> {}
impl<T: Floating, const N: usize> Floating for [T; N] {}
#[cfg(feature = "std")]
impl<K, T: Floating, S> Floating for std::collections::HashMap<K, T, S> {}
impl<R: OwnEnd, T: Floating> Floating for (R, T) {}

/// Stands for a receiver whose end runs as written.
pub trait OwnEnd {}

impl OwnEnd for Foreign {}
// That of a `fold` is neither an iterator nor an array.
impl OwnEnd for Or<No, No> {}

impl<T: Floating> Probe<Type<T>> {
    /// Whether it is a float, or holds floats.
    #[inline(always)]
    pub fn is_float(self) -> Yes {
        Yes
    }
}

/// A float of 16 bits.
pub trait Half {}

#[cfg(feature = "half")]
impl Half for half::f16 {}
#[cfg(feature = "half")]
impl Half for half::bf16 {}

impl<T: Half> Probe<Type<T>> {
    /// Whether it is such a float.
    #[inline(always)]
    pub fn is_half(self) -> Yes {
        Yes
    }
}

/// An `ndarray` of floats, or a reference to one.
pub trait FloatArray {}

impl<T: FloatArray> FloatArray for &T {}

impl<T: FloatArray> Probe<Type<T>> {
    /// Whether adding it adds many floats.
    #[inline(always)]
    pub fn is_float_array(self) -> Yes {
        Yes
    }
}

impl No {
    /// Takes the place of the deprecated method that is a warning.
    #[inline(always)]
    pub fn as_written(self) {}
}

impl<R: OwnEnd, S> Probe<Type<(R, S)>> {
    /// Whether an end runs as written.
    #[inline(always)]
    pub fn is_foreign(self) -> Yes {
        Yes
    }
}

/// A value whose sums depend on no order.
pub trait Integer {}

macro_rules! integers {
    ($($ty:ty),*) => {$(impl Integer for $ty {})*};
}

integers!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, core::time::Duration);
impl<T: Integer> Integer for &T {}
impl<T: Integer> Integer for Option<T> {}
impl<T: Integer, E> Integer for Result<T, E> {}
impl<T> Integer for *const T {}
impl<T> Integer for *mut T {}

impl<T: Integer> Probe<Type<T>> {
    /// Whether it may be a float, as a type parameter may.
    #[inline(always)]
    pub fn is_no_integer(self) -> No {
        No
    }
}

impl<T: Primitive> Probe<Type<T>> {
    /// Whether its methods are not the language's own.
    #[inline(always)]
    pub fn is_no_primitive(self) -> No {
        No
    }
}
