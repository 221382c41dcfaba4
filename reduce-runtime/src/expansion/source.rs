//! From what a user iterates over to the slices that kernels read.

use core::marker::PhantomData;
use core::slice;

use super::guard::{Guard, Maybe, No, Type, Yes};
use crate::calls::general::accumulator::applies;
use crate::calls::general::cases::Reduction;
use crate::calls::lengths::zipped_len;
use crate::simd::array::count;
use crate::simd::identity::{LifetimeFree, cast_slice};

/// A slice, an array of any kind, or a plain iterator over one.
pub trait Elements {
    /// The type that chooses a preset's keys.
    type Element;
}

/// An iterator whose items lie side by side.
pub trait Contiguous: Elements {
    /// What it has yet to yield.
    fn elements(&self) -> &[Self::Element];
}

/// A container whose elements may lie side by side, in their logical order.
pub trait View: Elements {
    /// [`Yes`], or `Maybe` for an `ndarray`.
    type IsSlice: Guard;

    /// The elements.
    fn source(&self) -> Source<'_, Self::Element, Self::IsSlice>;

    /// The same, if one number is an index to them.
    #[inline(always)]
    fn by_index(&self) -> Source<'_, Self::Element, Self::IsSlice> {
        self.source()
    }
}

macro_rules! elements {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<T, $($generics)*> Elements for $ty {
            type Element = T;
        }
    )*};
}

macro_rules! contiguous {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        elements!([$($generics)*] $ty;);

        impl<T, $($generics)*> Contiguous for $ty {
            #[inline(always)]
            fn elements(&self) -> &[T] {
                self.as_slice()
            }
        }
    )*};
}

macro_rules! slices {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        elements!([$($generics)*] $ty;);

        impl<T, $($generics)*> View for $ty {
            type IsSlice = Yes;

            #[inline(always)]
            fn source(&self) -> Source<'_, T, Yes> {
                Source::of(self)
            }
        }
    )*};
}

macro_rules! references {
    ($($ty:ty),*) => {$(
        impl<V: Elements + ?Sized> Elements for $ty {
            type Element = V::Element;
        }

        impl<V: View + ?Sized> View for $ty {
            type IsSlice = V::IsSlice;

            #[inline(always)]
            fn source(&self) -> Source<'_, V::Element, V::IsSlice> {
                V::source(self)
            }

            #[inline(always)]
            fn by_index(&self) -> Source<'_, V::Element, V::IsSlice> {
                V::by_index(self)
            }
        }
    )*};
}

references!(&V, &mut V);
elements!([] slice::IterMut<'_, T>; [] crate::calls::caller::Measured<'_, T>;);
contiguous!([] slice::Iter<'_, T>; [const N: usize] core::array::IntoIter<T, N>;);
slices!([] [T]; [const N: usize] [T; N];);
#[cfg(feature = "std")]
contiguous!([] std::vec::IntoIter<T>;);
#[cfg(feature = "std")]
slices!([] Vec<T>; [] Box<[T]>;);

/// The elements of one input, which are there if `G` holds.
pub struct Source<'a, T, G> {
    elements: &'a [T],
    guard: G,
}

impl<T, G: Copy> Copy for Source<'_, T, G> {}

impl<T, G: Copy> Clone for Source<'_, T, G> {
    fn clone(&self) -> Self {
        *self
    }
}

/// An input that is no slice.
pub const NO_SOURCE: Source<'static, (), No> = Source { elements: &[], guard: No };

impl<'a, T> Source<'a, T, Yes> {
    #[inline(always)]
    pub(super) fn of(elements: &'a [T]) -> Self {
        Self { elements, guard: Yes }
    }
}

impl<'a, T> Source<'a, T, Maybe> {
    /// The elements of an array, if they lie side by side.
    #[inline(always)]
    pub fn maybe(elements: Option<&'a [T]>) -> Self {
        Self { elements: elements.unwrap_or(&[]), guard: Maybe(elements.is_some()) }
    }
}

impl<'a, T, G: Guard> Source<'a, T, G> {
    /// The guard that the elements lie side by side.
    #[inline(always)]
    pub fn guard(self) -> G {
        self.guard
    }

    /// The type of the elements.
    #[inline(always)]
    pub fn element(self) -> Type<T> {
        PhantomData
    }

    /// The number of elements.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.elements.len()
    }

    /// The number of elements, if this is a plain slice.
    #[inline(always)]
    pub fn plain_count(self) -> Option<usize> {
        G::IS_SURE.then_some(self.elements.len())
    }

    /// The elements, if they lie side by side and their type is `U`.
    #[inline(always)]
    pub fn plain<U: LifetimeFree>(self) -> Option<&'a [U]> {
        self.get().filter(|_| self.guard.holds())
    }

    /// The elements, if their type is `U`.
    #[inline(always)]
    pub fn get<U: LifetimeFree>(self) -> Option<&'a [U]> {
        cast_slice(self.elements)
    }
}

/// Panics if a chain of floats zips plain slices of different lengths.
#[inline(always)]
#[track_caller]
pub fn check_lengths<R: Reduction, S, const N: usize>(_: Type<S>, counts: [Option<usize>; N]) {
    if applies::<R, S>() && counts.iter().all(Option::is_some) {
        // `array::map` is inlined only with LTO.
        let mut lens = [0; N];
        count!(i in 0..N => lens[i] = counts[i].unwrap_or_default());
        zipped_len(lens);
    }
}

/// The length at which a loop over several inputs stops.
#[inline(always)]
pub fn shortest<const N: usize>(lens: [usize; N]) -> usize {
    lens.into_iter().fold(usize::MAX, usize::min)
}
