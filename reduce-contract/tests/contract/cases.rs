//! Inputs whose results are known, on which rival contracts disagree.

use reduce_contract::Float::{Bf16, F16, F32, F64};
use reduce_contract::{Float, Operation, Reduction};

use crate::plan;

const B: f64 = 16_777_216.0;
const INF: f64 = f64::INFINITY;
const EXACT: &str = r#"summation = "exact""#;
const COMPENSATED: &str = r#"lanes = 1, summation = "compensated""#;

#[track_caller]
fn check(text: &str, reduction: Reduction, a: &[f64], b: Option<&[f64]>, expected: f64) {
    let result = plan(text, &reduction).evaluate(a, b);
    assert_eq!(result.to_bits(), expected.to_bits(), "{text}: {result} is not {expected}");
}

#[track_caller]
fn sum(text: &str, float: Float, values: &[f64], expected: f64) {
    check(text, Reduction::sum(float), values, None, expected);
}

#[test]
fn each_fold_has_its_own_result() {
    let values = [B, 1.0, 1.0, 1.0, 3.0, 5.0, 2.0, -B];
    sum("lanes = 8", F32, &values, 10.0);
    sum(r#"lanes = 8, fold = "pairwise""#, F32, &values, 12.0);
    sum(r#"preset = "ndarray-0.17""#, F32, &values, 13.0);
    sum(r#"lanes = 8, fold = "((0+4)+(1+5))+((2+6)+(3+7))""#, F32, &values, 14.0);
    sum(r#"lanes = 8, fold = "halves""#, F32, &values, 15.0);
}

#[test]
fn numpy_presets_have_the_recorded_harmonic_sums() {
    let values: Vec<f64> = (1..=100_003).map(|i| (1.0 / i as f32).into()).collect();
    sum(r#"preset = "numpy-1.26""#, F32, &values, f32::from_bits(0x4141_7160).into());
    sum(r#"preset = "numpy-2.3""#, F32, &values, f32::from_bits(0x4141_715d).into());
}

#[test]
fn torch_presets_have_the_recorded_norms() {
    let row = [-24.30948_f32, 23.0681, 5.86093, 0.7079, -25.30966, 19.51437].map(f64::from);
    for (preset, bits) in [("torch-2.11/norm", 0x423a_bbaf), ("torch-2.16", 0x423a_bbb0)] {
        let plan = plan(&format!("preset = {preset:?}"), &Reduction::dot(F32));
        assert_eq!((plan.evaluate(&row, Some(&row)) as f32).sqrt().to_bits(), bits);
    }
}

#[test]
fn sixteen_bit_sums_do_not_stall() {
    sum("", Bf16, &[1.0; 1024], 1024.0);
    sum("lanes = 1", F16, &[0.5; 6000], 3000.0);
}

#[test]
fn the_empty_sum_is_init() {
    sum(r#"preset = "rust""#, F32, &[], -0.0);
    sum(r#"preset = "numpy-2.3""#, F32, &[], 0.0);
    sum(r#"summation = "exact", init = -0.0"#, F64, &[-0.0], -0.0);
    sum(r#"summation = "exact", init = -0.0"#, F64, &[-1.0, 1.0], 0.0);
    sum(EXACT, F64, &[-0.0], 0.0);
}

#[test]
fn nan_is_canonical() {
    for text in ["", EXACT, COMPENSATED] {
        sum(text, F32, &[INF, -INF], f64::from_bits(0x7ff8 << 48));
    }
}

#[test]
fn compensation_recovers_lost_terms_and_keeps_infinities() {
    sum(r#"preset = "python-3.12""#, F64, &[1e16, 1.0, -1e16], 1.0);
    sum(r#"lanes = 2, chunk = 3, summation = "compensated""#, F32, &[B, 1.0, 1.0, 1.0, -B], 3.0);
    sum(COMPENSATED, F64, &[2.0, INF, 3.0], INF);
    sum(COMPENSATED, F64, &[1e308, 1e308, -1e308], INF);
}

#[test]
fn an_exact_sum_rounds_once() {
    sum(EXACT, F64, &[1e308, 1e308, -1e308], 1e308);
    sum(EXACT, F64, &[-1.0], -1.0);
    sum(EXACT, F32, &[B, 1.0], B);
    sum(EXACT, F32, &[B, 1.0, f32::from_bits(1).into()], B + 2.0);
    sum(EXACT, F64, &[f64::MAX, f64::MAX], INF);
}

#[test]
fn fma_takes_every_product_unrounded_in_an_accurate_sum() {
    // 4097^2 is odd and above 2^24.
    let (a, b) = ([4097.0, -1.0], [4097.0, B + 8192.0]);
    for text in [EXACT, r#"lanes = 8, summation = "compensated""#] {
        check(text, Reduction::dot(F32), &a, Some(&b), 0.0);
        check(&format!(r#"{text}, contraction = "fma""#), Reduction::dot(F32), &a, Some(&b), 1.0);
    }
    let fused = r#"summation = "exact", contraction = "fma""#;
    check(fused, Reduction::dot(F64), &[1e300, -1e300, 3.0], Some(&[1e300, 1e300, 1.0]), 3.0);
    check(fused, Reduction::dot(F64), &[1e300, -INF], Some(&[1e300, 1.0]), -INF);
}

#[test]
fn a_product_starts_at_one_and_follows_the_tree() {
    let product = || Reduction { operation: Operation::Product, ..Reduction::sum(F64) };
    let values = [1e200, 1e200, 1e-200, 1e-200];
    check("lanes = 1, init = -0.0", product(), &[], None, 1.0);
    check("lanes = 1", product(), &values, None, INF);
    check("lanes = 2", product(), &values, None, (1e200 * 1e-200) * (1e200 * 1e-200));
}

#[test]
fn min_and_max_order_zeros_and_obey_the_nan_key() {
    let of = |operation| Reduction { operation, ..Reduction::sum(F32) };
    let nan = f64::from_bits(0x7ff8 << 48);
    check("", of(Operation::Max), &[2.0, nan, 5.0], None, 5.0);
    check(r#"nan = "propagate""#, of(Operation::Max), &[2.0, -nan, 5.0], None, nan);
    check("", of(Operation::Max), &[0.0, -0.0], None, 0.0);
    check("", of(Operation::Min), &[0.0, -0.0], None, -0.0);
    check("", of(Operation::Min), &[nan], None, INF);
}
