//! The forms that a reduction can be written in, each against the same code without the attribute.

use std::hint::black_box;
use std::iter::zip;

use anyhow::Result;
use ndarray::{ArrayView1, ArrayView2, Zip, aview1, s};
use num_traits::Float;

use super::Comparison;
use crate::data::Array;
use crate::expect::Expect;
use crate::peers::ITERATOR;
use crate::race::{OURS, Race};

type Form = fn(&[f32], &[f32]) -> f32;

fn huber(error: f32) -> f32 {
    if error.abs() < 1.0 { 0.5 * error * error } else { error.abs() - 0.5 }
}

fn squared(x: f32) -> f32 {
    x * x
}

/// Defines each function with and without the attribute, and lists the jobs of each group.
macro_rules! forms {
    ({ $($helper:item)* } $($group:ident: $($job:literal fn $name:ident($a:ident, $b:ident) $body:block)*;)*) => {
        forms!(@define #[reduce_runtime::reduction(companion = false)] annotated $($helper)* $($(pub fn $name($a: &[f32], $b: &[f32]) -> f32 $body)*)*);
        forms!(@define plain $($helper)* $($(pub fn $name($a: &[f32], $b: &[f32]) -> f32 $body)*)*);
        $(pub const $group: [&str; [$($job),*].len()] = [$($job),*];)*
        const FORMS: &[(&str, Form, Form)] = &[$($(($job, annotated::$name, plain::$name),)*)*];
    };
    (@define $(#[$attribute:meta])? $module:ident $($function:item)*) => {
        $(#[$attribute])?
        #[allow(clippy::needless_range_loop, reason = "it is one of the forms")]
        mod $module {
            use super::*;

            $($function)*
        }
    };
}

forms! {
    {
        fn dot<T: Float>(a: &[T], b: &[T]) -> T {
            zip(a, b).fold(T::zero(), |sum, (&a, &b)| sum + a * b)
        }

        fn taxicab<T: Float + std::iter::Sum>(a: &[T], b: &[T]) -> T {
            zip(a, b).map(|(&a, &b)| (a - b).abs()).sum()
        }

        fn view_dot(a: ArrayView1<f32>, b: ArrayView1<f32>) -> f32 {
            a.iter().zip(b.iter()).map(|(a, b)| a * b).sum()
        }
    }

    CALLS:
        "form: a call" fn call(a, b) { zip(a, b).map(|(a, b)| squared(a - b)).sum() }
        "form: a call with a branch" fn branching_call(a, b) { zip(a, b).map(|(a, b)| huber(a - b)).sum() };
    INDEXED:
        "form: index loop" fn index_loop(a, b) {
            let mut sum = 0.0;
            for i in 0..a.len() {
                sum += a[i] * b[i];
            }
            sum
        }
        "form: enumerate" fn enumerate(a, b) { a.iter().enumerate().map(|(i, a)| a * b[i]).sum() }
        "form: an offset" fn offset(a, b) { (1..a.len()).map(|i| a[i - 1] * b[i]).sum() }
        "form: backwards" fn backwards(a, b) { (0..a.len()).map(|i| a[a.len() - 1 - i] * b[i]).sum() }
        "form: a start value" fn started(a, b) { (0..a.len()).fold(b[0], |sum, i| sum + a[i] * b[i]) };
    UNWRITTEN:
        "form: generic" fn generic(a, b) { dot(a, b) }
        "form: generic with a method" fn generic_method(a, b) { taxicab(a, b) }
        "form: view" fn view(a, b) { view_dot(aview1(a), aview1(b)) }
        "form: ndarray's Zip" fn array_zip(a, b) { Zip::from(aview1(a)).and(aview1(b)).fold(0.0, |sum, a, b| sum + a * b) };
    PICKS:
        "form: maximum by comparison" fn pick(a, b) {
            let mut max = b[0];
            for &x in a {
                if x > max {
                    max = x;
                }
            }
            max
        };
    OTHERS:
        "form: filter" fn filter(a, b) { zip(a, b).filter(|(a, _)| **a > -2.0).map(|(a, b)| a * b).sum() }
        "form: filter and a call" fn filtered_call(a, b) { zip(a, b).filter(|(a, _)| **a > -2.0).map(|(&a, b)| squared(a) * b).sum() }
        "form: mean of the positive" fn positive_mean(a, _b) {
            let (mut sum, mut count) = (0.0, 0);
            for &x in a {
                if x > 0.0 {
                    sum += x;
                    count += 1;
                }
            }
            sum / count as f32
        }
        "form: a stride" fn stride(a, b) { (0..a.len() / 2).map(|i| a[2 * i] * b[i]).sum() }
        "form: enumerate and a call" fn enumerated_call(a, b) { a.iter().enumerate().map(|(i, &a)| squared(a) * b[i]).sum() }
        "form: windows" fn windows(a, _b) { a.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum() }
        "form: a call ahead of zip" fn call_ahead(a, b) { a.iter().map(|&a| squared(a)).zip(b).map(|(a, b)| a * b).sum() }
        "form: chain" fn chain(a, b) { a[1..].iter().chain(&b[..1]).map(|x| x * x).sum() }
        "form: fold and a call" fn fold(a, b) { a.iter().enumerate().fold(0.0, |sum, (i, &a)| sum + squared(a) * b[i]) }
        "form: maximum of fields" fn maximum_of_fields(a, _b) { a.as_chunks::<2>().0.iter().map(|point| point[1]).fold(f32::MIN, f32::max) }
        "form: loop with continue" fn skipping_loop(a, b) {
            let mut sum = 0.0;
            for (a, b) in zip(a, b) {
                if a.is_nan() {
                    continue;
                }
                sum += a * b;
            }
            sum
        }
        "form: nested loops" fn nested_loops(a, b) {
            let mut sum = 0.0;
            for (a, b) in zip(a.chunks(50), b.chunks(50)) {
                for (a, b) in zip(a, b) {
                    sum += a * b;
                }
            }
            sum
        }
        "form: while" fn while_loop(a, b) {
            let (mut sum, mut i) = (0.0, 0);
            while i < a.len() {
                sum += a[i] * b[i];
                i += 1;
            }
            sum
        }
        "form: 5 taps, counted at run time" fn counted_taps(a, b) {
            let (mut out, taps) = (vec![0.0; a.len() - 4], black_box(&b[..5]));
            for at in 0..a.len() - 4 {
                let mut sum = 0.0;
                for tap in 0..taps.len() {
                    sum += taps[tap] * a[at + tap];
                }
                out[at] = sum;
            }
            black_box(out)[0]
        }
        "form: maximum of a chain" fn chained_maximum(a, b) { a[1..].iter().chain(&b[..1]).copied().fold(f32::MIN, f32::max) }
        "form: entropy" fn entropy(a, _b) { a.iter().filter(|&&p| p > -4.0).map(|p| (p + 4.0).ln() * p).sum() }
        "form: ln of a gather" fn gathered_logs(a, b) { b.iter().map(|b| (a[b.to_bits() as usize % 16].abs() + 1.0).ln()).sum() }
        "form: maximum over flatten" fn flattened_maximum(a, _b) { a.chunks(500).flatten().copied().fold(f32::MIN, f32::max) }
        "form: zip and skip" fn skipped(a, b) { zip(a, b).skip(1).map(|(a, b)| a * b).sum() }
        "form: fold of two sums" fn two_sums(a, b) {
            let (sum, squares) = zip(a, b).map(|(a, b)| a * b).rev().fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
            sum + squares.sqrt()
        }
        "form: part of a matrix" fn submatrix(a, _b) {
            let matrix = ArrayView2::from_shape((10, a.len() / 10), a).expect("ten rows");
            matrix.slice(s![.., 1..]).sum()
        };
    FIXED:
        "form: 4 × 4 products" fn small_products(a, b) {
            let mut out = vec![[0.0; 16]; a.len() / 16];
            for ((out, a), b) in zip(&mut out, a.as_chunks::<16>().0).zip(b.as_chunks::<16>().0) {
                for row in 0..4 {
                    for column in 0..4 {
                        let mut sum = 0.0;
                        for i in 0..4 {
                            sum += a[row * 4 + i] * b[i * 4 + column];
                        }
                        out[row * 4 + column] = sum;
                    }
                }
            }
            black_box(out)[0][0]
        }
        "form: 5 taps" fn fixed_taps(a, b) {
            let (mut out, taps) = (vec![0.0; a.len() - 4], &b[..5]);
            for at in 0..a.len() - 4 {
                let mut sum = 0.0;
                for tap in 0..5 {
                    sum += taps[tap] * a[at + tap];
                }
                out[at] = sum;
            }
            black_box(out)[0]
        };
}

pub fn run(comparison: &Comparison) -> Result<()> {
    let cases = FORMS.iter().flat_map(|form| [20, 1000, 3000, 30_000].map(|len| (form, len)));
    cases.into_iter().try_for_each(|(&(job, annotated, plain), len)| {
        comparison.case(job, &len.to_string(), || {
            let both = (&*Array::normal(len, 0)?, &*Array::normal(len, 1)?);
            // Terms are about 1 in size, and the plain body rounds once for each.
            let near = Expect::near(plain(both.0, both.1).into(), 1e-5 * len as f64);
            let mut race = Race::default();
            race.add(OURS, &near, both, move |(a, b)| annotated(a, b))?;
            race.add(ITERATOR, &near, both, move |(a, b)| plain(a, b))?;
            race.run(comparison.mode)
        })
    })
}
