//! `rms_norm`, which PyTorch composes of `pow`, `mean`, `rsqrt` and `mul` on a wide copy.

use super::rows::{Layer, tile_rows};
use crate::Batch;
use crate::compat::element::Wide;
use crate::compat::elementwise::fill;
use crate::compat::torch::Element;
use crate::compat::torch::{Each, Torch};
use crate::simd::isa::{Isa, Real, Vector};

#[derive(Clone, Copy)]
pub struct RmsNorm<'a, T: Element> {
    /// With the threads that share out a row.
    pub torch: Torch,
    pub weight: &'a [T],
    pub eps: T::Wide,
}

impl<T: Element> Layer<T> for RmsNorm<'_, T> {
    fn run<I: Isa>(self, isa: I, xs: &[T], width: usize, out: &mut [T]) {
        let Self { torch, weight, eps } = self;
        let rows = tile_rows(xs, width);
        let mut sums = vec![T::Wide::ZERO; rows];
        for (xs, out) in xs.chunks(rows * width).zip(out.chunks_mut(rows * width)) {
            match &mut sums[..xs.len() / width] {
                [sum] => *sum = torch.widened::<T, T::RowWidenedSquares>(xs),
                sums => T::RowWidenedSquares::each(Batch::rows(xs, width), sums),
            }
            isa.enter(
                #[inline(always)]
                || {
                    for ((xs, out), &sum) in xs.chunks(width).zip(out.chunks_mut(width)).zip(&sums)
                    {
                        let root = (sum / Wide::from_count(width) + eps).square_root();
                        let scale = (T::Wide::ONE / root).splat(isa);
                        let (xs, weight) = (&xs[..out.len()], &weight[..out.len()]);
                        fill(
                            isa,
                            out,
                            #[inline(always)]
                            |at| at.load(xs).mul(scale).mul(at.load(weight)),
                        );
                    }
                },
            );
        }
    }
}
