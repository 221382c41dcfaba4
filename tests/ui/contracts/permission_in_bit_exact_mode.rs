//! A permission makes the bits depend on the CPU or on timing, so it needs `mode = "relaxed"`.

use reduce_runtime::reduction;

#[reduction(mode = "bit_exact", reassociate = true)]
fn stated(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(contraction = "any")]
fn by_default(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[reduction(reassociate = true, contraction = "any")]
fn both(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn main() {}
