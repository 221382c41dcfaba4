//! Exact sums. A thread adds the mantissas of its terms to integer bins, each for 16 exponents. The
//! device adds the bins of all threads, and the host rounds them as the CPU's kernels do.

use reduce_runtime::expansion::device::{Accumulator, ExactSum, Primitive, Routine};

/// The most terms in a part. Each adds less than 2^44 to a bin.
pub const MAX_PART: u64 = 1 << 18;
/// What the rows after the bins count. The zero is counted if a total of zero cannot be -0.
const COUNTED: [f64; 3] = [0.0, f64::INFINITY, f64::NEG_INFINITY];

/// The rows of one sum: its bins, and then those of [`COUNTED`].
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
                (Primitive::F32, _) => (2 * 255 + 27, -300),
                (_, 1) => (2047 + 27, -1075),
                _ => (2 * 2047 + 54 + 27, -2150),
            };
            let bins = Self { sum, float, field, first_row, count: top / 16 + 1, unit };
            (field, first_row) = (field + sum.factors, first_row + bins.count + COUNTED.len());
            bins
        };
        sums.iter().map(bins).collect()
    }

    /// The rows of all `sums`.
    pub fn rows_of(sums: &[ExactSum], term: &Routine) -> usize {
        Bins::of(sums, term).iter().map(|bins| bins.count + COUNTED.len()).sum()
    }

    /// The result, given the rows of one part, or the sums of the low and of the high halves of several.
    pub fn finish<'w>(&self, nodes: impl Iterator<Item = &'w [u64]>) -> f64 {
        let mut total = Accumulator::new(self.sum.init);
        for (rows, unit) in nodes.zip([self.unit, self.unit + 32]) {
            let (bins, counts) = rows[self.first_row..].split_at(self.count);
            for (&bin, exponent) in bins.iter().zip((unit..).step_by(16)) {
                if bin != 0 {
                    total.add_scaled(bin.cast_signed(), exponent);
                }
            }
            for (&count, value) in counts.iter().zip(COUNTED) {
                if count != 0 {
                    total.add(value);
                }
            }
        }
        (self.sum.round)(&total)
    }
}
