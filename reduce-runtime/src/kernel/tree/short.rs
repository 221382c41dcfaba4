//! A few terms, in scalar code at the place of the call. They take less time than a call of a kernel.
//!
//! The lanes that get no term are left out, but for one. Joining such a lane changes at most the sign of a
//! zero, and joining one has the effect of joining many.

use reduce_contract::{Short, Tail};

use super::along::first_lane;
use super::shape::Shape;
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::{Feed, Stored};
use crate::kernel::operation::{Operation, Running};
use crate::simd::array::{Count, Len, count};
use crate::simd::hints::cold_path;
use crate::simd::scalar::Scalar;

/// The most terms. [`fold`] writes out the fold of that many.
const MOST: usize = 12;

/// The lengths below this are short.
pub const fn limit<K: Shape, O: Operation>() -> usize {
    let is_plain_block =
        matches!(K::ORDER.short, Short::Tail) && K::CUTS.longest_block >= MOST as u64;
    if !O::IS_CHEAP || !is_plain_block {
        0
    } else if K::Round::N == 1 {
        // Scalar code has no fused instruction.
        if O::MAY_FUSE { 0 } else { MOST + 1 }
    } else if K::HALVES || matches!(K::ORDER.tail, Tail::Serial) {
        // All terms are the tail, and some lane gets none.
        if K::Lanes::N > MOST { MOST + 1 } else { K::Lanes::N }
    } else {
        0
    }
}

/// The total of fewer terms than the [`limit`].
#[inline(always)]
pub fn total<K: Shape, O: Operation, F: Feed<Term = O::Term>>(feed: F) -> O::Total {
    let feed = feed.slice(0, feed.count());
    fold::<K, O>(
        feed.count(),
        #[inline(always)]
        |index| term::<O, F>(feed, index),
    )
}

/// The same, with `first` ahead of the `feed`.
#[inline(always)]
pub fn total_after<K: Shape, O: Operation, F: Feed<Term = O::Term>>(
    first: O::Term,
    feed: F,
) -> O::Total {
    let (first, feed) = (O::lift::<Scalar>(first.broadcast(Scalar)), feed.slice(0, feed.count()));
    fold::<K, O>(
        feed.count() + 1,
        #[inline(always)]
        |at| if at == 0 { first } else { term::<O, F>(feed, at - 1) },
    )
}

/// The optimiser inlines a small term, and calls a large one.
#[inline]
fn term<O: Operation, F: Feed<Term = O::Term>>(feed: F, index: usize) -> Running<O, Scalar> {
    // A lane's first product is rounded once, fused or not.
    O::lift::<Scalar>(feed.terms(Scalar, index, 1))
}

#[inline(always)]
fn fold<K: Shape, O: Operation>(
    len: usize,
    term: impl Fn(usize) -> Running<O, Scalar>,
) -> O::Total {
    let (start, join) = (O::start().broadcast(Scalar), O::join::<Scalar>);
    let value = 'fold: {
        if len < 2 {
            cold_path();
            break 'fold if len == 0 { start } else { join(start, term(0)) };
        }
        let (a, b) = (join(start, term(0)), term(1));
        if const { K::Round::N == 1 || !K::HALVES } {
            let mut value = join(a, b);
            count!(i in 2..len => value = join(value, term(i)));
            break 'fold value;
        }
        if len == 2 {
            break 'fold join(a, b);
        }
        let c = term(2);
        if len == 3 {
            break 'fold join(join(a, c), b);
        }
        const { assert!(MOST <= 8 + 4) };
        let mut lanes = [a, b, c, term(3)];
        if len > 8 {
            count!(i in 0..4 => if 8 + i < len { lanes[i] = join(lanes[i], term(8 + i)) });
        }
        count!(i in 0..4 => if 4 + i < len { lanes[i] = join(lanes[i], term(4 + i)) });
        let [a, b, c, d] = lanes;
        join(join(a, c), join(b, d))
    };
    first_lane::<O, Scalar>(value)
}

/// The most terms that [`fresh`] takes.
const MOST_FRESH: usize = 32;

/// The total of somewhat more terms than [`total`] takes, if the lanes fold by halves.
#[inline(always)]
pub fn fresh<K: Shape, O: Operation, F: Feed<Term = O::Term>>(feed: F) -> Option<O::Total> {
    if const { !F::IS_CHEAP } {
        return costly::<K, O, F>(feed);
    }
    let is_one_block = K::CUTS.longest_block >= MOST_FRESH as u64 && K::Lanes::N >= MOST_FRESH;
    let len = feed.count();
    // Some lane must get no term.
    let most = MOST_FRESH.min(K::Lanes::N - 1);
    if !(K::HALVES && is_one_block && limit::<K, O>() > MOST && (MOST + 1..=most).contains(&len)) {
        return None;
    }
    let (term, join) = (|index| O::lift::<Scalar>(feed.terms(Scalar, index, 1)), O::join::<Scalar>);
    let half = |i| if i + 16 < len { join(term(i), term(i + 16)) } else { term(i) };
    let mut lanes = [O::start().broadcast(Scalar); 8];
    let start = lanes[0];
    count!(i in 0..8 => lanes[i] = if i + 8 < len { join(half(i), half(i + 8)) } else { half(i) });
    let [a, b, c, d, e, f, g, h] = lanes;
    let (even, odd) = (join(join(a, e), join(c, g)), join(join(b, f), join(d, h)));
    Some(first_lane::<O, Scalar>(join(start, join(even, odd))))
}

/// The total of so few terms with `exp` or `ln` that a kernel would wait longer for their stores.
#[inline(always)]
fn costly<K: Shape, O: Operation, F: Feed<Term = O::Term>>(feed: F) -> Option<O::Total> {
    type Most = Len<6>;
    let len = feed.count();
    if len > Most::N || len >= limit::<K, O>() {
        return None;
    }
    // In a loop of its own, the term is compiled once.
    let mut terms = O::Term::default().filled::<Most>();
    count!(i in 0..len => O::Term::write::<Scalar, Most>(feed.terms(Scalar, i, 1), &mut terms, i, 1));
    Some(total::<K, O, _>(Stored::<O::Term, Most>::new(&terms, len)))
}
