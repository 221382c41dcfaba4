//! The slices that a site reads by index.

use proc_macro2::TokenTree;
use syn::{Item, Stmt};

use super::Reader;
use crate::ir::{Access, Input, Kind, NodeId, Site};
use crate::syntax::{has_tokens, has_word};

impl Reader<'_> {
    /// Makes an input of each slice whose index moves with the counter, and of the first slice with
    /// any index, which chooses a preset's keys.
    pub(super) fn add_indexed_inputs(&self, site: &mut Site) {
        for item in site.chain.repeated().collect::<Vec<_>>() {
            let Kind::Index(source, _) = self.body[item].kind else { continue };
            let is_first = site.chain.slices().next().is_none();
            let is_outside = self.is_outside(site, source);
            let Some(shifts) = self.body.shifts(site, item) else {
                let keys = Input { source, access: Access::Keys, items: vec![], shifts: vec![] };
                site.chain.inputs.extend((is_first && is_outside).then_some(keys));
                continue;
            };
            let input = Input { source, access: Access::Indexed, items: vec![item], shifts };
            if let Some(own) = site.chain.inputs.iter_mut().find(|own| self.is_same(own, &input)) {
                own.items.push(item);
            } else if is_outside || (!is_first && self.is_row(site, source)) {
                site.chain.inputs.push(input);
            }
        }
    }

    /// Whether two inputs are one, by the same slice and the same shifts of the counter.
    fn is_same(&self, a: &Input, b: &Input) -> bool {
        let body = &self.body;
        let spelling = |node: NodeId| {
            (body[node].expr, body.uses(body.code(node)).map(|(_, id)| id).collect::<Vec<_>>())
        };
        let [a, b] = [a, b].map(|&Input { source, access, ref shifts, .. }| {
            let shifts: Vec<_> =
                shifts.iter().map(|own| (own.op, own.reverses(), spelling(own.offset))).collect();
            (access, body[source].context.conditional, spelling(source), shifts)
        });
        a == b
    }

    /// Whether generated code can name the place `source` ahead of `site`. Nothing is `unsafe` there,
    /// or under a `cfg`.
    fn is_outside(&self, site: &Site, source: NodeId) -> bool {
        let (body, context) = (&self.body, self.body[source].context);
        match body.place(source) {
            _ if context.conditional != body[site.first].context.conditional => false,
            _ if self.is_behind_pointer(source) => false,
            Some(place) => body.variables[place.variable].declared <= site.first,
            None if context.is_unsafe => false,
            None => body[source].kind == Kind::Global && !self.is_inner_item(site, source),
        }
    }

    /// Whether `source` lies in one element of such a place, as `layers[at].weights` does.
    fn is_row(&self, site: &Site, source: NodeId) -> bool {
        let body = &self.body;
        match body[source].kind {
            Kind::Index(base, at) => {
                body.is_invariant(site, at)
                    && (self.is_outside(site, base) || self.is_row(site, base))
            }
            // Generated code borrows all the elements, while another field of one may be lent.
            Kind::Field(base, _) => {
                let all = body.place(body.whole_place(body[source].first));
                let mut earlier = all.iter().flat_map(|all| self.uses_of(all, 0..site.first));
                !earlier.any(|own| body.is_changed(own)) && self.is_row(site, base)
            }
            _ => false,
        }
    }

    /// Whether the global `node` may name an item that is declared within `site`.
    fn is_inner_item(&self, site: &Site, node: NodeId) -> bool {
        let may_declare = |stmt: &Stmt| {
            let is_declared = |rest: &[TokenTree]| has_word(stmt, &rest[0].to_string());
            matches!(stmt, Stmt::Item(Item::Use(_)))
                || has_tokens(self.body[node].expr, &is_declared)
        };
        let inside = site.first + 1..site.node;
        let mut within =
            self.body.statements.iter().filter(|own| inside.contains(&own.nodes.start));
        within
            .any(|own| matches!(own.stmt, Stmt::Item(_) | Stmt::Macro(_)) && may_declare(own.stmt))
    }
}
