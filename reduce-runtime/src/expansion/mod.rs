//! What expansions call. Nothing here is public API, and any of it may change in any release.

mod probe;
pub mod ruled_out;
mod slices;

pub use probe::{Fallback, Probe};
pub use reduce_contract as contract;
pub use slices::{Contiguous, Length, assume, same_len};

pub use crate::array::Len;
pub use crate::backend::isa::{Isa, Vector};
pub use crate::batch::{Lens, Tile, array, check_array, check_results, check_zip, each, extent, reader};
pub use crate::bundle::Vectors;
pub use crate::exact::{Exact, ExactSum};
pub use crate::feed::{Formula, LaneByLane, Vectorised};
pub use crate::math::vector::{exp, ln};
pub use crate::number::{Number, Real};
pub use crate::operation::{Compensated, Extreme, Keys, Product, Sum, Uncompensated};
pub use crate::pass::{Executor, Local, On, Pass, Pool, Shared};
pub use crate::stream::{PassState, Pieces, Streamed, open};
pub use crate::tree::{Ordered, Shape};
pub use crate::{Backend, Batch, Contract, Stream};
