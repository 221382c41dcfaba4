//! What the macro takes for a type may be wrong.

use std::cell::RefCell;
use std::ops::{Add, Mul};

use half::f16;
use num_complex::Complex32;
use reduce_runtime::reduction;

use crate::X;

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
fn an_alias_gives_a_literal_its_type() {
    type Single = f32;
    macro_rules! sum_with {
        ($x:ident, $weight:ident: $ty:ty = $value:expr, $used:expr) => {{
            #[reduction]
            fn sum(xs: &[f64]) -> f64 {
                let mut sum = 0.0;
                for $x in xs {
                    let $weight: $ty = $value;
                    sum += $x * $used as f64;
                }
                sum
            }
            sum(&[1.0])
        }};
    }
    let sums = [
        sum_with!(x, weight: Single = 0.1, weight),
        sum_with!(x, weight: &Single = &0.1, *weight),
        sum_with!(x, weight: &Single = &if *x > 0.0 { 0.1 } else { 0.3 }, *weight),
        sum_with!(x, weight: Single = const { 0.2 } / 2.0, weight),
    ];
    assert_eq!(sums, [f64::from(0.1f32); 4]);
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
fn a_conversion_takes_its_type_from_anywhere() {
    struct Shifted(f32);
    impl From<f32> for Shifted {
        fn from(x: f32) -> Self {
            Self(x + 1.0)
        }
    }
    impl Mul<f32> for Shifted {
        type Output = f32;
        fn mul(self, k: f32) -> f32 {
            self.0 * k
        }
    }
    #[reduction]
    fn sums(xs: &[f32]) -> [f32; 3] {
        [
            xs.iter().map::<f64, _>(|&x| x.into()).map(|x| (x + 1e9 - 1e9) as f32).sum(),
            xs.iter().map(|&x| if 0.1 < (x * 0.1).into() { 1.0 } else { 0.0 }).sum(),
            xs.iter().map(|&x| (x.into(), 2.0)).map(|own: (Shifted, f32)| own.0 * own.1).sum(),
        ]
    }
    #[reduction(acc = f64, widen = "input")]
    fn widened(xs: &[f32]) -> f32 {
        xs.iter().map(|x| (x * x).into()).map(|own: Shifted| own * 2.0).sum()
    }
    #[reduction(route = "vector")]
    fn tied(xs: &[u8], ys: &[f32]) -> [f32; 3] {
        [
            xs.iter().map(|&x| x.into()).sum(),
            xs.iter().map(|&x| x.into()).map(|x: f32| x * x).sum(),
            xs.iter().zip(ys).map(|(&x, &y)| y.max(x.into())).sum(),
        ]
    }
    assert_eq!((sums(&X), widened(&X)), ([3.0, 3.0, 16.0], 120.0));
    #[reduction(route = "vector")]
    fn captured(xs: &[f32], bits: u8) -> [f32; 2] {
        [
            xs.iter().map(|&x| if x > 0.0 { x } else { bits.into() }).sum(),
            xs.iter().map(|x| x * 2f32.powi(bits.into())).sum(),
        ]
    }
    #[reduction]
    fn aliased(xs: &[f32], gain: u8) -> f32 {
        type Real = f32;
        let mut sum = 0.0;
        for x in xs {
            let gain: Real = gain.into();
            sum += x * gain;
        }
        sum
    }
    assert_eq!((captured(&X, 2), aliased(&X, 2)), ([13.0, 12.0], 6.0));
    assert_eq!(tied(&[2; 5], &X), [10.0, 20.0, 14.0]);
}

#[test]
fn a_shift_has_the_type_of_its_left_side() {
    #[reduction]
    fn quantised(xs: &[f32], bits: u8) -> f32 {
        let steps = |x: &f32| {
            let levels = (1 << bits) - 1;
            x * levels as f32
        };
        let mut sum = steps(&X[0]);
        for x in xs {
            let levels = 3 << bits;
            sum += x * (levels + (1u32 << bits)) as f32;
        }
        sum
    }
    #[reduction]
    fn scaled(xs: &[f32], bits: u8) -> f32 {
        xs.iter()
            .map(|x| {
                let levels = 3 << bits;
                x * levels as f32
            })
            .sum()
    }
    assert_eq!((quantised(&X, 7), scaled(&X, 7)), (1663.0, 1152.0));
}

#[test]
fn an_unwritten_f64_stays_one() {
    type Real = f64;
    struct Clock(Vec<f64>, f64);
    #[reduction]
    fn beside_halves(xs: &[f16], clock: &Clock) -> [f32; 2] {
        let (mut sum, mut late) = (0.0f32, f16::ZERO);
        for (&x, &time) in xs.iter().zip(&clock.0) {
            sum += (x * x).to_f32() * (time - clock.1) as f32;
        }
        for (&x, &time) in xs.iter().zip(&clock.0) {
            late += if time - clock.1 > 1.0 { x * x } else { f16::ZERO };
        }
        [sum, late.to_f32()]
    }
    #[reduction]
    fn aliased(xs: &[Real]) -> Real {
        xs.iter().map(|x| x.min(1e300) * 2 as Real).sum()
    }
    #[reduction]
    fn of_any<T: num_traits::Float + From<f16>>(xs: &[f16], times: &[T], start: T) -> T {
        xs.iter().zip(times).fold(T::zero(), |sum, (&x, &time)| {
            sum + <T as From<f16>>::from(x * x) * (time - start)
        })
    }
    #[reduction(acc = f64, widen = "input")]
    fn converted(times: &[f64]) -> Real {
        times.iter().rev().fold(0.0, |last: Real, time| last.max((time + 1.0) as _))
    }
    assert_eq!(of_any(&[f16::ONE], &[1.7e9 + 3.0], 1.7e9f64), 3.0);
    assert_eq!(converted(&[1.7e9]), 1.7e9 + 1.0);
    assert_eq!(beside_halves(&[f16::ONE], &Clock(vec![1.7e9 + 3.0], 1.7e9)), [3.0, 1.0]);
    assert_eq!(aliased(&[1.0, f64::MAX]), 2e300);
}

#[test]
fn a_float_may_scale_what_is_none() {
    #[reduction]
    fn scaled(zs: &[Complex32], k: f32) -> Complex32 {
        zs.iter().map(|z| z * k / zs.len() as f32).sum()
    }
    #[reduction]
    fn of_any<T: Copy + Mul<f32, Output = T> + std::iter::Sum>(xs: &[T], k: f32) -> T {
        xs.iter().map(|&x| x * k).sum()
    }
    assert_eq!(scaled(&[Complex32::I; 2], 3.0), Complex32::I * 3.0);
    assert_eq!(all_calls!(of_any, 2.0), [6.0; 3]);
}

#[test]
#[should_panic]
fn one_number_is_no_index_to_a_matrix() {
    #[reduction]
    fn sum(matrix: &ndarray::ArrayD<f32>) -> f32 {
        (0..matrix.len()).map(|at| matrix[at]).sum()
    }
    sum(&ndarray::ArrayD::ones(vec![2, 2]));
}
