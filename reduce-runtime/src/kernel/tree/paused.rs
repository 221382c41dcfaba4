//! A block that is reduced in pieces, by a stream or by several threads.

use super::along::Along;
use super::block::{Block, Clock, Levels};
use super::shape::Shape;
use super::source::Source;
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Feed;
use crate::kernel::operation::Operation;
use crate::simd::array::{Array, ArrayOf, Count, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::Isa;

/// The running values of a block outside a kernel, in a form that no backend owns.
pub struct Paused<K: Shape, O: Operation> {
    levels: Levels<K, ArrayOf<K::Lanes, O::Running>>,
    /// The rounds that the values hold.
    pub clock: Clock,
}

impl<K: Shape, O: Operation> Copy for Paused<K, O> {}

impl<K: Shape, O: Operation> Clone for Paused<K, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: Shape, O: Operation> Paused<K, O> {
    /// A block with no terms.
    pub fn new(clock: Clock) -> Self {
        Self { levels: Array::filled(Array::filled(Array::filled(O::start()))), clock }
    }

    /// Brings the values into vectors.
    #[inline(always)]
    fn resume<I: Isa, S: Source<Isa = I, Operation = O>>(&self, isa: I) -> Block<K, S> {
        let mut block = Block::<K, S>::new(isa, self.clock);
        let span = Block::<K, S>::SPAN;
        count!(level in 0..K::Cascade::N => count!(u in 0..K::Unroll::N => {
            let lanes = self.levels.at(level).at(u);
            count!(v in 0..S::Vectors::<K>::N => {
                *block.levels.at_mut(level).at_mut(u).at_mut(v) =
                    O::Running::gather(isa, |i| *lanes.at(v * span + i % span))
            })
        }));
        block
    }

    /// Takes the values out of vectors.
    #[inline(always)]
    fn pause<I: Isa, S: Source<Isa = I, Operation = O>>(&mut self, block: &Block<K, S>) {
        self.clock = block.clock;
        let span = Block::<K, S>::SPAN;
        count!(level in 0..K::Cascade::N => count!(u in 0..K::Unroll::N => {
            let lanes = self.levels.at_mut(level).at_mut(u);
            count!(v in 0..S::Vectors::<K>::N => {
                let value = *block.levels.at(level).at(u).at(v);
                count!(i in 0..span => *lanes.at_mut(v * span + i) = O::Running::extract::<I>(value, i))
            })
        }));
    }

    /// Takes in the whole rounds of `feed`, and returns how many terms those are.
    pub fn add_rounds(&mut self, backend: Backend, feed: impl Feed<Term = O::Term>) -> usize {
        let len = feed.count() - feed.count() % K::Round::N;
        if len > 0 {
            dispatch(backend, AddRounds(self, feed));
        }
        len
    }

    /// Takes in a block that has just emptied all its terms into `level`.
    #[cfg(feature = "rayon")]
    pub fn absorb(&mut self, other: &Self, level: usize) {
        use crate::kernel::feed::LaneByLane;
        use crate::simd::scalar::Scalar;

        type Plain<O> = Along<Scalar, O, LaneByLane<(), fn((), usize) -> <O as Operation>::Term>>;
        let mut block = self.resume::<_, Plain<O>>(Scalar);
        *block.levels.at_mut(level - 1) = *other.resume::<_, Plain<O>>(Scalar).levels.at(level);
        block.clock.rounds += other.clock.rounds;
        block.carry(level);
        self.pause(&block);
    }

    /// Takes in the last terms, which are less than a round, and ends the block.
    pub fn finish(&self, backend: Backend, rest: impl Feed<Term = O::Term>) -> O::Total {
        dispatch(backend, Finish(self, rest))
    }
}

struct AddRounds<'a, K: Shape, O: Operation, F>(&'a mut Paused<K, O>, F);

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for AddRounds<'_, K, O, F> {
    type Output = ();
    const WIDTH: usize = K::WIDTH;

    fn run<I: Isa>(self, isa: I) {
        let Self(paused, feed) = self;
        isa.enter(
            #[inline(always)]
            move || {
                let mut block = paused.resume(isa);
                block.add_rounds(Along::<I, O, F>::new(isa, feed.slice(0, feed.count())));
                paused.pause(&block);
            },
        );
    }
}

struct Finish<'a, K: Shape, O: Operation, F>(&'a Paused<K, O>, F);

impl<K: Shape, O: Operation, F: Feed<Term = O::Term>> Task for Finish<'_, K, O, F> {
    type Output = O::Total;
    const WIDTH: usize = K::WIDTH;

    fn run<I: Isa>(self, isa: I) -> O::Total {
        let Self(paused, rest) = self;
        isa.enter(
            #[inline(always)]
            move || paused.resume(isa).finish(Along::<I, O, F>::new(isa, rest)),
        )
    }
}
