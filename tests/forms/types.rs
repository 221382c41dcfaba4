//! Types that the macro cannot see: parameters, aliases, fields, and other crates' numbers.

use std::collections::VecDeque;
use std::iter::Sum;
use std::time::Duration;

use ndarray::{ArrayRef2, array};
use num_complex::Complex;
use num_traits::{Float, Zero};
use rayon::prelude::*;
use reduce_runtime::{Batch, reduction};

use crate::support::{KINDS, rng, values};

type Real = f64;

struct Wide(Vec<f64>);

#[reduction]
mod kernels {
    use super::*;

    pub fn narrow(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    pub fn wide(xs: &[f64]) -> f64 {
        xs.iter().sum()
    }

    pub fn generic<T: Copy + Sum>(xs: &[T]) -> T {
        xs.iter().copied().sum()
    }

    pub fn scaled<T: Float>(xs: &[T], scale: T) -> T {
        xs.iter().fold(T::zero(), |sum, &x| sum + x.abs() * scale)
    }

    pub fn moved<T: Clone + Zero>(xs: &[T]) -> T {
        let mut sum = T::zero();
        for x in xs {
            sum = sum + x.clone();
        }
        sum
    }

    pub fn aliased(xs: &[Real]) -> Real {
        xs.iter().sum()
    }

    pub fn narrowed(xs: &[f64]) -> f32 {
        xs.iter().map(|&x| x as f32).sum()
    }

    pub fn narrowed_unwritten(xs: &Wide, queue: &VecDeque<f64>) -> [f32; 3] {
        let filtered = xs.0.iter().filter(|_| true).map(|&x| x as f32).sum();
        [xs.0.iter().map(|&x| x as f32).sum(), filtered, queue.iter().map(|&x| x as f32).sum()]
    }

    pub fn narrowed_by_index(xs: &std::rc::Rc<Vec<f64>>, all: std::ops::Range<usize>) -> [f32; 3] {
        let array = ndarray::Array1::from(xs.to_vec());
        let of_array = (0..xs.len()).map(|i| std::convert::identity(array[i]) as f32).sum();
        let mut sum = 0.0;
        for i in all {
            sum += xs[i] as f32;
        }
        let guard = std::cell::RefCell::new(xs.to_vec());
        let guard = guard.borrow();
        [of_array, sum, (0..xs.len()).map(|i| guard[i] as f32).sum()]
    }

    pub fn complex(zs: &[Complex<f64>]) -> [Complex<f64>; 2] {
        let mut sum = Complex::new(0.0, 0.0);
        for z in zs {
            sum += z;
        }
        [sum, zs.iter().sum()]
    }

    pub fn complex_scaled(zs: &[Complex<f64>], scale: f64) -> [Complex<f64>; 3] {
        let (mut sum, mut real) = (Complex::new(0.0, 0.0), Complex::new(0.0, 0.0));
        for z in zs {
            sum += z * scale;
            real += z.re * scale;
        }
        [sum, zs.iter().map(|z| z * scale).sum(), real]
    }

    pub fn by_key<T>(xs: &[T], key: impl FnMut(&T) -> f64) -> f64 {
        xs.iter().map(key).sum()
    }

    pub fn by_reference<'a, T: Sum<&'a T>>(xs: &'a [T]) -> T {
        xs.iter().sum()
    }

    pub fn by_lasting_key<'a, T>(xs: &'a [T], key: impl Fn(&'a T) -> f64) -> f64 {
        xs.iter().map(key).sum()
    }

    pub fn by_conversion<'a, T>(xs: &'a [T]) -> f64
    where
        &'a T: Into<&'a f64>,
    {
        xs.iter().map(|x| *x.into()).sum()
    }

    pub fn noted<'a>(xs: &'a [f64], seen: &std::cell::RefCell<Vec<&'a [f64]>>) -> f64 {
        seen.borrow_mut().push(xs);
        xs.iter().sum()
    }

    pub fn scale<T: Float + Sum>(xs: &[T], scale: T) -> T {
        xs.iter().map(|&x| x * scale).sum()
    }

    pub fn repeated(xs: &[f64]) -> impl Iterator<Item = f64> + use<> {
        std::iter::repeat(xs.iter().sum())
    }

    pub fn configured(#[cfg(not(test))] absent: f64, xs: &[f64], #[cfg(test)] by: f64) -> f64 {
        xs.iter().sum::<f64>() * by
    }

    pub fn rayon_adaptors(xs: &[f64]) -> [f64; 3] {
        [
            xs.par_iter().map_init(|| (), |(), x| *x).sum(),
            xs.par_chunks(7).flat_map_iter(|chunk| chunk.iter()).sum(),
            xs.par_iter().zip_eq(xs).map(|(x, _)| x).sum(),
        ]
    }

    pub fn present(xs: &[Option<f32>]) -> Option<f32> {
        xs.iter().copied().sum()
    }

    pub fn on_threads(xs: &[f32]) -> (f32, bool) {
        let left = std::sync::atomic::AtomicBool::new(false);
        let note = |x: &f32| {
            left.fetch_or(
                rayon::current_thread_index().is_some(),
                std::sync::atomic::Ordering::Relaxed,
            );
            *x
        };
        assert_eq!(xs.par_iter().sum::<f32>(), narrow(xs));
        (xs.par_iter().filter(|_| true).map(note).sum(), left.into_inner())
    }
}

use kernels::*;

fn input<T: crate::support::Number>() -> Vec<T> {
    values(KINDS[1], 5000, &mut rng(8))
}

#[test]
fn a_generic_function_is_the_concrete_one_for_floats_and_plain_for_others() {
    assert_eq!(generic(&input::<f32>()), narrow(&input()));
    assert_eq!([generic(&input::<f64>()), aliased(&input()), moved(&input())], [wide(&input()); 3]);
    assert_eq!((generic(&[1u32, 2]), generic(&[Duration::from_secs(1); 2]).as_secs()), (3, 2));
}

#[test]
fn a_generic_function_has_threads_batches_and_streams() {
    let xs: Vec<f64> = input().repeat(8);
    let want = wide(&xs.iter().map(|x| x.abs() * 0.3).collect::<Vec<_>>());
    let (mut out, mut stream) = ([0.0], scaled::stream(0.3));
    scaled::each(Batch::rows(&xs, xs.len()), 0.3, &mut out);
    xs.chunks(777).for_each(|piece| stream.push(piece));
    assert_eq!([scaled(&xs, 0.3), scaled::par(&xs, 0.3), out[0], stream.finish()], [want; 4]);

    let mut stream = generic::stream();
    stream.push(&input::<f32>());
    assert_eq!((stream.finish(), generic::par(&xs)), (narrow(&input()), wide(&xs)));
}

#[test]
fn the_first_slice_chooses_the_keys_even_if_its_type_is_not_written() {
    let xs: Vec<f64> = input();
    let terms: Vec<_> = xs.iter().map(|&x| x as f32).collect();
    let (by_element, by_term) = (narrowed(&xs), narrow(&terms));
    assert_ne!(by_element, by_term);
    assert_eq!(narrowed_by_index(&xs.clone().into(), 0..xs.len()), [by_element; 3]);
    assert_eq!(
        narrowed_unwritten(&Wide(xs.clone()), &xs.into()),
        [by_element, by_element, by_term]
    );
}

#[test]
fn a_complex_sum_is_the_sum_of_each_part() {
    let (re, im) = (input::<f64>(), values::<f64>(KINDS[2], 5000, &mut rng(9)));
    let zs: Vec<_> = re.iter().zip(&im).map(|(&re, &im)| Complex::new(re, im)).collect();
    assert_eq!(complex(&zs), [Complex::new(wide(&re), wide(&im)); 2]);
    let (re, im) = (2.0 * wide(&re), 2.0 * wide(&im));
    assert_eq!(complex_scaled(&zs, 2.0), [im, im, 0.0].map(|im| Complex::new(re, im)));
}

#[test]
fn any_signature_keeps_compiling() {
    let xs: Vec<f64> = input();
    let sums = [by_key(&xs, |x| *x), by_key::par(&xs, |x| *x), by_lasting_key(&xs, |x| *x)];
    assert_eq!(sums, [wide(&xs); 3]);
    assert_eq!(
        [by_reference(&xs), by_conversion(&xs), noted(&xs, &Default::default())],
        [wide(&xs); 3]
    );
    assert_eq!(
        [scale(&xs, 1.0), repeated(&xs).next().unwrap(), configured::par(&xs, 1.0)],
        [wide(&xs); 3]
    );
}

#[test]
fn a_sum_into_an_option_stops_at_none() {
    let xs: Vec<_> = input().into_iter().map(Some).collect();
    assert_eq!([present(&xs), present(&[Some(1.0), None])], [Some(narrow(&input())), None]);
}

#[test]
fn a_rayon_chain_keeps_its_bits_and_its_threads() {
    let xs: Vec<f32> = input().repeat(60);
    assert_eq!(on_threads(&xs), (narrow(&xs), rayon::current_num_threads() > 1));
    assert_eq!(rayon_adaptors(&input()), [wide(&input()); 3]);
}

#[test]
fn the_earlier_ndarray_has_the_same_bits() {
    struct Arrays;
    impl Arrays {
        #[reduction]
        fn sums(xs: ndarray_0_16::ArrayView1<f64>) -> [f64; 2] {
            [xs.sum(), xs.iter().filter(|_| true).sum()]
        }
    }
    assert_eq!(Arrays::sums(ndarray_0_16::aview1(&input())), [wide(&input()); 2]);
}

#[test]
fn an_array_reference_is_a_batch() {
    let matrix: &ArrayRef2<f32> = &array![[1.0, 2.0], [3.0, 4.0]];
    let mut out = [0.0; 2];
    narrow::each(matrix, &mut out);
    assert_eq!(out, [3.0, 7.0]);
}

#[test]
#[should_panic(expected = "`acc = f32` is narrower than the f64 term")]
fn a_conflict_for_one_type_of_a_generic_function_panics_for_that_type() {
    #[reduction(acc = f32)]
    fn total<T: Copy + Sum>(xs: &[T]) -> T {
        xs.iter().copied().sum()
    }
    assert_eq!(total(&[1f32, 2.0]), 3.0);
    total(&[1f64]);
}

#[test]
fn a_parallel_zip_ends_a_product_but_not_those_of_an_inner_sum() {
    #[reduction(lanes = 1, contraction = "fma")]
    fn sums(a: &[f32], b: &[f32]) -> [f32; 2] {
        let rows = [(); 1];
        [
            rows.par_iter()
                .map(|()| a.iter().zip(b).map(|(a, b)| std::convert::identity(a) * b).sum::<f32>())
                .zip([1.0])
                .map(|(sum, one)| sum * one)
                .sum(),
            a.par_iter().zip(b).map(|(a, b)| a * b).zip(b).map(|(product, _)| product).sum(),
        ]
    }
    assert_eq!(sums(&[-1.0, 0.1], &[1.0, 10.0]), [0.1f32.mul_add(10.0, -1.0), 0.0]);
}

#[test]
fn a_real_term_has_one_imaginary_part_however_it_is_negated() {
    #[reduction(init = -0.0)]
    fn both(xs: &[f32]) -> [Complex<f32>; 2] {
        let (mut subtracted, mut added) = (Complex::new(1.0, 0.0), Complex::new(1.0, 0.0));
        for &x in xs {
            subtracted -= x;
            added += -x;
        }
        [subtracted, added]
    }
    assert_eq!(both(&[2.0, 3.0]).map(|sum| (sum.re, sum.im.to_bits())), [(-4.0, 0); 2]);
}
