//! Advice to the compiler and the CPU, which changes no result.

/// Moves a branch out of the straight path. A call on a short input takes a few nanoseconds, in
/// which each taken jump shows.
#[cold]
#[inline]
pub fn cold_path() {}
