//! An exact sum that is quick to take one term at a time.

use super::element::ExactElement;
use crate::kernel::exact::accumulator::Accumulator;
use crate::kernel::exact::finite::Finite;
use crate::kernel::exact::kind::Kind;

/// The exact sum `high + low + rest` of finite terms.
///
/// The two floats take terms for as long as no bit is lost, which for terms of a similar scale is
/// nearly always. That costs half of what the accumulator does, and touches one cache line.
#[derive(Clone)]
#[repr(C)]
pub struct Running {
    high: f64,
    low: f64,
    rest: Accumulator,
}

impl Running {
    pub const ZERO: Self = Self { high: 0.0, low: 0.0, rest: Accumulator::new(0.0) };

    /// Adds `x` if the floats can take it, which they never do unless it is finite.
    #[inline]
    pub fn try_add(&mut self, x: f64) -> bool {
        // Knuth's two-sum.
        let high = self.high + x;
        let taken = high - self.high;
        let error = (self.high - (high - taken)) + (x - taken);
        // Subtracting the larger operand of a sum is exact, so it shows any rounding. One test of
        // the bits takes fewer jumps than two comparisons.
        let low = self.low + error;
        let is_exact = (low - self.low - error).to_bits() | (low - error - self.low).to_bits() == 0;
        if is_exact {
            (self.high, self.low) = (high, low);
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
        self.add(other.high);
        self.add(other.low);
        self.add_sum(&other.rest);
    }

    /// The sum, where zero is +0.
    pub fn value(&self) -> Finite {
        if self.high == 0.0 && self.low == 0.0 {
            return self.rest.finite();
        }
        let mut sum = self.rest.clone();
        sum.add(self.high);
        sum.add(self.low);
        sum.finite()
    }

    #[cold]
    fn start_again_from(&mut self, x: f64) {
        self.rest.add(self.high);
        self.rest.add(self.low);
        (self.high, self.low) = (x, 0.0);
    }
}

impl PartialEq for Running {
    fn eq(&self, other: &Self) -> bool {
        self.value() == other.value()
    }
}
