//! The arrays of `ndarray`, in each of its versions that has a feature.

use super::guard::{Maybe, Type, Yes};
use super::probe::Probe;
use super::source::{Elements, Source, View};
use super::warning::{FloatArray, Floating};
use crate::calls::general::ends::{Borrowed, Items};

/// An array in any layout, or a reference to one.
pub trait Array<'a> {
    /// An iterator over its elements, in their logical order.
    type Iter;

    /// That iterator.
    fn in_order(&'a self) -> Self::Iter;
}

/// A `Zip` of arrays.
pub trait ArrayZip {}

/// An array or a `Zip`, whose `fold` passes one running value through all elements.
pub trait Folding {}

macro_rules! references {
    ($($ty:ty),*) => {$(
        impl<A: Folding + ?Sized> Folding for $ty {}

        impl<'a, A: Array<'a> + ?Sized> Array<'a> for $ty {
            type Iter = A::Iter;

            #[inline(always)]
            fn in_order(&'a self) -> A::Iter {
                A::in_order(self)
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
            type Iter = $ndarray::iter::Iter<'a, T, D>;

            #[inline(always)]
            fn in_order(&'a self) -> Self::Iter {
                self.iter()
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
    pub fn terms(self) -> Items<A::Iter> {
        Items(self.0.in_order())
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
