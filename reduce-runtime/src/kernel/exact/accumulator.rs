//! A fixed-point number wide enough for any sum of floats or of their products.

use core::ops::Range;

use crate::simd::number::Number;

/// The exponent of the lowest bit: a multiple of 64 below that of the least product, 2^-2148.
const LOWEST: i32 = -34 * 64;
/// Products stay below 2^2048. Above them is a digit for 2^64 terms, and two for carries.
const DIGITS: usize = 34 + 32 + 3;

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
        let used = self.used.start.min(self.used.end)..self.used.end + 1;
        let mut sum = Finite { negative: false, digits: [0; DIGITS + 1], used };
        let mut carry = 0;
        for digit in self.used.clone() {
            carry += self.digits[digit];
            sum.digits[digit] = carry as u64;
            carry >>= 64;
        }
        sum.digits[self.used.end] = carry as u64;
        if carry < 0 {
            let mut increment = true;
            for digit in &mut sum.digits[sum.used.clone()] {
                (*digit, increment) = (!*digit).overflowing_add(increment.into());
            }
        }
        sum.negative =
            if self.used.is_empty() { self.special.is_sign_negative() } else { carry < 0 };
        sum
    }

    /// The sum, rounded once.
    #[inline]
    pub fn round<N: Number>(&self) -> N {
        N::round(self.to_f64(if size_of::<N>() == 8 { Rounding::Nearest } else { Rounding::Odd }))
    }

    fn to_f64(&self, rounding: Rounding) -> f64 {
        self.not_finite().unwrap_or_else(|| {
            let sum = self.finite();
            let magnitude = sum.round_magnitude(rounding);
            if sum.negative { -magnitude } else { magnitude }
        })
    }

    #[inline]
    fn include(&mut self, digits: Range<usize>) {
        self.used = self.used.start.min(digits.start)..self.used.end.max(digits.end);
    }
}

enum Rounding {
    Nearest,
    /// Towards zero, with the last bit set if any were dropped. Rounding that value to a narrower
    /// type gives what rounding straight to it would.
    Odd,
}

/// A finite sum, with its carries made.
pub struct Finite {
    /// Whether the sum is below zero, or is -0.
    pub negative: bool,
    digits: [u64; DIGITS + 1],
    used: Range<usize>,
}

impl Finite {
    /// The exponent of the highest set bit.
    pub fn top(&self) -> Option<i32> {
        let digit = self.used.clone().rfind(|&digit| self.digits[digit] != 0)?;
        Some(LOWEST + 64 * digit as i32 + self.digits[digit].ilog2() as i32)
    }

    /// The 64 bits of the magnitude from 2^`exponent` up.
    pub fn bits_from(&self, exponent: i32) -> u64 {
        let (digit, shift) = locate(exponent);
        ((u128::from(self.digits[digit + 1]) << 64 | u128::from(self.digits[digit])) >> shift)
            as u64
    }

    fn has_bits_below(&self, exponent: i32) -> bool {
        let (digit, shift) = locate(exponent);
        self.digits[digit] & ((1 << shift) - 1) != 0
            || (self.used.start..digit).any(|digit| self.digits[digit] != 0)
    }

    fn round_magnitude(&self, rounding: Rounding) -> f64 {
        let unit = match self.top() {
            None => return 0.0,
            Some(f64::MAX_EXP..) => return f64::INFINITY,
            Some(top) => (top - 52).max(-1074),
        };
        let bits = self.bits_from(unit - 1);
        let (mantissa, half, sticky) =
            (bits >> 1, bits & 1, u64::from(self.has_bits_below(unit - 1)));
        let mantissa = match rounding {
            Rounding::Nearest => mantissa + (half & (sticky | mantissa)),
            Rounding::Odd => mantissa | half | sticky,
        };
        // The leading bit adds one to the exponent field, and so does a carry out of the mantissa.
        f64::from_bits((((unit + 1074) as u64) << 52) + mantissa)
    }
}

/// The digit that holds 2^`exponent`, and the place within it.
#[inline]
fn locate(exponent: i32) -> (usize, u32) {
    let place = (exponent - LOWEST) as u32;
    (place as usize / 64, place % 64)
}

/// A finite `x` as `mantissa * 2^exponent`.
#[inline]
fn decompose(x: f64) -> (i64, i32) {
    let magnitude = x.abs().to_bits() as i64;
    let binade = (magnitude >> 52).max(1) - 1;
    let mantissa = magnitude - (binade << 52);
    (if x.is_sign_negative() { -mantissa } else { mantissa }, binade as i32 - 1074)
}
