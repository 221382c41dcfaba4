//! What the spelling of a body shows of the types of its nodes and variables.

use syn::{Expr, Type};

use super::{Body, Kind, NodeId, Ty, Variable, VariableId, When};
use crate::syntax::has_word;

impl<'a> Body<'a> {
    /// When a value of the type `ty` is a float, or may be one.
    pub fn when_float(&self, ty: &Ty) -> When {
        match ty.bare() {
            Ty::Float(_) | Ty::Likely(_) | Ty::Literal | Ty::Generic => When::Always,
            Ty::Unknown if self.is_generic => When::NoInteger,
            _ => When::Float,
        }
    }

    /// The type that `nodes` have in common, behind their references.
    pub fn common_type(&self, nodes: impl IntoIterator<Item = NodeId>) -> Ty {
        nodes.into_iter().fold(Ty::Unknown, |ty, node| ty.or(self[node].ty.bare().clone()))
    }

    /// Whether `node` is a conversion whose type only the code around it tells.
    pub fn is_inferred(&self, node: NodeId) -> bool {
        match &self[node].kind {
            Kind::Convert(_) => self[node].ty == Ty::Unknown,
            &Kind::Block(inner) => self.is_inferred(inner),
            Kind::Select(_, arms) => arms.iter().all(|&arm| self.is_inferred(arm)),
            _ => false,
        }
    }

    /// Whether `node` is a float's method on a reference, which a trait in scope could take over.
    pub fn has_borrowed_receiver(&self, node: NodeId) -> bool {
        self[node].kind.receiver().is_some_and(|receiver| self[receiver].ty.references() > 0)
    }

    /// Whether the type of the variable `id` seems to include that of a local closure.
    pub fn holds_closure(&self, id: VariableId) -> bool {
        let Variable { ty, origin, .. } = &self.variables[id];
        let parts = origin.map(|own| match (ty, self[own].expr) {
            (Ty::Iterator(_), _) => self.code(own).collect(),
            (Ty::Slice(_), _) | (_, Some(Expr::MethodCall(_))) => Vec::new(),
            (_, Some(Expr::Call(call))) if has_word(&call.func, "array") => Vec::new(),
            _ => self[own].kind.operands(),
        });
        let has_one = parts.into_iter().flatten().any(|part| self[part].ty == Ty::Closure);
        *ty == Ty::Closure || (has_one && !ty.is_frozen())
    }

    /// The written type of the parameter that `place` lies in.
    pub fn root_type(&self, place: NodeId) -> Option<&'a Type> {
        self.variable(self[place].first)?.written
    }
}
