//! Each operation of a term has one definition, on every backend and on both routes.

use std::convert::identity;

use reduce_runtime::{Backend, math, reduction};

use crate::support::{KINDS, Number, rng, values};

/// Ties, and the neighbours of a tie and of the last fractions.
const EDGES: [f64; 9] =
    [0.5, 1.5, 2.5, 0.49999997, 0.49999999999999994, 8388607.5, 8388609.0, 4503599627370495.5, 1.0];

/// The definition of `powi`.
fn power<T: num_traits::Float>(x: T, n: i32) -> T {
    let squares = std::iter::successors(Some(x), |&square| Some(square * square));
    let set = squares.zip(0..32).filter(|(_, bit)| n.unsigned_abs() >> bit & 1 == 1);
    let product = set.fold(T::one(), |product, (square, _)| product * square);
    if n < 0 { T::one() / product } else { product }
}

/// A maximum from NaN over copies of one term is that term, and needs no oracle of its own.
macro_rules! operations {
    ($float:ident |$x:ident| $($name:ident: $term:expr => $oracle:expr;)*) => {$(
        #[test]
        fn $name() {
            #[reduction(lanes = 16, route = "vector")]
            fn vector(xs: &[$float]) -> $float {
                xs.iter().map(|&$x| $term).fold($float::NAN, $float::max)
            }
            #[reduction(lanes = 16)]
            fn general(xs: &[$float]) -> $float {
                xs.iter().map(|&x| identity(x)).map(|$x| $term).fold($float::NAN, $float::max)
            }
            let edges = EDGES.into_iter().flat_map(|x| [x, -x]).map(<$float>::from_f64);
            for $x in KINDS.into_iter().flat_map(|kind| values::<$float>(kind, 12, &mut rng(7))).chain(edges) {
                let want = <$float>::from_f64(Number::to_f64($oracle)).bits();
                for backend in Backend::available() {
                    assert_eq!([vector::on(backend, &[$x; 33]).bits(), general::on(backend, &[$x]).bits()], [want; 2], "{:e}", $x);
                }
            }
        }
    )*};
}

macro_rules! both_widths {
    ($($float:ident in $module:ident),*) => {$(
        mod $module {
            use super::*;

            operations! { $float |x|
                clamp: x.clamp(-0.0, 0.75) => x.clamp(-0.0, 0.75);
                recip: x.recip() => 1.0 / x;
                powi: x.powi(11) + x.powi(-3) - x.powi(0) => power(x, 11) + power(x, -3) - 1.0;
                floor: x.floor() => x.floor();
                ceil: x.ceil() => x.ceil();
                trunc: x.trunc() => x.trunc();
                round: x.round() => x.round();
                round_ties_even: x.round_ties_even() => x.round_ties_even();
                signs: (x - 3.0).copysign(-x.signum()) => (x - 3.0).copysign(-x.signum());
                to_degrees: x.to_degrees() => x.to_degrees();
                to_radians: x.to_radians() => x.to_radians();
                by_name: math::exp(x) - math::ln(x) => math::exp(x) - math::ln(x);
            }
        }
    )*};
}

both_widths!(f32 in narrow, f64 in wide);

#[test]
#[should_panic(expected = "min > max")]
fn bounds_that_are_out_of_order_panic_as_written() {
    #[reduction]
    fn clamped(xs: &[f32], low: f32) -> f32 {
        xs.iter().map(|&x| x.clamp(low, 1.0)).sum()
    }
    assert_eq!([clamped(&[3.0, -3.0], 0.5), clamped(&[], 2.0)], [1.5, 0.0]);
    clamped(&[1.0], 2.0);
}
