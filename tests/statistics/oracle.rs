//! The textbook definitions in big integers, rounded by a search among the floats.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};

use crate::Float;

/// Values count in units of 2^-`SCALE`, in which every float and every tie is whole.
const SCALE: i64 = 1075;

/// Infinity counts as the next power of two.
fn units<T: Float>(bits: u64) -> BigInt {
    let (mantissa, exponent) = T::FORMAT.decode(bits);
    BigInt::from(mantissa) << (exponent + SCALE)
}

/// The float nearest to a number of this sign, given how a magnitude compares with the number's.
fn nearest<T: Float>(sign: Sign, compare: impl Fn(BigInt) -> Ordering) -> u64 {
    let (mut below, mut above) = (0, T::FORMAT.infinity());
    while above - below > 1 {
        let middle = u64::midpoint(below, above);
        *(if compare(units::<T>(middle)).is_le() { &mut below } else { &mut above }) = middle;
    }
    let magnitude = match compare((units::<T>(below) + units::<T>(above)) / 2) {
        Ordering::Less => above,
        Ordering::Equal if below % 2 == 1 => above,
        _ => below,
    };
    if sign == Sign::Minus { magnitude | T::FORMAT.sign() } else { magnitude }
}

/// `numerator / denominator` units, or NaN.
fn ratio<T: Float>(numerator: &BigInt, denominator: &BigInt) -> u64 {
    if denominator.sign() != Sign::Plus {
        return T::NAN.bits();
    }
    nearest::<T>(numerator.sign(), |x| (x * denominator).magnitude().cmp(numerator.magnitude()))
}

fn total<T: Float>(xs: &[T]) -> BigInt {
    xs.iter().map(|x| units::<T>(x.bits())).sum()
}

pub fn sum<T: Float>(xs: &[T]) -> u64 {
    ratio::<T>(&total(xs), &1.into())
}

pub fn mean<T: Float>(xs: &[T]) -> u64 {
    ratio::<T>(&total(xs), &xs.len().into())
}

/// The products of the distances from the means.
pub struct Spread {
    /// Their sum in square units, with each distance multiplied by `len` to keep it whole.
    products: BigInt,
    len: usize,
}

impl Spread {
    pub fn new<T: Float>(xs: &[T], ys: &[T]) -> Self {
        let distances = |values: &[T]| {
            let total = total(values);
            values.iter().map(|x| units::<T>(x.bits()) * xs.len() - &total).collect::<Vec<_>>()
        };
        let products = distances(xs).iter().zip(distances(ys)).map(|(x, y)| x * y).sum();
        Self { products, len: xs.len() }
    }

    fn denominator(&self, ddof: u64) -> BigInt {
        (BigInt::from(self.len) - ddof) * self.len * self.len
    }

    pub fn covariance<T: Float>(&self, ddof: u64) -> u64 {
        ratio::<T>(&self.products, &(self.denominator(ddof) << SCALE))
    }

    pub fn root<T: Float>(&self, ddof: u64) -> u64 {
        let denominator = self.denominator(ddof);
        if denominator.sign() != Sign::Plus {
            return T::NAN.bits();
        }
        nearest::<T>(Sign::Plus, |x| (&x * &x * &denominator).cmp(&self.products))
    }
}
