//! How the rows of a matrix reach a layer.

use std::borrow::Cow;

use crate::compat::element::Stored;
use crate::compat::pool;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, MAX_WIDTH};

/// The rows that kernels take side by side, to hide the latency of each one's chain.
pub const SIDE_BY_SIDE: usize = 4;
/// The elements that stay in the first-level cache from one pass to the next.
const TILE: usize = 2048;
/// The elements for which a layer sets up its buffers once.
const PIECE: usize = 1 << 17;

/// A function from a row to a row.
pub trait Layer<T>: Copy + Sync {
    /// As [`Task::WIDTH`].
    const WIDTH: usize = MAX_WIDTH;

    /// Writes the results of one or more rows. The instruction set is not yet enabled.
    fn run<I: Isa>(self, isa: I, xs: &[T], width: usize, out: &mut [T]);
}

/// Writes the result of each row of `xs` to `out`.
#[track_caller]
pub fn apply<T: Stored, L: Layer<T>>(layer: L, xs: &[T], width: usize, out: &mut [T]) {
    let len = xs.len();
    assert!(len.is_multiple_of(width), "an input of {len} elements is not whole rows of {width}");
    assert!(len == out.len(), "the input has {len} elements, but the output has {}", out.len());
    if len > 0 {
        let piece = width * (PIECE / width).max(1).next_multiple_of(MAX_WIDTH).min(len / width);
        pool::for_chunks(xs, piece, out, piece, |xs, out| {
            dispatch(Backend::best(), Rows { layer, xs, width, out });
        });
    }
}

/// A weight or a bias, or else a row of `missing`.
#[track_caller]
pub fn parameter<'a, T: Stored>(
    name: &str,
    given: Option<&'a [T]>,
    missing: T::Wide,
    xs: &[T],
    width: usize,
) -> Cow<'a, [T]> {
    // The width is not yet checked, and may be huge.
    let Some(row) = given else { return vec![T::from_wide(missing); width.min(xs.len())].into() };
    assert!(row.len() == width, "the {name} has {} elements, but a row has {width}", row.len());
    row.into()
}

/// The rows of `xs` that a layer should take through all its passes at a time.
#[inline]
pub fn tile_rows<T>(xs: &[T], width: usize) -> usize {
    (TILE / width).max(1).next_multiple_of(SIDE_BY_SIDE).min(xs.len() / width)
}

struct Rows<'a, T, L> {
    layer: L,
    xs: &'a [T],
    width: usize,
    out: &'a mut [T],
}

impl<T, L: Layer<T>> Task for Rows<'_, T, L> {
    type Output = ();
    const WIDTH: usize = L::WIDTH;

    fn run<I: Isa>(self, isa: I) {
        self.layer.run(isa, self.xs, self.width, self.out);
    }
}
