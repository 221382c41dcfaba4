//! The platform's maths library decides the bits of `sin`, `powf` and the like.

use reduce_runtime::reduction;

#[reduction]
fn method(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x.powf(1.5)).sum()
}

#[reduction]
fn path(xs: &[f32]) -> f32 {
    xs.iter().copied().map(f32::tanh).sum()
}

fn main() {}
