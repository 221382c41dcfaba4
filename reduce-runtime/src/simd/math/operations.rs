//! The operations of a term that are built from simpler ones. Each has this one definition on
//! every backend.

use crate::simd::isa::{Real, Vector};

#[inline(always)]
fn constant<V: Vector>(like: V, value: f64) -> V {
    like.splat(Real::from_f64(value))
}

/// `x.clamp(low, high)`, for bounds that are in order. NaN stays NaN.
#[inline(always)]
pub fn clamp<V: Vector>(x: V, low: V, high: V) -> V {
    high.smaller(low.larger(x))
}

/// `1 / x`
#[inline(always)]
pub fn recip<V: Vector>(x: V) -> V {
    constant(x, 1.0).div(x)
}

/// Squares and multiplies from the lowest bit of `power`, and takes the reciprocal if it is negative.
#[inline(always)]
pub fn powi<V: Vector>(mut x: V, power: i32) -> V {
    let (mut product, mut bits) = (constant(x, 1.0), power.unsigned_abs());
    while bits != 0 {
        if bits & 1 == 1 {
            product = product.mul(x);
        }
        (x, bits) = (x.mul(x), bits >> 1);
    }
    if power < 0 { recip(product) } else { product }
}

/// `x` with the sign of `sign`.
#[inline(always)]
pub fn copysign<V: Vector>(x: V, sign: V) -> V {
    x.abs().or(sign.and(sign.splat(Real::NEG_ZERO)))
}

/// 1 with the sign of `x`, or NaN.
#[inline(always)]
pub fn signum<V: Vector>(x: V) -> V {
    V::select(x.nans(), x.splat(Real::NAN), copysign(constant(x, 1.0), x))
}

/// The nearest whole number, with a tie away from zero.
#[inline(always)]
pub fn round<V: Vector>(x: V) -> V {
    // The fraction is exact. For an infinity it is NaN, which fails the comparison.
    let whole = x.trunc();
    let goes_up = constant(x, 0.5).le(x.sub(whole).abs());
    V::select(goes_up, whole.add(copysign(constant(x, 1.0), x)), whole)
}

/// `x` times the standard library's constant.
#[inline(always)]
pub fn to_degrees<V: Vector>(x: V) -> V {
    let is_narrow = size_of::<V::Real>() == size_of::<f32>();
    x.mul(constant(x, if is_narrow { 1f32.to_degrees().into() } else { 1f64.to_degrees() }))
}

/// `x` times the standard library's constant.
#[inline(always)]
pub fn to_radians<V: Vector>(x: V) -> V {
    let is_narrow = size_of::<V::Real>() == size_of::<f32>();
    x.mul(constant(x, if is_narrow { 1f32.to_radians().into() } else { 1f64.to_radians() }))
}

/// The mask of lanes that are neither infinite nor NaN.
#[inline(always)]
pub fn is_finite<V: Vector>(x: V) -> V::Mask {
    x.abs().lt(x.splat(Real::INFINITY))
}

/// The mask of infinite lanes.
#[inline(always)]
pub fn is_infinite<V: Vector>(x: V) -> V::Mask {
    x.abs().eq(x.splat(Real::INFINITY))
}
