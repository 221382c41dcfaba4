//! The tree above the blocks: `split`, `chunk` and `merge`. It depends on the length alone.

use core::marker::PhantomData;

use reduce_contract::{Merge, Order};

use crate::kernel::operation::Operation;

/// The keys that cut an input into blocks.
#[derive(Clone, Copy)]
pub struct Cuts {
    pub chunk: Option<u64>,
    pub merge: Merge,
    split: Option<u64>,
    lanes: u64,
}

/// The top of the tree for an input of some length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Node {
    /// The input is one block.
    Block,
    /// Two subtrees, the first of this length.
    Cut(u64),
    /// Chunks of this length, merged from the left.
    Chunks(u64),
}

/// An input, as the walk sees it.
pub trait Blocks {
    /// The value of a block, or of several.
    type Total: Copy;

    /// The total of the `len` terms from `start`, as one block.
    fn block(&self, start: usize, len: usize) -> Self::Total;
    /// Combines two totals.
    fn merge(a: Self::Total, b: Self::Total) -> Self::Total;

    /// Whether [`Blocks::four`] is faster than one subtree after the other.
    const HAS_FOUR: bool = false;
    /// The totals of four adjacent subtrees of `len` terms each. Needs `HAS_FOUR`.
    fn four(&self, _start: usize, _len: usize) -> [Self::Total; 4] {
        unreachable!("these blocks run one at a time")
    }
}

impl Cuts {
    pub const fn of(order: &Order) -> Self {
        let Order { chunk, merge, split, lanes, .. } = *order;
        Self { chunk, merge, split, lanes: lanes as u64 }
    }

    /// The length of the longest input that is one block.
    pub const fn longest_block(&self) -> u64 {
        match (self.chunk, self.split) {
            (Some(chunk), Some(split)) if split < chunk => split,
            (Some(len), _) | (None, Some(len)) => len,
            (None, None) => u64::MAX,
        }
    }

    /// The top of the tree for `len` elements.
    #[inline(always)]
    pub fn node(&self, len: u64) -> Node {
        match (self.chunk, self.split) {
            (Some(chunk), _) if len > chunk => match self.merge {
                Merge::Left => Node::Chunks(chunk),
                // Pairing from the bottom up completes the largest power of two of chunks first.
                Merge::Pairwise => {
                    let cut = chunk << (len.ilog2() - chunk.ilog2());
                    Node::Cut(if cut < len { cut } else { cut / 2 })
                }
            },
            (_, Some(split)) if len > split => Node::Cut((len / 2) & !(self.lanes - 1)),
            _ => Node::Block,
        }
    }

    /// The total of the `len` terms from `start`.
    #[inline(always)]
    pub fn total<B: Blocks>(&self, blocks: &B, start: usize, len: usize) -> B::Total {
        match self.node(len as u64) {
            Node::Block => blocks.block(start, len),
            Node::Cut(cut) => self.both_sides(blocks, start, cut as usize, len),
            Node::Chunks(chunk) => self.merge_left(blocks, start, chunk as usize, len),
        }
    }

    #[inline(never)]
    fn both_sides<B: Blocks>(&self, blocks: &B, start: usize, cut: usize, len: usize) -> B::Total {
        // Subtrees of equal length have equal trees, so they can run side by side.
        if const { B::HAS_FOUR }
            && len.is_multiple_of(4)
            && cut == len / 2
            && self.node(cut as u64) == Node::Cut(cut as u64 / 2)
        {
            let [a, b, c, d] = blocks.four(start, len / 4);
            return B::merge(B::merge(a, b), B::merge(c, d));
        }
        B::merge(self.total(blocks, start, cut), self.total(blocks, start + cut, len - cut))
    }

    #[inline(never)]
    fn merge_left<B: Blocks>(
        &self,
        blocks: &B,
        start: usize,
        chunk: usize,
        len: usize,
    ) -> B::Total {
        let mut merged = None;
        self.each_chunk(blocks, start, chunk, len, |total| {
            merged = Some(merged.map_or(total, |merged| B::merge(merged, total)));
        });
        merged.expect("an input longer than a chunk has chunks")
    }

    /// Hands `take` the total of each chunk of the `len` terms from `start`, in order.
    #[inline]
    pub fn each_chunk<B: Blocks>(
        &self,
        blocks: &B,
        mut start: usize,
        chunk: usize,
        len: usize,
        mut take: impl FnMut(B::Total),
    ) {
        let end = start + len;
        while const { B::HAS_FOUR } && (end - start) / 4 >= chunk {
            blocks.four(start, chunk).into_iter().for_each(&mut take);
            start += 4 * chunk;
        }
        while start < end {
            let len = chunk.min(end - start);
            take(self.total(blocks, start, len));
            start += len;
        }
    }
}

/// `N` inputs of one length.
pub struct SideBySide<O, F, const N: usize> {
    block: F,
    operation: PhantomData<O>,
}

impl<O: Operation, F: Fn(usize, usize) -> [O::Total; N], const N: usize> SideBySide<O, F, N> {
    /// `block(start, len)` gives the totals of a block of each.
    #[inline(always)]
    pub fn new(block: F) -> Self {
        Self { block, operation: PhantomData }
    }
}

impl<O: Operation, F: Fn(usize, usize) -> [O::Total; N], const N: usize> Blocks
    for SideBySide<O, F, N>
{
    type Total = [O::Total; N];

    #[inline]
    fn block(&self, start: usize, len: usize) -> Self::Total {
        (self.block)(start, len)
    }

    #[inline]
    fn merge(mut a: Self::Total, b: Self::Total) -> Self::Total {
        a.iter_mut().zip(b).for_each(|(a, b)| *a = O::merge(*a, b));
        a
    }
}
