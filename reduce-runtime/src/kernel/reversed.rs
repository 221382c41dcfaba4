//! A slice that is read backwards, as by the `xs[at - tap]` of a convolution.

use super::bundle::{Bundle, Vectors};
use super::feed::Feed;
use crate::simd::array::count;
use crate::simd::hints::cold_path;
use crate::simd::isa::{Isa, Real, Vector};
use crate::simd::number::Element;
use crate::simd::slices::sub_slice;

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
        // A load from an array of them would have to wait for each store.
        let mut lanes = E::Loaded::ZERO.splat(isa);
        count!(i in 0..count => {
            let element = elements[elements.len() - 1 - i].loaded().splat(isa);
            lanes = E::Loaded::blend(isa, i, lanes, element)
        });
        lanes
    }
}
