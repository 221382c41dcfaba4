//! Slices that are read backwards or with a stride, as by `xs[at - i]` and `xs[i * width]`.

use super::bundle::{Bundle, Vectors};
use super::feed::Feed;
use crate::simd::array::count;
use crate::simd::hints::cold_path;
use crate::simd::isa::{Isa, Real, Vector};
use crate::simd::number::Element;
use crate::simd::slices::{Steps, sub_slice};

/// The last `len` of some elements, from the last one down. Those before them fill up a short load.
#[derive(Clone, Copy)]
pub struct Reversed<'a, E> {
    elements: &'a [E],
    len: usize,
}

impl<'a, E> Reversed<'a, E> {
    /// `None` if there are fewer `elements`.
    #[inline(always)]
    pub fn new(elements: &'a [E], len: usize) -> Option<Self> {
        (len <= elements.len()).then_some(Self { elements, len })
    }
}

impl<E: Element> Feed for Reversed<'_, E> {
    type Term = E::Loaded;

    #[inline(always)]
    fn count(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        let elements = sub_slice(self.elements, 0, self.elements.len().wrapping_sub(start));
        Self::new(elements, len).expect("a kernel reads within its input")
    }

    #[inline(always)]
    fn terms<I: Isa>(self, isa: I, at: usize, count: usize) -> Vectors<E::Loaded, I> {
        let elements = self.slice(at, count).elements;
        if let Some(start) = elements.len().checked_sub(I::WIDTH) {
            return E::load(isa, sub_slice(elements, start, I::WIDTH)).exchange(I::WIDTH - 1);
        }
        cold_path();
        one_by_one(
            isa,
            count,
            #[inline(always)]
            |i| elements[elements.len() - 1 - i],
        )
    }
}

/// Elements that lie equally far apart.
#[derive(Clone, Copy)]
pub struct Strided<'a, E>(Steps<'a, E>);

impl<'a, E> Strided<'a, E> {
    /// Panics unless there are `len` such `elements`, from the first.
    #[inline(always)]
    pub fn new(elements: &'a [E], stride: usize, len: usize) -> Self {
        Self(Steps::new(elements, 0, stride, len, 1))
    }
}

impl<E: Element> Feed for Strided<'_, E> {
    type Term = E::Loaded;

    #[inline(always)]
    fn count(self) -> usize {
        self.0.count()
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        Self(self.0.slice(start, len))
    }

    #[inline(always)]
    fn terms<I: Isa>(self, isa: I, at: usize, count: usize) -> Vectors<E::Loaded, I> {
        let steps = self.0.slice(at, count);
        one_by_one(
            isa,
            count,
            #[inline(always)]
            |i| steps.at(i)[0],
        )
    }
}

/// A vector of `count` elements. A load from an array of them would have to wait for each store.
#[inline(always)]
fn one_by_one<I: Isa, E: Element>(
    isa: I,
    count: usize,
    element: impl Fn(usize) -> E,
) -> Vectors<E::Loaded, I> {
    let mut lanes = E::Loaded::ZERO.splat(isa);
    count!(i in 0..count => lanes = E::Loaded::blend(isa, i, lanes, element(i).loaded().splat(isa)));
    lanes
}
