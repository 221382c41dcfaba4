//! The order keys as a type.

use core::marker::PhantomData;

use reduce_contract::{Fold, Load, Order, Short, Tail};

use super::walk::Cuts;
use crate::kernel::operation::Step;
use crate::simd::array::{Count, Len, PowerOfTwo};

/// An order, with its counts as types. The macro writes one for each pass, but for [`DefaultOrder`].
pub trait Shape {
    /// The order.
    const ORDER: Order;
    /// `lanes`
    type Lanes: PowerOfTwo;
    /// `unroll`
    type Unroll: Count;
    /// `cascade`
    type Cascade: Count;
    /// The elements in a round.
    type Round: Count;

    /// The keys above a block.
    const CUTS: Cuts = Cuts::of(&Self::ORDER);
    /// The elements in a load.
    const LOAD: usize =
        Self::Lanes::N * if matches!(Self::ORDER.load, Load::Single) { 1 } else { 2 };
    /// How a lane takes a term.
    const STEP: Step = Step::Main;
    /// Whether it stands for a cascade whose higher levels stay empty.
    const HAS_EMPTY_LEVELS: bool = false;
    /// Whether a block has the same bits with its lanes rotated. Every term goes to a lane in the
    /// same way, and halving pairs the same lanes wherever the circle starts.
    const ROTATES: bool = matches!(
        Self::ORDER,
        Order {
            fold: Fold::Halves,
            tail: Tail::Lanes,
            load: Load::Single,
            unroll: 1,
            cascade: 1,
            ..
        }
    );
    /// Whether a block is nothing but its lanes, each with its own terms, in a fold of halves. That
    /// is the default order, and kernels for short inputs and columns know it.
    const HALVES: bool = Self::ROTATES && matches!(Self::ORDER.short, Short::Tail);
    /// The most lanes of a vector that one result can use. A single lane still wants a vector
    /// backend, for its fused multiply-add.
    const WIDTH: usize = if Self::Lanes::N > 1 { Self::Lanes::N } else { 2 };
    /// Whether one block has too few accumulators to hide the latency of its additions.
    const NARROW: bool = Self::Lanes::N.div_ceil(8) * Self::Unroll::N <= 2;
}

/// The default order with `L` lanes. As one type for all functions, it lets them share the kernels
/// that have no term of their own, such as those of the general route.
pub struct DefaultOrder<L>(PhantomData<L>);

impl<L: PowerOfTwo> Shape for DefaultOrder<L> {
    const ORDER: Order = Order::default_with(L::N);
    type Lanes = L;
    type Unroll = Len<1>;
    type Cascade = Len<1>;
    type Round = L;
}
