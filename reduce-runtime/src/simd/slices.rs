//! Parts of slices, for loads.

use core::marker::PhantomData;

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

/// `xs.get(start..start + len)` for a `len` above zero, with one comparison in a loop over `start`
/// instead of two.
#[inline(always)]
pub fn chunk_at<T>(xs: &[T], start: usize, len: usize) -> Option<&[T]> {
    if len == 0 || start >= xs.len().saturating_sub(len - 1) {
        return None;
    }
    // SAFETY: the check leaves `start + len <= xs.len()`.
    Some(unsafe { &*core::ptr::slice_from_raw_parts(xs.as_ptr().add(start), len) })
}

/// Short slices that start equally far apart, with one check of their memory for all.
pub struct Steps<'a, T> {
    first: *const T,
    stride: usize,
    count: usize,
    len: usize,
    data: PhantomData<&'a [T]>,
}

// SAFETY: it is a shared borrow of some `T`.
unsafe impl<T: Sync> Send for Steps<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Steps<'_, T> {}

impl<T> Copy for Steps<'_, T> {}

impl<T> Clone for Steps<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T> Steps<'a, T> {
    /// `count` slices of `len` elements, the first from `start`. Panics unless all lie within `xs`.
    #[inline(always)]
    pub fn new(xs: &'a [T], start: usize, stride: usize, count: usize, len: usize) -> Self {
        let reach = stride.saturating_mul(count.saturating_sub(1)).saturating_add(len);
        let first = sub_slice(xs, start, reach).as_ptr();
        Self { first, stride, count, len, data: PhantomData }
    }

    /// The number of slices.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.count
    }

    /// The `count` slices from the one at `start`.
    #[inline(always)]
    pub fn slice(self, start: usize, count: usize) -> Self {
        assert!(start <= self.count && count <= self.count - start);
        Self { first: self.first.wrapping_add(start.wrapping_mul(self.stride)), count, ..self }
    }

    /// The slice at `index`.
    #[inline(always)]
    pub fn at(self, index: usize) -> &'a [T] {
        let slice = core::ptr::slice_from_raw_parts(self.slice(index, 1).first, self.len);
        // SAFETY: `new` has checked that each of the `count` slices lies within `xs`.
        unsafe { &*slice }
    }

    /// Takes the first slice.
    #[inline(always)]
    pub fn step(&mut self) -> &'a [T] {
        let first = self.at(0);
        *self = self.slice(1, self.count - 1);
        first
    }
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
