//! Loops in which each result follows from the elements at its own index.

use super::element::Stored;
use crate::simd::isa::{Isa, VectorOf};
use crate::simd::slices::sub_slice;

/// The lanes in which elements `T` are computed.
pub type Lanes<T, I> = VectorOf<<T as Stored>::Wide, I>;

/// The indices of one vector, which may be short.
#[derive(Clone, Copy)]
pub struct Place<I> {
    isa: I,
    start: usize,
    len: usize,
}

impl<I: Isa> Place<I> {
    /// The elements of `xs` at these indices.
    #[inline(always)]
    pub fn load<T: Stored>(self, xs: &[T]) -> Lanes<T, I> {
        T::load_wide(self.isa, sub_slice(xs, self.start, self.len))
    }
}

/// Writes the rounded `value` of each place to `out`. `value` must be `#[inline(always)]`.
#[inline(always)]
pub fn fill<I: Isa, T: Stored>(isa: I, out: &mut [T], value: impl Fn(Place<I>) -> Lanes<T, I>) {
    update(
        isa,
        out,
        #[inline(always)]
        |place, _| value(place),
    );
}

/// As [`fill`], where `value` also gets what `out` holds at its place.
#[inline(always)]
pub fn update<I: Isa, T: Stored>(
    isa: I,
    out: &mut [T],
    value: impl Fn(Place<I>, Lanes<T, I>) -> Lanes<T, I>,
) {
    let mut start = 0;
    let mut vectors = out.chunks_exact_mut(I::WIDTH);
    for out in &mut vectors {
        T::store_wide::<I>(value(Place { isa, start, len: I::WIDTH }, T::load_wide(isa, out)), out);
        start += I::WIDTH;
    }
    let out = vectors.into_remainder();
    if !out.is_empty() {
        T::store_wide::<I>(
            value(Place { isa, start, len: out.len() }, T::load_wide(isa, out)),
            out,
        );
    }
}
