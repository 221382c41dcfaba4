//! Questions about a type that a macro cannot see.
//!
//! Method lookup prefers an inherent method of [`Probe`] where its bounds hold, and otherwise
//! takes the one of [`Fallback`]. The bounds never hold for a bare type parameter.

use core::iter::Map;
use core::marker::PhantomData;
use core::ops::Deref;

use super::guard::{Identical, Known, Maybe, No, Primitive, Type, Yes};
use super::receiver::{Choice, Choices, Inherent, Receiver};
use super::source::{Contiguous, Elements, NO_SOURCE, Source, View};
use super::spy::{Note, Spy};
use crate::calls::batch::{Extent, Tiles};
use crate::calls::general::parallel::{self, InOrder};
use crate::calls::general::term::Term;
use crate::simd::portable::{InPlace, Portable};

/// A value, or a [`Type`], that is in question.
pub struct Probe<T>(pub T);

/// The answers for the types that [`Probe`] has no method for. The docs are on those methods.
#[allow(missing_docs, clippy::wrong_self_convention, reason = "each has a namesake on `Probe`")]
pub trait Fallback<T>: Sized {
    fn value(self) -> T;

    #[inline(always)]
    fn is<U, const REFERENCES: u8>(self) -> Identical<T::Type, U, REFERENCES>
    where
        T: Typed,
    {
        Identical(PhantomData)
    }

    #[inline(always)]
    fn is_primitive(self) -> No {
        No
    }

    #[inline(always)]
    fn is_slice(self) -> No {
        No
    }

    #[inline(always)]
    fn is_array_zip(self) -> No {
        No
    }

    #[inline(always)]
    fn is_inherent(self) -> No {
        No
    }

    #[inline(always)]
    fn is_iterator(self) -> No {
        No
    }

    #[inline(always)]
    fn has_array_fold(self) -> No {
        No
    }

    #[inline(always)]
    fn on_floats(self) {}

    #[inline(always)]
    fn on_pairs(self) {}

    #[inline(always)]
    fn is_same_function(self) -> No {
        No
    }

    #[inline(always)]
    fn is_addition<G>(self, _: G) -> No {
        No
    }

    #[inline(always)]
    fn is_multiplication<G>(self, _: G) -> No {
        No
    }

    #[inline(always)]
    fn has_own_fields(self) -> Yes {
        Yes
    }

    #[inline(always)]
    fn target(self) -> T {
        self.value()
    }

    #[inline(always)]
    fn source<S>(self, view: S) -> S {
        view
    }

    #[inline(always)]
    fn view(self) -> Source<'static, (), No> {
        NO_SOURCE
    }

    #[inline(always)]
    fn indexed_view(self) -> Source<'static, (), No> {
        NO_SOURCE
    }

    #[inline(always)]
    fn copied_view(self) -> Source<'static, (), No> {
        NO_SOURCE
    }

    #[inline(always)]
    fn array(self) -> Source<'static, (), No> {
        NO_SOURCE
    }

    #[inline(always)]
    fn element_or<E>(self, other: E) -> E {
        other
    }

    #[inline(always)]
    fn note_if_lazy(self, _: &Spy<impl Note>) -> T {
        self.value()
    }

    #[inline(always)]
    fn item(self) -> Type<()> {
        PhantomData
    }

    #[inline(always)]
    fn announced(self) -> Option<usize> {
        None
    }

    #[inline(always)]
    fn indexed(self) -> InOrder<<T::Target as Iterator>::Item>
    where
        T: Deref<Target: Iterator>,
    {
        InOrder(PhantomData)
    }

    #[inline(always)]
    fn portable<C>(self, _: C) -> T {
        self.value()
    }

    #[inline(always)]
    fn portable_place<C>(self, _: C) -> T {
        self.value()
    }

    #[inline(always)]
    fn portable_function<F, G, P>(self, _: P) -> F
    where
        T: Into<(F, G)>,
    {
        self.value().into().0
    }

    #[inline(always)]
    fn par_terms(self, _: usize, _: impl Fn(T, usize) -> Term) -> Option<core::iter::Empty<Term>> {
        None
    }

    fn clone_argument<U>(self) -> U
    where
        T: Deref<Target = U>,
    {
        const { panic!("a batch or stream repeats each parameter: make it `Clone`, or take it by `&`") }
    }

    fn par_each<R>(self, _: &[Extent], _: &mut [R], _: fn(Tiles<'_, R>, T)) {
        const {
            panic!(
                "`par_each` needs parameters that threads can share: make them `Sync`, and state that of a type parameter"
            )
        }
    }
}

impl<T> Fallback<T> for Probe<T> {
    #[inline(always)]
    fn value(self) -> T {
        self.0
    }
}

/// A [`Type`].
pub trait Typed {
    /// The type that it stands for.
    type Type;
}

impl<T> Typed for Type<T> {
    type Type = T;
}

impl<T: Primitive> Probe<Type<T>> {
    /// Whether it is `U`, behind at most so many references.
    #[inline(always)]
    pub fn is<U, const REFERENCES: u8>(self) -> Known<T, U, REFERENCES> {
        Known(PhantomData)
    }

    /// Whether its operators and methods are the language's own.
    #[inline(always)]
    pub fn is_primitive(self) -> Yes {
        Yes
    }
}

impl<V: View + ?Sized> Probe<Type<V>> {
    /// Whether its `len()` runs none of the user's code.
    #[inline(always)]
    pub fn is_slice(self) -> Yes {
        Yes
    }
}

impl Probe<Type<Inherent>> {
    /// Whether a call went to `Unclaimed`.
    #[inline(always)]
    pub fn is_inherent(self) -> Yes {
        Yes
    }
}

impl<F> Probe<(F, F)> {
    /// `portable` if the first path names the second function, and else that first one.
    #[inline(always)]
    pub fn portable_function<P>(self, portable: P) -> P {
        portable
    }
}

impl<T: Deref + ?Sized> Probe<Type<T>> {
    /// Whether reading a field runs none of the user's code.
    #[inline(always)]
    pub fn has_own_fields(self) -> No {
        No
    }

    /// The type that it leads to, or else itself.
    #[inline(always)]
    pub fn target(self) -> Type<T::Target> {
        PhantomData
    }
}

impl<'a, I: Contiguous> Probe<&'a I> {
    /// The elements of an iterator, or else `view`.
    #[inline(always)]
    pub fn source<S>(self, _view: S) -> Source<'a, I::Element, Yes> {
        Source::of(self.0.elements())
    }
}

impl<'a, V: View + ?Sized> Probe<&'a V> {
    /// The elements of a container.
    #[inline(always)]
    pub fn view(self) -> Source<'a, V::Element, V::IsSlice> {
        self.0.source()
    }

    /// The elements of a container that a counter indexes.
    #[inline(always)]
    pub fn indexed_view(self) -> Source<'a, V::Element, V::IsSlice> {
        self.0.by_index()
    }
}

impl<'a, V: View + Copy> Probe<&'a V> {
    /// The elements of a container that a loop is about to take by value.
    #[inline(always)]
    pub fn copied_view(self) -> Source<'a, V::Element, V::IsSlice> {
        self.0.source()
    }
}

impl<'a, V: View<IsSlice = Maybe> + ?Sized> Probe<&'a V> {
    /// The elements of an `ndarray`.
    #[inline(always)]
    pub fn array(self) -> Source<'a, V::Element, Maybe> {
        self.0.source()
    }
}

impl<T: Elements + ?Sized> Probe<Type<T>> {
    /// The type of its elements, or else `other`.
    #[inline(always)]
    pub fn element_or<E>(self, _other: E) -> Type<T::Element> {
        PhantomData
    }
}

impl<I: Iterator + ?Sized> Probe<Type<I>> {
    /// Whether its `fold` is that of `Iterator`.
    #[inline(always)]
    pub fn is_iterator(self) -> Yes {
        Yes
    }
}

impl<I, F> Probe<Map<I, F>> {
    /// The iterator. `spy` learns that it is the standard one, which yields each result as it comes.
    #[inline(always)]
    pub fn note_if_lazy(self, spy: &Spy<impl Note>) -> Map<I, F> {
        spy.see(0.0);
        self.0
    }
}

impl<I: Iterator> Probe<&I> {
    /// The type of its items.
    #[inline(always)]
    pub fn item(self) -> Type<I::Item> {
        PhantomData
    }

    /// The number of items, if it can tell.
    #[inline(always)]
    pub fn announced(self) -> Option<usize> {
        crate::calls::general::chain::exact_len(self.0)
    }
}

impl<'a, T> Probe<&core::slice::Iter<'a, T>> {
    /// Its items, for threads.
    #[inline(always)]
    pub fn indexed(self) -> &'a [T] {
        self.0.as_slice()
    }
}

impl<T: Receiver> Probe<T> {
    /// The receiver of a method that has a portable version.
    #[inline(always)]
    pub fn portable<C: Choices>(
        self,
        _: C,
    ) -> <T::IsPortable<C> as Choice>::Of<Portable<T::Float>, T> {
        T::IsPortable::<C>::choose(Portable(self.0.float()), self.0)
    }
}

impl<R: Receiver, T: Deref<Target = R>> Probe<T> {
    /// As [`Probe::portable`], for a reference to a receiver that may not be moved.
    #[inline(always)]
    pub fn portable_place<C: Choices>(
        self,
        _: C,
    ) -> <R::IsPortable<C> as Choice>::Of<InPlace<R::Float>, T> {
        R::IsPortable::<C>::choose(InPlace(Portable(R::float(&self.0))), self.0)
    }
}

impl<T: Clone> Probe<&T> {
    /// A parameter for one more call.
    #[inline(always)]
    pub fn clone_argument(self) -> T {
        self.0.clone()
    }
}

impl<T: Copy + Send + Sync> Probe<T> {
    /// `term(scope, index)` for each index below `len`, if threads can share the scope.
    ///
    /// The compiler cannot say early enough whether a closure is `Sync`, but it can for a tuple of
    /// references. So the term takes all that it uses as such a tuple.
    #[inline(always)]
    pub fn par_terms(
        self,
        len: usize,
        term: impl Fn(T, usize) -> Term + Sync,
    ) -> Option<impl Iterator<Item = Term>> {
        parallel::terms(len, move |index| term(self.0, index))
    }

    /// Runs a batch on rayon's current pool.
    #[cfg(feature = "rayon")]
    #[track_caller]
    pub fn par_each<R: Send>(self, extents: &[Extent], out: &mut [R], fill: fn(Tiles<'_, R>, T)) {
        crate::calls::batch::par_each(extents, out, |tiles| fill(tiles, self.0));
    }
}
