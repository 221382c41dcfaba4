//! True sums in big integers, and terms to try them on.

use num_bigint::{BigInt, Sign};
use rand::Rng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

/// A binary format. The oracle counts in units of the least product, 2^-2148.
#[derive(Clone, Copy)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
}

pub const F16: Format = Format { exponent_bits: 5, fraction_bits: 10 };
pub const BF16: Format = Format { exponent_bits: 8, fraction_bits: 7 };
pub const F32: Format = Format { exponent_bits: 8, fraction_bits: 23 };
pub const F64: Format = Format { exponent_bits: 11, fraction_bits: 52 };

impl Format {
    pub fn sign(self) -> u64 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    pub fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    /// The exponent field of the largest finite value.
    pub fn top(self) -> u64 {
        (1 << self.exponent_bits) - 2
    }

    /// The mantissa and exponent of `bits`, with infinity as the next power of two.
    pub fn decode(self, bits: u64) -> (i128, i64) {
        let field = (bits & (self.sign() - 1)) >> self.fraction_bits;
        let mantissa = bits & ((1 << self.fraction_bits) - 1) | field.min(1) << self.fraction_bits;
        let exponent =
            (field.max(1) as i64) - (self.top() / 2) as i64 - i64::from(self.fraction_bits);
        (i128::from(mantissa) * if bits & self.sign() == 0 { 1 } else { -1 }, exponent)
    }

    pub fn value(self, bits: u64) -> BigInt {
        let (mantissa, exponent) = self.decode(bits);
        BigInt::from(mantissa) << (exponent + 2148)
    }

    /// The bits nearest to `sum`, by bisection.
    pub fn nearest(self, sum: &BigInt) -> u64 {
        let magnitude = BigInt::from(sum.magnitude().clone());
        let (mut below, mut above) = (0, self.infinity());
        while above - below > 1 {
            let middle = u64::midpoint(below, above);
            *(if self.value(middle) <= magnitude { &mut below } else { &mut above }) = middle;
        }
        let (twice, tie) = (magnitude * 2, self.value(below) + self.value(above));
        let bits = if twice > tie || (twice == tie && below % 2 == 1) { above } else { below };
        if sum.sign() == Sign::Minus { bits | self.sign() } else { bits }
    }

    pub fn sum(self, xs: &[u64]) -> u64 {
        self.nearest(&xs.iter().map(|&x| self.value(x)).sum())
    }

    pub fn dot(self, a: &[u64], b: &[u64]) -> u64 {
        self.nearest(&a.iter().zip(b).map(|(&a, &b)| product(self.decode(a), self.decode(b))).sum())
    }

    /// Finite values whose exponent fields span `binades`, at the bottom of the range, at the top
    /// or between.
    pub fn random(self, rng: &mut ChaCha8Rng, len: usize, binades: u64) -> Vec<u64> {
        let room = self.top().saturating_sub(binades);
        let low = [0, room, room / 2, rng.random_range(0..=room)][rng.random_range(0..4)];
        let fields = low..=self.top().min(low + binades);
        let value = |_| {
            let bits = rng.random::<u64>() & (self.sign() | ((1 << self.fraction_bits) - 1));
            bits | rng.random_range(fields.clone()) << self.fraction_bits
        };
        (0..len).map(value).collect()
    }

    /// Pairs of factors. Unless `cancel` is false, all but the least few have an opposite, so that
    /// an error in any bit shows in the result.
    pub fn terms(
        self,
        rng: &mut ChaCha8Rng,
        len: usize,
        binades: u64,
        cancel: bool,
    ) -> [Vec<u64>; 2] {
        let (a, b) = (self.random(rng, len, binades), self.random(rng, len, binades / 4));
        let mut terms: Vec<_> = a.into_iter().zip(b).collect();
        if cancel {
            terms.sort_by_key(|term| term.0 & !self.sign());
            for i in (2..len).step_by(2) {
                terms[i] = (terms[i - 1].0 ^ self.sign(), terms[i - 1].1);
            }
            if len > 2 && len.is_multiple_of(2) {
                terms[len - 1].0 = 0;
            }
            terms.shuffle(rng);
        }
        <(Vec<_>, Vec<_>)>::into(terms.into_iter().unzip())
    }
}

pub fn product(a: (i128, i64), b: (i128, i64)) -> BigInt {
    BigInt::from(a.0 * b.0) << (a.1 + b.1 + 2148)
}

pub fn f32s(bits: &[u64]) -> Vec<f32> {
    bits.iter().map(|&bits| f32::from_bits(bits as u32)).collect()
}

pub fn f64s(bits: &[u64]) -> Vec<f64> {
    bits.iter().map(|&bits| f64::from_bits(bits)).collect()
}

/// 2^`exponent`
pub fn two(exponent: i32) -> f64 {
    f64::from_bits(F64.nearest(&(BigInt::from(1) << (exponent + 2148))))
}
