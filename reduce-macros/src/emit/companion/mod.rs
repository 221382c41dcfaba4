//! Emits the type beside a free function, with `on`, `par`, `each`, `stream` and `gpu`.
//!
//! The body moves into one hidden function that is generic over where its passes run. All calls
//! are generic or `#[inline]`, so one that is not used costs no code.

mod batch;
mod copies;
mod device;
mod parameters;
mod stream;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use reduce_contract::Contract;
use syn::{
    AttrStyle, Attribute, Block, Generics, ItemFn, ReturnType, Signature, Visibility, parse_quote,
};

use super::{Emitter, Mode, code};
use crate::plan::stages::Simple;
use crate::prepare::has_word;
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
    block: &'a Block,
    /// None if the function has errors. Its calls then exist, and nothing can run them.
    emitter: Option<&'a Emitter<'a>>,
    simple: Option<Simple<'a, 'a>>,
}

/// The function `item`, whose body `emitter` writes, and its companion.
pub fn expand<'a>(
    item: &'a ItemFn,
    docs: Vec<Attribute>,
    name: &'a Ident,
    contract: &Contract,
    emitter: &'a Emitter<'a>,
) -> TokenStream {
    let function = Function::new(item, name, Some(emitter));
    let constant = code::from_contract(|path| contract.to_rust(path));
    let companion = function.emit(item, &emitter.prelude(), &constant);

    let call = function.call(quote!(__reduce::Best));
    let (runtime, parameters) =
        (&emitter.options.runtime, function.parameters.iter().map(Parameter::declaration));
    let mut plain = item.clone();
    plain.sig.inputs = parse_quote!(#(#parameters),*);
    plain.attrs.iter_mut().for_each(expect_as_allow);
    plain.attrs.extend(docs);
    let plain = code::with_body(plain, quote!(use #runtime::expansion as __reduce; #call));
    quote!(#plain #companion)
}

/// The companion of a function with errors, so that its callers see no follow-on errors.
pub fn stub(item: &ItemFn, name: &Ident, prelude: &TokenStream) -> TokenStream {
    let constant =
        code::from_contract(|path| Contract::from_keys(reduce_contract::Keys::NONE).to_rust(path));
    Function::new(item, name, None).emit(item, prelude, &constant)
}

/// The type and const parameters.
fn generic_names(generics: &Generics) -> Vec<&Ident> {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        syn::GenericParam::Type(parameter) => Some(&parameter.ident),
        syn::GenericParam::Const(parameter) => Some(&parameter.ident),
        syn::GenericParam::Lifetime(_) => None,
    });
    names.collect()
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
    fn new(item: &'a ItemFn, name: &'a Ident, emitter: Option<&'a Emitter<'a>>) -> Self {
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
        let can_be_named = !has_word(inputs, "impl");
        let is_deprecated = item.attrs.iter().any(|attr| attr.path().is_ident("deprecated"));
        let names = generic_names(generics);
        let mention =
            (can_be_named && !is_deprecated).then(|| quote!(let _ = #ident::<#(#names),*>;));
        let slices =
            (0..parameters.len()).filter(|&index| parameters[index].slice.is_some()).collect();
        let simple =
            emitter.and_then(|emitter| Simple::of(emitter.body, &emitter.layout.routes, slices));
        Self {
            name,
            vis: visible_like(&item.vis),
            generics,
            parameters,
            output,
            lints,
            mention,
            block: &item.block,
            emitter,
            simple,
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
        let (side_by_side, streaming) = (self.side_by_side(), self.streaming());
        let (body, own_parameters) = match self.emitter {
            Some(emitter) => {
                let may_finish = side_by_side.is_some() || streaming.is_ok();
                let emitter = Emitter { mode: Mode::Body { may_finish }, ..emitter.clone() };
                let (mention, block) = (&self.mention, emitter.block(self.block));
                let measured = may_finish.then(|| self.measured(&quote!(__caller)));
                (quote!(#mention #measured #block), quote!(#own_parameters))
            }
            None => {
                let names = self.parameters.iter().map(|parameter| &parameter.name);
                (quote!(#(let _ = #names;)* ::core::unreachable!()), quote!(#(#parameters),*))
            }
        };
        let mut with_caller = (*generics).clone();
        with_caller.params.push(
            parse_quote!(__Caller: __reduce::Caller + ::core::marker::Send + ::core::marker::Sync),
        );
        let backend = code::public("backend");
        let on = self.call(quote!(__reduce::On(#backend)));
        let (par, batch, (stream, streamed)) =
            (self.par(), self.batch(side_by_side), self.stream(streaming));
        let device = cfg!(feature = "gpu").then(|| self.device());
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
                    fn body #with_caller(__caller: __Caller, #own_parameters) -> #output #bounds {
                        #body
                    }

                    /// Runs on the given backend.
                    #[inline]
                    #(#track_caller)*
                    #vis fn on #generics(#backend: __reduce::Backend, #(#parameters),*) -> #output #bounds {
                        #on
                    }

                    #par
                    #batch
                    #stream
                    #device
                }

                #streamed
            };
        }
    }

    /// A call of the body with these arguments.
    fn call_with(
        &self,
        caller: TokenStream,
        arguments: impl Iterator<Item = TokenStream>,
    ) -> TokenStream {
        let (name, generics) = (self.name, generic_names(self.generics));
        quote!(#name::body::<#(#generics,)* _>(#caller, #(#arguments),*))
    }

    /// A call of the body with the function's own parameters.
    fn call(&self, caller: TokenStream) -> TokenStream {
        self.call_with(
            caller,
            self.parameters.iter().map(|parameter| parameter.name.to_token_stream()),
        )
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
        let routes = || self.emitter.iter().flat_map(|emitter| &emitter.layout.routes);
        let is_serial =
            routes().flat_map(|route| route.plans()).any(|plan| plan.check_par().is_err());
        let has_state = routes().any(|route| {
            !route.site.is_loop() && (route.site.chain.has_state || route.changes_outside())
        });
        let reason =
            is_serial.then_some("IndependentParts").or(has_state.then_some("TermsInAnyOrder"));
        let (hidden, reason) =
            (reason.map(|_| quote!(#[doc(hidden)])), reason.map(|reason| self.ruled_out(reason)));
        let parameters = self.parameters.iter().map(Parameter::declaration);
        let call = self.call(quote!(__reduce::Pool(__reduce::Backend::best())));
        let signature = quote! {
            /// Runs on the current thread pool. Needs the feature `rayon`.
            #hidden
            #[inline]
            #vis fn par #generics(#(#parameters),*) -> #output
        };
        self.on_threads(&signature, quote!(), reason.unwrap_or_default(), &call)
    }

    /// A call that needs the feature `rayon`. Its rustdoc leaves out the `hidden` bounds.
    fn on_threads(
        &self,
        signature: &TokenStream,
        shown: TokenStream,
        hidden: TokenStream,
        code: &TokenStream,
    ) -> TokenStream {
        let all = self.bounds(
            quote!(#shown for<'__call> __reduce::Pool: __reduce::ruled_out::Rayon, #hidden),
        );
        let shown = self.bounds(shown);
        quote! {
            #[cfg(not(doc))]
            #signature #all { #code }

            #[cfg(doc)]
            #signature #shown { ::core::unreachable!() }
        }
    }
}
