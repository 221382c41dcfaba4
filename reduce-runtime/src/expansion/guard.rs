//! What the vector route assumes, put to the compiler.
//!
//! A macro sees no types. So it makes an [`attempt`] under guards, and the general route takes over
//! where one fails. Most guards are decided by types alone, and only one route is then compiled.

use core::marker::PhantomData;

use super::halves::{Bf16, F16};
use crate::calls::caller::Caller;
use crate::simd::identity::{is, leads_to, may_be};

/// A condition of the vector route, or a pair of such.
pub trait Guard: Copy {
    /// Whether it may hold.
    const IS_POSSIBLE: bool;
    /// Whether it always holds.
    const IS_SURE: bool;

    /// Whether it holds.
    #[inline(always)]
    fn holds(self) -> bool {
        Self::IS_SURE
    }
}

/// A guard that holds.
#[derive(Clone, Copy)]
pub struct Yes;

/// A guard that fails.
#[derive(Clone, Copy)]
pub struct No;

/// A guard that the run decides.
#[derive(Clone, Copy)]
pub struct Maybe(pub bool);

impl Guard for Yes {
    const IS_POSSIBLE: bool = true;
    const IS_SURE: bool = true;
}

impl Guard for No {
    const IS_POSSIBLE: bool = false;
    const IS_SURE: bool = false;
}

impl Guard for Maybe {
    const IS_POSSIBLE: bool = true;
    const IS_SURE: bool = false;

    #[inline(always)]
    fn holds(self) -> bool {
        self.0
    }
}

impl<A: Guard, B: Guard> Guard for (A, B) {
    const IS_POSSIBLE: bool = A::IS_POSSIBLE && B::IS_POSSIBLE;
    const IS_SURE: bool = A::IS_SURE && B::IS_SURE;

    #[inline(always)]
    fn holds(self) -> bool {
        self.0.holds() && self.1.holds()
    }
}

/// The type of an expression, which need not have been evaluated.
pub type Type<T> = PhantomData<fn(&T)>;

/// The type of `value`.
#[inline(always)]
pub fn type_of<T: ?Sized>(_value: &T) -> Type<T> {
    PhantomData
}

/// The type at `place`.
#[inline(always)]
pub fn type_at<T>(_place: *const T) -> Type<T> {
    PhantomData
}

/// A number or a `bool` that is written as such, or a reference to one. A type parameter is never
/// one, so its methods stay its trait's.
pub trait Primitive {
    /// What tells the value's type from the others.
    const ID: u8;
    /// The references on the way to the value.
    const REFERENCES: u8 = 0;
}

macro_rules! primitive {
    ($($id:literal: $ty:ty),*) => {$(
        impl Primitive for $ty {
            const ID: u8 = $id;
        }
    )*};
}

primitive!(0: bool, 1: f32, 2: f64, 3: u8, 4: u16, 5: u32, 6: u64, 7: u128, 8: usize);
primitive!(9: i8, 10: i16, 11: i32, 12: i64, 13: i128, 14: isize);
primitive!(15: F16, 16: Bf16);

impl<T: Primitive> Primitive for &T {
    const ID: u8 = T::ID;
    const REFERENCES: u8 = T::REFERENCES + 1;
}

impl<T: Primitive> Primitive for &mut T {
    const ID: u8 = T::ID;
    const REFERENCES: u8 = T::REFERENCES + 1;
}

/// The guard that the primitive `T` is `U`, behind at most `REFERENCES` references.
pub struct Known<T, U, const REFERENCES: u8>(pub(super) Type<(T, U)>);

impl<T: Primitive, U: Primitive, const REFERENCES: u8> Guard for Known<T, U, REFERENCES> {
    const IS_POSSIBLE: bool = Self::IS_SURE;
    const IS_SURE: bool = T::ID == U::ID && T::REFERENCES <= REFERENCES;
}

/// The same guard for any other `T`, which may be a type parameter.
pub struct Identical<T, U, const REFERENCES: u8>(pub(super) Type<(T, U)>);

impl<T, U, const REFERENCES: u8> Guard for Identical<T, U, REFERENCES> {
    const IS_POSSIBLE: bool = may_be::<T, U>() || (REFERENCES > 0 && may_be::<T, &U>());
    const IS_SURE: bool = false;

    #[inline(always)]
    fn holds(self) -> bool {
        if REFERENCES == 0 { is::<T, U>() } else { leads_to::<T, U>() }
    }
}

/// The guard that `T` is `U`, for a type that may not be inferred yet.
#[inline(always)]
pub fn identical<U, T>(_: Type<T>) -> Identical<T, U, 0> {
    Identical(PhantomData)
}

macro_rules! copy {
    ($($name:ident),*) => {$(
        impl<T, U, const REFERENCES: u8> Copy for $name<T, U, REFERENCES> {}

        impl<T, U, const REFERENCES: u8> Clone for $name<T, U, REFERENCES> {
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}

copy!(Known, Identical);

/// The result of the vector route, if it ran. `G` says whether it may have, and whether it must have.
#[derive(Clone, Copy)]
pub struct Attempt<G, R>(Option<R>, PhantomData<G>);

/// Runs `vector` if `guard` holds. It may still give up, unless the guard is sure.
#[inline(always)]
pub fn attempt<C: Caller, G: Guard, R>(
    _: C,
    guard: G,
    vector: impl FnOnce() -> Option<R>,
) -> Attempt<G, R> {
    let result =
        if const { G::IS_POSSIBLE && !C::HAS_RESULTS } && guard.holds() { vector() } else { None };
    Attempt(result, PhantomData)
}

/// One guard or another.
#[derive(Clone, Copy)]
pub struct Or<A, B>(pub A, pub B);

impl<A: Guard, B: Guard> Guard for Or<A, B> {
    const IS_POSSIBLE: bool = A::IS_POSSIBLE || B::IS_POSSIBLE;
    const IS_SURE: bool = A::IS_SURE || B::IS_SURE;

    fn holds(self) -> bool {
        self.0.holds() || self.1.holds()
    }
}

/// The opposite of a guard.
#[derive(Clone, Copy)]
pub struct Not<G>(pub G);

impl<G: Guard> Guard for Not<G> {
    const IS_POSSIBLE: bool = !G::IS_SURE;
    const IS_SURE: bool = !G::IS_POSSIBLE;

    #[inline(always)]
    fn holds(self) -> bool {
        !self.0.holds()
    }
}

impl<G: Guard, R> Attempt<G, R> {
    /// Whichever of two attempts ran.
    #[inline(always)]
    pub fn or<H: Guard>(self, other: Attempt<H, R>) -> Attempt<Or<G, H>, R> {
        Attempt(self.0.or(other.0), PhantomData)
    }

    /// The same attempt, with what `part` makes of its result.
    #[inline(always)]
    pub fn map<S>(self, part: impl FnOnce(R) -> S) -> Attempt<G, S> {
        Attempt(self.0.map(part), PhantomData)
    }

    /// The result, if the vector route ran.
    #[inline(always)]
    pub fn get(self) -> Option<R> {
        self.0
    }

    /// The result of either route.
    #[inline(always)]
    pub fn or_else(self, general: impl FnOnce() -> R) -> R {
        match self.0 {
            Some(result) => result,
            None if const { G::IS_SURE } => unreachable!("a sure attempt has a result"),
            None => general(),
        }
    }

    /// The result of a fold by either route. The vector route has written its own to `start`.
    #[inline(always)]
    pub fn or_fold<S>(self, start: S, general: impl FnOnce(S) -> S) -> S {
        if const { G::IS_SURE } || self.0.is_some() { start } else { general(start) }
    }

    /// The result of a request to the device `D`, which has no other route.
    #[inline(always)]
    #[expect(clippy::extra_unused_type_parameters, reason = "it holds the check back until a call")]
    pub fn for_device<D>(self) -> Option<R> {
        const {
            assert!(
                G::IS_POSSIBLE,
                "a GPU runs only the vector route, but a type here is not the float that the macro \
                 assumed; write the types of the inputs and scalars"
            );
        }
        self.0
    }

    /// The option `route = "vector"`.
    #[inline(always)]
    pub fn required(self) -> Self {
        const {
            assert!(
                G::IS_POSSIBLE,
                "`route = \"vector\"` cannot be met: an input is no slice, or a type is not the \
                 float that the macro assumed; write the types of the inputs and scalars with a `let`"
            );
        }
        self
    }
}
