//! Calls, reads, drops and exits happen where they were written.

use std::cell::{Cell, RefCell};

use rayon::prelude::*;
use reduce_runtime::reduction;

use crate::X;

#[test]
fn a_call_stays_where_it_was_written() {
    #[reduction]
    fn weighted(xs: &[f32]) -> f32 {
        let mut weights = [1.0f32, 2.0, 3.0, 4.0, 5.0].into_iter();
        xs.iter().map(|x| x * weights.next().unwrap()).sum::<f32>()
    }
    assert_eq!(weighted(&X), 15.0);
}

#[test]
fn a_closure_keeps_its_state_and_its_own_return() {
    macro_rules! zero_if {
        ($condition:expr) => {
            if $condition {
                return 0.0;
            }
        };
    }
    #[reduction]
    fn sums(xs: &[f32]) -> [f32; 3] {
        let differences = xs.iter().map({
            let mut last = 0.0;
            move |&x| x - std::mem::replace(&mut last, x)
        });
        let mut last = 0.0f32;
        let gains = xs
            .iter()
            .map(move |&x| {
                let step = x - std::mem::replace(&mut last, x);
                zero_if!(step < 0.0);
                step
            })
            .sum();
        let shifted = xs
            .iter()
            .map(|&x| {
                zero_if!(x < 0.0);
                x
            })
            .map(|x| x + 10.0)
            .sum();
        [differences.sum(), gains, shifted]
    }
    #[reduction(lanes = 2, contraction = "fma")]
    fn fused(xs: &[f32]) -> [f32; 2] {
        let squares = xs
            .iter()
            .map(|&x| {
                zero_if!(x < 0.0);
                x * x
            })
            .sum();
        [
            squares,
            xs.iter().fold(0.0, |sum, &x| {
                zero_if!(x == -2.0);
                sum + x * x
            }),
        ]
    }
    assert_eq!(sums(&X), [5.0, 15.0, 59.0]);
    assert_eq!([fused(&X), fused(&X[..2])], [[35.0, 50.0], [1.0, 0.0]]);
}

#[test]
fn the_result_of_a_loop_may_be_mapped() {
    #[reduction]
    fn up_to_three(xs: &[f32]) -> Option<f32> {
        let mut sum = 0.0;
        let found = xs
            .iter()
            .position(|&x| {
                sum += x;
                x == 3.0
            })
            .map(|at| at as f32);
        Some(sum * found?)
    }
    assert_eq!(up_to_three(&X), Some(4.0));
}

#[test]
fn nothing_is_read_ahead_of_its_branch() {
    struct Counted<'a>(&'a Cell<u8>, (f32,));
    impl std::ops::Deref for Counted<'_> {
        type Target = f32;
        fn deref(&self) -> &f32 {
            self.0.set(self.0.get() + 1);
            &self.1.0
        }
    }
    #[reduction]
    fn guarded(xs: &[f32], scale: Counted<'_>, none: &[f32]) -> [f32; 2] {
        let scaled = xs.iter().map(|&x| if x > 4.0 { x * *scale } else { x }).sum();
        [scaled, xs.iter().map(|&x| if x > 9.0 && none[0] > 0.0 { 0.0 } else { x }).sum()]
    }
    let reads = Cell::new(0);
    assert_eq!((guarded(&X, Counted(&reads, (2.0,)), &[]), reads.get()), ([8.0, 3.0], 1));
    assert_eq!((guarded(&X[..4], Counted(&reads, (2.0,)), &[]), reads.get()), ([-2.0; 2], 1));
}

#[test]
#[allow(deprecated)]
fn terms_that_were_computed_ahead_keep_their_own_factors() {
    #[reduction(contraction = "fma")]
    fn sums(xs: &[f32]) -> [f32; 5] {
        let (mut collected, mut parallel, mut eager) = (0.0, 0.0, 0.0);
        for square in xs.iter().map(|x| x * x).collect::<Vec<_>>() {
            collected += square;
        }
        for square in xs.par_iter().map(|x| x * x).collect::<Vec<_>>() {
            parallel += square;
        }
        for x in xs {
            for product in [1.0f32, 2.0].map(|weight| weight * x) {
                eager += product;
            }
        }
        let array = xs.iter().map(|x| x * x).collect::<ndarray::Array1<f32>>().sum();
        let groups = xs.par_iter().map(|x| x * x).fold(|| 0.0f32, |a, b| a + b).sum();
        [collected, parallel, eager, array, groups]
    }
    assert_eq!(sums(&X), [55.0, 55.0, 9.0, 55.0, 55.0]);
}

#[test]
fn an_update_within_a_branch_of_a_term_runs_only_there() {
    #[reduction]
    fn positive(xs: &[f32]) -> [f32; 3] {
        let (mut sum, mut count, mut lazy) = (0.0f32, 0.0f32, 0.0f32);
        for &x in xs {
            sum += if x > 0.0 {
                count += 1.0;
                x
            } else {
                0.0
            };
        }
        for &x in xs {
            let _ = x < 0.0 && {
                lazy += x;
                true
            };
        }
        [sum, count, lazy]
    }
    assert_eq!(positive(&X), [9.0, 3.0, -6.0]);
}

#[test]
fn calls_and_drops_keep_their_order() {
    struct Loud<'a>(&'a RefCell<Vec<i8>>, Vec<f32>);
    impl Drop for Loud<'_> {
        fn drop(&mut self) {
            self.0.borrow_mut().push(0);
        }
    }
    macro_rules! both {
        ($($attribute:meta, $name:ident;)*) => {$(
            #[$attribute]
            fn $name(log: &RefCell<Vec<i8>>) -> f32 {
                let note = |x: f32| {
                    log.borrow_mut().push(x as i8);
                    x
                };
                let mut sum = note(7.0) + Loud(log, X.to_vec()).1.iter().map(|&x| note(x)).sum::<f32>() + note(8.0);
                for x in X.into_iter().filter(|&x| note(x) > 0.0) {
                    sum += note(x * 2.0);
                }
                sum
            }
        )*};
    }
    both!(reduction, annotated; inline, plain;);
    let logs = [annotated, plain].map(|function| {
        let log = RefCell::default();
        (function(&log), log)
    });
    assert_eq!(logs[0], logs[1]);
}

#[test]
fn the_parts_of_a_chain_are_evaluated_in_order() {
    struct Reader<'a>(&'a [f32]);
    impl<'a> Reader<'a> {
        fn advance(&mut self) -> &'a [f32] {
            self.0 = &self.0[1..];
            self.0
        }

        #[reduction]
        fn sums(&mut self) -> [f32; 2] {
            let mut lagged = 0.0;
            for (a, b) in self.0.iter().zip(self.advance()) {
                lagged += a * b;
            }
            [lagged, self.0.iter().fold(self.advance()[0], |sum, x| sum + x)]
        }
    }
    #[reduction]
    fn products(xs: &[f32]) -> [f32; 3] {
        let mut counts = 1..;
        let mut next = || counts.next().unwrap();
        [
            xs[next()..].iter().zip(xs.split_at(next() + 2).0).map(|(a, b)| a * b).sum(),
            (next()..9).zip(xs.split_at(next()).1).map(|(i, x)| i as f32 * x).sum(),
            xs.par_iter().take(next() - 4).zip(xs.split_at(next() - 4).1).map(|(a, b)| a * b).sum(),
        ]
    }
    #[reduction]
    fn scaled(xs: &[f32], mut k: f32) -> f32 {
        xs.iter().map(move |x| x * k).fold(std::mem::take(&mut k), |sum, x| sum + x) + k
    }
    assert_eq!(Reader(&X).sums(), [-40.0, 5.0]);
    assert_eq!(products(&X), [-40.0, 15.0, 3.0]);
    assert_eq!(scaled(&X, 2.0), 8.0);
}

#[test]
fn a_call_within_a_chain_changes_nothing_that_was_read_before() {
    #[derive(Clone, Copy)]
    struct Gain([f32; 5]);
    impl Gain {
        fn doubled(&mut self) -> [f32; 5] {
            self.0 = self.0.map(|x| 2.0 * x);
            self.0
        }
    }
    #[reduction]
    fn sums(mut gain: Gain) -> [f32; 4] {
        [
            gain.0.into_iter().zip(gain.doubled()).map(|(a, b)| a * b).sum(),
            gain.0.into_iter().fold(gain.doubled()[0], |sum, x| sum + x),
            X.iter().map(move |x| x * gain.0[0]).zip(gain.doubled()).map(|(a, b)| a + b).sum(),
            (0..5).map(move |i| gain.0[i]).zip(gain.doubled()).map(|(a, b)| a + b).sum(),
        ]
    }
    #[reduction(lanes = 2, tail = "lanes", contraction = "fma")]
    fn squares(mut gain: Gain) -> f32 {
        (0..3).map(move |i| gain.0[i] * gain.0[i]).zip(gain.doubled()).map(|(a, _)| a).sum()
    }
    assert_eq!(sums(Gain(X)), [110.0, 10.0, 36.0, 72.0]);
    assert_eq!(squares(Gain(X)), 14.0);
}

#[test]
fn a_return_in_a_later_part_discards_the_earlier_ones() {
    #[reduction]
    #[expect(deprecated)]
    fn positive(xs: &[f32]) -> ((f32, u32), f32) {
        let some = xs
            .iter()
            .fold((0.0, 0), |(s, n), &x| (s + x, if x > 0.0 { n + 1 } else { return (s, n) }));
        (some, xs.iter().sum())
    }
    assert_eq!(positive(&X), ((9.0, 3), 3.0));
}

#[test]
fn a_fold_takes_its_iterator_ahead_of_its_start() {
    #[reduction]
    fn largest(xs: &[f32]) -> (f32, usize) {
        let mut items = xs[..2].iter().copied();
        let largest = items.fold(
            {
                items = xs.iter().copied();
                0.0
            },
            f32::max,
        );
        (largest, items.len())
    }
    assert_eq!(largest(&X), (1.0, 5));
}
