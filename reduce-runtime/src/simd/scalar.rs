//! The backend that runs everywhere: a vector is one float.

use super::array::Count;
use super::isa::{Isa, Real, Vector};
use super::packed::Packed;
use super::soft;

/// Plain Rust arithmetic.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scalar;

impl Isa for Scalar {
    const WIDTH: usize = 1;
    const FMA: bool = false;
    const REGISTER: usize = 1;
    type F32 = f32;
    type F64 = f64;
    type PerVector<Lanes: Count, Packets: Count> = Lanes;

    // A call, as on other backends, so that callers stay small.
    #[inline(never)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    fn splat_f32(self, x: f32) -> f32 {
        x
    }

    #[inline(always)]
    fn splat_f64(self, x: f64) -> f64 {
        x
    }

    #[inline(always)]
    fn load_f32(self, xs: &[f32]) -> f32 {
        if let [x, ..] = xs { *x } else { 0.0 }
    }

    #[inline(always)]
    fn load_f64(self, xs: &[f64]) -> f64 {
        if let [x, ..] = xs { *x } else { 0.0 }
    }

    #[inline(always)]
    fn load_packed<P: Packed>(self, xs: &[P]) -> f32 {
        if let [x, ..] = xs { x.unpack() } else { 0.0 }
    }

    #[inline(always)]
    fn widen(self, x: f32) -> f64 {
        x as f64
    }

    #[inline(always)]
    fn narrow(self, x: f64) -> f32 {
        x as f32
    }
}

macro_rules! scalar_vector {
    ($real:ident, $sqrt:path, $mul_add:path) => {
        impl Vector for $real {
            type Real = $real;
            const WIDTH: usize = 1;

            operations! {
                fn splat(self, x: Self) -> Self = x;
                fn lane(self, _index: usize) -> Self = self;
                fn store(self, to: &mut [Self]) -> () = to[0] = self;
                fn exchange(self, _distance: usize) -> Self = self;

                fn add(self, b: Self) -> Self = self + b;
                fn sub(self, b: Self) -> Self = self - b;
                fn mul(self, b: Self) -> Self = self * b;
                fn div(self, b: Self) -> Self = self / b;
                fn sqrt(self) -> Self = $sqrt(self);
                fn mul_add(self, b: Self, c: Self) -> Self = $mul_add(self, b, c);

                fn lt(self, b: Self) -> Self = mask(self < b);
                fn le(self, b: Self) -> Self = mask(self <= b);
                fn eq(self, b: Self) -> Self = mask(self == b);
                fn ne(self, b: Self) -> Self = mask(self != b);
                fn select(self, a: Self, b: Self) -> Self = if self.to_bits() != 0 { a } else { b };
                fn larger(self, b: Self) -> Self = if self > b { self } else { b };
                fn smaller(self, b: Self) -> Self = if self < b { self } else { b };

                fn and(self, b: Self) -> Self = Self::from_bits(self.to_bits() & b.to_bits());
                fn or(self, b: Self) -> Self = Self::from_bits(self.to_bits() | b.to_bits());
                fn xor(self, b: Self) -> Self = Self::from_bits(self.to_bits() ^ b.to_bits());
                fn add_bits(self, b: Self) -> Self =
                    Self::from_bits(self.to_bits().wrapping_add(b.to_bits()));
                fn sub_bits(self, b: Self) -> Self =
                    Self::from_bits(self.to_bits().wrapping_sub(b.to_bits()));
                fn larger_bits(self, b: Self) -> Self = Self::from_bits(self.to_bits().max(b.to_bits()));
                fn smaller_bits(self, b: Self) -> Self = Self::from_bits(self.to_bits().min(b.to_bits()));
                fn shl(self, places: u32) -> Self = Self::from_bits(self.to_bits() << places);
                fn shr(self, places: u32) -> Self = Self::from_bits(self.to_bits() >> places);
            }
        }
    };
}

macro_rules! operations {
    ($(fn $name:ident $parameters:tt -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $parameters -> $output {
            $body
        }
    )*};
}

scalar_vector!(f32, soft::sqrt_f32, soft::mul_add_f32);
scalar_vector!(f64, soft::sqrt_f64, soft::mul_add_f64);

#[inline(always)]
fn mask<R: Real>(set: bool) -> R {
    if set { R::ALL_BITS } else { R::ZERO }
}
