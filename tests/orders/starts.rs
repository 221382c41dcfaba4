//! A start value is the first term, on the vector route too.

use reduce_contract::{Contract, Float, Reduction};
use reduce_runtime::{Backend, reduction};

use crate::support::{KINDS, expected, plan, rng, values};

/// The sum of `a`, its dot product with `b` and its maximum, each from a start.
type Totals = fn(Backend, &[f32], &[f32], [f32; 3]) -> (f32, f32, f32);

fn check(contract: Contract, totals: Totals) {
    let mut rng = rng(5);
    let lens = (0..36).chain([63, 64, 127, 128, 129, 255, 256, 1000, 4095, 4096, 4097, 9000]);
    let starts = [[0.3, -7.1, 0.5], [0.0, 1e9, 1e30], [-0.0, 0.0, f32::NAN]];
    for (len, kind) in lens.flat_map(|len| KINDS.map(|kind| (len, kind))) {
        let [a, b] = [(); 2].map(|()| values::<f32>(kind, len, &mut rng));
        for start @ [of_sum, of_dot, of_max] in starts {
            let from = |start: f32, first: f32, rest: &[f32]| {
                Vec::from_iter((start != 0.0).then_some(first).iter().chain(rest).copied())
            };
            let [sum, dot] =
                [Reduction::sum, Reduction::dot].map(|of| plan(contract, &of(Float::F32)));
            let sum = expected(&sum, &from(of_sum, of_sum, &a), None);
            let dot = expected(&dot, &from(of_dot, of_dot, &a), Some(&from(of_dot, 1.0, &b)));
            let max =
                a.iter().chain([&of_max]).filter(|x| !x.is_nan()).max_by(|a, b| a.total_cmp(b));
            let want = [sum, dot, max.unwrap_or(&f32::NAN).to_bits().into()];
            for backend in Backend::available() {
                let got = <[f32; 3]>::from(totals(backend, &a, &b, start));
                let got = got.map(|total| u64::from(total.to_bits()));
                assert_eq!(got, want, "{len} {kind:?} from {start:?} on {backend}");
            }
        }
    }
}

macro_rules! contracts {
    ($($name:ident($($keys:tt)*))*) => {$(
        #[test]
        fn $name() {
            #[reduction($($keys)* route = "vector")]
            fn totals(a: &[f32], b: &[f32], start: [f32; 3]) -> (f32, f32, f32) {
                let [mut sum, mut dot, mut max]: [f32; 3] = start;
                for (a, b) in a.iter().zip(b) {
                    sum += a;
                    dot += a * b;
                    max = max.max(*a);
                }
                (sum, dot, max)
            }
            check(totals::CONTRACT, totals::on);
        }
    )*};
}

contracts! {
    default()
    cascade(preset = "torch-2.16",)
    serial(lanes = 1, init = -0.0,)
}

#[cfg(feature = "slow")]
contracts! {
    split(preset = "numpy-2.3",)
    compensated(summation = "compensated", contraction = "fma",)
    chunked(lanes = 8, fold = "halves", tail = "lanes", chunk = 64, acc = f64, widen = "block",)
    single(lanes = 1, chunk = 1,)
    exact(summation = "exact",)
}
