//! Limits keep builds quick.

use reduce_runtime::reduction;

#[reduction]
fn nine_inputs(xs: &[f32]) -> f32 {
    xs.iter().zip(xs).zip(xs).zip(xs).zip(xs).zip(xs).zip(xs).zip(xs).zip(xs).map(|_| 1.0).sum()
}

macro_rules! doubled {
    ($x:ident, $term:tt) => {
        #[reduction]
        fn long_term(xs: &[f32]) -> f32 {
            xs.iter().map(|$x| $term).sum()
        }
    };
    ($x:ident, $term:tt again $($rest:tt)*) => {
        doubled!($x, ($term + $term) $($rest)*);
    };
}

doubled!(x, x again again again again again again again again again);

fn main() {}
