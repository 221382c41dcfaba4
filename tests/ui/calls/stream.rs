//! A stream sees each element once, and keeps none.

use reduce_runtime::reduction;

#[reduction]
fn two_passes(xs: &[f32]) -> f32 {
    let mean = xs.iter().sum::<f32>() / xs.len() as f32;
    xs.iter().map(|x| (x - mean).abs()).sum()
}

#[reduction]
fn two_loops(xs: &[f32]) -> f32 {
    let (mut sum, mut spread) = (0.0, 0.0);
    for x in xs {
        sum += x;
    }
    for x in xs {
        spread += (x - sum).abs();
    }
    spread
}

#[reduction]
fn indexed(xs: &[f32]) -> f32 {
    xs.iter().sum::<f32>() - xs[0]
}

#[reduction]
fn borrowing(xs: &[f32], scale: &f32) -> f32 {
    xs.iter().map(|x| x * scale).sum()
}

#[reduction]
fn started(xs: &[f32], start: f32) -> f32 {
    xs.iter().fold(start, |sum, x| sum + x)
}

#[reduction]
fn largest(xs: &[f32]) -> Option<f32> {
    xs.iter().copied().reduce(f32::max)
}

fn main() {
    let mut stream = two_passes::stream_of(1);
    stream.push(&[1.0]);
    two_loops::stream().finish();
    indexed::stream().finish();
    borrowing::stream(&2.0).finish();
    started::stream(1.0).finish();
    largest::stream().finish();
}
