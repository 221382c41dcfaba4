//! A preset with other bits would no longer be that library's order.

use reduce_runtime::reduction;

#[reduction(preset = "default", lanes = 8)]
fn order_key(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(preset = "numpy-2.3", contraction = "fma")]
fn fused(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[reduction(preset = "torch-2.16", acc = f64)]
fn wider(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {}
