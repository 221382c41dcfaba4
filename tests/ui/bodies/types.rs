//! The macro must be able to see which float a reduction has.

use reduce_runtime::reduction;

#[reduction]
fn generic<T: Copy + std::iter::Sum>(xs: &[T]) -> T {
    xs.iter().copied().sum()
}

#[reduction]
fn unwritten(data: &Data) -> Option<f32> {
    Some(data.0.iter().sum())
}

struct Data(Vec<f32>);

fn main() {}
