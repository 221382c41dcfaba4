//! Runs a simple body in stages, for batches and streams.
//!
//! There the reductions run apart from the body, which then runs once on their results. A reduction
//! is *detached* if a few pure statements give it all that it uses. Otherwise a stream *replays*
//! the body up to it, and a batch calls the function once for each result.

mod detach;
mod feed;

use std::collections::BTreeSet;
use std::ops::Range;

pub use detach::Needs;
pub use feed::{Feed, Lack};
use syn::Item;

use super::Layout;
use super::effects::{Effect, effect};
use super::route::Route;
use crate::ir::{Body, Input, Kind, NodeId, Statement, Ty, VariableId};

/// A body with no branch or loop around a reduction, which uses its slices only as their inputs,
/// and in `len()` and `is_empty()`.
pub struct Simple<'a> {
    body: &'a Body<'a>,
    routes: &'a [Route<'a>],
    /// The indices of the slice parameters.
    slices: Vec<usize>,
    /// The routes that are not within a term.
    pub direct: Vec<&'a Route<'a>>,
    /// The indices of the slice parameters whose length the body asks for.
    pub measured: BTreeSet<usize>,
}

impl<'a> Simple<'a> {
    /// `slices` are the indices of the slice parameters.
    pub fn of(body: &'a Body<'a>, layout: &'a Layout<'a>, slices: Vec<usize>) -> Option<Self> {
        let (routes, with_trees) = (&layout.routes[..], layout.with_trees());
        let direct: Vec<_> = with_trees.iter().copied().filter(|route| route.is_direct()).collect();
        let is_in_place = |route: &Route<'_>| {
            let mut others = direct.iter().filter(|other| other.index != route.index);
            if route.is_direct() {
                !others.any(|other| body.code(other.site.node).contains(&route.site.node))
            } else {
                others.any(|other| other.site.chain.repeats(route.site.node))
            }
        };
        if direct.is_empty() || !with_trees.into_iter().all(is_in_place) {
            return None;
        }
        let mut simple = Self { body, routes, slices, direct, measured: BTreeSet::new() };
        for (node, variable) in body.uses(0..body.nodes.len()) {
            let mut inputs = simple.direct.iter().flat_map(|route| &route.site.chain.inputs);
            let is_input = |input: &Input| {
                body.code(input.source).contains(&node) && simple.parameter(input).is_some()
            };
            if simple.asks_len(node) {
                simple.measured.extend(body.variables[variable].parameter);
            } else if simple.is_slice(variable) && !inputs.any(is_input) {
                return None;
            }
        }
        Some(simple)
    }

    fn is_slice(&self, variable: VariableId) -> bool {
        self.body.variables[variable].parameter.is_some_and(|index| self.slices.contains(&index))
    }

    /// Whether code that names `variable`, or an alias of it, may change it.
    fn is_changeable(&self, variable: VariableId) -> bool {
        !self.body.variables[variable].is_frozen() && !self.is_slice(variable)
    }

    fn asks_len(&self, node: NodeId) -> bool {
        let Kind::Variable(id) = self.body[node].kind else { return false };
        self.is_slice(id) && !self.body.variables[id].is_mutable && self.body.is_measured(node)
    }

    fn effect(&self, nodes: Range<NodeId>) -> Effect {
        effect(self.body, self.routes, nodes)
    }

    /// The index of the slice parameter that `input` is.
    pub fn parameter(&self, input: &Input) -> Option<usize> {
        let variable = &self.body.variables[self.body.input_variable(input)?];
        let is_plain = input.access.is_plain()
            && self.body.is_repeatable(input.source)
            && !variable.is_mutable
            && matches!(variable.ty.bare(), Ty::Slice(_));
        variable.parameter.filter(|index| is_plain && self.slices.contains(index))
    }

    /// The items of the body's own block, if they are only constants, aliases and imports.
    pub fn items(&self) -> Option<Vec<&'a Item>> {
        let own = self.body.statements.iter().filter(|statement| statement.block == 0);
        let items: Vec<_> = own.filter_map(Statement::item).collect();
        let can_copy = |item: &&Item| matches!(item, Item::Const(_) | Item::Type(_) | Item::Use(_));
        items.iter().all(can_copy).then_some(items)
    }
}
