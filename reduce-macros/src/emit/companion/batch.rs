//! Emits `each` and `par_each`.

use proc_macro2::{Ident, Span, TokenStream};
use reduce_contract::Summation;
use syn::{Lifetime, parse_quote};

use super::parameters::{Parameter, Slice, with_lifetime};
use super::{Function, copies};
use crate::emit::code::{self, nest, numbered};
use crate::emit::{Mode, definitions};
use crate::plan::passes::{self, Member, Pass};
use crate::plan::route::Route;
use crate::plan::stages::{Needs, Simple};

/// The code that fills a tile side by side, and the scratch memory of each of its passes.
#[derive(Default)]
pub struct SideBySide {
    scratch: Vec<Ident>,
    code: TokenStream,
}

impl<'a> Function<'a> {
    pub(super) fn batch(&self, side_by_side: Option<SideBySide>) -> TokenStream {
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
        let checks = self.checks();
        let tile = quote!(#name::__tiles::<#(#turbofish),*>);
        let summary =
            " Computes one result for each slice of a `Batch`. A plain slice is the same for all.";
        let code = quote! {
            let __out = #out;
            #checks
            __reduce::each(&__extents, __out, |__tiles| #tile(__tiles, (#(&#names,)*)));
        };
        let each = self.define(&signature(summary, quote!(each)), &outlives, None, &code);

        let summary = " `each` on the current thread pool. Needs the feature `rayon`.";
        let code = quote! {
            let __out = #out;
            #checks
            __reduce::Probe((#(&#names,)*)).par_each(&__extents, __out, #tile);
        };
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
    fn checks(&self) -> TokenStream {
        let batches: Vec<_> = self.slices().map(|slice| &slice.name).collect();
        let arrays = self.slices().filter_map(|Slice { name, array_len, .. }| {
            array_len.map(|len| quote!(__reduce::check_array(&#name, #len);))
        });
        let zips = self.simple.iter().flat_map(|simple| {
            simple.direct.iter().filter_map(|route| self.check_zip(simple, route))
        });
        quote! {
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
    fn tile(&self, side_by_side: Option<SideBySide>) -> TokenStream {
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
        let SideBySide { scratch, code } = side_by_side.unwrap_or_default();
        quote! {
            #[inline]
            fn __tiles #generics(#parameters) #bounds {
                #(let mut #readers = __reduce::reader(#batches);)*
                #(let mut #scratch = ::core::default::Default::default();)*
                '__tiles: for __tile in __tiles {
                    #code
                    let __caller = __reduce::On(__tile.backend());
                    __tile.fill(|_, __index| #call);
                }
            }
        }
    }

    /// The call for the result `__index`. Without `has_elements`, its slices are empty.
    fn call_for_result(&self, caller: &TokenStream, has_elements: bool) -> TokenStream {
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

    /// Runs each pass for all results of a tile at once, and then the body on the results.
    pub(super) fn side_by_side(&self) -> Option<SideBySide> {
        let simple = self.simple.as_ref().filter(|_| self.no_batch().is_none())?;
        let mut results = vec![quote!(0.0); self.layout.reductions().count()];
        let caller = |results: &[_]| copies::finishing(results, &quote!(__lens));
        let give_up = quote!(else { break '__side_by_side });
        let (mut scratch, mut code) = (Vec::new(), TokenStream::new());
        for (index, pass) in self.tile_passes(simple)?.iter().enumerate() {
            let outputs = numbered("outputs", index);
            scratch.push(numbered("scratch", index));
            let run = self.tile_pass(simple, pass, &scratch[index], &caller(&results))?;
            code.extend(quote!(let __reduce::Some(#outputs) = (#run) #give_up;));
            for (at, member) in pass.iter().enumerate() {
                let part = code::part_of_nest(at, pass.len());
                results[member.planned().index] =
                    quote!(__reduce::Number::widen(#outputs.get(__slot) #part));
            }
        }
        let batches = self.for_slices("parameter");
        let lens: Vec<_> = self.for_slices("len").collect();
        let call = self.call_for_result(&caller(&results), false);
        let code = quote! {
            '__side_by_side: {
                #(let __reduce::Some(#lens) = __reduce::common_len(#batches) #give_up;)*
                let __lens = [#(#lens),*];
                #code
                __tile.finish(|__slot, __index| #call);
                continue '__tiles;
            }
        };
        Some(SideBySide { scratch, code })
    }

    /// The passes of the body in order, if all have vectors, written types and a tree.
    fn tile_passes(&self, simple: &Simple<'a>) -> Option<Vec<Pass<'a>>> {
        let mut all: Vec<Pass<'a>> = Vec::new();
        for &route in &simple.direct {
            let is_plain = route.has_vector()
                && route.site.has_plain_results()
                && !route.has_plan(|plan| plan.summation == Summation::Exact)
                && !route.site.is_nonempty()
                && route.site.chain.is_elementwise();
            let has = |pass: &Pass<'_>| pass.iter().any(|member| member.route.index == route.index);
            match self.emitter.shared.iter().find(|pass| has(pass)) {
                _ if !is_plain => return None,
                _ if all.iter().any(has) => {}
                Some(shared) => all.push(shared.clone()),
                None => all.extend(passes::within(route, 0)),
            }
        }
        Some(all)
    }

    /// The outputs of `pass` for a tile. `caller` has the results of the passes before it.
    fn tile_pass(
        &self,
        simple: &Simple<'_>,
        pass: &[Member<'_>],
        scratch: &Ident,
        caller: &TokenStream,
    ) -> Option<TokenStream> {
        let emitter = self.emitter.copy(Mode::Finished);
        let mut needs = Needs::default();
        for member in pass {
            let own = simple.detach(member.route)?;
            needs.parameters.extend(own.parameters);
            needs.statements.extend(own.statements);
        }
        let lead = pass[0].route;
        let (mut fixed, mut batches) = (Vec::new(), Vec::new());
        for (at, input) in lead.site.chain.inputs.iter().enumerate() {
            let ty = code::primitive(pass[0].vector().loads[at].as_ref()?);
            match simple.parameter(input) {
                Some(index) if lead.terms.is_slice(input) => {
                    batches.push(numbered("parameter", index))
                }
                // A constant, or a field of a parameter, is the same for every result.
                None if lead.body.is_repeatable(input.source) => {
                    let (batch, source) = (numbered("fixed", at), emitter.node(input.source));
                    fixed.push(quote! {
                        let __source = &(#source);
                        let __slice = __reduce::Probe(__source).view().plain::<#ty>();
                        let __reduce::Some(__slice) = __slice else { break '__side_by_side };
                        let #batch = &__reduce::Batch::from(__slice);
                    });
                    batches.push(batch);
                }
                _ => return None,
            }
        }
        let scalars =
            self.scalars().filter(|own| !fixed.is_empty() && needs.parameters.contains(&own.index));
        let scalars = scalars.map(|parameter| self.declare(parameter, &emitter));
        let items = copies::items(simple);
        let declarations = self.declarations(&needs, &emitter);
        let (guards, captures) = (emitter.term_guards(pass), emitter.captures(pass));
        let captures = code::attempt(&quote!(__reduce::Best), guards, &quote!(), &captures);
        let (formula, batches) = (definitions::formula(pass), nest(batches));
        Some(quote!({
            #items
            #(#scalars)*
            #(#fixed)*
            let __captures = |__slot: ::core::primitive::usize| {
                let __caller = #caller;
                #declarations
                #captures.get()
            };
            __tile.pass::<#formula, _>(&mut #scratch, #batches, __captures)
        }))
    }
}
