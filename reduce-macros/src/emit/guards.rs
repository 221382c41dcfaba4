//! Puts the plan's assumptions to the compiler.

use proc_macro2::TokenStream;
use reduce_contract::Float;
use syn::Expr;

use super::Emitter;
use super::code::{self, ask, type_of};
use crate::ir::{Kind, NodeId, Op, Spelling, possible};
use crate::plan::captures::Guard;
use crate::plan::cases::Planned;

impl Emitter<'_> {
    pub(super) fn guard(&self, guard: &Guard) -> TokenStream {
        let type_at = |node| type_of(self.node(node));
        match *guard {
            Guard::Operand(node, ref ty) => {
                let ty = code::primitive(ty);
                ask(type_at(node), quote!(is::<#ty, 1>))
            }
            // An index is copied, as it may be a packed field or a `static mut`.
            Guard::Primitive(node) if self.body.is_in_index(node) => {
                let value = self.node(node);
                ask(type_of(quote!({ #value })), quote!(is_primitive))
            }
            Guard::Primitive(node) => ask(type_at(node), quote!(is_primitive)),
            Guard::Slice(node) => ask(type_at(node), quote!(is_slice)),
            Guard::OwnFields(node) => {
                let stars = vec![quote!(*); self.body[node].ty.references()];
                let base = self.stand_in(node).unwrap_or_else(|| self.node(node));
                ask(type_of(quote!(#(#stars)* (#base))), quote!(has_own_fields))
            }
            Guard::Inherent(op, float) => is_inherent(op, float),
            Guard::Function(node, float) => self.is_known_function(node, float),
            Guard::Target(node, float) => {
                let Some(Expr::Cast(cast)) = self.body[node].expr else {
                    return quote!(__reduce::No);
                };
                let (target, float) = (&cast.ty, code::float(float));
                ask(quote!(__reduce::PhantomData::<fn(&#target)>), quote!(is::<#float, 0>))
            }
            Guard::Ordered(..) => quote!(__reduce::Maybe(true)),
        }
    }

    /// The `place` within a value of its parameter's type, which borrows nothing from the user's code.
    pub(super) fn stand_in(&self, place: NodeId) -> Option<TokenStream> {
        let (root, ty) = (self.body[place].first, self.body.root_type(place)?);
        Some(self.substituting(root, quote!(__reduce::never::<#ty>())).node(place))
    }

    /// The guards that the updates of `planned`, on values of the type `ty`, are a float's own.
    pub(super) fn update_guards(
        &self,
        planned: &Planned<'_>,
        ty: &TokenStream,
    ) -> Vec<TokenStream> {
        let guard = |&joint: &NodeId| {
            let Kind::Operation(op, spelling, _) = self.body[joint].kind else { return None };
            Some(match spelling {
                Spelling::Method => {
                    let floats = possible(planned.reduction.ty.float()).into_iter();
                    let borrowed = floats.filter(|_| self.body.has_borrowed_receiver(joint));
                    let inherent = borrowed.map(|float| is_inherent(op, float));
                    code::nest(inherent.chain([ask(ty, quote!(is_primitive))]))
                }
                Spelling::Path(Some(float)) => self.is_known_function(joint, float),
                Spelling::Path(None) => self.is_known_pair(joint, op, ty),
                Spelling::Operator | Spelling::Math => return None,
            })
        };
        planned.reduction.updates.iter().flat_map(|own| &own.joints).filter_map(guard).collect()
    }

    /// Whether the path of the operation `node` is the function that it seems to be, on `float`.
    fn is_known_function(&self, node: NodeId, float: Float) -> TokenStream {
        let (path, float) = (self.body.callee(node), code::float(float));
        let ty = quote!(__reduce::PhantomData::<fn(&#float)>);
        match self.body[node].kind {
            Kind::Operation(op, Spelling::Math, _) => {
                let path = ask(quote!((#ty, #path)), quote!(on_floats));
                is_same(&path, quote!(__reduce::math::#op::<#float>))
            }
            Kind::Operation(op, Spelling::Path(None), _) => self.is_known_pair(node, op, &ty),
            Kind::Operation(op, ..) => is_same(&quote!(#path), quote!(<#float>::#op)),
            _ => quote!(__reduce::No),
        }
    }

    /// Whether the path of `node`, on two values of the type `ty`, is the operation `op`.
    fn is_known_pair(&self, node: NodeId, op: Op, ty: &TokenStream) -> TokenStream {
        let path = self.body.callee(node);
        let function = ask(quote!((#ty, #path)), quote!(on_pairs));
        let is = |known| is_same(&function, known);
        match op {
            Op::Add => quote!(__reduce::Probe(#ty).is_addition(#function)),
            Op::Mul => quote!(__reduce::Probe(#ty).is_multiplication(#function)),
            _ => {
                let narrow = is(quote!(<::core::primitive::f32>::#op));
                let wide = is(quote!(<::core::primitive::f64>::#op));
                quote!(__reduce::Or(#narrow, #wide))
            }
        }
    }
}

fn is_same(function: &TokenStream, known: TokenStream) -> TokenStream {
    ask(quote!((#function, #known)), quote!(is_same_function))
}

/// Whether the method `op` on a reference to `float` is the float's own.
pub fn is_inherent(op: Op, float: Float) -> TokenStream {
    let float = code::key(float);
    let argument = if op == Op::Powi { quote!(0) } else { quote!(__reduce::never::<#float>()) };
    let arguments = std::iter::repeat_n(argument, op.arity() - 1);
    let result = type_of(quote!({ __reduce::never::<&#float>() }.#op(#(#arguments),*)));
    ask(quote!({ use __reduce::Unclaimed as _; #result }), quote!(is_inherent))
}
