//! A key or value that is unknown, repeated or mistyped. Independent errors come together,
//! and callers see no further ones.

use reduce_runtime::{Batch, reduction};

#[reduction(lane = 8, fold = "pairwize")]
fn unknown(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 8, lanes = 4)]
fn repeated(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = "8", fold = left, acc = "f32")]
fn mistyped(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(preset = "torch")]
fn no_release(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes, 8)]
fn no_value(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(companion = "Sum", crate = "runtime")]
fn options(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {
    let total: f32 = unknown(&[1.0]) + unknown::par(&[1.0]);
    unknown::each(Batch::rows(&[total], 1), &mut [0.0]);
    let mut stream = repeated::stream();
    stream.push(&[1.0]);
    println!("{} {}", stream.finish(), repeated::CONTRACT);
}
