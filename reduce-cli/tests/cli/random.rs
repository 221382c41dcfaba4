//! `infer` on random contracts, with the evaluator as the black box.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_cli::{
    BlackBox, CompareOptions, Contract, Float, InferOptions, Input, Kind, compare, evaluate, infer,
};

fn fold(count: usize, rng: &mut ChaCha8Rng) -> String {
    if rng.random_ratio(3, 4) {
        return (*["left", "pairwise", "halves"].choose(rng).unwrap()).to_owned();
    }
    let mut parts: Vec<_> = (0..count).map(|index| index.to_string()).collect();
    parts.shuffle(rng);
    while parts.len() > 1 {
        let at = rng.random_range(1..parts.len());
        let right = parts.remove(at);
        parts[at - 1] = format!("({}+{right})", parts[at - 1]);
    }
    parts.concat()
}

/// A text that may state any order key, any fusion and any width. It may have conflicts.
fn keys(rng: &mut ChaCha8Rng) -> String {
    let lanes: usize = *[1, 2, 4, 4, 8, 8, 16, 32, 64].choose(rng).unwrap();
    let unroll = rng.random_range(2..=8);
    let [group, cascade] = [rng.random_range(2..=8), rng.random_range(2..=5)];
    let size = |rng: &mut ChaCha8Rng| {
        if rng.random() { 1 << rng.random_range(1..10) } else { rng.random_range(1..700) }
    };
    let word = |words: &[&str], rng: &mut ChaCha8Rng| format!("{:?}", words.choose(rng).unwrap());
    let unrolled = format!(
        "{unroll}, combine = {:?}, spare = {}",
        fold(unroll, rng),
        word(&["serial", "fma", "tail"], rng)
    );
    let optional = [
        (0.8, "fold", format!("{:?}", fold(lanes, rng))),
        (0.8, "tail", word(&["serial", "fma", &format!("fma({group})"), "lanes"], rng)),
        (0.3, "tail_at", word(&["before"], rng)),
        (0.5, "unroll", unrolled),
        (0.3, "load", word(&["pair", "pair_sum"], rng)),
        (0.3, "short", word(&["scalar"], rng)),
        (0.3, "cascade", cascade.to_string()),
        (0.25, "split", size(rng).to_string()),
        (0.3, "chunk", format!("{}, merge = {}", size(rng), word(&["left", "pairwise"], rng))),
        (0.4, "contraction", word(&["fma"], rng)),
        (0.3, "acc", format!("f64, widen = {}", word(&["term", "input", "block"], rng))),
        (0.1, "init", "-0.0".to_owned()),
    ];
    let stated = optional.iter().filter(|(chance, ..)| rng.random_bool(*chance));
    stated.fold(format!("lanes = {lanes}"), |text, (_, key, value)| {
        format!("{text}, {key} = {value}")
    })
}

fn random_case(seed: u64) -> (Contract, Kind, Float) {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let kind = *[Kind::Sum, Kind::Dot, Kind::Dot, Kind::Norm].choose(rng).unwrap();
    let float = *[Float::F32, Float::F32, Float::F64].choose(rng).unwrap();
    let empty = Input { float, x: Vec::new(), y: (kind == Kind::Dot).then(Vec::new) };
    let legal = std::iter::repeat_with(|| keys(rng)).filter_map(|text| text.parse().ok());
    let contract = { legal }.find(|contract| evaluate(contract, kind, &empty).is_ok());
    (contract.unwrap(), kind, float)
}

fn black_box(contract: Contract, kind: Kind, float: Float) -> BlackBox<'static> {
    fn run<T: Copy + Into<f64>>(
        contract: &Contract,
        kind: Kind,
        float: Float,
        x: &[T],
        y: &[T],
    ) -> f64 {
        let widen = |values: &[T]| values.iter().map(|&value| value.into()).collect();
        let input = Input { float, x: widen(x), y: (kind == Kind::Dot).then(|| widen(y)) };
        evaluate(contract, kind, &input).unwrap().value
    }
    match (float, kind) {
        (Float::F32, Kind::Dot) => {
            BlackBox::binary(move |x, y| run(&contract, kind, float, x, y) as f32)
        }
        (Float::F32, _) => BlackBox::unary(move |x| run(&contract, kind, float, x, &[]) as f32),
        (_, Kind::Dot) => BlackBox::binary(move |x, y| run(&contract, kind, float, x, y)),
        _ => BlackBox::unary(move |x| run(&contract, kind, float, x, &[])),
    }
}

/// Infers each seed's contract, and returns how many were recovered. An answer must take the same
/// steps as the truth at every length up to 1100 and at a spread of longer ones.
fn recovered(seeds: std::ops::Range<u64>, max_len: usize) -> usize {
    let is_recovered = |&seed: &u64| {
        let (truth, kind, float) = random_case(seed);
        let found =
            match infer(black_box(truth, kind, float), &InferOptions::new().max_len(max_len)) {
                Ok(found) => found.contract,
                Err(error) => {
                    println!("seed {seed}, {float} {kind}: {truth}\n{error}\n");
                    return false;
                }
            };
        for len in (0..=max_len).filter(|len| *len <= 1100 || len % 97 == 0) {
            let options = CompareOptions::new(kind, float, len).trials(0);
            let comparison = compare(&truth, &found, &options).unwrap();
            // So few terms can take other steps unseen: one f32 addition is the same in f64.
            let difference = comparison.difference.as_ref();
            let is_same = difference.is_none_or(|found| len <= 3 && found.witness.is_none());
            assert!(is_same, "seed {seed}, {float} {kind}\n{truth}\n{found}\n{comparison}");
        }
        true
    };
    seeds.filter(is_recovered).count()
}

#[test]
fn a_few_random_contracts_are_recovered() {
    assert_eq!(recovered(4..10, 1024), 6);
}

#[test]
#[ignore = "takes minutes; run it with --release"]
fn at_least_95_percent_of_random_contracts_are_recovered() {
    let count = recovered(0..500, 10_000);
    println!("recovered {count} of 500");
    assert!(count >= 475);
}
