//! A site whose slices are on a device: it asks for its passes, and waits for their results.

use proc_macro2::TokenStream;
use quote::quote;

use super::code::nest;
use super::vector::element_guards;
use super::{Emitter, Mode, code, definitions};
use crate::ir::{Access, Form, NodeId};
use crate::plan::device::{is_measured, parameter_of, slices_of};
use crate::plan::passes::{self, Member, Pass};

impl Emitter<'_> {
    /// An emitter of a body whose parameters `buffers` are empty slices that stand for the device's.
    pub fn for_device(&self, buffers: &[usize]) -> Self {
        let mut emitter = self.copy(Mode::Device { buffers: buffers.to_vec() });
        for (node, _) in self.body.uses(0..self.body.nodes.len()) {
            if let Some(at) = emitter.buffer_of(node).filter(|_| is_measured(self.body, node)) {
                let slice = self.node(node);
                emitter
                    .substitutions
                    .insert(node, quote!(__reduce::Measured::new(__caller, #at, #slice)));
            }
        }
        emitter
    }

    /// The value of the site `index`.
    pub(super) fn on_device(&self, index: usize) -> TokenStream {
        let (routes, route) = (&self.layout.routes, &self.layout.routes[index]);
        let is_member = |pass: &Pass| pass.iter().any(|member| member.route == index);
        if self.layout.shared.iter().any(|shared| is_member(&shared.pass)) {
            return self.finished(route);
        }
        let attempts = (0..route.vectors.len()).map(|vector| {
            self.request(&passes::within(routes, index, vector), self.result_guards(index, vector))
        });
        let wait = wait(attempts);
        let counter = route.site.chain.inputs.iter().find(|own| own.access == Access::Counted);
        let counter = counter.map(|counter| self.node(counter.source)).into_iter();
        let this = match route.site.form {
            Form::Fold { start, .. } => self.substituting(start, quote!(__start)),
            _ => self.clone(),
        };
        let value = this.finished(route);
        let code = match route.site.form {
            Form::End { is_nonempty, .. } => {
                let value = if is_nonempty { quote!((__len > 0).then(|| #value)) } else { value };
                let result = self.result_marker(route);
                quote!(#result let __len = #wait; __reduce::tied(__result, #value))
            }
            Form::Fold { start, .. } => {
                let start = self.node(start);
                quote!(let __start = #start; #wait; #value)
            }
            Form::Loop { .. } => quote!(#wait; #value),
        };
        quote!(#(let __counter = #counter;)* #code)
    }

    /// Runs a pass of several sites.
    pub(super) fn shared_on_device(&self, pass: &Pass) -> TokenStream {
        let wait = wait([self.request(std::slice::from_ref(pass), Vec::new())].into_iter());
        quote!(#wait;)
    }

    /// The attempt to ask for `passes`, which all read the inputs of their first member.
    fn request(&self, passes: &[Pass], mut guards: Vec<TokenStream>) -> TokenStream {
        let route = &self.layout.routes[passes[0][0].route];
        let vector = self.vector_of(passes[0][0]);
        let mut loaded = Vec::new();
        for (input, ty) in route.site.chain.inputs.iter().zip(&vector.loads) {
            let Some(ty) = ty.as_ref().map(code::primitive) else { continue };
            guards.extend(element_guards(&self.element_type(input), &ty, vector.has_methods));
            loaded.push(self.buffer_of(input.source));
        }
        let sites = definitions::sites_of(&passes.concat());
        guards.extend(sites.into_iter().flat_map(|member| self.term_guards(member)));

        let inputs = slices_of(route).map(|input| self.buffer_of(input.source));
        let inputs = quote!(&[#(#inputs),*]);
        let elements = if slices_of(route).count() < route.site.chain.inputs.len() {
            quote!(indexed(#inputs, __reduce::indices(&__counter)?))
        } else if route.is_elementwise() && !route.site.is_loop() {
            quote!(zipped(#inputs))
        } else {
            quote!(shortest(#inputs))
        };
        let requests = passes.iter().map(|pass| {
            let index = |own: &Member| self.layout.routes[own.route].reductions[own.reduction].index;
            let reductions = pass.iter().map(index);
            let (formula, captures) =
                (definitions::formula(self.layout, pass), self.captures_if_any(pass));
            quote! {
                __caller.request::<#formula>(&[#(#loaded),*], &[#(#reductions),*], __elements.clone(), #captures)?;
            }
        });
        let guards = nest(guards);
        quote! {
            __reduce::attempt(__reduce::Best, #guards, || {
                let __elements = __caller.#elements?;
                let __len = ::core::iter::ExactSizeIterator::len(&__elements);
                #(#requests)*
                __reduce::Some(__len)
            })
        }
    }

    /// The index of the variable `node` among the buffers.
    fn buffer_of(&self, node: NodeId) -> Option<usize> {
        let Mode::Device { buffers } = &self.mode else { return None };
        buffers.iter().position(|&index| Some(index) == parameter_of(self.body, node))
    }
}

fn wait(attempts: impl Iterator<Item = TokenStream>) -> TokenStream {
    let attempts = attempts.reduce(|first, second| quote!(#first.or(#second)));
    quote!(__caller.wait(#attempts.for_device::<__Gpu>()).await)
}
