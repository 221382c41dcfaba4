//! A fussy user's library. `check.sh` builds it with the dependency renamed to `rr`.

#![no_std]
#![forbid(unsafe_code, unused, non_camel_case_types, missing_docs, missing_debug_implementations)]
#![forbid(clippy::pedantic)]
#![deny(warnings, clippy::nursery)]

macro_rules! squares {
    ($(#[$doc:meta] $name:ident: $float:ty, $lanes:literal, $fold:expr;)*) => {$(
        #[$doc]
        #[rr::reduction(crate = $crate::runtime, lanes = $lanes, fold = $fold, init = -0.0)]
        #[must_use]
        pub fn $name(xs: &[$float]) -> $float {
            xs.iter().map(|x| x * x).sum::<$float>()
        }
    )*};
}

#[doc(hidden)]
pub use rr as runtime;

squares! {
    /// The sum of squares.
    squares_f32: f32, 8, "left";
    /// The sum of squares.
    squares_f64: f64, 2, "(1+0)";
}

/// A weighted value.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The value.
    pub value: f64,
    /// Its weight.
    pub weight: f64,
}

/// A widened branch keeps its braces, and a copy of a term keeps the lint levels of its statement.
#[rr::reduction(crate = rr, acc = f64, widen = "input")]
#[must_use]
pub fn discs(xs: &[f32]) -> f32 {
    #[expect(clippy::approx_constant)]
    let area = xs.iter().map(|&x| if x.is_normal() { 3.14 * x } else { x * x }).sum::<f32>();
    area + 1.0
}

/// Functions of several shapes.
#[rr::reduction(crate = rr)]
pub mod statistics {
    use core::iter::zip;

    use super::Sample;

    /// The variance of `count` values, or none of too few.
    #[must_use]
    pub fn variance(xs: &[f64], count: u32) -> Option<f64> {
        if xs.len() < 2 {
            return None;
        }
        let n = f64::from(count);
        let mean = xs.iter().sum::<f64>() / n;
        Some(xs.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / n)
    }

    /// The lint that suggests `mul_add` must not see this term, as that would change the bits.
    #[must_use]
    pub fn affine(a: &[f32], b: &[f32], offset: f32) -> (f32, f32) {
        let scale = offset * 2.0;
        let total = zip(a, b).map(|(a, b)| a * b + scale).sum::<f32>();
        (total, a.iter().copied().fold(f32::MIN, f32::max))
    }

    /// The weighted sum.
    #[must_use]
    pub fn weighted(samples: &[Sample], floor: f64) -> f64 {
        samples.iter().map(|sample| sample.value.max(floor) * sample.weight).sum()
    }

    impl Sample {
        /// The sum of `xs`, weighted.
        #[must_use]
        pub fn apply(&self, xs: &[f64]) -> f64 {
            xs.iter().map(|x| x * self.weight).sum()
        }
    }
}
