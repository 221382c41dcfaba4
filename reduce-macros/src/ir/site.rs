//! The places in a body that reduce floats, or may.

use std::ops::Range;

use reduce_contract::Operation;
use syn::Member;

use super::{Frame, NodeId, Op, Ty};

/// One chain or loop, with the reductions that it computes.
pub struct Site {
    pub node: NodeId,
    /// Its first node. A variable that is declared later is its own.
    pub first: NodeId,
    pub form: Form,
    pub chain: Chain,
    pub reductions: Vec<Reduction>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// `.sum()` or `.product()`, or with `is_nonempty`, `.reduce()`.
    End {
        receiver: NodeId,
        is_nonempty: bool,
    },
    Fold {
        receiver: NodeId,
        start: NodeId,
    },
    /// A loop, or a call such as `for_each`. It `is_held` if it can be left in a way that skips
    /// the code after it, while its running values live on.
    Loop {
        is_held: bool,
    },
}

/// What is known of an iterator.
#[derive(Clone, Default)]
pub struct Chain {
    /// The value that it yields.
    pub item: NodeId,
    /// The slices that it may read.
    pub inputs: Vec<Input>,
    /// The items that come from outside its closures.
    pub roots: Vec<NodeId>,
    /// The code that runs for each item.
    pub repeated: Vec<Range<NodeId>>,
    /// The frames of its closures.
    pub closures: Vec<usize>,
    /// The tests of its `filter`s.
    pub filters: Vec<NodeId>,
    /// The first other step that is not one item in, one item out.
    pub irregular: Option<NodeId>,
    /// Whether the number of its items is known before it starts.
    pub is_counted: bool,
    /// Whether its spelling shows an `Iterator`.
    pub is_iterator: bool,
    pub is_parallel: bool,
    /// Whether a function of it is neither a closure literal nor a path, and so may have state.
    pub has_state: bool,
    /// The receiver of its last run of `map`s.
    pub last_maps: Option<NodeId>,
    /// From each call of `map`, which may be another type's, to the adaptor that ends its items.
    pub maps: Vec<Range<NodeId>>,
    /// Its calls of `zip` as a function.
    pub zips: Vec<NodeId>,
    /// The `Zip` of `ndarray` that it is.
    pub array_zip: Option<NodeId>,
}

#[derive(Clone)]
pub struct Input {
    /// The container, or the range.
    pub source: NodeId,
    pub access: Access,
    /// The nodes that are its current element.
    pub items: Vec<NodeId>,
    /// Those from the counter to the index of the first item.
    pub shifts: Vec<Shift>,
}

/// An addition, a subtraction or a multiplication on the way from the counter to an index.
#[derive(Clone)]
pub struct Shift {
    pub node: NodeId,
    pub op: Op,
    /// The operand that the counter moves.
    pub moving: NodeId,
    /// The other, which is a factor in a multiplication.
    pub offset: NodeId,
}

impl Shift {
    /// Whether it subtracts what moves. Nodes are numbered from the left.
    pub fn reverses(&self) -> bool {
        self.op == Op::Sub && self.offset < self.moving
    }
}

/// How a chain reads an input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    /// This call of `iter` or `iter_mut`.
    Borrowed(NodeId),
    /// This call of `into_iter`, or else the argument of `zip`, or the head of a `for`.
    Owned(Option<NodeId>),
    /// `par_iter` and its `zip`, or an operand of ndarray's `Zip`.
    Viewed,
    /// The receiver of a `sum` or a `fold` that is no iterator.
    Receiver,
    /// The range that a loop counts through.
    Counted,
    /// The counter of `enumerate`, which is its own source.
    Enumerated,
    /// A slice that the counter indexes.
    Indexed,
    /// A first slice with any other index. It only chooses a preset's keys.
    Keys,
}

pub struct Reduction {
    pub operation: Operation,
    /// The type of the result, or of what an `Option` or `Result` holds.
    pub ty: Ty,
    /// Whether the result may be an `Option` or a `Result`.
    pub may_be_wrapped: bool,
    /// The running value of a loop.
    pub running: Option<NodeId>,
    /// Where the running value lies within that of a fold.
    pub fields: Vec<Member>,
    /// Whether the last of those is an index into an array.
    pub is_in_array: bool,
    /// What the running value starts as, if that is written.
    pub start: Option<NodeId>,
    /// Whether its start is known to be no term.
    pub has_neutral_start: bool,
    pub updates: Vec<Update>,
    /// The terms of the chain, or of all updates.
    pub terms: Vec<Term>,
}

/// `s += x`, `s = s.max(x)`, `if x > s { s = x }`, or the `s + x` that a fold's closure yields.
#[derive(Clone)]
pub struct Update {
    pub node: NodeId,
    pub operation: Operation,
    /// The uses of the running value.
    pub places: Vec<NodeId>,
    /// The nodes between `node` and the terms.
    pub joints: Vec<NodeId>,
    pub terms: Vec<Term>,
    /// If it picks by a comparison, the copy of the term in its branch.
    pub picked: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub node: NodeId,
    /// The other factor in `s = a.mul_add(b, s)`.
    pub factor: Option<NodeId>,
    pub is_negated: bool,
}

impl Input {
    /// The node whose value is its iterator, or becomes that.
    pub fn iterator(&self) -> NodeId {
        match self.access {
            Access::Borrowed(call) | Access::Owned(Some(call)) => call,
            _ => self.source,
        }
    }

    /// Whether its index has a factor.
    pub fn has_stride(&self) -> bool {
        self.shifts.iter().any(|shift| shift.op == Op::Mul)
    }

    /// How often its index changes its direction on the way from the counter.
    pub fn reversals(&self) -> usize {
        self.shifts.iter().filter(|shift| shift.reverses()).count()
    }

    /// Whether its iterator can be taken ahead of its view.
    pub fn can_take(&self) -> bool {
        matches!(self.access, Access::Borrowed(_) | Access::Owned(None))
    }
}

impl Access {
    pub fn is_counter(self) -> bool {
        matches!(self, Self::Counted | Self::Enumerated)
    }

    /// Whether it yields elements, as opposed to an index or what that selects.
    pub fn is_iterated(self) -> bool {
        !self.is_counter() && !matches!(self, Self::Indexed | Self::Keys)
    }

    /// Whether the input becomes a standard iterator.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Borrowed(_) | Self::Owned(_))
    }
}

impl Form {
    /// The iterator that a chain ends.
    pub fn receiver(self) -> Option<NodeId> {
        match self {
            Self::End { receiver, .. } | Self::Fold { receiver, .. } => Some(receiver),
            Self::Loop { .. } => None,
        }
    }
}

impl Reduction {
    /// A reduction with no running value.
    pub fn new(operation: Operation, ty: Ty, terms: Vec<Term>) -> Self {
        Self {
            operation,
            ty,
            may_be_wrapped: false,
            running: None,
            fields: Vec::new(),
            is_in_array: false,
            start: None,
            has_neutral_start: true,
            updates: Vec::new(),
            terms,
        }
    }

    /// Whether it is a `min` or a `max` by comparison. That keeps the bits of the plain code.
    pub fn is_pick(&self) -> bool {
        self.updates.iter().any(|update| update.picked.is_some())
    }
}

impl Update {
    /// An update with no running value or term yet.
    pub fn new(node: NodeId, operation: Operation) -> Self {
        let (places, joints, terms) = Default::default();
        Self { node, operation, places, joints, terms, picked: None }
    }

    /// Whether one reduction can have both.
    pub fn goes_with(&self, other: &Self) -> bool {
        self.operation == other.operation && self.picked.is_some() == other.picked.is_some()
    }
}

impl Term {
    pub fn new(node: NodeId) -> Self {
        Self { node, factor: None, is_negated: false }
    }

    pub fn nodes(self) -> impl Iterator<Item = NodeId> {
        [self.node].into_iter().chain(self.factor)
    }
}

impl Chain {
    /// An iterator that yields `item`.
    pub fn new(item: NodeId) -> Self {
        Self { item, roots: vec![item], is_counted: true, ..Self::default() }
    }

    /// Has the frame `at` run for each item.
    pub fn add_frame(&mut self, at: usize, frame: &Frame) {
        self.closures.push(at);
        self.repeated.push(frame.nodes.clone());
    }

    /// The nodes that run for each item.
    pub fn repeated(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.repeated.iter().cloned().flatten()
    }

    /// Whether `node` runs for each item.
    pub fn repeats(&self, node: NodeId) -> bool {
        self.repeated.iter().any(|code| code.contains(&node))
    }

    /// The input that counts its rounds.
    pub fn counter(&self) -> Option<&Input> {
        self.inputs.iter().find(|input| input.access.is_counter())
    }

    /// The inputs that are no counter. The elements of the first choose a preset's keys.
    pub fn slices(&self) -> impl Iterator<Item = &Input> {
        self.inputs.iter().filter(|input| !input.access.is_counter())
    }

    /// Whether each of its steps is one item in, one item out.
    pub fn is_one_to_one(&self) -> bool {
        self.irregular.is_none() && self.filters.is_empty()
    }

    /// Whether it reads plain iterators side by side, and maps each item.
    pub fn is_elementwise(&self) -> bool {
        self.is_one_to_one()
            && !self.has_state
            && !self.inputs.is_empty()
            && self.inputs.iter().all(|input| input.access.is_plain())
    }
}

impl Site {
    pub fn updates(&self) -> impl Iterator<Item = &Update> {
        self.reductions.iter().flat_map(|reduction| &reduction.updates)
    }

    pub fn terms(&self) -> impl Iterator<Item = Term> {
        self.reductions.iter().flat_map(|reduction| reduction.terms.iter().copied())
    }

    /// Whether each result is of a written type, and has no start among its terms.
    pub fn has_plain_results(&self) -> bool {
        self.reductions.iter().all(|own| own.ty.is_certain_float() && own.has_neutral_start)
    }

    pub fn has_pick(&self) -> bool {
        self.reductions.iter().any(Reduction::is_pick)
    }

    /// Whether all its results are those of the plain code, so that any caller can just run it.
    pub fn only_picks(&self) -> bool {
        self.reductions.iter().all(Reduction::is_pick)
    }

    pub fn is_end(&self) -> bool {
        matches!(self.form, Form::End { .. })
    }

    pub fn is_nonempty(&self) -> bool {
        matches!(self.form, Form::End { is_nonempty: true, .. })
    }

    /// The start value of a fold.
    pub fn start(&self) -> Option<NodeId> {
        if let Form::Fold { start, .. } = self.form { Some(start) } else { None }
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.form, Form::Loop { .. })
    }
}
