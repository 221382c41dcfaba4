//! Walks a function's body, and replaces each floating-point reduction by a pass.

mod reductions;
mod serial;
mod sharing;

use proc_macro2::Ident;
use quote::quote;
use reduce_contract::Plan;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, ExprClosure, Macro, Pat, ReturnType, Signature, Stmt, Token};

pub use sharing::{Staged, Statement};

use crate::errors::Errors;
use crate::options::Options;
use crate::pass::{Pass, Reduction};
use crate::scope::{Scope, Variable};
use crate::syntax::{Mention, mentions};
use crate::ty::Ty;
use crate::{chain, code};

pub struct Body {
    /// The outermost block.
    pub staged: Staged,
    /// Every pass, those in inner blocks and terms too.
    pub passes: Vec<Pass>,
    /// Whether a branch, loop, closure or inner block surrounds a reduction.
    pub has_surrounded_reduction: bool,
    /// Whether there is a float reduction, be it a valid one or not.
    pub has_reduction: bool,
    /// Where variables are used other than as the input of a chain.
    pub uses: Vec<Use>,
}

pub struct Use {
    /// The variable's index in the scope.
    pub variable: usize,
    /// Whether the use is `.len()` or `.is_empty()`.
    pub asks_length: bool,
}

impl Body {
    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.passes.iter().flat_map(|pass| &pass.reductions).map(|reduction| &reduction.plan)
    }
}

/// `threads` says whether the function has a `par`, whose terms must show what they use.
pub fn rewrite(
    signature: &Signature,
    block: &Block,
    threads: bool,
    options: &Options,
    errors: &mut Errors,
) -> Body {
    let generics =
        signature.generics.type_params().map(|parameter| parameter.ident.clone()).collect();
    let mut scope = Scope { variables: Vec::new(), generics };
    for parameter in &signature.inputs {
        match parameter {
            syn::FnArg::Typed(typed) => scope.bind(&Pat::Type(typed.clone()), Ty::Unknown),
            syn::FnArg::Receiver(receiver) => {
                let (name, mutable) = (receiver.self_token.into(), receiver.mutability.is_some());
                let frozen =
                    matches!(&*receiver.ty, syn::Type::Reference(r) if r.mutability.is_none());
                scope.variables.push(Variable { name, ty: Ty::Named, mutable, frozen });
            }
        }
    }
    let returned = return_type(&scope, &signature.output);
    let mut walker = Walker {
        options,
        errors,
        scope,
        threads,
        expected: Ty::Unknown,
        returned: returned.clone(),
        pending: None,
        loop_start: None,
        loop_has_item: false,
        borrowed: Vec::new(),
        term_depth: 0,
        passes: Vec::new(),
        reductions: 0,
        outside_terms: 0,
        uses: Vec::new(),
    };
    let staged = walker.stage(block, returned);
    let outermost: usize = staged.passes.iter().map(|(_, pass)| pass.reductions.len()).sum();
    Body {
        has_surrounded_reduction: outermost < walker.outside_terms,
        has_reduction: walker.reductions > 0,
        passes: walker.passes,
        uses: walker.uses,
        staged,
    }
}

fn return_type(scope: &Scope, output: &ReturnType) -> Ty {
    if let ReturnType::Type(_, ty) = output { scope.ty(ty) } else { Ty::Unknown }
}

/// The variables from outside that a lane-by-lane term uses.
struct Borrowed {
    /// The size of the scope outside the term.
    outside: usize,
    names: Vec<Ident>,
}

struct Walker<'a> {
    options: &'a Options,
    errors: &'a mut Errors,
    scope: Scope,
    threads: bool,
    /// The type that the context gives the next expression.
    expected: Ty,
    /// The type that `return` takes.
    returned: Ty,
    /// The reductions of the current statement that are sure to run. None within a branch.
    pending: Option<Vec<Reduction>>,
    /// The size of the scope outside the innermost loop.
    loop_start: Option<usize>,
    /// Whether that loop names the items that it runs over.
    loop_has_item: bool,
    borrowed: Vec<Borrowed>,
    term_depth: usize,
    passes: Vec<Pass>,
    reductions: usize,
    outside_terms: usize,
    uses: Vec<Use>,
}

impl Walker<'_> {
    /// Rewrites a block, leaving variables in place of the reductions that are sure to run.
    fn stage(&mut self, block: &Block, expected: Ty) -> Staged {
        let outer = (self.scope.variables.len(), self.pending.take());
        let mut statements = Vec::new();
        for (at, stmt) in block.stmts.iter().enumerate() {
            let (mut stmt, scope) = (stmt.clone(), self.scope.clone());
            // A statement that `cfg` may remove is no more sure to run than a branch.
            self.pending = (!sharing::may_be_removed(&stmt)).then(Vec::new);
            match &mut stmt {
                Stmt::Local(local) => {
                    let ty = self.scope.infer_let(local);
                    if let Some(init) = &mut local.init {
                        let written = if let Pat::Type(typed) = &local.pat {
                            self.scope.ty(&typed.ty)
                        } else {
                            Ty::Unknown
                        };
                        self.expr(&mut init.expr, written);
                        init.diverge
                            .iter_mut()
                            .for_each(|(_, otherwise)| self.maybe(otherwise, Ty::Unknown));
                    }
                    self.scope.bind_let(local, ty);
                }
                Stmt::Expr(last, None) if at + 1 == block.stmts.len() => {
                    self.expr(last, expected.clone())
                }
                stmt => self.visit_stmt_mut(stmt),
            }
            statements.push((Statement { stmt, scope }, self.pending.take().unwrap_or_default()));
        }
        self.scope.variables.truncate(outer.0);
        self.pending = outer.1;
        sharing::stage(statements, |reductions| self.add_pass(reductions))
    }

    fn add_pass(&mut self, reductions: Vec<Reduction>) -> Pass {
        let pass = Pass { name: code::numbered("Pass", self.passes.len()), reductions };
        self.passes.push(pass.clone());
        pass
    }

    fn block(&mut self, block: &mut Block, expected: Ty) {
        block.stmts = self.stage(block, expected).in_place();
    }

    fn expr(&mut self, expr: &mut Expr, expected: Ty) {
        self.expected = expected;
        self.visit_expr_mut(expr);
    }

    /// Walks code that may run any number of times.
    fn maybe(&mut self, expr: &mut Expr, expected: Ty) {
        let pending = self.pending.take();
        self.expr(expr, expected);
        self.pending = pending;
    }

    /// Runs `walk` in a scope of its own.
    fn scoped(&mut self, is_loop: bool, walk: impl FnOnce(&mut Self)) {
        let outer = (self.scope.variables.len(), self.loop_start, self.loop_has_item);
        if is_loop {
            (self.loop_start, self.loop_has_item) = (Some(outer.0), false);
        }
        walk(self);
        self.scope.variables.truncate(outer.0);
        (self.loop_start, self.loop_has_item) = (outer.1, outer.2);
    }

    /// Walks a closure, which an iterator calls with each `item`, if there is one.
    fn closure(&mut self, closure: &mut ExprClosure, item: Option<Ty>) {
        let returned = return_type(&self.scope, &closure.output);
        let outer = std::mem::replace(&mut self.returned, returned.clone());
        self.scoped(item.is_some(), |this| {
            this.loop_has_item |= item.is_some();
            let item = item.filter(|_| closure.inputs.len() == 1).unwrap_or_default();
            closure.inputs.iter().for_each(|pattern| this.scope.bind(pattern, item.clone()));
            this.maybe(&mut closure.body, returned);
        });
        self.returned = outer;
    }

    fn use_variable(&mut self, expr: &mut Expr, asks_length: bool) {
        self.uses.extend(self.scope.resolve(expr).map(|variable| Use { variable, asks_length }));
        self.borrow(expr);
    }

    /// Within a lane-by-lane term, reaches a variable from outside through a reference.
    fn borrow(&mut self, expr: &mut Expr) {
        if let (Some(index), Some(borrowed)) = (self.scope.resolve(expr), self.borrowed.last_mut())
            && let Some(name) = crate::syntax::variable(expr).filter(|_| index < borrowed.outside)
        {
            if !borrowed.names.contains(name) {
                borrowed.names.push(name.clone());
            }
            *expr = code::expr(quote!((*#name)));
        }
    }
}

impl VisitMut for Walker<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let expected = std::mem::take(&mut self.expected);
        match expr {
            Expr::MethodCall(call) => {
                let end = chain::is_end(call).then(|| self.reduction(call, expected));
                if let Some(reductions::Outcome::Replaced(replacement)) = end {
                    return *expr = replacement;
                }
                let item = match self.scope.infer(&call.receiver) {
                    Ty::Iterator(item) => Some(*item),
                    _ => (call.method == "for_each").then_some(Ty::Unknown),
                };
                let asks_length = call.method == "len" || call.method == "is_empty";
                match self.scope.resolve(&call.receiver) {
                    Some(_) => self.use_variable(&mut call.receiver, asks_length),
                    None => self.visit_expr_mut(&mut call.receiver),
                }
                for argument in &mut call.args {
                    match argument {
                        Expr::Closure(closure) => self.closure(closure, item.clone()),
                        argument => self.visit_expr_mut(argument),
                    }
                }
                match end {
                    Some(reductions::Outcome::UnknownType) => *expr = serial::no_float(expr),
                    Some(reductions::Outcome::UnknownReceiver) => serial::no_iterator(call),
                    _ => {}
                }
            }
            Expr::Path(_) => self.use_variable(expr, false),
            Expr::Call(call) if serial::is_end_as_function(call) => {
                self.refuse_end_as_function(call)
            }
            Expr::Paren(inner) => self.expr(&mut inner.expr, expected),
            Expr::Group(inner) => self.expr(&mut inner.expr, expected),
            Expr::Block(inner) => self.block(&mut inner.block, expected),
            Expr::Return(exit) => {
                exit.expr.iter_mut().for_each(|value| self.expr(value, self.returned.clone()))
            }
            Expr::Closure(closure) => self.closure(closure, None),
            Expr::If(branch) => {
                self.scoped(false, |this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.block(&mut branch.then_branch, expected.clone());
                });
                branch
                    .else_branch
                    .iter_mut()
                    .for_each(|(_, otherwise)| self.maybe(otherwise, expected.clone()));
            }
            Expr::Let(test) => {
                let ty = self.scope.infer(&test.expr);
                self.visit_expr_mut(&mut test.expr);
                self.scope.bind_case(&test.pat, ty);
            }
            Expr::Match(cases) => {
                let ty = self.scope.infer(&cases.expr);
                self.visit_expr_mut(&mut cases.expr);
                for arm in &mut cases.arms {
                    self.scoped(false, |this| {
                        this.scope.bind_case(&arm.pat, ty.clone());
                        arm.guard.iter_mut().for_each(|(_, guard)| this.maybe(guard, Ty::Unknown));
                        this.maybe(&mut arm.body, expected.clone());
                    });
                }
            }
            Expr::ForLoop(each) => {
                let item = self.scope.infer(&each.expr).item();
                self.visit_expr_mut(&mut each.expr);
                self.scoped(true, |this| {
                    this.loop_has_item = !matches!(*each.pat, Pat::Wild(_));
                    this.scope.bind(&each.pat, item);
                    this.block(&mut each.body, Ty::Unknown);
                });
            }
            Expr::While(repeat) => self.scoped(true, |this| {
                this.maybe(&mut repeat.cond, Ty::Unknown);
                this.block(&mut repeat.body, Ty::Unknown);
            }),
            Expr::Loop(repeat) => {
                self.scoped(true, |this| this.block(&mut repeat.body, Ty::Unknown))
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.visit_expr_mut(&mut binary.left);
                self.maybe(&mut binary.right, Ty::Unknown);
            }
            Expr::Binary(_) | Expr::Assign(_) => {
                let unknown_place = self.check_accumulation(expr);
                visit_mut::visit_expr_mut(self, expr);
                if let Some(mut place) = unknown_place {
                    self.maybe(&mut place, Ty::Unknown);
                    *expr = serial::no_accumulator(&place, expr);
                }
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.block(block, Ty::Unknown);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.visit_expr_mut(&mut field.expr);
        if !matches!(field.expr, Expr::Path(_)) {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        if !serial::may_reduce(call) {
            for Mention { name, asks_length } in mentions(&call.tokens) {
                self.uses.extend(
                    self.scope.position(&name).map(|variable| Use { variable, asks_length }),
                );
            }
            return;
        }
        match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
            Ok(mut arguments) => {
                arguments.iter_mut().for_each(|argument| self.maybe(argument, Ty::Unknown));
                call.tokens = quote!(#arguments);
            }
            Err(_) => self.refuse_hidden_reduction(call),
        }
    }

    // An inner item has no access to the function's variables, and is not under its contract.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
