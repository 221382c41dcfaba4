//! Between the user's values, whose types a macro cannot see, and the floats of a kernel.

#![expect(clippy::question_mark, reason = "in a debug build, `?` is a call for each term")]

#[cfg(feature = "num-complex")]
use num_complex::Complex;

use crate::simd::identity::{cast, is, leads_to, may_be, read};
use crate::simd::number::Number;

/// Runs `$statement` for each type that a reduction can have. It ends a search by `return`, as a debug
/// build would copy a result through each wrapper.
macro_rules! for_floats {
    ($float:ident => $statement:expr) => {
        for_floats!($float => $statement; f32, f64, #[cfg(feature = "half")] half::f16, #[cfg(feature = "half")] half::bf16)
    };
    ($float:ident => $statement:expr; $($(#[$cfg:meta])? $ty:ty),*) => {$(
        $(#[$cfg])? {
            type $float = $ty;
            $statement
        }
    )*};
}
pub(crate) use for_floats;

/// The float that `value` is, or refers to. `f64` holds that of any type exactly.
#[inline(always)]
pub fn float_of<T>(value: &T) -> Option<f64> {
    for_floats!(F => if let Some(float) = read::<F, T>(value) {
        return Some(float.widen());
    });
    None
}

/// `value`, rounded once, if `T` is a float.
#[inline(always)]
pub fn rounded<T>(value: f64) -> Option<T> {
    for_floats!(F => if is::<T, F>() {
        return cast(<F as Number>::round(value));
    });
    None
}

/// Whether `T` may be a complex number. As a constant, it keeps the code for those from being compiled.
pub const fn may_be_complex<T>() -> bool {
    cfg!(feature = "num-complex") && size_of::<T>() == 2 * align_of::<T>()
}

/// Whether `T` is a complex number, or a reference to one.
#[inline(always)]
pub fn is_complex<T>() -> bool {
    #[cfg(not(feature = "num-complex"))]
    type Complex<F> = core::marker::PhantomData<F>;
    cfg!(feature = "num-complex")
        && (leads_to::<T, Complex<f32>>() || leads_to::<T, Complex<f64>>())
}

/// Whether a `T` is a [`Term`].
#[inline(always)]
pub fn is_term<T>() -> bool {
    for_floats!(F => if leads_to::<T, F>() {
        return true;
    });
    is_complex::<T>()
}

/// What the user's code yields or adds. With a fifth word, a debug build would call `memcpy` to move it.
#[derive(Clone, Copy)]
pub struct Term {
    pub(super) value: f64,
    pub(super) extra: Extra,
}

/// What a [`Term`] has besides its value.
#[derive(Clone, Copy)]
pub(super) enum Extra {
    /// Nothing. In a complex sum, any real term has the imaginary part +0, whatever its own sign.
    Real,
    /// The imaginary part.
    Complex(f64),
    /// Its factors, whose product is not yet rounded.
    Product(f64, f64),
    /// A factor, and the argument of a function that the kernel computes. The value is unset.
    Pending(f64, f64),
}

impl Term {
    /// A term that is no product.
    #[inline(always)]
    pub fn new(value: f64) -> Self {
        Self { value, extra: Extra::Real }
    }

    /// A complex term.
    #[inline(always)]
    pub(super) fn complex(value: f64, imaginary: f64) -> Self {
        Self { value, extra: Extra::Complex(imaginary) }
    }

    /// The imaginary part.
    #[inline(always)]
    pub(super) fn imaginary(&self) -> f64 {
        if let Extra::Complex(imaginary) = self.extra { imaginary } else { 0.0 }
    }

    /// `value`, if it is a float or a complex number.
    #[inline(always)]
    pub fn of<T>(value: &T) -> Option<Self> {
        for_floats!(F => if let Some(float) = read::<F, T>(value) {
            return Some(Self::new(float.widen()));
        });
        #[cfg(feature = "num-complex")]
        for_floats!(F => if let Some(Complex { re, im }) = read::<Complex<F>, T>(value) {
            return Some(Self::complex(re.widen(), im.widen()));
        }; f32, f64);
        None
    }

    /// The same, for a type that is known to be one.
    #[inline(always)]
    pub(super) fn of_float<T>(value: &T) -> Self {
        let Some(term) = Self::of(value) else { unreachable!("its type was checked") };
        term
    }

    /// The product of a `mul_add`, whose contract never rounds it.
    #[inline(always)]
    pub fn of_factors<A, B>(a: &A, b: &B) -> Option<Self> {
        let (a, b) = (float_of(a)?, float_of(b)?);
        Some(Self::new(a * b).with_factors(a, b))
    }

    /// The same real term, as a product.
    #[inline(always)]
    pub fn with_factors(self, a: f64, b: f64) -> Self {
        Self { value: self.value, extra: Extra::Product(a, b) }
    }

    /// `factor` times a function of `argument` that the kernel computes.
    #[inline(always)]
    pub fn pending(factor: f64, argument: f64) -> Self {
        Self { value: 0.0, extra: Extra::Pending(factor, argument) }
    }

    /// What `shadow` makes of `term`, if all that it reads are floats.
    #[inline(always)]
    pub fn shadowed(term: Option<Self>, shadow: impl Fn(Self) -> Option<Self>) -> Option<Self> {
        let Some(written) = term else { return None };
        if let Some(shadowed) = shadow(written) { Some(shadowed) } else { term }
    }

    /// The term of a `-=`.
    #[inline(always)]
    pub fn negated(term: Option<Self>) -> Option<Self> {
        let Some(Self { value, extra }) = term else { return None };
        let extra = match extra {
            Extra::Real => extra,
            Extra::Complex(imaginary) => Extra::Complex(-imaginary),
            Extra::Product(a, b) => Extra::Product(-a, b),
            Extra::Pending(factor, argument) => Extra::Pending(-factor, argument),
        };
        Some(Self { value: -value, extra })
    }

    /// This total as a `T`, if that is a float or a complex number. It is rounded already.
    #[inline(always)]
    pub fn into_value<T>(self) -> Option<T> {
        #[cfg(feature = "num-complex")]
        for_floats!(F => if is::<T, Complex<F>>() {
            return cast(Complex::new(self.value as F, self.imaginary() as F));
        }; f32, f64);
        // A second test for NaN would slow short loops. Only WebAssembly may convert one to another.
        if const { may_be::<T, f32>() && !cfg!(target_family = "wasm") } {
            return cast(self.value as f32);
        }
        cast(self.value).or_else(|| rounded(self.value))
    }
}
