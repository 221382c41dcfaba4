//! What is put around the user's expressions: portable maths, spies, warnings and deferrals.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use reduce_contract::Float;
use syn::{Expr, Stmt};

use super::code::{self, blaming, numbered};
use super::guards::is_inherent;
use super::{Emitter, steps};
use crate::ir::{Kind, NodeId, Spelling, Ty, Warning, When};
use crate::plan::shadows::{Shadow, Wrapper};
use crate::plan::stages::Lack;

impl Emitter<'_> {
    /// The operation `node`, with the bits of the vector route if it turns out to be a float's.
    pub(super) fn portable(&self, node: NodeId, wrappers: &[&Wrapper]) -> Option<TokenStream> {
        let Kind::Operation(op, spelling, operands) = &self.body[node].kind else { return None };
        let has_spy = wrappers.iter().any(|wrapper| matches!(wrapper, Wrapper::ReceiverSpy));
        let in_term = self.layout.routes.iter().any(|route| route.terms.code.contains(&node));
        let receiver = &self.body[operands[0]];
        if !(has_spy || (in_term && op.has_portable_version())) || receiver.ty.is_integer() {
            return None;
        }
        let (name, value) = (format_ident!("{}", op.name()), self.node(operands[0]));
        let is_value = matches!(receiver.ty, Ty::Float(_) | Ty::Likely(_))
            || matches!(receiver.kind, Kind::Operation(..) | Kind::Convert(_));
        let inherent = [Float::F32, Float::F64]
            .map(|float| if is_value { quote!(__reduce::Yes) } else { is_inherent(*op, float) });
        let is_place = matches!(
            receiver.kind,
            Kind::Variable(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_)
        ) && !receiver.ty.is_primitive();
        let variable = if let Kind::Variable(id) = receiver.kind {
            Some(&self.body.variables[id])
        } else {
            None
        };
        // A variable of this closure is moved, as a method by value needs.
        let is_local = variable.is_some_and(|own| {
            !own.is_mutable
                && own.context.frame == receiver.context.frame
                && !matches!(own.ty, Ty::Mut(_))
        }) && self
            .body
            .uses(0..self.body.nodes.len())
            .filter(|&(_, used)| Kind::Variable(used) == receiver.kind)
            .count()
            == 1;
        let mutability = variable
            .is_some_and(|own| own.is_mutable && own.context.frame == receiver.context.frame)
            .then(|| quote!(mut));

        match (*spelling, self.body[node].expr?) {
            (Spelling::Method, Expr::MethodCall(_)) => {
                let (star, mut portable) = if is_place && !is_local {
                    (
                        Some(quote!(*)),
                        quote!(__reduce::Probe(&#mutability (#value)).portable_place(#(#inherent),*)),
                    )
                } else {
                    (None, quote!(__reduce::Probe(#value).portable(#(#inherent),*)))
                };
                if has_spy {
                    let spy = numbered("spy", node);
                    portable = quote!(#spy.see_receiver(#portable));
                }
                Some(self.substituting(operands[0], quote!((#star #portable))).written(node))
            }
            (Spelling::Path(Some(float)), Expr::Call(call)) if !float.is_half() => {
                let (path, float) = (&call.func, code::float(float));
                let parameters: Vec<_> =
                    (0..operands.len()).map(|index| numbered("operand", index)).collect();
                let (first, others, arguments) = (
                    &parameters[0],
                    &parameters[1..],
                    operands[1..].iter().map(|&operand| self.node(operand)),
                );
                let portable = quote!(|#first: #float, #(#others),*| __reduce::Portable(#first).#name(#(#others),*));
                Some(
                    quote!(__reduce::Probe((#path, <#float>::#name)).portable_function(#portable)(#value, #(#arguments),*)),
                )
            }
            _ => None,
        }
    }

    pub(super) fn wrapped(
        &self,
        node: NodeId,
        wrapper: &Wrapper,
        value: TokenStream,
    ) -> TokenStream {
        let spy = numbered("spy", node);
        let evaluated = |shadow: &Shadow, convert: TokenStream| {
            let (steps, output) = (self.shadow_steps(shadow), steps::name(shadow.output.value));
            quote!((|| { #steps __reduce::Some(#convert(#output)) })())
        };
        let wide = quote!(__reduce::Number::widen::<::core::primitive::f64>);
        match wrapper {
            Wrapper::Spy => quote!(#spy.see(#value)),
            Wrapper::PlaceSpy => quote!((*#spy.see(&(#value)))),
            Wrapper::ReceiverSpy => value,
            Wrapper::LazySpy => quote!(__reduce::Probe(#value).note_if_lazy(#spy)),
            Wrapper::Reached(closure) => {
                let spy = numbered("spy", *closure);
                quote!({ #spy.see(()); __reduce::changed(#value, |_| { #spy.see(0.0); }) })
            }
            Wrapper::BranchesSpy => quote!(#spy.see_branches(#value)),
            Wrapper::Branch(branches, shadow) => {
                let (spy, shadow) = (numbered("spy", *branches), evaluated(shadow, wide));
                quote!(#spy.see_branch(#value, #shadow))
            }
            Wrapper::Narrowed(shadow) => {
                let shadow = evaluated(shadow, wide);
                quote!(__reduce::narrowed(#value, #shadow))
            }
            Wrapper::Decided(shadow) => {
                let shadow = evaluated(shadow, quote!());
                quote!(__reduce::decided(#value, #shadow))
            }
        }
    }

    fn shadow_steps(&self, shadow: &Shadow) -> TokenStream {
        let steps = steps::print(self.body, &shadow.steps, |input| numbered("vector", input));
        quote!(let __isa = __reduce::Scalar; #steps)
    }

    /// The closure that gives a term its shadow.
    pub(super) fn shadow(&self, shadow: Option<&Shadow>) -> TokenStream {
        let Some(shadow) = shadow else { return quote!(|_| __reduce::None) };
        let wide = |step| {
            let step = steps::name(step);
            quote!(__reduce::Number::widen(#step))
        };
        let (steps, value) = (self.shadow_steps(shadow), wide(shadow.output.value));
        let term =
            if shadow.is_wide { quote!(__reduce::Term::new(#value)) } else { quote!(__term) };
        let factors = shadow
            .output
            .factors
            .map(|factors| factors.map(wide))
            .map(|[a, b]| quote!(.with_factors(#a, #b)));
        quote!(|__term: __reduce::Term| { #steps __reduce::Some(#term #factors) })
    }

    /// `value`, with the warnings that depend on its type.
    pub(super) fn warned(&self, node: NodeId, value: TokenStream) -> TokenStream {
        let is_own = |warning: &&Warning<'_>| {
            warning.node == node && warning.when != When::Always && self.has_warnings
        };
        self.layout.warnings.iter().filter(is_own).fold(value, |value, own| {
            let question = match own.when {
                When::NoInteger => quote!(is_no_integer),
                When::NoPrimitive => quote!(is_no_primitive),
                _ => quote!(is_float),
            };
            let warning =
                warning(own, quote!(__reduce::Probe(__reduce::type_of(&__value)).#question()));
            quote!((match #value { __value => { #warning __value } }))
        })
    }

    /// The warnings that depend on no type, and the checks of the macro's view of each name.
    pub(super) fn notices(&self) -> TokenStream {
        let warnings = self
            .layout
            .warnings
            .iter()
            .filter(|own| own.when == When::Always)
            .map(|own| warning(own, quote!(__reduce::Yes)));
        let check = |(node, name, namesakes): &(NodeId, &syn::Ident, Vec<usize>)| {
            let Kind::Variable(chosen) = self.body[*node].kind else { return None };
            // What looks like a variable in a pattern may be a constant.
            let is_variable = |&id: &usize| {
                self.body.variables[id].ty != Ty::Unknown
                    || !name.to_string().starts_with(char::is_uppercase)
            };
            let (ids, names): (Vec<_>, Vec<_>) =
                namesakes.iter().rev().map(|&id| (id, self.body.variables[id].name)).unzip();
            ids.iter().all(is_variable).then(|| quote!({ #(let #names = [(); #ids]; let _ = #names;)* let _: [(); #chosen] = #name; }))
        };
        let checks =
            self.body.namesakes.iter().filter(|_| !self.layout.routes.is_empty()).filter_map(check);
        warnings.chain(checks).collect()
    }

    /// `value`, unless a stream lacks what it needs.
    pub(super) fn deferred(&self, node: NodeId, lack: Lack, value: TokenStream) -> TokenStream {
        let runs =
            if lack == Lack::Len { quote!(__len != 0) } else { quote!(__reduce::runs(false)) };
        match self.body[node].context.statement.map(|at| self.body.statements[at].stmt) {
            Some(Stmt::Local(_)) => {
                quote!(if #runs { #value } else { ::core::default::Default::default() })
            }
            _ => quote!(if #runs { let _ = #value; }),
        }
    }
}

/// Declares `spies`.
pub fn spies(spies: &BTreeSet<NodeId>) -> TokenStream {
    let names = spies.iter().map(|&node| numbered("spy", node));
    quote!(#(let #names = &<__reduce::Spy as ::core::default::Default>::default();)*)
}

/// Stable Rust has no warnings for macros, so this calls a deprecated method if `answer` is `Yes`.
pub fn warning(warning: &Warning<'_>, answer: TokenStream) -> TokenStream {
    let message = &warning.message;
    let call = quote_spanned!(blaming(warning.underlined)=> __answer.as_written());
    quote! {{
        let __answer = #answer;
        {
            trait Reduction {
                #[deprecated(note = #message)]
                fn as_written(&self) {}
            }
            impl Reduction for __reduce::Yes {}
            #call;
        }
    }}
}
