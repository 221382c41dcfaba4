//! Puts the plan's assumptions to the compiler.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use reduce_contract::Float;
use syn::Expr;

use super::Emitter;
use super::code::{self, type_of};
use crate::ir::{Kind, NodeId, Op, Spelling, Ty};
use crate::plan::captures::Guard;
use crate::plan::cases::Planned;

impl Emitter<'_> {
    pub(super) fn guard(&self, guard: &Guard) -> TokenStream {
        let ask = |value: TokenStream, question: TokenStream| {
            let ty = type_of(value);
            quote!(__reduce::Probe(#ty).#question())
        };
        match *guard {
            Guard::Operand(node, ref ty) => {
                let ty = code::primitive(ty);
                ask(self.node(node), quote!(is::<#ty, 1>))
            }
            Guard::Primitive(node) => ask(self.node(node), quote!(is_primitive)),
            Guard::Slice(node) => ask(self.node(node), quote!(is_slice)),
            Guard::OwnFields(node) => {
                let (mut ty, mut stars, base) = (&self.body[node].ty, quote!(), self.node(node));
                while let Ty::Ref(inner) | Ty::Mut(inner) = ty {
                    ty = inner;
                    stars.extend(quote!(*));
                }
                ask(quote!(#stars (#base)), quote!(has_own_fields))
            }
            Guard::Inherent(op, float) => is_inherent(op, float),
            Guard::Function(node, float) => self.is_known_function(node, float),
            Guard::Target(node, float) => {
                let Some(Expr::Cast(cast)) = self.body[node].expr else {
                    return quote!(__reduce::No);
                };
                let (target, float) = (&cast.ty, code::float(float));
                quote!(__reduce::Probe(__reduce::PhantomData::<fn(&#target)>).is::<#float, 0>())
            }
            Guard::Ordered(..) => quote!(__reduce::Maybe(true)),
        }
    }

    /// The guards that the methods and paths which combine two values of the type `ty` are a float's own.
    pub(super) fn are_own_operations(
        &self,
        planned: &Planned<'_>,
        ty: &TokenStream,
    ) -> Vec<TokenStream> {
        let guard = |&joint: &NodeId| match self.body[joint].kind {
            Kind::Operation(_, Spelling::Method, _) => {
                Some(quote!(__reduce::Probe(#ty).is_primitive()))
            }
            Kind::Operation(_, Spelling::Path(Some(float)), _) => {
                Some(self.is_known_function(joint, float))
            }
            Kind::Operation(op, Spelling::Path(None), _) => Some(self.is_known_pair(joint, op, ty)),
            _ => None,
        };
        planned.reduction.updates.iter().flat_map(|own| &own.joints).filter_map(guard).collect()
    }

    /// The path of the call `node`.
    pub(super) fn function(&self, node: NodeId) -> Option<&Expr> {
        if let Some(Expr::Call(call)) = self.body[node].expr { Some(&call.func) } else { None }
    }

    /// Whether the path of the operation `node` is the function that it seems to be, on `float`.
    fn is_known_function(&self, node: NodeId, float: Float) -> TokenStream {
        let Kind::Operation(op, spelling, _) = self.body[node].kind else {
            return quote!(__reduce::No);
        };
        let (path, name, float) =
            (self.function(node), format_ident!("{}", op.name()), code::float(float));
        match spelling {
            Spelling::Math => {
                let path = quote!(__reduce::on_floats(<#float as __reduce::Real>::ZERO, #path));
                is_same(&path, quote!(__reduce::math::#name::<#float>))
            }
            Spelling::Path(None) => {
                self.is_known_pair(node, op, &quote!(__reduce::PhantomData::<fn(&#float)>))
            }
            _ => is_same(&quote!(#path), quote!(<#float>::#name)),
        }
    }

    /// Whether the path of `node`, on two values of the type `ty`, is the operation `op`.
    fn is_known_pair(&self, node: NodeId, op: Op, ty: &TokenStream) -> TokenStream {
        let (path, name) = (self.function(node), format_ident!("{}", op.name()));
        let is = |known| is_same(&quote!(__reduce::on_pairs(#ty, #path)), known);
        match op {
            Op::Add => is(quote!(__reduce::on_pairs(#ty, ::core::ops::Add::add))),
            Op::Mul => is(quote!(__reduce::on_pairs(#ty, ::core::ops::Mul::mul))),
            _ => {
                let narrow = is(quote!(<::core::primitive::f32>::#name));
                let wide = is(quote!(<::core::primitive::f64>::#name));
                quote!(__reduce::Or(#narrow, #wide))
            }
        }
    }
}

fn is_same(function: &TokenStream, known: TokenStream) -> TokenStream {
    quote!(__reduce::Probe((#function, #known)).is_same_function())
}

/// Whether the method `op` on a reference to `float` is the float's own.
pub fn is_inherent(op: Op, float: Float) -> TokenStream {
    let (name, float) = (format_ident!("{}", op.name()), code::float(float));
    let argument = if op == Op::Powi { quote!(0) } else { quote!(__reduce::never::<#float>()) };
    let arguments = std::iter::repeat_n(argument, op.arity() - 1);
    let result = type_of(quote!({ __reduce::never::<&#float>() }.#name(#(#arguments),*)));
    quote!(__reduce::Probe({ use __reduce::Unclaimed as _; #result }).is_inherent())
}
