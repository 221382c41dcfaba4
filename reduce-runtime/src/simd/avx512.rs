//! The backend for x86-64 with AVX-512: its F, VL, DQ and BW parts, as on Skylake and Zen 4.

use core::arch::x86_64::*;
use core::mem::transmute;
use core::ops::{BitAnd, BitOr, BitXor, Not};

use super::array::{Half, PowerOfTwo, count};
use super::avx2::Avx2;
use super::isa::{Isa, Mask, MaskOf, Vector};
use super::operations::{integer_operations, operations};
use super::packed::{Encoding, Packed};
use super::twin::Twin;

/// Proof that the CPU has those parts, BMI2, POPCNT, and all that [`Avx2`] needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Avx512(());

impl Avx512 {
    pub(super) fn detect() -> Option<Self> {
        #[cfg(feature = "std")]
        let present = std::is_x86_feature_detected!("avx512f")
            && std::is_x86_feature_detected!("avx512vl")
            && std::is_x86_feature_detected!("avx512dq")
            && std::is_x86_feature_detected!("avx512bw")
            && std::is_x86_feature_detected!("bmi2")
            && std::is_x86_feature_detected!("popcnt");
        #[cfg(not(feature = "std"))]
        let present = cfg!(all(
            target_feature = "avx512vl",
            target_feature = "avx512dq",
            target_feature = "avx512bw",
            target_feature = "bmi2",
            target_feature = "popcnt",
        ));
        Avx2::detect().and(present.then_some(Self(())))
    }

    /// # Safety
    ///
    /// `detect` must have succeeded.
    #[inline(always)]
    pub(super) unsafe fn detected() -> Self {
        Self(())
    }

    /// The backend for work that cannot fill sixteen lanes.
    #[inline(always)]
    pub(super) fn avx2(self) -> Avx2 {
        // SAFETY: `detect` has detected that too.
        unsafe { Avx2::detected() }
    }
}

/// The lowest `count` bits, which are at most sixteen.
#[inline(always)]
fn first_bits(count: usize) -> u16 {
    ((1u32 << count) - 1) as u16
}

// Unlike those of AVX2, these masked loads never fault on an element that is masked off.
impl Isa for Avx512 {
    const WIDTH: usize = 16;
    const FMA: bool = true;
    const REGISTER: usize = 64;
    type F32 = F32x16;
    type F64 = Twin<F64x8>;
    type Vectors<Lanes: PowerOfTwo> = Half<Half<Half<Half<Lanes>>>>;

    #[inline(always)]
    fn enter_with<A, R>(self, argument: A, work: impl FnOnce(A) -> R) -> R {
        #[target_feature(enable = "avx512f,avx512vl,avx512dq,avx512bw,bmi2,popcnt")]
        fn avx512_kernel<A, R>(argument: A, work: impl FnOnce(A) -> R) -> R {
            work(argument)
        }
        // SAFETY: `self` proves the features.
        unsafe { avx512_kernel(argument, work) }
    }

    #[inline(always)]
    fn subroutine<R>(self, work: impl FnOnce() -> R) -> R {
        self.enter(work)
    }

    operations! { intrinsics:
        fn widen(self, x: F32x16) -> Twin<F64x8> = {
            let [low, high] = transmute::<__m512, [__m256; 2]>(x.0);
            Twin(F64x8(_mm512_cvtps_pd(low)), F64x8(_mm512_cvtps_pd(high)))
        };
        fn narrow(self, x: Twin<F64x8>) -> F32x16 = {
            let low = _mm512_castps256_ps512(_mm512_cvtpd_ps(x.0.0));
            F32x16(_mm512_insertf32x8::<1>(low, _mm512_cvtpd_ps(x.1.0)))
        };
    }

    operations! {
        fn splat_f32(self, x: f32) -> F32x16 = F32x16::all(x);
        fn splat_f64(self, x: f64) -> Twin<F64x8> = Twin(F64x8::all(x), F64x8::all(x));
        fn widen_mask(self, mask: MaskOf<f32, Self>) -> MaskOf<f64, Self> =
            Twin(MaskRegister(mask.0 as u8), MaskRegister((mask.0 >> 8) as u8));
        fn narrow_mask(self, mask: MaskOf<f64, Self>) -> MaskOf<f32, Self> =
            MaskRegister(u16::from_le_bytes([mask.0.0, mask.1.0]));
    }

    #[inline(always)]
    fn load_f32(self, xs: &[f32]) -> F32x16 {
        let from = xs.as_ptr();
        // SAFETY: `self` proves the features. Each arm reads only the `xs.len()` elements there are.
        F32x16(unsafe {
            match xs.len() {
                // Unlike the load intrinsic, this is no call in a debug build.
                16.. => transmute::<[f32; 16], __m512>(*from.cast()),
                len => _mm512_maskz_loadu_ps(first_bits(len), from),
            }
        })
    }

    #[inline(always)]
    fn load_f64(self, xs: &[f64]) -> Twin<F64x8> {
        let from = xs.as_ptr();
        // SAFETY: `self` proves the features. Each arm reads only the `xs.len()` elements there are.
        let [low, high] = unsafe {
            match xs.len() {
                16.. => transmute::<[f64; 16], [__m512d; 2]>(*from.cast()),
                len => [
                    _mm512_maskz_loadu_pd(first_bits(len) as u8, from),
                    _mm512_maskz_loadu_pd((first_bits(len) >> 8) as u8, from.wrapping_add(8)),
                ],
            }
        };
        Twin(F64x8(low), F64x8(high))
    }

    #[inline(always)]
    fn load_packed<P: Packed>(self, xs: &[P]) -> F32x16 {
        let from = xs.as_ptr();
        let mask = if xs.len() < 16 { first_bits(xs.len()) } else { !0 };
        // SAFETY: `self` proves the features. `Packed` types have the size of their encoding and no
        // padding, and the mask selects only the `xs.len()` elements there are.
        F32x16(unsafe {
            if const { size_of::<P>() == 1 } {
                let bytes = _mm_maskz_loadu_epi8(mask, from.cast());
                _mm512_cvtepi32_ps(match P::ENCODING {
                    Encoding::I8 => _mm512_cvtepi8_epi32(bytes),
                    _ => _mm512_cvtepu8_epi32(bytes),
                })
            } else {
                let halves = _mm256_maskz_loadu_epi16(mask, from.cast());
                match P::ENCODING {
                    Encoding::F16 => _mm512_cvtph_ps(halves),
                    // One shuffle replaces a widening and a shift.
                    Encoding::Bf16 => _mm512_castsi512_ps(_mm512_permutexvar_epi16(
                        transmute::<Words, __m512i>(TO_UPPER_HALVES),
                        _mm512_zextsi256_si512(halves),
                    )),
                    Encoding::I16 => _mm512_cvtepi32_ps(_mm512_cvtepi16_epi32(halves)),
                    _ => _mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(halves)),
                }
            }
        })
    }
}

/// One bit for each lane.
#[derive(Clone, Copy)]
pub struct MaskRegister<M>(M);

impl<M> Mask for MaskRegister<M>
where
    M: Copy + Send + Sync + Not<Output = M>,
    M: BitAnd<Output = M> + BitOr<Output = M> + BitXor<Output = M>,
{
    operations! {
        fn and(self, other: Self) -> Self = Self(self.0 & other.0);
        fn or(self, other: Self) -> Self = Self(self.0 | other.0);
        fn xor(self, other: Self) -> Self = Self(self.0 ^ other.0);
        fn not(self) -> Self = Self(!self.0);
    }
}

/// The indices of a shuffle, for each 32-bit word of its result.
type Words = [u32; 16];

/// 16-bit indices that put element `i` in the upper half of lane `i`. Element 16 is zero.
const TO_UPPER_HALVES: Words = {
    let mut words = [0; 16];
    count!(lane in 0..16 => words[lane] = (lane as u32) << 16 | 16);
    words
};

/// The two results of [`Vector::transpose`] at the distances 1, 2, 4 and 8, for lanes of `words` words.
const fn transpositions(words: u32) -> [[Words; 2]; 4] {
    let mut steps = [[[0; 16]; 2]; 4];
    count!(step in 0..4 => count!(word in 0u32..16 => {
        let distance = words << step;
        let low = if word & distance == 0 { word } else { 16 + word - distance };
        steps[step][0][word as usize] = low;
        steps[step][1][word as usize] = low + distance
    }));
    steps
}

/// `add`, `sub` and `mul`. Unoptimised, each of their intrinsics is three calls and the fused one is
/// one, so a debug build uses that. The bits are the same, and an optimiser undoes it.
macro_rules! arithmetic {
    ($add:ident, $sub:ident, $mul:ident, $fused:ident) => {
        #[cfg(not(debug_assertions))]
        operations! { intrinsics:
            fn add(self, b: Self) -> Self = Self($add(self.0, b.0));
            fn sub(self, b: Self) -> Self = Self($sub(self.0, b.0));
            fn mul(self, b: Self) -> Self = Self($mul(self.0, b.0));
        }
        #[cfg(debug_assertions)]
        operations! { intrinsics:
            fn add(self, b: Self) -> Self = Self($fused(self.0, const { Self::all(1.0).0 }, b.0));
            fn sub(self, b: Self) -> Self = Self($fused(b.0, const { Self::all(-1.0).0 }, self.0));
            fn mul(self, b: Self) -> Self = Self($fused(self.0, b.0, const { Self::all(-0.0).0 }));
        }
    };
}

/// Sixteen `f32` in one register.
#[derive(Clone, Copy)]
pub struct F32x16(__m512);

impl F32x16 {
    /// `x` in every lane. A repeat expression would be a loop in a debug build.
    #[inline(always)]
    const fn all(x: f32) -> Self {
        // SAFETY: any bits are a valid register.
        Self(unsafe {
            transmute::<[f32; 16], __m512>([x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x])
        })
    }

    operations! { intrinsics:
        fn bits(self) -> __m512i = transmute::<__m512, __m512i>(self.0);
        fn with_bits(self, bits: __m512i) -> Self = Self(transmute::<__m512i, __m512>(bits));
    }
}

impl Vector for F32x16 {
    type Real = f32;
    type Mask = MaskRegister<__mmask16>;
    const WIDTH: usize = 16;

    #[inline(always)]
    fn subroutine<R>(self, work: impl FnOnce() -> R) -> R {
        Avx512(()).enter(work)
    }

    operations! {
        fn splat(self, x: f32) -> Self = Self::all(x);
        fn first_lanes(self, count: usize, offset: usize) -> Self::Mask = MaskRegister(first_bits(count) >> offset);
    }

    arithmetic!(_mm512_add_ps, _mm512_sub_ps, _mm512_mul_ps, _mm512_fmadd_ps);

    operations! { intrinsics:
        fn lane(self, index: usize) -> f32 = transmute::<__m512, [f32; 16]>(self.0)[index];
        fn store(self, to: &mut [f32]) -> () =
            to[..16].copy_from_slice(&transmute::<__m512, [f32; 16]>(self.0));
        fn exchange(self, distance: usize) -> Self = {
            let x = self.0;
            let x = if distance & 8 == 0 { x } else { _mm512_shuffle_f32x4::<0b01_00_11_10>(x, x) };
            let x = if distance & 4 == 0 { x } else { _mm512_shuffle_f32x4::<0b10_11_00_01>(x, x) };
            let x = if distance & 2 == 0 { x } else { _mm512_permute_ps::<0b01_00_11_10>(x) };
            Self(if distance & 1 == 0 { x } else { _mm512_permute_ps::<0b10_11_00_01>(x) })
        };
        fn transpose(self, b: Self, distance: usize) -> (Self, Self) = {
            let [low, high] = const { &transpositions(1) }[distance.ilog2() as usize];
            let (low, high) = (transmute::<Words, __m512i>(low), transmute::<Words, __m512i>(high));
            (
                self.with_bits(_mm512_permutex2var_epi32(self.bits(), low, b.bits())),
                self.with_bits(_mm512_permutex2var_epi32(self.bits(), high, b.bits())),
            )
        };
        fn compress(self, mask: Self::Mask, take: impl Fn(&[f32], usize) + Copy) -> () = {
            let lanes = transmute::<__m512, [f32; 16]>(_mm512_mask_compress_ps(self.0, mask.0, self.0));
            take(&lanes, mask.0.count_ones() as usize)
        };

        fn div(self, b: Self) -> Self = Self(_mm512_div_ps(self.0, b.0));
        fn sqrt(self) -> Self = Self(_mm512_sqrt_ps(self.0));
        fn floor(self) -> Self = Self(_mm512_roundscale_ps::<_MM_FROUND_TO_NEG_INF>(self.0));
        fn ceil(self) -> Self = Self(_mm512_roundscale_ps::<_MM_FROUND_TO_POS_INF>(self.0));
        fn trunc(self) -> Self = Self(_mm512_roundscale_ps::<_MM_FROUND_TO_ZERO>(self.0));
        fn round_ties_even(self) -> Self = Self(_mm512_roundscale_ps::<_MM_FROUND_TO_NEAREST_INT>(self.0));
        fn mul_add(self, b: Self, c: Self) -> Self = Self(_mm512_fmadd_ps(self.0, b.0, c.0));

        fn lt(self, b: Self) -> Self::Mask = MaskRegister(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, b.0));
        fn le(self, b: Self) -> Self::Mask = MaskRegister(_mm512_cmp_ps_mask::<_CMP_LE_OQ>(self.0, b.0));
        fn eq(self, b: Self) -> Self::Mask = MaskRegister(_mm512_cmp_ps_mask::<_CMP_EQ_OQ>(self.0, b.0));
        fn ne(self, b: Self) -> Self::Mask = MaskRegister(_mm512_cmp_ps_mask::<_CMP_NEQ_UQ>(self.0, b.0));
        fn select(mask: Self::Mask, a: Self, b: Self) -> Self = Self(_mm512_mask_blend_ps(mask.0, b.0, a.0));
        fn from_mask(mask: Self::Mask) -> Self = Self(transmute::<__m512i, __m512>(_mm512_movm_epi32(mask.0)));
        fn larger(self, b: Self) -> Self = Self(_mm512_max_ps(self.0, b.0));
        fn smaller(self, b: Self) -> Self = Self(_mm512_min_ps(self.0, b.0));

        fn and(self, b: Self) -> Self = Self(_mm512_and_ps(self.0, b.0));
        fn or(self, b: Self) -> Self = Self(_mm512_or_ps(self.0, b.0));
        fn xor(self, b: Self) -> Self = Self(_mm512_xor_ps(self.0, b.0));
    }

    integer_operations! { __m512i:
        add_bits = _mm512_add_epi32, sub_bits = _mm512_sub_epi32,
        larger_bits = _mm512_max_epu32, smaller_bits = _mm512_min_epu32;
        shl = _mm512_sll_epi32, shr = _mm512_srl_epi32
    }
}

/// Eight `f64` in one register.
#[derive(Clone, Copy)]
pub struct F64x8(__m512d);

impl F64x8 {
    /// As [`F32x16::all`].
    #[inline(always)]
    const fn all(x: f64) -> Self {
        // SAFETY: any bits are a valid register.
        Self(unsafe { transmute::<[f64; 8], __m512d>([x, x, x, x, x, x, x, x]) })
    }

    operations! { intrinsics:
        fn bits(self) -> __m512i = transmute::<__m512d, __m512i>(self.0);
        fn with_bits(self, bits: __m512i) -> Self = Self(transmute::<__m512i, __m512d>(bits));
    }
}

impl Vector for F64x8 {
    type Real = f64;
    type Mask = MaskRegister<__mmask8>;
    const WIDTH: usize = 8;

    #[inline(always)]
    fn subroutine<R>(self, work: impl FnOnce() -> R) -> R {
        Avx512(()).enter(work)
    }

    operations! {
        fn splat(self, x: f64) -> Self = Self::all(x);
        fn first_lanes(self, count: usize, offset: usize) -> Self::Mask =
            MaskRegister((first_bits(count) >> offset) as __mmask8);
    }

    arithmetic!(_mm512_add_pd, _mm512_sub_pd, _mm512_mul_pd, _mm512_fmadd_pd);

    operations! { intrinsics:
        fn lane(self, index: usize) -> f64 = transmute::<__m512d, [f64; 8]>(self.0)[index];
        fn store(self, to: &mut [f64]) -> () =
            to[..8].copy_from_slice(&transmute::<__m512d, [f64; 8]>(self.0));
        fn exchange(self, distance: usize) -> Self = {
            let x = self.0;
            let x = if distance & 4 == 0 { x } else { _mm512_shuffle_f64x2::<0b01_00_11_10>(x, x) };
            let x = if distance & 2 == 0 { x } else { _mm512_shuffle_f64x2::<0b10_11_00_01>(x, x) };
            Self(if distance & 1 == 0 { x } else { _mm512_permute_pd::<0b0101_0101>(x) })
        };
        fn transpose(self, b: Self, distance: usize) -> (Self, Self) = {
            let [low, high] = const { &transpositions(2) }[distance.ilog2() as usize];
            let (low, high) = (transmute::<Words, __m512i>(low), transmute::<Words, __m512i>(high));
            (
                self.with_bits(_mm512_permutex2var_epi32(self.bits(), low, b.bits())),
                self.with_bits(_mm512_permutex2var_epi32(self.bits(), high, b.bits())),
            )
        };
        fn compress(self, mask: Self::Mask, take: impl Fn(&[f64], usize) + Copy) -> () = {
            let lanes = transmute::<__m512d, [f64; 8]>(_mm512_mask_compress_pd(self.0, mask.0, self.0));
            take(&lanes, mask.0.count_ones() as usize)
        };

        fn div(self, b: Self) -> Self = Self(_mm512_div_pd(self.0, b.0));
        fn sqrt(self) -> Self = Self(_mm512_sqrt_pd(self.0));
        fn floor(self) -> Self = Self(_mm512_roundscale_pd::<_MM_FROUND_TO_NEG_INF>(self.0));
        fn ceil(self) -> Self = Self(_mm512_roundscale_pd::<_MM_FROUND_TO_POS_INF>(self.0));
        fn trunc(self) -> Self = Self(_mm512_roundscale_pd::<_MM_FROUND_TO_ZERO>(self.0));
        fn round_ties_even(self) -> Self = Self(_mm512_roundscale_pd::<_MM_FROUND_TO_NEAREST_INT>(self.0));
        fn mul_add(self, b: Self, c: Self) -> Self = Self(_mm512_fmadd_pd(self.0, b.0, c.0));

        fn lt(self, b: Self) -> Self::Mask = MaskRegister(_mm512_cmp_pd_mask::<_CMP_LT_OQ>(self.0, b.0));
        fn le(self, b: Self) -> Self::Mask = MaskRegister(_mm512_cmp_pd_mask::<_CMP_LE_OQ>(self.0, b.0));
        fn eq(self, b: Self) -> Self::Mask = MaskRegister(_mm512_cmp_pd_mask::<_CMP_EQ_OQ>(self.0, b.0));
        fn ne(self, b: Self) -> Self::Mask = MaskRegister(_mm512_cmp_pd_mask::<_CMP_NEQ_UQ>(self.0, b.0));
        fn select(mask: Self::Mask, a: Self, b: Self) -> Self = Self(_mm512_mask_blend_pd(mask.0, b.0, a.0));
        fn from_mask(mask: Self::Mask) -> Self = Self(transmute::<__m512i, __m512d>(_mm512_movm_epi64(mask.0)));
        fn larger(self, b: Self) -> Self = Self(_mm512_max_pd(self.0, b.0));
        fn smaller(self, b: Self) -> Self = Self(_mm512_min_pd(self.0, b.0));

        fn and(self, b: Self) -> Self = Self(_mm512_and_pd(self.0, b.0));
        fn or(self, b: Self) -> Self = Self(_mm512_or_pd(self.0, b.0));
        fn xor(self, b: Self) -> Self = Self(_mm512_xor_pd(self.0, b.0));
    }

    integer_operations! { __m512i:
        add_bits = _mm512_add_epi64, sub_bits = _mm512_sub_epi64,
        larger_bits = _mm512_max_epu32, smaller_bits = _mm512_min_epu32;
        shl = _mm512_sll_epi64, shr = _mm512_srl_epi64
    }
}
