//! Warnings of floats that a loop accumulates in some way that is no reduction. They go by
//! spelling, as they choose only a message.

use std::collections::BTreeSet;

use syn::Expr;

use super::Reader;
use crate::ir::{Frame, Kind, NodeId, Op, Place, Ty, Variable, VariableId};

/// Methods that are `+=` and its siblings.
const COMPOUND: &str = "add_assign sub_assign mul_assign div_assign";
/// Methods that are `=` on a cell.
const STORING: &str = "set replace";
/// Methods that give another place at each call.
const ADVANCING: &str = "next next_back pop";
/// Methods whose result is a place in an array, though it is no reference.
const VIEWING: &str = "column_mut index_axis_mut row_mut";

const SCAN: &str =
    "each element builds on another, in a scan; if only the last one matters, write `.sum()`";

/// A value that is written to a place.
#[derive(Clone, Copy)]
struct Write {
    target: NodeId,
    value: NodeId,
    /// Whether it is combined with what the place holds, as by `+=`.
    is_compound: bool,
}

impl Reader<'_> {
    /// Warns of each float that `node` accumulates over some loop.
    pub(super) fn warn_of_accumulation(&mut self, node: NodeId) {
        for write @ Write { target, value, .. } in self.writes(node) {
            let body = &self.body;
            let ty = self.ty(target).or(self.ty(value).bare().clone());
            let ty = if let Ty::Wrapped(inner) = ty { *inner } else { ty };
            let is_repeated = body[node].context.frame.is_some();
            if !is_repeated || !ty.may_be_float() || self.ty(value).is_integer() {
                continue;
            }
            let repeats =
                body.frames_around(body[node].context).find(|own| !self.moves_with(target, own.0));
            let step = match repeats {
                None => self.step_of(write, |own| self.is_neighbour(own, target)),
                Some(_) if write.is_compound => Some(value),
                Some(_) => self.step_of(write, |own| body[own].expr == body[target].expr),
            };
            let (Some(step), Some(underlined)) = (step, body[target].expr) else { continue };
            let reason = repeats.map_or(SCAN.into(), |(_, frame)| self.reason(node, target, frame));
            let message =
                format!("`{}` accumulates outside the contract, as {reason}", body.text(target));
            self.warn(self.witness(step, target).unwrap_or(step), underlined, &ty, &message);
        }
    }

    /// An operand of `step` that shows its type, where that of `target` may be inferred only later.
    fn witness(&self, step: NodeId, target: NodeId) -> Option<NodeId> {
        let body = &self.body;
        let (_, own) = body.uses(body.code(target)).next()?;
        match &body[step].kind {
            _ if body.variables[own].ty != Ty::Unknown => None,
            Kind::Operation(Op::Add | Op::Sub | Op::Mul | Op::Div, _, operands) => {
                operands.iter().rev().find_map(|&operand| self.witness(operand, target))
            }
            _ => body.uses(body.code(step)).all(|(_, used)| used != own).then_some(step),
        }
    }

    fn writes(&self, node: NodeId) -> Vec<Write> {
        let body = &self.body;
        let write = |target, value, is_compound| Write { target, value, is_compound };
        match (&body[node].kind, &body[node].kind.operands()[..]) {
            (Kind::Assign(_, None, _), &[target, value]) => {
                let (Kind::Tuple(targets), Kind::Tuple(values)) =
                    (&body[target].kind, &body[value].kind)
                else {
                    return vec![write(target, value, false)];
                };
                targets.iter().zip(values).map(|(&a, &b)| write(a, b, false)).collect()
            }
            (Kind::Assign(_, Some(Op::Add | Op::Sub | Op::Mul | Op::Div), _), &[target, value]) => {
                vec![write(target, value, true)]
            }
            (Kind::Call(_), &[target, value])
                if self.calls(node, COMPOUND) || self.calls(node, STORING) =>
            {
                vec![write(target, value, self.calls(node, COMPOUND))]
            }
            _ => Vec::new(),
        }
    }

    fn calls(&self, node: NodeId, methods: &str) -> bool {
        self.body.method(node, methods).is_some()
    }

    /// The last arithmetic in `write` that takes in an `earlier` value.
    fn step_of(&self, write: Write, earlier: impl Fn(NodeId) -> bool) -> Option<NodeId> {
        let reads = |node| self.sources(node).into_iter().any(&earlier);
        let value = Some(write.value).filter(|&value| reads(value))?;
        if write.is_compound {
            return Some(value);
        }
        self.sources(value).into_iter().rfind(|&own| self.combines(own) && reads(own))
    }

    /// Why `node`, which accumulates into `target` in each round of `frame`, is no update.
    fn reason(&self, node: NodeId, target: NodeId, frame: &Frame) -> String {
        let body = &self.body;
        if self.is_behind_pointer(target) {
            return "it lies behind a raw pointer; add to a local, and store that after the loop"
                .into();
        }
        let is_outer = |own: &Place| body.variables[own.variable].declared <= frame.nodes.start;
        let Some(place) = body.place(target).filter(is_outer) else {
            return "it is no single variable or field; add to a local in the innermost loop, or \
                keep an `ExactSum` for each"
                .into();
        };
        let is_owner = |&used: &NodeId| {
            let is_shorter = |own: Place| own.fields.len() < place.fields.len();
            body[used].expr.is_some() && body.place(used).is_some_and(is_shorter)
        };
        let owner = self.uses_of(&place, frame.nodes.clone()).into_iter().find(is_owner);
        if frame.owner.is_none() || frame.is_move {
            "the attribute cannot see where this closure's calls end; add to it in a loop, or in a \
             `for_each` with no `move`"
                .into()
        } else if let Some(owner) = owner.map(|owner| body.text(owner)) {
            format!(
                "its loop also uses all of `{owner}`, and so may read it; add to a local, and \
                 store that after the loop"
            )
        } else if self.assignment(node).is_none() {
            "it is a recurrence, or a sum in an unknown form; write a sum as `sum += term`, and use \
             it only after the loop"
                .into()
        } else {
            "its loop also reads it, or changes it in another way; use it only after the loop"
                .into()
        }
    }

    /// The code of `node`, with that of the `let`s of its own loop that it uses.
    fn sources(&self, node: NodeId) -> BTreeSet<NodeId> {
        let body = &self.body;
        let (mut sources, mut pending) = (BTreeSet::new(), vec![node]);
        while let Some(next) = pending.pop() {
            let new = body.code(next).filter(|&own| sources.insert(own));
            let variables = body.uses(new).map(|(_, id)| &body.variables[id]);
            let own = variables.filter(|own| own.context.frame == body[node].context.frame);
            pending.extend(own.filter_map(|own| own.value));
        }
        sources
    }

    /// Whether `node` is the same array as `target`, at another index.
    fn is_neighbour(&self, node: NodeId, target: NodeId) -> bool {
        let body = &self.body;
        let (&Kind::Index(array, at), &Kind::Index(own, own_at)) =
            (&body[node].kind, &body[target].kind)
        else {
            return false;
        };
        // With a stride, as in `2 * i + 1`, the two may belong to one round.
        let counts = |index| {
            body[node].context.frame.is_some_and(|own| self.counts_with(index, own))
                && !body
                    .kinds(body.code(index))
                    .any(|own| matches!(own, Kind::Operation(Op::Mul, ..)))
        };
        body[array].expr == body[own].expr
            && body[at].expr != body[own_at].expr
            && counts(at)
            && counts(own_at)
    }

    /// Whether `node` is another place, or another value, in each round of `frame`.
    fn moves_with(&self, node: NodeId, frame: usize) -> bool {
        match &self.body[node].kind {
            &Kind::Variable(id) => self.variable_moves_with(id, frame),
            Kind::Call(_) if self.calls(node, ADVANCING) => true,
            kind @ (Kind::Reference(_)
            | Kind::Deref(_)
            | Kind::Field(..)
            | Kind::Index(..)
            | Kind::Call(_)) => kind.operands().split_first().is_some_and(|(&base, indices)| {
                self.moves_with(base, frame)
                    || indices.iter().any(|&index| self.counts_with(index, frame))
            }),
            _ => false,
        }
    }

    fn variable_moves_with(&self, id: VariableId, frame: usize) -> bool {
        let (body, variable) = (&self.body, &self.body.variables[id]);
        if variable.declared <= body.frames[frame].nodes.start {
            return self.is_reset(id, frame);
        }
        let origin = variable.origin.map(|origin| body.resolve(origin, variable.declared));
        let is_view = origin.is_some_and(|origin| self.calls(origin, VIEWING));
        if variable.is_mutable && !matches!(variable.ty, Ty::Mut(_)) && !is_view {
            return true;
        }
        // A reference moves if the place that it was taken from does.
        let is_borrow = |&own: &NodeId| match body[own].kind {
            Kind::Reference(_) => true,
            Kind::Call(_) => matches!(body[own].expr, Some(Expr::MethodCall(_))),
            _ => false,
        };
        if let Some(borrow) = origin.filter(is_borrow) {
            return self.moves_with(borrow, frame);
        }
        if variable.context.frame == Some(frame) {
            return true;
        }
        // An item of an inner loop moves if what that loop takes it from does.
        let mut inputs = self.chains.values().flat_map(|chain| &chain.inputs);
        let input = inputs.find(|own| origin.is_some_and(|item| own.items.contains(&item)));
        let inner = variable.context.frame.map(|own| &body.frames[own]);
        let head = inner.and_then(|own| Some(body[own.owner?].first..own.nodes.start));
        let head = input.map(|own| body.code(own.source)).or(head);
        let mut sources =
            body.uses(head.into_iter().chain(origin.map(|own| body.code(own))).flatten());
        sources.any(|(_, used)| used < id && self.variable_moves_with(used, frame))
    }

    /// Whether each round of `frame` assigns to the variable `id` before it reads it.
    fn is_reset(&self, id: VariableId, frame: usize) -> bool {
        let (body, nodes) = (&self.body, &self.body.frames[frame].nodes);
        let first = body.uses(nodes.clone()).find(|&(_, used)| used == id);
        first.is_some_and(|(first, _)| {
            let mut around =
                body.kinds(body.ancestors(first).skip(1).take_while(|&own| own < nodes.end));
            matches!(around.next(), Some(&Kind::Assign(target, None, _)) if target == first)
                && around.all(|kind| matches!(kind, Kind::Block(_)))
        })
    }

    /// Whether the index `node` is another in each round of `frame`: it is computed from a counter
    /// of that, from no data, and by nothing such as `i % 2` or `i + j` that repeats a value.
    fn counts_with(&self, node: NodeId, frame: usize) -> bool {
        let body = &self.body;
        let is_indexed = self.head_calls(frame, "indexed_iter indexed_iter_mut");
        let is_assigned = |id: VariableId| {
            body.kinds(body.frames[frame].nodes.clone()).any(|kind| {
                matches!(*kind, Kind::Assign(target, ..) if body[target].kind == Kind::Variable(id))
            })
        };
        match &body[node].kind {
            &Kind::Variable(id) => match &body.variables[id] {
                variable if variable.is_counter => variable.context.frame == Some(frame),
                variable if variable.is_mutable => is_assigned(id),
                variable if variable.context.frame == Some(frame) && is_indexed => true,
                variable => variable.value.is_some_and(|value| self.counts_with(value, frame)),
            },
            Kind::Operation(Op::Add | Op::Sub, ..) if self.shifts(node).len() > 1 => false,
            Kind::Index(..)
            | Kind::Operation(Op::Div | Op::And | Op::Min | Op::Max | Op::Other, ..) => false,
            kind => kind.operands().into_iter().any(|operand| self.counts_with(operand, frame)),
        }
    }

    /// The loops whose rounds each shift the index `node` by one.
    fn shifts(&self, node: NodeId) -> BTreeSet<usize> {
        let body = &self.body;
        match (&body[node].kind, body.variable(node)) {
            (Kind::Operation(Op::Add | Op::Sub, _, operands), _) => {
                operands.iter().flat_map(|&operand| self.shifts(operand)).collect()
            }
            (_, Some(variable)) if variable.is_counter => {
                let frames = variable.context.frame.into_iter();
                frames.filter(|&frame| !self.head_calls(frame, "step_by")).collect()
            }
            (_, Some(&Variable { value: Some(value), .. })) => self.shifts(value),
            _ => BTreeSet::new(),
        }
    }

    /// Whether the iterator that `frame` runs through calls one of `methods`.
    fn head_calls(&self, frame: usize, methods: &str) -> bool {
        let Frame { owner, nodes, .. } = &self.body.frames[frame];
        let mut head = owner.iter().flat_map(|&owner| self.body[owner].first..nodes.start);
        head.any(|node| self.calls(node, methods))
    }
}
