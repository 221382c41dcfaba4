//! What is put around the user's expressions: portable maths, spies, warnings and deferrals.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote_spanned};
use reduce_contract::Float;
use syn::{Ident, Pat, Stmt};

use super::code::{self, ask, blaming, numbered};
use super::guards::is_inherent;
use super::{Emitter, steps};
use crate::ir::{Kind, NodeId, Op, Spelling, Term, Ty, Variable, VariableId, Warning, When};
use crate::plan::route::Route;
use crate::plan::shadows::{Shadow, Wrapper};
use crate::plan::stages::Lack;
use crate::plan::steps::{Spy, Target};
use crate::syntax::has_word;

impl Emitter<'_> {
    /// The operation `node`, with the bits of the vector route if it turns out to be a float's.
    pub(super) fn portable(&self, node: NodeId) -> Option<TokenStream> {
        let Kind::Operation(op, spelling, ref operands) = self.body[node].kind else { return None };
        let spies =
            self.wrappers(node).filter_map(Wrapper::spy).filter(|spy| spy.target != Target::Value);
        let spies: Vec<_> = spies.collect();
        let is_portable = op.is_portable(Float::F32) && self.layout.is_in_term(node);
        match spelling {
            _ if (spies.is_empty() && !is_portable) || self.body[operands[0]].ty.is_integer() => {
                None
            }
            Spelling::Method => {
                let receiver = self.portable_receiver(op, operands[0], &spies);
                Some(self.substituting(operands[0], receiver).written(node))
            }
            Spelling::Path(Some(float)) if op.is_portable(float) => {
                let (path, float) = (self.body.callee(node), code::float(float));
                let names: Vec<_> = (1..operands.len()).map(|at| numbered("operand", at)).collect();
                let call = quote!(__reduce::Portable(__operand0).#op(#(#names),*));
                let portable = quote!(portable_function(|__operand0: #float, #(#names),*| #call));
                let arguments = operands.iter().map(|&operand| self.node(operand));
                Some(quote!(__reduce::Probe((#path, <#float>::#op)).#portable(#(#arguments),*)))
            }
            _ => None,
        }
    }

    /// The receiver `node` of the method `op`. If it is a float, it gets the portable version.
    fn portable_receiver(&self, op: Op, node: NodeId, spies: &[Spy]) -> TokenStream {
        let (receiver, value) = (&self.body[node], self.node(node));
        let may_be_half = receiver.ty.is_half() || receiver.ty.is_open();
        let choices = [Float::F32, Float::F64, Float::F16, Float::Bf16].map(|float| {
            if float.is_half() && !(may_be_half && op.is_portable(float)) {
                quote!(__reduce::No)
            } else if receiver.is_value() {
                quote!(__reduce::Yes)
            } else {
                is_inherent(op, float)
            }
        });
        let see = |receiver, spy: &Spy| match spy.target {
            Target::Argument => quote!(#spy.see_argument(#receiver)),
            _ => quote!(#spy.see_receiver(#receiver)),
        };
        let seen = |portable| spies.iter().fold(portable, see);
        if self.is_taken(node) {
            let portable = seen(quote!(__reduce::Probe(#value).portable((#(#choices),*))));
            return quote!((#portable));
        }
        let mutability = self.local(node).filter(|own| own.has_mut).map(|_| quote!(mut));
        let place =
            seen(quote!(__reduce::Probe(&#mutability (#value)).portable_place((#(#choices),*))));
        quote!((*#place))
    }

    /// The variable that `node` is, if its own loop or closure declares that.
    fn local(&self, node: NodeId) -> Option<&Variable<'_>> {
        self.body.variable(node).filter(|own| own.context.frame == self.body[node].context.frame)
    }

    /// Whether generated code takes the operand `node` by value. A method may only borrow its
    /// receiver, so that stays in its place unless it is a number, or a local's only use.
    pub(super) fn is_taken(&self, node: NodeId) -> bool {
        let (body, own) = (self.body, &self.body[node]);
        let is_receiver = body.parent_kind(node).and_then(Kind::receiver) == Some(node);
        let is_last = self.local(node).is_some_and(|local| !local.is_mutable)
            && body.nodes.iter().filter(|other| other.kind == own.kind).count() == 1;
        let can_take = (is_last || own.ty.is_primitive()) && !matches!(own.ty, Ty::Mut(_));
        !is_receiver || !own.is_place() || can_take
    }

    fn wrappers(&self, node: NodeId) -> impl Iterator<Item = &Wrapper> {
        let routes = self.layout.routes.iter().filter(|route| !self.spyless.contains(&route.index));
        let all = routes.flat_map(|route| &route.shadows.wrappers);
        all.filter(move |(own, _)| *own == node).map(|(_, wrapper)| wrapper)
    }

    /// `value` in the place of `node`, under that node's spies and shadows.
    pub(super) fn wrapped(&self, node: NodeId, value: TokenStream) -> TokenStream {
        let code = self.wrappers(node).fold(value, |value, wrapper| self.wrap(wrapper, value));
        // `-x` passes the type that is expected of it on to `x`. A spy would insist on that.
        let is_negated = matches!(self.body.parent_kind(node), Some(Kind::Operation(Op::Neg, ..)));
        if is_negated && self.wrappers(node).next().is_some() { quote!((#code,).0) } else { code }
    }

    fn wrap(&self, wrapper: &Wrapper, value: TokenStream) -> TokenStream {
        let evaluated = |shadow: &Shadow, convert: TokenStream| {
            let (steps, output) = (self.shadow_steps(shadow), steps::name(shadow.output.value));
            quote!((|| { #steps __reduce::Some(#convert(#output)) })())
        };
        let wide = quote!(__reduce::Number::widen::<::core::primitive::f64>);
        match wrapper {
            // `portable` puts a receiver's spy within the call.
            Wrapper::Spy(spy) if spy.target != Target::Value => value,
            Wrapper::Spy(spy) => quote!(#spy.see(#value)),
            Wrapper::PlaceSpy(spy) => quote!((*#spy.see(&(#value)))),
            Wrapper::LazySpy(spy) => quote!(__reduce::Probe(#value).note_if_lazy(#spy)),
            Wrapper::Reached(spy) => {
                quote!({ #spy.see(()); __reduce::changed(#value, |_| { #spy.see(0.0); }) })
            }
            Wrapper::BranchesSpy(spy) => quote!(#spy.see_branches(#value)),
            Wrapper::Branch(spy, shadow) => {
                let shadow = evaluated(shadow, wide);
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

    /// The closure that gives `term` its shadow.
    pub(super) fn shadow(&self, route: &Route<'_>, term: Term) -> TokenStream {
        let Some(shadow) = route.shadows.terms.get(&term.node) else {
            return quote!(|_| __reduce::None);
        };
        let (steps, value) = (self.shadow_steps(shadow), steps::name(shadow.output.value));
        let wide = quote!(__reduce::Number::widen);
        let term = if shadow.is_wide {
            quote!(__reduce::Term::new(#wide(#value)))
        } else {
            quote!(__term)
        };
        let term = match shadow.output.factors.map(|factors| factors.map(steps::name)) {
            Some([a, b]) if shadow.is_pending => {
                quote!(__reduce::Term::pending(#wide(#a), #wide(#b)))
            }
            Some([a, b]) => quote!(#term.with_factors(#wide(#a), #wide(#b))),
            None => term,
        };
        quote!(|__term: __reduce::Term| { #steps __reduce::Some(#term) })
    }

    /// `value`, with the warnings that depend on its type, or on that of what it assigns to.
    pub(super) fn warned(&self, node: NodeId, value: TokenStream) -> TokenStream {
        let warnings =
            self.layout.warnings.iter().filter(|own| own.node == node && self.has_warnings);
        warnings.fold(value, |value, Warning { when, underlined, message, .. }| {
            let question = match when {
                When::Always | When::NoComplexSums => return value,
                When::Float => quote!(is_float),
                When::FloatArray => quote!(is_float_array),
                When::NoInteger => quote!(is_no_integer),
                When::NoPrimitive => quote!(is_no_primitive),
            };
            if let Kind::Assign(target, ..) = self.body[node].kind {
                // A packed field has no reference.
                let target = self.node(target);
                let ty = quote!(__reduce::type_at(&raw const #target));
                let ty = quote!((if false { #ty } else { __reduce::PhantomData }));
                let warning = warning(underlined, message, &ask(ty, question));
                return quote!(__reduce::first(#value, #warning));
            }
            let answer = ask(quote!(__reduce::type_of(&*__value)), question);
            let warning = warning(underlined, message, &answer);
            // A closure is checked last, when the context has had its say in the value's type.
            quote!(__reduce::changed(#value, |__value| #warning))
        })
    }

    /// The warnings that depend on no type, and the checks of the macro's view of each name.
    pub(super) fn notices(&self) -> TokenStream {
        let warnings =
            self.layout.warnings.iter().filter(|own| !own.when.is_by_type()).map(|own| {
                let answer =
                    if own.when == When::Always { quote!(Yes) } else { quote!(NO_COMPLEX_SUMS) };
                warning(own.underlined, &own.message, &quote!(__reduce::#answer))
            });
        let variables = &self.body.variables;
        let check = |(name, chosen, namesakes): &(&Ident, VariableId, Vec<VariableId>)| {
            // What looks like a variable in a pattern may be a constant.
            let may_be_constant = name.to_string().starts_with(char::is_uppercase)
                && namesakes.iter().any(|&id| variables[id].ty == Ty::Unknown);
            let ids = namesakes.iter().rev();
            let names: Vec<_> = ids.clone().map(|&id| variables[id].name).collect();
            // Each namesake is declared with a type of its own, which the name must then have.
            let check = quote!({
                #(let #names = [(); #ids]; let _ = #names;)*
                let _: [(); #chosen] = #name;
            });
            (!may_be_constant && !self.layout.routes.is_empty()).then_some(check)
        };
        warnings.chain(self.body.namesakes.iter().filter_map(check)).collect()
    }

    /// `value`, unless a stream lacks what it needs.
    pub(super) fn deferred(&self, node: NodeId, lack: Lack, value: TokenStream) -> TokenStream {
        let runs =
            if lack == Lack::Len { quote!(__len != 0) } else { quote!(__reduce::runs(false)) };
        match self.body[node].context.statement.map(|at| self.body.statements[at].stmt) {
            // Clippy would object to a `let` of `()`.
            Some(Stmt::Local(own)) if matches!(own.pat, Pat::Wild(_)) => {
                quote!(#runs && { let _ = #value; true })
            }
            Some(Stmt::Local(_)) => {
                let value = code::as_value(value);
                quote!(if #runs { #value } else { ::core::default::Default::default() })
            }
            _ => quote!(if #runs { let _ = #value; }),
        }
    }
}

impl ToTokens for Spy {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let stem = match self.target {
            Target::Value => "spy",
            Target::Receiver => "receiver_spy",
            Target::Argument => "argument_spy",
        };
        numbered(&format!("{stem}{}x", self.reduction), self.node).to_tokens(tokens);
    }
}

/// Declares the spies of `route`.
pub fn spies(route: &Route<'_>) -> TokenStream {
    let names: BTreeSet<_> = route.shadows.wrappers.iter().filter_map(|own| own.1.spy()).collect();
    let Route { body, site, .. } = route;
    let has_macro = || body.kinds(body.code(site.node)).any(|kind| *kind == Kind::Macro);
    let may_await = || has_word(body[site.node].expr, "await") || (body.may_await && has_macro());
    let spy = if !names.is_empty() && may_await() { quote!(SyncSpy) } else { quote!(Spy) };
    quote!(#(let #names = &<__reduce::#spy as ::core::default::Default>::default();)*)
}

/// Stable Rust has no warnings for macros, so this calls a deprecated method if `answer` is `Yes`.
pub fn warning(underlined: &dyn ToTokens, message: &str, answer: &TokenStream) -> TokenStream {
    let message = format!("{message}, or mark the statement `#[reduction(skip)]`");
    let call = quote_spanned!(blaming(underlined)=> __answer.as_written());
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
