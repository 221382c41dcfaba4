//! What `widen = "input"` reaches on the general route.

use std::hint::black_box;

use half::{bf16, f16};
use reduce_runtime::reduction;

use crate::support::{KINDS, Number, rng, values};

#[reduction(acc = f64, widen = "input")]
mod widened {
    use std::hint::black_box;

    use half::f16;
    use rayon::prelude::*;

    type Real = f32;

    pub struct Pair(pub f32, pub f32);

    pub fn thirds(xs: &[f32]) -> [f32; 3] {
        let returned = xs
            .iter()
            .map(|x| {
                if *x < 0.0 {
                    return -(x / 3.0) * (0.1 * 0.7f32);
                }
                x / 3.0 * (0.1 * 0.7f32)
            })
            .sum();
        let (mut beside_a_call, mut aliased) = (0.0, 0.0);
        for x in xs {
            beside_a_call += (x / 3.0).abs() * (black_box(0.1) * 0.7f32);
        }
        for x in xs.iter().rev() {
            let third: Real = x / 3.0;
            aliased += third.abs() * (0.1 * 0.7f32);
        }
        [returned, beside_a_call, aliased]
    }

    /// The total, and the sum of the last row.
    pub fn of_a_table(rows: &[f32], columns: &[f32]) -> [f32; 2] {
        let (mut total, mut last) = (0.0, 0.0);
        for x in rows {
            let mut row = 0.0;
            for y in black_box(columns) {
                let term = x.powi(2) * y.sqrt();
                row += term;
                total += term;
            }
            last = row;
        }
        [total, last]
    }

    /// Each argument is widened, and then rounded once.
    pub fn through_calls(halves: &[f16], pairs: &[Pair]) -> [f32; 2] {
        let shared = pairs
            .iter()
            .map(|pair| {
                let own = pair.0 * pair.1 + pair.0;
                black_box(own) * own
            })
            .sum();
        [halves.iter().map(|&x| black_box((x * x + x).to_f32())).sum(), shared]
    }

    pub fn under_a_guard(xs: &[f32]) -> f32 {
        xs.iter()
            .map(|&x| match black_box(true) {
                true if x + 1e-9 > x => 1.0,
                _ => 0.0,
            })
            .sum()
    }

    pub fn by_conditions(xs: &[f32], ys: &[f32]) -> [f32; 3] {
        let pairs = || xs.iter().zip(ys);
        [
            pairs().map(|(&x, &y): (&f32, &f32)| (x + y > y) as u8 as f32).sum(),
            pairs().map(|(x, y): (&f32, &f32)| if x + y > *y { x } else { y }).sum(),
            pairs()
                .map(|(&x, &y): (&f32, &f32)| if (x + y > y) != (x < 0.0) { x } else { y })
                .sum(),
        ]
    }

    pub fn beside_its_field(all: &mut Pair, xs: &[f32]) -> [f32; 2] {
        let mut other = Pair(0.0, all.1);
        for x in xs {
            all.0 += x - all.1 / 3.0;
        }
        for x in black_box(xs) {
            other.0 += x - other.1 / 3.0;
        }
        [all.0, other.0]
    }

    pub fn behind_a_parallel_zip(xs: &[f32]) -> f32 {
        xs.par_iter().map(|x| x * 1e8).zip(xs).map(|(large, x)| large + x - large).sum()
    }

    pub fn of_rows(rows: &[Vec<f32>], k: f32) -> f32 {
        black_box(rows).iter().map(|row| row.iter().map(|x| x * k).sum::<f32>()).sum()
    }

    pub fn behind_eager_maps(xs: &[f32], weights: [f32; 2]) -> f32 {
        xs.iter()
            .zip(black_box(weights).map(|w: f32| w - 1.0).map(|w| black_box(w * w)))
            .take(2)
            .map(|(x, w)| x * w)
            .sum()
    }
}

#[test]
fn a_term_is_widened_however_it_is_written() {
    for x in values(KINDS[1], 50, &mut rng(7)) {
        let wide = (f64::from(x) / 3.0).abs() * f64::from(0.1 * 0.7f32);
        assert_eq!(widened::thirds(&[x]), [wide as f32; 3]);
    }
}

#[test]
fn a_widened_term_takes_no_operand_of_another_sum_or_element() {
    assert_eq!(widened::of_a_table(&[3.0, 2.0], &[16.0]), [52.0, 16.0]);
    assert_eq!(widened::behind_eager_maps(&[1.0, 1.0], [2.0, 5.0]), 17.0);
    assert_eq!(widened::beside_its_field(&mut widened::Pair(0.0, 1.0), &[1.0 / 3.0]), [0.0; 2]);
}

#[test]
fn arguments_guards_and_inner_sums_are_widened() {
    for x in values::<f32>(KINDS[0], 50, &mut rng(8)) {
        let half = f16::from_f32(x);
        let (narrow, wide) = (half.to_f64(), f64::from(x) * f64::from(0.3f32) + f64::from(x));
        let expected = [(narrow * narrow + narrow) as f32, (f64::from(wide as f32) * wide) as f32];
        assert_eq!(widened::through_calls(&[half], &[widened::Pair(x, 0.3)]), expected);
    }
    assert_eq!(widened::under_a_guard(&[1.0]), 1.0);
    assert_eq!(widened::by_conditions(&[1.0], &[1e8]), [1.0; 3]);
    assert_eq!(widened::behind_a_parallel_zip(&[1.0]), 1.0);
    assert_eq!(widened::of_rows::par(&[vec![1.0, 2.0], vec![3.0]], 2.0), 12.0);
}

/// Pairs on which each term below has other bits if it is not widened.
const PAIRS: [(f64, f64); 5] = [(1e-9, 1.0), (1e-4, 3.3), (0.1, 0.7), (-0.7, 2500.7), (3.3, 0.1)];

/// Compares each term with its `oracle` in `f64`: on either route, and with a type that is written,
/// an alias or a field's.
macro_rules! spellings {
    ($($name:ident $keys:tt $float:ident => $result:ident, |$x:ident, $y:ident| $term:expr => $oracle:expr;)*) => {$(
        #[reduction $keys]
        mod $name {
            use super::*;

            type Real = $float;
            struct Pair($float, $float);

            fn sums(xs: &[$float], ys: &[$float], aliased: [&[Real]; 2], pairs: &[Pair]) -> [$result; 5] {
                [
                    xs.iter().zip(ys).map(|(&$x, &$y)| $term).sum(),
                    xs.iter().zip(ys).rev().map(|(&$x, &$y)| $term).sum(),
                    aliased[0].iter().zip(aliased[1]).map(|(&$x, &$y)| $term).sum(),
                    aliased[0].iter().zip(aliased[1]).rev().map(|(&$x, &$y)| $term).sum(),
                    pairs.iter().map(|&Pair($x, $y)| $term).sum(),
                ]
            }

            #[test]
            fn has_one_value() {
                let number = <$float as Number>::from_f64;
                let differs = PAIRS.map(|($x, $y)| (number($x), number($y))).map(|($x, $y)| {
                    let (plain, got) = ($term, sums(&[$x], &[$y], [&[$x], &[$y]], &[Pair($x, $y)]));
                    let [$x, $y] = [$x, $y].map(f64::from);
                    assert_eq!(got, [<$result as Number>::from_f64($oracle); 5], "{} {}", $x, $y);
                    got[0] != plain
                });
                assert!(differs.contains(&true));
            }
        }
    )*};
}

spellings! {
    condition(acc = f64, widen = "input") f32 => f32,
        |x, y| if x + y > y { x } else { y } => if x + y > y { x } else { y };
    borrowed_branch(acc = f64, widen = "input") f32 => f32,
        |x, y| { let sum = x + y; *if x < y { &sum } else { &x } - y } => (if x < y { x + y } else { x }) - y;
    cast(acc = f64, widen = "input") f32 => f64, |x, y| (x * y) as f64 => x * y;
    cast_to_an_alias(acc = f64, widen = "input") f32 => f32, |x, y| f64::from(x + y - y) as Real => x + y - y;
    argument(acc = f64, widen = "input") f32 => f32, |x, y| black_box(x + y - y) => x + y - y;
    wide_argument(acc = f64, widen = "input") f32 => f64, |x, y| f64::from(x * y).recip() => 1.0 / (x * y);
    half_condition() f16 => f16,
        |x, y| if x + y > y { x } else { y } => if (x + y) as f32 > y as f32 { x } else { y };
    half_method(acc = f64, widen = "input") bf16 => bf16,
        |x, y| (x + y).max(y) - y => (x + y).max(y) - y;
}

#[test]
fn a_16_bit_zero_keeps_its_rank_on_either_route() {
    type Half = bf16;
    #[reduction]
    fn signs(xs: &[f16], ys: &[Half]) -> [f32; 5] {
        [
            xs.iter().map(|x| x.max(-*x).to_f32().signum()).sum(),
            xs.iter().rev().map(|x| x.max(-*x).to_f32().signum()).sum(),
            xs.iter().rev().map(|&x| -f16::min(x, -x).to_f32().signum()).sum(),
            ys.iter().map(|y| y.max(-*y).to_f32().signum()).sum(),
            ys.iter().map(|&y| -y.min(-y).to_f32().signum()).sum(),
        ]
    }
    assert_eq!(signs(&[f16::ZERO, f16::NEG_ZERO], &[bf16::ZERO, bf16::NEG_ZERO]), [2.0; 5]);
}

#[test]
fn an_argument_of_unwritten_type_may_be_or_hold_a_reference() {
    type Real = f32;
    struct Borrowed<'a>(&'a f32);
    #[reduction(acc = f64, widen = "input")]
    fn sums(xs: &[Real]) -> [f32; 3] {
        let read = |own: Borrowed| *own.0;
        [
            xs.iter().map(|x| black_box::<f32>(-x)).sum(),
            xs.iter().map(|x| x.max(-x)).sum(),
            xs.iter()
                .map(|&x| {
                    let own = if x + 1e-9 > x { Borrowed(&x.abs()) } else { Borrowed(&0.0) };
                    let text = if x > 0.0 { &x.to_string() as &str } else { black_box("-") };
                    read(own) * black_box(text).len() as f32
                })
                .sum(),
        ]
    }
    assert_eq!(sums(&[1.0, -3.0]), [2.0, 4.0, 4.0]);
}
