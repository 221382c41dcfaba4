//! Folds that run as a `sum` does, which is faster than an offer at each step.

use reduce_contract::Operation;
use syn::{Expr, Stmt};

use super::terms::Terms;
use crate::ir::{Body, Form, Kind, NodeId, Term, Ty};
use crate::syntax::peel;

/// Where the terms of such a fold come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Folded {
    /// They are its items, as in `fold(start, f32::max)`.
    Items,
    /// The `closure` is one `update`, as in `|sum, x| sum + x * x`, so a `map` can compute its `term`.
    Mapped { closure: NodeId, update: NodeId, term: NodeId },
}

impl Folded {
    pub fn of(terms: &Terms<'_>, has_spies: bool) -> Option<Self> {
        let Terms { body, site, .. } = terms;
        let (Form::Fold { receiver, start }, [reduction]) = (site.form, &site.reductions[..])
        else {
            return None;
        };
        let ([update], &[term]) = (&reduction.updates[..], &reduction.terms[..]) else {
            return None;
        };
        // An iterator in a place is moved only after the start has run.
        let is_quiet = matches!(body[start].kind, Kind::Literal | Kind::Global | Kind::Variable(_));
        let is_one_step = body.calls(site.node, "fold")
            && (is_quiet || !body[receiver].is_place())
            && site.has_plain_results()
            && reduction.fields.is_empty()
            && term == Term::new(term.node)
            && matches!(body[update.node].kind, Kind::Operation(..));
        let code = body.frames[*site.chain.closures.last().filter(|_| is_one_step)?].nodes.clone();
        // A closure's own node follows its frame.
        let (closure, update, term) = (code.end, update.node, term.node);

        if terms.resolve(term) == terms.resolve(site.chain.item)
            && !has_spies
            && code.clone().all(|node| node == update || is_idle(body, node))
        {
            // An ndarray has a `fold` too, but lends its items, and `min` and `max` take no reference.
            let is_no_array = matches!(reduction.operation, Operation::Min | Operation::Max)
                && !body[receiver].is_place()
                && !body.kinds(code).any(|kind| matches!(kind, Kind::Deref(_)));
            return (site.chain.is_iterator || is_no_array).then_some(Self::Items);
        }
        let Expr::Closure(written) = body[closure].expr? else { return None };
        let is_mapped = site.chain.is_iterator
            && written.attrs.is_empty()
            && written.lifetimes.is_none()
            && body[update].expr == Some(sole_expression(&written.body))
            && !body.may_exit(code)
            && can_leave_step(body, term, site.chain.item);
        is_mapped.then_some(Self::Mapped { closure, update, term })
    }
}

/// Whether `term` outlives its `item` and its temporaries, and takes no type from its update.
fn can_leave_step(body: &Body<'_>, term: NodeId, item: NodeId) -> bool {
    fn owns_nothing(ty: &Ty) -> bool {
        match ty {
            Ty::Tuple(parts) => parts.iter().all(owns_nothing),
            _ => ty.is_primitive() || matches!(ty, Ty::Ref(_)),
        }
    }
    let may_own =
        |kind: &Kind<'_>| matches!(kind, Kind::Reference(_) | Kind::Call(_) | Kind::Opaque);
    let only_reads = owns_nothing(&body[item].ty) && !body.kinds(body.code(term)).any(may_own);
    (matches!(body[term].ty, Ty::Float(_)) || only_reads)
        && body.variable(term).is_none()
        && !body.is_inferred(term)
}

fn is_idle(body: &Body<'_>, node: NodeId) -> bool {
    match body[node].kind {
        Kind::Deref(inner) => {
            matches!(body[inner].ty.target(), Ty::Float(_)) && body[inner].ty.references() == 1
        }
        Kind::Tuple(ref parts) => parts.is_empty(),
        ref kind => matches!(kind, Kind::Variable(_) | Kind::Block(_)),
    }
}

/// `expr`, without the blocks that hold nothing else.
fn sole_expression(expr: &Expr) -> &Expr {
    match peel(expr) {
        Expr::Block(own) if own.attrs.is_empty() => match &own.block.stmts[..] {
            [Stmt::Expr(inner, None)] => sole_expression(inner),
            _ => expr,
        },
        own => own,
    }
}
