//! Stands in for `.sum()`, `.product()` and `.reduce()`, whatever their receiver is.
//!
//! An expansion has both ends, and lets the types choose:
//!
//! ```text
//! let end = End::new();
//! if end.applies() { end.reduce(receiver.__take().stepping().terms(), ..) }
//! else { end.written(receiver.sum()) }
//! ```

use core::iter::Map;
use core::marker::PhantomData;

use super::accumulator::applies;
use super::cases::Reduction;
use super::chain::Chain;
use super::steps::{Stepping, Unknown};
use super::term::{Term, is_term};
use crate::calls::caller::Caller;

/// What a reduction needs besides its terms.
pub struct Setting<C, R, E, F> {
    /// What the body runs under.
    pub caller: C,
    /// The reduction.
    pub reduction: PhantomData<R>,
    /// The type of the elements that choose a preset's keys.
    pub elements: PhantomData<fn(&E)>,
    /// Gives the term that was just computed its wider value, or its factors.
    pub shadow: F,
}

/// Reduces items to an `S`.
pub trait Reduce: Sized {
    /// Whether there is a kernel for items `T` and the result `S`.
    fn applies<T, S>() -> bool;
    /// The result, and whether there were items. They take the steps of `P`.
    fn reduce<P: Stepping, S>(self, items: impl Iterator) -> (S, bool);
    /// The result of the `len` items in `rows`, if that is not complex.
    fn reduce_rows<'a, T: 'a, S>(self, len: usize, rows: impl Iterator<Item = &'a [T]>) -> S;
}

impl<C, R, E, F> Reduce for Setting<C, R, E, F>
where
    C: Caller,
    R: Reduction,
    F: Fn(Term) -> Option<Term>,
{
    #[inline(always)]
    fn applies<T, S>() -> bool {
        applies::<R, S>() && is_term::<T>()
    }

    #[inline(always)]
    fn reduce<P: Stepping, S>(self, items: impl Iterator) -> (S, bool) {
        let Self { caller, shadow, .. } = self;
        let terms = items.map(
            #[inline(always)]
            move |item| {
                let term = Term::of_float(&item);
                if let Some(shadowed) = shadow(term) { shadowed } else { term }
            },
        );
        // A shadow captures nothing but spies.
        Chain::<C, R, E, S>::reduce::<P>(caller, terms, size_of::<F>() > 0)
    }

    #[inline(always)]
    fn reduce_rows<'a, T: 'a, S>(self, len: usize, rows: impl Iterator<Item = &'a [T]>) -> S {
        Chain::<C, R, E, S>::reduce_rows(self.caller, len, rows)
    }
}

/// The receiver of an end whose result is an `S`.
pub trait Terms<S> {
    /// Whether `R` has a kernel for it.
    fn applies<R: Reduce>() -> bool;
    /// The result.
    fn reduce(self, reduce: impl Reduce) -> S;
}

/// Ties the two ends of an expansion together, before either has run.
pub struct End<T, R, S>(PhantomData<fn(T, R) -> S>);

impl<T, R, S> Copy for End<T, R, S> {}

impl<T, R, S> Clone for End<T, R, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Terms<S>, R: Reduce, S> End<T, R, S> {
    /// An end whose result has this type.
    #[inline(always)]
    pub fn new(_result: PhantomData<fn(&S)>) -> Self {
        Self(PhantomData)
    }

    /// Whether the contract applies.
    #[inline(always)]
    pub fn applies(self) -> bool {
        T::applies::<R>()
    }

    /// The result under the contract.
    #[inline(always)]
    pub fn reduce(self, terms: T, reduce: R) -> S {
        terms.reduce(reduce)
    }

    /// The result of the end as it was written.
    #[inline(always)]
    pub fn written(self, result: S) -> S {
        result
    }

    /// The types of the receiver and the result, to warn of another library's end.
    #[inline(always)]
    pub fn types(self) -> PhantomData<fn(&(T, S))> {
        PhantomData
    }
}

/// Takes an iterator by value, as its own `sum` would.
pub trait TakeIterator: Iterator + Sized {
    /// The receiver.
    #[inline(always)]
    fn __take(self) -> Items<Self> {
        Items(self, PhantomData)
    }
}

impl<I: Iterator> TakeIterator for I {}

/// Borrows any other receiver, which may be a field or be used again.
pub trait TakeOther {
    /// The receiver.
    #[inline(always)]
    fn __take(&self) -> Borrowed<'_, Self> {
        Borrowed(self)
    }
}

impl<T: ?Sized> TakeOther for T {}

/// An iterator, which takes the steps of `P`.
pub struct Items<I, P = Unknown>(pub I, PhantomData<P>);

impl<I: Stepping> Items<I> {
    /// The same with its own steps, if those are known.
    #[inline(always)]
    pub fn stepping(self) -> Items<I, I> {
        Items(self.0, PhantomData)
    }
}

impl<I: Iterator, P: Stepping, S> Terms<S> for Items<I, P> {
    #[inline(always)]
    fn applies<R: Reduce>() -> bool {
        R::applies::<I::Item, S>()
    }

    #[inline(always)]
    fn reduce(self, reduce: impl Reduce) -> S {
        reduce.reduce::<P, S>(self.0).0
    }
}

impl<I: Iterator, P> Items<I, P> {
    /// The receiver of `.sum()` or `.product()`.
    #[inline(always)]
    pub fn terms(self) -> Self {
        self
    }

    /// `Iterator::map`, whatever else has that name.
    #[inline(always)]
    pub fn map<T, F: FnMut(I::Item) -> T>(self, function: F) -> Map<I, F> {
        self.0.map(function)
    }

    /// The receiver of `.reduce()`.
    #[inline(always)]
    pub fn nonempty(self) -> Nonempty<I, P> {
        Nonempty(self.0, PhantomData)
    }
}

impl<I: Iterator<Item: Wrapper>, P> Items<I, P> {
    /// The receiver of a sum into an `Option` or a `Result`.
    #[inline(always)]
    pub fn or_wrapped(self) -> Wrapped<I, P> {
        Wrapped(self.0, PhantomData)
    }
}

/// An iterator whose result is `None` without items.
pub struct Nonempty<I, P>(I, PhantomData<P>);

impl<I: Iterator, P: Stepping> Terms<Option<I::Item>> for Nonempty<I, P> {
    #[inline(always)]
    fn applies<R: Reduce>() -> bool {
        R::applies::<I::Item, I::Item>()
    }

    #[inline(always)]
    fn reduce(mut self, reduce: impl Reduce) -> Option<I::Item> {
        // `Iterator::reduce` calls `next` once, and then `fold`.
        if const { !P::STEPS.can_pause() } {
            let items = core::iter::once(self.0.next()?).chain(self.0);
            return Some(reduce.reduce::<P, _>(items).0);
        }
        if const { !P::STEPS.are_alike() } && self.0.size_hint().1 == Some(0) {
            return self.0.next();
        }
        let (result, has_items) = reduce.reduce::<P, _>(self.0);
        has_items.then_some(result)
    }
}

/// `Option` or `Result`.
pub trait Wrapper {
    /// What it holds.
    type Value;
    /// The same wrapper around an `S`.
    type Around<S>;

    /// The value, or what a sum that meets `self` yields.
    fn open<S>(self) -> Result<Self::Value, Self::Around<S>>;
    /// Wraps `value`.
    fn around<S>(value: S) -> Self::Around<S>;
}

impl<T> Wrapper for Option<T> {
    type Value = T;
    type Around<S> = Option<S>;

    #[inline(always)]
    fn open<S>(self) -> Result<T, Option<S>> {
        self.ok_or(None)
    }

    #[inline(always)]
    fn around<S>(value: S) -> Option<S> {
        Some(value)
    }
}

impl<T, E> Wrapper for Result<T, E> {
    type Value = T;
    type Around<S> = Result<S, E>;

    #[inline(always)]
    fn open<S>(self) -> Result<T, Result<S, E>> {
        self.map_err(Err)
    }

    #[inline(always)]
    fn around<S>(value: S) -> Result<S, E> {
        Ok(value)
    }
}

/// An iterator that stops at its first `None` or `Err`.
pub struct Wrapped<I, P>(I, PhantomData<P>);

impl<I, P: Stepping, S> Terms<S> for Wrapped<I, P>
where
    I: Iterator<Item: Wrapper<Around<S::Value> = S>>,
    S: Wrapper,
{
    #[inline(always)]
    fn applies<R: Reduce>() -> bool {
        R::applies::<<I::Item as Wrapper>::Value, S::Value>()
    }

    #[inline(always)]
    fn reduce(self, reduce: impl Reduce) -> S {
        let mut failure = None;
        let open = |item: I::Item| item.open::<S::Value>().map_err(|all| failure = Some(all)).ok();
        let (result, _) = reduce.reduce::<P, _>(self.0.map_while(open));
        failure.unwrap_or_else(|| I::Item::around::<S::Value>(result))
    }
}

/// A receiver that is no iterator.
pub struct Borrowed<'a, T: ?Sized>(pub &'a T);

/// A receiver with an end of its own, which runs as written.
pub struct Foreign;

impl<S> Terms<S> for Foreign {
    #[inline(always)]
    fn applies<R: Reduce>() -> bool {
        false
    }

    fn reduce(self, _: impl Reduce) -> S {
        unreachable!("another library's end runs as written")
    }
}

/// The answers for the receivers that have no method of their own.
pub trait OtherEnds: Sized {
    /// A receiver whose steps are not known.
    #[inline(always)]
    fn stepping(self) -> Self {
        self
    }

    /// The receiver of `.sum()` or `.product()`.
    #[inline(always)]
    fn terms(self) -> Foreign {
        Foreign
    }

    /// The receiver of `.reduce()`.
    #[inline(always)]
    fn nonempty(self) -> Foreign {
        Foreign
    }

    /// A receiver whose items are no `Option`s or `Result`s.
    #[inline(always)]
    fn or_wrapped(self) -> Self {
        self
    }
}

impl<T: ?Sized> OtherEnds for Borrowed<'_, T> {}
impl<I, P> OtherEnds for Items<I, P> {}
impl OtherEnds for Foreign {}
