//! Recorded results of a model of the order keys, written apart from this crate in Python.

use reduce_contract::{Float, Reduction};

use crate::plan;

/// Values with full mantissas over a few exponents, from a generator that any language has.
fn values(seed: u64, len: usize, float: Float) -> Vec<f64> {
    let mut state = seed;
    let mut next = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        let fraction = (state >> 11) as f64 * f64::EPSILON - 1.0;
        float.round(fraction * f64::from(1 << (state >> 5 & 7)))
    };
    (0..len).map(|_| next()).collect()
}

fn records() -> impl Iterator<Item = [&'static str; 6]> {
    let lines = include_str!("golden.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.splitn(6, ' ').collect::<Vec<_>>().try_into().unwrap())
}

/// The recorded contracts, which are random over every order key, each with its type.
pub fn contracts() -> impl Iterator<Item = (&'static str, Float)> {
    records().map(|[float, .., contract]| (contract, parse_float(float)))
}

fn parse_float(name: &str) -> Float {
    if name == "f32" { Float::F32 } else { Float::F64 }
}

#[test]
fn random_contracts_have_the_recorded_bits() {
    assert!(records().count() >= 300);
    for [float, kind, len, seed, bits, contract] in records() {
        let float = parse_float(float);
        let reduction = if kind == "dot" { Reduction::dot(float) } else { Reduction::sum(float) };
        let len = len.parse().unwrap();
        let values = values(seed.parse().unwrap(), 2 * len, float);
        let (a, b) = values.split_at(len);
        // The accumulator shows differences that the last rounding would hide.
        let result = plan(contract, &reduction).accumulate(a, reduction.product.then_some(b));
        assert_eq!(format!("{:016x}", result.to_bits()), bits, "{kind} of {len}: {contract}");
    }
}
