//! What code may do besides yielding a value. Only a closed list is pure.

use std::ops::Range;

use syn::Expr;

use super::route::Route;
use crate::ir::{Body, Kind, NodeId, Op, Spelling, Ty};

/// Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// It is a vector loop, which changes its running values and no more.
    Reduces,
    /// It may panic, as an index or integer arithmetic does.
    Failure,
    /// It may leave the function.
    Exit,
    Unknown,
}

/// The greatest effect among `nodes`.
pub fn effect(body: &Body<'_>, routes: &[Route<'_>], nodes: Range<NodeId>) -> Effect {
    let (mut greatest, mut end) = (Effect::None, nodes.end);
    while end > nodes.start {
        let node = end - 1;
        let pure = routes.iter().find(|route| route.site.node == node).filter(|own| is_pure(own));
        greatest = greatest.max(match pure {
            Some(route) if route.site.is_loop() => Effect::Reduces,
            Some(_) => Effect::None,
            None => own_effect(body, node),
        });
        // What a `return` evaluates happens only on the way out.
        let is_covered = pure.is_some() || matches!(body[node].expr, Some(Expr::Return(_)));
        end = if is_covered { body[node].first } else { node };
    }
    greatest
}

/// Whether a site is on the vector route, with variables or constants as its inputs and its start.
pub fn is_pure(route: &Route<'_>) -> bool {
    let Route { body, site, .. } = route;
    route.has_typed_vector()
        && site.chain.inputs.iter().all(|input| body.is_repeatable(input.source))
        && route.start_code().all(|node| own_effect(body, node) == Effect::None)
}

pub fn own_effect(body: &Body<'_>, node: NodeId) -> Effect {
    let ty = |node: NodeId| &body[node].ty;
    let are_primitive = body[node].kind.operands().into_iter().all(|own| ty(own).is_primitive());
    let is_known = match body[node].kind {
        Kind::Exit(_) | Kind::Assertion => return Effect::Exit,
        Kind::Literal
        | Kind::Global
        | Kind::Item
        | Kind::Filtered(_)
        | Kind::Tuple(_)
        | Kind::Block(_) => true,
        Kind::Select(condition, _) => condition.is_some(),
        // Any other value may be moved, and then dropped.
        Kind::Variable(_) => {
            ty(node).is_primitive() || ty(node).is_frozen() || matches!(ty(node), Ty::Ref(_))
        }
        Kind::Reference(_) => matches!(ty(node), Ty::Ref(_)),
        Kind::Deref(inner) => matches!(ty(inner), Ty::Ref(_)),
        Kind::Field(base, _) => matches!(ty(base).bare(), Ty::Tuple(_)),
        Kind::Length(slice) => ty(slice).slice_element().is_some(),
        Kind::Index(slice, at) => ty(slice).slice_element().is_some() && ty(at).is_integer(),
        Kind::Copy(_) | Kind::Convert(_) => are_primitive && ty(node).is_primitive(),
        Kind::Operation(_, Spelling::Operator, _) => are_primitive,
        Kind::Operation(_, Spelling::Method, ref operands) => {
            are_primitive && matches!(ty(operands[0]), Ty::Float(_))
        }
        Kind::Operation(..) | Kind::Assign(..) | Kind::Call(_) | Kind::Macro | Kind::Opaque => {
            false
        }
    };
    match body[node].kind {
        _ if !is_known => Effect::Unknown,
        Kind::Index(..) | Kind::Operation(Op::Clamp, ..) => Effect::Failure,
        Kind::Operation(..) if ty(node).is_integer() => Effect::Failure,
        _ => Effect::None,
    }
}
