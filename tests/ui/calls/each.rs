//! Results of a batch cannot share a `&mut`.

use reduce_runtime::{Batch, reduction};

#[reduction]
fn counted(xs: &[f32], calls: &mut u32) -> f32 {
    *calls += 1;
    xs.iter().sum()
}

fn main() {
    counted::each(Batch::rows(&[1.0], 1), &mut 0, &mut [0.0]);
}
