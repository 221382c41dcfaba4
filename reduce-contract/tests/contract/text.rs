//! Contracts as text, as Rust source and in words.

use rand::Rng;
use rand::seq::IndexedRandom;
use reduce_contract::{Contract, Float, Operation, Preset, Reduction};

use crate::{contract, golden, plan, seeded};

#[test]
fn canonical_text_prints_as_written() {
    for text in [
        "",
        r#"lanes = 8, fold = "left", tail = "fma", acc = f32"#,
        r#"lanes = 8, fold = "(0+4)+(1+5)+(2+6)+(3+7)", tail = "fma(4)", init = -0.0"#,
        r#"lanes = 4, fold = "3+(2+(0+1))", unroll = 1, combine = "0""#,
        r#"mode = "relaxed", reassociate = true, contraction = "any", nan = "propagate""#,
        r#"preset = "torch-2.11/norm", max_error = 1e-6, max_len = 1000"#,
    ] {
        assert_eq!(contract(text).to_string(), text);
    }
}

#[test]
fn printed_contracts_parse_back() {
    for (text, _) in golden::contracts() {
        assert_eq!(contract(&contract(text).to_string()), contract(text));
    }
}

#[test]
fn layout_does_not_matter_but_the_sign_of_init_does() {
    let loose = "\n init=- 0.0 ,chunk = 1_000, fold = \" ((0) + 1) \", lanes = 2, ";
    assert_eq!(
        contract(loose).to_string(),
        r#"lanes = 2, fold = "0+1", chunk = 1000, init = -0.0"#
    );
    assert_ne!(contract("init = 0.0"), contract("init = -0.0"));
}

#[test]
fn the_largest_trees_parse_back() {
    let chain: Vec<_> = (0..256).map(|index| index.to_string()).collect();
    for tree in [chain.join("+"), chain.join("+(") + &")".repeat(255)] {
        let parsed = contract(&format!("lanes = 256, fold = {tree:?}"));
        assert_eq!(contract(&parsed.to_string()), parsed);
    }
}

#[test]
fn the_keys_of_each_preset_are_a_contract_with_its_plan() {
    for preset in Preset::all() {
        let named = Contract::from_keys(reduce_contract::Keys {
            preset: Some(preset),
            ..reduce_contract::Keys::NONE
        });
        for float in [Float::F32, Float::F64] {
            let dot = Reduction::dot(float);
            assert_eq!(plan(&preset.keys(float).to_string(), &dot), named.plan(&dot).unwrap());
        }
    }
}

#[test]
fn damaged_text_gives_a_usable_contract_or_one_line_errors() {
    let mut rng = seeded();
    let pieces = ["\"", ",", "=", "(", ")", "+", "0", "99999999999", "é", "\n", "-", "_", ""];
    for (text, float) in golden::contracts().flat_map(|case| [case; 8]) {
        let (mut text, at) = (text.to_owned(), rng.random_range(0..text.len()));
        text.replace_range(at..at + rng.random_range(0..2), pieces.choose(&mut rng).unwrap());
        match text.parse::<Contract>() {
            Ok(parsed) => assert_eq!(contract(&parsed.to_string()), parsed),
            Err(error) => {
                assert_eq!(error.to_string().lines().count(), error.conflicts().len(), "{text}");
                continue;
            }
        }
        let sum = plan(&text, &Reduction::sum(float)).evaluate(&[1.0; 99], None);
        assert_eq!(sum, 99.0, "{text}");
    }
}

#[test]
fn source_names_every_item_by_its_path() {
    assert_eq!(
        contract(r#"lanes = 2, fold = "1+0""#).to_rust("c"),
        "c::Contract::from_keys(c::Keys { lanes: ::core::option::Option::Some(2), \
         fold: ::core::option::Option::Some(c::Fold::Tree(c::Tree::from_steps(&[(1, 0)]))), \
         ..c::Keys::NONE })"
    );
}

#[test]
fn a_plan_is_described_in_words() {
    assert_eq!(
        plan(r#"lanes = 8, tail = "fma""#, &Reduction::dot(Float::F32)).describe(),
        "Element `i` goes to lane `i % 8`. The lanes are added in index order. Elements after the \
         last whole load are then added one by one, with a product fused. Running sums are `f32`."
    );
}

#[test]
fn the_order_decides_on_threads_and_streams() {
    let calls = |text, operation| {
        let plan = plan(text, &Reduction { operation, ..Reduction::sum(Float::F32) });
        (plan.check_par().is_ok(), plan.check_stream().is_ok())
    };
    assert_eq!(calls("", Operation::Sum), (true, true));
    assert_eq!(calls(r#"summation = "exact""#, Operation::Sum), (true, true));
    assert_eq!(calls("lanes = 8", Operation::Sum), (false, true));
    assert_eq!(calls("lanes = 8", Operation::Max), (true, true));
    assert_eq!(calls("lanes = 8, split = 16", Operation::Product), (true, false));
    assert_eq!(calls("lanes = 8, cascade = 2", Operation::Sum), (true, false));
    assert_eq!(calls("lanes = 8, cascade = 2", Operation::Min), (true, true));
}

#[test]
fn a_preset_with_other_bits_is_not_offered_as_the_nearest() {
    let torch = r#"`"torch-2.11/sum"` or `"torch-2.11/norm"` or `"torch-2.16"`"#;
    let numpy = r#"`"numpy-1.26"` or `"numpy-2.3"`"#;
    for (name, presets) in
        [("torch-2.11", torch), ("PyTorch 2.11", torch), ("numpy-2.2", numpy), ("numpy_2.2", numpy)]
    {
        let message = format!("preset = {name:?}").parse::<Contract>().unwrap_err().to_string();
        assert!(message.contains("whichever the manual lists"), "{message}");
        assert!(message.ends_with(&format!(": {presets}")), "{message}");
    }
}
