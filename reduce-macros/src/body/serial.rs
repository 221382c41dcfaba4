//! Makes sure that no float reduction stays serial in silence.

use proc_macro2::{Delimiter, TokenTree};
use quote::{quote, quote_spanned};
use syn::{BinOp, Expr, ExprBinary, ExprCall, ExprMethodCall, Macro};

use super::Walker;
use crate::code::{self, blaming};
use crate::syntax::{flatten, has_word, mentions_any, peel, qualifier};
use crate::ty::Ty;

impl Walker<'_> {
    /// Refuses `expr` if it accumulates a float over a loop. Returns the place that it accumulates
    /// in, if only the compiler can tell whether that is a float.
    pub(super) fn check_accumulation(&mut self, expr: &Expr) -> Option<Expr> {
        let start = self.loop_start?;
        let varies = |expr: &Expr| {
            mentions_any(expr, |name| self.scope.position(name).is_some_and(|at| at >= start))
        };
        // An update by something that does not come from data, as in Newton's method, is no reduction.
        let is_data = |expr: &Expr| {
            let is_indexed = flatten(quote!(#expr))
                .iter()
                .any(|t| matches!(t, TokenTree::Group(g) if g.delimiter() == Delimiter::Bracket));
            is_indexed || (self.loop_has_item && varies(expr))
        };
        let place = match expr {
            Expr::Binary(ExprBinary { left, op: BinOp::AddAssign(_), .. }) => left,
            Expr::Binary(ExprBinary {
                left,
                op: BinOp::SubAssign(_) | BinOp::MulAssign(_),
                right,
                ..
            }) if is_data(right) => left,
            Expr::Assign(assign)
                if is_data(&assign.right) && accumulates(&assign.right, &assign.left) =>
            {
                &assign.left
            }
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

    pub(super) fn refuse_end_as_function(&mut self, call: &ExprCall) {
        self.reductions += 1;
        self.errors.add(
            &call.func,
            "this reduction would stay serial; end its chain with a method, as in `.sum::<f32>()`",
        );
    }

    pub(super) fn refuse_hidden_reduction(&mut self, call: &Macro) {
        self.reductions += 1;
        let message =
            "a reduction inside this macro call would stay serial; give it a `let` before the call";
        self.errors.add(&call.path, message);
    }
}

/// Whether `value` is `place` with something added to it, or multiplied into it.
fn accumulates(value: &Expr, place: &Expr) -> bool {
    fn is_summand(value: &Expr, place: &Expr) -> bool {
        match peel(value) {
            Expr::Binary(ExprBinary { left, op: BinOp::Add(_), right, .. }) => {
                is_summand(left, place) || is_summand(right, place)
            }
            Expr::Binary(ExprBinary { left, op: BinOp::Sub(_), .. }) => is_summand(left, place),
            Expr::MethodCall(call) if call.method == "mul_add" => {
                call.args.last().is_some_and(|addend| is_summand(addend, place))
            }
            value => value == place,
        }
    }
    let is_factor = matches!(peel(value), Expr::Binary(ExprBinary { left, op: BinOp::Mul(_), right, .. })
        if [left, right].iter().any(|side| peel(side) == place));
    is_factor || is_summand(value, place)
}

/// Whether `call` is `Iterator::sum::<f32>(..)` or `f32::sum(..)`.
pub fn is_end_as_function(call: &ExprCall) -> bool {
    let has_any = |words: [&str; 2]| words.iter().any(|word| has_word(&call.func, word));
    matches!(&*call.func, Expr::Path(path) if path.path.segments.len() > 1
        && (qualifier(&path.path).is_some() || has_any(["Iterator", "Sum"])))
        && has_any(["sum", "product"])
        && has_any(["f32", "f64"])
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

/// Makes `end` fail to compile if its receiver is an iterator.
pub fn no_iterator(end: &mut ExprMethodCall) {
    let receiver = &end.receiver;
    *end.receiver =
        code::expr(quote_spanned!(blaming(&end.method)=> __reduce::Probe(#receiver).no_iterator()));
}

/// `update`, which does not compile if `place` is a float.
pub fn no_accumulator(place: &Expr, update: &Expr) -> Expr {
    let check = quote_spanned!(blaming(place)=> __reduce::Probe(&#place).no_accumulator());
    code::expr(quote!({ #update; if false { #check; } }))
}
