//! Correctly rounded operations that the platform may lack or get wrong.
//!
//! Without FMA hardware, `f32::mul_add` misrounds some subnormal results. Without `std` there is
//! no square root.

/// `a * b + c`, rounded once.
#[inline]
pub fn mul_add_f32(a: f32, b: f32, c: f32) -> f32 {
    // The product is exact in f64, and the two-sum recovers what the addition drops.
    let (product, c) = (f64::from(a) * f64::from(b), f64::from(c));
    let sum = product + c;
    let from_c = sum - product;
    let dropped = (product - (sum - from_c)) + (c - from_c);
    round_to_odd(sum, dropped) as f32
}

/// `sum + dropped` rounded to odd, where `sum` is that rounded to nearest. A second rounding, to a
/// narrower type, is then harmless (Boldo and Melquiond, 2008).
#[inline]
pub fn round_to_odd(sum: f64, dropped: f64) -> f64 {
    if !sum.is_finite() || dropped == 0.0 {
        return sum;
    }
    let overshot = (dropped < 0.0) != (sum < 0.0);
    f64::from_bits((sum.to_bits() - u64::from(overshot)) | 1)
}

/// `a * b + c`, rounded once.
pub fn mul_add_f64(a: f64, b: f64, c: f64) -> f64 {
    if a == 0.0 || b == 0.0 || !a.is_finite() || !b.is_finite() {
        return a * b + c;
    }
    if !c.is_finite() {
        return c;
    }
    if c == 0.0 {
        return a * b;
    }
    let (a, b, c) = (Scaled::of(a), Scaled::of(b), Scaled::of(c));
    let product = Scaled {
        negative: a.negative != b.negative,
        digits: a.digits * b.digits,
        exponent: a.exponent + b.exponent,
    };
    // With both tops at bit 125, at least 20 low bits are clear. A shift therefore drops bits
    // only where at most one leading bit can cancel, and one sticky bit can stand for them.
    let (product, c) = (product.with_top_at(125), c.with_top_at(125));
    let product_leads = (product.exponent, product.digits) >= (c.exponent, c.digits);
    let (large, small) = if product_leads { (product, c) } else { (c, product) };
    let aligned = shift_sticky(small.digits, (large.exponent - small.exponent).unsigned_abs());
    let same_sign = large.negative == small.negative;
    let digits = if same_sign { large.digits + aligned } else { large.digits - aligned };
    if digits == 0 { 0.0 } else { Scaled { digits, ..large }.round() }
}

/// The square root.
#[inline]
pub fn sqrt_f32(x: f32) -> f32 {
    // f64 has over twice the digits, so rounding twice gives the same root.
    sqrt_f64(f64::from(x)) as f32
}

/// The square root.
#[inline]
pub fn sqrt_f64(x: f64) -> f64 {
    #[cfg(feature = "std")]
    return x.sqrt();
    #[cfg(not(feature = "std"))]
    return sqrt_by_integers(x);
}

#[cfg(any(test, not(feature = "std")))]
fn sqrt_by_integers(x: f64) -> f64 {
    if x < 0.0 {
        return f64::NAN;
    }
    if x == 0.0 || !x.is_finite() {
        return x;
    }
    let x = Scaled::of(x).with_top_at(124);
    let square = x.digits << (x.exponent & 1);
    let root = square.isqrt();
    let digits = root | u128::from(root * root != square);
    Scaled { negative: false, digits, exponent: x.exponent >> 1 }.round()
}

/// The non-zero number ±`digits` · 2^`exponent`.
#[derive(Clone, Copy)]
struct Scaled {
    negative: bool,
    digits: u128,
    exponent: i32,
}

impl Scaled {
    const MIN_EXPONENT: i32 = -1074;

    fn of(x: f64) -> Self {
        let field = (x.to_bits() >> 52) as i32 & 0x7ff;
        let fraction = x.to_bits() & ((1 << 52) - 1);
        Self {
            negative: x.is_sign_negative(),
            digits: u128::from(fraction | u64::from(field != 0) << 52),
            exponent: (field - 1).max(0) + Self::MIN_EXPONENT,
        }
    }

    fn with_top_at(self, bit: u32) -> Self {
        let places = bit - self.digits.ilog2();
        Self { digits: self.digits << places, exponent: self.exponent - places as i32, ..self }
    }

    fn round(self) -> f64 {
        let Self { negative, digits, exponent } = self.with_top_at(127);
        let last_place = (exponent + 127 - 52).max(Self::MIN_EXPONENT);
        // Two bits below the last place decide the rounding: the half, and anything beyond it.
        let guarded = shift_sticky(digits, (last_place - exponent - 2).unsigned_abs()) as u64;
        let rounded = (guarded + 1 + (guarded >> 2 & 1)) >> 2;
        // The leading digit, and any carry out of it, land in the exponent field.
        let field = (last_place - Self::MIN_EXPONENT).min(0x7ff) as u64;
        let magnitude = ((field << 52) + rounded).min(f64::INFINITY.to_bits());
        f64::from_bits(magnitude | u64::from(negative) << 63)
    }
}

/// Shifts right, setting the lowest bit if any set bit is lost.
fn shift_sticky(digits: u128, places: u32) -> u128 {
    digits.unbounded_shr(places) | u128::from(digits.trailing_zeros() < places.min(128))
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn a_subnormal_result_is_rounded_once() {
        let [a, b, c] = [0x9700_0800, 0x1cff_f001, 0x0001_0002].map(f32::from_bits);
        assert_eq!(mul_add_f32(a, b, c).to_bits(), 0x0001_0001);
    }

    /// Any exponent, and often few digits, so that ties occur.
    fn number(rng: &mut ChaCha8Rng) -> f64 {
        let special = [0.0, -0.0, f64::INFINITY, f64::NAN, f64::MAX, -5e-324];
        let random = f64::from_bits(rng.random::<u64>() & (!0 << rng.random_range(0..53)));
        special.get(rng.random_range(0..100)).copied().unwrap_or(random)
    }

    fn same(a: f64, b: f64) -> bool {
        a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
    }

    #[test]
    fn the_f64_operations_match_the_platform() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..100_000 {
            let (a, b) = (number(&mut rng), number(&mut rng));
            let near = -a * b * 2f64.powi(rng.random_range(-110..110));
            for c in [number(&mut rng), near, -a * b, (-a * b).next_up()] {
                assert!(same(mul_add_f64(a, b, c), a.mul_add(b, c)), "{a:e} * {b:e} + {c:e}");
            }
            assert!(same(sqrt_by_integers(a), a.sqrt()), "sqrt {a:e}");
        }
    }
}
