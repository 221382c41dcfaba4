//! What the spelling shows of the number of terms. With a constant, the general route can become
//! straight-line code.

use syn::{Expr, RangeLimits, Type};

use crate::ir::{Body, Kind, NodeId, Reduction, Site, Update};
use crate::syntax::peel;

/// The terms that the runtime's `Short` buffer holds.
const FEW: f64 = 64.0;

/// The runtime's type of the same name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Any,
    SeemsFixed,
    /// This one is no guess: the buffer is never emptied, and would panic if it ran over.
    Few,
}

impl Length {
    pub fn of(body: &Body<'_>, site: &Site, reduction: &Reduction) -> Self {
        let most = |update: &Update| {
            let frames = body.frames_around(body[update.node].context);
            let within = frames.take_while(|(_, frame)| frame.nodes.start > site.first);
            let rounds = within.map(|(_, frame)| literal_len(body, frame.owner?));
            Some(rounds.product::<Option<f64>>()? * update.terms.len() as f64)
        };
        // The start value may take one more slot.
        match reduction.updates.iter().map(most).sum::<Option<f64>>() {
            Some(most) if most < FEW && site.is_loop() => Self::Few,
            _ if seems_fixed(body, site.node) => Self::SeemsFixed,
            _ => Self::Any,
        }
    }
}

/// The rounds of the loop `node`, if it counts from one literal to another.
fn literal_len(body: &Body<'_>, node: NodeId) -> Option<f64> {
    let Expr::ForLoop(repetition) = body[node].expr? else { return None };
    let Expr::Range(range) = peel(&repetition.expr) else { return None };
    let bound = |expr: &Option<Box<Expr>>| {
        let expr = Some(peel(expr.as_deref()?));
        let own = body.code(node).find(|&own| body[own].expr == expr)?;
        body.constant(own).filter(|&at| body[own].kind == Kind::Literal && at >= -128.0)
    };
    // No type wraps such bounds into a longer range.
    let start = bound(&range.start).filter(|&start| start <= 127.0)?;
    let last = f64::from(matches!(range.limits, RangeLimits::Closed(_)));
    Some((bound(&range.end)? - start + last).max(0.0))
}

/// Whether the loop or the end `node` seems to run through an array, or between small constants.
pub fn seems_fixed(body: &Body<'_>, node: NodeId) -> bool {
    let is_array = |own: NodeId| match body.variable(own).and_then(|own| own.written) {
        Some(Type::Reference(own)) => matches!(*own.elem, Type::Array(_)),
        Some(ty) => matches!(ty, Type::Array(_)),
        None => matches!(body[body.resolve(own, 0)].expr, Some(Expr::Array(_))),
    };
    let chain = &body.consumed[&node];
    let mut head = (body[node].first..node).filter(|&own| !chain.repeats(own));
    let grows = head.clone().any(|own| body.calls(own, "chain cycle flat_map flatten"));
    match literal_len(body, node) {
        Some(len) => len <= FEW,
        None if matches!(body[node].expr, Some(Expr::While(_) | Expr::Loop(_))) => false,
        None => (!grows && head.clone().any(is_array)) || head.all(|own| seems_constant(body, own)),
    }
}

fn seems_constant(body: &Body<'_>, node: NodeId) -> bool {
    let value = body.resolve(node, 0);
    match body[value].kind {
        Kind::Literal => body.constant(value).is_none_or(|own| own <= FEW),
        Kind::Global => true,
        Kind::Variable(_) | Kind::Call(_) | Kind::Macro => false,
        // Its operands are in the head too, unless a variable stands for it.
        _ => body.code(node).contains(&value),
    }
}
