//! Puts the plan's assumptions to the compiler.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use reduce_contract::Float;
use syn::Expr;

use super::Emitter;
use super::code::{self, type_of};
use crate::ir::{Kind, NodeId, Op, Spelling, Ty};
use crate::plan::captures::Guard;

impl Emitter<'_> {
    pub(super) fn guard(&self, guard: &Guard) -> TokenStream {
        let probe = |node: NodeId| {
            let ty = type_of(self.node(node));
            quote!(__reduce::Probe(#ty))
        };
        match *guard {
            Guard::Operand(node, ref ty) => {
                let (probe, ty) = (probe(node), code::primitive(ty));
                quote!(#probe.is::<#ty, 1>())
            }
            Guard::Primitive(node) => {
                probe(node).into_iter().chain(quote!(.is_primitive())).collect()
            }
            Guard::Slice(node) => probe(node).into_iter().chain(quote!(.is_slice())).collect(),
            Guard::OwnFields(node) => {
                let references = std::iter::successors(Some(&self.body[node].ty), |ty| match ty {
                    Ty::Ref(inner) | Ty::Mut(inner) => Some(inner),
                    _ => None,
                });
                let (stars, base) = (references.skip(1).map(|_| quote!(*)), self.node(node));
                let ty = type_of(quote!(#(#stars)* (#base)));
                quote!(__reduce::Probe(#ty).has_own_fields())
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

    /// The path of the call `node`.
    pub(super) fn function(&self, node: NodeId) -> Option<&Expr> {
        if let Some(Expr::Call(call)) = self.body[node].expr { Some(&call.func) } else { None }
    }

    /// Whether the path of the operation `node` is the function that it seems to be, on `float`.
    pub(super) fn is_known_function(&self, node: NodeId, float: Float) -> TokenStream {
        let Kind::Operation(op, spelling, _) = self.body[node].kind else {
            return quote!(__reduce::No);
        };
        let (path, name, float) =
            (self.function(node), format_ident!("{}", op.name()), code::float(float));
        let pair = match spelling {
            Spelling::Math => {
                quote!(__reduce::on_floats(<#float as __reduce::Real>::ZERO, #path), __reduce::math::#name::<#float>)
            }
            Spelling::Path(None) => {
                return self.is_known_pair(node, &quote!(__reduce::PhantomData::<fn(&#float)>));
            }
            _ => quote!(#path, <#float>::#name),
        };
        quote!(__reduce::Probe((#pair)).is_same_function())
    }

    /// Whether the path of `node`, on two values of the type `ty`, is the operation that it seems to be.
    pub(super) fn is_known_pair(&self, node: NodeId, ty: &TokenStream) -> TokenStream {
        let Kind::Operation(op, ..) = self.body[node].kind else { return quote!(__reduce::No) };
        let (path, name) = (self.function(node), format_ident!("{}", op.name()));
        let is = |known: TokenStream| quote!(__reduce::Probe((__reduce::on_pairs(#ty, #path), #known)).is_same_function());
        match op {
            Op::Add => is(quote!(__reduce::on_pairs(#ty, ::core::ops::Add::add))),
            Op::Mul => is(quote!(__reduce::on_pairs(#ty, ::core::ops::Mul::mul))),
            _ => {
                let [narrow, wide] = [Float::F32, Float::F64]
                    .map(code::float)
                    .map(|float| is(quote!(<#float>::#name)));
                quote!(__reduce::Or(#narrow, #wide))
            }
        }
    }
}

/// Whether the method `op` on a reference to `float` is the float's own.
pub fn is_inherent(op: Op, float: Float) -> TokenStream {
    let (name, float) = (format_ident!("{}", op.name()), code::float(float));
    let count = Op::method(&op.name()).map_or(0, |(_, operands)| operands - 1);
    let argument = if op == Op::Powi { quote!(0) } else { quote!(__reduce::never::<#float>()) };
    let arguments = std::iter::repeat_n(argument, count);
    let result = type_of(quote!({ __reduce::never::<&#float>() }.#name(#(#arguments),*)));
    quote!(__reduce::Probe({ use __reduce::Unclaimed as _; #result }).is_inherent())
}
