//! Emits `each` and `par_each`.

use proc_macro2::{Ident, Span, TokenStream};
use syn::{Lifetime, parse_quote};

use super::Function;
use super::parameters::{Parameter, Slice, with_lifetime};
use crate::emit::code::{self, numbered};
use crate::emit::definitions;
use crate::plan::route::Route;
use crate::plan::stages::Simple;

impl Function<'_> {
    pub(super) fn batch(&self, side_by_side: Option<TokenStream>) -> TokenStream {
        let Self { name, vis, output, turbofish, .. } = self;
        let mut generics = self.generics.clone();
        let mut parameters = self.declared();
        let mut outlives = TokenStream::new();
        for Slice { index, name, element, .. } in self.slices() {
            let lifetime = Lifetime::new(&format!("'batch{index}"), Span::call_site());
            let element = with_lifetime(element, &lifetime);
            generics.params.insert(0, parse_quote!(#lifetime));
            parameters[*index] =
                quote!(#name: impl ::core::convert::Into<__reduce::Batch<#lifetime, #element>>);
            // Clippy would take a bound on the bare type for a second place of the user's.
            outlives.extend(quote!([#element]: #lifetime,));
        }
        let names: Vec<_> = self.parameters.iter().map(|parameter| &parameter.name).collect();

        if let reason @ Some(_) = self.no_batch() {
            parameters.push(quote!(_: impl ::core::marker::Sized));
            let call = |call| {
                let signature = quote!(#[inline] #vis fn #call #generics(#(#parameters),*));
                self.define(&signature, &outlives, reason, &quote!(#(let _ = #names;)*))
            };
            return [quote!(each), quote!(par_each)].map(call).into_iter().collect();
        }

        let out = code::local("out");
        let signature = |summary: &str, call: TokenStream| {
            quote! {
                #[doc = #summary]
                ///
                /// # Panics
                ///
                /// If the sizes of the batches and of the output do not fit together.
                #[inline]
                #[track_caller]
                #vis fn #call #generics(#(#parameters,)* #out: &mut [#output])
            }
        };
        let checks = self.checks(&out);
        let (tile, arguments) = (quote!(#name::__tiles::<#(#turbofish),*>), quote!((#(&#names,)*)));
        let summary =
            " Computes one result for each slice of a `Batch`. A plain slice is the same for all.";
        let fill = quote!(|__tiles| #tile(__tiles, #arguments));
        let code = quote!(#checks __reduce::each(&__extents, __out, #fill););
        let each = self.define(&signature(summary, quote!(each)), &outlives, None, &code);

        let summary = " `each` on the current thread pool. Needs the feature `rayon`.";
        let code = quote!(#checks __reduce::Probe(#arguments).par_each(&__extents, __out, #tile););
        let is_send = quote!(for<'__call> (#output): ::core::marker::Send,);
        let signature = signature(summary, quote!(par_each));
        let par_each = self.define_on_threads(&signature, &outlives, &is_send, None, &code);
        let tile = self.tile(side_by_side);
        quote!(#tile #each #par_each)
    }

    /// The reason why there are no batches, if there is one.
    pub(super) fn no_batch(&self) -> Option<&'static str> {
        if self.parameters.iter().any(Parameter::is_mutable_reference) {
            Some("SharedParameters")
        } else if self.slices().next().is_none() {
            Some("SliceParameter")
        } else {
            self.has_transient_output.then_some("OwnedResult")
        }
    }

    /// Converts the arguments to batches, and refuses bad sizes before anything is written.
    fn checks(&self, out: &Ident) -> TokenStream {
        let batches: Vec<_> = self.slices().map(|slice| &slice.name).collect();
        let arrays = self.slices().filter_map(|Slice { name, array_len, .. }| {
            array_len.map(|len| quote!(__reduce::check_array(&#name, #len);))
        });
        let zips = self.simple.iter().flat_map(|simple| {
            simple.direct.iter().filter_map(|route| self.check_zip(simple, route))
        });
        quote! {
            let __out = #out;
            #(let #batches = ::core::convert::Into::into(#batches);)*
            let __extents = [#(__reduce::extent(&#batches)),*];
            __reduce::check_results(&__extents, __out.len());
            #(#arrays)*
            #(#zips)*
        }
    }

    /// Checks the lengths of a chain's inputs, unless an early exit may deal with them.
    fn check_zip(&self, simple: &Simple<'_>, route: &Route<'_>) -> Option<TokenStream> {
        let planned = &route.reductions[0];
        let is_sure = route.checks_lengths()
            && !route.body.may_exit(0..route.site.first)
            && planned.reduction.ty.float().is_some();
        let case = definitions::case(planned, planned.kernels().next().filter(|_| is_sure)?.case);
        let name = |input| Some(&self.parameters[simple.parameter(input)?].name);
        let inputs: Vec<_> = route.site.chain.inputs.iter().map(name).collect::<Option<_>>()?;
        let count = inputs.len();
        Some(quote!(__reduce::check_zip::<#case, #count>(__out.len(), [#(&#inputs),*]);))
    }

    /// The function that fills tiles: side by side if it can, and else with one call per result.
    fn tile(&self, side_by_side: Option<TokenStream>) -> TokenStream {
        let Self { generics, output, .. } = self;
        let bounds = &generics.where_clause;
        let names = (0..self.parameters.len()).map(|index| numbered("parameter", index));
        let types = self.parameters.iter().map(|Parameter { ty, slice, .. }| match slice {
            Some(Slice { element, .. }) => quote!(&__reduce::Batch<'_, #element>),
            None => quote!(&(#ty)),
        });
        let (readers, batches) = (self.for_slices("reader"), self.for_slices("parameter"));
        let parameters =
            quote!(__tiles: __reduce::Tiles<'_, #output>, (#(#names,)*): (#(#types,)*));
        let call = self.call_for_result(&quote!(__caller), true);
        let passes = side_by_side.as_ref().and(self.tile_passes()).unwrap_or_default();
        let scratch = (0..passes.len()).map(|index| numbered("scratch", index));
        quote! {
            #[inline]
            fn __tiles #generics(#parameters) #bounds {
                #(let mut #readers = __reduce::reader(#batches);)*
                #(let mut #scratch = ::core::default::Default::default();)*
                '__tiles: for __tile in __tiles {
                    #side_by_side
                    let __caller = __reduce::On(__tile.backend());
                    __tile.fill(|_, __index| #call);
                }
            }
        }
    }

    /// The call for the result `__index`. Without `has_elements`, its slices are empty.
    pub(super) fn call_for_result(&self, caller: &TokenStream, has_elements: bool) -> TokenStream {
        self.call_with(caller, |parameter| {
            let [name, reader] =
                ["parameter", "reader"].map(|stem| numbered(stem, parameter.index));
            match parameter.slice {
                Some(Slice { array_len: Some(_), .. }) => {
                    quote!(__reduce::array(#reader.slice(__index)))
                }
                Some(_) if has_elements => quote!(#reader.slice(__index)),
                Some(_) => quote!(&[]),
                None => quote!(__reduce::Probe(#name).clone_argument()),
            }
        })
    }
}
