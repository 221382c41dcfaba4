//! Questions about a type that a macro cannot see.
//!
//! Method lookup prefers an inherent method of [`Probe`] where its bounds hold, and otherwise
//! takes the one of [`Fallback`].

use super::ruled_out::{NoAccumulator, NoFloat, NoIterator};
use super::slices::Assumed;
use crate::calls::batch::{Extent, Tile};
use crate::calls::pass::{Local, Shared};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::LaneByLane;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, Real, Vector};
use crate::simd::math;

/// A value whose type is in question.
pub struct Probe<T>(pub T);

/// The answers for the types that [`Probe`] has no method for.
pub trait Fallback<T>: Sized {
    /// The value.
    fn value(self) -> T;

    /// The result of a reduction that was left as it is.
    #[inline(always)]
    fn no_float(self) -> T {
        self.value()
    }

    /// The receiver of a `sum` or `fold` that is some other type's own.
    #[inline(always)]
    fn no_iterator(self) -> T {
        self.value()
    }

    /// A place that a loop adds to.
    #[inline(always)]
    fn no_accumulator(self) {}

    /// The first input of a lane-by-lane term, whose elements are no floats.
    #[inline(always)]
    fn no_float_but<Term>(self) {}

    /// A receiver that is no float keeps its own `exp`, `ln`, `min`, `max` and `mul_add`.
    #[inline(always)]
    fn portable(self) -> T {
        self.value()
    }

    /// A term whose scope is not `Sync`.
    #[inline(always)]
    fn lane_by_lane<B: Bundle, F: Fn(T, usize) -> B + Copy>(
        self,
        len: usize,
        term: F,
    ) -> Local<LaneByLane<T, F>>
    where
        T: Copy,
    {
        Local(LaneByLane::new(len, self.value(), term))
    }

    /// A parameter that is not `Clone`.
    fn again<U>(self) -> U
    where
        T: core::ops::Deref<Target = U>,
    {
        const { panic!("a batch or stream repeats each parameter: make it `Clone`, or take it by `&`") }
    }

    /// Parameters that are not `Sync`.
    fn par_each<R>(self, _: &[Extent], _: &mut [R], _: fn(Tile<'_, R>, T)) {
        const { panic!("`par_each` needs parameters that threads can share: make them `Sync`") }
    }
}

impl<T> Fallback<T> for Probe<T> {
    #[inline(always)]
    fn value(self) -> T {
        self.0
    }
}

impl<T: Iterator> Probe<T> {
    /// Never compiles.
    pub fn no_iterator(self) -> T
    where
        T: NoIterator,
    {
        self.0
    }
}

impl<T: Clone> Probe<&T> {
    /// A parameter for one more call.
    #[inline(always)]
    pub fn again(self) -> T {
        self.0.clone()
    }
}

impl<T: Copy + Send + Sync> Probe<T> {
    /// A term whose scope threads can share.
    #[inline(always)]
    pub fn lane_by_lane<B: Bundle, F: Fn(T, usize) -> B + Copy>(
        self,
        len: usize,
        term: F,
    ) -> Shared<LaneByLane<T, F>> {
        Shared(LaneByLane::new(len, self.0, term))
    }

    /// Runs a batch on rayon's current pool.
    #[cfg(feature = "rayon")]
    #[track_caller]
    pub fn par_each<R: Send>(self, extents: &[Extent], out: &mut [R], tile: fn(Tile<'_, R>, T)) {
        crate::calls::batch::par_each(extents, out, |part| tile(part, self.0));
    }
}

macro_rules! number {
    ($($number:ty),*) => {$(
        impl Probe<$number> {
            /// Never compiles.
            pub fn no_float(self) -> $number
            where
                for<'a> $number: NoFloat,
            {
                self.0
            }
        }

        impl Probe<Option<$number>> {
            /// Never compiles.
            pub fn no_float(self) -> Option<$number>
            where
                for<'a> $number: NoFloat,
            {
                self.0
            }
        }

        impl Probe<&$number> {
            /// Never compiles.
            pub fn no_accumulator(self)
            where
                for<'a> $number: NoAccumulator,
            {
            }
        }

        impl Probe<&[$number]> {
            /// Float elements select a preset's keys, so they must be what the macro assumed.
            #[inline(always)]
            pub fn no_float_but<Term>(self)
            where
                $number: Assumed<Term>,
            {
            }
        }
    )*};
}

number!(f32, f64);
#[cfg(feature = "half")]
number!(half::f16, half::bf16);

/// A float whose methods give the bits of the vector instructions.
pub struct Portable<R>(R);

macro_rules! float {
    ($($real:ty),*) => {$(
        impl Probe<$real> {
            /// A receiver that is a float.
            #[inline(always)]
            pub fn portable(self) -> Portable<$real> {
                Portable(self.0)
            }
        }

        impl Probe<&$real> {
            /// A receiver that is a float.
            #[inline(always)]
            pub fn portable(self) -> Portable<$real> {
                Portable(*self.0)
            }
        }

        impl Portable<$real> {
            #[inline(always)]
            pub fn exp(self) -> $real {
                math::exp(self.0)
            }

            #[inline(always)]
            pub fn ln(self) -> $real {
                math::ln(self.0)
            }

            #[inline(always)]
            pub fn min(self, other: $real) -> $real {
                Vector::min(self.0, other)
            }

            #[inline(always)]
            pub fn max(self, other: $real) -> $real {
                Vector::max(self.0, other)
            }

            #[inline(always)]
            pub fn mul_add(self, factor: $real, addend: $real) -> $real {
                mul_add(self.0, factor, addend)
            }

            /// Only `powi(2)` comes here.
            #[inline(always)]
            pub fn powi(self, _: i32) -> $real {
                self.0 * self.0
            }
        }
    )*};
}

float!(f32, f64);

/// One fused multiply-add, in hardware where the CPU has it.
#[inline(always)]
pub fn mul_add<R: Real>(a: R, b: R, c: R) -> R {
    dispatch(Backend::best(), MulAdd(a, b, c))
}

struct MulAdd<R>(R, R, R);

impl<R: Real> Task for MulAdd<R> {
    type Output = R;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> R {
        let Self(a, b, c) = self;
        isa.enter(
            #[inline(always)]
            move || a.splat(isa).mul_add(b.splat(isa), c.splat(isa)).lane(0),
        )
    }
}
