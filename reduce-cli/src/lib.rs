//! What the `reduce` command does, as library calls: [`explain`] an order, [`compare`] two, and
//! [`infer`] one from a black box. The documentation of `reduce-runtime` describes the command, in
//! its module `manual::cli`, and the contracts, in `manual::contract`.
//!
//! ```
//! use reduce_cli::{BlackBox, InferOptions, infer};
//!
//! let sum = |x: &[f32]| x.chunks(100).fold(0.0, |sum, chunk| sum + chunk.iter().sum::<f32>());
//! let found = infer(BlackBox::unary(sum), &InferOptions::new().max_len(1000))?;
//! assert_eq!(found.contract.to_string(), "lanes = 1, chunk = 100");
//! # Ok::<(), reduce_cli::Error>(())
//! ```

mod compare;
mod error;
mod explain;
mod infer;
mod input;
mod kernel;
mod sample;
mod separate;
mod tree;

pub use compare::{CompareOptions, Comparison, Difference, Witness, compare};
pub use error::{Error, Fault};
pub use explain::{Explanation, Step, explain, explain_values};
pub use infer::{BlackBox, Element, InferOptions, Inference, infer};
pub use input::{Input, Number};
pub use kernel::{Kind, evaluate};
pub use reduce_contract::{Contract, Float};
pub use sample::Distribution;

/// The longest input whose tree is built. Each element takes about 30 bytes.
const MAX_LEN: usize = 1 << 24;

/// Serializes a value as the text that it prints.
fn as_text<S: serde::Serializer>(value: &impl std::fmt::Display, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(value)
}
