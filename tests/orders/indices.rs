//! Rows, and indices with an offset, a stride or the reverse order, are on the vector route. They
//! have the bits of their terms in the loop's order.

use std::convert::identity;

use half::f16;
use reduce_contract::{Contract, Float, Reduction};
use reduce_runtime::{Backend, reduction};

use crate::support::{KINDS, Number, expected, plan, rng, values};

/// Dot products of `len` elements of a signal, from an offset, with as many taps.
type Dots<T> = fn(Backend, &[T], &[Vec<T>], usize, usize) -> [T; 6];

fn check<T: Number>(contract: Contract, dots: Dots<T>) {
    let (mut rng, plan) = (rng(17), plan(contract, &Reduction::dot(T::FLOAT)));
    let lens = (1..70).chain([130, 513, 1283, 4200]);
    // A load that goes down differs by the number of elements before its part.
    for (len, offset) in lens.flat_map(|len| [0, 1, 9, 40].map(|offset| (len, offset))) {
        let [signal, taps] = [offset + len, len].map(|len| values::<T>(KINDS[1], len, &mut rng));
        let reversed = |xs: &[T]| Vec::from_iter(xs.iter().rev().copied());
        let dot = |a: &[T], b: &[T]| expected(&plan, a, Some(b));
        let part = &signal[offset..];
        let (forwards, backwards) = (dot(part, &taps), dot(&reversed(part), &taps));
        let thirds = Vec::from_iter(part.iter().step_by(3).copied());
        let (square, strided) = (dot(part, part), dot(&thirds, &taps[..thirds.len()]));
        let want = [forwards, forwards, backwards, dot(part, &reversed(&taps)), square, strided];
        let rows = [Vec::new(), taps];
        for backend in Backend::available() {
            let got = dots(backend, &signal, &rows, offset, len).map(T::bits);
            assert_eq!(got, want, "{len} from {offset} on {backend}");
        }
    }
}

macro_rules! contracts {
    ($($name:ident: $float:ident($($keys:tt)*))*) => {$(
        #[test]
        fn $name() {
            #[reduction($($keys)* route = "vector")]
            fn dots(signal: &[$float], rows: &[Vec<$float>], offset: usize, len: usize) -> [$float; 6] {
                let (taps, last): (&[$float], _) = (&rows[1], len - 1);
                let mut sum: $float = 0.0;
                for i in offset..=offset + last {
                    let tap = i - offset;
                    sum += signal[i] * rows[1][tap];
                }
                [
                    sum,
                    (0..len).map(|i| signal[offset + i] * taps[i]).sum::<$float>(),
                    (0..len).map(|i| signal[offset + last - i] * taps[i]).sum::<$float>(),
                    (1..len + 1).map(|i| signal[i - 1 + offset] * taps[len - i]).sum::<$float>(),
                    (0..len).map(|i| signal[offset + last - (last - i)] * signal[i + offset]).sum::<$float>(),
                    (0..len.div_ceil(3)).map(|i| signal[i * 3 + offset] * taps[i]).sum::<$float>(),
                ]
            }
            check(dots::CONTRACT, dots::on);
        }
    )*};
}

contracts! {
    default: f32()
    narrow: f64(lanes = 2, unroll = 3, contraction = "fma",)
}

#[cfg(feature = "slow")]
contracts! {
    double: f64()
    cascade: f32(preset = "torch-2.16",)
    split: f32(preset = "numpy-2.3",)
    exact: f32(summation = "exact",)
}

#[test]
fn narrow_elements_are_read_backwards() {
    #[reduction(route = "vector")]
    fn dot(halves: &[f16], bytes: &[u8]) -> f32 {
        let last = halves.len() - 1;
        (0..=last).map(|i| halves[last - i].to_f32() * f32::from(bytes[last - i])).sum()
    }
    let plan = plan(dot::CONTRACT, &Reduction::dot(Float::F32));
    for len in 1..100 {
        let halves = values::<f16>(KINDS[1], len, &mut rng(len as u64));
        let bytes = Vec::from_iter((0..len).map(|i| (i * 37) as u8));
        let a = Vec::from_iter(halves.iter().rev().map(|x| x.to_f32()));
        let b = Vec::from_iter(bytes.iter().rev().map(|&x| f32::from(x)));
        for backend in Backend::available() {
            assert_eq!(dot::on(backend, &halves, &bytes).bits(), expected(&plan, &a, Some(&b)));
        }
    }
}

#[test]
fn both_routes_take_their_keys_from_the_first_slice_with_any_index() {
    struct Layer<T> {
        gains: Vec<T>,
        rows: Vec<Vec<T>>,
    }
    macro_rules! sums {
        ($name:ident: $ty:ty) => {
            #[reduction]
            #[allow(clippy::unnecessary_cast)]
            fn $name(layer: &Layer<$ty>, xs: &[f32]) -> [[f32; 2]; 2] {
                let n = xs.len();
                [
                    [
                        (0..n).map(|i| layer.gains[0] as f32 * xs[i]).sum(),
                        (0..n).map(|i| layer.gains[0] as f32 * identity(xs[i])).sum(),
                    ],
                    [
                        (0..n).map(|i| layer.rows[0][i] as f32 * xs[i]).sum(),
                        (0..n).map(|i| layer.rows[0][i] as f32 * identity(xs[i])).sum(),
                    ],
                ]
            }
        };
    }
    sums!(single: f32);
    sums!(double: f64);
    let xs = values::<f32>(KINDS[1], 3000, &mut rng(3));
    let singles = single(&Layer { gains: vec![1.0], rows: vec![vec![1.0; 3000]] }, &xs);
    let doubles = double(&Layer { gains: vec![1.0], rows: vec![vec![1.0; 3000]] }, &xs);
    let [of_single, of_double] = [singles[0][1], doubles[0][1]];
    assert_ne!(of_single, of_double);
    assert_eq!([singles, doubles], [[[of_single; 2]; 2], [[of_double; 2], [of_single; 2]]]);
}
