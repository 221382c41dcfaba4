//! The language of reduction contracts, as plain data.

#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

mod order;
mod plan;

pub use order::{Fold, Load, Merge, Order, Short, Spare, Tail, TailAt, Tree};
pub use plan::{Contraction, Float, Nan, Operation, Plan, Reduction, Summation, Widen};
