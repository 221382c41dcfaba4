//! The reductions of PyTorch and NumPy, and PyTorch's softmax and norm layers, to the bit. Needs
//! the feature `std`.
//!
//! A preset is the order of one sum. A library's call is often more than that: it divides, rounds,
//! shares the input among threads, or takes another order down columns than along rows.
//!
//! ```
//! use reduce_runtime::compat::{Numpy, Torch};
//!
//! let xs = [3.6006885f32, 18.799816, 0.4159323, -2.6984854, -4.786058, 25.550726];
//! assert_eq!(Torch::V2_11.norm(&xs).to_bits(), 0x4201_970d);
//! assert_eq!(Torch::V2_16.norm(&xs).to_bits(), 0x4201_970e);
//!
//! // `x.reshape(2, 3).mean(axis=0)`
//! let mut means = [0.0; 3];
//! Numpy::V2_3.mean_axis(&[1.0, 2.0, 3.0, 3.0, 4.0, 5.0], [1, 2, 3], &mut means);
//! assert_eq!(means, [2.0, 3.0, 4.0]);
//! ```
//!
//! # Shapes
//!
//! The `_axis` calls read a contiguous row-major array of shape `[outer, axis, inner]`, reduce its
//! middle dimension, and write `outer * inner` results. `outer` is the product of the dimensions
//! before the reduced one, and `inner` of those after it. So the rows of a matrix are
//! `[height, width, 1]`, and its columns are `[1, height, width]`.
//!
//! # Bits
//!
//! Results are the same on every CPU. With the feature `rayon`, long inputs run on the current
//! pool, which changes no bit. Where the library gives a NaN, the result is the positive quiet NaN.

mod axis;
mod columns;
mod element;
mod elementwise;
mod numpy;
mod pool;
#[cfg(feature = "half")]
mod stepwise;
mod torch;

pub use numpy::{Numpy, NumpyElement};
pub use torch::{Element, Torch};
