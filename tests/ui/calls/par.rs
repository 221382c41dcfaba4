//! Threads need a tree with independent parts.

use reduce_runtime::reduction;

#[reduction(lanes = 8)]
fn sum(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {
    sum::par(&[1.0]);
}
