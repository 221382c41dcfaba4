//! Nothing stays serial in silence.

use reduce_runtime::reduction;

#[reduction]
fn for_loop(xs: &[f32]) -> f32 {
    let mut sum = 0.0;
    for x in xs {
        sum += x;
    }
    sum
}

#[reduction]
fn for_each(xs: &[f32]) -> f32 {
    let mut sum = 0.0;
    xs.iter().for_each(|x| sum += x);
    sum
}

#[reduction]
fn recurrence(xs: &[f32]) -> f32 {
    xs.iter().fold(0.0, |mean, x| 0.9 * mean + x)
}

#[reduction]
fn start(xs: &[f32]) -> f32 {
    xs.iter().fold(1.0, |sum, x| sum + x)
}

#[reduction]
fn pair(xs: &[f32]) -> (f32, f32) {
    xs.iter().fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x))
}

#[reduction]
fn reduce(xs: &[f32]) -> Option<f32> {
    xs.iter().copied().reduce(f32::max)
}

#[reduction]
fn in_a_macro(xs: &[f32]) -> Vec<f32> {
    vec![xs.iter().sum::<f32>(); 3]
}

#[reduction]
fn entropy(ps: &[f32]) -> f32 {
    let mut entropy = 0.0;
    for p in ps {
        entropy -= p * p.ln();
    }
    entropy
}

fn add(a: f32, b: f32) -> f32 {
    (a.exp() + b.exp()).ln()
}

#[reduction]
fn own_function(xs: &[f32]) -> f32 {
    xs.iter().copied().fold(0.0, add)
}

#[reduction]
fn as_a_function(xs: &[f32]) -> f32 {
    Iterator::sum::<f32>(xs.iter())
}

fn main() {}
