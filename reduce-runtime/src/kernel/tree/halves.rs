//! A fold of halves, depth first, for kernels whose vectors hold several results.
//!
//! They take one leaf after the other, in the order in which the fold needs them: 0, 4, 2, 6, 1, 5,
//! 3, 7 for eight. Each is joined as early as it can be, so that few wait.

use super::shape::Shape;
use crate::kernel::operation::Step;
use crate::simd::array::Count;

/// There are at most 256 lanes. Few CPUs have instructions for both of these.
const REVERSED_AND_ONES: &[(u8, u8); 256] = &{
    let (mut table, mut turn) = ([(0, 0); 256], 0);
    while turn < 256 {
        table[turn] = ((turn as u8).reverse_bits(), turn.count_ones() as u8);
        turn += 1;
    }
    table
};

/// `index` with its bits reversed, among `count`, which is a power of two.
#[inline(always)]
pub fn reversed(index: usize, count: usize) -> usize {
    usize::from(REVERSED_AND_ONES[index % 256].0) * count / 256
}

/// The leaves of one block. Leaf `i` takes the units `i`, `i + count`, and so on.
#[derive(Clone, Copy)]
pub struct Leaves {
    pub count: usize,
    /// How a leaf takes a unit.
    pub step: Step,
}

/// A leaf, when its turn has come.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub index: usize,
    /// The values that wait, and how many of the last ones this leaf is joined with.
    pub waiting: usize,
    pub joins: usize,
}

impl Leaves {
    /// For `len` terms in units of `span` lanes. Needs [`Shape::HALVES`].
    #[inline(always)]
    pub fn new<K: Shape>(len: usize, span: usize) -> Self {
        if len >= K::Lanes::N {
            return Self { count: K::Lanes::N / span, step: Step::Main };
        }
        // No lane has two terms, so empty lanes are left out, and a leaf makes the first join itself.
        // A lane's first product is rounded once, fused or not.
        Self { count: len.div_ceil(span).next_power_of_two().div_ceil(2), step: Step::Unfused }
    }

    /// Turns count in binary, and each carry is a join.
    #[inline(always)]
    pub fn at(self, turn: usize) -> Leaf {
        let (index, (_, ones)) = (reversed(turn, self.count), REVERSED_AND_ONES[turn % 256]);
        Leaf { index, waiting: ones.into(), joins: turn.trailing_ones() as usize }
    }
}
