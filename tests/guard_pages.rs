//! No load touches a page beyond its slice. Each input here lies against a page that faults.
//!
//! Real CPUs forgive a masked load that crosses into it, so CI runs this on an emulated one too.

#![cfg(target_os = "linux")]
#![allow(unsafe_code, reason = "only the system can protect a page")]

use half::f16;
use reduce_runtime::{Backend, Batch, reduction};

/// A multiple of every page size.
const PAGE: usize = 1 << 16;

/// A page of ones, between two that cannot be read.
fn guarded<T: Copy>(one: T) -> &'static [T] {
    // SAFETY: the mapping is new and never unmapped. Its middle page is made writable, is aligned for
    // any number, and is filled before it is read.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let pages = libc::mmap(std::ptr::null_mut(), 3 * PAGE, libc::PROT_NONE, flags, -1, 0);
        assert_ne!(pages, libc::MAP_FAILED);
        let page = pages.byte_add(PAGE);
        assert_eq!(libc::mprotect(page, PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
        let page = std::slice::from_raw_parts_mut(page.cast(), PAGE / size_of::<T>());
        page.fill(one);
        page
    }
}

/// `len` elements at each end of the page.
fn ends<T>(page: &[T], len: usize) -> [&[T]; 2] {
    [&page[..len], &page[page.len() - len..]]
}

macro_rules! guarded {
    ($($name:ident: $element:ident => $sum:ident [$($keys:tt)*];)*) => {$(
        #[test]
        fn $name() {
            #[reduction($($keys)*)]
            fn sum(xs: &[$element]) -> $sum {
                xs.iter().map(|&x| $sum::from(x)).sum()
            }
            #[reduction($($keys)*)]
            fn backwards(xs: &[$element]) -> $sum {
                (1..=xs.len()).map(|i| $sum::from(xs[xs.len() - i])).sum()
            }
            #[reduction($($keys)*)]
            fn filtered(xs: &[$element]) -> $sum {
                xs.iter().map(|&x| $sum::from(x)).filter(|x| *x < 2.0).sum()
            }
            let page = guarded($element::from(1u8));
            for len in (0..=70).chain([1023, 1283, 4099]) {
                for xs in ends(page, len) {
                    for backend in Backend::available() {
                        assert_eq!(sum::on(backend, xs), len as $sum, "{backend}");
                        assert_eq!(backwards::on(backend, xs), len as $sum, "{backend}");
                        assert_eq!(filtered::on(backend, xs), len as $sum, "{backend}");
                    }
                    let mut stream = sum::stream_of(len);
                    stream.push(xs);
                    assert_eq!(stream.finish(), len as $sum);
                }
            }
            for (count, len) in [(3, 3), (32, 1), (48, 3), (64, 5), (65, 13), (33, 47), (5, 70)] {
                for (matrix, signal) in ends(page, count * len).into_iter().zip(ends(page, count + len - 1)) {
                    for batch in [Batch::rows(matrix, len), Batch::columns(matrix, count), Batch::windows(signal, len)] {
                        let mut out = vec![0.0; count];
                        sum::each(batch, &mut out);
                        assert_eq!(out, vec![len as $sum; count]);
                    }
                }
            }
        }
    )*};
}

guarded! {
    default_f32: f32 => f32 [];
    default_f64: f64 => f64 [];
    bytes: u8 => f32 [];
    halves: f16 => f32 [];
    four_lanes_f32: f32 => f32 [lanes = 4, tail = "lanes"];
    two_lanes_f64: f64 => f64 [lanes = 2];
    exact_f32: f32 => f32 [summation = "exact"];
    exact_f64: f64 => f64 [summation = "exact"];
}
