//! Each rule refuses what it should, names its keys, and lets its neighbours pass.

use reduce_contract::Float::{Bf16, F32, F64};
use reduce_contract::{Cause, Conflict, Contract, Contraction, Operation, Reduction, Widen};

use crate::{contract, plan};

fn conflicts(text: &str) -> Vec<Conflict> {
    text.parse::<Contract>().expect_err(text).conflicts().to_vec()
}

#[track_caller]
fn assert_one(conflicts: &[Conflict], keys: &str, words: &str) {
    let [conflict] = conflicts else { panic!("not one conflict: {conflicts:#?}") };
    assert_eq!(conflict.keys().join(" "), keys, "{conflict}");
    assert!(conflict.to_string().contains(words), "{conflict}");
}

#[test]
fn keys_that_conflict() {
    for (text, keys, words) in [
        ("reassociate = true", "reassociate", "on timing"),
        (r#"mode = "bit_exact", contraction = "any""#, "contraction mode", "fused on another"),
        (r#"mode = "relaxed", reassociate = true, lanes = 8"#, "reassociate lanes", "ignored"),
        (r#"summation = "exact", preset = "default""#, "summation preset", "ignored"),
        (r#"preset = "default", chunk = 8"#, "preset chunk", "no longer"),
        (r#"preset = "numpy-2.3", init = -0.0"#, "preset init", r#""pairwise", split = 128`"#),
        (r#"preset = "torch-2.16", contraction = "none""#, "preset contraction", "no longer"),
        (r#"summation = "exact", acc = f64"#, "summation acc", "no running type"),
        (r#"summation = "exact", widen = "block""#, "summation widen", "no blocks"),
        (r#"fold = "left", chunk = 8"#, "fold chunk", "plain loop"),
        ("acc = bf16", "acc", "stalls"),
        (r#"lanes = 4, widen = "block""#, "widen", "nothing to act on"),
        (r#"lanes = 4, merge = "left""#, "merge", "without `chunk`"),
        (r#"lanes = 4, combine = "left""#, "combine", "without `unroll`"),
        (r#"lanes = 4, spare = "tail""#, "spare", "without `unroll`"),
        (r#"lanes = 4, tail = "lanes", tail_at = "after""#, "tail_at tail", "no tail"),
        (r#"lanes = 4, unroll = 2, spare = "fma", load = "pair_sum""#, "spare load", "as a sum"),
    ] {
        assert_one(&conflicts(text), keys, words);
    }
}

#[test]
fn orders_that_do_not_exist() {
    for (text, keys, words) in [
        (r#"lanes = 4, fold = "0+1+2""#, "fold lanes", "misses 3"),
        (r#"lanes = 4, fold = "0+1+2+2""#, "fold", "repeats 2"),
        (r#"lanes = 4, fold = "0+1+2+4""#, "fold lanes", "names 4"),
        (r#"lanes = 1, fold = "1""#, "fold", "from 0"),
        (r#"lanes = 2, fold = "(0+1""#, "fold", "needs `+` or `)`"),
        (r#"lanes = 2, unroll = 3, combine = "halves""#, "combine unroll", "no power of two"),
        (r#"lanes = 6, fold = "halves""#, "lanes", "`lanes = 8`"),
        ("lanes = 8, split = 15", "split lanes", "to 16"),
        ("lanes = 0", "lanes", "1 or more"),
        ("max_len = 0", "max_len", "1 or more"),
        (r#"lanes = 8, tail = "fma(0)""#, "tail", "1 to 512"),
        ("lanes = 512", "lanes", "limit of 256"),
        ("lanes = 64, unroll = 5", "lanes unroll", "limit of 256"),
        ("lanes = 1, cascade = 9", "cascade", "limit of 8"),
        ("lanes = 1, chunk = 18446744073709551615", "chunk", "limit of 1099511627776"),
        ("lanes = 99999999999999999999999", "lanes", "below 2^64"),
    ] {
        assert_one(&conflicts(text), keys, words);
    }
}

#[test]
fn oversized_text_is_refused_with_the_limit() {
    let nested =
        |depth| format!("lanes = 1, fold = \"{}0{}\"", "(".repeat(depth), ")".repeat(depth));
    assert_one(&conflicts(&nested(257)), "fold", "limit of 256");
    assert_one(&conflicts(&nested(100_000)), "fold", "limit of 4096");
    assert_one(&conflicts(&"lanes = 1,".repeat(100_000)), "", "at most 64");
    assert!(conflicts(&format!("tail = {}", "x".repeat(100_000)))[0].to_string().len() < 200);
}

#[test]
fn mistakes_name_the_nearest_spelling_and_cause_no_second_error() {
    for (text, keys, words) in [
        (r#"lane = 8, fold = "left""#, "lane", "nearest is `lanes`"),
        ("accumulator = f64", "accumulator", "nearest is `acc`"),
        ("compagnon = Sum", "compagnon", "nearest is `companion`"),
        ("lanes = 8, lanes = 4, lanes = 2", "lanes", "more than once"),
        (r#"lanes = "8", fold = "left""#, "lanes", "takes a count"),
        (r#"mode = "relax", reassociate = true"#, "mode", r#"nearest is `"relaxed"`"#),
        ("lanes = 8, fold = pairwise", "fold", r#"nearest is `"pairwise"`"#),
        (r#"acc = "f64""#, "acc", "nearest is `f64`"),
        ("init = 1.0", "init", "nearest is `0.0`"),
        ("reassociate", "reassociate", "`true`"),
        ("max_error = -1e-6", "max_error", "no sign"),
        (r#"preset = "numpy""#, "preset", r#"`"numpy-1.26"` or `"numpy-2.3"`"#),
        (r#"preset = "torch""#, "preset", "no release of torch"),
    ] {
        assert_one(&conflicts(text), keys, words);
    }
}

#[test]
fn independent_errors_come_together() {
    let all = conflicts(r#"lanes = 6, tial = "fma", acc = f16, contraction = "any""#);
    let keys: Vec<_> = all.iter().map(|conflict| conflict.keys().join(" ")).collect();
    assert_eq!(keys, ["tial", "contraction", "acc", "lanes"]);
}

#[test]
fn conflicts_with_a_reduction() {
    let sine = Reduction { platform_function: Some("sin"), ..Reduction::sum(F32) };
    let product = Reduction { operation: Operation::Product, ..Reduction::sum(F32) };
    let (dot, half_dot) = (Reduction::dot(F32), Reduction::dot(Bf16));
    for (text, reduction, keys, words) in [
        (r#"lanes = 8, tail = "fma", acc = f64"#, &dot, "tail acc", "both rounded and fused"),
        ("acc = f32", &Reduction::sum(F64), "acc", "narrower"),
        (r#"summation = "compensated""#, &product, "summation", "no additions"),
        (r#"preset = "numpy-2.3""#, &half_dot, "preset", "no order for bf16"),
        (r#"preset = "torch-2.16", acc = f64"#, &dot, "preset acc", "no longer"),
        ("max_error = 1e-9, max_len = 9", &dot, "max_error max_len", "no contract meets it"),
        ("lanes = 8, max_error = 1e-3", &dot, "max_error", "no `max_len`"),
        ("max_error = 1e-3", &product, "max_error", "a product"),
    ] {
        let conflicts = contract(text).plan(reduction).expect_err(text);
        assert_one(&conflicts, keys, words);
        assert_eq!(conflicts[0].cause(), Some(Cause::Reduction));
    }
    let cause = |reduction| contract("lanes = 8").plan(reduction).unwrap_err()[0].cause();
    assert_eq!(cause(&sine), Some(Cause::PlatformFunction));
    assert_eq!(cause(&half_dot), Some(Cause::HalfArithmetic));
    plan(r#"mode = "relaxed""#, &sine);
}

#[test]
fn neighbours_of_conflicts_are_legal() {
    plan(r#"lanes = 8, tail = "fma", acc = f64"#, &Reduction::sum(F32));
    plan(r#"lanes = 8, tail = "fma", acc = f64, widen = "input""#, &Reduction::dot(F32));
    plan(r#"preset = "default", acc = f64, widen = "block""#, &Reduction::dot(F32));
    plan(r#"preset = "rust", acc = f32, init = -0.0, nan = "propagate""#, &Reduction::dot(F32));
    plan("lanes = 8", &Reduction::sum(Bf16));
    for text in ["", r#"preset = "torch-2.16""#, r#"summation = "exact""#] {
        let plan = plan(text, &Reduction::dot(Bf16));
        assert_eq!((plan.widen, plan.acc, plan.result), (Widen::Input, F32, Bf16));
    }
}

#[test]
fn the_permission_to_fuse_reaches_plain_sums_only() {
    let contraction = |more| {
        let text = format!(r#"mode = "relaxed", contraction = "any", {more}"#);
        plan(&text, &Reduction::dot(F32)).contraction
    };
    assert_eq!(contraction(""), Contraction::Any);
    assert_eq!(contraction(r#"summation = "compensated""#), Contraction::None);
    assert_eq!(contraction("acc = f64"), Contraction::None);
}
