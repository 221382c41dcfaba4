//! A minimum or a maximum of a chain compares ranks, with no buffer and no tree.

use half::f16;
use reduce_contract::{Contract, Operation, Reduction};
use reduce_runtime::{Backend, reduction};

use crate::support::{KINDS, Number, expected, plan, rng, values};

/// Three minimums and three maximums.
type Extremes<T> = fn(Backend, &[T]) -> [[Option<T>; 3]; 2];

fn check<T: Number + std::ops::Neg<Output = T>>(contract: Contract, extremes: Extremes<T>) {
    let mut rng = rng(37);
    let plans = [Operation::Min, Operation::Max]
        .map(|operation| plan(contract, &Reduction { operation, ..Reduction::sum(T::FLOAT) }));
    let lens = (0..10).chain([128, 129, 1500]);
    let mut inputs =
        Vec::from_iter(lens.flat_map(|len| KINDS.map(|own| values(own, len, &mut rng))));
    let specials = [f64::NAN, f64::INFINITY, 0.0].map(T::from_f64);
    for first in specials {
        inputs.extend(specials.into_iter().flat_map(|own| [vec![first, own], vec![first, -own]]));
    }
    inputs.extend(inputs.clone().iter().map(|xs| xs.iter().map(|&x| -x).collect()));
    for xs in inputs {
        // The evaluator starts at an infinity, which `reduce` does not.
        let has_number = xs.iter().any(|x| !x.to_f64().is_nan());
        let bits = |plan| if has_number { expected(&plan, &xs, None) } else { specials[0].bits() };
        let want = plans.map(|plan| [(!xs.is_empty()).then(|| bits(plan)); 3]);
        for backend in Backend::available() {
            let got = extremes(backend, &xs).map(|all| all.map(|own| own.map(T::bits)));
            assert_eq!(got, want, "{backend} {:?}", Vec::from_iter(xs.iter().map(|x| x.bits())));
        }
    }
}

fn hidden<T: Copy>(xs: &[T]) -> impl Iterator<Item = T> {
    xs.iter().copied()
}

macro_rules! contracts {
    ($($name:ident: $float:ident $keys:tt)*) => {$(
        #[test]
        fn $name() {
            #[reduction $keys]
            fn extremes(xs: &[$float]) -> [[Option<$float>; 3]; 2] {
                let Some(&first) = xs.first() else {
                    let min = xs.iter().rev().copied().reduce($float::min);
                    return [[min; 3], [hidden(xs).reduce($float::max); 3]];
                };
                [
                    [
                        xs.iter().rev().copied().reduce($float::min),
                        xs.chunks(3).flatten().copied().reduce($float::min),
                        Some(hidden(xs).fold(first, $float::min)),
                    ],
                    [
                        xs.windows(1).map(|own| own[0]).reduce($float::max),
                        hidden(xs).reduce($float::max),
                        Some(hidden(xs).fold(first, |max: $float, x| max.max(x))),
                    ],
                ]
            }
            check(extremes::CONTRACT, extremes::on);
        }
    )*};
}

contracts! {
    skipping_f32: f32()
    skipping_f64: f64()
    propagating_f32: f32(nan = "propagate")
    propagating_f64: f64(nan = "propagate")
    halves: f16()
}
