//! Prints steps as calls of the runtime's `Vector` trait, on the instruction set `__isa`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident};
use reduce_contract::Float;

use super::code::{self, numbered};
use crate::ir::{Body, Op};
use crate::plan::steps::{Step, StepId};

pub fn name(step: StepId) -> Ident {
    numbered("step", step)
}

/// A `let` for each step. `element` names the vector of an input.
pub fn print(body: &Body<'_>, steps: &[Step], element: impl Fn(usize) -> Ident) -> TokenStream {
    let splat = |scalar: TokenStream, real: Float| {
        let real = code::float(real);
        quote!(<#real as __reduce::Real>::splat(#scalar, __isa))
    };
    let value = |step: &Step| match *step {
        Step::Element(input) => element(input).into_token_stream(),
        Step::Capture(index) => numbered("capture", index).into_token_stream(),
        Step::Spy(spy, real) => {
            let real = code::float(real);
            quote!(#spy.get::<#real>()?)
        }
        Step::Literal(node, float) => splat(body[node].expr.to_token_stream(), float),
        Step::Constant(value, real) => splat(quote!(::core::convert::From::from(#value)), real),
        Step::Apply(op, ref operands) => apply(op, operands),
        Step::Powi(base, 2) => apply(Op::Mul, &[base, base]),
        Step::Powi(base, power) => {
            let base = name(base);
            quote!(__reduce::powi(#base, #power))
        }
        Step::Cast(step, to) => cast(step, if to == Float::F64 { "widen" } else { "narrow" }),
        Step::CastMask(step, to) => {
            cast(step, if to == Float::F64 { "widen_mask" } else { "narrow_mask" })
        }
        Step::Select(operands) => {
            let operands = operands.map(name);
            quote!(__reduce::Vector::select(#(#operands),*))
        }
    };
    let (names, values) = ((0..steps.len()).map(name), steps.iter().map(value));
    quote!(#(let #names = #values;)*)
}

pub fn cast(step: StepId, function: &str) -> TokenStream {
    let (step, function) = (name(step), format_ident!("{function}"));
    quote!(__reduce::Isa::#function(__isa, #step))
}

fn apply(op: Op, operands: &[StepId]) -> TokenStream {
    let path = match op {
        Op::Gt => return apply(Op::Lt, &[operands[1], operands[0]]),
        Op::Ge => return apply(Op::Le, &[operands[1], operands[0]]),
        Op::IsNan => quote!(Vector::nans),
        Op::And | Op::Or | Op::Not => quote!(Mask::#op),
        // These are made of other operations, once for all backends.
        Op::Exp | Op::Ln | Op::Clamp | Op::Recip | Op::Round | Op::Signum => quote!(#op),
        Op::Copysign | Op::ToDegrees | Op::ToRadians | Op::IsFinite | Op::IsInfinite => quote!(#op),
        _ => quote!(Vector::#op),
    };
    let operands = operands.iter().map(|&operand| name(operand));
    quote!(__reduce::#path(#(#operands),*))
}
