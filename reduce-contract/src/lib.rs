//! The language of reduction contracts, as plain data.
//!
//! A [`Contract`] holds the keys of a `#[reduction(...)]` attribute as they were stated. Applied
//! to one [`Reduction`] it gives a [`Plan`], which decides every bit of the result.
//!
//! Only [`Contract`] and [`Float`], which `reduce-runtime` re-exports, are stable. The rest serves
//! the sibling crates, which pin this one's version.

#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

// The kernels and the evaluator both rest on this crate. UEFI has no SSE2, but computes in software.
#[cfg(all(target_arch = "x86", not(target_feature = "sse2"), not(target_os = "uefi")))]
compile_error!(
    "this target has x87 arithmetic, which keeps extra digits between steps and so cannot give the \
     bits of a contract; build for a target with SSE2, such as i686-unknown-linux-gnu"
);

mod contract;
mod order;
mod plan;
mod preset;
mod value;

pub use contract::Contract;
#[doc(hidden)]
pub use contract::{Init, Keys, Mode};
pub use order::{Fold, Load, Merge, Order, Short, Spare, Tail, TailAt, Tree};
pub use plan::{Contraction, Float, Nan, Operation, Plan, Reduction, Summation, Widen};
#[doc(hidden)]
pub use preset::Preset;

#[cfg(feature = "std")]
mod bound;
#[cfg(feature = "std")]
mod conflict;
#[cfg(feature = "std")]
mod describe;
#[cfg(feature = "std")]
mod parse;
#[cfg(feature = "std")]
mod resolve;
#[cfg(feature = "std")]
mod rules;
#[cfg(feature = "std")]
mod source;

#[cfg(feature = "std")]
pub use conflict::{Cause, Conflict, ParseError};
#[cfg(feature = "std")]
#[doc(hidden)]
pub use {bound::rounded_up, parse::OPTIONS, resolve::platform_function};

#[cfg(feature = "evaluator")]
mod evaluate;

#[cfg(feature = "evaluator")]
pub use evaluate::Steps;
