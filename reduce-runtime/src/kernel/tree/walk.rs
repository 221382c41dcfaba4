//! The tree above the blocks: `split`, `chunk` and `merge`. It depends on the length alone.

use core::marker::PhantomData;

use reduce_contract::{Load, Merge, Order};

use crate::kernel::operation::Operation;
use crate::simd::array::count;

/// The most terms whose quarters run side by side. In AMD's L1, addresses a multiple of 256 MiB apart
/// evict each other, as two quarters of 2^26 `f64` would.
const LONGEST_FOUR: usize = 1 << 24;

/// The keys that cut an input into blocks.
#[derive(Clone, Copy)]
pub struct Cuts {
    pub chunk: Option<u64>,
    pub merge: Merge,
    /// The length of the longest input that is one block.
    pub longest_block: u64,
    pub lanes: u64,
    /// Whether `split` cuts between rounds, as [`super::quartets`] needs.
    pub has_quartets: bool,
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
    /// The total of the `len` terms from `start`, with that first `cut`, if there is a faster way than the walk.
    #[inline(always)]
    fn shortcut(&self, _start: usize, _len: usize, _cut: u64) -> Option<Self::Total> {
        None
    }
    /// The most terms that four subtrees should span.
    fn longest_four(&self) -> usize {
        usize::MAX
    }
}

impl Cuts {
    pub const fn of(order: &Order) -> Self {
        let Order { chunk, merge, split, lanes, .. } = *order;
        let longest_block = match (chunk, split) {
            (Some(chunk), Some(split)) if split < chunk => split,
            (Some(len), _) | (None, Some(len)) => len,
            (None, None) => u64::MAX,
        };
        let has_quartets = matches!(
            order,
            Order { split: Some(_), load: Load::Single, unroll: 1, cascade: 1, .. }
        );
        Self { chunk, merge, longest_block, lanes: lanes as u64, has_quartets }
    }

    /// Whether there are chunks, and `split` cuts none of them.
    pub const fn has_chunks_of_one_block(&self) -> bool {
        matches!(self.chunk, Some(len) if len == self.longest_block)
    }

    /// The top of the tree for `len` elements.
    #[inline(always)]
    pub fn node(&self, len: u64) -> Node {
        match self.chunk {
            _ if len <= self.longest_block => Node::Block,
            Some(chunk) if len > chunk => match self.merge {
                Merge::Left => Node::Chunks(chunk),
                // Pairing from the bottom up completes the largest power of two of chunks first.
                Merge::Pairwise => {
                    let cut = chunk << (len.ilog2() - chunk.ilog2());
                    Node::Cut(if cut < len { cut } else { cut / 2 })
                }
            },
            _ => Node::Cut((len / 2) & !(self.lanes - 1)),
        }
    }

    /// Whether `len` terms with that `cut` have quarters of one length. Those have equal trees, so
    /// they can run side by side.
    #[inline(always)]
    pub fn has_equal_quarters(&self, len: usize, cut: u64) -> bool {
        len.is_multiple_of(4) && cut == len as u64 / 2 && self.node(cut) == Node::Cut(cut / 2)
    }

    /// The total of the `len` terms from `start`.
    #[inline(never)]
    pub fn total<B: Blocks>(&self, blocks: &B, start: usize, len: usize) -> B::Total {
        match self.node(len as u64) {
            Node::Block => blocks.block(start, len),
            Node::Cut(cut) => {
                if let Some(total) = blocks.shortcut(start, len, cut) {
                    return total;
                }
                if const { B::HAS_FOUR }
                    && self.has_equal_quarters(len, cut)
                    && len <= LONGEST_FOUR.min(blocks.longest_four())
                {
                    let [a, b, c, d] = blocks.four(start, len / 4);
                    return B::merge(B::merge(a, b), B::merge(c, d));
                }
                let cut = cut as usize;
                B::merge(self.side(blocks, start, cut), self.side(blocks, start + cut, len - cut))
            }
            Node::Chunks(chunk) => {
                let (chunk, end) = (chunk as usize, start + len);
                let (mut merged, mut at) = (self.total(blocks, start, chunk), start + chunk);
                while const { B::HAS_FOUR } && (end - at).min(blocks.longest_four()) / 4 >= chunk {
                    let [a, b, c, d] = blocks.four(at, chunk);
                    merged = B::merge(B::merge(B::merge(B::merge(merged, a), b), c), d);
                    at += 4 * chunk;
                }
                while at < end {
                    let len = chunk.min(end - at);
                    (merged, at) = (B::merge(merged, self.total(blocks, at, len)), at + len);
                }
                merged
            }
        }
    }

    /// [`Cuts::total`], with one call less for a block.
    #[inline(always)]
    fn side<B: Blocks>(&self, blocks: &B, start: usize, len: usize) -> B::Total {
        if len as u64 <= self.longest_block {
            blocks.block(start, len)
        } else {
            self.total(blocks, start, len)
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
        count!(i in 0..N => a[i] = O::merge(a[i], b[i]));
        a
    }
}
