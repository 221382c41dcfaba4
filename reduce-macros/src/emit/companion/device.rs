//! Emits `gpu` and `gpu_each`, and the copy of the body that waits for the device at each pass.

use proc_macro2::TokenStream;
use syn::{Generics, Pat, parse_quote};

use super::parameters::{Parameter, Slice, with_lifetime};
use super::side_by_side::Processor;
use super::{Function, copies};
use crate::emit::code::{local, numbered};
use crate::plan::device;

impl Function<'_> {
    /// `has_tiles` says that `each` runs results side by side.
    pub(super) fn device(&self, has_tiles: bool) -> TokenStream {
        let plain = self.parameters.iter().filter(|own| own.has_plain_pattern());
        let slices: Vec<_> = plain.flat_map(|own| &own.slice).map(|slice| slice.index).collect();
        let routes = &self.layout.with_trees();
        let planned = if self.is_stub {
            Ok(slices.clone())
        } else if self.has_transient_output {
            Err("OwnedResult")
        } else {
            device::buffers(self.emitter.body, routes, &slices)
        };
        let buffers = planned.as_ref().unwrap_or(&slices);
        let reason = planned.as_ref().err().copied();
        let is_serial = routes.iter().any(|route| route.is_serial());
        let gpu =
            self.device_call(buffers, false, reason.or(is_serial.then_some("PartsForDevice")));
        let no_batch = reason.or(self.no_batch());
        let gpu_each = self.device_call(buffers, true, no_batch);
        let body = reason.is_none().then(|| self.device_body(buffers));
        let tile = no_batch.is_none().then(|| self.device_tile(buffers, has_tiles));
        quote!(__reduce::if_gpu! { #body #tile #gpu #gpu_each })
    }

    /// The function that fills a tile side by side, or else leaves it.
    fn device_tile(&self, buffers: &[usize], has_tiles: bool) -> TokenStream {
        let (output, bounds, generics) =
            (&self.output, &self.generics.where_clause, self.with_device());
        let names = self.on_host(buffers).map(|own| numbered("parameter", own.index));
        let types = self.on_host(buffers).map(|own| own.ty);
        let is_buffer = |own: &Slice<'_>| own.array_len.is_none() && buffers.contains(&own.index);
        let can_fill = has_tiles && self.slices().all(is_buffer);
        let code = can_fill.then(|| self.side_by_side(Processor::Device)).flatten();
        quote! {
            #[inline]
            fn __device_tile #generics(
                __tile: __reduce::device::Tile<'_, '_, __Gpu, #output>,
                (#(#names,)*): (#(&(#types),)*),
            ) -> ::core::result::Result<(), __Gpu::Error> #bounds {
                #code
                ::core::result::Result::Ok(())
            }
        }
    }

    fn with_device(&self) -> Generics {
        let mut generics = self.generics.clone();
        generics.params.push(parse_quote!(__Gpu: __reduce::device::Device));
        generics
    }

    /// The parameters that stay on the host.
    fn on_host(&self, buffers: &[usize]) -> impl Iterator<Item = &Parameter<'_>> {
        self.parameters.iter().filter(|parameter| !buffers.contains(&parameter.index))
    }

    /// `gpu`, or `gpu_each`. With a `reason`, it is ruled out.
    fn device_call(&self, buffers: &[usize], is_each: bool, reason: Option<&str>) -> TokenStream {
        let Self { name, vis, turbofish, .. } = self;
        let output = self.owned_output();
        let (argument, convert) =
            if is_each { (quote!(Batch), quote!(batch)) } else { (quote!(View), quote!(view)) };
        let (mut generics, lifetime) = (self.with_device(), parse_quote!('__buffer));
        generics.params.insert(0, parse_quote!(#lifetime));
        let mut parameters = self.declared();
        let (mut outlives, mut inputs) = (TokenStream::new(), Vec::new());
        let on_device = self.slices().filter(|slice| buffers.contains(&slice.index));
        for Slice { index, name, element, array_len } in on_device {
            let element = with_lifetime(element, &lifetime);
            parameters[*index] =
                quote!(#name: impl ::core::convert::Into<__Gpu::#argument<#lifetime, #element>>);
            outlives.extend(quote!([#element]: #lifetime,));
            let len = array_len.map_or(quote!(None), |len| quote!(Some(#len)));
            inputs
                .push(quote!(__Gpu::#convert(::core::convert::Into::into(#name), __reduce::#len)));
        }

        let (gpu, out) = (local("gpu"), local("out"));
        let arguments = self.on_host(buffers).map(|Parameter { name, .. }| {
            if is_each { quote!(__reduce::Probe(&#name).clone_argument()) } else { quote!(#name) }
        });
        let body = quote!(#name::__on_device::<#(#turbofish,)* __Gpu>);
        let body = quote!(|__caller| #body(__caller, #(#arguments),*));
        let count = self.layout.reductions().count();
        let takes_turns = device::can_take_turns(self.emitter.body, &self.layout.with_trees());
        let context = quote!(#gpu, &__reduce::device::queue(#count, #takes_turns), &[#(#inputs),*]);
        let (signature, code) = if is_each {
            let signature = quote! {
                /// `each` on a `reduce_gpu::Gpu`, with a `reduce_gpu::Batch` or a buffer for each slice.
                ///
                /// # Errors
                ///
                /// A `reduce_gpu::Error`, which leaves `out` unchanged.
                #vis fn gpu_each #generics(#gpu: &__Gpu, #(#parameters,)* #out: &mut [#output])
                    -> ::core::result::Result<(), __Gpu::Error>
            };
            let names = self.on_host(buffers).map(|own| &own.name);
            let tile =
                quote!(#name::__device_tile::<#(#turbofish,)* __Gpu>(__tile, (#(&#names,)*)));
            (signature, quote!(__reduce::device::each(#context, #out, |__tile| #tile, #body)))
        } else {
            let signature = quote! {
                /// Runs the reductions on a `reduce_gpu::Gpu`, with a buffer or a view for each slice.
                ///
                /// # Errors
                ///
                /// A `reduce_gpu::Error`.
                #vis fn gpu #generics(#gpu: &__Gpu, #(#parameters),*)
                    -> ::core::result::Result<#output, __Gpu::Error>
            };
            (signature, quote!(__reduce::device::once(#context, #body)))
        };
        let code = if reason.is_some() { self.unreachable() } else { code };
        self.define(&signature, &outlives, reason, &code)
    }

    fn device_body(&self, buffers: &[usize]) -> TokenStream {
        let (output, bounds) = (&self.output, &self.generics.where_clause);
        let generics = self.with_device();
        let parameters = self.on_host(buffers).map(|&Parameter { index, ty, .. }| {
            let name = numbered("parameter", index);
            quote!(#name: #ty)
        });
        let declare = |&Parameter { index, pattern, variable, ref slice, .. }: &Parameter<'_>| {
            let (Some(slice), Some(at)) = (slice, buffers.iter().position(|&own| own == index))
            else {
                let (name, uses) =
                    (numbered("parameter", index), copies::uses(self.emitter.body, index));
                // As in an `async fn`, what the pattern leaves lives as long as the body.
                let parts =
                    (!matches!(pattern, Pat::Wild(_))).then(|| quote!(let #pattern = #name;));
                return quote!(let mut #name = #name; #parts #uses);
            };
            let (element, measured) = (slice.element, numbered("measured", at));
            let declare = |variable| {
                quote! {
                    let #variable: &[#element] = &[];
                    let #measured = __reduce::Measured::new(__caller, #at, #variable);
                }
            };
            variable.map(declare).unwrap_or_default()
        };
        let block = (!self.is_stub).then(|| {
            let declarations = self.parameters.iter().map(declare);
            let block = self.emitter.for_device(buffers).block(&self.item.block);
            quote!(#(#declarations)* #block)
        });
        let (block, mention) = (block.unwrap_or(quote!(__reduce::never())), self.mention());
        // Clippy sees the user's code once, and not the waits in this copy.
        quote! {
            fn __on_device #generics(__caller: __reduce::device::OnDevice<'_>, #(#parameters),*)
                -> impl ::core::future::IntoFuture<Output = #output> #bounds
            {
                #mention
                #[cfg(clippy)]
                return ::core::future::pending();
                #[cfg(not(clippy))]
                async move {
                    if __reduce::runs(false) {
                        return __reduce::never::<#output>();
                    }
                    #block
                }
            }
        }
    }
}
