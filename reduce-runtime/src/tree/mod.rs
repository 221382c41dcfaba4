//! The tree of a contract, written once for every backend, operation and layout.
//!
//! [`block`] has the keys from `lanes` to `cascade`, and [`walk`] has `split`, `chunk` and `merge`.
//! Every decision on a key sits in a `const` block, so that a kernel is compiled from only the
//! branches that its contract takes.

pub mod block;
mod fold;
pub mod four;
#[cfg(feature = "rayon")]
mod par;
mod paused;
mod progress;
pub mod source;
pub mod walk;

use core::marker::PhantomData;

use reduce_contract::{Fold, Load, Order, Tail};

use crate::array::Count;
use crate::backend::isa::Isa;
use crate::backend::{Backend, Task, dispatch};
use crate::feed::Feed;
use crate::operation::Operation;
use crate::pass::Reducer;
use progress::Progress;
use source::Along;

/// An order, with its counts as types. The macro writes one for each pass.
pub trait Shape {
    /// The order.
    const ORDER: Order;
    /// `lanes`
    type Lanes: Count;
    /// The packets that hold `lanes` lanes.
    type Packets: Count;
    /// `unroll`
    type Unroll: Count;
    /// `cascade`
    type Cascade: Count;
    /// The elements in a round.
    type Round: Count;

    /// The elements in a load.
    const LOAD: usize =
        Self::Lanes::N * if matches!(Self::ORDER.load, Load::Single) { 1 } else { 2 };
    /// Whether the main loop is unfused, whatever `contraction` says.
    const UNFUSED: bool = false;
    /// Whether a block has the same bits with its lanes rotated. Every term goes to a lane in the
    /// same way, and halving pairs the same lanes wherever the circle starts.
    const ROTATES: bool = matches!(
        Self::ORDER,
        Order {
            fold: Fold::Halves,
            tail: Tail::Lanes,
            load: Load::Single,
            unroll: 1,
            cascade: 1,
            ..
        }
    );
    /// Whether one block has too few accumulators to hide the latency of its additions.
    const NARROW: bool = Self::Packets::N * Self::Unroll::N <= 2;
}

/// The operation `O` through the tree `K`.
pub struct Ordered<K, O>(PhantomData<(K, O)>);

impl<K: Shape, O: Operation> Reducer for Ordered<K, O> {
    type Term = O::Term;
    type Output = O::Output;
    type State = Progress<K, O>;

    #[inline(always)]
    fn reduce(backend: Backend, feed: impl Feed<Term = O::Term>) -> O::Output {
        O::finish(total::<K, O, _>(backend, feed))
    }

    #[cfg(feature = "rayon")]
    fn par(backend: Backend, feed: impl Feed<Term = O::Term> + Send + Sync) -> O::Output {
        O::finish(par::total::<K, O, _>(backend, feed))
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

/// The total of a whole input, or of a subtree of one, on this thread.
#[inline(always)]
fn total<K: Shape, O: Operation, F: Feed<Term = O::Term>>(backend: Backend, feed: F) -> O::Total {
    dispatch(backend, Whole::<K, O, F>(feed, PhantomData))
}

struct Whole<K, O, F>(F, PhantomData<(K, O)>);

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for Whole<K, O, F> {
    type Output = O::Total;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> O::Total {
        walk::total::<K, _>(Along::<I, O, F>::new(isa, self.0))
    }
}
