//! With the attribute, a function is the same program. Each test is a kind of code whose spelling
//! misleads. Inputs are small whole numbers, whose sums are exact in any order.

use std::cell::{Cell, RefCell};
use std::future::ready;
use std::ops::Add;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use rayon::prelude::*;
use reduce_runtime::reduction;

const X: [f32; 5] = [1.0, -2.0, 3.0, -4.0, 5.0];

/// The plain call, a batch and a stream of `$f(&X, $k)`.
macro_rules! all_calls {
    ($f:ident, $k:expr) => {{
        let (mut out, mut stream) = ([Default::default()], $f::stream_of(X.len(), $k));
        $f::each(reduce_runtime::Batch::rows(&X, X.len()), $k, &mut out);
        X.chunks(2).for_each(|piece| stream.push(piece));
        [$f(&X, $k), out[0], stream.finish()]
    }};
}

mod copies;
mod fields;
mod namesakes;
mod steps;
mod syntax;
mod types;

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
    use rayon::prelude::*;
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
fn what_is_too_large_for_a_kernel_takes_the_general_route() {
    macro_rules! doubled {
        ($x:ident, $term:tt) => {
            #[reduction(companion = false)]
            fn long_term(xs: &[f32]) -> f32 {
                xs.iter().map(|&$x| $term).sum()
            }
        };
        ($x:ident, $term:tt again $($rest:tt)*) => {
            doubled!($x, ($term + $term) $($rest)*);
        };
    }
    doubled!(x, x again again again again again again again again again again);
    #[reduction]
    fn nine_inputs(xs: &[f32]) -> f32 {
        xs.iter()
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .map(|all| all.1)
            .sum()
    }
    assert_eq!([long_term(&X), nine_inputs(&X)], [3072.0, 3.0]);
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
fn a_function_that_calls_itself_is_easy_on_the_stack() {
    struct Tree(f64, Vec<Tree>);
    #[reduction]
    impl Tree {
        fn looped(&self) -> f64 {
            let mut total = self.0;
            for child in &self.1 {
                total += child.looped();
            }
            total
        }

        fn chained(&self) -> f64 {
            self.0 + self.1.iter().map(Self::chained).sum::<f64>()
        }
    }
    let deep = (0..150).fold(Tree(1.0, Vec::new()), |child, _| Tree(1.0, vec![child]));
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    let totals = thread.spawn(move || [deep.looped(), deep.chained()]).unwrap().join().unwrap();
    assert_eq!(totals, [151.0; 2]);

    #[reduction]
    fn flat(xs: &[f64]) -> f64 {
        xs.iter().sum()
    }
    let values: Vec<_> = (0..5000).map(|at| f64::from(at).sin() * f64::from(at)).collect();
    let wide = Tree(0.0, values.iter().map(|&value| Tree(value, Vec::new())).collect());
    assert_eq!([wide.looped(), wide.chained()], [flat(&values); 2]);
    assert_ne!(flat(&values), values.iter().sum());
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
