//! A contract with nothing to act on is a mistake.

use reduce_runtime::reduction;

#[reduction]
fn integer_dot(a: &[i32], b: &[i32]) -> i32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[reduction]
fn integer_loop(xs: &[u32]) -> u32 {
    let mut sum = 0;
    for x in xs {
        sum += x;
    }
    sum
}

#[reduction]
fn argmax(xs: &[f32]) -> Option<usize> {
    (0..xs.len()).max_by(|&a, &b| xs[a].total_cmp(&xs[b]))
}

#[reduction]
fn widest(spans: &[(f32, f32)]) -> f32 {
    spans.iter().fold(0.0, |max, (low, high)| if high - low > max { high - low } else { max })
}

#[reduction]
fn least(xs: &[f32]) -> f32 {
    xs.iter().fold(f32::MAX, |min, &x| if min.total_cmp(&x).is_gt() { x } else { min })
}

#[reduction]
fn length(xs: &[f32]) -> usize {
    xs.iter().count()
}

#[reduction]
fn scale(xs: &mut [f32], factor: f32) {
    for x in xs {
        *x *= factor;
    }
}

#[reduction]
mod empty {}

#[reduction]
struct Sum;

fn main() {}
