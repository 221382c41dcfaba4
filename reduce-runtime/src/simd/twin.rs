//! Two registers as one vector.

use super::isa::{Mask, Vector};
use super::operations::operations;

/// A vector twice as wide as `V`: the lower lanes, then the upper ones.
#[derive(Clone, Copy)]
pub struct Twin<V>(pub(super) V, pub(super) V);

macro_rules! on_both_halves {
    ($output:ty: $($name:ident($($other:ident),*);)*) => {$(
        #[inline(always)]
        fn $name(self $(, $other: Self)*) -> $output {
            Twin(self.0.$name($($other.0),*), self.1.$name($($other.1),*))
        }
    )*};
}

impl<V: Vector> Vector for Twin<V> {
    type Real = V::Real;
    type Mask = Twin<V::Mask>;
    const WIDTH: usize = 2 * V::WIDTH;

    #[inline(always)]
    fn splat(self, x: V::Real) -> Self {
        let half = self.0.splat(x);
        Self(half, half)
    }

    #[inline(always)]
    fn lane(self, index: usize) -> V::Real {
        if index < V::WIDTH { self.0.lane(index) } else { self.1.lane(index - V::WIDTH) }
    }

    #[inline(always)]
    fn store(self, to: &mut [V::Real]) {
        let (low, high) = to[..Self::WIDTH].split_at_mut(V::WIDTH);
        self.0.store(low);
        self.1.store(high);
    }

    #[inline(always)]
    fn exchange(self, distance: usize) -> Self {
        let (low, high) = if distance < V::WIDTH { (self.0, self.1) } else { (self.1, self.0) };
        Self(low.exchange(distance % V::WIDTH), high.exchange(distance % V::WIDTH))
    }

    #[inline(always)]
    fn first_lanes(self, count: usize, offset: usize) -> Self::Mask {
        Twin(self.0.first_lanes(count, offset), self.0.first_lanes(count, offset + V::WIDTH))
    }

    #[inline(always)]
    fn transpose(self, other: Self, distance: usize) -> (Self, Self) {
        if distance == V::WIDTH {
            return (Self(self.0, other.0), Self(self.1, other.1));
        }
        let (low, high) =
            (self.0.transpose(other.0, distance), self.1.transpose(other.1, distance));
        (Self(low.0, high.0), Self(low.1, high.1))
    }

    #[inline(always)]
    fn subroutine<R>(self, work: impl FnOnce() -> R) -> R {
        self.0.subroutine(work)
    }

    #[inline(always)]
    fn compress(self, mask: Self::Mask, take: impl Fn(&[V::Real], usize) + Copy) {
        self.0.compress(mask.0, take);
        self.1.compress(mask.1, take);
    }

    #[inline(always)]
    fn shl(self, places: u32) -> Self {
        Self(self.0.shl(places), self.1.shl(places))
    }

    #[inline(always)]
    fn shr(self, places: u32) -> Self {
        Self(self.0.shr(places), self.1.shr(places))
    }

    operations! {
        fn select(mask: Self::Mask, yes: Self, no: Self) -> Self =
            Self(V::select(mask.0, yes.0, no.0), V::select(mask.1, yes.1, no.1));
        fn from_mask(mask: Self::Mask) -> Self = Self(V::from_mask(mask.0), V::from_mask(mask.1));
    }

    on_both_halves! { Self::Mask: lt(other); le(other); eq(other); ne(other); }

    on_both_halves! { Self:
        add(other); sub(other); mul(other); div(other); sqrt(); mul_add(factor, addend);
        floor(); ceil(); trunc(); round_ties_even(); larger(other); smaller(other);
        and(other); or(other); xor(other); add_bits(other); sub_bits(other);
        larger_bits(other); smaller_bits(other); scheduling_barrier();
    }
}

impl<M: Mask> Mask for Twin<M> {
    on_both_halves! { Self: and(other); or(other); xor(other); not(); }
}
