//! The tree above the blocks: `split`, `chunk` and `merge`. It depends on the length alone.

use reduce_contract::Merge;

use super::shape::Shape;
use super::source::Subtree;
use crate::simd::array::Count;
use crate::simd::hints::cold_path;
use crate::simd::isa::Isa;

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

/// The top of the tree for `len` elements.
#[inline(always)]
pub fn node<K: Shape>(len: u64) -> Node {
    if let Some(chunk) = const { K::ORDER.chunk }
        && len > chunk
    {
        return match const { K::ORDER.merge } {
            Merge::Left => Node::Chunks(chunk),
            // Pairing from the bottom up completes the largest power of two of chunks first.
            Merge::Pairwise => Node::Cut(chunk << ((len - 1) / chunk).ilog2()),
        };
    }
    match const { K::ORDER.split } {
        Some(split) if len > split => Node::Cut(len / 2 - len / 2 % K::Lanes::N as u64),
        _ => Node::Block,
    }
}

const fn has_cuts<K: Shape>() -> bool {
    K::ORDER.chunk.is_some() || K::ORDER.split.is_some()
}

/// The total of `terms`.
#[inline(always)]
pub fn total<K: Shape, S: Subtree>(terms: S) -> S::Total {
    if const { has_cuts::<K>() } && node::<K>(terms.count() as u64) != Node::Block {
        return above_blocks::<K, S>(terms);
    }
    block::<K, S>(terms)
}

/// [`total`] for a caller that has enabled the instruction set, with no call for a single block.
#[inline(always)]
pub fn total_inline<K: Shape, S: Subtree>(terms: S) -> S::Total {
    if const { has_cuts::<K>() } && node::<K>(terms.count() as u64) != Node::Block {
        return above_blocks::<K, S>(terms);
    }
    terms.block::<K>()
}

#[inline(always)]
fn above_blocks<K: Shape, S: Subtree>(terms: S) -> S::Total {
    cold_path();
    // Lending a copy leaves the original in registers, for the path of a single block.
    let copy = terms.slice(0, terms.count());
    subtree::<K, S>(&copy, 0, terms.count())
}

/// The total of `len` terms from `start`, which are more than a block.
#[inline(never)]
fn subtree<K: Shape, S: Subtree>(terms: &S, start: usize, len: usize) -> S::Total {
    match node::<K>(len as u64) {
        Node::Chunks(chunk)
            if const { matches!((K::ORDER.chunk, K::ORDER.merge), (Some(_), Merge::Left)) } =>
        {
            merge_left::<K, S>(terms.slice(start, len), chunk as usize)
        }
        Node::Cut(cut) => {
            // Subtrees of equal length have equal trees, so they can run side by side.
            if len.is_multiple_of(4)
                && cut == len as u64 / 2
                && node::<K>(cut) == Node::Cut(cut / 2)
                && let Some([a, b, c, d]) = terms.slice(start, len).four::<K>(len / 4, len / 4)
            {
                return S::merge(S::merge(a, b), S::merge(c, d));
            }
            let cut = cut as usize;
            let first = branch::<K, S>(terms, start, cut);
            S::merge(first, branch::<K, S>(terms, start + cut, len - cut))
        }
        _ => unreachable!("a single block has no tree above it"),
    }
}

#[inline(always)]
fn branch<K: Shape, S: Subtree>(terms: &S, start: usize, len: usize) -> S::Total {
    match node::<K>(len as u64) {
        Node::Block => block::<K, S>(terms.slice(start, len)),
        _ => subtree::<K, S>(terms, start, len),
    }
}

#[inline(always)]
fn block<K: Shape, S: Subtree>(terms: S) -> S::Total {
    terms.isa().enter(
        #[inline(always)]
        move || terms.block::<K>(),
    )
}

fn merge_left<K: Shape, S: Subtree>(terms: S, chunk: usize) -> S::Total {
    let mut merged = total::<K, S>(terms.slice(0, chunk));
    let mut rest = terms.skip(chunk);
    let mut totals = [S::Total::default(); 64];
    while rest.count() > 0 {
        let count = rest.count().div_ceil(chunk).min(totals.len());
        chunk_totals::<K, S>(rest, chunk, &mut totals[..count]);
        merged = totals[..count].iter().copied().fold(merged, S::merge);
        rest = rest.skip(rest.count().min(count.saturating_mul(chunk)));
    }
    merged
}

/// Fills `totals` with those of the first chunks of `terms`.
pub fn chunk_totals<K: Shape, S: Subtree>(terms: S, chunk: usize, totals: &mut [S::Total]) {
    let quarter = totals.len().min(terms.count() / chunk) / 4;
    let mut done = 0;
    for i in 0..quarter {
        // Trimming to the same length each time gets the same answer from `four` each time.
        let rest = terms.slice(i * chunk, terms.count() - (quarter - 1) * chunk);
        let Some(four) = rest.four::<K>(quarter * chunk, chunk) else { break };
        for (part, total) in four.into_iter().enumerate() {
            totals[part * quarter + i] = total;
        }
        done = 4 * quarter;
    }
    for (i, slot) in totals.iter_mut().enumerate().skip(done) {
        let rest = terms.skip(i * chunk);
        *slot = total::<K, S>(rest.slice(0, rest.count().min(chunk)));
    }
}
