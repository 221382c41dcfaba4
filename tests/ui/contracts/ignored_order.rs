//! A free or exact sum has no order, so a stated one would be ignored.

use reduce_runtime::reduction;

#[reduction(mode = "relaxed", reassociate = true, lanes = 8)]
fn free(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(summation = "exact", lanes = 8)]
fn exact(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(summation = "exact", preset = "numpy-2.3")]
fn exact_preset(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {}
