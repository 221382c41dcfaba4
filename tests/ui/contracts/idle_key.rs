//! Each of these keys has nothing to act on.

use reduce_runtime::reduction;

#[reduction(lanes = 8, acc = f64, widen = "block")]
fn widen(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, merge = "pairwise")]
fn merge(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, combine = "halves")]
fn combine(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, spare = "tail")]
fn spare(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, tail = "lanes", tail_at = "before")]
fn tail_at(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, unroll = 2, load = "pair_sum", spare = "fma")]
fn fused_spare(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {}
