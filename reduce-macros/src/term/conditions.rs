//! Lowers conditions and the branches that they choose between.

use proc_macro2::TokenStream;
use quote::quote;
use reduce_contract::Float;
use syn::{BinOp, Expr, ExprBinary, ExprIf, ExprMatch, UnOp};

use super::{Kind, Leaf, Lowered, Lowerer, Stop, convert, splat, vector};
use crate::code;
use crate::syntax::{Method, has_word, is_comparison, peel, peel_references};
use crate::ty::Ty;

impl Lowerer {
    pub(super) fn branch(&mut self, branch: &ExprIf, float: Float) -> Lowered<TokenStream> {
        let (_, otherwise) = branch.else_branch.as_ref().ok_or(Stop::NotVector)?;
        let outer = self.scope.variables.len();
        let condition = if self.lane_by_lane {
            self.condition(&branch.cond)?
        } else {
            self.mask(&branch.cond, self.real(float))?
        };
        let was_in_branch = std::mem::replace(&mut self.in_branch, true);
        let then = &branch.then_branch;
        let yes = self.rounded(&code::expr(quote!(#then)), float)?;
        self.scope.variables.truncate(outer);
        let no = self.rounded(otherwise, float)?;
        self.in_branch = was_in_branch;
        Ok(if self.lane_by_lane {
            quote!((if #condition { #yes } else { #no }))
        } else {
            vector("select", &[condition, yes, no])
        })
    }

    /// A `match` in a lane-by-lane term.
    pub(super) fn cases(&mut self, cases: &ExprMatch, float: Float) -> Lowered<TokenStream> {
        let (subject, ty) = (self.plain(&cases.expr)?, self.scope.infer(&cases.expr));
        let mut arms = TokenStream::new();
        for arm in &cases.arms {
            let outer = self.scope.variables.len();
            self.declare_plain(&arm.pat, ty.clone());
            let guard = arm.guard.as_ref().map(|(_, guard)| self.condition(guard)).transpose()?;
            let (pattern, guard, body) =
                (&arm.pat, guard.into_iter(), self.rounded(&arm.body, float)?);
            arms.extend(quote!(#pattern #(if #guard)* => #body,));
            self.scope.variables.truncate(outer);
        }
        Ok(quote!((match #subject { #arms })))
    }

    /// A condition in a lane-by-lane term, as a `bool`. It declares the variables of an `if let`.
    fn condition(&mut self, expr: &Expr) -> Lowered<TokenStream> {
        match peel(expr) {
            Expr::Let(test) => {
                let (pattern, subject) = (&test.pat, self.plain(&test.expr)?);
                self.declare_plain(pattern, Ty::Unknown);
                Ok(quote!(let #pattern = #subject))
            }
            Expr::Binary(ExprBinary {
                left,
                op: op @ (BinOp::And(_) | BinOp::Or(_)),
                right,
                ..
            }) => {
                let (left, right) = (self.condition(left)?, self.condition(right)?);
                Ok(if has_word(expr, "let") {
                    quote!(#left #op #right)
                } else {
                    quote!((#left #op #right))
                })
            }
            Expr::Unary(not) if matches!(not.op, UnOp::Not(_)) => {
                self.condition(&not.expr).map(|inner| quote!((!#inner)))
            }
            Expr::Binary(ExprBinary { left, op, right, .. }) if is_comparison(*op) => {
                match self.scope.infer(left).or(self.scope.infer(right)).float() {
                    Some(float) => {
                        let (left, right) =
                            (self.rounded(left, float)?, self.rounded(right, float)?);
                        Ok(quote!(((#left) #op (#right))))
                    }
                    None => self.plain(expr).map(|plain| quote!((#plain))),
                }
            }
            _ => self.plain(expr).map(|plain| quote!((#plain))),
        }
    }

    /// A condition in a vector term, as a mask in lanes of the real type `real`.
    pub(super) fn mask(&mut self, expr: &Expr, real: Float) -> Lowered<TokenStream> {
        let bare = peel_references(expr);
        if !self.uses_element(bare) {
            return Ok(is_set(self.leaf(expr, Leaf::Whole("bool"))?, Float::F32, real));
        }
        match (bare, Method::of(bare)) {
            (Expr::Unary(not), _) if matches!(not.op, UnOp::Not(_)) => {
                self.mask(&not.expr, real).map(|mask| quote!(__reduce::Mask::not(#mask)))
            }
            (Expr::Binary(binary), _) if is_comparison(binary.op) => self.comparison(binary, real),
            (Expr::Binary(binary), _) => {
                let name = match binary.op {
                    BinOp::And(_) | BinOp::BitAnd(_) => quote!(and),
                    BinOp::Or(_) | BinOp::BitOr(_) => quote!(or),
                    _ => return Err(Stop::NotVector),
                };
                let left = self.mask(&binary.left, real)?;
                let was_in_branch = std::mem::replace(&mut self.in_branch, true);
                let right = self.mask(&binary.right, real)?;
                self.in_branch = was_in_branch;
                Ok(quote!(__reduce::Mask::#name(#left, #right)))
            }
            (_, Some(Method { name, operands, .. })) if operands.len() == 1 => {
                let float = self.scope.infer(operands[0]).float().ok_or(Stop::NotVector)?;
                let (x, own) = (self.rounded(operands[0], float)?, self.real(float));
                let infinity = splat(quote!(__reduce::Real::INFINITY), own);
                let mask = match name.as_str() {
                    "is_nan" => vector("nans", &[x]),
                    "is_finite" => vector("lt", &[vector("abs", &[x]), infinity]),
                    "is_infinite" => vector("eq", &[vector("abs", &[x]), infinity]),
                    _ => return Err(Stop::NotVector),
                };
                Ok(resize(mask, own, real))
            }
            _ => {
                let value = self.part(bare)?;
                match value.kind {
                    Kind::Mask(own) => Ok(resize(value.code, own, real)),
                    Kind::Whole => Ok(is_set(value.code, Float::F32, real)),
                    _ => Err(Stop::NotVector),
                }
            }
        }
    }

    fn comparison(&mut self, binary: &ExprBinary, real: Float) -> Lowered<TokenStream> {
        let (left, right) = (&*binary.left, &*binary.right);
        let ty = self.scope.infer(left).or(self.scope.infer(right));
        // Elements of a named type that are compared to no known float are more likely labels.
        if matches!(ty, Ty::Likely(_))
            && [left, right]
                .iter()
                .all(|side| matches!(peel_references(side), Expr::Path(_) | Expr::Field(_)))
        {
            return Err(Stop::NotVector);
        }
        let (a, b, own) = match ty.float() {
            Some(float) => {
                (self.rounded(left, float)?, self.rounded(right, float)?, self.real(float))
            }
            None => {
                // Whole numbers are exact in either type, and convert more cheaply than a mask.
                let (a, b) = (self.whole(left, &ty)?, self.whole(right, &ty)?);
                (convert(a, Float::F32, real), convert(b, Float::F32, real), real)
            }
        };
        let mask = match binary.op {
            BinOp::Lt(_) => vector("lt", &[a, b]),
            BinOp::Le(_) => vector("le", &[a, b]),
            BinOp::Gt(_) => vector("lt", &[b, a]),
            BinOp::Ge(_) => vector("le", &[b, a]),
            BinOp::Eq(_) => vector("eq", &[a, b]),
            _ => vector("ne", &[a, b]),
        };
        Ok(resize(mask, own, real))
    }
}

/// The mask, in lanes of type `to`, of the values that are not zero.
fn is_set(values: TokenStream, from: Float, to: Float) -> TokenStream {
    vector("ne", &[convert(values, from, to), splat(quote!(0.0), to)])
}

fn resize(mask: TokenStream, from: Float, to: Float) -> TokenStream {
    match (from, to) {
        (Float::F32, Float::F64) => quote!(__reduce::Isa::widen_mask(__isa, #mask)),
        (Float::F64, Float::F32) => quote!(__reduce::Isa::narrow_mask(__isa, #mask)),
        _ => mask,
    }
}
