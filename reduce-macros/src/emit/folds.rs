//! The general route of a `fold`.

use proc_macro2::TokenStream;
use syn::{Expr, ExprClosure};

use super::Emitter;
use super::code::{self, ask, bound, type_of};
use super::general::accumulator;
use crate::ir::NodeId;
use crate::plan::route::Route;

impl Emitter<'_> {
    /// A fold whose closure offers its terms.
    pub(super) fn fold(&self, route: &Route<'_>, receiver: NodeId) -> TokenStream {
        let site = route.site;
        let names: Vec<_> = route.accumulated().map(accumulator).collect();
        let mut this = self.clone();
        let binding = this.bind_receiver(receiver);
        if let Some(step) = route.doubtful_step() {
            let code = this.node(step);
            let code = quote!(__reduce::changed(#code, |_| { #(#names.end_step();)* }));
            this.substitutions.insert(step, quote!({ #(#names.begin_step();)* #code }));
        }
        let is_counted =
            route.is_regular() && site.reductions.iter().all(|own| own.has_neutral_start);
        let iterator = this.node(receiver);
        let announced = is_counted.then(|| quote!(__reduce::Probe(&#iterator).announced()));
        let mut accumulators = self.accumulators(route, announced);
        let (fold, mut finish) = (this.written(site.node), self.finish(route));
        // Another type's `fold` may do anything with what its closure yields.
        if self.body[receiver].ty.yielded().is_none() {
            let [iterator, array] = [quote!(is_iterator), quote!(has_array_fold)]
                .map(|question| ask(type_of(&iterator), question));
            accumulators.extend(quote! {
                let __is_known = __reduce::Or(#iterator, #array);
                #(#names.decline_unless(__is_known.holds());)*
            });
            let running = self.running_value(&route.reductions[0], &quote!((*__value)));
            finish.extend(self.foreign_warning(route, type_of(quote!((__is_known, &#running)))));
        }
        // A `move` closure takes these reborrows, and leaves the accumulators for `finish`.
        let fold = quote!({ #(let #names = &mut *#names;)* #fold });
        let fold = quote!(__reduce::changed(#fold, |__value| { #finish }));
        let spies = self.missing_spies(route);
        let code = bound(binding, quote!({ #accumulators #fold }));
        quote!(#spies #code)
    }

    /// A fold's `closure` as two: one that computes the `term`, and one that is the rest of the `update`.
    pub(super) fn split_step(
        &self,
        closure: NodeId,
        update: NodeId,
        term: NodeId,
    ) -> (TokenStream, TokenStream) {
        let Some(Expr::Closure(own)) = self.body[closure].expr else {
            unreachable!("a mapped fold has a closure")
        };
        let ExprClosure { capture, or1_token, inputs, or2_token, output, .. } = own;
        let (running, item) = (&inputs[0], &inputs[1]);
        let value = code::in_edition(or2_token.span, &code::as_value(self.node(term)));
        let step = self.substituting(term, quote!(__term)).written(update);
        (
            quote!(#capture #or1_token #item #or2_token #value),
            quote!(|#running, __term| #output { #step }),
        )
    }
}
