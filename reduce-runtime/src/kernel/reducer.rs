//! What the tree and exact sums offer to the calls.

use super::bundle::Bundle;
use super::feed::Feed;
use crate::simd::array::Plain;
use crate::simd::backend::Backend;

/// An algorithm that turns terms into results: a tree, or an exact sum.
pub trait Reducer {
    /// What an element contributes.
    type Term: Bundle;
    /// The results of the reductions that share the pass.
    type Output: Plain + Default;
    /// What a stream holds between pushes.
    type State: Clone + Send + Sync;

    /// Reduces on this thread.
    fn reduce(backend: Backend, feed: impl Feed<Term = Self::Term>) -> Self::Output;
    /// As [`Reducer::reduce`], on the best backend.
    #[inline(always)]
    fn reduce_on_best(feed: impl Feed<Term = Self::Term>) -> Self::Output {
        Self::reduce(Backend::best(), feed)
    }
    /// Reduces in scalar code, if the terms take less time than a call. `is_branchless` asks for
    /// `Number::round_branchless`.
    #[inline(always)]
    fn reduce_short<F: Feed<Term = Self::Term>>(
        _feed: F,
        _is_branchless: bool,
    ) -> Option<Self::Output> {
        None
    }
    /// The same for somewhat more terms that were just stored one by one. A vector load would wait
    /// for all those stores to land.
    #[inline(always)]
    fn reduce_fresh(_feed: impl Feed<Term = Self::Term>) -> Option<Self::Output> {
        None
    }
    /// Reduces `first` and then `feed`, unless the general route does that as fast.
    #[inline(always)]
    fn reduce_after<F: Feed<Term = Self::Term>>(
        _: impl Fn() -> Backend,
        _first: Self::Term,
        _feed: F,
    ) -> Option<Self::Output> {
        None
    }
    /// Reduces on rayon's current pool.
    #[cfg(feature = "rayon")]
    fn par(backend: Backend, feed: impl Feed<Term = Self::Term> + Send + Sync) -> Self::Output;

    /// Starts a stream of `len` terms, or of any number.
    fn open(len: Option<u64>) -> Self::State;
    /// Takes in the next terms of a stream. `backend` is not asked if they only have to wait.
    fn push(
        backend: impl Fn() -> Backend,
        state: &mut Self::State,
        feed: impl Feed<Term = Self::Term>,
    );
    /// Ends a stream, whose state is too large to move.
    fn close(backend: Backend, state: &mut Self::State) -> Self::Output;
}
