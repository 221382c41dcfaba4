//! Results that start at consecutive elements, as columns and windows do, a group at a time.
//!
//! A group is a narrow strip of a matrix, and memory serves those badly. So in a tall matrix all groups
//! take a band of a few rows before any takes the next, and wait on a stack in between.

use core::marker::PhantomData;

use reduce_contract::{Load, Short};

use super::group::Group;
use super::inputs::{GROUP, Layouts};
use super::slots::{Results, SLOTS};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Formula;
use crate::kernel::operation::{Fourfold, Operation, Running};
use crate::kernel::tree::block::{Block, Clock, LEAST_RADIX_LOG, OneLane};
use crate::kernel::tree::halves::{Leaf, Leaves};
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::source::Source;
use crate::kernel::tree::walk::SideBySide;
use crate::simd::array::{Aligned, Array, Count, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, MAX_WIDTH};
use crate::simd::stack::Stack;

/// The most rows in a band. Memory serves eight streams faster than four or sixteen.
const BAND: usize = 8;
/// The most rows that a CPU's own prefetcher follows at once.
const STREAMS: usize = 16;
/// Up to this many rows, even a large matrix is read faster without bands.
const MOST_ROWS: usize = 128;

/// Where the running values of groups wait.
type Room = Aligned<[u8; 32 << 10]>;

/// The running values that one result has at a time.
const fn values<K: Shape>() -> usize {
    if K::HALVES {
        K::Lanes::N.ilog2() as usize + 1
    } else {
        K::Lanes::N * K::Unroll::N * K::Cascade::N
    }
}

/// Whether there is room for a group of `results`, with the start value and the clock of its block.
const fn fits<K: Shape, O: Operation>(results: usize) -> bool {
    results * (values::<K>() + 2) * size_of::<O::Running>() <= size_of::<Room>()
}

/// Whether the tree `K` can run across results. Its running values must be few enough for the stack.
pub const fn is_possible<K: Shape, O: Operation>() -> bool {
    fits::<K, O>(GROUP / 2)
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
        if const { matches!(K::ORDER.short, Short::Scalar) } && len < K::LOAD {
            // The block would do the same, after starting all its other lanes.
            let shape = PhantomData;
            dispatch(backend, Blocks::<OneLane<K>, O, F, L, true> { results, totals, shape });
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
/// has no [`Room`] in its frame.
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
    const WIDTH: usize = if fits::<K, O>(GROUP) { MAX_WIDTH } else { MAX_WIDTH / 2 };

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        let Self { results, totals, .. } = self;
        isa.enter(
            #[inline(always)]
            move || {
                let groups = |slots| Groups::<K, O, F, L, I> {
                    isa,
                    results: results.only(slots),
                    shape: PhantomData,
                };
                if const { !IN_BANDS } {
                    return groups(results.slots.clone()).by_groups(totals);
                }
                let at_once = const {
                    let group = Group::<I, O, F, L>::RESULTS;
                    size_of::<Room>() / (group * (values::<K>() + 2) * size_of::<O::Running>())
                        * group
                };
                let mut first = results.slots.start;
                while first < results.slots.end {
                    let some = groups(first..results.slots.end.min(first + at_once));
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

/// Consecutive groups of results.
struct Groups<'a, K, O, F: Formula, L, I> {
    isa: I,
    /// A copy stays in registers, as no store can change it.
    results: Results<'a, F, L>,
    shape: PhantomData<(K, O)>,
}

impl<K, O, F, L, I> Groups<'_, K, O, F, L, I>
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
    I: Isa,
{
    const RESULTS: usize = Group::<I, O, F, L>::RESULTS;

    #[inline(always)]
    fn groups(&self) -> usize {
        self.results.slots.len().div_ceil(Self::RESULTS)
    }

    #[inline(always)]
    fn group(&self, index: usize) -> Group<I, O, F, L> {
        Group::new(self.isa, &self.results, index)
    }

    /// Takes a band of one lane into the `running` value of each of `groups`: `rows` rows from `at`,
    /// `stride` apart.
    #[inline(always)]
    fn add_band<G>(
        &self,
        (at, stride, rows): (usize, usize, usize),
        groups: &mut [G],
        running: impl Fn(&mut G) -> &mut Running<Fourfold<O>, I>,
    ) {
        let step = Fourfold::<O>::step::<I>;
        let Some(band) = self.results.layouts.band(at, stride, rows, groups.len() * Self::RESULTS)
        else {
            return count!(index in 0..groups.len() => count!(row in 0..rows => {
                let value = running(&mut groups[index]);
                *value = step(*value, self.group(index).terms(at + row * stride, 1), K::STEP)
            }));
        };
        count!(index in 0..groups.len() => {
            let (group, mut band, place) = (self.group(index), band, running(&mut groups[index]));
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
    fn by_rounds(self, totals: &mut [O::Total]) {
        const {
            assert!(
                (1usize << LEAST_RADIX_LOG).is_multiple_of(BAND),
                "a level empties within a band"
            )
        };
        let len = self.results.layouts.count();
        let fresh = Block::<K, Group<I, O, F, L>>::new(self.isa, Clock::new::<K>(len as u64));
        let rounds = if len > STREAMS && self.groups() > 1 { len / K::Round::N } else { 0 };
        let mut blocks = Stack::<_, Room>::new();
        let blocks = blocks.first(if rounds > 0 { self.groups() } else { 0 }, fresh);
        for first in (0..rounds).step_by(BAND) {
            let (at, rows) = (first * K::Round::N, BAND.min(rounds - first));
            if const { matches!(K::ORDER.load, Load::Single) } {
                count!(place in 0..K::Round::N => {
                    let (u, lane) = (place / K::Lanes::N, place % K::Lanes::N);
                    let band = (at + place, K::Round::N, rows);
                    self.add_band(band, blocks, |block| block.levels.at_mut(0).at_mut(u).at_mut(lane))
                });
                count!(index in 0..blocks.len() => blocks[index].end_rounds(rows));
            } else {
                count!(index in 0..blocks.len() => {
                    blocks[index].add_rounds(self.group(index).slice(at, rows * K::Round::N))
                });
            }
        }
        count!(index in 0..self.groups() => {
            let (group, mut block) = (self.group(index), if rounds > 0 { blocks[index] } else { fresh });
            let rest = block.add_rounds(group.skip(rounds * K::Round::N));
            group.store(block.finish(rest), totals)
        });
    }

    /// Takes one group after the other, for rows that are in cache or few.
    #[inline(always)]
    fn by_groups(self, totals: &mut [O::Total]) {
        let Self { isa, ref results, .. } = self;
        let len = results.layouts.count();
        let prefetches = len > STREAMS && results.layouts.has_far_columns();
        let (leaves, start) = (Leaves::new::<K>(len, 1), Fourfold::<O>::start().broadcast(isa));
        // Storing a leaf can take longer than reading its rows, so a turn has several. Long leaves go
        // only in pairs, as a CPU learns the stride of each loop by itself.
        let in_turn = leaves.count.min(if len > 4 * K::Lanes::N { 2 } else { 8 });
        let turns = Leaves { count: leaves.count / in_turn, ..leaves };
        let band = len.div_ceil(turns.count);
        let mut waiting = Stack::<Running<Fourfold<O>, I>, [Running<Fourfold<O>, I>; 7]>::new();
        let waiting = waiting.first(turns.count.ilog2() as usize, start);
        count!(index in 0..self.groups() => {
            let (group, mut turn) = (self.group(index), 0);
            macro_rules! subtree {
                ($first:expr;) => {{
                    let (mut value, mut row) = (start, $first);
                    while row < len {
                        value = Fourfold::<O>::step::<I>(value, group.terms(row, 1), leaves.step);
                        row += leaves.count;
                    }
                    value
                }};
                ($first:expr; $leaves:literal $($fewer:literal)*) => {{
                    let mut value = subtree!($first; $($fewer)*);
                    if in_turn >= $leaves {
                        let second = subtree!($first + leaves.count / $leaves; $($fewer)*);
                        value = Fourfold::<O>::join::<I>(value, second);
                    }
                    value
                }};
            }
            let value = loop {
                if prefetches {
                    let first = turn * band;
                    count!(row in first..len.min(first + band) => group.prefetch(row, SLOTS));
                }
                let Leaf { index: first, waiting: depth, joins } = turns.at(turn);
                let mut value = subtree!(first; 8 4 2);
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
    fn by_lanes(self, totals: &mut [O::Total]) {
        // The more room there is, the longer the reads can be.
        type Waiting<O, I> = Stack<Running<Fourfold<O>, I>, [Room; 2]>;
        let (len, groups) = (self.results.layouts.count(), self.groups());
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
                for (at, lane) in (first..len).zip(leaf.chunks_exact_mut(groups)) {
                    let rows = (len - at).div_ceil(K::Lanes::N).min(BAND);
                    self.add_band((at, K::Lanes::N, rows), lane, |value| value);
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
    fn join_halves(values: &mut [Running<Fourfold<O>, I>]) {
        let (first, second) = values.split_at_mut(values.len() / 2);
        count!(at in 0..first.len() => first[at] = Fourfold::<O>::join::<I>(first[at], second[at]));
    }
}
