//! Suggests how the box sums one block: every order key but `chunk`, `merge` and `split`.

use reduce_contract::{Fold, Keys, Load, Short, Spare, Tail, TailAt, Tree};

use super::Search;
use super::cuts::{Cuts, lane_counts};
use crate::Error;

/// The longest round that the language has.
const MAX_ROUND: usize = 2 * Keys::MAX_WIDTH;

/// The keys that decide which running sum an element goes to.
#[derive(Clone, Copy)]
struct Layout {
    lanes: usize,
    unroll: usize,
    load: Option<Load>,
}

impl Layout {
    fn all() -> impl Iterator<Item = Self> {
        lane_counts().flat_map(|lanes| {
            (1..=Keys::MAX_WIDTH / lanes).flat_map(move |unroll| {
                [None, Some(Load::Pair), Some(Load::PairSum)].map(|load| Self {
                    lanes,
                    unroll,
                    load,
                })
            })
        })
    }

    fn width(self) -> usize {
        if self.load.is_some() { 2 * self.lanes } else { self.lanes }
    }

    fn round(self) -> usize {
        self.width() * self.unroll
    }

    /// Whether a block of `len` elements can have this layout, given `turns[i]`: how many subtrees
    /// element 0 meets up to the one that holds `i`.
    fn fits(self, len: usize, turns: &[usize]) -> bool {
        let (width, round) = (self.width(), self.round());
        if len < width {
            // Only `tail = "lanes"` shows lanes that no block fills.
            return width < 2 * len && self.unroll == 1 && self.load.is_none();
        }
        if len < round {
            // With no whole round, only `short = "scalar"` tells one large `unroll` from another.
            return round - width <= len || self.unroll < width;
        }
        // The first running sum is complete before it meets anything else.
        let in_first =
            |i: usize| i < len - len % round && i % round < width && i.is_multiple_of(self.lanes);
        let turns_of =
            |wanted| (0..turns.len()).filter(move |&i| in_first(i) == wanted).map(|i| turns[i]);
        turns_of(true).max().unwrap_or(0) < turns_of(false).min().unwrap_or(usize::MAX)
    }
}

impl Search<'_, '_> {
    /// Orders among which is the box's, if it has one and is cut as `cuts` says. None is fused.
    pub(super) fn block_orders(&mut self, cuts: &Cuts) -> Result<Vec<Keys>, Error> {
        let len = cuts.block_len.min(2 * MAX_ROUND);
        let others: Vec<_> = (1..len.min(MAX_ROUND + 1)).collect();
        let mut turns = vec![0; others.len() + 1];
        for (turn, subtree) in self.subtrees_met(len, 0, &others)?.into_iter().enumerate() {
            subtree.into_iter().for_each(|element| turns[element] = turn + 1);
        }

        let mut orders = Vec::new();
        let has_lanes = |layout: &Layout| cuts.keys.lanes.is_none_or(|lanes| lanes == layout.lanes);
        for layout in Layout::all().filter(has_lanes).filter(|layout| layout.fits(len, &turns)) {
            let Layout { lanes, unroll, load } = layout;
            let fold = self.fold(len, lanes, 1)?;
            let combine = if layout.round() <= len {
                self.fold(len, unroll, layout.width())?
            } else {
                self.fold(unroll.min(len).min(layout.width()), unroll, 1)?
            };
            let unroll = (unroll > 1).then_some(unroll);
            let keys = Keys { lanes: Some(lanes), fold, unroll, combine, load, ..cuts.keys };
            orders.extend(variants(keys, layout, cuts.block_len));
        }
        Ok(orders)
    }

    /// How the box adds `count` elements that are `stride` apart, or `None` for the default. Those
    /// that an input of `len` elements lacks come last.
    fn fold(&mut self, len: usize, count: usize, stride: usize) -> Result<Option<Fold>, Error> {
        let elements: Vec<_> = (0..len).step_by(stride).take(count).collect();
        let found = self.steps_among(len, &elements)?;
        let mut steps: Vec<_> = found.into_iter().map(|(a, b)| (a / stride, b / stride)).collect();

        let by_target = |mut steps: Vec<(usize, usize)>| {
            steps.retain(|&(_, source)| source < elements.len());
            steps.sort_by_key(|&(target, _)| target);
            steps
        };
        let halves = count.is_power_of_two().then_some(Fold::Halves);
        for fold in [Fold::Left, Fold::Pairwise].into_iter().chain(halves) {
            let mut named = Vec::new();
            fold.for_each_step(count, |a, b| named.push((a, b)));
            if by_target(named) == by_target(steps.clone()) {
                return Ok(Some(fold).filter(|&fold| fold != Fold::Left));
            }
        }
        steps.extend((elements.len()..count).map(|absent| (0, absent)));
        let steps: Vec<_> = steps.into_iter().map(|(a, b)| (a as u8, b as u8)).collect();
        Ok(Some(Fold::Tree(Tree::from_steps(&steps))))
    }
}

/// `keys` with each choice of the keys that act on leftovers and on long runs.
fn variants(keys: Keys, layout: Layout, block_len: usize) -> Vec<Keys> {
    let mut all = vec![keys, Keys { tail: Some(Tail::Lanes), ..keys }];
    all.push(Keys { tail_at: Some(TailAt::Before), ..keys });
    if layout.unroll > 1 {
        all.extend(all.clone().into_iter().map(|keys| Keys { spare: Some(Spare::Tail), ..keys }));
    }
    if layout.width() > 1 {
        all.extend(all.clone().into_iter().map(|keys| Keys { short: Some(Short::Scalar), ..keys }));
    }
    let with_cascades = |keys: Keys| {
        let short_len = if keys.short.is_some() { block_len.min(layout.width() - 1) } else { 0 };
        let rounds = (block_len / layout.round()).max(short_len / layout.unroll);
        // A further level shows only once the one below it has been emptied.
        let levels = (rounds.max(1).ilog(16) as usize + 1).min(Keys::MAX_CASCADE);
        (1..=levels).map(move |levels| Keys { cascade: (levels > 1).then_some(levels), ..keys })
    };
    all.into_iter().flat_map(with_cascades).collect()
}
