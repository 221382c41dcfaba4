//! Runs of consecutive results.

use crate::simd::isa::PACKET;

/// The most results in one run: the lanes of four packets.
pub const RUN: usize = 4 * PACKET;

/// A value for each result of a tile. Run `r` starts at slot `r * RUN`.
pub type Slots<T> = [T; 4 * RUN];

/// Consecutive results of a batch.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: usize,
    pub len: usize,
}
