//! Blocks, statements, branches, closures and macros.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Block, Expr, ExprClosure, Item, Local, Macro, Pat, ReturnType, Stmt};

use super::Reader;
use crate::ir::{Exit, Frame, Kind, NodeId, Statement, Ty};
use crate::prepare::{skip_marker, standard_macro};

fn is_conditional(attrs: &[Attribute]) -> bool {
    attrs.iter().any(|attr| attr.path().is_ident("cfg"))
}

impl<'a> Reader<'a> {
    /// Reads `expr` if it is a block, a branch or a closure.
    pub(super) fn control(&mut self, expr: &'a Expr, expected: &Ty) -> Option<(Kind<'a>, Ty)> {
        let (outer, scope) = (self.context, self.scope.len());
        let read = match expr {
            Expr::Block(block) => {
                self.context.is_skipped |= block.attrs.contains(&skip_marker());
                let read = self.block(&block.block, expected);
                let is_plain = block.label.is_none() && block.attrs.is_empty();
                if is_plain { read } else { (Kind::Opaque, Ty::Unknown) }
            }
            Expr::Unsafe(block) => {
                self.context.is_unsafe = true;
                self.block(&block.block, expected)
            }
            Expr::If(branch) => {
                let condition = self.value(&branch.cond);
                self.context.statement = None;
                let first = self.body.nodes.len();
                let then = self.block(&branch.then_branch, expected);
                let then = self.add(None, first, then);
                self.scope.truncate(scope);
                match &branch.else_branch {
                    Some((_, otherwise)) => {
                        let otherwise = self.expr(otherwise, expected);
                        let ty = self.ty(then).or(self.ty(otherwise));
                        (Kind::Select(Some(condition), vec![then, otherwise]), ty)
                    }
                    None => (Kind::Select(Some(condition), vec![then]), Ty::Tuple(Vec::new())),
                }
            }
            Expr::Match(cases) => {
                let subject = self.value(&cases.expr);
                self.context.statement = None;
                let arm = |arm: &'a syn::Arm| {
                    self.bind_unknown(&arm.pat, Some(subject));
                    arm.guard.iter().for_each(|(_, guard)| _ = self.value(guard));
                    let value = self.expr(&arm.body, expected);
                    self.scope.truncate(scope);
                    value
                };
                let arms: Vec<_> = cases.arms.iter().map(arm).collect();
                let kept =
                    arms.iter().zip(&cases.arms).filter(|(_, arm)| !is_conditional(&arm.attrs));
                let ty = kept.fold(Ty::Unknown, |ty, (&arm, _)| ty.or(self.ty(arm)));
                (Kind::Select(None, arms), ty)
            }
            Expr::Let(test) => {
                let subject = self.value(&test.expr);
                self.bind_unknown(&test.pat, Some(subject));
                return Some((Kind::Opaque, Ty::Bool));
            }
            Expr::Closure(closure) => {
                self.closure(closure, &[], &Ty::Unknown);
                (Kind::Opaque, Ty::Closure)
            }
            Expr::Async(block) => {
                let returns = std::mem::take(&mut self.returns);
                self.frame(true, block.capture.is_some(), |this| {
                    this.block(&block.block, &Ty::Unknown)
                });
                self.returns = returns;
                (Kind::Opaque, Ty::Unknown)
            }
            _ => return None,
        };
        self.context = outer;
        self.scope.truncate(scope);
        Some(read)
    }

    pub(super) fn block(&mut self, block: &'a Block, expected: &Ty) -> (Kind<'a>, Ty) {
        let (outer, scope, id) = (self.context, self.scope.len(), self.blocks);
        self.blocks += 1;
        let mut value = None;
        for (at, stmt) in block.stmts.iter().enumerate() {
            let (first, index) = (self.body.nodes.len(), self.body.statements.len());
            self.body.statements.push(Statement { stmt, nodes: first..first, block: id });
            self.context = outer;
            self.context.statement = Some(index);
            match stmt {
                Stmt::Expr(expr, None) if at + 1 == block.stmts.len() => {
                    value = Some(self.expr(expr, expected));
                }
                Stmt::Expr(expr, _) => _ = self.value(expr),
                Stmt::Local(local) => self.local(local),
                Stmt::Macro(call) => {
                    self.context.is_skipped |= call.attrs.contains(&skip_marker());
                    self.unknown_macro(None, &call.mac)
                        .into_iter()
                        .for_each(|named| self.doubt(named));
                }
                Stmt::Item(item) => {
                    if let Item::Macro(definition) = item {
                        self.macros.extend(definition.mac.tokens.clone());
                    }
                    // In a term it would be out of scope where captures are computed.
                    if id > 0 {
                        self.add_implied(Kind::Opaque, Ty::Unknown);
                    }
                }
            }
            self.body.statements[index].nodes.end = self.body.nodes.len();
        }
        self.context = outer;
        self.scope.truncate(scope);
        let value = value.unwrap_or_else(|| self.add_implied(Kind::Tuple(Vec::new()), Ty::Unknown));
        (Kind::Block(value), self.ty(value))
    }

    fn local(&mut self, local: &'a Local) {
        self.context.is_skipped |= local.attrs.contains(&skip_marker());
        if self.context.is_skipped {
            self.add_implied(Kind::Opaque, Ty::Unknown);
        }
        let may_be_removed = is_conditional(&local.attrs);
        self.context.statement = self.context.statement.filter(|_| !may_be_removed);
        let written =
            if let Pat::Type(typed) = &local.pat { self.written(&typed.ty) } else { Ty::Unknown };
        let value = local.init.as_ref().map(|init| self.expr(&init.expr, &written));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        if let Some((_, otherwise)) = otherwise {
            let statement = self.context.statement.take();
            self.value(otherwise);
            self.context.statement = statement;
        }
        match value {
            Some(value) if !may_be_removed && otherwise.is_none() => {
                self.bind(&local.pat, Some(value), self.ty(value));
            }
            None if !may_be_removed => {
                let first = self.body.variables.len();
                self.add_implied(Kind::Opaque, Ty::Unknown);
                self.bind(&local.pat, None, Ty::Unknown);
                self.body.variables[first..].iter_mut().for_each(|late| late.is_mutable = true);
            }
            _ => {
                // Where `cfg` removes it, its names go on meaning what they did.
                if may_be_removed {
                    self.mention(quote::ToTokens::to_token_stream(&local.pat));
                }
                self.add_implied(Kind::Opaque, Ty::Unknown);
                self.bind_unknown(&local.pat, value);
            }
        }
    }

    /// Reads code that may run many times, and returns its frame.
    pub(super) fn frame<R>(
        &mut self,
        is_closure: bool,
        is_move: bool,
        read: impl FnOnce(&mut Self) -> R,
    ) -> (usize, R) {
        let (outer, scope) = (self.context, self.scope.len());
        let (frame, first) = (self.body.frames.len(), self.body.nodes.len());
        let parent = outer.frame;
        self.body.frames.push(Frame {
            parent,
            nodes: first..first,
            is_closure,
            is_move,
            owner: None,
            doubtful_result: None,
        });
        (self.context.frame, self.context.statement) = (Some(frame), None);
        // Its variables come after its first node.
        self.add_implied(Kind::Tuple(Vec::new()), Ty::Unknown);
        let read = read(self);
        self.body.frames[frame].nodes.end = self.body.nodes.len();
        self.context = outer;
        self.scope.truncate(scope);
        (frame, read)
    }

    /// Reads a closure that is called with `arguments`, and returns its frame and its result.
    pub(super) fn closure(
        &mut self,
        closure: &'a ExprClosure,
        arguments: &[(Option<NodeId>, Ty)],
        expected: &Ty,
    ) -> (usize, NodeId) {
        let returns = match &closure.output {
            ReturnType::Type(_, ty) => self.written(ty),
            ReturnType::Default => expected.clone(),
        };
        let outer = std::mem::replace(&mut self.returns, returns.clone());
        let (frame, mut result) = self.frame(true, closure.capture.is_some(), |this| {
            for (index, pattern) in closure.inputs.iter().enumerate() {
                let (value, ty) = arguments.get(index).cloned().unwrap_or_default();
                this.bind(pattern, value, ty);
            }
            this.expr(&closure.body, &returns)
        });
        self.returns = outer;
        // With a `return`, the last expression is not the only result.
        let has = |kind: Kind<'_>| {
            let is_own = |node: NodeId| {
                self.body[node].kind == kind
                    && self.body.closure(self.body[node].context) == Some(frame)
            };
            self.body.frames[frame].nodes.clone().any(is_own)
        };
        let (returns, may_return) = (has(Kind::Exit(Exit::Function)), has(Kind::Macro));
        self.body.frames[frame].doubtful_result = (may_return && !returns).then_some(result);
        if returns || closure.asyncness.is_some() {
            result = self.add_implied(Kind::Call(vec![result]), self.ty(result));
            self.body.frames[frame].nodes.end = result + 1;
        }
        (frame, result)
    }

    pub(super) fn standard_macro(&mut self, expr: &'a Expr) -> (Kind<'a>, Ty) {
        let Some((call, arguments)) = standard_macro(expr) else {
            return (Kind::Macro, Ty::Unknown);
        };
        let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        let statement = self.context.statement.take();
        let mut element = Ty::Unknown;
        for (index, argument) in arguments.into_iter().enumerate() {
            let node = match argument {
                Expr::Assign(named) if index > 0 => self.value(&named.right),
                // The length in `vec![x; n]` does not tell the type.
                argument => self.value(argument),
            };
            if let Expr::Lit(text) = argument {
                self.mention(quote::ToTokens::to_token_stream(text));
            }
            if index == 0 {
                element = self.ty(node);
            }
        }
        self.context.statement = statement;
        match name.as_str() {
            "vec" => (Kind::Opaque, Ty::Slice(Box::new(element))),
            "panic" | "todo" | "unimplemented" | "unreachable" => (Kind::Assertion, Ty::Unknown),
            name if name.contains("assert") => (Kind::Assertion, Ty::Unknown),
            _ => (Kind::Opaque, Ty::Named),
        }
    }

    /// Adds a macro's node, and returns the variables that it may name.
    pub(super) fn unknown_macro(&mut self, expr: Option<&'a Expr>, call: &'a Macro) -> Vec<usize> {
        let first = self.body.nodes.len();
        let mut named = self.mention(call.tokens.clone());
        named.extend(self.mention(self.macros.clone()));
        named.sort_unstable();
        named.dedup();
        let node = self.add(expr, first, (Kind::Macro, Ty::Unknown));
        let may_be_float = |&variable: &usize| {
            let ty = &self.body.variables[variable].ty;
            ty.may_be_float() || ty.element().float().is_some()
        };
        if may_reduce(call.tokens.clone()) && named.iter().any(may_be_float) {
            let message = "a reduction inside this macro call is outside the contract, as the \
                attribute cannot see what the macro does with it; give it a `let` before the call";
            self.warn(node, &call.path, &Ty::Literal, message.to_owned());
        }
        named
    }
}

/// Whether the tokens of a macro call have the end of a chain, or a `+=`.
fn may_reduce(tokens: TokenStream) -> bool {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens.iter().enumerate().any(|(at, token)| match (token, tokens.get(at + 1)) {
        (TokenTree::Group(group), _) => may_reduce(group.stream()),
        (TokenTree::Punct(dot), Some(TokenTree::Ident(name))) if dot.as_char() == '.' => {
            let is_call = tokens.get(at + 2).is_some_and(|next| match next {
                TokenTree::Punct(colon) => colon.as_char() == ':',
                next => matches!(next, TokenTree::Group(_)),
            });
            is_call && ["sum", "product", "fold"].iter().any(|end| name == end)
        }
        (TokenTree::Punct(plus), Some(TokenTree::Punct(equals))) => {
            plus.as_char() == '+' && equals.as_char() == '='
        }
        _ => false,
    })
}
