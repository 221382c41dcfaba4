//! Lowers arithmetic, conversions and the methods of floats.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use reduce_contract::Float;
use syn::{BinOp, Expr, ExprBinary, Lit, UnOp};

use super::{Kind, Leaf, Lowered, Lowerer, Stop, Value, convert, splat, vector};
use crate::code;
use crate::syntax::{Method, is_arithmetic, peel, peel_references};
use crate::ty::Ty;

/// An operation of the term language on floats of one type.
pub enum Operation<'a> {
    /// The `Vector` method of this name.
    Vector(&'static str, Vec<&'a Expr>),
    /// `exp` or `ln`.
    Elementary(&'static str, &'a Expr),
    Product(&'a Expr, &'a Expr),
    Square(&'a Expr),
    Same(&'a Expr),
}

impl<'a> Operation<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        match peel(expr) {
            Expr::Binary(ExprBinary { left, op, right, .. }) if is_arithmetic(*op) => {
                Some(match op {
                    BinOp::Add(_) => Self::Vector("add", vec![left, right]),
                    BinOp::Sub(_) => Self::Vector("sub", vec![left, right]),
                    BinOp::Div(_) => Self::Vector("div", vec![left, right]),
                    _ => Self::Product(left, right),
                })
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => {
                Some(Self::Vector("neg", vec![&unary.expr]))
            }
            _ => {
                let Method { name, operands, .. } = Method::of(expr)?;
                Some(match (name.as_str(), operands.as_slice()) {
                    ("abs", [_]) => Self::Vector("abs", operands),
                    ("sqrt", [_]) => Self::Vector("sqrt", operands),
                    ("min", [_, _]) => Self::Vector("min", operands),
                    ("max", [_, _]) => Self::Vector("max", operands),
                    ("mul_add", [_, _, _]) => Self::Vector("mul_add", operands),
                    ("exp", [x]) => Self::Elementary("exp", x),
                    ("ln", [x]) => Self::Elementary("ln", x),
                    ("clone", [x]) => Self::Same(x),
                    ("powi", [x, power]) if is_two(power) => Self::Square(x),
                    _ => return None,
                })
            }
        }
    }

    pub fn operands(&self) -> Vec<&'a Expr> {
        match *self {
            Self::Vector(_, ref operands) => operands.clone(),
            Self::Product(a, b) => vec![a, b],
            Self::Elementary(_, x) | Self::Square(x) | Self::Same(x) => vec![x],
        }
    }

    fn rounds(&self) -> bool {
        !matches!(self, Self::Vector("neg" | "abs" | "min" | "max", _) | Self::Same(_))
    }
}

fn is_two(expr: &Expr) -> bool {
    matches!(peel(expr), Expr::Lit(syn::ExprLit { lit: Lit::Int(n), .. }) if n.base10_digits() == "2")
}

impl Lowerer {
    /// Lowers an expression whose written type is `float`.
    pub(super) fn number(&mut self, expr: &Expr, float: Float) -> Lowered<Value> {
        let value = self.any_number(expr, float)?;
        match value.kind {
            Kind::Float(found) | Kind::Factors(found) if found == float => Ok(value),
            Kind::Float(found) | Kind::Factors(found) => Err(mismatch(expr, found, float)),
            _ => Err(Stop::NotVector),
        }
    }

    fn any_number(&mut self, expr: &Expr, float: Float) -> Lowered<Value> {
        let whole = |code| Value { code, kind: Kind::Float(float) };
        let bare = peel_references(expr);
        if let Some(value) = self.variable(bare) {
            return Ok(value);
        }
        if matches!(bare, Expr::Lit(_)) && !float.is_half() {
            let (written, real) = (code::float(float), self.real(float));
            let literal =
                quote!(__reduce::Number::widen(::core::convert::identity::<#written>(#bare)));
            return Ok(whole(splat(literal, real)));
        }
        if let Expr::Block(block) = bare
            && block.label.is_none()
        {
            return self.block(&block.block, &Ty::Float(float));
        }
        if self.uses_element(bare) {
            match bare {
                Expr::If(branch) => return self.branch(branch, float).map(whole),
                Expr::Match(cases) if self.lane_by_lane => {
                    return self.cases(cases, float).map(whole);
                }
                Expr::Field(_) if !self.lane_by_lane => return self.part(bare),
                _ => {}
            }
            if let Some(converted) = self.conversion(bare, float)? {
                return Ok(converted);
            }
            let is_foreign = |operand: &&Expr| {
                let ty = self.scope.infer(operand);
                self.lane_by_lane
                    && Method::of(bare).is_some()
                    && matches!(ty, Ty::Named | Ty::Generic)
            };
            if let Some(operation) =
                Operation::of(bare).filter(|op| !op.operands().iter().any(is_foreign))
            {
                return self.operation(&operation, bare, float);
            }
        }
        self.leaf(expr, Leaf::Float(float)).map(whole)
    }

    /// [`Self::number`], as one vector.
    pub(super) fn rounded(&mut self, expr: &Expr, float: Float) -> Lowered<TokenStream> {
        self.number(expr, float).map(Value::rounded)
    }

    fn operation(
        &mut self,
        operation: &Operation<'_>,
        expr: &Expr,
        float: Float,
    ) -> Lowered<Value> {
        if float.is_half() && operation.rounds() {
            self.half_arithmetic.get_or_insert_with(|| expr.to_token_stream());
        }
        if let Operation::Same(x) = operation {
            return self.number(x, float);
        }
        let operands = operation.operands().into_iter().map(|operand| self.rounded(operand, float));
        let operands = operands.collect::<Lowered<Vec<_>>>()?;
        let (code, kind) = match operation {
            Operation::Product(..) => (quote!((#(#operands),*)), Kind::Factors(float)),
            Operation::Square(_) => (quote!(__reduce::twice(#(#operands)*)), Kind::Factors(float)),
            Operation::Elementary(name, _) => {
                let name = quote::format_ident!("{name}");
                (quote!(__reduce::#name(#(#operands)*)), Kind::Float(float))
            }
            Operation::Vector("mul_add", _) if self.lane_by_lane => {
                (quote!(__reduce::mul_add(#(#operands),*)), Kind::Float(float))
            }
            Operation::Vector(name, _) => (vector(name, &operands), Kind::Float(float)),
            Operation::Same(_) => return Err(Stop::NotVector),
        };
        Ok(Value { code, kind })
    }

    /// Lowers a cast, `from`, `into`, `to_f32` or `to_f64`, if its operand has a type that vectors hold.
    fn conversion(&mut self, expr: &Expr, expected: Float) -> Lowered<Option<Value>> {
        let (operand, to, is_primitive) = match (expr, Method::of(expr)) {
            (Expr::Cast(cast), _) => (&*cast.expr, self.scope.ty(&cast.ty).float(), true),
            (_, Some(Method { name, owner, operands, .. })) if operands.len() == 1 => {
                match name.as_str() {
                    "from" => (operands[0], owner, false),
                    "into" => (operands[0], Some(expected), false),
                    "to_f32" => (operands[0], Some(Float::F32), true),
                    "to_f64" => (operands[0], Some(Float::F64), true),
                    _ => return Ok(None),
                }
            }
            _ => return Ok(None),
        };
        let Some(to) = to.filter(|to| !to.is_half()) else { return Ok(None) };
        let (code, from) = match self.scope.infer(operand) {
            Ty::Float(from) => (self.rounded(operand, from)?, self.real(from)),
            // `from` on a named type is more often a newtype's than an alias's.
            Ty::Likely(from) if is_primitive || Operation::of(operand).is_some() => {
                (self.rounded(operand, from)?, self.real(from))
            }
            _ if self.lane_by_lane => return Ok(None),
            ty => (self.whole(operand, &ty)?, Float::F32),
        };
        let code = convert(convert(code, from, to), to, self.real(to));
        Ok(Some(Value { code, kind: Kind::Float(to) }))
    }

    /// Lowers a small integer or a `bool` to the `f32` of its value.
    pub(super) fn whole(&mut self, expr: &Expr, ty: &Ty) -> Lowered<TokenStream> {
        let bare = peel_references(expr);
        if !self.uses_element(bare) {
            let Ty::SmallInt(name) = ty else { return Err(Stop::NotVector) };
            return self.leaf(expr, Leaf::Whole(name));
        }
        match bare {
            // A `bool` goes through an integer on its way to a float.
            Expr::Cast(cast) if self.scope.infer(&cast.expr) == Ty::Bool => {
                self.whole(&cast.expr, &Ty::Bool)
            }
            _ if *ty == Ty::Bool => {
                let mask = self.mask(bare, Float::F32)?;
                let [one, zero] = [quote!(1.0), quote!(0.0)].map(|x| splat(x, Float::F32));
                Ok(vector("select", &[mask, one, zero]))
            }
            _ => Some(self.part(bare)?)
                .filter(|value| value.kind == Kind::Whole)
                .map(|value| value.code)
                .ok_or(Stop::NotVector),
        }
    }
}

fn mismatch(expr: &Expr, found: Float, needed: Float) -> Stop {
    let message = format!(
        "this is `{found}` where the reduction needs `{needed}`; convert it, or state `acc` to \
         widen only the running sums"
    );
    Stop::Error(syn::Error::new_spanned(expr, message))
}
