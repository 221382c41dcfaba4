//! Results that start at consecutive elements, as columns and windows do: the choice of their kernel.

mod group;
mod kernels;

use core::marker::PhantomData;
use core::ops::Range;

use reduce_contract::Short;

use self::group::Group;
use self::kernels::{Groups, at_once};
use super::inputs::{GROUP, Layouts};
use super::slots::{Results, SLOTS};
use crate::kernel::feed::Formula;
use crate::kernel::operation::Operation;
use crate::kernel::tree::block::{Flat, OneLane};
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::walk::SideBySide;
use crate::simd::array::Count;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, MAX_WIDTH};

/// Up to this many rows, a fold of halves reads even a large matrix faster without bands.
const MOST_ROWS: usize = 128;

/// Whether the tree `K` can run across results. Its running values must be few enough for the stack.
pub const fn is_possible<K: Shape, O: Operation>() -> bool {
    at_once::<K, O>(GROUP / 2) > 0
}

/// Fills the slots of `results` in `totals`, and perhaps later ones. The first slot is a multiple of
/// [`GROUP`].
pub fn totals<K, O, F, L>(backend: Backend, results: &Results<'_, F, L>, totals: &mut [O::Total])
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    let backend = backend.narrowed(results.slots.len().div_ceil(4));
    let is_far = results.layouts.has_far_columns();
    let blocks = |results: &Results<'_, F, L>, totals: &mut [O::Total]| {
        let (len, shape) = (results.layouts.count(), PhantomData);
        if const { matches!(K::ORDER.short, Short::Scalar) }
            && len < K::LOAD
            && Flat::<OneLane<K>>::suits(len)
        {
            // The block would do the same, after starting all its other lanes.
            let shape = PhantomData;
            dispatch(backend, Blocks::<Flat<OneLane<K>>, O, F, L, true> { results, totals, shape });
        } else if const { K::Cascade::N > 1 } && Flat::<K>::suits(len) {
            let shape = PhantomData;
            dispatch(backend, Blocks::<Flat<K>, O, F, L, true> { results, totals, shape });
        } else if const { K::HALVES } && (len <= MOST_ROWS.max(K::Lanes::N) || !is_far) {
            dispatch(backend, Blocks::<K, O, F, L, false> { results, totals, shape });
        } else {
            dispatch(backend, Blocks::<K, O, F, L, true> { results, totals, shape });
        }
    };
    let len = results.layouts.count();
    if const { K::CUTS.longest_block == u64::MAX } || len as u64 <= K::CUTS.longest_block {
        return blocks(results, totals);
    }
    let block = |start, len| {
        let mut totals = [O::Total::default(); SLOTS];
        blocks(&results.slice(start, len), &mut totals);
        totals
    };
    let (all, slots) = (
        K::CUTS.total(&SideBySide::<O, &dyn Fn(_, _) -> _, SLOTS>::new(&block), 0, len),
        &results.slots,
    );
    totals[slots.clone()].copy_from_slice(&all[slots.clone()]);
}

/// Results that are one block each. Unless `IN_BANDS`, they need [`Shape::HALVES`], and their kernel
/// has a smaller frame.
struct Blocks<'a, K, O: Operation, F: Formula, L, const IN_BANDS: bool> {
    results: &'a Results<'a, F, L>,
    totals: &'a mut [O::Total],
    shape: PhantomData<K>,
}

impl<K, O, F, L, const IN_BANDS: bool> Task for Blocks<'_, K, O, F, L, IN_BANDS>
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    type Output = ();
    const WIDTH: usize = if at_once::<K, O>(GROUP) > 0 { MAX_WIDTH } else { MAX_WIDTH / 2 };

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let Self { results, totals, .. } = self;
        isa.enter(
            #[inline(always)]
            move || {
                let groups = |slots| Groups::<K, O, F, L, I>::new(isa, results.only(slots));
                if const { !IN_BANDS } {
                    return groups(results.slots.clone()).by_groups(totals);
                }
                let at_once = const { at_once::<K, O>(Group::<I, O, F, L>::RESULTS) };
                let Range { start: mut first, end } = results.slots;
                while first < end {
                    let some = groups(first..end.min(first + at_once));
                    if const { K::HALVES } {
                        some.by_lanes(totals)
                    } else {
                        some.by_rounds(totals)
                    }
                    first += at_once;
                }
            },
        );
    }
}
