//! The calls that turn each row of a matrix into another row.

mod cumsum;
mod glibc;
mod layer_norm;
mod moments;
mod rms_norm;
mod rows;
mod sleef;
mod softmax;

use super::Torch;
use crate::compat::torch::Element;
use crate::simd::isa::Real;
use cumsum::Cumsum;
pub use cumsum::Scan;
use layer_norm::LayerNorm;
use rms_norm::RmsNorm;
pub use softmax::Exponentials;
use softmax::Softmax;

impl Torch {
    /// `x.view(-1, width).softmax(-1)`. Its bits depend on [`avx512`](Self::avx512).
    ///
    /// A row that holds a NaN, a +∞ or only -∞ comes out as all NaN.
    ///
    /// ```
    /// use reduce_runtime::compat::Torch;
    ///
    /// let masked = f32::NEG_INFINITY;
    /// let mut shares = [0.0; 4];
    /// Torch::V2_11.softmax(&[1000.0, 1000.0, 3.0, masked], 2, &mut shares);
    /// assert_eq!(shares, [0.5, 0.5, 1.0, 0.0]);
    /// ```
    ///
    /// # Panics
    ///
    /// Unless `xs` is whole rows of `width` elements, and `out` is as long.
    #[track_caller]
    pub fn softmax<T: Element>(self, xs: &[T], width: usize, out: &mut [T]) {
        rows::apply(Softmax::<false> { is_avx512: self.is_avx512 }, xs, width, out);
    }

    /// `x.view(-1, width).log_softmax(-1)`. Its bits depend on [`avx512`](Self::avx512).
    ///
    /// # Panics
    ///
    /// Unless `xs` is whole rows of `width` elements, and `out` is as long.
    #[track_caller]
    pub fn log_softmax<T: Element>(self, xs: &[T], width: usize, out: &mut [T]) {
        rows::apply(Softmax::<true> { is_avx512: self.is_avx512 }, xs, width, out);
    }

    /// `x.view(-1, width).cumsum(-1)`
    ///
    /// # Panics
    ///
    /// Unless `xs` is whole rows of `width` elements, and `out` is as long.
    #[track_caller]
    pub fn cumsum<T: Element>(self, xs: &[T], width: usize, out: &mut [T]) {
        rows::apply(Cumsum, xs, width, out);
    }

    /// `F.layer_norm(x.view(-1, width), [width], weight, bias, eps)`. PyTorch's default `eps` is
    /// `1e-5`. Python's is an `f64`, so with `f64` data an `f32` literal gives other bits. As in
    /// PyTorch, no weight and a weight of ones can give different bits.
    ///
    /// ```
    /// use reduce_runtime::compat::Torch;
    ///
    /// let (weight, bias) = ([2.0f32, 2.0], [0.0, 1.0]);
    /// let mut out = [0.0; 2];
    /// Torch::V2_11.layer_norm(&[1.0, 3.0], 2, Some(&weight), Some(&bias), 1e-12, &mut out);
    /// assert_eq!(out, [-2.0, 3.0]);
    /// ```
    ///
    /// # Panics
    ///
    /// Unless `xs` is whole rows of `width` elements, `out` is as long, and `weight` and `bias` are
    /// as long as a row.
    #[track_caller]
    pub fn layer_norm<T: Element>(
        self,
        xs: &[T],
        width: usize,
        weight: Option<&[T]>,
        bias: Option<&[T]>,
        eps: impl Into<f64>,
        out: &mut [T],
    ) {
        let (has_weight, eps) = (weight.is_some(), Real::from_f64(eps.into()));
        let weight = &rows::parameter("weight", weight, Real::ONE, xs, width);
        let bias = &rows::parameter("bias", bias, Real::ZERO, xs, width);
        rows::apply(LayerNorm { has_weight, weight, bias, eps }, xs, width, out);
    }

    /// `F.rms_norm(x.view(-1, width), [width], weight, eps)`. PyTorch's default `eps` is
    /// `f64::EPSILON` for `f64`, and `f32::EPSILON` for the other types.
    ///
    /// # Panics
    ///
    /// Unless `xs` is whole rows of `width` elements, `out` is as long, and `weight` is as long as
    /// a row.
    #[track_caller]
    pub fn rms_norm<T: Element>(
        self,
        xs: &[T],
        width: usize,
        weight: Option<&[T]>,
        eps: impl Into<f64>,
        out: &mut [T],
    ) {
        let weight = &rows::parameter("weight", weight, Real::ONE, xs, width);
        // PyTorch shares out a row among threads only if there is no other.
        let torch = if xs.len() == width { self } else { self.threads(1) };
        rows::apply(RmsNorm { torch, weight, eps: Real::from_f64(eps.into()) }, xs, width, out);
    }
}
