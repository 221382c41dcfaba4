//! Tells a float's own method from one of the same name in a trait of the user's.

use super::guard::{No, Yes};
use super::halves::{Bf16, F16};

/// [`Yes`] or [`No`], as a choice between two types.
pub trait Choice {
    /// `A` or `B`.
    type Of<A, B>;
    /// `yes` or `no`.
    fn choose<A, B>(yes: A, no: B) -> Self::Of<A, B>;
}

impl Choice for Yes {
    type Of<A, B> = A;

    #[inline(always)]
    fn choose<A, B>(yes: A, _: B) -> A {
        yes
    }
}

impl Choice for No {
    type Of<A, B> = B;

    #[inline(always)]
    fn choose<A, B>(_: A, no: B) -> B {
        no
    }
}

/// For each float, whether a method on a reference to it gets its portable version.
#[allow(missing_docs, reason = "each has a float's name")]
pub trait Choices {
    type F32: Choice;
    type F64: Choice;
    type F16: Choice;
    type Bf16: Choice;
}

impl<A: Choice, B: Choice, C: Choice, D: Choice> Choices for (A, B, C, D) {
    type F32 = A;
    type F64 = B;
    type F16 = C;
    type Bf16 = D;
}

/// A float, or a reference to one.
pub trait Receiver {
    /// The float.
    type Float;
    /// The choice for that float.
    type Chosen<C: Choices>: Choice;
    /// Whether a call gets the portable version.
    type IsPortable<C: Choices>: Choice;

    /// The value.
    fn float(&self) -> Self::Float;
}

macro_rules! receivers {
    ($($float:ty: $chosen:ident => $is_portable:ty),*; $($reference:ty),*) => {
        $(impl Receiver for $float {
            type Float = Self;
            type Chosen<C: Choices> = C::$chosen;
            type IsPortable<C: Choices> = $is_portable;

            #[inline(always)]
            fn float(&self) -> Self {
                *self
            }
        })*

        $(impl<T: Receiver> Receiver for $reference {
            type Float = T::Float;
            type Chosen<C: Choices> = T::Chosen<C>;
            type IsPortable<C: Choices> = T::Chosen<C>;

            #[inline(always)]
            fn float(&self) -> T::Float {
                T::float(self)
            }
        })*
    };
}

// No trait can take over a method on a value, but a 16-bit float has only some portable ones.
receivers! {
    f32: F32 => Yes, f64: F64 => Yes, F16: F16 => C::F16, Bf16: Bf16 => C::Bf16;
    &T, &mut T
}

/// What the methods of [`Unclaimed`] return.
pub struct Inherent;

macro_rules! unclaimed {
    ($($name:ident($($argument:ty),*)),*) => {
        /// Finds out whether a trait in scope takes over a float's method.
        ///
        /// On a `&f32`, lookup tries a trait's `fn sqrt(&self)` first, then these, and only then
        /// the float's own. So these are called just where the float's own would have been.
        #[allow(missing_docs, clippy::wrong_self_convention, reason = "each has a float's name")]
        pub trait Unclaimed<T> {$(
            fn $name(&mut self $(, _: $argument)*) -> Inherent {
                Inherent
            }
        )*}
    };
}

unclaimed! {
    abs(), sqrt(), exp(), ln(), recip(), floor(), ceil(), trunc(), round(), round_ties_even(),
    signum(), to_degrees(), to_radians(), is_nan(), is_finite(), is_infinite(), to_f32(), to_f64(),
    min(T), max(T), copysign(T), powi(i32), mul_add(T, T), clamp(T, T)
}

impl<T> Unclaimed<T> for &T {}
