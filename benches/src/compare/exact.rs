//! Exact sums against the default order, and against the crates that sum exactly.

use accurate::sum::OnlineExactSum;
use accurate::traits::SumWithAccumulator;
use anyhow::Result;
use xsum::{Xsum, XsumLarge};

use super::Comparison;
use crate::data::{self, Array, DRAM, Element, L2};
use crate::expect::Expect;
use crate::race::{OURS, Race};
use crate::report::length;
use crate::{kernels, peers};

pub const AGAINST_DEFAULT: [&str; 2] = ["exact f32", "exact f64"];
pub const AGAINST_CRATES: [&str; 6] = [
    "exact f32, normal",
    "exact f32, 2^±40",
    "exact f32, 2^±100",
    "exact f64, normal",
    "exact f64, 2^±40",
    "exact f64, 2^±1000",
];

/// The sums of one element type.
trait Sums: Element {
    fn default_order(xs: &[Self]) -> Self;
    fn ours(xs: &[Self]) -> Self;
    fn bitrep(xs: &[Self]) -> Self;
    fn accurate(xs: &[Self]) -> Self;
    fn xsum(sum: &mut XsumLarge, xs: &[Self]);
}

macro_rules! sums {
    ($ty:ident, $module:ident, $bitrep:ident, $xsum:expr) => {
        impl Sums for $ty {
            fn default_order(xs: &[Self]) -> Self {
                kernels::$module::sum(xs)
            }

            fn ours(xs: &[Self]) -> Self {
                kernels::$module::exact_sum(xs)
            }

            fn bitrep(xs: &[Self]) -> Self {
                let mut sum = bitrep::$bitrep::new();
                xs.iter().for_each(|&x| sum.add(x));
                sum.value()
            }

            fn accurate(xs: &[Self]) -> Self {
                xs.iter().copied().sum_with_accumulator::<OnlineExactSum<_>>()
            }

            fn xsum(sum: &mut XsumLarge, xs: &[Self]) {
                $xsum(sum, xs)
            }
        }
    };
}

sums!(f32, single, SumF32, |sum: &mut XsumLarge, xs: &[f32]| {
    xs.iter().for_each(|&x| sum.add(x.into()))
});
sums!(f64, double, SumF64, XsumLarge::add_list);

pub fn run(comparison: &Comparison) -> Result<()> {
    against_default::<f32>(comparison, AGAINST_DEFAULT[0])?;
    against_default::<f64>(comparison, AGAINST_DEFAULT[1])?;
    for (job, binades) in AGAINST_CRATES[..3].iter().zip([0, 40, 100]) {
        against_crates::<f32>(comparison, job, binades)?;
    }
    for (job, binades) in AGAINST_CRATES[3..].iter().zip([0, 40, 1000]) {
        against_crates::<f64>(comparison, job, binades)?;
    }
    Ok(())
}

fn expectations<T: Sums>(xs: &[T]) -> (Expect, Expect) {
    (Expect::bits([T::bitrep(xs).into()]), Expect::sum(xs))
}

fn against_default<T: Sums>(comparison: &Comparison, job: &str) -> Result<()> {
    [L2, DRAM].into_iter().try_for_each(|len| {
        comparison.case(job, &length(len), || {
            let xs = &*Array::<T>::normal(comparison.mode.len(len), 0)?;
            let (exact, near) = expectations(xs);
            let mut race = Race::default();
            race.add(OURS, &exact, xs, T::ours)?;
            race.add("default order", &near, xs, T::default_order)?;
            race.run(comparison.mode)
        })
    })
}

/// On normal values, each scaled by a random power of two up to `binades` either way.
fn against_crates<T: Sums>(comparison: &Comparison, job: &str, binades: i32) -> Result<()> {
    [4096, L2, 1 << 20].into_iter().try_for_each(|len| {
        comparison.case(job, &length(len), || {
            let xs = &*Array::<T>::new(comparison.mode.len(len), 0, 0, |rng| {
                data::normal(rng) * 2f64.powi(rng.i32(-binades..=binades))
            })?;
            let (exact, near) = expectations(xs);
            let mut race = Race::default();
            race.add(OURS, &exact, xs, T::ours)?;
            race.add(peers::BITREP, &near, xs, T::bitrep)?;
            race.add(peers::ACCURATE, &near, xs, T::accurate)?;
            race.add(peers::XSUM, &Expect::anything(), xs, |xs| {
                let mut sum = XsumLarge::new();
                T::xsum(&mut sum, xs);
                sum.sum()
            })?;
            race.run(comparison.mode)
        })
    })
}
