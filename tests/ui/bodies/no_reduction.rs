//! A contract with nothing to act on is a mistake.

use reduce_runtime::reduction;

#[reduction]
fn count(xs: &[u32]) -> u32 {
    xs.iter().sum()
}

#[reduction]
mod empty {}

#[reduction]
struct Sum;

fn main() {}
