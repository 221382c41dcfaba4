//! Batches, streams and threads run copies of a body, which must mean what it does.

use std::cell::Cell;
use std::panic::catch_unwind;

use reduce_runtime::reduction;

use crate::X;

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
#[expect(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "only this test has the static")]
fn a_copy_has_the_items_and_the_state_of_its_body() {
    static mut SCALE: f32 = 1.0;
    fn wide(x: impl Into<f64>) -> f64 {
        x.into()
    }
    #[reduction]
    fn aliased(xs: &[f32], k: f32) -> f32 {
        type Real = f32;
        let mut sum: Real = 0.0;
        for x in xs {
            sum += x * k;
        }
        sum
    }
    #[reduction]
    fn imported(xs: &[f32], k: f32) -> f32 {
        use std::iter::zip;
        fn halved(x: f32) -> f32 {
            x / 2.0
        }
        halved(zip(xs, xs).map(|(x, y)| x * y * k).sum::<f32>())
    }
    #[reduction]
    fn of_a_static(xs: &[f32], k: f32) -> f32 {
        unsafe { SCALE = k };
        let scale: f32 = unsafe { SCALE };
        let sum: f32 = xs.iter().map(|x| x * scale).sum();
        unsafe { SCALE = 1.0 };
        sum
    }
    #[reduction]
    fn of_literals(xs: &[f32], _: ()) -> (f32, f32, u8) {
        let (tenth, most) = (0.1, &!0);
        let sum: f32 = xs.iter().map(|x| x * ((wide(tenth) > 0.1) as u8 as f32)).sum();
        (sum + xs.iter().map(|x| x * *most as f32).sum::<f32>(), tenth, *most)
    }
    assert_eq!([all_calls!(aliased, 2.0), all_calls!(of_a_static, 2.0)], [[6.0; 3]; 2]);
    assert_eq!(all_calls!(imported, 2.0), [55.0; 3]);
    assert_eq!(all_calls!(of_literals, ()), [(768.0, 0.1, 255); 3]);
}

#[test]
fn the_start_of_a_fold_may_leave_or_change_its_terms() {
    #[reduction]
    fn leaving(xs: &[f32], floor: Option<f32>) -> Option<f32> {
        Some(xs.iter().copied().fold(floor?, f32::max))
    }
    fn replace(k: &mut f32) -> f32 {
        std::mem::replace(k, 3.0)
    }
    #[reduction]
    fn changing(xs: &[f32], mut k: f32) -> f32 {
        xs.iter().fold(replace(&mut k), |max, &x| max.max(x * k))
    }
    assert_eq!(all_calls!(leaving, Some(4.0)), [Some(5.0); 3]);
    assert_eq!(all_calls!(leaving, None), [None; 3]);
    assert_eq!(all_calls!(changing, 1.0), [15.0; 3]);
}
