//! Exact sums. A thread adds the mantissas of its terms to integer bins, each for 16 exponents, and
//! the host adds the bins of all parts to the accumulator that the CPU's kernels have.

use reduce_runtime::expansion::device::{Accumulator, ExactSum, Primitive, Routine};

/// The most terms in a part. Each adds less than 2^41 to a bin.
pub const MAX_PART: u64 = 1 << 20;

/// The rows of one sum: its bins, and then one that counts zeros and infinities.
pub struct Bins<'a> {
    pub sum: &'a ExactSum,
    pub float: Primitive,
    /// The index of its first factor in the terms.
    pub field: usize,
    pub first_row: usize,
    pub count: usize,
    /// The exponent of the lowest bit of the first bin.
    pub unit: i32,
}

impl<'a> Bins<'a> {
    pub fn of(sums: &'a [ExactSum], term: &Routine) -> Vec<Self> {
        let (mut field, mut first_row) = (0, 0);
        let bins = |sum: &'a ExactSum| {
            let float = term.instructions[term.results[field]].ty;
            // The highest piece of a mantissa lies so many places above the biased exponent.
            let (top, unit) = match (float, sum.factors) {
                (Primitive::F32, 1) => (255, -150),
                (Primitive::F32, _) => (2 * 255 + 24, -300),
                (_, 1) => (2047 + 48, -1075),
                _ => (2 * 2047 + 54 + 48, -2150),
            };
            let bins = Self { sum, float, field, first_row, count: top / 16 + 1, unit };
            (field, first_row) = (field + sum.factors, first_row + bins.count + 1);
            bins
        };
        sums.iter().map(bins).collect()
    }

    /// The rows of all `sums`.
    pub fn rows_of(sums: &[ExactSum], term: &Routine) -> usize {
        Bins::of(sums, term).iter().map(|bins| bins.count + 1).sum()
    }

    /// The result, given the rows of each part.
    pub fn finish<'w>(&self, parts: impl Iterator<Item = &'w [u64]>) -> f64 {
        let mut total = Accumulator::new(self.sum.init);
        for rows in parts.map(|part| &part[self.first_row..]) {
            for (&bin, exponent) in rows[..self.count].iter().zip((self.unit..).step_by(16)) {
                if bin != 0 {
                    total.add_scaled(bin.cast_signed(), exponent);
                }
            }
            for (field, special) in [0.0, f64::INFINITY, f64::NEG_INFINITY].into_iter().enumerate()
            {
                if (rows[self.count] >> (16 * field)) as u16 != 0 {
                    total.add(special);
                }
            }
        }
        (self.sum.round)(&total)
    }
}
