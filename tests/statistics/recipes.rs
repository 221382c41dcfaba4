//! The recipes of `docs/attribute.md`, on empty input, infinities, NaN and the ends of the range.

use reduce_runtime::reduction;

#[reduction]
mod kernels {
    pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
        let ab: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
        let aa: f32 = a.iter().map(|a| a * a).sum();
        let bb: f32 = b.iter().map(|b| b * b).sum();
        ab / (aa.sqrt() * bb.sqrt())
    }

    pub fn masked_mean(xs: &[f32], mask: &[bool]) -> f32 {
        let total: f32 = xs.iter().zip(mask).map(|(&x, &keep)| if keep { x } else { 0.0 }).sum();
        total / mask.iter().map(|&keep| f32::from(keep)).sum::<f32>()
    }

    pub fn rms(xs: &[f32], epsilon: f32) -> f32 {
        (xs.iter().map(|x| x * x).sum::<f32>() / xs.len() as f32 + epsilon).sqrt()
    }

    pub fn scaled_norm(xs: &[f64]) -> f64 {
        let scale = xs.iter().map(|x| x.abs()).fold(f64::MIN_POSITIVE, f64::max).min(f64::MAX);
        scale * xs.iter().map(|x| (x / scale).powi(2)).sum::<f64>().sqrt()
    }

    pub fn log_sum_exp(xs: &[f32]) -> f32 {
        let shift = xs.iter().copied().fold(f32::MIN, f32::max).min(f32::MAX);
        shift + reduce_runtime::math::ln(xs.iter().map(|x| (x - shift).exp()).sum::<f32>())
    }
}

use kernels::*;

const INFINITY: f32 = f32::INFINITY;

#[test]
fn log_sum_exp_has_its_limits_at_the_infinities() {
    assert_eq!(log_sum_exp(&[]), -INFINITY);
    assert_eq!(log_sum_exp(&[-INFINITY; 70]), -INFINITY);
    assert_eq!(log_sum_exp(&[-INFINITY, 2.5]), 2.5);
    assert_eq!(log_sum_exp(&[1.0, INFINITY, -INFINITY, INFINITY]), INFINITY);
    assert_eq!(log_sum_exp(&[f32::MAX, f32::MIN]), f32::MAX);
    assert_eq!(log_sum_exp(&[f32::MIN; 2]), f32::MIN);
    for other in [1.0, INFINITY, -INFINITY] {
        assert!(log_sum_exp(&[f32::NAN, other]).is_nan());
    }
}

#[test]
fn a_scaled_norm_is_infinite_only_where_the_true_one_is() {
    assert_eq!(scaled_norm(&[]), 0.0);
    assert_eq!(scaled_norm(&[0.0, -0.0]), 0.0);
    assert_eq!(scaled_norm(&[3.0 * 5e-324, 4.0 * 5e-324]), 5.0 * 5e-324);
    assert_eq!(scaled_norm(&[f64::MIN, 1.0]), f64::MAX);
    assert_eq!(scaled_norm(&[1.0, f64::NEG_INFINITY]), f64::INFINITY);
    assert!(scaled_norm(&[1.0, f64::NAN]).is_nan());
}

#[test]
fn a_cosine_holds_for_as_long_as_each_sum_does() {
    for scale in [2f32.powi(-60), 2f32.powi(60)] {
        assert_eq!(cosine(&[3.0 * scale, 4.0 * scale], &[4.0 * scale, 3.0 * scale]), 0.96);
    }
    for no_direction in [[0.0, 0.0], [INFINITY, 1.0], [f32::NAN, 1.0]] {
        assert!(cosine(&no_direction, &[1.0, 1.0]).is_nan());
    }
}

#[test]
fn a_mask_hides_any_value() {
    assert_eq!(masked_mean(&[f32::NAN, 3.0, INFINITY], &[false, true, false]), 3.0);
    assert!(masked_mean(&[3.0], &[false]).is_nan());
}

#[test]
fn an_rms_passes_on_infinities_and_nan() {
    assert_eq!(rms(&[1.0, -INFINITY], 1e-6), INFINITY);
    assert!(rms(&[1.0, f32::NAN], 1e-6).is_nan() && rms(&[], 1e-6).is_nan());
}
