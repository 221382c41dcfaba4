//! Short rows, in an order like the default one. A fold of its own would cost a row as much as its
//! terms, so each row is folded into one vector, and as many rows as that has lanes share the rest.

use core::marker::PhantomData;

use super::inputs::Layouts;
use super::slots::{Results, SLOTS, store};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::{Feed, Formula, Vectorised};
use crate::kernel::operation::{Operation, Running, Step};
use crate::kernel::tree::shape::Shape;
use crate::simd::array::{Array, ArrayOf, Count, Len, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, MAX_WIDTH};
use crate::simd::stack::Stack;

/// The rows whose vectors wait for their folds. A fold right behind its rows would hold up the next.
const WAITING: usize = 4 * MAX_WIDTH;
/// The lanes for rows of cheap terms, up to eight such vectors long. Wider ones take dearer shuffles
/// to fold, and more of their loads straddle two cache lines.
const FEW_LANES: usize = 8;

/// The longest row, or zero if a contract cannot run here.
pub const fn longest<K: Shape, O: Operation>() -> usize {
    const LONGEST: u64 = 256;
    match K::CUTS.longest_block {
        _ if !K::HALVES || !O::IS_CHEAP || K::Lanes::N < MAX_WIDTH => 0,
        block if block < LONGEST => block as usize,
        _ => LONGEST as usize,
    }
}

/// Fills the first slots of `results` in `totals`, and returns how many. Whole vectors are read, on
/// into the next row, so the last rows of a matrix are left over. The backend must have vectors.
pub fn totals<K, O, F, L>(
    backend: Backend,
    results: &Results<'_, F, L>,
    buffers: &mut L::Buffers,
    totals: &mut [O::Total],
) -> usize
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    let Results { layouts, captures, ref slots } = *results;
    let (layouts, padded) = layouts.padded(buffers);
    let count = slots.len().min(padded);
    let results = &Results { layouts, captures, slots: slots.start..slots.start + count };
    let len = layouts.count();
    let lanes = if F::IS_CHEAP && len <= 8 * FEW_LANES { FEW_LANES } else { len };
    dispatch(backend.narrowed(lanes), Rows::<K, O, F, _> { results, totals, shape: PhantomData });
    count
}

struct Rows<'a, K, O: Operation, F: Formula, L> {
    results: &'a Results<'a, F, L>,
    totals: &'a mut [O::Total],
    shape: PhantomData<K>,
}

impl<K, O, F, L> Task for Rows<'_, K, O, F, L>
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        if const { I::WIDTH == 1 } {
            unreachable!("only vectors have a fold to share");
        }
        let Self { results, totals, .. } = self;
        isa.enter(
            #[inline(always)]
            move || {
                let (len, start) = (results.layouts.count(), O::start().broadcast(isa));
                let mut waiting = Stack::<Running<O, I>, [Running<O, I>; WAITING]>::new();
                let waiting = waiting.first(WAITING, start);
                let mut first = results.slots.start;
                while first < results.slots.end {
                    let some = &results.only(first..results.slots.end.min(first + WAITING));
                    let vectors = &mut waiting[..some.slots.len()];
                    // With a constant number of vectors, a row has no branch.
                    macro_rules! by_length {
                        ($($whole:literal)*) => {match (len - 1) / I::WIDTH {
                            $($whole if const { F::IS_CHEAP && is_written_out::<K, I>($whole) } => {
                                fold_each::<K, O, F, L, I, true>(isa, some, $whole, vectors)
                            })*
                            whole => fold_each::<K, O, F, L, I, false>(isa, some, whole, vectors),
                        }};
                    }
                    by_length!(0 1 2 3 4 5 6 7);
                    count!(group in 0..some.slots.len().div_ceil(I::WIDTH) => {
                        let mut folded = fold::<O, I>(isa, &waiting[group * I::WIDTH..]);
                        // The start values that were left out change at most the sign of a zero, as one does.
                        if !O::MAY_FUSE || len < K::Lanes::N {
                            folded = O::join::<I>(start, folded);
                        }
                        store::<O, I>(folded, &mut totals[first + group * I::WIDTH..])
                    });
                    first += WAITING;
                }
            },
        );
    }
}

/// Whether rows of `whole` vectors and a last one have code of their own.
const fn is_written_out<K: Shape, I: Isa>(whole: usize) -> bool {
    // Unoptimised, that would only take room on the stack.
    I::WIDTH <= FEW_LANES && whole * I::WIDTH < K::Lanes::N && !cfg!(debug_assertions)
}

/// Folds each of `results`, whose rows have `whole` vectors before their last, into one of `vectors`.
#[inline(always)]
fn fold_each<K, O, F, L, I, const IS_WRITTEN_OUT: bool>(
    isa: I,
    results: &Results<'_, F, L>,
    whole: usize,
    vectors: &mut [Running<O, I>],
) where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
    I: Isa,
{
    let whole = whole.min(const { longest::<K, O>() / I::WIDTH });
    let last = (results.layouts.count() - whole * I::WIDTH).min(I::WIDTH);
    let mut rows = results.layouts.down(vectors.len(), (whole + 1) * I::WIDTH);
    count!(r in 0..vectors.len() => {
        let captures = F::Captures::get::<Len<SLOTS>>(results.captures, results.slots.start + r);
        let row = Vectorised::<F, _>::new(L::next(&mut rows), captures);
        vectors[r] = one_vector::<K, O, I, IS_WRITTEN_OUT>(isa, row, whole, last)
    });
}

/// Folds a row of `whole` vectors and then `last` terms, until its lanes fit one vector.
///
/// Halving pairs the same vectors from whichever end they are counted. Counting from the last one
/// gives that a fixed place.
#[inline(always)]
fn one_vector<K: Shape, O: Operation, I: Isa, const IS_WRITTEN_OUT: bool>(
    isa: I,
    row: impl Feed<Term = O::Term>,
    whole: usize,
    last: usize,
) -> Running<O, I> {
    let (vectors, start) = (I::Vectors::<K::Lanes>::N, O::start().broadcast(isa));
    // A fused step can round to -0, so it must see the start value.
    macro_rules! first {
        ($terms:expr) => {
            if O::MAY_FUSE { O::step::<I>(start, $terms, Step::Main) } else { O::lift::<I>($terms) }
        };
    }
    let mut lanes = ArrayOf::<I::Vectors<K::Lanes>, _>::filled(start);
    let odd = whole % vectors;
    let mut head = row.slice(0, odd * I::WIDTH);
    count!(v in 1..vectors => {
        let Some(at) = head.count().checked_sub(I::WIDTH) else { break };
        *lanes.at_mut(v) = first!(head.terms(isa, at, I::WIDTH));
        head = head.slice(0, at)
    });
    let mut rest = row.slice(odd * I::WIDTH, (whole - odd) * I::WIDTH);
    while !IS_WRITTEN_OUT && rest.count() >= K::Lanes::N {
        count!(at in 0..vectors => {
            let value = lanes.at_mut((vectors - at) % vectors);
            *value = O::step::<I>(*value, rest.terms(isa, at * I::WIDTH, I::WIDTH), Step::Main)
        });
        rest = rest.slice(K::Lanes::N, rest.count() - K::Lanes::N);
    }
    let terms = row.terms(isa, whole * I::WIDTH, I::WIDTH);
    let added =
        if IS_WRITTEN_OUT { first!(terms) } else { O::step::<I>(*lanes.at(0), terms, Step::Main) };
    *lanes.at_mut(0) = O::Running::blend(isa, last, added, *lanes.at(0));
    count!(level in 0..const { I::Vectors::<K::Lanes>::N.ilog2() } => {
        let half = vectors >> (level + 1);
        count!(v in 0..half => if !IS_WRITTEN_OUT || v + half <= whole {
            *lanes.at_mut(v) = O::join::<I>(*lanes.at(v), *lanes.at(v + half))
        });
    });
    *lanes.at(0)
}

/// Folds the lanes of each vector `r` into lane `r`. Each halving of the lanes halves the vectors too.
#[inline(always)]
fn fold<O: Operation, I: Isa>(isa: I, vectors: &[Running<O, I>]) -> Running<O, I> {
    let mut rows = [vectors[I::WIDTH - 1]; MAX_WIDTH];
    count!(r in 0..I::WIDTH => rows[r] = vectors[r]);
    count!(level in 0..const { I::WIDTH.ilog2() } => {
        let half = I::WIDTH >> (level + 1);
        count!(r in 0..half => {
            let (low, high) = O::Running::transpose(isa, half, rows[r], rows[r + half]);
            rows[r] = O::join::<I>(low, high)
        })
    });
    rows[0]
}
