//! The backend for x86-64 with AVX2, FMA and F16C.

use core::arch::x86_64::*;
use core::mem::transmute;

use super::array::{Half, PowerOfTwo, count};
use super::bit_mask::BitMask;
use super::hints::cold_path;
use super::isa::{Isa, Vector, own_frame};
use super::operations::{integer_operations, operations};
use super::packed::{Encoding, Packed};
use super::slices::{padded, sub_slice};
use super::twin::Twin;

/// Proof that the CPU has AVX2, FMA and F16C.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Avx2(());

impl Avx2 {
    pub(super) fn detect() -> Option<Self> {
        #[cfg(feature = "std")]
        let present = std::is_x86_feature_detected!("avx2")
            && std::is_x86_feature_detected!("fma")
            && std::is_x86_feature_detected!("f16c");
        #[cfg(not(feature = "std"))]
        let present =
            cfg!(all(target_feature = "avx2", target_feature = "fma", target_feature = "f16c"));
        present.then_some(Self(()))
    }

    /// # Safety
    ///
    /// `detect` must have succeeded.
    #[inline(always)]
    pub(super) unsafe fn detected() -> Self {
        Self(())
    }

    /// Loads `count` 32-bit words, fewer than eight, and zeros after them. Most loads never come
    /// here, so it is inlined only once the optimiser has removed their calls.
    ///
    /// # Safety
    ///
    /// That many words must be readable at `from`.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn load_words(self, from: *const f32, count: usize) -> __m256 {
        const PAGE: usize = 4096;
        // SAFETY: `self` proves the features, and each mask selects only the `count` words.
        unsafe {
            if count <= 1 {
                cold_path();
                let word = if count == 0 { 0.0 } else { *from };
                return _mm256_zextps128_ps256(_mm_set_ss(word));
            }
            if from.addr() % PAGE <= PAGE - size_of::<__m256>() {
                return _mm256_maskload_ps(from, self.first_words(count, 0));
            }
            // AMD allows a fault on a word that is masked off, and QEMU raises one. So near the end
            // of a page, load the vector that ends with the words, and rotate it.
            cold_path();
            let last = _mm256_xor_si256(self.first_words(8 - count, 0), _mm256_set1_epi32(-1));
            let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            let rotation = _mm256_sub_epi32(lanes, _mm256_set1_epi32(count as i32));
            _mm256_permutevar8x32_ps(
                _mm256_maskload_ps(from.wrapping_sub(8 - count), last),
                rotation,
            )
        }
    }

    #[inline(always)]
    fn load_f64x4(self, xs: &[f64]) -> F64x4 {
        let from = xs.as_ptr();
        // SAFETY: each arm reads only the `xs.len()` elements there are.
        F64x4(unsafe {
            match xs.len() {
                4.. => transmute::<[f64; 4], __m256d>(*from.cast()),
                1 => _mm256_zextpd128_pd256(_mm_set_sd(*from)),
                len => transmute::<__m256, __m256d>(self.load_words(from.cast(), 2 * len)),
            }
        })
    }

    /// The mask of the first `count` of sixteen 32-bit words, from the one at `offset`.
    #[inline(always)]
    fn first_words(self, count: usize, offset: usize) -> __m256i {
        const RAMP: &[i32] = [[-1; 16], [0; 16]].as_flattened();
        let words = sub_slice(RAMP, 16 + offset - count, 8);
        // SAFETY: `words` has eight elements, and any bits are a valid vector.
        unsafe { transmute::<[i32; 8], __m256i>(*words.as_ptr().cast()) }
    }
}

/// Byte indices that put 16-bit element `i` in the upper half of lane `i`. 0x80 selects zero.
const TO_UPPER_HALVES: [u32; 8] = [
    0x0100_8080,
    0x0302_8080,
    0x0504_8080,
    0x0706_8080,
    0x0908_8080,
    0x0b0a_8080,
    0x0d0c_8080,
    0x0f0e_8080,
];

/// For each mask of eight words, the indices of those that it selects, at four bits each, and their number.
const SELECTED: [(u32, u32); 256] = {
    let mut all = [(0, 0); 256];
    count!(mask in 0..256 => count!(word in 0u32..8 => if mask >> word & 1 == 1 {
        let (indices, count) = all[mask];
        all[mask] = (indices | word << (4 * count), count + 1);
    }));
    all
};

impl Isa for Avx2 {
    const WIDTH: usize = 8;
    const FMA: bool = true;
    const REGISTER: usize = 32;
    type F32 = F32x8;
    type F64 = Twin<F64x4>;
    type Vectors<Lanes: PowerOfTwo> = Half<Half<Half<Lanes>>>;

    #[inline(always)]
    fn enter_with<A, R>(self, argument: A, work: impl FnOnce(A) -> R) -> R {
        #[target_feature(enable = "avx2,fma,f16c")]
        fn avx2_kernel<A, R>(argument: A, work: impl FnOnce(A) -> R) -> R {
            work(argument)
        }
        // SAFETY: `self` proves the features.
        unsafe { avx2_kernel(argument, work) }
    }

    #[inline(always)]
    fn subroutine<R>(self, work: impl FnOnce() -> R) -> R {
        self.enter(work)
    }

    operations! { intrinsics:
        fn splat_f32(self, x: f32) -> F32x8 = F32x8(transmute::<[f32; 8], __m256>([x, x, x, x, x, x, x, x]));
        fn splat_f64(self, x: f64) -> Twin<F64x4> = {
            let half = F64x4(transmute::<[f64; 4], __m256d>([x, x, x, x]));
            Twin(half, half)
        };
        fn widen(self, x: F32x8) -> Twin<F64x4> = Twin(
            F64x4(_mm256_cvtps_pd(_mm256_castps256_ps128(x.0))),
            F64x4(_mm256_cvtps_pd(_mm256_extractf128_ps::<1>(x.0))),
        );
        fn narrow(self, x: Twin<F64x4>) -> F32x8 =
            F32x8(_mm256_setr_m128(_mm256_cvtpd_ps(x.0.0), _mm256_cvtpd_ps(x.1.0)));
    }

    #[inline(always)]
    fn load_f32(self, xs: &[f32]) -> F32x8 {
        let from = xs.as_ptr();
        // SAFETY: `self` proves the features. Each arm reads only the `xs.len()` elements there are.
        F32x8(unsafe {
            match xs.len() {
                // Unlike the load intrinsic, this is no call in a debug build.
                8.. => transmute::<[f32; 8], __m256>(*from.cast()),
                len => self.load_words(from, len),
            }
        })
    }

    #[inline(always)]
    fn load_f64(self, xs: &[f64]) -> Twin<F64x4> {
        if xs.len() >= 8 {
            // SAFETY: there are that many elements, and any bits are a valid vector.
            let [low, high] = unsafe { transmute::<[f64; 8], [__m256d; 2]>(*xs.as_ptr().cast()) };
            return Twin(F64x4(low), F64x4(high));
        }
        own_frame!(self, {
            // At most one half is partial, and one copy of that load serves both.
            let has_upper = xs.len() > 4;
            let at = if has_upper { 4 } else { 0 };
            let last = self.load_f64x4(sub_slice(xs, at, xs.len() - at));
            if has_upper {
                Twin(self.load_f64x4(sub_slice(xs, 0, 4)), last)
            } else {
                Twin(last, last.splat(0.0))
            }
        })
    }

    #[inline(always)]
    fn load_packed<P: Packed>(self, xs: &[P]) -> F32x8 {
        let packed: [P; 8] = padded(xs);
        let from = (&raw const packed).cast();
        // SAFETY: `self` proves the features. `Packed` types are one or two bytes with no
        // padding, so `packed` has the 8 or 16 bytes that are read.
        F32x8(unsafe {
            let bits =
                if size_of::<P>() == 1 { _mm_loadl_epi64(from) } else { _mm_loadu_si128(from) };
            match P::ENCODING {
                Encoding::U8 => _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bits)),
                Encoding::I8 => _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(bits)),
                Encoding::U16 => _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(bits)),
                Encoding::I16 => _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(bits)),
                Encoding::F16 => _mm256_cvtph_ps(bits),
                Encoding::Bf16 => {
                    // Loading both halves is free, so one shuffle replaces a widening and a shift.
                    let both = _mm256_broadcastsi128_si256(bits);
                    _mm256_castsi256_ps(_mm256_shuffle_epi8(
                        both,
                        transmute::<[u32; 8], __m256i>(TO_UPPER_HALVES),
                    ))
                }
            }
        })
    }
}

/// Eight `f32` in one register.
#[derive(Clone, Copy)]
pub struct F32x8(__m256);

impl F32x8 {
    operations! { intrinsics:
        fn selected(self, mask: __m256) -> (__m256, usize) = {
            let (indices, count) = const { &SELECTED }[usize::from(_mm256_movemask_ps(mask) as u8)];
            let places = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
            let indices = _mm256_srlv_epi32(_mm256_set1_epi32(indices as i32), places);
            (_mm256_permutevar8x32_ps(self.0, indices), count as usize)
        };
    }
}

impl Vector for F32x8 {
    type Real = f32;
    type Mask = BitMask<Self>;
    const WIDTH: usize = 8;

    #[inline(always)]
    fn subroutine<R>(self, work: impl FnOnce() -> R) -> R {
        Avx2(()).enter(work)
    }

    operations! {
        fn splat(self, x: f32) -> Self = Avx2(()).splat_f32(x);
        fn from_mask(mask: Self::Mask) -> Self = mask.0;
    }

    operations! { intrinsics:
        fn first_lanes(self, count: usize, offset: usize) -> Self::Mask =
            BitMask(Self(_mm256_castsi256_ps(Avx2(()).first_words(count, offset))));
        fn lane(self, index: usize) -> f32 = transmute::<__m256, [f32; 8]>(self.0)[index];
        fn store(self, to: &mut [f32]) -> () =
            to[..8].copy_from_slice(&transmute::<__m256, [f32; 8]>(self.0));
        fn exchange(self, distance: usize) -> Self = {
            let x = self.0;
            let x = if distance & 4 == 0 { x } else { _mm256_permute2f128_ps::<1>(x, x) };
            let x = if distance & 2 == 0 { x } else { _mm256_permute_ps::<0b01_00_11_10>(x) };
            Self(if distance & 1 == 0 { x } else { _mm256_permute_ps::<0b10_11_00_01>(x) })
        };
        fn transpose(self, b: Self, distance: usize) -> (Self, Self) = {
            let (a, b) = (self.0, b.0);
            let (low, high) = match distance {
                1 => (
                    _mm256_blend_ps::<0xaa>(a, _mm256_moveldup_ps(b)),
                    _mm256_blend_ps::<0xaa>(_mm256_movehdup_ps(a), b),
                ),
                2 => (_mm256_shuffle_ps::<0x44>(a, b), _mm256_shuffle_ps::<0xee>(a, b)),
                _ => (_mm256_permute2f128_ps::<0x20>(a, b), _mm256_permute2f128_ps::<0x31>(a, b)),
            };
            (Self(low), Self(high))
        };
        fn compress(self, mask: Self::Mask, take: impl Fn(&[f32], usize) + Copy) -> () = {
            let (lanes, count) = self.selected(mask.0.0);
            take(&transmute::<__m256, [f32; 8]>(lanes), count)
        };

        fn add(self, b: Self) -> Self = Self(_mm256_add_ps(self.0, b.0));
        fn sub(self, b: Self) -> Self = Self(_mm256_sub_ps(self.0, b.0));
        fn mul(self, b: Self) -> Self = Self(_mm256_mul_ps(self.0, b.0));
        fn div(self, b: Self) -> Self = Self(_mm256_div_ps(self.0, b.0));
        fn sqrt(self) -> Self = Self(_mm256_sqrt_ps(self.0));
        fn floor(self) -> Self = Self(_mm256_round_ps::<_MM_FROUND_TO_NEG_INF>(self.0));
        fn ceil(self) -> Self = Self(_mm256_round_ps::<_MM_FROUND_TO_POS_INF>(self.0));
        fn trunc(self) -> Self = Self(_mm256_round_ps::<_MM_FROUND_TO_ZERO>(self.0));
        fn round_ties_even(self) -> Self = Self(_mm256_round_ps::<_MM_FROUND_TO_NEAREST_INT>(self.0));
        fn mul_add(self, b: Self, c: Self) -> Self = Self(_mm256_fmadd_ps(self.0, b.0, c.0));

        fn lt(self, b: Self) -> Self::Mask = BitMask(Self(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, b.0)));
        fn le(self, b: Self) -> Self::Mask = BitMask(Self(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, b.0)));
        fn eq(self, b: Self) -> Self::Mask = BitMask(Self(_mm256_cmp_ps::<_CMP_EQ_OQ>(self.0, b.0)));
        fn ne(self, b: Self) -> Self::Mask = BitMask(Self(_mm256_cmp_ps::<_CMP_NEQ_UQ>(self.0, b.0)));
        fn select(mask: Self::Mask, a: Self, b: Self) -> Self = Self(_mm256_blendv_ps(b.0, a.0, mask.0.0));
        fn larger(self, b: Self) -> Self = Self(_mm256_max_ps(self.0, b.0));
        fn smaller(self, b: Self) -> Self = Self(_mm256_min_ps(self.0, b.0));

        fn and(self, b: Self) -> Self = Self(_mm256_and_ps(self.0, b.0));
        fn or(self, b: Self) -> Self = Self(_mm256_or_ps(self.0, b.0));
        fn xor(self, b: Self) -> Self = Self(_mm256_xor_ps(self.0, b.0));
    }

    integer_operations! { __m256i:
        add_bits = _mm256_add_epi32, sub_bits = _mm256_sub_epi32,
        larger_bits = _mm256_max_epu32, smaller_bits = _mm256_min_epu32;
        shl = _mm256_sll_epi32, shr = _mm256_srl_epi32
    }
}

/// Four `f64` in one register.
#[derive(Clone, Copy)]
pub struct F64x4(__m256d);

impl Vector for F64x4 {
    type Real = f64;
    type Mask = BitMask<Self>;
    const WIDTH: usize = 4;

    #[inline(always)]
    fn subroutine<R>(self, work: impl FnOnce() -> R) -> R {
        Avx2(()).enter(work)
    }

    operations! {
        fn splat(self, x: f64) -> Self = Avx2(()).splat_f64(x).0;
        fn from_mask(mask: Self::Mask) -> Self = mask.0;
    }

    operations! { intrinsics:
        fn first_lanes(self, count: usize, offset: usize) -> Self::Mask =
            BitMask(Self(_mm256_castsi256_pd(Avx2(()).first_words(2 * count, 2 * offset))));
        fn lane(self, index: usize) -> f64 = transmute::<__m256d, [f64; 4]>(self.0)[index];
        fn store(self, to: &mut [f64]) -> () =
            to[..4].copy_from_slice(&transmute::<__m256d, [f64; 4]>(self.0));
        fn exchange(self, distance: usize) -> Self = {
            let x = self.0;
            let x = if distance & 2 == 0 { x } else { _mm256_permute2f128_pd::<1>(x, x) };
            Self(if distance & 1 == 0 { x } else { _mm256_permute_pd::<0b0101>(x) })
        };
        fn transpose(self, b: Self, distance: usize) -> (Self, Self) = {
            let (a, b) = (self.0, b.0);
            let (low, high) = match distance {
                1 => (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)),
                _ => (_mm256_permute2f128_pd::<0x20>(a, b), _mm256_permute2f128_pd::<0x31>(a, b)),
            };
            (Self(low), Self(high))
        };
        fn compress(self, mask: Self::Mask, take: impl Fn(&[f64], usize) + Copy) -> () = {
            let (words, count) = F32x8(_mm256_castpd_ps(self.0)).selected(_mm256_castpd_ps(mask.0.0));
            take(&transmute::<__m256, [f64; 4]>(words), count / 2)
        };

        fn add(self, b: Self) -> Self = Self(_mm256_add_pd(self.0, b.0));
        fn sub(self, b: Self) -> Self = Self(_mm256_sub_pd(self.0, b.0));
        fn mul(self, b: Self) -> Self = Self(_mm256_mul_pd(self.0, b.0));
        fn div(self, b: Self) -> Self = Self(_mm256_div_pd(self.0, b.0));
        fn sqrt(self) -> Self = Self(_mm256_sqrt_pd(self.0));
        fn floor(self) -> Self = Self(_mm256_round_pd::<_MM_FROUND_TO_NEG_INF>(self.0));
        fn ceil(self) -> Self = Self(_mm256_round_pd::<_MM_FROUND_TO_POS_INF>(self.0));
        fn trunc(self) -> Self = Self(_mm256_round_pd::<_MM_FROUND_TO_ZERO>(self.0));
        fn round_ties_even(self) -> Self = Self(_mm256_round_pd::<_MM_FROUND_TO_NEAREST_INT>(self.0));
        fn mul_add(self, b: Self, c: Self) -> Self = Self(_mm256_fmadd_pd(self.0, b.0, c.0));

        fn lt(self, b: Self) -> Self::Mask = BitMask(Self(_mm256_cmp_pd::<_CMP_LT_OQ>(self.0, b.0)));
        fn le(self, b: Self) -> Self::Mask = BitMask(Self(_mm256_cmp_pd::<_CMP_LE_OQ>(self.0, b.0)));
        fn eq(self, b: Self) -> Self::Mask = BitMask(Self(_mm256_cmp_pd::<_CMP_EQ_OQ>(self.0, b.0)));
        fn ne(self, b: Self) -> Self::Mask = BitMask(Self(_mm256_cmp_pd::<_CMP_NEQ_UQ>(self.0, b.0)));
        fn select(mask: Self::Mask, a: Self, b: Self) -> Self = Self(_mm256_blendv_pd(b.0, a.0, mask.0.0));
        fn larger(self, b: Self) -> Self = Self(_mm256_max_pd(self.0, b.0));
        fn smaller(self, b: Self) -> Self = Self(_mm256_min_pd(self.0, b.0));

        fn and(self, b: Self) -> Self = Self(_mm256_and_pd(self.0, b.0));
        fn or(self, b: Self) -> Self = Self(_mm256_or_pd(self.0, b.0));
        fn xor(self, b: Self) -> Self = Self(_mm256_xor_pd(self.0, b.0));
    }

    integer_operations! { __m256i:
        add_bits = _mm256_add_epi64, sub_bits = _mm256_sub_epi64,
        larger_bits = _mm256_max_epu32, smaller_bits = _mm256_min_epu32;
        shl = _mm256_sll_epi64, shr = _mm256_srl_epi64
    }
}
