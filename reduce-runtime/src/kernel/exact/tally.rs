//! One sum in progress, and how it takes in a block.

use core::ops::Range;

use super::accumulator::Accumulator;
use super::finite::Finite;
use super::span::{LEVEL_BITS, MAX_TOP, PLAIN_BITS, Span};
use super::spilled;
use crate::kernel::operation::two_sum;
use crate::simd::backend::Backend;
use crate::simd::number::Number;
use crate::simd::soft::round_to_odd;

/// The binades by which terms may grow before a guess at their scale fails.
const SLACK: i32 = 2;
/// The first guess, which suits terms from 2^-23 to 2^10.
pub const FIRST_TOP: i32 = 10;

/// The type of a term.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    F32,
    F64,
    F32Product,
    F64Product,
}

impl Kind {
    /// The `f64` values that a term is spilled as.
    pub const fn parts(self) -> usize {
        if matches!(self, Self::F64Product) { 2 } else { 1 }
    }

    /// The exponents of the bits that a sum of up to 2^64 terms can have.
    pub const fn exponents(self) -> Range<i32> {
        match self {
            Self::F32 => -149..128 + 64,
            Self::F64 => -1074..1024 + 64,
            Self::F32Product => -298..256 + 64,
            Self::F64Product => -2148..2048 + 64,
        }
    }

    /// Whether 2^64 terms can have this sum.
    pub fn can_sum_to(self, sum: &Finite) -> bool {
        sum.top().is_none_or(|top| top < self.exponents().end)
    }

    /// Whether a draft from the guess `top` is exact over terms of this span.
    #[inline]
    pub fn holds(self, top: i32, span: Option<Span>) -> bool {
        span.is_some_and(|span| match self {
            Self::F32 => span.bits() <= PLAIN_BITS,
            Self::F64 | Self::F32Product => {
                span.top <= top && top - span.unit <= LEVEL_BITS + PLAIN_BITS
            }
            Self::F64Product => false,
        })
    }

    /// The significant bits of each part.
    pub const fn precision(self) -> i32 {
        match self {
            Self::F32 => 24,
            Self::F32Product => 48,
            Self::F64 | Self::F64Product => 53,
        }
    }
}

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

/// A sum, with what the last block suggests about the next. That decides only the speed.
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
