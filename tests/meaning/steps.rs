//! An iterator's `fold` and a loop of its `next` can differ in their calls.

use std::cell::RefCell;
use std::mem::replace;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::slice::Iter;

use reduce_runtime::reduction;

#[derive(Default)]
struct Log(RefCell<Vec<f32>>);

impl Log {
    fn see(&self, x: f32) -> f32 {
        self.0.borrow_mut().push(x);
        x
    }
}

/// Logs its value when it is dropped.
struct Owned<'a>(f32, &'a Log);

impl Owned<'_> {
    fn add(&self, x: f32) -> f32 {
        self.0 + x
    }
}

impl Drop for Owned<'_> {
    fn drop(&mut self) {
        self.1.see(self.0);
    }
}

/// Its iterator logs each call of `fold`.
struct Folding<'a>(Iter<'a, f32>, &'a Log);

impl Folding<'_> {
    fn iter(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

impl Iterator for Folding<'_> {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        self.0.next().copied()
    }

    fn fold<T, F: FnMut(T, f32) -> T>(self, start: T, step: F) -> T {
        self.1.see(-1.0);
        self.0.copied().fold(start, step)
    }
}

/// Tests that each chain of `f32`s has the same result and calls with the attribute, at each end.
macro_rules! chains {
    (|$a:ident, $b:ident, $log:ident| $($name:ident: $chain:expr;)*) => {$(
        #[test]
        fn $name() {
            chains!(@ends plain($a, $b, $log) $chain);
            chains!(@ends #[reduction(companion = false)] annotated($a, $b, $log) $chain);
            let xs: Vec<f32> = (0..1100u16).map(|at| f32::from(at % 7)).collect();
            for (a, b) in [(0, 3), (3, 0), (3, 3), (9, 5), (5, 9), (1100, 1024), (255, 1100)] {
                let [expected, found] = [plain, annotated].map(|ends| {
                    let log = Log::default();
                    (ends(&xs[..a], &xs[..b], &log), log.0.take())
                });
                assert_eq!(found, expected, "lengths {a} and {b}");
            }
        }
    )*};
    (@ends $(#[$attribute:meta])? $name:ident($a:ident, $b:ident, $log:ident) $chain:expr) => {
        $(#[$attribute])?
        fn $name($a: &[f32], $b: &[f32], $log: &Log) -> [f32; 7] {
            _ = $b;
            let mut each = 0.0;
            $chain.for_each(|x| each += $log.see(x));
            let (held, greatest) = ($chain, $chain.reduce(f32::max).unwrap_or(-1.0));
            let mapped = $chain.fold(0.0f32, |sum, x| sum + 2.0 * $log.see(x));
            let least = $chain.fold(9.0, f32::min);
            [$chain.sum(), $chain.fold(0.0, |sum, x| sum + $log.see(x)), held.sum(), each, greatest, least, mapped]
        }
    };
}

chains! {
    |a, b, log|
    an_open_range_ahead_of_zip: (0u8..).zip(&a[..a.len().min(255)]).map(|(at, x)| log.see(f32::from(at) * x));
    a_call_on_a_range_ahead_of_zip: (0u16..).map(|at| log.see(at.into())).zip(a).map(|(x, y)| x * y);
    a_call_on_a_slice_ahead_of_zip: a.iter().map(|&x| log.see(x)).enumerate().zip(b).map(|((_, x), y)| x * y);
    a_call_ahead_of_a_reversed_zip: a.iter().map(|&x| log.see(x)).zip(b.iter().rev()).map(|(x, y)| x * y);
    a_call_on_windows_ahead_of_zip: a.windows(2).map(|pair| log.see(pair[1])).zip(b.chunks_exact(2)).map(|(x, y)| x * y[0]);
    an_inspection_ahead_of_zip: a.iter().inspect(|&&x| _ = log.see(x)).zip(b).map(|(x, y)| x * y);
    a_call_behind_zip: a.iter().rev().zip(b.iter().map(|&y| log.see(y))).map(|(x, y)| x * y);
    a_call_ahead_of_rev: a.iter().map(|&x| log.see(x)).rev().zip(b).map(|(x, y)| x * y);
    a_call_ahead_of_skip: a.iter().map(|&x| log.see(x)).skip(4).take(520);
    a_call_ahead_of_a_last_skip: a.iter().map(|&x| log.see(x)).skip(4);
    a_zip_ahead_of_skip: a.iter().zip(b.iter().map(|&y| log.see(y))).enumerate().skip(4).map(|(_, (x, y))| x * y);
    a_call_ahead_of_a_zip_and_skip: a.iter().map(|&x| log.see(x)).zip(b).skip(4).map(|(x, y)| x * y);
    a_call_ahead_of_step_by: a.iter().map(|&x| log.see(x)).step_by(2).zip(b).map(|(x, y)| x * y);
    calls_in_both_parts_of_a_chain: a.iter().map(|&x| log.see(x)).chain(b.iter().map(|&y| log.see(-y)));
    a_zip_in_a_chain: a.iter().map(|&x| log.see(x)).zip(b).map(|(x, y)| x * y).chain([1.0]).chain(b.iter().copied());
    a_chain_ahead_of_zip: std::iter::once(&1.0).chain(a).map(|&x| log.see(x)).zip(b).map(|(x, y)| x * y);
    a_chain_with_an_array: a.iter().map(|&x| log.see(x)).chain([1.0, 2.0]).chain(b.to_vec());
    a_closed_range: (1..=a.len()).map(|at| log.see(a[at - 1]));
    a_chain_that_owns_values: [Owned(1.0, log)].into_iter().chain([Owned(2.0, log)]).map(|own| own.add(1.0)).chain(a.iter().map(|&x| log.see(x)));
    functions_that_own_values: {
        let [first, second] = [Owned(1.0, log), Owned(2.0, log)];
        a.iter().map(move |&x| first.add(x)).map(move |x| second.add(x))
    };
    a_fold_of_the_users: Folding(a.iter(), log).iter().map(|x| x + 1.0);
}

#[test]
fn a_step_is_dropped_ahead_of_the_items_that_a_panic_leaves() {
    #[reduction]
    fn sum(items: Vec<Owned<'_>>, offset: Owned<'_>) -> f32 {
        items.into_iter().fold(0.0, move |sum, item| {
            assert!(item.0 > 1.0);
            sum + offset.add(item.0)
        })
    }
    let log = Log::default();
    let run = || sum(vec![Owned(1.0, &log), Owned(2.0, &log)], Owned(3.0, &log));
    assert!(catch_unwind(AssertUnwindSafe(run)).is_err());
    assert_eq!(log.0.take(), [1.0, 3.0, 2.0]);
}

#[test]
fn nested_steps_add_to_one_sum() {
    #[reduction]
    fn triangle(xs: &[f32]) -> f32 {
        let mut sum = 0.0;
        (0..xs.len()).for_each(|i| {
            sum += xs[i];
            (0..i).for_each(|j| sum += xs[i] * xs[j]);
        });
        sum
    }
    assert_eq!(triangle(&[1.0; 40]), 820.0);
}

#[test]
fn a_fold_reborrows_its_iterator() {
    #[reduction]
    #[allow(clippy::useless_conversion, reason = "it shows the attribute an iterator")]
    fn drained(items: &mut Iter<'_, f32>) -> (f32, usize) {
        let items = items.into_iter();
        (items.fold(0.0, |sum, x| sum + x), items.len())
    }
    assert_eq!(drained(&mut [1.0, 2.0].iter()), (3.0, 0));
}

#[test]
fn a_step_of_one_update_keeps_its_borrows_and_its_operator() {
    struct Doubled(f32);
    impl std::ops::Add<Doubled> for f32 {
        type Output = f32;
        fn add(self, other: Doubled) -> f32 {
            2.0 * self + other.0
        }
    }
    impl std::ops::Neg for Doubled {
        type Output = Self;
        fn neg(self) -> Self {
            self
        }
    }
    #[reduction]
    fn sums(boxes: [Box<f32>; 2], mut start: f32) -> [f32; 4] {
        [
            boxes.iter().fold(0.0f32, |sum, own| sum + -Doubled(**own)),
            boxes.iter().fold(start, |max: f32, own| max.max(**own * replace(&mut start, 3.0))),
            boxes
                .iter()
                .map(|own| vec![**own])
                .fold(0.0f32, |sum, all| sum + all.split_first().unwrap().0),
            boxes.into_iter().fold(0.0f32, |sum, own| sum + own.as_ref()),
        ]
    }
    assert_eq!(sums([Box::new(1.0), Box::new(3.0)], 1.0), [5.0, 9.0, 4.0, 4.0]);
}
