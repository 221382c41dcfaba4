//! One pass for the results of a tile: the choice between going along rows and across results.

use super::inputs::{Batches, COPIED, GROUP, Layouts};
use super::slots::{Results, Slots};
use super::{across, rows, short_rows};
use crate::calls::pass::Pass;
use crate::kernel::feed::Formula;
use crate::kernel::operation::Operation;
use crate::kernel::reducer::Reducer;
use crate::kernel::tree::ordered::Ordered;
use crate::kernel::tree::shape::Shape;
use crate::simd::array::Count;
use crate::simd::backend::Backend;
use crate::simd::transpose::QUAD;

/// The fewest rows that are worth copying anything for.
const MANY_ROWS: usize = 32;

/// Rows up to this long are faster as columns, even though they must be copied for that.
const fn longest_transposed<K: Shape, O: Operation>() -> usize {
    if short_rows::longest::<K, O>() > 0 {
        QUAD
    } else if K::Cascade::N * K::Unroll::N > 1 && K::Lanes::N > 1 {
        // From a whole load on, there would be many running values to start and to join.
        if K::LOAD < 16 { K::LOAD - 1 } else { 15 }
    } else if K::Lanes::N < 4 {
        COPIED / GROUP
    } else {
        15
    }
}

/// A reducer that is a tree.
pub trait Tree: Reducer {
    type Shape: Shape;
    type Operation: Operation<Term = Self::Term, Output = Self::Output>;
}

impl<K: Shape, O: Operation> Tree for Ordered<K, O> {
    type Shape = K;
    type Operation = O;
}

type ShapeOf<P> = <<P as Pass>::Reducer as Tree>::Shape;
pub type OperationOf<P> = <<P as Pass>::Reducer as Tree>::Operation;
pub type TotalOf<P> = <OperationOf<P> as Operation>::Total;

/// The layouts of `batches`, if the pass `P` can run over them side by side. If not, plain calls
/// take over, and they report what is wrong with the lengths.
#[inline]
pub fn layouts<P: Pass<Reducer: Tree>, B: Batches>(batches: B) -> Option<B::Layouts> {
    let layouts = batches.layouts()?;
    let allowed = P::MAX_LEN.is_none_or(|max_len| layouts.count() as u64 <= max_len);
    let across =
        const { across::is_possible::<ShapeOf<P>, OperationOf<P>>() } && layouts.has_lanes();
    (allowed && (layouts.has_rows() || across)).then_some(layouts)
}

/// Fills the slots of `results`, which start at the first, in `totals`.
#[inline(always)]
pub fn totals<P, L>(
    backend: Backend,
    results: &Results<'_, P, L>,
    buffers: &mut L::Buffers,
    totals: &mut Slots<TotalOf<P>>,
) where
    P: Pass<Reducer: Tree<Term = <P as Formula>::Term>> + Formula,
    L: Layouts<Elements = P::Elements>,
{
    choose::<ShapeOf<P>, OperationOf<P>, P, L>(backend, results, buffers, totals);
}

fn choose<K, O, F, L>(
    backend: Backend,
    results: &Results<'_, F, L>,
    buffers: &mut L::Buffers,
    totals: &mut [O::Total],
) where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    let (layouts, len, count) = (results.layouts, results.layouts.count(), results.slots.end);
    let is_worth_it = count >= MANY_ROWS && backend.width() > 1;
    if const { across::is_possible::<K, O>() } {
        // A long window fills the vectors of a wide contract by itself.
        if !layouts.has_rows() || (layouts.has_lanes() && (K::NARROW || len <= K::Round::N)) {
            return across::totals::<K, O, F, L>(backend, results, totals);
        }
        if (1..=const { longest_transposed::<K, O>() }).contains(&len) && is_worth_it {
            let at_once = COPIED / len.next_multiple_of(QUAD) / GROUP * GROUP;
            for first in (0..count).step_by(at_once) {
                let Results { layouts, captures, slots } =
                    results.only(first..count.min(first + at_once));
                let layouts = layouts.transposed(backend, slots.len(), buffers);
                across::totals::<K, O, F, _>(
                    backend,
                    &Results { layouts, captures, slots },
                    totals,
                );
            }
            return;
        }
    }
    let mut done = 0;
    if const { short_rows::longest::<K, O>() > 0 }
        && (1..=const { short_rows::longest::<K, O>() }).contains(&len)
        && is_worth_it
    {
        done = short_rows::totals::<K, O, F, L>(backend, results, buffers, totals);
    }
    rows::totals::<K, O, F, L>(backend, &results.only(done..count), totals);
}
