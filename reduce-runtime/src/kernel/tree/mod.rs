//! The tree of a contract, written once for every backend, operation and layout.
//!
//! [`block`] has the keys from `lanes` to `cascade`, and [`walk`] has `split`, `chunk` and `merge`.
//! Every decision on a key sits in a `const` block, so that a kernel is compiled from only the
//! branches that its contract takes.

pub mod along;
pub mod block;
mod fold;
pub mod four;
pub mod ordered;
#[cfg(feature = "rayon")]
mod par;
mod paused;
mod progress;
pub mod shape;
pub mod source;
pub mod walk;
