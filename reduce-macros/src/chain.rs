//! Reads an iterator chain as its inputs, one term, and an end.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use reduce_contract::Operation;
use syn::{BinOp, Error, Expr, ExprCall, ExprClosure, ExprMethodCall, Lit, Stmt};

use crate::code::{self, numbered};
use crate::scope::Scope;
use crate::syntax::{
    Method, bindings, has_word, mentions, mentions_any, peel, peel_references, qualifier, variable,
};
use crate::ty::Ty;

const MAX_INPUTS: usize = 8;

#[derive(Clone)]
pub struct Input {
    /// The slice, array or `Vec`.
    pub source: Expr,
    /// `iter` or `into_iter`; none for an argument of `zip`.
    pub method: Option<Ident>,
    pub element: Ty,
    /// Whether `source` is known to be a slice, array or `Vec`.
    pub is_slice: bool,
    /// Equal for inputs of one block that are written alike and name the same variables.
    pub key: (String, Vec<usize>),
}

impl Input {
    pub fn iterator(&self) -> TokenStream {
        let source = &self.source;
        match &self.method {
            Some(method) => quote!((#source).#method()),
            None => quote!(::core::iter::IntoIterator::into_iter(#source)),
        }
    }
}

/// The variable that stands for the current item of an input, in a term.
pub fn item_name(input: usize) -> Ident {
    numbered("item", input)
}

pub struct Chain {
    pub inputs: Vec<Input>,
    /// All closures as one expression over [`item_name`]s.
    pub term: Expr,
    pub operation: Operation,
    /// The start value of a `min` or `max`.
    pub start: Option<Expr>,
    /// Paths of `zip` functions, whose imports must not look unused.
    pub zips: Vec<Expr>,
}

/// Whether `call` can end a chain.
pub fn is_end(call: &ExprMethodCall) -> bool {
    let name = call.method.to_string();
    matches!(
        (name.as_str(), call.args.len()),
        ("sum" | "product", 0) | ("fold" | "rfold" | "try_fold", 2) | ("reduce", 1)
    )
}

pub fn is_zip(call: &ExprCall) -> bool {
    let Expr::Path(path) = peel(&call.func) else { return false };
    call.args.len() == 2 && path.path.segments.last().is_some_and(|last| last.ident == "zip")
}

impl Chain {
    pub fn parse(end: &ExprMethodCall, scope: &Scope) -> syn::Result<Self> {
        crate::limits::check_term(end, &end.method)?;
        let mut reader = Reader { scope, inputs: Vec::new(), zips: Vec::new() };
        let item = reader.item(&end.receiver)?;
        if reader.inputs.len() > MAX_INPUTS {
            let message = format!(
                "this chain zips {} inputs, and the limit is {MAX_INPUTS}; keep some of them in a slice of structs",
                reader.inputs.len()
            );
            return Err(Error::new_spanned(&end.method, message));
        }
        let (operation, term) =
            match (end.method.to_string().as_str(), end.args.first(), end.args.last()) {
                ("sum", ..) => (Operation::Sum, item),
                ("product", ..) => (Operation::Product, item),
                ("fold", Some(start), Some(function)) => fold(start, function, item)?,
                (name, ..) => {
                    let message = format!(
                        "`.{name}` would stay serial; end the chain with `.sum()`, `.product()` or \
                     `.fold(f32::NEG_INFINITY, f32::max)`"
                    );
                    return Err(Error::new_spanned(&end.method, message));
                }
            };
        let has_start = matches!(operation, Operation::Min | Operation::Max);
        let start = end.args.first().filter(|_| has_start).cloned();
        Ok(Self {
            inputs: reader.inputs,
            term: code::expr(term),
            operation,
            start,
            zips: reader.zips,
        })
    }
}

struct Reader<'a> {
    scope: &'a Scope,
    inputs: Vec<Input>,
    zips: Vec<Expr>,
}

impl Reader<'_> {
    /// An expression for the item that `iterator` yields.
    fn item(&mut self, iterator: &Expr) -> syn::Result<TokenStream> {
        let call = match peel(iterator) {
            Expr::MethodCall(call) => call,
            Expr::Call(call) if is_zip(call) => {
                self.zips.push((*call.func).clone());
                let (a, b) = (self.zipped(&call.args[0])?, self.zipped(&call.args[1])?);
                return Ok(quote!((#a, #b)));
            }
            Expr::Range(range) => {
                let message = "an index range hides which elements go to which lanes; iterate over the \
                    slices, as in `a.iter().zip(b).map(|(a, b)| a * b)`";
                return Err(Error::new_spanned(range, message));
            }
            other => {
                let message = "a reduction must be one chain that starts at a slice; write it whole, \
                    as in `xs.iter().map(|x| x * x).sum::<f32>()`";
                return Err(Error::new_spanned(other, message));
            }
        };
        let receiver = &*call.receiver;
        match (call.method.to_string().as_str(), call.args.first()) {
            ("iter" | "into_iter", None) if self.is_iterator(receiver) => self.item(receiver),
            ("iter" | "into_iter", None) => Ok(self.input(receiver, Some(call.method.clone()))),
            ("copied", None) => self.item(receiver).map(|item| quote!((*#item))),
            ("cloned", None) => self.item(receiver).map(|item| quote!((*#item).clone())),
            ("map", Some(function)) => self.item(receiver).map(|item| apply(function, item)),
            ("zip", Some(other)) => {
                let (a, b) = (self.item(receiver)?, self.zipped(other)?);
                Ok(quote!((#a, #b)))
            }
            (name, _) => Err(Error::new_spanned(&call.method, adaptor_message(name))),
        }
    }

    fn is_iterator(&self, expr: &Expr) -> bool {
        matches!(self.scope.infer(expr), Ty::Iterator(_))
    }

    fn zipped(&mut self, argument: &Expr) -> syn::Result<TokenStream> {
        if self.is_iterator(argument) {
            self.item(argument)
        } else {
            Ok(self.input(argument, None))
        }
    }

    fn input(&mut self, source: &Expr, method: Option<Ident>) -> TokenStream {
        let ty = self.scope.infer(source);
        let is_slice = matches!(ty, Ty::Slice(_));
        let variables =
            mentions(source).into_iter().filter_map(|mention| self.scope.position(&mention.name));
        let key = (peel_references(source).to_token_stream().to_string(), variables.collect());
        self.inputs.push(Input {
            source: source.clone(),
            method,
            element: ty.item(),
            is_slice,
            key,
        });
        item_name(self.inputs.len() - 1).into_token_stream()
    }
}

fn adaptor_message(name: &str) -> String {
    let fix = match name {
        "filter" | "filter_map" => {
            "keep each element in place, as in `.map(|&x| if x > 0.0 { x } else { 0.0 })`"
        }
        "skip" | "take" | "skip_while" | "take_while" => {
            "reduce a sub-slice, as in `xs[1..n].iter()`"
        }
        "enumerate" => "zip the slices that the index would read, as in `a.iter().zip(b)`",
        "windows" => "zip two sub-slices, as in `xs[1..].iter().zip(&xs[..n - 1])`",
        "rev" => "drop it and state the order in the contract, or reverse a copy first",
        "chain" => "reduce each slice, and add the results",
        "flatten" | "flat_map" => {
            "nest the sums, as in `rows.iter().map(|row| row.iter().sum::<f32>())`"
        }
        _ => "collect the elements into a `Vec` first, and start from its `.iter()`",
    };
    format!(
        "`.{name}` moves elements between lanes, so the contract would not describe the result; {fix}"
    )
}

/// `function(item)`, with a closure opened up so that its body can be lowered.
fn apply(function: &Expr, item: TokenStream) -> TokenStream {
    match peel(function) {
        Expr::Closure(closure) if closure.inputs.len() == 1 => {
            let (pattern, body) = (&closure.inputs[0], &closure.body);
            if has_word(body, "return") {
                quote!(__reduce::apply(#item, #closure))
            } else {
                quote!(({ let #pattern = #item; #body }))
            }
        }
        function @ Expr::Path(_) => quote!(#function(#item)),
        function => quote!((#function)(#item)),
    }
}

/// The operation and term of `.fold(start, function)`.
fn fold(start: &Expr, function: &Expr, item: TokenStream) -> syn::Result<(Operation, TokenStream)> {
    let found = match peel(function) {
        Expr::Path(path) => {
            // A function of the user's own may have one of these names, and another meaning.
            let is_known = qualifier(&path.path).is_some()
                || ["Add", "Mul"].iter().any(|name| has_word(path, name));
            let operation = path
                .path
                .segments
                .last()
                .filter(|_| is_known)
                .and_then(|last| operation(&last.ident.to_string()));
            operation.map(|operation| (operation, item))
        }
        Expr::Closure(closure) => {
            fold_closure(closure).map(|(operation, term)| (operation, apply(&term, item)))
        }
        _ => None,
    };
    let Some((operation, term)) = found else {
        let message = "this fold would stay serial, as it is not one `+`, `*`, `min` or `max` of its \
            running value and a term; write each reduction as its own chain, such as \
            `.map(|x| term).sum::<f32>()`";
        return Err(Error::new_spanned(function, message));
    };
    let message = match operation {
        Operation::Sum if constant(start) != Some(0.0) => {
            "every lane would add this start value; fold from `0.0`, and add it to the result"
        }
        Operation::Product if constant(start) != Some(1.0) => {
            "every lane would multiply by this start value; fold from `1.0`, and multiply the result by it"
        }
        _ => return Ok((operation, term)),
    };
    Err(Error::new_spanned(start, message))
}

fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "add" => Operation::Sum,
        "mul" => Operation::Product,
        "min" => Operation::Min,
        "max" => Operation::Max,
        _ => return None,
    })
}

/// Reads `|running, x| running + term` as an operation and the closure `|x| term`.
fn fold_closure(closure: &ExprClosure) -> Option<(Operation, Expr)> {
    let [running, item] = closure.inputs.iter().collect::<Vec<_>>()[..] else { return None };
    let running = bindings(running).pop()?.ident;
    let (before, last) = match peel(&closure.body) {
        Expr::Block(block) => match block.block.stmts.split_last()? {
            (Stmt::Expr(last, None), before) => (before, peel(last)),
            _ => return None,
        },
        body => (&[][..], body),
    };
    let (operation, a, b) = match (last, Method::of(last)) {
        (Expr::Binary(binary), _) => match binary.op {
            BinOp::Add(_) => (Operation::Sum, &*binary.left, &*binary.right),
            BinOp::Mul(_) => (Operation::Product, &*binary.left, &*binary.right),
            _ => return None,
        },
        (_, Some(method)) if method.operands.len() == 2 => {
            (operation(&method.name)?, method.operands[0], method.operands[1])
        }
        _ => return None,
    };
    let is_running = |operand| variable(operand) == Some(&running);
    let term = if is_running(a) { b } else { Some(a).filter(|_| is_running(b))? };
    let body = quote!({ #(#before)* #term });
    let is_independent =
        !mentions_any(&body, |name| *name == running) && !has_word(&body, "return");
    is_independent.then(|| (operation, code::expr(quote!(|#item| #body))))
}

/// The value of a literal, or of a constant such as `f16::ZERO`.
fn constant(expr: &Expr) -> Option<f64> {
    match peel(expr) {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Float(number) => number.base10_parse().ok(),
            Lit::Int(number) => number.base10_parse().ok(),
            _ => None,
        },
        Expr::Unary(negated) if matches!(negated.op, syn::UnOp::Neg(_)) => {
            constant(&negated.expr).map(|x| -x)
        }
        Expr::Cast(cast) => constant(&cast.expr),
        Expr::Path(path) if qualifier(&path.path).is_some() => {
            match path.path.segments.last()?.ident.to_string().as_str() {
                "ZERO" | "NEG_ZERO" => Some(0.0),
                "ONE" => Some(1.0),
                _ => None,
            }
        }
        _ => None,
    }
}
