//! The local variables at a point in a function.

use syn::ext::IdentExt;
use syn::{Expr, Ident, Local, Pat, Type};

use crate::syntax::{bindings, peel, variable};
use crate::ty::Ty;

#[derive(Clone)]
pub struct Variable {
    pub name: Ident,
    pub ty: Ty,
    /// Whether it is declared `mut`.
    pub mutable: bool,
    /// Whether nothing can change what it holds. Without types that is known only of shared
    /// references and plain numbers: anything else may hide a `&mut`.
    pub frozen: bool,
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
        let text = name.unraw();
        let mut namesakes =
            (0..self.variables.len()).rev().filter(|&at| self.variables[at].name.unraw() == text);
        let innermost = namesakes.clone().next();
        namesakes.find(|&at| hygiene(&self.variables[at].name) == hygiene(name)).or(innermost)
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
                if is_frozen_type(&typed.ty) {
                    self.freeze(first);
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
                    self.variables.push(Variable {
                        name: binding.ident,
                        ty,
                        mutable,
                        frozen: false,
                    });
                }
            }
        }
    }

    /// [`Self::bind`] for a pattern that may fail, where a capitalised name is a constant.
    pub fn bind_case(&mut self, pattern: &Pat, ty: Ty) {
        let first = self.variables.len();
        self.bind(pattern, ty);
        let is_constant = |variable: &Variable| {
            let name = variable.name.to_string();
            !variable.mutable && name.len() > 1 && name.starts_with(char::is_uppercase)
        };
        let declared = self.variables.split_off(first);
        self.variables.extend(declared.into_iter().filter(|variable| !is_constant(variable)));
    }

    /// Declares the variables of a `let`, whose value is a `ty`.
    pub fn bind_let(&mut self, local: &Local, ty: Ty) {
        let first = self.variables.len();
        let is_frozen = local.init.as_ref().is_some_and(|init| self.is_frozen_value(&init.expr));
        self.bind(&local.pat, ty);
        if is_frozen {
            self.freeze(first);
        }
        if local.init.is_none() {
            self.variables[first..].iter_mut().for_each(|variable| variable.frozen = false);
        }
    }

    fn is_frozen_value(&self, expr: &Expr) -> bool {
        match peel(expr) {
            Expr::Reference(reference) => reference.mutability.is_none(),
            Expr::Tuple(tuple) => tuple.elems.iter().all(|part| self.is_frozen_value(part)),
            Expr::Path(_) => self.resolve(expr).is_none_or(|index| self.variables[index].frozen),
            Expr::Lit(_)
            | Expr::Cast(_)
            | Expr::Binary(_)
            | Expr::MethodCall(_)
            | Expr::Call(_) => self.infer(expr).is_primitive(),
            _ => false,
        }
    }

    fn freeze(&mut self, first: usize) {
        self.variables[first..].iter_mut().for_each(|variable| variable.frozen = !variable.mutable);
    }
}

fn is_frozen_type(ty: &Type) -> bool {
    match ty {
        Type::Reference(reference) => reference.mutability.is_none(),
        Type::Group(inner) => is_frozen_type(&inner.elem),
        Type::Path(path) => path.path.get_ident().is_some() && Ty::of(ty, &[]).is_primitive(),
        _ => false,
    }
}

/// Tells a name that `macro_rules!` wrote from its caller's namesake. Stable Rust shows that only
/// in the `#3 bytes(..)` of a span's debug form; if the form changes, the innermost name wins.
fn hygiene(name: &Ident) -> Option<String> {
    Some(format!("{:?}", name.span()).strip_prefix('#')?.split(' ').next()?.to_owned())
}
