//! `compat` and the presets against the libraries that they are named after.

mod answers;
mod inputs;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use answers::{Subject, Tally, compare};
use half::f16;
use inputs::generate;
use ndarray::aview1;
use reduce_runtime::compat::{Numpy, Torch};
use reduce_runtime::{Backend, Contract, reduction};

const SUBJECTS: [(&str, Subject); 9] = [
    ("torch-2.11", Subject::Torch(Torch::V2_11)),
    ("torch-2.16", Subject::Torch(Torch::V2_16)),
    ("torch-2.11-layers-avx2", Subject::Layers(Torch::V2_11)),
    ("torch-2.16-layers-avx2", Subject::Layers(Torch::V2_16)),
    ("torch-2.11-layers-avx512", Subject::Layers(Torch::V2_11.avx512())),
    ("torch-2.16-layers-avx512", Subject::Layers(Torch::V2_16.avx512())),
    ("numpy-1.26", Subject::Numpy(Numpy::V1_26)),
    ("numpy-2.4", Subject::Numpy(Numpy::V2_3)),
    ("python-3.12", Subject::Python),
];

fn recorded(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/answers/{name}.txt"))
}

#[test]
fn every_recorded_answer_is_matched() {
    for (name, subject) in SUBJECTS {
        let mismatches = compare(subject, &recorded(name)).mismatches;
        assert!(mismatches.is_empty(), "{name}:\n{}", mismatches.join("\n"));
    }
}

/// `compat` runs on the backend of plain calls, which a process chooses once.
#[test]
#[cfg_attr(all(debug_assertions, not(feature = "slow")), ignore = "pass `--features slow`")]
fn every_recorded_answer_is_matched_on_the_other_backends() {
    // Under an emulator, the new process needs it too.
    let runner = env::vars()
        .find(|(name, _)| name.starts_with("CARGO_TARGET_") && name.ends_with("_RUNNER"));
    let runner = runner.iter().flat_map(|(_, command)| command.split_whitespace());
    let words: Vec<_> = runner.map(PathBuf::from).chain(env::current_exe()).collect();
    for backend in Backend::available().filter(|&backend| backend != Backend::best()) {
        let mut test = Command::new(&words[0]);
        test.args(&words[1..]).args(["--exact", "every_recorded_answer_is_matched"]);
        let output = test.env("REDUCE_BACKEND", backend.name()).output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains("ok. 1 passed"), "on {backend}: {report}");
    }
}

#[test]
fn the_answers_tell_releases_kernels_and_thread_counts_apart() {
    let all = ["f32", "f64", "bf16", "f16"];
    for (wrong, name, formats, call) in [
        (Subject::TorchAsItIs(Torch::V2_11), "torch-2.16", &all[..], ["1: norm_axis", "37: sum "]),
        (
            Subject::Layers(Torch::V2_11),
            "torch-2.11-layers-avx512",
            &all[..],
            [": softmax", ": log_softmax"],
        ),
        (Subject::Numpy(Numpy::V2_3), "numpy-1.26", &all[..2], ["1: sum ", "1: var "]),
    ] {
        let mismatches = compare(wrong, &recorded(name)).mismatches;
        for (format, call) in formats.iter().flat_map(|format| call.map(|call| (format, call))) {
            let is_noticed = mismatches.iter().any(|m| m.starts_with(format) && m.contains(call));
            assert!(is_noticed, "no {format} answer of {name} differs for {call}");
        }
    }
}

/// The command is in docs/internals.md.
#[test]
#[ignore = "needs the output of `scripts/record.py --all DIR`, and ANSWERS=DIR"]
fn every_live_answer_is_matched() {
    let folder = PathBuf::from(env::var_os("ANSWERS").expect("ANSWERS should name a folder"));
    let more = [("numpy-2.2", Numpy::V2_0), ("numpy-2.3", Numpy::V2_3)];
    let more = more.map(|(name, numpy)| (name, Subject::Numpy(numpy)));
    let mut tallies = Vec::new();
    for (name, subject) in SUBJECTS.into_iter().chain(more) {
        let path = folder.join(format!("{name}.txt"));
        if path.exists() {
            let Tally { calls, results, mismatches } = compare(subject, &path);
            println!("{name}: {calls} calls, {results} results, {} mismatches", mismatches.len());
            mismatches.iter().take(40).for_each(|mismatch| println!("    {mismatch}"));
            tallies.push(mismatches.len());
        }
    }
    assert!(!tallies.is_empty(), "{} has no answers of a known release", folder.display());
    assert!(tallies.iter().all(|&mismatches| mismatches == 0));
}

/// The sum is 5464 in both, and its quotient lies just below a tie between two `f16`.
#[test]
fn numpy_1_26_rounds_the_centre_of_an_f16_variance_twice() {
    let mut xs = [f16::from_f32(0.667); 8195];
    xs[..400].fill(f16::from_f32(0.66));
    assert_eq!(Numpy::V1_26.std(&xs).to_bits(), 0x162a);
    assert_eq!(Numpy::V2_0.std(&xs).to_bits(), 0x1615);
    assert_eq!(Numpy::V2_3.std(&xs).to_bits(), 0x1615);
}

#[test]
fn the_keys_for_other_builds_are_contracts() {
    let page = include_str!("../../docs/porting.md");
    let (_, section) = page.split_once("## Other builds").unwrap();
    let rows = section.lines().skip_while(|line| !line.starts_with("| ---")).skip(1);
    let keys: Vec<_> = rows.map_while(|row| row.split('|').nth(3)).collect();
    assert!(!keys.is_empty());
    for keys in keys {
        if let Err(error) = keys.trim_matches([' ', '`']).parse::<Contract>() {
            panic!("{keys}: {error}");
        }
    }
}

macro_rules! rust_libraries {
    ($($test:ident: $float:ident),*) => {$(
        #[test]
        fn $test() {
            #[reduction(preset = "rust")]
            fn rust_sum(xs: &[$float]) -> $float {
                xs.iter().sum()
            }
            #[reduction(preset = "ndarray-0.17")]
            fn sum(xs: &[$float]) -> $float {
                xs.iter().sum()
            }
            #[reduction(preset = "ndarray-0.17")]
            fn dot(a: &[$float], b: &[$float]) -> $float {
                a.iter().zip(b).map(|(a, b)| a * b).sum()
            }

            let mut told_apart = 0;
            for len in (0..=300).chain([1025]) {
                for kind in ["wide", "zeros"] {
                    let xs = generate::<$float>(kind, [1, len, 1]);
                    let ys = generate::<$float>("positive", [1, 1, len]);
                    let theirs = [xs.iter().sum(), aview1(&xs).sum(), aview1(&xs).dot(&aview1(&ys))];
                    for on in Backend::available() {
                        let ours = [rust_sum::on(on, &xs), sum::on(on, &xs), dot::on(on, &xs, &ys)];
                        let [ours, theirs] = [ours, theirs].map(|three| three.map($float::to_bits));
                        assert_eq!(ours, theirs, "{len} {kind} elements on {on}");
                    }
                    told_apart += usize::from(theirs[0] != theirs[1]);
                }
            }
            assert!(told_apart > 150);
        }
    )*};
}

rust_libraries!(rust_and_ndarray_match_in_f32: f32, rust_and_ndarray_match_in_f64: f64);

/// Small matrices are joined into one, whose columns must keep their orders.
#[test]
fn a_stack_of_matrices_has_the_sums_of_each() {
    type SumAxis = fn(&[f32], [usize; 3], &mut [f32]);
    let calls: [SumAxis; 3] = [
        |xs, shape, out| Torch::V2_11.sum_axis(xs, shape, out),
        |xs, shape, out| Torch::V2_16.norm_axis(xs, shape, out),
        |xs, shape, out| Numpy::V2_3.sum_axis(xs, shape, out),
    ];
    for shape @ [outer, axis, inner] in [[2, 2, 2], [600, 20, 3], [70, 21, 7], [45, 19, 47]] {
        let xs: Vec<f32> = (0..outer * axis * inner).map(|i| (i as f32).sin()).collect();
        for call in calls {
            let [mut got, mut want] = [(); 2].map(|()| vec![0.0; outer * inner]);
            call(&xs, shape, &mut got);
            for (matrix, sums) in xs.chunks(axis * inner).zip(want.chunks_mut(inner)) {
                call(matrix, [1, axis, inner], sums);
            }
            assert_eq!(got, want, "{shape:?}");
        }
    }
}

#[test]
fn a_nan_along_an_axis_is_the_positive_quiet_one() {
    for shape @ [outer, axis, inner] in [[1, 5, 1], [40, 5, 1], [3, 5, 7], [1, 9, 4000]] {
        let xs = vec![f32::from_bits(0xffc0_0001); outer * axis * inner];
        let [mut torch, mut numpy] = [(); 2].map(|()| vec![0.0; outer * inner]);
        Torch::V2_11.sum_axis(&xs, shape, &mut torch);
        Numpy::V2_3.sum_axis(&xs, shape, &mut numpy);
        assert!(torch.iter().chain(&numpy).all(|sum| sum.to_bits() == 0x7fc0_0000), "{shape:?}");
    }
}

#[test]
#[should_panic(expected = "the shape [2, 3, 1] does not fit an input of 7 elements")]
fn a_shape_must_fit_the_input() {
    Torch::V2_11.sum_axis(&[0f32; 7], [2, 3, 1], &mut [0.0; 2]);
}

#[test]
#[should_panic(expected = "does not fit an input of 0 elements")]
fn a_shape_that_overflows_fits_no_input() {
    Numpy::V2_3.mean_axis::<f64>(&[], [2, usize::MAX / 2 + 1, 1], &mut [0.0; 2]);
}

#[test]
#[should_panic(expected = "the shape [2, 1, 3] has 6 results, but the output has room for 2")]
fn a_shape_must_fit_the_output() {
    Torch::V2_16.norm_axis(&[0f32; 6], [2, 1, 3], &mut [0.0; 2]);
}

#[test]
#[should_panic(expected = "PyTorch cannot run on 0 threads")]
fn zero_threads_are_refused() {
    let _ = Torch::V2_11.threads(0);
}

#[test]
#[should_panic(expected = "an input of 7 elements is not whole rows of 3")]
fn a_layer_takes_whole_rows() {
    Torch::V2_11.softmax(&[0f32; 7], 3, &mut [0.0; 7]);
}

#[test]
#[should_panic(expected = "an input of 2 elements is not whole rows of 0")]
fn a_width_of_zero_fits_only_an_empty_input() {
    Torch::V2_11.cumsum(&[0f64; 2], 0, &mut [0.0; 2]);
}

#[test]
#[should_panic(expected = "the input has 6 elements, but the output has 2")]
fn a_layer_has_a_result_for_each_element() {
    Torch::V2_11.rms_norm(&[0f32; 6], 3, None, f32::EPSILON, &mut [0.0; 2]);
}

#[test]
#[should_panic(expected = "the bias has 2 elements, but a row has 3")]
fn a_parameter_is_as_long_as_a_row() {
    Torch::V2_11.layer_norm(&[0f32; 6], 3, Some(&[1.0; 3]), Some(&[0.0; 2]), 1e-5, &mut [0.0; 6]);
}
