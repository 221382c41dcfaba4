//! The four kinds of term, and the vector steps that each takes.

use super::kind::Kind;
use super::span::{self, Extremes, Span};
use super::tally::Drafted;
use crate::kernel::bundle::{Bundle, Vectors};
use crate::simd::isa::{Isa, Vector};

/// The term of an exact sum: a float, or the factors of an unrounded product.
pub trait Summand: Bundle {
    const KIND: Kind;
    /// A term that is -0, and so changes no sum.
    const PADDING: Self;
    /// The extremes of a slab, and running sums that are exact if those are close enough.
    type Draft: Bundle;

    /// The draft of no terms. `top` is a guess at the slab's [`Span::top`].
    fn start(top: i32) -> Self::Draft;
    /// Takes in a vector of terms.
    fn step<I: Isa>(isa: I, draft: &mut Draft<Self, I>, terms: Vectors<Self, I>);
    /// Folds the lanes.
    fn stop<I: Isa>(draft: Draft<Self, I>, top: i32) -> Drafted;
    /// Writes a vector of terms, exactly, to the start of each of its [`Kind::parts`].
    fn spill<I: Isa>(isa: I, terms: Vectors<Self, I>, parts: &mut [f64], stride: usize);
}

type Draft<T, I> = Vectors<<T as Summand>::Draft, I>;

/// An `f64` has so many bits to spare that one level will do.
impl Summand for f32 {
    const KIND: Kind = Kind::F32;
    const PADDING: f32 = -0.0;
    type Draft = (Extremes<f32>, (f64, f64));

    #[inline(always)]
    fn start(_: i32) -> Self::Draft {
        (span::no_extremes(), (-0.0, -0.0))
    }

    #[inline(always)]
    fn step<I: Isa>(isa: I, (extremes, sums): &mut Draft<Self, I>, terms: I::F32) {
        span::track(extremes, terms);
        // Two sums take turns, to hide the latency of an addition.
        *sums = (sums.1, sums.0.add(isa.widen(terms)));
    }

    #[inline(always)]
    fn stop<I: Isa>((extremes, sums): Draft<Self, I>, _: i32) -> Drafted {
        let span = Span::of_f32(span::lane_extremes(extremes));
        Drafted { span, high: 0.0, low: span::lane_sum(sums.0.add(sums.1)) }
    }

    #[inline(always)]
    fn spill<I: Isa>(isa: I, terms: I::F32, parts: &mut [f64], _: usize) {
        isa.widen(terms).store(parts);
    }
}

impl Summand for f64 {
    const KIND: Kind = Kind::F64;
    const PADDING: f64 = -0.0;
    type Draft = (Extremes<f64>, (f64, f64));

    #[inline(always)]
    fn start(top: i32) -> Self::Draft {
        (span::no_extremes(), (span::offset(top), -0.0))
    }

    #[inline(always)]
    fn step<I: Isa>(_: I, (extremes, (high, low)): &mut Draft<Self, I>, terms: I::F64) {
        *low = low.add(span::extract(high, terms));
        span::track(extremes, terms);
    }

    #[inline(always)]
    fn stop<I: Isa>(draft: Draft<Self, I>, top: i32) -> Drafted {
        stop_levels::<I>(draft, top, Self::KIND)
    }

    #[inline(always)]
    fn spill<I: Isa>(_: I, terms: I::F64, parts: &mut [f64], _: usize) {
        terms.store(parts);
    }
}

#[inline(always)]
fn stop_levels<I: Isa>((extremes, (high, low)): Draft<f64, I>, top: i32, kind: Kind) -> Drafted {
    Drafted {
        span: Span::of_f64(span::lane_extremes(extremes), kind.precision()),
        high: span::lane_sum(high.sub(high.splat(span::offset(top)))),
        low: span::lane_sum(low),
    }
}

/// An `f64` holds any product of two `f32` exactly.
impl Summand for (f32, f32) {
    const KIND: Kind = Kind::F32Product;
    const PADDING: Self = (-0.0, 0.0);
    type Draft = <f64 as Summand>::Draft;

    #[inline(always)]
    fn start(top: i32) -> Self::Draft {
        f64::start(top)
    }

    #[inline(always)]
    fn step<I: Isa>(isa: I, draft: &mut Draft<Self, I>, (a, b): Vectors<Self, I>) {
        f64::step(isa, draft, isa.widen(a).mul(isa.widen(b)));
    }

    #[inline(always)]
    fn stop<I: Isa>(draft: Draft<Self, I>, top: i32) -> Drafted {
        stop_levels::<I>(draft, top, Self::KIND)
    }

    #[inline(always)]
    fn spill<I: Isa>(isa: I, (a, b): Vectors<Self, I>, parts: &mut [f64], _: usize) {
        isa.widen(a).mul(isa.widen(b)).store(parts);
    }
}

/// These products need more levels than there are registers, so their drafts never hold.
impl Summand for (f64, f64) {
    const KIND: Kind = Kind::F64Product;
    const PADDING: Self = (-0.0, 0.0);
    type Draft = ();

    #[inline(always)]
    fn start(_: i32) {}

    #[inline(always)]
    fn step<I: Isa>(_: I, (): &mut (), _: Vectors<Self, I>) {}

    #[inline(always)]
    fn stop<I: Isa>((): (), _: i32) -> Drafted {
        Drafted { span: None, high: 0.0, low: 0.0 }
    }

    #[inline(always)]
    fn spill<I: Isa>(_: I, (a, b): Vectors<Self, I>, parts: &mut [f64], stride: usize) {
        a.store(parts);
        b.store(&mut parts[stride..]);
    }
}
