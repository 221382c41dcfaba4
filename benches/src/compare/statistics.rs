//! Exact statistics against the loops that they replace.

use anyhow::Result;
use reduce_runtime::{ExactElement, ExactSum, Moments};

use super::Comparison;
use crate::data::{Array, Element, L2};
use crate::expect::Expect;
use crate::peers::BITREP;
use crate::race::{OURS, Race};

pub const GROUPS: &str = "group totals";
pub const MOMENTS: [&str; 2] = ["f32 moments", "f64 moments"];
pub const ROLLING: &str = "rolling mean";
/// The rival that promises nothing.
pub const PLAIN: &str = "plain loop";

pub fn run(comparison: &Comparison) -> Result<()> {
    groups(comparison)?;
    moments::<f32>(comparison, MOMENTS[0])?;
    moments::<f64>(comparison, MOMENTS[1])?;
    rolling(comparison)
}

fn groups(comparison: &Comparison) -> Result<()> {
    const COUNT: usize = 100;

    /// The total of group 0, once every row is in its group.
    fn total<S: Clone>(rows: &[(u8, f64)], empty: S, add: impl Fn(&mut S, f64)) -> S {
        let mut totals = vec![empty; COUNT];
        rows.iter().for_each(|&(group, x)| add(&mut totals[usize::from(group)], x));
        std::hint::black_box(totals).swap_remove(0)
    }

    comparison.case(GROUPS, &COUNT.to_string(), || {
        let mut rng = fastrand::Rng::with_seed(0);
        let values = Array::<f64>::normal(L2, 0)?;
        let rows: Vec<_> = values.iter().map(|&x| (rng.u8(..COUNT as u8), x)).collect();
        let near = Expect::terms(f64::UNIT, rows.iter().filter(|row| row.0 == 0).map(|row| row.1));

        let mut race = Race::default();
        let ours = race
            .add(OURS, &near, &*rows, |rows| total(rows, ExactSum::new(), ExactSum::add).sum())?;
        race.add(PLAIN, &near, &*rows, |rows| total(rows, 0.0, |sum, x| *sum += x))?;
        race.add(BITREP, &ours, &*rows, |rows| {
            total(rows, bitrep::SumF64::new(), bitrep::SumF64::add).value()
        })?;
        race.run(comparison.mode)
    })
}

fn moments<T: Element + ExactElement>(comparison: &Comparison, job: &str) -> Result<()> {
    fn welford<T: Element>(xs: &[T]) -> f64 {
        let (mut count, mut mean, mut squares) = (0.0, 0.0, 0.0);
        for &x in xs {
            let x: f64 = x.into();
            let distance = x - mean;
            count += 1.0;
            mean += distance / count;
            squares += distance * (x - mean);
        }
        squares / count
    }

    [256, 4096, L2].into_iter().try_for_each(|len| {
        comparison.case(job, &len.to_string(), || {
            let xs = &*Array::<T>::normal(len, 0)?;
            let near = Expect::near(welford(xs), T::UNIT + len as f64 * f64::UNIT);
            let mut race = Race::default();
            race.add(OURS, &near, xs, |xs| {
                let mut moments = Moments::new();
                moments.add_slice(xs);
                moments.variance(0)
            })?;
            race.add(PLAIN, &near, xs, welford)?;
            race.run(comparison.mode)
        })
    })
}

/// The same number of steps, with a long window and with a short one.
fn rolling(comparison: &Comparison) -> Result<()> {
    const STEPS: usize = 4096;
    const SHORT: usize = 10;

    /// Slides a window that holds all but the last `STEPS` of `xs` to their end, taking each mean.
    fn slide((xs, window): (&[f64], &ExactSum<f64>)) -> f64 {
        let (mut window, mut mean) = (window.clone(), f64::NAN);
        for (&old, &new) in xs.iter().zip(&xs[xs.len() - STEPS..]) {
            window.remove(old);
            window.add(new);
            mean = std::hint::black_box(window.mean());
        }
        mean
    }

    [1000, 1_000_000].into_iter().try_for_each(|long| {
        comparison.case(ROLLING, &long.to_string(), || {
            let values = Array::<f64>::normal(long + STEPS, 0)?;
            let windows = [long, SHORT].map(|len| values[..len].iter().collect::<ExactSum<_>>());
            let mut race = Race::default();
            for (name, window) in [OURS, "window of 10"].into_iter().zip(&windows) {
                let len = window.count() as usize;
                let xs = &values[..len + STEPS];
                let near = Expect::terms(f64::UNIT, xs[STEPS..].iter().map(|x| x / len as f64));
                race.add(name, &near, (xs, window), slide)?;
            }
            race.run(comparison.mode)
        })
    })
}
