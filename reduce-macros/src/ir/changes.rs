//! Whether a use of a variable changes it, or may.

use syn::Expr;

use super::{Body, Kind, NodeId, Op, Site, Spelling, Ty, Variable, VariableId};
use crate::syntax::{is_among, peel};

/// How the names of the standard methods begin that take a number by value and yield no float.
const BY_VALUE: &str = "abs checked_ cmp count_ div_ ilog is_ isqrt leading_ overflowing_ partial_cmp \
    pow rem_ saturating_ sin_cos then to_ total_cmp trailing_ unsigned_ wrapping_";
/// Methods that take a slice by `&`.
const SHARING: &str = "chunks contains first get iter last to_vec windows";

impl Body<'_> {
    /// The use `node`, with all the fields, indices and `*`s that are applied to it.
    fn with_indices(&self, node: NodeId) -> NodeId {
        let node = self.whole_place(node);
        match self[node].parent.map(|parent| (parent, &self[parent].kind)) {
            Some((parent, &Kind::Index(base, _))) if base == node => self.with_indices(parent),
            _ => node,
        }
    }

    /// Whether the place `node`, or a part of it, is assigned or borrowed mutably where it stands.
    pub fn is_changed(&self, node: NodeId) -> bool {
        let place = self.with_indices(node);
        let is_borrow = |parent: NodeId| match self[parent].kind {
            Kind::Reference(_) => matches!(self[parent].ty, Ty::Mut(_)),
            _ => matches!(self[parent].expr, Some(Expr::RawAddr(_))),
        };
        self.is_assigned(place) || self[place].parent.is_some_and(is_borrow)
    }

    /// Whether `node` is the left side of an assignment, or a part of one such as `(a, b)`.
    fn is_assigned(&self, node: NodeId) -> bool {
        self[node].parent.is_some_and(|parent| match (&self[parent].kind, self[parent].expr) {
            (&Kind::Assign(place, ..), _) => place == node,
            (_, Some(Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_))) => {
                self.is_assigned(parent)
            }
            _ => false,
        })
    }

    /// Whether a call gets the place `node` of `variable`, and may borrow it mutably.
    pub fn is_lent(&self, node: NodeId, variable: VariableId) -> bool {
        let Variable { is_mutable, ty, .. } = &self.variables[variable];
        (matches!(ty, Ty::Mut(_)) || (*is_mutable && !ty.is_primitive()))
            && matches!(self.parent_kind(node), Some(Kind::Call(_)))
    }

    /// Whether the use `node` only gives a value to an operator or a conversion, or is an index.
    pub fn is_copied(&self, node: NodeId) -> bool {
        self[self.with_indices(node)].parent.is_some_and(|parent| match self[parent].kind {
            Kind::Convert(_) => !matches!(self[parent].ty, Ty::Mut(_) | Ty::Pointer),
            ref kind => matches!(kind, Kind::Operation(_, Spelling::Operator, _) | Kind::Index(..)),
        })
    }

    /// Whether generated code in `site` may not borrow all of the place `whole`, as other code seems
    /// to have a field of it by value or by `&mut`.
    pub fn is_split(&self, whole: NodeId, site: &Site) -> bool {
        let Some(whole) = self.place(whole) else { return false };
        let Variable { ty, context, .. } = &self.variables[whole.variable];
        // A closure around the site would keep that borrow, or with `move` take it all.
        let is_captured = self.closure(self[site.node].context) != self.closure(*context);
        let is_taken = is_captured && self.is_in_move_closure(site.node, 0);
        let conflicts = |node: NodeId| {
            let own = self.place(self.whole_place(node)).filter(|own| own.overlaps(&whole));
            let Some(own) = own.filter(|_| !site.chain.repeats(node)) else { return false };
            if self.is_assigned(self.with_indices(node)) {
                return is_captured || self.closure(self[node].context).is_some();
            }
            is_taken || self.may_take_field(node, own.fields.len() > whole.fields.len())
        };
        let end = if is_captured { self.nodes.len() } else { site.node };
        let mut uses = self.uses(0..end).filter(|own| own.1 == whole.variable);
        !matches!(ty, Ty::Ref(_)) && !ty.is_frozen() && uses.any(|(node, _)| conflicts(node))
    }

    /// Whether the use `node`, of a field or else of the whole, seems to move a field or lend it mutably.
    fn may_take_field(&self, node: NodeId, is_field: bool) -> bool {
        let place = self.with_indices(node);
        // What a `let` takes is a number if arithmetic gets it. A `String` has `+` too.
        let is_number = |(used, id): (NodeId, VariableId)| {
            let computes = |kind: &Kind<'_>| match kind {
                Kind::Operation(op, ..) => matches!(op, Op::Sub | Op::Mul | Op::Div),
                kind => matches!(kind, Kind::Convert(_)),
            };
            let variable = &self.variables[id];
            variable.origin == Some(place)
                && variable.is_plain
                && (variable.ty.is_primitive() || self.parent_kind(used).is_some_and(computes))
        };
        match self[place].parent.map(|own| (own, &self[own].kind, self[own].expr)) {
            _ if self.is_changed(node) => is_field,
            Some((_, Kind::Reference(_) | Kind::Length(_) | Kind::Operation(..), _)) => false,
            Some((_, Kind::Select(Some(test), _), _)) if *test == place => false,
            Some((call, _, Some(Expr::MethodCall(_)))) if self[call].first == node => {
                is_field && !self.calls(call, "iter")
            }
            // A standard macro only borrows.
            Some((_, kind, Some(Expr::MethodCall(_) | Expr::Call(_)))) => {
                is_field && matches!(kind, Kind::Call(_))
            }
            _ => !self.is_copied(node) && !self.uses(node..self.nodes.len()).any(is_number),
        }
    }

    /// Whether the use `node` of the variable `id` may change something, other than through a `&`.
    pub fn may_change(&self, (node, id): (NodeId, VariableId)) -> bool {
        let Variable { is_mutable, holds_mut, .. } = self.variables[id];
        (is_mutable || holds_mut) && (self.is_changed(node) || !self.is_read(node, holds_mut))
    }

    /// Whether the use `node`, which is no assignment or `&mut`, is sure to borrow nothing mutably.
    pub fn is_read(&self, node: NodeId, holds_mut: bool) -> bool {
        let place = self.with_indices(node);
        let (Some(parent), Some(_)) = (self[place].parent, self[node].expr) else { return false };
        let (ty, around) = (&self[place].ty, &self[parent]);
        let is_first = around.first == self[place].first;
        match (&around.kind, around.expr) {
            // A struct may have a method of such a name too.
            (Kind::Operation(_, Spelling::Method, _), _) => {
                !is_first || !matches!(ty.bare(), Ty::Complex | Ty::Named)
            }
            (Kind::Reference(_) | Kind::Copy(_) | Kind::Length(_) | Kind::Operation(..), _) => true,
            _ if self.is_copied(node) => true,
            (_, Some(Expr::MethodCall(call))) if is_first => {
                let name = call.method.to_string();
                let is_by_value = BY_VALUE.split_whitespace().any(|own| name.starts_with(own));
                (ty.is_primitive() && (around.ty.float().is_some() || is_by_value))
                    || (matches!(ty.bare(), Ty::Slice(_)) && is_among(SHARING, &name))
            }
            // A callee, or the target of `write!`.
            (_, Some(Expr::Call(call)))
                if !ty.is_primitive()
                    && is_first
                    && (around.kind == Kind::Opaque
                        || self[place].expr == Some(peel(&call.func))) =>
            {
                false
            }
            _ => {
                // As by `ref mut`.
                let is_bound = |own: &Variable<'_>| {
                    matches!(own.ty, Ty::Mut(_))
                        && own.origin.is_some_and(|at| self.matched(at) == place)
                };
                // A field may be a `&mut` that no spelling shows.
                let is_value = !holds_mut && (place == node || place != self.whole_place(node));
                (ty.is_primitive() || is_value)
                    && !matches!(ty, Ty::Mut(_))
                    && !self.variables.iter().any(is_bound)
            }
        }
    }
}
