//! What expansions call. Nothing here is public API, and any of it may change in any release.

mod probe;
pub mod ruled_out;
mod slices;

#[cfg(feature = "half")]
pub use half::{bf16, f16};
pub use probe::{Fallback, Probe, mul_add};
pub use reduce_contract as contract;
pub use slices::{Contiguous, Length, assume, value};

pub use crate::calls::batch::{
    Tile, array, check_array, check_results, check_zip, common_len, each, extent, reader,
};
pub use crate::calls::lengths::same_len;
pub use crate::calls::pass::{Best, Executor, Local, On, Pass, Pool, Shared};
pub use crate::calls::stream::{
    Finish, NoState, NoStream, PassState, Push, Streamed, TotalLen, open,
};
pub use crate::kernel::bundle::Vectors;
pub use crate::kernel::exact::{Exact, ExactTotal};
pub use crate::kernel::feed::{Formula, LaneByLane, Vectorised};
pub use crate::kernel::operation::{
    Compensated, Extreme, Product, Sum, SumOptions, Uncompensated, starting_at,
};
pub use crate::kernel::tree::ordered::Ordered;
pub use crate::kernel::tree::shape::Shape;
pub use crate::simd::array::Len;
pub use crate::simd::backend::{Task, dispatch};
pub use crate::simd::isa::{Isa, Mask, MaskOf, Real, Vector, VectorOf};
pub use crate::simd::math::vector::{exp, ln};
pub use crate::simd::number::{Element, Number};
pub use crate::simd::scalar::Scalar;
pub use crate::{Backend, Batch, Contract, Stream};

/// Calls a closure of a chain. Passing the item first gives the closure's parameter its type.
#[inline(always)]
pub fn apply<T, R>(item: T, closure: impl FnOnce(T) -> R) -> R {
    closure(item)
}

/// `?` in a statement that is replayed to compute captures, where it only means "stop here".
pub trait Proceed<T> {
    /// The value to go on with.
    fn proceed(self) -> Option<T>;
}

impl<T> Proceed<T> for Option<T> {
    #[inline(always)]
    fn proceed(self) -> Self {
        self
    }
}

impl<T, E> Proceed<T> for Result<T, E> {
    #[inline(always)]
    fn proceed(self) -> Option<T> {
        self.ok()
    }
}

/// The product of two factors.
#[inline(always)]
pub fn product<V: Vector>((a, b): (V, V)) -> V {
    a.mul(b)
}

/// The factors of a square.
#[inline(always)]
pub fn twice<V: Vector>(x: V) -> (V, V) {
    (x, x)
}

/// `value`. The other argument uses the `zip` function of a chain, so that its import stays in use.
#[inline(always)]
pub fn keep_import<T>(_: impl Sized, value: T) -> T {
    value
}
