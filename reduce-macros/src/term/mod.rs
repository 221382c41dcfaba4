//! Lowers a term to operations of the runtime's `Vector` trait.
//!
//! A term that is all in the term language becomes vector instructions. Any other runs lane by
//! lane as a whole: the same operations on single floats, around the parts that stay plain Rust.
//! So a call only ever sees real elements, in the branch taken.

mod blocks;
mod conditions;
mod numbers;
mod plain;

use std::collections::{BTreeMap, HashMap};

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use reduce_contract::{Float, Plan, Widen};
use syn::{Expr, Stmt};

pub use plain::platform_call;

use crate::chain::item_name;
use crate::code::{self, blaming};
use crate::scope::{Scope, Variable};
use crate::syntax::{Effects, mentions, mentions_any, peel};
use crate::ty::Ty;

/// A scalar that is computed once, before the pass.
#[derive(Clone)]
pub struct Capture {
    /// The variable that holds it in the term.
    pub name: Ident,
    pub value: Expr,
    pub real: Float,
    /// Whether computing it early, or twice, shows in nothing but a panic.
    pub is_pure: bool,
    pub may_fail: bool,
}

/// A lowered term, over the variables [`item_name`], those of its captures, and `__isa`.
pub struct Term {
    pub code: TokenStream,
    pub captures: Vec<Capture>,
    /// Whether `code` yields the two factors of a product.
    pub factors: bool,
    /// An operation on 16-bit values.
    pub half_arithmetic: Option<TokenStream>,
}

/// Why a term was not lowered.
pub enum Stop {
    /// It has a part outside the term language.
    NotVector,
    Error(syn::Error),
}

type Lowered<T> = Result<T, Stop>;

/// What lowering needs to know besides the term.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub scope: &'a Scope,
    /// The element type of each input.
    pub elements: &'a [Ty],
    pub result: Float,
    pub lane_by_lane: bool,
    /// None on the first look at a term, which finds what its plan depends on.
    pub plan: Option<&'a Plan>,
}

pub fn lower(term: &Expr, setting: Setting<'_>) -> Lowered<Term> {
    let widened = setting.plan.filter(|plan| plan.widen == Widen::Input).map(|plan| plan.acc);
    let mut lowerer = Lowerer {
        scope: setting.scope.clone(),
        bindings: HashMap::new(),
        result: setting.result,
        widened,
        lane_by_lane: setting.lane_by_lane,
        in_branch: false,
        captures: Vec::new(),
        half_arithmetic: None,
        names: 0,
    };
    for (index, element) in setting.elements.iter().enumerate() {
        lowerer.declare_item(item_name(index), element)?;
    }
    let value = lowerer.number(term, setting.result)?;
    let real = lowerer.real(setting.result);
    let is_product = matches!(value.kind, Kind::Factors(_));
    let factors = is_product && setting.plan.is_none_or(|plan| takes_factors(plan, real));
    let code = match setting.plan {
        Some(plan) if !factors => convert(value.rounded(), real, plan.block),
        _ => value.code,
    };
    Ok(Term { code, factors, captures: lowerer.captures, half_arithmetic: lowerer.half_arithmetic })
}

/// Whether a kernel may have a use for an unrounded product.
fn takes_factors(plan: &Plan, real: Float) -> bool {
    use reduce_contract::{Contraction, Operation, Summation};
    plan.operation == Operation::Sum
        && plan.block == real
        && (plan.summation != Summation::Exact || plan.contraction == Contraction::Fma)
}

#[derive(Clone)]
struct Value {
    code: TokenStream,
    kind: Kind,
}

/// What a [`Value`] holds. Floats are named by their written type, which may be narrower than
/// the real type that carries them.
#[derive(Clone, PartialEq)]
enum Kind {
    Float(Float),
    /// The two factors of a product, not yet multiplied.
    Factors(Float),
    /// A small integer or a `bool`, carried as `f32`.
    Whole,
    /// A mask in lanes of this real type.
    Mask(Float),
    Tuple(Vec<Kind>),
    /// Plain Rust, as a part of a tuple in a lane-by-lane term.
    Plain,
}

impl Value {
    /// The value as one vector.
    fn rounded(self) -> TokenStream {
        let code = self.code;
        if let Kind::Factors(_) = self.kind { quote!(__reduce::product(#code)) } else { code }
    }
}

/// The written type of a part that is not lowered.
enum Leaf {
    Float(Float),
    /// The small integer type of this name, or `bool`.
    Whole(&'static str),
}

/// What a variable of the term stands for.
#[derive(Clone)]
enum Binding {
    Lowered(Value),
    /// Plain Rust that depends on an element.
    Plain,
    /// Declared by this statement, which uses no element. Its variables start at this index.
    Free(usize, Box<Stmt>),
}

struct Lowerer {
    scope: Scope,
    /// By index into the scope. Variables from outside the term have none.
    bindings: HashMap<usize, Binding>,
    result: Float,
    /// The type that `widen = "input"` computes in.
    widened: Option<Float>,
    lane_by_lane: bool,
    /// Whether the code being lowered runs for some elements only.
    in_branch: bool,
    captures: Vec<Capture>,
    half_arithmetic: Option<TokenStream>,
    names: usize,
}

impl Lowerer {
    /// The type that carries values written as `float`.
    fn real(&self, float: Float) -> Float {
        if self.widened == Some(Float::F64) { Float::F64 } else { float.widened() }
    }

    fn fresh(&mut self, stem: &str) -> Ident {
        self.names += 1;
        code::numbered(stem, self.names)
    }

    fn declare_item(&mut self, name: Ident, element: &Ty) -> Lowered<()> {
        let binding = match *element {
            _ if self.lane_by_lane => Binding::Plain,
            Ty::SmallInt(_) | Ty::Bool => {
                Binding::Lowered(Value { code: quote!(#name), kind: Kind::Whole })
            }
            _ => {
                let float = loaded_float(element, self.result).ok_or(Stop::NotVector)?;
                let code = convert(quote!(#name), float.widened(), self.real(float));
                Binding::Lowered(Value { code, kind: Kind::Float(float) })
            }
        };
        let ty = match loaded_float(element, self.result) {
            Some(float) if !self.lane_by_lane && *element == Ty::Named => Ty::Likely(float),
            Some(float) if !self.lane_by_lane => Ty::Float(float),
            _ => element.clone(),
        };
        self.bindings.insert(self.scope.variables.len(), binding);
        self.scope.variables.push(Variable { name, ty, mutable: false, frozen: false });
        Ok(())
    }

    fn binding(&self, name: &Ident) -> Option<&Binding> {
        self.bindings.get(&self.scope.position(name)?)
    }

    /// The lowered value of the variable that `expr` is.
    fn variable(&self, expr: &Expr) -> Option<Value> {
        match self.bindings.get(&self.scope.resolve(expr)?)? {
            Binding::Lowered(value) => Some(value.clone()),
            _ => None,
        }
    }

    fn uses_element(&self, syntax: impl ToTokens) -> bool {
        mentions_any(syntax, |name| {
            matches!(self.binding(name), Some(Binding::Lowered(_) | Binding::Plain))
        })
    }

    /// A part that is not lowered: captured if it can be, or else left in place.
    fn leaf(&mut self, expr: &Expr, ty: Leaf) -> Lowered<TokenStream> {
        let is_float = matches!(ty, Leaf::Float(_));
        let (ty, real) = match ty {
            Leaf::Float(float) => (code::float(float), self.real(float)),
            Leaf::Whole(name) => (code::primitive(name), Float::F32),
        };
        let effects = Effects::of(expr);
        // Computing it up front must not run, or fail, where the branch would have skipped it.
        let may_fail = effects.calls || self.scope.may_fail(expr, is_float);
        let must_stay = effects.assigns || effects.exits || (self.in_branch && may_fail);
        if !self.lane_by_lane && (self.uses_element(expr) || must_stay) {
            return Err(Stop::NotVector);
        }
        let plain = self.plain(peel(expr))?;
        let value = if takes_type_from_context(expr) {
            quote!((|| -> #ty { #plain })())
        } else {
            quote_spanned!(blaming(expr)=> __reduce::value::<#ty, _>(&(#plain)))
        };
        let carried = code::float(real);
        let value = if is_float {
            quote!(__reduce::Number::widen::<#carried>(#value))
        } else {
            quote!(__reduce::Element::loaded(#value))
        };
        if self.lane_by_lane {
            return Ok(value);
        }
        let lets = self.free_lets(expr);
        let is_pure =
            effects.is_pure() && lets.iter().all(|stmt| Effects::of_statement(stmt).is_pure());
        let name = self.fresh("capture");
        let value = code::expr(quote!({ #(#lets)* #value }));
        self.captures.push(Capture { name: name.clone(), value, real, is_pure, may_fail });
        Ok(quote!(#name))
    }

    /// The element-free `let`s of the term that `expr` needs, in order.
    fn free_lets(&self, expr: &Expr) -> Vec<Stmt> {
        let mut needed: Vec<_> = mentions(expr).into_iter().map(|mention| mention.name).collect();
        let mut lets = BTreeMap::new();
        for (index, variable) in self.scope.variables.iter().enumerate().rev() {
            if let Some(Binding::Free(first, stmt)) = self.bindings.get(&index)
                && needed.contains(&variable.name)
            {
                needed.extend(mentions(stmt).into_iter().map(|mention| mention.name));
                lets.insert(*first, (**stmt).clone());
            }
        }
        lets.into_values().collect()
    }
}

/// The float type that a vector term reads these elements as. An unwritten one is assumed to be
/// the result type.
pub fn loaded_float(element: &Ty, result: Float) -> Option<Float> {
    match element {
        Ty::Named | Ty::Unknown | Ty::Literal => Some(result),
        element => element.float(),
    }
}

/// Whether `expr` needs to be told its type, and so cannot be a reference to it.
fn takes_type_from_context(expr: &Expr) -> bool {
    let is_open = |name: &Ident| {
        ["into", "try_into", "parse", "default", "sum", "product", "fold"]
            .iter()
            .any(|open| name == open)
    };
    match peel(expr) {
        Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
            takes_type_from_context(&call.receiver)
        }
        Expr::MethodCall(call) => is_open(&call.method),
        Expr::Call(call) => {
            matches!(peel(&call.func), Expr::Path(path) if path.path.segments.last().is_some_and(|last| is_open(&last.ident)))
        }
        other => matches!(other, Expr::Macro(_)),
    }
}

/// A vector of one real type as the other.
fn convert(code: TokenStream, from: Float, to: Float) -> TokenStream {
    match (from, to) {
        (Float::F32, Float::F64) => quote!(__reduce::Isa::widen(__isa, #code)),
        (Float::F64, Float::F32) => quote!(__reduce::Isa::narrow(__isa, #code)),
        _ => code,
    }
}

/// A call of the `Vector` method `name`.
fn vector(name: &str, operands: &[TokenStream]) -> TokenStream {
    let name = quote::format_ident!("{name}");
    quote!(__reduce::Vector::#name(#(#operands),*))
}

/// A scalar of the real type `real` in every lane.
fn splat(scalar: TokenStream, real: Float) -> TokenStream {
    let real = code::float(real);
    quote!(<#real as __reduce::Real>::splat(#scalar, __isa))
}
