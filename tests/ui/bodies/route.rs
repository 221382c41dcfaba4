//! `route = "vector"` makes any other route an error.

use reduce_runtime::reduction;

fn halve(x: f32) -> f32 {
    x / 2.0
}

#[reduction(route = "vector")]
fn call(xs: &[f32]) -> f32 {
    xs.iter().map(|&x| halve(x) + 1.0).sum()
}

#[reduction(route = "vector")]
fn filter(xs: &[f32]) -> f32 {
    xs.iter().filter(|x| **x > 0.0).sum()
}

#[reduction(route = "general")]
fn no_such_route(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {}
