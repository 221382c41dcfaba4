//! Emits `each` and `par_each`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Lifetime, parse_quote};

use super::Function;
use super::parameters::{Parameter, is_transient, with_lifetime};
use super::replay::Simple;
use crate::code::{nest, numbered};
use crate::pass::Pass;
use crate::syntax::{Effects, mentions};

impl Function<'_> {
    pub(super) fn batch(&self) -> TokenStream {
        let Self { name, vis, output, .. } = self;
        let mut generics = self.generics.clone();
        let mut parameters: Vec<_> = self.parameters.iter().map(Parameter::declaration).collect();
        let mut outlives = TokenStream::new();
        for (index, Parameter { name, .. }, slice) in self.slices() {
            let lifetime = Lifetime::new(&format!("'__batch{index}"), Span::call_site());
            let element = with_lifetime(&slice.element, &lifetime);
            generics.params.insert(0, parse_quote!(#lifetime));
            parameters[index] =
                quote!(#name: impl ::core::convert::Into<__reduce::Batch<#lifetime, #element>>);
            // Clippy would take a bound on the bare type for a second place of the user's.
            outlives.extend(quote!([#element]: #lifetime,));
        }
        let names: Vec<_> = self.parameters.iter().map(|parameter| &parameter.name).collect();

        if let Some(reason) = self.no_batch() {
            let reason = self.ruled_out(reason);
            let bounds = self.bounds(quote!(#outlives #reason));
            let call = |call| {
                quote! {
                    #[doc(hidden)]
                    #[inline]
                    #vis fn #call #generics(#(#parameters,)* _: impl ::core::marker::Sized) #bounds {
                        #(let _ = #names;)*
                    }
                }
            };
            return [call(quote!(each)), call(quote!(par_each))].into_iter().collect();
        }

        let (checks, tile, turbofish) = (self.checks(), self.tile(), self.turbofish());
        let bounds = self.bounds(outlives.clone());
        let par_bounds = self.bounds(quote! {
            #outlives
            for<'__call> __reduce::Pool: __reduce::ruled_out::Rayon,
            for<'__call> #output: ::core::marker::Send,
        });
        quote! {
            #tile

            /// Computes one result for each slice of a `Batch`. A plain slice is the same for all.
            ///
            /// # Panics
            ///
            /// If the sizes of the batches and of the output do not fit together.
            #[inline]
            #[track_caller]
            #vis fn each #generics(#(#parameters,)* __out: &mut [#output]) #bounds {
                #checks
                __reduce::each(&__extents, __out, |__tile| #name::__tile #turbofish(__tile, (#(&#names,)*)));
            }

            /// `each` on the current thread pool. Needs the feature `rayon`.
            ///
            /// # Panics
            ///
            /// If the sizes of the batches and of the output do not fit together.
            #[inline]
            #[track_caller]
            #vis fn par_each #generics(#(#parameters,)* __out: &mut [#output]) #par_bounds {
                #checks
                __reduce::Probe((#(&#names,)*)).par_each(&__extents, __out, #name::__tile #turbofish);
            }
        }
    }

    /// The slice parameters, with their indices.
    pub(super) fn slices(
        &self,
    ) -> impl Iterator<Item = (usize, &Parameter, &super::parameters::Slice)> {
        self.parameters
            .iter()
            .enumerate()
            .filter_map(|(index, p)| Some((index, p, p.slice.as_ref()?)))
    }

    /// Whether the result borrows from a parameter, or has no name.
    pub(super) fn has_transient_output(&self) -> bool {
        syn::parse2(self.output.clone())
            .map_or(true, |ty| matches!(ty, syn::Type::Never(_)) || is_transient(&ty))
    }

    fn no_batch(&self) -> Option<&'static str> {
        if self.parameters.iter().any(Parameter::is_mutable_reference) {
            Some("SharedParameters")
        } else if self.slices().next().is_none() {
            Some("SliceParameter")
        } else {
            self.has_transient_output().then_some("OwnedResult")
        }
    }

    /// Converts the arguments to batches, and refuses bad sizes before anything is written.
    fn checks(&self) -> TokenStream {
        let batches: Vec<_> = self.slices().map(|(_, parameter, _)| &parameter.name).collect();
        let arrays = self.slices().filter_map(|(_, parameter, slice)| {
            let (name, len) = (&parameter.name, slice.array_len.as_ref()?);
            Some(quote!(__reduce::check_array(&#name, #len);))
        });
        // A body that can leave early may deal with unequal lengths by itself.
        let zips = Simple::of(self).into_iter().flat_map(|simple| {
            let check = |(at, pass): &(usize, Pass)| {
                let inputs = pass
                    .inputs()
                    .iter()
                    .map(|input| Some(&self.parameters[simple.parameter(*at, input)?].name));
                let inputs: Vec<_> =
                    inputs.collect::<Option<_>>().filter(|_| !simple.may_exit_before(*at))?;
                let (name, count) = (&pass.name, inputs.len());
                Some(quote!(__reduce::check_zip::<#name, #count>(__out.len(), [#(&#inputs),*]);))
            };
            simple.body.staged.passes.iter().filter_map(check).collect::<Vec<_>>()
        });
        quote! {
            #(let #batches = ::core::convert::Into::into(#batches);)*
            let __extents = [#(__reduce::extent(&#batches)),*];
            __reduce::check_results(&__extents, __out.len());
            #(#arrays)*
            #(#zips)*
        }
    }

    /// The function that fills one tile: side by side if it can, and else with one call per result.
    fn tile(&self) -> TokenStream {
        let Self { name, generics, output, .. } = self;
        let (bounds, turbofish) = (&generics.where_clause, self.turbofish());
        let names: Vec<_> =
            (0..self.parameters.len()).map(|index| numbered("parameter", index)).collect();
        let types = self.parameters.iter().map(|Parameter { ty, slice, .. }| match slice {
            Some(super::parameters::Slice { element, .. }) => {
                quote!(&__reduce::Batch<'_, #element>)
            }
            None => quote!(&(#ty)),
        });
        let readers = self.slices().map(|(index, ..)| &names[index]);
        let arguments =
            self.parameters.iter().zip(&names).map(|(parameter, name)| match &parameter.slice {
                Some(slice) if slice.array_len.is_some() => {
                    quote!(__reduce::array(#name.slice(__index)))
                }
                Some(_) => quote!(#name.slice(__index)),
                None => quote!(__reduce::Probe(#name).again()),
            });
        let side_by_side = Simple::of(self).and_then(|simple| self.side_by_side(&simple));
        quote! {
            #[inline]
            fn __tile #generics(__tile: __reduce::Tile<'_, #output>, (#(#names,)*): (#(#types,)*)) #bounds {
                let __executor = __reduce::On(__tile.backend());
                #side_by_side
                #(let mut #readers = __reduce::reader(#readers);)*
                __tile.fill(|_, __index| #name::__body #turbofish(__executor, #(#arguments),*));
            }
        }
    }

    fn side_by_side(&self, simple: &Simple<'_>) -> Option<TokenStream> {
        let output = &self.output;
        let mut passes = TokenStream::new();
        // Declares the results of the passes so far, for the slot `__slot`.
        let mut results = TokenStream::new();
        for (index, (at, pass)) in simple.body.staged.passes.iter().enumerate() {
            let prefix = simple.prefix(*at, pass, |_| true);
            let is_pure = prefix.is_pure && pass.captures().all(|capture| capture.is_pure);
            if !pass.lead().is_vector() || pass.lead().is_exact() || !is_pure {
                return None;
            }
            let (mut setup, mut batches) = (TokenStream::new(), Vec::new());
            for (own, input) in pass.inputs().iter().enumerate() {
                if let Some(parameter) = simple.parameter(*at, input) {
                    batches.push(numbered("batch", parameter));
                    continue;
                }
                // A constant or a field of a parameter is the same for every result.
                let is_fixed = |name| simple.is_from_outside(*at, name) && !simple.is_slice(name);
                if !Effects::of(&input.source).is_pure()
                    || !mentions(&input.source).iter().all(|m| is_fixed(&m.name))
                    || simple.may_exit_before(*at)
                {
                    return None;
                }
                let (held, batch, source) =
                    (numbered("iterator", own), numbered("fixed", own), &input.source);
                let slice = pass.slice(input, &held);
                setup.extend(quote!(let __source = &(#source); let #held = __source.iter(); let #batch = &__reduce::Batch::from(#slice);));
                batches.push(batch);
            }
            if !setup.is_empty() {
                let (items, parameters) = (simple.items(), simple.parameters());
                setup = quote!(#items #parameters #setup);
            }
            let (name, batches, outputs) = (&pass.name, nest(batches), numbered("outputs", index));
            let (prefix, captures, own) = (prefix.code, pass.capture_values(), pass.results());
            passes.extend(quote! {
                let ::core::option::Option::Some(#outputs) = ({
                    #setup
                    __tile.pass::<#name, _>(#batches, |__slot| {
                        #results
                        #prefix
                        ::core::option::Option::Some(#captures)
                    })
                }) else {
                    break '__side_by_side;
                };
            });
            results.extend(quote!(let #own = #outputs[__slot];));
        }

        let lens = self.slices().map(|(index, ..)| {
            let (parameter, batch) = (numbered("parameter", index), numbered("batch", index));
            quote! {
                let #batch = #parameter;
                let ::core::option::Option::Some(#parameter) = __reduce::common_len(#batch) else {
                    break '__side_by_side;
                };
            }
        });
        let body = simple.finish(|_, pass| {
            let (captures, others) =
                (pass.capture_values(), pass.inputs().iter().map(|input| &input.source));
            quote!((#captures, #(&#others,)*))
        });
        Some(quote! {
            '__side_by_side: {
                #(#lens)*
                #passes
                return __tile.fill(|__slot, _| -> #output { #results #body });
            }
        })
    }
}
