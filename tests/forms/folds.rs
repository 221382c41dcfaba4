//! The ways in which a fold's closure can name, take apart and pass on its value.

use reduce_runtime::reduction;

use crate::sequences::four_lanes::{serial, sum};
use crate::sequences::inputs;
use crate::support::{KINDS, rng, values};

#[reduction(lanes = 4, tail = "lanes")]
mod four_lanes {
    pub fn unpacked(xs: &[f32]) -> [f32; 6] {
        let (first, second) = xs.iter().fold((0.0, 0.0), |both, x| {
            let (mut first, second) = both;
            first += x;
            (first, second + x)
        });
        let ((third, fourth), _) = xs.iter().fold(((0.0, 0.0), 0.0), |all, &x| {
            let ((mut third, mut fourth), last): ((f32, f32), f32) = all;
            if last.is_nan() {
                ((third, fourth), x)
            } else {
                third += x;
                fourth += x;
                ((third, fourth), x)
            }
        });
        let renamed = xs.iter().fold(0.0, |so_far, x| {
            let mut sum = so_far;
            sum += x;
            sum
        });
        let (nested, _) = xs.iter().fold((0.0, [0; 1]), |all, x| {
            let both = all;
            let (sum, [count]) = both;
            (sum + x, [count + 1])
        });
        [first, second, third, fourth, renamed, nested]
    }

    pub fn returning_early(xs: &[f32]) -> [f32; 2] {
        let skipping = xs.iter().flat_map(|&x| [f32::NAN, x]).fold(0.0, |sum, x| {
            if x.is_nan() {
                return sum;
            }
            sum + x
        });
        let adding = xs.iter().fold(0.0, |sum, &x| {
            if x < 0.0 {
                return sum + x;
            }
            sum + x.abs()
        });
        [skipping, adding]
    }

    pub fn beside_an_unnamed_value(xs: &[f32]) -> ((f32, f32), f32) {
        xs.iter().fold(((0.0, 0.0), 0.0), |((a, b), _), &x| ((a + x, b + x), x))
    }

    /// The second value is the sum before the last step.
    #[allow(deprecated)]
    pub fn named_twice(xs: &[f32]) -> [(f32, f32); 2] {
        let bound = xs.iter().fold((0.0, 0.0), |both @ (sum, _), x| (both.0 + x, sum));
        let unpacked = xs.iter().fold((0.0, 0.0), |both, x| {
            let (sum, _) = both;
            (sum + x, both.0)
        });
        [bound, unpacked]
    }

    pub fn from_an_inferred_start(xs: &[f32]) -> [(f32, f32); 2] {
        let typed = xs.iter().fold(Default::default(), |(a, b): (f32, f32), &x| (a + x, b + x));
        let converted: (f32, f32) = xs.iter().fold([0.0; 2].into(), |(a, b), &x| (a + x, b + x));
        [typed, converted]
    }
}

use four_lanes::*;

#[test]
fn a_let_may_take_a_folds_value_apart() {
    for xs in inputs() {
        assert_eq!(unpacked(&xs), [sum(&xs); 6]);
    }
}

#[test]
fn a_folds_step_may_return_early() {
    for xs in inputs() {
        assert_eq!(returning_early(&xs), [sum(&xs); 2]);
    }
}

#[test]
fn a_value_that_a_fold_never_names_is_still_computed() {
    let xs = values(KINDS[1], 50, &mut rng(3));
    assert_eq!(beside_an_unnamed_value(&xs), ((sum(&xs), sum(&xs)), xs[49]));
}

#[test]
fn a_fold_that_reads_its_value_by_a_second_name_runs_as_written() {
    let xs = values(KINDS[1], 50, &mut rng(4));
    assert_eq!(named_twice(&xs), [(serial(&xs), serial(&xs[..49])); 2]);
}

#[test]
fn a_start_may_take_its_type_from_the_closure_or_the_result() {
    for xs in inputs() {
        assert_eq!(from_an_inferred_start(&xs), [(sum(&xs), sum(&xs)); 2]);
    }
}

#[test]
fn a_fold_may_add_in_a_loop_of_its_own() {
    macro_rules! reset_if {
        ($test:expr) => {
            if $test {
                return 0.0;
            }
        };
    }
    #[reduction(lanes = 4, tail = "lanes")]
    fn after_the_last_nan(xs: &[f32]) -> f32 {
        xs.chunks(7).fold(100.0, |mut sum, row| {
            for x in row {
                reset_if!(x.is_nan());
                sum += x;
            }
            sum
        })
    }
    for xs in inputs() {
        let got = after_the_last_nan(&[&[f32::NAN; 7], &xs[..]].concat());
        assert_eq!(got.to_bits(), sum(&xs).to_bits());
    }
}

#[test]
fn a_fold_that_only_takes_in_each_item_has_the_terms_of_any_other() {
    #[reduction(lanes = 4, tail = "lanes")]
    fn sums(xs: &[f32], places: &[&mut f32]) -> [f32; 3] {
        [
            xs[..0].iter().chain(xs).fold(0.0, std::ops::Add::add),
            places.iter().fold(0.0, |sum, x| sum + **x),
            xs.iter().rev().rfold(0.0, |sum, x| sum + x),
        ]
    }
    for xs in inputs() {
        assert_eq!(sums(&xs, &Vec::from_iter(&mut xs.clone())), [sum(&xs); 3]);
    }
}

#[test]
fn what_a_macro_returns_is_a_new_start() {
    macro_rules! restart_if_negative {
        ($x:expr) => {
            if $x < 0.0 {
                return 100.0;
            }
        };
    }
    #[reduction]
    fn after_the_last_negative(xs: &[f32]) -> f32 {
        xs.iter().fold(0.0, |sum, &x| {
            restart_if_negative!(x);
            sum + x
        })
    }
    let inputs: [&[f32]; 3] = [&[1.0, 2.0], &[1.0, -1.0, 2.0], &[1.0, -1.0]];
    assert_eq!(inputs.map(after_the_last_negative), [3.0, 102.0, 100.0]);
}
