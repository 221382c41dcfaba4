//! `infer` on code that was not written from a contract.

use std::process::Command;
use std::sync::LazyLock;

use ndarray::ArrayView1;
use reduce_cli::{
    BlackBox, Contract, Error, Fault, Float, InferOptions, Input, Kind, evaluate, infer,
};

use crate::{Run, reduce};

fn found(black_box: BlackBox) -> String {
    infer(black_box, &InferOptions::new().max_len(1024)).unwrap().contract.to_string()
}

fn declined(black_box: BlackBox) -> (Fault, Input) {
    match infer(black_box, &InferOptions::new().max_len(1024)) {
        Err(Error::Declined { fault, input, .. }) => (fault, input),
        other => panic!("{other:?}"),
    }
}

fn serial(x: &[f32]) -> f32 {
    x.iter().fold(0.0, |sum, x| sum + x)
}

#[test]
fn ndarray_dot_has_its_preset() {
    let dot = |x: &[f32], y: &[f32]| ArrayView1::from(x).dot(&ArrayView1::from(y));
    assert_eq!(found(BlackBox::binary(dot)), r#"preset = "ndarray-0.17""#);
}

#[test]
fn the_standard_sum_starts_at_negative_zero() {
    assert_eq!(found(BlackBox::unary(|x: &[f64]| x.iter().sum())), r#"preset = "rust""#);
}

#[test]
fn a_wide_accumulator_is_found() {
    let sum = |x: &[f32]| x.iter().fold(0.0, |sum, &x| sum + f64::from(x)) as f32;
    assert_eq!(found(BlackBox::unary(sum)), "lanes = 1, acc = f64");
}

#[test]
fn a_fused_norm_is_found() {
    let norm = |x: &[f64]| x.iter().fold(0.0, |sum, x| x.mul_add(*x, sum)).sqrt();
    assert_eq!(found(BlackBox::unary(norm)), r#"lanes = 1, contraction = "fma""#);
}

#[test]
fn a_recursive_sum_is_split() {
    fn sum(x: &[f32]) -> f32 {
        let (left, right) = x.split_at(x.len() / 2);
        if x.len() <= 37 { serial(x) } else { sum(left) + sum(right) }
    }
    assert_eq!(found(BlackBox::unary(sum)), "lanes = 1, split = 37");
}

#[test]
fn neumaier_has_its_preset() {
    let sum = |x: &[f64]| {
        let (sum, error) = x.iter().fold((0.0_f64, 0.0), |(sum, error), &x| {
            let (large, small) = if sum.abs() >= x.abs() { (sum, x) } else { (x, sum) };
            (sum + x, error + ((large - (sum + x)) + small))
        });
        sum + error
    };
    assert_eq!(found(BlackBox::unary(sum)), r#"preset = "python-3.12""#);
}

#[test]
fn an_order_outside_the_language_is_declined_with_an_input_that_shows_it() {
    let backwards = |x: &[f32]| x.iter().rfold(0.0, |sum, x| sum + x);
    let (fault, _) = declined(BlackBox::unary(backwards));
    assert_eq!(fault, Fault::Inexpressible);

    let odd_one_out = |x: &[f32]| if x.len() == 277 { backwards(x) } else { serial(x) };
    let (_, input) = declined(BlackBox::unary(odd_one_out));
    let x: Vec<f32> = input.x.iter().map(|&x| x as f32).collect();
    assert_ne!(odd_one_out(&x).to_bits(), serial(&x).to_bits());
}

#[test]
fn kahan_is_not_taken_for_neumaier_or_a_plain_loop() {
    let sum = |x: &[f32]| {
        let step = |(sum, error): (f32, f32), x: &f32| {
            let next = sum + (x - error);
            (next, (next - sum) - (x - error))
        };
        x.iter().fold((0.0, 0.0), step).0
    };
    assert_eq!(declined(BlackBox::unary(sum)).0, Fault::Inexpressible);
}

#[test]
fn a_wide_norm_is_found_and_a_more_accurate_one_is_declined() {
    let norm = |contract: &str| {
        let contract: Contract = contract.parse().unwrap();
        BlackBox::unary(move |x: &[f32]| {
            let input =
                Input { float: Float::F32, x: x.iter().map(|&x| x.into()).collect(), y: None };
            evaluate(&contract, Kind::Norm, &input).unwrap().value as f32
        })
    };
    assert_eq!(found(norm("lanes = 8, acc = f64")), "lanes = 8, acc = f64");
    assert_eq!(declined(norm(r#"summation = "exact""#)).0, Fault::Inexpressible);
}

#[test]
fn an_order_that_follows_the_address_varies() {
    let sum = |x: &[f32]| {
        let (head, rest) = x.split_at(x.as_ptr().align_offset(32).min(x.len()));
        serial(head) + serial(rest)
    };
    assert_eq!(declined(BlackBox::unary(sum)).0, Fault::Varies);
}

#[test]
fn a_mean_is_no_sum() {
    let (fault, input) = declined(BlackBox::unary(|x: &[f32]| serial(x) / x.len() as f32));
    assert_eq!((fault, input.x.len()), (Fault::Inexpressible, 3));
}

fn infer_program(mode: &str, more: &[&str]) -> Run {
    static PROGRAM: LazyLock<String> = LazyLock::new(|| {
        let program = concat!(env!("CARGO_TARGET_TMPDIR"), "/black_box");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/black_box.rs");
        let rustc = Command::new("rustc").args(["--edition=2024", source, "-o", program]).status();
        assert!(rustc.unwrap().success());
        shlex::try_quote(program).unwrap().into()
    });
    let command = format!("{} {mode}", *PROGRAM);
    reduce(&[&["infer", "--command", &command, "--max-len", "1024"], more].concat())
}

#[test]
fn a_program_is_inferred() {
    let attribute =
        "#[reduction(lanes = 4, fold = \"halves\", tail = \"lanes\")]\n// no mismatch in ";
    infer_program("sum", &[]).expect(0, attribute).expect(0, "lengths 0 to 1024");
    assert_eq!(infer_program("dot", &["--dot", "--json"]).json()["kind"], "dot");
}

#[test]
fn a_program_that_fails_is_reported_with_its_input() {
    infer_program("crash", &[]).expect(1, "status: 7").expect(1, "input: 40 elements");
    infer_program("chatter", &[]).expect(1, "warming up");
    let json = infer_program("hang", &["--timeout", "2", "--json"]).expect(1, "within 2s").json();
    assert_eq!(
        (&json["fault"], json["input"]["x"].as_array().unwrap().len()),
        (&"hung".into(), 40)
    );
    reduce(&["infer", "--command", "./no-such-program"]).expect(2, "cannot start");
    reduce(&["infer", "--command", ""]).expect(2, "is empty");
    infer_program("sum", &["--type", "f16"]).expect(2, "f32 or f64");
}

/// A child that outlived `reduce` would write to the standard error that it shares with it.
#[cfg(unix)]
const PARENT: &str = "sh -c '(echo started >&2; sleep 20; echo survived >&2) & wait'";

#[test]
#[cfg(unix)]
fn a_timeout_ends_the_children_of_the_box() {
    for command in [PARENT, &PARENT.replace("wait", "exit")] {
        let run = reduce(&["infer", "--command", command, "--timeout", "1"]);
        assert!(!run.expect(1, "within 1s").stderr.contains("survived"), "{run:?}");
    }
}

#[test]
#[cfg(unix)]
fn the_children_of_the_box_end_when_reduce_is_killed() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let mut reduce = Command::new(env!("CARGO_BIN_EXE_reduce"));
    let reduce = reduce.args(["infer", "--command", PARENT]).stderr(Stdio::piped());
    let mut reduce = reduce.spawn().unwrap();
    let mut lines = BufReader::new(reduce.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().as_deref(), Some("started"));
    reduce.kill().unwrap();
    reduce.wait().unwrap();
    assert_eq!(lines.next(), None);
}
