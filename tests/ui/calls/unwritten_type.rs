//! Where the macro has to assume a type, the compiler checks it.

use reduce_runtime::reduction;

struct Layer {
    data: Vec<half::f16>,
    total: f32,
}

#[reduction]
impl Layer {
    fn sum(&self) -> f32 {
        self.data.iter().map(|x| x.to_f32()).sum()
    }

    fn add(&mut self, xs: &[f32]) {
        for x in xs {
            self.total += x;
        }
    }
}

type Real = f32;

#[reduction]
fn aliased(xs: &[f32]) -> f32 {
    xs.iter().sum::<Real>() / xs.iter().copied().fold(1.0, f32::max)
}

#[reduction]
fn no_slice(xs: &std::collections::VecDeque<f32>) -> f32 {
    xs.iter().sum()
}

#[reduction]
fn hidden_chain(xs: &[f32], squares: fn(&[f32]) -> std::vec::IntoIter<f32>) -> f32 {
    let total: f32 = squares(xs).sum();
    total / xs.iter().sum::<f32>()
}

fn main() {}
