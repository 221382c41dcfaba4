//! When work is worth handing to other threads, and how it gets there.
//!
//! A worker may have flush-to-zero set, as threads inherit it. So all work that this crate hands to
//! the pool goes through the two functions here, which keep subnormals.

use rayon::iter::ParallelIterator;

use crate::simd::subnormals::with_subnormals;

/// Runs both, perhaps at once.
pub fn join<R: Send>(a: impl FnOnce() -> R + Send, b: impl FnOnce() -> R + Send) -> (R, R) {
    rayon::join(|| with_subnormals(a), || with_subnormals(b))
}

/// Runs `work` on each of `pieces`.
pub fn for_each<P: ParallelIterator>(pieces: P, work: impl Fn(P::Item) + Sync) {
    pieces.for_each(|piece| with_subnormals(|| work(piece)));
}

/// The most elements, out of `len`, that one thread should take at a time. It is `len` or more
/// where the work should stay on the calling thread.
pub fn grain(len: usize, vectorised: bool) -> usize {
    // Waking a thread takes tens of microseconds, in which a kernel does this many elements.
    let least = if vectorised { 1 << 18 } else { 1 << 13 };
    if len <= least {
        return least;
    }
    match rayon::current_num_threads() {
        1 => len,
        // Several pieces per thread even out the load.
        threads => least.max(len / (4 * threads)),
    }
}
