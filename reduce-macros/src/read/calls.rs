//! Calls of functions and methods.

use reduce_contract::{Float, Operation, platform_function};
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath};

use super::{Reader, types};
use crate::ir::{Kind, NodeId, Op, Spelling, Ty};
use crate::prepare::{is_in_math, qualifier};

/// Methods of other libraries that reduce in an order of their own.
const FOREIGN_REDUCTIONS: &str = "dot dotc l1_norm l2_norm magnitude magnitude_squared mean \
    mean_axis norm norm_l1 norm_l2 norm_squared product1 product_axis std std_axis std_dev sum1 \
    sum_axis tree_reduce var var_axis variance";

pub fn peel(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => peel(&inner.expr),
        Expr::Group(inner) => peel(&inner.expr),
        expr => expr,
    }
}

impl<'a> Reader<'a> {
    pub(super) fn method_call(
        &mut self,
        expr: &'a Expr,
        call: &'a ExprMethodCall,
        expected: &Ty,
    ) -> NodeId {
        let first = self.body.nodes.len();
        let name = call.method.to_string();
        let passes_on = matches!(name.as_str(), "unwrap" | "expect") && *expected != Ty::Unknown;
        let wrapped = if passes_on { Ty::Wrapped(Box::new(expected.clone())) } else { Ty::Unknown };
        let receiver = self.expr(&call.receiver, &wrapped);
        if let Some(node) = self.chain_call(expr, call, receiver, expected) {
            return node;
        }
        let mut operands = vec![receiver];
        operands.extend(call.args.iter().map(|argument| self.value(argument)));
        let own = self.ty(receiver);
        let is_self =
            matches!(peel(&call.receiver), Expr::Path(path) if path.path.is_ident("self"));
        let read = match (name.as_str(), Op::method(&name), operands.len()) {
            (_, Some((op, arity)), count)
                if arity == count && (own.may_be_float() || own.is_integer()) && !is_self =>
            {
                self.operation(op, Spelling::Method, operands)
            }
            ("clone", _, 1) if own.is_primitive() => (Kind::Copy(receiver), own.bare().clone()),
            ("clone", _, 1) if own.is_open() => (Kind::Copy(receiver), own.target().or(own)),
            ("into", _, 1) => (Kind::Convert(receiver), expected.clone()),
            ("len", _, 1) => (
                Kind::Length(receiver),
                if own.element() == Ty::Unknown { Ty::Unknown } else { Ty::Int },
            ),
            ("is_empty", _, 1) => (Kind::Length(receiver), Ty::Bool),
            _ => (Kind::Call(operands), result_of(&name, &own)),
        };
        let node = self.add(Some(expr), first, read);
        let own = self.ty(receiver);
        if let Some(function) = platform_function(&name).filter(|_| own.may_be_float() && !is_self)
        {
            self.body.platform_calls.push((node, function, &call.method));
        } else if FOREIGN_REDUCTIONS.split_whitespace().any(|known| known == name)
            && !is_self
            && !own.is_primitive()
        {
            self.warn_of_foreign(node, &call.method, &own.element());
        }
        node
    }

    fn warn_of_foreign(&mut self, node: NodeId, method: &'a syn::Ident, element: &Ty) {
        let message = format!(
            "what `{method}` adds, it adds in its own order, outside the contract; write it as a \
             chain over the elements that ends in `.sum()`"
        );
        // The result along an axis is an array, of a type that the runtime may not know.
        let is_array = method.to_string().ends_with("_axis") && !element.is_integer();
        let ty = if is_array || *element == Ty::Generic { Ty::Generic } else { Ty::Unknown };
        self.warn(node, method, &ty, message);
    }

    fn operation(&self, op: Op, spelling: Spelling, operands: Vec<NodeId>) -> (Kind<'a>, Ty) {
        let own = self.ty(operands[0]);
        let others = operands[1..].iter().filter(|_| op != Op::Powi);
        let ty = match (op, spelling) {
            (_, Spelling::Path(None)) => Ty::Unknown,
            (Op::ToF32 | Op::ToF64, _) if !own.float().is_some_and(Float::is_half) => Ty::Unknown,
            (Op::ToF32, _) => Ty::Float(Float::F32),
            (Op::ToF64, _) => Ty::Float(Float::F64),
            (op, _) if op.is_test() => Ty::Bool,
            (_, Spelling::Path(Some(float))) => Ty::Float(float),
            _ if own.is_certain_float() => own.bare().clone(),
            _ => others.fold(own.combined(&own), |ty, &other| ty.combined(&self.ty(other))),
        };
        (Kind::Operation(op, spelling, operands), ty)
    }

    pub(super) fn call(&mut self, expr: &'a Expr, call: &'a ExprCall, expected: &Ty) -> NodeId {
        let first = self.body.nodes.len();
        let path = match peel(&call.func) {
            Expr::Path(path) => Some(path),
            _ => None,
        };
        let names: Vec<_> = path
            .iter()
            .flat_map(|path| &path.path.segments)
            .map(|segment| segment.ident.to_string())
            .collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let is_qualified = names.len() > 1 || path.is_some_and(|path| path.qself.is_some());
        // A local closure is a variable that the call uses.
        let is_global = is_qualified || self.callee(&call.func);
        let (owner, name) = (path.and_then(qualifier), names.last().copied().filter(|_| is_global));

        let inner = match (name, expected) {
            (Some("Some" | "Ok"), Ty::Wrapped(inner)) => (**inner).clone(),
            _ => Ty::Unknown,
        };
        let mut operands = Vec::new();
        for argument in &call.args {
            operands.push(self.expr(argument, &inner));
        }
        let float = owner.as_ref().and_then(Ty::float);
        let method = name.and_then(Op::method).filter(|method| method.1 == operands.len());
        let read = match (name, &names[..], &operands[..], method) {
            (Some("zip"), _, &[a, b], _) => {
                return self.zip_function(expr, first, &call.func, [a, b]);
            }
            (_, [.., "Zip", "from"], &[source], _) => {
                return self.zip_array(expr, first, None, source);
            }
            (Some(end @ ("sum" | "product")), [.., before, _], &[receiver], _)
                if float.is_some() || ["Iterator", "Sum", "Product"].contains(before) =>
            {
                let last = path.and_then(|path| path.path.segments.last());
                let turbofish = last
                    .and_then(|last| types::first_type(&last.arguments))
                    .filter(|_| *before == "Iterator");
                let ty = turbofish.map(|ty| self.written(ty)).or(owner).unwrap_or_default();
                let operation = if end == "sum" { Operation::Sum } else { Operation::Product };
                return self.end(expr, first, receiver, operation, ty.or(expected.clone()));
            }
            (Some("from"), _, &[operand], _) if owner.is_some() => {
                (Kind::Convert(operand), owner.unwrap_or_default())
            }
            (_, _, _, Some((op, _))) if float.is_some() => {
                self.operation(op, Spelling::Path(float), operands)
            }
            (_, _, _, Some((op @ (Op::Exp | Op::Ln), _)))
                if path.is_some_and(|path| is_in_math(&path.path)) =>
            {
                self.operation(op, Spelling::Math, operands)
            }
            (Some(name @ ("add" | "mul" | "min" | "max")), _, [_, _], _) if is_qualified => {
                let op =
                    method.map_or(if name == "add" { Op::Add } else { Op::Mul }, |method| method.0);
                self.operation(op, Spelling::Path(None), operands)
            }
            (Some("Some" | "Ok"), _, &[inner], _) => {
                (Kind::Call(operands), Ty::Wrapped(Box::new(self.ty(inner))))
            }
            (Some(name), ..) => {
                let is_generic = path.is_some_and(|path| {
                    let owner = &path.path.segments[0].ident;
                    is_qualified && (self.generics.contains(owner) || types::is_letter(owner))
                });
                let ty = match (name, float) {
                    ("from_f32" | "from_f64" | "from_bits", Some(float)) => Ty::Float(float),
                    (name, Some(float)) => result_of(name, &Ty::Float(float)),
                    ("zero" | "one" | "default" | "infinity" | "neg_infinity", _) if is_generic => {
                        Ty::Generic
                    }
                    _ => Ty::Unknown,
                };
                (Kind::Call(operands), ty)
            }
            _ => (Kind::Call(operands), Ty::Unknown),
        };
        path.into_iter().for_each(|path| self.note_platform_path(path));
        self.add(Some(expr), first, read)
    }

    /// Reads the function of a call, and returns whether it is no variable or expression.
    fn callee(&mut self, function: &'a Expr) -> bool {
        let node = self.value(function);
        let is_global = self.body[node].kind == Kind::Global;
        if is_global {
            self.body.nodes.pop();
        }
        is_global
    }

    /// Notes a path such as `f32::sin`, for the node that is added next.
    pub(super) fn note_platform_path(&mut self, path: &'a ExprPath) {
        if let Some(last) = path.path.segments.last()
            && let Some(function) = platform_function(&last.ident.to_string())
            && qualifier(path).is_some_and(|owner| owner.is_certain_float())
        {
            self.body.platform_calls.push((self.body.nodes.len(), function, &last.ident));
        }
    }
}

/// The type that a method outside the closed list returns.
fn result_of(name: &str, receiver: &Ty) -> Ty {
    match (name, receiver.bare()) {
        ("sin_cos", _) => Ty::Unknown,
        (name, own @ (Ty::Float(_) | Ty::Likely(_) | Ty::Generic))
            if name == "fract" || platform_function(name).is_some() =>
        {
            own.clone()
        }
        ("unwrap" | "expect" | "unwrap_or" | "unwrap_or_default", Ty::Wrapped(inner)) => {
            (**inner).clone()
        }
        ("to_vec" | "to_owned" | "clone", own @ Ty::Slice(_)) => own.clone(),
        ("as_slice", own @ Ty::Slice(_)) => own.clone().reference(),
        ("row" | "column" | "view" | "t" | "slice", own @ Ty::Array(_)) => own.clone(),
        ("count" | "nrows" | "ncols", Ty::Iterator(_) | Ty::Array(_)) => Ty::Int,
        _ => Ty::Unknown,
    }
}
