//! What stands behind a `filter`, an `if` or a `continue` runs only for the elements that pass.

use std::panic::catch_unwind;

use reduce_runtime::reduction;

use crate::X;

#[test]
fn nothing_is_read_for_an_element_that_does_not_pass() {
    #[reduction]
    fn sums(xs: &[f32], short: &[f32], none: &[f32], zero: usize) -> [f32; 5] {
        let (mut by_index, mut skipped, mut divided) = (0.0, 0.0, 0.0);
        for (i, &x) in xs.iter().enumerate() {
            if x == 1.0 {
                by_index += short[i];
            }
        }
        for &x in xs {
            if x < 9.0 {
                continue;
            }
            skipped += x * none[0];
        }
        for &x in xs {
            if x > 9.0 {
                divided += x * (1 / zero) as f32;
            }
        }
        let chained = xs.iter().filter(|x| **x > 9.0).map(|x| x * none[0]).sum();
        let shifted = (0..xs.len()).filter(|&i| xs[i] < 0.0).map(|i| xs[i - 1]).sum();
        [by_index, skipped, divided, chained, shifted]
    }
    assert_eq!(sums(&X, &[7.0], &[], 0), [7.0, 0.0, 0.0, 0.0, 4.0]);
}

#[test]
fn a_count_goes_by_its_own_test_and_overflows_as_written() {
    #[reduction]
    fn counted(xs: &[f32]) -> (f32, u8, i32, i32) {
        let (mut sum, mut kept, mut all, mut large) = (0.0, 250u8, 0, 0);
        for &x in xs {
            if x > 0.0 {
                sum += x;
                kept += 1;
            }
        }
        for &x in xs {
            all += 2;
            if x < 0.0 {
                continue;
            }
            sum += x;
            if x > 2.0 {
                large += 1;
            }
        }
        (sum, kept, all, large)
    }
    assert_eq!(counted(&X), (18.0, 253, 10, 2));
    let wrapped = catch_unwind(|| counted(&[1.0; 7]).1).ok();
    assert_eq!(wrapped, (!cfg!(debug_assertions)).then_some(1));
}

#[test]
fn only_a_plain_continue_is_a_filter() {
    #[reduction]
    fn sums(xs: &[f32]) -> [f32; 4] {
        let (mut ended, mut before, mut after, mut nested) = (0.0, 0.0, 0.0, 0.0);
        for &x in xs {
            if x < -3.0 {
                break;
            }
            ended += x;
        }
        for &x in xs {
            before += x;
            if x < 0.0 {
                continue;
            }
            if x > 4.0 {
                #[cfg(any())]
                continue;
            }
            after += x;
        }
        for &x in xs {
            if x > 0.0 {
                if x > 4.0 {
                    continue;
                }
                nested += x;
            }
        }
        [ended, before, after, nested]
    }
    assert_eq!(sums(&X), [2.0, 3.0, 9.0, 4.0]);
}

#[test]
fn a_macro_beside_a_continue_runs() {
    macro_rules! count {
        ($count:ident) => {
            $count += 1;
        };
    }
    #[reduction]
    fn skipping(xs: &[f32]) -> (f32, i32) {
        let (mut sum, mut skipped) = (0.0, 0);
        for &x in xs {
            if x < 0.0 {
                count!(skipped);
                continue;
            }
            sum += x;
        }
        (sum, skipped)
    }
    assert_eq!(skipping(&X), (9.0, 2));
}

#[test]
fn a_later_adaptor_sees_only_what_has_passed() {
    #[reduction]
    fn sums(xs: &[f32]) -> [f32; 3] {
        [
            xs.iter().filter(|x| **x > 0.0).zip(xs).map(|(a, b)| a * b).sum(),
            xs.iter().zip(xs.iter().filter(|x| **x > 0.0)).map(|(a, b)| a - b).sum(),
            xs.iter().filter(|x| **x > 0.0).enumerate().map(|(i, x)| x * xs[i]).sum(),
        ]
    }
    assert_eq!(sums(&X), [10.0, -7.0, 10.0]);
}

#[test]
fn an_earlier_step_sees_every_element() {
    #[reduction]
    fn totals(xs: &[f32], out: &std::cell::Cell<usize>) -> (f32, f32, f32, usize) {
        let (mut tested, mut mapped, mut count) = (0.0, 0.0, 0);
        let note = |_: &f32| out.set(out.get() + 1);
        let kept = xs
            .iter()
            .map(|&x| {
                count += 1;
                x.abs()
            })
            .filter(|x| *x > 3.0)
            .sum();
        xs.iter()
            .filter(|&&x| {
                tested += x;
                x > 0.0
            })
            .for_each(note);
        xs.iter()
            .map(|x| {
                mapped += x * 2.0;
                &xs[0]
            })
            .for_each(note);
        (kept, tested, mapped, count)
    }
    let calls = Default::default();
    assert_eq!((totals(&X, &calls), calls.get()), ((9.0, 3.0, 6.0, 5), 8));
}

#[test]
fn the_test_of_a_loop_is_no_part_of_its_term() {
    #[reduction]
    fn kept(xs: &[half::f16], ys: &[f32]) -> f32 {
        let mut sum = 0.0;
        for (&x, y) in xs.iter().zip(ys) {
            if x + half::f16::ONE > x {
                sum += y;
            }
        }
        sum
    }
    assert_eq!(kept(&[4096.0, 1.0].map(half::f16::from_f32), &X), -2.0);
}
