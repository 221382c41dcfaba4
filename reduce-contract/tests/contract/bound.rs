//! The error bound holds, and is no looser than it must be.

use rand::Rng;
use reduce_contract::Float::{F32, F64};
use reduce_contract::{Float, Reduction, Steps};

use crate::{contract, golden, plan, seeded};

const U: f64 = f32::EPSILON as f64 / 2.0;

/// The error of the sum of `values` under `text`, as a share of the bound.
fn share_of_bound(text: &str, float: Float, values: &[f64]) -> f64 {
    let sum = plan(text, &Reduction::sum(float)).evaluate(values, None);
    let exact = plan(r#"summation = "exact""#, &Reduction::sum(F64));
    let error = exact.evaluate(&[values, &[-sum]].concat(), None).abs();
    let scale: f64 = values.iter().map(|value| value.abs()).sum();
    let bound = contract(text).error_bound(float, values.len() as u64).unwrap();
    if error == 0.0 { 0.0 } else { error / scale / bound }
}

/// Gives every addition its full error. `None` is a starting zero, to which adding is exact.
struct WorstCase;

impl Steps for WorstCase {
    type Value = Option<f64>;

    fn start(&mut self) -> Option<f64> {
        None
    }

    fn term(&mut self, _: usize) -> Option<f64> {
        Some(0.0)
    }

    fn join(&mut self, left: Option<f64>, right: Option<f64>, float: Float) -> Option<f64> {
        let unit = if float == F32 { U } else { f64::EPSILON / 2.0 };
        left.zip(right).map(|(left, right)| left.max(right) + unit).or(left).or(right)
    }

    fn fuse(&mut self, total: Option<f64>, _: usize, float: Float) -> Option<f64> {
        self.join(total.or(Some(0.0)), Some(0.0), float)
    }
}

#[test]
fn the_bound_covers_the_deepest_path_of_the_tree_and_never_falls() {
    let mut rng = seeded();
    for (text, float) in golden::contracts() {
        let (contract, plan) = (contract(text), plan(text, &Reduction::sum(float)));
        let mut lens: Vec<usize> =
            (0..24).map(|step| rng.random_range(0..2 << (step / 2))).collect();
        lens.sort_unstable();
        let mut previous = 0.0;
        for len in lens {
            let bound = contract.error_bound(float, len as u64).unwrap();
            assert!(plan.walk(len, &mut WorstCase).unwrap_or(0.0) <= bound, "{len}: {text}");
            assert!(previous <= bound, "{len}: {text}");
            previous = bound;
        }
        assert!(previous <= contract.error_bound(float, u64::MAX).unwrap(), "{text}");
    }
}

#[test]
fn the_bound_covers_a_cascade_on_both_sides_of_a_change_of_radix() {
    let text = "lanes = 1, cascade = 2";
    let plan = plan(text, &Reduction::sum(F32));
    let mut deepest = 0.0_f64;
    for len in [255, 256, 257, 511, 512, 513, 1024, 2047, 2048, 2049, 8191, 8193] {
        deepest = deepest.max(plan.walk(len, &mut WorstCase).unwrap());
        let bound = contract(text).error_bound(F32, len as u64).unwrap();
        assert!(deepest <= bound && bound < 1.1 * deepest, "{len}");
    }
}

#[test]
fn no_measured_error_exceeds_the_bound() {
    let mut rng = seeded();
    let others = [("", F32), (r#"summation = "exact""#, F32), ("", Float::Bf16), ("", Float::F16)];
    for (text, float) in golden::contracts().chain(others) {
        let len = rng.random_range(1..300);
        let unit = 1.0 / (1_u64 << float.precision()) as f64;
        let mut absorbed = vec![unit; len];
        absorbed[0] = 1.0;
        let positive = (0..len).map(|_| float.round(rng.random_range(1.0..2.0))).collect();
        let signed = (0..len).map(|_| float.round(rng.random_range(-9.0..9.0))).collect();
        let compensated = format!(r#"{text}, summation = "compensated""#);
        for values in [absorbed, positive, signed] {
            assert!(share_of_bound(text, float, &values) <= 1.0, "{len}: {text}");
            if text.starts_with("lanes") {
                assert!(share_of_bound(&compensated, float, &values) <= 1.0, "{len}: {text}");
            }
        }
    }
}

#[test]
fn a_constructed_input_all_but_reaches_the_serial_bound() {
    // Each small term is a tie that rounds back to 1.
    let mut values = vec![U; 1000];
    values[0] = 1.0;
    let share = share_of_bound("lanes = 1", F32, &values);
    assert!((0.999..=1.0).contains(&share), "{share}");
}

#[test]
fn a_constructed_input_all_but_reaches_the_pairwise_bound() {
    // The 1 meets a subtree that sums to a tie at every level.
    let mut values = vec![0.0; 1024];
    values[0] = 1.0;
    (0..10).for_each(|level| values[1 << level] = U);
    for text in [r#"lanes = 1, chunk = 1, merge = "pairwise""#, "lanes = 1, split = 2"] {
        let share = share_of_bound(text, F32, &values);
        assert!((0.999..=1.0).contains(&share), "{text}: {share}");
    }
}

#[test]
fn a_free_order_has_the_bound_of_the_worst_tree() {
    let bound = |text| contract(text).error_bound(F32, 5000);
    assert_eq!(bound(r#"mode = "relaxed", reassociate = true"#), bound("lanes = 1"));
}

#[test]
fn a_contract_that_cannot_apply_has_no_bound() {
    assert_eq!(contract("acc = f32").error_bound(F64, 10), None);
}

#[test]
fn the_bound_and_the_contract_in_a_refusal_can_be_pasted() {
    for (demand, offered) in
        [("1e-4", "max_error"), ("1e-7", "acc = f64"), ("5.9604645e-8", "summation")]
    {
        let text = format!("lanes = 1, max_error = {demand}, max_len = 1_000_000");
        let message = contract(&text).plan(&Reduction::sum(F32)).unwrap_err()[0].to_string();
        let fix = message.rsplit('`').nth(1).unwrap();
        assert!(fix.starts_with(offered), "{message}");
        plan(fix, &Reduction::sum(F32));
        let bound = message.split("bound of ").nth(1).unwrap().split(' ').next().unwrap();
        plan(&text.replace(demand, bound), &Reduction::sum(F32));
    }
}
