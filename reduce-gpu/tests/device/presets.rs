//! The orders that people use, each with a sum and a dot product.

use half::{bf16, f16};
use reduce_runtime::reduction;

use crate::support::function;

macro_rules! presets {
    ($($(#[$attr:meta])* $name:ident: $($serial:ident)? [$ty:ty] $($key:ident = $value:literal),*;)*) => {$(
        #[test]
        $(#[$attr])*
        fn $name() {
            #[reduction($($key = $value),*)]
            fn both(xs: &[$ty], ys: &[$ty]) -> [f64; 2] {
                let dot: $ty = xs.iter().zip(ys).map(|(x, y)| x * y).sum();
                let sum: $ty = xs.iter().sum();
                [sum.into(), dot.into()]
            }
            function!($($serial)? both).check();
        }
    )*};
}

presets! {
    default: [f32];
    torch: [f32] preset = "torch-2.16";
    numpy: [f64] preset = "numpy-1.26";
    exact: [f32] summation = "exact";
    #[ignore = "slow"] default_bf16: [bf16];
    #[ignore = "slow"] torch_f16: [f16] preset = "torch-2.16";
    #[ignore = "slow"] torch_norm: serial [f32] preset = "torch-2.11/norm";
    #[ignore = "slow"] numpy_whole: [f32] preset = "numpy-2.3";
    #[ignore = "slow"] ndarray: serial [f64] preset = "ndarray-0.17";
    #[ignore = "slow"] python: serial [f64] preset = "python-3.12";
    #[ignore = "slow"] exact_bf16: [bf16] summation = "exact", widen = "input";
    #[ignore = "slow"] exact_products: [f32] summation = "exact", contraction = "fma";
    #[ignore = "slow"] exact_f64_products: [f64] summation = "exact", contraction = "fma";
}
