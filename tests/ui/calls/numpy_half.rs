//! NumPy has no bf16.

use half::bf16;
use reduce_runtime::compat::Numpy;

fn main() {
    let _ = Numpy::V2_3.sum(&[bf16::ONE]);
}
