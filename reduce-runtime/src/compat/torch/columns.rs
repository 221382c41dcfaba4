//! Which order each column of a matrix gets. Equal columns can have different sums.

use super::{GRAIN, VECTOR_BYTES};
use crate::compat::axis::Array;
use crate::compat::columns::{Cascade, Interleaved, Matrices};
use crate::compat::element::Stored;

/// Threads share out columns in multiples of this size.
const SHARE_BYTES: usize = 128;
/// The vectors or scalars that go down the rows together, with one cascade each. One that is left
/// over goes alone, and interleaves its rows over this many cascades.
const GROUP: usize = 4;

/// Where each kind of column ends. Scalars that go alone take the rest.
#[derive(Clone, Copy)]
pub struct Kinds {
    grouped_vectors: usize,
    lone_vectors: usize,
    grouped_scalars: usize,
}

impl Kinds {
    /// The kinds of column in `array` when PyTorch loads its elements as `Loaded`.
    pub fn new<T: Stored, Loaded>(array: Array<'_, T>, threads: usize) -> Self {
        let Array { elements, outer, inner: width, .. } = array;
        // Threads take whole matrices instead, unless those are fewer than threads and columns.
        let shares_columns = elements.len() >= GRAIN && outer < threads && outer < width;
        let share = if shares_columns { width.div_ceil(threads) } else { width };
        // Shares before the last are whole groups of vectors.
        let last_start = round_down(width.saturating_sub(1), share.max(1));
        let last_start = round_down(last_start, SHARE_BYTES / size_of::<Loaded>());

        if width - last_start >= VECTOR_BYTES / size_of::<Loaded>() {
            let lanes = VECTOR_BYTES / size_of::<T::Wide>();
            let lone_vectors = round_down(width, lanes);
            let grouped_vectors = round_down(width, GROUP * lanes);
            Self { grouped_vectors, lone_vectors, grouped_scalars: lone_vectors }
        } else {
            let grouped_scalars = round_down(width, GROUP);
            Self { grouped_vectors: last_start, lone_vectors: last_start, grouped_scalars }
        }
    }

    /// Sums the columns of matrices.
    pub fn sums<T: Stored>(self) -> impl Fn(Matrices<'_, T>, &mut [T::Wide]) {
        // Scalars are grouped only where no vector goes alone, and vectors add as scalars do.
        let grouped = self.grouped_vectors + (self.grouped_scalars - self.lone_vectors);
        move |matrices, sums| {
            matrices.sums::<Cascade>(0..grouped, sums);
            matrices.sums::<Interleaved>(grouped..matrices.width, sums);
        }
    }

    /// Sums their squares as 2.16 does, whose build fuses the steps of vectors but not of scalars. The
    /// rows after the last round are fused only for 16-bit elements.
    pub fn squares<T: Stored>(self) -> impl Fn(Matrices<'_, T>, &mut [T::Wide]) {
        let Self { grouped_vectors, lone_vectors, grouped_scalars } = self;
        move |matrices, sums| {
            matrices.squares::<Cascade, true>(0..grouped_vectors, sums);
            if const { size_of::<T>() == 2 } {
                matrices.squares::<Interleaved<true>, true>(grouped_vectors..lone_vectors, sums);
            } else {
                matrices.squares::<Interleaved, true>(grouped_vectors..lone_vectors, sums);
            }
            matrices.squares::<Cascade, false>(lone_vectors..grouped_scalars, sums);
            matrices.squares::<Interleaved, false>(grouped_scalars..matrices.width, sums);
        }
    }
}

#[inline]
fn round_down(n: usize, multiple: usize) -> usize {
    n - n % multiple
}
