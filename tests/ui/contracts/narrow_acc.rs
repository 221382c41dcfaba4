//! A narrow running sum stalls: 1024 ones give 256 in `bf16`.

use half::bf16;
use reduce_runtime::reduction;

#[reduction(acc = f32)]
fn narrower_than_the_term(xs: &[f64]) -> f64 {
    xs.iter().sum()
}

#[reduction(acc = bf16)]
fn sixteen_bits(xs: &[bf16]) -> bf16 {
    xs.iter().sum()
}

fn main() {}
