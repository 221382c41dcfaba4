//! Whether a body can run with its slices on a device.

use syn::Item;

use super::route::Route;
use crate::ir::{Access, Body, Input, NodeId, Reduction};
use crate::syntax::has_word;

/// The index of the parameter that `node` names.
pub fn parameter_of(body: &Body<'_>, node: NodeId) -> Option<usize> {
    body.variable(node)?.parameter
}

/// Those of the parameters `slices` that become buffers, or the reason why there are no such calls.
/// A slice that only the host reads, as in `x * w[0]`, stays a slice.
pub fn buffers(
    body: &Body<'_>,
    routes: &[Route<'_>],
    slices: &[usize],
) -> Result<Vec<usize>, &'static str> {
    let starts_with_term = |reduction: &Reduction| {
        !reduction.has_neutral_start && reduction.start.and_then(|at| body.constant(at)).is_some()
    };
    let is_vector = |route: &Route<'_>| {
        route.has_vector() && !route.site.reductions.iter().any(starts_with_term)
    };
    if !routes.iter().all(is_vector) {
        return Err("VectorRoute");
    }
    let is_in_closure = |route: &Route<'_>| body.closure(body[route.site.node].context).is_some();
    let mut items = body.statements.iter().filter_map(|statement| statement.item());
    if routes.iter().any(is_in_closure) || items.any(cannot_be_copied) {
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
        uses.all(|node| is_read_at(node) || body.is_measured(node))
    };
    let buffers: Vec<_> = slices.iter().copied().filter(is_buffer).collect();
    let is_read = |input: &&Input| {
        parameter_of(body, input.source).is_some_and(|index| buffers.contains(&index))
    };
    if inputs.is_empty() || !inputs.iter().all(is_read) {
        return Err("SlicesOnDevice");
    }
    Ok(buffers)
}

/// Whether a second copy of `item` would be other state, or clash with the first.
fn cannot_be_copied(item: &Item) -> bool {
    let words = ["static", "impl", "no_mangle", "export_name", "macro_export"];
    matches!(item, Item::Macro(call) if call.ident.is_none())
        || words.iter().any(|word| has_word(item, word))
}
