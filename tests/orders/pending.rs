//! On the general route, the kernel computes the `exp` or `ln` that ends a term.

use half::f16;
use num_complex::Complex;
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

#[test]
fn another_types_method_has_its_own_value() {
    trait Own {
        fn ln(self) -> f32;
    }
    impl Own for f16 {
        fn ln(self) -> f32 {
            self.to_f32()
        }
    }
    impl Own for &f32 {
        fn ln(self) -> f32 {
            *self
        }
    }
    struct Fields {
        half: f16,
        single: f32,
        weight: Complex<f32>,
    }
    #[reduction]
    fn sums(all: &[Fields], xs: &[f32]) -> (f32, f32, Complex<f32>) {
        (
            all.iter().map(|own| 2.0 * own.half.ln()).sum(),
            xs.iter().rev().map(|x| -x.ln()).sum(),
            all.iter().map(|own| own.weight * own.single.exp()).sum(),
        )
    }
    let fields = || Fields { half: f16::ONE, single: 0.0, weight: Complex::new(1.0, 2.0) };
    for len in [3u16, 2000] {
        let (all, n) = (Vec::from_iter((0..len).map(|_| fields())), f32::from(len));
        let want = (2.0 * n, -3.0 * n, Complex::new(n, 2.0 * n));
        assert_eq!(sums(&all, &vec![3.0; len.into()]), want);
    }
}

#[test]
fn threads_and_streams_have_the_same_bits() {
    #[reduction]
    fn entropy(xs: &[f64]) -> f64 {
        xs.iter().map(|&x| magnitude(x)).map(|p| -p * p.ln()).sum()
    }
    #[reduction(route = "vector")]
    fn in_vectors(xs: &[f64]) -> f64 {
        xs.iter().map(|x| x.abs()).map(|p| -p * p.ln()).sum()
    }
    fn magnitude(x: f64) -> f64 {
        x.abs()
    }
    let xs = values::<f64>(KINDS[1], 70_000, &mut rng(31));
    let mut stream = entropy::stream();
    xs.chunks(1501).for_each(|chunk| stream.push(chunk));
    let got = [entropy(&xs), entropy::par(&xs), stream.finish()];
    assert_eq!(got.map(f64::to_bits), [in_vectors(&xs).to_bits(); 3]);
}
