//! From vectors to the elements that arrays hold.

use super::isa::{MAX_WIDTH, Real, Vector};

/// A type that lanes are rounded to.
pub trait Narrow: Sized {
    /// The type of those lanes.
    type Lane: Real;

    /// The nearest value to each lane, and then anything. The positive quiet NaN stays that, and no
    /// other NaN may occur.
    fn narrow<V: Vector<Real = Self::Lane>>(x: V) -> [Self; MAX_WIDTH];
}

macro_rules! real {
    ($($real:ty),*) => {$(
        impl Narrow for $real {
            type Lane = Self;

            #[inline(always)]
            fn narrow<V: Vector<Real = Self>>(x: V) -> [Self; MAX_WIDTH] {
                let mut lanes = [0.0; MAX_WIDTH];
                x.store(&mut lanes);
                lanes
            }
        }
    )*};
}

real!(f32, f64);

#[cfg(feature = "half")]
mod sixteen_bits {
    use half::{bf16, f16};

    use super::{MAX_WIDTH, Narrow, Vector};
    use crate::simd::array::count;

    impl Narrow for bf16 {
        type Lane = f32;

        #[inline(always)]
        fn narrow<V: Vector<Real = f32>>(x: V) -> [Self; MAX_WIDTH] {
            low_halves(bf16_bits(x), Self::from_bits)
        }
    }

    impl Narrow for f16 {
        type Lane = f32;

        #[inline(always)]
        fn narrow<V: Vector<Real = f32>>(x: V) -> [Self; MAX_WIDTH] {
            #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
            if V::WIDTH > 1 && std::is_x86_feature_detected!("f16c") {
                use core::arch::x86_64::{
                    __m128i, __m256, _MM_FROUND_TO_NEAREST_INT, _mm256_cvtps_ph,
                };
                use core::mem::transmute;

                // SAFETY: the feature was just detected, and any bits are a valid number.
                return unsafe {
                    let [low, high] = transmute::<[f32; MAX_WIDTH], [__m256; 2]>(f32::narrow(x));
                    transmute::<[__m128i; 2], [Self; MAX_WIDTH]>([
                        _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(low),
                        _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(high),
                    ])
                };
            }
            low_halves(f16_bits(x), Self::from_bits)
        }
    }

    #[inline(always)]
    fn low_halves<V: Vector<Real = f32>, T: Copy>(
        x: V,
        from_bits: impl Fn(u16) -> T,
    ) -> [T; MAX_WIDTH] {
        let (lanes, mut halves) = (f32::narrow(x), [from_bits(0); MAX_WIDTH]);
        count!(i in 0..V::WIDTH => halves[i] = from_bits(lanes[i].to_bits() as u16));
        halves
    }

    /// The bits of the nearest `bf16`, in the low half of each lane.
    #[inline(always)]
    fn bf16_bits<V: Vector<Real = f32>>(x: V) -> V {
        // Just under half a unit, and one more for an odd result, carries ties to even.
        let is_odd = x.shr(16).and(bits(x, 1));
        x.add_bits(bits(x, 0x7fff)).add_bits(is_odd).shr(16)
    }

    /// The same for `f16`.
    #[inline(always)]
    fn f16_bits<V: Vector<Real = f32>>(x: V) -> V {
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
        let number = exponent.add_bits(units).or(x.and(x.splat(-0.0)).shr(16));
        V::select(x.nans(), bits(x, f16::NAN.to_bits().into()), number)
    }

    #[inline(always)]
    fn bits<V: Vector<Real = f32>>(proof: V, bits: u32) -> V {
        proof.splat(f32::from_bits(bits))
    }

    #[cfg(test)]
    mod tests {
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
}
