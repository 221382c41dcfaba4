//! One pass for the results of a tile. Rows run four at a time. Columns and windows run across:
//! each lane of a vector belongs to another result, which leaves every result's order alone.

use core::hint::black_box;
use core::marker::PhantomData;

use super::across::Across;
use super::inputs::{Batches, Layouts};
use super::run::{RUN, Run, Slots};
use crate::calls::pass::{OutputOf, Pass};
use crate::kernel::feed::{Formula, Vectorised};
use crate::kernel::operation::Operation;
use crate::kernel::reducer::Reducer;
use crate::kernel::tree::along::Along;
use crate::kernel::tree::four::Four;
use crate::kernel::tree::ordered::Ordered;
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::walk;
use crate::simd::array::{Count, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::Isa;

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
type OperationOf<P> = <<P as Pass>::Reducer as Tree>::Operation;

/// Whether the running values of a whole run are few enough for the stack, where a debug build
/// holds many copies of them.
const fn fits_across<K: Shape, O: Operation>() -> bool {
    RUN * K::Lanes::N * K::Unroll::N * K::Cascade::N * size_of::<O::Running>() <= 32 << 10
}

/// The layouts of `batches`, if the pass `P` can run over them side by side. If not, plain calls
/// take over, and they report what is wrong with the lengths.
#[inline]
pub fn layouts<P: Pass<Reducer: Tree>, B: Batches>(batches: B) -> Option<B::Layouts> {
    let layouts = batches.layouts()?;
    let allowed = P::MAX_LEN.is_none_or(|max_len| layouts.count() as u64 <= max_len);
    let across = const { fits_across::<ShapeOf<P>, OperationOf<P>>() } && layouts.has_lanes();
    (allowed && (layouts.has_rows() || across)).then_some(layouts)
}

/// Fills the slots of `runs` in `outputs`.
#[inline]
pub fn reduce<P, L>(
    backend: Backend,
    layouts: L,
    runs: &[Run; 4],
    captures: &Slots<P::Captures>,
    outputs: &mut Slots<OutputOf<P>>,
) where
    P: Pass<Reducer: Tree<Term = <P as Formula>::Term>> + Formula,
    L: Layouts<Elements = P::Elements>,
{
    dispatch(
        backend,
        Sweep::<ShapeOf<P>, OperationOf<P>, P, L> {
            layouts,
            runs,
            captures,
            outputs,
            shape: PhantomData,
        },
    );
}

struct Sweep<'a, K, O: Operation, F: Formula, L> {
    layouts: L,
    runs: &'a [Run; 4],
    captures: &'a Slots<F::Captures>,
    outputs: &'a mut Slots<O::Output>,
    shape: PhantomData<K>,
}

impl<K, O, F, L> Task for Sweep<'_, K, O, F, L>
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    type Output = ();
    const WIDTH: usize = RUN / 4;

    fn run<I: Isa>(self, isa: I) {
        // A long window fills the vectors of a wide contract by itself.
        let short = K::NARROW || self.layouts.count() <= K::Round::N;
        if const { fits_across::<K, O>() }
            && (!self.layouts.has_rows() || (short && self.layouts.has_lanes()))
        {
            self.across(isa);
        } else {
            self.along(isa);
        }
    }
}

impl<K, O, F, L> Sweep<'_, K, O, F, L>
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    #[inline(always)]
    fn row<I: Isa>(&self, isa: I, r: usize, i: usize) -> Along<I, O, Vectorised<F, L::Row>> {
        let inputs = self.layouts.row(self.runs[r].first + i);
        Along::new(isa, Vectorised::new(inputs, self.captures[r * RUN + i]))
    }

    fn along<I: Isa>(self, isa: I) {
        isa.enter(
            #[inline(always)]
            move || {
                let mut totals = [O::Total::default(); 4 * RUN];
                let mut together = 0;
                if const { K::NARROW && I::WIDTH > 1 } {
                    together = self.runs[3].len.min(RUN);
                    count!(i in 0..together => {
                        let (a, b) = (self.row(isa, 0, i), self.row(isa, 1, i));
                        let rows = Four([a, b, self.row(isa, 2, i), self.row(isa, 3, i)]);
                        let four = walk::total_inline::<K, _>(rows);
                        count!(r in 0..4 => totals[r * RUN + i] = four[r])
                    });
                }
                // Hiding the count keeps the optimiser from making four copies of the kernel.
                let four = black_box(4).min(4);
                count!(i in together..self.runs[0].len.min(RUN) => count!(r in 0..four => {
                    if i < self.runs[r].len {
                        totals[r * RUN + i] = walk::total::<K, _>(self.row(isa, r, i));
                    }
                }));
                count!(slot in 0..4 * RUN => self.outputs[slot] = O::finish(totals[slot]));
            },
        );
    }

    fn across<I: Isa>(self, isa: I) {
        let (layouts, len) = (self.layouts, self.layouts.count());
        isa.enter(
            #[inline(always)]
            move || {
                count!(group in 0..RUN / I::WIDTH => {
                    let slot = group * 4 * I::WIDTH;
                    let Run { first, len: results } = self.runs[slot / RUN];
                    if slot % RUN < results {
                        let (first, captures) = (first + slot % RUN, &self.captures[slot..]);
                        let across = Across::<I, O, F, L>::new(isa, layouts, first, len, captures);
                        let totals = walk::total_inline::<K, _>(across);
                        count!(i in 0..4 * I::WIDTH => self.outputs[slot + i] = O::finish(totals[i]));
                    }
                });
            },
        );
    }
}
