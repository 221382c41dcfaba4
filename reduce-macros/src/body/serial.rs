//! Makes sure that no float reduction stays serial in silence.

use proc_macro2::TokenTree;
use quote::{quote, quote_spanned};
use syn::{BinOp, Expr, ExprBinary, Macro};

use super::Walker;
use crate::code::{self, blaming};
use crate::syntax::{flatten, mentions_any, peel};
use crate::ty::Ty;

impl Walker<'_> {
    /// Refuses `expr` if it accumulates a float over a loop. Returns the place that it accumulates
    /// in, if only the compiler can tell whether that is a float.
    pub(super) fn check_accumulation(&mut self, expr: &Expr) -> Option<Expr> {
        let start = self.loop_start?;
        let varies = |expr: &Expr| {
            mentions_any(expr, |name| self.scope.position(name).is_some_and(|at| at >= start))
        };
        let place = match expr {
            Expr::Binary(ExprBinary { left, op: BinOp::AddAssign(_), .. }) => left,
            Expr::Binary(ExprBinary { left, op: BinOp::MulAssign(_), right, .. })
                if varies(right) =>
            {
                left
            }
            Expr::Assign(assign) if varies(&assign.right) => match peel(&assign.right) {
                Expr::Binary(ExprBinary { left, op: BinOp::Add(_), right, .. })
                    if [left, right].iter().any(|side| peel(side) == &*assign.left) =>
                {
                    &assign.left
                }
                _ => return None,
            },
            _ => return None,
        };
        // `out[i] += x` is many sums of one term each, even if `i` is a counter from outside.
        let has_moving_index = matches!(peel(place), Expr::Index(index)
            if mentions_any(&index.index, |name| self.scope.get(name).is_some_and(|v| v.mutable)));
        if varies(place) || has_moving_index {
            return None;
        }
        match self.scope.infer(place) {
            Ty::Float(_) | Ty::Literal => {
                self.reductions += 1;
                let message = "this loop accumulates in an outer float, which would stay serial; write it as \
                    `xs.iter().map(|x| term).sum::<f32>()`, or move the loop to a function without the attribute";
                self.errors.add(expr, message);
                None
            }
            Ty::Unknown | Ty::Likely(_) | Ty::Named => Some((**place).clone()),
            _ => None,
        }
    }

    pub(super) fn refuse_hidden_reduction(&mut self, call: &Macro) {
        self.reductions += 1;
        let message =
            "a reduction inside this macro call would stay serial; give it a `let` before the call";
        self.errors.add(&call.path, message);
    }
}

/// Whether the tokens of a macro call have the end of a chain.
pub fn may_reduce(call: &Macro) -> bool {
    flatten(call.tokens.clone()).windows(3).any(|tokens| match tokens {
        [TokenTree::Punct(dot), TokenTree::Ident(name), next] if dot.as_char() == '.' => {
            let is_call = matches!(next, TokenTree::Group(_)) || next.to_string() == ":";
            is_call && ["sum", "product", "fold"].iter().any(|end| name == end)
        }
        _ => false,
    })
}

/// `reduction`, which does not compile if it yields a float.
pub fn no_float(reduction: &Expr) -> Expr {
    let span = if let Expr::MethodCall(end) = reduction {
        blaming(&end.method)
    } else {
        blaming(reduction)
    };
    code::expr(quote_spanned!(span=> __reduce::Probe(#reduction).no_float()))
}

/// `update`, which does not compile if `place` is a float.
pub fn no_accumulator(place: &Expr, update: &Expr) -> Expr {
    let check = quote_spanned!(blaming(place)=> __reduce::Probe(&#place).no_accumulator());
    code::expr(quote!({ #update; if false { #check; } }))
}
