//! Vector instructions close the gaps that a `filter`, an `if` or a `continue` leaves.

use half::bf16;
use rand::Rng;
use reduce_contract::{Contract, Operation, Reduction};
use reduce_runtime::{Backend, reduction};

use crate::support::{KINDS, Number, expected, plan, rng, values};

/// Reductions of the elements that a mask selects, and their number.
type Selected<T> = fn(Backend, &[T], &[T], &[bool], T) -> ([T; 6], usize);

fn check<T: Number>(contract: Contract, selected: Selected<T>) {
    let mut rng = rng(23);
    let [dot, sum] = [Reduction::dot, Reduction::sum].map(|own| plan(contract, &own(T::FLOAT)));
    let max = plan(contract, &Reduction { operation: Operation::Max, ..Reduction::sum(T::FLOAT) });
    // With all elements, the longer ones end around a full buffer.
    let lens = (0..50).chain([130, 497, 505, 512, 513, 1009, 1017, 1024, 1025, 9000]);
    let shares = lens.flat_map(|len| [0.0, 0.1, 0.5, 1.0].map(|share| (len, share)));
    for ((len, share), kind) in shares.zip([1, 1, 6, 0, 9, 1, 2].into_iter().cycle()) {
        let [a, b] = [(); 2].map(|()| values::<T>(KINDS[kind], len, &mut rng));
        let mask = Vec::from_iter((0..len).map(|_| rng.random_bool(share)));
        let by_mask = |xs: &[T], wanted| {
            Vec::from_iter(xs.iter().zip(&mask).filter(|own| *own.1 == wanted).map(|own| *own.0))
        };
        let (kept, factors, start) = (by_mask(&a, true), by_mask(&b, true), T::from_f64(0.3));
        let want = [
            expected(&dot, &kept, Some(&factors)),
            expected(&dot, &kept, Some(&factors)),
            expected(&sum, &by_mask(&a, false), None),
            expected(&sum, &[&[start], &kept[..]].concat(), None),
            expected(&sum, &kept, None),
            expected(&max, &[&[start], &kept[..]].concat(), None),
        ];
        for backend in Backend::available() {
            let (got, count) = selected(backend, &a, &b, &mask, start);
            assert_eq!((got.map(T::bits), count), (want, kept.len()), "{len} {share} {backend}");
        }
    }
}

macro_rules! contracts {
    ($($name:ident: $float:ident $keys:tt)*) => {$(
        #[test]
        fn $name() {
            #[reduction $keys]
            fn selected(a: &[$float], b: &[$float], mask: &[bool], start: $float) -> ([$float; 6], usize) {
                let (mut dot, mut others, mut started, mut count) = (0.0, 0.0, start, 0);
                for i in 0..a.len() {
                    if mask[i] {
                        dot += a[i] * b[i];
                        count += 1;
                    } else {
                        others += a[i];
                    }
                }
                for (x, &is_selected) in a.iter().zip(mask) {
                    if !is_selected {
                        continue;
                    }
                    started += x;
                }
                let sums = [
                    dot,
                    a.iter().zip(b).zip(mask).filter(|(_, own)| **own).map(|((a, b), _)| a * b).sum::<$float>(),
                    others,
                    started,
                    (0..a.len()).filter(|&i| mask[i]).map(|i| a[i]).sum::<$float>(),
                    a.iter().zip(mask).fold(start, |max, (&x, &own)| if own { max.max(x) } else { max }),
                ];
                (sums, count)
            }
            check(selected::CONTRACT, selected::on);
        }
    )*};
}

contracts! {
    default: f32()
    fused: f64(lanes = 4, contraction = "fma", init = -0.0)
}

#[cfg(feature = "slow")]
contracts! {
    split: f64(preset = "numpy-2.3")
    exact: f32(summation = "exact", contraction = "fma")
    wide: f32(lanes = 8, acc = f64)
}

#[test]
fn a_filter_ends_a_product() {
    #[reduction(lanes = 1, contraction = "fma")]
    fn sums(xs: &[f32]) -> [f32; 2] {
        [
            xs.iter().map(|x| x * x.abs()).filter(|term| *term != 0.25).sum(),
            xs.iter().filter(|x| **x != 0.5).map(|x| x * x.abs()).sum(),
        ]
    }
    // Rounding its square drops 2^-24.
    let x = 1.0 + 2f32.powi(-12);
    assert_eq!(sums(&[x, 0.5, -x]), [0.0, -2f32.powi(-24)]);
}

#[test]
fn a_test_may_have_another_type_than_the_term() {
    #[reduction]
    fn sums(xs: &[f64], limits: &[f32], labels: &[u8], halves: &[bf16]) -> (f64, f32, Option<f32>) {
        (
            xs.iter().zip(limits).filter(|(_, own)| **own > 10.0).map(|(x, _)| x).sum(),
            halves.iter().zip(labels).filter(|(_, own)| **own == 2).map(|own| own.0.to_f32()).sum(),
            limits.iter().zip(xs).filter(|own| *own.1 < 20.0).map(|own| *own.0).reduce(f32::max),
        )
    }
    let labels = Vec::from_iter((0..40).map(|i| i % 3));
    let xs = Vec::from_iter((0..40).map(f64::from));
    let (limits, halves) = (Vec::from_iter(xs.iter().map(|&x| x as f32)), [bf16::ONE; 40]);
    for backend in Backend::available() {
        assert_eq!(sums::on(backend, &xs, &limits, &labels, &halves), (725.0, 13.0, Some(19.0)));
        assert_eq!(sums::on(backend, &xs[20..], &limits[..5], &[], &halves), (0.0, 0.0, None));
    }
}
