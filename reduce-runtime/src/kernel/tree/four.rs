//! Four results at once, which hides the latency of a narrow contract.

use super::along::first_lane;
use super::block::{self, Block};
use super::fold;
use super::shape::Shape;
use super::source::{Lane, LaneVectors, Source, Value};
use crate::kernel::bundle::Bundle;
use crate::kernel::operation::{Fourfold, Operation, Terms};
use crate::simd::array::{Array, ArrayOf, Count, count};

/// Four sources of the same length.
#[derive(Clone, Copy)]
pub struct Four<S>(pub [S; 4]);

impl<S: Source> Four<S> {
    /// The total of each as one block. The instruction set must be enabled.
    #[inline(always)]
    pub fn totals<K: Shape>(self) -> [<S::Operation as Operation>::Total; 4] {
        let ((a, b), (c, d)) =
            first_lane::<<Self as Source>::Operation, S::Isa>(block::folded::<K, Self>(self));
        [a, b, c, d]
    }
}

impl<S: Source> Source for Four<S> {
    type Isa = S::Isa;
    type Operation = Fourfold<S::Operation>;
    type Vectors<K: Shape> = S::Vectors<K>;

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
    fn terms(self, at: usize, count: usize) -> Terms<Self::Operation, S::Isa> {
        let [a, b, c, d] = self.0;
        ((a.terms(at, count), b.terms(at, count)), (c.terms(at, count), d.terms(at, count)))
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
