//! Exact sums: the true sum of the terms, rounded once.

mod accumulator;

use core::marker::PhantomData;

use crate::array::Plain;
use crate::backend::Backend;
use crate::backend::scalar::Scalar;
use crate::bundle::Bundle;
use crate::feed::Feed;
use crate::number::{Number, Real};
use crate::pass::Reducer;
use accumulator::Accumulator;

/// The exact sum of terms `T`, rounded to `N`.
pub struct ExactSum<T, N, const NEGATIVE_INIT: bool>(PhantomData<(T, N)>);

/// The exact sums `L`, which share a pass.
pub struct Exact<L>(PhantomData<L>);

pub trait Summand: Bundle {
    fn add_to(self, sum: &mut Accumulator);
}

impl<R: Real> Summand for R {
    fn add_to(self, sum: &mut Accumulator) {
        sum.add(self.to_f64());
    }
}

impl<R: Real> Summand for (R, R) {
    fn add_to(self, sum: &mut Accumulator) {
        sum.add_product(self.0.to_f64(), self.1.to_f64());
    }
}

/// An [`ExactSum`], or a pair of such.
pub trait Sums {
    type Term: Bundle;
    type Output: Plain + Default;
    type State: Clone + Send + Sync;

    fn open() -> Self::State;
    fn add(state: &mut Self::State, term: Self::Term);
    fn round(state: &Self::State) -> Self::Output;
}

impl<T: Summand, N: Number, const NEGATIVE_INIT: bool> Sums for ExactSum<T, N, NEGATIVE_INIT> {
    type Term = T;
    type Output = N;
    type State = Accumulator;

    fn open() -> Accumulator {
        Accumulator::new(if NEGATIVE_INIT { -0.0 } else { 0.0 })
    }

    fn add(state: &mut Accumulator, term: T) {
        term.add_to(state);
    }

    fn round(state: &Accumulator) -> N {
        state.round()
    }
}

impl<A: Sums, B: Sums> Sums for (A, B) {
    type Term = (A::Term, B::Term);
    type Output = (A::Output, B::Output);
    type State = (A::State, B::State);

    fn open() -> Self::State {
        (A::open(), B::open())
    }

    fn add(state: &mut Self::State, term: Self::Term) {
        A::add(&mut state.0, term.0);
        B::add(&mut state.1, term.1);
    }

    fn round(state: &Self::State) -> Self::Output {
        (A::round(&state.0), B::round(&state.1))
    }
}

impl<L: Sums> Reducer for Exact<L> {
    type Term = L::Term;
    type Output = L::Output;
    type State = L::State;

    fn reduce(backend: Backend, feed: impl Feed<Term = L::Term>) -> L::Output {
        let mut state = L::open();
        Self::push(backend, &mut state, feed);
        L::round(&state)
    }

    #[cfg(feature = "rayon")]
    fn par(backend: Backend, feed: impl Feed<Term = L::Term> + Send + Sync) -> L::Output {
        Self::reduce(backend, feed)
    }

    fn open(_: Option<u64>) -> L::State {
        L::open()
    }

    fn push(_: Backend, state: &mut L::State, feed: impl Feed<Term = L::Term>) {
        for at in 0..feed.count() {
            L::add(state, L::Term::extract::<Scalar>(feed.terms(Scalar, at, 1), 0));
        }
    }

    fn close(_: Backend, state: L::State) -> L::Output {
        L::round(&state)
    }
}
