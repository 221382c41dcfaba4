//! Fragments, `cfg`, labels and blocks keep their meaning.

use std::ops::Add;
use std::panic::catch_unwind;

use reduce_runtime::reduction;

use crate::X;

#[test]
fn a_fragment_keeps_its_grouping() {
    macro_rules! define {
        ($x:ident, $scale:expr, $negated:expr, $term:expr) => {
            #[reduction]
            fn sums(xs: &[f32]) -> [f32; 4] {
                assert_eq!(format!("{}", 2.0 * $scale), "6");
                [
                    xs.iter().sum::<f32>() * $scale,
                    xs.iter().map(|x| x + 2.0 * $scale).sum::<f32>(),
                    xs.iter().map(|x| x * $negated.abs()).sum::<f32>(),
                    xs.iter().map(|&$x| $term.fract()).sum::<f32>(),
                ]
            }
        };
    }
    define!(x, 1.0 + 2.0, -2.0f32, x * 0.5 + 4.0);
    assert_eq!(sums(&X), [9.0, 33.0, 6.0, 1.5]);
}

#[test]
fn a_fragment_may_be_a_statement() {
    macro_rules! define {
        ($block:block, $branch:expr) => {
            #[reduction]
            fn sum(xs: &[f32]) -> f32 {
                $block
                $branch
                xs.iter().sum()
            }
        };
    }
    define!(
        {},
        if X.is_empty() {
            unreachable!()
        }
    );
    assert_eq!(sum(&X), 3.0);
}

#[test]
fn what_cfg_removes_stays_removed() {
    #[reduction]
    fn scaled(xs: &[f32], k: f32) -> f32 {
        let k = k * 2.0;
        #[cfg(any())]
        let k = 1.0f32;
        let mut sum = 0.0;
        #[cfg(any())]
        std::process::abort();
        for &x in xs {
            sum += match x as i8 {
                #[cfg(any())]
                1 => x * 100.0,
                3 => 0.0,
                _ => x * k,
            };
        }
        sum + 1.0
    }
    assert_eq!(all_calls!(scaled, 3.0), [1.0; 3]);
}

#[test]
#[allow(deprecated)]
fn a_running_value_that_cfg_removes_is_none() {
    struct Totals {
        sum: f32,
        #[cfg(any())]
        squares: f32,
    }
    #[reduction]
    fn add(totals: &mut Totals, xs: &[f32]) {
        #[cfg(any())]
        let mut cubes = 0.0;
        for x in xs {
            totals.sum += x;
            #[cfg(any())]
            {
                totals.squares += x * x;
            }
            match x.is_sign_negative() {
                #[cfg(any())]
                true => cubes += x * x * x,
                true => totals.sum += 10.0,
                false => {}
            }
        }
    }
    #[reduction]
    fn add_by_index(totals: Totals, xs: &[f32]) -> Totals {
        (0..xs.len()).fold(totals, |mut totals, i| {
            #[cfg(any())]
            {
                totals.squares += ABSENT[i];
            }
            totals.sum += xs[i];
            totals
        })
    }
    let mut totals = Totals { sum: 0.0 };
    add(&mut totals, &X);
    assert_eq!(add_by_index(totals, &X).sum, 26.0);
}

#[test]
fn a_sum_that_cfg_removes_from_a_list_is_not_in_it() {
    #[reduction]
    fn sums(xs: &[f32]) -> (Vec<f32>, Option<f32>) {
        let listed = vec![
            xs.iter().sum::<f32>(),
            #[cfg(any())]
            xs.iter().map(|x| x * x).sum::<f32>(),
        ];
        let passed = Some(
            #[cfg(any())]
            xs.iter().map(|x| x * absent).sum::<f32>(),
            #[cfg(test)]
            xs.iter().map(|x| x * 2.0).sum::<f32>(),
        );
        (listed, passed)
    }
    assert_eq!(sums(&X), (vec![3.0], Some(6.0)));
}

#[test]
fn a_start_that_cfg_removes_is_none() {
    #[reduction]
    fn sums(xs: &[f32]) -> [f32; 2] {
        let mut shadowed = 5.0f32;
        #[cfg(any())]
        let mut shadowed = 0.0f32;
        let (mut moved, _): (f32, f32) = (
            #[cfg(any())]
            0.0,
            5.0,
            1.0,
        );
        for x in xs {
            shadowed += x;
        }
        for x in xs {
            moved += x;
        }
        [shadowed, moved]
    }
    assert_eq!(sums(&X), [8.0; 2]);
}

#[test]
fn a_label_may_be_a_fragment_or_share_its_name() {
    macro_rules! define {
        ($label:lifetime, $leave:expr) => {
            #[reduction]
            fn twice(xs: &[f32], sum: &mut f32, starts: &mut Vec<f32>) {
                $label: for _ in 0..2 {
                    starts.push(*sum);
                    'own: for &x in xs {
                        *sum += x;
                        if x > 4.0 {
                            break 'own;
                        } else if x > 2.0 {
                            $leave;
                        }
                    }
                    starts.clear();
                }
            }
        };
    }
    define!('own, continue 'own);
    let (mut sum, mut starts) = (7.0, Vec::new());
    twice(&X, &mut sum, &mut starts);
    assert_eq!((sum, starts), (11.0, vec![7.0, 9.0]));
}

#[test]
#[deny(unused_parens, static_mut_refs)]
#[allow(unsafe_code, reason = "users have it")]
fn a_loop_may_have_attributes_parentheses_and_unsafe_operands() {
    static mut WEIGHTS: [f32; 2] = [2.0, 3.0];
    #[reduction]
    #[allow(clippy::needless_range_loop)]
    fn sums(xs: &[f32]) -> [f32; 4] {
        let (mut a, mut b, mut c, mut d) = (0.0, 0.0, 0.0, 0.0);
        for x in xs.iter().rev() {
            a += x;
        }
        for i in (std::ops::Range { start: 1, end: 3 }) {
            b += xs[i];
        }
        for i in 0..2 {
            // SAFETY: nothing writes to it.
            c += xs[i] * unsafe { WEIGHTS[i] };
        }
        // SAFETY: as above.
        unsafe {
            for x in xs {
                d += x * WEIGHTS[1];
            }
        }
        [a, b, c, d]
    }
    assert_eq!(sums(&X), [3.0, 1.0, -4.0, 9.0]);
}

#[test]
fn an_assertion_keeps_its_message() {
    #[reduction]
    fn check(xs: &[f32]) {
        assert!(xs.iter().sum::<f32>() < 0.0);
    }
    let panic = catch_unwind(|| check(&X)).unwrap_err();
    assert_eq!(
        panic.downcast_ref::<&str>(),
        Some(&"assertion failed: xs.iter().sum::<f32>() < 0.0")
    );
}

#[test]
fn an_expression_may_start_with_a_block() {
    #[reduction]
    fn weighted(xs: &[f32], k: f32) -> f32 {
        let sign = |x: f32| if x > 0.0 { 1 } else { -1 } as f32;
        xs.iter().map(|&x| if x > 0.0 { k } else { 1.0 } * x * sign(x)).sum()
    }
    #[reduction]
    fn per_step(xs: &[f32], mut k: f32) -> f32 {
        let steps = if xs.is_empty() { 1 } else { xs.len() - 1 } as f32;
        k += 1.0;
        xs.iter().map(|x| x * k).sum::<f32>() / steps
    }
    #[reduction]
    fn of_any<T: Copy + PartialOrd + Add<Output = T>>(xs: &[T], zero: T) -> T {
        xs.iter().fold(zero, |sum, &x| if x < zero { zero } else { x } + sum + x)
    }
    assert_eq!(weighted(&X, 2.0), 24.0);
    assert_eq!(all_calls!(per_step, 3.0), [3.0; 3]);
    assert_eq!((of_any(&X, 0.0), of_any(&[1, -2], 0)), (12.0, 0));
}

#[test]
fn a_macro_may_stand_for_a_place() {
    macro_rules! first {
        ($pair:expr) => {
            $pair.0
        };
    }
    #[reduction]
    fn sum(pair: &(Vec<f32>, u8)) -> f32 {
        first!(pair).iter().sum()
    }
    assert_eq!(sum(&(X.to_vec(), 0)), 3.0);
}
