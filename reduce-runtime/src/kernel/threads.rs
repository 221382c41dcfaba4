//! When work is worth handing to other threads.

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
