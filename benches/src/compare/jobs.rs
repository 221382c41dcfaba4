//! Jobs with one rival each: other libraries' orders, batches, threads and richer bodies.

use std::hint::black_box;

use anyhow::Result;
use reduce_runtime::{Backend, Batch};

use super::Comparison;
use crate::data::{Array, DRAM, Element, L2, halves};
use crate::expect::Expect;
use crate::kernels::{self, TAPS, single};
use crate::peers::python::{Call, Library};
use crate::peers::{self, loops};
use crate::race::{OURS, Race, Times};
use crate::read;
use crate::report::length;

pub const DISPATCH: &str = "dispatch";
pub const EIGHT_LANES: &str = "8-lane norm";
pub const ROW_NORMS: [&str; 2] = ["row norms in L2", "row norms from DRAM"];
pub const TORCH_SUMS: [&str; 2] = ["torch-2.11 sum", "torch-2.16 sum"];
pub const NUMPY_SUMS: [&str; 2] = ["numpy-1.26 sum", "numpy-2.3 sum"];
pub const CONVOLUTION: &str = "convolution";
pub const PAR: &str = "par";
pub const COSINE: &str = "cosine";
pub const SOFTMAX: &str = "softmax denominator";
pub const SCALING: &str = "ten times the size";

const PLANE_WIDTH: usize = 1920;
const PLANE: usize = PLANE_WIDTH * 1080;

pub fn run(comparison: &Comparison) -> Result<()> {
    dispatch(comparison)?;
    eight_lanes(comparison)?;
    row_norms(comparison)?;
    let (torch, numpy) = (Library::Torch, Library::Numpy);
    preset_sum(comparison, TORCH_SUMS[0], torch, |v| v == [2, 11], kernels::torch_2_11_sum)?;
    preset_sum(comparison, TORCH_SUMS[1], torch, |v| v == [2, 16], kernels::torch_2_16_sum)?;
    preset_sum(comparison, NUMPY_SUMS[0], numpy, |v| v < [2, 3], kernels::numpy_1_26_sum)?;
    preset_sum(comparison, NUMPY_SUMS[1], numpy, |v| v >= [2, 3], kernels::numpy_2_3_sum)?;
    convolution(comparison)?;
    par(comparison)?;
    aliased_inputs(comparison)?;
    cosine(comparison)?;
    softmax(comparison)?;
    scaling(comparison)
}

fn dispatch(comparison: &Comparison) -> Result<()> {
    comparison.case(DISPATCH, "64", || {
        let (xs, backend) = (&*Array::normal(64, 0)?, Backend::best());
        let mut race = Race::default();
        let ours = race.add(OURS, &Expect::sum(xs), xs, single::sum)?;
        race.add("`on`", &ours, xs, |xs| single::sum::on(backend, xs))?;
        race.run(comparison.mode)
    })
}

fn eight_lanes(comparison: &Comparison) -> Result<()> {
    [768, 1001, 4096, L2].into_iter().try_for_each(|len| {
        comparison.case(EIGHT_LANES, &length(len), || {
            let xs = &*Array::normal(len, 0)?;
            let mut race = Race::default();
            let ours = race.add(OURS, &Expect::dot(xs, xs).sqrt(), xs, kernels::eight_lane_norm)?;
            race.add(peers::LANE_LOOP, &ours, xs, loops::eight_lane_norm)?;
            race.run(comparison.mode)
        })
    })
}

fn enter_row_norms<'a>(
    race: &mut Race<'a>,
    name: &str,
    matrix: &'a [f32],
    width: usize,
) -> Result<Expect> {
    let squares = matrix.chunks(width).map(|row| row.iter().map(|&x| f64::from(x).powi(2)));
    race.add_batch(
        name,
        &Expect::batch(f32::UNIT, squares).sqrt(),
        matrix.len() / width,
        move |out| {
            kernels::torch_2_11_norm::each(Batch::rows(matrix, black_box(width)), out);
        },
    )
}

fn row_norms(comparison: &Comparison) -> Result<()> {
    for (job, len) in ROW_NORMS.into_iter().zip([L2, DRAM]) {
        for width in [16, 100, 384, 4096] {
            comparison.case(job, &format!("width {width}"), || {
                let matrix = Array::normal(comparison.mode.len(len) / width * width, 0)?;
                let mut race = Race::default();
                let ours = enter_row_norms(&mut race, OURS, &matrix, width)?;
                let library = Library::Torch;
                if let Some(python) = comparison.peers.python(library, |v| v == [2, 11]) {
                    let expression = "torch.linalg.vector_norm(a, dim=1)";
                    let call = Call { library, expression, inputs: &[&matrix], width: Some(width) };
                    python.enter(&mut race, &ours, &call)?;
                }
                race.run(comparison.mode)
            })?;
        }
    }
    Ok(())
}

fn preset_sum(
    comparison: &Comparison,
    job: &str,
    library: Library,
    release: fn([u32; 2]) -> bool,
    sum: fn(&[f32]) -> f32,
) -> Result<()> {
    // Halving a length that is no power of two gives blocks of unequal length.
    [50_000, L2, 50_000_000, DRAM].into_iter().try_for_each(|len| {
        comparison.case(job, &length(len), || {
            let xs = Array::normal(comparison.mode.len(len), 0)?;
            let mut race = Race::default();
            let ours = race.add(OURS, &Expect::sum(&xs), &*xs, sum)?;
            let mut overhead = 0.0;
            if let Some(python) = comparison.peers.python(library, release) {
                if let Library::Torch = library {
                    overhead = python.overhead(library)?;
                }
                let call = Call { library, expression: "a.sum()", inputs: &[&xs], width: None };
                python.enter(&mut race, &ours, &call)?;
            }
            Ok(adjust_rival(race.run(comparison.mode)?, |time| time - overhead))
        })
    })
}

fn adjust_rival(mut times: Times, adjust: impl Fn(f64) -> f64) -> Times {
    for (_, time) in times.0.iter_mut().filter(|(name, _)| name != OURS) {
        *time = adjust(*time);
    }
    times
}

fn pixels(len: usize) -> Result<Array<f32>> {
    Array::new(len, 0, 0, |rng| 255.0 * rng.f64())
}

/// The bits of the scalar convolution, and their number.
fn expect_convolution(pixels: &[f32], step: usize) -> (Expect, usize) {
    let mut out = vec![0.0; pixels.len() - (TAPS.len() - 1) * step];
    loops::convolve(pixels, step, &TAPS, &mut out);
    (Expect::bits(out.iter().map(|&value| value.into())), out.len())
}

fn filter_across(pixels: &[f32], out: &mut [f32]) {
    let taps = black_box(&TAPS[..]);
    kernels::filter::each(Batch::windows(pixels, taps.len()), taps, out);
}

fn filter_down(pixels: &[f32], out: &mut [f32]) {
    let taps = black_box(&TAPS[..]);
    for (row, out) in out.chunks_mut(PLANE_WIDTH).enumerate() {
        let rows = &pixels[row * PLANE_WIDTH..][..taps.len() * PLANE_WIDTH];
        kernels::filter::each(Batch::columns(rows, PLANE_WIDTH), taps, out);
    }
}

fn convolution(comparison: &Comparison) -> Result<()> {
    type Filter = fn(&[f32], &mut [f32]);
    let cases = [("across", 1, filter_across as Filter), ("down", PLANE_WIDTH, filter_down)];
    cases.into_iter().try_for_each(|(case, step, filter)| {
        comparison.case(CONVOLUTION, case, || {
            let pixels = &*pixels(comparison.mode.len(PLANE).next_multiple_of(PLANE_WIDTH))?;
            let (bits, results) = expect_convolution(pixels, step);
            let mut race = Race::default();
            race.add_batch(OURS, &bits, results, |out| filter(pixels, out))?;
            race.add_batch("scalar loop", &bits, results, |out| {
                loops::convolve(pixels, black_box(step), black_box(&TAPS), out);
            })?;
            race.run(comparison.mode)
        })
    })
}

fn par(comparison: &Comparison) -> Result<()> {
    type Reduce = fn(&[f32]) -> f32;
    let cases: [(&str, Reduce, Reduce); 5] = [
        ("sum", single::sum, single::sum::par),
        (
            "dot",
            |xs| single::dot(halves(xs).0, halves(xs).1),
            |xs| single::dot::par(halves(xs).0, halves(xs).1),
        ),
        ("torch-2.16", kernels::torch_2_16_sum, kernels::torch_2_16_sum::par),
        ("numpy-1.26", kernels::numpy_1_26_sum, kernels::numpy_1_26_sum::par),
        ("numpy-2.3", kernels::numpy_2_3_sum, kernels::numpy_2_3_sum::par),
    ];
    cases.into_iter().try_for_each(|(case, plain, par)| {
        comparison.case(PAR, case, || {
            let xs = &*Array::normal(comparison.mode.len(2 * DRAM), 0)?;
            let pool = rayon::ThreadPoolBuilder::new().build()?;
            let mut race = Race::default();
            race.add(OURS, &Expect::bits([plain(xs).into()]), xs, |xs| pool.install(|| par(xs)))?;
            read::enter(&mut race, &pool, xs)?;
            race.run(comparison.mode)
        })
    })
}

/// In AMD's L1, addresses a multiple of 256 MiB apart evict each other.
fn aliased_inputs(comparison: &Comparison) -> Result<()> {
    comparison.case("dot of inputs", "256 MiB apart", || {
        let xs = &*Array::normal(comparison.mode.len(2 * DRAM) / 2 * 2, 0)?;
        let mut race = Race::default();
        for (name, both) in [(OURS, xs.split_at(xs.len() / 2)), ("a page further", halves(xs))] {
            race.add(name, &Expect::dot(both.0, both.1), both, |(a, b)| single::dot(a, b))?;
        }
        race.run(comparison.mode)
    })
}

fn cosine(comparison: &Comparison) -> Result<()> {
    comparison.case(COSINE, &length(DRAM), || {
        let len = comparison.mode.len(DRAM);
        let both = (&*Array::normal(len, 0)?, &*Array::normal(len, 1)?);
        let three_calls = |(a, b)| single::dot(a, b) / (single::norm(a) * single::norm(b));
        let bits = Expect::bits([three_calls(both).into()]);
        let mut race = Race::default();
        race.add(OURS, &bits, both, |(a, b)| kernels::cosine(a, b))?;
        race.add("three calls", &bits, both, three_calls)?;
        race.run(comparison.mode)
    })
}

fn softmax(comparison: &Comparison) -> Result<()> {
    [768, 4096, L2].into_iter().try_for_each(|len| {
        comparison.case(SOFTMAX, &length(len), || {
            let xs = &*Array::normal(len, 0)?;
            let max = xs.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            let near = Expect::terms(f32::UNIT, xs.iter().map(|x| f64::from(x - max).exp()));
            let mut race = Race::default();
            race.add(OURS, &near, xs, |xs| kernels::softmax_denominator(xs, max))?;
            race.add(peers::ITERATOR, &near, xs, |xs| {
                xs.iter().map(|x| (x - max).exp()).sum::<f32>()
            })?;
            race.run(comparison.mode)
        })
    })
}

/// Ours on an input, against ten times its time on a tenth of it.
fn scaling(comparison: &Comparison) -> Result<()> {
    const WIDTH: usize = 384;
    type Enter = for<'a> fn(&mut Race<'a>, &str, &'a [f32]) -> Result<Expect>;
    let cases: [(&str, usize, Enter); 4] = [
        ("row norms", DRAM / 2, |race, name, xs| enter_row_norms(race, name, xs, WIDTH)),
        ("convolution", PLANE, |race, name, xs| {
            let (bits, results) = expect_convolution(xs, 1);
            race.add_batch(name, &bits, results, |out| filter_across(xs, out))
        }),
        ("par", DRAM / 2, |race, name, xs| {
            race.add(name, &Expect::bits([single::sum(xs).into()]), xs, single::sum::par)
        }),
        ("stream", DRAM / 2, |race, name, xs| {
            race.add(name, &Expect::bits([single::sum(xs).into()]), xs, |xs| {
                let mut stream = single::sum::stream();
                xs.chunks(100_000).for_each(|piece| stream.push(piece));
                stream.finish()
            })
        }),
    ];
    cases.into_iter().try_for_each(|(case, tenth, enter)| {
        comparison.case(SCALING, case, || {
            let tenth = comparison.mode.len(tenth) / WIDTH * WIDTH;
            let xs = Array::normal(10 * tenth, 0)?;
            let mut race = Race::default();
            enter(&mut race, OURS, &xs)?;
            enter(&mut race, "a tenth", &xs[..tenth])?;
            Ok(adjust_rival(race.run(comparison.mode)?, |time| 10.0 * time))
        })
    })
}
