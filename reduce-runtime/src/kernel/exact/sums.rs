//! The exact sums that share a pass, as a tree of types.

use core::iter;
use core::marker::PhantomData;

use reduce_contract::Float;

use super::kind::Kind;
use super::summand::Summand;
use super::tally::{Drafted, FIRST_TOP, Tally, guess};
use crate::kernel::bundle::{Bundle, Vectors};
use crate::simd::array::Plain;
use crate::simd::isa::Isa;
use crate::simd::number::Number;

/// The exact sum of terms `T`, rounded to `N`.
pub struct ExactTotal<T, N, const NEGATIVE_INIT: bool>(PhantomData<(T, N)>);

/// The state of the sums `L`.
pub type Tallies<L> = <L as Sums>::Each<Tally>;
/// The guess that a draft of each of the sums `L` starts from.
pub type Tops<L> = <L as Sums>::Each<i32>;
/// The vectors of a draft of the sums `L`.
pub type Draft<L, I> = Vectors<<L as Sums>::Draft, I>;
/// The vectors of terms of the sums `L`.
pub type Terms<L, I> = Vectors<<L as Sums>::Term, I>;

/// An [`ExactTotal`], or a pair of such. Items without a comment are those of [`Summand`].
pub trait Sums {
    type Term: Bundle;
    type Draft: Bundle;
    /// The results.
    type Output: Plain + Default;
    /// A `T` for each sum.
    type Each<T: Clone + Send + Sync>: Clone + Send + Sync;
    /// The total of [`Kind::parts`].
    const PARTS: usize;
    /// The state of no terms.
    const EMPTY: Tallies<Self>;
    /// The guesses of that state.
    const FIRST_TOPS: Tops<Self>;
    const PADDING: Self::Term;

    /// The value of each sum, from the left.
    fn iter<'a, T: Clone + Send + Sync + 'a>(
        each: &'a Self::Each<T>,
    ) -> impl Iterator<Item = &'a T>;
    /// As [`Sums::iter`].
    fn iter_mut<'a, T: Clone + Send + Sync + 'a>(
        each: &'a mut Self::Each<T>,
    ) -> impl Iterator<Item = &'a mut T>;

    /// What tells each sum from others, from the left.
    fn signatures() -> impl Iterator<Item = Signature>;
    /// The results.
    fn round(tallies: &Tallies<Self>) -> Self::Output;
    /// The results of one slab, if its drafts hold. It improves the guesses that they started from.
    fn round_drafts(drafts: &Self::Each<Drafted>, tops: &mut Tops<Self>) -> Option<Self::Output>;
    /// The current guesses.
    fn tops(tallies: &Tallies<Self>) -> Tops<Self>;

    fn start(tops: &Tops<Self>) -> Self::Draft;
    fn step<I: Isa>(isa: I, draft: &mut Draft<Self, I>, terms: Terms<Self, I>);
    fn stop<I: Isa>(draft: Draft<Self, I>, tops: &Tops<Self>) -> Self::Each<Drafted>;
    fn spill<I: Isa>(isa: I, terms: Terms<Self, I>, parts: &mut [f64], stride: usize);
}

/// The parameters of an [`ExactTotal`], as values.
#[derive(Clone, Copy)]
pub struct Signature {
    pub kind: Kind,
    pub result: Float,
    pub negative_init: bool,
}

/// The result type of an exact sum.
pub trait Rounded: Number {
    const FLOAT: Float;
}

macro_rules! rounded {
    ($($number:ty: $float:ident),*) => {$(
        impl Rounded for $number {
            const FLOAT: Float = Float::$float;
        }
    )*};
}

rounded!(f32: F32, f64: F64);
#[cfg(feature = "half")]
rounded!(half::f16: F16, half::bf16: Bf16);

impl<S: Summand, N: Rounded, const NEGATIVE_INIT: bool> Sums for ExactTotal<S, N, NEGATIVE_INIT> {
    type Term = S;
    type Draft = S::Draft;
    type Output = N;
    type Each<T: Clone + Send + Sync> = T;
    const PARTS: usize = S::KIND.parts();
    const EMPTY: Tally = Tally::new(S::KIND, if NEGATIVE_INIT { -0.0 } else { 0.0 });
    const FIRST_TOPS: i32 = FIRST_TOP;
    const PADDING: S = S::PADDING;

    #[inline(always)]
    fn iter<'a, T: Clone + Send + Sync + 'a>(each: &'a T) -> impl Iterator<Item = &'a T> {
        iter::once(each)
    }

    #[inline(always)]
    fn iter_mut<'a, T: Clone + Send + Sync + 'a>(
        each: &'a mut T,
    ) -> impl Iterator<Item = &'a mut T> {
        iter::once(each)
    }

    fn signatures() -> impl Iterator<Item = Signature> {
        iter::once(Signature { kind: S::KIND, result: N::FLOAT, negative_init: NEGATIVE_INIT })
    }

    #[inline(always)]
    fn round(tally: &Tally) -> N {
        tally.sum.round()
    }

    #[inline(always)]
    fn round_drafts(draft: &Drafted, top: &mut i32) -> Option<N> {
        if S::KIND.holds(*top, draft.span) {
            return Some(draft.round(if NEGATIVE_INIT { -0.0 } else { 0.0 }));
        }
        *top = guess(*top, draft.span);
        None
    }

    #[inline(always)]
    fn tops(tally: &Tally) -> i32 {
        tally.top
    }

    #[inline(always)]
    fn start(top: &i32) -> S::Draft {
        S::start(*top)
    }

    #[inline(always)]
    fn step<I: Isa>(isa: I, draft: &mut Draft<Self, I>, terms: Terms<Self, I>) {
        S::step(isa, draft, terms);
    }

    #[inline(always)]
    fn stop<I: Isa>(draft: Draft<Self, I>, top: &i32) -> Drafted {
        S::stop::<I>(draft, *top)
    }

    #[inline(always)]
    fn spill<I: Isa>(isa: I, terms: Terms<Self, I>, parts: &mut [f64], stride: usize) {
        S::spill(isa, terms, parts, stride);
    }
}

impl<A: Sums, B: Sums> Sums for (A, B) {
    type Term = (A::Term, B::Term);
    type Draft = (A::Draft, B::Draft);
    type Output = (A::Output, B::Output);
    type Each<T: Clone + Send + Sync> = (A::Each<T>, B::Each<T>);
    const PARTS: usize = A::PARTS + B::PARTS;
    const EMPTY: Tallies<Self> = (A::EMPTY, B::EMPTY);
    const FIRST_TOPS: Tops<Self> = (A::FIRST_TOPS, B::FIRST_TOPS);
    const PADDING: Self::Term = (A::PADDING, B::PADDING);

    #[inline(always)]
    fn iter<'a, T: Clone + Send + Sync + 'a>(
        (a, b): &'a Self::Each<T>,
    ) -> impl Iterator<Item = &'a T> {
        A::iter(a).chain(B::iter(b))
    }

    #[inline(always)]
    fn iter_mut<'a, T: Clone + Send + Sync + 'a>(
        (a, b): &'a mut Self::Each<T>,
    ) -> impl Iterator<Item = &'a mut T> {
        A::iter_mut(a).chain(B::iter_mut(b))
    }

    fn signatures() -> impl Iterator<Item = Signature> {
        A::signatures().chain(B::signatures())
    }

    #[inline(always)]
    fn round((a, b): &Tallies<Self>) -> Self::Output {
        (A::round(a), B::round(b))
    }

    #[inline(always)]
    fn round_drafts(drafts: &Self::Each<Drafted>, (a, b): &mut Tops<Self>) -> Option<Self::Output> {
        A::round_drafts(&drafts.0, a).zip(B::round_drafts(&drafts.1, b))
    }

    #[inline(always)]
    fn tops((a, b): &Tallies<Self>) -> Tops<Self> {
        (A::tops(a), B::tops(b))
    }

    #[inline(always)]
    fn start((a, b): &Tops<Self>) -> Self::Draft {
        (A::start(a), B::start(b))
    }

    #[inline(always)]
    fn step<I: Isa>(isa: I, draft: &mut Draft<Self, I>, terms: Terms<Self, I>) {
        A::step(isa, &mut draft.0, terms.0);
        B::step(isa, &mut draft.1, terms.1);
    }

    #[inline(always)]
    fn stop<I: Isa>(draft: Draft<Self, I>, (a, b): &Tops<Self>) -> Self::Each<Drafted> {
        (A::stop::<I>(draft.0, a), B::stop::<I>(draft.1, b))
    }

    #[inline(always)]
    fn spill<I: Isa>(isa: I, terms: Terms<Self, I>, parts: &mut [f64], stride: usize) {
        A::spill(isa, terms.0, parts, stride);
        B::spill(isa, terms.1, &mut parts[A::PARTS * stride..], stride);
    }
}
