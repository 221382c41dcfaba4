//! Variables: which one a name means, and what patterns and macros declare.

use std::collections::BTreeSet;
use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Expr, Ident, Lit, Pat, PatIdent};

use super::Reader;
use crate::ir::{Kind, NodeId, Ty, Variable, VariableId};
use crate::syntax::plain_name;

impl<'a> Reader<'a> {
    /// The variables in scope that are spelled `name`, innermost first.
    pub(super) fn namesakes(&self, name: &str) -> Vec<VariableId> {
        let is_named = |variable: &VariableId| self.body.variables[*variable].name.unraw() == name;
        self.scope.iter().rev().copied().filter(is_named).collect()
    }

    /// The variable that `name` means.
    ///
    /// `macro_rules!` can keep namesakes apart. A span's debug form hints at how, and the expansion
    /// has the compiler confirm each such choice.
    pub(super) fn look_up(&mut self, name: &'a Ident) -> Option<VariableId> {
        let hygiene =
            |name: &Ident| format!("{:?}", name.span()).split(' ').next().map(str::to_owned);
        let namesakes = self.namesakes(&name.unraw().to_string());
        let innermost = *namesakes.first()?;
        if namesakes.len() == 1 {
            return Some(innermost);
        }
        let is_visible =
            |&variable: &VariableId| hygiene(self.body.variables[variable].name) == hygiene(name);
        let variable = namesakes.iter().copied().find(is_visible).unwrap_or(innermost);
        self.body.namesakes.push((name, variable, namesakes));
        Some(variable)
    }

    /// Records a use of each variable that `tokens` may name, in format strings too.
    pub(super) fn mention(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.mention(group.stream()),
                TokenTree::Ident(name) => self.mention_name(&name.unraw().to_string()),
                TokenTree::Literal(text) => {
                    if let Lit::Str(text) = Lit::new(text) {
                        format_arguments(&text.value()).for_each(|name| self.mention_name(name));
                    }
                }
                TokenTree::Punct(_) => {}
            }
        }
    }

    fn mention_name(&mut self, name: &str) {
        for variable in self.namesakes(name) {
            self.add_implied(Kind::Variable(variable), self.body.variables[variable].ty.clone());
        }
    }

    /// Declares the variables of `pattern`, which is matched against `value` of the type `ty`.
    pub(super) fn bind(&mut self, pattern: &'a Pat, value: Option<NodeId>, ty: Ty) {
        match pattern {
            Pat::Type(typed) => self.bind(&typed.pat, value, self.written(&typed.ty).or(ty)),
            Pat::Paren(inner) => self.bind(&inner.pat, value, ty),
            Pat::Reference(inner) => {
                let target = value.map(|value| self.add_implied(Kind::Deref(value), ty.target()));
                self.bind(&inner.pat, target, ty.target());
            }
            Pat::Tuple(tuple) if !tuple.elems.iter().any(|part| matches!(part, Pat::Rest(_))) => {
                for (index, pattern) in tuple.elems.iter().enumerate() {
                    let own = match ty {
                        Ty::Ref(_) => ty.part(index).reference(),
                        Ty::Mut(_) => Ty::Mut(ty.part(index).into()),
                        _ => ty.part(index),
                    };
                    let field = value.map(|tuple| Kind::Field(tuple, index.into()));
                    let field = field.map(|field| self.add_implied(field, own.clone()));
                    self.bind(pattern, field, own);
                }
            }
            Pat::Ident(name) if plain_name(pattern).is_some() => {
                self.declare(&name.ident, ty, name.mutability.is_some(), value).is_plain = true;
            }
            Pat::Wild(_) => {}
            _ => {
                self.add_barrier();
                self.bind_unknown(pattern, value);
            }
        }
    }

    /// Declares the variables of a pattern that may not match, or whose `let` `cfg` may remove.
    pub(super) fn bind_unknown(&mut self, pattern: &'a Pat, origin: Option<NodeId>) {
        for binding in bindings(pattern) {
            let is_mutable = binding.mutability.is_some();
            let is_borrow = is_mutable && binding.by_ref.is_some();
            let ty = if is_borrow { Ty::Mut(Ty::Unknown.into()) } else { Ty::Unknown };
            self.declare(&binding.ident, ty, is_mutable, origin);
        }
    }

    /// The variables that `pattern` has declared.
    pub(super) fn declared_in(&self, pattern: &Pat) -> BTreeSet<VariableId> {
        let variable = |binding: &PatIdent| {
            self.body.variables.iter().position(|own| std::ptr::eq(own.name, &binding.ident))
        };
        bindings(pattern).into_iter().filter_map(variable).collect()
    }

    /// The code that the variable `id` takes its first value from: what its pattern is matched
    /// against, what its loop runs through, or what precedes its closure in a call.
    pub(super) fn taken_from(&self, id: VariableId) -> impl Iterator<Item = Range<NodeId>> {
        let body = &self.body;
        let Variable { context, origin, .. } = body.variables[id];
        let input = origin.and_then(|own| self.input_of(body.resolve(own, 0)));
        let values =
            origin.map(|own| body.matched(own)).into_iter().chain(input.map(|own| own.source));
        let frame = context.frame.map(|frame| &body.frames[frame]);
        let closure = frame.filter(|own| own.is_closure && context.statement.is_none());
        let start = closure.map(|own| own.nodes.start);
        let call = start.and_then(|start| Some(body[body.ancestors(start).nth(2)?].first..start));
        values.map(|own| body.code(own)).chain(call)
    }

    /// Sets [`Variable::holds_mut`], which for a parameter starts as what its type says.
    pub(super) fn find_holders(&mut self) {
        for id in 0..self.body.variables.len() {
            let body = &self.body;
            let lends = |node: NodeId, start: NodeId| match (body.variable(node), body[node].expr) {
                // A variable of that code lives on only in a closure.
                (Some(own), _) if own.declared > start && !body.is_in_move_closure(node, start) => {
                    false
                }
                (Some(own), _) => {
                    body.is_changed(node) || (own.holds_mut && !body.is_read(node, true))
                }
                (_, Some(Expr::MethodCall(call))) => {
                    call.method == "by_ref" || call.method.to_string().contains("_mut")
                }
                _ => false,
            };
            let Variable { ref ty, holds_mut, .. } = body.variables[id];
            let may_hold = holds_mut
                || self.taken_from(id).any(|code| code.clone().any(|node| lends(node, code.start)));
            let is_shared = ty.is_frozen() || matches!(ty, Ty::Ref(_));
            self.body.variables[id].holds_mut =
                matches!(ty, Ty::Mut(_)) || (may_hold && !is_shared);
        }
    }

    /// Hides `variables` behind unknown ones, as a macro may have declared their names anew.
    pub(super) fn doubt(&mut self, mut variables: BTreeSet<VariableId>) {
        while let Some(variable) = variables.pop_first() {
            let Variable { name, has_mut, context, .. } = self.body.variables[variable];
            let has_mut = has_mut && context.frame == self.context.frame;
            // One that an earlier doubt hides needs no second, or each macro would double them.
            let is_hidden =
                variables.iter().any(|&id| std::ptr::eq(self.body.variables[id].name, name));
            if name != "self" && !is_hidden {
                let unknown = self.declare(name, Ty::Unknown, true, None);
                (unknown.has_mut, unknown.doubted) = (has_mut, Some(variable));
            }
        }
    }

    pub(super) fn declare(
        &mut self,
        name: &'a Ident,
        ty: Ty,
        is_mutable: bool,
        origin: Option<NodeId>,
    ) -> &mut Variable<'a> {
        let id = self.body.variables.len();
        self.scope.push(id);
        self.body.variables.push(Variable {
            name,
            ty,
            written: None,
            is_mutable,
            has_mut: is_mutable,
            holds_mut: false,
            origin,
            is_plain: false,
            declared: self.next(),
            context: self.context,
            doubted: None,
            parameter: None,
        });
        &mut self.body.variables[id]
    }
}

fn bindings(pattern: &Pat) -> Vec<&PatIdent> {
    struct Bindings<'a>(Vec<&'a PatIdent>);
    impl<'a> Visit<'a> for Bindings<'a> {
        fn visit_pat_ident(&mut self, binding: &'a PatIdent) {
            self.0.extend((binding.ident != "None").then_some(binding));
            visit::visit_pat_ident(self, binding);
        }
    }
    let mut bindings = Bindings(Vec::new());
    bindings.visit_pat(pattern);
    bindings.0
}

/// The words between braces in a format string.
fn format_arguments(literal: &str) -> impl Iterator<Item = &str> {
    let inside = literal.split('{').skip(1).filter_map(|rest| rest.split('}').next());
    inside.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'))
}
