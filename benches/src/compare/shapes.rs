//! The shapes on which a kernel could lose to the loop that it replaces: short inputs, short rows,
//! columns, other axes, and streams of single values.

use std::hint::black_box;
use std::iter::zip;

use anyhow::Result;
use reduce_runtime::Batch;
use reduce_runtime::compat::{Numpy, Torch};

use super::Comparison;
use crate::data::{Array, Element};
use crate::expect::Expect;
use crate::kernels::{inline_dot, single};
use crate::peers::python::{Call, Library};
use crate::peers::{ITERATOR, OPENBLAS, loops};
use crate::race::{OURS, Race, time};

pub const SHORT_DOT: &str = "short dot";
pub const ROWS: &str = "row dots";
pub const COLUMNS: &str = "column sums";
pub const AXES: [&str; 2] = ["torch-2.11 axis", "numpy-2.3 axis"];
pub const SHORT_EXACT: &str = "short exact sum";
pub const SINGLE_VALUES: &str = "stream of single values";

pub fn run(comparison: &Comparison) -> Result<()> {
    short_dots(comparison)?;
    rows(comparison)?;
    columns(comparison)?;
    axes(comparison)?;
    short_exact_sums(comparison)?;
    single_values(comparison)
}

fn name(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×")
}

fn short_dots(comparison: &Comparison) -> Result<()> {
    [2, 3, 4, 5, 7, 8, 9, 13, 16, 20, 32].into_iter().try_for_each(|len| {
        comparison.case(SHORT_DOT, &name(&[len]), || {
            let both = (&*Array::normal(len, 0)?, &*Array::normal(len, 1)?);
            let (mut race, near) = (Race::default(), Expect::dot(both.0, both.1));
            race.add(
                OURS,
                &near,
                both,
                #[inline(always)]
                |(a, b)| inline_dot(a, b),
            )?;
            race.add(
                ITERATOR,
                &near,
                both,
                #[inline(always)]
                |(a, b)| loops::dot(a, b),
            )?;
            race.run(comparison.mode)
        })
    })
}

fn rows(comparison: &Comparison) -> Result<()> {
    let in_cache = [3, 7, 12, 20, 32, 50, 100, 300].map(|width| [60_000 / width, width]);
    in_cache.into_iter().chain([[20_000, 768]]).try_for_each(|shape @ [height, width]| {
        comparison.case(ROWS, &name(&shape), || {
            let height = comparison.mode.len(height * width) / width;
            let (matrix, query) = (&*Array::normal(height * width, 0)?, &*Array::normal(width, 1)?);
            let products = |row| zip(row, query).map(|(&a, &b): (&f32, _)| f64::from(a * b));
            let near = Expect::batch(f32::UNIT, matrix.chunks(width).map(products));
            let mut race = Race::default();
            race.add_batch(OURS, &near, height, |out| {
                single::dot::each(Batch::rows(matrix, black_box(width)), query, out);
            })?;
            race.add_batch(ITERATOR, &near, height, |out| {
                let rows = matrix.chunks_exact(black_box(width));
                zip(out, rows).for_each(|(out, row)| *out = loops::dot(row, query));
            })?;
            if let Ok(openblas) = &comparison.peers.openblas {
                let sgemv = openblas.sgemv()?;
                race.add_batch(OPENBLAS, &near, height, move |out| sgemv(matrix, query, out))?;
            }
            race.run(comparison.mode)
        })
    })
}

/// The sums along the middle axis, in any order.
fn expect_axis(xs: &[f32], [_, axis, inner]: [usize; 3]) -> Expect {
    let columns = xs.chunks(axis * inner).flat_map(|matrix| {
        (0..inner).map(move |j| matrix[j..].iter().step_by(inner).map(|&x| f64::from(x)))
    });
    Expect::batch(f32::UNIT, columns)
}

fn columns(comparison: &Comparison) -> Result<()> {
    let in_cache = [[12, 60], [65, 500], [150, 300], [1000, 64], [100_000, 3]];
    let tall = [[20_000, 500], [100_000, 128], [4096, 4096], [65_536, 512]];
    let wide = [[100, 100_000], [40, 100_000], [9, 500_000]];
    in_cache.into_iter().chain(tall).chain(wide).try_for_each(|shape @ [height, width]| {
        comparison.case(COLUMNS, &name(&shape), || {
            let width = (comparison.mode.len(height * width) / height).max(2);
            let matrix = &*Array::normal(height * width, 0)?;
            let (mut race, near) = (Race::default(), expect_axis(matrix, [1, height, width]));
            race.add_batch(OURS, &near, width, |out| {
                single::sum::each(Batch::columns(matrix, out.len()), out);
            })?;
            race.add_batch("row to row", &near, width, |out| loops::add_rows(matrix, out))?;
            race.run(comparison.mode)
        })
    })
}

fn axes(comparison: &Comparison) -> Result<()> {
    let shapes = [
        [1 << 20, 2, 2],
        [195_340, 20, 3],
        [8192, 8, 64],
        [2000, 40, 50],
        [200, 4096, 5],
        [1 << 20, 3, 1],
        [8000, 500, 1],
        [1, 8000, 500],
        [1, 9, 500_000],
    ];
    // `compat` would use every thread, and the libraries get one.
    let pool = &rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    for (job, library) in zip(AXES, [Library::Torch, Library::Numpy]) {
        for shape @ [outer, axis, inner] in shapes {
            comparison.case(job, &name(&shape), || {
                let outer = comparison.mode.len(outer * axis * inner).div_ceil(axis * inner);
                let shape = [outer, axis, inner];
                let array = Array::normal(outer * axis * inner, 0)?;
                let (xs, mut race) = (&*array, Race::default());
                let sum_axis = move |out: &mut [f32]| match library {
                    Library::Torch => Torch::V2_11.sum_axis(xs, shape, out),
                    Library::Numpy => Numpy::V2_3.sum_axis(xs, shape, out),
                };
                let mut out = vec![f32::NAN; outer * inner];
                sum_axis(&mut out);
                let answers = out.iter().copied().map(f64::from).collect();
                // As for the libraries, the time to hand over the work does not count.
                let ours =
                    race.add_burst(OURS, &expect_axis(xs, shape), answers, move |calls| {
                        Ok(pool.install(|| time(calls, || sum_axis(black_box(&mut out)))))
                    })?;
                let release: fn([u32; 2]) -> bool = match library {
                    Library::Torch => |release| release == [2, 11],
                    Library::Numpy => |release| release >= [2, 3],
                };
                if let Some(python) = comparison.peers.python(library, release) {
                    let expression = &format!("a.reshape({outer}, {axis}, {inner}).sum(1)");
                    let call = Call { library, expression, inputs: &[&array], width: None };
                    python.enter(&mut race, &ours, &call)?;
                }
                race.run(comparison.mode)
            })?;
        }
    }
    Ok(())
}

fn short_exact_sums(comparison: &Comparison) -> Result<()> {
    [10, 30, 100].into_iter().try_for_each(|len| {
        comparison.case(SHORT_EXACT, &name(&[len]), || {
            let (xs, mut race) = (&*Array::normal(len, 0)?, Race::default());
            race.add(OURS, &Expect::sum(xs), xs, single::exact_sum)?;
            race.add(ITERATOR, &Expect::sum(xs), xs, |xs| xs.iter().sum::<f32>())?;
            race.run(comparison.mode)
        })
    })
}

fn single_values(comparison: &Comparison) -> Result<()> {
    [1000, 10_000].into_iter().try_for_each(|len| {
        comparison.case(SINGLE_VALUES, &name(&[len]), || {
            let (xs, mut race) = (&*Array::normal(len, 0)?, Race::default());
            race.add(OURS, &Expect::bits([single::sum(xs).into()]), xs, |xs| {
                let mut stream = single::sum::stream();
                xs.iter().for_each(|&x| stream.push(&[x]));
                stream.finish()
            })?;
            race.add(ITERATOR, &Expect::sum(xs), xs, |xs| xs.iter().sum::<f32>())?;
            race.run(comparison.mode)
        })
    })
}
