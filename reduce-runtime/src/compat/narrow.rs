//! Rounding vectors of `f32` to 16 bits. Each result is in the low half of its lane, and that of a
//! NaN is unspecified.

use crate::simd::isa::Vector;

/// The bits of the nearest `bf16`.
#[inline(always)]
pub fn bf16_bits<V: Vector<Real = f32>>(x: V) -> V {
    // Just under half a unit, and one more for an odd result, carries ties to even.
    let is_odd = x.shr(16).and(bits(x, 1));
    x.add_bits(bits(x, 0x7fff)).add_bits(is_odd).shr(16)
}

/// The bits of the nearest `f16`.
#[inline(always)]
pub fn f16_bits<V: Vector<Real = f32>>(x: V) -> V {
    const LEAST_NORMAL: f32 = 1.0 / 16384.0;
    /// The first power of two past the type, whose bits come out as those of infinity.
    const OVERFLOW: f32 = 65536.0;
    /// The fraction bits that `f32` has and `f16` lacks.
    const DROPPED: u32 = 13;

    let magnitude = x.abs().smaller(x.splat(OVERFLOW));
    let binade = magnitude.and(x.splat(f32::INFINITY)).larger(x.splat(LEAST_NORMAL));
    // Beside so large a number, the addition rounds to units of the result and counts them.
    let rounder = binade.add_bits(bits(x, DROPPED << 23));
    let units = magnitude.add(rounder).sub_bits(rounder);
    // The leading bit of `units` adds one to the exponent field, and so does a carry.
    let exponent = binade.sub_bits(x.splat(LEAST_NORMAL)).shr(DROPPED);
    exponent.add_bits(units).or(x.and(x.splat(-0.0)).shr(16))
}

#[inline(always)]
fn bits<V: Vector<Real = f32>>(proof: V, bits: u32) -> V {
    proof.splat(f32::from_bits(bits))
}

#[cfg(test)]
mod tests {
    use half::{bf16, f16};

    use super::*;

    #[test]
    fn every_value_and_tie_and_their_neighbours_round_as_in_half() {
        let on_grid = (0..1 << 20).map(|high: u32| high << 12);
        let all = on_grid.flat_map(|bits| [bits.wrapping_sub(1), bits, bits + 1]);
        for x in all.map(f32::from_bits).filter(|x| !x.is_nan()) {
            assert_eq!(bf16_bits(x).to_bits(), bf16::from_f32(x).to_bits().into(), "{x:e}");
            assert_eq!(f16_bits(x).to_bits(), f16::from_f32(x).to_bits().into(), "{x:e}");
        }
    }
}
