//! Tells a float's own method from one of the same name in a trait of the user's.

use super::guard::{No, Yes};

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

/// `f32` or `f64`, or a reference to one.
pub trait Receiver {
    /// The float.
    type Float;
    /// `Narrow` for `f32`, and `Wide` for `f64`.
    type ByWidth<Narrow: Choice, Wide: Choice>: Choice;
    /// Whether a call goes to the float's own method, given whether one on a reference does.
    type IsInherent<Narrow: Choice, Wide: Choice>: Choice;

    /// The value.
    fn float(&self) -> Self::Float;
}

macro_rules! receivers {
    ($($float:ty => $width:ident),*; $($reference:ty),*) => {
        $(impl Receiver for $float {
            type Float = Self;
            type ByWidth<Narrow: Choice, Wide: Choice> = $width;
            type IsInherent<Narrow: Choice, Wide: Choice> = Yes;

            #[inline(always)]
            fn float(&self) -> Self {
                *self
            }
        })*

        $(impl<T: Receiver> Receiver for $reference {
            type Float = T::Float;
            type ByWidth<Narrow: Choice, Wide: Choice> = T::ByWidth<Narrow, Wide>;
            type IsInherent<Narrow: Choice, Wide: Choice> = T::ByWidth<Narrow, Wide>;

            #[inline(always)]
            fn float(&self) -> T::Float {
                T::float(self)
            }
        })*
    };
}

receivers!(f32 => Narrow, f64 => Wide; &T, &mut T);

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
