//! Runs an iterator of terms into the tree, in the loop that suits it.

use core::hint::black_box;
use core::marker::PhantomData;

use super::accumulator::{Accumulator, Room};
use super::cases::{Case, Reduction, Start, Visitor};
use super::collector::{Collector, RealOf};
use super::steps::{Stepping, Steps, counted};
use super::term::{Term, is_complex, may_be_complex};
use crate::calls::caller::Caller;
use crate::calls::pass::OutputOf;
use crate::simd::backend::{Task, dispatch};
use crate::simd::buffer::{Slots, capacity};
use crate::simd::isa::Isa;
use crate::simd::number::Number;

/// The most terms that are not worth the entry into a backend.
const SHORT: usize = 128;

/// The number of items in `iterator`, if it can tell.
#[inline(always)]
pub fn exact_len(iterator: &impl Iterator) -> Option<usize> {
    let (least, most) = iterator.size_hint();
    most.filter(|&most| most == least)
}

/// The reduction `R` of a chain, with elements `E` and a result `S`.
pub struct Chain<C, R, E, S>(C, PhantomData<(R, E, S)>);

impl<C: Caller, R: Reduction, E, S> Chain<C, R, E, S> {
    /// Whether neither a tree nor the caller needs the terms.
    const CAN_RANK: bool = R::Start::IS_EXTREME && !R::HAS_MAX_LEN && !C::IS_STREAM;

    /// The result of `terms`, which take the steps of `P`, and whether there were any.
    ///
    /// A long loop of `next` runs with the backend's instructions enabled, where the optimiser can
    /// vectorise it. Spies would lie in memory there.
    #[inline(always)]
    pub fn reduce<P: Stepping>(
        caller: C,
        terms: impl Iterator<Item = Term>,
        has_spies: bool,
    ) -> (S, bool) {
        let (chain, announced) = (Self(caller, PhantomData), exact_len(&terms));
        let is_long = announced
            .map_or(P::STEPS.can_pause(), |len| len > SHORT.min(capacity::<R::Slots, f64>()));
        if const { may_be_complex::<S>() } && is_complex::<S>() {
            let mut room = Room::UNUSED;
            let mut sum = Accumulator::<C, R, E, S>::new(caller, &mut room, PhantomData, announced);
            let has_terms = terms.fold(
                false,
                #[inline(always)]
                |_, term| {
                    sum.push(&term);
                    true
                },
            );
            (result(sum.total()), has_terms)
        } else if const { P::STEPS.can_pause() || Self::CAN_RANK } && is_long && !has_spies {
            dispatch(caller.backend(), Entered(chain, &mut Some(terms), PhantomData::<P>))
        } else if const { Self::CAN_RANK } {
            chain.visit(announced, Rank(terms, PhantomData::<R>))
        } else if const { P::STEPS.are_alike() } {
            chain.visit(announced, PullFew(caller, terms))
        } else if const { P::STEPS.can_pause() } && has_spies {
            chain.visit(announced, Pausing(caller, terms, PhantomData::<P>))
        } else if const { matches!(P::STEPS, Steps::Piecewise) } {
            chain.visit(announced, Fill(caller, terms))
        } else {
            chain.visit(announced, Fold(caller, terms))
        }
    }

    /// The result of the `len` floats in `rows`.
    #[inline(always)]
    pub fn reduce_rows<'a, T: 'a>(caller: C, len: usize, rows: impl Iterator<Item = &'a [T]>) -> S {
        Self(caller, PhantomData).visit(Some(len), PullRows(caller, rows)).0
    }

    #[inline(always)]
    fn visit(
        self,
        announced: Option<usize>,
        visitor: impl Visitor<Output = (f64, bool)>,
    ) -> (S, bool) {
        let mut room = Room::UNUSED;
        let mut sum = Accumulator::<C, R, E, S>::new(self.0, &mut room, PhantomData, announced);
        let (total, has_terms) = sum.visit(visitor);
        (result(Term::new(total)), has_terms)
    }
}

#[inline(always)]
fn result<S>(total: Term) -> S {
    total.into_value().expect("the result's type was checked")
}

struct Entered<'a, C, R, E, S, T, P>(Chain<C, R, E, S>, &'a mut Option<T>, PhantomData<P>);

impl<C: Caller, R: Reduction, E, S, T: Iterator<Item = Term>, P: Stepping> Task
    for Entered<'_, C, R, E, S, T, P>
{
    type Output = (S, bool);

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> (S, bool) {
        let Self(chain @ Chain(caller, _), terms, _) = self;
        isa.enter_with(
            terms,
            #[inline(always)]
            move |terms| {
                // Asked in place, `windows` shows that its size is not zero, and can be vectorised.
                let Some(announced) = terms.as_ref().map(exact_len) else { unreachable!() };
                let Some(terms) = terms.take() else { unreachable!() };
                // The `fold` of several pieces would stay a call, without the backend's instructions.
                if const { Chain::<C, R, E, S>::CAN_RANK && !matches!(P::STEPS, Steps::Piecewise) }
                {
                    // Ranks need no length, but `windows` still has to be asked.
                    return chain.visit(black_box(announced), Rank(terms, PhantomData::<R>));
                }
                chain.visit(announced, Pausing(caller, terms, PhantomData::<P>))
            },
        )
    }
}

struct Rank<T, R>(T, PhantomData<R>);

impl<T: Iterator<Item = Term>, R: Reduction> Visitor for Rank<T, R> {
    type Output = (f64, bool);

    #[inline(always)]
    fn visit<P: Case>(self, _: &mut Collector<'_, P, impl Slots>) -> Self::Output {
        let (best, has_terms) = R::Start::best::<RealOf<P>>(self.0);
        (OutputOf::<P>::round(best).widen(), has_terms)
    }
}

struct Fill<C, T>(C, T);

impl<C: Caller, T: Iterator<Item = Term>> Visitor for Fill<C, T> {
    type Output = (f64, bool);

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) -> Self::Output {
        collector.fill(self.1);
        collector.finish_any(self.0)
    }
}

struct Fold<C, T>(C, T);

impl<C: Caller, T: Iterator<Item = Term>> Visitor for Fold<C, T> {
    type Output = (f64, bool);

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) -> Self::Output {
        collector.fold(self.0, self.1)
    }
}

/// Fills the buffer in the loop that the steps of `S` allow.
struct Pausing<C, T, S>(C, T, PhantomData<S>);

impl<C: Caller, T: Iterator<Item = Term>, S: Stepping> Visitor for Pausing<C, T, S> {
    type Output = (f64, bool);

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) -> Self::Output {
        let Self(caller, mut terms, _) = self;
        if const { S::STEPS.are_alike() } {
            collector.pull(caller, terms);
            collector.finish_any(caller)
        } else if const { matches!(S::STEPS, Steps::Piecewise) } {
            collector.try_fold(caller, terms)
        } else {
            collector.pull(caller, counted(&mut terms));
            collector.fold(caller, terms)
        }
    }
}

struct PullRows<C, T>(C, T);

impl<'a, C: Caller, E: 'a, T: Iterator<Item = &'a [E]>> Visitor for PullRows<C, T> {
    type Output = (f64, bool);

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) -> Self::Output {
        for row in self.1 {
            collector.pull_row(self.0, row);
        }
        collector.finish_any(self.0)
    }
}

struct PullFew<C, T>(C, T);

impl<C: Caller, T: Iterator<Item = Term>> Visitor for PullFew<C, T> {
    type Output = (f64, bool);

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) -> Self::Output {
        let Self(caller, terms) = self;
        if const { !P::LENGTH.seems_fixed() } {
            collector.pull(caller, terms);
        } else {
            // The optimiser unrolls only a single loop.
            for term in terms {
                collector.push(caller, &term);
            }
        }
        collector.finish_any(caller)
    }
}
