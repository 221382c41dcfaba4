//! One order key would turn the default order into a plain loop without saying so.

use reduce_runtime::reduction;

#[reduction(chunk = 1024)]
fn sum(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {}
