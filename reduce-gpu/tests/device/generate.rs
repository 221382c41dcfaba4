//! Writes random.rs: functions with seeded random contracts and terms.
//!
//! `GPU_FUNCTIONS=first..end cargo test -p reduce-gpu generate` rewrites it with those seeds.

use std::fmt::Write;
use std::ops::Range;
use std::{env, fs};

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_contract::{Contract, Float, Operation, Reduction};

const SEEDS: Range<u64> = 0..24;
/// So many run without `--ignored`.
const QUICK: u64 = 2;

/// `$` is a term and `?` a condition. `widen = "input"` has vector instructions for the first nine.
#[rustfmt::skip]
const TERMS: &[&str] = &[
    "($ + $)", "($ - $)", "($ * $)", "($ / $)", "$.abs().sqrt()", "$.max($).min($)",
    "$.mul_add($, $)", "(-$.abs()).exp()", "(if ? { $ } else { $ })", "$.abs().ln()", "$.powi(3)",
    "$.powi(-2)", "$.recip()", "$.clamp(-1.5, 2.0)", "$.floor()", "$.ceil()", "$.trunc()",
    "$.round()", "$.round_ties_even()", "$.signum()", "$.copysign(x)", "$.to_degrees()",
    "$.to_radians()",
];
const CONDITIONS: &[&str] =
    &["x < $", "x >= $ || y.is_nan()", "$.is_finite() && x != y", "!y.is_infinite()", "x == y"];

struct Generator(ChaCha8Rng);

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    fn fill(&mut self, pattern: &str, terms: &[&str], depth: u32) -> String {
        let part = |c| match c {
            '$' if depth == 0 => self.pick(&["x", "x", "y", "(y * k)"]).to_owned(),
            '$' => {
                let term = self.pick(terms);
                self.fill(term, terms, depth - 1)
            }
            '?' => {
                let condition = self.pick(CONDITIONS);
                self.fill(condition, terms, 0)
            }
            c => c.to_string(),
        };
        pattern.chars().map(part).collect()
    }

    fn fold(&mut self, len: usize) -> String {
        if len > 16 || self.0.random_ratio(3, 4) {
            return self.pick(&["left", "pairwise", "halves"]).to_owned();
        }
        let mut nodes: Vec<_> = (0..len).map(|leaf| leaf.to_string()).collect();
        while nodes.len() > 1 {
            nodes.shuffle(&mut self.0);
            let pair = nodes.split_off(nodes.len() - 2);
            nodes.push(format!("({})", pair.join("+")));
        }
        nodes.remove(0)
    }

    fn keys(&mut self) -> String {
        let (lanes, unroll) =
            (self.pick(&[1, 2, 4, 8, 8, 16, 64, 256]), self.pick(&[1, 1, 2, 3, 4]));
        let order = [
            format!("lanes = {lanes}, fold = {:?}", self.fold(lanes)),
            format!("unroll = {unroll}, combine = {:?}", self.fold(unroll)),
            format!("spare = {:?}", self.pick(&["fma", "tail"])),
            format!("load = {:?}", self.pick(&["pair", "pair_sum"])),
            format!("tail = {:?}", self.pick(&["fma", "fma(3)", "lanes"])),
            r#"tail_at = "before""#.to_owned(),
            r#"short = "scalar""#.to_owned(),
            format!("cascade = {}", self.pick(&[2, 2, 3, 4, 8])),
            format!("split = {}", self.pick(&[2, 3, 17, 100]) * lanes),
            format!("chunk = {}", self.pick(&[7, 48, 1000, 4096])),
            r#"merge = "pairwise""#.to_owned(),
        ];
        let arithmetic = [
            r#"contraction = "fma""#.to_owned(),
            "init = -0.0".to_owned(),
            r#"nan = "propagate""#.to_owned(),
            format!("acc = f64, widen = {:?}", self.pick(&["term", "input", "block"])),
        ];
        let summation =
            self.pick(&["plain", "plain", "plain", "compensated", "compensated", "exact"]);
        let order = order.into_iter().filter(|_| summation != "exact");
        let keys =
            order.chain(arithmetic).filter(|key| key.starts_with("lanes") || self.0.random());
        let keys: Vec<_> = keys.chain([format!("summation = {summation:?}")]).collect();
        keys.join(", ")
    }

    fn function(&mut self, name: &str) -> String {
        let (float, ty) =
            self.pick(&[(Float::F32, "f32"), (Float::F32, "f32"), (Float::F64, "f64")]);
        let x = self.pick(&[ty, ty, ty, "f32", "f16", "bf16"]);
        let y = self.pick(&[ty, ty, x, x, "u8", "i8", "u16", "i16", "bool"]);
        let (operation, second) = self.pick(&[
            (Operation::Sum, "xs.iter().map(|&x| X).sum()"),
            (Operation::Sum, "xs.iter().map(|&x| (X - a / 64.0).powi(2)).sum()"),
            (Operation::Product, "xs.iter().map(|&x| X).product()"),
            (Operation::Max, "xs.iter().map(|&x| X).fold(T::NEG_INFINITY, T::max)"),
            (Operation::Min, "xs.iter().map(|&x| X * a).fold(T::INFINITY, T::min)"),
        ]);
        let (keys, has_parts) = loop {
            let keys = self.keys();
            let Ok(contract) = keys.parse::<Contract>() else { continue };
            let plans = [Reduction::dot(float), Reduction { operation, ..Reduction::sum(float) }];
            if let [Ok(first), Ok(_)] = plans.map(|reduction| contract.plan(&reduction)) {
                break (keys, first.check_par().is_ok());
            }
        };
        let terms = if keys.contains("input") { &TERMS[..9] } else { TERMS };
        let (outer, depth) = (self.pick(&["$ * x", "$ * x", "x + $"]), self.pick(&[0, 1, 2, 2]));
        let term = self.fill(outer, terms, depth);
        let convert = |name: &str, from: &str| match from {
            _ if from == ty => name.to_owned(),
            "bool" => format!("{ty}::from(u8::from({name}))"),
            _ => format!("{ty}::from({name})"),
        };
        let second = second.replace('X', &convert("x", x)).replace("T::", &format!("{ty}::"));
        let (values, serial) = ([convert("x", x), convert("y", y)].join(", "), ["serial ", ""]);
        let results = if ty == "f64" { "[a, b]" } else { "[a, b].map(f64::from)" };
        format!(
            "fn {name}() {{
    #[reduction({keys})]
    fn both(xs: &[{x}], ys: &[{y}]) -> [f64; 2] {{
        let k: {ty} = 0.3;
        let a: {ty} = xs.iter().zip(ys).map(|(&x, &y)| {{ let (x, y) = ({values}); {term} }}).sum();
        let b: {ty} = {second};
        {results}
    }}
    function!({}both).check();
}}
",
            serial[usize::from(has_parts)]
        )
    }
}

fn file(seeds: Range<u64>) -> String {
    let mut text = "//! Written by generate.rs.

#![allow(unused_parens, unused_variables, clippy::double_parens, clippy::eq_op)]

use half::{bf16, f16};
use reduce_runtime::reduction;

use crate::support::function;
"
    .to_owned();
    for seed in seeds {
        let function = Generator(ChaCha8Rng::seed_from_u64(seed)).function(&format!("seed_{seed}"));
        let ignore = if seed < QUICK { "" } else { "#[ignore = \"slow\"]\n" };
        write!(text, "\n#[test]\n{ignore}{function}").unwrap();
    }
    text
}

#[test]
fn the_random_functions_are_those_of_their_seeds() {
    let Ok(seeds) = env::var("GPU_FUNCTIONS") else {
        return assert!(include_str!("random.rs").lines().eq(file(SEEDS).lines()));
    };
    let (first, end) = seeds.split_once("..").unwrap();
    let text = file(first.parse().unwrap()..end.parse().unwrap());
    fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/device/random.rs"), text).unwrap();
}
