//! The lowest layer: numbers, vectors, the backends and the choice among them. All `unsafe` code of
//! the crate is here.

#![allow(unsafe_code)]

pub mod array;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx2;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod avx512;
pub mod backend;
#[allow(dead_code, reason = "only SIMD backends use it, and a target may have none")]
mod bit_mask;
pub mod buffer;
pub mod hints;
pub mod identity;
pub mod isa;
pub mod math;
#[cfg(feature = "std")]
pub mod narrow;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
pub mod number;
mod operations;
mod packed;
pub mod portable;
pub mod scalar;
pub mod slices;
pub mod soft;
pub mod stack;
pub mod subnormals;
#[cfg(test)]
mod tests;
#[cfg(feature = "gpu")]
pub mod trace;
pub mod transpose;
#[allow(dead_code, reason = "only SIMD backends use it, and a target may have none")]
mod twin;
