//! With the attribute, a function is the same program. Each test is a kind of code whose spelling
//! misleads. Inputs are small whole numbers, whose sums are exact in any order.

mod fields;
mod namesakes;

use std::cell::{Cell, RefCell};
use std::future::ready;
use std::ops::Add;
use std::panic::catch_unwind;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use rayon::prelude::*;
use reduce_runtime::{Batch, reduction};

const X: [f32; 5] = [1.0, -2.0, 3.0, -4.0, 5.0];

/// The plain call, a batch and a stream of `$f(&X, $k)`.
macro_rules! all_calls {
    ($f:ident, $k:expr) => {{
        let (mut out, mut stream) = ([0.0], $f::stream_of(X.len(), $k));
        $f::each(Batch::rows(&X, X.len()), $k, &mut out);
        X.chunks(2).for_each(|piece| stream.push(piece));
        [$f(&X, $k), out[0], stream.finish()]
    }};
}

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
fn an_alias_may_be_any_number() {
    type Level = u8;
    #[reduction]
    fn levels(xs: &[f32]) -> f32 {
        xs.iter().map(|&x| (x as Level) as f32).sum()
    }
    assert_eq!(levels(&X), 9.0);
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
fn no_sum_moves_across_code_that_may_change_its_terms() {
    struct Tensor(Vec<f32>);
    impl Tensor {
        fn abs(&mut self) {
            self.0.iter_mut().for_each(|x| *x = x.abs());
        }
    }
    struct Reset<'a>(&'a mut f32);
    impl Drop for Reset<'_> {
        fn drop(&mut self) {
            *self.0 *= 10.0;
        }
    }
    #[expect(non_snake_case, reason = "it looks like a constructor")]
    fn Update(k: &mut f32) {
        *k = 2.0;
    }
    #[reduction]
    fn sums(xs: &[f32], tensor: &mut Tensor) -> [f32; 5] {
        let mut k = 1.0f32;
        let first: f32 = xs.iter().map(|x| x * k).sum();
        Update(&mut k);
        let second: f32 = xs.iter().map(|x| x * k).sum();
        {
            let _reset = Reset(&mut k);
        }
        let third: f32 = xs.iter().map(|x| x * k).sum();
        let before: f32 = tensor.0.iter().sum();
        tensor.abs();
        [first, second, third, before, tensor.0.iter().sum()]
    }
    assert_eq!(sums(&X, &mut Tensor(X.to_vec())), [3.0, 6.0, 60.0, 3.0, 15.0]);
}

#[test]
fn a_stream_repeats_all_that_comes_before_its_reduction() {
    fn scale(k: &mut f32, by: usize) -> bool {
        *k *= by as f32;
        true
    }
    #[reduction]
    fn in_macros(xs: &[f32], mut k: f32) -> f32 {
        assert!(scale(&mut k, xs.len()));
        eprintln!("{}", scale(&mut k, 2));
        xs.iter().map(|x| x * k).sum()
    }
    #[reduction]
    fn in_a_cell(xs: &[f32], k: f32) -> f32 {
        let cell = &Cell::new(1.0f32);
        cell.set(k);
        xs.iter().map(|x| x * cell.get()).sum()
    }
    #[reduction]
    fn behind_a_guard(xs: &[f32], k: f32) -> f32 {
        if xs.len() < 10 || k > 1.0 {
            return 7.0;
        }
        let factor = [1.0f32, 2.0][k as usize];
        xs.iter().map(|x| x * factor).sum()
    }
    assert_eq!(all_calls!(in_macros, 3.0), [90.0; 3]);
    assert_eq!(all_calls!(in_a_cell, 3.0), [9.0; 3]);
    assert_eq!(all_calls!(behind_a_guard, 3.0), [7.0; 3]);
}

#[test]
fn no_sum_moves_ahead_of_a_loop_whose_result_it_reads() {
    #[reduction]
    fn scaled(xs: &[f32], k: f32) -> f32 {
        let mut squares = 0.0f32;
        let total: f32 = xs.iter().sum();
        for x in xs {
            squares += x * x;
        }
        total * k + xs.iter().map(|x| x * squares).sum::<f32>()
    }
    assert_eq!(scaled(&X, 2.0), 6.0 + 3.0 * 55.0);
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
#[should_panic = "a stream's sum must start at zero"]
fn an_empty_stream_does_not_drop_its_start() {
    fn three() -> f32 {
        3.0
    }
    #[reduction]
    fn from_three(xs: &[f32]) -> f32 {
        xs.iter().fold(three(), |sum, x| sum + x)
    }
    from_three::stream().finish();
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
fn an_inferred_conversion_may_be_to_any_type() {
    struct Kelvin(f32);
    impl From<f32> for Kelvin {
        fn from(celsius: f32) -> Self {
            Self(celsius + 273.0)
        }
    }
    impl From<Kelvin> for f32 {
        fn from(kelvin: Kelvin) -> Self {
            kelvin.0
        }
    }
    #[reduction]
    fn sums(xs: &[f32]) -> [f32; 3] {
        let halves = xs.iter().map(|x| (x / 2.0) as _).map(|n: std::ffi::c_int| n as f32).sum();
        let kelvins = xs.iter().map(|&x| x.into()).map(|own: Kelvin| -> f32 { own.into() }).sum();
        let Kelvin(mut started) = 0.0.into();
        for x in xs {
            started += x;
        }
        [halves, kelvins, started]
    }
    assert_eq!(sums(&X), [0.0, 1368.0, 276.0]);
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
fn a_stream_refuses_what_runs_as_written() {
    struct Own(f32);
    impl std::iter::Sum<Own> for f32 {
        fn sum<I: Iterator<Item = Own>>(terms: I) -> Self {
            terms.map(|own| own.0).sum()
        }
    }
    #[reduction]
    fn total(xs: &[f32]) -> f32 {
        xs.iter().map(|&x| Own(x)).sum()
    }
    #[reduction]
    fn peak<T: num_traits::Float>(xs: &[T]) -> T {
        xs.iter().fold(T::zero(), |peak, &x| peak.max(x))
    }
    assert_eq!([total(&X), peak(&X)], [3.0, 5.0]);
    let pushes: [fn(); 2] = [|| total::stream().push(&X), || peak::stream::<f32>().push(&X)];
    for push in pushes {
        let message = *catch_unwind(push).unwrap_err().downcast::<&str>().unwrap();
        assert!(message.starts_with("a stream cannot run a reduction as written"));
    }
}

#[test]
fn a_literal_keeps_the_type_that_later_code_gives_it() {
    #[reduction]
    fn integer(xs: &[f32], k: u64) -> f32 {
        let high = 1 << 31;
        xs.iter().map(|x| x * high as f32).sum::<f32>() + (k % high) as f32
    }
    #[reduction]
    fn float(xs: &[f32], k: f32) -> f32 {
        let odd = 16777217.0;
        let is_kept = odd > 16777216.0;
        xs.iter().map(|&x| if is_kept { x } else { 0.0 }).sum::<f32>() + k.min(odd)
    }
    assert_eq!(all_calls!(integer, 0), [3.0 * 2147483648.0; 3]);
    assert_eq!(all_calls!(float, 1.0), [1.0; 3]);
}

#[test]
fn a_clamp_runs_only_behind_the_test_of_its_bounds() {
    #[reduction]
    fn clamped(xs: &[f32], k: f32) -> f32 {
        if k > 1.0 {
            return -1.0;
        }
        xs.iter().map(|x| x.clamp(k, 1.0)).sum()
    }
    assert_eq!([all_calls!(clamped, 2.0), all_calls!(clamped, 0.0)], [[-1.0; 3], [3.0; 3]]);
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
#[deny(unreachable_code)]
fn a_body_that_a_stream_repeats_may_end_in_a_loop() {
    #[reduction]
    fn doubled_up_to(xs: &[f32], k: f32) -> f32 {
        let k = std::convert::identity(k);
        let mut sum: f32 = xs.iter().map(|x| x * k).sum();
        #[reduction(skip)]
        loop {
            if sum > 20.0 {
                return sum;
            }
            sum *= 2.0;
        }
    }
    assert_eq!(all_calls!(doubled_up_to, 3.0), [36.0; 3]);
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
fn the_operators_of_another_type_take_turns_with_their_operands() {
    #[derive(Clone, Copy)]
    struct Taped<'a>(&'a RefCell<String>);
    impl Add for Taped<'_> {
        type Output = Self;
        fn add(self, _: Self) -> Self {
            self.0.borrow_mut().push('+');
            self
        }
    }
    #[reduction]
    fn twice<T: Copy + Add<Output = T>>(xs: &[T], mut sum: T, f: impl Fn(T) -> T) -> T {
        for &x in xs {
            sum = sum + f(x) + f(x);
        }
        sum
    }
    let tape = RefCell::default();
    twice(&[Taped(&tape)], Taped(&tape), |x| (tape.borrow_mut().push('f'), x).1);
    assert_eq!(tape.into_inner(), "f+f+");
    assert_eq!(twice(&X, 1.0, f32::abs), 31.0);
}

#[test]
fn a_loop_keeps_its_items_and_its_coercions() {
    #[reduction]
    fn steps(xs: &[f32]) -> f32 {
        let step = xs.windows(2).map(|pair| {
            const TAPS: [f32; 2] = [-1.0, 1.0];
            TAPS[0] * pair[0] + TAPS[1] * pair[1]
        });
        let mut sum = step.sum();
        for (at, x) in (0..2).zip(xs) {
            static WEIGHTS: [f32; 2] = [10.0, 100.0];
            sum += WEIGHTS[at] * x;
        }
        sum += (0..2)
            .map(|at| {
                use std::f32::consts::PI;
                const POWERS: [f32; 2] = [1000.0, PI];
                POWERS[at].floor()
            })
            .sum::<f32>();
        sum
    }
    #[reduction]
    fn described(xs: &[f32], minus: &mut String) -> String {
        let (mut text, mut sum, mut rest) = (String::new(), 0.0, xs.iter());
        let end: Box<dyn ToString> = loop {
            let Some(&x) = rest.next() else { break Box::new(0) };
            sum += x;
            text += minus;
            minus.push('=');
            if x < 0.0 {
                break Box::new('!');
            }
        };
        format!("{text}{sum}{}", end.to_string())
    }
    assert_eq!(steps(&X), 817.0);
    assert_eq!(described(&X, &mut "~".to_owned()), "~~=-1!");
}

#[test]
fn a_copy_of_a_loop_sees_what_its_running_variable_held() {
    #[reduction]
    fn excess(xs: &[f32], mut peak: f32) -> f32 {
        peak = peak.abs();
        let base = peak;
        let mut sum = 0.0;
        for &x in xs {
            peak = peak.max(x);
            sum += x - base;
        }
        peak * 100.0 + sum
    }
    #[reduction]
    fn scaled_peak(xs: &[f32], mut both: (f32, f32)) -> f32 {
        both.1 *= 3.0;
        for x in xs {
            both.0 = both.0.max(x * both.1);
        }
        both.0
    }
    assert_eq!(all_calls!(excess, -2.0), [493.0; 3]);
    assert_eq!(all_calls!(scaled_peak, (0.0, 2.0)), [30.0; 3]);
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
fn a_copy_has_the_types_that_the_body_gives() {
    type Real = f32;
    #[reduction]
    fn peak(xs: &[f32], k: f32) -> f32 {
        xs.iter().fold(0.0, |peak, x| peak.max(std::convert::identity(x * k)))
    }
    #[reduction]
    fn aliased(xs: &[Real], k: Real) -> Real {
        xs.iter().fold(0.0, |peak, x| peak.max(x * k))
    }
    #[reduction]
    fn rooted(xs: &[f32], k: f32) -> f32 {
        let four = 4.0;
        let larger = k.max(four);
        xs.iter().map(|x| x * four.sqrt()).sum::<f32>() + larger
    }
    #[reduction]
    fn widened<T: std::iter::Sum + From<f32>>(xs: &[f32]) -> T {
        xs.iter().map(|&x| x.into()).sum()
    }
    #[reduction]
    fn counted(xs: &[f32], count: &mut (usize, Real)) -> f32 {
        let mut add = |more| count.0 += more;
        add(xs.len());
        xs.iter().sum()
    }
    assert_eq!([all_calls!(peak, -2.0), all_calls!(aliased, -2.0)], [[8.0; 3]; 2]);
    assert_eq!(all_calls!(rooted, 1.0), [10.0; 3]);
    assert_eq!((widened::<f64>(&X), counted(&X, &mut (0, 0.0))), (3.0, 3.0));
}

#[test]
fn a_term_may_use_what_threads_cannot_share() {
    type Counter = std::ops::RangeFrom<u8>;
    #[reduction]
    fn optional(xs: &[f32], counter: Option<&mut Counter>) -> f32 {
        let Some(counter) = counter else { return 0.0 };
        xs.iter().map(|x| x * f32::from(counter.next().unwrap())).sum()
    }
    #[reduction]
    fn for_each(xs: &[f32], all: &mut std::collections::BTreeMap<u8, Counter>) -> Vec<f32> {
        let sums = all
            .values_mut()
            .map(|own| xs.iter().map(|x| x * f32::from(own.next().unwrap())).sum::<f32>());
        sums.collect()
    }
    #[reduction]
    fn boxed(xs: &[f32], scale: &Cell<f32>) -> f32 {
        let scaled = Box::new(|x: f32| x * scale.get());
        xs.iter().map(|&x| scaled(x)).sum()
    }
    assert_eq!(optional::par(&X, Some(&mut (1..))), 15.0);
    assert_eq!(for_each::par(&X, &mut [(0, 1..)].into()), [15.0]);
    assert_eq!(boxed::par(&X, &Cell::new(2.0)), 6.0);
}

#[test]
fn a_fused_rayon_chain_may_own_its_functions() {
    #[reduction(contraction = "fma")]
    fn sums(mut xs: Vec<f32>, f: impl Fn(&f32) -> f32 + Send + Sync) -> [f32; 3] {
        let weights = xs.clone();
        let weighted = xs.par_iter().enumerate().map(move |(i, x)| x * weights[i]).sum();
        let mapped = xs.par_iter().map(f).map(|x| x * x).sum();
        [weighted, mapped, xs.par_drain(..).map(|x| x * x).sum()]
    }
    assert_eq!(sums(X.to_vec(), |x| 2.0 * x), [55.0, 220.0, 55.0]);
}
