//! Suggests how the box cuts its input into blocks: the keys `chunk`, `merge` and `split`.

use rand::Rng as _;
use reduce_contract::{Keys, Merge};

use super::Search;
use crate::Error;

/// One way to cut the input.
pub(super) struct Cuts {
    /// The keys so far. With `split` they include `lanes`, which decides where it cuts.
    pub keys: Keys,
    /// The longest input that is one block.
    pub block_len: usize,
}

/// Every value of `lanes`.
pub(super) fn lane_counts() -> impl Iterator<Item = usize> {
    (0..=Keys::MAX_WIDTH.ilog2()).map(|bits| 1 << bits)
}

impl Search<'_, '_> {
    /// The ways of cutting that the top of the tree allows, the simplest first.
    pub(super) fn cuts(&mut self, base: Keys) -> Result<Vec<Cuts>, Error> {
        (self.options.progress)("probing for chunks");
        let max_len = self.options.max_len;
        let mut chunked = vec![Cuts { keys: base, block_len: max_len }];
        for (chunk, merge) in self.chunks()? {
            let merge = (merge != Merge::Left).then_some(merge);
            let keys = Keys { chunk: Some(chunk as u64), merge, ..base };
            chunked.push(Cuts { keys, block_len: chunk });
        }
        let mut all = Vec::new();
        for cuts in chunked {
            let splits = self.splits(cuts.block_len)?.into_iter().map(|(lanes, split)| Cuts {
                keys: Keys { lanes: Some(lanes), split: Some(split as u64), ..cuts.keys },
                block_len: split,
            });
            let splits: Vec<_> = splits.collect();
            all.push(cuts);
            all.extend(splits);
        }
        Ok(all)
    }

    fn chunks(&mut self) -> Result<Vec<(usize, Merge)>, Error> {
        let max_len = self.options.max_len;
        let root = self.root_cut(max_len)?;
        // Merged from the left, the root adds the last chunk, and the node below it a whole one.
        // Merged pairwise, the root's left operand is a power of two of chunks.
        let left = (root - self.root_cut(root)?, Merge::Left);
        let halvings = (0..=root.trailing_zeros()).rev().map(|n| (root >> n, Merge::Pairwise));
        let mut chunks = Vec::new();
        for (chunk, merge) in [left].into_iter().chain(halvings).filter(|&(chunk, _)| chunk > 0) {
            let third = if merge == Merge::Left { 3 } else { 2 };
            let expected =
                [(chunk + 1, 1), (chunk + chunk / 2 + 1, 1), (2 * chunk, 1), (4 * chunk, third)];
            let mut holds = true;
            for (len, chunks_left) in expected.into_iter().filter(|&(len, _)| len <= max_len) {
                holds = holds && self.is_cut(len, chunks_left * chunk)?;
            }
            // A multiple of a pairwise chunk passes too, so a few of the smallest are enough.
            if holds && chunks.len() < 5 {
                chunks.push((chunk, merge));
            }
        }
        Ok(chunks)
    }

    /// Values of `lanes` and `split` under which an input of `len` elements is cut as the box does.
    fn splits(&mut self, len: usize) -> Result<Vec<(usize, usize)>, Error> {
        // A long input is slow to probe, and every `lanes` cuts a round number alike. Half of this
        // length is one short of a multiple of each.
        let len = if len > 1 << 14 { (len - len / 16) | (2 * Keys::MAX_WIDTH - 1) } else { len };
        (self.options.progress)(&format!("probing for splits up to length {len}"));
        let mut splits = Vec::new();
        for lanes in lane_counts().filter(|lanes| 2 * lanes < len) {
            let mut is_split = |from: usize| {
                // A block can look split by chance, but hardly at all of these lengths.
                for len in
                    [0, 1, 2, lanes, 2 * lanes + 1, from / 3].map(|more| len.min(from + more))
                {
                    if !self.is_cut(len, len / 2 / lanes * lanes)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            };
            let first = first_true(2 * lanes + 1, len + 1, &mut is_split)?;
            splits.extend((first..=len).take(2).map(|first| (lanes, first - 1)));
        }
        // Too few lanes can explain the longest inputs by chance, but not the shorter ones.
        splits.sort_by_key(|&(_, split)| split);
        splits.truncate(6);
        Ok(splits)
    }

    /// Where the root parts the input, if it parts it into two runs.
    fn root_cut(&mut self, len: usize) -> Result<usize, Error> {
        if len < 2 {
            return Ok(0);
        }
        first_true(1, len - 1, |element| Ok(!self.meet_first(len, [0, element, len - 1])?))
    }

    /// Whether the root seems to add the first `cut` elements to the rest.
    fn is_cut(&mut self, len: usize, cut: usize) -> Result<bool, Error> {
        if !self.can_probe(len) {
            return Ok(true);
        }
        let last = len - 1;
        let mut triplets =
            vec![[0, cut - 1, cut], [cut, last, cut - 1], [0, cut - 1, last], [cut, last, 0]];
        for _ in 0..3 {
            let [a, b] = [(); 2].map(|()| self.rng.random_range(0..cut));
            let [c, d] = [(); 2].map(|()| self.rng.random_range(cut..len));
            triplets.extend([[a, b, c], [c, d, a]]);
        }
        for triplet in triplets.into_iter().filter(|[a, b, _]| a != b) {
            if !self.meet_first(len, triplet)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The first number in `low..high` from which `holds` stays true, or `high`.
fn first_true(
    mut low: usize,
    mut high: usize,
    mut holds: impl FnMut(usize) -> Result<bool, Error>,
) -> Result<usize, Error> {
    if low < high && !holds(high - 1)? {
        return Ok(high);
    }
    while low < high {
        // Long inputs are slow, so a wide range is halved on a logarithmic scale.
        let middle = if high > 4 * low { (low * high).isqrt() } else { low.midpoint(high) };
        if holds(middle)? {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    Ok(low)
}
