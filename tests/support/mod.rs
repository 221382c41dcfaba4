//! Seeded inputs on which rival orders disagree, and the evaluator as their judge.

#![allow(dead_code, reason = "each test crate uses a part")]

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_contract::{Contract, Float, Plan, Reduction};

pub fn rng(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// A float type, seen through `f64`, which holds all its values.
pub trait Number: Copy + Default + Send + Sync + 'static {
    const FLOAT: Float;
    fn from_f64(x: f64) -> Self;
    fn to_f64(self) -> f64;
    fn bits(self) -> u64;
}

macro_rules! number {
    ($($ty:ty: $float:ident, $from:expr;)*) => {$(
        impl Number for $ty {
            const FLOAT: Float = Float::$float;

            fn from_f64(x: f64) -> Self {
                if x.is_nan() { <$ty>::NAN } else { $from(x) }
            }

            fn to_f64(self) -> f64 {
                self.into()
            }

            fn bits(self) -> u64 {
                self.to_bits().into()
            }
        }
    )*};
}

number! {
    f32: F32, |x| x as f32;
    f64: F64, |x| x;
    half::f16: F16, half::f16::from_f64;
    half::bf16: Bf16, half::bf16::from_f64;
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Mild,
    WideExponents,
    Cancelling,
    Subnormal,
    /// Their products are subnormal, or underflow.
    Tiny,
    Zeros,
    NegativeZeros,
    NearOverflow,
    Infinities,
    Nan,
}

pub const KINDS: [Kind; 10] = {
    use Kind::*;
    [
        Mild,
        WideExponents,
        Cancelling,
        Subnormal,
        Tiny,
        Zeros,
        NegativeZeros,
        NearOverflow,
        Infinities,
        Nan,
    ]
};

pub fn values<T: Number>(kind: Kind, len: usize, rng: &mut ChaCha8Rng) -> Vec<T> {
    let top = T::FLOAT.max_exponent();
    let spread = (top / 4).min(30);
    let mut xs: Vec<f64> = Vec::with_capacity(len);
    for i in 0..len {
        let x: f64 = rng.random_range(-1.0..1.0);
        let rare = rng.random_range(0..len) == 0;
        xs.push(match kind {
            Kind::WideExponents => x * 2f64.powi(rng.random_range(-spread..spread)),
            Kind::Cancelling if i > len / 2 => -xs[rng.random_range(0..=len / 2)],
            Kind::Cancelling => x * 2f64.powi(rng.random_range(0..spread)),
            Kind::Subnormal => x * 2f64.powi(2 - top),
            Kind::Tiny => x * 2f64.powi(-top / 2 - rng.random_range(0..16)),
            Kind::Zeros => 0f64.copysign(x),
            Kind::NegativeZeros => -0.0,
            Kind::NearOverflow => x * 2f64.powi(top - 1),
            Kind::Infinities if rare => f64::INFINITY.copysign(x),
            Kind::Nan if rare => f64::NAN,
            _ => x,
        });
    }
    xs.into_iter().map(T::from_f64).collect()
}

pub fn plan(contract: Contract, reduction: &Reduction) -> Plan {
    contract.plan(reduction).unwrap()
}

/// The evaluator's bits for the terms `a[i]`, or `a[i] * b[i]`.
pub fn expected<T: Number>(plan: &Plan, a: &[T], b: Option<&[T]>) -> u64 {
    let wide = |xs: &[T]| xs.iter().map(|x| x.to_f64()).collect::<Vec<_>>();
    T::from_f64(plan.evaluate(&wide(a), b.map(wide).as_deref())).bits()
}
