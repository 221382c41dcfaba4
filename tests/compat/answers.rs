//! Compares `compat` with a file of answers from scripts/record.py.

use std::fs;
use std::path::Path;

use half::{bf16, f16};
use reduce_runtime::compat::{Numpy, NumpyElement, Torch};
use reduce_runtime::reduction;
use safetensors::SafeTensors;

use crate::inputs::{Format, generate, mix, random_words};

/// What should give the answers.
#[derive(Clone, Copy)]
pub enum Subject {
    /// At each case's number of threads.
    Torch(Torch),
    /// At its own number of threads.
    TorchAsItIs(Torch),
    /// The calls along rows, with `var`, `std` and `prod`, at each case's number of threads.
    Layers(Torch),
    Numpy(Numpy),
    Python,
}

#[derive(Default)]
pub struct Tally {
    pub calls: usize,
    pub results: usize,
    /// Each starts with its case, and so with its type.
    pub mismatches: Vec<String>,
}

struct Case<'a> {
    folder: &'a Path,
    kind: &'a str,
    shape: [usize; 3],
    threads: usize,
}

/// The name of each call, and the bits of its results.
type Calls = Vec<(&'static str, Vec<u64>)>;

pub fn compare(subject: Subject, path: &Path) -> Tally {
    let text = fs::read_to_string(path).unwrap_or_else(|e| panic!("{}: {e}", path.display()));
    let mut tally = Tally::default();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let words: Vec<_> = line.split(' ').collect();
        let (name, answers) = words.split_at(6);
        let [outer, axis, inner, threads] = [2, 3, 4, 5].map(|at| name[at].parse().unwrap());
        let folder = path.parent().unwrap();
        let case = Case { folder, kind: name[1], shape: [outer, axis, inner], threads };

        let calls = case.calls(subject, name[0]);
        assert_eq!(calls.len(), answers.len(), "{line}");
        for ((call, bits), recorded) in calls.iter().zip(answers) {
            tally.calls += 1;
            tally.results += bits.len();
            let ours = format!("{:x}", answer(bits));
            if ours != *recorded {
                tally
                    .mismatches
                    .push(format!("{}: {call} is {ours}, not {recorded}", name.join(" ")));
            }
        }
    }
    assert!(tally.results > 0, "{} has no answers", path.display());
    tally
}

/// The bits of one result, or a digest of any other number.
fn answer(results: &[u64]) -> u64 {
    if let [bits] = results {
        return *bits;
    }
    let mixed = results.iter().zip(random_words(0)).map(|(bits, word)| mix(bits ^ word));
    mixed.fold(0, u64::wrapping_add) >> 32
}

/// Makes the calls of `$library`: those along an axis, and for a vector also the others.
macro_rules! calls {
    ($case:ident, $library:ident: $($along:ident),*; $($whole:ident),*) => {{
        let (xs, [outer, _, inner]) = ($case.input::<T>(), $case.shape);
        let mut out = vec![T::default(); outer * inner];
        let mut calls = Calls::new();
        $(
            $library.$along(&xs, $case.shape, &mut out);
            calls.push((stringify!($along), out.iter().map(|x| x.bits()).collect()));
        )*
        if out.len() == 1 {
            $(calls.push((stringify!($whole), vec![$library.$whole(&xs).bits()]));)*
        }
        calls
    }};
}

#[reduction(preset = "python-3.12")]
fn python_sum(xs: &[f64]) -> f64 {
    xs.iter().sum()
}

impl Case<'_> {
    fn calls(&self, subject: Subject, format: &str) -> Calls {
        match (subject, format) {
            (Subject::Torch(torch), _) => {
                self.calls(Subject::TorchAsItIs(torch.threads(self.threads)), format)
            }
            (Subject::TorchAsItIs(torch), "f32") => self.torch::<f32>(torch),
            (Subject::TorchAsItIs(torch), "f64") => self.torch::<f64>(torch),
            (Subject::TorchAsItIs(torch), "bf16") => self.torch::<bf16>(torch),
            (Subject::TorchAsItIs(torch), "f16") => self.torch::<f16>(torch),
            (Subject::Layers(torch), "f32") => self.layers::<f32>(torch),
            (Subject::Layers(torch), "f64") => self.layers::<f64>(torch),
            (Subject::Layers(torch), "bf16") => self.layers::<bf16>(torch),
            (Subject::Layers(torch), "f16") => self.layers::<f16>(torch),
            (Subject::Numpy(numpy), "f32") => self.numpy::<f32>(numpy),
            (Subject::Numpy(numpy), "f64") => self.numpy::<f64>(numpy),
            (Subject::Numpy(numpy), "f16") => self.numpy::<f16>(numpy),
            (Subject::Python, "f64") => self.python(),
            _ => panic!("no calls for {format}"),
        }
    }

    fn torch<T: Format>(&self, torch: Torch) -> Calls {
        calls!(self, torch: sum_axis, mean_axis, norm_axis; sum, nansum, mean, norm, l1_norm)
    }

    fn layers<T: Format>(&self, torch: Torch) -> Calls {
        let (torch, xs, width) = (torch.threads(self.threads), &self.input::<T>(), self.shape[1]);
        let parameters = generate::<T>("mild", [2, 1, width]);
        let (weight, bias) = (Some(&parameters[..width]), Some(&parameters[width..]));
        let rows = |call: &dyn Fn(&mut [T])| {
            let mut out = vec![T::exactly(7.0); xs.len()];
            call(&mut out);
            out.into_iter().map(T::bits).collect()
        };
        let layer_norm = |weight, bias, eps: f64| {
            rows(&|out| torch.layer_norm(xs, width, weight, bias, eps, out))
        };
        vec![
            ("softmax", rows(&|out| torch.softmax(xs, width, out))),
            ("log_softmax", rows(&|out| torch.log_softmax(xs, width, out))),
            ("cumsum", rows(&|out| torch.cumsum(xs, width, out))),
            ("layer_norm with weight and bias", layer_norm(weight, bias, 1e-5)),
            ("layer_norm with weight", layer_norm(weight, None, 1e-12)),
            ("layer_norm with bias", layer_norm(None, bias, 1e-5)),
            ("layer_norm", layer_norm(None, None, 0.0)),
            ("rms_norm with weight", rows(&|out| torch.rms_norm(xs, width, weight, 1e-6, out))),
            ("rms_norm", rows(&|out| torch.rms_norm(xs, width, None, 0.0, out))),
            ("var", vec![torch.var(xs).bits()]),
            ("std", vec![torch.std(xs).bits()]),
            ("prod", vec![torch.prod(xs).bits()]),
        ]
    }

    fn numpy<T: Format + NumpyElement>(&self, numpy: Numpy) -> Calls {
        calls!(self, numpy: sum_axis, mean_axis, norm_axis; sum, nansum, mean, var, std)
    }

    fn python(&self) -> Calls {
        let (xs, [rows, len, _]) = (self.input(), self.shape);
        vec![("sum", (0..rows).map(|row| python_sum(&xs[row * len..][..len]).to_bits()).collect())]
    }

    fn input<T: Format>(&self) -> Vec<T> {
        if self.kind != "table" {
            return generate(self.kind, self.shape);
        }
        let file = fs::read(self.folder.join("minilm.safetensors")).unwrap();
        let table = SafeTensors::deserialize(&file).unwrap().tensor("embeddings").unwrap();
        let ([_, used, 1] | [_, _, used]) = self.shape;
        let rows = table.data().as_chunks().0.chunks(table.shape()[1]);
        rows.flat_map(|row| &row[..used]).map(|&x| T::exactly(f32::from_le_bytes(x))).collect()
    }
}
