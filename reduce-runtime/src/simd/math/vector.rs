//! `exp` and `ln` on any vector. They have no table and fuse nothing, so a CPU without FMA gets
//! the same bits at full speed.

use core::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::constants::Constants;
use crate::simd::isa::{Mask, Real, Vector, own_frame};

/// e^x
#[inline(always)]
pub fn exp<V: Vector>(x: V) -> V {
    own_frame!(x, exponential(x))
}

/// ln x
#[inline(always)]
pub fn ln<V: Vector>(x: V) -> V {
    own_frame!(x, logarithm(x))
}

/// e^x, as 2^n e^r with x = n ln 2 + r.
#[inline(always)]
fn exponential<V: Vector>(x: V) -> V {
    let k = const { Constants::of::<V::Real>() };

    // At the lower limit both scales below are zero, so a masked logit of -∞ gives its zero
    // without the slow path that many CPUs take on underflow. NaN passes through.
    let limit = 2.0 * k.bias * LN_2;
    let x = splat(x, limit).smaller(splat(x, -limit).larger(x));

    // Adding `rounder` leaves n + 2 * bias in the lowest bits.
    let rounder = splat(x, 1.5 * whole(k) + 2.0 * k.bias);
    let biased = x.mul(splat(x, LOG2_E)).add(rounder);
    let n = biased.sub(rounder);

    // `high` is exact. Only the small terms use the rounded `r`.
    let high = x.sub(n.mul(splat(x, k.ln_2_high)));
    let low = n.mul(splat(x, k.ln_2_low));
    let r = high.sub(low);
    let rest = r.mul(r).mul(polynomial(r, k.exp)).sub(low);
    let power = high.add(rest).add(splat(x, 1.0));

    // 2^n in two halves, as it may not be a normal number itself.
    let first = biased.shr(1).shl(k.fraction_bits);
    let second = biased.shl(k.fraction_bits).sub_bits(first);
    power.mul(first).mul(second)
}

/// ln x, as n ln 2 + ln(1 + f) with x = 2^n (1 + f) and 1 + f between √½ and √2.
#[inline(always)]
fn logarithm<V: Vector>(x: V) -> V {
    let k = const { Constants::of::<V::Real>() };
    let (zero, one, whole) = (splat(x, 0.0), splat(x, 1.0), splat(x, whole(k)));
    let (infinity, negative_infinity) = (splat(x, f64::INFINITY), splat(x, f64::NEG_INFINITY));

    let subnormal = x.lt(splat(x, k.min_positive));
    let (normal, bias) = subnormal.rarely(
        (x, whole.add(splat(x, k.bias))),
        #[inline(always)]
        |(x, bias)| {
            let places = V::from_mask(subnormal).and(splat(x, k.fraction_bits as f64));
            (x.mul(V::select(subnormal, whole, one)), bias.add(places))
        },
    );

    // Subtracting the bits of √½ leaves n in the sign and exponent fields, which -∞ masks.
    let exponent = normal.sub_bits(splat(x, FRAC_1_SQRT_2)).and(negative_infinity);
    let f = normal.sub_bits(exponent).sub(one);
    let biased = exponent.add_bits(one).shr(k.fraction_bits).or(whole);
    let n = biased.sub(bias);

    // With s = f / (2 + f), ln(1 + f) = 2 atanh(s) and 2s = f - f²/2 + s f²/2. This leaves the
    // exact f as the largest term, and the rounding of s only in the smallest.
    let s = f.div(f.add(splat(x, 2.0)));
    let half_square = f.mul(f).mul(splat(x, 0.5));
    let odd = s.mul(s).mul(polynomial(s.mul(s), k.ln));
    let small = s.mul(half_square.add(odd)).add(n.mul(splat(x, k.ln_2_low)));
    let log = f.sub(half_square.sub(small)).add(n.mul(splat(x, k.ln_2_high)));

    let log = V::select(x.lt(infinity), log, x).or(V::from_mask(x.lt(zero)));
    V::select(x.eq(zero), negative_infinity, log)
}

/// The power of two from which the type holds only whole numbers.
#[inline(always)]
fn whole(k: &Constants) -> f64 {
    (1u64 << k.fraction_bits) as f64
}

/// `c[0] + c[1] x + c[2] x² + …`
///
/// Taking the higher coefficients in pairs halves the chain of dependent operations. `c[0]` comes
/// last and alone, so that only one rounding is as large as the result's.
#[inline(always)]
fn polynomial<V: Vector>(x: V, c: &[f64]) -> V {
    let square = x.mul(x);
    let mut at = (c.len() - 2) | 1;
    let mut sum = pair(x, c, at);
    while at > 1 {
        at -= 2;
        sum = sum.mul(square).add(pair(x, c, at));
    }
    sum.mul(x).add(splat(x, c[0]))
}

/// `c[at] + c[at + 1] x`, where the last coefficient may be missing.
#[inline(always)]
fn pair<V: Vector>(x: V, c: &[f64], at: usize) -> V {
    let first = splat(x, c[at]);
    if at + 1 < c.len() { splat(x, c[at + 1]).mul(x).add(first) } else { first }
}

#[inline(always)]
fn splat<V: Vector>(proof: V, value: f64) -> V {
    proof.splat(V::Real::from_f64(value))
}
