//! The backend for AArch64.

use core::arch::aarch64::*;
use core::arch::asm;
use core::mem::transmute;

use super::array::{Half, PowerOfTwo};
use super::bit_mask::BitMask;
use super::isa::{Isa, Vector};
use super::operations::operations;
use super::packed::{Encoding, Packed};
use super::slices::padded;
use super::twin::Twin;

/// NEON, which every CPU has that this file is built for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Neon(());

impl Neon {
    /// Miri cannot run `asm!`, so it gets the scalar backend, which has the same bits.
    pub(super) fn detect() -> Option<Self> {
        if cfg!(miri) { None } else { Some(Self(())) }
    }

    /// # Safety
    ///
    /// None is needed here; other backends need `detect` to have succeeded.
    #[inline(always)]
    pub(super) unsafe fn detected() -> Self {
        Self(())
    }
}

/// Passes a register through an empty instruction, which no load can be moved across.
macro_rules! scheduling_barrier {
    ($register:expr) => {{
        let mut register = $register;
        asm!("/* {0:v} */", inout(vreg) register, options(nostack, preserves_flags));
        register
    }};
}

type F32x8 = Twin<F32x4>;
type F64x8 = Twin<Twin<F64x2>>;

impl Isa for Neon {
    const WIDTH: usize = 8;
    const FMA: bool = true;
    const REGISTER: usize = 16;
    const HAS_BARRIER: bool = true;
    type F32 = F32x8;
    type F64 = F64x8;
    type Vectors<Lanes: PowerOfTwo> = Half<Half<Half<Lanes>>>;

    #[inline(always)]
    fn enter_with<A, R>(self, argument: A, work: impl FnOnce(A) -> R) -> R {
        // A call, as on other backends, so that callers stay small.
        #[inline(never)]
        fn neon_kernel<A, R>(argument: A, work: impl FnOnce(A) -> R) -> R {
            work(argument)
        }
        neon_kernel(argument, work)
    }

    operations! { intrinsics:
        fn splat_f32(self, x: f32) -> F32x8 = Twin(F32x4(vdupq_n_f32(x)), F32x4(vdupq_n_f32(x)));
        fn splat_f64(self, x: f64) -> F64x8 = {
            let x = F64x2(vdupq_n_f64(x));
            Twin(Twin(x, x), Twin(x, x))
        };
        fn load_f32(self, xs: &[f32]) -> F32x8 = {
            let [a, b] = transmute::<[f32; 8], [float32x4_t; 2]>(padded(xs));
            Twin(F32x4(a), F32x4(b))
        };
        fn load_f64(self, xs: &[f64]) -> F64x8 = {
            let [a, b, c, d] = transmute::<[f64; 8], [float64x2_t; 4]>(padded(xs));
            Twin(Twin(F64x2(a), F64x2(b)), Twin(F64x2(c), F64x2(d)))
        };
    }

    #[inline(always)]
    fn load_packed<P: Packed>(self, xs: &[P]) -> F32x8 {
        let packed: [P; 8] = padded(xs);
        let from = &raw const packed;
        // SAFETY: the build guarantees NEON. `Packed` types have no padding, and the size and
        // alignment of their encoding, so `packed` has the bytes that are read.
        unsafe {
            match P::ENCODING {
                Encoding::U8 => from_unsigned(vmovl_u8(vld1_u8(from.cast()))),
                Encoding::I8 => from_signed(vmovl_s8(vld1_s8(from.cast()))),
                Encoding::U16 => from_unsigned(vld1q_u16(from.cast())),
                Encoding::I16 => from_signed(vld1q_s16(from.cast())),
                Encoding::F16 => from_f16(vld1q_u16(from.cast())),
                Encoding::Bf16 => from_bf16(vld1q_u16(from.cast())),
            }
        }
    }

    #[inline(always)]
    fn widen(self, x: F32x8) -> F64x8 {
        Twin(widen(x.0), widen(x.1))
    }

    #[inline(always)]
    fn narrow(self, x: F64x8) -> F32x8 {
        Twin(narrow(x.0), narrow(x.1))
    }
}

operations! { intrinsics:
    fn widen(x: F32x4) -> Twin<F64x2> =
        Twin(F64x2(vcvt_f64_f32(vget_low_f32(x.0))), F64x2(vcvt_high_f64_f32(x.0)));
    fn narrow(x: Twin<F64x2>) -> F32x4 = F32x4(vcvt_high_f32_f64(vcvt_f32_f64(x.0.0), x.1.0));
    fn from_unsigned(x: uint16x8_t) -> F32x8 = Twin(
        F32x4(vcvtq_f32_u32(vmovl_u16(vget_low_u16(x)))),
        F32x4(vcvtq_f32_u32(vmovl_high_u16(x))),
    );
    fn from_signed(x: int16x8_t) -> F32x8 = Twin(
        F32x4(vcvtq_f32_s32(vmovl_s16(vget_low_s16(x)))),
        F32x4(vcvtq_f32_s32(vmovl_high_s16(x))),
    );
    fn from_bf16(x: uint16x8_t) -> F32x8 = Twin(
        F32x4::from_bits(vshll_n_u16::<16>(vget_low_u16(x))),
        F32x4::from_bits(vshll_high_n_u16::<16>(x)),
    );
    // The intrinsics for these two baseline instructions are newer than our minimum Rust.
    fn from_f16(x: uint16x8_t) -> F32x8 = {
        let (low, high);
        asm!(
            "fcvtl {low:v}.4s, {x:v}.4h",
            "fcvtl2 {high:v}.4s, {x:v}.8h",
            x = in(vreg) x,
            low = out(vreg) low,
            high = lateout(vreg) high,
            options(pure, nomem, nostack),
        );
        Twin(F32x4(low), F32x4(high))
    };
}

/// Four `f32` in one register.
#[derive(Clone, Copy)]
pub struct F32x4(float32x4_t);

impl F32x4 {
    operations! { intrinsics:
        fn bits(self) -> uint32x4_t = vreinterpretq_u32_f32(self.0);
        fn from_bits(bits: uint32x4_t) -> Self = Self(vreinterpretq_f32_u32(bits));
    }
}

impl Vector for F32x4 {
    type Real = f32;
    type Mask = BitMask<Self>;
    const WIDTH: usize = 4;

    operations! {
        fn from_mask(mask: Self::Mask) -> Self = mask.0;
    }

    operations! { intrinsics:
        fn splat(self, x: f32) -> Self = Self(vdupq_n_f32(x));
        fn lane(self, index: usize) -> f32 = transmute::<float32x4_t, [f32; 4]>(self.0)[index];
        fn store(self, to: &mut [f32]) -> () =
            to[..4].copy_from_slice(&transmute::<float32x4_t, [f32; 4]>(self.0));
        fn exchange(self, distance: usize) -> Self = {
            let x = if distance & 2 == 0 { self.0 } else { vextq_f32::<2>(self.0, self.0) };
            Self(if distance & 1 == 0 { x } else { vrev64q_f32(x) })
        };
        fn first_lanes(self, count: usize, offset: usize) -> Self::Mask = {
            let lanes = vaddq_u32(transmute::<[u32; 4], uint32x4_t>([0, 1, 2, 3]), vdupq_n_u32(offset as u32));
            BitMask(Self::from_bits(vcltq_u32(lanes, vdupq_n_u32(count as u32))))
        };
        fn transpose(self, b: Self, distance: usize) -> (Self, Self) =
            match distance {
            1 => (Self(vtrn1q_f32(self.0, b.0)), Self(vtrn2q_f32(self.0, b.0))),
            _ => (
                Self(vcombine_f32(vget_low_f32(self.0), vget_low_f32(b.0))),
                Self(vcombine_f32(vget_high_f32(self.0), vget_high_f32(b.0))),
            ),
        };

        fn add(self, b: Self) -> Self = Self(vaddq_f32(self.0, b.0));
        fn sub(self, b: Self) -> Self = Self(vsubq_f32(self.0, b.0));
        fn mul(self, b: Self) -> Self = Self(vmulq_f32(self.0, b.0));
        fn div(self, b: Self) -> Self = Self(vdivq_f32(self.0, b.0));
        fn sqrt(self) -> Self = Self(vsqrtq_f32(self.0));
        fn floor(self) -> Self = Self(vrndmq_f32(self.0));
        fn ceil(self) -> Self = Self(vrndpq_f32(self.0));
        fn trunc(self) -> Self = Self(vrndq_f32(self.0));
        fn round_ties_even(self) -> Self = Self(vrndnq_f32(self.0));
        fn scheduling_barrier(self) -> Self = Self(scheduling_barrier!(self.0));
        fn mul_add(self, b: Self, c: Self) -> Self = Self(vfmaq_f32(c.0, self.0, b.0));

        fn lt(self, b: Self) -> Self::Mask = BitMask(Self::from_bits(vcltq_f32(self.0, b.0)));
        fn le(self, b: Self) -> Self::Mask = BitMask(Self::from_bits(vcleq_f32(self.0, b.0)));
        fn eq(self, b: Self) -> Self::Mask = BitMask(Self::from_bits(vceqq_f32(self.0, b.0)));
        fn ne(self, b: Self) -> Self::Mask = BitMask(Self::from_bits(vmvnq_u32(vceqq_f32(self.0, b.0))));
        fn select(mask: Self::Mask, a: Self, b: Self) -> Self = Self(vbslq_f32(mask.0.bits(), a.0, b.0));
        fn larger(self, b: Self) -> Self = Self(vbslq_f32(vcgtq_f32(self.0, b.0), self.0, b.0));
        fn smaller(self, b: Self) -> Self = Self(vbslq_f32(vcltq_f32(self.0, b.0), self.0, b.0));

        fn and(self, b: Self) -> Self = Self::from_bits(vandq_u32(self.bits(), b.bits()));
        fn or(self, b: Self) -> Self = Self::from_bits(vorrq_u32(self.bits(), b.bits()));
        fn xor(self, b: Self) -> Self = Self::from_bits(veorq_u32(self.bits(), b.bits()));
        fn add_bits(self, b: Self) -> Self = Self::from_bits(vaddq_u32(self.bits(), b.bits()));
        fn sub_bits(self, b: Self) -> Self = Self::from_bits(vsubq_u32(self.bits(), b.bits()));
        fn larger_bits(self, b: Self) -> Self = Self::from_bits(vmaxq_u32(self.bits(), b.bits()));
        fn smaller_bits(self, b: Self) -> Self = Self::from_bits(vminq_u32(self.bits(), b.bits()));
        fn shl(self, places: u32) -> Self =
            Self::from_bits(vshlq_u32(self.bits(), vdupq_n_s32(places as i32)));
        fn shr(self, places: u32) -> Self =
            Self::from_bits(vshlq_u32(self.bits(), vdupq_n_s32(-(places as i32))));
    }
}

/// Two `f64` in one register.
#[derive(Clone, Copy)]
pub struct F64x2(float64x2_t);

impl F64x2 {
    operations! { intrinsics:
        fn bits(self) -> uint64x2_t = vreinterpretq_u64_f64(self.0);
        fn from_bits(bits: uint64x2_t) -> Self = Self(vreinterpretq_f64_u64(bits));
    }
}

impl Vector for F64x2 {
    type Real = f64;
    type Mask = BitMask<Self>;
    const WIDTH: usize = 2;

    operations! {
        fn from_mask(mask: Self::Mask) -> Self = mask.0;
    }

    operations! { intrinsics:
        fn splat(self, x: f64) -> Self = Self(vdupq_n_f64(x));
        fn lane(self, index: usize) -> f64 = transmute::<float64x2_t, [f64; 2]>(self.0)[index];
        fn store(self, to: &mut [f64]) -> () =
            to[..2].copy_from_slice(&transmute::<float64x2_t, [f64; 2]>(self.0));
        fn exchange(self, distance: usize) -> Self =
            if distance & 1 == 0 { self } else { Self(vextq_f64::<1>(self.0, self.0)) };
        fn first_lanes(self, count: usize, offset: usize) -> Self::Mask = {
            let lanes = transmute::<[u64; 2], uint64x2_t>([offset as u64, offset as u64 + 1]);
            BitMask(Self::from_bits(vcltq_u64(lanes, vdupq_n_u64(count as u64))))
        };
        fn transpose(self, b: Self, _distance: usize) -> (Self, Self) =
            (Self(vtrn1q_f64(self.0, b.0)), Self(vtrn2q_f64(self.0, b.0)));

        fn add(self, b: Self) -> Self = Self(vaddq_f64(self.0, b.0));
        fn sub(self, b: Self) -> Self = Self(vsubq_f64(self.0, b.0));
        fn mul(self, b: Self) -> Self = Self(vmulq_f64(self.0, b.0));
        fn div(self, b: Self) -> Self = Self(vdivq_f64(self.0, b.0));
        fn sqrt(self) -> Self = Self(vsqrtq_f64(self.0));
        fn floor(self) -> Self = Self(vrndmq_f64(self.0));
        fn ceil(self) -> Self = Self(vrndpq_f64(self.0));
        fn trunc(self) -> Self = Self(vrndq_f64(self.0));
        fn round_ties_even(self) -> Self = Self(vrndnq_f64(self.0));
        fn scheduling_barrier(self) -> Self = Self(scheduling_barrier!(self.0));
        fn mul_add(self, b: Self, c: Self) -> Self = Self(vfmaq_f64(c.0, self.0, b.0));

        fn lt(self, b: Self) -> Self::Mask = BitMask(Self::from_bits(vcltq_f64(self.0, b.0)));
        fn le(self, b: Self) -> Self::Mask = BitMask(Self::from_bits(vcleq_f64(self.0, b.0)));
        fn eq(self, b: Self) -> Self::Mask = BitMask(Self::from_bits(vceqq_f64(self.0, b.0)));
        fn ne(self, b: Self) -> Self::Mask =
            BitMask(Self::from_bits(veorq_u64(vceqq_f64(self.0, b.0), vdupq_n_u64(!0))));
        fn select(mask: Self::Mask, a: Self, b: Self) -> Self = Self(vbslq_f64(mask.0.bits(), a.0, b.0));
        fn larger(self, b: Self) -> Self = Self(vbslq_f64(vcgtq_f64(self.0, b.0), self.0, b.0));
        fn smaller(self, b: Self) -> Self = Self(vbslq_f64(vcltq_f64(self.0, b.0), self.0, b.0));

        fn and(self, b: Self) -> Self = Self::from_bits(vandq_u64(self.bits(), b.bits()));
        fn or(self, b: Self) -> Self = Self::from_bits(vorrq_u64(self.bits(), b.bits()));
        fn xor(self, b: Self) -> Self = Self::from_bits(veorq_u64(self.bits(), b.bits()));
        fn add_bits(self, b: Self) -> Self = Self::from_bits(vaddq_u64(self.bits(), b.bits()));
        fn sub_bits(self, b: Self) -> Self = Self::from_bits(vsubq_u64(self.bits(), b.bits()));
        fn larger_bits(self, b: Self) -> Self = Self(vreinterpretq_f64_u32(
            vmaxq_u32(vreinterpretq_u32_f64(self.0), vreinterpretq_u32_f64(b.0))
        ));
        fn smaller_bits(self, b: Self) -> Self = Self(vreinterpretq_f64_u32(
            vminq_u32(vreinterpretq_u32_f64(self.0), vreinterpretq_u32_f64(b.0))
        ));
        fn shl(self, places: u32) -> Self =
            Self::from_bits(vshlq_u64(self.bits(), vdupq_n_s64(i64::from(places))));
        fn shr(self, places: u32) -> Self =
            Self::from_bits(vshlq_u64(self.bits(), vdupq_n_s64(-i64::from(places))));
    }
}
