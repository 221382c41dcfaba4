//! What `exp` and `ln` must know of each type. A change here changes their bits.
//!
//! The polynomials are minimax fits, lowest degree first. Each coefficient was rounded to the type
//! before the higher ones were fitted again.

use crate::simd::isa::Real;

/// The constants of one type, each of which is rounded to it where it is used.
pub struct Constants {
    /// The bits of the mantissa, without the leading one.
    pub fraction_bits: u32,
    /// The exponent field of 1.
    pub bias: f64,
    /// The least normal value.
    pub min_positive: f64,
    /// ln 2, cut short so that its product with twice any exponent is exact.
    pub ln_2_high: f64,
    /// The rest of ln 2.
    pub ln_2_low: f64,
    /// (e^r - 1 - r) / r² for |r| ≤ ln 2 / 2. The fit costs under 0.04 ULP.
    pub exp: &'static [f64],
    /// (2 atanh(s) - 2s) / s³ as a polynomial in s², for |s| ≤ 0.172. The fit costs under 0.02 ULP.
    pub ln: &'static [f64],
}

impl Constants {
    pub const fn of<R: Real>() -> &'static Self {
        if size_of::<R>() == 4 { &F32 } else { &F64 }
    }
}

const F32: Constants = Constants {
    fraction_bits: 23,
    bias: 127.0,
    min_positive: f32::MIN_POSITIVE as f64,
    ln_2_high: 0.693145751953125,
    ln_2_low: 1.4286068e-6,
    exp: &[0.4999999, 0.16666521, 0.041668896, 0.00836868, 0.0013788955],
    ln: &[0.66666776, 0.3997758, 0.29870927],
};

const F64: Constants = Constants {
    fraction_bits: 52,
    bias: 1023.0,
    min_positive: f64::MIN_POSITIVE,
    ln_2_high: 0.6931471805598903,
    ln_2_low: 5.497923018708371e-14,
    exp: &[
        0.5000000000000008,
        0.16666666666666302,
        0.041666666666548745,
        0.008333333333557985,
        0.0013888888939593432,
        0.0001984126938078995,
        2.4801496691624772e-5,
        2.7557690467881875e-6,
        2.7629119169674344e-7,
        2.4969225428644592e-8,
    ],
    ln: &[
        0.6666666666666734,
        0.39999999999416525,
        0.2857142874207134,
        0.22222198599269447,
        0.18183563210325723,
        0.15314074358744148,
        0.14795749852960344,
    ],
};
