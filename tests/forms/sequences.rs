//! Which terms a loop or a fold has, and what its running value holds.

use std::cell::{RefCell, RefMut};

use reduce_runtime::{Batch, math, reduction};

use crate::support::{KINDS, rng, values};

pub fn inputs() -> impl Iterator<Item = Vec<f32>> {
    [0, 1, 9, 1100].into_iter().map(|len| values(KINDS[1], len, &mut rng(len as u64)))
}

pub struct Totals {
    weights: Vec<f32>,
    total: f32,
}

/// Notes a zero when it is dropped.
struct Noted<'a>(&'a RefCell<Vec<usize>>);

impl Noted<'_> {
    fn pass<T>(&self, value: T) -> T {
        value
    }
}

impl Drop for Noted<'_> {
    fn drop(&mut self) {
        self.0.borrow_mut().push(0);
    }
}

#[reduction(lanes = 4, tail = "lanes")]
pub mod four_lanes {
    use super::*;

    pub fn sum(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    pub fn from_a_start(xs: &[f32], start: f32) -> [f32; 3] {
        let mut sum = start;
        xs.iter().for_each(|x| sum += x);
        let under_a_lint = xs.iter().fold(start, |sum, x| {
            #[allow(deprecated)]
            std::ops::Add::add(sum, *x)
        });
        [sum, xs.iter().fold(start, |sum, x| sum + x), under_a_lint]
    }

    pub fn two_terms(xs: &[f32]) -> [f32; 2] {
        let (mut twice, mut joined) = (0.0, 0.0);
        for pair in xs.chunks_exact(2) {
            twice += pair[0];
            twice -= pair[1];
            joined = joined + pair[0] - pair[1];
        }
        [twice, joined]
    }

    pub fn in_one_chain(xs: &[f32]) -> [f32; 5] {
        let mut beside = 0.0;
        let sum = xs
            .iter()
            .map(|x| {
                beside += x;
                *x
            })
            .sum();
        let [first, second] = xs.iter().fold([0.0; 2], |[a, b], x| [a + x, b + x]);
        let totals = xs.iter().fold(Totals { weights: Vec::new(), total: 0.0 }, |mut totals, x| {
            totals.total += x;
            totals.weights.push(*x);
            totals
        });
        [beside, sum, first, second, totals.total]
    }

    #[allow(deprecated, unused_assignments, clippy::assign_op_pattern)]
    pub fn read_before_an_update(xs: &[f32]) -> [f32; 4] {
        let mut looped = 0.0;
        for &x in xs {
            looped = looped + {
                looped += 1.0;
                x
            };
        }
        let (stale, sum) = xs.iter().fold((0.0, 0.0), |(mut stale, sum), &x| {
            (stale, {
                stale += x;
                sum + x
            })
        });
        let step = 2.0;
        let stepped = xs.iter().copied().reduce(|sum, _| {
            let own = step;
            sum + own
        });
        [looped, stale, sum, stepped.unwrap()]
    }

    pub fn two_loops(first: &[f32], second: &[f32]) -> f32 {
        let mut sum = 0.0;
        for x in first {
            sum += x;
        }
        for x in second {
            sum += x;
        }
        sum
    }

    pub fn until(rows: &[&[f32]], limit: usize) -> Vec<f32> {
        let mut sums = Vec::new();
        let mut sum = 0.0;
        'rows: for row in rows {
            sums.push(sum);
            sum = 0.0;
            for (i, x) in row.iter().enumerate() {
                if i == limit {
                    continue 'rows;
                }
                sum += x;
            }
        }
        [sums, vec![sum]].concat()
    }

    impl Totals {
        pub fn add(&mut self, xs: &[f32]) -> Option<()> {
            for (i, x) in xs.iter().enumerate() {
                self.total += x * self.weights.get(i)?;
            }
            Some(())
        }
    }

    pub fn behind_a_guard(mut totals: RefMut<'_, Totals>) -> f32 {
        for i in 0..totals.weights.len() {
            totals.total += totals.weights[i];
        }
        totals.total
    }

    /// Each sum fills its buffer several times, in the middle of a round too.
    pub fn across_buffers(xs: &[f32], limit: usize, drops: &RefCell<Vec<usize>>) -> [f32; 4] {
        let (mut single, mut triple, mut inner, mut popped) = (0.5, 0.0, 0.0, 0.0);
        let mut rounds = 0;
        {
            'terms: for x in Noted(drops).pass(xs) {
                for _ in 0..2 {
                    if rounds == limit {
                        break 'terms;
                    }
                    inner += x;
                }
                rounds += 1;
                if rounds % 2 == 0 {
                    continue 'terms;
                }
                single += x;
                triple = triple + x + x + x;
            }
        }
        drops.borrow_mut().push(rounds);
        let mut rest: Vec<f32> = xs.iter().rev().copied().collect();
        while let Some(x) = rest.pop() {
            if rest.len() + limit < xs.len() {
                break;
            }
            popped += x;
        }
        [single, triple, inner, popped]
    }

    pub fn exponentials(xs: &[f32], out: &mut [f32]) -> f32 {
        let mut sum = 0.0;
        for (x, out) in xs.iter().zip(out) {
            let e = x.exp();
            *out = e;
            sum += e;
        }
        sum
    }

    pub fn moments(xs: &[f32]) -> (f32, f32, f32) {
        let (mut low, mut mean) = (f32::INFINITY, 0.0);
        let mut product = 1.0;
        for &x in xs {
            low = low.min(x);
            mean += x / xs.len() as f32;
            product *= 1.0 + x.clamp(-0.5, 0.5);
        }
        (low, mean, product)
    }

    pub fn skipped(xs: &[f32]) -> (f32, f32) {
        let mut serial = 0.0;
        #[reduction(skip)]
        for x in xs {
            serial += x;
        }
        (serial, xs.iter().sum())
    }

    #[reduction(skip)]
    pub fn serial(xs: &[f32]) -> f32 {
        xs.iter().fold(0.0, |sum, x| sum + x)
    }
}

use four_lanes::*;

#[test]
fn a_start_is_the_first_term_unless_it_is_zero() {
    for xs in inputs() {
        assert_eq!(from_a_start(&xs, 0.3), [sum(&[&[0.3], &xs[..]].concat()); 3]);
        assert_eq!(from_a_start(&xs, -0.0).map(f32::to_bits), [sum(&xs).to_bits(); 3]);
    }
}

#[test]
fn each_addition_is_a_term() {
    for xs in inputs() {
        let signed: Vec<_> = xs.chunks_exact(2).flat_map(|pair| [pair[0], -pair[1]]).collect();
        assert_eq!(two_terms(&xs), [sum(&signed); 2]);
    }
}

#[test]
fn a_chain_may_have_several_running_values() {
    for xs in inputs() {
        assert_eq!(in_one_chain(&xs), [sum(&xs); 5]);
    }
}

#[test]
fn a_step_keeps_the_values_that_it_has_read() {
    assert_eq!(read_before_an_update(&[1.0, 8.0, 4.0]), [13.0, 0.0, 13.0, 5.0]);
}

#[test]
fn a_later_loop_starts_from_the_result() {
    let xs = values(KINDS[1], 50, &mut rng(1));
    assert_eq!(two_loops(&xs[..21], &xs[21..]), sum(&[&[sum(&xs[..21])], &xs[21..]].concat()));
}

#[test]
fn every_exit_leaves_the_sum_so_far() {
    let xs = values(KINDS[1], 50, &mut rng(2));
    assert_eq!(until(&[&xs, &xs[40..]], 30), [0.0, sum(&xs[..30]), sum(&xs[40..])]);
    let mut totals = Totals { weights: vec![1.0; 30], total: 0.0 };
    assert_eq!((totals.add(&xs), totals.total), (None, sum(&xs[..30])));
}

#[test]
fn a_loop_keeps_its_exits_and_temporaries_across_full_buffers() {
    let xs = values(KINDS[1], 2500, &mut rng(5));
    for limit in [511, 512, 513, 682, 683, 1023, 1024, 1025, 2045, 2046, 2047, 2500] {
        let taken = xs[..limit].iter().step_by(2);
        let single: Vec<_> = [0.5].iter().chain(taken.clone()).copied().collect();
        let triple: Vec<_> = taken.flat_map(|&x| [x; 3]).collect();
        let inner: Vec<_> = xs[..limit].iter().flat_map(|&x| [x; 2]).collect();
        let drops = RefCell::default();
        let want = [sum(&single), sum(&triple), sum(&inner), sum(&xs[..limit])];
        assert_eq!((across_buffers(&xs, limit, &drops), drops.take()), (want, vec![0, limit]));
    }
}

#[test]
fn a_running_value_may_share_its_owner_with_a_slice() {
    for weights in inputs() {
        let (want, totals) = (sum(&weights), RefCell::new(Totals { weights, total: 0.0 }));
        assert_eq!(behind_a_guard(totals.borrow_mut()), want);
    }
}

#[test]
fn a_softmax_stores_what_it_sums() {
    let xs = values(KINDS[0], 2000, &mut rng(3));
    let mut out = vec![0.0; xs.len()];
    assert_eq!(exponentials(&xs, &mut out), sum(&out));
    assert!(xs.iter().zip(&out).all(|(&x, &e)| e == math::exp(x)));
}

#[test]
fn a_loop_has_batches_and_streams() {
    let xs = values(KINDS[1], 90, &mut rng(4));
    let mut out = [(0.0, 0.0, 0.0); 3];
    moments::each(Batch::rows(&xs, 30), &mut out);
    assert_eq!(out, [0, 30, 60].map(|at| moments(&xs[at..][..30])));
    let mut stream = moments::stream_of(xs.len());
    xs.chunks(7).for_each(|piece| stream.push(piece));
    assert_eq!(stream.finish(), moments(&xs));
}

#[test]
fn what_is_skipped_keeps_its_own_order() {
    let xs = values(KINDS[1], 1100, &mut rng(5));
    assert_eq!(skipped(&xs), (serial(&xs), sum(&xs)));
    assert_ne!(serial(&xs), sum(&xs));
}

#[test]
fn one_lane_keeps_the_bits_of_the_plain_loop() {
    macro_rules! both {
        ($($attribute:meta, $name:ident;)*) => {$(
            #[$attribute]
            fn $name(xs: &[f32], start: f32) -> [f32; 3] {
                let (mut sum, mut product, mut i) = (start, start, 0);
                while i < xs.len() {
                    if xs[i] > -0.5 {
                        sum = sum + xs[i] * xs[i] - 0.1;
                    }
                    product *= 1.0 + xs[i] / 8.0;
                    i += 1;
                }
                [sum, product, xs.iter().fold(start, |sum, x| x / 3.0 + sum)]
            }
        )*};
    }
    both!(reduction(lanes = 1), annotated; inline, plain;);
    for len in [0, 1, 9, 1300] {
        let xs = values(KINDS[0], len, &mut rng(6));
        assert_eq!(annotated(&xs, 0.7), plain(&xs, 0.7));
    }
}

#[test]
fn a_loop_stops_at_the_shorter_input_and_an_index_still_panics() {
    #[reduction]
    fn dots(a: &[f32], b: &[f32], len: usize) -> [f32; 2] {
        let (mut zipped, mut indexed) = (0.0, 0.0);
        for (a, b) in a.iter().zip(b) {
            zipped += a * b;
        }
        for i in 1..len {
            indexed += a[i] * b[i];
        }
        [zipped, indexed]
    }
    assert_eq!(dots(&[1.0, 2.0, 3.0], &[4.0, 5.0], 2), [14.0, 10.0]);
    assert_eq!(dots(&[], &[4.0], 0), [0.0, 0.0]);
    assert!(std::panic::catch_unwind(|| dots(&[1.0, 2.0, 3.0], &[4.0, 5.0], 3)).is_err());
}

#[test]
fn a_sum_stays_under_the_contract_beside_a_product_that_cannot() {
    struct Counts(u32);
    #[reduction(summation = "exact")]
    fn sums(xs: &[f64], counts: &mut Counts, by: &Counts) -> [f64; 2] {
        let mut sum = 0.0;
        for x in xs {
            sum += x;
            counts.0 *= by.0;
        }
        let folded = xs.iter().fold((0.0, counts.0), |(sum, count), x| (sum + x, count * by.0));
        counts.0 = folded.1;
        [sum, folded.0]
    }
    let mut counts = Counts(1);
    assert_eq!((sums(&[1e100, 1.0, -1e100], &mut counts, &Counts(2)), counts.0), ([1.0; 2], 64));
}

#[test]
fn a_sum_that_is_passed_by_its_path_is_under_the_contract() {
    #[reduction(summation = "exact")]
    fn sums(xs: &[f64], counts: &[u8]) -> (Vec<f64>, Option<f64>, Option<u8>) {
        let rows = xs.chunks(3).map(|row| row.iter()).map(Iterator::sum).collect();
        (rows, Some(xs.iter()).map(std::iter::Sum::sum), Some(counts.iter()).map(Iterator::sum))
    }
    assert_eq!(sums(&[1e100, 1.0, -1e100], &[1, 2]), (vec![1.0], Some(1.0), Some(3)));
}
