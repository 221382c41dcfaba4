//! `widen = "term"` rounds a product before it is widened, and a fused step does not round it.

use reduce_runtime::reduction;

#[reduction(acc = f64, contraction = "fma")]
fn main_loop(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[reduction(lanes = 8, tail = "fma", acc = f64, widen = "term")]
fn tail(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn main() {}
