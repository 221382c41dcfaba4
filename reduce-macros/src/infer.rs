//! The type of an expression, from what is written. The compiler checks each guess that matters.

use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, ExprMethodCall, Lit, Local, Member, Stmt};

use crate::scope::Scope;
use crate::syntax::{FLOAT_METHODS, Method, is_arithmetic, is_comparison, peel, qualifier};
use crate::ty::{Ty, as_type};

impl Scope {
    pub fn infer(&self, expr: &Expr) -> Ty {
        match peel(expr) {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Float(number) => Ty::primitive(number.suffix()).unwrap_or(Ty::Literal),
                Lit::Int(number) => Ty::primitive(number.suffix()).unwrap_or(Ty::Int),
                Lit::Bool(_) => Ty::Bool,
                _ => Ty::Named,
            },
            Expr::Path(path) => match self.resolve(expr) {
                Some(index) => self.variables[index].ty.clone(),
                None => qualifier(&path.path).unwrap_or_default(),
            },
            Expr::Reference(inner) => self.infer(&inner.expr),
            Expr::Unary(inner) => self.infer(&inner.expr),
            Expr::Cast(cast) => self.ty(&cast.ty),
            Expr::Binary(binary)
                if is_arithmetic(binary.op) || matches!(binary.op, BinOp::Rem(_)) =>
            {
                arithmetic(self.infer(&binary.left), self.infer(&binary.right))
            }
            Expr::Binary(binary)
                if is_comparison(binary.op)
                    || matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) =>
            {
                Ty::Bool
            }
            Expr::Tuple(tuple) => {
                Ty::Tuple(tuple.elems.iter().map(|part| self.infer(part)).collect())
            }
            Expr::Array(array) => {
                let element =
                    array.elems.iter().map(|part| self.infer(part)).fold(Ty::Unknown, Ty::or);
                Ty::Slice(Box::new(element))
            }
            Expr::Repeat(array) => Ty::Slice(Box::new(self.infer(&array.expr))),
            Expr::Field(field) => match (self.infer(&field.base), &field.member) {
                (Ty::Tuple(parts), Member::Unnamed(at)) => {
                    parts.into_iter().nth(at.index as usize).unwrap_or_default()
                }
                _ => Ty::Unknown,
            },
            Expr::Index(index) => match (self.infer(&index.expr), self.infer(&index.index)) {
                (slice @ Ty::Slice(_), Ty::Iterator(_)) => slice,
                (Ty::Slice(element), Ty::Int) => *element,
                _ => Ty::Unknown,
            },
            Expr::Range(_) => Ty::Iterator(Box::new(Ty::Int)),
            Expr::Closure(_) => Ty::Closure,
            Expr::Macro(call) if call.mac.path.is_ident("vec") => {
                let elements = &call.mac.tokens;
                self.infer(&crate::code::expr(quote::quote!([#elements])))
            }
            Expr::Block(block) => self.infer_block(&block.block),
            Expr::If(branch) => {
                let otherwise =
                    branch.else_branch.as_ref().map(|(_, otherwise)| self.infer(otherwise));
                self.infer_block(&branch.then_branch).or(otherwise.unwrap_or_default())
            }
            Expr::MethodCall(call) => self.infer_method(call),
            Expr::Call(call) => match (Method::of(expr), peel(&call.func)) {
                (Some(Method { name, owner: Some(owner), .. }), _) => {
                    float_method(&name, Ty::Float(owner))
                }
                _ if crate::chain::is_zip(call) => Ty::Iterator(Box::new(Ty::Tuple(
                    call.args.iter().map(|arg| self.infer(arg).item()).collect(),
                ))),
                (_, Expr::Path(path))
                    if path.path.segments.last().is_some_and(|last| last.ident == "from") =>
                {
                    qualifier(&path.path).unwrap_or_default()
                }
                _ => Ty::Unknown,
            },
            _ => Ty::Unknown,
        }
    }

    /// Whether `expr` may panic in an index or in integer arithmetic. `is_float` says that its
    /// context makes it a float.
    pub fn may_fail(&self, expr: &Expr, is_float: bool) -> bool {
        struct Finder<'a> {
            scope: &'a Scope,
            is_float: bool,
            found: bool,
        }
        impl Visit<'_> for Finder<'_> {
            fn visit_expr(&mut self, expr: &Expr) {
                let outer = self.is_float;
                self.is_float = match expr {
                    Expr::Paren(_) | Expr::Group(_) | Expr::Unary(_) => outer,
                    Expr::Binary(binary)
                        if !is_comparison(binary.op)
                            && !matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) =>
                    {
                        let ty = self.scope.infer(expr);
                        let is_float = outer || ty.float().is_some() || ty == Ty::Literal;
                        self.found |= !is_float;
                        is_float
                    }
                    other => {
                        self.found |= matches!(other, Expr::Index(_));
                        false
                    }
                };
                visit::visit_expr(self, expr);
                self.is_float = outer;
            }
        }
        let mut finder = Finder { scope: self, is_float, found: false };
        finder.visit_expr(expr);
        finder.found
    }

    /// The type of the value of a `let`.
    pub fn infer_let(&self, local: &Local) -> Ty {
        local.init.as_ref().map_or(Ty::Unknown, |init| self.infer(&init.expr))
    }

    fn infer_block(&self, block: &Block) -> Ty {
        let mut scope = self.clone();
        for stmt in &block.stmts {
            if let Stmt::Local(local) = stmt {
                scope.bind_let(local, scope.infer_let(local));
            }
        }
        if let Some(Stmt::Expr(tail, None)) = block.stmts.last() {
            scope.infer(tail)
        } else {
            Ty::Unknown
        }
    }

    /// The type that calling `function` with `arguments` yields.
    fn infer_result(&self, function: &Expr, arguments: impl IntoIterator<Item = Ty>) -> Ty {
        match peel(function) {
            Expr::Closure(closure) => {
                if let syn::ReturnType::Type(_, ty) = &closure.output {
                    return self.ty(ty);
                }
                let mut scope = self.clone();
                closure
                    .inputs
                    .iter()
                    .zip(arguments)
                    .for_each(|(pattern, ty)| scope.bind(pattern, ty));
                scope.infer(&closure.body)
            }
            Expr::Path(path) => match (qualifier(&path.path), path.path.segments.last()) {
                (Some(owner @ Ty::Float(_)), Some(last)) => {
                    float_method(&last.ident.to_string(), owner)
                }
                _ => Ty::Unknown,
            },
            _ => Ty::Unknown,
        }
    }

    fn infer_method(&self, call: &ExprMethodCall) -> Ty {
        if let Some(ty) = call.turbofish.iter().flat_map(|fish| &fish.args).find_map(as_type)
            && ["sum", "product", "collect"].iter().any(|name| call.method == name)
        {
            return self.ty(ty);
        }
        let receiver = self.infer(&call.receiver);
        let iterator = |item| Ty::Iterator(Box::new(item));
        let arguments: Vec<_> = call.args.iter().collect();
        match (call.method.to_string().as_str(), receiver, arguments.as_slice()) {
            ("len" | "count", _, []) => Ty::Int,
            ("is_empty", _, []) => Ty::Bool,
            ("iter" | "into_iter" | "iter_mut" | "values" | "drain", receiver, _) => {
                iterator(receiver.item())
            }
            ("chunks" | "chunks_exact" | "windows", slice, [_]) => iterator(slice),
            ("split_at", slice @ Ty::Slice(_), _) => Ty::Tuple(vec![slice.clone(), slice]),
            ("as_slice" | "as_ref" | "to_vec" | "to_owned" | "clone", slice @ Ty::Slice(_), []) => {
                slice
            }
            ("map", Ty::Iterator(item), [function]) => {
                iterator(self.infer_result(function, [*item]))
            }
            ("zip", Ty::Iterator(item), [other]) => {
                iterator(Ty::Tuple(vec![*item, self.infer(other).item()]))
            }
            ("enumerate", Ty::Iterator(item), []) => iterator(Ty::Tuple(vec![Ty::Int, *item])),
            ("flatten", Ty::Iterator(item), []) => iterator(item.item()),
            ("filter_map" | "flat_map" | "scan" | "map_while", Ty::Iterator(_), _) => {
                iterator(Ty::Unknown)
            }
            (
                "copied" | "cloned" | "filter" | "rev" | "skip" | "take" | "step_by" | "chain"
                | "inspect" | "skip_while" | "take_while" | "by_ref" | "peekable" | "fuse"
                | "cycle",
                same @ Ty::Iterator(_),
                _,
            ) => same,
            ("sum" | "product", Ty::Iterator(item), []) if *item != Ty::Pointer => *item,
            ("fold" | "rfold" | "try_fold", Ty::Iterator(item), [start, function]) => {
                let start = self.infer(start);
                start.clone().or(self.infer_result(function, [start, *item]))
            }
            ("collect", Ty::Iterator(item), []) => Ty::Slice(item),
            ("min" | "max" | "abs", int @ (Ty::Int | Ty::SmallInt(_)), _) => int,
            ("min" | "max" | "mul_add", Ty::Unknown, [other, ..]) => {
                arithmetic(Ty::Unknown, self.infer(other))
            }
            (name, receiver, _) if !matches!(receiver, Ty::Named) => float_method(name, receiver),
            _ => Ty::Unknown,
        }
    }
}

fn arithmetic(left: Ty, right: Ty) -> Ty {
    match (left, right) {
        (left, right) if left.is_primitive() && right.is_primitive() => left.or(right),
        (Ty::Unknown | Ty::Named | Ty::Pointer, other)
        | (other, Ty::Unknown | Ty::Named | Ty::Pointer) => {
            other.float().map_or(Ty::Unknown, Ty::Likely)
        }
        (Ty::Generic, _) | (_, Ty::Generic) => Ty::Generic,
        _ => Ty::Unknown,
    }
}

/// The result of a method or associated function of floats.
fn float_method(name: &str, owner: Ty) -> Ty {
    let keeps_type = FLOAT_METHODS.contains(&name)
        || name == "clamp"
        || name.starts_with("from")
        || reduce_contract::platform_function(name).is_some_and(|name| name != "sin_cos");
    match name {
        "to_f32" | "to_f64" => Ty::primitive(&name[3..]).unwrap_or_default(),
        "is_nan" | "is_finite" | "is_infinite" => Ty::Bool,
        _ if keeps_type && (owner.is_primitive() || owner == Ty::Generic) => owner,
        _ => Ty::Unknown,
    }
}
