//! Whether a path names the function that it seems to. It may be generic, or have any signature.

use core::ops::{Add, Mul};

use super::guard::{Maybe, Type, Yes};
use super::probe::Probe;
use crate::simd::identity::is;

impl<F, G: FnOnce(F) -> F> Probe<(Type<F>, G)> {
    /// The function, as one on `F`.
    #[inline(always)]
    pub fn on_floats(self) -> G {
        self.0.1
    }
}

impl<S, G: FnOnce(S, S) -> S> Probe<(Type<S>, G)> {
    /// The function, as one that combines two values of the type `S`.
    #[inline(always)]
    pub fn on_pairs(self) -> G {
        self.0.1
    }
}

impl<F> Probe<(F, F)> {
    /// Whether two paths name one function.
    #[inline(always)]
    pub fn is_same_function(self) -> Yes {
        Yes
    }
}

impl<S: Add> Probe<Type<S>> {
    /// Whether `function` is its `+`.
    #[inline(always)]
    pub fn is_addition<G>(self, function: G) -> Maybe {
        is_same(function, S::add)
    }
}

impl<S: Mul> Probe<Type<S>> {
    /// Whether `function` is its `*`.
    #[inline(always)]
    pub fn is_multiplication<G>(self, function: G) -> Maybe {
        is_same(function, S::mul)
    }
}

#[inline(always)]
fn is_same<F, G>(_: F, _: G) -> Maybe {
    Maybe(is::<F, G>())
}
