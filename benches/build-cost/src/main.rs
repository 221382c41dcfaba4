//! Twenty reductions. The program prints the name, the answer and the seconds per call of each.

use std::hint::black_box;
use std::time::Instant;

#[cfg(feature = "annotated")]
use reduce_runtime::reduction;

#[cfg_attr(feature = "annotated", reduction)]
fn sum(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[cfg_attr(feature = "annotated", reduction)]
fn sum_f64(xs: &[f64]) -> f64 {
    xs.iter().sum()
}

#[cfg_attr(feature = "annotated", reduction)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg_attr(feature = "annotated", reduction)]
fn norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

#[cfg_attr(feature = "annotated", reduction)]
fn l1_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x.abs()).sum()
}

#[cfg_attr(feature = "annotated", reduction)]
fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[cfg_attr(feature = "annotated", reduction)]
fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
    let a_squared: f32 = a.iter().map(|a| a * a).sum();
    let b_squared: f32 = b.iter().map(|b| b * b).sum();
    dot / (a_squared * b_squared).sqrt()
}

#[cfg_attr(feature = "annotated", reduction)]
fn variance(xs: &[f64]) -> f64 {
    let n = xs.len() as f64;
    let mean = xs.iter().sum::<f64>() / n;
    xs.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / n
}

#[cfg_attr(feature = "annotated", reduction)]
fn maximum(xs: &[f32]) -> f32 {
    xs.iter().copied().fold(f32::NEG_INFINITY, f32::max)
}

#[cfg_attr(feature = "annotated", reduction)]
fn sum_above(xs: &[f32], floor: f32) -> f32 {
    xs.iter().map(|&x| if x > floor { x } else { 0.0 }).sum()
}

#[cfg_attr(feature = "annotated", reduction)]
fn softmax_denominator(xs: &[f32], max: f32) -> f32 {
    xs.iter().map(|x| (x - max).exp()).sum()
}

#[cfg_attr(feature = "annotated", reduction)]
fn brightness(pixels: &[u8]) -> f32 {
    pixels.iter().map(|&pixel| f32::from(pixel)).sum()
}

#[cfg_attr(feature = "annotated", reduction(lanes = 8, fold = "left", tail = "fma"))]
fn eight_lane_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

#[cfg_attr(feature = "annotated", reduction(contraction = "fma"))]
fn fused_dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg_attr(feature = "annotated", reduction(lanes = 1, acc = f64))]
fn serial_dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg_attr(feature = "annotated", reduction(acc = f64))]
fn wide_sum(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[cfg_attr(feature = "annotated", reduction(preset = "torch-2.16"))]
fn torch_sum(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[cfg_attr(feature = "annotated", reduction(preset = "numpy-2.3"))]
fn numpy_sum(xs: &[f64]) -> f64 {
    xs.iter().sum()
}

#[cfg_attr(feature = "annotated", reduction(summation = "compensated"))]
fn compensated_sum(xs: &[f64]) -> f64 {
    xs.iter().sum()
}

#[cfg_attr(feature = "annotated", reduction(summation = "exact"))]
fn exact_sum(xs: &[f64]) -> f64 {
    xs.iter().sum()
}

fn time(name: &str, call: &dyn Fn() -> f64) {
    let seconds = |_| {
        let start = Instant::now();
        black_box(call());
        start.elapsed().as_secs_f64()
    };
    println!("{name} {} {}", call(), (0..50).map(seconds).fold(f64::INFINITY, f64::min));
}

macro_rules! time {
    ($($name:ident($($argument:expr),*);)*) => {
        $(time(stringify!($name), &|| $name($(black_box($argument)),*).into());)*
    };
}

fn main() {
    let bytes: &[u8] = &(0..4096).map(|i| (i * 37 % 251) as u8).collect::<Vec<_>>();
    let a: &[f32] = &bytes.iter().map(|&byte| f32::from(byte) / 251.0).collect::<Vec<_>>();
    let b: &[f32] = &a.iter().rev().copied().collect::<Vec<_>>();
    let wide: &[f64] = &a.iter().map(|&x| f64::from(x)).collect::<Vec<_>>();
    time! {
        sum(a);
        sum_f64(wide);
        dot(a, b);
        norm(a);
        l1_norm(a);
        squared_distance(a, b);
        cosine(a, b);
        variance(wide);
        maximum(a);
        sum_above(a, 0.5);
        softmax_denominator(a, 1.0);
        brightness(bytes);
        eight_lane_norm(a);
        fused_dot(a, b);
        serial_dot(a, b);
        wide_sum(a);
        torch_sum(a);
        numpy_sum(wide);
        compensated_sum(wide);
        exact_sum(wide);
    }
}
