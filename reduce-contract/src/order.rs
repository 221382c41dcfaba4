//! The order keys, with every default filled in.

/// The tree in which a reduction combines its terms. Each field is the key of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    /// Element `i` goes to lane `i % lanes`.
    pub lanes: usize,
    /// How lanes become one value.
    pub fold: Fold,
    /// How the elements after the last whole load are added.
    pub tail: Tail,
    /// Where the tail joins the lanes.
    pub tail_at: TailAt,
    /// The number of accumulators.
    pub unroll: usize,
    /// How accumulators become one.
    pub combine: Fold,
    /// How whole loads after the last round are added.
    pub spare: Spare,
    /// What one load is.
    pub load: Load,
    /// How a block shorter than one load is added.
    pub short: Short,
    /// Levels per accumulator.
    pub cascade: usize,
    /// The length above which an input is cut in two.
    pub split: Option<u64>,
    /// The size of the chunks that an input is cut into first.
    pub chunk: Option<u64>,
    /// How chunk results become one.
    pub merge: Merge,
}

impl Order {
    /// The order of `preset = "default"`, which has more or fewer `lanes` by the type of its elements.
    #[doc(hidden)]
    pub const fn default_with(lanes: usize) -> Self {
        Self {
            lanes,
            fold: Fold::Halves,
            tail: Tail::Lanes,
            tail_at: TailAt::After,
            unroll: 1,
            combine: Fold::Left,
            spare: Spare::Serial,
            load: Load::Single,
            short: Short::Tail,
            cascade: 1,
            split: None,
            chunk: Some(4096),
            merge: Merge::Pairwise,
        }
    }

    /// The number of elements in one load.
    pub const fn load_width(&self) -> usize {
        if matches!(self.load, Load::Single) { self.lanes } else { 2 * self.lanes }
    }
}

/// How several values become one: the keys `fold` and `combine`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "an order is a constant, so it cannot box")]
pub enum Fold {
    /// In index order.
    Left,
    /// Neighbours first. An odd last value passes up unchanged.
    Pairwise,
    /// The upper half onto the lower half.
    Halves,
    /// As written out.
    Tree(Tree),
}

/// A fold that is written out, such as `(0+2)+(1+3)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tree {
    steps: [(u8, u8); 255],
    len: usize,
}

impl Tree {
    /// The tree with these steps, for generated code, which has them from a checked tree.
    #[doc(hidden)]
    pub const fn from_steps(steps: &[(u8, u8)]) -> Self {
        let mut tree = Self { steps: [(0, 0); 255], len: steps.len() };
        tree.steps.split_at_mut(steps.len()).0.copy_from_slice(steps);
        tree
    }

    /// The additions in post-order. `(a, b)` means `value[a] = value[a] + value[b]`, so the last
    /// step's `a` holds the result. A tree of one leaf has no step.
    pub const fn steps(&self) -> &[(u8, u8)] {
        self.steps.split_at(self.len).0
    }
}

/// The key `tail`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// One by one, unfused.
    Serial,
    /// One by one, fused.
    Fma,
    /// Whole groups of this size unfused, and the rest fused.
    FmaAfterGroups(usize),
    /// Into their own lanes before the fold, fused as the main loop is.
    Lanes,
}

/// The key `tail_at`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TailAt {
    /// The tail continues from the folded value.
    After,
    /// The tail is summed alone and added to lane 0 before the fold.
    Before,
}

/// The key `spare`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spare {
    /// Into accumulator 0, unfused.
    Serial,
    /// Into accumulator 0, fused.
    Fma,
    /// Left to the tail.
    Tail,
}

/// The key `load`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
    /// `lanes` elements.
    Single,
    /// Twice as many, the halves accumulated in turn.
    Pair,
    /// Twice as many, the halves added to each other first.
    PairSum,
}

/// The key `short`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Short {
    /// The block is all tail.
    Tail,
    /// The same order with one lane and single loads, unfused.
    Scalar,
}

/// The key `merge`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// In index order.
    Left,
    /// Neighbours first. An odd last value passes up unchanged.
    Pairwise,
}
