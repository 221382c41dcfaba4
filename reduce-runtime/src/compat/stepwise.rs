//! Running sums and products that round to 16 bits at every step, which no contract does.

use super::element::Stored;
use super::elementwise::update;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, Vector};

/// Adds each row of `matrix` to `sums`, which is as long as a row.
pub fn add_rows<T: Stored>(matrix: &[T], sums: &mut [T]) {
    dispatch(Backend::best(), Rows::<T, false> { matrix, totals: sums });
}

/// Multiplies `products` by each row of `matrix`.
pub fn multiply_rows<T: Stored>(matrix: &[T], products: &mut [T]) {
    dispatch(Backend::best(), Rows::<T, true> { matrix, totals: products });
}

struct Rows<'a, T, const MULTIPLY: bool> {
    matrix: &'a [T],
    totals: &'a mut [T],
}

impl<T: Stored, const MULTIPLY: bool> Task for Rows<'_, T, MULTIPLY> {
    type Output = ();

    fn run<I: Isa>(self, isa: I) {
        let Self { matrix, totals } = self;
        isa.enter(
            #[inline(always)]
            move || {
                for row in matrix.chunks_exact(totals.len()) {
                    update(
                        isa,
                        totals,
                        #[inline(always)]
                        |at, total| match MULTIPLY {
                            true => total.mul(at.load(row)),
                            false => total.add(at.load(row)),
                        },
                    );
                }
            },
        );
    }
}
