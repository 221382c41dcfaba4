//! Takes the terms that a loop or a fold adds to a running value.
//!
//! The user's own running value keeps its start until the end, and is then overwritten.

use core::marker::PhantomData;
use core::mem::{MaybeUninit, take};

use super::cases::{Buffers, Case, Cases, Reduction, Start, Visitor};
use super::collector::Collector;
use super::term::{Term, is_complex};
use crate::calls::caller::Caller;
use crate::simd::buffer::Slots;
use crate::simd::hints::outer_loop;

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

/// The reduction `R`, with elements `E` and a running value `S`.
pub struct Accumulator<'a, C, R: Reduction, E, S> {
    caller: C,
    real: <R::Cases as Cases>::Collectors<'a, R::Slots>,
    imaginary: <R::ImaginaryCases as Cases>::Collectors<'a, R::Slots>,
    // The optimiser removes flags that stay false more surely than the states of an enum.
    /// Whether the running value is yet to be looked at, as it may be the first term.
    needs_start: bool,
    has_terms: bool,
    /// Whether the user's own operator has the running value, as after a term that is no float.
    is_declined: bool,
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
        let real = room.0.collectors::<E, S>(announced);
        let imaginary =
            if is_complex::<S>() { room.1.collectors::<E, S>(None) } else { Default::default() };
        Self {
            caller,
            real,
            imaginary,
            needs_start: !R::HAS_NEUTRAL_START,
            has_terms: false,
            is_declined: false,
            is_in_step: false,
            types: PhantomData,
        }
    }

    /// Leaves all updates as written, unless a fold's receiver `is_known` to pass its value on.
    #[inline(always)]
    pub fn decline_unless(&mut self, is_known: bool) {
        self.is_declined |= !is_known;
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
    pub fn offer(&mut self, running: &S, terms: &impl Offer) -> bool {
        if !self.applies() {
            return false;
        }
        if !terms.are_terms() && !self.has_terms {
            self.is_declined = true;
        }
        if self.is_declined {
            check_written(self.caller);
            return false;
        }
        self.start(running);
        self.has_terms = true;
        terms.push_to(self);
        true
    }

    /// Whether the next term would have to wait for a kernel.
    #[inline(always)]
    pub fn is_full(&mut self) -> bool {
        applies::<R, S>() && self.visit(IsFull)
    }

    /// Runs that kernel now, ahead of a loop that fills the buffer.
    #[inline(always)]
    pub fn make_room(&mut self) {
        if applies::<R, S>() {
            outer_loop();
            self.visit(MakeRoom(self.caller));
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
        if self.is_in_step {
            if self.has_terms {
                self.total();
            }
            (self.needs_start, self.has_terms) = (true, false);
        }
    }

    /// Writes the result to `running`.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(&mut self, running: &mut S) {
        self.restart_if_left();
        if applies::<R, S>() && !self.is_declined {
            self.start(running);
            settle::<R, S>(running, self.total());
        }
    }

    /// Runs `visitor` on the collector of the real part.
    #[inline(always)]
    pub(super) fn visit<V: Visitor>(&mut self, visitor: V) -> V::Output {
        R::Cases::visit::<E, S, R::Slots, V>(&mut self.real, visitor)
    }

    /// Takes `running` as the first term, if it is one and that is yet to be done. A fold must leave
    /// this to its first offer, as it can restart.
    #[inline(always)]
    pub fn start(&mut self, running: &S) {
        if R::HAS_NEUTRAL_START || !self.needs_start || !applies::<R, S>() {
            return;
        }
        self.needs_start = false;
        let Some(start) = Term::of(running) else { return };
        if R::Start::is_term(start.value) {
            assert!(!C::IS_STREAM, "{START_IS_TERM}");
            self.visit(Begin(Term::new(start.value)));
        }
        if is_complex::<S>() && R::Start::is_term(start.imaginary()) {
            let imaginary = Begin(Term::new(start.imaginary()));
            R::ImaginaryCases::visit::<E, S, R::Slots, _>(&mut self.imaginary, imaginary);
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, term: &Term) {
        self.visit(Push(self.caller, term));
        if is_complex::<S>() {
            let imaginary = Push(self.caller, &Term::new(term.imaginary()));
            R::ImaginaryCases::visit::<E, S, R::Slots, _>(&mut self.imaginary, imaginary);
        }
    }

    #[inline(always)]
    pub(super) fn total(&mut self) -> Term {
        let value = self.visit(Finish(self.caller));
        if !is_complex::<S>() {
            return Term::new(value);
        }
        assert!(!C::IS_STREAM, "a stream cannot sum complex numbers: stream each part");
        let (imaginary, finish) = (&mut self.imaginary, Finish(self.caller));
        Term::complex(value, R::ImaginaryCases::visit::<E, S, R::Slots, _>(imaginary, finish))
    }
}

/// The terms of one update, in nested pairs. A loop over an array of them would keep the optimiser
/// from unrolling the user's. In a debug build, each move of one is a call.
pub trait Offer {
    /// Whether each is a float or a complex number.
    fn are_terms(&self) -> bool;
    /// Pushes each, from the left.
    fn push_to<C: Caller, R: Reduction, E, S>(&self, sum: &mut Accumulator<'_, C, R, E, S>);
}

impl Offer for Option<Term> {
    #[inline(always)]
    fn are_terms(&self) -> bool {
        // In a debug build, `is_some` is a call for each term.
        matches!(self, Some(Term { .. }))
    }

    #[inline(always)]
    fn push_to<C: Caller, R: Reduction, E, S>(&self, sum: &mut Accumulator<'_, C, R, E, S>) {
        let Some(term) = self else {
            panic!(
                "a loop adds both floats and another type to one value: convert the other type, or \
                 mark the loop `#[reduction(skip)]`"
            )
        };
        sum.push(term);
    }
}

impl<A: Offer, B: Offer> Offer for (A, B) {
    #[inline(always)]
    fn are_terms(&self) -> bool {
        self.0.are_terms() && self.1.are_terms()
    }

    #[inline(always)]
    fn push_to<C: Caller, R: Reduction, E, S>(&self, sum: &mut Accumulator<'_, C, R, E, S>) {
        self.0.push_to(sum);
        self.1.push_to(sum);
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

/// Whether `running` can be left out of the terms.
#[inline(always)]
pub fn is_neutral<R: Reduction, S>(running: &S) -> bool {
    Term::of(running).is_some_and(|start| !R::Start::is_term(start.value))
}

/// `running`, if it is the first term.
#[inline(always)]
pub fn start_term<R: Reduction, S>(running: &S) -> Option<Term> {
    Term::of(running).filter(|start| R::Start::is_term(start.value))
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
        // As only a call with a copy, `drop` is small enough to be inlined everywhere. Any address
        // of the original would keep that in memory during the loop.
        #[inline(never)]
        fn finish<C: Caller, R: Reduction, E, S>(
            mut own: Accumulator<'_, C, R, E, S>,
            running: &mut S,
        ) {
            // After `max_len` has been passed, finishing would panic again, and abort.
            #[cfg(feature = "std")]
            if R::HAS_MAX_LEN && std::thread::panicking() {
                return;
            }
            own.finish(running);
        }
        let Accumulator { real, imaginary, .. } = &mut self.accumulator;
        let (real, imaginary) = (take(real), take(imaginary));
        finish(Accumulator { real, imaginary, ..self.accumulator }, self.running);
    }
}

struct Push<'a, C>(C, &'a Term);

impl<C: Caller> Visitor for Push<'_, C> {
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
        collector.begin(&self.0);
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
