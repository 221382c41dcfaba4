//! Tests of the language through its public interface, in one binary to keep the build short.

#![cfg(feature = "evaluator")]

mod bound;
mod cases;
mod conflicts;
mod golden;
mod rounding;
mod text;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use reduce_contract::{Contract, Plan, Reduction};

fn seeded() -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(1)
}

fn contract(text: &str) -> Contract {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn plan(text: &str, reduction: &Reduction) -> Plan {
    contract(text).plan(reduction).unwrap_or_else(|conflicts| panic!("{text}: {conflicts:?}"))
}
