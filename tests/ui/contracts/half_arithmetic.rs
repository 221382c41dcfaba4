//! A product of two `bf16` may be rounded to `bf16` or not. The contract must say.

use half::bf16;
use reduce_runtime::reduction;

#[reduction(lanes = 8)]
fn squares(xs: &[bf16]) -> bf16 {
    xs.iter().map(|x| x * x).sum()
}

fn main() {}
