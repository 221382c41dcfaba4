//! Results whose elements are consecutive, one row or four at a time.

use core::cell::RefCell;
use core::marker::PhantomData;
use core::ops::Range;

use super::inputs::Layouts;
use super::slots::{Results, SLOTS};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::{Feed, Formula, Vectorised};
use crate::kernel::operation::Operation;
use crate::kernel::tree::along::{self, Along, first_lane};
use crate::kernel::tree::block;
use crate::kernel::tree::four::Four;
use crate::kernel::tree::long::Input;
use crate::kernel::tree::runs;
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::walk::SideBySide;
use crate::simd::array::{Len, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::Isa;

/// The elements of short rows from memory that are read, and asked for, at a time.
const PIECE: usize = 256;
/// How many such pieces ahead the requests are.
const PIECES_AHEAD: usize = 8;

/// Whether rows come from memory, and are so short that the quarters of a tile are too close to be
/// streams of their own.
fn are_far_and_short(layouts: impl Layouts) -> bool {
    layouts.extent() >= runs::FAR && (1..=runs::TURN).contains(&layouts.count())
}

/// Fills the slots of `results` in `totals`.
pub fn totals<K, O, F, L>(backend: Backend, results: &Results<'_, F, L>, totals: &mut [O::Total])
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    let blocks = |results: &Results<'_, F, L>, turns, totals: &mut [O::Total]| {
        dispatch(backend, Blocks::<K, O, F, L> { results, turns, totals, shape: PhantomData });
    };
    let (len, slots) = (results.layouts.count(), results.slots.clone());
    let is_one_block = len as u64 <= K::CUTS.longest_block;
    let is_far =
        len >= runs::TURN && runs::suit::<Vectorised<F, L::Row>>(backend, results.layouts.extent());
    if const { !K::NARROW } && is_one_block && is_far {
        in_turns::<K, O, F, L>(backend, results, &mut totals[slots]);
    } else if const { K::NARROW } && is_one_block && are_far_and_short(results.layouts) {
        let rows = PIECE.div_ceil(len).next_multiple_of(4);
        for first in slots.clone().step_by(rows) {
            let some = results.only(first..slots.end.min(first + rows));
            count!(row in 0..rows => some.layouts.prefetch_row(PIECES_AHEAD * rows + row));
            blocks(&some, 0..some.slots.len().div_ceil(4), &mut totals[some.slots.clone()]);
        }
    } else if const { K::CUTS.longest_block == u64::MAX } || is_one_block {
        blocks(results, 0..slots.len().div_ceil(4), &mut totals[slots]);
    } else if const { K::NARROW } {
        let (count, totals) = (slots.len(), RefCell::new(&mut totals[slots]));
        for turn in 0..count.div_ceil(4) {
            let rows = rows_of_turn(turn, count);
            let block = |start, len| {
                let totals = &mut **totals.borrow_mut();
                blocks(&results.slice(start, len), turn..turn + 1, totals);
                rows.map(|row| totals[row])
            };
            let four = K::CUTS.total(&SideBySide::<O, &dyn Fn(_, _) -> _, 4>::new(&block), 0, len);
            count!(r in 0..4 => totals.borrow_mut()[rows[r]] = four[r]);
        }
    } else {
        for (i, total) in totals[slots].iter_mut().enumerate() {
            *total = Input::<K, _>::new(backend, row(results, i)).total::<O>();
        }
    }
}

/// Fills `totals` with those of rows that are one block each, and come from memory.
fn in_turns<K, O, F, L>(backend: Backend, results: &Results<'_, F, L>, totals: &mut [O::Total])
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    let len = results.layouts.count();
    for turn in 0..totals.len().div_ceil(4) {
        let indices = rows_of_turn(turn, totals.len());
        let rows = indices.map(|index| row(results, index));
        let four = runs::totals::<K, O>(len, |r, at, len, portion| {
            along::take(backend, rows[r].slice(at, len), portion)
        });
        count!(r in 0..4 => totals[indices[r]] = four[r]);
    }
}

/// The rows, out of `count`, that run together: one from each quarter, as memory delivers distant
/// streams faster than neighbours. The first stands in for any that is missing.
#[inline(always)]
fn rows_of_turn(turn: usize, count: usize) -> [usize; 4] {
    let mut rows = [turn; 4];
    count!(r in 1..4 => if turn + r * count.div_ceil(4) < count {
        rows[r] += r * count.div_ceil(4)
    });
    rows
}

#[inline(always)]
fn row<F: Formula, L: Layouts<Elements = F::Elements>>(
    results: &Results<'_, F, L>,
    index: usize,
) -> Vectorised<F, L::Row> {
    let captures = F::Captures::get::<Len<SLOTS>>(results.captures, results.slots.start + index);
    Vectorised::new(results.layouts.row(index), captures)
}

/// Rows that are one block each.
struct Blocks<'a, K, O: Operation, F: Formula, L> {
    results: &'a Results<'a, F, L>,
    /// A narrow contract takes only these of [`rows_of_turn`].
    turns: Range<usize>,
    totals: &'a mut [O::Total],
    shape: PhantomData<K>,
}

impl<K, O, F, L> Task for Blocks<'_, K, O, F, L>
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    type Output = ();
    const WIDTH: usize = K::WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let Self { results, turns, totals, .. } = self;
        isa.enter(
            #[inline(always)]
            move || {
                // A copy stays in registers, as the stores below cannot change it.
                let results = &results.only(results.slots.clone());
                let source = |i| Along::<I, O, _>::new(isa, row(results, i));
                if const { K::NARROW } {
                    for turn in turns {
                        let rows @ [a, b, c, d] = rows_of_turn(turn, totals.len());
                        let four = Four([source(a), source(b), source(c), source(d)]).totals::<K>();
                        count!(r in 0..4 => totals[rows[r]] = four[r]);
                    }
                } else {
                    count!(i in 0..totals.len() => {
                        totals[i] = first_lane::<O, I>(block::folded::<K, _>(source(i)))
                    });
                }
            },
        );
    }
}
