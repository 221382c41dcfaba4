//! The slices that the vector route reads by `__counter`.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::Emitter;
use super::code::{self, ask, element_guards, numbered, type_of};
use crate::ir::{Access, NodeId, Op, Site};
use crate::plan::route::Route;
use crate::plan::vector::Vector;

impl Emitter<'_> {
    /// Declares the `__slice` of each indexed input, and their `__len`. Adds the guards that they need.
    pub(super) fn indexed_slices(
        &self,
        route: &Route<'_>,
        vector: &Vector,
        guards: &mut Vec<TokenStream>,
    ) -> Option<TokenStream> {
        let (site, inputs) = (route.site, &route.site.chain.inputs);
        guards.extend(usual_keys(route, vector));
        inputs.iter().find(|input| input.is_selected())?;
        let range = match inputs.iter().position(|input| input.access == Access::Counted) {
            Some(at) => numbered("input", at).into_token_stream(),
            None => quote!((0..__len)),
        };
        guards.push(quote!(__reduce::Maybe(true)));
        let (mut slices, mut parts) = (Vec::new(), Vec::new());
        for (at, ty) in vector.loaded().filter(|&(at, _)| inputs[at].is_selected()) {
            let (input, ty) = (&inputs[at], code::primitive(ty));
            let (container, item) = (self.node(input.source), input.items[0]);
            guards.push(ask(type_of(&container), quote!(is_slice)));
            guards.extend(element_guards(&self.element_type(input), &ty, vector.has_methods));
            let slice = numbered("slice", at);
            let elements = quote!(__reduce::Probe(#slice).indexed_view().plain::<#ty>()?);
            let shifts = self.body.shifts(site, item).unwrap_or_default();
            let read = match shifts.iter().filter(|own| own.reverses()).count() % 2 {
                _ if shifts.iter().any(|own| own.op == Op::Mul) => quote!(strided),
                0 => quote!(forwards),
                _ => quote!(backwards),
            };
            let index = self.index(site, item);
            // Only a `let` of its own keeps a constant alive.
            parts.push(quote! {
                let #slice = &#container;
                let #slice = __counter.#read(#elements, |__index| #index)?;
            });
            slices.push(slice);
        }
        let out_of_range = self.out_of_range(route, &slices);
        Some(quote! {
            let __counter = __reduce::Counter::of(&#range)?;
            #(#parts)*
            let (#(::core::result::Result::Ok(#slices),)*) = (#(#slices,)*) else { #out_of_range };
            let __len = __counter.rounds();
        })
    }

    /// Panics as the user's code does where the first of `slices` ends. To go on by the general
    /// route would keep the optimiser from vectorising a loop around the site.
    fn out_of_range(&self, route: &Route<'_>, slices: &[Ident]) -> TokenStream {
        let inputs = route.site.chain.inputs.iter().filter(|own| own.is_selected());
        let items = || inputs.clone().map(|input| input.items[0]);
        if items().any(|item| route.terms.is_in_branch(item)) {
            return quote!(return __reduce::None);
        }
        let elements = items().map(|item| {
            let index = self.body[item].kind.operands()[1];
            self.substituting(index, self.index(route.site, item)).node(item)
        });
        quote! {
            let __index = __counter.first_missing([#(#slices.err()),*]);
            #(_ = &#elements;)*
            ::core::unreachable!("an index is out of range")
        }
    }

    /// The index of the element `item` where the counter is `__index`.
    fn index(&self, site: &Site, item: NodeId) -> TokenStream {
        let shifts = self.body.shifts(site, item).unwrap_or_default();
        shifts.iter().fold(quote!(__index), |moving, shift| {
            self.substituting(shift.moving, quote!((#moving))).node(shift.node)
        })
    }
}

/// The guards that a first slice which no kernel reads, as in `w[0] * xs[i]`, has no case of its own.
fn usual_keys(route: &Route<'_>, vector: &Vector) -> Vec<TokenStream> {
    let is_unread = route.site.chain.slices().next().is_some_and(|own| own.items.is_empty());
    let reductions = route.reductions.iter().zip(&vector.outputs).filter(|_| is_unread);
    let cases = reductions.flat_map(|(planned, &(result, ..))| {
        planned.cases.iter().filter(move |case| case.result == result)
    });
    let keys = cases.filter_map(|case| case.element).map(code::key);
    keys.map(|key| quote!(__reduce::Maybe(!__reduce::identical::<#key, _>(__elements).holds())))
        .collect()
}
