//! The local variables at a point in a function.

use syn::{Expr, Ident, Local, Pat, Type};

use crate::syntax::{bindings, variable};
use crate::ty::Ty;

#[derive(Clone)]
pub struct Variable {
    pub name: Ident,
    pub ty: Ty,
    /// Whether its value can change: it is `mut`, a `&mut`, or assigned later.
    pub mutable: bool,
}

#[derive(Clone, Default)]
pub struct Scope {
    /// In order of declaration.
    pub variables: Vec<Variable>,
    pub generics: Vec<Ident>,
}

impl Scope {
    /// The index of the variable that `name` means.
    pub fn position(&self, name: &Ident) -> Option<usize> {
        self.variables.iter().rposition(|variable| variable.name == *name)
    }

    pub fn get(&self, name: &Ident) -> Option<&Variable> {
        self.position(name).map(|index| &self.variables[index])
    }

    /// The index of the variable that `expr` is.
    pub fn resolve(&self, expr: &Expr) -> Option<usize> {
        self.position(variable(expr)?)
    }

    pub fn ty(&self, ty: &Type) -> Ty {
        Ty::of(ty, &self.generics)
    }

    /// Declares the variables of `pattern`, which matches a `ty`.
    pub fn bind(&mut self, pattern: &Pat, ty: Ty) {
        match (pattern, ty) {
            (Pat::Type(typed), ty) => {
                let first = self.variables.len();
                self.bind(&typed.pat, self.ty(&typed.ty).or(ty));
                if matches!(&*typed.ty, Type::Reference(r) if r.mutability.is_some()) {
                    self.mark_mutable(first);
                }
            }
            (Pat::Reference(inner), ty) => self.bind(&inner.pat, ty),
            (Pat::Paren(inner), ty) => self.bind(&inner.pat, ty),
            (Pat::Tuple(tuple), Ty::Tuple(parts)) if tuple.elems.len() == parts.len() => {
                tuple.elems.iter().zip(parts).for_each(|(pattern, ty)| self.bind(pattern, ty));
            }
            (pattern, ty) => {
                let is_whole = matches!(pattern, Pat::Ident(name) if name.subpat.is_none());
                for binding in bindings(pattern) {
                    let ty = if is_whole { ty.clone() } else { Ty::Unknown };
                    let mutable = binding.mutability.is_some();
                    self.variables.push(Variable { name: binding.ident, ty, mutable });
                }
            }
        }
    }

    /// Declares the variables of a `let`, whose value is a `ty`.
    pub fn bind_let(&mut self, local: &Local, ty: Ty) {
        let first = self.variables.len();
        self.bind(&local.pat, ty);
        let borrows_mutably =
            |expr: &Expr| matches!(expr, Expr::Reference(r) if r.mutability.is_some());
        if local.init.as_ref().is_none_or(|init| borrows_mutably(&init.expr)) {
            self.mark_mutable(first);
        }
    }

    fn mark_mutable(&mut self, first: usize) {
        self.variables[first..].iter_mut().for_each(|variable| variable.mutable = true);
    }
}
