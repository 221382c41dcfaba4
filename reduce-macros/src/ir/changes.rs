//! Whether a use of a variable changes it, or may.

use syn::Expr;

use super::{Body, Kind, NodeId, Spelling, Ty, Variable, VariableId};

/// Methods that take a number by value, besides those that are known to yield a float.
const BY_VALUE: &str = "count_ones div_euclid is_sign_negative is_sign_positive partial_cmp pow \
    rem_euclid sin_cos to_bits total_cmp";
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
            && self.kinds(self[node].parent).any(|own| matches!(own, Kind::Call(_)))
    }

    /// Whether the use `node` only gives a value to an operator or a conversion, or is an index.
    pub fn is_copied(&self, node: NodeId) -> bool {
        self.kinds(self[self.with_indices(node)].parent).any(|parent| {
            matches!(
                parent,
                Kind::Operation(_, Spelling::Operator, _) | Kind::Convert(_) | Kind::Index(..)
            )
        })
    }

    /// Whether the use `node` of the variable `id` may change something, other than through a `&`.
    pub fn may_change(&self, (node, id): (NodeId, VariableId)) -> bool {
        self.variables[id].is_exclusive && !self.is_read(node)
    }

    fn is_read(&self, node: NodeId) -> bool {
        let place = self.with_indices(node);
        let (Some(parent), Some(_)) = (self[place].parent, self[node].expr) else { return false };
        let (ty, around) = (&self[place].ty, &self[parent]);
        // As by `ref mut`.
        let is_bound = |own: &Variable<'_>| {
            matches!(own.ty, Ty::Mut(_)) && own.origin.is_some_and(|at| self.matched(at) == place)
        };
        match around.kind {
            _ if self.is_changed(node) => false,
            Kind::Reference(_) | Kind::Copy(_) | Kind::Length(_) | Kind::Operation(..) => true,
            _ if self.is_copied(node) => true,
            // Any other method may take `&mut self`.
            _ if matches!(around.expr, Some(Expr::MethodCall(_)))
                && around.first == self[place].first =>
            {
                let is_among = |names| self.method(parent, names).is_some();
                (ty.is_primitive() && (around.ty.float().is_some() || is_among(BY_VALUE)))
                    || (matches!(ty.bare(), Ty::Slice(_)) && is_among(SHARING))
            }
            _ => {
                (ty.is_primitive() || matches!(self[place].kind, Kind::Index(..)))
                    && !matches!(ty, Ty::Mut(_))
                    && !self.variables.iter().any(is_bound)
            }
        }
    }

    /// Sets [`Variable::is_exclusive`]. `takes_fn_mut` says that a parameter may be an `FnMut`.
    pub fn find_exclusive(&mut self, takes_fn_mut: bool) {
        for id in 0..self.variables.len() {
            let Variable { is_mutable, ref ty, origin, parameter, .. } = self.variables[id];
            let code = origin.map_or(0..0, |own| self.code(self.matched(own)));
            // A variable of that code lives on only in a closure.
            let lives_on = |&(node, used): &(NodeId, VariableId)| {
                self.variables[used].declared <= code.start
                    || self.is_in_move_closure(node, code.start)
            };
            let may_hold = (takes_fn_mut && parameter.is_some())
                || self.uses(code.clone()).filter(lives_on).any(|own| self.may_change(own));
            let is_shared = ty.is_frozen() || matches!(ty, Ty::Ref(_));
            self.variables[id].is_exclusive =
                is_mutable || matches!(ty, Ty::Mut(_)) || (may_hold && !is_shared);
        }
    }
}
