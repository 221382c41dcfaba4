//! What the three types hold, and the results that follow from it.

use core::marker::PhantomData;

use super::element::ExactElement;
use super::running::Running;
use crate::kernel::exact::accumulator::Accumulator;
use crate::kernel::exact::finite::Finite;
use crate::kernel::exact::kind::Kind;
use crate::kernel::exact::tally::Tally;

/// The elements of a slice that go to the vector kernels at a time. They stay in cache for each
/// sum, and a NaN among them slows no others.
pub const RUN: usize = 4096;
/// The fewest elements for which the vector kernels are faster than adding each alone.
const SHORTEST_RUN: usize = 32;

/// `N` sums over the finite values. The last of several is a sum of products.
///
/// Other values are only counted, so that they can be removed again.
#[derive(Clone)]
// Keeps `count` beside the floats of the first sum, which is all that most additions touch.
#[repr(C)]
pub struct State<T, const N: usize> {
    /// The numbers of +∞, -∞ and NaN.
    pub not_finite: [u64; 3],
    /// The number of all values.
    pub count: u64,
    pub sums: [Running; N],
    element: PhantomData<T>,
}

/// The place of `x` in [`State::not_finite`].
#[inline]
fn class(x: f64) -> Option<usize> {
    match x {
        _ if x.is_finite() => None,
        f64::INFINITY => Some(0),
        f64::NEG_INFINITY => Some(1),
        _ => Some(2),
    }
}

impl<T: ExactElement, const N: usize> State<T, N> {
    pub const EMPTY: Self =
        Self { not_finite: [0; 3], count: 0, sums: [Running::ZERO; N], element: PhantomData };

    /// The kind of the terms of a sum.
    pub fn kind(sum: usize) -> Kind {
        T::EXACT_KINDS[usize::from(N > 1 && sum == N - 1)]
    }

    /// The count with `more` values.
    #[inline]
    #[track_caller]
    pub fn grown(&self, more: u64) -> u64 {
        self.count.checked_add(more).expect("an exact sum holds fewer than 2^64 values")
    }

    /// Counts `x`, and returns whether it belongs in the sums.
    #[inline]
    #[track_caller]
    pub fn count_in(&mut self, x: f64) -> bool {
        self.count = self.grown(1);
        class(x).inspect(|&class| self.not_finite[class] += 1).is_none()
    }

    /// Undoes [`Self::count_in`], and returns the same.
    #[inline]
    #[track_caller]
    pub fn count_out(&mut self, x: f64) -> bool {
        match class(x) {
            Some(class) => {
                assert!(self.not_finite[class] > 0, "cannot remove {x}: none is left to remove");
                self.not_finite[class] -= 1;
            }
            None => assert!(
                self.count > self.not_finite.iter().sum(),
                "cannot remove a finite value: none is left to remove"
            ),
        }
        self.count -= 1;
        x.is_finite()
    }

    /// Adds `len` values, which `add` puts into a tally for each sum, unless they are too few for
    /// that or not all finite.
    #[track_caller]
    pub fn try_add_run(&mut self, len: usize, add: impl FnOnce(&mut [Tally; N])) -> bool {
        if len < SHORTEST_RUN {
            return false;
        }
        let mut tallies = core::array::from_fn(|sum| Tally::new(Self::kind(sum), 0.0));
        add(&mut tallies);
        let is_finite = tallies.iter().all(|tally| tally.sum.not_finite().is_none());
        if is_finite {
            self.count = self.grown(len as u64);
            self.sums.iter_mut().zip(&tallies).for_each(|(sum, tally)| sum.add_sum(&tally.sum));
        }
        is_finite
    }

    #[track_caller]
    pub fn merge(&mut self, other: &Self) {
        let count = self.grown(other.count);
        let mut sums = self.sums.clone();
        for (i, (sum, other)) in sums.iter_mut().zip(&other.sums).enumerate() {
            sum.merge(other);
            // Removing what was never added leaves a sum that the count does not bound.
            assert!(
                Self::kind(i).can_sum_to(&sum.value()),
                "the merged sum is larger than 2^64 terms can be"
            );
        }
        (self.count, self.sums) = (count, sums);
        self.not_finite.iter_mut().zip(other.not_finite).for_each(|(ours, more)| *ours += more);
    }

    /// The first sum.
    pub fn sum(&self) -> T {
        self.not_finite_sum().unwrap_or_else(|| T::exact_round(&self.sums[0].value()))
    }

    /// The first sum over the count.
    pub fn mean(&self) -> T {
        if self.count == 0 {
            return Self::nan();
        }
        self.not_finite_sum().unwrap_or_else(|| {
            let mut mean = self.sums[0].value();
            mean.divide([self.count]);
            T::exact_round(&mean)
        })
    }

    /// `(n Σxy - Σx Σy) / (n (n - ddof))`, from the first and the last two sums, if it is a number.
    pub fn covariance(&self, ddof: u64) -> Option<Finite> {
        if self.count <= ddof || self.not_finite != [0; 3] {
            return None;
        }
        let mut xs = self.sums[0].value();
        xs.negative ^= true;
        let mut numerator = Accumulator::new(0.0);
        numerator.add_long_product(&Finite::scaled(self.count, 0), &self.sums[N - 1].value());
        numerator.add_long_product(&xs, &self.sums[N - 2].value());
        let mut covariance = numerator.finite();
        covariance.divide([self.count, self.count - ddof]);
        Some(covariance)
    }

    pub fn nan() -> T {
        T::exact_narrow(f64::NAN)
    }

    fn not_finite_sum(&self) -> Option<T> {
        Some(T::exact_narrow(match self.not_finite {
            [0, 0, 0] => return None,
            [_, 0, 0] => f64::INFINITY,
            [0, _, 0] => f64::NEG_INFINITY,
            _ => f64::NAN,
        }))
    }
}

impl<T, const N: usize> PartialEq for State<T, N> {
    fn eq(&self, other: &Self) -> bool {
        (self.count, self.not_finite, &self.sums) == (other.count, other.not_finite, &other.sums)
    }
}
