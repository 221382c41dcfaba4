//! A plain loop over a million elements cannot promise six digits.

use reduce_runtime::reduction;

#[reduction(lanes = 1, max_error = 1e-6, max_len = 1_000_000)]
fn sum(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {}
