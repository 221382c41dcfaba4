//! Warnings of floats that a loop accumulates in some way that is no reduction. They go by
//! spelling, as they choose only a message.

use std::collections::BTreeSet;
use std::ops::Range;

use syn::Expr;

use super::Reader;
use crate::ir::{Frame, Kind, NodeId, Op, Place, Ty, Variable};
use crate::syntax::{is_among, last_name};

/// Methods that are `+=` and its siblings.
const COMPOUND: &str = "add_assign sub_assign mul_assign div_assign scaled_add";
/// Methods that are `=` on a cell.
const STORING: &str = "set replace";

const SCAN: &str = "each element builds on another; if they are running sums and only the last matters, write `.sum()`";
const SCATTERED: &str = "it is no single variable or field; reduce into a local in the innermost loop, \
    or for sums keep an `ExactSum` for each";
pub(super) const SEVERAL: &str = "it holds several running values; give each a variable, or sum each in a \
    function of its own and call its `each` on the columns";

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
        self.warn_of_stored(node);
        for write @ Write { target, value, .. } in self.writes(node) {
            let body = &self.body;
            let ty = self.ty(target).or(self.ty(value).bare().clone()).contents().clone();
            let is_repeated = body[node].context.frame.is_some();
            if !is_repeated || !ty.may_be_float() || self.ty(value).is_integer() {
                continue;
            }
            let repeats =
                body.frames_around(body[node].context).find(|own| !self.moves_with(target, own.0));
            let step = match repeats {
                None if write.is_compound && self.meets_neighbour(target) => Some(value),
                None => self.step_of(write, |own| self.is_neighbour(own, target)),
                Some(_) if write.is_compound => Some(value),
                Some(_) => self.step_of(write, |own| body[own].expr == body[target].expr),
            };
            let (Some(step), Some(underlined)) = (step, body[target].expr) else { continue };
            let reason = repeats.map_or(SCAN.into(), |(_, frame)| self.reason(node, target, frame));
            let message =
                format!("`{}` accumulates outside the contract, as {reason}", body.text(target));
            // Only a parameter's type is sure to be inferred by now.
            let parameter =
                body.place(target).and_then(|own| body.variables[own.variable].parameter);
            let is_known =
                matches!(body[node].kind, Kind::Assign(_, Some(_), _)) && parameter.is_some();
            let witness = if is_known { Some(node) } else { self.witness(step, target) };
            self.warn(witness.unwrap_or(step), underlined, &ty, &message);
        }
    }

    /// Whether the next round adds to `target` again, as in `out[i] += a; out[i + 1] += b`.
    fn meets_neighbour(&self, target: NodeId) -> bool {
        let frame = self.body.frames_around(self.body[target].context).take(1);
        let mut writes = frame.flat_map(|own| own.1.nodes.clone()).flat_map(|own| self.writes(own));
        writes.any(|Write { target: other, is_compound, .. }| {
            is_compound
                && self.is_neighbour(other, target)
                && self.are_near_counter([other, target])
        })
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
        let path = if let Some(Expr::Path(own)) = body.callee(node) { Some(own) } else { None };
        let is_compound = path.is_some_and(|own| is_among(COMPOUND, &last_name(&own.path)));
        match (&body[node].kind, &body[node].kind.operands()[..]) {
            (Kind::Assign(_, None, _), &[target, value]) => self.destructured(target, value),
            (Kind::Assign(_, Some(Op::Add | Op::Sub | Op::Mul | Op::Div), _), &[target, value]) => {
                vec![write(target, value, true)]
            }
            (Kind::Call(_), &[target, value]) if body.calls(node, STORING) => {
                vec![write(target, value, false)]
            }
            // A closure's own node follows that of its value.
            (Kind::Call(_), &[cell, step])
                if body.calls(node, "mapv_inplace replace_with update") =>
            {
                let value = body.resolve(step - 1, node);
                let adds = self.ty(step) == Ty::Closure
                    && self.combines(value)
                    && (self.uses_round(step) || !body.calls(node, "mapv_inplace"));
                Vec::from_iter(adds.then(|| write(cell, value, true)))
            }
            (Kind::Call(_), &[target, value, ..]) if body.calls(node, COMPOUND) => {
                vec![write(target, value, true)]
            }
            (Kind::Call(_), &[borrow, value]) if is_compound => {
                let target = body[borrow].kind.operands().first().copied();
                vec![write(target.unwrap_or(borrow), value, true)]
            }
            _ => Vec::new(),
        }
    }

    /// The writes of `target = value`, with one for each place in a tuple.
    fn destructured(&self, target: NodeId, value: NodeId) -> Vec<Write> {
        let Kind::Tuple(targets) = &self.body[target].kind else {
            return vec![Write { target, value, is_compound: false }];
        };
        let part = |at: usize| match &self.body[value].kind {
            Kind::Tuple(values) if values.len() == targets.len() => values[at],
            _ => value,
        };
        targets.iter().enumerate().flat_map(|(at, &own)| self.destructured(own, part(at))).collect()
    }

    /// Warns of a `node` that pushes the sum of an earlier element and a term, or of one such as
    /// `table.set(key, table.get(key) + x)`, whose key may come again.
    fn warn_of_stored(&mut self, node: NodeId) -> Option<()> {
        let (body, is_push) = (&self.body, self.body.calls(node, "push"));
        let name = body.method(node, "push insert set")?;
        let operands = body[node].kind.operands();
        let (&value, entry @ &[target, ..]) = operands.split_last()? else { return None };
        let repeats = |frame| is_push || (entry.len() > 1 && !self.entry_moves_with(entry, frame));
        body.frames_around(body[node].context).find(|own| repeats(own.0))?;
        let spelling = |own: &NodeId| body[body.resolve(*own, node)].expr;
        let is_earlier = |read: NodeId| {
            let is_element = matches!(body[read].kind, Kind::Index(..)) || body.calls(read, "last")
                // A stack's type is often inferred later, and so cannot be asked for.
                || (body.calls(read, "pop") && self.ty(value).float().is_some());
            let parts = body[read].kind.operands();
            (if is_push { is_element } else { body.calls(read, "get") })
                && parts.iter().take(entry.len()).map(spelling).eq(entry.iter().map(spelling))
        };
        let step = self.step_of(Write { target, value, is_compound: false }, is_earlier)?;
        let (part, reason) = if is_push { ("", SCAN) } else { ("an entry of ", SCATTERED) };
        let text = body.text(target);
        let message = format!("{part}`{text}` accumulates outside the contract, as {reason}");
        let witness = self.witness(step, target).filter(|_| is_push);
        self.warn(witness.unwrap_or(step), name, &self.ty(step), &message);
        Some(())
    }

    /// The last arithmetic in `write` that takes in an `earlier` value.
    fn step_of(&self, write: Write, earlier: impl Fn(NodeId) -> bool) -> Option<NodeId> {
        let reads = |node| self.sources(node).into_iter().any(&earlier);
        let value = Some(write.value).filter(|&value| reads(value))?;
        if write.is_compound {
            return Some(value);
        }
        let step = self.sources(value).into_iter().rfind(|&own| self.combines(own) && reads(own));
        step.map(|own| self.typed_like(own))
    }

    /// The node that has the type of `step`, which an assignment does not.
    pub(super) fn typed_like(&self, step: NodeId) -> NodeId {
        if let Kind::Assign(_, _, value) = self.body[step].kind { value } else { step }
    }

    /// Why `node`, which accumulates into `target` in each round of `frame`, is no update.
    fn reason(&self, node: NodeId, target: NodeId, frame: &Frame) -> String {
        let body = &self.body;
        if self.is_behind_pointer(target) {
            return "it lies behind a raw pointer; add to a local, and store that after the loop"
                .into();
        }
        let mut terms = self.assignment(node).into_iter().flat_map(|update| update.terms);
        let is_aggregate =
            matches!(self.ty(target).bare(), Ty::Slice(_) | Ty::Array(_) | Ty::Tuple(_));
        let has_several = is_aggregate || terms.any(|term| self.ty(term.node).is_array());
        // One that is only computed from its earlier value is a recurrence.
        let names_it = |value| body.code(value).any(|own| body[own].expr == body[target].expr);
        let is_direct = !matches!(body[node].kind, Kind::Assign(_, None, own) if !names_it(own));
        if (has_several && is_direct) || body.calls(node, "scaled_add") {
            return SEVERAL.into();
        }
        let is_outer = |own: &Place| body.variables[own.variable].declared <= frame.nodes.start;
        let doubted = |own: &Place| {
            Some(Place { variable: body.variables[own.variable].doubted?, ..own.clone() })
        };
        let Some(place) = std::iter::successors(body.place(target), doubted).find(is_outer) else {
            return SCATTERED.into();
        };
        let name = body.variables[place.variable].name;
        let uses = self.uses_of(&place, frame.nodes.clone());
        let is_in_macro = |&used: &NodeId| body.parent_kind(used) == Some(&Kind::Macro);
        let is_owner = |&used: &NodeId| {
            let is_shorter = |own: Place| own.fields.len() < place.fields.len();
            body[used].expr.is_some() && body.place(used).is_some_and(is_shorter)
        };
        let owner = uses.iter().copied().find(is_owner);
        if frame.owner.is_none() || frame.is_move {
            "the attribute cannot see where this closure's calls end; add to it in a loop, or in a \
             `for_each` with no `move`"
                .into()
        } else if let Some(owner) = owner.map(|owner| body.text(owner)) {
            format!(
                "its loop also uses all of `{owner}`, and so may read it; add to a local, and \
                 store that after the loop"
            )
        } else if frame.owner.is_some_and(|owner| self.shares_guard(target, owner)) {
            format!(
                "its loop can end early and uses other fields behind the same guard; write \
                 `let {name} = &mut *{name};` before it"
            )
        } else if self.assignment(node).is_none() {
            "it is a recurrence, or a reduction in an unknown form; write one as `sum += term` or \
             `product *= term`, and use it only after the loop"
                .into()
        } else if uses.iter().any(is_in_macro) {
            format!(
                "a macro in its loop names `{name}`, and so may read it; reduce into a local that \
                 no macro names until after the loop"
            )
        } else if frame.owner.is_some_and(|owner| self.may_be_absent(&place, owner)) {
            "`cfg` may remove it from under its loop; give it a loop of its own under that `cfg`"
                .into()
        } else {
            "its loop also reads it, or changes it in another way; use it only after the loop"
                .into()
        }
    }

    /// The code of each assignment among `nodes` to `place`, or to a part or the whole of it.
    pub(super) fn assignments(&self, place: &Place, nodes: Range<NodeId>) -> Vec<Range<NodeId>> {
        let body = &self.body;
        let is_own = |write: &Write| {
            let start = body[write.target].first;
            !self.uses_of(place, start..start + 1).is_empty()
        };
        let Variable { is_mutable, ty, .. } = &body.variables[place.variable];
        let nodes = if *is_mutable || matches!(ty, Ty::Mut(_)) { nodes } else { 0..0 };
        nodes.filter(|&own| self.writes(own).iter().any(is_own)).map(|own| body.code(own)).collect()
    }

    /// The code of `node`, with all in its own loop that gives a value to a variable that it uses.
    fn sources(&self, node: NodeId) -> BTreeSet<NodeId> {
        let (body, frame) = (&self.body, self.body[node].context.frame);
        let (mut sources, mut seen) = (BTreeSet::new(), Vec::new());
        let mut pending = vec![body.code(node)];
        while let Some(code) = pending.pop() {
            sources.extend(code.clone());
            for place in body.uses(code).filter_map(|own| body.place(body.whole_place(own.0))) {
                if seen.contains(&place) {
                    continue;
                }
                let id = place.variable;
                if body.variables[id].context.frame == frame {
                    pending.extend(self.taken_from(id));
                }
                let start = frame.map_or(node, |own| body.frames[own].nodes.start);
                pending.extend(self.assignments(&place, start..node));
                seen.push(place);
            }
        }
        sources
    }
}
