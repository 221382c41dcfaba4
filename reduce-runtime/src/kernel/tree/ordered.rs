//! The tree as a reducer.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::along::{self, Portion};
use super::long::Input;
use super::paused::Paused;
use super::progress::Progress;
use super::runs::FAR;
use super::shape::Shape;
use super::short;
use crate::kernel::feed::Feed;
use crate::kernel::operation::Operation;
use crate::kernel::reducer::Reducer;
use crate::simd::array::Count;
use crate::simd::backend::{Backend, chosen_simd};
use crate::simd::hints::cold_path;

/// The operation `O` through the tree `K`.
pub struct Ordered<K, O>(PhantomData<(K, O)>);

impl<K: Shape, O: Operation> Ordered<K, O> {
    /// `backend` is not asked for a short input. If it has none, the best one is yet to be chosen.
    #[inline(always)]
    fn total<F: Feed<Term = O::Term>>(backend: impl Fn() -> Option<Backend>, feed: F) -> O::Total {
        #[inline(never)]
        fn in_blocks<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
            backend: Option<Backend>,
            feed: F,
        ) -> O::Total {
            Input::<K, F>::new(backend.unwrap_or_else(Backend::best), feed).total::<O>()
        }
        let len = feed.count();
        if const { F::IS_CHEAP && short::limit::<K, O>() > 0 }
            && len < const { short::limit::<K, O>() }
        {
            return short::total::<K, O, F>(feed);
        }
        let longest = const {
            let is_cascade = K::CUTS.longest_block == u64::MAX && K::Cascade::N > 1;
            if is_cascade { FAR as u64 } else { K::CUTS.longest_block }
        };
        match backend() {
            Some(backend) if len as u64 <= longest => {
                along::take::<K, O, F>(backend, feed, Portion::Whole)
            }
            _ => {
                cold_path();
                // Passing a copy leaves the original in registers, for the other paths.
                in_blocks::<K, O, F>(backend(), feed.slice(0, len))
            }
        }
    }
}

impl<K: Shape, O: Operation> Reducer for Ordered<K, O> {
    type Term = O::Term;
    type Output = O::Output;
    type State = Progress<K, O>;

    #[inline(always)]
    fn reduce(backend: Backend, feed: impl Feed<Term = O::Term>) -> O::Output {
        O::finish(Self::total(|| Some(backend), feed))
    }

    #[inline(always)]
    fn reduce_on_best(feed: impl Feed<Term = O::Term>) -> O::Output {
        O::finish(Self::total(chosen_simd, feed))
    }

    #[inline(always)]
    fn reduce_short<F: Feed<Term = O::Term>>(feed: F, is_branchless: bool) -> Option<O::Output> {
        if const { F::IS_CHEAP && short::limit::<K, O>() > 0 }
            && feed.count() < const { short::limit::<K, O>() }
        {
            let total = short::total::<K, O, F>(feed);
            return Some(if is_branchless {
                O::finish_branchless(total)
            } else {
                O::finish(total)
            });
        }
        None
    }

    #[inline(always)]
    fn reduce_fresh(feed: impl Feed<Term = O::Term>) -> Option<O::Output> {
        short::fresh::<K, O, _>(feed).map(O::finish)
    }

    #[inline(always)]
    fn reduce_after<F: Feed<Term = O::Term>>(
        backend: impl Fn() -> Backend,
        first: O::Term,
        feed: F,
    ) -> Option<O::Output> {
        #[inline(never)]
        fn in_blocks<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
            backend: Backend,
            first: O::Term,
            feed: F,
        ) -> O::Total {
            let mut progress = Progress::<K, O>::after(backend, first, feed.count() as u64 + 1);
            progress.push(|| backend, feed);
            progress.total(backend)
        }
        let len = feed.count();
        let total = if const { F::IS_CHEAP && short::limit::<K, O>() > 0 }
            && len + 1 < const { short::limit::<K, O>() }
        {
            short::total_after::<K, O, F>(first, feed)
        } else if const { K::HALVES || (K::Round::N == 1 && K::Cascade::N == 1) }
            && (len as u64) < K::CUTS.longest_block
        {
            let (backend, mut block) = (backend(), MaybeUninit::uninit());
            let block = Paused::<K, O>::after(backend, first, &mut block);
            along::take(backend, feed, Portion::End(block))
        } else if len >= const { 4 * K::Round::N }.max(32) {
            // The general route takes fewer as fast.
            in_blocks::<K, O, F>(backend(), first, feed.slice(0, len))
        } else {
            return None;
        };
        Some(O::finish(total))
    }

    #[cfg(feature = "rayon")]
    fn par(backend: Backend, feed: impl Feed<Term = O::Term> + Send + Sync) -> O::Output {
        O::finish(super::par::total::<K, O, _>(backend, feed))
    }

    #[inline]
    fn open(len: Option<u64>) -> Progress<K, O> {
        Progress::new(len)
    }

    #[inline(always)]
    fn push(
        backend: impl Fn() -> Backend,
        state: &mut Progress<K, O>,
        feed: impl Feed<Term = O::Term>,
    ) {
        state.push(backend, feed);
    }

    #[inline]
    fn close(backend: Backend, state: &mut Progress<K, O>) -> O::Output {
        O::finish(state.total(backend))
    }
}
