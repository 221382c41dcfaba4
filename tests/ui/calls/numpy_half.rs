//! NumPy rounds its running f16 sums to 16 bits, which no contract allows.

use half::f16;
use reduce_runtime::compat::Numpy;

fn main() {
    let _ = Numpy::V2_3.sum(&[f16::ONE]);
}
