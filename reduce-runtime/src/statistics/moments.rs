//! The mean, the variance and the standard deviation.

use super::common::common;
use super::element::ExactElement;
use super::state::{RUN, State};
use crate::kernel::exact::finite::Finite;

/// The true mean and variance of `f32` or `f64` values that are added, removed and merged in any
/// order.
///
/// Each result is rounded once, so it depends only on which values are held, and the variance of
/// equal values is zero.
///
/// ```
/// use reduce_runtime::Moments;
///
/// let mut moments = Moments::new();
/// moments.add_slice(&[1e9 + 1.0, 1e9 + 2.0]);
/// let stored = moments.to_bytes();
///
/// let mut moments = Moments::<f64>::from_bytes(&stored)?;
/// moments.add(1e9 + 3.0);
/// assert_eq!(moments.variance(0), 2.0 / 3.0);
/// assert_eq!(moments.std_dev(1), 1.0);
/// # Ok::<(), reduce_runtime::FromBytesError>(())
/// ```
///
/// It takes about 2.3 KiB, and never allocates.
#[derive(Clone)]
pub struct Moments<T>(State<T, 2>);

common!(Moments, |x| add(x): T, debug: mean(), variance(0));

impl<T: ExactElement> Moments<T> {
    /// Adds `x`.
    #[inline]
    pub fn add(&mut self, x: T) {
        let x = x.exact_widen();
        if self.0.count_in(x) {
            self.add_signed(1.0, x);
        }
    }

    /// Adds each of `xs`, in vector instructions.
    pub fn add_slice(&mut self, xs: &[T]) {
        for xs in xs.chunks(RUN) {
            let is_added = self.0.try_add_run(xs.len(), |[values, squares]| {
                T::exact_sum(xs, values);
                T::exact_dot(xs, xs, squares);
            });
            if !is_added {
                self.extend(xs);
            }
        }
    }

    /// Undoes an [`add`](Self::add) of `x`, which may be infinite or NaN.
    ///
    /// The values are not kept, so a finite `x` that was never added is subtracted all the same.
    /// If that makes the variance negative, it is NaN.
    ///
    /// # Panics
    ///
    /// If no finite value is left to remove, or no such infinity or NaN. Nothing changes then.
    #[inline]
    #[track_caller]
    pub fn remove(&mut self, x: T) {
        let x = x.exact_widen();
        if self.0.count_out(x) {
            self.add_signed(-1.0, x);
        }
    }

    /// The mean, as [`ExactSum::mean`](crate::ExactSum::mean) gives it.
    #[must_use]
    pub fn mean(&self) -> T {
        self.0.mean()
    }

    /// The sum of the squared distances from the unrounded mean, over `count() - ddof`, rounded
    /// once. `ddof` is 0 for a population, and 1 for a sample.
    ///
    /// It is NaN if `count() <= ddof`, or if a value is infinite or NaN.
    #[must_use]
    pub fn variance(&self, ddof: u64) -> T {
        self.unrounded_variance(ddof).map_or_else(State::<T, 2>::nan, |v| T::exact_round(&v))
    }

    /// The square root of the unrounded [`variance`](Self::variance), rounded once. It can be
    /// finite where the variance overflows, and above zero where that underflows.
    #[must_use]
    pub fn std_dev(&self, ddof: u64) -> T {
        self.unrounded_variance(ddof).map_or_else(State::<T, 2>::nan, |v| T::exact_round(&v.sqrt()))
    }

    fn unrounded_variance(&self, ddof: u64) -> Option<Finite> {
        self.0.covariance(ddof).filter(|variance| !variance.negative)
    }

    #[inline]
    fn add_signed(&mut self, sign: f64, x: f64) {
        let [values, squares] = &mut self.0.sums;
        values.add(sign * x);
        squares.add_product::<T>(sign * x, x);
    }
}
