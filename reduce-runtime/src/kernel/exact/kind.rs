//! The types of term, and what follows from each.

use core::ops::Range;

use super::finite::Finite;
use super::span::{LEVEL_BITS, PLAIN_BITS, Span};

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
