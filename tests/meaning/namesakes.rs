//! A user's or another library's item may have the name of one that the attribute knows.

use std::future::{Ready, ready};
use std::ops::{Add, Deref};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use half::f16;
use ndarray::Array1;
use num_complex::Complex;
use reduce_runtime::reduction;

use crate::X;

#[test]
fn a_familiar_name_may_be_the_users_own() {
    trait Sample {
        fn to_f32(&self) -> f32;
    }
    impl Sample for i16 {
        fn to_f32(&self) -> f32 {
            f32::from(*self) / 32768.0
        }
    }
    trait Safe {
        fn sqrt(&self) -> f32;
        fn exp(&self) -> f32;
    }
    impl Safe for f32 {
        fn sqrt(&self) -> f32 {
            f32::sqrt(self.max(0.0))
        }
        fn exp(&self) -> f32 {
            7.0
        }
    }
    mod fast {
        pub mod f32 {
            pub fn abs(x: f32) -> f32 {
                x * 2.0
            }
            pub fn max(a: f32, b: f32) -> f32 {
                a - b
            }
        }
    }
    #[reduction]
    fn sums(xs: &[f32], samples: &[i16]) -> [f32; 6] {
        [
            samples.iter().map(|sample| sample.to_f32()).sum(),
            xs.iter().map(|x| x.sqrt()).sum(),
            xs.iter().map(|x| x.exp()).sum(),
            xs.iter().map(|&x| (x - x).exp()).sum(),
            xs.iter().map(|&x| fast::f32::abs(x)).sum(),
            xs.iter().copied().fold(0.0, fast::f32::max),
        ]
    }
    assert_eq!(sums(&[4.0, -9.0], &[16384; 2]), [1.0, 2.0, 14.0, 2.0, -10.0, 5.0]);
}

#[test]
fn a_fold_of_another_type_runs_as_written() {
    struct Averaging<'a>(&'a [f32]);
    impl Averaging<'_> {
        fn fold(&self, start: f32, step: impl FnMut(f32, &f32) -> f32) -> f32 {
            self.0.iter().fold(start, step) / self.0.len() as f32
        }
    }
    #[reduction]
    #[expect(deprecated)]
    fn mean(xs: Averaging<'_>) -> f32 {
        xs.fold(2.0, |sum, x| sum + x)
    }
    #[reduction]
    #[expect(deprecated)]
    fn generic<T: Add<Output = T> + Copy>(array: Arc<Array1<T>>, start: T) -> T {
        array.fold(start, |sum, &x| sum + x)
    }
    assert_eq!([mean(Averaging(&X)), generic(Arc::new(X.into_iter().collect()), 0.0)], [1.0, 3.0]);
}

#[test]
fn a_future_has_yet_to_call_its_closure() {
    struct Source<'a>(&'a [f32]);
    impl Source<'_> {
        fn fold(self, start: f32, step: impl FnMut(f32, &f32) -> f32) -> Ready<f32> {
            ready(self.0.iter().fold(start, step))
        }

        async fn for_each(self, visit: impl FnMut(&f32)) {
            self.0.iter().for_each(visit);
        }
    }
    #[reduction]
    #[allow(deprecated)]
    async fn sums(xs: &[f32]) -> [f32; 3] {
        let mut visited = 0.0;
        Source(xs).for_each(|x| visited += x).await;
        [xs.iter().sum(), Source(xs).fold(0.0, |sum, x| sum + x).await, visited]
    }
    assert_eq!(pin!(sums(&X)).poll(&mut Context::from_waker(Waker::noop())), Poll::Ready([3.0; 3]));
}

#[test]
fn a_function_with_a_familiar_name_may_have_any_signature() {
    #[derive(Default)]
    struct Count(u8);
    impl Count {
        fn add(self, _: &f32) -> Self {
            Self(self.0 + 1)
        }
    }
    mod math {
        pub fn max(xs: &[f32]) -> f32 {
            xs[0]
        }

        pub fn ln(x: &f32) -> f32 {
            x + 1.0
        }
    }
    #[reduction]
    fn all(xs: &[f32]) -> (u8, f32, f32) {
        let count = xs.iter().fold(Count::default(), Count::add);
        (count.0, xs.chunks(2).map(math::max).sum(), xs.iter().map(math::ln).sum())
    }
    assert_eq!(all(&X), (5, 9.0, 8.0));

    struct Point(f32, f32);
    impl Point {
        fn hypot(&self) -> f32 {
            (self.0 * self.0 + self.1 * self.1).sqrt()
        }
    }
    #[reduction]
    fn length(steps: &[Point]) -> f32 {
        steps.iter().map(|step| step.hypot()).sum()
    }
    assert_eq!(length(&[Point(3.0, 4.0)]), 5.0);
}

#[test]
fn another_vec_has_an_iterator_of_its_own() {
    struct Vec<T, const N: usize>([T; N]);
    impl<T, const N: usize> Deref for Vec<T, N> {
        type Target = [T];
        fn deref(&self) -> &[T] {
            &self.0
        }
    }
    impl<T, const N: usize> IntoIterator for Vec<T, N> {
        type Item = T;
        type IntoIter = std::iter::Skip<std::array::IntoIter<T, N>>;
        fn into_iter(self) -> Self::IntoIter {
            self.0.into_iter().skip(1)
        }
    }
    #[reduction]
    fn sums(a: Vec<f32, 5>, b: Vec<f32, 5>) -> [f32; 3] {
        let (all, mut looped) = (a.iter().sum(), 0.0);
        for x in a {
            looped += x;
        }
        [all, looped, b.into_iter().sum()]
    }
    assert_eq!(sums(Vec(X), Vec(X)), [3.0, 2.0, 2.0]);
}

#[test]
fn a_companion_hides_no_function_and_binds_no_lifetime() {
    fn total_with(sum: f32, bias: f32) -> f32 {
        sum + bias
    }
    #[reduction]
    fn total<const BIAS: u8>(xs: &[f32]) -> f32 {
        total_with(xs.iter().sum(), BIAS.into())
    }
    #[reduction]
    fn noted<'a>(xs: &'a [f32], firsts: Option<&mut Vec<&'a f32>>) -> f32 {
        firsts.into_iter().for_each(|own| own.push(&xs[0]));
        xs.iter().sum()
    }
    assert_eq!([total::<1>(&X), noted(&X, None)], [4.0, 3.0]);
}

#[test]
fn a_variable_may_have_a_generated_name() {
    #[reduction]
    fn sums(xs: &[f32], __len: usize) -> [f32; 2] {
        let (__index, __value, __start) = (1, 2.0, 3.0);
        let shifted = (0..3).map(|i| xs[__index + i] * __len as f32).sum();
        [shifted, xs.iter().rev().fold(__start, |sum, x| sum + x * __value * __start)]
    }
    assert_eq!(sums(&X, 2), [-6.0, 21.0]);
}

#[test]
fn a_trait_may_take_over_a_step_on_a_reference() {
    trait Tally {
        fn max(self, other: f32) -> f32;
    }
    impl Tally for &f32 {
        fn max(self, other: f32) -> f32 {
            self + other
        }
    }
    #[reduction]
    fn tallies(xs: &[f32]) -> [f32; 3] {
        let mut tally = 0.0f32;
        for x in xs {
            tally = x.max(tally);
        }
        [
            tally,
            xs.iter().fold(0.0, |own, x| x.max(own)),
            xs.iter().rev().fold(0.0, |own, x| x.max(own)),
        ]
    }
    assert_eq!(tallies(&X), [3.0; 3]);
}

#[test]
fn another_types_closure_may_run_early_or_on_any_thread() {
    struct Eager<'a>(&'a [f32]);
    impl Eager<'_> {
        fn map(&self, function: impl Fn(f32) -> f32) -> std::vec::IntoIter<f32> {
            Vec::from_iter(self.0.iter().map(|&x| function(x))).into_iter()
        }
        fn for_each(&self, visit: impl FnMut(f32) + Send) {
            self.0.iter().copied().for_each(visit);
        }
    }
    #[reduction(contraction = "fma")]
    fn squares(xs: &Eager<'_>) -> f32 {
        xs.map(|x| x * x).sum()
    }
    #[reduction]
    fn weighted(xs: &Eager<'_>) -> [f32; 2] {
        let mut sum = 0.0f32;
        xs.for_each(|x| sum += x * (0.0 * x).exp());
        [sum, xs.map(|x: f32| x * (0.0 * x).exp()).sum()]
    }
    assert_eq!((squares(&Eager(&X)), weighted(&Eager(&X))), (55.0, [3.0; 2]));
}

#[test]
fn a_macro_may_hide_an_await() {
    macro_rules! awaited {
        ($value:expr) => {
            ready($value).await
        };
    }
    #[reduction(contraction = "fma")]
    async fn squares(xs: &[f32]) -> f32 {
        let mut sum = 0.0;
        for &x in xs {
            let copy = awaited!(x);
            sum += x * copy;
        }
        sum
    }
    let future: Pin<&mut (dyn Future<Output = _> + Send)> = pin!(squares(&X));
    assert_eq!(future.poll(&mut Context::from_waker(Waker::noop())), Poll::Ready(55.0));
}

#[test]
fn an_iterator_may_have_a_map_of_its_own() {
    struct Samples<'a>(std::slice::Iter<'a, f32>);
    impl Samples<'_> {
        fn iter(&self) -> Self {
            Self(self.0.clone())
        }
        fn map(self, function: impl Fn(f32) -> f32) -> std::vec::IntoIter<f32> {
            Vec::from_iter(self.0.map(|&x| function(x) + 1.0)).into_iter()
        }
        fn chunks(&self, _: usize) -> Chunks {
            Chunks
        }
    }
    impl Iterator for Samples<'_> {
        type Item = f32;
        fn next(&mut self) -> Option<f32> {
            self.0.next().copied()
        }
    }
    struct Chunks;
    impl Chunks {
        fn for_each(self, mut visit: impl FnMut(f32) + Send) {
            visit(2.0);
        }
    }
    #[reduction(contraction = "fma")]
    fn sums(xs: &Samples<'_>) -> [f32; 4] {
        let mut chunked = 0.0;
        xs.chunks(2).for_each(|x| chunked += (0.0 * x).exp());
        [
            xs.iter().fold(0.0, |sum, x: f32| sum + x * x),
            xs.iter().map(|x| x * x).sum(),
            xs.iter().map(|x: f32| (0.0 * x).exp()).sum(),
            chunked,
        ]
    }
    assert_eq!(sums(&Samples(X.iter())), [55.0, 60.0, 10.0, 1.0]);
}

#[test]
fn a_last_ln_or_exp_may_be_another_types() {
    trait Own {
        fn ln(self) -> f32;
    }
    impl Own for f16 {
        fn ln(self) -> f32 {
            self.to_f32()
        }
    }
    impl Own for &f32 {
        fn ln(self) -> f32 {
            *self
        }
    }
    struct Fields {
        half: f16,
        single: f32,
        weight: Complex<f32>,
    }
    #[reduction]
    fn sums(all: &[Fields], xs: &[f32]) -> (f32, f32, Complex<f32>) {
        (
            all.iter().map(|own| 2.0 * own.half.ln()).sum(),
            xs.iter().rev().map(|x| -x.ln()).sum(),
            all.iter().map(|own| own.weight * own.single.exp()).sum(),
        )
    }
    let fields = || Fields { half: f16::ONE, single: 0.0, weight: Complex::new(1.0, 2.0) };
    for len in [3u16, 2000] {
        let (all, n) = (Vec::from_iter((0..len).map(|_| fields())), f32::from(len));
        let want = (2.0 * n, -3.0 * n, Complex::new(n, 2.0 * n));
        assert_eq!(sums(&all, &vec![3.0; len.into()]), want);
    }
}
