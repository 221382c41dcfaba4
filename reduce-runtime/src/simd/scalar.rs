//! The backend that runs everywhere: a vector is one float.

use super::array::PowerOfTwo;
use super::hints::cold_path;
use super::isa::{Isa, Mask, Real, Vector};
use super::operations::operations;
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
    type Vectors<Lanes: PowerOfTwo> = Lanes;

    // A call, as on other backends, so that callers stay small.
    #[inline(never)]
    fn enter_with<A, R>(self, argument: A, work: impl FnOnce(A) -> R) -> R {
        work(argument)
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

    operations! {
        fn widen_mask(self, mask: bool) -> bool = mask;
        fn narrow_mask(self, mask: bool) -> bool = mask;
    }
}

macro_rules! scalar_vector {
    ($real:ident, $sqrt:path, $mul_add:path) => {
        impl Vector for $real {
            type Real = $real;
            type Mask = bool;
            const WIDTH: usize = 1;

            operations! {
                fn splat(self, x: Self) -> Self = x;
                fn lane(self, _index: usize) -> Self = self;
                fn store(self, to: &mut [Self]) -> () = to[0] = self;
                fn exchange(self, _distance: usize) -> Self = self;
                fn first_lanes(self, count: usize, offset: usize) -> bool = count > offset;
                fn transpose(self, b: Self, _distance: usize) -> (Self, Self) = (self, b);
                fn compress(self, mask: bool, take: impl Fn(&[Self], usize) + Copy) -> () =
                    take(&[self], mask.into());

                fn add(self, b: Self) -> Self = self + b;
                fn sub(self, b: Self) -> Self = self - b;
                fn mul(self, b: Self) -> Self = self * b;
                fn div(self, b: Self) -> Self = self / b;
                fn sqrt(self) -> Self = $sqrt(self);
                fn floor(self) -> Self = {
                    let nearest = Vector::round_ties_even(self);
                    if nearest > self { nearest - 1.0 } else { nearest }
                };
                fn ceil(self) -> Self = -Vector::floor(-self);
                fn trunc(self) -> Self = Vector::floor(self.abs()).copysign(self);
                fn round_ties_even(self) -> Self = {
                    // From this power of two up, the type holds only whole numbers.
                    let whole = 1.0 / Self::EPSILON;
                    if self.abs() < whole { (self.abs() + whole - whole).copysign(self) } else { self }
                };
                fn mul_add(self, b: Self, c: Self) -> Self = $mul_add(self, b, c);

                fn lt(self, b: Self) -> bool = self < b;
                fn le(self, b: Self) -> bool = self <= b;
                fn eq(self, b: Self) -> bool = self == b;
                fn ne(self, b: Self) -> bool = self != b;
                fn select(mask: bool, a: Self, b: Self) -> Self = if mask { a } else { b };
                fn from_mask(mask: bool) -> Self = if mask { Self::ALL_BITS } else { 0.0 };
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

scalar_vector!(f32, soft::sqrt_f32, soft::mul_add_f32);
scalar_vector!(f64, soft::sqrt_f64, soft::mul_add_f64);

impl Mask for bool {
    operations! {
        fn and(self, other: Self) -> Self = self & other;
        fn or(self, other: Self) -> Self = self | other;
        fn xor(self, other: Self) -> Self = self ^ other;
        fn not(self) -> Self = !self;
    }

    #[inline(always)]
    fn rarely<T>(self, value: T, mend: impl FnOnce(T) -> T) -> T {
        if self {
            cold_path();
            return mend(value);
        }
        value
    }
}
