//! A fixed-point number wide enough for any sum of floats or of their products.

use core::ops::Range;

use super::finite::{DIGITS, Finite, locate};
use crate::simd::number::Number;

/// The true sum of the terms so far.
#[derive(Clone)]
pub struct Accumulator {
    /// Digits in base 2^64. Each has room for 2^62 additions, so carries wait until it is read.
    digits: [i128; DIGITS],
    /// The digits that terms have reached. If there are any, a sum of zero is +0.
    used: Range<usize>,
    /// The IEEE sum of `init` and the terms that are zero, infinite or NaN. No order can change it.
    special: f64,
}

impl Accumulator {
    /// The empty sum, which is the zero `init`.
    pub const fn new(init: f64) -> Self {
        Self { digits: [0; DIGITS], used: Range { start: DIGITS, end: 0 }, special: init }
    }

    /// Adds `x`.
    #[inline]
    pub fn add(&mut self, x: f64) {
        if x.is_finite() && x != 0.0 {
            let (mantissa, exponent) = decompose(x);
            self.add_scaled(mantissa, exponent);
        } else {
            self.special += x;
        }
    }

    /// Adds `a * b`, unrounded.
    #[inline]
    pub fn add_product(&mut self, a: f64, b: f64) {
        if a.is_finite() && b.is_finite() && a != 0.0 && b != 0.0 {
            let ((a, a_exponent), (b, b_exponent)) = (decompose(a), decompose(b));
            self.add_wide(i128::from(a) * i128::from(b), a_exponent + b_exponent);
        } else {
            self.special += a * b;
        }
    }

    /// Adds `value * 2^exponent`, where a zero counts as +0.
    #[inline]
    pub fn add_scaled(&mut self, value: i64, exponent: i32) {
        let (digit, shift) = locate(exponent);
        let shifted = i128::from(value) << shift;
        self.digits[digit] += i128::from(shifted as u64);
        self.digits[digit + 1] += shifted >> 64;
        self.include(digit..digit + 2);
    }

    /// As [`Self::add_scaled`], for a value of up to 126 bits.
    #[inline]
    pub fn add_wide(&mut self, value: i128, exponent: i32) {
        self.add_scaled(value as i64 & i64::MAX, exponent);
        self.add_scaled((value >> 63) as i64, exponent + 63);
    }

    /// Adds `a * b`, unrounded.
    pub fn add_long_product(&mut self, a: &Finite, b: &Finite) {
        let sign = if a.negative == b.negative { 1 } else { -1 };
        for (a, a_exponent) in a.digits() {
            for (b, b_exponent) in b.digits() {
                let product = u128::from(a) * u128::from(b);
                let (digit, _) = locate(a_exponent + b_exponent);
                self.digits[digit] += sign * i128::from(product as u64);
                self.digits[digit + 1] += sign * (product >> 64) as i128;
                self.include(digit..digit + 2);
            }
        }
    }

    /// Adds another sum.
    pub fn merge(&mut self, other: &Self) {
        self.include(other.used.clone());
        self.special += other.special;
        // Carrying gives the digits back their room, which repeated merges would use up.
        let mut carry = 0;
        for digit in self.used.clone() {
            carry += self.digits[digit] + other.digits[digit];
            self.digits[digit] = i128::from(carry as i64);
            carry = (carry - self.digits[digit]) >> 64;
        }
        if carry != 0 {
            self.digits[self.used.end] = carry;
            self.used.end += 1;
        }
    }

    /// The sum, if it is infinite or NaN.
    #[inline]
    pub fn not_finite(&self) -> Option<f64> {
        (self.special != 0.0).then_some(self.special)
    }

    /// The sum of the finite terms.
    #[inline(always)]
    pub fn finite(&self) -> Finite {
        let is_negative_zero = self.used.is_empty() && self.special.is_sign_negative();
        Finite::carried(&self.digits, self.used.clone(), is_negative_zero)
    }

    /// The sum, rounded once.
    #[inline]
    pub fn round<N: Number>(&self) -> N {
        self.not_finite().map_or_else(|| self.finite().round(), N::round)
    }

    #[inline]
    fn include(&mut self, digits: Range<usize>) {
        self.used = self.used.start.min(digits.start)..self.used.end.max(digits.end);
    }
}

/// A finite `x` as `mantissa * 2^exponent`.
#[inline]
fn decompose(x: f64) -> (i64, i32) {
    let magnitude = x.abs().to_bits() as i64;
    let binade = (magnitude >> 52).max(1) - 1;
    let mantissa = magnitude - (binade << 52);
    (if x.is_sign_negative() { -mantissa } else { mantissa }, binade as i32 - 1074)
}
