//! The 16-bit floats as keys of a case. Without their feature, no value has these types.

#[cfg(feature = "half")]
pub use half::{bf16 as Bf16, f16 as F16};

/// Stands for `bf16`.
#[cfg(not(feature = "half"))]
#[derive(Clone, Copy)]
pub enum Bf16 {}

/// Stands for `f16`.
#[cfg(not(feature = "half"))]
#[derive(Clone, Copy)]
pub enum F16 {}
