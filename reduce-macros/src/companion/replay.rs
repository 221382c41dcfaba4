//! Runs a simple body in stages, for batches and streams.
//!
//! There a pass runs apart from the body around it. So the statements that its terms depend on are
//! replayed ahead of the pass, and the whole body runs once at the end, on the results.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Pat, Stmt};

use super::Function;
use crate::body::{Body, Statement};
use crate::chain::Input;
use crate::code::{self, numbered};
use crate::pass::Pass;
use crate::scope::Variable;
use crate::syntax::{
    Effects, bindings, has_word, mentions, mentions_any, peel_references, variable,
};

/// A body with no branch or loop around a reduction, which uses its slices only in chains,
/// `len()` and `is_empty()`.
pub struct Simple<'a> {
    function: &'a Function<'a>,
    pub body: &'a Body,
    /// Whether it asks for the length of a slice.
    pub uses_len: bool,
}

/// The statements to replay ahead of a pass.
pub struct Prefix {
    /// They leave with `return None`.
    pub code: TokenStream,
    /// Whether they, or the terms, ask for the length of a slice.
    pub uses_len: bool,
    /// Whether they use a parameter that is no slice.
    pub uses_scalar: bool,
    /// Whether they need the result of an earlier pass.
    pub uses_result: bool,
    /// Whether replaying them has no effect.
    pub is_pure: bool,
    /// Whether they can be replayed at all.
    pub is_known: bool,
}

impl<'a> Simple<'a> {
    pub fn of(function: &'a Function<'a>) -> Option<Self> {
        let body = function.body.filter(|body| !body.has_surrounded_reduction)?;
        let statements = &body.staged.statements;
        let scope = &statements.first()?.scope;
        let names = function.slices().filter_map(|(_, _, slice)| slice.variable.as_ref());
        let slices: Vec<_> = names.filter_map(|name| scope.position(name)).collect();
        let uses: Vec<_> =
            body.uses.iter().filter(|used| slices.contains(&used.variable)).collect();
        let simple = Self { function, body, uses_len: !uses.is_empty() };
        // A second copy of any other item would be another type, or other state.
        let is_repeatable = |statement: &Statement| match &statement.stmt {
            Stmt::Item(item) => {
                matches!(item, Item::Const(_) | Item::Use(_) | Item::Fn(_))
                    && !has_word(item, "static")
            }
            stmt => !has_word(stmt, "static") && !has_word(stmt, "thread_local"),
        };
        (uses.iter().all(|used| used.asks_length) && statements.iter().all(is_repeatable))
            .then_some(simple)
    }

    pub fn is_slice(&self, name: &Ident) -> bool {
        self.slice_position(name).is_some()
    }

    fn slice_position(&self, name: &Ident) -> Option<usize> {
        let scope = &self.body.staged.statements.first()?.scope;
        let index = scope.position(name)?;
        let is_named = |slice: &super::parameters::Slice| {
            slice.variable.as_ref().and_then(|own| scope.position(own)) == Some(index)
        };
        self.function
            .parameters
            .iter()
            .position(|parameter| parameter.slice.as_ref().is_some_and(is_named))
    }

    /// The index of the slice parameter that `input` is, in statement `at`.
    pub fn parameter(&self, at: usize, input: &Input) -> Option<usize> {
        let name = variable(peel_references(&input.source))?;
        self.slice_position(name).filter(|_| self.is_from_outside(at, name))
    }

    /// Whether `name`, in statement `at`, is a parameter that cannot have changed, or a global.
    pub fn is_from_outside(&self, at: usize, name: &Ident) -> bool {
        let statements = &self.body.staged.statements;
        let (parameters, scope) = (statements[0].scope.variables.len(), &statements[at].scope);
        scope
            .position(name)
            .is_none_or(|index| index < parameters && !scope.variables[index].mutable)
    }

    /// Whether the body can leave before statement `at` has run.
    pub fn may_exit_before(&self, at: usize) -> bool {
        self.body.staged.statements[..=at]
            .iter()
            .any(|statement| Effects::of_statement(&statement.stmt).exits)
    }

    /// The items of the body, for code that is copied out of it.
    pub fn items(&self) -> TokenStream {
        let is_item = |statement: &&Statement| matches!(statement.stmt, Stmt::Item(_));
        self.body
            .staged
            .statements
            .iter()
            .filter(is_item)
            .map(|item| unlinted(item.stmt.to_token_stream()))
            .collect()
    }

    /// Declares the parameters as the body knows them. The caller has `__parameterN` for each: the
    /// length of a slice, or a reference to anything else.
    pub fn parameters(&self) -> TokenStream {
        let declare = |(index, parameter): (usize, &super::Parameter)| {
            let (pattern, outer) = (&parameter.pattern, numbered("parameter", index));
            let value = match &parameter.slice {
                Some(slice) if slice.variable.is_none() => return quote!(),
                Some(_) => quote!(__reduce::Length(#outer)),
                None => quote!(__reduce::Probe(#outer).again()),
            };
            let uses = touch(pattern);
            quote!(let #pattern = #value; #uses)
        };
        self.function.parameters.iter().enumerate().map(declare).collect()
    }

    /// The whole body, for a caller that has declared the results of all passes. `unused` gives the
    /// code of a pass that is kept for the compiler alone, as the types of variables may follow from it.
    pub fn finish(&self, unused: impl Fn(usize, &Pass) -> TokenStream) -> TokenStream {
        let staged = &self.body.staged;
        let statement = |(at, statement): (usize, &Statement)| {
            let (stmt, unused) =
                (&statement.stmt, staged.passes_at(at).map(|pass| unused(at, pass)));
            let stmt =
                if let Stmt::Item(item) = stmt { unlinted(quote!(#item)) } else { quote!(#stmt) };
            quote!(#(if false { let _ = #unused; })* #stmt)
        };
        let stmts = staged.statements.iter().enumerate().map(statement);
        let parameters = self.parameters();
        quote!(#parameters { #(#stmts)* })
    }

    /// What must run before the terms of `pass`, which statement `at` needs. Statements that can
    /// leave the body may protect those, so they are replayed too where `accept` allows.
    pub fn prefix(&self, at: usize, pass: &Pass, accept: impl Fn(&Prefix) -> bool) -> Prefix {
        let statements = &self.body.staged.statements[..at];
        let mut guards = Vec::new();
        if pass.captures().next().is_some() || !pass.lead().is_vector() {
            for guard in
                (0..at).filter(|&guard| Effects::of_statement(&statements[guard].stmt).exits)
            {
                if accept(&self.slice(statements, TokenStream::new(), &[guard])) {
                    guards.push(guard);
                }
            }
        }
        let mut prefix = self.slice(statements, pass.user_code(), &guards);
        // The statement of the pass is not replayed, so it must not change what the terms use.
        let Statement { stmt, scope } = &self.body.staged.statements[at];
        let effects = Effects::of_statement(stmt);
        let may_change = |variable: &Variable| {
            (effects.assigns && !variable.frozen) || (effects.calls && variable.mutable)
        };
        if mentions_any(pass.user_code(), |name| scope.get(name).is_some_and(may_change)) {
            (prefix.is_known, prefix.is_pure) = (false, false);
        }
        prefix
    }

    /// The `guards`, and the statements that they and `code` depend on.
    fn slice(&self, statements: &[Statement], code: TokenStream, guards: &[usize]) -> Prefix {
        let names = |code: TokenStream| mentions(code).into_iter().map(|mention| mention.name);
        let mut needed: Vec<_> = names(code).collect();
        let (mut kept, mut is_pure, mut is_known) = (Vec::new(), true, true);
        for (at, Statement { stmt, scope }) in statements.iter().enumerate().rev() {
            let declared =
                if let Stmt::Local(local) = stmt { bindings(&local.pat) } else { Vec::new() };
            let effects = Effects::of_statement(stmt);
            // Aliases are not tracked, so any effect may change any variable that is not frozen.
            let may_change =
                |name: &Ident| scope.get(name).is_some_and(|variable| !variable.frozen);
            let changes_needed = (effects.calls || effects.assigns)
                && !only_prints(stmt)
                && needed.iter().any(may_change);
            let declares_needed = declared.iter().any(|binding| needed.contains(&binding.ident));
            if matches!(stmt, Stmt::Item(_))
                || !(guards.contains(&at) || declares_needed || changes_needed)
            {
                continue;
            }
            is_pure &= !effects.calls;
            is_known &= !effects.unknown_macro;
            let mut stmt = stmt.clone();
            LeaveQuietly.visit_stmt_mut(&mut stmt);
            needed.retain(|name| declared.iter().all(|binding| binding.ident != *name));
            kept.push(match &stmt {
                Stmt::Local(local) => {
                    let values = local
                        .init
                        .iter()
                        .flat_map(|init| [Some(&init.expr), init.diverge.as_ref().map(|(_, e)| e)]);
                    needed.extend(names(quote!(#(#values)*)));
                    let uses = local.init.as_ref().map(|_| touch(&local.pat));
                    quote!(#stmt #uses)
                }
                stmt => {
                    needed.extend(names(quote!(#stmt)));
                    quote!(#stmt)
                }
            });
        }
        kept.reverse();
        let (parameters, items) = (self.parameters(), self.items());
        Prefix {
            code: quote!(#items #parameters #(#kept)*),
            uses_len: self.uses_len && needed.iter().any(|name| self.is_slice(name)),
            uses_scalar: needed.iter().any(|name| {
                !self.is_slice(name) && self.body.staged.statements[0].scope.get(name).is_some()
            }),
            uses_result: needed.iter().any(|name| self.is_result(name)),
            is_pure,
            is_known,
        }
    }

    fn is_result(&self, name: &Ident) -> bool {
        self.body
            .staged
            .passes
            .iter()
            .flat_map(|(_, pass)| &pass.reductions)
            .any(|r| r.result == *name)
    }
}

fn only_prints(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Macro(call) if call.mac.path.get_ident().is_some_and(|name| name.to_string().contains("print")))
}

/// Uses the variables of `pattern`, as a copy of the body may lack the code that does.
fn touch(pattern: &Pat) -> TokenStream {
    let touch = |binding: syn::PatIdent| {
        let (name, mutability) =
            (binding.ident, binding.mutability.filter(|_| binding.by_ref.is_none()));
        (!name.to_string().starts_with('_')).then(|| quote!(let _ = &#mutability #name;))
    };
    bindings(pattern).into_iter().filter_map(touch).collect()
}

/// An item with the macro's span, as a copy of the body may lack the code that uses it.
fn unlinted(tokens: TokenStream) -> TokenStream {
    use proc_macro2::{Group, Span, TokenTree};
    let respan = |mut token: TokenTree| {
        match &token {
            TokenTree::Group(group) => {
                token = Group::new(group.delimiter(), unlinted(group.stream())).into()
            }
            TokenTree::Ident(name) if name == "$crate" => {}
            _ => token.set_span(Span::call_site().located_at(token.span())),
        }
        token
    };
    tokens.into_iter().map(respan).collect()
}

/// Turns each way out of the body into `return None`. What it would return is left to the end.
struct LeaveQuietly;

impl VisitMut for LeaveQuietly {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Closure(_) | Expr::Async(_) => {}
            Expr::Return(_) => *expr = code::expr(quote!(return ::core::option::Option::None)),
            Expr::Try(attempt) => {
                self.visit_expr_mut(&mut attempt.expr);
                let inner = &attempt.expr;
                *expr = code::expr(quote!(__reduce::Proceed::proceed(#inner)?));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
