//! The mask of an instruction set that has no mask registers.

use super::isa::{Mask, Real, Vector};
use super::operations::operations;

/// A vector whose lanes have all bits set or none.
#[derive(Clone, Copy)]
pub struct BitMask<V>(pub(super) V);

impl<V: Vector> Mask for BitMask<V> {
    operations! {
        fn and(self, other: Self) -> Self = Self(self.0.and(other.0));
        fn or(self, other: Self) -> Self = Self(self.0.or(other.0));
        fn xor(self, other: Self) -> Self = Self(self.0.xor(other.0));
        fn not(self) -> Self = Self(self.0.xor(self.0.splat(V::Real::ALL_BITS)));
    }
}
