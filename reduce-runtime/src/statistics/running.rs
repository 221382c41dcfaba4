//! An exact sum that is quick to take one term at a time.

use super::element::ExactElement;
use crate::kernel::exact::accumulator::Accumulator;
use crate::kernel::exact::finite::Finite;
use crate::kernel::exact::kind::Kind;

/// The exact sum of finite terms: that of its three floats and of `rest`.
///
/// The floats take terms for as long as no bit is lost, which for terms of a similar scale is nearly
/// always. That costs less than half of what the accumulator does.
#[derive(Clone)]
#[repr(C)]
pub struct Running {
    /// The rounded sum of the terms, and the sum of its errors but for the last.
    sums: [f64; 2],
    /// It joins the others with the next term, so that one vector makes both additions.
    last_error: f64,
    rest: Accumulator,
}

impl Running {
    pub const ZERO: Self = Self { sums: [0.0; 2], last_error: 0.0, rest: Accumulator::new(0.0) };

    /// Adds `x` if the floats can take it, which they never do unless it is finite.
    #[inline]
    pub fn try_add(&mut self, x: f64) -> bool {
        // Knuth's two-sum, twice.
        let (old, terms) = (self.sums, [x, self.last_error]);
        let sums = [0, 1].map(|i| old[i] + terms[i]);
        let taken = [0, 1].map(|i| sums[i] - old[i]);
        let [error, lost] = [0, 1].map(|i| (old[i] - (sums[i] - taken[i])) + (terms[i] - taken[i]));
        // One test for both: `error` is finite, and nothing is lost.
        let is_exact = (error * 0.0 + lost).to_bits() == 0;
        if is_exact {
            (self.sums, self.last_error) = (sums, error);
        }
        is_exact
    }

    #[inline]
    pub fn add(&mut self, x: f64) {
        if !self.try_add(x) {
            self.start_again_from(x);
        }
    }

    /// Adds the product of two values that were widened from `T`.
    #[inline]
    pub fn add_product<T: ExactElement>(&mut self, a: f64, b: f64) {
        match T::EXACT_KINDS {
            [_, Kind::F32Product] => self.add(a * b),
            _ => self.rest.add_product(a, b),
        }
    }

    pub fn add_sum(&mut self, sum: &Accumulator) {
        self.rest.merge(sum);
    }

    pub fn merge(&mut self, other: &Self) {
        other.floats().into_iter().for_each(|x| self.add(x));
        self.add_sum(&other.rest);
    }

    /// The sum, where zero is +0.
    pub fn value(&self) -> Finite {
        if self.floats() == [0.0; 3] {
            return self.rest.finite();
        }
        let mut sum = self.rest.clone();
        self.floats().into_iter().for_each(|x| sum.add(x));
        sum.finite()
    }

    fn floats(&self) -> [f64; 3] {
        [self.sums[0], self.sums[1], self.last_error]
    }

    #[cold]
    fn start_again_from(&mut self, x: f64) {
        self.floats().into_iter().for_each(|x| self.rest.add(x));
        (self.sums, self.last_error) = ([x, 0.0], 0.0);
    }
}

impl PartialEq for Running {
    fn eq(&self, other: &Self) -> bool {
        self.value() == other.value()
    }
}
