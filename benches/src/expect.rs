//! What a candidate must answer before it is timed.

use anyhow::{Result, ensure};

use crate::data::Element;

/// For each result, a value and the distance allowed from it. Without a distance, the bits count.
pub struct Expect(Vec<(f64, Option<f64>)>);

impl Expect {
    /// Exactly these values.
    pub fn bits(values: impl IntoIterator<Item = f64>) -> Self {
        Self(values.into_iter().map(|value| (value, None)).collect())
    }

    /// One value, give or take `distance`.
    pub fn near(value: f64, distance: f64) -> Self {
        Self(vec![(value, Some(distance))])
    }

    /// For a peer that is known to be wrong, and whose speed counts all the same.
    pub fn anything() -> Self {
        Self::near(0.0, f64::INFINITY)
    }

    /// The sum of `xs` in any order.
    pub fn sum<T: Element>(xs: &[T]) -> Self {
        Self::terms(T::UNIT, xs.iter().map(|&x| x.into()))
    }

    /// The dot product in any order.
    pub fn dot<T: Element>(a: &[T], b: &[T]) -> Self {
        Self::terms(T::UNIT, a.iter().zip(b).map(|(&a, &b)| a.into() * b.into()))
    }

    /// The sum of `terms` in any order, in a type whose unit roundoff is `unit`.
    pub fn terms(unit: f64, terms: impl Iterator<Item = f64>) -> Self {
        Self::batch(unit, [terms])
    }

    /// As [`Expect::terms`], for each result of a batch.
    pub fn batch(unit: f64, results: impl IntoIterator<Item = impl Iterator<Item = f64>>) -> Self {
        let allowed = |terms| {
            let (mut sum, mut lost, mut size, mut count) = (0.0f64, 0.0, 0.0, 0.0f64);
            Iterator::for_each(terms, |term: f64| {
                let next = sum + term;
                let kept = next - sum;
                lost += (sum - (next - kept)) + (term - kept);
                (sum, size, count) = (next, size + term.abs(), count + 1.0);
            });
            // Rounding errors on random data add up as a random walk. The proven bound would let
            // a dropped element pass at all but the shortest lengths.
            (sum + lost, Some(8.0 * unit * (size + count.sqrt() * sum.abs())))
        };
        Self(results.into_iter().map(allowed).collect())
    }

    /// The square root of each result.
    pub fn sqrt(mut self) -> Self {
        for (value, distance) in &mut self.0 {
            *value = value.sqrt();
            *distance = distance.map(|distance| distance / *value);
        }
        self
    }

    /// Also allows the error of `answer`. Long sums of squares stall in peers with few lanes.
    pub fn or_no_worse_than(&self, answer: f64) -> Self {
        let widen = |&(value, distance): &(f64, Option<f64>)| {
            (value, distance.map(|distance| distance.max((answer - value).abs())))
        };
        Self(self.0.iter().map(widen).collect())
    }

    /// Fails at the first answer that is not as expected.
    pub fn check(&self, answers: &[f64]) -> Result<()> {
        ensure!(answers.len() == self.0.len(), "{} results, not {}", answers.len(), self.0.len());
        for (index, (&answer, &(value, distance))) in answers.iter().zip(&self.0).enumerate() {
            match distance {
                Some(distance) => ensure!(
                    (answer - value).abs() <= distance,
                    "result {index} is {answer:e}, not within {distance:.1e} of {value:e}"
                ),
                None => ensure!(
                    answer.to_bits() == value.to_bits(),
                    "result {index} is {answer:e}, which lacks the bits of {value:e}"
                ),
            }
        }
        Ok(())
    }
}
