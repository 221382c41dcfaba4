//! The tree as a reducer.

use core::marker::PhantomData;

use super::along;
use super::progress::Progress;
use super::shape::Shape;
use crate::kernel::feed::Feed;
use crate::kernel::operation::Operation;
use crate::kernel::reducer::Reducer;
use crate::simd::backend::Backend;

/// The operation `O` through the tree `K`.
pub struct Ordered<K, O>(PhantomData<(K, O)>);

impl<K: Shape, O: Operation> Reducer for Ordered<K, O> {
    type Term = O::Term;
    type Output = O::Output;
    type State = Progress<K, O>;

    #[inline(always)]
    fn reduce(backend: Backend, feed: impl Feed<Term = O::Term>) -> O::Output {
        O::finish(along::total::<K, O, _>(backend, feed))
    }

    #[cfg(feature = "rayon")]
    fn par(backend: Backend, feed: impl Feed<Term = O::Term> + Send + Sync) -> O::Output {
        O::finish(super::par::total::<K, O, _>(backend, feed))
    }

    fn open(len: Option<u64>) -> Progress<K, O> {
        Progress::new(len)
    }

    fn push(backend: Backend, state: &mut Progress<K, O>, feed: impl Feed<Term = O::Term>) {
        state.push(backend, feed);
    }

    fn close(backend: Backend, state: Progress<K, O>) -> O::Output {
        O::finish(state.total(backend))
    }
}
