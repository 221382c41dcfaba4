//! Softmax and layer norm with PyTorch's bits, against PyTorch.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, Result};
use half::f16;
use reduce_runtime::compat::{self, Torch};

use super::Comparison;
use crate::data::{Array, Element, L2};
use crate::expect::Expect;
use crate::peers::python::{Call, Library, Python};
use crate::race::{Mode, OURS, Race, Times};

pub const JOBS: [&str; 6] = [
    "f32 softmax rows",
    "f32 layer norm",
    "f64 softmax rows",
    "f64 layer norm",
    "f16 softmax rows",
    "f16 layer norm",
];
const WIDTHS: [usize; 6] = [64, 100, 384, 768, 1024, 4096];
const TORCH: &str = Library::Torch.name();

/// Takes a matrix, its weight and bias, and the output.
type Ours<T> = fn(Torch, &[T], [&[T]; 2], &mut [T]);

/// Our call, and the same in Python.
struct Layer<T> {
    ours: Ours<T>,
    expression: &'static str,
}

pub fn run(comparison: &Comparison) -> Result<()> {
    both::<f32>(comparison, &JOBS[..2])?;
    both::<f64>(comparison, &JOBS[2..4])?;
    both::<f16>(comparison, &JOBS[4..])
}

fn both<T: Element + compat::Element>(comparison: &Comparison, jobs: &[&str]) -> Result<()> {
    let softmax = Layer::<T> {
        ours: |torch, xs, [weight, _], out| torch.softmax(xs, weight.len(), out),
        expression: "a.softmax(1).ravel()",
    };
    let layer_norm = Layer::<T> {
        ours: |torch, xs, [weight, bias], out| {
            torch.layer_norm(xs, weight.len(), Some(weight), Some(bias), 1e-5, out);
        },
        expression: "torch.layer_norm(a, a.shape[1:], b[0], b[1], 1e-5).ravel()",
    };
    for (job, layer) in jobs.iter().zip([softmax, layer_norm]) {
        for width in WIDTHS {
            comparison.case(job, &width.to_string(), || layer.race(comparison, width))?;
        }
    }
    Ok(())
}

impl<T: Element + compat::Element> Layer<T> {
    /// On a matrix that is too small for our side to use a second thread.
    fn race(&self, comparison: &Comparison, width: usize) -> Result<Times> {
        let python = comparison.peers.python(Library::Torch, |release| release >= [2, 11]);
        let description = python.map(|python| python.describe(Library::Torch)).transpose()?;
        let is_avx512 = description.flatten().is_some_and(|text| text.contains("`AVX512`"));
        let torch = if is_avx512 { Torch::V2_16.avx512() } else { Torch::V2_16 };

        let xs = Array::<T>::normal(L2 / width * width, 0)?;
        let parameters = Array::<T>::normal(2 * width, 1)?;
        let call = |out: &mut [T]| (self.ours)(torch, &xs, parameters.split_at(width).into(), out);
        // PyTorch's own output starts on a cache line.
        let mut buffer = vec![T::zeroed(); xs.len() + 64];
        let start = buffer.as_ptr().align_offset(64);
        let out = &mut buffer[start..][..xs.len()];
        call(out);
        let answers: Vec<f64> = out.iter().map(|&x| x.into()).collect();

        let mut race = Race::default();
        let ours = race.add_burst(OURS, &Expect::bits(answers.clone()), answers, |calls| {
            let start = Instant::now();
            (0..calls).for_each(|_| call(black_box(out)));
            Ok(start.elapsed())
        })?;
        let Some(python) = python else { return race.run(comparison.mode) };
        let overhead = self.overhead(python, comparison.mode)?;
        python.enter(&mut race, &ours, &self.call(&[&xs, &parameters], width))?;
        let mut times = race.run(comparison.mode)?;
        times
            .0
            .iter_mut()
            .filter(|(name, _)| name == TORCH)
            .for_each(|(_, time)| *time -= overhead);
        Ok(times)
    }

    /// The seconds that the expression takes on one element.
    fn overhead(&self, python: &Python, mode: Mode) -> Result<f64> {
        let (one, parameters) = (Array::<T>::normal(1, 0)?, Array::<T>::normal(2, 1)?);
        let mut race = Race::default();
        python.enter(&mut race, &Expect::anything(), &self.call(&[&one, &parameters], 1))?;
        race.run(mode)?.of(TORCH).context("the call was not timed")
    }

    fn call<'a>(&self, inputs: &'a [&'a Array<T>], width: usize) -> Call<'a, T> {
        Call { library: Library::Torch, expression: self.expression, inputs, width: Some(width) }
    }
}
