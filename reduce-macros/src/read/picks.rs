//! Recognises a `min` or a `max` that is written as a comparison: `if x > max { max = x }`.

use reduce_contract::Operation;

use super::Reader;
use crate::ir::{Kind, NodeId, Op, Place, Term, Update};

impl Reader<'_> {
    /// `node` as an `if` that only assigns the greater or the lesser of a term and a running value.
    pub(super) fn picking_statement(&self, node: NodeId) -> Option<Update> {
        let body = &self.body;
        let Kind::Select(Some(_), ref arms) = body[node].kind else { return None };
        let [block] = arms[..] else { return None };
        let assignment = body.sole_statement(block)?;
        let Kind::Assign(target, None, value) = body[assignment].kind else { return None };
        let mut update = self.pick(node, [value, target], &body.place(target)?)?;
        update.joints.push(assignment);
        Some(update)
    }

    /// `node` as an `if` whose value is the greater or the lesser of a term and `place`.
    pub(super) fn picking_value(&self, node: NodeId, place: &Place) -> Option<Update> {
        let Kind::Select(Some(_), ref arms) = self.body[node].kind else { return None };
        let value = |arm: NodeId| self.body.sole_statement(arm).unwrap_or(arm);
        self.pick(node, <[NodeId; 2]>::try_from(&arms[..]).ok()?.map(value), place)
    }

    /// The `if` at `node`, which leaves `place` with the first of `outcomes` if its test holds.
    fn pick(&self, node: NodeId, outcomes: [NodeId; 2], place: &Place) -> Option<Update> {
        let Kind::Select(Some(test), _) = self.body[node].kind else { return None };
        let Kind::Operation(op, _, operands) = &self.body[test].kind else { return None };
        let [greater, lesser] = match (op, &operands[..]) {
            (Op::Gt | Op::Ge, &[a, b]) | (Op::Lt | Op::Le, &[b, a]) => [a, b],
            _ => return None,
        };
        let is_running = |own: NodeId| self.body.is_at(own, place);
        let running_first = |[a, b]: [NodeId; 2]| {
            [[a, b], [b, a]].into_iter().find(|&[running, _]| is_running(running))
        };
        let [compared, term] = running_first([greater, lesser])?;
        let [kept, picked] = running_first(outcomes)?;
        let is_max = (term == greater) == (picked == outcomes[0]);
        // A field of a union could not be named outside its `unsafe` block.
        (self.is_alike(term, picked) && !self.body[node].context.is_unsafe).then(|| Update {
            node,
            operation: if is_max { Operation::Max } else { Operation::Min },
            places: vec![kept, compared],
            joints: vec![node, test],
            terms: vec![Term::new(term)],
            picked: Some(picked),
        })
    }

    /// Whether `a` and `b` are the same code on the same variables.
    fn is_alike(&self, a: NodeId, b: NodeId) -> bool {
        let body = &self.body;
        let since = body[a].context.frame.map_or(a, |frame| body.frames[frame].nodes.start);
        let [a, b] = [a, b].map(|node| body.resolve(node, since));
        let variables = |node| body.uses(body.code(node)).map(|(_, variable)| variable);
        a == b
            || (body[a].expr.is_some()
                && body[a].expr == body[b].expr
                && variables(a).eq(variables(b)))
    }
}
