//! The true sum, in big integers.

use std::collections::BTreeMap;

use num_bigint::{BigInt, Sign};

use super::rounding::Dyadic;
use crate::Float;

/// The sum of the unrounded products, rounded once to `float`.
pub(super) fn dot(factors: impl Iterator<Item = (f64, f64)>, float: Float) -> f64 {
    let mut by_exponent = BTreeMap::<i32, BigInt>::new();
    let mut not_finite = 0.0;
    let mut all_negative = true;
    for (a, b) in factors {
        if a.is_finite() && b.is_finite() {
            let Dyadic { negative, mantissa, exponent } = Dyadic::product(a, b);
            all_negative &= negative;
            *by_exponent.entry(exponent).or_default() +=
                if negative { -(mantissa as i128) } else { mantissa as i128 };
        } else {
            not_finite += a * b;
        }
    }
    if not_finite != 0.0 {
        return not_finite;
    }

    let lowest = by_exponent.keys().next().copied().unwrap_or(0);
    let sum: BigInt = by_exponent.into_iter().map(|(at, part)| part << (at - lowest)).sum();
    // The top 64 bits and a sticky bit round as the whole does.
    let dropped = sum.bits().saturating_sub(64);
    let top = (sum.magnitude() >> dropped).iter_u64_digits().next().unwrap_or(0);
    let sticky = sum.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let sum = Dyadic {
        negative: sum.sign() == Sign::Minus || all_negative,
        mantissa: (top | u64::from(sticky)).into(),
        exponent: lowest + dropped as i32,
    };
    sum.round(float)
}
