//! Whether a body can run with its slices on a device.

use syn::Expr;

use super::effects::{Effect, own_effect};
use super::route::Route;
use crate::ir::{Access, Body, Input, Kind, NodeId, Reduction, Statement};
use crate::syntax::has_word;

/// The index of the parameter that `node` names.
pub fn parameter_of(body: &Body<'_>, node: NodeId) -> Option<usize> {
    body.variable(node)?.parameter
}

/// Those of the parameters `slices` that become buffers, or the reason why there are no such calls.
/// A slice that only the host reads, as in `x * w[0]`, stays a slice.
pub fn buffers(
    body: &Body<'_>,
    routes: &[&Route<'_>],
    slices: &[usize],
) -> Result<Vec<usize>, &'static str> {
    let starts_with_term = |reduction: &Reduction| {
        !reduction.has_neutral_start && reduction.start.and_then(|at| body.constant(at)).is_some()
    };
    let is_vector = |route: &&Route<'_>| {
        let site = route.site;
        route.has_vector() && !site.has_pick() && !site.reductions.iter().any(starts_with_term)
    };
    if !routes.iter().all(is_vector) {
        return Err("VectorRoute");
    }
    let is_in_closure = |route: &&Route<'_>| body.closure(body[route.site.node].context).is_some();
    if routes.iter().any(is_in_closure) || body.statements.iter().any(cannot_be_copied) {
        return Err("PausableBody");
    }

    let inputs: Vec<_> = routes.iter().flat_map(|route| route.site.chain.slices()).collect();
    let is_read_at = |node: NodeId| {
        inputs.iter().any(|input| {
            let indexed = input.items.iter().filter(|_| input.access == Access::Indexed);
            node == input.source || indexed.map(|&item| body[item].first).any(|own| own == node)
        })
    };
    let is_buffer = |&index: &usize| {
        let mut uses =
            (0..body.nodes.len()).filter(|&node| parameter_of(body, node) == Some(index));
        uses.clone().any(is_read_at) && uses.all(|node| is_read_at(node) || body.is_measured(node))
    };
    let buffers: Vec<_> = slices.iter().copied().filter(is_buffer).collect();
    let read: Vec<_> = inputs.iter().map(|input| parameter_of(body, input.source)).collect();
    let are_among =
        |all: &[usize]| read.iter().all(|own| own.is_some_and(|own| all.contains(&own)));
    // A request names one range of elements, which is the same in all its buffers.
    let has_own_range = |input: &Input| {
        matches!(input.access, Access::Enumerated | Access::Keys) || !input.shifts.is_empty()
    };
    let mut all = routes.iter().flat_map(|route| &route.site.chain.inputs);
    if read.is_empty() || !are_among(slices) || all.any(has_own_range) {
        Err("WholeParameters")
    } else if !are_among(&buffers) {
        Err("SlicesOnDevice")
    } else {
        Ok(buffers)
    }
}

/// Whether the bodies of a batch can wait at a pass together. The code before their last pass must
/// then share no state: one could hold a lock there that the next needs.
pub fn can_take_turns(body: &Body<'_>, routes: &[&Route<'_>]) -> bool {
    let end_of = |route: &&Route<'_>| {
        let outermost = body.frames_around(body[route.site.node].context).last();
        outermost.map_or(route.site.node, |(_, frame)| frame.nodes.end)
    };
    let is_on_device = |node: NodeId| {
        routes.iter().any(|Route { site, .. }| {
            let mut on_host =
                site.chain.counter().map(|own| own.source).into_iter().chain(site.start());
            body.code(site.node).contains(&node)
                && !on_host.any(|own| body.code(own).contains(&node))
        })
    };
    let is_private = |node: NodeId| match (&body[node].kind, body[node].expr) {
        _ if own_effect(body, node) < Effect::Unknown => true,
        (Kind::Variable(_), _) => parameter_of(body, node).is_none(),
        (&Kind::Assign(place, _, value), _) => {
            [place, value].iter().all(|&own| body[own].ty.is_primitive())
        }
        (_, Some(Expr::ForLoop(own))) => matches!(*own.expr, Expr::Range(_)),
        (_, expr) => matches!(expr, Some(Expr::Loop(_) | Expr::While(_) | Expr::Range(_))),
    };
    (0..routes.iter().map(end_of).max().unwrap_or(0))
        .all(|node| is_on_device(node) || is_private(node))
}

/// Whether a second copy of `statement` would be other state, or clash with the first.
fn cannot_be_copied(statement: &Statement<'_>) -> bool {
    let words = ["static", "impl", "no_mangle", "export_name", "macro_export"];
    statement.may_be_static() || words.iter().any(|word| has_word(statement.item(), word))
}
