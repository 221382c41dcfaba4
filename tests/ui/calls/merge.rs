//! Only exact sums can be merged in any order, and stored.

use reduce_runtime::reduction;

#[reduction]
fn sum(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {
    sum::stream().merge(&sum::stream());
}
