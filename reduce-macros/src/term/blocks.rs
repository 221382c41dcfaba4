//! Lowers blocks, `let`s, patterns and tuples.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Block, Expr, Index, Local, Member, Pat, Stmt};

use super::numbers::Operation;
use super::{Binding, Kind, Lowered, Lowerer, Stop, Value};
use crate::code;
use crate::syntax::{Effects, bindings, is_conditional, peel, peel_references, variable};
use crate::ty::Ty;

impl Lowerer {
    /// Lowers a block whose value is a `ty`.
    pub(super) fn block(&mut self, block: &Block, ty: &Ty) -> Lowered<Value> {
        let outer = self.scope.variables.len();
        let Some((Stmt::Expr(last, None), stmts)) = block.stmts.split_last() else {
            // Its value is a macro call, or it never ends.
            let float = ty.float().filter(|_| self.lane_by_lane).ok_or(Stop::NotVector)?;
            return self.number(&code::expr(quote!(::core::convert::identity(#block))), float);
        };
        let mut code = TokenStream::new();
        for (at, stmt) in stmts.iter().enumerate() {
            code.extend(match stmt {
                Stmt::Local(local) if self.lane_by_lane => {
                    let is_operand = |name: &Ident| operands(&block.stmts[at + 1..]).contains(name);
                    self.lane_by_lane_let(local, ty, is_operand)?
                }
                Stmt::Local(local) => self.vector_let(local)?,
                _ if self.lane_by_lane => super::plain::statement(stmt),
                _ => return Err(Stop::NotVector),
            });
        }
        let Value { code: last, kind } = self.value(last, ty)?;
        self.scope.variables.truncate(outer);
        Ok(Value { code: quote!(({ #code #last })), kind })
    }

    /// Lowers an expression of any type that a vector term can hold.
    fn value(&mut self, expr: &Expr, ty: &Ty) -> Lowered<Value> {
        let bare = if self.lane_by_lane { peel(expr) } else { peel_references(expr) };
        match (bare, ty) {
            (_, Ty::Float(float)) => self.number(expr, *float),
            (_, Ty::Likely(float)) if !self.lane_by_lane => self.number(expr, *float),
            (Expr::Block(block), _) if block.label.is_none() => self.block(&block.block, ty),
            (Expr::Tuple(tuple), Ty::Tuple(types)) => {
                let parts = tuple.elems.iter().zip(types).map(|(part, ty)| {
                    // A plain float may be a reference, which the pattern that takes it expects.
                    let is_plain =
                        self.lane_by_lane && ty.float().is_some() && !self.is_computed(part);
                    self.value(part, if is_plain { &Ty::Unknown } else { ty })
                });
                let parts = parts.collect::<Lowered<Vec<_>>>()?;
                let (codes, kinds): (Vec<_>, _) =
                    parts.into_iter().map(|part| (part.code, part.kind)).unzip();
                Ok(Value { code: quote!((#(#codes,)*)), kind: Kind::Tuple(kinds) })
            }
            _ if self.lane_by_lane => Ok(Value { code: self.plain(expr)?, kind: Kind::Plain }),
            (bare @ (Expr::Path(_) | Expr::Field(_)), _) if self.uses_element(bare) => {
                self.part(bare)
            }
            (_, Ty::Bool) => {
                let real = self.real(self.result);
                Ok(Value { code: self.mask(expr, real)?, kind: Kind::Mask(real) })
            }
            (_, Ty::SmallInt(_)) => Ok(Value { code: self.whole(expr, ty)?, kind: Kind::Whole }),
            _ => Err(Stop::NotVector),
        }
    }

    /// A variable of a vector term, or a field of one that is a tuple.
    pub(super) fn part(&self, expr: &Expr) -> Lowered<Value> {
        match peel_references(expr) {
            Expr::Field(syn::ExprField { base, member: Member::Unnamed(at), .. }) => {
                field(&self.part(base)?, at.index as usize).ok_or(Stop::NotVector)
            }
            Expr::MethodCall(call) if call.method == "clone" => self.part(&call.receiver),
            bare => self.variable(bare).ok_or(Stop::NotVector),
        }
    }

    fn vector_let(&mut self, local: &Local) -> Lowered<TokenStream> {
        let init =
            local.init.as_ref().filter(|init| init.diverge.is_none()).ok_or(Stop::NotVector)?;
        let first = self.scope.variables.len();
        let ty = self.declared_type(local);
        if is_conditional(&local.attrs) || ignores_assumed_type(&local.pat, &ty) {
            return Err(Stop::NotVector);
        }
        if !self.uses_element(&init.expr) {
            let effects = Effects::of(&init.expr);
            // Each capture that needs it runs it again.
            if !effects.is_pure() || (self.in_branch && self.scope.may_fail(&init.expr, false)) {
                return Err(Stop::NotVector);
            }
            let stmt = Stmt::Local(super::plain::local(local));
            self.declare(first, local, ty, &Binding::Free(first, Box::new(stmt)));
            return Ok(TokenStream::new());
        }
        let Value { code, kind } = self.value(&init.expr, &ty)?;
        let name = self.fresh("value");
        self.scope.bind_let(local, ty);
        let mut values = Vec::new();
        destructure(&local.pat, Value { code: quote!(#name), kind }, &mut values)
            .ok_or(Stop::NotVector)?;
        if first + values.len() != self.scope.variables.len() {
            return Err(Stop::NotVector);
        }
        self.bindings.extend((first..).zip(values.into_iter().map(Binding::Lowered)));
        Ok(quote!(let #name = #code;))
    }

    /// Keeps the user's `let`, for the parts that stay plain Rust. A float gets a lowered twin,
    /// which may be wider or be two factors.
    fn lane_by_lane_let(
        &mut self,
        local: &Local,
        block: &Ty,
        is_operand: impl Fn(&Ident) -> bool,
    ) -> Lowered<TokenStream> {
        let first = self.scope.variables.len();
        let ty = self.declared_type(local);
        let init = local
            .init
            .as_ref()
            .filter(|init| init.diverge.is_none() && !is_conditional(&local.attrs));
        let init = init.map(|init| &*init.expr);
        let uses_element = init.is_none_or(|init| self.uses_element(init))
            || bindings(&local.pat).iter().any(|binding| binding.mutability.is_some());
        let variables = bindings(&local.pat);
        if let Some(init) = init.filter(|init| uses_element && self.is_computed(init))
            && variables
                .iter()
                .all(|variable| variable.mutability.is_none() && variable.by_ref.is_none())
            && let ty @ (Ty::Float(_) | Ty::Tuple(_)) =
                confirmed(&local.pat, ty.clone(), block, &is_operand)
        {
            let Value { code, kind } = self.value(init, &ty)?;
            let twin = self.fresh("value");
            let value = Value { code: quote!(#twin), kind };
            let (pattern, written) = (&local.pat, self.as_written(value.clone()));
            self.declare(first, local, ty, &Binding::Plain);
            let mut values = Vec::new();
            if destructure(pattern, value, &mut values).is_some() {
                let floats = (first..)
                    .zip(values)
                    .filter(|(_, value)| matches!(value.kind, Kind::Float(_) | Kind::Factors(_)));
                self.bindings.extend(floats.map(|(index, value)| (index, Binding::Lowered(value))));
            }
            let names = variables.iter().map(|variable| &variable.ident);
            return Ok(quote!(let #twin = #code; let #pattern = #written; #(let _ = #names;)*));
        }
        let stmt = Stmt::Local(super::plain::local(local));
        let code = match init {
            Some(init) => {
                let (attrs, pattern, init) = (&local.attrs, &local.pat, self.plain(init)?);
                quote!(#(#attrs)* let #pattern = #init;)
            }
            None => stmt.to_token_stream(),
        };
        self.declare(
            first,
            local,
            ty,
            &if uses_element { Binding::Plain } else { Binding::Free(first, Box::new(stmt)) },
        );
        Ok(code)
    }

    /// Whether `expr` may hold more than its written type does: a wider value, or two factors.
    pub(super) fn is_computed(&self, expr: &Expr) -> bool {
        match peel(expr) {
            Expr::Block(block) => match block.block.stmts.last() {
                Some(Stmt::Expr(last, None)) => variable(last).is_some() || self.is_computed(last),
                _ => false,
            },
            Expr::If(_) | Expr::Match(_) => true,
            Expr::Tuple(tuple) => tuple.elems.iter().any(|part| self.is_computed(part)),
            expr => {
                self.variable(expr).is_some()
                    || Operation::of(expr).is_some_and(|op| !matches!(op, Operation::Same(_)))
            }
        }
    }

    fn declared_type(&self, local: &Local) -> Ty {
        let written =
            if let Pat::Type(typed) = &local.pat { self.scope.ty(&typed.ty) } else { Ty::Unknown };
        let inferred = self.scope.infer_let(local);
        if written == Ty::Named && inferred.float().is_some() {
            inferred
        } else {
            written.or(inferred)
        }
    }

    fn declare(&mut self, first: usize, local: &Local, ty: Ty, binding: &Binding) {
        self.scope.bind_let(local, ty);
        self.bindings
            .extend((first..self.scope.variables.len()).map(|index| (index, binding.clone())));
    }

    pub(super) fn declare_plain(&mut self, pattern: &Pat, ty: Ty) {
        let first = self.scope.variables.len();
        self.scope.bind_case(pattern, ty);
        self.bindings
            .extend((first..self.scope.variables.len()).map(|index| (index, Binding::Plain)));
    }
}

/// Whether `pattern` ignores an element whose type is only assumed, and so may be any type.
fn ignores_assumed_type(pattern: &Pat, ty: &Ty) -> bool {
    match (pattern, ty) {
        (Pat::Tuple(tuple), Ty::Tuple(types)) => {
            tuple.elems.iter().zip(types).any(|(part, ty)| ignores_assumed_type(part, ty))
        }
        (_, Ty::Likely(_)) => {
            bindings(pattern).iter().all(|binding| binding.ident.to_string().starts_with('_'))
        }
        _ => false,
    }
}

/// The type of `pattern`, with the floats that are likely made certain where they are operands.
fn confirmed(pattern: &Pat, ty: Ty, block: &Ty, is_operand: &impl Fn(&Ident) -> bool) -> Ty {
    match (pattern, ty) {
        (Pat::Type(typed), ty) => confirmed(&typed.pat, ty, block, is_operand),
        (Pat::Tuple(tuple), Ty::Tuple(types)) if tuple.elems.len() == types.len() => Ty::Tuple(
            tuple
                .elems
                .iter()
                .zip(types)
                .map(|(part, ty)| confirmed(part, ty, block, is_operand))
                .collect(),
        ),
        (_, ty @ (Ty::Likely(_) | Ty::Unknown)) if plain_name(pattern).is_some_and(is_operand) => {
            ty.float().or(block.float()).map_or(ty, Ty::Float)
        }
        (_, ty) => ty,
    }
}

/// The name in `let name` or `let name: T`.
fn plain_name(pattern: &Pat) -> Option<&Ident> {
    match pattern {
        Pat::Type(typed) => plain_name(&typed.pat),
        Pat::Ident(syn::PatIdent {
            by_ref: None, mutability: None, subpat: None, ident, ..
        }) => Some(ident),
        _ => None,
    }
}

pub(super) fn field(tuple: &Value, at: usize) -> Option<Value> {
    let Kind::Tuple(kinds) = &tuple.kind else { return None };
    let (code, index) = (&tuple.code, Index::from(at));
    Some(Value { code: quote!((#code).#index), kind: kinds.get(at)?.clone() })
}

/// Appends the value of each variable of `pattern`.
fn destructure(pattern: &Pat, value: Value, values: &mut Vec<Value>) -> Option<()> {
    match pattern {
        Pat::Ident(name) if name.subpat.is_none() => values.push(value),
        Pat::Wild(_) => {}
        _ if value.kind == Kind::Plain => {
            values.extend(bindings(pattern).iter().map(|_| value.clone()))
        }
        Pat::Type(inner) => destructure(&inner.pat, value, values)?,
        Pat::Reference(inner) => destructure(&inner.pat, value, values)?,
        Pat::Paren(inner) => destructure(&inner.pat, value, values)?,
        Pat::Tuple(tuple) if matches!(&value.kind, Kind::Tuple(kinds) if kinds.len() == tuple.elems.len()) => {
            for (at, part) in tuple.elems.iter().enumerate() {
                destructure(part, field(&value, at)?, values)?;
            }
        }
        _ => return None,
    }
    Some(())
}

/// The variables that the value of `stmts` uses as operands, and which so have that value's type.
fn operands(stmts: &[Stmt]) -> Vec<Ident> {
    fn of_expr(expr: &Expr) -> Vec<Ident> {
        match peel_references(expr) {
            Expr::Block(block) => operands(&block.block.stmts),
            Expr::If(branch) => {
                let otherwise =
                    branch.else_branch.iter().flat_map(|(_, otherwise)| of_expr(otherwise));
                otherwise.chain(operands(&branch.then_branch.stmts)).collect()
            }
            Expr::Match(cases) => cases.arms.iter().flat_map(|arm| of_expr(&arm.body)).collect(),
            expr => match Operation::of(expr) {
                Some(operation) => operation.operands().into_iter().flat_map(of_expr).collect(),
                None => variable(expr).into_iter().cloned().collect(),
            },
        }
    }
    let mut names = Vec::new();
    for stmt in stmts.iter().rev() {
        match stmt {
            Stmt::Expr(last, None) if names.is_empty() => names = of_expr(last),
            Stmt::Local(local) => {
                let is_operand = plain_name(&local.pat).is_some_and(|name| names.contains(name));
                names.retain(|name| {
                    bindings(&local.pat).iter().all(|binding| binding.ident != *name)
                });
                names.extend(
                    local.init.iter().filter(|_| is_operand).flat_map(|init| of_expr(&init.expr)),
                );
            }
            _ => {}
        }
    }
    names
}
