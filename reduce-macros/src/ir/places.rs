//! Follows a node to the place that it names, or to the code that computes its value.

use super::{Body, Kind, NodeId, Place, Site, Ty};

impl Body<'_> {
    /// The place that `node` names, through fields and `*`.
    pub fn place(&self, node: NodeId) -> Option<Place> {
        match &self[node].kind {
            &Kind::Variable(variable) => Some(Place::of(variable)),
            &Kind::Deref(inner) => self.place(inner),
            Kind::Field(base, member) => self.place(*base).map(|mut place| {
                place.fields.push(member.clone());
                place
            }),
            _ => None,
        }
    }

    /// Whether `node` is exactly `place`.
    pub fn is_at(&self, node: NodeId, place: &Place) -> bool {
        self.place(node).as_ref() == Some(place)
    }

    /// Whether `node` is a place or a constant, or a reference to one, and so may be written twice.
    pub fn is_repeatable(&self, node: NodeId) -> bool {
        match self[node].kind {
            Kind::Variable(_) | Kind::Global => true,
            Kind::Reference(inner) | Kind::Deref(inner) | Kind::Field(inner, _) => {
                self.is_repeatable(inner)
            }
            _ => false,
        }
    }

    /// The longest place that starts with the use `node`.
    pub fn whole_place(&self, mut node: NodeId) -> NodeId {
        while let Some(parent) = self[node].parent
            && matches!(self[parent].kind, Kind::Field(base, _) | Kind::Deref(base) if base == node)
        {
            node = parent;
        }
        node
    }

    /// The node that `node` passes the value of: past a reference, a tuple, a block, or an
    /// immutable variable that is declared after the node `since`.
    pub fn forward(&self, node: NodeId, since: NodeId) -> Option<NodeId> {
        match &self[node].kind {
            &Kind::Variable(id) if self.variables[id].declared > since => {
                self.variables[id].value()
            }
            Kind::Reference(_) if matches!(self[node].ty, Ty::Mut(_)) => None,
            &(Kind::Reference(inner)
            | Kind::Deref(inner)
            | Kind::Copy(inner)
            | Kind::Block(inner)) => Some(inner),
            Kind::Field(base, field) => self[self.resolve(*base, since)].kind.part(field),
            _ => None,
        }
    }

    /// The node that computes the value of `node`.
    pub fn resolve(&self, node: NodeId, since: NodeId) -> NodeId {
        std::iter::successors(Some(node), |&node| self.forward(node, since)).last().unwrap_or(node)
    }

    /// As [`Self::forward`] within `site`, and also past a `filter`.
    pub fn forward_past_filters(&self, site: &Site, node: NodeId) -> Option<NodeId> {
        match &self[node].kind {
            &Kind::Filtered(item) => Some(item),
            Kind::Field(base, field) => {
                self[self.resolve_past_filters(site, *base)].kind.part(field)
            }
            _ => self.forward(node, site.first),
        }
    }

    /// As [`Self::resolve`], by [`Self::forward_past_filters`].
    pub fn resolve_past_filters(&self, site: &Site, node: NodeId) -> NodeId {
        std::iter::successors(Some(node), |&node| self.forward_past_filters(site, node))
            .last()
            .unwrap_or(node)
    }

    /// The expression that a pattern takes `node` out of, or else `node`.
    pub fn matched(&self, node: NodeId) -> NodeId {
        match self[node].kind {
            Kind::Field(whole, _) | Kind::Deref(whole) if self[node].expr.is_none() => {
                self.matched(whole)
            }
            _ => node,
        }
    }
}
