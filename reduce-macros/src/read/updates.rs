//! Recognises one step of a reduction: `s += x`, `s = s.max(x)`, or the `s + x` of a fold.

use std::ops::Range;

use reduce_contract::Operation;
use syn::Expr;

use super::Reader;
use crate::ir::{Kind, NodeId, Op, Place, Reduction, Spelling, Term, Ty, Update};
use crate::syntax::{is_among, last_name};

impl Reader<'_> {
    /// Whether `node` may add or multiply floats.
    pub(super) fn is_arithmetic(&self, node: NodeId) -> bool {
        let kind = &self.body[node].kind;
        let rounds = match kind {
            Kind::Operation(op, ..) | Kind::Assign(_, Some(op), _) => {
                matches!(op, Op::Add | Op::Sub | Op::Mul | Op::MulAdd)
            }
            _ => match self.body.callee(node) {
                Some(Expr::Path(own)) if own.path.segments.len() > 1 => {
                    is_among("add sub mul mul_add", &last_name(&own.path))
                }
                Some(_) => {
                    self.closure_of(self.body[node].first).any(|own| self.is_arithmetic(own))
                }
                None => self.body.calls(node, "add sub mul"),
            },
        };
        rounds && kind.operands().into_iter().all(|operand| !self.ty(operand).is_integer())
    }

    /// The code of the local closure that the variable `node` holds.
    fn closure_of(&self, node: NodeId) -> Range<NodeId> {
        let closure = self.body.variable(node).filter(|own| own.ty == Ty::Closure);
        closure.and_then(|own| own.origin).map_or(0..0, |origin| self.body.code(origin))
    }

    /// Whether `node` may be a step of a reduction. A type parameter's `min` and `max` are none.
    pub(super) fn combines(&self, node: NodeId) -> bool {
        let body = &self.body;
        let Kind::Operation(Op::Min | Op::Max, spelling, operands) = &body[node].kind else {
            return self.is_arithmetic(node);
        };
        // With a literal, it only clamps.
        let clamps = operands.iter().any(|&own| body.constant(own).is_some());
        // Only a receiver's type is sure to be inferred by now.
        let can_ask =
            *spelling == Spelling::Method && self.ty(node) == Ty::Unknown && !body.is_generic;
        !clamps && (self.ty(node).float().is_some() || (can_ask && self.uses_round(operands[1])))
    }

    /// The uses among `nodes` that may read or write `place`, each as its whole place.
    pub(super) fn uses_of(&self, place: &Place, nodes: Range<NodeId>) -> Vec<NodeId> {
        let overlaps =
            |&node: &NodeId| self.body.place(node).is_some_and(|own| own.overlaps(place));
        let places = self.body.uses(nodes).map(|(node, _)| self.body.whole_place(node));
        places.filter(overlaps).collect()
    }

    /// Whether some operation or tuple in `code` reads `place`, then runs the assignment `node`, and
    /// only then uses what it has read.
    pub(super) fn overtakes(&self, node: NodeId, place: &Place, code: Range<NodeId>) -> bool {
        let body = &self.body;
        body.ancestors(node).skip(1).take_while(|outer| code.contains(outer)).any(|outer| {
            matches!(body[outer].kind, Kind::Operation(..) | Kind::Tuple(_) | Kind::Assign(..))
                && !self.uses_of(place, body[outer].first..body[node].first).is_empty()
        })
    }

    /// The assignment `node` as an update.
    pub(super) fn assignment(&self, node: NodeId) -> Option<Update> {
        let Kind::Assign(target, op, value) = self.body[node].kind else {
            return self.picking_statement(node);
        };
        let mut update = match op {
            None => self.step(value, &self.body.place(target)?)?,
            Some(op) => Update {
                terms: vec![Term { is_negated: op == Op::Sub, ..Term::new(value) }],
                ..Update::new(node, operation(op)?)
            },
        };
        update.node = node;
        update.places.insert(0, target);
        update.joints.push(node);
        Some(update)
    }

    /// `node` as `place` combined with some terms.
    pub(super) fn step(&self, node: NodeId, place: &Place) -> Option<Update> {
        let Kind::Operation(op, _, operands) = &self.body[node].kind else {
            return self.picking_value(node, place);
        };
        let is_running = |operand: NodeId| self.body.is_at(operand, place);
        let (running, term) = match (op, &operands[..]) {
            (Op::MulAdd, &[a, b, running]) => (running, Term { factor: Some(b), ..Term::new(a) }),
            (Op::Sub, &[running, term]) => (running, Term { is_negated: true, ..Term::new(term) }),
            (_, &[term, running]) if is_running(running) => (running, Term::new(term)),
            (_, &[running, term]) => (running, Term::new(term)),
            _ => return None,
        };
        let own = Update::new(node, operation(*op)?);
        let mut update = if is_running(running) {
            Update { places: vec![running], ..own }
        } else {
            self.step(running, place).filter(|inner| inner.goes_with(&own) && *op != Op::MulAdd)?
        };
        update.node = node;
        update.joints.push(node);
        update.terms.push(term);
        Some(update)
    }

    /// The reduction that `updates` make of a running value of the type `ty`, if it may be a float.
    pub(super) fn reduction(
        &self,
        updates: Vec<Update>,
        ty: &Ty,
        start: Option<NodeId>,
    ) -> Option<Reduction> {
        let Update { operation, picked, .. } = *updates.first()?;
        let terms: Vec<_> = updates.iter().flat_map(|update| update.terms.clone()).collect();
        let term = self.body.common_type(terms.iter().map(|term| term.node));
        let ty = match (ty.bare(), term) {
            // What is picked may be a reference to an element.
            _ if picked.is_some() && ty.references() > 0 => return None,
            (own @ Ty::Float(_), _) => own.clone(),
            (Ty::Literal, term @ Ty::Float(_)) => term,
            (own, term) if !own.may_be_float() || !term.may_be_float() => return None,
            (&Ty::Likely(float), _) | (_, Ty::Float(float) | Ty::Likely(float)) => {
                Ty::Likely(float)
            }
            (own, _) => own.clone(),
        };
        let constant = start.and_then(|start| self.body.constant(start));
        let has_neutral_start = match operation {
            Operation::Sum => constant == Some(0.0),
            Operation::Product => constant == Some(1.0),
            Operation::Min | Operation::Max => picked.is_none(),
        };
        Some(Reduction {
            start,
            has_neutral_start,
            updates,
            ..Reduction::new(operation, ty, terms)
        })
    }
}

fn operation(op: Op) -> Option<Operation> {
    Some(match op {
        Op::Add | Op::Sub | Op::MulAdd => Operation::Sum,
        Op::Mul => Operation::Product,
        Op::Min => Operation::Min,
        Op::Max => Operation::Max,
        _ => return None,
    })
}
