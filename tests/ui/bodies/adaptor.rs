//! An adaptor moves elements between lanes, so the contract would not say which lane gets which.

use reduce_runtime::reduction;

#[reduction]
fn filter(xs: &[f32]) -> f32 {
    xs.iter().filter(|x| **x > 0.0).sum()
}

#[reduction]
fn rev(xs: &[f32]) -> f32 {
    xs.iter().rev().sum()
}

#[reduction]
fn skip(xs: &[f32]) -> f32 {
    xs.iter().skip(1).sum()
}

#[reduction]
fn range(a: &[f32], b: &[f32]) -> f32 {
    (0..a.len()).map(|i| a[i] * b[i]).sum()
}

#[reduction]
fn in_two_parts(xs: &[f32]) -> f32 {
    let squares = xs.iter().map(|x| x * x);
    squares.sum()
}

fn main() {}
