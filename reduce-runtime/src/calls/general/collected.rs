//! What a buffer holds of each term, and how a kernel gets the terms back from it.

use core::marker::PhantomData;

use super::term::{Extra, Term};
use crate::kernel::bundle::{Bundle, Vectors};
use crate::kernel::feed::{Feed, Formula, Vectorised};
use crate::simd::buffer::{Buffered, Part};
use crate::simd::isa::{Isa, Real, Vector};
use crate::simd::math::vector::{exp, ln};

/// The first part of each term, and the second if they have any.
pub type Parts<'a, R> = [&'a [R]; 2];

/// The form of a term in a buffer.
pub trait Collected: Buffered {
    /// Its form in the kernel.
    type Term: Bundle;

    /// The parts of `term`.
    fn parts(term: &Term) -> (Self::Real, Self::Real);
    /// The terms that have these parts.
    fn feed(parts: Parts<'_, Self::Real>) -> impl Feed<Term = Self::Term> + Send + Sync;
}

impl<R: Part> Collected for R {
    type Term = R;

    #[inline(always)]
    fn parts(term: &Term) -> (R, R) {
        (R::from_f64(term.value), R::ONE)
    }

    #[inline(always)]
    fn feed([values, _]: Parts<'_, R>) -> impl Feed<Term = R> + Send + Sync {
        values
    }
}

impl<R: Part> Collected for (R, R) {
    type Term = Self;

    #[inline(always)]
    fn parts(term: &Term) -> (R, R) {
        let (a, b) = if let Extra::Product(a, b) = term.extra { (a, b) } else { (term.value, 1.0) };
        (R::from_f64(a), R::from_f64(b))
    }

    #[inline(always)]
    fn feed([firsts, seconds]: Parts<'_, R>) -> impl Feed<Term = Self> + Send + Sync {
        (firsts, seconds)
    }
}

/// A function that costs more than the rest of a term.
pub trait Function: 'static {
    /// An argument at which it is exactly 1, in either float.
    const YIELDS_ONE: f64;

    /// Its value in each lane.
    fn of<V: Vector>(arguments: V) -> V;
}

/// The library's `exp`.
pub enum Exp {}

impl Function for Exp {
    const YIELDS_ONE: f64 = 0.0;

    #[inline(always)]
    fn of<V: Vector>(arguments: V) -> V {
        exp(arguments)
    }
}

/// The library's `ln`.
pub enum Ln {}

impl Function for Ln {
    const YIELDS_ONE: f64 = core::f64::consts::E;

    #[inline(always)]
    fn of<V: Vector>(arguments: V) -> V {
        ln(arguments)
    }
}

/// The term `factor * F(argument)` as those two, so that the kernel computes `F` in vectors.
pub struct Pending<R, F>(PhantomData<(R, F)>);

impl<R: Part, F> Buffered for Pending<R, F> {
    type Real = R;
    const IS_PRODUCT: bool = true;
}

impl<R: Part, F: Function> Collected for Pending<R, F> {
    type Term = R;

    #[inline(always)]
    fn parts(term: &Term) -> (R, R) {
        // A start value has no argument, and nor has the result of another type's method.
        let (factor, argument) = match term.extra {
            Extra::Pending(factor, argument) => (factor, argument),
            _ => (term.value, F::YIELDS_ONE),
        };
        (R::from_f64(factor), R::from_f64(argument))
    }

    #[inline(always)]
    fn feed([factors, arguments]: Parts<'_, R>) -> impl Feed<Term = R> + Send + Sync {
        Vectorised::<Self, _>::new((factors, arguments), ())
    }
}

impl<R: Real, F: Function> Formula for Pending<R, F> {
    type Elements = (R, R);
    type Captures = ();
    type Term = R;
    const IS_CHEAP: bool = false;

    #[inline(always)]
    fn terms<I: Isa>(_: I, (factors, arguments): Vectors<(R, R), I>, (): ()) -> R::Vector<I> {
        factors.mul(F::of(arguments))
    }
}
