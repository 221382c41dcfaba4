//! `mul_add` into the running sum is a fused product, so the contract must fuse.

use reduce_runtime::reduction;

#[reduction]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sum = 0.0;
    for (a, b) in a.iter().zip(b) {
        sum = a.mul_add(*b, sum);
    }
    sum
}

fn main() {}
