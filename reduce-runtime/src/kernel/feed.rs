//! Where terms come from.

use core::marker::PhantomData;
use core::ops::Range;

use super::bundle::{Arrays, Bundle, Vectors};
use crate::simd::array::Count;
use crate::simd::hints::{Fetch, ask_for, cold_path, prefers_pages};
use crate::simd::isa::{Isa, own_frame};
use crate::simd::number::Element;
use crate::simd::slices::sub_slice;

/// The elements whose pages are asked for at once. More requests in a row hold up the reads.
pub const STRETCH: usize = 1 << 12;
/// The elements between those that are read and those that are asked for.
pub const AHEAD: usize = 1 << 16;

/// Whether to ask for pages ahead, with `len` terms to go. From L2, the requests cost a tenth.
#[inline(always)]
pub fn asks_ahead(len: usize) -> bool {
    if len <= 4 * AHEAD {
        return false;
    }
    cold_path();
    prefers_pages()
}

/// The elements to ask for before the `len` terms from `start` are read, if those end a stretch.
#[inline(always)]
pub fn ahead(start: usize, len: usize) -> Option<Range<usize>> {
    if start ^ (start + len) < STRETCH {
        return None;
    }
    cold_path();
    Some(start + AHEAD..start + AHEAD + len.clamp(STRETCH, AHEAD))
}

/// A sequence of terms, computed on demand. A term has no effects, so it may be asked for twice.
pub trait Feed: Copy {
    /// What an element contributes.
    type Term: Bundle;
    /// As [`Formula::IS_CHEAP`].
    const IS_CHEAP: bool = true;
    /// Whether it is read faster than memory serves it, and [`Feed::prefetch`] asks for all of it.
    const WAITS_FOR_MEMORY: bool = false;

    /// The number of terms.
    fn count(self) -> usize;
    /// The `len` terms from `start`.
    fn slice(self, start: usize, len: usize) -> Self;
    /// The `count` terms from `at`, which fit one vector. Lanes past them hold anything.
    fn terms<I: Isa>(self, isa: I, at: usize, count: usize) -> Vectors<Self::Term, I>;

    /// The terms, fewer than a vector, to skip for the first input to load from aligned addresses.
    #[inline(always)]
    fn misalignment<I: Isa>(self) -> usize {
        0
    }

    /// Prepares to read `elements`, as far as they exist.
    #[inline(always)]
    fn prefetch(self, _elements: Range<usize>, _: Fetch) {}
}

/// A term in vector instructions. The macro writes one for each pass.
pub trait Formula {
    /// One element of each input, as loaded.
    type Elements: Bundle;
    /// The scalars that the term captures.
    type Captures: Bundle;
    /// The term.
    type Term: Bundle;
    /// Whether a few terms are faster in scalar code than by a call of a kernel. That is not so for
    /// `exp` and `ln`, nor for `mul_add`, which scalar code does in software.
    const IS_CHEAP: bool = true;

    /// Computes a vector of terms.
    fn terms<I: Isa>(
        isa: I,
        elements: Vectors<Self::Elements, I>,
        captures: Vectors<Self::Captures, I>,
    ) -> Vectors<Self::Term, I>;
}

/// [`Formula::terms`], as kernels call it. With the loads in its frame, `opt-level = 1` would not inline it.
#[inline(always)]
pub fn apply<F: Formula, I: Isa>(
    isa: I,
    elements: Vectors<F::Elements, I>,
    captures: Vectors<F::Captures, I>,
) -> Vectors<F::Term, I> {
    own_frame!(isa, F::terms(isa, elements, captures))
}

// A slice is the feed of its own elements, and a pair of feeds is their zip.
impl<E: Element> Feed for &[E] {
    type Term = E::Loaded;
    const WAITS_FOR_MEMORY: bool = size_of::<E>() >= 4;

    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        sub_slice(self, start, len)
    }

    #[inline(always)]
    fn terms<I: Isa>(self, isa: I, at: usize, count: usize) -> Vectors<E::Loaded, I> {
        E::load(isa, self.slice(at, count))
    }

    #[inline(always)]
    fn misalignment<I: Isa>(self) -> usize {
        // Narrower elements wait for their conversion, not for their loads.
        if size_of::<E>() < 4 {
            0
        } else {
            self.as_ptr().addr().wrapping_neg() % I::REGISTER / size_of::<E>()
        }
    }

    #[inline]
    fn prefetch(self, elements: Range<usize>, fetch: Fetch) {
        if let Some(existing) = self.get(elements.start..elements.end.min(self.len())) {
            ask_for(existing, fetch);
        }
    }
}

impl<A: Feed, B: Feed> Feed for (A, B) {
    type Term = (A::Term, B::Term);
    const WAITS_FOR_MEMORY: bool = A::WAITS_FOR_MEMORY && B::WAITS_FOR_MEMORY;

    #[inline(always)]
    fn count(self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        (self.0.slice(start, len), self.1.slice(start, len))
    }

    #[inline(always)]
    fn terms<I: Isa>(self, isa: I, at: usize, count: usize) -> Vectors<Self::Term, I> {
        (self.0.terms(isa, at, count), self.1.terms(isa, at, count))
    }

    #[inline(always)]
    fn misalignment<I: Isa>(self) -> usize {
        self.0.misalignment::<I>()
    }

    #[inline]
    fn prefetch(self, elements: Range<usize>, fetch: Fetch) {
        self.0.prefetch(elements.clone(), fetch);
        self.1.prefetch(elements, fetch);
    }
}

/// No terms.
#[derive(Clone, Copy, Default)]
pub struct Nothing<T>(T);

impl<T: Bundle> Feed for Nothing<T> {
    type Term = T;

    #[inline(always)]
    fn count(self) -> usize {
        0
    }

    #[inline(always)]
    fn slice(self, _: usize, _: usize) -> Self {
        self
    }

    #[inline(always)]
    fn terms<I: Isa>(self, isa: I, _: usize, _: usize) -> Vectors<T, I> {
        self.0.broadcast(isa)
    }
}

/// Terms that were computed before, and lie in arrays of `C::N`.
pub struct Stored<'a, T: Bundle, C: Count> {
    arrays: &'a Arrays<T, C>,
    start: usize,
    len: usize,
}

impl<T: Bundle, C: Count> Copy for Stored<'_, T, C> {}

impl<T: Bundle, C: Count> Clone for Stored<'_, T, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: Bundle, C: Count> Stored<'a, T, C> {
    /// The first `len` terms.
    #[inline(always)]
    pub fn new(arrays: &'a Arrays<T, C>, len: usize) -> Self {
        Self { arrays, start: 0, len }
    }
}

impl<T: Bundle, C: Count> Feed for Stored<'_, T, C> {
    type Term = T;

    #[inline(always)]
    fn count(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        Self { start: self.start + start, len, ..self }
    }

    #[inline(always)]
    fn terms<I: Isa>(self, isa: I, at: usize, count: usize) -> Vectors<T, I> {
        T::read::<I, C>(isa, self.arrays, self.start + at, count)
    }
}

/// The formula `F` over the elements of `inputs`.
pub struct Vectorised<F: Formula, In> {
    inputs: In,
    captures: F::Captures,
    formula: PhantomData<fn() -> F>,
}

impl<F: Formula, In: Copy> Copy for Vectorised<F, In> {}

impl<F: Formula, In: Copy> Clone for Vectorised<F, In> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F: Formula, In: Feed<Term = F::Elements>> Vectorised<F, In> {
    /// The inputs must be equally long.
    #[inline(always)]
    pub fn new(inputs: In, captures: F::Captures) -> Self {
        Self { inputs, captures, formula: PhantomData }
    }
}

impl<F: Formula, In: Feed<Term = F::Elements>> Feed for Vectorised<F, In> {
    type Term = F::Term;
    const IS_CHEAP: bool = F::IS_CHEAP;
    const WAITS_FOR_MEMORY: bool = F::IS_CHEAP && In::WAITS_FOR_MEMORY;

    #[inline(always)]
    fn count(self) -> usize {
        self.inputs.count()
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        Self { inputs: self.inputs.slice(start, len), ..self }
    }

    #[inline(always)]
    fn terms<I: Isa>(self, isa: I, at: usize, count: usize) -> Vectors<F::Term, I> {
        apply::<F, I>(isa, self.inputs.terms(isa, at, count), self.captures.broadcast(isa))
    }

    #[inline(always)]
    fn misalignment<I: Isa>(self) -> usize {
        self.inputs.misalignment::<I>()
    }

    #[inline(always)]
    fn prefetch(self, elements: Range<usize>, fetch: Fetch) {
        self.inputs.prefetch(elements, fetch);
    }
}
