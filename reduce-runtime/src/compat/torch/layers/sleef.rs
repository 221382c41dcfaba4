//! `exp` and `ln` with the bits of SLEEF's 1-ULP functions, which PyTorch's softmax calls, on the
//! arguments that a softmax can have.

use core::f64::consts::{LN_2, LOG2_E};

use crate::simd::isa::{Real, Vector};

/// The coefficients of (e^r - 1 - r) / r², from the highest.
const EXP_F32: [f64; 6] = [0.00019852762, 0.0013930436, 0.008333361, 0.041666485, 0.16666667, 0.5];
/// The coefficients of (e^r - 1 - r - r²/2) / r³, from the lowest.
const EXP_F64: [[f64; 2]; 5] = [
    [0.1666666666666669, 0.041666666666666026],
    [0.008333333333314938, 0.0013888888889144978],
    [0.00019841269898558658, 2.4801586874796863e-5],
    [2.7557234020253882e-6, 2.755762628169491e-7],
    [2.511210703042288e-8, 2.0812763782371645e-9],
];
/// The coefficients of 2 (atanh z - z) / z³ in z², from the highest.
const LN_F32: [f64; 3] = [0.3027295, 0.39961082, 0.6666695];
/// The same, from the lowest, and the highest apart.
const LN_F64: ([[f64; 2]; 3], f64) = (
    [
        [0.6666666666667334, 0.3999999999635252],
        [0.28571429327942993, 0.222221451983938],
        [0.1818605932937786, 0.15256290510034287],
    ],
    0.15320769885027014,
);

/// What else differs between the two types.
struct Format {
    fraction_bits: u32,
    bias: f64,
    /// ln 2, as a part that multiplies exactly and the rest.
    ln_2: [f64; 2],
    /// What `LN_2` loses in this type.
    ln_2_error: f64,
}

impl Format {
    const F32: Self = Self {
        fraction_bits: 23,
        bias: 127.0,
        ln_2: [0.69314575, 1.4286068e-6],
        ln_2_error: -1.9046542e-9,
    };
    const F64: Self = Self {
        fraction_bits: 52,
        bias: 1023.0,
        ln_2: [0.693147180559663, 2.8235290563031577e-13],
        ln_2_error: 2.3190468138462996e-17,
    };

    const fn of<V: Vector>() -> Self {
        if is_f32::<V>() { Self::F32 } else { Self::F64 }
    }

    /// The power of two from which the type holds only whole numbers.
    #[inline(always)]
    const fn whole(&self) -> f64 {
        (1u64 << self.fraction_bits) as f64
    }
}

/// e^x, for `x` up to zero or NaN, as 2^n e^r with x = n ln 2 + r.
#[inline(always)]
pub fn exp<V: Vector>(x: V) -> V {
    let format = const { Format::of::<V>() };
    let one = splat(x, 1.0);

    // At this limit both scales below are zero, so a mask of -∞ takes no slow underflow.
    let x = splat(x, -2.0 * format.bias * LN_2).larger(x);
    // Adding `rounder` leaves n + 2 * bias in the lowest bits.
    let rounder = splat(x, 1.5 * format.whole() + 2.0 * format.bias);
    let biased = x.mul(splat(x, LOG2_E)).add(rounder);
    let n = biased.sub(rounder);
    let r = n.mul_add(splat(x, -format.ln_2[1]), n.mul_add(splat(x, -format.ln_2[0]), x));

    let square = r.mul(r);
    let power = if const { is_f32::<V>() } {
        one.add(square.mul_add(horner(r, &EXP_F32), r))
    } else {
        let fourth = square.mul(square);
        let low = pair(r, EXP_F64[1]).mul_add(square, pair(r, EXP_F64[0]));
        let high = pair(r, EXP_F64[3]).mul_add(square, pair(r, EXP_F64[2]));
        let rest = pair(r, EXP_F64[4]).mul_add(fourth.mul(fourth), high.mul_add(fourth, low));
        rest.mul_add(r, splat(x, 0.5)).mul_add(r, one).mul_add(r, one)
    };

    // 2^n in two halves, as it may not be a normal number itself.
    let first = biased.shr(1).shl(format.fraction_bits);
    let second = biased.shl(format.fraction_bits).sub_bits(first);
    power.mul(first).mul(second)
}

/// ln x, for `x` from one up or NaN, as n ln 2 + 2 atanh z with x = 2^n m and z = (m - 1) / (m + 1).
#[inline(always)]
pub fn ln<V: Vector>(x: V) -> V {
    let format = const { Format::of::<V>() };
    let (one, whole, infinity) = (splat(x, 1.0), splat(x, format.whole()), splat(x, f64::INFINITY));

    let power = x.mul(splat(x, 4.0 / 3.0)).and(infinity);
    let n = power.shr(format.fraction_bits).or(whole).sub(whole.add(splat(x, format.bias)));
    let m = x.sub_bits(power).add_bits(one);

    let (above, below) = (m.sub(one), m.add(one));
    let inverse = one.div(below);
    let z = above.mul(inverse);
    let below_error = m.sub(below.sub(one));
    let inverse_error = below_error.neg().mul_add(inverse, below.neg().mul_add(inverse, one));
    let z_error = z.mul_add(inverse_error, above.mul_add(inverse, z.neg()));

    let square = z.mul(z);
    let series = if const { is_f32::<V>() } {
        horner(square, &LN_F32)
    } else {
        let (fourth, (pairs, highest)) = (square.mul(square), LN_F64);
        let low = pair(square, pairs[1]).mul_add(fourth, pair(square, pairs[0]));
        let high = splat(x, highest).mul_add(fourth, pair(square, pairs[2]));
        high.mul_add(fourth.mul(fourth), low)
    };

    // The three terms are added from the largest, and their errors on the side.
    let terms = [splat(x, LN_2).mul(n), z.add(z), square.mul(z).mul(series)];
    let first_error =
        splat(x, format.ln_2_error).mul_add(n, splat(x, LN_2).mul_add(n, terms[0].neg()));
    let two = terms[0].add(terms[1]);
    let error = terms[0].sub(two).add(terms[1]).add(first_error).add(z_error.add(z_error));
    let three = two.add(terms[2]);
    let log = three.add(two.sub(three).add(terms[2]).add(error));
    V::select(x.lt(infinity), log, x)
}

const fn is_f32<V: Vector>() -> bool {
    size_of::<V::Real>() == 4
}

#[inline(always)]
fn horner<V: Vector>(x: V, from_highest: &[f64]) -> V {
    let mut sum = splat(x, from_highest[0]);
    for &coefficient in &from_highest[1..] {
        sum = sum.mul_add(x, splat(x, coefficient));
    }
    sum
}

#[inline(always)]
fn pair<V: Vector>(x: V, [constant, slope]: [f64; 2]) -> V {
    x.mul_add(splat(x, slope), splat(x, constant))
}

#[inline(always)]
fn splat<V: Vector>(proof: V, value: f64) -> V {
    proof.splat(V::Real::from_f64(value))
}
