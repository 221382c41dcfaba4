//! The covariance.

use super::common::common;
use super::element::ExactElement;
use super::state::{RUN, State};

/// The true covariance of pairs of `f32` or `f64` that are added, removed and merged in any order.
///
/// The result is rounded once, so it depends only on which pairs are held.
///
/// ```
/// use reduce_runtime::Covariance;
///
/// let mut pairs: Covariance<f64> = [(1e9 + 1.0, 6.0), (1e9 + 2.0, 4.0)].into_iter().collect();
/// pairs.add_slice(&[1e9 + 3.0, 0.0], &[2.0, f64::NAN]);
/// assert!(pairs.covariance(1).is_nan());
///
/// pairs.remove(0.0, f64::NAN);
/// assert_eq!(pairs.covariance(1), -2.0);
/// ```
///
/// It takes about 3.5 KiB, and never allocates.
#[derive(Clone)]
pub struct Covariance<T>(State<T, 3>);

common!(Covariance, |(x, y)| add(x, y): (T, T), debug: covariance(0));

/// A pair is counted as one value, which is NaN unless both parts are finite.
#[inline]
fn counted_as(x: f64, y: f64) -> f64 {
    if x.is_finite() && y.is_finite() { 0.0 } else { f64::NAN }
}

impl<T: ExactElement> Covariance<T> {
    /// Adds the pair of `x` and `y`.
    #[inline]
    pub fn add(&mut self, x: T, y: T) {
        let (x, y) = (x.exact_widen(), y.exact_widen());
        if self.0.count_in(counted_as(x, y)) {
            self.add_signed(1.0, x, y);
        }
    }

    /// Adds each pair of `xs[i]` and `ys[i]`, in vector instructions.
    ///
    /// # Panics
    ///
    /// If the lengths differ. Nothing changes then.
    #[track_caller]
    pub fn add_slice(&mut self, xs: &[T], ys: &[T]) {
        assert!(xs.len() == ys.len(), "cannot pair {} values with {}", xs.len(), ys.len());
        for (xs, ys) in xs.chunks(RUN).zip(ys.chunks(RUN)) {
            let is_added = self.0.try_add_run(xs.len(), |[firsts, seconds, products]| {
                T::exact_sum(xs, firsts);
                T::exact_sum(ys, seconds);
                T::exact_dot(xs, ys, products);
            });
            if !is_added {
                xs.iter().zip(ys).for_each(|(&x, &y)| self.add(x, y));
            }
        }
    }

    /// Undoes an [`add`](Self::add) of `x` and `y`, which may be infinite or NaN.
    ///
    /// The pairs are not kept, so one that was never added is subtracted all the same.
    ///
    /// # Panics
    ///
    /// If the pair is finite and no finite one is left to remove, or if it is not and no other
    /// such is left. Nothing changes then.
    #[inline]
    #[track_caller]
    pub fn remove(&mut self, x: T, y: T) {
        let (x, y) = (x.exact_widen(), y.exact_widen());
        assert!(
            counted_as(x, y) == 0.0 || self.0.not_finite != [0; 3],
            "cannot remove ({x}, {y}): no pair with an infinity or NaN is left to remove"
        );
        if self.0.count_out(counted_as(x, y)) {
            self.add_signed(-1.0, x, y);
        }
    }

    /// The sum of the products of the distances from the unrounded means, over `count() - ddof`,
    /// rounded once. `ddof` is 0 for a population, and 1 for a sample.
    ///
    /// It is NaN if `count() <= ddof`, or if a value is infinite or NaN.
    #[must_use]
    pub fn covariance(&self, ddof: u64) -> T {
        self.0.covariance(ddof).map_or_else(State::<T, 3>::nan, |c| T::exact_round(&c))
    }

    #[inline]
    fn add_signed(&mut self, sign: f64, x: f64, y: f64) {
        let [xs, ys, products] = &mut self.0.sums;
        xs.add(sign * x);
        ys.add(sign * y);
        products.add_product::<T>(sign * x, y);
    }
}
