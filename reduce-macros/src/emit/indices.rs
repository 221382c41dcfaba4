//! The slices that the vector route reads by `__counter`.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;

use super::Emitter;
use super::code::{self, ask, element_guards, numbered, type_of};
use crate::ir::{Access, Input};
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
        let inputs = &route.site.chain.inputs;
        guards.extend(usual_keys(route, vector));
        inputs.iter().find(|input| input.access == Access::Indexed)?;
        let range = match inputs.iter().position(|input| input.access == Access::Counted) {
            Some(at) => numbered("input", at).into_token_stream(),
            None => quote!((0..__len)),
        };
        guards.push(quote!(__reduce::Maybe(true)));
        let (mut slices, mut parts) = (Vec::new(), Vec::new());
        for (at, ty) in vector.loaded().filter(|&(at, _)| inputs[at].access == Access::Indexed) {
            let (input, ty) = (&inputs[at], code::primitive(ty));
            let container = self.node(input.source);
            guards.push(ask(type_of(&container), quote!(is_slice)));
            guards.extend(element_guards(&self.element_type(input), &ty, vector.has_methods));
            let slice = numbered("slice", at);
            let elements = quote!(__reduce::Probe(#slice).indexed_view().plain::<#ty>()?);
            let read = match input.reversals() % 2 {
                _ if input.has_stride() => quote!(strided),
                0 => quote!(forwards),
                _ => quote!(backwards),
            };
            let index = self.index(input);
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
            let __len = __counter.count();
        })
    }

    /// Panics as the user's code does where the first of `slices` ends. To go on by the general
    /// route would keep the optimiser from vectorising a loop around the site.
    fn out_of_range(&self, route: &Route<'_>, slices: &[Ident]) -> TokenStream {
        let inputs = route.site.chain.inputs.iter().filter(|own| own.access == Access::Indexed);
        if inputs.clone().any(|input| route.terms.is_in_branch(input.items[0])) {
            return quote!(return __reduce::None);
        }
        let elements = inputs.map(|input| {
            let index = self.body[input.items[0]].kind.operands()[1];
            self.substituting(index, self.index(input)).node(input.items[0])
        });
        quote! {
            let __index = __counter.first_missing([#(#slices.err()),*]);
            #(_ = &#elements;)*
            ::core::unreachable!("an index is out of range")
        }
    }

    /// The index of `input` where the counter is `__index`.
    fn index(&self, input: &Input) -> TokenStream {
        input.shifts.iter().fold(quote!(__index), |moving, shift| {
            self.substituting(shift.moving, quote!((#moving))).node(shift.node)
        })
    }
}

/// The guards that a first slice which no kernel reads, as in `w[0] * xs[i]`, has no case of its own.
fn usual_keys(route: &Route<'_>, vector: &Vector) -> Vec<TokenStream> {
    let has_keys = route.site.chain.slices().any(|input| input.access == Access::Keys);
    let reductions = route.reductions.iter().zip(&vector.outputs).filter(|_| has_keys);
    let cases = reductions.flat_map(|(planned, &(result, ..))| {
        planned.cases.iter().filter(move |case| case.result == result)
    });
    let keys = cases.filter_map(|case| case.element).map(code::key);
    let answers = keys.map(|key| ask(quote!(__elements), quote!(is::<#key, 0>)));
    answers.map(|answer| quote!(__reduce::Not(#answer))).collect()
}
