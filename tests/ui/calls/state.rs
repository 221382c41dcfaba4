//! A term with state must be called in order, and by one body.

use reduce_runtime::reduction;

#[reduction]
fn path_length(xs: &[f32]) -> f32 {
    let mut last = 0.0;
    xs.iter().map(|&x| (x - std::mem::replace(&mut last, x)).abs()).sum()
}

fn main() {
    path_length::par(&[1.0]);
    path_length::stream().finish();
}
