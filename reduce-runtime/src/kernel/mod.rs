//! From terms to a result: where terms come from, what a node does, the tree, and exact sums.

pub mod bundle;
pub mod exact;
pub mod feed;
pub mod indexed;
pub mod operation;
pub mod reducer;
#[cfg(feature = "rayon")]
pub mod threads;
pub mod tree;
