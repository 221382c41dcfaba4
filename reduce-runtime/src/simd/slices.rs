//! Parts of slices, for loads.

/// `&xs[start..][..len]`, in a form that is cheap to compile and to run unoptimised. A kernel has
/// dozens of these, and the optimiser removes nearly all their checks.
#[inline(always)]
pub fn sub_slice<T>(xs: &[T], start: usize, len: usize) -> &[T] {
    #[cold]
    #[inline(never)]
    fn out_of_bounds() -> ! {
        panic!("a kernel tried to read past its input")
    }
    let whole = xs.len();
    if start > whole || len > whole - start {
        out_of_bounds();
    }
    // SAFETY: the range was just checked to lie within `xs`.
    unsafe { &*core::ptr::slice_from_raw_parts(xs.as_ptr().add(start), len) }
}

/// `xs[start..].first_chunk()`, with one comparison in a loop over `start` instead of two.
#[inline(always)]
pub fn chunk_at<T, const N: usize>(xs: &[T], start: usize) -> Option<&[T; N]> {
    if start >= xs.len().saturating_sub(const { N - 1 }) {
        return None;
    }
    // SAFETY: the check leaves `start + N <= xs.len()`.
    Some(unsafe { &*xs.as_ptr().add(start).cast() })
}

/// The first `N` elements of `xs`, with defaults where it is shorter.
#[allow(dead_code, reason = "only SIMD backends use it, and a target may have none")]
#[inline(always)]
pub(super) fn padded<T: Copy + Default, const N: usize>(xs: &[T]) -> [T; N] {
    if let Some(whole) = xs.first_chunk() {
        return *whole;
    }
    // A constant bound keeps this from becoming a call to `memcpy`.
    let mut padded = [T::default(); N];
    let mut i = 0;
    while i < N {
        if i < xs.len() {
            padded[i] = xs[i];
        }
        i += 1;
    }
    padded
}
