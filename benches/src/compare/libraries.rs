//! The default order against every library that does the same job.

use std::iter::zip;

use anyhow::Result;
use half::{bf16, f16};
use ndarray::aview1;

use super::{Comparison, Outcome};
use crate::data::{self, Array, DRAM, Element, L2};
use crate::expect::Expect;
use crate::kernels;
use crate::peers::loops::eight_lanes;
use crate::peers::python::{Call, Library};
use crate::peers::{self, Peers, intrinsics};
use crate::race::{OURS, Race};
use crate::report;

pub const FLOAT_JOBS: [&str; 6] =
    ["f32 sum", "f32 dot", "f32 norm", "f64 sum", "f64 dot", "f64 norm"];
pub const DISTANCE_JOBS: [&str; 3] = ["f32 squared distance", "f16 dot", "bf16 dot"];

/// Each length, and how many elements past a page boundary the input starts.
const CASES: [(usize, usize); 10] = [
    (16, 0),
    (100, 0),
    (768, 0),
    (1001, 0),
    (4096, 0),
    (4096, 1),
    (L2, 0),
    (1_000_003, 1),
    (DRAM, 0),
    (LONGEST, 0),
];
const LONGEST: usize = 1 << 28;
/// The other jobs stop at [`DRAM`], which keeps the run short.
const LONGEST_JOBS: [&str; 2] = ["f32 sum", "bf16 dot"];

fn case_name((len, offset): (usize, usize)) -> String {
    report::length(len) + if offset == 0 { "" } else { " unaligned" }
}

/// Enters the candidates of a job that has `N` inputs.
type Enter<T, const N: usize> =
    for<'a> fn(&mut Race<'a>, &'a Peers, [&'a Array<T>; N]) -> Result<()>;

pub fn run(comparison: &Comparison) -> Result<()> {
    let [f32_sum, f32_dot, f32_norm, f64_sum, f64_dot, f64_norm] = FLOAT_JOBS;
    sweep(comparison, f32_sum, single::sum)?;
    sweep(comparison, f32_dot, single::dot)?;
    sweep(comparison, f32_norm, single::norm)?;
    sweep(comparison, f64_sum, double::sum)?;
    sweep(comparison, f64_dot, double::dot)?;
    sweep(comparison, f64_norm, double::norm)?;
    sweep(comparison, DISTANCE_JOBS[0], squared_distance)?;
    sweep(comparison, DISTANCE_JOBS[1], f16_dot)?;
    sweep(comparison, DISTANCE_JOBS[2], bf16_dot)
}

fn sweep<T: Element, const N: usize>(
    comparison: &Comparison,
    job: &str,
    enter: Enter<T, N>,
) -> Result<()> {
    for (len, offset) in CASES {
        if len == LONGEST && !LONGEST_JOBS.contains(&job) {
            continue;
        }
        comparison.case(job, &case_name((len, offset)), || {
            let input = |seed| Array::new(comparison.mode.len(len), offset, seed, data::normal);
            let inputs = (0..N as u64).map(input).collect::<Result<Vec<_>>>()?;
            let mut race = Race::default();
            enter(&mut race, &comparison.peers, std::array::from_fn(|index| &inputs[index]))?;
            race.run(comparison.mode)
        })?;
    }
    Ok(())
}

/// Enters the newest PyTorch and NumPy, with one expression each.
fn pythons<'a, T: Element>(
    race: &mut Race<'a>,
    peers: &'a Peers,
    expect: &Expect,
    inputs: &[&Array<T>],
    expressions: [&str; 2],
) -> Result<()> {
    for (library, expression) in zip([Library::Torch, Library::Numpy], expressions) {
        if let Some(python) = peers.python(library, |_| true) {
            python.enter(race, expect, &Call { library, expression, inputs, width: None })?;
        }
    }
    Ok(())
}

/// Enters simsimd's and numkong's method of this name, on their own type for the elements.
macro_rules! distance_libraries {
    ($race:ident, $expect:expr, $inputs:expr, $simsimd:ty, $numkong:ty, $class:ident::$method:ident) => {
        #[cfg(feature = "simsimd")]
        $race.add(peers::SIMSIMD, $expect, reinterpret($inputs), |(a, b)| {
            <$simsimd as simsimd::SpatialSimilarity>::$method(a, b).unwrap_or(f64::NAN)
        })?;
        #[cfg(feature = "numkong")]
        $race.add(peers::NUMKONG, $expect, reinterpret($inputs), |(a, b)| {
            <$numkong as numkong::$class>::$method(a, b).map_or(f64::NAN, f64::from)
        })?;
    };
}

#[cfg(any(feature = "simsimd", feature = "numkong"))]
fn reinterpret<'a, T: Element, U>((a, b): (&'a [T], &'a [T])) -> (&'a [U], &'a [U]) {
    const { assert!(size_of::<T>() == size_of::<U>() && align_of::<T>() == align_of::<U>()) };
    // SAFETY: `U` is `T`, or a transparent wrapper around its bits.
    let cast = |xs: &[T]| unsafe { std::slice::from_raw_parts(xs.as_ptr().cast(), xs.len()) };
    (cast(a), cast(b))
}

macro_rules! float_jobs {
    ($module:ident, $ty:ident) => {
        mod $module {
            use super::*;

            pub fn sum<'a>(
                race: &mut Race<'a>,
                peers: &'a Peers,
                inputs: [&'a Array<$ty>; 1],
            ) -> Result<()> {
                let xs = &**inputs[0];
                let near = &Expect::sum(xs);
                let ours = &race.add(OURS, near, xs, kernels::$module::sum)?;
                // SAFETY: there are no `Peers` without AVX2.
                race.add(peers::INTRINSICS, ours, xs, |xs| unsafe {
                    intrinsics::$module::sum(xs)
                })?;
                race.add(peers::ITERATOR, near, xs, |xs| xs.iter().sum::<$ty>())?;
                race.add(peers::LANE_LOOP, near, xs, |xs| eight_lanes(xs.len(), |i| xs[i]))?;
                race.add(peers::NDARRAY, near, xs, |xs| aview1(xs).sum())?;
                #[cfg(feature = "faer")]
                race.add(peers::FAER, near, xs, |xs| faer::ColRef::from_slice(xs).sum())?;
                if let Ok(openblas) = &peers.openblas {
                    let expect = if openblas.can_sum::<$ty>() { near } else { &Expect::anything() };
                    race.add(peers::OPENBLAS, expect, xs, openblas.sum()?)?;
                }
                if let Ok(algebraic) = &peers.algebraic {
                    let sum = algebraic.get("sum")?;
                    race.add(peers::ALGEBRAIC, near, xs, move |xs| sum(xs, xs))?;
                }
                pythons(race, peers, near, &inputs, ["a.sum()"; 2])
            }

            pub fn dot<'a>(
                race: &mut Race<'a>,
                peers: &'a Peers,
                inputs: [&'a Array<$ty>; 2],
            ) -> Result<()> {
                let both = (&**inputs[0], &**inputs[1]);
                let near = &Expect::dot(both.0, both.1);
                let ours = &race.add(OURS, near, both, |(a, b)| kernels::$module::dot(a, b))?;
                // SAFETY: there are no `Peers` without AVX2.
                race.add(peers::INTRINSICS, ours, both, |(a, b)| unsafe {
                    intrinsics::$module::dot(a, b)
                })?;
                race.add(peers::ITERATOR, near, both, |(a, b)| {
                    zip(a, b).map(|(a, b)| a * b).sum::<$ty>()
                })?;
                race.add(peers::LANE_LOOP, near, both, |(a, b)| {
                    eight_lanes(a.len(), |i| a[i] * b[i])
                })?;
                race.add(peers::NDARRAY, near, both, |(a, b)| aview1(a).dot(&aview1(b)))?;
                #[cfg(feature = "faer")]
                race.add(peers::FAER, near, both, |(a, b)| faer_dot(a, b))?;
                distance_libraries!(race, near, both, $ty, $ty, Dot::dot);
                if let Ok(openblas) = &peers.openblas {
                    let dot = openblas.dot()?;
                    race.add(peers::OPENBLAS, near, both, move |(a, b)| dot(a, b))?;
                }
                if let Ok(algebraic) = &peers.algebraic {
                    let dot = algebraic.get("dot")?;
                    race.add(peers::ALGEBRAIC, near, both, move |(a, b)| dot(a, b))?;
                }
                pythons(race, peers, near, &inputs, ["a.dot(b)"; 2])
            }

            pub fn norm<'a>(
                race: &mut Race<'a>,
                peers: &'a Peers,
                inputs: [&'a Array<$ty>; 1],
            ) -> Result<()> {
                let xs = &**inputs[0];
                let near = Expect::dot(xs, xs).sqrt();
                let ours = &race.add(OURS, &near, xs, kernels::$module::norm)?;
                // SAFETY: there are no `Peers` without AVX2.
                race.add(peers::INTRINSICS, ours, xs, |xs| unsafe {
                    intrinsics::$module::norm(xs)
                })?;
                let plain = |xs: &[$ty]| xs.iter().map(|x| x * x).sum::<$ty>().sqrt();
                let near = &near.or_no_worse_than(plain(xs).into());
                race.add(peers::ITERATOR, near, xs, plain)?;
                race.add(peers::LANE_LOOP, near, xs, |xs| {
                    eight_lanes(xs.len(), |i| xs[i] * xs[i]).sqrt()
                })?;
                race.add(peers::NDARRAY, near, xs, |xs| aview1(xs).dot(&aview1(xs)).sqrt())?;
                #[cfg(feature = "faer")]
                race.add(peers::FAER, near, xs, |xs| {
                    faer::ColRef::from_slice(xs).squared_norm_l2().sqrt()
                })?;
                if let Ok(openblas) = &peers.openblas {
                    let dot = openblas.dot::<$ty>()?;
                    race.add(peers::OPENBLAS, near, xs, move |xs| dot(xs, xs).sqrt())?;
                }
                if let Ok(algebraic) = &peers.algebraic {
                    let norm = algebraic.get("norm")?;
                    race.add(peers::ALGEBRAIC, near, xs, move |xs| norm(xs, xs))?;
                }
                pythons(
                    race,
                    peers,
                    near,
                    &inputs,
                    ["torch.linalg.vector_norm(a)", "numpy.linalg.norm(a)"],
                )
            }

            #[cfg(feature = "faer")]
            fn faer_dot(a: &[$ty], b: &[$ty]) -> $ty {
                let (a, b) = (faer::RowRef::from_slice(a), faer::ColRef::from_slice(b));
                faer::linalg::matmul::dot::inner_prod(a, faer::Conj::No, b, faer::Conj::No)
            }
        }
    };
}

float_jobs!(single, f32);
float_jobs!(double, f64);

fn squared_distance<'a>(race: &mut Race<'a>, _: &Peers, [a, b]: [&'a Array<f32>; 2]) -> Result<()> {
    let both = (&**a, &**b);
    let near = Expect::terms(f32::UNIT, zip(both.0, both.1).map(|(a, b)| f64::from(a - b).powi(2)));
    race.add(OURS, &near, both, |(a, b)| kernels::squared_distance(a, b))?;
    let plain = |(a, b): (&[f32], &[f32])| zip(a, b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>();
    let near = &near.or_no_worse_than(plain(both).into());
    race.add(peers::ITERATOR, near, both, plain)?;
    distance_libraries!(race, near, both, f32, f32, Euclidean::sqeuclidean);
    Ok(())
}

macro_rules! half_dot {
    ($name:ident, $ty:ident) => {
        fn $name<'a>(race: &mut Race<'a>, _: &Peers, [a, b]: [&'a Array<$ty>; 2]) -> Result<()> {
            let both = (&**a, &**b);
            let near = &Expect::dot(a, b);
            race.add(OURS, near, both, |(a, b)| kernels::$name(a, b))?;
            race.add(peers::ITERATOR, near, both, |(a, b)| {
                zip(a, b).map(|(a, b)| a.to_f32() * b.to_f32()).sum::<f32>()
            })?;
            distance_libraries!(race, near, both, simsimd::$ty, numkong::$ty, Dot::dot);
            Ok(())
        }
    };
}

half_dot!(f16_dot, f16);
half_dot!(bf16_dot, bf16);

/// Our time, and each peer's divided by it.
pub fn table(outcomes: &[Outcome]) -> String {
    let cases = CASES.map(case_name);
    let mut rows = Vec::new();
    for job in FLOAT_JOBS.into_iter().chain(DISTANCE_JOBS) {
        let of_job = || outcomes.iter().filter(|outcome| outcome.job == job);
        for (name, _) in of_job().next().into_iter().flat_map(|outcome| &outcome.times.0) {
            let cell = |case: &String| {
                let times = &of_job().find(|outcome| outcome.case == *case)?.times;
                let (ours, ratio) = (times.of(OURS)?, times.of(name)? / times.of(OURS)?);
                Some(match report::figure(ratio) {
                    _ if name == OURS => report::duration(ours).replace(' ', "\u{a0}"),
                    figure if ratio < 1.0 => format!("**{figure}**"),
                    figure => figure,
                })
            };
            let labels = [if name == OURS { job } else { "" }, name].map(str::to_owned);
            rows.push(
                labels
                    .into_iter()
                    .chain(cases.iter().map(|case| cell(case).unwrap_or_default()))
                    .collect(),
            );
        }
    }
    let head: Vec<_> =
        ["Job", "Candidate"].into_iter().chain(cases.iter().map(|case| &**case)).collect();
    report::table(&head, 2, rows)
}
