//! Emits the type beside a free function, with `on`, `par`, `each`, `stream` and `gpu`.
//!
//! The body moves into one hidden function that is generic over where its passes run. All calls
//! are generic or `#[inline]`, so one that is not used costs no code.

mod batch;
mod copies;
mod device;
mod parameters;
mod side_by_side;
mod stream;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident};
use reduce_contract::{Contract, Keys};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::visit_mut::VisitMut;
use syn::{
    AttrStyle, Attribute, Generics, ItemFn, Meta, ReturnType, Stmt, Token, Type, Visibility,
    parse_quote,
};

use super::{Emitter, Mode, code, docs};
use crate::plan::Layout;
use crate::plan::stages::Simple;
use crate::prepare::expect_as_allow;
use crate::syntax::{has_word, is_among, owner_name};
use parameters::{Parameter, Slice, is_transient};
use side_by_side::Processor;

/// The function's name with the macro's span, so that no lint asks for camel case.
pub fn named_like(function: &Ident) -> Ident {
    // That span has the macro's edition, in which `gen`, `try` or `async` is a keyword.
    let mut name = Ident::new_raw(&function.unraw().to_string(), function.span());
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
    item: &'a ItemFn,
    name: &'a Ident,
    vis: Visibility,
    generics: &'a Generics,
    /// The names of its type and const parameters.
    turbofish: Vec<&'a Ident>,
    parameters: Vec<Parameter<'a>>,
    /// The return type.
    output: TokenStream,
    /// Whether that borrows from a parameter, or has no name.
    has_transient_output: bool,
    emitter: &'a Emitter<'a>,
    layout: &'a Layout<'a>,
    simple: Option<Simple<'a>>,
    /// Whether the function has errors. Its calls then exist, and nothing can run them.
    is_stub: bool,
}

/// The function `item`, whose body `emitter` writes, and its companion.
pub fn expand(
    item: &ItemFn,
    name: &Ident,
    contract: &Contract,
    emitter: &Emitter<'_>,
) -> TokenStream {
    let function = Function::new(item, name, emitter);
    let parameters = function.declared();
    let mut plain = item.clone();
    plain.sig.inputs = parse_quote!(#(#parameters),*);
    plain.attrs.iter_mut().for_each(expect_as_allow);
    plain.attrs.extend(docs::of(contract, emitter.layout));
    let (runtime, call) = (&emitter.options.runtime, function.call(&quote!(__reduce::Best)));
    let plain = code::with_body(plain, quote!(use #runtime::expansion as __reduce; #call));
    let companion = function.emit(contract);
    quote!(#plain #companion)
}

/// The companion of a function with errors, so that its callers see no follow-on errors.
pub fn stub(item: &ItemFn, name: &Ident, emitter: &Emitter<'_>) -> TokenStream {
    let function = Function { is_stub: true, ..Function::new(item, name, emitter) };
    function.emit(&Contract::from_keys(Keys::NONE))
}

/// Collects each `allow` of Clippy's lints that a body is sure to have. Others could hide our warnings.
struct Allowed<'a>(&'a mut Vec<Attribute>);

impl Visit<'_> for Allowed<'_> {
    fn visit_stmt(&mut self, stmt: &Stmt) {
        if !matches!(stmt, Stmt::Item(_)) && !has_word(stmt, "cfg") {
            visit::visit_stmt(self, stmt);
        }
    }

    fn visit_attribute(&mut self, attr: &Attribute) {
        let lints = attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
        let lints = lints.into_iter().flatten().filter(|_| attr.path().is_ident("allow"));
        let of_clippy = lints.filter(|lint| owner_name(lint.path()) == "clippy");
        self.0.extend(of_clippy.map(|lint| parse_quote!(#[allow(#lint)])));
    }
}

/// Adds the caller to each `use<..>`, which must list every type parameter.
struct CaptureCaller;

impl VisitMut for CaptureCaller {
    fn visit_precise_capture_mut(&mut self, capture: &mut syn::PreciseCapture) {
        capture.params.push(parse_quote!(__Caller));
    }
}

impl<'a> Function<'a> {
    fn new(item: &'a ItemFn, name: &'a Ident, emitter: &'a Emitter<'a>) -> Self {
        let generics = &item.sig.generics;
        let turbofish = generics.params.iter().filter_map(|parameter| match parameter {
            syn::GenericParam::Type(parameter) => Some(&parameter.ident),
            syn::GenericParam::Const(parameter) => Some(&parameter.ident),
            syn::GenericParam::Lifetime(_) => None,
        });
        let output = match &item.sig.output {
            ReturnType::Default => &parse_quote!(()),
            ReturnType::Type(_, ty) => &**ty,
        };
        let parameters = parameters::of(&item.sig);
        let slices = parameters.iter().flat_map(|own| &own.slice).map(|slice| slice.index);
        let are_named = parameters.iter().all(|own| own.slice.is_none() || own.has_plain_pattern());
        Self {
            item,
            name,
            vis: visible_like(&item.vis),
            generics,
            turbofish: turbofish.collect(),
            output: output.to_token_stream(),
            has_transient_output: matches!(output, Type::Never(_)) || is_transient(output),
            emitter,
            layout: emitter.layout,
            simple: Simple::of(emitter.body, emitter.layout, slices.collect())
                .filter(|_| are_named),
            parameters,
            is_stub: false,
        }
    }

    fn slices(&self) -> impl Iterator<Item = &Slice<'a>> {
        self.parameters.iter().flat_map(|parameter| &parameter.slice)
    }

    /// The position of the parameter `index` among the slices.
    fn slice_position(&self, index: usize) -> Option<usize> {
        self.slices().position(|slice| slice.index == index)
    }

    /// The parameters that are no slices.
    fn scalars(&self) -> impl Iterator<Item = &Parameter<'a>> {
        self.parameters.iter().filter(|parameter| parameter.slice.is_none())
    }

    /// A variable for each slice.
    fn for_slices(&self, stem: &'static str) -> impl Iterator<Item = Ident> {
        self.slices().map(move |slice| code::numbered(stem, slice.index))
    }

    /// The return type, or `()` in a call that is ruled out as it cannot name that.
    fn owned_output(&self) -> TokenStream {
        if self.has_transient_output { quote!(()) } else { self.output.clone() }
    }

    /// The parameters, as generated signatures have them.
    fn declared(&self) -> Vec<TokenStream> {
        self.parameters.iter().map(Parameter::declaration).collect()
    }

    /// The function's attributes of these `names`.
    fn attributes(&self, names: &str) -> Vec<Attribute> {
        let is_named = |name: &Ident| is_among(names, &name.to_string());
        let attrs = self.item.attrs.iter();
        attrs.filter(|attr| attr.path().get_ident().is_some_and(is_named)).cloned().collect()
    }

    /// The lint levels of the function, for each copy of its body.
    fn lints(&self) -> Vec<Attribute> {
        let mut lints = self.attributes("allow expect warn deny forbid");
        // A copy of a term leaves the attributes of its statement behind.
        Allowed(&mut lints).visit_block(&self.item.block);
        for lint in &mut lints {
            lint.style = AttrStyle::Outer;
            expect_as_allow(lint);
        }
        // The calls have up to two parameters more than the function.
        if (6..=7).contains(&self.parameters.len()) {
            lints.push(parse_quote!(#[allow(clippy::too_many_arguments)]));
        }
        // A call that is ruled out passes its box to nothing.
        if has_word(&self.item.sig.inputs, "Box") {
            lints.push(parse_quote!(#[allow(clippy::boxed_local)]));
        }
        lints
    }

    /// A use of the function, which is no dead code if only its companion is called.
    fn mention(&self) -> Option<TokenStream> {
        let (signature, turbofish) = (&self.item.sig, &self.turbofish);
        let mut parameters =
            self.emitter.body.variables.iter().filter(|own| own.parameter.is_some());
        let is_quiet = !has_word(&signature.inputs, "impl")
            && parameters.all(|own| *own.name != signature.ident)
            && self.attributes("deprecated").is_empty();
        is_quiet.then_some(&signature.ident).map(|name| quote!(let _ = #name::<#(#turbofish),*>;))
    }

    /// The parameters and the code of `body`. With `may_finish`, its caller may have all results.
    fn body(&self, may_finish: bool) -> (TokenStream, TokenStream) {
        if self.is_stub {
            let parameters = self.declared();
            return (quote!(#(#parameters),*), self.unreachable());
        }
        let mention = self.mention();
        let measured = self.simple.as_ref().filter(|_| may_finish).map(|own| self.measured(own));
        let emitter = Emitter { mode: Mode::Body { may_finish }, ..self.emitter.clone() };
        let block = emitter.block(&self.item.block);
        (self.item.sig.inputs.to_token_stream(), quote!(#mention #measured #block))
    }

    /// The code of a call that never runs.
    fn unreachable(&self) -> TokenStream {
        let names = self.parameters.iter().map(|parameter| &parameter.name);
        quote!(#(let _ = #names;)* ::core::unreachable!())
    }

    fn emit(&self, contract: &Contract) -> TokenStream {
        let Self { item, name, vis, generics, output, .. } = self;
        let [conditions, track_caller] = ["cfg", "track_caller"].map(|name| self.attributes(name));
        let hidden = item.attrs.iter().filter(|attr| attr.meta == parse_quote!(doc(hidden)));
        let is_always = item.attrs.iter().any(|attr| attr.meta == parse_quote!(inline(always)));
        let inline = if is_always { quote!(#[inline(always)]) } else { quote!(#[inline]) };
        let doc = format!(
            " Other ways to call the function `{}`, each with the bits of the plain call.",
            item.sig.ident
        );
        let (lints, prelude) = (self.lints(), self.emitter.prelude());
        let contract = code::from_contract(|path| contract.to_rust(path));

        let (side_by_side, streaming) = (self.side_by_side(Processor::Cpu), self.streaming());
        let (own_parameters, body) = self.body(side_by_side.is_some() || streaming.is_ok());
        let mut with_caller = (*generics).clone();
        let caller = quote!(__reduce::Caller + ::core::marker::Send + ::core::marker::Sync);
        with_caller.params.push(parse_quote!(__Caller: #caller));
        let mut own_output = item.sig.output.clone();
        CaptureCaller.visit_return_type_mut(&mut own_output);
        let (parameters, bounds) = (self.declared(), &generics.where_clause);
        let backend = code::local("backend");
        let on = self.call(&quote!(__reduce::On(#backend)));
        let device = cfg!(feature = "gpu").then(|| self.device(side_by_side.is_some()));
        let (par, batch, stream) = (self.par(), self.batch(side_by_side), self.stream(&streaming));
        let streamed = streaming.ok().map(|streaming| self.implementations(&streaming));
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

                    #inline
                    #(#track_caller)*
                    fn body #with_caller(__caller: __Caller, #own_parameters) #own_output #bounds {
                        #body
                    }

                    /// Runs on the given backend.
                    #[inline]
                    #(#track_caller)*
                    #vis fn on #generics(#backend: __reduce::Backend, #(#parameters),*) -> #output
                    #bounds
                    {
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

    /// A call of the body, with an `argument` for each parameter.
    fn call_with(
        &self,
        caller: &TokenStream,
        argument: impl Fn(&Parameter<'_>) -> TokenStream,
    ) -> TokenStream {
        let Self { name, turbofish, .. } = self;
        let arguments = self.parameters.iter().map(argument);
        quote!(#name::body::<#(#turbofish,)* _>(#caller, #(#arguments),*))
    }

    /// A call of the body with the function's own parameters.
    fn call(&self, caller: &TokenStream) -> TokenStream {
        self.call_with(caller, |parameter| parameter.name.to_token_stream())
    }

    /// One of the companion's calls, with more `bounds` than the function's. A `reason` rules it
    /// out, by a bound that is checked at each call and not here, as it has a lifetime.
    fn define(
        &self,
        signature: &TokenStream,
        bounds: &TokenStream,
        reason: Option<&str>,
        code: &TokenStream,
    ) -> TokenStream {
        let (name, reason) = (self.name, reason.map(|reason| format_ident!("{reason}")));
        let own = self.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let hidden = reason.as_ref().map(|_| quote!(#[doc(hidden)]));
        let ruled_out =
            reason.map(|reason| quote!(for<'__call> #name: __reduce::ruled_out::#reason,));
        quote!(#hidden #signature where #(#own,)* #bounds #ruled_out { #code })
    }

    /// A call that needs the feature `rayon`. Its rustdoc leaves out the `hidden` bounds.
    fn define_on_threads(
        &self,
        signature: &TokenStream,
        shown: &TokenStream,
        hidden: &TokenStream,
        reason: Option<&str>,
        code: &TokenStream,
    ) -> TokenStream {
        let all = quote!(#shown for<'__call> __reduce::Pool: __reduce::ruled_out::Rayon, #hidden);
        let compiled = self.define(signature, &all, reason, code);
        let documented = self.define(signature, shown, reason, &quote!(::core::unreachable!()));
        quote!(#[cfg(not(doc))] #compiled #[cfg(doc)] #documented)
    }

    fn par(&self) -> TokenStream {
        let Self { vis, generics, output, layout, .. } = self;
        let is_serial = layout.routes.iter().any(|route| route.is_serial());
        let has_state =
            layout.with_trees().iter().any(|route| !route.site.is_loop() && route.has_state());
        let reason =
            is_serial.then_some("IndependentParts").or(has_state.then_some("TermsInAnyOrder"));
        let parameters = self.declared();
        let signature = quote! {
            /// Runs on the current thread pool. Needs the feature `rayon`.
            #[inline]
            #vis fn par #generics(#(#parameters),*) -> #output
        };
        let call = self.call(&quote!(__reduce::Pool(__reduce::Backend::best())));
        self.define_on_threads(&signature, &quote!(), &quote!(), reason, &call)
    }
}
