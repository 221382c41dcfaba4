//! Whether the rounds of a loop write to one place or to several. This chooses only a warning.

use std::collections::BTreeSet;

use reduce_contract::Operation;
use syn::Expr;

use super::Reader;
use super::loops::GUARDING;
use crate::ir::{Frame, Kind, NodeId, Op, Place, Ty, Variable, VariableId};

/// Methods that give another place at each call.
const ADVANCING: &str = "next next_back pop";
/// Methods whose result is a place in an array, though it is no reference.
const VIEWING: &str = "column_mut index_axis_mut row_mut";
/// Methods that pass on what a `Result` holds.
const UNWRAPPING: &str = "expect map_err unwrap unwrap_or_else";

impl Reader<'_> {
    /// Whether `node` is the same array as `target`, at another index.
    pub(super) fn is_neighbour(&self, node: NodeId, target: NodeId) -> bool {
        let body = &self.body;
        let (&Kind::Index(array, at), &Kind::Index(own, own_at)) =
            (&body[node].kind, &body[target].kind)
        else {
            return false;
        };
        // With a stride, as in `2 * i + 1`, the two may belong to one round.
        let multiplies = |kind: &Kind<'_>| matches!(kind, Kind::Operation(Op::Mul, ..));
        let counts = |index| {
            body[node].context.frame.is_some_and(|own| self.counts_with(index, own))
                && !body.kinds(body.code(index)).any(multiplies)
        };
        body[array].expr == body[own].expr
            && body[at].expr != body[own_at].expr
            && counts(at)
            && counts(own_at)
    }

    /// Whether each of `elements` has the index `i`, `i + 1` or the like, where `i` goes up by one.
    pub(super) fn are_near_counter(&self, elements: [NodeId; 2]) -> bool {
        let body = &self.body;
        elements.iter().filter_map(|&own| body[own].kind.operands().pop()).all(|index| {
            let is_name = |kind: &&Kind<'_>| matches!(kind, Kind::Variable(_) | Kind::Global);
            body.kinds(body.code(index)).filter(is_name).count() == 1
                && !self.shifting_loops(index).is_empty()
        })
    }

    /// Whether `node` uses a variable that its own loop or closure declares.
    pub(super) fn uses_round(&self, node: NodeId) -> bool {
        let (body, frame) = (&self.body, self.body[node].context.frame);
        frame.is_some()
            && body.uses(body.code(node)).any(|own| body.variables[own.1].context.frame == frame)
    }

    /// Whether `node` is another place, or another value, in each round of `frame`.
    pub(super) fn moves_with(&self, node: NodeId, frame: usize) -> bool {
        match &self.body[node].kind {
            &Kind::Variable(id) => self.variable_moves_with(id, frame),
            Kind::Call(_) if self.body.calls(node, ADVANCING) => true,
            _ if self.body.place(node).is_some_and(|own| self.is_reset(&own, frame)) => true,
            kind @ (Kind::Reference(_)
            | Kind::Deref(_)
            | Kind::Field(..)
            | Kind::Index(..)
            | Kind::Call(_)) => self.entry_moves_with(&kind.operands(), frame),
            _ => false,
        }
    }

    /// The same, for the place that a base and its indices or keys name.
    pub(super) fn entry_moves_with(&self, entry: &[NodeId], frame: usize) -> bool {
        entry.split_first().is_some_and(|(&base, indices)| {
            self.moves_with(base, frame)
                || indices.iter().any(|&index| self.counts_with(index, frame))
        })
    }

    fn variable_moves_with(&self, id: VariableId, frame: usize) -> bool {
        let (body, variable) = (&self.body, &self.body.variables[id]);
        if variable.declared <= body.frames[frame].nodes.start {
            return self.is_reset(&Place::of(id), frame);
        }
        if let Some(doubted) = variable.doubted {
            return self.variable_moves_with(doubted, frame);
        }
        if let Some(call) = variable.origin.and_then(|origin| self.guarding_call(origin)) {
            return self.moves_with(call, frame);
        }
        let origin = variable.origin.map(|origin| body.resolve(origin, variable.declared));
        let is_view = origin.is_some_and(|origin| body.calls(origin, VIEWING));
        if variable.is_mutable && !matches!(variable.ty, Ty::Mut(_)) && !is_view {
            return true;
        }
        // A reference moves if the places that it may be taken from do.
        let borrows = origin.map(|own| self.borrows(own, variable.declared)).unwrap_or_default();
        if !borrows.is_empty() {
            return borrows.into_iter().all(|borrow| self.moves_with(borrow, frame));
        }
        if variable.context.frame == Some(frame) {
            return true;
        }
        // An item of an inner loop moves if what that loop takes it from does.
        let inner = variable.context.frame.map(|own| &body.frames[own]);
        let head = inner.and_then(|own| Some(body[own.owner?].first..own.nodes.start));
        let zip = inner.and_then(|own| own.owner).filter(|&own| body.calls(own, "zip_mut_with"));
        let source = origin.and_then(|item| self.input_of(item)).map(|own| own.source);
        let source = source.or(zip.map(|call| body[call].kind.operands()[0]));
        let is_chosen = |&own: &NodeId| match body[own].kind {
            Kind::Index(_, at) => self.ty(at).yielded().is_none(),
            _ => body.calls(own, VIEWING),
        };
        if let Some(row) = source.filter(is_chosen) {
            return self.moves_with(row, frame);
        }
        let head = source.map(|own| body.code(own)).or(head);
        let mut sources =
            body.uses(head.into_iter().chain(origin.map(|own| body.code(own))).flatten());
        sources.any(|(_, used)| used < id && self.variable_moves_with(used, frame))
    }

    /// The call that yields the guard `node`.
    fn guarding_call(&self, node: NodeId) -> Option<NodeId> {
        match (&self.body[node].kind, self.body[node].expr?) {
            (_, Expr::Try(_) | Expr::Await(_)) => self.guarding_call(node - 1),
            (Kind::Call(all), _) if self.body.calls(node, UNWRAPPING) => self.guarding_call(all[0]),
            (Kind::Call(all), _) if all.len() == 1 => {
                self.body.calls(node, GUARDING).then_some(node)
            }
            _ => None,
        }
    }

    /// The places and calls that the value `node`, or the whole that it is part of, may point into.
    fn borrows(&self, node: NodeId, since: NodeId) -> Vec<NodeId> {
        let body = &self.body;
        let whole = body.resolve(body.matched(body.resolve(node, since)), since);
        match (&body[whole].kind, body[whole].expr) {
            (Kind::Select(_, arms), _) => {
                arms.iter().flat_map(|&arm| self.borrows(arm, since)).collect()
            }
            (Kind::Reference(_), _) | (Kind::Call(_), Some(Expr::MethodCall(_))) => vec![whole],
            (_, Some(_)) if body[whole].is_place() => vec![whole],
            _ => Vec::new(),
        }
    }

    /// Whether each round of `frame` assigns to `place` before it reads it.
    fn is_reset(&self, place: &Place, frame: usize) -> bool {
        let (body, nodes) = (&self.body, &self.body.frames[frame].nodes);
        let uses = || self.uses_of(place, nodes.clone()).into_iter();
        // An assignment holds for the rest of its block.
        let reach = |target: NodeId| {
            let [assignment, block] = [1, 2].map(|up| body.ancestors(target).nth(up));
            let is_set = matches!(body[assignment?].kind, Kind::Assign(own, None, _) if own == target)
                && body.place(target)?.fields.len() <= place.fields.len();
            (is_set && !matches!(body[block?].kind, Kind::Select(..))).then_some(target..block?)
        };
        let reaches: Vec<_> = uses().filter_map(reach).collect();
        !reaches.is_empty() && uses().all(|used| reaches.iter().any(|own| own.contains(&used)))
    }

    /// Whether the index `node` is another in each round of `frame`: it is computed from a counter
    /// of that, from no data, and by nothing such as `i % 2` or `i + j` that repeats a value.
    fn counts_with(&self, node: NodeId, frame: usize) -> bool {
        let body = &self.body;
        let is_shifted = |index: &&NodeId| !self.shifting_loops(**index).is_empty();
        let is_indexed = self.head_calls(frame, "indexed_iter indexed_iter_mut");
        match &body[node].kind {
            &Kind::Variable(id) => match &body.variables[id] {
                variable if self.is_counter(variable) => variable.context.frame == Some(frame),
                variable if variable.is_mutable => self.advances(id, node, frame),
                variable if variable.context.frame == Some(frame) && is_indexed => true,
                variable => variable.value().is_some_and(|value| self.counts_with(value, frame)),
            },
            Kind::Operation(Op::Add | Op::Sub, ..) if self.shifting_loops(node).len() > 1 => false,
            // A function of several counters lays out a grid, and one of a single counter looks it up.
            Kind::Call(all) if all.iter().filter(is_shifted).count() < 2 => false,
            &Kind::Convert(inner) if self.ty(inner).float().is_some() => false,
            Kind::Index(..)
            | Kind::Operation(Op::Div | Op::And | Op::Min | Op::Max | Op::Other, ..) => false,
            kind => kind.operands().into_iter().any(|operand| self.counts_with(operand, frame)),
        }
    }

    /// Whether each round of `frame` gives the mutable variable `id` a new value for its use `node`.
    fn advances(&self, id: VariableId, node: NodeId, frame: usize) -> bool {
        let (body, nodes) = (&self.body, &self.body.frames[frame].nodes);
        let assigns = |&own: &NodeId| matches!(body[own].kind, Kind::Assign(to, ..) if body[to].kind == Kind::Variable(id));
        let all: Vec<_> = nodes.clone().filter(assigns).collect();
        let adds =
            |&own: &NodeId| self.assignment(own).is_some_and(|own| own.operation == Operation::Sum);
        // An assignment in a branch of its own may leave it as it was.
        let is_sure =
            |&own: &NodeId| body[own].parent.is_some_and(|block| body.code(block).contains(&node));
        let Variable { declared, origin, .. } = body.variables[id];
        all.iter().all(adds)
            && if declared > nodes.start {
                origin.is_some_and(|origin| self.counts_with(origin, frame))
            } else {
                all.iter().any(is_sure)
            }
    }

    /// The loops whose rounds each shift the index `node` by one.
    fn shifting_loops(&self, node: NodeId) -> BTreeSet<usize> {
        let (body, recurse) = (&self.body, |node| self.shifting_loops(node));
        match (&body[node].kind, body.variable(node)) {
            (Kind::Operation(Op::Add | Op::Sub, _, operands), _) => {
                operands.iter().copied().flat_map(recurse).collect()
            }
            (_, Some(variable)) if self.is_counter(variable) => {
                let frames = variable.context.frame.into_iter();
                frames.filter(|&frame| !self.head_calls(frame, "step_by")).collect()
            }
            (_, variable) => variable.and_then(Variable::value).map_or(BTreeSet::new(), recurse),
        }
    }

    /// Whether `variable` counts the rounds of its loop.
    fn is_counter(&self, variable: &Variable<'_>) -> bool {
        variable.origin.is_some_and(|origin| self.counters.contains(&self.body.resolve(origin, 0)))
    }

    /// Whether the iterator that `frame` runs through calls one of `methods`.
    fn head_calls(&self, frame: usize, methods: &str) -> bool {
        let Frame { owner, nodes, .. } = &self.body.frames[frame];
        let mut head = owner.iter().flat_map(|&owner| self.body[owner].first..nodes.start);
        head.any(|node| self.body.calls(node, methods))
    }
}
