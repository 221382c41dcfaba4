//! However they are written, equal sequences of terms have equal bits.
//!
//! Each form in `products.rs` and `values.rs` is built under several contracts, and compared with
//! the evaluator on every backend. `sequences.rs` says which terms a loop or a fold has.

#[macro_use]
mod products;
#[macro_use]
mod values;
mod arrays;
mod folds;
mod lengths;
mod operations;
mod picks;
mod sequences;
#[path = "../support/mod.rs"]
mod support;
mod types;
mod widening;

use reduce_contract::{Contract, Float, Reduction};
use reduce_runtime::Backend;
use support::{KINDS, expected, plan, rng};

type Form = fn(Backend, &[f32], &[f32]) -> f32;

/// Around a buffer of the general route, a block, and a chunk.
const LONG: [usize; 6] = [130, 1023, 1024, 1025, 1700, 4200];

/// Compares each form with the sum of the products of its inputs, which it may have `rounded`.
fn check(contract: Contract, rounded: bool, forms: &[(&str, Form)]) {
    let mut rng = rng(11);
    let odd_kinds = KINDS.into_iter().flat_map(|kind| [(20, kind), (70, kind)]);
    for (len, kind) in (0..35).chain(LONG).map(|len| (len, KINDS[1])).chain(odd_kinds) {
        let [a, b] = [(); 2].map(|()| support::values::<f32>(kind, len, &mut rng));
        let want = if rounded {
            let terms: Vec<_> = a.iter().zip(&b).map(|(a, b)| a * b).collect();
            expected(&plan(contract, &Reduction::sum(Float::F32)), &terms, None)
        } else {
            expected(&plan(contract, &Reduction::dot(Float::F32)), &a, Some(&b))
        };
        for (backend, (name, form)) in
            Backend::available().flat_map(|backend| forms.iter().map(move |form| (backend, form)))
        {
            let got = u64::from(form(backend, &a, &b).to_bits());
            assert_eq!(got, want, "{name} on {backend}, {len} {kind:?}");
        }
    }
}

/// Builds the functions under `$keys`, with a test of them.
macro_rules! forms {
    ($module:ident $keys:tt, rounded: $rounded:literal; $(fn $name:ident($a:ident, $b:ident) $body:block)*) => {
        #[reduce_runtime::reduction $keys]
        #[allow(clippy::needless_range_loop, clippy::assign_op_pattern, reason = "these are the forms")]
        mod $module {
            use super::*;

            $(fn $name($a: &[f32], $b: &[f32]) -> f32 $body)*

            #[test]
            fn have_the_bits_of_the_evaluator() {
                let contracts = [$($name::CONTRACT),*];
                crate::check(contracts[0], $rounded, &[$((stringify!($name), $name::on)),*]);
            }
        }
    };
}

macro_rules! contracts {
    ($($name:ident $keys:tt)*) => {$(
        mod $name {
            use std::convert::identity;

            use ndarray::{Array1, Zip, aview1, s};
            use num_traits::Float;
            use rayon::prelude::*;

            products!($keys);
            values!($keys);
        }
    )*};
}

contracts! {
    fused(lanes = 8, contraction = "fma", tail = "lanes")
}

// Each contract takes the compiler about ten seconds.
#[cfg(feature = "slow")]
contracts! {
    default()
    cascade(preset = "torch-2.16")
    split(preset = "numpy-2.3")
    exact(summation = "exact")
    widened(lanes = 4, acc = f64, widen = "input")
}

#[test]
fn what_a_map_makes_of_no_element_is_one() {
    #[reduce_runtime::reduction(summation = "exact", contraction = "fma")]
    fn squares(xs: &[f32], k: f32) -> [f32; 4] {
        [
            xs.iter().map(|x| x * x).sum(),
            xs.iter().map(|_| k).map(|x| x * x).sum(),
            xs.iter().map(|_| (k, k)).map(|(x, y)| x * y).sum(),
            xs.iter().map(|_| k * k).sum(),
        ]
    }
    // Its square is a tie, which rounds down.
    let k = 1.0 + 2f32.powi(-12);
    let (fused, rounded) = ((3.0 * f64::from(k) * f64::from(k)) as f32, 3.0 * (k * k));
    assert_ne!(fused, rounded);
    assert_eq!(squares(&[k; 3], k), [fused, fused, fused, rounded]);
}
