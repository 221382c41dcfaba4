//! A GPU runs the vector route over whole slices, and one input only if its tree has independent parts.

use reduce_gpu::{Buffer, Gpu};
use reduce_runtime::reduction;

#[reduction]
fn general(xs: &[f32]) -> f32 {
    xs.iter().filter(|x| x.is_finite()).sum()
}

#[reduction(lanes = 8)]
fn serial(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction]
fn shifted(xs: &[f32]) -> f32 {
    let first = xs[0];
    xs.iter().map(|x| x - first).sum()
}

#[reduction]
fn moments(xs: &[f32]) -> [f32; 2] {
    [0f32, 1.0].map(|centre: f32| xs.iter().map(|x| x - centre).sum::<f32>())
}

#[reduction]
fn differences(xs: &[f32]) -> f32 {
    (1..xs.len()).map(|i| xs[i] - xs[i - 1]).sum()
}

#[reduction]
fn enumerated(xs: &[f32], ys: &[f32]) -> f32 {
    xs.iter().enumerate().map(|(i, x)| x * ys[i]).sum()
}

#[reduction]
fn scaled(xs: &[f32]) -> f32 {
    (0..xs.len()).map(|i| xs[0] * xs[i]).sum()
}

fn calls(gpu: &Gpu, xs: &Buffer<f32>) {
    let _ = general::gpu(gpu, xs);
    let _ = general::gpu_each(gpu, xs.rows(2), &mut [0.0]);
    let _ = serial::gpu(gpu, xs);
    let _ = shifted::gpu(gpu, xs);
    let _ = moments::gpu(gpu, xs);
    let _ = differences::gpu(gpu, xs);
    let _ = scaled::gpu(gpu, xs);
    let _ = enumerated::gpu(gpu, xs, xs);
}

fn main() {
    let _ = calls;
}
