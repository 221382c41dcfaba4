//! What a backend provides. Everything above these traits is written once.

use super::array::{Count, PowerOfTwo, count};
use super::packed::Packed;

/// The most lanes in a vector of any backend.
pub const MAX_WIDTH: usize = 16;

/// Evaluates `$body`, as a subroutine if this is a debug build. There each inlined copy is compiled in
/// full and has its own places on the stack, which many copies of a large term would overflow.
/// `$proof` is an instruction set or a vector.
macro_rules! own_frame {
    ($proof:expr, $body:expr) => {{
        #[cfg(debug_assertions)]
        let value = $proof.subroutine(
            #[inline(always)]
            move || $body,
        );
        #[cfg(not(debug_assertions))]
        let value = $body;
        value
    }};
}
pub(crate) use own_frame;

/// An instruction set. A value of this type proves that the CPU has it.
///
/// A load takes the first `WIDTH` elements of its slice, and zeros where the slice is shorter. It
/// touches no page beyond the slice.
pub trait Isa: Copy + Send + Sync {
    /// The lanes in one vector, whatever the type. A vector takes as many registers as that needs,
    /// so a conversion between `f32` and `f64` never moves a lane.
    const WIDTH: usize;
    /// Whether a fused multiply-add is one instruction.
    const FMA: bool;
    /// The bytes in a register. Loads at multiples of it never straddle two cache lines.
    const REGISTER: usize;
    /// Whether [`Vector::scheduling_barrier`] does anything.
    const HAS_BARRIER: bool = false;
    /// A vector of `f32`.
    type F32: Vector<Real = f32>;
    /// A vector of `f64`.
    type F64: Vector<Real = f64>;
    /// The vectors that hold `Lanes` lanes.
    type Vectors<Lanes: PowerOfTwo>: Count;

    /// Runs `work` with the instruction set enabled. Whatever uses vectors must be inlined into
    /// `work`, and `work` itself must be `#[inline(always)]`, or each intrinsic becomes a call.
    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        self.enter_with(
            (),
            #[inline(always)]
            |()| work(),
        )
    }

    /// As [`Isa::enter`], with an argument. A closure of more than two words passes through memory, so
    /// this keeps two more in registers.
    fn enter_with<A, R>(self, argument: A, work: impl FnOnce(A) -> R) -> R;

    /// As [`Isa::enter`], for a part of a kernel that is compiled once for all its callers. The
    /// optimiser simplifies it first, and then inlines it if it is small.
    #[inline]
    fn subroutine<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// `x` in every lane.
    fn splat_f32(self, x: f32) -> Self::F32;
    /// `x` in every lane.
    fn splat_f64(self, x: f64) -> Self::F64;
    /// Loads `f32` elements.
    fn load_f32(self, xs: &[f32]) -> Self::F32;
    /// Loads `f64` elements.
    fn load_f64(self, xs: &[f64]) -> Self::F64;
    /// Loads 8-bit or 16-bit elements, each of which `f32` holds exactly.
    fn load_packed<P: Packed>(self, xs: &[P]) -> Self::F32;
    /// Converts exactly.
    fn widen(self, x: Self::F32) -> Self::F64;
    /// Rounds to nearest.
    fn narrow(self, x: Self::F64) -> Self::F32;

    /// The same lanes, as a mask for `f64`.
    #[inline(always)]
    fn widen_mask(self, mask: MaskOf<f32, Self>) -> MaskOf<f64, Self> {
        self.widen(Vector::from_mask(mask)).nans()
    }

    /// The same lanes, as a mask for `f32`.
    #[inline(always)]
    fn narrow_mask(self, mask: MaskOf<f64, Self>) -> MaskOf<f32, Self> {
        self.narrow(Vector::from_mask(mask)).nans()
    }
}

/// The mask for vectors of `R` on the instruction set `I`.
pub type MaskOf<R, I> = <VectorOf<R, I> as Vector>::Mask;

/// A truth value for each lane of a vector.
pub trait Mask: Copy + Send + Sync {
    /// Set where both are.
    fn and(self, other: Self) -> Self;
    /// Set where either is.
    fn or(self, other: Self) -> Self;
    /// Set where they differ.
    fn xor(self, other: Self) -> Self;
    /// The opposite.
    fn not(self) -> Self;

    /// `mend(value)`, which changes only the lanes that are set. Scalar code skips it if none is.
    #[inline(always)]
    fn rarely<T>(self, value: T, mend: impl FnOnce(T) -> T) -> T {
        mend(value)
    }
}

/// Lanes of one float type. A value of this type proves that the CPU has its instruction set.
///
/// Each operation gives the same bits on every backend, but for the sign and payload of a NaN.
pub trait Vector: Copy + Send + Sync {
    /// The type of a lane.
    type Real: Real;
    /// What a comparison yields.
    type Mask: Mask;
    /// The number of lanes.
    const WIDTH: usize;

    /// `x` in every lane. `self` serves only as the proof.
    fn splat(self, x: Self::Real) -> Self;
    /// The value in lane `index`.
    fn lane(self, index: usize) -> Self::Real;
    /// Writes the lanes to the start of `to`, which must have room for them.
    fn store(self, to: &mut [Self::Real]);
    /// Moves lane `i ^ distance` to lane `i`.
    fn exchange(self, distance: usize) -> Self;
    /// The mask of each lane `i` with `offset + i < count`. The offset is that of a half within its
    /// vector, and `count` is at most all its lanes. `self` serves only as the proof.
    fn first_lanes(self, count: usize, offset: usize) -> Self::Mask;
    /// One step of a transposition: swaps the lanes of `self` that have the bit `distance` in their
    /// index with the lanes of `other` that do not.
    fn transpose(self, other: Self, distance: usize) -> (Self, Self);
    /// As [`Isa::subroutine`]. `self` serves only as the proof.
    #[inline]
    fn subroutine<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// `self + other`
    fn add(self, other: Self) -> Self;
    /// `self - other`
    fn sub(self, other: Self) -> Self;
    /// `self * other`
    fn mul(self, other: Self) -> Self;
    /// `self / other`
    fn div(self, other: Self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// Rounds down to a whole number.
    fn floor(self) -> Self;
    /// Rounds up to a whole number.
    fn ceil(self) -> Self;
    /// Rounds towards zero to a whole number.
    fn trunc(self) -> Self;
    /// Rounds to the nearest whole number, and a tie to the even one.
    fn round_ties_even(self) -> Self;
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;

    /// The mask of `self < other`.
    fn lt(self, other: Self) -> Self::Mask;
    /// The mask of `self <= other`.
    fn le(self, other: Self) -> Self::Mask;
    /// The mask of `self == other`.
    fn eq(self, other: Self) -> Self::Mask;
    /// The mask of `self != other`, which holds for NaN.
    fn ne(self, other: Self) -> Self::Mask;
    /// `yes` where `mask` is set, and `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// All bits, which are a NaN, where `mask` is set, and +0 elsewhere.
    fn from_mask(mask: Self::Mask) -> Self;
    /// `if self > other { self } else { other }`
    fn larger(self, other: Self) -> Self;
    /// `if self < other { self } else { other }`
    fn smaller(self, other: Self) -> Self;

    /// Bitwise and.
    fn and(self, other: Self) -> Self;
    /// Bitwise or.
    fn or(self, other: Self) -> Self;
    /// Bitwise exclusive or.
    fn xor(self, other: Self) -> Self;
    /// Adds the bits as wrapping integers.
    fn add_bits(self, other: Self) -> Self;
    /// Subtracts the bits as wrapping integers.
    fn sub_bits(self, other: Self) -> Self;
    /// The larger bits, as unsigned integers. The lower 32 bits of an `f64` lane hold anything.
    fn larger_bits(self, other: Self) -> Self;
    /// The smaller bits, as [`Vector::larger_bits`].
    fn smaller_bits(self, other: Self) -> Self;
    /// Shifts the bits left by fewer places than a lane has.
    fn shl(self, places: u32) -> Self;
    /// Shifts the bits right, filling with zeros, by fewer places than a lane has.
    fn shr(self, places: u32) -> Self;

    /// `self`, computed before any later load starts. Only a backend needs this whose compiler
    /// would start all loads of a long round first, and spill accumulators to hold them.
    #[inline(always)]
    fn scheduling_barrier(self) -> Self {
        self
    }

    /// Calls `take` for each part of the vector, with as many floats as that has lanes, and the number
    /// of its lanes that `mask` selects. Those come first.
    #[inline(always)]
    fn compress(self, mask: Self::Mask, take: impl Fn(&[Self::Real], usize) + Copy) {
        let flags = Self::select(mask, self.splat(Real::ONE), self.splat(Real::ZERO));
        count!(i in 0..Self::WIDTH => take(&[self.lane(i)], (flags.lane(i) > Real::ZERO).into()));
    }

    /// `-self`
    #[inline(always)]
    fn neg(self) -> Self {
        self.xor(self.splat(Self::Real::NEG_ZERO))
    }

    /// `self` without its sign.
    #[inline(always)]
    fn abs(self) -> Self {
        self.and(self.splat(Self::Real::MAGNITUDE_BITS))
    }

    /// The mask of NaN lanes.
    #[inline(always)]
    fn nans(self) -> Self::Mask {
        self.ne(self)
    }

    /// `self`, with each NaN as the positive quiet one.
    #[inline(always)]
    fn with_quiet_nans(self) -> Self {
        Self::select(self.nans(), self.splat(Self::Real::NAN), self)
    }

    /// The maximum, skipping NaN, with -0 below +0.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        // Equal values differ at most in the sign of zero, which `and` clears. It takes both, as beside a
        // constant zero, LLVM can make `larger` yield the wrong one.
        own_frame!(self, {
            let larger =
                self.larger(other).and(self.and(other).or(Self::from_mask(self.ne(other))));
            Self::select(other.nans(), self, larger)
        })
    }

    /// The minimum, skipping NaN, with -0 below +0.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        own_frame!(self, {
            let smaller =
                self.smaller(other).or(self.or(other).and(Self::from_mask(self.eq(other))));
            Self::select(other.nans(), self, smaller)
        })
    }
}

/// The vector of `R` on the instruction set `I`.
pub type VectorOf<R, I> = <R as Real>::Vector<I>;

/// A type that kernels compute in: `f32` or `f64`.
pub trait Real: Copy + Default + PartialOrd + Send + Sync + 'static {
    /// The vector of this type.
    type Vector<I: Isa>: Vector<Real = Self>;

    /// +0
    const ZERO: Self;
    /// -0
    const NEG_ZERO: Self;
    /// 1
    const ONE: Self;
    /// +∞
    const INFINITY: Self;
    /// The positive quiet NaN.
    const NAN: Self;
    /// Every bit set.
    const ALL_BITS: Self;
    /// Every bit set but the sign.
    const MAGNITUDE_BITS: Self;

    /// `self` in every lane.
    fn splat<I: Isa>(self, isa: I) -> Self::Vector<I>;
    /// Loads as [`Isa`] says.
    fn load<I: Isa>(isa: I, xs: &[Self]) -> Self::Vector<I>;
    /// Rounds to nearest.
    fn from_f64(x: f64) -> Self;
    /// Converts exactly.
    fn to_f64(self) -> f64;
}

macro_rules! real {
    ($real:ident, $vector:ident, $splat:ident, $load:ident, $nan:literal) => {
        impl Real for $real {
            type Vector<I: Isa> = I::$vector;

            const ZERO: Self = 0.0;
            const NEG_ZERO: Self = -0.0;
            const ONE: Self = 1.0;
            const INFINITY: Self = $real::INFINITY;
            const NAN: Self = $real::from_bits($nan);
            const ALL_BITS: Self = $real::from_bits(!0);
            const MAGNITUDE_BITS: Self = $real::from_bits(!0 >> 1);

            #[inline(always)]
            fn splat<I: Isa>(self, isa: I) -> I::$vector {
                isa.$splat(self)
            }

            #[inline(always)]
            fn load<I: Isa>(isa: I, xs: &[Self]) -> I::$vector {
                isa.$load(xs)
            }

            #[inline(always)]
            fn from_f64(x: f64) -> Self {
                x as $real
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    };
}

real!(f32, F32, splat_f32, load_f32, 0x7fc0_0000);
real!(f64, F64, splat_f64, load_f64, 0x7ff8_0000_0000_0000);
