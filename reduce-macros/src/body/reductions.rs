//! Turns one chain into a reduction: its type, its plan, and its lowered term.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use reduce_contract::{Cause, Float, Plan};
use syn::{Expr, ExprMethodCall};

use super::{Borrowed, Walker};
use crate::chain::{Chain, item_name};
use crate::code::{self, numbered};
use crate::pass::{Reduction, Term, extreme_type};
use crate::scope::{Scope, Variable};
use crate::syntax::{Effects, flatten, has_word, mentions_any, peel, peel_references};
use crate::term::{self, Setting, Stop, loaded_float};
use crate::ty::Ty;

pub enum Outcome {
    Replaced(Expr),
    /// It reduces no floats.
    Left,
    /// It is left as it is, but the compiler must confirm that it reduces no floats.
    UnknownType,
    /// It yields a float, so the compiler must confirm that its receiver is no iterator.
    UnknownReceiver,
}

impl Walker<'_> {
    /// Looks at a call that can end a chain.
    pub(super) fn reduction(&mut self, end: &ExprMethodCall, expected: Ty) -> Outcome {
        let item = match self.scope.infer(&end.receiver) {
            Ty::Iterator(item) => *item,
            _ if end.turbofish.is_some() => Ty::Unknown,
            // Perhaps some other type's method of the same name, such as ndarray's `sum`.
            receiver => {
                let is_float =
                    end.args.first().map_or(expected, |start| self.scope.infer(start)).has_float();
                let can_move = receiver == Ty::Generic
                    || matches!(peel(&end.receiver), Expr::Call(_) | Expr::MethodCall(_));
                return if is_float && can_move { Outcome::UnknownReceiver } else { Outcome::Left };
            }
        };
        let inferred = self.scope.infer(&Expr::MethodCall(end.clone()));
        let ty = match inferred {
            _ if end.method == "reduce" => item,
            // A sum of aliases, or of `Result`s, has the type that its context asks for.
            Ty::Named if end.turbofish.is_none() && expected != Ty::Unknown => expected,
            _ if end.turbofish.is_none() && expected == Ty::Named => Ty::Named,
            inferred => inferred.or(expected),
        };
        let is_fold = end.args.len() == 2;
        let problem = match ty {
            Ty::Float(float) | Ty::Likely(float) => return self.float_reduction(end, float),
            Ty::Generic => {
                "a reduction cannot be generic over its float type yet; write one function for \
                `f32` and one for `f64`, with `macro_rules!` if they are alike"
            }
            Ty::Literal if is_fold => {
                "the type of this fold is not written; give the start value a suffix, as in `0.0f32`"
            }
            Ty::Literal | Ty::Unknown if end.args.is_empty() => {
                "the type of this reduction is not written; name it, as in `.sum::<f32>()`"
            }
            Ty::Tuple(_) | Ty::Slice(_) if is_fold && ty.has_float() && adds(end) => {
                "this fold of several floats would stay serial; write each as \
                its own chain, and they will share one pass"
            }
            Ty::Named if ["f32", "f64"].iter().any(|float| has_word(&end.turbofish, float)) => {
                "a reduction into an `Option` or `Result` would stay serial; check the elements first, and reduce them as floats"
            }
            Ty::Named | Ty::Unknown => return Outcome::UnknownType,
            _ => return Outcome::Left,
        };
        self.reductions += 1;
        self.errors.add(&end.method, problem);
        Outcome::Left
    }

    fn float_reduction(&mut self, end: &ExprMethodCall, float: Float) -> Outcome {
        let (place, result) = (self.reductions, numbered("result", self.reductions));
        self.reductions += 1;
        self.outside_terms += usize::from(self.term_depth == 0);
        let lowered = Chain::parse(end, &self.scope)
            .and_then(|chain| Ok((self.lower(&chain, end, float)?, chain)));
        let (plan, lowered, mut chain) = match lowered {
            Ok((Some((plan, lowered)), chain)) => (plan, lowered, chain),
            Ok((None, _)) => return Outcome::Replaced(Expr::MethodCall(end.clone())),
            Err(error) => {
                self.errors.push(error);
                return Outcome::Replaced(Expr::MethodCall(end.clone()));
            }
        };

        for input in &mut chain.inputs {
            if self.term_depth > 0 || self.scope.resolve(peel_references(&input.source)).is_none() {
                self.maybe(&mut input.source, Ty::Unknown);
            }
        }
        self.term_depth += 1;
        let factors = lowered.term.factors;
        let term = if lowered.lane_by_lane {
            self.lane_by_lane(&chain, lowered.term.code)
        } else {
            self.vector(lowered.term)
        };
        self.term_depth -= 1;

        let reduction =
            Reduction { place, result: result.clone(), plan, inputs: chain.inputs, factors, term };
        let mut value = match &mut self.pending {
            Some(pending) => {
                pending.push(reduction);
                quote!(#result)
            }
            None => self.add_pass(vec![reduction]).run(),
        };
        if let Some(mut start) = chain.start {
            self.expr(&mut start, Ty::Float(float));
            let extreme = extreme_type(&plan);
            value = quote!(__reduce::starting_at::<#extreme, _>(#start, #value));
        }
        for zip in chain.zips {
            value = quote!(__reduce::keep_import(#zip([(); 0], [(); 0]), #value));
        }
        Outcome::Replaced(code::expr(value))
    }

    /// The plan and the term. None if the contract has errors, which are then reported.
    fn lower(
        &mut self,
        chain: &Chain,
        end: &ExprMethodCall,
        result: Float,
    ) -> syn::Result<Option<(Plan, Lowered)>> {
        let elements: Vec<_> = chain.inputs.iter().map(|input| input.element.clone()).collect();
        let scope = self.scope.clone();
        let vector =
            Setting { scope: &scope, elements: &elements, result, lane_by_lane: false, plan: None };
        let first_look = lower_somehow(&chain.term, vector)?;

        let platform = term::platform_call(&chain.term, &with_items(&scope, chain));
        let element = if first_look.lane_by_lane {
            elements[0].float()
        } else {
            loaded_float(&elements[0], result)
        };
        let reduction = reduce_contract::Reduction {
            operation: chain.operation,
            element,
            term: result,
            product: first_look.term.factors,
            half_arithmetic: first_look.term.half_arithmetic.is_some(),
            platform_function: platform.as_ref().map(|(name, _)| *name),
        };
        match self.options.contract.map(|contract| contract.plan(&reduction)) {
            Some(Ok(plan)) => Ok(Some((
                plan,
                lower_somehow(&chain.term, Setting { plan: Some(&plan), ..vector })?,
            ))),
            Some(Err(conflicts)) => {
                for conflict in conflicts {
                    let in_body = match conflict.cause() {
                        Some(Cause::PlatformFunction) => {
                            platform.as_ref().map(|(_, name)| name.to_token_stream())
                        }
                        Some(Cause::HalfArithmetic) => first_look.term.half_arithmetic.clone(),
                        _ => conflict.keys().is_empty().then(|| end.method.to_token_stream()),
                    };
                    self.options.report(&conflict, in_body, self.errors);
                }
                Ok(None)
            }
            None => Ok(None),
        }
    }

    fn vector(&mut self, mut term: term::Term) -> Term {
        term.captures.iter_mut().for_each(|capture| self.maybe(&mut capture.value, Ty::Unknown));
        Term::Vector { code: term.code, captures: term.captures }
    }

    /// The compiler cannot say early enough whether a closure is `Sync`, but it can for a tuple of
    /// references. So the term takes what it uses as such a tuple, where that is possible.
    fn lane_by_lane(&mut self, chain: &Chain, code: TokenStream) -> Term {
        let mut code = code::expr(code);
        let scope = &self.scope;
        let in_macro = Effects::of(&chain.term)
            .macros
            .iter()
            .any(|call| mentions_any(call, |name| scope.get(name).is_some()));
        let uses_closure =
            mentions_any(&chain.term, |name| scope.get(name).is_some_and(|v| v.ty == Ty::Closure));
        let by_reference = self.threads && !in_macro && !uses_closure;
        if by_reference {
            self.borrowed.push(Borrowed { outside: self.scope.variables.len(), names: Vec::new() });
        }
        self.scoped(true, |this| {
            this.scope = with_items(&this.scope, chain);
            this.maybe(&mut code, Ty::Unknown);
        });
        let names =
            if by_reference { self.borrowed.pop().map(|borrowed| borrowed.names) } else { None };
        let with_place = |name| {
            let mut place = code::expr(quote!(#name));
            self.borrow(&mut place);
            (name, place)
        };
        Term::LaneByLane {
            code,
            borrowed: names.map(|names| names.into_iter().map(with_place).collect()),
        }
    }
}

/// Whether a fold adds anything, unlike one that finds the place of a maximum.
fn adds(end: &ExprMethodCall) -> bool {
    flatten(end.args.to_token_stream())
        .iter()
        .any(|token| ["+", "mul_add"].contains(&token.to_string().as_str()))
}

struct Lowered {
    term: term::Term,
    lane_by_lane: bool,
}

/// Lowers to vector instructions if that is possible, and else lane by lane.
fn lower_somehow(expr: &Expr, setting: Setting<'_>) -> syn::Result<Lowered> {
    for lane_by_lane in [false, true] {
        match term::lower(expr, Setting { lane_by_lane, ..setting }) {
            Ok(term) => return Ok(Lowered { term, lane_by_lane }),
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::NotVector) => {}
        }
    }
    Err(syn::Error::new_spanned(expr, "this term does not yield a float on every path"))
}

fn with_items(scope: &Scope, chain: &Chain) -> Scope {
    let mut scope = scope.clone();
    let item = |(index, input): (usize, &crate::chain::Input)| Variable {
        name: item_name(index),
        ty: input.element.clone(),
        mutable: false,
        frozen: false,
    };
    scope.variables.extend(chain.inputs.iter().enumerate().map(item));
    scope
}
