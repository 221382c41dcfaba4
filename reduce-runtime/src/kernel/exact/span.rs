//! Which bits the terms of a slab occupy, and what follows from that.
//!
//! Floats add without rounding while all their bits, carries included, fit in 53. Terms that span
//! more are cut into *levels* that do (Rump, Ogita and Oishi's error-free extraction).

use crate::simd::array::count;
use crate::simd::isa::{Real, Vector};

/// The bits that the carries of a slab need.
const CARRY_BITS: i32 = 10;
/// The most terms in a slab.
pub const SLAB: usize = 1 << CARRY_BITS;
/// The widest span that plain additions take.
pub const PLAIN_BITS: i32 = 53 - CARRY_BITS;
/// The bits that [`extract`] takes off the top of a span.
pub const LEVEL_BITS: i32 = PLAIN_BITS - 1;
/// The highest `top` that has an [`offset`].
pub const MAX_TOP: i32 = f64::MAX_EXP - 3 - CARRY_BITS;

/// Every term is a multiple of 2^`unit`, and at most 2^`top` in magnitude.
#[derive(Clone, Copy)]
pub struct Span {
    pub top: i32,
    pub unit: i32,
}

impl Span {
    /// The span of `f32` terms, if all are finite.
    #[inline]
    pub fn of_f32((largest, smallest): Extremes<f32>) -> Option<Self> {
        let top = |x: f32| (x.to_bits() >> 23).max(1) as i32 - 126;
        largest.is_finite().then(|| Self { top: top(largest), unit: top(smallest) - 24 })
    }

    /// The span of terms with up to `precision` significant bits, if all are finite.
    #[inline]
    pub fn of_f64((largest, smallest): Extremes<f64>, precision: i32) -> Option<Self> {
        let top = |x: f64| (x.to_bits() >> 52).max(1) as i32 - 1022;
        largest.is_finite().then(|| Self { top: top(largest), unit: top(smallest) - precision })
    }

    /// The width, which is negative if every term is zero.
    #[inline]
    pub fn bits(self) -> i32 {
        self.top - self.unit
    }
}

/// The largest magnitude so far, and the bits of the smallest less one. That wraps zeros to the
/// top, where they do not count.
pub type Extremes<V> = (V, V);

/// The extremes of no terms.
#[inline(always)]
pub fn no_extremes<R: Real>() -> Extremes<R> {
    (R::ZERO, R::ALL_BITS)
}

/// Takes `terms` into `extremes`.
#[inline(always)]
pub fn track<V: Vector>((largest, smallest): &mut Extremes<V>, terms: V) {
    let magnitude = terms.abs();
    *largest = largest.larger_bits(magnitude);
    *smallest = smallest.smaller_bits(magnitude.add_bits(terms.splat(V::Real::ALL_BITS)));
}

/// The extremes over all lanes.
#[inline(always)]
pub fn lane_extremes<V: Vector>((mut largest, mut smallest): Extremes<V>) -> Extremes<V::Real> {
    count!(step in 0..V::WIDTH.ilog2() => {
        largest = largest.larger_bits(largest.exchange(1 << step));
        smallest = smallest.smaller_bits(smallest.exchange(1 << step));
    });
    (largest.lane(0), smallest.lane(0))
}

/// Where the running sum of a level starts: so large that a slab of terms up to 2^`top` cannot
/// change its exponent, which rounds each of them to the same unit.
#[inline]
pub fn offset(top: i32) -> f64 {
    f64::from_bits(((top + CARRY_BITS + 1 + 1023) as u64) << 52 | 1 << 51)
}

/// Adds the upper bits of `terms` to a `level` that began at its [`offset`]. Returns the
/// remaining bits, which are -0 only for a term of -0.
#[inline(always)]
pub fn extract<V: Vector>(level: &mut V, terms: V) -> V {
    let before = *level;
    *level = before.add(terms);
    terms.sub(level.sub(before))
}

/// The sum of the lanes, where no addition rounds.
#[inline(always)]
pub fn lane_sum<V: Vector>(mut lanes: V) -> V::Real {
    count!(step in 0..V::WIDTH.ilog2() => lanes = lanes.add(lanes.exchange(1 << step)));
    lanes.lane(0)
}
