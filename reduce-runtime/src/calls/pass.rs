//! One pass over the inputs, and the ways to run it.

use crate::kernel::feed::Feed;
use crate::kernel::reducer::Reducer;
use crate::simd::array::Plain;
use crate::simd::backend::Backend;

/// The reductions that read their inputs together. The macro writes one for each.
pub trait Pass {
    /// The algorithm.
    type Reducer: Reducer;
    /// The key `max_len`.
    const MAX_LEN: Option<u64>;

    /// Panics if `len` elements are more than the contract allows.
    #[inline(always)]
    #[track_caller]
    fn check_len(len: u64) {
        if const { Self::MAX_LEN.is_some() }
            && let Some(max_len) = Self::MAX_LEN
        {
            assert!(
                len <= max_len,
                "the input has {len} elements, but the contract has max_len = {max_len}"
            );
        }
    }
}

/// The term of the pass `P`.
pub type TermOf<P> = <<P as Pass>::Reducer as Reducer>::Term;
/// The results of the pass `P`.
pub type OutputOf<P> = <<P as Pass>::Reducer as Reducer>::Output;

/// Where the passes of a call run.
pub trait Executor: Plain {
    /// Runs one pass.
    fn run<P: Pass, J: Job<Feed: Feed<Term = TermOf<P>>>>(self, job: J) -> OutputOf<P>;
}

/// The calling thread, on this backend.
#[derive(Clone, Copy)]
pub struct On(pub Backend);

impl Executor for On {
    #[inline(always)]
    #[track_caller]
    fn run<P: Pass, J: Job<Feed: Feed<Term = TermOf<P>>>>(self, job: J) -> OutputOf<P> {
        let feed = job.feed();
        P::check_len(feed.count() as u64);
        P::Reducer::reduce(self.0, feed)
    }
}

/// The calling thread, on the best backend.
#[derive(Clone, Copy)]
pub struct Best;

impl Executor for Best {
    #[inline(always)]
    #[track_caller]
    fn run<P: Pass, J: Job<Feed: Feed<Term = TermOf<P>>>>(self, job: J) -> OutputOf<P> {
        let feed = job.feed();
        P::check_len(feed.count() as u64);
        P::Reducer::reduce_on_best(feed)
    }
}

/// rayon's current pool, on this backend.
#[derive(Clone, Copy)]
pub struct Pool(pub Backend);

#[cfg(feature = "rayon")]
impl Executor for Pool {
    #[inline]
    #[track_caller]
    fn run<P: Pass, J: Job<Feed: Feed<Term = TermOf<P>>>>(self, job: J) -> OutputOf<P> {
        P::check_len(job.feed().count() as u64);
        job.par::<P::Reducer>(self.0)
    }
}

/// A feed, with the knowledge of whether threads can share it.
pub trait Job: Copy {
    /// The feed.
    type Feed: Feed;
    /// The feed.
    fn feed(self) -> Self::Feed;
    /// Reduces on rayon's current pool.
    #[cfg(feature = "rayon")]
    fn par<R: Reducer<Term = <Self::Feed as Feed>::Term>>(self, backend: Backend) -> R::Output;
}

/// A feed that threads can share.
#[derive(Clone, Copy)]
pub struct Shared<F>(pub F);

impl<F: Feed + Send + Sync> Job for Shared<F> {
    type Feed = F;

    #[inline(always)]
    fn feed(self) -> F {
        self.0
    }

    #[cfg(feature = "rayon")]
    fn par<R: Reducer<Term = F::Term>>(self, backend: Backend) -> R::Output {
        R::par(backend, self.0)
    }
}

/// A feed that must stay on its thread.
#[derive(Clone, Copy)]
pub struct Local<F>(pub F);

impl<F: Feed> Job for Local<F> {
    type Feed = F;

    #[inline(always)]
    fn feed(self) -> F {
        self.0
    }

    #[cfg(feature = "rayon")]
    fn par<R: Reducer<Term = F::Term>>(self, _: Backend) -> R::Output {
        const {
            panic!(
                "`par` needs a term that threads can share: make all that it uses `Sync`, \
                 and use no variable from outside the term in a macro call"
            )
        }
    }
}
