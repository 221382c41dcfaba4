//! Rows, and indices with an offset, a stride or the reverse order, are on the vector route. They
//! have the bits of their terms in the loop's order.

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
fn a_preset_follows_the_row_that_is_read_and_no_single_element() {
    #[reduction(preset = "torch-2.16")]
    fn sums(rows: &[Vec<f16>], xs: &[f16], gains: &[f32]) -> [f32; 3] {
        [
            xs.iter().map(|x| x.to_f32()).sum(),
            (0..xs.len()).map(|i| f32::from(rows[0][i])).sum(),
            (0..xs.len()).map(|i| gains[0] * xs[i].to_f32()).sum(),
        ]
    }
    #[reduction(preset = "torch-2.16")]
    fn as_singles(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
    let xs = values::<f16>(KINDS[1], 3000, &mut rng(3));
    let [own, of_row, scaled] = sums(std::slice::from_ref(&xs), &xs, &[1.0]).map(f32::to_bits);
    assert_ne!(own, as_singles(&Vec::from_iter(xs.iter().map(|x| x.to_f32()))).to_bits());
    assert_eq!([of_row, scaled], [own; 2]);
}
