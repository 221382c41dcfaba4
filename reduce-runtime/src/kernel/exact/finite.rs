//! A finite sum once its carries are made, and the steps from there to a float.
//!
//! Steps that cannot be exact round *to odd*: towards zero, with the last bit set if any were
//! dropped. Such a value lies on the same side of every coarser boundary as the true one, so only
//! the last rounding shows.

use core::ops::Range;

use crate::simd::number::Number;

/// The exponent of the lowest bit: a multiple of 64 below that of the least product, 2^-2148.
const LOWEST: i32 = -34 * 64;
/// The product of two sums of 2^64 floats stays below 2^2176. Above it are two digits for carries.
pub const DIGITS: usize = 34 + 34 + 2;

/// The digit that holds 2^`exponent`, and the place within it.
#[inline]
pub fn locate(exponent: i32) -> (usize, u32) {
    let place = (exponent - LOWEST) as u32;
    (place as usize / 64, place % 64)
}

#[inline]
fn exponent_of(digit: usize) -> i32 {
    LOWEST + 64 * digit as i32
}

/// A sign and a magnitude in fixed point.
#[derive(Clone)]
pub struct Finite {
    /// Whether the number is below zero, or is -0.
    pub negative: bool,
    /// Digits in base 2^64.
    digits: [u64; DIGITS + 1],
    /// All other digits are zero.
    used: Range<usize>,
}

enum Rounding {
    Nearest,
    Odd,
}

impl Finite {
    /// The number that has these `used` digits before their carries.
    #[inline(always)]
    pub fn carried(digits: &[i128; DIGITS], used: Range<usize>, is_negative_zero: bool) -> Self {
        let with_carry = used.start.min(used.end)..used.end + 1;
        let mut sum = Self { negative: false, digits: [0; DIGITS + 1], used: with_carry };
        let mut carry = 0;
        for digit in used.clone() {
            carry += digits[digit];
            sum.digits[digit] = carry as u64;
            carry >>= 64;
        }
        sum.digits[used.end] = carry as u64;
        if carry < 0 {
            let mut increment = true;
            for digit in &mut sum.digits[sum.used.clone()] {
                (*digit, increment) = (!*digit).overflowing_add(increment.into());
            }
        }
        sum.negative = carry < 0 || is_negative_zero;
        sum
    }

    /// `value * 2^exponent`
    pub fn scaled(value: u64, exponent: i32) -> Self {
        let (digit, shift) = locate(exponent);
        let shifted = u128::from(value) << shift;
        let mut digits = [0; DIGITS + 1];
        (digits[digit], digits[digit + 1]) = (shifted as u64, (shifted >> 64) as u64);
        Self { negative: false, digits, used: digit..digit + 2 }
    }

    /// The digits that are not zero, lowest first, each with the exponent of its lowest bit.
    #[inline]
    pub fn digits(&self) -> impl DoubleEndedIterator<Item = (u64, i32)> {
        let used = self.used.clone().map(|digit| (self.digits[digit], exponent_of(digit)));
        used.filter(|&(digit, _)| digit != 0)
    }

    /// The exponent of the highest set bit.
    pub fn top(&self) -> Option<i32> {
        self.digits().next_back().map(|(digit, exponent)| exponent + digit.ilog2() as i32)
    }

    /// The 64 bits of the magnitude from 2^`exponent` up.
    pub fn bits_from(&self, exponent: i32) -> u64 {
        let (digit, shift) = locate(exponent);
        ((u128::from(self.digits[digit + 1]) << 64 | u128::from(self.digits[digit])) >> shift)
            as u64
    }

    /// Divides by each of `divisors`, none of which is zero. Rounds to odd, at more than 64 bits
    /// for each divisor or at the lowest bit.
    #[inline]
    pub fn divide<const N: usize>(&mut self, divisors: [u64; N]) {
        let Some((highest, _)) = self.top().map(locate) else { return };
        let lowest = highest.saturating_sub(2 * N);
        let mut is_inexact = self.has_bits_below(exponent_of(lowest));
        self.digits[self.used.start.min(lowest)..lowest].fill(0);
        self.used = lowest..highest + 1;
        for divisor in divisors.map(u128::from) {
            let mut remainder = 0;
            for digit in self.digits[self.used.clone()].iter_mut().rev() {
                let dividend = remainder << 64 | u128::from(*digit);
                *digit = (dividend / divisor) as u64;
                remainder = dividend - u128::from(*digit) * divisor;
            }
            is_inexact |= remainder != 0;
        }
        self.digits[lowest] |= u64::from(is_inexact);
    }

    /// The square root of the magnitude. Rounds to odd, at 64 bits or at half the lowest exponent.
    pub fn sqrt(&self) -> Self {
        let exponent = self.top().map_or(0, |top| (top - 126).max(LOWEST) & !1);
        let [high, low] = [exponent + 64, exponent].map(|from| u128::from(self.bits_from(from)));
        let square = high << 64 | low;
        let root = square.isqrt();
        let is_inexact = root * root != square || self.has_bits_below(exponent);
        Self::scaled(root as u64 | u64::from(is_inexact), exponent / 2)
    }

    /// The nearest `N`.
    #[inline]
    pub fn round<N: Number>(&self) -> N {
        let rounding = if size_of::<N>() == 8 { Rounding::Nearest } else { Rounding::Odd };
        let magnitude = self.round_magnitude(rounding);
        N::round(if self.negative { -magnitude } else { magnitude })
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

impl PartialEq for Finite {
    fn eq(&self, other: &Self) -> bool {
        self.negative == other.negative && self.digits == other.digits
    }
}
