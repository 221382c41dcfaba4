//! A site whose slices are on a device: it asks for its passes, and waits for their results.

use proc_macro2::TokenStream;

use super::{Emitter, Mode, code, definitions};
use crate::ir::{Form, NodeId};
use crate::plan::device::parameter_of;
use crate::plan::passes::{self, Pass};
use crate::plan::route::Route;

impl Emitter<'_> {
    /// An emitter of a body in which empty slices stand for the device's `buffers`.
    pub fn for_device(&self, buffers: &[usize]) -> Self {
        let mut emitter = self.copy(Mode::Device { buffers: buffers.to_vec() });
        for (node, _) in self.body.uses(0..self.body.nodes.len()) {
            if let Some(at) = emitter.buffer_of(node).filter(|_| self.body.is_measured(node)) {
                let measured = code::numbered("measured", at);
                emitter.substitutions.insert(node, quote!(#measured));
            }
        }
        emitter
    }

    /// The value of a site.
    pub(super) fn on_device(&self, route: &Route<'_>) -> TokenStream {
        if self.shared.iter().flatten().any(|member| member.route.index == route.index) {
            return self.finished(route);
        }
        let attempts = route.vectors.iter().enumerate().map(|(at, vector)| {
            self.request(&passes::within(route, at), self.result_guards(route, vector))
        });
        let wait = wait(attempts);
        let counter =
            route.site.chain.counter().map(|counter| self.node(counter.source)).into_iter();
        let mut this = self.clone();
        let start = route.site.start().map(|start| this.take(&code::local("__start"), start).1);
        let value = this.finished(route);
        let code = match route.site.form {
            Form::End { is_nonempty, .. } => {
                let value = if is_nonempty { quote!((__len > 0).then(|| #value)) } else { value };
                let result = self.result_marker(route);
                quote!(#result let __len = #wait; __reduce::tied(__result, #value))
            }
            Form::Fold { .. } => quote!(let __start = #start; #wait; #value),
            Form::Loop { .. } => quote!(#wait; #value),
        };
        quote!(#(let __counter = #counter;)* #code)
    }

    /// Runs a pass of several sites.
    pub(super) fn shared_on_device(&self, pass: &Pass<'_>) -> TokenStream {
        let wait = wait([self.request(std::slice::from_ref(pass), Vec::new())].into_iter());
        quote!(#wait;)
    }

    /// The attempt to ask for `passes`, which all read the inputs of their first member.
    fn request(&self, passes: &[Pass<'_>], mut guards: Vec<TokenStream>) -> TokenStream {
        let (route, vector) = (passes[0][0].route, passes[0][0].vector());
        let mut loaded = Vec::new();
        for (input, ty) in route.site.chain.inputs.iter().zip(&vector.loads) {
            let Some(ty) = ty.as_ref().map(code::primitive) else { continue };
            guards.extend(code::element_guards(&self.element_type(input), &ty, vector.has_methods));
            loaded.push(self.buffer_of(input.source));
        }
        guards.extend(self.term_guards(&passes.concat()));

        let inputs = route.site.chain.slices().map(|input| self.buffer_of(input.source));
        let inputs = quote!(&[#(#inputs),*]);
        let elements = if route.site.chain.counter().is_some() {
            quote!(indexed(#inputs, __reduce::indices(&__counter)?))
        } else if route.checks_lengths() {
            quote!(zipped(#inputs))
        } else {
            quote!(shortest(#inputs))
        };
        let requests = passes.iter().map(|pass| {
            let reductions = pass.iter().map(|member| member.planned().index);
            let (formula, captures) = (definitions::formula(pass), self.captures_if_any(pass));
            let indices = quote!(&[#(#loaded),*], &[#(#reductions),*]);
            quote!(__caller.request::<#formula>(#indices, __elements.clone(), #captures)?;)
        });
        let statements = quote! {
            let __elements = __caller.#elements?;
            let __len = ::core::iter::ExactSizeIterator::len(&__elements);
            #(#requests)*
        };
        code::attempt(&quote!(__reduce::Best), guards, &statements, &quote!(__len))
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
