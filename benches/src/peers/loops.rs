//! What people write in safe Rust.

use std::ops::AddAssign;

/// [`crate::kernels::inline_dot`] without the attribute.
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The column sums of a row-major matrix.
pub fn add_rows(matrix: &[f32], sums: &mut [f32]) {
    sums.fill(0.0);
    for row in matrix.chunks_exact(sums.len()) {
        sums.iter_mut().zip(row).for_each(|(sum, x)| *sum += x);
    }
}

/// Adds `term(0..len)` in eight running sums, then those from the left, then the tail.
#[inline(always)]
pub fn eight_lanes<T: Copy + Default + AddAssign>(len: usize, term: impl Fn(usize) -> T) -> T {
    let mut lanes = [T::default(); 8];
    for round in 0..len / 8 {
        for (lane, sum) in lanes.iter_mut().enumerate() {
            *sum += term(round * 8 + lane);
        }
    }
    let mut sum = T::default();
    lanes.into_iter().chain((len / 8 * 8..len).map(term)).for_each(|value| sum += value);
    sum
}

/// A norm with the bits of [`crate::kernels::eight_lane_norm`].
pub fn eight_lane_norm(xs: &[f32]) -> f32 {
    let whole = xs.len() / 8 * 8;
    let sum = eight_lanes(whole, |i| xs[i] * xs[i]);
    xs[whole..].iter().fold(sum, |sum, x| x.mul_add(*x, sum)).sqrt()
}

/// A filter in libvmaf's order, whose taps lie `step` pixels apart.
pub fn convolve(pixels: &[f32], step: usize, taps: &[f32], out: &mut [f32]) {
    for (at, out) in out.iter_mut().enumerate() {
        let mut sum = 0.0;
        for (index, tap) in taps.iter().enumerate() {
            sum += f64::from(pixels[at + index * step] * tap);
        }
        *out = sum as f32;
    }
}
