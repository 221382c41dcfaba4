//! What a function's body runs under. One body serves all the calls of its companion.

use super::pass::{OutputOf, Pass, TermOf};
use crate::kernel::feed::Feed;
use crate::kernel::reducer::Reducer;
use crate::simd::backend::Backend;

/// Decides what becomes of the reductions in a body.
pub trait Caller: Copy {
    /// Whether the results exist already, so that a body takes them from [`Caller::result`].
    const HAS_RESULTS: bool = false;
    /// Whether terms may be computed on rayon's current pool.
    const IS_POOL: bool = false;
    /// Whether [`Caller::run`] adds its terms to a stream, and yields no result.
    const IS_STREAM: bool = false;

    /// The backend of the kernels.
    #[inline(always)]
    fn backend(self) -> Backend {
        Backend::best()
    }

    /// Runs one pass.
    fn run<P: Pass + 'static>(self, feed: impl Feed<Term = TermOf<P>> + Send + Sync)
    -> OutputOf<P>;

    /// The result of the reduction with this index in the body.
    fn result(self, _reduction: usize) -> f64 {
        unreachable!("this caller has no results")
    }

    /// The length of the slice parameter with this index among the slices.
    #[inline(always)]
    fn len(self, _slice: usize, given: usize) -> usize {
        given
    }
}

/// The calling thread, on the best backend.
#[derive(Clone, Copy)]
pub struct Best;

impl Caller for Best {
    #[inline(always)]
    #[track_caller]
    fn run<P: Pass + 'static>(
        self,
        feed: impl Feed<Term = TermOf<P>> + Send + Sync,
    ) -> OutputOf<P> {
        P::check_len(feed.count() as u64);
        if const { P::LENGTH.seems_fixed() }
            && let Some(results) = P::Reducer::reduce_short(feed, true)
        {
            return results;
        }
        P::Reducer::reduce_on_best(feed)
    }
}

/// The calling thread, on this backend.
#[derive(Clone, Copy)]
pub struct On(pub Backend);

impl Caller for On {
    #[inline(always)]
    fn backend(self) -> Backend {
        self.0
    }

    #[inline(always)]
    #[track_caller]
    fn run<P: Pass + 'static>(
        self,
        feed: impl Feed<Term = TermOf<P>> + Send + Sync,
    ) -> OutputOf<P> {
        P::check_len(feed.count() as u64);
        P::Reducer::reduce(self.0, feed)
    }
}

/// rayon's current pool, on this backend.
#[derive(Clone, Copy)]
pub struct Pool(pub Backend);

#[cfg(feature = "rayon")]
impl Caller for Pool {
    const IS_POOL: bool = true;

    #[inline(always)]
    fn backend(self) -> Backend {
        self.0
    }

    #[inline(always)]
    #[track_caller]
    fn run<P: Pass + 'static>(
        self,
        feed: impl Feed<Term = TermOf<P>> + Send + Sync,
    ) -> OutputOf<P> {
        P::check_len(feed.count() as u64);
        P::Reducer::par(self.0, feed)
    }
}

/// The caller of a chain that starts at `par_iter`.
#[inline(always)]
pub fn on_pool(caller: impl Caller) -> impl Caller {
    let pool = Pool(caller.backend());
    #[cfg(not(feature = "rayon"))]
    let pool = On(pool.0);
    pool
}

/// A body that only finishes: a batch or a stream has computed its reductions, and its slices are
/// empty.
#[derive(Clone, Copy)]
pub struct Finishing<'a> {
    /// The result of each reduction. `f64` holds that of any type exactly.
    pub results: &'a [f64],
    /// The true length of each slice parameter.
    pub lens: &'a [usize],
}

impl Caller for Finishing<'_> {
    const HAS_RESULTS: bool = true;

    fn run<P: Pass + 'static>(self, _: impl Feed<Term = TermOf<P>> + Send + Sync) -> OutputOf<P> {
        unreachable!("every reduction of this body has a result")
    }

    #[inline(always)]
    fn result(self, reduction: usize) -> f64 {
        self.results[reduction]
    }

    #[inline(always)]
    fn len(self, slice: usize, _: usize) -> usize {
        self.lens[slice]
    }
}

/// A slice parameter whose `len()` is the caller's: that of a whole stream, or of a column.
pub struct Measured<'a, T> {
    slice: &'a [T],
    len: usize,
}

impl<'a, T> Measured<'a, T> {
    /// The slice parameter with this index among the slices.
    #[inline(always)]
    pub fn new(caller: impl Caller, index: usize, slice: &'a [T]) -> Self {
        Self { slice, len: caller.len(index, slice.len()) }
    }

    /// As on a slice.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// As on a slice.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl<T> Copy for Measured<'_, T> {}

impl<T> Clone for Measured<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> core::ops::Deref for Measured<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.slice
    }
}

impl<'a, T> IntoIterator for Measured<'a, T> {
    type Item = &'a T;
    type IntoIter = core::slice::Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.slice.iter()
    }
}
