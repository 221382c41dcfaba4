//! A comparison with a constant zero keeps the sign of a zero, which a device's compiler may lose.

use reduce_runtime::reduction;

use crate::devices::{devices, fresh_devices};

macro_rules! terms {
    ($name:ident $float:ident) => {
        terms! { $name $float |x|
            a: x.min(0.0) => "+-",
            b: $float::min(0.0, x) => "+-",
            c: x.max(-0.0) => "+-",
            d: $float::max(-0.0, x) => "+-",
            e: x.clamp(0.0, 1.0) => "+-",
            f: x.clamp(-1.0, -0.0) => "+-",
            g: if x < 0.0 { 0.0 } else { x } => "+-",
            h: if x > 0.0 { 0.0 } else { x } => "+-",
            i: if x < 0.0 { x } else { 0.0 } => "++",
            j: if x <= 0.0 { 0.0 } else { x } => "++",
            k: if x >= 0.0 { x } else { 0.0 } => "+-",
            l: if x > 0.0 { x } else { -0.0 } => "--"
        }
    };
    // Each term has its sign for +0, and then for -0.
    ($name:ident $float:ident |$x:ident| $($sum:ident: $term:expr => $signs:literal),*) => {
        #[test]
        fn $name() {
            #[reduction]
            fn sums(xs: &[f32]) -> [$float; 12] {
                $(let $sum: $float = xs.iter().map(|&x| $float::from(x)).map(|$x| 1.0 / $term).sum();)*
                [$($sum),*]
            }
            // Twelve sums of f64 spill, so this keeps clear of the kernels that other tests check for that.
            for gpu in fresh_devices().take(devices().len()) {
                let zeros = gpu.upload(&[[0.0; 100], [-0.0; 100]].concat()).unwrap();
                let mut out = [[0.0; 12]; 2];
                sums::gpu_each(&gpu, zeros.rows(100), &mut out).unwrap();
                let sign = |sum: $float| if sum < 0.0 { '-' } else { '+' };
                let found = std::array::from_fn(|at| String::from_iter(out.map(|sums| sign(sums[at]))));
                assert_eq!(found, [$($signs),*].map(String::from), "{gpu:?}");
            }
        }
    };
}

terms!(terms_of_f32 f32);
terms!(widened_terms f64);
