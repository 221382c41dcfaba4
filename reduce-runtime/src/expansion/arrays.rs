//! The arrays of `ndarray`, in each of its versions that has a feature.

use super::guard::{Maybe, Type, Yes};
use super::probe::Probe;
use super::source::{Elements, Source, View};
use super::warning::{FloatArray, Floating};
use crate::calls::general::ends::{Borrowed, OtherEnds, Reduce, Terms};
use crate::calls::general::steps::{Stepping, Steps, Unknown};
use crate::calls::general::term::is_complex;

/// An array in any layout, or a reference to one.
pub trait Array<'a> {
    /// The type of its elements.
    type Element: 'a;

    /// Its elements, in their logical order.
    fn in_order(&'a self) -> impl ExactSizeIterator<Item = &'a Self::Element>;
    /// The same in rows, if those are slices and long enough to gain from it.
    fn long_rows(&'a self) -> Option<impl Iterator<Item = &'a [Self::Element]>>;
}

/// A `Zip` of arrays.
pub trait ArrayZip {}

/// An array or a `Zip`, whose `fold` passes one running value through all elements.
pub trait Folding {}

macro_rules! references {
    ($($ty:ty),*) => {$(
        impl<A: Folding + ?Sized> Folding for $ty {}

        impl<'a, A: Array<'a> + ?Sized> Array<'a> for $ty {
            type Element = A::Element;

            #[inline(always)]
            fn in_order(&'a self) -> impl ExactSizeIterator<Item = &'a A::Element> {
                A::in_order(self)
            }

            #[inline(always)]
            fn long_rows(&'a self) -> Option<impl Iterator<Item = &'a [A::Element]>> {
                A::long_rows(self)
            }
        }
    )*};
}

references!(&A, &mut A);

macro_rules! arrays {
    ($ndarray:ident: $([$($generics:tt)*] $ty:ty;)*) => {
        impl<P, D> ArrayZip for $ndarray::Zip<P, D> {}
        impl<P, D> Folding for $ndarray::Zip<P, D> {}
        impl<S: $ndarray::RawData<Elem: Floating>, D> Floating for $ndarray::ArrayBase<S, D> {}
        impl<S: $ndarray::RawData<Elem: Floating>, D> FloatArray for $ndarray::ArrayBase<S, D> {}

        impl<T, D> Elements for $ndarray::iter::Iter<'_, T, D> {
            type Element = T;
        }

        impl<T, D> Elements for $ndarray::iter::IterMut<'_, T, D> {
            type Element = T;
        }

        impl<T, D> Stepping for $ndarray::iter::Iter<'_, T, D> {
            const STEPS: Steps = Steps::Pure;
        }

        $(impl<T, D, $($generics)*> Elements for $ty {
            type Element = T;
        }

        impl<T, D, $($generics)*> Folding for $ty {}

        impl<T, D: $ndarray::Dimension, $($generics)*> View for $ty {
            type IsSlice = Maybe;

            #[inline(always)]
            fn source(&self) -> Source<'_, T, Maybe> {
                Source::maybe(self.as_slice())
            }

            #[inline(always)]
            fn by_index(&self) -> Source<'_, T, Maybe> {
                Source::maybe(self.as_slice().filter(|_| self.ndim() == 1))
            }
        }

        impl<'a, T: 'a, D: $ndarray::Dimension, $($generics)*> Array<'a> for $ty {
            type Element = T;

            #[inline(always)]
            fn in_order(&'a self) -> impl ExactSizeIterator<Item = &'a T> {
                self.iter()
            }

            #[inline(always)]
            fn long_rows(&'a self) -> Option<impl Iterator<Item = &'a [T]>> {
                let (&width, &stride) = self.shape().last().zip(self.strides().last())?;
                let rows = || self.rows().into_iter().map(|row| row.to_slice().expect("stride 1"));
                (width >= 16 && stride == 1).then(rows)
            }
        })*
    };
}

#[cfg(feature = "ndarray")]
arrays! { ndarray:
    [] ndarray::ArrayRef<T, D>;
    [S: ndarray::Data<Elem = T>] ndarray::ArrayBase<S, D, T>;
}

#[cfg(feature = "ndarray-0_16")]
arrays! { ndarray_0_16:
    [S: ndarray_0_16::Data<Elem = T>] ndarray_0_16::ArrayBase<S, D>;
}

impl<'a, A: Array<'a> + ?Sized> Borrowed<'a, A> {
    /// An array's `sum()` has the bits of `iter().sum()`.
    #[inline(always)]
    pub fn terms(self) -> Whole<'a, A> {
        Whole(self.0)
    }
}

/// All elements of an array, as terms.
pub struct Whole<'a, A: ?Sized>(&'a A);

impl<A: ?Sized> OtherEnds for Whole<'_, A> {}

impl<'a, A: Array<'a> + ?Sized, S> Terms<S> for Whole<'a, A> {
    #[inline(always)]
    fn applies<R: Reduce>() -> bool {
        R::applies::<&'a A::Element, S>()
    }

    #[inline(always)]
    fn reduce(self, reduce: impl Reduce) -> S {
        let elements = self.0.in_order();
        match self.0.long_rows() {
            Some(rows) if !is_complex::<S>() => reduce.reduce_rows(elements.len(), rows),
            _ => reduce.reduce::<Unknown, S>(elements).0,
        }
    }
}

impl<Z: ArrayZip> Probe<Type<Z>> {
    /// Whether it visits the elements of contiguous arrays in their order.
    #[inline(always)]
    pub fn is_array_zip(self) -> Yes {
        Yes
    }
}

impl<A: Folding + ?Sized> Probe<Type<A>> {
    /// Whether its `fold` is that of `ndarray`.
    #[inline(always)]
    pub fn has_array_fold(self) -> Yes {
        Yes
    }
}
