//! A comparison with a constant zero keeps the sign of a zero. LLVM can lose it in a release build.
//!
//! `if x < 0.0 { x } else { 0.0 }` is missing here, as rustc gets it wrong on AArch64 in any function.

use std::hint::black_box;

use half::bf16;
use reduce_runtime::{Backend, reduction};

use crate::support::Number;

/// `signs` has the sign of each result for inputs of +0, and then for inputs of -0.
fn check<T: Number, const N: usize>(results: fn(Backend, &[T]) -> [T; N], signs: [&str; N]) {
    for backend in Backend::available() {
        for len in [1, 3, 100] {
            let [positive, negative] =
                [0.0, -0.0].map(|zero| results(backend, &black_box(vec![T::from_f64(zero); len])));
            let sign = |x: T| if x.to_f64().is_sign_negative() { '-' } else { '+' };
            let found =
                std::array::from_fn(|at| format!("{}{}", sign(positive[at]), sign(negative[at])));
            assert_eq!(found, signs.map(String::from), "{backend}, {len} elements");
        }
    }
}

macro_rules! starts {
    ($($name:ident: $float:ident $keys:tt $zero:expr;)*) => {$(
        #[test]
        fn $name() {
            #[reduction $keys]
            fn extremes(xs: &[$float]) -> [$float; 8] {
                [
                    xs.iter().copied().fold($zero, $float::min),
                    xs.iter().copied().fold(-$zero, $float::min),
                    xs.iter().copied().fold($zero, $float::max),
                    xs.iter().copied().fold(-$zero, $float::max),
                    xs.iter().rev().copied().fold($zero, $float::min),
                    xs.iter().rev().copied().fold(-$zero, $float::min),
                    xs.iter().rev().copied().fold($zero, $float::max),
                    xs.iter().rev().copied().fold(-$zero, $float::max),
                ]
            }
            check(extremes::on, ["+-", "--", "++", "+-", "+-", "--", "++", "+-"]);
        }
    )*};
}

starts! {
    starts_of_f32: f32() 0.0;
    starts_of_f64: f64() 0.0;
    starts_of_bf16: bf16() bf16::ZERO;
    propagating_starts_of_f32: f32(nan = "propagate") 0.0;
    propagating_starts_of_f64: f64(nan = "propagate") 0.0;
}

macro_rules! terms {
    ($name:ident: $float:ident $keys:tt $($adaptor:ident)?) => {
        terms! { $name: $float $keys [$($adaptor)?] |x|
            x.min(0.0) => "+-",
            x.min(-0.0) => "--",
            x.max(0.0) => "++",
            x.max(-0.0) => "+-",
            $float::min(0.0, x) => "+-",
            $float::min(-0.0, x) => "--",
            $float::max(0.0, x) => "++",
            $float::max(-0.0, x) => "+-",
            x.clamp(0.0, 1.0) => "+-",
            x.clamp(-0.0, 1.0) => "+-",
            x.clamp(-1.0, 0.0) => "+-",
            x.clamp(-1.0, -0.0) => "+-",
            if x < 0.0 { 0.0 } else { x } => "+-",
            if x > 0.0 { 0.0 } else { x } => "+-",
            if x > 0.0 { x } else { 0.0 } => "++",
            if x <= 0.0 { 0.0 } else { x } => "++",
            if x >= 0.0 { x } else { 0.0 } => "+-",
            if x < 0.0 { -0.0 } else { x } => "+-",
            if x > 0.0 { x } else { -0.0 } => "--"
        }
    };
    ($name:ident: $float:ident $keys:tt $adaptor:tt |$x:ident| $($term:expr => $signs:literal),*) => {
        #[test]
        fn $name() {
            check(|backend, xs| [$(terms!(@ $float $keys $adaptor $x $term)(backend, xs)),*], [$($signs),*]);
        }
    };
    (@ $float:ident $keys:tt [$($adaptor:ident)?] $x:ident $term:expr) => {{
        #[reduction $keys]
        #[inline(never)]
        fn sum(xs: &[f32]) -> f32 {
            xs.iter()$(.$adaptor())?.map(|&x| x as $float).map(|$x| 1.0 / $term).sum::<$float>() as f32
        }
        sum::on
    }};
}

terms!(terms_of_f32: f32());
terms!(converted_terms: f64());
terms!(widened_terms: f32(acc = f64, widen = "input"));
terms!(widened_general_terms: f32(acc = f64, widen = "input") rev);
