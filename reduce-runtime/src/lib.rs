//! Floating-point reductions with the same bits on every CPU.

#![cfg_attr(not(any(feature = "std", test)), no_std)]

// Lets `compat` use the attribute.
extern crate self as reduce_runtime;

mod array;
mod backend;
mod batch;
mod bundle;
#[cfg(feature = "std")]
pub mod compat;
mod exact;
#[doc(hidden)]
pub mod expansion;
mod feed;
pub mod math;
mod number;
mod operation;
mod pass;
mod stream;
#[cfg(feature = "rayon")]
mod threads;
mod tree;

pub use backend::Backend;
pub use batch::Batch;
#[cfg(feature = "std")]
pub use exact::FromBytesError;
pub use reduce_contract::{Contract, Float};
pub use reduce_macros::reduction;
pub use stream::Stream;
