//! The attribute never changes what a function means. Random functions are built with and without
//! it. Each call must give the value of plain Rust, and the plain call its effects in their order.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `GENERATOR_SEED` | The seed of the first function. The next has the next seed |
//! | `GENERATOR_BODIES` | The number of functions |
//! | `GENERATOR_RUNTIME` | The absolute path of another `reduce-runtime` to test |
//! | `GENERATOR_CHECK_ONLY` | If `true`, the functions go through `cargo check` and do not run |

mod case;
mod grammar;
mod scratch;

use std::path::PathBuf;
use std::str::FromStr;

use case::{Case, Verdict};
use grammar::Grammar;
use scratch::Scratch;

/// The functions in one build, which bounds the compiler's memory. Builds alternate in their edition.
const BATCH: usize = 50;

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "runs the compiler: pass `--features slow`")]
fn generated_functions_mean_what_plain_rust_means() {
    let (seed, bodies) = (setting("GENERATOR_SEED", 0), setting("GENERATOR_BODIES", 24));
    let own_runtime = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("reduce-runtime");
    let runtime = setting("GENERATOR_RUNTIME", own_runtime);
    let only_checks = setting("GENERATOR_CHECK_ONLY", false);

    let grammar = Grammar::new();
    let mut cases: Vec<_> =
        (seed..).take(bodies).map(|seed| Case::new(seed, grammar.module(seed))).collect();
    for batch in cases.chunks_mut(BATCH) {
        let edition = [2024, 2021][batch[0].seed as usize / BATCH % 2];
        let scratch = Scratch::new(format!("seed-{seed}"), &runtime, edition);
        compile(&scratch, if only_checks { "check" } else { "build" }, batch);
        if !only_checks {
            run(&scratch, batch);
        }
        batch.iter().filter(|case| case.verdict.is_some()).for_each(|case| println!("{case}"));
    }

    let passed: Vec<_> = cases.iter().filter(|case| case.verdict.is_none()).collect();
    let calls: usize = passed.iter().map(|case| case.calls.len()).sum();
    let invalid = cases.iter().filter(|case| matches!(case.verdict, Some(Verdict::Invalid(_))));
    let (passed, invalid) = (passed.len(), invalid.count());
    println!("{passed} passed, with {calls} calls of companions; {invalid} were no Rust");
    assert_eq!(bodies - passed - invalid, 0, "functions are refused or differ");
    assert!(invalid <= bodies / 4, "the grammar writes too little that is Rust");
}

fn setting<T: FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} cannot be `{text}`"));
    std::env::var(name).map_or(default, parse)
}

/// Leaves out each function or call that has an error, until the rest compiles.
fn compile(scratch: &Scratch, command: &str, cases: &mut [Case]) {
    loop {
        let (mut main, mut owners, mut arms) = (String::new(), Vec::new(), String::new());
        for (index, case) in cases.iter().enumerate().filter(|(_, case)| case.verdict.is_none()) {
            for (part, line) in case.lines() {
                main += &(line + "\n");
                owners.push((index, part));
            }
            arms += &format!("({0}, case_{0}::compare as fn()), ", case.seed);
        }
        let head = "#![allow(warnings)] #[macro_use] mod compare; #[macro_use] mod vocabulary;";
        let main = format!("{head} {main}fn main() {{ compare::main(&[{arms}]) }}");
        let errors = scratch.compile(command, &main);
        if errors.is_empty() {
            return;
        }
        for error in errors {
            let (index, part) = owners[error.line];
            cases[index].blame(part, error.text);
        }
    }
}

/// Gives each function a process, as a fault may crash it.
fn run(scratch: &Scratch, cases: &mut [Case]) {
    for case in cases.iter_mut().filter(|case| case.verdict.is_none()) {
        let output = scratch.run(case.seed);
        if !output.status.success() {
            let report = String::from_utf8_lossy(&output.stdout);
            case.verdict = Some(Verdict::Differs(format!("{}: {report}", output.status)));
        }
    }
}
