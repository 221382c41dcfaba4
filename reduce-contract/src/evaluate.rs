//! A slow, plain evaluator. It shares no code with the kernels, so it can judge them.

mod exact;
mod rounding;
mod walk;

use self::rounding::{fma, round};
pub use self::walk::Steps;
use crate::{Contraction, Float, Nan, Operation, Plan, Summation};

const CANONICAL_NAN: f64 = f64::from_bits(0x7ff8 << 48);

impl Plan {
    /// Reduces the terms `a[i]`, or the products `a[i] * b[i]`.
    ///
    /// Each value must be exact in [`Plan::term`], and the result is exact in `result`. A
    /// permission is not used: `contraction = "any"` is unfused, and `max_len` is not checked.
    ///
    /// ```
    /// # use reduce_contract::{Contract, Float, Reduction};
    /// let contract: Contract = r#"lanes = 4, fold = "pairwise""#.parse().unwrap();
    /// let plan = contract.plan(&Reduction::sum(Float::F32)).unwrap();
    /// assert_eq!(plan.evaluate(&[1e8, 1.0, -1e8, 1.0], None), 0.0);
    /// ```
    ///
    /// # Panics
    ///
    /// If `a` and `b` differ in length.
    pub fn evaluate(&self, a: &[f64], b: Option<&[f64]>) -> f64 {
        let value = self.accumulate(a, b);
        if value.is_nan() { CANONICAL_NAN } else { round(value, self.result) }
    }

    /// The value in `acc` that [`Plan::evaluate`] rounds. An exact sum is rounded already.
    #[doc(hidden)]
    pub fn accumulate(&self, a: &[f64], b: Option<&[f64]>) -> f64 {
        assert_eq!(a.len(), b.map_or(a.len(), <[f64]>::len), "the factors differ in length");
        let terms = Terms { plan: self, a, b };
        match (self.operation, self.summation) {
            (Operation::Min | Operation::Max, _) => terms.extremum(),
            (_, Summation::Plain) => self.walk(a.len(), &mut Plain(terms)),
            (_, Summation::Compensated) => {
                let (sum, error) = self.walk(a.len(), &mut Compensated(terms));
                if error != 0.0 && error.is_finite() { round(sum + error, self.acc) } else { sum }
            }
            (_, Summation::Exact) => {
                let factors = (0..a.len()).map(|index| match terms.factors(index) {
                    Some(factors) if self.contraction == Contraction::Fma => factors,
                    _ => (terms.rounded(index), 1.0),
                });
                exact::dot(factors.chain([(terms.start(), 1.0)]), self.result)
            }
        }
    }
}

impl Float {
    /// The value of this type that is nearest to `value`.
    #[doc(hidden)]
    pub fn round(self, value: f64) -> f64 {
        round(value, self)
    }

    /// `a * b + c`, rounded once to this type.
    #[doc(hidden)]
    pub fn fma(self, a: f64, b: f64, c: f64) -> f64 {
        fma(a, b, c, self)
    }
}

/// Every value is held as an `f64`. A sum or product of two `f32` values may be rounded to `f64`
/// first, because 53 bits are more than twice 24.
#[derive(Clone, Copy)]
struct Terms<'a> {
    plan: &'a Plan,
    a: &'a [f64],
    b: Option<&'a [f64]>,
}

impl Terms<'_> {
    fn start(&self) -> f64 {
        match self.plan.operation {
            Operation::Sum if self.plan.negative_init => -0.0,
            Operation::Sum => 0.0,
            Operation::Product => 1.0,
            Operation::Min => f64::INFINITY,
            Operation::Max => f64::NEG_INFINITY,
        }
    }

    fn rounded(&self, index: usize) -> f64 {
        match self.b {
            Some(b) => round(self.a[index] * b[index], self.plan.term()),
            None => self.a[index],
        }
    }

    /// The factors of a term that a sum can fuse.
    fn factors(&self, index: usize) -> Option<(f64, f64)> {
        self.b.filter(|_| self.plan.operation == Operation::Sum).map(|b| (self.a[index], b[index]))
    }

    fn extremum(&self) -> f64 {
        let terms = (0..self.a.len()).map(|index| self.rounded(index));
        if self.plan.nan == Nan::Propagate && terms.clone().any(f64::is_nan) {
            return f64::NAN;
        }
        let numbers = terms.filter(|term| !term.is_nan());
        let best = match self.plan.operation {
            Operation::Min => numbers.min_by(f64::total_cmp),
            _ => numbers.max_by(f64::total_cmp),
        };
        best.unwrap_or(self.start())
    }
}

struct Plain<'a>(Terms<'a>);

impl Steps for Plain<'_> {
    type Value = f64;

    fn start(&mut self) -> f64 {
        self.0.start()
    }

    fn term(&mut self, index: usize) -> f64 {
        self.0.rounded(index)
    }

    fn join(&mut self, left: f64, right: f64, float: Float) -> f64 {
        let is_product = self.0.plan.operation == Operation::Product;
        round(if is_product { left * right } else { left + right }, float)
    }

    fn fuse(&mut self, total: f64, index: usize, float: Float) -> f64 {
        match self.0.factors(index) {
            Some((a, b)) => fma(a, b, total, float),
            None => self.join(total, self.0.rounded(index), float),
        }
    }
}

/// A running value is a sum and the error of that sum.
struct Compensated<'a>(Terms<'a>);

impl Compensated<'_> {
    fn unrounded(&self, index: usize) -> (f64, f64) {
        let (rounded, float) = (self.0.rounded(index), self.0.plan.term());
        (rounded, self.0.factors(index).map_or(0.0, |(a, b)| fma(a, b, -rounded, float)))
    }
}

impl Steps for Compensated<'_> {
    type Value = (f64, f64);

    fn start(&mut self) -> (f64, f64) {
        (self.0.start(), 0.0)
    }

    fn term(&mut self, index: usize) -> (f64, f64) {
        match self.0.plan.contraction {
            Contraction::Fma => self.unrounded(index),
            _ => (self.0.rounded(index), 0.0),
        }
    }

    fn join(&mut self, (s1, c1): (f64, f64), (s2, c2): (f64, f64), float: Float) -> (f64, f64) {
        let add = |a: f64, b: f64| round(a + b, float);
        let sum = add(s1, s2);
        let (large, small) = if s1.abs() >= s2.abs() { (s1, s2) } else { (s2, s1) };
        (sum, add(add(c1, c2), add(add(large, -sum), small)))
    }

    fn fuse(&mut self, total: (f64, f64), index: usize, float: Float) -> (f64, f64) {
        self.join(total, self.unrounded(index), float)
    }
}
