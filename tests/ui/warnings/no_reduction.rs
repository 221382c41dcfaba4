//! What is no reduction runs as written, with a warning. Here those are made errors.

#![deny(deprecated)]

use rayon::prelude::*;
use reduce_runtime::reduction;

struct Totals {
    by_key: Vec<f64>,
    all: f64,
}

struct Halves {
    all: Vec<half::f16>,
    sum: half::f16,
}

fn weight(totals: &Totals) -> f64 {
    totals.by_key[0]
}

fn log_add(a: f32, b: f32) -> f32 {
    a.max(b)
}

macro_rules! show {
    ($value:expr) => {
        $value
    };
}

#[reduction(companion = false)]
mod kernels {
    use super::*;

    pub fn recurrence(xs: &[f32]) -> f32 {
        let mut mean = 0.0;
        for x in xs {
            mean += (x - mean) / 2.0;
        }
        mean
    }

    pub fn folded_recurrence(xs: &[f32]) -> f32 {
        xs.iter().fold(0.0, |mean, x| 0.9 * mean + x)
    }

    pub fn own_function(xs: &[f32]) -> f32 {
        xs.iter().copied().fold(0.0, log_add)
    }

    pub fn scan(xs: &[f32]) -> Vec<f32> {
        let step = xs.iter().scan(0.0, |total, x| {
            *total += x;
            Some(*total)
        });
        step.collect()
    }

    pub fn by_key(totals: &mut Totals, keys: &[usize], xs: &[f64]) {
        for (&key, x) in keys.iter().zip(xs) {
            totals.by_key[key] += x;
        }
    }

    pub unsafe fn behind_a_pointer(xs: &[f32], out: *mut f32) {
        for x in xs {
            unsafe { *out += x };
        }
    }

    pub fn stored_closure(xs: &[f32]) -> f32 {
        let mut total = 0.0;
        let add = |x: &f32| total += x;
        xs.iter().for_each(add);
        total
    }

    pub fn threads(xs: &[f32]) -> f32 {
        xs.par_iter().copied().reduce(|| 0.0, |a, b| a + b)
    }

    pub fn another_library(xs: ndarray::ArrayView1<f32>) -> f32 {
        xs.dot(&xs)
    }

    pub fn by_timing(xs: &[f32]) -> f32 {
        xs.iter().par_bridge().sum()
    }

    pub fn whole_arrays(rows: ndarray::ArrayView2<f32>) -> ndarray::Array1<f32> {
        let mut total = ndarray::Array1::zeros(rows.ncols());
        for row in rows.rows() {
            total += &row;
        }
        total
    }

    pub fn into_an_array(rows: ndarray::ArrayView2<f32>, total: &mut ndarray::Array1<f32>) {
        for row in rows.rows() {
            total.scaled_add(0.5, &row);
        }
    }

    pub fn beside_its_owner(totals: &mut Totals, xs: &[f64]) {
        for x in xs {
            totals.all += x * weight(totals);
        }
    }

    pub fn in_a_macro(xs: &[f32]) -> f32 {
        show!(xs.iter().sum::<f32>())
    }

    pub fn in_its_own_macro(xs: &[f32]) -> f32 {
        macro_rules! total {
            () => {
                xs.iter().sum::<f32>()
            };
        }
        total!()
    }

    pub fn twice_wrapped(xs: Vec<Result<Option<f64>, ()>>) -> Result<Option<f64>, ()> {
        xs.into_iter().sum::<Result<Option<f64>, _>>()
    }

    pub fn by_a_function(xs: &[f32], add: fn(f32, f32) -> f32) -> Option<f32> {
        xs.iter().copied().reduce(add)
    }

    pub fn fallible_threads(xs: &[Option<f32>]) -> Option<f32> {
        xs.par_iter().copied().try_reduce(|| 0.0, |a, b| Some(a + b))
    }

    pub fn hidden_halves(halves: &mut Halves) {
        for x in &halves.all {
            halves.sum += *x;
        }
    }

    pub fn in_a_cell(xs: &[f32], sum: &std::cell::Cell<f32>) {
        for x in xs {
            sum.update(|sum| sum + x);
        }
    }

    pub fn in_groups(groups: super::Groups) -> std::collections::HashMap<u8, f32> {
        groups.sum()
    }

    pub fn power_iteration(matrix: &[Vec<f64>]) -> Vec<f64> {
        let mut v = vec![1.0; matrix.len()];
        for _ in 0..100 {
            let next: Vec<f64> = matrix.iter().map(|row| row[0] * v[0]).collect();
            v = next.iter().map(|x| x / next[0]).collect();
        }
        v
    }
}

pub struct Groups;

impl Groups {
    fn sum(self) -> std::collections::HashMap<u8, f32> {
        Default::default()
    }
}

fn main() {}
