//! From terms to a result: where terms come from, what a node does, the tree, and exact sums.

pub mod bundle;
pub mod exact;
pub mod feed;
pub mod operation;
pub mod reducer;
pub mod reversed;
#[cfg(feature = "rayon")]
pub mod threads;
pub mod tree;
