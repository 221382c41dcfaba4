//! `split` and `cascade` shape the tree by the total length, and so may a term.

use reduce_runtime::reduction;

#[reduction(preset = "numpy-2.3")]
fn split(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction]
fn mean(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x / xs.len() as f32).sum()
}

fn main() {
    split::stream().finish();
    mean::stream().finish();
}
