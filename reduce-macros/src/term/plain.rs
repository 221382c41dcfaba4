//! The parts of a term that stay plain Rust.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use reduce_contract::platform_function;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Ident, Local, Stmt};

use super::blocks::field;
use super::numbers::Operation;
use super::{Kind, Lowered, Lowerer, Value};
use crate::scope::Scope;
use crate::syntax::{Method, peel, qualifier};
use crate::ty::Ty;
use crate::{chain, code};

impl Lowerer {
    /// `expr` as plain Rust. Arithmetic in the arguments of a call is still part of the term, so
    /// it is widened if the term is.
    pub(super) fn plain(&mut self, expr: &Expr) -> Lowered<TokenStream> {
        let mut expr = expr.clone();
        if self.lane_by_lane {
            self.lower_arguments(&mut expr)?;
        }
        Portable.visit_expr_mut(&mut expr);
        Ok(expr.into_token_stream())
    }

    fn lower_arguments(&mut self, expr: &mut Expr) -> Lowered<()> {
        let arguments: Vec<&mut Expr> = match expr {
            Expr::Call(call) => call.args.iter_mut().collect(),
            Expr::MethodCall(call) if !chain::is_end(call) => {
                [&mut *call.receiver].into_iter().chain(&mut call.args).collect()
            }
            Expr::Paren(inner) => return self.lower_arguments(&mut inner.expr),
            _ => return Ok(()),
        };
        for argument in arguments {
            match self.scope.infer(argument) {
                Ty::Float(float)
                    if self.real(float) != float
                        && self.is_computed(argument)
                        && self.uses_element(&argument) =>
                {
                    let value = self.number(argument, float)?;
                    *argument = code::expr(self.as_written(value));
                }
                _ => self.lower_arguments(argument)?,
            }
        }
        Ok(())
    }

    /// A lane-by-lane value, with each float rounded to its written type.
    pub(super) fn as_written(&self, value: Value) -> TokenStream {
        match &value.kind {
            &(Kind::Float(float) | Kind::Factors(float)) if self.real(float) != float => {
                let (written, value) = (code::float(float), value.rounded());
                quote!(<#written as __reduce::Number>::round(#value))
            }
            Kind::Tuple(kinds) => {
                let parts = (0..kinds.len())
                    .filter_map(|at| field(&value, at))
                    .map(|part| self.as_written(part));
                quote!((#(#parts,)*))
            }
            _ => value.rounded(),
        }
    }
}

pub fn statement(stmt: &Stmt) -> TokenStream {
    let mut stmt = stmt.clone();
    Portable.visit_stmt_mut(&mut stmt);
    stmt.into_token_stream()
}

pub fn local(local: &Local) -> Local {
    let mut local = local.clone();
    Portable.visit_local_mut(&mut local);
    local
}

/// Gives the float methods whose bits vary between platforms those of the vector instructions.
struct Portable;

impl VisitMut for Portable {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // A nested reduction is lowered by itself later.
        if matches!(expr, Expr::MethodCall(call) if chain::is_end(call)) {
            return;
        }
        if let Expr::MethodCall(syn::ExprMethodCall { args, .. })
        | Expr::Call(syn::ExprCall { args, .. }) = expr
        {
            args.iter_mut().for_each(open_function);
        }
        visit_mut::visit_expr_mut(self, expr);
        if !matches!(expr, Expr::Call(_) | Expr::MethodCall(_)) {
            return;
        }
        let varies = matches!(
            Operation::of(expr),
            Some(
                Operation::Elementary(..)
                    | Operation::Square(_)
                    | Operation::Vector("min" | "max" | "mul_add", _)
            )
        );
        if let Some(Method { ident, owner, operands, .. }) = Method::of(expr).filter(|_| varies)
            && let [receiver, arguments @ ..] = operands.as_slice()
        {
            let receiver = match owner.map(code::float) {
                Some(owner) => quote!(::core::convert::identity::<#owner>(#receiver)),
                None => quote!(#receiver),
            };
            *expr =
                code::expr(quote!(__reduce::Probe(#receiver).portable().#ident(#(#arguments),*)));
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// Turns an argument such as `f32::exp` into a closure, whose call can be made portable.
fn open_function(argument: &mut Expr) {
    let Expr::Path(path) = &*argument else { return };
    let name = path
        .path
        .segments
        .last()
        .filter(|_| qualifier(&path.path).is_some_and(|ty| ty.float().is_some()));
    let parameters = match name.map(|last| last.ident.to_string()).as_deref() {
        Some("exp" | "ln") => quote!(__a),
        Some("min" | "max") => quote!(__a, __b),
        _ => return,
    };
    *argument = code::expr(quote!(|#parameters| #path(#parameters)));
}

/// The first function in `term` whose bits the platform decides.
pub fn platform_call(term: &Expr, scope: &Scope) -> Option<(&'static str, Ident)> {
    let mut finder = PlatformCalls { scope: scope.clone(), found: None };
    finder.visit_expr(term);
    finder.found
}

struct PlatformCalls {
    scope: Scope,
    found: Option<(&'static str, Ident)>,
}

impl Visit<'_> for PlatformCalls {
    fn visit_expr(&mut self, expr: &Expr) {
        let name = match (expr, Operation::of(expr)) {
            (Expr::Call(call), Some(_)) => {
                return call.args.iter().for_each(|argument| self.visit_expr(argument));
            }
            (Expr::MethodCall(call), None) => {
                // A named type may be an alias of a float, unless the method is a likely name of its own.
                let is_common_name = ["gamma", "log"].iter().any(|name| call.method == name);
                let is_own_method = (is_common_name
                    && matches!(self.scope.infer(&call.receiver), Ty::Named | Ty::Generic))
                    || matches!(peel(&call.receiver), Expr::Path(path) if path.path.is_ident("self"));
                Some(&call.method).filter(|_| !is_own_method)
            }
            (Expr::Path(path), _) if qualifier(&path.path).is_some() => {
                path.path.segments.last().map(|last| &last.ident)
            }
            _ => None,
        };
        if let Some(name) = name.filter(|_| self.found.is_none()) {
            self.found =
                platform_function(&name.to_string()).map(|function| (function, name.clone()));
        }
        visit::visit_expr(self, expr);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let outer = self.scope.variables.len();
        for stmt in &block.stmts {
            self.visit_stmt(stmt);
            if let Stmt::Local(local) = stmt {
                self.scope.bind_let(local, self.scope.infer_let(local));
            }
        }
        self.scope.variables.truncate(outer);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
