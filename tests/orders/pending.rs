//! On the general route, the kernel computes the `exp` or `ln` that ends a term.

use reduce_contract::{Contract, Operation, Reduction};
use reduce_runtime::{Backend, math, reduction};

use crate::support::{KINDS, Number, expected, plan, rng, values};

/// Reductions of pairs, of which two have a start value.
type OfPairs<T> = fn(Backend, &[(T, T)], T) -> [T; 6];

fn check<T: Number + math::Argument>(contract: Contract, of_pairs: OfPairs<T>) {
    let mut rng = rng(29);
    let [dot, sum] = [Reduction::dot, Reduction::sum].map(|own| plan(contract, &own(T::FLOAT)));
    let max = plan(contract, &Reduction { operation: Operation::Max, ..Reduction::sum(T::FLOAT) });
    let lens = (0..40).chain([130, 511, 512, 513, 1023, 1024, 1025, 9000]);
    for (len, kind) in lens.flat_map(|len| [(len, 0), (len, len % 9 + 1)]) {
        let [weights, xs] = [(); 2].map(|()| values::<T>(KINDS[kind], len, &mut rng));
        let apply = |xs: &[T], to: fn(T) -> T| Vec::from_iter(xs.iter().copied().map(to));
        let negated = |xs: &[T]| apply(xs, |x| T::from_f64(-x.to_f64()));
        let logs = apply(&xs, |x| math::ln(T::from_f64(x.to_f64().abs())));
        let (powers, start) = (apply(&xs, math::exp), T::from_f64(0.3));
        let want = [
            expected(&sum, &logs, None),
            expected(&dot, &negated(&weights), Some(&logs)),
            expected(&dot, &powers, Some(&weights)),
            expected(&sum, &[&[start], &negated(&logs)[..]].concat(), None),
            expected(&sum, &[&[start], &negated(&powers)[..]].concat(), None),
            expected(&max, &[&[start], &powers[..]].concat(), None),
        ];
        let pairs = Vec::from_iter(weights.into_iter().zip(xs));
        for backend in Backend::available() {
            let got = of_pairs(backend, &pairs, start);
            assert_eq!(got.map(T::bits), want, "{len} {:?} {backend}", KINDS[kind]);
        }
    }
}

macro_rules! contracts {
    ($($name:ident: $float:ident $keys:tt)*) => {$(
        #[test]
        fn $name() {
            #[reduction $keys]
            fn of_pairs(pairs: &[($float, $float)], start: $float) -> [$float; 6] {
                let (mut weighted, mut subtracted) = (0.0, start);
                for (weight, x) in pairs {
                    let power = x.exp();
                    weighted += power * weight;
                    subtracted -= x.abs().ln();
                }
                [
                    pairs.iter().map(|pair| pair.1.abs().ln()).sum::<$float>(),
                    pairs.iter().map(|&(weight, x)| -weight * x.abs().ln()).sum::<$float>(),
                    weighted,
                    subtracted,
                    pairs.iter().fold(start, |sum, pair| sum + -pair.1.exp()),
                    pairs.iter().map(|pair| pair.1.exp()).fold(start, $float::max),
                ]
            }
            check(of_pairs::CONTRACT, of_pairs::on);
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
    exact: f32(summation = "exact")
    compensated: f64(summation = "compensated")
}
