//! Gathers terms in a buffer, and hands each full one to the kernel.

use core::ops::ControlFlow::{Break, Continue};

use super::collected::{Collected, Parts};
use super::term::Term;
use crate::calls::caller::Caller;
use crate::calls::pass::{Length, OutputOf, Pass, TermOf};
use crate::kernel::reducer::Reducer;
use crate::simd::buffer::{Buffer, Buffered, Slots};
use crate::simd::hints::outer_loop;
use crate::simd::identity::cast_slice;
use crate::simd::number::Number;

/// From this length, a kernel reads a row faster where it lies than after a copy.
const LONG_ROW: usize = 1024;

/// The pass of one reduction.
pub trait Case: Pass<Reducer: Reducer<Output: Number>> + 'static {
    /// What its buffer holds.
    type Collected: Collected<Term = TermOf<Self>>;
    /// Whether the tree depends on the number of terms.
    const NEEDS_LEN: bool;
}

/// The type of the parts of a term in the buffer of `P`.
pub type RealOf<P> = <<P as Case>::Collected as Buffered>::Real;

/// The terms that have left the buffer.
pub struct Earlier<P: Case> {
    count: usize,
    announced: Option<usize>,
    state: Option<<P::Reducer as Reducer>::State>,
    /// All of them, while the tree waits for their number.
    #[cfg(feature = "std")]
    kept: Option<[Vec<RealOf<P>>; 2]>,
}

/// Takes the terms of the pass `P` one by one.
pub struct Collector<'a, P: Case, B> {
    buffer: Buffer<'a, P::Collected, B>,
    earlier: &'a mut Earlier<P>,
}

#[cfg(feature = "std")]
impl<P: Case, B> Drop for Collector<'_, P, B> {
    /// Frees the terms that were kept, as nothing drops an [`Earlier`].
    #[inline(always)]
    fn drop(&mut self) {
        if P::NEEDS_LEN {
            self.earlier.kept = None;
        }
    }
}

impl<'a, P: Case, B: Slots> Collector<'a, P, B> {
    /// A collector with this memory.
    #[inline(always)]
    pub fn new(slots: &'a mut [B; 2], earlier: &'a mut Earlier<P>) -> Self {
        Self { buffer: Buffer::new(slots), earlier }
    }

    /// Takes the first term. Unlike a push, it shows the optimiser that a second will fit.
    #[inline(always)]
    pub fn begin(&mut self, term: &Term) {
        _ = self.buffer.take();
        append(&mut self.buffer, term);
    }

    /// Takes one term.
    #[inline(always)]
    pub fn push(&mut self, caller: impl Caller, term: &Term) {
        self.earlier.make_room(caller, &mut self.buffer);
        append(&mut self.buffer, term);
    }

    /// Whether the buffer has no room for a term.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.buffer.is_full()
    }

    /// Empties the buffer if it is full.
    #[inline(always)]
    pub fn make_room(&mut self, caller: impl Caller) {
        self.earlier.make_room(caller, &mut self.buffer);
    }

    /// Takes `terms`. Its inner loop has no call, so the optimiser can vectorise it.
    #[inline(always)]
    pub fn pull(&mut self, caller: impl Caller, mut terms: impl Iterator<Item = Term>) {
        loop {
            outer_loop();
            self.make_room(caller);
            while !self.is_full() {
                let Some(term) = &terms.next() else { return };
                append(&mut self.buffer, term);
            }
        }
    }

    /// Takes all terms by their own `fold`. They must fit the buffer.
    #[inline(always)]
    pub fn fill(&mut self, terms: impl Iterator<Item = Term>) {
        self.buffer.fill(terms.map(
            #[inline(always)]
            |term| P::Collected::parts(&term),
        ));
    }

    /// Takes the floats in `row`, at once if they have the buffer's type.
    #[inline(always)]
    pub fn pull_row<T>(&mut self, caller: impl Caller, row: &[T]) {
        let Some(mut rest) = cast_slice(row).filter(|_| !P::Collected::IS_PRODUCT) else {
            return self.pull(caller, row.iter().map(Term::of_float));
        };
        if rest.len() >= LONG_ROW {
            self.earlier.add(caller, self.buffer.take().parts());
            return self.earlier.add(caller, [rest, &[]]);
        }
        while !rest.is_empty() {
            self.make_room(caller);
            rest = self.buffer.extend(rest);
        }
    }

    /// As [`Self::fold`], by a `try_fold` that pauses for each kernel.
    #[inline(always)]
    pub fn try_fold(
        &mut self,
        caller: impl Caller,
        mut terms: impl Iterator<Item = Term>,
    ) -> (f64, bool) {
        let Self { buffer, earlier } = self;
        loop {
            outer_loop();
            let flow = terms.try_fold(
                buffer.take(),
                #[inline(always)]
                |mut buffer, term| {
                    append(&mut buffer, &term);
                    if buffer.is_full() { Break(buffer) } else { Continue(buffer) }
                },
            );
            match flow {
                Break(full) => earlier.add(caller, full.parts()),
                Continue(last) => return earlier.finish_any(caller, last),
            }
        }
    }

    /// As [`Self::finish_any`] after `terms`, which come by their own `fold`. Even if that stays a
    /// call, the buffer's length is in a register.
    #[inline(always)]
    pub fn fold(&mut self, caller: impl Caller, terms: impl Iterator<Item = Term>) -> (f64, bool) {
        let Self { buffer, earlier } = self;
        let last = terms.fold(
            buffer.take(),
            #[inline(always)]
            |mut buffer, term| {
                // In this order no term has to outlast a call.
                append(&mut buffer, &term);
                earlier.make_room(caller, &mut buffer);
                buffer
            },
        );
        earlier.finish_any(caller, last)
    }

    /// The result, and whether there were terms.
    #[inline(always)]
    pub fn finish_any(&mut self, caller: impl Caller) -> (f64, bool) {
        self.earlier.finish_any(caller, self.buffer.take())
    }

    /// The result. The collector is then empty again.
    #[inline(always)]
    pub fn finish(&mut self, caller: impl Caller) -> f64 {
        self.earlier.finish(caller, self.buffer.take()).widen()
    }
}

#[inline(always)]
pub(super) fn append<T: Collected>(buffer: &mut Buffer<'_, T, impl Slots>, term: &Term) {
    let (first, second) = T::parts(term);
    buffer.push(first, second);
}

impl<P: Case> Earlier<P> {
    /// Before `announced` terms, or any number.
    #[inline(always)]
    pub fn new(announced: Option<usize>) -> Self {
        Self {
            count: 0,
            announced,
            state: None,
            #[cfg(feature = "std")]
            kept: None,
        }
    }

    #[inline(always)]
    fn finish_any(
        &mut self,
        caller: impl Caller,
        last: Buffer<'_, P::Collected, impl Slots>,
    ) -> (f64, bool) {
        let has_terms = self.count > 0 || !last.parts()[0].is_empty();
        (self.finish(caller, last).widen(), has_terms)
    }

    #[inline(always)]
    fn make_room(
        &mut self,
        caller: impl Caller,
        buffer: &mut Buffer<'_, P::Collected, impl Slots>,
    ) {
        if const { !matches!(P::LENGTH, Length::Few) } && buffer.is_full() {
            self.add_full(caller, buffer.take());
        }
    }

    /// Its arguments fit registers, which keeps a step small enough to be inlined.
    #[cold]
    #[inline(never)]
    fn add_full(&mut self, caller: impl Caller, full: Buffer<'_, P::Collected, impl Slots>) {
        self.add(caller, full.parts());
    }

    #[cold]
    #[inline(never)]
    pub(super) fn add<C: Caller>(&mut self, caller: C, parts: Parts<'_, RealOf<P>>) {
        if const { C::IS_STREAM } {
            caller.run::<P>(P::Collected::feed(parts));
            return;
        }
        self.count += parts[0].len();
        if let Some(max_len) = P::MAX_LEN.filter(|&max_len| self.count as u64 > max_len) {
            P::check_len(self.announced.unwrap_or(0) as u64);
            let len = self.count;
            panic!(
                "the input has at least {len} elements, but the contract has max_len = {max_len}"
            );
        }
        if P::NEEDS_LEN && self.announced.is_none() {
            #[cfg(feature = "std")]
            return (self.kept.get_or_insert_default().iter_mut().zip(parts))
                .for_each(|(kept, part)| kept.extend_from_slice(part));
            #[cfg(not(feature = "std"))]
            panic!(
                "`split` and `cascade` need the feature `std` for an iterator of unknown length"
            );
        }
        let len = self.announced.filter(|_| P::NEEDS_LEN).map(|len| len as u64);
        let state = self.state.get_or_insert_with(|| P::Reducer::open(len));
        P::Reducer::push(|| caller.backend(), state, P::Collected::feed(parts));
    }

    /// A few terms are reduced in place. If the optimiser knows their number, no buffer is left.
    #[inline(always)]
    pub(super) fn finish<C: Caller>(
        &mut self,
        caller: C,
        last: Buffer<'_, P::Collected, impl Slots>,
    ) -> OutputOf<P> {
        if const { Self::may_skip::<C>() } && self.count == 0 {
            let feed = P::Collected::feed(last.parts());
            if let Some(result) = P::Reducer::reduce_short(feed, const { P::LENGTH.seems_fixed() })
            {
                return result;
            }
            if const { P::LENGTH.seems_fixed() }
                && let Some(result) = P::Reducer::reduce_fresh(feed)
            {
                return result;
            }
        }
        self.finish_by_call(caller, last)
    }

    /// Whether the caller `C` need not see the terms.
    const fn may_skip<C: Caller>() -> bool {
        !C::IS_STREAM && P::MAX_LEN.is_none()
    }

    #[inline(never)]
    fn finish_by_call(
        &mut self,
        caller: impl Caller,
        last: Buffer<'_, P::Collected, impl Slots>,
    ) -> OutputOf<P> {
        if self.count == 0 {
            return Self::reduce(caller, last.parts());
        }
        self.add(caller, last.parts());
        let count = core::mem::take(&mut self.count);
        let Some(state) = &mut self.state else { return self.reduce_kept(caller) };
        let is_whole = !P::NEEDS_LEN || self.announced == Some(count);
        assert!(is_whole, "an iterator yielded fewer items than its `size_hint` promised");
        let result = P::Reducer::close(caller.backend(), state);
        self.state = None;
        result
    }

    #[inline]
    fn reduce<C: Caller>(caller: C, parts: Parts<'_, RealOf<P>>) -> OutputOf<P> {
        let feed = P::Collected::feed(parts);
        let fresh = if Self::may_skip::<C>() { P::Reducer::reduce_fresh(feed) } else { None };
        fresh.unwrap_or_else(|| caller.run::<P>(feed))
    }

    #[cfg(feature = "std")]
    fn reduce_kept(&mut self, caller: impl Caller) -> OutputOf<P> {
        assert!(P::NEEDS_LEN, "only a tree that waits for the number of terms keeps them");
        let [values, factors] = self.kept.take().unwrap_or_default();
        Self::reduce(caller, [&values, &factors])
    }

    #[cfg(not(feature = "std"))]
    fn reduce_kept(&mut self, _: impl Caller) -> OutputOf<P> {
        unreachable!("keeping terms needs `std`")
    }
}
