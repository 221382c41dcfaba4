//! What expansions call. Nothing here is public API, and any of it may change in any release.

#[cfg(any(feature = "ndarray", feature = "ndarray-0_16"))]
mod arrays;
mod counter;
mod functions;
mod guard;
pub mod halves;
mod probe;
mod receiver;
pub mod ruled_out;
mod source;
mod spy;
mod values;
mod warning;

pub use core::marker::PhantomData;
pub use core::option::Option::{self, None, Some};

pub use counter::{Counter, indices};
pub use guard::{Guard, Maybe, No, Not, Or, Type, Yes, attempt, identical, type_at, type_of};
#[cfg(feature = "half")]
pub use half::{bf16, f16};
pub use probe::{Fallback, Probe};
pub use receiver::Unclaimed;
pub use reduce_contract as contract;
pub use source::{Contiguous, NO_SOURCE, check_lengths, shortest};
pub use spy::{Spy, SyncSpy, decided, narrowed};
pub use values::*;
pub use warning::{NO_COMPLEX_SUMS, OtherTypes};

pub use crate::calls::batch::{
    Tiles, array, check_array, check_results, check_zip, common_len, each, extent, reader,
};
pub use crate::calls::caller::{Best, Caller, Finishing, Measured, On, Pool, on_pool};
#[cfg(feature = "gpu")]
pub use crate::calls::device;
pub use crate::calls::feeding::{Either, Fed, Feeding, pause, replay};
pub use crate::calls::general::accumulator::{
    Accumulator, Held, Room, check_pick, check_start, check_written, is_neutral, settle, start_term,
};
pub use crate::calls::general::cases::{
    Adding, Any, Case, Conflict, IfComplex, Long, Multiplying, Only, Parts, Reduction, Short,
    Unless, When,
};
pub use crate::calls::general::collected::{Exp, Ln, Pending};
pub use crate::calls::general::ends::{End, OtherEnds, Setting, TakeIterator, TakeOther};
pub use crate::calls::general::filter::run_filtered;
pub use crate::calls::general::parallel::Indexed;
pub use crate::calls::general::term::Term;
pub use crate::calls::lengths::zipped_len;
pub use crate::calls::pass::{Length, Pass};
pub use crate::calls::stream::{
    Finish, NoState, NoStream, PassState, Push, Streamed, TotalLen, open,
};
pub use crate::kernel::bundle::Vectors;
pub use crate::kernel::exact::{Exact, ExactTotal};
pub use crate::kernel::feed::{Formula, Vectorised};
pub use crate::kernel::operation::{Compensated, Extreme, Product, Sum, SumOptions, Uncompensated};
pub use crate::kernel::tree::ordered::Ordered;
pub use crate::kernel::tree::shape::{DefaultOrder, Shape};
pub use crate::simd::array::Len;
pub use crate::simd::backend::{Task, dispatch};
pub use crate::simd::identity::read;
pub use crate::simd::isa::{Isa, Mask, MaskOf, Real, Vector, VectorOf};
pub use crate::simd::math::operations::*;
pub use crate::simd::math::vector::{exp, ln};
pub use crate::simd::number::{Element, Number};
pub use crate::simd::portable::Portable;
pub use crate::simd::scalar::Scalar;
pub use crate::{Backend, Batch, Contract, Stream, math};

/// Its tokens, if this crate has the feature `gpu`. Cargo shares one build of the attribute between
/// builds of this crate with other features, so the attribute cannot tell.
#[cfg(feature = "gpu")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_gpu {
    ($($tokens:tt)*) => { $($tokens)* };
}

#[cfg(not(feature = "gpu"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_gpu {
    ($($tokens:tt)*) => {};
}

pub use __if_gpu as if_gpu;
