//! An exact sum has no running type, and a product is no sum.

use reduce_runtime::reduction;

#[reduction(summation = "exact", acc = f64)]
fn typed(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(summation = "exact", widen = "block")]
fn blocks(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(summation = "compensated")]
fn product(xs: &[f32]) -> f32 {
    xs.iter().product()
}

fn main() {}
