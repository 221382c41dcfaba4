//! The part of a slice that a loop reads by its counter.

use core::marker::PhantomData;
use core::ops::{Range, RangeInclusive};

use crate::kernel::indexed::{Reversed, Strided};
use crate::simd::identity::{cast, read};

/// The indices of a loop, if they are a range of `usize`.
#[inline(always)]
pub fn indices<R>(range: &R) -> Option<Range<usize>> {
    match read::<RangeInclusive<usize>, R>(range) {
        Some(closed) => Some(*closed.start()..closed.end().checked_add(1)?),
        None => read(range),
    }
}

/// An element for each index, or else the number that have one. It is `None` if an index is no `usize`.
type Selected<F> = Option<Result<F, usize>>;

/// Some indices, whose type `T` has turned out to be `usize`.
pub struct Counter<T>(Range<usize>, PhantomData<T>);

impl<T> Counter<T> {
    /// Those of `range`, unless it is empty. Such a loop computes no index, and reads no row.
    #[inline(always)]
    pub fn of(range: &impl Iterator<Item = T>) -> Option<Self> {
        let indices = indices(range)?;
        (indices.start < indices.end).then_some(Self(indices, PhantomData))
    }

    /// Their number.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.0.end - self.0.start
    }

    /// The `elements` at all the indices as `shifted` moves them.
    #[inline(always)]
    pub fn forwards<'a, E, U>(
        &self,
        elements: &'a [E],
        shifted: impl Fn(T) -> U,
    ) -> Selected<&'a [E]> {
        let Some(rest) = elements.get(self.first(shifted)?..) else { return Some(Err(0)) };
        Some(rest.get(..self.count()).ok_or(rest.len()))
    }

    /// The same, where `shifted` goes down as the indices go up.
    #[inline(always)]
    pub fn backwards<'a, E, U>(
        &self,
        elements: &'a [E],
        shifted: impl Fn(T) -> U,
    ) -> Selected<Reversed<'a, E>> {
        let Some(rest) = elements.get(..=self.first(shifted)?) else { return Some(Err(0)) };
        Some(Reversed::new(rest, self.count()).ok_or(rest.len()))
    }

    /// The same, where `shifted` goes up by any step.
    #[inline(always)]
    pub fn strided<'a, E, U>(
        &self,
        elements: &'a [E],
        shifted: impl Fn(T) -> U,
    ) -> Selected<Strided<'a, E>> {
        let (first, steps) = (self.first(&shifted)?, self.count() - 1);
        let second: usize = read(&shifted(cast(self.0.start + steps.min(1))?))?;
        // What wraps in a release build may come back into range.
        let stride = second.checked_sub(first)?;
        let last = stride.checked_mul(steps)?.checked_add(first)?;
        Some(match elements.get(first..=last) {
            Some(part) => Ok(Strided::new(part, stride, self.count())),
            None => Err(elements.len().saturating_sub(first).div_ceil(stride.max(1))),
        })
    }

    #[inline(always)]
    fn first<U>(&self, shifted: impl Fn(T) -> U) -> Option<usize> {
        let first = read(&shifted(cast(self.0.start)?));
        // A shift that overflows for any index does so for the first or the last.
        shifted(cast(self.0.end - 1)?);
        first
    }

    /// The first index that some [`Selected`] lacks, given their errors.
    #[inline]
    pub fn first_missing<const N: usize>(&self, errors: [Option<usize>; N]) -> T {
        let found = errors.into_iter().flatten().min();
        found.and_then(|found| cast(self.0.start + found)).expect("some slice is too short")
    }
}
