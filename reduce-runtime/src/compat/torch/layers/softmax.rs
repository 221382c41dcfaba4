//! `softmax` and `log_softmax`: four passes over each tile, for its maxima, its exponentials, their
//! sums and the results.

use super::rows::{Layer, tile_rows};
use super::{glibc, sleef};
use crate::Batch;
use crate::compat::element::Stored;
use crate::compat::elementwise::{Lanes, fill, update};
use crate::compat::torch::VECTOR_BYTES;
use crate::simd::array::count;
use crate::simd::isa::{Isa, Real, Vector};

#[derive(Clone, Copy)]
pub struct Softmax<const LOG: bool> {
    pub is_avx512: bool,
}

impl<T: Exponentials, const LOG: bool> Layer<T> for Softmax<LOG> {
    fn run<I: Isa>(self, isa: I, xs: &[T], width: usize, out: &mut [T]) {
        let lanes = (VECTOR_BYTES << usize::from(self.is_avx512)) / size_of::<T::Wide>();
        let rows = tile_rows(xs, width);
        let mut buffer = vec![T::Wide::ZERO; rows * (width + 2)];
        for (xs, out) in xs.chunks(rows * width).zip(out.chunks_mut(rows * width)) {
            let rows = xs.len() / width;
            let (exponentials, rest) = buffer.split_at_mut(xs.len());
            let (maxima, sums) = rest[..2 * rows].split_at_mut(rows);

            exponentiate(isa, xs, width, maxima, exponentials);
            if !LOG && size_of::<T>() == 2 {
                exponentiate_tails(xs, width, lanes, maxima, exponentials);
            }
            T::sum_exponentials::<LOG>(exponentials, width, lanes, sums);
            if LOG {
                subtract_logs(isa, xs, width, maxima, sums, out);
            } else {
                divide(isa, exponentials, width, sums, out);
            }
        }
    }
}

/// Writes the maximum of each row, and the exponential of each distance from it.
fn exponentiate<I: Isa, T: Stored>(
    isa: I,
    xs: &[T],
    width: usize,
    maxima: &mut [T::Wide],
    out: &mut [T::Wide],
) {
    isa.enter(
        #[inline(always)]
        move || {
            for (xs, max) in xs.chunks(width).zip(&mut *maxima) {
                *max = maximum(isa, xs).lane(0);
            }
            for ((xs, out), max) in xs.chunks(width).zip(out.chunks_mut(width)).zip(&*maxima) {
                let (xs, max) = (&xs[..out.len()], max.splat(isa));
                fill(
                    isa,
                    out,
                    #[inline(always)]
                    |at| sleef::exp(at.load(xs).sub(max)),
                );
            }
        },
    );
}

/// The maximum in every lane. It skips NaN, and the sign of a zero cannot change a softmax, so a
/// step is one instruction where the attribute's `max` has five.
#[inline(always)]
fn maximum<I: Isa, T: Stored>(isa: I, xs: &[T]) -> Lanes<T, I> {
    let mut max = T::Wide::INFINITY.splat(isa).neg();
    let vectors = xs.chunks_exact(I::WIDTH);
    let tail = vectors.remainder();
    for vector in vectors {
        max = T::load_wide(isa, vector).larger(max);
    }
    if !tail.is_empty() {
        max = Vector::select(
            max.first_lanes(tail.len(), 0),
            T::load_wide(isa, tail).larger(max),
            max,
        );
    }
    count!(step in 0..I::WIDTH.ilog2() => max = max.larger(max.exchange(1 << step)));
    max
}

/// After its last whole vector, the 16-bit softmax calls the C library.
fn exponentiate_tails<T: Stored>(
    xs: &[T],
    width: usize,
    lanes: usize,
    maxima: &[T::Wide],
    out: &mut [T::Wide],
) {
    let tail = width - width % lanes;
    for ((xs, out), &max) in xs.chunks(width).zip(out.chunks_mut(width)).zip(maxima) {
        for (x, out) in xs[tail..].iter().zip(&mut out[tail..]) {
            *out = Real::from_f64(glibc::exp((x.to_wide() - max).to_f64() as f32).into());
        }
    }
}

fn divide<I: Isa, T: Stored>(
    isa: I,
    exponentials: &[T::Wide],
    width: usize,
    sums: &[T::Wide],
    out: &mut [T],
) {
    isa.enter(
        #[inline(always)]
        move || {
            let rows = exponentials.chunks(width).zip(out.chunks_mut(width));
            for ((exponentials, out), &sum) in rows.zip(sums) {
                let exponentials = &exponentials[..out.len()];
                let inverse = (T::Wide::ONE / sum).splat(isa);
                fill(
                    isa,
                    out,
                    #[inline(always)]
                    |at| at.load(exponentials).mul(inverse),
                );
            }
        },
    );
}

fn subtract_logs<I: Isa, T: Stored>(
    isa: I,
    xs: &[T],
    width: usize,
    maxima: &[T::Wide],
    sums: &mut [T::Wide],
    out: &mut [T],
) {
    // PyTorch keeps each sum, and then its logarithm, in the type of the elements.
    let rounded = |x| T::from_wide(x).to_wide();
    isa.enter(
        #[inline(always)]
        move || {
            sums.iter_mut().for_each(|sum| *sum = rounded(*sum));
            update(
                isa,
                sums,
                #[inline(always)]
                |_, sums| sleef::ln(sums),
            );
            let rows = xs.chunks(width).zip(out.chunks_mut(width));
            for ((xs, out), (max, &log)) in rows.zip(maxima.iter().zip(&*sums)) {
                let (xs, max, log) = (&xs[..out.len()], max.splat(isa), rounded(log).splat(isa));
                fill(
                    isa,
                    out,
                    #[inline(always)]
                    |at| at.load(xs).sub(max).sub(log),
                );
            }
        },
    );
}

/// The order in which an element type's exponentials are added.
pub trait Exponentials: Stored {
    /// Sums each row, where one of PyTorch's vectors has `lanes` wide lanes.
    fn sum_exponentials<const LOG: bool>(
        exponentials: &[Self::Wide],
        width: usize,
        lanes: usize,
        sums: &mut [Self::Wide],
    );
}

// Every function is `#[inline]`, so only the programs that call one compile its kernels.
macro_rules! sums {
    ($($(#[$only:meta])? $name:ident: $float:ident, [$($keys:tt)*];)*) => {$(
        $(#[$only])?
        #[reduce_runtime::reduction($($keys)*)]
        #[inline]
        fn $name(xs: &[$float]) -> $float {
            xs.iter().sum()
        }
    )*};
}

sums! {
    #[cfg(feature = "half")] left_8: f32, [lanes = 8, tail = "lanes"];
    left_16: f32, [lanes = 16, tail = "lanes"];
    halves_8: f32, [lanes = 8, fold = "halves", tail = "lanes"];
    halves_16: f32, [lanes = 16, fold = "halves", tail = "lanes"];
    #[cfg(feature = "half")] halves_32: f32, [lanes = 32, fold = "halves", tail = "lanes"];
    #[cfg(feature = "half")] halves_8_then_tail: f32, [lanes = 8, fold = "halves"];
    #[cfg(feature = "half")] halves_16_then_tail: f32, [lanes = 16, fold = "halves"];
    double_left_4: f64, [lanes = 4, tail = "lanes"];
    double_left_8: f64, [lanes = 8, tail = "lanes"];
}

macro_rules! exponentials {
    ($element:ty: |$width:ident, $lanes:ident| $($case:pat $(if $guard:expr)? => $sum:ident,)*) => {
        impl Exponentials for $element {
            #[inline]
            fn sum_exponentials<const LOG: bool>(
                exponentials: &[Self::Wide],
                $width: usize,
                $lanes: usize,
                sums: &mut [Self::Wide],
            ) {
                match $lanes {
                    $($case $(if $guard)? => $sum::each(Batch::rows(exponentials, $width), sums),)*
                }
            }
        }
    };
}

exponentials! { f32: |width, lanes|
    _ if width < lanes => left_16,
    8 => halves_8,
    _ => halves_16,
}

exponentials! { f64: |width, lanes|
    4 => double_left_4,
    _ => double_left_8,
}

#[cfg(feature = "half")]
macro_rules! half_exponentials {
    ($($half:ty),*) => {$(
        // `log_softmax` loads 16-bit vectors, each of which is two wide ones.
        exponentials! { $half: |width, lanes|
            8 if LOG && width < 16 => left_8,
            _ if LOG && width < 2 * lanes => left_16,
            8 if LOG => halves_16,
            _ if LOG => halves_32,
            8 => halves_8_then_tail,
            _ => halves_16_then_tail,
        }
    )*};
}

#[cfg(feature = "half")]
half_exponentials!(half::bf16, half::f16);
