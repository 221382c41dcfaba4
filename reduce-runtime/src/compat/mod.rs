//! The reductions of PyTorch and NumPy, and PyTorch's softmax and norm layers, to the bit.
//!
//! A preset is the order of one sum. A library's call is often more than that: it divides, rounds,
//! shares the input among threads, or takes another order down columns than along rows.
//! [Porting](crate::manual::porting) says which call matches which build, and what cannot be matched.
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
