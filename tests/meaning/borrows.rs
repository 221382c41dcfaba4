//! A body owns, borrows and moves what plain Rust would.

use std::future::ready;
use std::ops::Add;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use rayon::prelude::*;
use reduce_runtime::reduction;

use crate::X;

#[test]
fn only_what_is_declared_mut_is_borrowed_mutably() {
    macro_rules! when {
        ($condition:expr, $($then:tt)*) => { if $condition { $($then)* } };
    }
    #[reduction]
    fn sums(xs: &[f32]) -> [f32; 3] {
        let mut sums = (0.0, 0.0, 0.0);
        for &x in xs {
            when!(x == 3.0, break;);
            sums.0 += x.max(x);
        }
        for &x in xs {
            #[cfg(any())]
            let mut x = 0.0f32;
            sums.1 += x.max(x);
        }
        for &x in xs {
            #[expect(clippy::needless_late_init, reason = "it is assigned, and not `mut`")]
            let late;
            late = x;
            sums.2 += late.max(late);
        }
        sums.into()
    }
    assert_eq!(sums(&X), [-1.0, 3.0, 3.0]);
}

#[test]
fn a_chain_ends_its_borrows() {
    #[reduction]
    fn drained(xs: &mut Vec<f32>) -> f32 {
        xs.drain(1..).sum::<f32>() + xs[0]
    }
    assert_eq!(drained(&mut X.to_vec()), 3.0);
}

#[test]
#[allow(deprecated, unused_assignments, unused_variables)]
fn a_move_closure_in_a_fold_adds_to_a_copy() {
    #[reduction]
    fn count(xs: &[f32]) -> f32 {
        xs.chunks(2).fold(0.0, |mut sum: f32, pair| {
            pair.iter().for_each(move |x| sum += x);
            sum + 1.0
        })
    }
    assert_eq!(count(&X), 3.0);
}

#[test]
fn a_running_value_that_an_exit_drops_need_not_be_copy() {
    #[reduction]
    fn sums<T: Add<Output = T> + Clone + Default + PartialOrd>(xs: &[T], max: T) -> Vec<T> {
        let mut sums = Vec::new();
        'pairs: for pair in xs.chunks(2) {
            let mut sum = T::default();
            for x in pair {
                if *x > max {
                    continue 'pairs;
                }
                sum = sum + x.clone();
            }
            sums.push(sum);
        }
        sums
    }
    assert_eq!(sums(&X, 2.0), [-1.0]);
}

#[test]
fn a_future_stays_send() {
    #[reduction(lanes = 2, contraction = "fma")]
    async fn squares(xs: &[f32]) -> [f32; 2] {
        let mut sum = 0.0;
        for x in xs {
            sum += x * ready(*x).await;
        }
        [sum, ready(xs).await.par_iter().filter(|x| x.is_finite()).map(|x| x * x).sum()]
    }
    // Only a fused product keeps the last bit of this square.
    let xs = [-1.0, 0.0, 4097.0, 0.0];
    let future: Pin<&mut (dyn Future<Output = _> + Send)> = pin!(squares(&xs));
    let sums = future.poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(sums, Poll::Ready([16_785_410.0; 2]));
}

#[test]
fn a_receiver_behind_a_mutable_reference_is_not_moved() {
    #[reduction]
    fn rectify(xs: &mut [f32], floor: &mut f32) -> [f32; 3] {
        let (mut sum, mut max) = (0.0, 0.0f32);
        for x in xs.iter_mut() {
            max = x.max(max);
            let square = x.powi(2);
            *x = square;
            sum += square;
        }
        let floored = xs.iter().map(|x| floor.max(*x)).sum();
        *floor = 0.0;
        [sum, max, floored]
    }
    #[reduction]
    fn take_max<'a>(xs: impl IntoIterator<Item = &'a mut f32>) -> f32 {
        let mut max = 0.0f32;
        for x in xs {
            max = x.max(max);
            *x = 0.0;
        }
        max
    }
    assert_eq!(take_max(&mut { X }), 5.0);
    let mut xs = X;
    assert_eq!(rectify(&mut xs, &mut 5.0), [55.0, 5.0, 60.0]);
    assert_eq!(xs, [1.0, 4.0, 9.0, 16.0, 25.0]);
}

#[test]
#[allow(unsafe_code, unsafe_op_in_unsafe_fn)]
fn a_raw_pointer_is_followed_where_it_was_written() {
    #[reduction]
    #[expect(deprecated)]
    unsafe fn onto_last(xs: &mut [f32]) -> f32 {
        let first = xs.as_mut_ptr();
        let last = first.add(4);
        for at in 0..5 {
            *last += *first.add(at);
        }
        xs.iter().sum()
    }
    #[reduction]
    fn scaled(xs: &[f32]) -> [f32; 2] {
        static mut GAIN: f32 = 3.0;
        let scale = std::ptr::from_ref(&2f32);
        // SAFETY: it points to a constant.
        let doubled = xs.iter().map(|x| unsafe { x * *scale }).sum();
        // SAFETY: nothing writes to it.
        [doubled, xs.iter().map(|x| unsafe { x * GAIN }).sum()]
    }
    // SAFETY: it has five elements.
    assert_eq!(unsafe { onto_last(&mut { X }) }, 4.0);
    assert_eq!(scaled(&X), [6.0, 9.0]);
}

#[test]
fn a_fused_rayon_chain_may_own_its_functions() {
    #[reduction(contraction = "fma")]
    fn sums(mut xs: Vec<f32>, f: impl Fn(&f32) -> f32 + Send + Sync) -> [f32; 3] {
        let weights = xs.clone();
        let weighted: f32 = xs.par_iter().enumerate().map(move |(i, x)| x * weights[i]).sum();
        let mapped = xs.par_iter().map(f).map(|x| x * x).sum();
        let nested: f32 = xs
            .par_iter()
            .map(|x| x * (0..2).flat_map(|i| (0..2).map(move |j| i * j)).count() as f32)
            .sum();
        [weighted + nested, mapped, xs.par_drain(..).map(|x| x * x).sum()]
    }
    assert_eq!(sums(X.to_vec(), |x| 2.0 * x), [67.0, 220.0, 55.0]);
}
