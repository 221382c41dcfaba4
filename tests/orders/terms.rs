//! The bits of terms: what is fused, what is widened, and what takes the general route.

use std::convert::identity;

use half::f16;
use reduce_contract::{Contract, Float, Reduction};
use reduce_runtime::{Backend, math, reduction};

use crate::support::{KINDS, Number, plan, rng, values};

/// Compares `kernel` with the evaluator, which gets each term or its two factors from `term`.
fn check(
    contract: Contract,
    kernel: fn(Backend, &[f32], &[f32]) -> f32,
    term: fn(f32, f32) -> (f64, Option<f64>),
) {
    let mut rng = rng(2);
    for (len, kind) in
        (0..60).zip(KINDS.into_iter().cycle()).chain((1..40).map(|len| (len, KINDS[0])))
    {
        let (xs, ys) = (values::<f32>(kind, len, &mut rng), values::<f32>(kind, len, &mut rng));
        let (a, b): (Vec<_>, Vec<_>) = xs.iter().zip(&ys).map(|(&x, &y)| term(x, y)).unzip();
        let b: Option<Vec<_>> = b.into_iter().collect();
        let reduction =
            if b.is_some() { Reduction::dot(Float::F32) } else { Reduction::sum(Float::F32) };
        let want = f32::from_f64(plan(contract, &reduction).evaluate(&a, b.as_deref()));
        for backend in Backend::available() {
            assert_eq!(kernel(backend, &xs, &ys).bits(), want.bits(), "{backend}, {len} {kind:?}");
        }
    }
}

fn one(term: impl Into<f64>) -> (f64, Option<f64>) {
    (term.into(), None)
}

fn factors<T: Into<f64>>(a: T, b: T) -> (f64, Option<f64>) {
    (a.into(), Some(b.into()))
}

/// Each term runs in vectors, and again on the general route, where a call has forced it to.
macro_rules! terms {
    ($keys:tt |$x:ident, $y:ident| $($name:ident: $term:expr => $oracle:expr;)*) => {$(
        #[test]
        fn $name() {
            #[reduction $keys]
            fn vector(xs: &[f32], ys: &[f32]) -> f32 {
                xs.iter().zip(ys).map(|(&$x, &$y)| $term).sum()
            }
            #[reduction $keys]
            fn general(xs: &[f32], ys: &[f32]) -> f32 {
                xs.iter().zip(ys).map(|(&x, &y)| (identity(x), y)).map(|($x, $y): (f32, f32)| $term).sum()
            }
            check(vector::CONTRACT, vector::on, |$x, $y| $oracle);
            check(vector::CONTRACT, general::on, |$x, $y| $oracle);
        }
    )*};
}

terms! { (lanes = 4, contraction = "fma", tail = "lanes") |x, y|
    a_product_is_fused: (x - y) * y => factors(x - y, y);
    a_square_is_fused: (x + y).powi(2) => factors(x + y, x + y);
    a_product_behind_lets_is_fused: { let p = x * y; let q = p; let _unused = q + x; q } => factors(x, y);
    a_product_in_a_tuple_is_fused: { let (_, p) = (x, x * y); p } => factors(x, y);
    only_the_outermost_product_is_fused: { let p = x * y; p * x * y } => factors(x * y * x, y);
    a_sum_of_products_is_not_fused: x * y + y * y => one(x * y + y * y);
    a_negated_product_is_not_fused: -(x * y) => one(-(x * y));
    a_product_in_a_branch_is_not_fused: if x < y { x * y } else { x / y } => one(if x < y { x * y } else { x / y });
    a_cast_product_is_not_fused: (x as f64 * y as f64) as f32 => one(x * y);
    exp_and_ln_are_our_own: x.exp() - y.abs().ln() => one(math::exp(x) - math::ln(y.abs()));
    exp_is_our_own_as_an_argument: Some(x + y).map_or(y, f32::exp) => one(math::exp(x + y));
    roots: x.abs().sqrt() / y => one(x.abs().sqrt() / y);
    zeros_are_ordered: (1.0 / x.max(y)).min(2.0).max(-3.0) + (1.0 / x.min(y)).min(4.0).max(-5.0) => {
        let mut numbers: Vec<_> = [x, y].into_iter().filter(|x| !x.is_nan()).collect();
        numbers.sort_by(f32::total_cmp);
        let inverse = |x: Option<&f32>, low: f32, high| x.map_or(high, |x| (1.0 / x).clamp(low, high));
        one(inverse(numbers.last(), -3.0, 2.0) + inverse(numbers.first(), -5.0, 4.0))
    };
}

terms! { (lanes = 4, acc = f64, widen = "input", contraction = "fma") |x, y|
    inputs_and_literals_widen_first: { let d = x - 0.1; (d / y + d) * x } => {
        let d = f64::from(x) - f64::from(0.1f32);
        factors(d / f64::from(y) + d, x.into())
    };
    a_cast_still_rounds: (f64::from(x) / f64::from(y)) as f32 + x => one(f64::from(x / y) + f64::from(x));
    a_call_still_rounds: identity(x / y + x) - y => {
        one(f64::from((f64::from(x) / f64::from(y) + f64::from(x)) as f32) - f64::from(y))
    };
    rounding_to_a_whole_number_rounds_first: (x / y + x).floor() - y => {
        one(f64::from(((f64::from(x) / f64::from(y) + f64::from(x)) as f32).floor()) - f64::from(y))
    };
    an_argument_is_rounded_once: { let pair = (x / y + x, y); identity(pair).0 } => {
        one((f64::from(x) / f64::from(y) + f64::from(x)) as f32)
    };
    comparisons_are_wide: if x + 1e-9 > x { y } else { x } => {
        one(if f64::from(x) + f64::from(1e-9f32) > f64::from(x) { y } else { x })
    };
}

#[test]
fn sixteen_bit_arithmetic_happens_in_the_running_type() {
    #[reduction(lanes = 1, widen = "input")]
    fn scaled(xs: &[f16], scale: f16) -> f16 {
        xs.iter().map(|&x| x * scale / scale).sum()
    }
    assert_eq!(scaled(&[f16::from_f32(1000.0)], f16::from_f32(1000.0)).to_f32(), 1000.0);
}

#[test]
fn a_shared_pass_gives_each_reduction_its_own_bits() {
    #[reduction(lanes = 8, contraction = "fma", chunk = 32)]
    mod kernels {
        pub fn shared(a: &[f32], b: &[f32]) -> (f32, f64, f32, f32) {
            let aa: f32 = a.iter().map(|a| a * a).sum();
            let wide: f64 = b.iter().map(|&b| f64::from(b)).sum();
            let max = b.iter().copied().fold(f32::MIN, f32::max);
            (aa, wide, max, b.iter().zip(a).map(|(b, a)| (b - 1.0) * a).sum::<f32>())
        }

        pub fn dot(a: &[f32], b: &[f32], shift: f32) -> f32 {
            a.iter().zip(b).map(|(a, b)| (a - shift) * b).sum()
        }

        pub fn wide(xs: &[f32]) -> f64 {
            xs.iter().map(|&x| f64::from(x)).sum()
        }
    }
    for len in 0..150 {
        let [a, b] = [1, 2].map(|seed| values::<f32>(KINDS[1], len, &mut rng(seed)));
        let max = b.iter().copied().fold(f32::MIN, f32::max);
        let apart = (kernels::dot(&a, &a, 0.0), kernels::wide(&b), max, kernels::dot(&b, &a, 1.0));
        for backend in Backend::available() {
            assert_eq!(kernels::shared::on(backend, &a, &b), apart);
        }
    }
}
