//! When work is worth handing to other threads, and how it gets there.
//!
//! A worker may have flush-to-zero set, as threads inherit it. So all work that this crate hands to
//! the pool goes through [`both`], which keeps subnormals. That function is not generic, as each
//! instance of rayon's `join` adds to a user's build time.

use crate::simd::subnormals::with_subnormals;

fn both(a: &mut (dyn FnMut() + Send), b: &mut (dyn FnMut() + Send)) {
    rayon::join(|| with_subnormals(a), || with_subnormals(b));
}

/// Runs both, perhaps at once.
pub fn join<R: Send>(a: &(dyn Fn() -> R + Sync), b: &(dyn Fn() -> R + Sync)) -> (R, R) {
    let (mut first, mut second) = (None, None);
    both(&mut || first = Some(a()), &mut || second = Some(b()));
    first.zip(second).expect("both have run")
}

/// Cuts `items` into pieces of `len`, and runs `work` on each with the index of its first item.
pub fn for_pieces<T: Send>(items: &mut [T], len: usize, work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    fn from<T: Send>(
        first: usize,
        items: &mut [T],
        len: usize,
        work: &(dyn Fn(usize, &mut [T]) + Sync),
    ) {
        if items.len() <= len {
            // A single piece never comes through `both`.
            return with_subnormals(|| work(first, items));
        }
        let middle = items.len().div_ceil(len) / 2 * len;
        let (a, b) = items.split_at_mut(middle);
        both(&mut || from(first, a, len, work), &mut || from(first + middle, b, len, work));
    }
    from(0, items, len, work);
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
