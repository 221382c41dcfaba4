//! Blocks, statements, branches, closures and macros.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Block, Expr, ExprClosure, ExprReturn, Item, Local, Macro, Pat, Stmt};

use super::{Read, Reader};
use crate::ir::{Exit, Frame, Kind, NodeId, Statement, Ty};
use crate::prepare::skip_marker;
use crate::syntax::{has_tokens, is_among, is_conditional, last_name, peel};

/// What a closure is called with: a value, if that is known, and its type.
pub type Argument = (Option<NodeId>, Ty);

impl<'a> Reader<'a> {
    /// Runs `read`, and then forgets its variables and its changes to the context.
    pub(super) fn scoped<R>(&mut self, read: impl FnOnce(&mut Self) -> R) -> R {
        let (context, scope) = (self.context, self.scope.len());
        let read = read(self);
        self.context = context;
        self.scope.truncate(scope);
        read
    }

    /// Reads code that its statement evaluates, unless that `may_be_skipped`.
    pub(super) fn branch<R>(
        &mut self,
        may_be_skipped: bool,
        read: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let statement = self.context.statement;
        self.context.statement = statement.filter(|_| !may_be_skipped);
        let read = read(self);
        self.context.statement = statement;
        read
    }

    /// Notes what `attrs` say of the code that is read next.
    pub(super) fn heed(&mut self, attrs: &[Attribute]) {
        self.context.is_skipped |= attrs.iter().any(|attr| *attr == skip_marker());
        if is_conditional(attrs) {
            self.conditionals += 1;
            self.context.conditional = Some(self.conditionals);
        }
    }

    /// Reads a block, a branch, a closure or an exit, in a scope of its own.
    pub(super) fn control(&mut self, expr: &'a Expr, expected: &Ty) -> Read<'a> {
        match expr {
            Expr::Block(block) => {
                self.heed(&block.attrs);
                let read = self.block(&block.block, expected);
                let allows = |attr: &Attribute| attr.path().is_ident("allow");
                let is_plain = block.label.is_none() && block.attrs.iter().all(allows);
                if is_plain { read } else { (Kind::Opaque, Ty::Unknown) }
            }
            Expr::Unsafe(block) => {
                self.context.is_unsafe = true;
                self.block(&block.block, expected)
            }
            Expr::If(branch) => {
                let (condition, then) = self.scoped(|this| {
                    let condition = Some(this.value(&branch.cond));
                    this.context.statement = None;
                    (condition, this.add(None, |this| this.block(&branch.then_branch, expected)))
                });
                let Some((_, otherwise)) = &branch.else_branch else {
                    return (Kind::Select(condition, vec![then]), Ty::UNIT);
                };
                self.context.statement = None;
                let otherwise = self.expr(otherwise, expected);
                let ty = self.ty(then).or(self.ty(otherwise));
                (Kind::Select(condition, vec![then, otherwise]), ty)
            }
            Expr::Match(cases) => {
                let subject = self.value(&cases.expr);
                self.context.statement = None;
                let (mut arms, mut ty) = (Vec::new(), Ty::Unknown);
                for arm in &cases.arms {
                    let value = self.scoped(|this| {
                        this.heed(&arm.attrs);
                        this.bind_unknown(&arm.pat, Some(subject));
                        arm.guard.iter().for_each(|(_, guard)| _ = this.value(guard));
                        this.expr(&arm.body, expected)
                    });
                    arms.push(value);
                    ty = if is_conditional(&arm.attrs) { ty } else { ty.or(self.ty(value)) };
                }
                (Kind::Select(None, arms), ty)
            }
            Expr::Closure(closure) => {
                self.closure(closure, &[]);
                (Kind::Opaque, Ty::Closure)
            }
            Expr::Async(block) => {
                self.frame(Some(Ty::Unknown), block.capture.is_some(), |this| {
                    this.block(&block.block, &Ty::Unknown)
                });
                (Kind::Opaque, Ty::Unknown)
            }
            Expr::Return(_) => self.other(expr, Kind::Exit(Exit::Function), self.returns.clone()),
            Expr::Try(_) => self.other(expr, Kind::Exit(Exit::Function), Ty::Unknown),
            Expr::Await(future) => {
                self.awaited = Some(peel(&future.base));
                self.other(expr, Kind::Exit(Exit::Function), Ty::Unknown)
            }
            Expr::Break(syn::ExprBreak { label, .. })
            | Expr::Continue(syn::ExprContinue { label, .. }) => {
                let label = label.as_ref().map(|label| &label.ident);
                self.other(expr, Kind::Exit(Exit::Loop(label)), Ty::Unknown)
            }
            _ => self.other(expr, Kind::Opaque, Ty::Unknown),
        }
    }

    pub(super) fn block(&mut self, block: &'a Block, expected: &Ty) -> Read<'a> {
        let (outer, id) = (self.context, self.body.statements.len());
        let mut value = None;
        self.scoped(|this| {
            for (at, stmt) in block.stmts.iter().enumerate() {
                let index = this.body.statements.len();
                let nodes = this.next()..this.next();
                this.body.statements.push(Statement { stmt, nodes, block: id });
                this.context = outer;
                this.context.statement = Some(index);
                match stmt {
                    Stmt::Expr(expr, None) if at + 1 == block.stmts.len() => {
                        value = Some(this.expr(expr, expected));
                    }
                    Stmt::Expr(expr, _) => _ = this.value(expr),
                    Stmt::Local(local) => this.local(local),
                    Stmt::Macro(call) => this.statement_macro(call),
                    Stmt::Item(item) => {
                        if let Item::Macro(definition) = item {
                            this.macros.push(definition);
                        }
                        // In a term it would be out of scope where captures are computed.
                        if id > 0 {
                            this.add_barrier();
                        }
                    }
                }
                this.body.statements[index].nodes.end = this.next();
            }
        });
        let value = value.unwrap_or_else(|| self.add_implied(Kind::Tuple(Vec::new()), Ty::Unknown));
        (Kind::Block(value), self.ty(value))
    }

    /// Adds a node that keeps the code around it from being taken for pure.
    pub(super) fn add_barrier(&mut self) {
        self.add_implied(Kind::Opaque, Ty::Unknown);
    }

    fn local(&mut self, local: &'a Local) {
        self.heed(&local.attrs);
        if self.context.is_skipped {
            self.add_barrier();
        }
        let may_be_removed = is_conditional(&local.attrs);
        self.context.statement = self.context.statement.filter(|_| !may_be_removed);
        let written =
            if let Pat::Type(typed) = &local.pat { self.written(&typed.ty) } else { Ty::Unknown };
        let value = local.init.as_ref().map(|init| self.expr(&init.expr, &written));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        let otherwise = otherwise.map(|(_, code)| self.branch(true, |this| this.value(code)));
        let first = self.body.variables.len();
        if may_be_removed {
            // Where `cfg` removes it, its names go on meaning what they did.
            self.mention(local.pat.to_token_stream());
            self.add_barrier();
            self.bind_unknown(&local.pat, value);
            self.body.variables[first..].iter_mut().for_each(|own| own.has_mut = false);
        } else if otherwise.is_some() {
            self.add_barrier();
            self.bind_unknown(&local.pat, value);
        } else if let Some(value) = value {
            self.bind(&local.pat, Some(value), self.ty(value));
        } else {
            self.add_barrier();
            self.bind(&local.pat, None, Ty::Unknown);
            self.body.variables[first..].iter_mut().for_each(|late| late.is_mutable = true);
        }
    }

    /// Reads code that may run many times, and returns its frame. Only a closure `returns` a type.
    pub(super) fn frame<R>(
        &mut self,
        returns: Option<Ty>,
        is_move: bool,
        read: impl FnOnce(&mut Self) -> R,
    ) -> (usize, R) {
        let frame = self.body.frames.len();
        let (parent, is_closure) = (self.context.frame, returns.is_some());
        let nodes = self.next()..self.next();
        self.body.frames.push(Frame { parent, nodes, is_closure, is_move, ..Frame::default() });
        let outer = self.returns.clone();
        self.returns = returns.unwrap_or(outer.clone());
        let read = self.scoped(|this| {
            this.context.frame = Some(frame);
            this.context.statement = None;
            // Its variables come after its first node.
            this.add_implied(Kind::Tuple(Vec::new()), Ty::Unknown);
            read(this)
        });
        self.returns = outer;
        self.body.frames[frame].nodes.end = self.next();
        (frame, read)
    }

    /// Reads a closure that is called with `arguments`, and returns its frame and its result.
    pub(super) fn closure(
        &mut self,
        closure: &'a ExprClosure,
        arguments: &[Argument],
    ) -> (usize, NodeId) {
        let ty = self.returned(&closure.output);
        let (frame, mut result) = self.frame(Some(ty.clone()), closure.capture.is_some(), |this| {
            for (index, pattern) in closure.inputs.iter().enumerate() {
                let (value, ty) = arguments.get(index).cloned().unwrap_or_default();
                this.bind(pattern, value, ty);
            }
            this.expr(&closure.body, &ty)
        });
        // With a `return`, the last expression is not the only result.
        let body = &self.body;
        let own = body.code(result).filter(|&at| body.closure(body[at].context) == Some(frame));
        let has_macro = body.kinds(own.clone()).any(|kind| *kind == Kind::Macro);
        let exits: Vec<_> = own.filter(|&at| body[at].kind == Kind::Exit(Exit::Function)).collect();
        self.body.frames[frame].doubtful_result = (has_macro && exits.is_empty()).then_some(result);
        if !exits.is_empty() || closure.asyncness.is_some() {
            let value = |&exit: &NodeId| match self.body[exit].expr {
                Some(Expr::Return(ExprReturn { expr: Some(_), .. })) => Some(exit - 1),
                _ => None,
            };
            let values = exits.iter().map(value).chain([Some(result)]).collect::<Option<_>>();
            let kind = match values.filter(|_| !has_macro && closure.asyncness.is_none()) {
                Some(values) => Kind::Select(None, values),
                None => Kind::Call(vec![result]),
            };
            result = self.add_implied(kind, self.ty(result));
            self.body.frames[frame].nodes.end = result + 1;
        }
        (frame, result)
    }

    pub(super) fn standard_macro(&mut self, call: &Macro, arguments: &[&'a Expr]) -> Read<'a> {
        let mut first = None;
        for &argument in arguments {
            let node = self.branch(true, |this| match argument {
                Expr::Assign(named) if first.is_some() => this.value(&named.right),
                argument => this.value(argument),
            });
            if let Expr::Lit(text) = argument {
                self.mention(text.to_token_stream());
            }
            first.get_or_insert(self.ty(node));
        }
        match last_name(&call.path).as_str() {
            "vec" => (Kind::Opaque, Ty::Slice(first.unwrap_or_default().into())),
            "format" => (Kind::Opaque, Ty::Text),
            "panic" | "todo" | "unimplemented" | "unreachable" => (Kind::Assertion, Ty::Unknown),
            name if name.contains("assert") => (Kind::Assertion, Ty::Unknown),
            _ => (Kind::Opaque, Ty::Named),
        }
    }

    /// Reads a macro's call as a use of each variable that it may name.
    pub(super) fn unknown_macro(&mut self, call: &'a Macro) -> Read<'a> {
        let first = self.next();
        let called = self.macros.iter().rfind(|own| own.ident.as_ref() == call.path.get_ident());
        let macros = called.map(|own| &own.mac).into_iter().chain([call]);
        let code: TokenStream = macros.map(|own| own.tokens.clone()).collect();
        self.mention(code.clone());
        let may_be_float = |ty: Ty| ty.may_be_float() || ty.element().float().is_some();
        let names_float = (first..self.next()).any(|node| may_be_float(self.ty(node)));
        // It may call any other macro that the body defines.
        self.mention(self.macros.iter().map(|own| own.mac.tokens.clone()).collect());
        if names_float && has_tokens(code, &may_reduce) {
            let message = "a reduction inside this macro is outside the contract, as the attribute \
                cannot see its expansion; move it out of the macro";
            self.warn(self.next(), &call.path, &Ty::Literal, message);
        }
        (Kind::Macro, Ty::Unknown)
    }

    /// As a statement, a macro may also declare anew what it names.
    fn statement_macro(&mut self, call: &'a syn::StmtMacro) {
        self.heed(&call.attrs);
        let node = self.add(None, |this| this.unknown_macro(&call.mac));
        self.doubt(self.body.uses(self.body.code(node)).map(|(_, variable)| variable).collect());
    }
}

/// Whether `tokens` start with the end of a chain, or with a `+=`.
fn may_reduce(tokens: &[TokenTree]) -> bool {
    use TokenTree::{Group, Ident, Punct};
    match tokens {
        [Punct(dot), Ident(name), next, ..] if dot.as_char() == '.' => {
            let is_call = matches!(next, Group(_)) || next.to_string() == ":";
            is_call && is_among("sum product fold", &name.to_string())
        }
        [Punct(plus), Punct(equals), ..] => plus.as_char() == '+' && equals.as_char() == '=',
        _ => false,
    }
}
