//! Emits `stream` and `stream_of`.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::Function;
use super::parameters::{Parameter, is_transient};
use crate::emit::code::{nest, numbered, public};
use crate::emit::{Emitter, Mode, definitions};
use crate::plan::route::Planned;
use crate::plan::stages::{Detached, Feed, Lack, Simple};
use crate::read::written;

/// The most slices that `Stream::push` takes.
const MAX_SLICES: usize = 8;

/// The code that is particular to one function's streams.
pub struct Streaming {
    /// Why `stream()` is ruled out, though `stream_of` is not.
    needs_len: Option<&'static str>,
    state: TokenStream,
    uses_len: bool,
    push: TokenStream,
    finish: TokenStream,
}

impl Function<'_> {
    /// The constructors, and the trait implementations behind them.
    pub(super) fn stream(
        &self,
        streaming: Result<Streaming, &'static str>,
    ) -> (TokenStream, TokenStream) {
        let Self { vis, generics, .. } = self;
        let parameters: Vec<_> =
            self.scalars().map(|(_, parameter)| parameter.declaration()).collect();
        let names: Vec<_> = self.scalars().map(|(_, parameter)| &parameter.name).collect();
        let total_len = public("total_len");
        let len = quote!(#total_len: impl __reduce::TotalLen);

        let streaming = match streaming {
            Ok(streaming) => streaming,
            Err(reason) => {
                let bounds = self.bounds(self.ruled_out(reason));
                // The result has the calls of a stream, so that only the constructor is an error.
                let output =
                    if self.has_transient_output() { quote!(()) } else { self.output.clone() };
                let slices = self.slices().count().clamp(1, MAX_SLICES);
                let constructor = |call, len: Option<&TokenStream>| {
                    let len = len.into_iter();
                    quote! {
                        #[doc(hidden)]
                        #[inline]
                        #vis fn #call #generics(#(#len,)* #(#parameters),*) -> __reduce::Stream<__reduce::NoStream<#output>, __reduce::Len<#slices>> #bounds {
                            #(let _ = #names;)*
                            ::core::unreachable!()
                        }
                    }
                };
                let constructors =
                    [constructor(quote!(stream), None), constructor(quote!(stream_of), Some(&len))];
                return (constructors.into_iter().collect(), quote!());
            }
        };
        let hidden = streaming.needs_len.map(|_| quote!(#[doc(hidden)]));
        let (bounds, unannounced) = (
            self.bounds(quote!()),
            self.bounds(
                streaming.needs_len.map(|reason| self.ruled_out(reason)).unwrap_or_default(),
            ),
        );
        let (scalars, streamed) = (self.scalars_value(&names), self.streamed());
        let constructors = quote! {
            /// Starts a call whose slices arrive in pieces.
            #hidden
            #[inline]
            #vis fn stream #generics(#(#parameters),*) -> __reduce::Stream<#streamed> #unannounced {
                __reduce::open(#scalars, __reduce::None)
            }

            /// Starts a call whose slices arrive in pieces, with this many elements in all.
            #[inline]
            #[track_caller]
            #vis fn stream_of #generics(#len, #(#parameters),*) -> __reduce::Stream<#streamed> #bounds {
                __reduce::open(#scalars, __reduce::Some(__reduce::TotalLen::get(#total_len)))
            }
        };
        (constructors, self.implementations(&streaming))
    }

    /// The type that stands for the function in `Stream<F>`: the companion, unless it is generic.
    fn streamed(&self) -> TokenStream {
        let (name, generics) =
            (format_ident!("{}_with", self.name), super::generic_names(self.generics));
        if generics.is_empty() {
            self.name.to_token_stream()
        } else {
            quote!(#name<#(#generics),*>)
        }
    }

    /// The parameters that are no slices, with their indices.
    fn scalars(&self) -> impl Iterator<Item = (usize, &Parameter)> {
        self.parameters.iter().enumerate().filter(|(_, parameter)| parameter.slice.is_none())
    }

    /// Other types may be less public than the function, so a struct hides them.
    fn has_only_primitive_scalars(&self) -> bool {
        self.scalars().all(|(_, parameter)| written(&parameter.ty, &[]).is_primitive())
    }

    /// All scalars as one value or pattern.
    fn scalars_value(&self, parts: &[impl ToTokens]) -> TokenStream {
        if self.has_only_primitive_scalars() {
            quote!((#(#parts,)*))
        } else {
            quote!(__Scalars(#(#parts,)* __reduce::PhantomData))
        }
    }

    fn implementations(&self, streaming: &Streaming) -> TokenStream {
        let (Self { output, generics, .. }, Streaming { state, uses_len, push, finish, .. }) =
            (self, streaming);
        let (bounds, streamed, generic_names) =
            (&generics.where_clause, self.streamed(), super::generic_names(self.generics));
        let marked = generics.type_params().map(|parameter| &parameter.ident);
        let marker = quote!(__reduce::PhantomData<fn(#(&#marked),*)>);
        let name = format_ident!("{}_with", self.name);
        let mut definitions = if generic_names.is_empty() {
            quote!()
        } else {
            quote!(pub struct #name #generics(#marker) #bounds;)
        };
        let types: Vec<_> = self.scalars().map(|(_, parameter)| &parameter.ty).collect();
        let mut scalars_type = quote!((#(#types,)*));
        if !self.has_only_primitive_scalars() {
            definitions
                .extend(quote!(pub struct __Scalars #generics(#(#types,)* #marker) #bounds;));
            scalars_type = quote!(__Scalars<#(#generic_names),*>);
        }
        let scalars: Vec<_> =
            self.scalars().map(|(index, _)| numbered("parameter", index)).collect();
        let scalars = self.scalars_value(&scalars);
        let pieces: Vec<_> = self.slices().map(|(index, ..)| numbered("piece", index)).collect();
        let elements: Vec<_> = self.slices().map(|(_, _, slice)| &slice.element).collect();
        let count = Literal::usize_unsuffixed(pieces.len());
        quote! {
            #definitions

            impl #generics __reduce::Streamed for #streamed #bounds {
                type Slices = __reduce::Len<#count>;
                type Scalars = #scalars_type;
                type State = #state;
                const USES_LEN: ::core::primitive::bool = #uses_len;
            }

            impl #generics __reduce::Push<(#(&[#elements],)*)> for #streamed #bounds {
                #[inline]
                fn push(
                    __state: &mut Self::State,
                    #scalars: &Self::Scalars,
                    __len: ::core::primitive::usize,
                    (#(#pieces,)*): (#(&[#elements],)*),
                ) {
                    let __feeding = __reduce::Feeding { states: &::core::cell::RefCell::new(__state), len: __len };
                    #push
                }
            }

            impl #generics __reduce::Finish<#output> for #streamed #bounds {
                #[inline]
                fn finish(__state: Self::State, #scalars: Self::Scalars, __len: ::core::primitive::usize) -> #output {
                    #finish
                }
            }
        }
    }

    /// The code of the streams, or the reason why there are none.
    pub(super) fn streaming(&self) -> Result<Streaming, &'static str> {
        let can_hold = |parameter: &Parameter| match &parameter.slice {
            Some(slice) => slice.array_len.is_none(),
            None => !is_transient(&parameter.ty),
        };
        let borrows = self.generics.lifetimes().next().is_some() || self.has_transient_output();
        if borrows
            || !self.parameters.iter().all(can_hold)
            || !(1..=MAX_SLICES).contains(&self.slices().count())
        {
            return Err("OwnedParameters");
        }
        let Some(emitter) = self.emitter else {
            let (state, unreachable) = (quote!(__reduce::NoState), quote!(::core::unreachable!()));
            return Ok(Streaming {
                needs_len: None,
                state,
                uses_len: false,
                push: unreachable.clone(),
                finish: unreachable,
            });
        };
        let simple = self.simple.as_ref().ok_or("SimpleBody")?;
        let routes = simple.direct.iter().map(|&index| &emitter.layout.routes[index]);

        let (mut needs_len, mut push) = (None, TokenStream::new());
        for (&index, route) in simple.direct.iter().zip(routes.clone()) {
            let (feed, lack) = simple.feed(route)?;
            if route.plans().any(|plan| plan.check_stream().is_err()) {
                needs_len = Some("OrderWithoutLength");
            } else if lack == Lack::Len {
                needs_len = needs_len.or(Some("TermWithoutLength"));
            }
            push.extend(self.feed(simple, emitter, index, feed));
        }

        let reductions: Vec<_> = routes.clone().flat_map(|route| &route.reductions).collect();
        let mut results = vec![quote!(0.0); emitter.layout.reductions().count()];
        for (at, planned) in reductions.iter().enumerate() {
            results[planned.index] = quote!(__closed[#at]);
        }
        let argument = |(index, parameter): (usize, &Parameter)| match parameter.slice {
            Some(_) => quote!(&[]),
            None => numbered("parameter", index).into_token_stream(),
        };
        let (count, slices) = (reductions.len(), self.slices().count());
        let caller =
            quote!(__reduce::Finishing { results: &[#(#results),*], lens: &[__len; #slices] });
        let call = self.call_with(caller, self.parameters.iter().enumerate().map(argument));
        Ok(Streaming {
            needs_len,
            state: nest(reductions.iter().map(|planned| state(planned))),
            uses_len: !simple.measured.is_empty()
                || routes.flat_map(|route| route.plans()).any(|plan| plan.max_len.is_some()),
            push,
            finish: quote!(let mut __closed = [0.0; #count]; __reduce::Fed::close(__state, &mut __closed); #call),
        })
    }

    /// The statement that feeds one piece to the route `index`.
    fn feed(
        &self,
        simple: &Simple<'_, '_>,
        emitter: &Emitter<'_>,
        index: usize,
        feed: Feed,
    ) -> TokenStream {
        let piece = |index, _: &_| numbered("piece", index).into_token_stream();
        match feed {
            Feed::Detached(needs) => {
                let emitter = emitter.copy(Mode::Feed { route: index, deferred: None });
                let (items, declarations) = (
                    self.items(simple),
                    self.declarations(&emitter, &needs, &quote!(__feeding), piece),
                );
                let site = emitter.node(emitter.layout.routes[index].site.node);
                quote!({ #items #declarations let _ = #site; })
            }
            Feed::Replay(deferred) => {
                let emitter = emitter.copy(Mode::Feed { route: index, deferred: Some(deferred) });
                let is_named = |&index: &usize| {
                    self.parameters[index]
                        .slice
                        .as_ref()
                        .is_none_or(|slice| slice.variable.is_some())
                };
                let all = Detached {
                    parameters: (0..self.parameters.len()).filter(is_named).collect(),
                    ..Detached::default()
                };
                let (declarations, block) = (
                    self.declarations(&emitter, &all, &quote!(__feeding), piece),
                    emitter.block(self.block),
                );
                let (output, count) = (&self.output, emitter.layout.reductions().count());
                quote! {
                    __reduce::replay(async {
                        if __reduce::runs(false) {
                            return __reduce::never::<#output>();
                        }
                        let __caller = __reduce::Finishing { results: &[0.0; #count], lens: &[] };
                        #declarations
                        ::core::convert::identity::<#output>(#block)
                    });
                }
            }
        }
    }
}

/// The state of one reduction, for whichever case its terms turn out to have.
fn state(planned: &Planned<'_>) -> TokenStream {
    let states = planned
        .kernels()
        .map(|(at, _)| definitions::case(planned, at))
        .map(|case| quote!(__reduce::PassState<#case>));
    states.reduce(|earlier, later| quote!(__reduce::Either<#earlier, #later>)).unwrap_or_default()
}
