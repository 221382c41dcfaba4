//! Loops that the compiler may reorder. The comparison builds this file with nightly Rust.

#![feature(float_algebraic)]

use std::slice::from_raw_parts;

macro_rules! loops {
    ($ty:ident, $sum:ident, $dot:ident, $norm:ident) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $sum(a: *const $ty, _: *const $ty, len: usize) -> $ty {
            // SAFETY: the caller passes the parts of a slice.
            unsafe { from_raw_parts(a, len) }.iter().fold(0.0, |sum, x| sum.algebraic_add(*x))
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $dot(a: *const $ty, b: *const $ty, len: usize) -> $ty {
            // SAFETY: the caller passes the parts of two slices.
            let (a, b) = unsafe { (from_raw_parts(a, len), from_raw_parts(b, len)) };
            a.iter().zip(b).fold(0.0, |sum, (a, b)| sum.algebraic_add(a.algebraic_mul(*b)))
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $norm(a: *const $ty, _: *const $ty, len: usize) -> $ty {
            // SAFETY: the caller passes the parts of a slice.
            let a = unsafe { from_raw_parts(a, len) };
            a.iter().fold(0.0, |sum: $ty, x| sum.algebraic_add(x.algebraic_mul(*x))).sqrt()
        }
    };
}

loops!(f32, f32_sum, f32_dot, f32_norm);
loops!(f64, f64_sum, f64_dot, f64_norm);
