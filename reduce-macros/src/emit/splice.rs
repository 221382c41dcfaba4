//! Copies the user's syntax, with generated code in place of the nodes that are rewritten.
//!
//! Nodes are known by their address, which a copy lacks. So one walk over the original lists the
//! replacements, and the same walk over the copy applies them.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ExprClosure, ExprForLoop, FieldValue, Item, Macro, Stmt};

use super::{Emitter, code};
use crate::ir::NodeId;
use crate::prepare::standard_macro;
use crate::syntax::last_name;

impl Emitter<'_> {
    /// `node` as it is written, around the code of its operands.
    pub(super) fn written(&self, node: NodeId) -> TokenStream {
        let code = self.body[node].expr.map(|expr| self.spliced(expr)).unwrap_or_default();
        if self.borrowed.contains(&node) { quote!((*#code)) } else { code }
    }

    /// `block`, with no more than the code of its nodes.
    pub fn spliced_block(&self, block: &Block) -> Block {
        let (mut list, mut copy) = (List(self, Vec::new()), block.clone());
        list.visit_block(block);
        Apply(list.1.into_iter()).visit_block_mut(&mut copy);
        copy
    }

    pub(super) fn statement(&self, stmt: &Stmt) -> TokenStream {
        let (mut list, mut copy) = (List(self, Vec::new()), stmt.clone());
        visit::visit_stmt(&mut list, stmt);
        visit_mut::visit_stmt_mut(&mut Apply(list.1.into_iter()), &mut copy);
        copy.into_token_stream()
    }

    pub(super) fn node_of(&self, expr: &Expr) -> Option<NodeId> {
        self.nodes.get(&std::ptr::from_ref(expr)).copied()
    }

    fn spliced(&self, expr: &Expr) -> TokenStream {
        if let Some((call, arguments)) = standard_macro(expr) {
            let mut inner = self.node_of(expr).map_or(0..0, |node| self.body[node].first..node);
            let is_changed = inner.any(|node| self.is_rewritten(node));
            return if is_changed { self.with_arguments(call, &arguments) } else { quote!(#call) };
        }
        let (mut list, mut copy) = (List(self, Vec::new()), expr.clone());
        visit::visit_expr(&mut list, expr);
        visit_mut::visit_expr_mut(&mut Apply(list.1.into_iter()), &mut copy);
        match self.node_of(expr) {
            Some(node) => self.refilling(node, copy),
            None => copy.into_token_stream(),
        }
    }

    fn with_arguments(&self, call: &Macro, arguments: &[&Expr]) -> TokenStream {
        let code = |argument: &&Expr| {
            self.node_of(argument).map_or_else(|| self.spliced(argument), |node| self.node(node))
        };
        let code: Vec<_> = arguments.iter().map(code).collect();
        let written = &call.tokens;
        let repeats = written.clone().into_iter().any(|token| token.to_string() == ";");
        let tokens = match &code[..] {
            _ if repeats => quote!(#(#code);*),
            // Its message would show the generated code.
            [condition] if last_name(&call.path).ends_with("assert") => {
                quote!(#condition, "assertion failed: {}", ::core::stringify!(#written))
            }
            _ => quote!(#(#code),*),
        };
        Macro { tokens, ..call.clone() }.into_token_stream()
    }
}

/// For each expression in the walk, what replaces it, and for each statement, what precedes it.
struct List<'s, 'e>(&'s Emitter<'e>, Vec<Option<TokenStream>>);

impl Visit<'_> for List<'_, '_> {
    fn visit_expr(&mut self, expr: &Expr) {
        let replacement = match self.0.node_of(expr) {
            Some(node) if self.0.is_rewritten(node) => Some(self.0.node(node)),
            _ => standard_macro(expr).map(|_| self.0.spliced(expr)),
        };
        let is_replaced = replacement.is_some();
        self.1.push(replacement);
        if !is_replaced {
            visit::visit_expr(self, expr);
        }
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        self.1.push(Some(self.0.shared_passes(stmt)).filter(|own| !own.is_empty()));
        visit::visit_stmt(self, stmt);
    }

    fn visit_item(&mut self, _: &Item) {}
}

struct Apply(std::vec::IntoIter<Option<TokenStream>>);

impl VisitMut for Apply {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match self.0.next().flatten() {
            Some(tokens) => *expr = Expr::Verbatim(tokens),
            None => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut stmt in std::mem::take(&mut block.stmts) {
            block.stmts.extend(self.0.next().flatten().map(Item::Verbatim).map(Stmt::Item));
            visit_mut::visit_stmt_mut(self, &mut stmt);
            block.stmts.push(stmt);
        }
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        let written = (!matches!(*closure.body, Expr::Block(_))).then(|| closure.body.clone());
        visit_mut::visit_expr_closure_mut(self, closure);
        if written.is_some_and(|written| written != closure.body) {
            let body = code::as_value(&closure.body);
            *closure.body = Expr::Verbatim(code::in_edition(closure.or2_token.span, &body));
        }
    }

    /// The user's parentheses would draw a warning around a name that stands for the head.
    fn visit_expr_for_loop_mut(&mut self, repetition: &mut ExprForLoop) {
        visit_mut::visit_expr_for_loop_mut(self, repetition);
        if let Expr::Paren(head) = &mut *repetition.expr
            && let Expr::Verbatim(_) = *head.expr
        {
            head.paren_token = Default::default();
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut FieldValue) {
        visit_mut::visit_field_value_mut(self, field);
        if let Expr::Verbatim(_) = field.expr {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
