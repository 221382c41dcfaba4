//! Takes the terms that a loop or a fold adds to a running value.
//!
//! The user's own running value keeps its start until the end, and is then overwritten.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::cases::{Buffers, Case, Cases, Reduction, Start, Visitor};
use super::collector::Collector;
use super::term::{Term, is_complex, may_be_complex};
use crate::calls::caller::Caller;
use crate::simd::backend::{Task, dispatch};
use crate::simd::buffer::Slots;
use crate::simd::isa::Isa;

/// The most terms that are not worth the entry into a backend.
const SHORT: usize = 32;

const START_IS_TERM: &str = "a stream's sum must start at zero, and its product at one";

/// The memory for one part of a number.
struct Part<C: Cases, B: Slots>(C::Buffers<B>, MaybeUninit<C::Storage>);

impl<C: Cases, B: Slots> Part<C, B> {
    const UNUSED: Self = Self(Buffers::UNUSED, MaybeUninit::uninit());

    #[inline(always)]
    fn collectors<E, S>(&mut self, announced: Option<usize>) -> C::Collectors<'_, B> {
        C::collectors::<E, S, B>(&mut self.1, self.0.as_mut(), announced)
    }
}

/// The memory of an [`Accumulator`].
pub struct Room<R: Reduction>(Part<R::Cases, R::Slots>, Part<R::ImaginaryCases, R::Slots>);

impl<R: Reduction> Room<R> {
    /// No terms.
    pub const UNUSED: Self = Self(Part::UNUSED, Part::UNUSED);
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    /// The start value has not been looked at.
    Fresh,
    Started,
    /// The user's own operator has the running value, as after a term that is no float.
    Declined,
}

/// The reduction `R`, with elements `E` and a running value `S`.
pub struct Accumulator<'a, C, R: Reduction, E, S> {
    caller: C,
    real: <R::Cases as Cases>::Collectors<'a, R::Slots>,
    imaginary: <R::ImaginaryCases as Cases>::Collectors<'a, R::Slots>,
    phase: Phase,
    /// Whether a fold's closure has begun, and not reached its last expression.
    is_in_step: bool,
    types: PhantomData<fn() -> (E, S)>,
}

/// Whether the reduction `R` has a kernel for results of type `S`.
#[inline(always)]
pub fn applies<R: Reduction, S>() -> bool {
    R::Cases::has::<S>()
}

// In a debug build, three calls keep the temporaries of all cases out of the user's frame.
impl<'a, C: Caller, R: Reduction, E, S> Accumulator<'a, C, R, E, S> {
    /// Starts on `announced` terms, or on any number.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(
        caller: C,
        room: &'a mut Room<R>,
        _elements: PhantomData<fn(&E)>,
        announced: Option<usize>,
    ) -> Self {
        let (real, imaginary) =
            (room.0.collectors::<E, S>(announced), room.1.collectors::<E, S>(None));
        Self { caller, real, imaginary, phase: Phase::Fresh, is_in_step: false, types: PhantomData }
    }

    /// Leaves all updates as written, unless a fold's receiver `is_known` to pass its value on.
    #[inline(always)]
    pub fn decline_unless(&mut self, is_known: bool) {
        if !is_known {
            self.phase = Phase::Declined;
        }
    }

    /// Whether the running value has a kernel. If not, its update runs as written.
    #[inline(always)]
    pub fn applies(&self) -> bool {
        if !applies::<R, S>() {
            check_written(self.caller);
        }
        applies::<R, S>()
    }

    /// Takes the terms of one update, unless they or `running` are of some other type. The update
    /// then runs as written.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn offer<const N: usize>(&mut self, running: &S, terms: [Option<Term>; N]) -> bool {
        if !self.applies() {
            return false;
        }
        if self.phase != Phase::Started {
            if self.phase == Phase::Declined || terms.iter().any(Option::is_none) {
                check_written(self.caller);
                self.phase = Phase::Declined;
                return false;
            }
            self.start(running);
        }
        for term in terms {
            self.push(term.expect(
                "a loop adds both floats and another type to one value: convert the other type, \
                 or mark the loop `#[reduction(skip)]`",
            ));
        }
        true
    }

    /// Whether the next term would have to wait for a kernel.
    #[inline(always)]
    pub fn is_full(&mut self) -> bool {
        applies::<R, S>() && R::Cases::visit::<E, S, R::Slots, _>(&mut self.real, IsFull)
    }

    /// Runs that kernel now.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if applies::<R, S>() {
            R::Cases::visit::<E, S, R::Slots, _>(&mut self.real, MakeRoom(self.caller));
        }
    }

    /// Starts a call of a fold's closure in which a macro may hide a `return`.
    #[inline(always)]
    pub fn begin_step(&mut self) {
        self.restart_if_left();
        self.is_in_step = true;
    }

    /// Ends that call at its last expression.
    #[inline(always)]
    pub fn end_step(&mut self) {
        self.is_in_step = false;
    }

    /// What a macro returns owes nothing to the running value, and so is a new start.
    #[inline(always)]
    fn restart_if_left(&mut self) {
        if self.is_in_step && self.phase == Phase::Started {
            self.total();
            self.phase = Phase::Fresh;
        }
    }

    /// Writes the result to `running`.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(&mut self, running: &mut S) {
        self.restart_if_left();
        if applies::<R, S>() && self.phase != Phase::Declined {
            if self.phase == Phase::Fresh {
                self.start(running);
            }
            settle::<R, S>(running, self.total());
        }
    }

    #[inline(always)]
    fn start(&mut self, running: &S) {
        self.phase = Phase::Started;
        let Some(start) = Term::of(running) else { return };
        if R::Start::is_term(start.value) {
            assert!(!C::IS_STREAM, "{START_IS_TERM}");
            R::Cases::visit::<E, S, R::Slots, _>(&mut self.real, Begin(Term::new(start.value)));
        }
        if is_complex::<S>() && R::Start::is_term(start.imaginary) {
            let imaginary = Begin(Term::new(start.imaginary));
            R::ImaginaryCases::visit::<E, S, R::Slots, _>(&mut self.imaginary, imaginary);
        }
    }

    #[inline(always)]
    fn push(&mut self, term: Term) {
        R::Cases::visit::<E, S, R::Slots, _>(&mut self.real, Push(self.caller, term));
        if is_complex::<S>() {
            let imaginary = Push(self.caller, Term::new(term.imaginary));
            R::ImaginaryCases::visit::<E, S, R::Slots, _>(&mut self.imaginary, imaginary);
        }
    }

    #[inline(always)]
    fn total(&mut self) -> Term {
        let value = R::Cases::visit::<E, S, R::Slots, _>(&mut self.real, Finish(self.caller));
        let mut total = Term::new(value);
        if is_complex::<S>() {
            assert!(!C::IS_STREAM, "a stream cannot sum complex numbers: stream each part");
            total.imaginary = R::ImaginaryCases::visit::<E, S, R::Slots, _>(
                &mut self.imaginary,
                Finish(self.caller),
            );
        }
        total
    }

    /// The result of `terms`.
    ///
    /// A counted loop runs with the backend's instructions enabled, where the optimiser can
    /// vectorise it. Adaptors such as `filter` and `flatten` are faster through `for_each`.
    #[inline(always)]
    pub fn reduce<const IS_COUNTED: bool>(caller: C, terms: impl Iterator<Item = Term>) -> S {
        let announced = exact_len(&terms);
        if const { !IS_COUNTED || may_be_complex::<S>() } && (!IS_COUNTED || is_complex::<S>()) {
            let mut room = Room::UNUSED;
            let mut sum = Accumulator::<C, R, E, S>::new(caller, &mut room, PhantomData, announced);
            terms.for_each(
                #[inline(always)]
                |term| sum.push(term),
            );
            sum.result()
        } else if const { !IS_COUNTED } {
            unreachable!("only a counted loop is pulled")
        } else if announced.is_some_and(|len| len <= SHORT) {
            Pull::<C, R, E, S, _>(caller, terms, PhantomData).total()
        } else {
            dispatch(caller.backend(), Pull::<C, R, E, S, _>(caller, terms, PhantomData))
        }
    }

    #[inline(always)]
    fn result(&mut self) -> S {
        self.total().into_value().expect("the result's type was checked")
    }
}

/// Writes `total` to `running`, which holds the start value.
#[inline(always)]
pub fn settle<R: Reduction, S>(running: &mut S, mut total: Term) {
    if let Some(start) = Term::of(running) {
        total.value = R::Start::combine(start.value, total.value);
    }
    *running = total.into_value().expect("a stream reduces only floats");
}

/// Whether `running` can be left out of the terms, as the vector route needs.
#[inline(always)]
pub fn is_neutral<R: Reduction, S>(running: &S) -> bool {
    Term::of(running).is_some_and(|start| !R::Start::is_term(start.value))
}

/// Panics if a reduction that runs as written feeds a stream, which would lose its terms.
#[inline(always)]
pub fn check_written<C: Caller>(_: C) {
    assert!(
        !C::IS_STREAM,
        "a stream cannot run a reduction as written: its result and its terms must be floats, and \
         its step no trait's method"
    );
}

/// Panics if results that exist already should have had `running` as their first term.
#[inline(always)]
pub fn check_start<R: Reduction, S>(running: &S) {
    assert!(is_neutral::<R, S>(running), "{START_IS_TERM}");
}

/// Passes if comparing one term after the other with `running` must pick what [`settle`] does.
#[inline(always)]
pub fn check_pick<R: Reduction, S>(running: &S, total: Term) -> Option<()> {
    R::Start::is_any_pick(Term::of(running)?.value, total.value).then_some(())
}

/// An accumulator with its running value, which gets the result however the loop is left.
pub struct Held<'a, 'b, C: Caller, R: Reduction, E, S> {
    /// Takes the terms.
    pub accumulator: Accumulator<'a, C, R, E, S>,
    /// The user's own place.
    pub running: &'b mut S,
}

impl<C: Caller, R: Reduction, E, S> Drop for Held<'_, '_, C, R, E, S> {
    #[inline(always)]
    fn drop(&mut self) {
        // After `max_len` has been passed, finishing would panic again, and abort.
        #[cfg(feature = "std")]
        if R::HAS_MAX_LEN && std::thread::panicking() {
            return;
        }
        self.accumulator.finish(self.running);
    }
}

struct Push<C>(C, Term);

impl<C: Caller> Visitor for Push<C> {
    type Output = ();

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) {
        collector.push(self.0, self.1);
    }
}

struct Begin(Term);

impl Visitor for Begin {
    type Output = ();

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) {
        collector.begin(self.0);
    }
}

struct MakeRoom<C>(C);

impl<C: Caller> Visitor for MakeRoom<C> {
    type Output = ();

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) {
        collector.make_room(self.0);
    }
}

struct IsFull;

impl Visitor for IsFull {
    type Output = bool;

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) -> bool {
        collector.is_full()
    }
}

struct Finish<C>(C);

impl<C: Caller> Visitor for Finish<C> {
    type Output = f64;

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) -> f64 {
        collector.finish(self.0)
    }
}

struct Extend<C, T>(C, T);

impl<C: Caller, T: Iterator<Item = Term>> Visitor for Extend<C, T> {
    type Output = ();

    #[inline(always)]
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) {
        collector.extend(self.0, self.1);
    }
}

struct Pull<C, R, E, S, T>(C, T, PhantomData<(R, E, S)>);

impl<C: Caller, R: Reduction, E, S, T: Iterator<Item = Term>> Pull<C, R, E, S, T> {
    #[inline(always)]
    fn total(self) -> S {
        let Self(caller, terms, _) = self;
        let announced = exact_len(&terms);
        let mut room = Room::UNUSED;
        let mut sum = Accumulator::<C, R, E, S>::new(caller, &mut room, PhantomData, announced);
        R::Cases::visit::<E, S, R::Slots, _>(&mut sum.real, Extend(caller, terms));
        sum.result()
    }
}

impl<C: Caller, R: Reduction, E, S, T: Iterator<Item = Term>> Task for Pull<C, R, E, S, T> {
    type Output = S;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> S {
        isa.enter(
            #[inline(always)]
            move || self.total(),
        )
    }
}

/// The number of items in `iterator`, if it can tell.
#[inline(always)]
pub fn exact_len(iterator: &impl Iterator) -> Option<usize> {
    let (least, most) = iterator.size_hint();
    most.filter(|&most| most == least)
}
