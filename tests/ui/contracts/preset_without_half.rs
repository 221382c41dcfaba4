//! NumPy does not widen 16-bit input first, so its presets have no order for it.

use half::bf16;
use reduce_runtime::reduction;

#[reduction(preset = "numpy-2.3")]
fn sum(xs: &[bf16]) -> bf16 {
    xs.iter().sum()
}

fn main() {}
