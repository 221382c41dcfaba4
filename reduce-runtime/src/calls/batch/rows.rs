//! Results whose elements are consecutive, one row or four at a time.

use core::marker::PhantomData;

use super::inputs::Layouts;
use super::slots::{Results, SLOTS};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::{Formula, STRETCH, Vectorised};
use crate::kernel::operation::Operation;
use crate::kernel::tree::along::{Along, first_lane};
use crate::kernel::tree::block;
use crate::kernel::tree::four::Four;
use crate::kernel::tree::long::Input;
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::walk::SideBySide;
use crate::simd::array::{Len, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::Isa;

/// Fills the slots of `results` in `totals`.
pub fn totals<K, O, F, L>(backend: Backend, results: &Results<'_, F, L>, totals: &mut [O::Total])
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    let blocks = |results: &Results<'_, F, L>, totals: &mut [O::Total]| {
        dispatch(backend, Blocks::<K, O, F, L> { results, totals, shape: PhantomData });
    };
    let (len, slots) = (results.layouts.count(), results.slots.clone());
    if const { K::CUTS.longest_block() == u64::MAX } || len as u64 <= K::CUTS.longest_block() {
        let stretch = (STRETCH / len.max(1)).max(1).next_multiple_of(4);
        for (first, totals) in slots.clone().step_by(stretch).zip(totals[slots].chunks_mut(stretch))
        {
            let some = results.only(first..first + totals.len());
            if totals.len() == stretch {
                some.layouts.prefetch_rows(stretch);
            }
            blocks(&some, totals);
        }
    } else if const { K::NARROW } {
        for (first, totals) in slots.clone().step_by(4).zip(totals[slots].chunks_mut(4)) {
            let (four, count) = (results.only(first..first + totals.len()), totals.len());
            let block = |start, len| {
                let mut totals = [O::Total::default(); 4];
                blocks(&four.slice(start, len), &mut totals[..count]);
                totals
            };
            totals.copy_from_slice(
                &K::CUTS.total(&SideBySide::<O, &dyn Fn(_, _) -> _, 4>::new(&block), 0, len)
                    [..count],
            );
        }
    } else {
        for (i, total) in totals[slots].iter_mut().enumerate() {
            *total = Input::<K, _>::new(backend, row(results, i)).total::<O>();
        }
    }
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
        let Self { results, totals, .. } = self;
        isa.enter(
            #[inline(always)]
            move || {
                // A copy stays in registers, as the stores below cannot change it.
                let results = &results.only(results.slots.clone());
                let source = |i| Along::<I, O, _>::new(isa, row(results, i));
                if const { K::NARROW && I::WIDTH > 1 } {
                    // One row from each quarter, as memory delivers distant streams faster than one.
                    let quarter = totals.len().div_ceil(4);
                    count!(i in 0..quarter => {
                        let mut rows = [i; 4];
                        count!(r in 1..4 => rows[r] = (i + r * quarter).min(totals.len() - 1));
                        let four = Four([source(rows[0]), source(rows[1]), source(rows[2]), source(rows[3])]);
                        let four = four.totals::<K>();
                        count!(r in 0..4 => totals[rows[r]] = four[r])
                    });
                } else {
                    count!(i in 0..totals.len() => {
                        totals[i] = first_lane::<O, I>(block::folded::<K, _>(source(i)))
                    });
                }
            },
        );
    }
}
