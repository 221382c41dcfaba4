//! What code may do besides yielding a value. Only a closed list is pure.

use std::ops::Range;

use syn::Expr;

use super::route::Route;
use crate::ir::{Body, Kind, NodeId, Op, Spelling, Ty};

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// It may panic, as an index or integer arithmetic does.
    Failure,
    /// It may leave the function.
    Exit,
    Unknown,
}

/// The greatest effect among `nodes`. A site on the vector route has none.
pub fn effect(body: &Body<'_>, routes: &[Route<'_, '_>], nodes: Range<NodeId>) -> Effect {
    let (mut greatest, mut end) = (Effect::None, nodes.end);
    while end > nodes.start {
        let node = end - 1;
        let route = routes.iter().find(|route| route.site.node == node);
        let is_vector =
            route.is_some_and(|route| route.typed_vector().is_some() && is_read_plainly(route));
        greatest = greatest.max(if is_vector { Effect::None } else { own_effect(body, node) });
        // What a `return` evaluates happens only on the way out.
        end = if is_vector || matches!(body[node].expr, Some(Expr::Return(_))) {
            body[node].first
        } else {
            node
        };
    }
    greatest
}

/// Whether the inputs and the start of a site are variables or constants.
pub fn is_read_plainly(route: &Route<'_, '_>) -> bool {
    let body = route.terms.body;
    let start = match route.site.form {
        crate::ir::Form::Fold { start, .. } => body.code(start),
        _ => 0..0,
    };
    route.site.chain.inputs.iter().all(|input| body.is_repeatable(input.source))
        && start.into_iter().all(|node| own_effect(body, node) == Effect::None)
}

pub fn own_effect(body: &Body<'_>, node: NodeId) -> Effect {
    let ty = |node: NodeId| &body[node].ty;
    let if_known = |is_known: bool, effect| if is_known { effect } else { Effect::Unknown };
    let are_primitive =
        || body[node].kind.operands().into_iter().all(|operand| ty(operand).is_primitive());
    match &body[node].kind {
        Kind::Literal
        | Kind::Global
        | Kind::Item
        | Kind::Tuple(_)
        | Kind::Block(_)
        | Kind::Select(Some(_), _) => Effect::None,
        // Any other value may be moved, and then dropped.
        Kind::Variable(_) => if_known(
            ty(node).is_primitive() || ty(node).is_frozen() || matches!(ty(node), Ty::Ref(_)),
            Effect::None,
        ),
        Kind::Reference(_) => if_known(matches!(ty(node), Ty::Ref(_)), Effect::None),
        &Kind::Deref(inner) => if_known(matches!(ty(inner), Ty::Ref(_)), Effect::None),
        &Kind::Field(base, _) => if_known(matches!(ty(base).bare(), Ty::Tuple(_)), Effect::None),
        &Kind::Length(slice) => if_known(ty(slice).slice_element().is_some(), Effect::None),
        &Kind::Index(slice, at) => {
            if_known(ty(slice).slice_element().is_some() && ty(at).is_integer(), Effect::Failure)
        }
        Kind::Copy(_) | Kind::Convert(_) => {
            if_known(are_primitive() && ty(node).is_primitive(), Effect::None)
        }
        Kind::Operation(op, spelling, operands) => {
            let is_own = *spelling == Spelling::Operator
                || (*spelling == Spelling::Method && matches!(ty(operands[0]), Ty::Float(_)));
            let may_fail = ty(node).is_integer() || *op == Op::Clamp;
            if_known(
                is_own && are_primitive(),
                if may_fail { Effect::Failure } else { Effect::None },
            )
        }
        Kind::Exit(_) | Kind::Assertion => Effect::Exit,
        Kind::Select(None, _) | Kind::Assign(..) | Kind::Call(_) | Kind::Macro | Kind::Opaque => {
            Effect::Unknown
        }
    }
}
