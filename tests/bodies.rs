//! What a body may look like: inputs, terms, ends, items and signatures.
//!
//! Inputs are small whole numbers, whose sums are exact in any order. So each function must agree
//! with its own body as plain Rust. `tests/orders` covers the bits that depend on the order.

#![expect(clippy::assign_op_pattern, reason = "`sum = sum + x` is a form to test")]

use std::cell::Cell;
use std::iter::zip;
use std::ops::Bound;

use half::{bf16, f16};
use num_bigint::BigInt;
use reduce_runtime::{Backend, Batch, reduction};

fn ramp(len: usize) -> Vec<f32> {
    (0..len).map(|i| (i * 7 % 13) as f32 - 6.0).collect()
}

fn converted<T>(len: usize, convert: impl Fn(f32) -> T) -> Vec<T> {
    ramp(len + 3)[3..].iter().copied().map(convert).collect()
}

/// Defines each function with and without the attribute, and compares them on every backend.
macro_rules! agree {
    ($len:ident; $($name:ident($($parameter:ident: $ty:ty = $argument:expr),*) -> $output:ty $body:block)*) => {$(
        #[test]
        fn $name() {
            #[reduction(lanes = 4, tail = "lanes", chunk = 16)]
            fn annotated($($parameter: $ty),*) -> $output $body
            fn plain($($parameter: $ty),*) -> $output $body

            for $len in [0, 1, 3, 8, 21, 50] {
                for backend in Backend::available() {
                    assert_eq!(annotated::on(backend, $($argument),*), plain($($argument),*), "{}", $len);
                }
                assert_eq!(annotated::par($($argument),*), plain($($argument),*));
            }
        }
    )*};
}

#[derive(Clone)]
struct Point {
    x: f32,
    weight: f32,
    kind: Option<u8>,
}

fn points(len: usize) -> Vec<Point> {
    converted(len, |x| Point { x, weight: x + 2.0, kind: (x > 0.0).then_some(x as u8) })
}

fn halve(x: f32) -> f32 {
    x / 2.0
}

type Real = f32;
const TAPS: [f32; 3] = [1.0, 2.0, 4.0];

agree! { n;
    copied(xs: &[f32] = &ramp(n)) -> f32 { xs.iter().copied().sum() }
    owned(xs: Vec<f32> = ramp(n)) -> f32 { xs.into_iter().map(|x| x * 2.0).sum() }
    array(xs: [f32; 3] = [n as f32; 3]) -> f32 { xs.into_iter().zip(TAPS).map(|(x, t)| x * t).sum() }
    alias(xs: &[Real] = &ramp(n)) -> f32 { xs.iter().map(|x| x * x).sum() }
    sub_slices(xs: &[f32] = &ramp(n + 1)) -> f32 {
        xs[1..].iter().zip(&xs[..xs.len() - 1]).map(|(b, a)| (b - a).abs()).sum()
    }
    temporary(len: usize = n) -> f32 { ramp(len).iter().sum() }
    zip_function(a: &[f32] = &ramp(n), b: &[f64] = &converted(n, f64::from)) -> f64 {
        zip(a, b).map(|(&a, &b)| f64::from(a) * b).sum()
    }
    zip_by_its_path(a: &[f32] = &ramp(n), b: &[f32] = &converted(n, |x| x)) -> f32 {
        let mut sum = 0.0;
        for (a, b) in Iterator::zip(a.iter(), b.iter()) {
            sum += a * b;
        }
        sum + Iterator::zip(a.iter(), b).map(|(a, b)| a - b).sum::<f32>()
    }
    three_inputs(a: &[f32] = &ramp(n), b: &[u8] = &converted(n, |x| (x + 200.0) as u8), c: &[i16] = &converted(n, |x| x as i16 * 300)) -> f32 {
        a.iter().zip(b.iter()).zip(c).map(|((a, &b), c)| a * b as f32 - f32::from(*c)).sum()
    }
    other_integers(a: &[i8] = &converted(n, |x| x as i8), b: &[u16] = &converted(n, |x| (x + 6e4) as u16), limit: i8 = 2) -> f64 {
        a.iter().zip(b).map(|(&a, &b)| if a > limit || a == -3 { f64::from(b) } else { a.into() }).sum()
    }
    sixteen_bits(a: &[f16] = &converted(n, f16::from_f32), b: &[bf16] = &converted(n, bf16::from_f32)) -> f32 {
        a.iter().zip(b).map(|(a, b)| a.to_f32() * f32::from(*b)).sum()
    }
    chained_maps(a: &[f32] = &ramp(n), b: &[f32] = &converted(n, |x| x), shift: &f32 = &1.5) -> f32 {
        a.iter().map(|a| a - shift).zip(b).map(|pair| (pair.0 + 1.0, *pair.1)).map(|(d, w)| { let e = d * w; -e }).map(f32::abs).sum()
    }
    methods(xs: &[f32] = &ramp(n)) -> f32 {
        xs.iter().map(|x| x.powi(2).sqrt().max(2.0).min(x + 9.0).mul_add(3.0, f32::min(*x, 0.0))).sum()
    }
    conditions(xs: &[f32] = &ramp(n), flag: bool = n > 5) -> f64 {
        xs.iter()
            .map(|&x| {
                let large = x >= 3.0 && !x.is_nan();
                if large || (flag && x <= -2.0) { x as f64 } else if x != 0.0 && x.is_finite() { 0.5 } else { -8.0 }
            })
            .sum()
    }
    masked_mean(xs: &[f32] = &ramp(n + 9), mask: &[bool] = &converted(n + 9, |x| x > 0.0)) -> f32 {
        let total: f32 = xs.iter().zip(mask).map(|(&x, &keep)| if keep { x } else { 0.0 }).sum();
        total / mask.iter().map(|&keep| keep as u8 as f32).sum::<f32>()
    }
    free_lets(xs: &[f32] = &ramp(n), k: f32 = 3.0) -> f32 {
        xs.iter().map(|x| { let k = k * 2.0; let y = x + k; let k = k + 1.0; y * k }).sum()
    }
    capture_of_an_element(xs: &[f32] = &ramp(n)) -> f32 { xs.iter().map(|x| x - xs[0]).sum() }
    capture_in_a_branch_not_taken(xs: &[f32] = &ramp(n), none: &[f32] = &[]) -> f32 {
        xs.iter().map(|&x| if x > 100.0 { none[0] } else { x }).sum()
    }
    folds(xs: &[f32] = &ramp(n)) -> (f32, f32, f32, f32) {
        let sum = xs.iter().fold(0.0, |sum, x| sum + x * x);
        let product = xs.iter().fold(1.0, |product, &x| product * if x > 3.0 { 2.0f32 } else { -1.0 });
        let low = xs.iter().copied().fold(-2.0, f32::min);
        (sum, product, low, xs.iter().fold(f32::NEG_INFINITY, |high, x| high.max(x.abs())))
    }
    integer_sums_stay(xs: &[f32] = &ramp(n), counts: &[u32] = &[1, 2]) -> (f32, u32, usize) {
        let mut steps = 0;
        for _ in xs {
            steps += 1;
        }
        (xs.iter().sum(), counts.iter().rev().sum(), steps)
    }
    a_running_value_that_is_not_copy(xs: &[f32] = &ramp(n), parts: &[BigInt] = &[3.into(), n.into()]) -> (f32, BigInt) {
        let (mut sum, mut product) = (BigInt::ZERO, BigInt::from(1));
        for part in parts {
            sum = sum + part;
        }
        for part in parts.iter() {
            product = part * product;
        }
        (xs.iter().sum(), sum + product)
    }
    a_type_that_is_inferred_after_its_loop(xs: &[f32] = &ramp(n), steps: &[u64] = &[3, 4]) -> (f32, [u64; 2]) {
        let mut hashes = core::array::from_fn(|_| Default::default());
        for step in steps {
            hashes[0] = hashes[0] + hashes[1] * step;
        }
        (xs.iter().sum(), hashes)
    }
    a_type_that_is_inferred_from_its_place(xs: &[f32] = &ramp(n)) -> (f32, u8) {
        trait Mean { fn mean<T: Default>(&self) -> T { T::default() } }
        impl Mean for [f32] {}
        (xs.iter().sum(), xs.mean())
    }
    text_beside_a_sum(xs: &[f32] = &ramp(n)) -> (f32, String, String) {
        let (mut sum, mut signs) = (0.0, String::new());
        for &x in xs {
            sum += x;
            signs += if x > 0.0 { "+" } else { "-" };
        }
        (sum, signs, xs.iter().fold(String::new(), |dots, _| dots + "."))
    }
    a_variant_in_a_term(xs: &[f32] = &ramp(n), bound: Bound<f32> = Bound::Unbounded) -> f32 {
        xs.iter().map(|&x| if bound == Bound::Unbounded { x } else { 0.0 }).sum()
    }
    branches_and_loops(xs: &[f32] = &ramp(n)) -> Option<Vec<f32>> {
        if xs.len() == 1 {
            return Some(vec![xs.iter().sum::<f32>()]);
        }
        let first = xs.first()?;
        let mut out = Vec::new();
        for row in xs.chunks(5) {
            out.push(row.iter().map(|x| x * first).sum::<f32>());
        }
        Some(out)
    }
    a_change_between_reductions(xs: &[f32] = &ramp(n)) -> (f32, f32) {
        let mut k = 1.0f32;
        let before = xs.iter().map(|x| x + k).sum();
        k = 5.0;
        (before, xs.iter().map(|x| x + k).sum::<f32>())
    }
    a_shadowed_input(xs: &[f32] = &ramp(n)) -> (f32, f32) {
        let all: f32 = xs.iter().sum();
        let xs = &xs[xs.len() / 2..];
        (all, xs.iter().sum::<f32>())
    }
    a_change_through_an_unwritten_mutable_reference(xs: Vec<f32> = ramp(n)) -> Vec<f32> {
        let (mut xs, mut out) = (xs, Vec::new());
        for row in xs.chunks_mut(4) {
            let max = row.iter().copied().fold(f32::MIN, f32::max);
            row.iter_mut().for_each(|x| *x -= max);
            out.push(row.iter().sum::<f32>());
        }
        out
    }
    repeated_free_lets(xs: &[f32] = &ramp(n), k: f32 = 3.0) -> f32 {
        xs.iter().map(|x| { let k = k * 2.0; let k = k * 2.0; x * k }).sum()
    }
    a_let_that_is_configured_out(xs: &[f32] = &ramp(n)) -> f32 {
        xs.iter().map(|x| { let y = x + 1.0; #[cfg(any())] let y = y * 2.0; y + 1.0 }).sum()
    }
    guarded_integer_arithmetic(xs: &[f32] = &ramp(n), parts: u8 = 0) -> f32 {
        xs.iter().map(|&x| if parts > 0 && 9 / parts > 1 { x * f32::from(parts - 1) } else { x }).sum()
    }
    references(xs: &[&f32] = &[&1.0, &(n as f32)]) -> f32 { xs.iter().map(|&x| x * 2.0).sum() }
    labels(xs: &[f32] = &ramp(n), kinds: &[Option<bool>] = &converted(n, |x| (x > 0.0).then_some(true)), wanted: Option<bool> = None) -> f32 {
        xs.iter().zip(kinds).map(|(&x, &kind)| if kind == wanted { x } else { 0.0 }).sum()
    }
    an_ignored_struct(xs: &[f32] = &ramp(n), ps: &[Point] = &points(n)) -> f32 {
        xs.iter().zip(ps).map(|(x, _)| x * x).sum()
    }
    the_place_of_a_maximum_stays(xs: &[f32] = &ramp(n)) -> (f32, usize) {
        let (at, _) = xs.iter().enumerate().fold((0, f32::MIN), |best, (i, &x)| if x > best.1 { (i, x) } else { best });
        (xs.iter().sum(), at)
    }
    calls(xs: &[f32] = &ramp(n), k: f32 = 2.0) -> f32 {
        xs.iter().map(|&x| { let y = halve(x + k); y * y.max(k) }).map(halve).sum()
    }
    early_return_in_a_term(xs: &[f32] = &ramp(n)) -> f32 {
        xs.iter().map(|&x| { if x < 0.0 { return 1.0; } x * x }).sum()
    }
    structs(ps: &[Point] = &points(n), x: f32 = 1.0) -> f32 {
        ps.iter().map(|p| { let d = p.x - x; d.abs() * p.weight }).sum()
    }
    struct_patterns(ps: &[Point] = &points(n), x: f32 = 1.0) -> f64 {
        ps.iter()
            .map(|&Point { weight, kind, .. }| match kind {
                Some(kind) if kind > 2 => f64::from(kind) * f64::from(weight),
                _ => if let Some(x) = kind { x.into() } else { f64::from(Point { x, weight, kind }.x) },
            })
            .sum()
    }
    nested_sums(layers: &[Vec<f32>] = &[ramp(n), ramp(2 * n), vec![]], k: f32 = 2.0) -> f32 {
        layers.iter().map(|layer| layer.iter().map(|x| x * k).sum::<f32>()).sum()
    }
    nested_calls(layers: &[&[f32]] = &[&ramp(n), &ramp(5)], k: f32 = 2.0) -> f32 {
        layers.iter().map(|layer| layer.iter().map(|x| halve(x * k) + layer.len() as f32).sum::<f32>()).sum()
    }
    items_in_the_body(xs: &[f32] = &ramp(n)) -> f32 {
        use std::f32::consts::PI;
        const SCALE: f32 = 4.0;
        xs.iter().map(|x| x * SCALE).sum::<f32>() * PI
    }
}

#[test]
fn a_name_from_a_macro_is_not_its_callers_namesake() {
    macro_rules! scaled {
        ($other:ident, $x:ident) => {{
            #[reduction]
            fn scaled($other: &[f32], xs: &[f32], k: f32) -> [f32; 2] {
                [xs.iter().map(|$x| $x * k).sum::<f32>(), $other.iter().sum::<f32>()]
            }
            scaled(&[1.0], &TAPS, 2.0)
        }};
    }
    assert_eq!(scaled!(xs, k), [14.0, 1.0]);
}

#[test]
fn a_call_sees_each_real_element_of_its_branch_once() {
    #[reduction(lanes = 16, tail = "lanes")]
    fn positive(xs: &[f32], calls: &Cell<usize>) -> f32 {
        let count = |x: f32| {
            calls.set(calls.get() + 1);
            x
        };
        xs.iter().map(|&x| if x >= 0.0 { count(x) } else { 0.0 }).sum()
    }
    let xs = ramp(21);
    for backend in Backend::available() {
        let calls = Cell::new(0);
        positive::on(backend, &xs, &calls);
        assert_eq!(calls.get(), xs.iter().filter(|&&x| x >= 0.0).count());
    }
}

struct Layer {
    data: Vec<f32>,
    halves: Vec<f16>,
    points: Vec<Point>,
    scale: f32,
}

#[reduction(lanes = 2, tail = "lanes")]
impl Layer {
    fn new(data: &[f32]) -> Self {
        Self { data: data.to_vec(), halves: vec![f16::ONE; 5], points: points(4), scale: 1.0 }
    }

    fn sum(&self) -> f32 {
        self.data.iter().map(|x| x * self.scale).sum()
    }

    fn ones(&self) -> f32 {
        let xs: &[f16] = &self.halves;
        xs.iter().map(|x| x.to_f32()).sum()
    }

    fn weight(&self) -> f32 {
        self.points.iter().map(|p| p.weight * self.scale).sum()
    }

    #[reduction(lanes = 1)]
    fn serial(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
}

#[reduction(lanes = 2, tail = "lanes")]
mod kernels {
    pub fn sum(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    #[reduction(lanes = 1)]
    pub fn serial(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    pub const fn no_reduction() -> usize {
        3
    }
}

#[test]
fn an_attribute_on_a_block_applies_to_each_function_without_its_own() {
    let xs = [16_777_216.0, 1.0, -16_777_216.0];
    let layer = Layer::new(&xs);
    assert_eq!([layer.sum(), Layer::serial(&xs), layer.ones()], [1.0, 0.0, 5.0]);
    assert_eq!(layer.weight(), points(4).iter().map(|p| p.weight).sum());
    assert_eq!([kernels::sum(&xs), kernels::serial(&xs)], [1.0, 0.0]);
    assert_eq!(kernels::serial::CONTRACT.to_string(), "lanes = 1");
    assert_eq!(kernels::no_reduction(), 3);
}

#[test]
fn any_signature_works() {
    #[reduction(companion = Generic)]
    fn generic<const N: usize, F>(xs: &[f32; N], f: F, (a, _): (f32, f32), _: impl Copy) -> f32
    where
        F: Fn(f32) -> f32 + Clone,
    {
        xs.iter().map(|&x| f(x) * a).sum()
    }
    #[reduction]
    fn normalise(xs: &mut [f32]) {
        let total: f32 = xs.iter().sum();
        xs.iter_mut().for_each(|x| *x /= total);
    }
    #[reduction]
    fn heavier<'a>(a: &'a [f32], b: &'a [f32]) -> &'a [f32] {
        if a.iter().sum::<f32>() > b.iter().sum::<f32>() { a } else { b }
    }
    #[reduction]
    fn viewed(xs: &[f32], weights: ndarray::ArrayView1<f32>) -> f32 {
        xs.iter().sum::<f32>() * weights.sum()
    }
    #[reduction(companion = false)]
    fn kernels(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    assert_eq!(generic(&TAPS, halve, (2.0, 0.0), ()), 7.0);
    let mut out = [0.0; 2];
    Generic::each::<2, _>(Batch::windows(&TAPS, 2), halve, (2.0, 0.0), (), &mut out);
    assert_eq!(out, [3.0, 6.0]);
    let mut xs = [1.0, 3.0];
    normalise(&mut xs);
    assert_eq!(xs, [0.25, 0.75]);
    assert_eq!(heavier(&xs, &TAPS), TAPS);
    assert_eq!(viewed(&xs, ndarray::aview1(&TAPS)), 7.0);
    assert_eq!(kernels(&xs), kernels::sum(&xs));
}

mod private_types {
    #[derive(Clone)]
    pub(crate) struct Reading(pub(crate) f32);

    #[expect(private_interfaces, reason = "as plain Rust this is only a warning")]
    #[reduce_runtime::reduction]
    pub fn total(readings: &[Reading], offset: Option<Reading>) -> Reading {
        Reading(readings.iter().map(|reading| reading.0).sum::<f32>() + offset.map_or(0.0, |r| r.0))
    }
}

#[test]
fn types_may_be_less_public_than_their_function() {
    use private_types::{Reading, total};
    assert_eq!(total(&[Reading(2.0)], Some(Reading(1.0))).0, 3.0);
    let mut stream = total::stream(Some(Reading(1.0)));
    stream.push(&[Reading(2.0), Reading(4.0)]);
    assert_eq!(stream.finish().0, 7.0);
}

#[test]
#[should_panic(expected = "zipped inputs have different lengths: 3 and 2")]
fn zipped_inputs_of_different_lengths_panic() {
    #[reduction]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }
    dot(&TAPS, &TAPS[1..]);
}

#[test]
#[deny(deprecated)]
fn a_macro_that_counts_gets_no_warning_beside_one_that_names_floats() {
    #[reduction]
    fn total(xs: &[f32]) -> (f32, u32) {
        let mut calls: u32 = 0;
        macro_rules! first {
            () => {
                xs[0]
            };
        }
        macro_rules! tick {
            () => {
                calls += 1
            };
        }
        tick!();
        (xs.iter().sum::<f32>() + first!(), calls)
    }
    assert_eq!(total(&[1.0, 2.0]), (4.0, 1));
}

#[test]
fn an_inner_attribute_may_have_a_condition() {
    #[reduction(lanes = 4)]
    mod conditional {
        #[cfg_attr(test, reduction(lanes = 1), inline)]
        pub fn own(xs: &[f32]) -> f32 {
            xs.iter().sum()
        }

        #[cfg_attr(not(test), reduction(skip))]
        pub fn outer(xs: &[f32]) -> [f32; 2] {
            #[cfg_attr(test, cfg_attr(not(any()), reduction(skip)))]
            let skipped = xs.iter().sum();
            [xs.iter().sum(), skipped]
        }
    }
    let xs = [1e8, 1.0, 0.0, 0.0, -1e8, 0.0, 0.0, 0.0];
    assert_eq!((conditional::own(&xs), conditional::outer(&xs)), (0.0, [1.0, 0.0]));
}
