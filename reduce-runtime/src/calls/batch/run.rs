//! Runs of consecutive results.

/// The most results in one run: the lanes of four vectors.
pub const RUN: usize = 32;

/// A value for each result of a tile. Run `r` starts at slot `r * RUN`.
pub type Slots<T> = [T; 4 * RUN];

/// Consecutive results of a batch.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: usize,
    pub len: usize,
}
