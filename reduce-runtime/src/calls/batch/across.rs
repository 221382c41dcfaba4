//! Results that start at consecutive elements, as columns and windows do, a group at a time.
//!
//! A group is a narrow strip of a matrix, and memory serves those badly. So in a tall matrix all groups
//! take a band of a few rows before any takes the next, and wait on a stack in between.

use core::marker::PhantomData;

use reduce_contract::Short;

use super::group::Group;
use super::inputs::{GROUP, Layouts};
use super::slots::{Results, SLOTS};
use crate::kernel::bundle::Bundle;
use crate::kernel::feed::Formula;
use crate::kernel::operation::{Fourfold, Operation, Running};
use crate::kernel::tree::block::{Block, Clock, OneLane};
use crate::kernel::tree::halves::{Leaf, Leaves};
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::source::Source;
use crate::kernel::tree::walk::SideBySide;
use crate::simd::array::{Aligned, Count, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, MAX_WIDTH};
use crate::simd::stack::Stack;

/// The rows in a band.
const BAND: usize = 8;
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

/// Whether the rows are far apart, and more than the 16 that a CPU's own prefetcher follows.
#[inline(always)]
fn needs_prefetch(layouts: impl Layouts) -> bool {
    layouts.count() > 16 && layouts.has_far_columns()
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
                if const { !IN_BANDS } {
                    return by_groups::<K, O, F, L, I>(isa, results, totals);
                }
                let at_once = const {
                    let group = Group::<I, O, F, L>::RESULTS;
                    size_of::<Room>() / (group * (values::<K>() + 2) * size_of::<O::Running>())
                        * group
                };
                let mut first = results.slots.start;
                while first < results.slots.end {
                    let some = results.only(first..results.slots.end.min(first + at_once));
                    if const { K::HALVES } {
                        by_lanes::<K, O, F, L, I>(isa, &some, totals);
                    } else {
                        by_rounds::<K, O, F, L, I>(isa, &some, totals);
                    }
                    first += at_once;
                }
            },
        );
    }
}

/// Takes the rows in their order.
#[inline(always)]
fn by_rounds<K, O, F, L, I>(isa: I, results: &Results<'_, F, L>, totals: &mut [O::Total])
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
    I: Isa,
{
    let len = results.layouts.count();
    let groups = results.slots.len().div_ceil(Group::<I, O, F, L>::RESULTS);
    // A band must outweigh the moves of the running values.
    let band = const { (BAND + 2 * values::<K>()).next_multiple_of(K::Round::N) };
    let mut waiting = Stack::<Block<K, Group<I, O, F, L>>, Room>::new();
    let prefetches = groups > 1 && needs_prefetch(results.layouts);
    let mut done = 0;
    loop {
        let is_last = groups == 1 || len - done < 2 * band;
        count!(index in 0..groups => {
            let group = Group::new(isa, results, index);
            if prefetches {
                // After the last band comes the first of the next tile.
                let (next, later) = if is_last { (0, SLOTS) } else { (done + band, 0) };
                count!(row in next..len.min(next + band) => group.prefetch(row, later));
            }
            let mut block = if done == 0 { Block::new(isa, Clock::new::<K>(len as u64)) } else { waiting[index] };
            let rest = block.add_rounds(group.slice(done, if is_last { len - done } else { band }));
            if is_last { group.store(block.finish(rest), totals) } else { waiting.set(index, block) }
        });
        if is_last {
            return;
        }
        done += band;
    }
}

/// Takes one group after the other, for rows that are in cache or few.
#[inline(always)]
fn by_groups<K, O, F, L, I>(isa: I, results: &Results<'_, F, L>, totals: &mut [O::Total])
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
    I: Isa,
{
    // A copy stays in registers, as the stores below cannot change it.
    let results = &results.only(results.slots.clone());
    let (len, prefetches) = (results.layouts.count(), needs_prefetch(results.layouts));
    let (leaves, start) = (Leaves::new::<K>(len, 1), Fourfold::<O>::start().broadcast(isa));
    // Storing a leaf can take longer than reading its rows, so a turn has several. Long leaves go
    // only in pairs, as a CPU learns the stride of each loop by itself.
    let in_turn = leaves.count.min(if len > 4 * K::Lanes::N { 2 } else { 8 });
    let turns = Leaves { count: leaves.count / in_turn, ..leaves };
    let band = len.div_ceil(turns.count);
    let mut waiting = Stack::<Running<Fourfold<O>, I>, [Running<Fourfold<O>, I>; 7]>::new();
    let waiting = waiting.first(turns.count.ilog2() as usize, start);
    count!(index in 0..results.slots.len().div_ceil(Group::<I, O, F, L>::RESULTS) => {
        let (group, mut turn) = (Group::<I, O, F, L>::new(isa, results, index), 0);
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

/// Where the running values of [`by_lanes`] wait. The more there is, the longer its reads can be.
type LaneRoom = [Room; 2];

/// The most neighbouring lanes that can be one leaf, if a lane has a running value for each of
/// `groups` and the stack holds `capacity`.
#[inline(always)]
fn widest_leaf<K: Shape>(groups: usize, capacity: usize) -> usize {
    let mut span = K::Lanes::N;
    while span > 1 && span * groups * ((K::Lanes::N / span).ilog2() as usize + 1) > capacity {
        span /= 2;
    }
    span
}

/// Takes one leaf of the fold after the other. A leaf is some neighbouring lanes, whose rows are one
/// long read if the matrix is no wider than a tile.
#[inline(always)]
fn by_lanes<K, O, F, L, I>(isa: I, results: &Results<'_, F, L>, totals: &mut [O::Total])
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
    I: Isa,
{
    type Waiting<O, I> = Stack<Running<Fourfold<O>, I>, LaneRoom>;
    let len = results.layouts.count();
    let groups = results.slots.len().div_ceil(Group::<I, O, F, L>::RESULTS);
    let span = widest_leaf::<K>(groups, Waiting::<O, I>::CAPACITY);
    let leaves = Leaves::new::<K>(len, span);
    let (stride, values) = (leaves.count * span, groups * span);
    let band = BAND * stride;
    let mut waiting = Waiting::<O, I>::new();
    count!(turn in 0..leaves.count => {
        let Leaf { index, waiting: depth, joins } = leaves.at(turn);
        let mut first = index * span;
        loop {
            let (is_first, is_last) = (first < stride, len - first <= band);
            let (end, joins) = if is_last { (len, joins) } else { (first + band, 0) };
            // The first row of what is read next.
            let next = if is_last && turn + 1 < leaves.count { leaves.at(turn + 1).index * span } else { end };
            count!(lane in 0..span => count!(index in 0..groups => {
                let (group, at) = (Group::<I, O, F, L>::new(isa, results, index), lane * groups + index);
                let mut value = if is_first { Fourfold::<O>::start().broadcast(isa) } else { waiting[depth * values + at] };
                let mut row = first + lane;
                while row < end {
                    group.prefetch(next + (row - first), 0);
                    value = Fourfold::<O>::step::<I>(value, group.terms(row, 1), leaves.step);
                    row += stride;
                }
                count!(below in 0..joins => {
                    value = Fourfold::<O>::join::<I>(waiting[(depth - 1 - below) * values + at], value)
                });
                waiting.set((depth - joins) * values + at, value)
            }));
            if is_last {
                break;
            }
            first = end;
        }
    });
    // The lanes of a leaf are the last to fold.
    let mut half = values;
    while half > groups {
        half /= 2;
        count!(at in 0..half => waiting.set(at, Fourfold::<O>::join::<I>(waiting[at], waiting[at + half])));
    }
    count!(index in 0..groups => Group::<I, O, F, L>::new(isa, results, index).store(waiting[index], totals));
}
