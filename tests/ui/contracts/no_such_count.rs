//! No order has these counts.

use reduce_runtime::reduction;

#[reduction(lanes = 6)]
fn lanes(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, unroll = 3, combine = "halves")]
fn halves(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, split = 15)]
fn split(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, chunk = 0)]
fn zero(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 64, unroll = 8)]
fn too_wide(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, cascade = 9)]
fn too_deep(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 340282366920938463463374607431768211456)]
fn huge(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {}
