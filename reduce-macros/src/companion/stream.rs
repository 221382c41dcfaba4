//! Emits `stream` and `stream_of`.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::Function;
use super::parameters::{Parameter, is_transient};
use super::replay::{Prefix, Simple};
use crate::code::{nest, numbered};
use crate::pass::Pass;
use crate::ty::Ty;

/// The most slices that `Stream::push` takes.
const MAX_SLICES: usize = 8;

/// The code that is particular to one function's streams.
struct Streaming {
    /// Why `stream()` is ruled out, though `stream_of` is not.
    needs_len: Option<&'static str>,
    state: TokenStream,
    uses_len: bool,
    push: TokenStream,
    finish: TokenStream,
}

impl Function<'_> {
    /// The constructors, and the trait implementations behind them.
    pub(super) fn stream(&self) -> (TokenStream, TokenStream) {
        let Self { name, vis, generics, .. } = self;
        let parameters: Vec<_> =
            self.scalars().map(|(_, parameter)| parameter.declaration()).collect();
        let names: Vec<_> = self.scalars().map(|(_, parameter)| &parameter.name).collect();
        let len = quote!(__total_len: impl __reduce::TotalLen);

        let streaming = match self.streaming() {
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
                return (
                    [constructor(quote!(stream), None), constructor(quote!(stream_of), Some(&len))]
                        .into_iter()
                        .collect(),
                    quote!(),
                );
            }
        };
        let hidden = streaming.needs_len.map(|_| quote!(#[doc(hidden)]));
        let reason = streaming.needs_len.map(|reason| self.ruled_out(reason));
        let scalars = self.scalars_value(&names);
        let constructors = quote! {
            /// Starts a call whose slices arrive in pieces.
            #hidden
            #[inline]
            #vis fn stream(#(#parameters),*) -> __reduce::Stream<#name> where #reason {
                __reduce::open(#scalars, ::core::option::Option::None)
            }

            /// Starts a call whose slices arrive in pieces, with this many elements in all.
            #[inline]
            #[track_caller]
            #vis fn stream_of(#len, #(#parameters),*) -> __reduce::Stream<#name> {
                __reduce::open(#scalars, ::core::option::Option::Some(__reduce::TotalLen::get(__total_len)))
            }
        };
        (constructors, self.implementations(&streaming))
    }

    /// The parameters that are no slices, with their indices.
    fn scalars(&self) -> impl Iterator<Item = (usize, &Parameter)> {
        self.parameters.iter().enumerate().filter(|(_, parameter)| parameter.slice.is_none())
    }

    /// Other types may be less public than the function, so a struct hides them.
    fn has_only_primitive_scalars(&self) -> bool {
        self.scalars().all(|(_, parameter)| Ty::of(&parameter.ty, &[]).is_primitive())
    }

    /// All scalars as one value or pattern.
    fn scalars_value(&self, parts: &[impl quote::ToTokens]) -> TokenStream {
        if self.has_only_primitive_scalars() {
            quote!((#(#parts,)*))
        } else {
            quote!(__Scalars(#(#parts),*))
        }
    }

    fn implementations(&self, streaming: &Streaming) -> TokenStream {
        let (Self { name, output, mention, .. }, Streaming { state, uses_len, push, finish, .. }) =
            (self, streaming);
        let types: Vec<_> = self.scalars().map(|(_, parameter)| &parameter.ty).collect();
        let (scalars_type, definition) = if self.has_only_primitive_scalars() {
            (quote!((#(#types,)*)), quote!())
        } else {
            (quote!(__Scalars), quote!(pub struct __Scalars(#(#types),*);))
        };
        let scalars: Vec<_> =
            self.scalars().map(|(index, _)| numbered("parameter", index)).collect();
        let scalars = self.scalars_value(&scalars);
        let lens: Vec<_> = self.slices().map(|(index, ..)| numbered("parameter", index)).collect();
        let pieces: Vec<_> = self.slices().map(|(index, ..)| numbered("piece", index)).collect();
        let elements: Vec<_> = self.slices().map(|(_, _, slice)| &slice.element).collect();
        let count = Literal::usize_unsuffixed(pieces.len());
        let passes = self.body.iter().flat_map(|body| &body.staged.passes);
        let places = passes.flat_map(|(_, pass)| &pass.reductions).map(|reduction| reduction.place);
        quote! {
            #definition

            impl __reduce::Streamed for #name {
                type Slices = __reduce::Len<#count>;
                type Scalars = #scalars_type;
                type State = #state;
                const USES_LEN: ::core::primitive::bool = #uses_len;
                const PLACES: &'static [::core::primitive::usize] = &[#(#places),*];
            }

            impl __reduce::Push<(#(&[#elements],)*)> for #name {
                #[inline]
                fn push(
                    __state: &mut Self::State,
                    #scalars: &Self::Scalars,
                    __len: ::core::primitive::usize,
                    (#(#pieces,)*): (#(&[#elements],)*),
                ) {
                    let __executor = __reduce::Best;
                    #(let #lens = __len;)*
                    #push
                }
            }

            impl __reduce::Finish<#output> for #name {
                #[inline]
                fn finish(__state: Self::State, __scalars: Self::Scalars, __len: ::core::primitive::usize) -> #output {
                    let __executor = __reduce::Best;
                    #mention
                    let #scalars = &__scalars;
                    #(let (#lens, #pieces): (_, &[#elements]) = (__len, &[]);)*
                    #finish
                }
            }
        }
    }

    /// The code of the streams, or the reason why there are none.
    fn streaming(&self) -> Result<Streaming, &'static str> {
        let can_hold = |parameter: &Parameter| match &parameter.slice {
            Some(slice) => slice.array_len.is_none(),
            None => !is_transient(&parameter.ty),
        };
        let is_concrete = self.generics.params.is_empty() && !self.has_transient_output();
        if !is_concrete
            || !self.parameters.iter().all(can_hold)
            || !(1..=MAX_SLICES).contains(&self.slices().count())
        {
            return Err("OwnedParameters");
        }
        if self.body.is_none() {
            let (state, unreachable) = (quote!(__reduce::NoState), quote!(::core::unreachable!()));
            return Ok(Streaming {
                needs_len: None,
                state,
                uses_len: false,
                push: unreachable.clone(),
                finish: unreachable,
            });
        }
        let simple = Simple::of(self).ok_or("SimpleBody")?;
        let passes = &simple.body.staged.passes;
        let iterators = |at: usize, pass: &Pass| -> Option<Vec<_>> {
            let piece = |input| simple.parameter(at, input).map(|index| numbered("piece", index));
            pass.inputs()
                .iter()
                .map(|input| piece(input).map(|piece| quote!(#piece.iter())))
                .collect()
        };

        let (mut needs_len, mut push, mut close) = (None, TokenStream::new(), TokenStream::new());
        for (index, (at, pass)) in passes.iter().enumerate() {
            // A guard on the length alone is left out, so that `stream()` needs none. One that also
            // looks at a scalar may be all that keeps a term from failing.
            let may_fail =
                !pass.lead().is_vector() || pass.captures().any(|capture| capture.may_fail);
            let is_free = |guard: &Prefix| {
                guard.is_known
                    && !guard.uses_result
                    && (!guard.uses_len || (may_fail && guard.uses_scalar))
            };
            let prefix = simple.prefix(*at, pass, is_free);
            if prefix.uses_result {
                return Err("OnePass");
            }
            let iterators = iterators(*at, pass).filter(|_| prefix.is_known).ok_or("SimpleBody")?;
            if pass.reductions.iter().any(|reduction| reduction.plan.check_stream().is_err()) {
                needs_len = Some("OrderWithoutLength");
            } else if prefix.uses_len {
                needs_len = needs_len.or(Some("TermWithoutLength"));
            }
            let (state, prefix, results) = (numbered("state", index), prefix.code, pass.results());
            let feed = pass.with_job(&iterators, |job| quote!(#state.push(#job)));
            push.extend(quote!(let _ = (|| { #prefix ::core::option::Option::Some(#feed) })();));
            close.extend(quote!(let #results = #state.close();));
        }

        let states = nest((0..passes.len()).map(|index| numbered("state", index)));
        let body = simple.finish(|at, pass| {
            pass.with_job(&iterators(at, pass).unwrap_or_default(), |job| quote!({ let _ = #job; }))
        });
        Ok(Streaming {
            needs_len,
            state: nest(
                passes.iter().map(|(_, Pass { name, .. })| quote!(__reduce::PassState<#name>)),
            ),
            uses_len: simple.uses_len || simple.body.plans().any(|plan| plan.max_len.is_some()),
            push: quote!(let #states = __state; #push),
            finish: quote!(let #states = __state; #close #body),
        })
    }
}
