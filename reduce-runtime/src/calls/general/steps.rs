//! Which iterators may run by `next` where the plain code calls `fold`.
//!
//! Only such a loop can pause for a kernel and still be vectorised. But a user's `fold` may do
//! anything, and the standard library's can save calls: at the end, `next` takes one more item from
//! the left of a `zip`.

use core::iter::{
    Chain, Cloned, Copied, Enumerate, Inspect, Map, Once, Rev, Skip, StepBy, Take, Zip,
};
use core::mem::needs_drop;
use core::ops::{Range, RangeFrom, RangeInclusive};
use core::{array, slice};

/// How a loop of `next` compares with an iterator's `fold`.
#[derive(Clone, Copy)]
pub enum Steps {
    /// Neither runs the user's code, or can panic.
    Pure,
    /// They have the same effects.
    Alike,
    /// They do for each item, but only `fold` may look for the end.
    Counted,
    /// They have the same effects, but only `try_fold` has a tight loop for each piece, as of a `chain`.
    Piecewise,
    /// Only `fold` may run.
    Unknown,
}

impl Steps {
    /// Whether `next` or `try_fold` may yield the items.
    pub(super) const fn can_pause(self) -> bool {
        !matches!(self, Self::Unknown)
    }

    /// Whether `next` may look for their end too.
    pub(super) const fn are_alike(self) -> bool {
        matches!(self, Self::Pure | Self::Alike)
    }

    /// Those of a source that owns values `T`. A `fold` drops what is left in an order of its own.
    const fn owning<T>() -> Self {
        if needs_drop::<T>() { Self::Unknown } else { Self::Pure }
    }

    /// The same with a call of `F`, which it owns too.
    pub(super) const fn calling<F>(self) -> Self {
        match self {
            _ if needs_drop::<F>() => Self::Unknown,
            Self::Pure => Self::Alike,
            _ => self,
        }
    }

    /// Those of an adaptor that can take items without yielding them, and also takes `other` steps.
    const fn then(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unknown | Self::Piecewise, _) | (_, Self::Unknown | Self::Piecewise) => {
                Self::Unknown
            }
            (Self::Pure, _) => other,
            _ => Self::Counted,
        }
    }

    /// Those of a `skip`. With `may_call` its `next` has a call, which `try_fold` has only at its start.
    const fn skipping(self, may_call: bool) -> Self {
        if may_call && self.are_alike() { Self::Piecewise } else { self.then(Self::Pure) }
    }

    /// Those of a `chain`.
    const fn chained(self, other: Self) -> Self {
        match (self, other) {
            (Self::Counted | Self::Unknown, _) | (_, Self::Counted | Self::Unknown) => {
                Self::Unknown
            }
            _ => Self::Piecewise,
        }
    }
}

/// The items that `iterator` is sure to have.
#[inline(always)]
pub(super) fn counted<I: Iterator>(iterator: &mut I) -> Take<&mut I> {
    let (least, _) = iterator.size_hint();
    iterator.take(least)
}

/// An iterator whose steps are known.
pub trait Stepping {
    /// What they do.
    const STEPS: Steps;
    /// Whether its `nth` is a loop.
    const HAS_SLOW_NTH: bool = false;
}

/// Stands for any other iterator.
pub enum Unknown {}

macro_rules! stepping {
    ($($(#[$cfg:meta])? [$($generics:tt)*] $ty:ty => $steps:expr $(, $slow:expr)?;)*) => {$(
        $(#[$cfg])?
        impl<$($generics)*> Stepping for $ty {
            const STEPS: Steps = $steps;
            $(const HAS_SLOW_NTH: bool = $slow;)?
        }
    )*};
}

stepping! {
    [] Unknown => Steps::Unknown;

    [T] slice::Iter<'_, T> => Steps::Pure;
    [T] slice::IterMut<'_, T> => Steps::Pure;
    [T] slice::Windows<'_, T> => Steps::Pure;
    [T] slice::ChunksExact<'_, T> => Steps::Pure;
    [T] slice::ChunksExactMut<'_, T> => Steps::Pure;
    [T] Range<T> => Steps::Pure;
    [T] RangeFrom<T> => Steps::Alike;
    [T, const N: usize] array::IntoIter<T, N> => Steps::owning::<T>();
    #[cfg(feature = "std")]
    [T] std::vec::IntoIter<T> => Steps::owning::<T>();
    [T] Once<T> => Steps::owning::<T>();
    [T] RangeInclusive<T> => Steps::Piecewise;
    #[cfg(feature = "std")]
    [T] std::collections::vec_deque::Iter<'_, T> => Steps::Piecewise;

    [I: Stepping] Copied<I> => I::STEPS;
    ['a, T: Copy + 'a, I: Stepping + Iterator<Item = &'a T>] Cloned<I> => I::STEPS;
    [I: Stepping] Enumerate<I> => I::STEPS, I::HAS_SLOW_NTH;
    [I: Stepping, F] Map<I, F> => I::STEPS.calling::<F>(), true;
    [I: Stepping, F] Inspect<I, F> => I::STEPS.calling::<F>(), true;
    [I: Stepping] Rev<I> => I::STEPS.then(Steps::Pure);
    [I: Stepping] Skip<I> => I::STEPS.skipping(I::HAS_SLOW_NTH);
    [I: Stepping] StepBy<I> => I::STEPS.then(Steps::Pure);
    [I: Stepping] Take<I> => I::STEPS.then(Steps::Pure);
    [A: Stepping, B: Stepping] Chain<A, B> => A::STEPS.chained(B::STEPS);
    [A: Stepping, B: Stepping] Zip<A, B> => A::STEPS.then(B::STEPS), true;
}
