//! The kernels that run across results.
//!
//! A group is a narrow strip of a matrix, and memory serves those badly. So in a tall matrix all groups
//! take a band of a few rows before any takes the next, and wait on a stack in between.

use core::marker::PhantomData;

use reduce_contract::Load;

use super::group::Group;
use crate::calls::batch::inputs::Layouts;
use crate::calls::batch::slots::{Results, SLOTS};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Formula;
use crate::kernel::operation::{Fourfold, Operation, Running};
use crate::kernel::tree::block::{Block, Clock, LEAST_RADIX_LOG};
use crate::kernel::tree::halves::{Leaf, Leaves};
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::source::Source;
use crate::simd::array::{Aligned, Array, Count, count};
use crate::simd::hints::Cache;
use crate::simd::isa::Isa;
use crate::simd::stack::Stack;

/// The most rows in a band. Memory serves eight streams faster than four or sixteen.
const BAND: usize = 8;
/// Up to this many rows, a CPU's own prefetcher follows them all.
const FEW_ROWS: usize = 16;

/// Where the running values of groups wait.
type Room = Aligned<[u8; 32 << 10]>;

/// One running value for each result of a group.
type Value<O, I> = Running<Fourfold<O>, I>;

/// The results that there is room for, in whole groups of `group`.
pub const fn at_once<K: Shape, O: Operation>(group: usize) -> usize {
    let values = if K::HALVES {
        K::Lanes::N.ilog2() as usize + 1
    } else {
        K::Lanes::N * K::Unroll::N * K::Cascade::N
    };
    // A block also has a start value and a clock.
    size_of::<Room>() / (group * (values + 2) * size_of::<O::Running>()) * group
}

/// Consecutive groups of results. For bands, they are at most [`at_once`].
pub struct Groups<'a, K, O, F: Formula, L, I> {
    isa: I,
    /// A copy stays in registers, as no store can change it.
    results: Results<'a, F, L>,
    shape: PhantomData<(K, O)>,
}

impl<'a, K, O, F, L, I> Groups<'a, K, O, F, L, I>
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
    I: Isa,
{
    const RESULTS: usize = Group::<I, O, F, L>::RESULTS;

    #[inline(always)]
    pub fn new(isa: I, results: Results<'a, F, L>) -> Self {
        Self { isa, results, shape: PhantomData }
    }

    #[inline(always)]
    fn count(&self) -> usize {
        self.results.slots.len().div_ceil(Self::RESULTS)
    }

    #[inline(always)]
    fn group(&self, index: usize) -> Group<I, O, F, L> {
        Group::new(self.isa, &self.results, index)
    }

    /// The memory of all groups in `rows` rows from `at`, `stride` apart, if it is there.
    #[inline(always)]
    fn band(&self, at: usize, stride: usize, rows: usize) -> Option<L::Down> {
        self.results.layouts.band(at, stride, rows, self.count() * Self::RESULTS)
    }

    /// Takes one row from each of `rows` rounds, the first at `at`, into the `running` value of each of
    /// `groups`. The next call starts at `next`.
    #[inline(always)]
    fn add_band<G>(
        &self,
        [at, next]: [usize; 2],
        rows: usize,
        groups: &mut [G],
        running: impl Fn(&mut G) -> &mut Value<O, I>,
    ) {
        let (step, stride) = (Fourfold::<O>::step::<I>, K::Round::N);
        let Some(band) = self.band(at, stride, rows) else {
            return count!(index in 0..groups.len() => count!(row in 0..rows => {
                let value = running(&mut groups[index]);
                *value = step(*value, self.group(index).terms(at + row * stride, 1), K::STEP)
            }));
        };
        // The lightest steps keep enough loads in flight by themselves, and requests only slow them.
        let asks = const { !(F::IS_CHEAP && O::IS_CHEAP && L::INPUTS == 1) }
            && self.results.layouts.has_far_columns();
        let next = if asks { self.band(next, stride, rows) } else { None };
        count!(index in 0..groups.len() => {
            let (group, mut band, place) = (self.group(index), band, running(&mut groups[index]));
            group.prefetch(next, 0..rows, Cache::Inner);
            let mut value = *place;
            // A constant bound unrolls this, and a CPU's prefetcher learns the stride of each load.
            count!(row in 0..BAND => {
                value = step(value, group.next_terms(&mut band), K::STEP);
                if row + 1 == rows {
                    break;
                }
            });
            *place = value
        });
    }

    /// Takes the rounds in their order.
    #[inline(always)]
    pub fn by_rounds(self, totals: &mut [O::Total]) {
        const {
            assert!(
                (1usize << LEAST_RADIX_LOG).is_multiple_of(BAND),
                "a level empties within a band"
            )
        };
        let len = self.results.layouts.count();
        let fresh = Block::<K, Group<I, O, F, L>>::new(self.isa, Clock::new::<K>(len as u64));
        let in_bands =
            self.count() > 1 && (len > FEW_ROWS || self.results.layouts.has_far_columns());
        let rounds = if in_bands { len / K::Round::N } else { 0 };
        let mut blocks = Stack::<_, Room>::new();
        let blocks = blocks.first(if rounds > 0 { self.count() } else { 0 }, fresh);
        for first in (0..rounds).step_by(BAND) {
            let (at, rows) = (first * K::Round::N, BAND.min(rounds - first));
            if const { matches!(K::ORDER.load, Load::Single) } {
                count!(place in 0..K::Round::N => {
                    let (u, lane) = (place / K::Lanes::N, place % K::Lanes::N);
                    let next = if place + 1 < K::Round::N { place + 1 } else { BAND * K::Round::N };
                    self.add_band([at + place, at + next], rows, blocks, |block| block.levels.at_mut(0).at_mut(u).at_mut(lane))
                });
                count!(index in 0..blocks.len() => blocks[index].end_rounds(rows));
            } else {
                count!(index in 0..blocks.len() => {
                    blocks[index].add_rounds(self.group(index).slice(at, rows * K::Round::N))
                });
            }
        }
        count!(index in 0..self.count() => {
            let (group, mut block) = (self.group(index), if rounds > 0 { blocks[index] } else { fresh });
            let rest = block.add_rounds(group.skip(rounds * K::Round::N));
            group.store(block.finish(rest), totals)
        });
    }

    /// Takes one group after the other, for rows that are few or in cache.
    #[inline(always)]
    pub fn by_groups(self, totals: &mut [O::Total]) {
        let (len, groups) = (self.results.layouts.count(), self.count());
        let (leaves, start) =
            (Leaves::new::<K>(len, 1), Fourfold::<O>::start().broadcast(self.isa));
        // Storing a leaf can take longer than reading its rows, so a turn has several. Long leaves go
        // only in pairs, as a CPU learns the stride of each loop by itself.
        let in_turn = leaves.count.min(if len > 4 * K::Lanes::N { 2 } else { 8 });
        let turns = Leaves { count: leaves.count / in_turn, ..leaves };
        macro_rules! subtree {
            ($group:ident, $first:expr;) => {{
                let (mut value, mut row) = (start, $first);
                while row < len {
                    value = Fourfold::<O>::step::<I>(value, $group.terms(row, 1), leaves.step);
                    row += leaves.count;
                }
                value
            }};
            ($group:ident, $first:expr; $leaves:literal $($fewer:literal)*) => {{
                let mut value = subtree!($group, $first; $($fewer)*);
                if in_turn >= $leaves {
                    let second = subtree!($group, $first + leaves.count / $leaves; $($fewer)*);
                    value = Fourfold::<O>::join::<I>(value, second);
                }
                value
            }};
        }
        // Each turn asks for some rows of the next tile.
        let (layouts, ahead) = (self.results.layouts, len.div_ceil(turns.count));
        let asks = len > FEW_ROWS && layouts.has_far_columns();
        let next =
            if asks { layouts.skip(SLOTS).band(0, 1, len, groups * Self::RESULTS) } else { None };
        let mut waiting = Stack::<Value<O, I>, [Value<O, I>; 7]>::new();
        let waiting = waiting.first(turns.count.ilog2() as usize, start);
        count!(index in 0..groups => {
            let (group, mut turn) = (self.group(index), 0);
            let value = loop {
                group.prefetch(next, turn * ahead..(turn + 1) * ahead, Cache::Outer);
                let Leaf { index: first, waiting: depth, joins } = turns.at(turn);
                let mut value = subtree!(group, first; 8 4 2);
                count!(below in 0..joins => value = Fourfold::<O>::join::<I>(waiting[depth - 1 - below], value));
                turn += 1;
                if turn == turns.count {
                    break value;
                }
                waiting[depth - joins] = value;
            };
            group.store(value, totals)
        });
    }

    /// Takes one leaf of the fold after the other, for more rows than lanes. A leaf is some neighbouring
    /// lanes, whose rows are one long read if the matrix is no wider than a tile.
    #[inline(always)]
    pub fn by_lanes(self, totals: &mut [O::Total]) {
        // The more room there is, the longer the reads can be.
        type Waiting<O, I> = Stack<Value<O, I>, [Room; 2]>;
        let (len, groups) = (self.results.layouts.count(), self.count());
        // The values that wait: for each lane of a leaf and each group, at each depth of the fold.
        let room = |span: usize| span * groups * ((K::Lanes::N / span).ilog2() as usize + 1);
        let mut span = K::Lanes::N;
        while span > 1 && room(span) > Waiting::<O, I>::CAPACITY {
            span /= 2;
        }
        let (leaves, values) = (Leaves::new::<K>(len, span), groups * span);
        let (mut waiting, start) =
            (Waiting::<O, I>::new(), Fourfold::<O>::start().broadcast(self.isa));
        let waiting = waiting.first(room(span), start);
        count!(turn in 0..leaves.count => {
            let Leaf { index, waiting: depth, joins } = leaves.at(turn);
            let leaf = &mut waiting[depth * values..][..values];
            leaf.fill(start);
            for first in (index * span..len).step_by(BAND * K::Lanes::N) {
                let later = first + BAND * K::Lanes::N;
                let later = if later < len { later } else { leaves.at(turn + 1).index * span };
                for (at, lane) in (first..len).zip(leaf.chunks_exact_mut(groups)) {
                    let rows = (len - at).div_ceil(K::Lanes::N).min(BAND);
                    let next = if at + 1 < first + span { at + 1 } else { later };
                    self.add_band([at, next], rows, lane, |value| value);
                }
            }
            count!(below in 0..joins => Self::join_halves(&mut waiting[(depth - 1 - below) * values..][..2 * values]))
        });
        // The lanes of a leaf are the last to fold.
        count!(level in 0..span.ilog2() => Self::join_halves(&mut waiting[..values >> level]));
        count!(index in 0..groups => self.group(index).store(waiting[index], totals));
    }

    /// Joins the second half of `values` into the first.
    #[inline(always)]
    fn join_halves(values: &mut [Value<O, I>]) {
        let (first, second) = values.split_at_mut(values.len() / 2);
        count!(at in 0..first.len() => first[at] = Fourfold::<O>::join::<I>(first[at], second[at]));
    }
}
