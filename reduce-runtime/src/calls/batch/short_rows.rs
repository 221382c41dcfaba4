//! Short rows, in an order like the default one. A fold of its own would cost a row more than its
//! terms, so as many rows as a vector has lanes share one.

use core::marker::PhantomData;

use super::inputs::Layouts;
use super::slots::{Results, SLOTS, store};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::{Formula, apply};
use crate::kernel::operation::{Operation, Running};
use crate::kernel::tree::halves::{Leaf, Leaves};
use crate::kernel::tree::shape::Shape;
use crate::simd::array::{Count, Len, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, MAX_WIDTH};
use crate::simd::stack::Stack;

/// The longest row.
pub const LONGEST: usize = 48;
/// The most leaves that wait: one for each halving of the vectors that it takes.
const WAITING: usize = (LONGEST / 8).ilog2() as usize;

/// Whether a contract can run here.
pub const fn suits<K: Shape, O: Operation>() -> bool {
    K::HALVES && O::IS_CHEAP && K::Lanes::N >= MAX_WIDTH && K::CUTS.longest_block >= LONGEST as u64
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
    layouts.prefetch_rows(slots.len());
    let (layouts, padded) = layouts.padded(buffers);
    let count = slots.len().min(padded) / MAX_WIDTH * MAX_WIDTH;
    let results = &Results { layouts, captures, slots: slots.start..slots.start + count };
    dispatch(
        backend.narrowed(layouts.count()),
        Rows::<K, O, F, _> { results, totals, shape: PhantomData },
    );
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
                let results = &results.only(results.slots.clone());
                let leaves = Leaves::new::<K>(results.layouts.count(), I::WIDTH);
                let mut waiting = Stack::<Running<O, I>, [[Running<O, I>; MAX_WIDTH]; WAITING]>::new();
                let most = leaves.count.ilog2() as usize * I::WIDTH;
                let waiting = waiting.first(most, O::start().broadcast(isa));
                count!(group in 0..results.slots.len() / I::WIDTH => {
                    let first = group * I::WIDTH;
                    let mut turn = 0;
                    let rows = loop {
                        let Leaf { index, waiting: depth, joins } = leaves.at(turn);
                        let mut rows = leaf::<O, F, L, I>(isa, results, first, leaves, index);
                        count!(below in 0..joins => {
                            let earlier = &waiting[(depth - 1 - below) * I::WIDTH..][..I::WIDTH];
                            count!(r in 0..I::WIDTH => rows[r] = O::join::<I>(earlier[r], rows[r]))
                        });
                        turn += 1;
                        if turn == leaves.count {
                            break rows;
                        }
                        let place = &mut waiting[(depth - joins) * I::WIDTH..][..I::WIDTH];
                        count!(r in 0..I::WIDTH => place[r] = rows[r]);
                    };
                    store::<O, I>(fold::<O, I>(isa, rows), &mut totals[results.slots.start + first..])
                });
            },
        );
    }
}

/// One leaf of each of the rows from `first`.
#[inline(always)]
fn leaf<O, F, L, I>(
    isa: I,
    results: &Results<'_, F, L>,
    first: usize,
    leaves: Leaves,
    index: usize,
) -> [Running<O, I>; MAX_WIDTH]
where
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
    I: Isa,
{
    let (len, slot) = (results.layouts.count(), results.slots.start + first);
    let mut rows = [O::start().broadcast(isa); MAX_WIDTH];
    let mut at = index * I::WIDTH;
    while at < len {
        let (count, mut vectors) = (I::WIDTH.min(len - at), results.layouts.down::<I>(first, at));
        count!(r in 0..I::WIDTH => {
            let captures = F::Captures::get::<Len<SLOTS>>(results.captures, slot + r).broadcast(isa);
            let terms = apply::<F, I>(isa, L::next(isa, &mut vectors), captures);
            rows[r] = O::Running::blend(isa, count, O::step::<I>(rows[r], terms, leaves.step), rows[r])
        });
        at += leaves.count * I::WIDTH;
    }
    rows
}

/// Folds the lanes of each row `r` into lane `r`. Each halving of the lanes halves the vectors too.
#[inline(always)]
fn fold<O: Operation, I: Isa>(isa: I, mut rows: [Running<O, I>; MAX_WIDTH]) -> Running<O, I> {
    count!(level in 0..const { I::WIDTH.ilog2() } => {
        let half = I::WIDTH >> (level + 1);
        count!(r in 0..half => {
            let (low, high) = O::Running::transpose(isa, half, rows[r], rows[r + half]);
            rows[r] = O::join::<I>(low, high)
        })
    });
    rows[0]
}
