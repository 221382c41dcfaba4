//! Gathers terms in a buffer, and hands each full one to the kernel.

use super::term::Term;
use crate::calls::caller::Caller;
use crate::calls::pass::{OutputOf, Pass, TermOf};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Feed;
use crate::kernel::reducer::Reducer;
use crate::simd::buffer::{Buffer, Slots};
use crate::simd::isa::Real;
use crate::simd::number::{Element, Number};

/// The pass of one reduction.
pub trait Case: Pass<Reducer: Reducer<Term: Buffered, Output: Number>> + 'static {
    /// Whether the tree depends on the number of terms.
    const NEEDS_LEN: bool;
}

/// The term of one reduction: a value, or two factors.
pub trait Buffered: Bundle {
    /// The type of the value, or of each factor.
    type Real: Real + Element<Loaded = Self::Real>;
    /// Whether it has two factors.
    const IS_PRODUCT: bool;

    /// The buffered terms.
    fn feed(terms: Terms<'_, Self::Real>) -> impl Feed<Term = Self> + Send + Sync;
}

/// The values, and the factors if the terms have any.
type Terms<'a, R> = [&'a [R]; 2];
type RealOf<P> = <TermOf<P> as Buffered>::Real;

impl<R: Real + Element<Loaded = R>> Buffered for R {
    type Real = R;
    const IS_PRODUCT: bool = false;

    #[inline(always)]
    fn feed([values, _]: Terms<'_, R>) -> impl Feed<Term = R> + Send + Sync {
        values
    }
}

impl<R: Real + Element<Loaded = R>> Buffered for (R, R) {
    type Real = R;
    const IS_PRODUCT: bool = true;

    #[inline(always)]
    fn feed([values, factors]: Terms<'_, R>) -> impl Feed<Term = (R, R)> + Send + Sync {
        (values, factors)
    }
}

/// The terms that have left the buffer.
pub struct Earlier<P: Case> {
    count: usize,
    announced: Option<usize>,
    state: Option<<P::Reducer as Reducer>::State>,
    /// All of them, while the tree waits for their number.
    #[cfg(feature = "std")]
    kept: [Vec<RealOf<P>>; 2],
}

/// Takes the terms of the pass `P` one by one.
pub struct Collector<'a, P: Case, B> {
    values: Buffer<'a, RealOf<P>, B>,
    factors: Buffer<'a, RealOf<P>, B>,
    earlier: &'a mut Earlier<P>,
}

#[cfg(feature = "std")]
impl<P: Case, B> Drop for Collector<'_, P, B> {
    /// Frees the terms that were kept, as nothing drops an [`Earlier`].
    #[inline(always)]
    fn drop(&mut self) {
        if P::NEEDS_LEN {
            self.earlier.kept = Default::default();
        }
    }
}

impl<'a, P: Case, B: Slots> Collector<'a, P, B> {
    /// A collector with this memory.
    #[inline(always)]
    pub fn new([values, factors]: &'a mut [B; 2], earlier: &'a mut Earlier<P>) -> Self {
        Self { values: Buffer::new(values), factors: Buffer::new(factors), earlier }
    }

    /// Takes the first term. Unlike a push, it shows the optimiser that a second will fit.
    #[inline(always)]
    pub fn begin(&mut self, term: Term) {
        _ = [self.values.take(), self.factors.take()];
        self.push_within(term);
    }

    /// Takes one term.
    #[inline(always)]
    pub fn push(&mut self, caller: impl Caller, term: Term) {
        self.make_room(caller);
        self.push_within(term);
    }

    /// Whether the buffer has no room for a term.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.values.is_full()
    }

    /// Empties the buffer if it is full.
    #[inline(always)]
    pub fn make_room(&mut self, caller: impl Caller) {
        if self.is_full() {
            self.flush(caller);
        }
    }

    /// Takes all of `terms`. Its inner loop has no call, so the optimiser can vectorise it.
    #[inline(always)]
    pub fn extend(&mut self, caller: impl Caller, mut terms: impl Iterator<Item = Term>) {
        loop {
            while !self.values.is_full() {
                let Some(term) = terms.next() else { return };
                self.push_within(term);
            }
            self.flush(caller);
        }
    }

    /// The result. The collector is then empty again.
    #[inline(always)]
    pub fn finish(&mut self, caller: impl Caller) -> f64 {
        self.earlier.finish(caller, [self.values.take(), self.factors.take()]).widen()
    }

    #[inline(always)]
    fn push_within(&mut self, term: Term) {
        if const { TermOf::<P>::IS_PRODUCT } {
            self.values.push(Real::from_f64(term.factors[0]));
            self.factors.push(Real::from_f64(term.factors[1]));
        } else {
            self.values.push(Real::from_f64(term.value));
        }
    }

    #[inline(always)]
    fn flush(&mut self, caller: impl Caller) {
        self.earlier.add(caller, [self.values.take(), self.factors.take()]);
    }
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
            kept: [Vec::new(), Vec::new()],
        }
    }

    #[cold]
    #[inline(never)]
    fn add<C: Caller>(&mut self, caller: C, terms: Terms<'_, RealOf<P>>) {
        if const { C::IS_STREAM } {
            caller.run::<P>(TermOf::<P>::feed(terms));
            return;
        }
        self.count += terms[0].len();
        P::check_len(self.count as u64);
        if P::NEEDS_LEN && self.announced.is_none() {
            #[cfg(feature = "std")]
            return (0..2).for_each(|part| self.kept[part].extend_from_slice(terms[part]));
            #[cfg(not(feature = "std"))]
            panic!(
                "`split` and `cascade` need the feature `std` for an iterator of unknown length"
            );
        }
        let len = self.announced.filter(|_| P::NEEDS_LEN).map(|len| len as u64);
        let state = self.state.get_or_insert_with(|| P::Reducer::open(len));
        P::Reducer::push(|| caller.backend(), state, TermOf::<P>::feed(terms));
    }

    #[inline(never)]
    fn finish<C: Caller>(&mut self, caller: C, terms: Terms<'_, RealOf<P>>) -> OutputOf<P> {
        if self.count == 0 {
            return Self::reduce(caller, terms);
        }
        self.add(caller, terms);
        let count = core::mem::take(&mut self.count);
        let Some(state) = self.state.take() else { return self.reduce_kept(caller) };
        let is_whole = !P::NEEDS_LEN || self.announced == Some(count);
        assert!(is_whole, "an iterator yielded fewer items than its `size_hint` promised");
        P::Reducer::close(caller.backend(), state)
    }

    #[inline]
    fn reduce<C: Caller>(caller: C, terms: Terms<'_, RealOf<P>>) -> OutputOf<P> {
        let feed = TermOf::<P>::feed(terms);
        let may_skip_caller = !C::IS_STREAM && P::MAX_LEN.is_none();
        let fresh = if may_skip_caller { P::Reducer::reduce_fresh(feed) } else { None };
        fresh.unwrap_or_else(|| caller.run::<P>(feed))
    }

    #[cfg(feature = "std")]
    fn reduce_kept(&mut self, caller: impl Caller) -> OutputOf<P> {
        assert!(P::NEEDS_LEN, "only a tree that waits for the number of terms keeps them");
        let [values, factors] = core::mem::take(&mut self.kept);
        Self::reduce(caller, [&values, &factors])
    }

    #[cfg(not(feature = "std"))]
    fn reduce_kept(&mut self, _: impl Caller) -> OutputOf<P> {
        unreachable!("keeping terms needs `std`")
    }
}
