//! Feeds the pieces of a stream to its reductions.

use core::any::Any;
use core::cell::RefCell;
use core::future::{Future, pending};
use core::pin::pin;
use core::task::{Context, Waker};

use super::caller::Caller;
use super::pass::{OutputOf, Pass, TermOf};
use super::stream::{PassState, States};
use crate::kernel::feed::Feed;
use crate::kernel::reducer::Reducer;
use crate::simd::number::Number;

/// The state of a stream's reductions, in the order of the body.
pub trait Fed: States {
    /// The state of the pass `P`, which is about to get terms.
    fn select<P: Pass + 'static>(&mut self) -> Option<&mut PassState<P>>;
    /// Writes the result of each reduction, and returns the rest of `results`.
    fn close(self, results: &mut [f64]) -> &mut [f64];
}

impl<Own: Pass<Reducer: Reducer<Output: Number>> + 'static> Fed for PassState<Own> {
    #[inline(always)]
    fn select<P: Pass + 'static>(&mut self) -> Option<&mut PassState<P>> {
        (self as &mut dyn Any).downcast_mut()
    }

    fn close(self, results: &mut [f64]) -> &mut [f64] {
        results[0] = PassState::close(self).widen();
        &mut results[1..]
    }
}

impl<A: Fed, B: Fed> Fed for (A, B) {
    #[inline(always)]
    fn select<P: Pass + 'static>(&mut self) -> Option<&mut PassState<P>> {
        self.0.select().or_else(|| self.1.select())
    }

    fn close(self, results: &mut [f64]) -> &mut [f64] {
        self.1.close(self.0.close(results))
    }
}

/// The states of one reduction for two types, of which the first terms choose one. With no terms,
/// both have the same result.
#[derive(Clone)]
pub struct Either<A, B> {
    states: (A, B),
    is_second: bool,
}

impl<A: States, B: States> States for Either<A, B> {
    fn open(len: Option<u64>) -> Self {
        Self { states: States::open(len), is_second: false }
    }

    #[track_caller]
    fn check_len(len: u64) {
        A::check_len(len);
    }
}

impl<A: Fed, B: Fed> Fed for Either<A, B> {
    #[inline(always)]
    fn select<P: Pass + 'static>(&mut self) -> Option<&mut PassState<P>> {
        let second = self.states.1.select();
        self.is_second |= second.is_some();
        second.or_else(|| self.states.0.select())
    }

    fn close(self, results: &mut [f64]) -> &mut [f64] {
        if self.is_second { self.states.1.close(results) } else { self.states.0.close(results) }
    }
}

/// The caller of the reductions during one `push`.
pub struct Feeding<'a, 'b, S> {
    /// Borrowed only while a kernel runs, and never while the user's code does.
    pub states: &'a RefCell<&'b mut S>,
    /// The announced length, or zero.
    pub len: usize,
}

impl<S> Copy for Feeding<'_, '_, S> {}

impl<S> Clone for Feeding<'_, '_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Fed> Caller for Feeding<'_, '_, S> {
    const IS_STREAM: bool = true;

    #[inline(always)]
    fn run<P: Pass + 'static>(
        self,
        feed: impl Feed<Term = TermOf<P>> + Send + Sync,
    ) -> OutputOf<P> {
        let mut states = self.states.borrow_mut();
        states.select::<P>().expect("each pass has a state").push(feed);
        OutputOf::<P>::default()
    }

    #[inline(always)]
    fn len(self, _: usize, _: usize) -> usize {
        self.len
    }
}

/// Runs a copy of a body up to its [`pause`], or to an early exit.
///
/// A future can stop in the middle with no value of the function's type, and drops what it holds.
#[inline(always)]
pub fn replay<R>(body: impl Future<Output = R>) {
    let _ = pin!(body).poll(&mut Context::from_waker(Waker::noop()));
}

/// Ends a [`replay`].
#[inline(always)]
pub fn pause() -> impl Future<Output = ()> {
    pending()
}
