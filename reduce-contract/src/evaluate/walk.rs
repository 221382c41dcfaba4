//! The tree of an order, spelled out one step at a time.

use std::ops::Range;

use crate::{Contraction, Float, Fold, Keys, Load, Merge, Order, Plan, Short, Spare, Tail, TailAt};

/// What the steps of a tree do: arithmetic on numbers, or a record of the tree itself.
#[doc(hidden)]
pub trait Steps {
    type Value: Copy;

    /// The value that every running sum starts from.
    fn start(&mut self) -> Self::Value;

    /// The term of one element.
    fn term(&mut self, index: usize) -> Self::Value;

    /// Combines two values in the type `float`.
    fn join(&mut self, left: Self::Value, right: Self::Value, float: Float) -> Self::Value;

    /// Adds the term of one element to `total`, without rounding it first if it is a product.
    fn fuse(&mut self, total: Self::Value, index: usize, float: Float) -> Self::Value;
}

impl Plan {
    /// Takes the steps of the tree over `len` elements, and returns its root.
    #[doc(hidden)]
    pub fn walk<S: Steps>(&self, len: usize, steps: &mut S) -> S::Value {
        let fused = self.contraction == Contraction::Fma;
        let mut walk = Walk { order: &self.order, fused, block: self.block, acc: self.acc, steps };
        let size =
            self.order.chunk.map_or(usize::MAX, |size| size.try_into().unwrap_or(usize::MAX));
        let starts = (0..len.max(1)).step_by(size);
        let mut chunks: Vec<_> =
            starts.map(|start| walk.split(start..start + size.min(len - start))).collect();
        let merge = if self.order.merge == Merge::Left { &Fold::Left } else { &Fold::Pairwise };
        walk.fold(merge, &mut chunks, self.acc)
    }
}

struct Walk<'a, S> {
    order: &'a Order,
    /// Whether the main loop fuses.
    fused: bool,
    block: Float,
    acc: Float,
    steps: &'a mut S,
}

impl<S: Steps> Walk<'_, S> {
    fn split(&mut self, span: Range<usize>) -> S::Value {
        if self.order.split.is_none_or(|split| span.len() as u64 <= split) {
            return self.block(span);
        }
        let cut = span.start + span.len() / 2 / self.order.lanes * self.order.lanes;
        let (left, right) = (self.split(span.start..cut), self.split(cut..span.end));
        self.steps.join(left, right, self.acc)
    }

    fn block(&mut self, span: Range<usize>) -> S::Value {
        let order = self.order;
        let width = order.load_width();
        if order.short == Short::Scalar && span.len() < width {
            let order = &Order {
                lanes: 1,
                fold: Fold::Left,
                load: Load::Single,
                spare: Spare::Serial,
                short: Short::Tail,
                ..*order
            };
            return Walk { order, fused: false, steps: &mut *self.steps, ..*self }.block(span);
        }

        let round = width * order.unroll;
        let rounds = span.len() / round;
        let spare_start = span.start + rounds * round;
        let tail_start = match order.spare {
            Spare::Tail => spare_start,
            Spare::Serial | Spare::Fma => span.end - span.len() % width,
        };
        let mut lanes = Vec::with_capacity(order.lanes);
        let mut sums = Vec::with_capacity(order.unroll);
        for lane in 0..order.lanes {
            let firsts = (0..order.unroll).map(|nth| span.start + nth * width + lane);
            sums.clear();
            sums.extend(firsts.map(|first| self.accumulator(first, rounds)));
            for load in (spare_start..tail_start).step_by(width) {
                sums[0] = self.add_load(sums[0], load + lane, order.spare == Spare::Fma);
            }
            lanes.push(self.fold(&order.combine, &mut sums, self.block));
        }

        let tail = tail_start..span.end;
        if order.tail == Tail::Lanes {
            for (lane, index) in (0..order.lanes).cycle().zip(tail) {
                lanes[lane] = self.add(lanes[lane], index, self.fused);
            }
            self.fold(&order.fold, &mut lanes, self.block)
        } else if order.tail_at == TailAt::Before {
            let start = self.steps.start();
            let tail = self.add_tail(start, tail);
            lanes[0] = self.steps.join(tail, lanes[0], self.block);
            self.fold(&order.fold, &mut lanes, self.block)
        } else {
            let folded = self.fold(&order.fold, &mut lanes, self.block);
            self.add_tail(folded, tail)
        }
    }

    /// One lane of one accumulator over all whole rounds, from the element `first`.
    fn accumulator(&mut self, first: usize, rounds: usize) -> S::Value {
        let stride = self.order.load_width() * self.order.unroll;
        let bits = rounds.next_power_of_two().ilog2() as usize;
        let radix_bits = (bits / self.order.cascade).max(4);
        let start = self.steps.start();
        let levels = &mut [start; Keys::MAX_CASCADE][..self.order.cascade];
        for done in 1..=rounds {
            levels[0] = self.add_load(levels[0], first + (done - 1) * stride, self.fused);
            let mut level = 1;
            while level < levels.len() && done.trailing_zeros() as usize >= level * radix_bits {
                levels[level] = self.steps.join(levels[level], levels[level - 1], self.block);
                levels[level - 1] = start;
                level += 1;
            }
        }
        self.fold(&Fold::Left, levels, self.block)
    }

    /// One lane of one load, whose first element in that lane is `low`.
    fn add_load(&mut self, total: S::Value, low: usize, fused: bool) -> S::Value {
        let high = low + self.order.lanes;
        match self.order.load {
            Load::Single => self.add(total, low, fused),
            Load::Pair => {
                let total = self.add(total, low, fused);
                self.add(total, high, fused)
            }
            Load::PairSum => {
                let low = self.steps.term(low);
                let pair = self.add(low, high, self.fused);
                self.steps.join(total, pair, self.block)
            }
        }
    }

    fn add_tail(&mut self, total: S::Value, tail: Range<usize>) -> S::Value {
        let first_fused = match self.order.tail {
            Tail::Fma => tail.start,
            Tail::FmaAfterGroups(group) => tail.end - tail.len() % group,
            Tail::Serial | Tail::Lanes => tail.end,
        };
        tail.fold(total, |total, index| self.add(total, index, index >= first_fused))
    }

    fn add(&mut self, total: S::Value, index: usize, fused: bool) -> S::Value {
        if fused {
            return self.steps.fuse(total, index, self.block);
        }
        let term = self.steps.term(index);
        self.steps.join(total, term, self.block)
    }

    fn fold(&mut self, fold: &Fold, values: &mut [S::Value], float: Float) -> S::Value {
        let mut root = 0;
        fold.for_each_step(values.len(), |left, right| {
            values[left] = self.steps.join(values[left], values[right], float);
            root = left;
        });
        values[root]
    }
}

impl Fold {
    /// The additions that fold `len` values, in the form of [`Tree::steps`](crate::Tree::steps).
    #[doc(hidden)]
    pub fn for_each_step(&self, len: usize, mut join: impl FnMut(usize, usize)) {
        let strides = (0..len.next_power_of_two().ilog2()).map(|level| 1 << level);
        match self {
            Self::Left => (1..len).for_each(|right| join(0, right)),
            Self::Pairwise => strides.for_each(|stride| {
                (stride..len).step_by(2 * stride).for_each(|right| join(right - stride, right));
            }),
            Self::Halves => {
                strides.rev().for_each(|half| (0..half).for_each(|left| join(left, left + half)));
            }
            Self::Tree(tree) => tree.steps().iter().for_each(|&(a, b)| join(a.into(), b.into())),
        }
    }
}
