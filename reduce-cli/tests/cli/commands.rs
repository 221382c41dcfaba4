//! `explain` and `compare`, run as processes.

use crate::files::file;
use crate::{reduce, reduce_from};

const TAPS: [f32; 11] = [
    0.001028, 0.007599, 0.036001, 0.109361, 0.213006, 0.266012, 0.213006, 0.109361, 0.036001,
    0.007599, 0.001028,
];

/// Compares a variant of the Gaussian filter in libvmaf's SSIM with its reference, on pixels.
fn filter_study(variant: &str) -> serde_json::Value {
    let taps = TAPS.map(|tap| tap.to_string()).join(",");
    let options =
        ["--weights", &taps, "--distribution", "uniform:0,255", "--trials", "10000", "--json"];
    let run = reduce(&[&["compare", "lanes = 1, acc = f64", variant], &options[..]].concat());
    run.expect(1, "witness").json()["difference"].take()
}

#[test]
fn narrow_blocks_change_the_published_share_of_pixels() {
    for (blocks, published) in
        [(r#"chunk = 4, lanes = 4, fold = "pairwise""#, 2767), ("chunk = 2, lanes = 1", 1668)]
    {
        let difference = filter_study(&format!(r#"acc = f64, widen = "block", {blocks}"#));
        // Three standard deviations.
        assert!(
            difference["differing"].as_u64().unwrap().abs_diff(published) < 135,
            "{difference}"
        );
        assert!(difference["b_nearer"].as_u64() < difference["a_nearer"].as_u64());
    }
}

#[test]
fn a_wide_tree_agrees_on_pixels_and_is_still_proven_different() {
    let difference = filter_study(r#"acc = f64, chunk = 4, lanes = 4, fold = "pairwise""#);
    assert_eq!(difference["differing"], 0);
    let x = difference["witness"]["input"]["x"].as_array().unwrap();
    let t: Vec<f64> =
        x.iter().zip(TAPS).map(|(x, tap)| (x.as_f64().unwrap() as f32 * tap).into()).collect();
    let four = |t: &[f64]| (t[0] + t[1]) + (t[2] + t[3]);
    let serial = t.iter().sum::<f64>() as f32;
    let tree = (four(&t) + four(&t[4..]) + (t[8] + t[9] + t[10])) as f32;
    assert_ne!(serial, tree);
    assert_eq!(difference["witness"]["a"]["bits"], format!("{:#010x}", serial.to_bits()));
    assert_eq!(difference["witness"]["b"]["bits"], format!("{:#010x}", tree.to_bits()));
}

#[test]
fn the_same_tree_under_other_keys_is_the_same() {
    let unrolled = r#"lanes = 4, unroll = 2, fold = "halves""#;
    reduce(&["compare", unrolled, r#"lanes = 8, fold = "halves""#, "--len", "64"])
        .expect(0, "The same");
    reduce(&["compare", "numpy-1.26", "numpy-2.3", "--len", "8192"]).expect(0, "The same");
    reduce(&["compare", "torch-2.11/sum", "torch-2.16"]).expect(0, "The same");
}

#[test]
fn every_kind_of_difference_gets_an_input() {
    for (a, b, of) in [
        ("lanes = 8", r#"lanes = 8, fold = "halves""#, "sum"),
        ("lanes = 8", r#"lanes = 8, fold = "halves""#, "norm"),
        (r#"lanes = 8, tail = "fma""#, r#"lanes = 8, tail = "fma(4)""#, "norm"),
        ("torch-2.11/sum", "torch-2.16", "dot"),
        ("lanes = 1", "rust", "sum"),
        ("lanes = 1", "lanes = 1, acc = f64", "sum"),
        ("lanes = 1", "python-3.12", "sum"),
        ("python-3.12", r#"summation = "exact""#, "sum"),
        ("python-3.12", r#"lanes = 2, summation = "compensated""#, "sum"),
        (r#"summation = "exact""#, r#"summation = "exact", contraction = "fma""#, "dot"),
    ] {
        let run = reduce(&["compare", a, b, "--of", of, "--len", "45", "--trials", "0", "--json"]);
        let witness = &run.expect(1, "bits").json()["difference"]["witness"];
        assert_ne!(witness["a"], witness["b"], "{a} | {b}");
        let x = witness["input"]["x"].as_array().unwrap();
        assert!(x.iter().filter(|x| **x != 0.0).count() <= 8, "{a} | {b}");
    }
}

#[test]
fn fusing_only_into_the_starting_zeros_changes_only_a_sign() {
    let fused = r#"lanes = 8, contraction = "fma""#;
    reduce(&["compare", "lanes = 8", fused, "--of", "norm", "--len", "8"]).expect(0, "The same");
    reduce(&["compare", "lanes = 8", fused, "--of", "dot", "--len", "8", "--trials", "99"])
        .expect(1, "differ  0.00%")
        .expect(1, "B       -0.0");
}

#[test]
fn the_exact_sum_is_never_the_further() {
    for of in ["sum", "squares", "dot"] {
        let exact = r#"summation = "exact", contraction = "fma""#;
        let run =
            reduce(&["compare", "lanes = 1", exact, "--of", of, "--len", "50", "--trials", "99"]);
        run.expect(1, "nearer  A in 0.0% of those");
    }
}

#[test]
fn trials_that_overflow_are_counted() {
    let run = |distribution| {
        reduce(&["compare", "default", "rust", "--trials", "20", "--distribution", distribution])
    };
    run("uniform:1e38,2e38").expect(1, "in 20 trials a result is infinite or NaN");
    assert!(!run("normal").expect(1, "nearer").stdout.contains("infinite"));
}

#[test]
fn a_contract_has_three_spellings() {
    let [name, keys, attribute] = [
        "numpy-2.3",
        r#"preset = "numpy-2.3""#,
        r#"#[reduce_runtime::reduction(companion = false, preset = "numpy-2.3", route = "vector")]"#,
    ]
    .map(|contract| reduce(&["explain", contract]).expect(0, "split = 128").stdout.clone());
    assert!(name == keys && keys == attribute);
    assert_eq!(reduce(&["explain", "#[reduction]"]).stdout, reduce(&["explain", "default"]).stdout);
}

#[test]
fn explain_gives_the_depth_and_the_calls_that_work() {
    let json = reduce(&["explain", "numpy-2.3", "--len", "1024", "--json"]).json();
    // 15 within a lane, 3 to fold the lanes and 3 cuts.
    assert_eq!(json["depth"], 21);
    assert!(json["no_threads"].is_null() && json["no_stream"].is_string());
}

#[test]
fn a_long_tree_is_summarised() {
    for contract in ["default", "rust", "torch-2.16", "numpy-1.26"] {
        let run = reduce(&["explain", contract, "--len", "100000"]);
        assert!(run.expect(0, "100000").stdout.lines().count() < 70, "{}", run.stdout);
    }
}

#[test]
fn svg_has_every_term_and_addition() {
    let svg = reduce(&["explain", "numpy-2.3", "--len", "19", "--svg"])
        .expect(0, "</svg>")
        .stdout
        .clone();
    assert_eq!((svg.matches("<text").count(), svg.matches("<circle").count()), (19, 18));
}

#[test]
fn steps_show_where_a_term_is_lost() {
    let json = reduce(&["explain", "lanes = 1", "--values", "-1e8,1,1e8,1", "--json"]).json();
    let errors: Vec<_> =
        json["steps"].as_array().unwrap().iter().map(|step| &step["error"]).collect();
    assert_eq!(errors, [-1.0, -1.0, -1.0]);
    assert_eq!(json["steps"][2]["exact"], 2.0);
    assert_eq!(json["result"]["bits"], "0x3f800000");
}

#[test]
fn bad_requests_are_refused() {
    let relaxed = r#"mode = "relaxed", reassociate = true"#;
    for (args, words) in [
        (&["explain", "numpy"][..], "no release"),
        (&["explain", "lanes = 6", "--json"], r#"{"error":"`lanes = 6`"#),
        (&["explain", "rust", "--len", "x", "--json"], r#"{"error":"invalid value 'x'"#),
        (&["explain", "rust", "--len", "99999999999"], "limit of 16777216"),
        (&["explain", "rust", "--len", "2000", "--svg"], "limit of 1024"),
        (&["explain", "rust", "--values", "1,x"], "`x` is not a number"),
        (&["explain", "rust", "--values", "1,2", "--weights", "1"], "y has 1"),
        (&["explain", "max_len = 5"], "max_len"),
        (&["compare", "rust", "lane = 8"], "in contract B"),
        (&["compare", "rust", relaxed], "no one tree"),
        (&["compare", "rust", "default", "--trials", "99999999999"], "past the limit"),
        (&["compare", "rust", "default", "--distribution", "uniform:2,1"], "LOW below HIGH"),
        (&["infer", "--command", "cat", "--max-len", "99999999999"], "limit of 16777216"),
    ] {
        reduce(args).expect(2, words);
    }
}

/// Each `$ reduce` line in a `console` block must print the lines below it. Those that need Python
/// are left out.
#[test]
fn the_manual_shows_real_output() {
    let manual = std::fs::read_to_string("../docs/cli.md").unwrap();
    let blocks = manual.split("```console\n").skip(1).filter_map(|block| block.split("```").next());
    let mut checked = 0;
    for session in blocks.flat_map(|block| block.split("$ reduce ").skip(1)) {
        let session = session.replace("\\\n", "");
        let (command, output) = session.split_once('\n').unwrap();
        if !command.starts_with("infer") {
            let (command, input) = command.split_once(" <<< ").unwrap_or((command, ""));
            let stdin = std::fs::File::open(file(input.trim_matches('\''))).unwrap();
            let args = shlex::split(command).unwrap();
            let run = reduce_from(stdin, &args.iter().map(String::as_str).collect::<Vec<_>>());
            assert_eq!(run.stdout.trim_end(), output.trim_end(), "{command}");
            checked += 1;
        }
    }
    assert!(checked >= 4);
}
