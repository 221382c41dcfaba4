//! Floating-point reductions with the same bits on every CPU.
//!
//! Write the mathematics as ordinary Rust, and state the tree of additions in the
//! [`reduction`] attribute:
//!
//! ```
//! use reduce_runtime::reduction;
//!
//! #[reduction(lanes = 8, fold = "left", tail = "fma", acc = f32)]
//! pub fn l2_norm(xs: &[f32]) -> f32 {
//!     xs.iter().map(|x| x * x).sum::<f32>().sqrt()
//! }
//!
//! let row = [0.60962, 2.0169, -3.36223, 4.05906, 2.73588];
//! assert_eq!(l2_norm(&row).to_bits(), 0x40c9a36e);
//! ```
//!
//! The same bits come from every [`Backend`], for each slice of a [`Batch`], on any number of
//! threads, and from a [`Stream`] however it is cut. For groups, rolling windows and running
//! statistics there are [`ExactSum`], [`Moments`] and [`Covariance`].
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `std` (default) | Run-time choice of the backend, `compat`, columns, parsing a [`Contract`] |
//! | `half` | `f16` and `bf16` |
//! | `rayon` | `par` and `par_each` |
//! | `ndarray` | Reductions over arrays of `ndarray` 0.17, and batches from them |
//! | `ndarray-0_16` | Reductions over arrays of `ndarray` 0.16 |
//! | `num-complex` | Sums of complex numbers, part by part |
//! | `serde` | Serialised exact sums: streams, [`ExactSum`], [`Moments`] and [`Covariance`] |

#![cfg_attr(not(any(feature = "std", test)), no_std)]

// Lets `compat` use the attribute.
extern crate self as reduce_runtime;

mod calls;
#[cfg(feature = "std")]
pub mod compat;
#[doc(hidden)]
pub mod expansion;
mod kernel;
mod simd;
mod statistics;

pub use calls::batch::Batch;
pub use calls::stream::Stream;
#[cfg(feature = "std")]
pub use kernel::exact::FromBytesError;
pub use reduce_contract::{Contract, Float};
/// Replaces each floating-point reduction in a function, `mod` or `impl` by a kernel with the tree
/// that the keys state.
///
/// A reduction is a chain over any iterator that ends in `.sum()`, `.product()` or a `.fold`, or a
/// loop that adds to, multiplies or takes the `min` or `max` into a float. The rest of the function
/// means what it did. With no keys it gets the default order, which is fast, accurate, and open
/// to threads and streams. `preset = "torch-2.16"` and its siblings give another library's bits.
/// A contract that contradicts itself does not compile.
///
/// | Keys | Decide |
/// | --- | --- |
/// | `lanes`, `fold`, `tail`, `tail_at` | The lanes, how they become one, and the last elements |
/// | `unroll`, `combine`, `spare`, `load`, `short`, `cascade` | Several accumulators |
/// | `split`, `chunk`, `merge` | How a long input is cut |
/// | `acc`, `widen`, `contraction`, `summation`, `init`, `nan` | The arithmetic |
/// | `mode`, `reassociate`, `preset`, `max_error`, `max_len` | The guarantee |
/// | `route` | With `"vector"`, that any slower route is a compile error |
/// | `companion`, `crate` | The name of the type beside a function, and the path of this crate |
///
/// What accumulates outside the contract gets a warning, which `#[reduction(skip)]` on the
/// statement silences.
///
/// A free function `f` gains a type of the same name, with `f::on`, `f::CONTRACT`, `f::each`,
/// `f::par`, `f::par_each`, `f::stream` and `f::stream_of`. The manual is in the `docs` folder of
/// the repository.
///
pub use reduce_macros::reduction;
pub use simd::backend::Backend;
pub use simd::math;
pub use simd::subnormals::with_subnormals;
pub use statistics::{Covariance, ExactElement, ExactSum, Moments};
