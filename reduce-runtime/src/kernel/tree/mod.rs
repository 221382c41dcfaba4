//! The tree of a contract, written once for every backend, operation and layout.
//!
//! [`block`] has the keys from `lanes` to `cascade`. Every decision on one of those sits in a `const`
//! block, so that a kernel is compiled from only the branches that its contract takes. [`walk`] has
//! `split`, `chunk` and `merge`, and knows neither the term nor the backend, so all functions share it.
//! Where chunks come strictly in order, as in `flat` and in a stream, `chunks` merges them instead.

pub mod along;
pub mod block;
mod chunks;
mod flat;
mod fold;
pub mod four;
pub mod halves;
pub mod long;
pub mod ordered;
#[cfg(feature = "rayon")]
mod par;
mod parts;
mod paused;
mod progress;
mod quartets;
pub mod runs;
pub mod shape;
mod short;
pub mod source;
pub mod walk;
mod walked;
