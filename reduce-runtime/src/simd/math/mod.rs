//! `exp` and `ln` with the same bits on every CPU.
//!
//! These are the functions that `.exp()` and `.ln()` mean inside a term. Outside one, the methods
//! call the platform's maths library, so use these where the bits matter:
//!
//! ```
//! use reduce_runtime::{math, reduction};
//!
//! #[reduction]
//! fn geometric_mean(xs: &[f32]) -> f32 {
//!     math::exp(xs.iter().map(|x| x.ln()).sum::<f32>() / xs.len() as f32)
//! }
//!
//! assert_eq!(geometric_mean(&[1.0, 4.0]), 2.0);
//! ```
//!
//! Each result is less than 1 ULP from the true value, for subnormal arguments and results too.
//! A NaN result is the positive quiet NaN. No release changes these bits.

mod constants;
pub(crate) mod operations;
pub(crate) mod vector;

use sealed::Sealed;

/// `f32` or `f64`.
pub trait Argument: Sealed {}

impl Argument for f32 {}
impl Argument for f64 {}

/// e to the power of `x`.
#[inline]
pub fn exp<T: Argument>(x: T) -> T {
    x.portable_exp()
}

/// The natural logarithm of `x`.
#[inline]
pub fn ln<T: Argument>(x: T) -> T {
    x.portable_ln()
}

mod sealed {
    use super::vector;
    use crate::simd::number::Number;

    /// Has methods in place of supertraits, whose items a bound would expose.
    pub trait Sealed: Copy {
        fn portable_exp(self) -> Self;
        fn portable_ln(self) -> Self;
    }

    macro_rules! sealed {
        ($($real:ty),*) => {$(
            impl Sealed for $real {
                #[inline]
                fn portable_exp(self) -> Self {
                    Number::round(vector::exp(self))
                }

                #[inline]
                fn portable_ln(self) -> Self {
                    Number::round(vector::ln(self))
                }
            }
        )*};
    }

    sealed!(f32, f64);
}
