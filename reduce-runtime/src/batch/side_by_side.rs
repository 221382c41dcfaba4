//! One pass for the results of a tile. Rows run four at a time. Columns and windows run across:
//! each lane of a vector belongs to another result, which leaves every result's order alone.

use core::marker::PhantomData;

use super::Batch;
use super::layout::Strided;
use super::tile::{RUN, Run, Slots};
use crate::array::{Count, count};
use crate::backend::isa::{Isa, PACKET};
use crate::backend::{Backend, Task, dispatch};
use crate::bundle::{Bundle, Vectors};
use crate::feed::{Feed, Formula, Vectorised};
use crate::number::Element;
use crate::operation::{Operation, Running, Terms};
use crate::pass::{OutputOf, Pass, Reducer};
use crate::tree::source::{Along, Source};
use crate::tree::{Ordered, Shape, walk};

/// A reducer that is a tree.
pub trait Tree: Reducer {
    type Shape: Shape;
    type Operation: Operation<Term = Self::Term, Output = Self::Output>;
}

impl<K: Shape, O: Operation> Tree for Ordered<K, O> {
    type Shape = K;
    type Operation = O;
}

/// The batch of one input, or a pair of such.
pub trait Batches: Copy {
    type Elements: Bundle;
    type Layouts: Layouts<Elements = Self::Elements>;
    /// The layouts, if all are strided and equally long.
    fn layouts(self) -> Option<Self::Layouts>;
}

impl<'a, E: Element> Batches for &Batch<'a, E> {
    type Elements = E::Loaded;
    type Layouts = Strided<'a, E>;

    #[inline]
    fn layouts(self) -> Option<Strided<'a, E>> {
        self.strided()
    }
}

impl<A: Batches, B: Batches> Batches for (A, B) {
    type Elements = (A::Elements, B::Elements);
    type Layouts = (A::Layouts, B::Layouts);

    #[inline]
    fn layouts(self) -> Option<Self::Layouts> {
        let (a, b) = (self.0.layouts()?, self.1.layouts()?);
        (a.count() == b.count()).then_some((a, b))
    }
}

/// The layout of one input, or a pair of such.
pub trait Layouts: Copy {
    type Elements: Bundle;
    type Row: Feed<Term = Self::Elements>;

    /// The elements of each result.
    fn count(self) -> usize;
    /// Whether each result's elements are consecutive.
    fn has_rows(self) -> bool;
    /// Whether each input has consecutive results at consecutive elements, or is the same for all.
    fn has_lanes(self) -> bool;
    /// The elements of one result. Needs `has_rows`.
    fn row(self, result: usize) -> Self::Row;
    /// Element `at` of each result in `lanes`. Needs `has_lanes`.
    fn across<I: Isa>(self, isa: I, at: usize, lanes: Lanes) -> Vectors<Self::Elements, I>;
}

/// The `len` results in a vector, which start `offset` into the `group` results from `first`.
/// Naming the group lets its vectors share one bounds check.
#[derive(Clone, Copy)]
pub struct Lanes {
    first: usize,
    group: usize,
    offset: usize,
    len: usize,
}

impl<'a, E: Element> Layouts for Strided<'a, E> {
    type Elements = E::Loaded;
    type Row = &'a [E];

    #[inline(always)]
    fn count(self) -> usize {
        self.len
    }

    fn has_rows(self) -> bool {
        self.within == 1
    }

    fn has_lanes(self) -> bool {
        self.between <= 1
    }

    #[inline(always)]
    fn row(self, result: usize) -> &'a [E] {
        Strided::row(self, result)
    }

    #[inline(always)]
    fn across<I: Isa>(self, isa: I, at: usize, lanes: Lanes) -> Vectors<E::Loaded, I> {
        if self.between == 0 {
            return self.data[at].loaded().broadcast(isa);
        }
        let group = self.data.slice(at * self.within + lanes.first, lanes.group);
        group.terms(isa, lanes.offset, lanes.len)
    }
}

impl<A: Layouts, B: Layouts> Layouts for (A, B) {
    type Elements = (A::Elements, B::Elements);
    type Row = (A::Row, B::Row);

    #[inline(always)]
    fn count(self) -> usize {
        self.0.count()
    }

    fn has_rows(self) -> bool {
        self.0.has_rows() && self.1.has_rows()
    }

    fn has_lanes(self) -> bool {
        self.0.has_lanes() && self.1.has_lanes()
    }

    #[inline(always)]
    fn row(self, result: usize) -> Self::Row {
        (self.0.row(result), self.1.row(result))
    }

    #[inline(always)]
    fn across<I: Isa>(self, isa: I, at: usize, lanes: Lanes) -> Vectors<Self::Elements, I> {
        (self.0.across(isa, at, lanes), self.1.across(isa, at, lanes))
    }
}

/// The layouts of `batches`, if the pass `P` can run over them side by side. If not, plain calls
/// take over, and they report what is wrong with the lengths.
#[inline]
pub fn layouts<P: Pass, B: Batches>(batches: B) -> Option<B::Layouts> {
    let layouts = batches.layouts()?;
    let allowed = P::MAX_LEN.is_none_or(|max_len| layouts.count() as u64 <= max_len);
    (allowed && (layouts.has_rows() || layouts.has_lanes())).then_some(layouts)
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
    type K<P> = <<P as Pass>::Reducer as Tree>::Shape;
    type O<P> = <<P as Pass>::Reducer as Tree>::Operation;
    dispatch(backend, Sweep::<K<P>, O<P>, P, L> { layouts, runs, captures, outputs, shape: PhantomData });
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

    fn run<I: Isa>(self, isa: I) {
        // A long window fills the vectors of a wide contract by itself.
        let short = K::NARROW || self.layouts.count() <= K::Round::N;
        if !self.layouts.has_rows() || (short && self.layouts.has_lanes()) {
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
                let mut together = 0;
                if const { K::NARROW && I::WIDTH > 1 } {
                    together = self.runs[3].len.min(RUN);
                    count!(i in 0..together => {
                        let (a, b) = (self.row(isa, 0, i), self.row(isa, 1, i));
                        let (c, d) = (self.row(isa, 2, i), self.row(isa, 3, i));
                        let ((a, b), (c, d)) = walk::total_inline::<K, _>(((a, b), (c, d)));
                        count!(r in 0..4 => self.outputs[r * RUN + i] = O::finish([a, b, c, d][r]))
                    });
                }
                count!(i in together..self.runs[0].len.min(RUN) => count!(r in 0..4 => {
                    if i < self.runs[r].len {
                        let total = walk::total::<K, _>(self.row(isa, r, i));
                        self.outputs[r * RUN + i] = O::finish(total);
                    }
                }));
            },
        );
    }

    #[inline(always)]
    fn lanes<I: Isa, const WHOLE: bool>(&self, isa: I, r: usize, lanes: Lanes) -> Across<I, O, F, L, WHOLE> {
        let slot = r * RUN + lanes.first + lanes.offset - self.runs[r].first;
        let captures = F::Captures::gather(isa, |i| self.captures[(slot + i) % (4 * RUN)]);
        let (layouts, len) = (self.layouts, self.layouts.count());
        Across { isa, layouts, captures, lanes, start: 0, len, operation: PhantomData }
    }

    fn across<I: Isa>(self, isa: I) {
        isa.enter(
            #[inline(always)]
            move || {
                count!(r in 0..4 => {
                    let Run { first, len } = self.runs[r];
                    if const { I::WIDTH > 1 } && len == RUN {
                        let lanes = |v| Lanes { first, group: RUN, offset: v * PACKET, len: PACKET };
                        let (a, b) = (self.lanes::<I, true>(isa, r, lanes(0)), self.lanes(isa, r, lanes(1)));
                        let (c, d) = (self.lanes(isa, r, lanes(2)), self.lanes(isa, r, lanes(3)));
                        let ((a, b), (c, d)) = walk::total_inline::<K, _>(((a, b), (c, d)));
                        let totals = [a, b, c, d];
                        let totals = totals.as_flattened();
                        count!(i in 0..RUN => self.outputs[r * RUN + i] = O::finish(totals[i]));
                    } else {
                        count!(v in 0..len.div_ceil(I::WIDTH) => {
                            let (offset, group) = (v * I::WIDTH, len);
                            let lanes = Lanes { first, group, offset, len: I::WIDTH.min(len - offset) };
                            let totals = walk::total::<K, _>(self.lanes::<I, false>(isa, r, lanes));
                            count!(i in 0..lanes.len => self.outputs[r * RUN + offset + i] = O::finish(totals[i]))
                        });
                    }
                });
            },
        );
    }
}

/// Consecutive results in the lanes of a vector, which is `WHOLE` or may be partly used.
struct Across<I: Isa, O, F: Formula, L, const WHOLE: bool> {
    isa: I,
    layouts: L,
    captures: Vectors<F::Captures, I>,
    lanes: Lanes,
    start: usize,
    len: usize,
    operation: PhantomData<fn() -> O>,
}

impl<I: Isa, O, F: Formula, L: Copy, const WHOLE: bool> Copy for Across<I, O, F, L, WHOLE> {}

impl<I: Isa, O, F: Formula, L: Copy, const WHOLE: bool> Clone for Across<I, O, F, L, WHOLE> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I, O, F, L, const WHOLE: bool> Source for Across<I, O, F, L, WHOLE>
where
    I: Isa,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
{
    type Isa = I;
    type Operation = O;
    type Total = [O::Total; PACKET];
    type Vectors<K: Shape> = K::Lanes;

    #[inline(always)]
    fn isa(self) -> I {
        self.isa
    }

    #[inline(always)]
    fn count(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        Self { start: self.start + start, len, ..self }
    }

    #[inline(always)]
    fn terms(self, at: usize, _count: usize) -> Terms<O, I> {
        // Restating the length keeps it a constant beyond a call.
        let lanes = if WHOLE { Lanes { len: PACKET, ..self.lanes } } else { self.lanes };
        F::terms(self.isa, self.layouts.across(self.isa, self.start + at, lanes), self.captures)
    }

    #[inline(always)]
    fn total(folded: Running<O, I>) -> Self::Total {
        let mut totals = [O::Total::default(); PACKET];
        count!(i in 0..I::WIDTH => totals[i] = O::total(O::Running::extract::<I>(folded, i)));
        totals
    }

    #[inline(always)]
    fn merge(mut a: Self::Total, b: Self::Total) -> Self::Total {
        count!(i in 0..I::WIDTH => a[i] = O::merge(a[i], b[i]));
        a
    }
}
