#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

// Lets the tests of this crate share a file with those outside it.
#[cfg(test)]
extern crate self as reduce_gpu;

mod buffer;
mod call;
mod driver;
mod error;
mod exact;
mod geometry;
mod gpu;
mod pass;
mod schedule;
mod segment;
mod source;
#[cfg(test)]
mod tests;

pub use buffer::{Batch, Buffer, Element, View};
#[cfg(feature = "cudarc-0_19")]
pub use cudarc;
pub use error::Error;
pub use gpu::Gpu;
