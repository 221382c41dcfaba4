//! Rounding in integer arithmetic, which is the same on every CPU. Without FMA hardware the
//! standard `mul_add` misrounds some subnormal results.

use crate::Float;

/// The finite number `mantissa * 2^exponent`, with a sign.
#[derive(Clone, Copy)]
pub(super) struct Dyadic {
    pub negative: bool,
    pub mantissa: u128,
    pub exponent: i32,
}

impl Dyadic {
    fn new(value: f64) -> Self {
        let bits = value.to_bits();
        let (field, fraction) = ((bits >> 52 & 0x7ff) as i32, bits & ((1 << 52) - 1));
        Self {
            negative: value.is_sign_negative(),
            mantissa: (fraction | u64::from(field != 0) << 52).into(),
            exponent: field.max(1) - 1075,
        }
    }

    /// The unrounded product, of at most 106 bits.
    pub fn product(a: f64, b: f64) -> Self {
        let (a, b) = (Self::new(a), Self::new(b));
        Self {
            negative: a.negative != b.negative,
            mantissa: a.mantissa * b.mantissa,
            exponent: a.exponent + b.exponent,
        }
    }

    /// The same non-zero number with its top bit at 125, which leaves room for a carry.
    fn normalized(self) -> Self {
        let shift = self.mantissa.leading_zeros() - 2;
        Self { mantissa: self.mantissa << shift, exponent: self.exponent - shift as i32, ..self }
    }

    /// The nearest value of `float`, ties to even. The mantissa must be below 2^127.
    pub fn round(self, float: Float) -> f64 {
        let precision = float.precision() as i32;
        let top = self.exponent + self.mantissa.checked_ilog2().unwrap_or(0) as i32;
        let ulp = (top.max(1 - float.max_exponent()) + 1 - precision).max(self.exponent);
        let kept = match ulp - self.exponent {
            0 => self.mantissa,
            128.. => 0,
            shift => {
                (self.mantissa + (1 << (shift - 1)) - 1 + (self.mantissa >> shift & 1)) >> shift
            }
        };
        let magnitude = match kept.checked_ilog2() {
            None => 0.0,
            Some(bit) if ulp + bit as i32 > float.max_exponent() => f64::INFINITY,
            // In two exact steps, because 2^ulp itself may be subnormal.
            Some(_) => kept as f64 * power_of_two(ulp / 2) * power_of_two(ulp - ulp / 2),
        };
        if self.negative { -magnitude } else { magnitude }
    }
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub(super) fn round(value: f64, float: Float) -> f64 {
    match float {
        Float::F32 => f64::from(value as f32),
        Float::F16 | Float::Bf16 if value.is_finite() => Dyadic::new(value).round(float),
        _ => value,
    }
}

/// `a * b + c`, rounded once.
pub(super) fn fma(a: f64, b: f64, c: f64, float: Float) -> f64 {
    if !a.is_finite() || !b.is_finite() || a == 0.0 || b == 0.0 {
        return round(a * b + c, float);
    }
    if !c.is_finite() {
        return c;
    }
    let product = Dyadic::product(a, b);
    if c == 0.0 {
        return product.round(float);
    }
    let (mut large, mut small) = (product.normalized(), Dyadic::new(c).normalized());
    if (large.exponent, large.mantissa) < (small.exponent, small.mantissa) {
        (large, small) = (small, large);
    }
    // The low 20 bits of both are zero. So bits fall off only if the two are too far apart to
    // cancel, and then one sticky bit, far below the rounding position, can stand for them.
    let gap = (large.exponent - small.exponent).min(127) as u32;
    let aligned = small.mantissa >> gap | u128::from(small.mantissa.trailing_zeros() < gap);
    let same_sign = large.negative == small.negative;
    let mantissa = if same_sign { large.mantissa + aligned } else { large.mantissa - aligned };
    Dyadic { mantissa, negative: large.negative && mantissa != 0, ..large }.round(float)
}
