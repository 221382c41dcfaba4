//! Four results at once. That hides the latency of a narrow contract, and gives memory four
//! streams to deliver.

use core::hint::black_box;

use super::block::{self, Block, Clock};
use super::fold;
use super::shape::Shape;
use super::source::{Lane, LaneVectors, Source, Subtree, Value};
use crate::kernel::bundle::Bundle;
use crate::kernel::operation::Terms;
use crate::simd::array::{Array, ArrayOf, Count, count};

/// Four sources of the same length.
#[derive(Clone, Copy)]
pub struct Four<S>(pub [S; 4]);

impl<S: Source> Subtree for Four<S> {
    type Isa = S::Isa;
    type Total = [S::Total; 4];

    #[inline(always)]
    fn isa(self) -> S::Isa {
        self.0[0].isa()
    }

    #[inline(always)]
    fn count(self) -> usize {
        self.0[0].count()
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        let [a, b, c, d] = self.0;
        Self([a.slice(start, len), b.slice(start, len), c.slice(start, len), d.slice(start, len)])
    }

    #[inline(always)]
    fn block<K: Shape>(self) -> Self::Total {
        if const { K::NARROW } { block::total::<K, Self>(self) } else { in_turn::<K, S>(self.0) }
    }

    #[inline(always)]
    fn merge(mut a: Self::Total, b: Self::Total) -> Self::Total {
        count!(i in 0..4 => a[i] = S::merge(a[i], b[i]));
        a
    }
}

impl<S: Source> Source for Four<S> {
    type Operation = ((S::Operation, S::Operation), (S::Operation, S::Operation));
    type Vectors<K: Shape> = S::Vectors<K>;

    #[inline(always)]
    fn terms(self, at: usize, count: usize) -> Terms<Self::Operation, S::Isa> {
        let [a, b, c, d] = self.0;
        ((a.terms(at, count), b.terms(at, count)), (c.terms(at, count), d.terms(at, count)))
    }

    #[inline(always)]
    fn total(((a, b), (c, d)): Value<Self>) -> Self::Total {
        [S::total(a), S::total(b), S::total(c), S::total(d)]
    }

    /// Transposes, so that one vector holds the same lane of all four and one fold serves them.
    #[inline(always)]
    fn fold<K: Shape>(isa: S::Isa, vectors: LaneVectors<K, Self>) -> Value<Self> {
        let span = Block::<K, S>::SPAN;
        if const { Block::<K, S>::SPAN < 4 } {
            return fold::lanes::<K, Self::Operation, S::Isa, S::Vectors<K>>(vectors);
        }
        let mut lanes = ArrayOf::<K::Lanes, _>::filled(vectors.at(0).0.0);
        count!(v in 0..S::Vectors::<K>::N => {
            let ((a, b), (c, d)) = *vectors.at(v);
            let ((a, b), (c, d)) = (Lane::<S>::transpose(isa, 1, a, b), Lane::<S>::transpose(isa, 1, c, d));
            let ((a, c), (b, d)) = (Lane::<S>::transpose(isa, 2, a, c), Lane::<S>::transpose(isa, 2, b, d));
            count!(i in 0..span => {
                *lanes.at_mut(v * span + i) = Lane::<S>::exchange::<S::Isa>([a, b, c, d][i % 4], i & !3)
            })
        });
        let all = fold::vectors::<K, S::Operation, S::Isa, K::Lanes, false>(lanes);
        let (b, c) = (Lane::<S>::exchange::<S::Isa>(all, 1), Lane::<S>::exchange::<S::Isa>(all, 2));
        ((all, b), (c, Lane::<S>::exchange::<S::Isa>(all, 3)))
    }
}

/// For accumulators that do not fit the registers together: a few cache lines of each in turn.
#[inline(always)]
fn in_turn<K: Shape, S: Source>(mut sources: [S; 4]) -> [S::Total; 4] {
    let turn = const { 128usize.next_multiple_of(K::Round::N) };
    let clock = Clock::new::<K>(sources[0].count() as u64);
    let mut blocks = [Block::<K, S>::new(sources[0].isa(), clock); 4];
    // Hiding the count keeps the optimiser from making four copies of the kernel.
    let four = black_box(4);
    while sources[3].count() >= K::Round::N {
        count!(i in 0..four => {
            let (source, mut block) = (sources[i], blocks[i]);
            let len = source.count().min(turn);
            let rest = block.add_rounds(source.slice(0, len));
            (sources[i], blocks[i]) = (source.skip(len - rest.count()), block)
        });
    }
    let mut totals = [S::Total::default(); 4];
    count!(i in 0..four => totals[i] = blocks[i].finish(sources[i]));
    totals
}
