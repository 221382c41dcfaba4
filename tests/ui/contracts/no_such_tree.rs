//! A written fold names each lane exactly once.

use reduce_runtime::reduction;

#[reduction(lanes = 4, fold = "(0+1)+2")]
fn missing(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 4, fold = "(0+1)+(1+3)")]
fn repeated(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 2, fold = "(0+1)+2")]
fn invented(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 4, fold = "(0+1)+(2+3")]
fn unbalanced(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {}
