//! Results that start at consecutive elements, as columns and windows do, a group at a time.
//!
//! A group is a narrow strip of a matrix, and memory serves those badly. So all groups take a band of a
//! few rows before any takes the next, and wait on a stack in between.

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
    let blocks = |results: &Results<'_, F, L>, totals: &mut [O::Total]| {
        if const { matches!(K::ORDER.short, Short::Scalar) } && results.layouts.count() < K::LOAD {
            // The block would do the same, after starting all its other lanes.
            return dispatch(
                backend,
                Blocks::<OneLane<K>, O, F, L> { results, totals, shape: PhantomData },
            );
        }
        dispatch(backend, Blocks::<K, O, F, L> { results, totals, shape: PhantomData });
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

/// Results that are one block each.
struct Blocks<'a, K, O: Operation, F: Formula, L> {
    results: &'a Results<'a, F, L>,
    totals: &'a mut [O::Total],
    shape: PhantomData<K>,
}

impl<K, O, F, L> Task for Blocks<'_, K, O, F, L>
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
    let is_far = groups > 1 && results.layouts.has_far_columns();
    let mut done = 0;
    loop {
        let is_last = groups == 1 || len - done < 2 * band;
        count!(index in 0..groups => {
            let group = Group::new(isa, results, index);
            if is_far {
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

/// Takes one lane after the other.
#[inline(always)]
fn by_lanes<K, O, F, L, I>(isa: I, results: &Results<'_, F, L>, totals: &mut [O::Total])
where
    K: Shape,
    O: Operation,
    F: Formula<Term = O::Term>,
    L: Layouts<Elements = F::Elements>,
    I: Isa,
{
    let len = results.layouts.count();
    let groups = results.slots.len().div_ceil(Group::<I, O, F, L>::RESULTS);
    let (leaves, is_far) = (Leaves::new::<K>(len, 1), results.layouts.has_far_columns());
    let band = if groups == 1 { usize::MAX } else { BAND * leaves.count };
    let mut waiting = Stack::<Running<Fourfold<O>, I>, Room>::new();
    count!(turn in 0..leaves.count => {
        let Leaf { index: lane, waiting: depth, joins } = leaves.at(turn);
        let mut first = lane;
        loop {
            let is_last = len - first <= band;
            let (end, joins) = if is_last { (len, joins) } else { (first + band, 0) };
            // What is read next, unless that is so soon that the next tile is the better guess.
            let (next, later) = match is_last {
                false => (end, 0),
                true if len > K::Lanes::N => (leaves.at(turn + 1).index, 0),
                true => (first, SLOTS),
            };
            count!(index in 0..groups => {
                let group = Group::<I, O, F, L>::new(isa, results, index);
                let mut value = if first == lane { Fourfold::<O>::start().broadcast(isa) } else { waiting[depth * groups + index] };
                let mut row = first;
                while row < end {
                    if is_far {
                        group.prefetch(next + (row - first), later);
                    }
                    value = Fourfold::<O>::step::<I>(value, group.terms(row, 1), leaves.step);
                    row += leaves.count;
                }
                count!(below in 0..joins => {
                    value = Fourfold::<O>::join::<I>(waiting[(depth - 1 - below) * groups + index], value)
                });
                if is_last && turn == leaves.count - 1 {
                    group.store(value, totals)
                } else {
                    waiting.set((depth - joins) * groups + index, value)
                }
            });
            if is_last {
                break;
            }
            first = end;
        }
    });
}
