//! Floating-point reductions with the same bits on every CPU.
//!
//! A sum's bits depend on its tree of additions. Write the mathematics as ordinary Rust, and state
//! the tree in the [`reduction`] attribute, or take the default. You get scalar, AVX2, AVX-512 and
//! NEON kernels that all follow it, and calls for batches, threads and streams with the same bits.
//!
//! ```
//! use reduce_runtime::{Batch, reduction};
//!
//! // Eight running sums, added from the left, and then the last few terms, fused.
//! #[reduction(lanes = 8, fold = "left", tail = "fma")]
//! fn norm(xs: &[f32]) -> f32 {
//!     xs.iter().map(|x| x * x).sum::<f32>().sqrt()
//! }
//!
//! let row = [0.60962, 2.0169, -3.36223, 4.05906, 2.73588];
//! assert_eq!(norm(&row).to_bits(), 0x40c9a36e);
//!
//! // One result for each row of a matrix.
//! let mut norms = [0.0; 2];
//! norm::each(Batch::rows(&[3.0, 4.0, 5.0, 12.0], 2), &mut norms);
//! assert_eq!(norms, [5.0, 13.0]);
//!
//! // Input that arrives in pieces.
//! let mut stream = norm::stream();
//! stream.push(&row[..2]);
//! stream.push(&row[2..]);
//! assert_eq!(stream.finish().to_bits(), 0x40c9a36e);
//! ```
//!
//! A long sum runs at about the rate at which its memory can be read. Below about 30 elements, a
//! plain loop can be faster. Kernels are compiled in the crate that calls them, so for speed in a debug
//! build, set `opt-level = 1` under `[profile.dev]`.
//!
//! What these pages show is stable. Hidden items are not, nor those of the private traits that seal
//! public ones.
//!
//! # Manual
//!
//! | To | Read |
//! | --- | --- |
//! | Put the attribute on your code | [The attribute](manual::attribute) |
//! | Pick a contract for speed or accuracy | [Choosing a contract](manual::accuracy), and [the error bound](manual::error_bound) |
//! | Look up a key or a preset | [The contract](manual::contract) |
//! | Reduce rows, columns or windows, use threads, or stream | [Calls](manual::calls) |
//! | Match PyTorch, NumPy or another library | [Porting](manual::porting), and [the `reduce` command](manual::cli) |
//! | Get the true sum, mean or variance, in any order | [Exact sums](manual::exact) |
//! | Build for WebAssembly or another target | [Platforms](manual::platforms) |
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `std` (default) | Run-time choice of the backend, `compat`, columns, stored states, parsing a [`Contract`]. Without it the crate is `no_std` |
//! | `half` | `f16` and `bf16` |
//! | `rayon` | `par` and `par_each` |
//! | `ndarray` | Reductions over arrays of `ndarray` 0.17, and batches from them |
//! | `ndarray-0_16` | Reductions over arrays of `ndarray` 0.16 |
//! | `num-complex` | Sums of `num-complex` 0.4 under the contract, part by part. That changes their bits |
//! | `serde` | Serialised exact sums: streams, [`ExactSum`], [`Moments`] and [`Covariance`] |
//! | `gpu` | Nothing by itself. The crate `reduce-gpu` turns it on, for the calls `gpu` and `gpu_each` |

#![cfg_attr(not(any(feature = "std", test)), no_std)]
#![cfg_attr(docsrs, feature(doc_cfg))]

// Lets `compat` use the attribute.
extern crate self as reduce_runtime;

mod calls;
#[cfg(feature = "std")]
pub mod compat;
#[doc(hidden)]
pub mod expansion;
mod kernel;
#[cfg(doc)]
pub mod manual;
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
/// A reduction is a chain that ends in `.sum()`, `.product()` or a fold, or a loop that accumulates
/// into a float: see [what a body may contain](manual::attribute). The rest of the function means
/// what it did. What accumulates outside the contract gets a warning.
///
/// With no keys, the order is fast, accurate, and open to threads and streams. A contract that
/// [contradicts itself](manual::contract#conflicts) does not compile.
///
/// | Keys | Decide |
/// | --- | --- |
/// | `preset` | [Another library's order](manual::contract#presets), such as `"torch-2.16"` |
/// | `lanes`, `fold`, `tail`, `tail_at`, `unroll`, `combine`, `spare`, `load`, `short`, `cascade`, `split`, `chunk`, `merge` | [An order of your own](manual::contract#order) |
/// | `acc`, `widen`, `contraction`, `summation`, `init`, `nan` | [The arithmetic](manual::contract#arithmetic) |
/// | `mode`, `reassociate`, `max_error`, `max_len` | [The guarantee](manual::contract#guarantee) |
/// | `companion`, `crate`, `route`, `skip` | [What is generated](manual::attribute#where-it-goes) |
///
/// A free function `f` gains a type of the same name, with [more calls](manual::calls): `f::on`,
/// `f::each`, `f::par`, `f::par_each`, `f::stream` and `f::stream_of`.
///
pub use reduce_macros::reduction;
pub use simd::backend::Backend;
pub use simd::math;
pub use simd::subnormals::with_subnormals;
pub use statistics::{Covariance, ExactElement, ExactSum, Moments};
