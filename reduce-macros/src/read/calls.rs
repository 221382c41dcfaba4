//! Calls of functions and methods.

use std::ptr;

use reduce_contract::{Float, platform_function};
use syn::ext::IdentExt;
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, Ident};

use super::{Read, Reader, types};
use crate::ir::{COMMON_NAMES, Kind, NodeId, Op, Spelling, Ty};
use crate::prepare::{is_in_end_trait, is_in_math, qualifier};
use crate::syntax::{is_among, last_name, owner_name, peel};

/// Methods of other libraries that reduce in an order of their own.
const FOREIGN_REDUCTIONS: &str = "accumulate_axis_inplace dot dotc fold_axis fold_ok l1_norm l2_norm \
    magnitude magnitude_squared mean mean_axis norm norm_l1 norm_l2 norm_squared par_fold \
    product1 product_axis std std_axis std_dev sum1 sum_axis tr_dot tree_reduce try_reduce \
    try_reduce_with try_rfold var var_axis variance";
/// Other libraries' traits for floats.
const FLOAT_TRAITS: &str = "ComplexField Float FloatCore NdFloat Real RealField Scalar";
/// Traits and types whose reductions are under the contract as methods.
const REDUCING: &str = "ArrayBase ArrayRef DoubleEndedIterator Iterator ParallelIterator";

impl<'a> Reader<'a> {
    pub(super) fn method_call(&mut self, call: &'a ExprMethodCall, expected: &Ty) -> Read<'a> {
        let name = call.method.to_string();
        let passes_on = matches!(name.as_str(), "unwrap" | "expect") && *expected != Ty::Unknown;
        let wrapped = if passes_on { Ty::Wrapped(expected.clone().into()) } else { Ty::Unknown };
        // A future ends no chain, and has yet to call its closures.
        let is_future = matches!(self.awaited, Some(Expr::MethodCall(own)) if ptr::eq(own, call));
        let receiver = self.expr(&call.receiver, &wrapped);
        if !is_future && let Some(read) = self.chain_call(call, receiver, expected) {
            return read;
        }
        let mut operands = vec![receiver];
        operands.extend(call.args.iter().map(|argument| self.value(argument)));
        let own = self.ty(receiver);
        if !matches!(peel(&call.receiver), Expr::Path(path) if path.path.is_ident("self")) {
            if let Some(op) = Op::method(&name).filter(|op| op.arity() == operands.len())
                && (own.may_be_float() || own.is_integer())
            {
                return self.operation(op, Spelling::Method, operands);
            } else if is_among(FOREIGN_REDUCTIONS, &name) && !own.is_primitive() {
                self.warn_of_foreign(&call.method, &own.element());
            } else if own.may_be_float() && call.args.len() == usize::from(is_binary(&name)) {
                self.note_platform_call(&call.method);
            }
        }
        match (name.as_str(), operands.len()) {
            ("clone", 1) if own.is_primitive() || own.is_open() => {
                (Kind::Copy(receiver), own.bare().clone())
            }
            ("into", 1) => (Kind::Convert(receiver), expected.clone()),
            ("len", 1) if own.element() == Ty::Unknown => (Kind::Length(receiver), Ty::Unknown),
            ("len", 1) => (Kind::Length(receiver), Ty::Int),
            ("is_empty", 1) => (Kind::Length(receiver), Ty::Bool),
            _ => (Kind::Call(operands), result_of(&name, &own)),
        }
    }

    fn warn_of_foreign(&mut self, method: &'a Ident, element: &Ty) {
        let message = format!(
            "what `{method}` adds, it adds in its own order, outside the contract; write it as a \
             chain over the elements that ends in `.sum()`"
        );
        // The result along an axis is an array, of a type that the runtime may not know.
        let is_array = method.to_string().contains("_axis") && !element.is_integer();
        let ty = if is_array || *element == Ty::Generic { Ty::Generic } else { Ty::Unknown };
        self.warn(self.next(), method, &ty, &message);
    }

    fn operation(&self, op: Op, spelling: Spelling, operands: Vec<NodeId>) -> Read<'a> {
        let own = self.ty(operands[0]);
        let others = operands[1..].iter().filter(|_| op != Op::Powi);
        let ty = match (op, spelling) {
            (_, Spelling::Path(None)) => Ty::Unknown,
            (Op::ToF32 | Op::ToF64, _) if !own.is_half() => Ty::Unknown,
            (Op::ToF32, _) => Ty::Float(Float::F32),
            (Op::ToF64, _) => Ty::Float(Float::F64),
            _ if op.is_test() => Ty::Bool,
            (_, Spelling::Path(Some(float))) => Ty::Float(float),
            _ if own.is_certain_float() => own.bare().clone(),
            _ => others.fold(own.combined(&own), |ty, &other| ty.combined(&self.ty(other))),
        };
        (Kind::Operation(op, spelling, operands), ty)
    }

    pub(super) fn call(&mut self, call: &'a ExprCall, expected: &Ty) -> Read<'a> {
        let path = if let Expr::Path(path) = peel(&call.func) { Some(path) } else { None };
        // A local closure is a variable that the call uses.
        let is_free = |name: &Ident| self.namesakes(&name.unraw().to_string()).is_empty();
        let path = path.filter(|path| path.path.get_ident().is_none_or(is_free));
        if path.is_none() {
            self.value(&call.func);
        }
        let is_wrapper = path.is_some_and(|path| is_among("Some Ok", &last_name(&path.path)));
        let expected_operand = match expected {
            Ty::Wrapped(inner) if is_wrapper => inner,
            _ => &Ty::Unknown,
        };
        let operands = call.args.iter().map(|own| self.expr(own, expected_operand)).collect();
        let name = path.and_then(|path| path.path.segments.last()).map(|last| &last.ident);
        if let Some(name) = name.filter(|name| *name == "successors") {
            self.warn_of_state(name, call.args.last());
        }
        match path {
            Some(path) => self.function_call(path, operands, expected),
            None => (Kind::Call(operands), Ty::Unknown),
        }
    }

    fn function_call(
        &mut self,
        path: &'a ExprPath,
        operands: Vec<NodeId>,
        expected: &Ty,
    ) -> Read<'a> {
        self.note_platform_path(path);
        let (before, name) = (owner_name(&path.path), last_name(&path.path));
        let owner = qualifier(path).unwrap_or_default();
        let float = owner.float();
        let is_qualified = !before.is_empty() || path.qself.is_some();
        let method = Op::method(&name).filter(|op| op.arity() == operands.len());
        let ty = match (name.as_str(), &operands[..], method) {
            ("zip", &[a, b], _) => return self.zip_function(a, b),
            ("from", &[source], _) if before == "Zip" => return self.zip_array(None, source),
            ("sum" | "product", &[receiver], _)
                if float.is_some() || is_in_end_trait(&path.path) =>
            {
                let last = &path.path.segments[path.path.segments.len() - 1];
                let turbofish = types::first_type(&last.arguments).filter(|_| before == "Iterator");
                let ty = turbofish.map_or(owner, |ty| self.written(ty));
                return self.end(receiver, &last.ident, ty.or(expected.clone()));
            }
            ("sum" | "product" | "fold" | "rfold" | "reduce", ..)
                if is_among(REDUCING, &before) =>
            {
                let message = format!(
                    "`{before}::{name}` is outside the contract when it is called by its path; call \
                     it as a method"
                );
                self.warn(self.next(), path, &Ty::Unknown, &message);
                Ty::Unknown
            }
            ("from", &[operand], _) if owner.is_primitive() => {
                return (Kind::Convert(operand), owner);
            }
            (_, _, Some(op)) if float.is_some() => {
                return self.operation(op, Spelling::Path(float), operands);
            }
            (_, _, Some(op @ (Op::Exp | Op::Ln))) if is_in_math(&path.path) => {
                return self.operation(op, Spelling::Math, operands);
            }
            ("add" | "mul" | "min" | "max", [_, _], _) if is_qualified => {
                let op = method.unwrap_or(if name == "add" { Op::Add } else { Op::Mul });
                return self.operation(op, Spelling::Path(None), operands);
            }
            ("new" | "from" | "with_capacity", ..) if before == "String" => Ty::Text,
            ("Some" | "Ok", &[inner], _) => Ty::Wrapped(self.ty(inner).into()),
            ("from_f32" | "from_f64" | "from_bits", ..) if float.is_some() => owner,
            ("zeros" | "ones" | "from_elem", ..) => self.constructed(path).unwrap_or_default(),
            _ if float.is_some() => result_of(&name, &owner),
            ("zero" | "one" | "default" | "infinity" | "neg_infinity", ..) if is_qualified => {
                if self.is_generic(&path.path.segments[0].ident) {
                    Ty::Generic
                } else {
                    Ty::Unknown
                }
            }
            _ => Ty::Unknown,
        };
        (Kind::Call(operands), ty)
    }

    /// Whether `name` is a type parameter, or looks like one.
    fn is_generic(&self, name: &Ident) -> bool {
        self.generics.contains(name) || types::is_letter(name)
    }

    /// The array that a path such as `Array1::<f32>::zeros` makes.
    fn constructed(&self, path: &ExprPath) -> Option<Ty> {
        let owner = path.path.segments.iter().nth_back(1)?;
        let ty = self.written(&syn::parse_quote!(#owner));
        (matches!(ty, Ty::Array(_)) && ty.element().is_certain_float()).then_some(ty)
    }

    /// Notes a path such as `f32::sin`, for the node that is added next.
    pub(super) fn note_platform_path(&mut self, path: &'a ExprPath) {
        let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
        let (Some(last), owner) = (names.next(), names.next()) else { return };
        // An alias, a type parameter or a trait.
        let may_be_float = |owner: &Ident| {
            self.is_generic(owner)
                || is_among(FLOAT_TRAITS, &owner.to_string())
                || (owner.to_string().starts_with(char::is_uppercase)
                    && owner != "Self"
                    && !is_among(COMMON_NAMES, &last.to_string()))
        };
        let is_inexact =
            |name: &str| is_among("exp ln powi", name) || platform_function(name).is_some();
        if qualifier(path).is_some_and(|owner| owner.is_certain_float()) {
            self.note_platform_call(last);
        } else if owner.is_some_and(may_be_float) && is_inexact(&last.to_string()) {
            self.body.trait_calls.push((self.next(), last));
        }
    }

    fn note_platform_call(&mut self, name: &'a Ident) {
        if let Some(function) = platform_function(&name.to_string()) {
            self.body.platform_calls.push((self.next(), function, name));
        }
    }
}

/// Whether the platform's function of this name takes two floats.
fn is_binary(name: &str) -> bool {
    is_among("atan2 hypot log powf", name) || name.starts_with("algebraic_")
}

/// The type that a method outside the closed list returns.
fn result_of(name: &str, receiver: &Ty) -> Ty {
    match (name, receiver.bare().clone()) {
        ("sin_cos", _) => Ty::Unknown,
        (name, own @ (Ty::Float(_) | Ty::Likely(_) | Ty::Generic))
            if name == "fract" || platform_function(name).is_some() =>
        {
            own
        }
        ("unwrap" | "expect" | "unwrap_or" | "unwrap_or_default", Ty::Wrapped(inner)) => *inner,
        ("to_vec" | "to_owned" | "clone", own @ Ty::Slice(_)) => own,
        ("clone", own @ (Ty::Iterator(_) | Ty::Parallel(_))) => own,
        ("as_slice", own @ Ty::Slice(_)) => own.reference(),
        ("row" | "column" | "view" | "t" | "slice", own @ Ty::Array(_)) => own,
        ("count" | "nrows" | "ncols", Ty::Iterator(_) | Ty::Array(_)) => Ty::Int,
        _ => Ty::Unknown,
    }
}
