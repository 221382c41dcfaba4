//! The sum and the mean.

use super::common::common;
use super::element::ExactElement;
use super::state::{RUN, State};

/// The true sum of `f32` or `f64` values that are added, removed and merged in any order.
///
/// Each result is rounded once, so it depends only on which values are held.
///
/// ```
/// use reduce_runtime::ExactSum;
///
/// let mut window: ExactSum<f64> = [0.1; 6].into_iter().collect();
/// assert_eq!(window.mean(), 0.1);
///
/// // A value leaves no trace once it is removed.
/// for spike in [1e300, f64::INFINITY, f64::NAN] {
///     window.add(spike);
///     window.remove(spike);
/// }
/// assert_eq!(window.mean(), 0.1);
/// ```
///
/// It takes about 1.2 KiB, and never allocates.
#[derive(Clone)]
pub struct ExactSum<T>(State<T, 1>);

common!(ExactSum, |x| add(x): T, debug: sum());

impl<T: ExactElement> ExactSum<T> {
    /// Adds `x`.
    #[inline]
    pub fn add(&mut self, x: T) {
        #[cold]
        fn add_any<T: ExactElement>(state: &mut State<T, 1>, x: f64) {
            if state.count_in(x) {
                state.sums[0].add(x);
            }
        }

        let (x, count) = (x.exact_widen(), self.0.grown(1));
        if self.0.sums[0].try_add(x) { self.0.count = count } else { add_any(&mut self.0, x) }
    }

    /// Adds each of `xs`, in vector instructions.
    pub fn add_slice(&mut self, xs: &[T]) {
        for xs in xs.chunks(RUN) {
            if !self.0.try_add_run(xs.len(), |[values]| T::exact_sum(xs, values)) {
                self.extend(xs);
            }
        }
    }

    /// Undoes an [`add`](Self::add) of `x`, which may be infinite or NaN.
    ///
    /// The values are not kept, so a finite `x` that was never added is subtracted all the same.
    ///
    /// # Panics
    ///
    /// If no finite value is left to remove, or no such infinity or NaN. Nothing changes then.
    #[inline]
    #[track_caller]
    pub fn remove(&mut self, x: T) {
        let x = x.exact_widen();
        if self.0.count_out(x) {
            self.0.sums[0].add(-x);
        }
    }

    /// The sum, rounded once. A sum of zero is +0, and infinities and NaN add as in IEEE 754.
    #[must_use]
    pub fn sum(&self) -> T {
        self.0.sum()
    }

    /// The unrounded sum over the count, rounded once. The mean of no values is NaN.
    #[must_use]
    pub fn mean(&self) -> T {
        self.0.mean()
    }
}
