//! Computes the terms of the general route on rayon's pool.

use core::marker::PhantomData;

use super::term::Term;

/// The items of an input, for threads to take in any order.
pub trait Indexed: Copy {
    /// What the input's iterator yields.
    type Item;

    /// The number of items.
    fn count(self) -> usize;
    /// One item.
    fn at(self, index: usize) -> Self::Item;
}

impl<'a, T> Indexed for &'a [T] {
    type Item = &'a T;

    #[inline(always)]
    fn count(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at(self, index: usize) -> &'a T {
        &self[index]
    }
}

/// An input that yields its items only in order. It is not `Sync`, which keeps its reduction on
/// the calling thread.
pub struct InOrder<T>(pub(crate) PhantomData<*const T>);

impl<T> Copy for InOrder<T> {}

impl<T> Clone for InOrder<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Indexed for InOrder<T> {
    type Item = T;

    fn count(self) -> usize {
        0
    }

    fn at(self, _: usize) -> T {
        unreachable!("this input stays on the calling thread")
    }
}

/// `term(index)` for each index below `len`, or `None` where threads would not pay.
#[cfg(feature = "rayon")]
pub fn terms(
    len: usize,
    term: impl Fn(usize) -> Term + Sync,
) -> Option<impl Iterator<Item = Term>> {
    use crate::kernel::threads::{for_pieces, grain};

    /// The most terms in memory at once.
    const WINDOW: usize = 1 << 17;

    let piece = grain(len.min(WINDOW), false);
    let mut window = Vec::new();
    let terms = (0..len).map(move |index| {
        if index % WINDOW == 0 {
            window.resize(WINDOW.min(len - index), Term::new(0.0));
            for_pieces(&mut window, piece, &|first, terms| {
                (index + first..).zip(terms).for_each(|(at, slot)| *slot = term(at));
            });
        }
        window[index % WINDOW]
    });
    (piece < len.min(WINDOW)).then_some(terms)
}

/// Without a pool, every term is computed on the calling thread.
#[cfg(not(feature = "rayon"))]
pub fn terms(_: usize, _: impl Fn(usize) -> Term + Sync) -> Option<impl Iterator<Item = Term>> {
    None::<core::iter::Empty<Term>>
}
