//! The library's `exp` and `ln`: their error, their special values and their bits.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, SQRT_2};

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_runtime::math::{exp, ln};
use reduce_runtime::{Backend, reduction};

type Precise = FBig<HalfEven>;

fn precise(x: f64) -> Precise {
    Precise::try_from(x).unwrap().with_precision(96).value()
}

/// The error of `got` in units of the last place of `truth`.
fn ulps_f64(got: f64, truth: Precise) -> f64 {
    if truth == Precise::ZERO {
        return if got.to_bits() == 0 { 0.0 } else { f64::INFINITY };
    }
    let top = truth.repr().exponent() + truth.repr().digits() as isize;
    if top > 1024 {
        return if got == f64::INFINITY { 0.0 } else { f64::INFINITY };
    }
    ((precise(got) - truth) >> (top - 53).max(-1074)).to_f64().value().abs()
}

/// The same for `f32`. The platform's `f64` functions have 29 bits to spare.
fn ulps_f32(got: f32, truth: f64) -> f64 {
    if !(got.is_finite() && (truth as f32).is_finite()) {
        let expected = if truth.is_nan() { 0x7fc0_0000 } else { (truth as f32).to_bits() };
        return if got.to_bits() == expected { 0.0 } else { f64::INFINITY };
    }
    let binade = f64::from_bits(truth.to_bits() & f64::INFINITY.to_bits());
    (f64::from(got) - truth).abs()
        / (binade.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON))
}

fn assert_within_one_ulp(name: &str, errors: impl Iterator<Item = (f64, f64)>) {
    let (x, ulps) = errors.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    println!("{name}: {ulps:.4} ULP at {x:e}");
    assert!(ulps < 1.0, "{name}({x:e}) is off by {ulps} ULP");
}

fn check_f32(step: usize) {
    let xs = (0..=u32::MAX).step_by(step).map(f32::from_bits).map(|x| (x, f64::from(x)));
    assert_within_one_ulp("exp", xs.clone().map(|(x, wide)| (wide, ulps_f32(exp(x), wide.exp()))));
    assert_within_one_ulp("ln", xs.map(|(x, wide)| (wide, ulps_f32(ln(x), wide.ln()))));
}

/// Arguments over the whole range, and where the error peaks: at the ends of the reduced interval.
fn exp_arguments(rounds: usize) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let round = |_| {
        let halfway = (f64::from(rng.random_range(-1000..1000)) + 0.5) * LN_2;
        [
            rng.random_range(-750.0..712.0),
            rng.random_range(-746.0..-708.0),
            rng.random_range(-1.0..1.0) / (1u64 << rng.random_range(0..60)) as f64,
            halfway + rng.random_range(-0.03..0.03),
        ]
    };
    (0..rounds).flat_map(round).collect()
}

/// As [`exp_arguments`].
fn ln_arguments(rounds: usize) -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let round = |_| {
        [
            f64::from_bits(rng.random_range(1..f64::INFINITY.to_bits())),
            f64::from_bits((rng.random::<u64>() >> rng.random_range(12..64)) + 1),
            1.0 + rng.random_range(-0.5..1.0) / (1u64 << rng.random_range(0..53)) as f64,
            [FRAC_1_SQRT_2, SQRT_2][usize::from(rng.random::<bool>())]
                * rng.random_range(0.97..1.03),
        ]
    };
    (0..rounds).flat_map(round).collect()
}

fn check_f64(rounds: usize) {
    let xs = exp_arguments(rounds).into_iter().chain([709.782712893384, 709.7827128933841]);
    assert_within_one_ulp("exp", xs.map(|x| (x, ulps_f64(exp(x), precise(x).exp()))));
    let xs = ln_arguments(rounds).into_iter().chain([5e-324, f64::MIN_POSITIVE, f64::MAX]);
    assert_within_one_ulp("ln", xs.map(|x| (x, ulps_f64(ln(x), precise(x).ln()))));
}

#[test]
fn sampled_f32_is_within_one_ulp() {
    check_f32(65_521);
}

#[test]
#[ignore = "takes minutes in a release build"]
fn every_f32_is_within_one_ulp() {
    check_f32(1);
}

#[test]
fn sampled_f64_is_within_one_ulp() {
    check_f64(100);
}

#[test]
#[ignore = "takes minutes in a release build"]
fn a_million_f64_are_within_one_ulp() {
    check_f64(250_000);
}

#[test]
fn special_values() {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::from_bits(0x7ff8 << 48);
    let odd_nan = f64::from_bits(0xfffc_0000_2000_0001);
    let check = |narrow: fn(f32) -> f32, wide: fn(f64) -> f64, cases: &[(f64, f64)]| {
        for &(x, expected) in cases {
            assert_eq!(wide(x).to_bits(), expected.to_bits(), "{x}");
            let expected =
                if expected.is_nan() { 0x7fc0_0000 } else { (expected as f32).to_bits() };
            assert_eq!(narrow(x as f32).to_bits(), expected, "{x}");
        }
    };
    check(exp, exp, &[(0.0, 1.0), (-0.0, 1.0), (INF, INF), (-INF, 0.0), (odd_nan, NAN)]);
    check(exp, exp, &[(710.0, INF), (1500.0, INF), (1e30, INF), (1e-40, 1.0), (5e-324, 1.0)]);
    check(exp, exp, &[(-746.0, 0.0), (-1417.0, 0.0), (-1500.0, 0.0), (-1e30, 0.0)]);
    check(ln, ln, &[(1.0, 0.0), (0.0, -INF), (-0.0, -INF), (INF, INF), (odd_nan, NAN)]);
    check(ln, ln, &[(-1.0, NAN), (-1e-40, NAN), (-INF, NAN), (2.0, LN_2)]);
}

/// Arguments of every kind, made without the platform's maths library.
fn arguments() -> (Vec<f32>, Vec<f64>) {
    let special = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let narrow = (0..=u32::MAX).step_by(1_000_003).map(f32::from_bits);
    let narrow =
        narrow.chain((-1100..900).map(|i| i as f32 / 9.9)).chain(special.map(|x| x as f32));
    let wide = (0..4099).map(|i| f64::from_bits(u64::MAX / 4099 * i));
    let wide = wide.chain((-7500..7200).step_by(7).map(|i| f64::from(i) / 9.9)).chain(special);
    (narrow.collect(), wide.collect())
}

#[test]
fn the_bits_are_frozen() {
    fn digest(results: impl Iterator<Item = u64>) -> u64 {
        results.fold(0, |digest, bits| (digest.rotate_left(5) ^ bits).wrapping_mul(0x100_0000_01b3))
    }
    let (narrow, wide) = arguments();
    let narrow = [exp, ln].map(|f| digest(narrow.iter().map(|&x| f(x).to_bits().into())));
    let wide = [exp, ln].map(|f| digest(wide.iter().map(|&x| f(x).to_bits())));
    assert_eq!(narrow, [0x59d3_dcd8_1237_dd53, 0x8b3d_31ef_5732_acdd], "{narrow:x?}");
    assert_eq!(wide, [0x8618_7d0e_5d68_ee25, 0x5e8f_7ac5_f915_9730], "{wide:x?}");
}

/// Defines a test that counts, inside a term, the results that the public function agrees with.
macro_rules! same_in_a_term {
    ($test:ident, $float:ident, $function:ident, $arguments:expr) => {
        #[test]
        fn $test() {
            #[reduction(lanes = 8)]
            fn agreeing(xs: &[$float], results: &[$float]) -> $float {
                xs.iter()
                    .zip(results)
                    .map(|(x, &result)| {
                        let got = x.$function();
                        if got == result || (got.is_nan() && result.is_nan()) { 1.0 } else { 0.0 }
                    })
                    .sum()
            }

            let xs = $arguments;
            let results: Vec<_> = xs.iter().map(|&x| $function(x)).collect();
            assert_eq!(agreeing(&xs, &results), xs.len() as $float);
            for backend in Backend::available() {
                assert_eq!(agreeing::on(backend, &xs, &results), xs.len() as $float, "{backend}");
            }
        }
    };
}

same_in_a_term!(f32_exp_is_the_same_on_every_backend, f32, exp, arguments().0);
same_in_a_term!(f32_ln_is_the_same_on_every_backend, f32, ln, arguments().0);
same_in_a_term!(f64_exp_is_the_same_on_every_backend, f64, exp, arguments().1);
same_in_a_term!(f64_ln_is_the_same_on_every_backend, f64, ln, arguments().1);
