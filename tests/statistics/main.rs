//! `ExactSum`, `Moments` and `Covariance` against a rational oracle, and what surrounds them.

mod bytes;
#[allow(dead_code, reason = "these tests take only its formats and inputs")]
#[path = "../exact/oracle.rs"]
mod formats;
mod oracle;
mod recipes;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod subnormals;

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use formats::{Format, two};
use oracle::Spread;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_runtime::{Covariance, ExactElement, ExactSum, Moments};

trait Float: ExactElement + Debug + PartialEq {
    const FORMAT: Format;
    const NAN: Self;
    fn with_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! floats {
    ($($float:ident: $format:ident),*) => {$(
        impl Float for $float {
            const FORMAT: Format = formats::$format;
            const NAN: Self = $float::NAN;

            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn bits(self) -> u64 {
                self.to_bits().into()
            }
        }
    )*};
}

floats!(f32: F32, f64: F64);

/// One of each type. The first two take the first value of each pair.
#[derive(Clone, Debug, PartialEq)]
struct All<T: Float>(ExactSum<T>, Moments<T>, Covariance<T>);

impl<T: Float> All<T> {
    fn of(pairs: &[(T, T)]) -> Self {
        let xs = || pairs.iter().map(|pair| pair.0);
        Self(xs().collect(), xs().collect(), pairs.iter().collect())
    }

    fn add_slice(&mut self, pairs: &[(T, T)]) {
        let (xs, ys): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        self.0.add_slice(&xs);
        self.1.add_slice(&xs);
        self.2.add_slice(&xs, &ys);
    }

    fn remove(&mut self, (x, y): (T, T)) {
        self.0.remove(x);
        self.1.remove(x);
        self.2.remove(x, y);
    }

    fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
        self.1.merge(&other.1);
        self.2.merge(&other.2);
    }

    fn to_bytes(&self) -> [Vec<u8>; 3] {
        [self.0.to_bytes(), self.1.to_bytes(), self.2.to_bytes()]
    }

    fn stored(&self) -> Self {
        let [sum, moments, pairs] = self.to_bytes();
        Self(
            ExactSum::from_bytes(&sum).unwrap(),
            Moments::from_bytes(&moments).unwrap(),
            Covariance::from_bytes(&pairs).unwrap(),
        )
    }

    fn results(&self, ddof: u64) -> [u64; 6] {
        let Self(sum, moments, pairs) = self;
        let [variance, std_dev] = [moments.variance(ddof), moments.std_dev(ddof)];
        [sum.sum(), sum.mean(), moments.mean(), variance, std_dev, pairs.covariance(ddof)]
            .map(T::bits)
    }
}

fn expected<T: Float>(pairs: &[(T, T)], ddof: u64) -> [u64; 6] {
    let (xs, ys): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let (mean, squares) = (oracle::mean(&xs), Spread::new(&xs, &xs));
    let [variance, std_dev] = [squares.covariance::<T>(ddof), squares.root::<T>(ddof)];
    [oracle::sum(&xs), mean, mean, variance, std_dev, Spread::new(&xs, &ys).covariance::<T>(ddof)]
}

/// Finite pairs: spread over some binades anywhere in the range, or a few steps from one value.
fn pairs<T: Float>(rng: &mut ChaCha8Rng, len: usize) -> Vec<(T, T)> {
    let binades = *[0, 3, 30, 100, 3000].choose(rng).unwrap();
    let cancel = rng.random();
    let mut columns = T::FORMAT.terms(rng, len, binades, cancel);
    for column in &mut columns {
        if let (Some(&first), true) = (column.first(), rng.random_bool(0.3)) {
            column.fill_with(|| first ^ rng.random_range(0..4));
        }
    }
    let [xs, ys] = columns.map(|column| column.into_iter().map(T::with_bits));
    xs.zip(ys).collect()
}

/// The state of `kept`, by way of shuffled shards that each also held other values for a while.
fn the_long_way<T: Float>(rng: &mut ChaCha8Rng, kept: &[(T, T)]) -> All<T> {
    let (infinity, sign) = (T::FORMAT.infinity(), T::FORMAT.sign());
    let specials =
        [infinity, infinity | sign, infinity + 1, infinity - 1, 1, sign].map(T::with_bits);
    let mut passing = pairs(rng, 5);
    passing.extend(
        (0..3)
            .map(|_| [0; 2].map(|_| *specials.choose(rng).unwrap()).into())
            .collect::<Vec<(T, T)>>(),
    );

    let mut all = [kept, &passing].concat();
    all.shuffle(rng);
    let (mut rest, mut merged) = (&all[..], All::of(&[]));
    while !rest.is_empty() {
        let shard = rest.split_off(..rng.random_range(0..=rest.len())).unwrap();
        let (alone, together) = shard.split_at(rng.random_range(0..=shard.len()) / 4);
        let mut state = All::of(alone);
        state.add_slice(together);
        state.merge(&merged);
        merged = if rng.random() { state.stored() } else { state };
    }
    passing.into_iter().for_each(|pair| merged.remove(pair));
    merged
}

fn agree_with_the_oracle<T: Float>(cases: u64) {
    for seed in 0..cases {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let len = match seed % 100 {
            0 => 4200,
            1..20 => rng.random_range(60..300),
            _ => rng.random_range(0..9),
        };
        let (pairs, ddof) = (pairs::<T>(rng, len), rng.random_range(0..3));
        let (plain, expected) = (All::of(&pairs), expected(&pairs, ddof));
        assert_eq!(plain.results(ddof), expected, "seed {seed}");

        let mut at_once = All::of(&[]);
        at_once.add_slice(&pairs);
        for other in [at_once, the_long_way(rng, &pairs)] {
            assert_eq!(other.results(ddof), expected, "seed {seed}");
            assert_eq!((&other, other.to_bytes()), (&plain, plain.to_bytes()), "seed {seed}");
        }
    }
}

#[test]
fn f32_results_are_the_true_ones_rounded_once() {
    agree_with_the_oracle::<f32>(200);
}

#[test]
fn f64_results_are_the_true_ones_rounded_once() {
    agree_with_the_oracle::<f64>(200);
}

#[test]
#[ignore = "a long sweep, for a release build"]
fn many_more_results_are_the_true_ones_rounded_once() {
    agree_with_the_oracle::<f32>(20_000);
    agree_with_the_oracle::<f64>(20_000);
}

#[test]
fn equal_values_have_their_own_mean_and_no_variance() {
    let tenths: Moments<f64> = [0.1; 6].iter().collect();
    assert_eq!([tenths.mean(), tenths.variance(0)].map(f64::to_bits), [0.1f64.to_bits(), 0]);
    let largest: Moments<f64> = [f64::MAX; 3].iter().collect();
    assert_eq!([largest.mean(), largest.std_dev(1)], [f64::MAX, 0.0]);
}

#[test]
fn an_offset_changes_no_variance() {
    let moments: Moments<f64> = [1.0, 2.0, 3.0].into_iter().map(|x| 1e9 + x).collect();
    assert_eq!([moments.variance(0), moments.variance(1)], [2.0 / 3.0, 1.0]);
}

#[test]
fn a_distant_bit_decides_a_tie() {
    let mean = |xs: [f64; 3]| xs.iter().collect::<ExactSum<_>>().mean();
    let tie = 3.0 * two(-53);
    assert_eq!(mean([3.0, tie, 0.0]), 1.0);
    assert_eq!(mean([3.0, tie, two(-1074)]), 1f64.next_up());

    // The root of the variance of two values is half their distance.
    let std_dev = |xs: [f64; 2]| xs.iter().collect::<Moments<_>>().std_dev(0);
    assert_eq!(std_dev([2.0, -two(-52)]), 1.0);
    assert_eq!(std_dev([2.0, -two(-52).next_up()]), 1f64.next_up());
    assert_eq!(std_dev([0.0, two(-1074)]), 0.0);
    assert_eq!(std_dev([0.0, 3.0 * two(-1074)]), two(-1073));
}

#[test]
fn infinities_and_nan_add_as_usual_and_leave_no_variance() {
    const INFINITY: f64 = f64::INFINITY;
    for (specials, sum) in [
        (&[INFINITY, INFINITY][..], INFINITY),
        (&[-INFINITY], -INFINITY),
        (&[INFINITY, -INFINITY], f64::NAN),
        (&[-f64::NAN], f64::NAN),
    ] {
        let pairs: Vec<_> =
            [&[1.0; 100], specials].concat().into_iter().map(|x| (x, 0.0)).collect();
        let mut all = All::of(&[]);
        all.add_slice(&pairs);
        assert_eq!(all.results(0), [sum, sum, sum, f64::NAN, f64::NAN, f64::NAN].map(f64::to_bits));
        assert_eq!([all.0.count(), all.1.count(), all.2.count()], [pairs.len() as u64; 3]);
    }
}

#[test]
fn too_few_values_give_nan() {
    let nan = f32::NAN.bits();
    assert_eq!(All::<f32>::of(&[]).results(0), [0, nan, nan, nan, nan, nan]);
    for ddof in [2, 3, u64::MAX] {
        assert_eq!(All::of(&[(1f32, 2.0), (3.0, 5.0)]).results(ddof)[3..], [nan; 3]);
    }
}

/// Runs a call that must panic, and returns its message.
fn refusal(call: impl FnOnce()) -> String {
    let payload = catch_unwind(AssertUnwindSafe(call)).unwrap_err();
    payload
        .downcast_ref::<&str>()
        .map_or_else(|| payload.downcast_ref::<String>().unwrap().clone(), |&text| text.into())
}

#[test]
fn a_refused_call_changes_nothing() {
    let before = All::of(&[(f64::INFINITY, 1.0)]);
    let mut all = before.clone();
    assert_eq!(
        refusal(|| all.0.remove(1.0)),
        "cannot remove a finite value: none is left to remove"
    );
    assert_eq!(
        refusal(|| all.1.remove(-f64::INFINITY)),
        "cannot remove -inf: none is left to remove"
    );
    assert_eq!(
        refusal(|| Covariance::new().remove(f64::INFINITY, 1.0)),
        "cannot remove (inf, 1): no pair with an infinity or NaN is left to remove"
    );
    assert_eq!(refusal(|| all.2.add_slice(&[1.0], &[])), "cannot pair 1 values with 0");
    assert_eq!(all, before);
}

#[test]
fn results_stay_true_up_to_the_largest_count() {
    let mut all = All::of(&[(f64::MAX, -1.0), (f64::MAX / 2.0, 1.0)]);
    let results = all.results(0);
    for _ in 0..62 {
        all.merge(&all.clone());
    }
    let all = all.stored();
    assert_eq!((all.0.count(), &all.results(0)[1..]), (1 << 63, &results[1..]));
    assert!(refusal(|| all.clone().merge(&all)).contains("fewer than 2^64 values"));
}
