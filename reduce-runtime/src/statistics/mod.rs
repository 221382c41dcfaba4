//! Exact statistics of values that come and go one at a time.
//!
//! Each type is a [`state`]: counts, and exact sums of the values and of their products. A result
//! is a ratio of integers made from those, rounded once.

#[cfg(feature = "std")]
mod bytes;
mod common;
mod covariance;
mod element;
mod moments;
mod running;
mod state;
mod sum;

pub use covariance::Covariance;
pub use element::ExactElement;
pub use moments::Moments;
pub use sum::ExactSum;
