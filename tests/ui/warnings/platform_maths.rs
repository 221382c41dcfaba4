//! Outside a term, and on a type parameter, maths is the platform's. Here the warnings are errors.

#![deny(deprecated)]

use num_traits::Float;
use reduce_runtime::reduction;

#[reduction]
fn geometric_mean(xs: &[f32]) -> f32 {
    (xs.iter().map(|x| x.ln()).sum::<f32>() / xs.len() as f32).exp()
}

#[reduction]
fn angle(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>().acos()
}

#[reduction]
fn partition<T: Float + std::iter::Sum>(xs: &[T]) -> T {
    xs.iter().map(|&x| x.exp()).sum()
}

#[reduction]
fn log_determinant<T: Float + std::iter::Sum>(diagonal: &[T]) -> T {
    diagonal.iter().map(|&x| Float::ln(x)).sum()
}

type Single = f32;

#[reduction]
fn by_an_alias(xs: &[Single]) -> Single {
    xs.iter().map(|&x| Single::exp(x)).sum()
}

#[reduction(contraction = "fma")]
fn squares<T: Float>(xs: &[T]) -> T {
    xs.iter().fold(T::zero(), |sum, &x| x.mul_add(x, sum))
}

fn main() {}
