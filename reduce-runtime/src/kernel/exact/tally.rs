//! One sum in progress, and how it takes in a slab.

use super::accumulator::Accumulator;
use super::kind::Kind;
use super::span::{MAX_TOP, Span};
use super::spilled;
use crate::kernel::operation::two_sum;
use crate::simd::backend::Backend;
use crate::simd::number::Number;
use crate::simd::soft::round_to_odd;

/// The binades by which terms may grow before a guess at their scale fails.
const SLACK: i32 = 2;
/// The first guess, which suits terms from 2^-23 to 2^10.
pub const FIRST_TOP: i32 = 10;

/// What a draft found.
#[derive(Clone, Copy)]
pub struct Drafted {
    /// The span of the terms, if it is known and finite.
    pub span: Option<Span>,
    /// The sum of the extracted level, if there is one.
    pub high: f64,
    /// The sum of the remaining bits.
    pub low: f64,
}

impl Drafted {
    /// The sum of a draft that holds, and of the zero `init`, rounded once.
    #[inline]
    pub fn round<N: Number>(&self, init: f64) -> N {
        let Self { high, low, .. } = *self;
        // Only `low` knows the sign of a zero.
        if high == 0.0 {
            return N::round(init + low);
        }
        let (sum, dropped) = two_sum(high, low);
        N::round(if size_of::<N>() == 8 { sum } else { round_to_odd(sum, dropped) })
    }
}

/// The guess that follows `top`, after terms of this span.
#[inline]
pub fn guess(top: i32, span: Option<Span>) -> i32 {
    span.map_or(top, |span| MAX_TOP.min(span.top + SLACK))
}

/// A sum, with what the last slab suggests about the next. That decides only the speed.
#[derive(Clone)]
pub struct Tally {
    pub sum: Accumulator,
    pub kind: Kind,
    /// The guess at [`Span::top`] that drafts start from.
    pub top: i32,
    /// Whether a draft from that guess would have held.
    pub narrow: bool,
}

impl Tally {
    pub const fn new(kind: Kind, init: f64) -> Self {
        let narrow = !matches!(kind, Kind::F64Product);
        Self { sum: Accumulator::new(init), kind, top: FIRST_TOP, narrow }
    }

    /// Whether 2^64 terms can have this sum.
    pub fn is_in_range(&self) -> bool {
        self.kind.can_sum_to(&self.sum.finite())
    }

    /// Whether a draft over terms of this span is exact.
    #[inline]
    pub fn holds(&self, span: Option<Span>) -> bool {
        self.kind.holds(self.top, span)
    }

    /// Expects more terms of this span.
    pub fn expect(&mut self, span: Option<Span>) {
        self.top = guess(self.top, span);
        self.narrow = self.holds(span);
    }

    /// Adds a draft that holds.
    #[inline]
    pub fn add_drafted(&mut self, drafted: &Drafted) {
        // Only `low` knows the sign of a zero.
        if drafted.high != 0.0 {
            self.sum.add(drafted.high);
        }
        self.sum.add(drafted.low);
    }

    /// Adds the first `len` terms in `parts`, and overwrites them.
    pub fn add_spilled(&mut self, backend: Backend, parts: &mut [f64], len: usize) {
        let span = spilled::add(backend, &mut self.sum, self.kind, parts, len);
        self.expect(span);
    }
}
