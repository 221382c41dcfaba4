//! `layer_norm`: the moments of a few rows, and then their results.

use super::moments::{LANES, Measure, Moments, splat_count};
use super::rows::{Layer, tile_rows};
use crate::compat::element::Element;
use crate::compat::elementwise::{Lanes, fill};
use crate::simd::isa::{Isa, Real, Vector};

#[derive(Clone, Copy)]
pub struct LayerNorm<'a, T: Element> {
    pub weight: Option<&'a [T]>,
    pub bias: Option<&'a [T]>,
    pub eps: T::Wide,
}

impl<T: Element> Layer<T> for LayerNorm<'_, T> {
    const WIDTH: usize = LANES;

    fn run<I: Isa>(self, isa: I, xs: &[T], width: usize, out: &mut [T]) {
        let tile = width * tile_rows(xs, width).min(I::WIDTH);
        isa.enter(
            #[inline(always)]
            move || {
                let mut measure = Measure::new(isa, width);
                for (xs, out) in xs.chunks(tile).zip(out.chunks_mut(tile)) {
                    let Moments { mean, squares } = measure.rows(xs);
                    let variance = squares.div(splat_count(squares, width));
                    let scale =
                        T::Wide::ONE.splat(isa).div(variance.add(self.eps.splat(isa)).sqrt());
                    for (row, (xs, out)) in xs.chunks(width).zip(out.chunks_mut(width)).enumerate()
                    {
                        let (mean, scale) = (mean.lane(row).splat(isa), scale.lane(row).splat(isa));
                        self.normalise(isa, &xs[..out.len()], mean, scale, out);
                    }
                }
            },
        );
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
        fill(
            isa,
            out,
            #[inline(always)]
            |at| {
                let (x, bias) = (at.load(xs), at.load_or(self.bias, Real::ZERO));
                match self.weight {
                    weight if size_of::<T>() == 2 => x
                        .mul_add(scale, scale.mul(mean).neg())
                        .mul_add(at.load_or(weight, Real::ONE), bias),
                    Some(weight) => x.sub(mean).mul(scale).mul_add(at.load(weight), bias),
                    None => x.sub(mean).mul_add(scale, bias),
                }
            },
        );
    }
}
