//! The annotated functions under test, as a user would write them.

use half::{bf16, f16};
use reduce_runtime::reduction;

macro_rules! for_float {
    ($module:ident, $ty:ident) => {
        /// One float type, in the default order unless stated.
        #[reduction]
        pub mod $module {
            pub fn sum(xs: &[$ty]) -> $ty {
                xs.iter().sum()
            }

            pub fn dot(a: &[$ty], b: &[$ty]) -> $ty {
                a.iter().zip(b).map(|(a, b)| a * b).sum()
            }

            pub fn norm(xs: &[$ty]) -> $ty {
                xs.iter().map(|x| x * x).sum::<$ty>().sqrt()
            }

            #[reduction(summation = "exact")]
            pub fn exact_sum(xs: &[$ty]) -> $ty {
                xs.iter().sum()
            }
        }
    };
}

for_float!(single, f32);
for_float!(double, f64);

/// For inputs so short that a call would take as long as their terms.
#[reduction]
#[inline(always)]
pub fn inline_dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[reduction]
pub fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

#[reduction]
pub fn f16_dot(a: &[f16], b: &[f16]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.to_f32() * b.to_f32()).sum()
}

#[reduction]
pub fn bf16_dot(a: &[bf16], b: &[bf16]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.to_f32() * b.to_f32()).sum()
}

#[reduction]
pub fn bf16_sum(xs: &[bf16]) -> f32 {
    xs.iter().map(|x| x.to_f32()).sum()
}

#[reduction]
pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
    let a_squared: f32 = a.iter().map(|a| a * a).sum();
    let b_squared: f32 = b.iter().map(|b| b * b).sum();
    dot / (a_squared.sqrt() * b_squared.sqrt())
}

#[reduction]
pub fn softmax_denominator(xs: &[f32], max: f32) -> f32 {
    xs.iter().map(|x| (x - max).exp()).sum()
}

#[reduction(lanes = 8, fold = "left", tail = "fma", acc = f32)]
pub fn eight_lane_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

#[reduction(preset = "torch-2.11/norm")]
pub fn torch_2_11_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

/// One output of a filter, with the bits of libvmaf's scalar convolution.
#[reduction(lanes = 1, acc = f64, widen = "term")]
pub fn filter(pixels: &[f32], taps: &[f32]) -> f32 {
    pixels.iter().zip(taps).map(|(pixel, tap)| pixel * tap).sum()
}

/// The Gaussian of libvmaf's SSIM.
pub const TAPS: [f32; 11] = [
    0.001028, 0.007599, 0.036001, 0.109361, 0.213006, 0.266012, 0.213006, 0.109361, 0.036001,
    0.007599, 0.001028,
];

macro_rules! sums {
    ($($name:ident($($contract:tt)*);)*) => {$(
        #[reduction($($contract)*)]
        pub fn $name(xs: &[f32]) -> f32 {
            xs.iter().sum()
        }
    )*};
}

sums! {
    torch_2_11_sum(preset = "torch-2.11/sum");
    torch_2_16_sum(preset = "torch-2.16");
    numpy_1_26_sum(preset = "numpy-1.26");
    numpy_2_3_sum(preset = "numpy-2.3");
    serial_sum(lanes = 1);
    wide_sum(acc = f64);
    compensated_sum(summation = "compensated");
}
