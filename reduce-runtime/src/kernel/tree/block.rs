//! The tree within one block: rounds, cascade, spare loads, tail and fold.

use core::marker::PhantomData;

use reduce_contract::{Fold, Load, Order, Short, Spare, Tail, TailAt};

use super::fold;
use super::shape::Shape;
use super::source::{Lane, LaneVectors, Source, Value};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::{AHEAD, STRETCH, asks_ahead};
use crate::kernel::operation::{Operation, Running, Step, Terms};
use crate::simd::array::{Array, ArrayOf, Count, Len, count};
use crate::simd::hints::{cold_path, only_if};
use crate::simd::isa::{Isa, MAX_WIDTH, own_frame};

/// For each level of the cascade, a `T` for each accumulator.
pub type Levels<K, T> = ArrayOf<<K as Shape>::Cascade, ArrayOf<<K as Shape>::Unroll, T>>;

/// From this many terms, aligned loads save more than it costs to reach them. The wider a register,
/// the more of its loads straddle two cache lines.
const fn worth_aligning<I: Isa>() -> usize {
    if I::REGISTER < 64 { 1280 } else { 512 }
}

/// The value of `source` as one block, in lane 0. The instruction set must be enabled.
#[inline(always)]
pub fn folded<K: Shape, S: Source>(source: S) -> Value<S> {
    // Slicing shows the optimiser that all inputs have one length, which removes bounds checks.
    let source = source.slice(0, source.count());
    let mut block = Block::<K, S>::new(source.isa(), Clock::new::<K>(source.count() as u64));
    let source = block.align(source);
    let rest = block.add_stretches(source);
    block.finish(rest)
}

/// No level of a cascade empties after fewer than 2 to this power steps.
pub const LEAST_RADIX_LOG: u32 = 4;

/// Counts rounds, to tell when the levels of a cascade empty.
#[derive(Clone, Copy)]
pub struct Clock {
    /// The rounds so far, which count only in a cascade or with `short = "scalar"`.
    pub rounds: u64,
    /// A level empties after `2^radix_log` steps.
    pub radix_log: u32,
}

impl Clock {
    /// At the start of a block of `len` elements.
    #[inline(always)]
    pub fn new<K: Shape>(len: u64) -> Self {
        let mut radix_log = 0;
        if const { K::Cascade::N > 1 } {
            let rounds = len / K::Round::N as u64;
            let ceil_log = u64::BITS - rounds.saturating_sub(1).leading_zeros();
            radix_log = (ceil_log / K::Cascade::N as u32).max(LEAST_RADIX_LOG);
        }
        Self { rounds: 0, radix_log }
    }

    /// The rounds until the lowest level empties.
    #[inline(always)]
    fn until_due(self) -> u64 {
        (!self.rounds & ((1 << self.radix_log) - 1)) + 1
    }

    /// Whether the level below `level` is due to empty into it.
    #[inline(always)]
    fn is_due(self, level: usize) -> bool {
        self.rounds & ((1 << (self.radix_log * level as u32)) - 1) == 0
    }
}

/// A block in progress. Indices into its arrays are constants once loops are unrolled, which
/// keeps the arrays in registers.
pub struct Block<K: Shape, S: Source> {
    /// The running values.
    pub levels: Levels<K, LaneVectors<K, S>>,
    /// When the levels empty.
    pub clock: Clock,
    isa: S::Isa,
}

impl<K: Shape, S: Source> Copy for Block<K, S> {}

impl<K: Shape, S: Source> Clone for Block<K, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: Shape, S: Source> Block<K, S> {
    /// The vectors in one accumulator.
    const VECTORS: usize = S::Vectors::<K>::N;
    /// The lanes in use in each vector.
    pub const SPAN: usize = K::Lanes::N / Self::VECTORS;

    /// A block with no terms.
    #[inline(always)]
    pub fn new(isa: S::Isa, clock: Clock) -> Self {
        Self { levels: empty_levels::<K, S::Operation, _, S::Vectors<K>>(isa), clock, isa }
    }

    /// A vector of lanes that have no terms.
    #[inline(always)]
    fn start(&self) -> Value<S> {
        S::Operation::start().broadcast(self.isa)
    }

    /// Starts a long block with the terms before the first aligned load, and returns the rest. They
    /// go into the last lanes, so every term lands the same distance before its own lane.
    #[inline(always)]
    pub fn align(&mut self, source: S) -> S {
        if const { !K::ROTATES || K::NARROW || Self::SPAN == 1 }
            || source.count() < const { worth_aligning::<S::Isa>() }
        {
            return source;
        }
        cold_path();
        let count = source.misalignment();
        if count == 0 {
            return source;
        }
        *self.levels.at_mut(0).at_mut(0).at_mut(Self::VECTORS - 1) =
            in_last_lanes::<S::Operation, _>(source.isa(), source.terms(0, Self::SPAN), count);
        source.skip(count)
    }

    /// As [`Block::add_rounds`], asking memory for each stretch of terms ahead.
    #[inline(always)]
    pub fn add_stretches(&mut self, mut source: S) -> S {
        if const { K::CUTS.longest_block <= AHEAD as u64 } {
            return self.add_rounds(source);
        }
        let stretch = const { STRETCH.next_multiple_of(K::Round::N) };
        loop {
            let mut len = source.count();
            if asks_ahead(len) {
                source.prefetch(AHEAD..AHEAD + stretch);
                len = stretch;
            }
            let rest = self.add_rounds(source.slice(0, len));
            if len == source.count() {
                return rest;
            }
            source = source.skip(stretch);
        }
    }

    /// Takes in all whole rounds, and returns the rest.
    #[inline(always)]
    pub fn add_rounds(&mut self, mut source: S) -> S {
        if const { K::Cascade::N == 1 } {
            if const { matches!(K::ORDER.short, Short::Scalar) } {
                self.clock.rounds += (source.count() / K::Round::N) as u64;
            }
            return self.add_to_lowest(source);
        }
        // With a loop of its own, the lowest level stays in registers if not all fit.
        while source.count() >= K::Round::N {
            let rounds = self.clock.until_due().min((source.count() / K::Round::N) as u64) as usize;
            self.add_to_lowest(source.slice(0, rounds * K::Round::N));
            source = source.skip(rounds * K::Round::N);
            self.end_rounds(rounds);
        }
        source
    }

    /// Takes all whole rounds into the lowest level, and returns the rest.
    #[inline(always)]
    fn add_to_lowest(&mut self, source: S) -> S {
        // With the number of turns known ahead, the optimiser unrolls the loop of a narrow contract.
        let whole = source.count() - source.count() % K::Round::N;
        let mut rounds = source.slice(0, whole);
        while rounds.count() >= K::Round::N {
            let round = rounds.slice(0, K::Round::N);
            count!(u in 0..K::Unroll::N => {
                Self::add_load(self.levels.at_mut(0).at_mut(u), round, u * K::LOAD, K::STEP)
            });
            rounds = rounds.skip(K::Round::N);
        }
        source.skip(whole)
    }

    /// Counts `rounds` that the lowest level has taken in, of which only the last can end a level.
    #[inline(always)]
    pub fn end_rounds(&mut self, rounds: usize) {
        self.clock.rounds += rounds as u64;
        self.carry(1);
    }

    /// Empties each level that is due into the next, from the one below `lowest` upwards.
    #[inline(always)]
    pub fn carry(&mut self, lowest: usize) {
        count!(level in lowest..K::Cascade::N => {
            if !self.clock.is_due(level) {
                break;
            }
            // The first level empties after each inner loop, and the others rarely.
            if level > 1 {
                cold_path();
            }
            count!(u in 0..K::Unroll::N => {
                let below = *self.levels.at(level - 1).at(u);
                Self::join(self.levels.at_mut(level).at_mut(u), &below);
                *self.levels.at_mut(level - 1).at_mut(u) = Array::filled(self.start())
            })
        });
    }

    /// Takes in the last terms, which are less than a round, and folds the block into lane 0.
    #[inline(always)]
    pub fn finish(self, rest: S) -> Value<S> {
        if const { matches!(K::ORDER.short, Short::Scalar) }
            && self.clock.rounds == 0
            && rest.count() < K::LOAD
        {
            return only_if!(matches!(K::ORDER.short, Short::Scalar), Self::in_one_lane)(rest);
        }
        self.fold_with(rest)
    }

    #[inline(always)]
    fn in_one_lane(source: S) -> Value<S> {
        let clock = Clock::new::<OneLane<K>>(source.count() as u64);
        let mut block = Block::<OneLane<K>, S>::new(source.isa(), clock);
        let rest = block.add_rounds(source);
        block.fold_with(rest)
    }

    #[inline(always)]
    fn fold_with(self, mut rest: S) -> Value<S> {
        let mut accumulators = *self.levels.at(0);
        if const { K::Cascade::N > 1 } {
            count!(level in 1..K::Cascade::N => count!(u in 0..K::Unroll::N => {
                Self::join(accumulators.at_mut(u), self.levels.at(level).at(u))
            }));
        } else if const { K::HAS_EMPTY_LEVELS && S::Operation::MAY_FUSE } {
            let empty = Array::filled(self.start());
            count!(u in 0..K::Unroll::N => Self::join(accumulators.at_mut(u), &empty));
        }

        if const { K::Unroll::N > 1 && !matches!(K::ORDER.spare, Spare::Tail) } {
            let fused = const { matches!(K::ORDER.spare, Spare::Fma) };
            while rest.count() >= K::LOAD {
                let step = if fused { Step::Fused } else { Step::Unfused };
                Self::add_load(accumulators.at_mut(0), rest, 0, step);
                rest = rest.skip(K::LOAD);
            }
        }

        let mut lanes = *accumulators.at(0);
        if const { K::Unroll::N > 1 } {
            count!(v in 0..Self::VECTORS => {
                let mut column = ArrayOf::<K::Unroll, _>::filled(self.start());
                count!(u in 0..K::Unroll::N => *column.at_mut(u) = *accumulators.at(u).at(v));
                *lanes.at_mut(v) = fold::vectors::<K, S::Operation, S::Isa, K::Unroll, true>(column)
            });
        }

        if const { matches!(K::ORDER.tail, Tail::Lanes) } {
            Self::add_tail_to_lanes(&mut lanes, rest);
        } else if const { matches!(K::ORDER.tail_at, TailAt::Before) } {
            let first = *lanes.at(0);
            let joined = S::Operation::join::<S::Isa>(Self::add_tail(self.start(), rest), first);
            *lanes.at_mut(0) = Self::blend(rest.isa(), 1, joined, first);
        }
        let folded = S::fold::<K>(rest.isa(), lanes);
        if const { !matches!((K::ORDER.tail, K::ORDER.tail_at), (Tail::Lanes, _) | (_, TailAt::Before)) }
        {
            return Self::add_tail(folded, rest);
        }
        folded
    }

    #[inline(always)]
    fn add_load(accumulator: &mut LaneVectors<K, S>, source: S, at: usize, step: Step) {
        let vectors = S::Vectors::<K>::bound();
        count!(v in 0..vectors => {
            let value = accumulator.at_mut(v);
            let low = source.terms(at + v * Self::SPAN, Self::SPAN);
            if const { matches!(K::ORDER.load, Load::Single) } {
                *value = S::Operation::step::<S::Isa>(*value, low, step);
            } else {
                let high = source.terms(at + K::Lanes::N + v * Self::SPAN, Self::SPAN);
                *value = if const { matches!(K::ORDER.load, Load::Pair) } {
                    let value = S::Operation::step::<S::Isa>(*value, low, step);
                    S::Operation::step::<S::Isa>(value, high, step)
                } else {
                    let low = S::Operation::lift::<S::Isa>(low);
                    let pair = S::Operation::step::<S::Isa>(low, high, Step::Main);
                    S::Operation::join::<S::Isa>(*value, pair)
                };
            }
            if const { S::Isa::HAS_BARRIER && !K::NARROW && Self::SPAN > 1 } {
                *value = Lane::<S>::scheduling_barrier::<S::Isa>(*value);
            }
        });
    }

    /// Adds the tail one term at a time to lane 0 of `value`.
    #[inline(always)]
    fn add_tail(mut value: Value<S>, tail: S) -> Value<S> {
        let len = tail.count();
        let unfused = match const { K::ORDER.tail } {
            Tail::Serial | Tail::Lanes => len,
            Tail::Fma => 0,
            Tail::FmaAfterGroups(group) => len - len % group,
        };
        if const { !matches!(K::ORDER.tail, Tail::Fma) } {
            count!(i in 0..unfused => {
                value = S::Operation::step::<S::Isa>(value, tail.terms(i, 1), Step::Unfused)
            });
        }
        if const { !matches!(K::ORDER.tail, Tail::Serial) } {
            count!(i in unfused..len => {
                value = S::Operation::step::<S::Isa>(value, tail.terms(i, 1), Step::Fused)
            });
        }
        value
    }

    #[inline(always)]
    fn add_tail_to_lanes(lanes: &mut LaneVectors<K, S>, mut tail: S) {
        let step = K::STEP;
        if const { K::LOAD > K::Lanes::N || matches!(K::ORDER.spare, Spare::Tail) } {
            while tail.count() >= K::Lanes::N {
                count!(v in 0..Self::VECTORS => {
                    let terms = tail.terms(v * Self::SPAN, Self::SPAN);
                    *lanes.at_mut(v) = S::Operation::step::<S::Isa>(*lanes.at(v), terms, step)
                });
                tail = tail.skip(K::Lanes::N);
            }
        }
        let len = tail.count();
        if const { Self::SPAN == 1 } {
            count!(v in 0..len => {
                *lanes.at_mut(v) = S::Operation::step::<S::Isa>(*lanes.at(v), tail.terms(v, 1), step)
            });
        } else if len > 0 {
            let odd = len % Self::SPAN;
            let last = tail.terms(len - odd, odd);
            count!(v in 0..Self::VECTORS => {
                let (at, value) = (v * Self::SPAN, lanes.at_mut(v));
                if len >= at + Self::SPAN {
                    *value = S::Operation::step::<S::Isa>(*value, tail.terms(at, Self::SPAN), step);
                } else {
                    // Only one vector comes here, so the others need no jump.
                    cold_path();
                    if len >= at {
                        let added = S::Operation::step::<S::Isa>(*value, last, step);
                        *value = Self::blend(tail.isa(), odd, added, *value);
                    }
                }
            });
        }
    }

    #[inline(always)]
    fn blend(isa: S::Isa, count: usize, first: Value<S>, rest: Value<S>) -> Value<S> {
        if const { Self::SPAN == 1 } { first } else { Lane::<S>::blend(isa, count, first, rest) }
    }

    /// Joins `other` into `accumulator`, lane by lane.
    #[inline(always)]
    fn join(accumulator: &mut LaneVectors<K, S>, other: &LaneVectors<K, S>) {
        count!(v in 0..Self::VECTORS => {
            *accumulator.at_mut(v) = S::Operation::join::<S::Isa>(*accumulator.at(v), *other.at(v))
        });
    }
}

/// Levels of `V::N` vectors that have no terms.
#[inline(always)]
pub fn empty_levels<K: Shape, O: Operation, I: Isa, V: Count>(
    isa: I,
) -> Levels<K, ArrayOf<V, Running<O, I>>> {
    own_frame!(isa, Array::filled(Array::filled(Array::filled(O::start().broadcast(isa)))))
}

/// A vector whose last `count` lanes have each taken one of the first `terms`.
#[inline(always)]
fn in_last_lanes<O: Operation, I: Isa>(isa: I, terms: Terms<O, I>, count: usize) -> Running<O, I> {
    type Two = Len<{ 2 * MAX_WIDTH }>;
    own_frame!(isa, {
        let first = O::step::<I>(O::start().broadcast(isa), terms, Step::Main);
        let mut lanes = O::start().filled::<Two>();
        O::Running::write::<I, Two>(first, &mut lanes, I::WIDTH, I::WIDTH);
        O::Running::read::<I, Two>(isa, &lanes, count % I::WIDTH, I::WIDTH)
    })
}

/// What `short = "scalar"` makes of the shape `K`.
pub struct OneLane<K>(PhantomData<K>);

impl<K: Shape> Shape for OneLane<K> {
    const ORDER: Order = Order {
        lanes: 1,
        fold: Fold::Left,
        load: Load::Single,
        spare: Spare::Serial,
        short: Short::Tail,
        ..K::ORDER
    };
    const STEP: Step = Step::Unfused;
    type Lanes = Len<1>;
    type Unroll = K::Unroll;
    type Cascade = K::Cascade;
    type Round = K::Unroll;
}

/// The shape `K` without its cascade. Until the lowest level is due, the others would only add zeros.
/// Those matter only after a fused step, where a negative product can leave -0, and one does for all.
pub struct Flat<K>(PhantomData<K>);

impl<K: Shape> Flat<K> {
    /// Whether a block of `len` terms needs only the lowest level.
    #[inline(always)]
    pub fn suits(len: usize) -> bool {
        // In one lane, a short block has more rounds.
        let is_short = matches!(K::ORDER.short, Short::Scalar) && len < K::LOAD;
        let round = if is_short { K::Unroll::N } else { K::Round::N };
        K::Cascade::N == 1 || len / round <= 1 << LEAST_RADIX_LOG
    }
}

impl<K: Shape> Shape for Flat<K> {
    const ORDER: Order = Order { cascade: 1, ..K::ORDER };
    const STEP: Step = K::STEP;
    const HAS_EMPTY_LEVELS: bool = K::Cascade::N > 1;
    type Lanes = K::Lanes;
    type Unroll = K::Unroll;
    type Cascade = Len<1>;
    type Round = K::Round;
}
