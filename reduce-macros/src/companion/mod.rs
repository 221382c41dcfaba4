//! Emits the type beside a free function, with `on`, `par`, `each` and `stream`.
//!
//! The body moves into one hidden function that is generic over where its passes run. All calls
//! are generic or `#[inline]`, so one that is not used costs no code.

mod batch;
mod parameters;
mod replay;
mod stream;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use reduce_contract::Contract;
use syn::{AttrStyle, Attribute, Generics, ItemFn, ReturnType, Signature, Visibility, parse_quote};

use crate::body::Body;
use crate::options::Options;
use crate::syntax::has_word;
use crate::{code, function};
use parameters::Parameter;

/// The function's name with the macro's span, so that no lint asks for camel case.
pub fn named_like(function: &Ident) -> Ident {
    let mut name = function.clone();
    name.set_span(code::blaming(function));
    name
}

/// The function's visibility with the macro's span. An item takes its span from its first token,
/// and inside `macro_rules!` the user's would have each unused call reported as dead code.
fn visible_like(function: &Visibility) -> Visibility {
    let mut vis = function.clone();
    match &mut vis {
        Visibility::Public(token) => token.span = Span::call_site(),
        Visibility::Restricted(restricted) => restricted.pub_token.span = Span::call_site(),
        Visibility::Inherited => {}
    }
    vis
}

/// What the calls of a companion are made from.
struct Function<'a> {
    name: &'a Ident,
    vis: Visibility,
    generics: &'a Generics,
    parameters: Vec<Parameter>,
    /// The return type.
    output: TokenStream,
    /// The lint levels of the function, for each copy of its body.
    lints: Vec<Attribute>,
    /// A use of the function, which is no dead code if only its companion is called.
    mention: Option<TokenStream>,
    /// None if the function has errors. Its calls then exist, and nothing can run them.
    body: Option<&'a Body>,
}

pub fn expand(
    item: ItemFn,
    name: &Ident,
    contract: &Contract,
    body: &Body,
    options: &Options,
) -> TokenStream {
    let function = Function::new(&item, name, Some(body));
    let constant = code::from_contract(|path| contract.to_rust(path));
    let companion = function.emit(&item, &function::prelude(body, options), &constant);

    let call = function.call(quote!(__reduce::Best));
    let (runtime, parameters) =
        (&options.runtime, function.parameters.iter().map(Parameter::declaration));
    let mut plain = item.clone();
    plain.sig.inputs = parse_quote!(#(#parameters),*);
    plain.attrs.iter_mut().for_each(expect_as_allow);
    let plain = function::with_body(plain, quote!(use #runtime::expansion as __reduce; #call));
    quote!(#plain #companion)
}

/// The companion of a function with errors, so that its callers see no follow-on errors.
pub fn stub(item: &ItemFn, name: &Ident, options: &Options) -> TokenStream {
    let runtime = &options.runtime;
    let constant =
        code::from_contract(|path| Contract::from_keys(reduce_contract::Keys::NONE).to_rust(path));
    let prelude = quote!(use #runtime::expansion as __reduce; use __reduce::Fallback as _;);
    Function::new(item, name, None).emit(item, &prelude, &constant)
}

/// An expectation would go unmet in all but one of the functions that now share the code.
fn expect_as_allow(attr: &mut Attribute) {
    if let syn::Meta::List(list) = &mut attr.meta
        && list.path.is_ident("expect")
    {
        list.path = Ident::new("allow", Span::call_site()).into();
    }
}

impl<'a> Function<'a> {
    fn new(item: &'a ItemFn, name: &'a Ident, body: Option<&'a Body>) -> Self {
        let is_lint = |attr: &&Attribute| {
            ["allow", "expect", "warn", "deny", "forbid"]
                .iter()
                .any(|level| attr.path().is_ident(level))
        };
        let mut lints: Vec<_> = item.attrs.iter().filter(is_lint).cloned().collect();
        for lint in &mut lints {
            lint.style = AttrStyle::Outer;
            expect_as_allow(lint);
        }
        // The calls have one parameter more than the function.
        if item.sig.inputs.len() == 7 {
            lints.push(parse_quote!(#[allow(clippy::too_many_arguments)]));
        }
        let output = match &item.sig.output {
            ReturnType::Default => quote!(()),
            ReturnType::Type(_, ty) => ty.to_token_stream(),
        };
        let parameters = parameters::of(&item.sig);
        let Signature { ident, generics, inputs, .. } = &item.sig;
        let is_concrete = generics.params.is_empty() && !has_word(inputs, "impl");
        let is_deprecated = item.attrs.iter().any(|attr| attr.path().is_ident("deprecated"));
        let mention = (is_concrete && !is_deprecated).then(|| quote!(let _ = #ident;));
        Self {
            name,
            vis: visible_like(&item.vis),
            generics,
            parameters,
            output,
            lints,
            mention,
            body,
        }
    }

    fn emit(&self, item: &ItemFn, prelude: &TokenStream, contract: &TokenStream) -> TokenStream {
        let Self { name, vis, generics, output, lints, .. } = self;
        let kept =
            |path: &'static str| item.attrs.iter().filter(move |attr| attr.path().is_ident(path));
        let (conditions, track_caller): (Vec<_>, Vec<_>) =
            (kept("cfg").collect(), kept("track_caller").collect());
        let hidden = item.attrs.iter().filter(|attr| attr.meta == parse_quote!(doc(hidden)));
        let doc = format!(
            " Other ways to call the function `{}`, each with the bits of the plain call.",
            item.sig.ident
        );

        let (own_parameters, bounds) = (&item.sig.inputs, &generics.where_clause);
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::declaration).collect();
        let body = self.or_stub(|body| {
            let stmts = body.staged.in_place();
            let mention = &self.mention;
            quote!(#mention { #(#stmts)* })
        });
        let own_parameters =
            if self.body.is_some() { quote!(#own_parameters) } else { quote!(#(#parameters),*) };
        let on = self.call(quote!(__reduce::On(__backend)));
        let (par, batch, (stream, streamed)) = (self.par(), self.batch(), self.stream());
        quote! {
            #(#conditions)*
            #(#hidden)*
            #[doc = #doc]
            #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug)]
            #vis enum #name {}

            #(#conditions)*
            #(#lints)*
            const _: () = {
                #prelude

                impl #name {
                    /// The contract, which prints as the text inside the attribute.
                    #vis const CONTRACT: __reduce::Contract = #contract;

                    #[inline]
                    #(#track_caller)*
                    fn __body #generics(__executor: impl __reduce::Executor, #own_parameters) -> #output #bounds {
                        #body
                    }

                    /// Runs on the given backend.
                    #[inline]
                    #(#track_caller)*
                    #vis fn on #generics(__backend: __reduce::Backend, #(#parameters),*) -> #output #bounds {
                        #on
                    }

                    #par
                    #batch
                    #stream
                }

                #streamed
            };
        }
    }

    /// The code that `write` makes of the body, if that has no errors.
    fn or_stub(&self, write: impl FnOnce(&Body) -> TokenStream) -> TokenStream {
        let names = self.parameters.iter().map(|parameter| &parameter.name);
        self.body.map_or_else(|| quote!(#(let _ = #names;)* ::core::unreachable!()), write)
    }

    /// `::<T, N>`, for calling a hidden function that has the same generics.
    fn turbofish(&self) -> TokenStream {
        let names = self.generics.params.iter().filter_map(|parameter| match parameter {
            syn::GenericParam::Type(parameter) => Some(&parameter.ident),
            syn::GenericParam::Const(parameter) => Some(&parameter.ident),
            syn::GenericParam::Lifetime(_) => None,
        });
        quote!(::<#(#names),*>)
    }

    /// A call of the body with the function's own parameters.
    fn call(&self, executor: TokenStream) -> TokenStream {
        let (name, turbofish) = (self.name, self.turbofish());
        let arguments = self.parameters.iter().map(|parameter| &parameter.name);
        quote!(#name::__body #turbofish(#executor, #(#arguments),*))
    }

    /// The function's `where` clause with more bounds.
    fn bounds(&self, more: TokenStream) -> TokenStream {
        let own = self.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        quote!(where #(#own,)* #more)
    }

    /// A bound that never holds. It is checked at each call and not here, as it has a lifetime.
    fn ruled_out(&self, reason: &str) -> TokenStream {
        let (name, reason) = (self.name, format_ident!("{reason}"));
        quote!(for<'__call> #name: __reduce::ruled_out::#reason,)
    }

    fn par(&self) -> TokenStream {
        let Self { vis, generics, output, .. } = self;
        let is_serial =
            self.body.is_some_and(|body| body.plans().any(|plan| plan.check_par().is_err()));
        let reason = is_serial.then(|| self.ruled_out("IndependentParts"));
        let hidden = is_serial.then(|| quote!(#[doc(hidden)]));
        let bounds =
            self.bounds(quote!(for<'__call> __reduce::Pool: __reduce::ruled_out::Rayon, #reason));
        let parameters = self.parameters.iter().map(Parameter::declaration);
        let call = self.call(quote!(__reduce::Pool(__reduce::Backend::best())));
        quote! {
            /// Runs on the current thread pool. Needs the feature `rayon`.
            #hidden
            #[inline]
            #vis fn par #generics(#(#parameters),*) -> #output #bounds {
                #call
            }
        }
    }
}
