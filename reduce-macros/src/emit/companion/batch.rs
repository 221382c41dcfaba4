//! Emits `each` and `par_each`.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Lifetime, parse_quote};

use super::Function;
use super::parameters::{Parameter, is_transient, with_lifetime};
use crate::emit::code::{self, nest, numbered};
use crate::emit::{Emitter, Mode, definitions};
use crate::ir::Form;
use crate::plan::passes::{self, Member, Pass};
use crate::plan::stages::{Detached, Simple};

impl Function<'_> {
    pub(super) fn batch(&self, side_by_side: Option<TokenStream>) -> TokenStream {
        let Self { name, vis, output, .. } = self;
        let mut generics = self.generics.clone();
        let mut parameters: Vec<_> = self.parameters.iter().map(Parameter::declaration).collect();
        let mut outlives = TokenStream::new();
        for (index, Parameter { name, .. }, slice) in self.slices() {
            let lifetime = Lifetime::new(&format!("'batch{index}"), Span::call_site());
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

        let (checks, tile, generic_names) =
            (self.checks(), self.tile(side_by_side), super::generic_names(self.generics));
        let turbofish = quote!(::<#(#generic_names),*>);
        let bounds = self.bounds(outlives.clone());
        let out = code::public("out");
        let par_each = self.on_threads(
            &quote! {
                /// `each` on the current thread pool. Needs the feature `rayon`.
                ///
                /// # Panics
                ///
                /// If the sizes of the batches and of the output do not fit together.
                #[inline]
                #[track_caller]
                #vis fn par_each #generics(#(#parameters,)* #out: &mut [#output])
            },
            outlives,
            quote!(for<'__call> (#output): ::core::marker::Send,),
            &quote! {
                let __out = #out;
                #checks
                __reduce::Probe((#(&#names,)*)).par_each(&__extents, __out, #name::__tile #turbofish);
            },
        );
        quote! {
            #tile

            /// Computes one result for each slice of a `Batch`. A plain slice is the same for all.
            ///
            /// # Panics
            ///
            /// If the sizes of the batches and of the output do not fit together.
            #[inline]
            #[track_caller]
            #vis fn each #generics(#(#parameters,)* #out: &mut [#output]) #bounds {
                let __out = #out;
                #checks
                __reduce::each(&__extents, __out, |__tile| #name::__tile #turbofish(__tile, (#(&#names,)*)));
            }

            #par_each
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

    pub(super) fn no_batch(&self) -> Option<&'static str> {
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
        let zips = self.simple.iter().zip(self.emitter).flat_map(|(simple, emitter)| {
            let check = |&index: &usize| {
                let route = &emitter.layout.routes[index];
                let inputs = route
                    .site
                    .chain
                    .inputs
                    .iter()
                    .map(|input| Some(&self.parameters[simple.parameter(input)?].name));
                let is_sure = route.is_elementwise()
                    && !route.site.is_loop()
                    && !simple.may_exit_before(route);
                let inputs: Vec<_> = inputs.collect::<Option<_>>().filter(|_| is_sure)?;
                let planned = Some(&route.reductions[0])
                    .filter(|planned| planned.reduction.ty.float().is_some())?;
                let (case, count) =
                    (definitions::case(planned, planned.kernels().next()?.0), inputs.len());
                Some(quote!(__reduce::check_zip::<#case, #count>(__out.len(), [#(&#inputs),*]);))
            };
            simple.direct.iter().filter_map(check).collect::<Vec<_>>()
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
    fn tile(&self, side_by_side: Option<TokenStream>) -> TokenStream {
        let Self { generics, output, .. } = self;
        let bounds = &generics.where_clause;
        let names = (0..self.parameters.len()).map(|index| numbered("parameter", index));
        let types = self.parameters.iter().map(|Parameter { ty, slice, .. }| match slice {
            Some(super::parameters::Slice { element, .. }) => {
                quote!(&__reduce::Batch<'_, #element>)
            }
            None => quote!(&(#ty)),
        });
        let (readers, batches): (Vec<_>, Vec<_>) = self
            .slices()
            .map(|(index, ..)| (numbered("reader", index), numbered("parameter", index)))
            .unzip();
        let call = self.call_with(quote!(__caller), self.arguments(true));
        quote! {
            #[inline]
            fn __tile #generics(__tile: __reduce::Tile<'_, #output>, (#(#names,)*): (#(#types,)*)) #bounds {
                #(let mut #readers = __reduce::reader(#batches);)*
                #side_by_side
                let __caller = __reduce::On(__tile.backend());
                __tile.fill(|_, __index| #call);
            }
        }
    }

    /// The arguments of the result `__index`. Without `has_elements`, its slices are empty.
    fn arguments(&self, has_elements: bool) -> impl Iterator<Item = TokenStream> {
        self.parameters.iter().enumerate().map(move |(index, parameter)| {
            let (name, reader) = (numbered("parameter", index), numbered("reader", index));
            match &parameter.slice {
                Some(slice) if slice.array_len.is_some() => {
                    quote!(__reduce::array(#reader.slice(__index)))
                }
                Some(_) if has_elements => quote!(#reader.slice(__index)),
                Some(_) => quote!(&[]),
                None => quote!(__reduce::Probe(#name).clone_argument()),
            }
        })
    }

    /// Runs each pass for all results of a tile at once, and then the body on the results.
    pub(super) fn side_by_side(&self) -> Option<TokenStream> {
        let (simple, emitter) = (self.simple.as_ref()?, self.emitter?.copy(Mode::Finished));
        let layout = emitter.layout;
        let mut results = vec![quote!(0.0); layout.reductions().count()];
        let mut code = TokenStream::new();
        for (index, pass) in
            all_passes(simple, &emitter)?.iter().enumerate().filter(|_| self.no_batch().is_none())
        {
            let (outputs, run) =
                (numbered("outputs", index), self.tile_pass(simple, &emitter, pass, &results)?);
            code.extend(
                quote!(let __reduce::Some(#outputs) = (#run) else { break '__side_by_side };),
            );
            for (at, member) in pass.iter().enumerate() {
                let part = code::part_of_nest(at, pass.len());
                results[layout.routes[member.route].reductions[member.reduction].index] =
                    quote!(__reduce::Number::widen(#outputs[__slot] #part));
            }
        }
        let (batches, lens): (Vec<_>, Vec<_>) = self
            .slices()
            .map(|(index, ..)| (numbered("parameter", index), numbered("len", index)))
            .unzip();
        let call = self.call_with(
            quote!(__reduce::Finishing { results: &[#(#results),*], lens: &__lens }),
            self.arguments(false),
        );
        (!code.is_empty()).then(|| quote! {
            '__side_by_side: {
                #(let __reduce::Some(#lens) = __reduce::common_len(#batches) else { break '__side_by_side };)*
                let __lens = [#(#lens),*];
                #code
                return __tile.fill(|__slot, __index| #call);
            }
        })
    }

    /// The outputs of `pass` for a tile, given the `results` of the passes before it.
    fn tile_pass(
        &self,
        simple: &Simple<'_, '_>,
        emitter: &Emitter<'_>,
        pass: &Pass,
        results: &[TokenStream],
    ) -> Option<TokenStream> {
        let (routes, mut needs) = (&emitter.layout.routes, Detached::default());
        for member in pass {
            let own = simple.detach(&routes[member.route])?;
            needs.parameters.extend(own.parameters);
            needs.statements.extend(own.statements);
        }
        let (lead, mut fixed) = (&routes[pass[0].route], TokenStream::new());
        let mut batches = Vec::new();
        for (at, (input, load)) in
            lead.site.chain.inputs.iter().zip(&lead.vectors[0].loads).enumerate()
        {
            let ty = code::primitive(load.as_ref()?);
            if let Some(index) = simple.parameter(input) {
                batches.push(numbered(
                    "parameter",
                    crate::plan::vector::is_proven(&lead.terms, input).then_some(index)?,
                ));
                continue;
            }
            // A constant, or a field of a parameter, is the same for every result.
            let (batch, source) = (
                numbered("fixed", at),
                emitter.body.is_repeatable(input.source).then(|| emitter.node(input.source))?,
            );
            fixed.extend(quote! {
                let __source = &(#source);
                let __reduce::Some(__slice) = __reduce::Probe(__source).view().plain::<#ty>() else { break '__side_by_side };
                let #batch = &__reduce::Batch::from(__slice);
            });
            batches.push(batch);
        }
        let (items, scalars) = (
            self.items(simple),
            Detached {
                parameters: needs
                    .parameters
                    .iter()
                    .copied()
                    .filter(|&index| self.parameters[index].slice.is_none())
                    .collect(),
                ..Detached::default()
            },
        );
        let fixed = (!fixed.is_empty()).then(|| {
            [self.declarations(emitter, &scalars, &quote!(), |_, _| quote!()), fixed]
                .into_iter()
                .collect::<TokenStream>()
        });
        let declarations = self.declarations(
            emitter,
            &needs,
            &quote!(__caller),
            |_, element| quote!(<&[#element] as ::core::default::Default>::default()),
        );
        let guards = nest(
            definitions::sites_of(pass)
                .into_iter()
                .flat_map(|member| emitter.term_guards(member))
                .chain([quote!(__reduce::Yes)]),
        );
        let (formula, batches, captures) =
            (definitions::formula(emitter.layout, pass), nest(batches), emitter.captures(pass));
        Some(quote!({
            #items
            #fixed
            let __captures = |__slot: ::core::primitive::usize| {
                let __caller = __reduce::Finishing { results: &[#(#results),*], lens: &__lens };
                #declarations
                __reduce::attempt(__reduce::Best, #guards, || { let __value = #captures; __reduce::Some(__value) }).get()
            };
            // Without elements no term runs, so what it would capture need not exist.
            if __lens.contains(&0) || __captures(0).is_none() {
                break '__side_by_side;
            }
            __tile.pass::<#formula, _>(#batches, __captures)
        }))
    }
}

/// The passes of a body in order, if all are on the vector route, with written types and a tree.
fn all_passes(simple: &Simple<'_, '_>, emitter: &Emitter<'_>) -> Option<Vec<Pass>> {
    let layout = emitter.layout;
    let mut all: Vec<Pass> = Vec::new();
    for &index in &simple.direct {
        let route = &layout.routes[index];
        let is_plain = route
            .site
            .reductions
            .iter()
            .all(|reduction| reduction.ty.is_certain_float() && reduction.has_neutral_start)
            && route.plans().all(|plan| plan.summation != reduce_contract::Summation::Exact)
            && !matches!(route.site.form, Form::End { is_nonempty: true, .. })
            && route.is_elementwise();
        route.vectors.first().filter(|_| is_plain)?;
        let has = |pass: &Pass| pass.contains(&Member { route: index, vector: 0, reduction: 0 });
        match layout.shared.iter().find(|shared| has(&shared.pass)) {
            _ if all.iter().any(has) => {}
            Some(shared) => all.push(shared.pass.clone()),
            None => all.extend(passes::within(&layout.routes, index, 0)),
        }
    }
    Some(all)
}
