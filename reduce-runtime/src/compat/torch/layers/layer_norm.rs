//! `layer_norm`: the moments of a few rows, and then their results.

use super::moments::measure;
use super::rows::{Layer, tile_rows};
use crate::compat::elementwise::{Lanes, fill, update};
use crate::compat::torch::Element;
use crate::simd::isa::{Isa, Real, Vector};

#[derive(Clone, Copy)]
pub struct LayerNorm<'a, T: Element> {
    /// Whether `weight` is the caller's, and not ones.
    pub has_weight: bool,
    pub weight: &'a [T],
    pub bias: &'a [T],
    pub eps: T::Wide,
}

impl<T: Element> Layer<T> for LayerNorm<'_, T> {
    fn run<I: Isa>(self, isa: I, xs: &[T], width: usize, out: &mut [T]) {
        let rows = tile_rows(xs, width);
        let mut buffer = vec![T::Wide::ZERO; 2 * rows];
        for (xs, out) in xs.chunks(rows * width).zip(out.chunks_mut(rows * width)) {
            let rows = xs.len() / width;
            let (means, scales) = buffer[..2 * rows].split_at_mut(rows);
            measure(xs, width, means, scales);
            isa.enter(
                #[inline(always)]
                move || {
                    let (one, eps) = (T::Wide::ONE.splat(isa), self.eps.splat(isa));
                    update(
                        isa,
                        scales,
                        #[inline(always)]
                        |_, variance| one.div(variance.add(eps).sqrt()),
                    );
                    let rows = xs.chunks(width).zip(out.chunks_mut(width));
                    for ((xs, out), (mean, scale)) in rows.zip(means.iter().zip(&*scales)) {
                        self.normalise(isa, xs, mean.splat(isa), scale.splat(isa), out);
                    }
                },
            );
        }
    }
}

impl<T: Element> LayerNorm<'_, T> {
    /// PyTorch's compiler has fused each of these three cases in its own way.
    #[inline(always)]
    fn normalise<I: Isa>(
        self,
        isa: I,
        xs: &[T],
        mean: Lanes<T, I>,
        scale: Lanes<T, I>,
        out: &mut [T],
    ) {
        let (xs, weight, bias) =
            (&xs[..out.len()], &self.weight[..out.len()], &self.bias[..out.len()]);
        fill(
            isa,
            out,
            #[inline(always)]
            |at| {
                let (x, bias) = (at.load(xs), at.load(bias));
                if size_of::<T>() == 2 {
                    x.mul_add(scale, scale.mul(mean).neg()).mul_add(at.load(weight), bias)
                } else if self.has_weight {
                    x.sub(mean).mul(scale).mul_add(at.load(weight), bias)
                } else {
                    x.sub(mean).mul_add(scale, bias)
                }
            },
        );
    }
}
