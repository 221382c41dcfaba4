//! The keys `fold` and `combine`: how several values become one.

use reduce_contract::Fold;

use super::shape::Shape;
use crate::kernel::bundle::Bundle;
use crate::kernel::operation::{Operation, Running};
use crate::simd::array::{Array, ArrayOf, Count, REGISTERS, count};
use crate::simd::isa::Isa;

/// The key `combine`, or else the key `fold`.
const fn key<K: Shape>(combine: bool) -> Fold {
    if combine { K::ORDER.combine } else { K::ORDER.fold }
}

/// Joins `C::N` vectors lane by lane, as `combine` or else `fold` says.
#[inline(always)]
pub fn vectors<K: Shape, O: Operation, I: Isa, C: Count, const COMBINE: bool>(
    mut values: ArrayOf<C, Running<O, I>>,
) -> Running<O, I> {
    macro_rules! join {
        ($into:expr, $from:expr) => {
            *values.at_mut($into) = O::join::<I>(*values.at($into), *values.at($from))
        };
    }
    let mut root = 0;
    if const { C::N == 1 } {
    } else if const { matches!(key::<K>(COMBINE), Fold::Left) } {
        count!(i in 1..C::N => join!(0, i));
    } else if const { matches!(key::<K>(COMBINE), Fold::Halves) } {
        return halves::<O, I, C>(values);
    } else if const { matches!(key::<K>(COMBINE), Fold::Pairwise) } {
        count!(step in 1..C::N => {
            let from = const { &pairwise_order(key::<K>(COMBINE), C::N) }[step] as usize;
            join!(from & (from - 1), from)
        });
    } else if let Fold::Tree(tree) = const { &key::<K>(COMBINE) } {
        count!(step in 1..C::N => {
            let (into, from) = tree.steps()[step - 1];
            root = into as usize;
            join!(root, from as usize)
        });
    }
    *values.at(root)
}

/// The fold of halves. Like [`lanes_by_halves`] it needs no shape, so functions share its code.
#[inline(always)]
fn halves<O: Operation, I: Isa, C: Count>(mut values: ArrayOf<C, Running<O, I>>) -> Running<O, I> {
    let len = C::bound();
    count!(level in 0..const { C::N.ilog2() } => {
        let half = len >> (level + 1);
        count!(i in 0..half => *values.at_mut(i) = O::join::<I>(*values.at(i), *values.at(i + half)))
    });
    *values.at(0)
}

/// From index 1, the positions below `len` in the order in which a pairwise fold uses them up:
/// the odd ones, then the odd multiples of two, and so on.
const fn pairwise_order(fold: Fold, len: usize) -> [u8; 256] {
    let (mut order, mut next) = ([0; 256], 1);
    // The compiler evaluates this for every fold, and slowly.
    if !matches!(fold, Fold::Pairwise) {
        return order;
    }
    count!(level in 0..8 => count!(position in 1usize..len => if position.trailing_zeros() == level {
        order[next] = position as u8;
        next += 1;
    }));
    order
}

/// A faster [`lanes`] for a fold of halves over `L::N` lanes.
#[inline(always)]
pub fn lanes_by_halves<L: Count, O: Operation, I: Isa, C: Count>(
    isa: I,
    values: ArrayOf<C, Running<O, I>>,
) -> Running<O, I> {
    // Each is one lane. So many lie in memory anyway, and a call keeps their fold out of each kernel.
    if const { I::WIDTH == 1 && C::N > REGISTERS } {
        return isa.enter_with(values, halves::<O, I, C>);
    }
    isa.subroutine(
        #[inline(always)]
        || {
            let (mut value, span) = (halves::<O, I, C>(values), const { L::N / C::N });
            count!(level in 0..const { (L::N / C::N).ilog2() } => {
                value = join_at::<O, I>(value, span >> (level + 1))
            });
            value
        },
    )
}

/// Folds the lanes that `C::N` vectors hold into lane 0.
#[inline(always)]
pub fn lanes<K: Shape, O: Operation, I: Isa, C: Count>(
    mut values: ArrayOf<C, Running<O, I>>,
) -> Running<O, I> {
    let span = const { K::Lanes::N / C::N };
    let levels = const { (K::Lanes::N / C::N).ilog2() };
    if const { K::Lanes::N == C::N } {
        vectors::<K, O, I, C, false>(values)
    } else if const { matches!(K::ORDER.fold, Fold::Pairwise) } {
        count!(i in 0..C::N => count!(level in 0..levels => {
            *values.at_mut(i) = join_at::<O, I>(*values.at(i), 1 << level)
        }));
        vectors::<K, O, I, C, false>(values)
    } else {
        let mut lanes = ArrayOf::<K::Lanes, _>::filled(*values.at(0));
        count!(lane in 1..K::Lanes::N => {
            *lanes.at_mut(lane) = O::Running::exchange::<I>(*values.at(lane / span), lane % span)
        });
        vectors::<K, O, I, K::Lanes, false>(lanes)
    }
}

/// Joins each lane with the one `distance` away.
#[inline(always)]
fn join_at<O: Operation, I: Isa>(value: Running<O, I>, distance: usize) -> Running<O, I> {
    O::join::<I>(value, O::Running::exchange::<I>(value, distance))
}
