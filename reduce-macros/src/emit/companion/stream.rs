//! Emits `stream` and `stream_of`.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident};

use super::parameters::{Parameter, is_transient};
use super::{Function, copies};
use crate::emit::code::{floats, local, nest, numbered};
use crate::emit::{Mode, definitions};
use crate::plan::cases::Planned;
use crate::plan::route::Route;
use crate::plan::stages::{Feed, Lack, Simple};
use crate::read::written;

/// The most slices that `Stream::push` takes.
const MAX_SLICES: usize = 8;

/// The code that is particular to one function's streams.
#[derive(Default)]
pub struct Streaming {
    /// Why `stream()` is ruled out, though `stream_of` is not.
    needs_len: Option<&'static str>,
    state: TokenStream,
    uses_len: bool,
    push: TokenStream,
    finish: TokenStream,
}

impl Function<'_> {
    /// The constructors, given the code of the streams or the reason why there are none.
    pub(super) fn stream(&self, streaming: &Result<Streaming, &'static str>) -> TokenStream {
        let Self { vis, generics, .. } = self;
        let parameters: Vec<_> = self.scalars().map(Parameter::declaration).collect();
        let names: Vec<_> = self.scalars().map(|parameter| &parameter.name).collect();
        let total_len = local("total_len");
        let stream = match streaming {
            Ok(_) => self.streamed(),
            // It has the calls of a stream, so that only the constructor is an error.
            Err(_) => {
                let output = self.owned_output();
                let slices = self.slices().count().clamp(1, MAX_SLICES);
                quote!(__reduce::NoStream<#output>, __reduce::Len<#slices>)
            }
        };
        let open = |len: TokenStream| {
            let scalars = self.scalars_value(&names);
            match streaming {
                Ok(_) => quote!(__reduce::open(#scalars, #len)),
                Err(_) => quote!(#(let _ = #names;)* ::core::unreachable!()),
            }
        };

        let signature = quote! {
            /// Starts a call whose slices arrive in pieces.
            #[inline]
            #vis fn stream #generics(#(#parameters),*) -> __reduce::Stream<#stream>
        };
        let reason = streaming.as_ref().map_or_else(|&reason| Some(reason), |own| own.needs_len);
        let unannounced = self.define(&signature, &quote!(), reason, &open(quote!(__reduce::None)));

        let signature = quote! {
            /// Starts a call whose slices arrive in pieces, with this many elements in all.
            #[inline]
            #[track_caller]
            #vis fn stream_of #generics(#total_len: impl __reduce::TotalLen, #(#parameters),*)
                -> __reduce::Stream<#stream>
        };
        let code = open(quote!(__reduce::Some(__reduce::TotalLen::get(#total_len))));
        let announced =
            self.define(&signature, &quote!(), streaming.as_ref().err().copied(), &code);
        quote!(#unannounced #announced)
    }

    /// The type that stands for the function in `Stream<F>`: the companion, unless it is generic.
    fn streamed(&self) -> TokenStream {
        let (name, generics) = (format_ident!("{}_with", self.name), &self.turbofish);
        if generics.is_empty() {
            self.name.to_token_stream()
        } else {
            quote!(#name<#(#generics),*>)
        }
    }

    /// Other types may be less public than the function, so a struct hides them.
    fn has_only_primitive_scalars(&self) -> bool {
        self.scalars().all(|parameter| written(parameter.ty, &[]).is_primitive())
    }

    /// All scalars as one value or pattern.
    fn scalars_value(&self, parts: &[impl ToTokens]) -> TokenStream {
        if self.has_only_primitive_scalars() {
            quote!((#(#parts,)*))
        } else {
            quote!(__Scalars(#(#parts,)* __reduce::PhantomData))
        }
    }

    /// The trait implementations behind the constructors.
    pub(super) fn implementations(&self, streaming: &Streaming) -> TokenStream {
        let Self { output, generics, turbofish, .. } = self;
        let Streaming { state, uses_len, push, finish, .. } = streaming;
        let (bounds, streamed) = (&generics.where_clause, self.streamed());
        let marked = generics.type_params().map(|parameter| &parameter.ident);
        let marker = quote!(__reduce::PhantomData<fn(#(&#marked),*)>);
        let mut definitions = TokenStream::new();
        if !turbofish.is_empty() {
            let name = format_ident!("{}_with", self.name);
            // With no constructor, it hides no function of that name.
            definitions.extend(quote!(pub struct #name #generics #bounds { _types: #marker }));
        }
        let types: Vec<_> = self.scalars().map(|parameter| parameter.ty).collect();
        let mut scalars_type = quote!((#(#types,)*));
        if !self.has_only_primitive_scalars() {
            definitions
                .extend(quote!(pub struct __Scalars #generics(#(#types,)* #marker) #bounds;));
            scalars_type = quote!(__Scalars<#(#turbofish),*>);
        }
        let scalars: Vec<_> = self.scalars().map(|own| numbered("parameter", own.index)).collect();
        let (scalars, pieces) = (self.scalars_value(&scalars), self.for_slices("piece"));
        let elements: Vec<_> = self.slices().map(|slice| slice.element).collect();
        let count = Literal::usize_unsuffixed(elements.len());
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
                    let __states = &::core::cell::RefCell::new(__state);
                    let __feeding = __reduce::Feeding { states: __states, len: __len };
                    #push
                }
            }

            impl #generics __reduce::Finish<#output> for #streamed #bounds {
                #[inline]
                fn finish(
                    __state: Self::State,
                    #scalars: Self::Scalars,
                    __len: ::core::primitive::usize,
                ) -> #output {
                    #finish
                }
            }
        }
    }

    /// The code of the streams, or the reason why there are none.
    pub(super) fn streaming(&self) -> Result<Streaming, &'static str> {
        let slices = self.slices().count();
        let can_hold = (1..=MAX_SLICES).contains(&slices)
            && self.slices().all(|slice| slice.array_len.is_none())
            && !self.scalars().any(|parameter| is_transient(parameter.ty));
        if !can_hold || self.generics.lifetimes().next().is_some() || self.has_transient_output {
            return Err("OwnedParameters");
        }
        let mut streaming = Streaming::default();
        if self.is_stub {
            streaming.state = quote!(__reduce::NoState);
            streaming.push = quote!(::core::unreachable!());
            return Ok(Streaming { finish: streaming.push.clone(), ..streaming });
        }
        let simple = self.simple.as_ref().ok_or("SimpleBody")?;
        streaming.uses_len = !simple.measured.is_empty();
        for route in &simple.direct {
            let (feed, lack) = simple.feed(route)?;
            if route.needs_len() {
                streaming.needs_len = Some("OrderWithoutLength");
            } else if lack == Lack::Len {
                streaming.needs_len.get_or_insert("TermWithoutLength");
            }
            streaming.uses_len |= route.has_plan(|plan| plan.max_len.is_some());
            streaming.push.extend(self.feed(simple, route, feed));
        }

        let reductions: Vec<_> = simple.direct.iter().flat_map(|route| &route.reductions).collect();
        let mut results = vec![quote!(0.0); self.layout.reductions().count()];
        for (at, planned) in reductions.iter().enumerate() {
            results[planned.index] = quote!(__closed[#at]);
        }
        let caller = copies::finishing(&results, &quote!([__len; #slices]));
        let call = self.call_with(&caller, |parameter| match parameter.slice {
            Some(_) => quote!(&[]),
            None => numbered("parameter", parameter.index).into_token_stream(),
        });
        let count = reductions.len();
        let finish = quote! {
            let mut __closed = [0.0; #count];
            __reduce::Fed::close(__state, &mut __closed);
            #call
        };
        Ok(Streaming { state: nest(reductions.into_iter().map(state)), finish, ..streaming })
    }

    /// The statement that feeds one piece to `route`.
    fn feed(&self, simple: &Simple<'_>, route: &Route<'_>, feed: Feed) -> TokenStream {
        let copy = |deferred| self.emitter.copy(Mode::Feed { route: route.index, deferred });
        let emitter = match feed {
            Feed::Replay(deferred) => copy(Some(deferred)),
            Feed::Detached(needs) => {
                let items = copies::items(simple);
                let declarations = self.declarations(&needs, &copy(None));
                let site = copy(None).node(route.site.node);
                // A fold's closure may need the type that the body expects of it.
                let ty = floats(&route.body[route.site.node].ty);
                return quote!({ #items #declarations let _: #ty = #site; });
            }
        };
        let named =
            self.parameters.iter().filter(|own| own.slice.is_none() || own.variable.is_some());
        let declarations = named.map(|parameter| self.declare(parameter, &emitter));
        let (output, block) = (&self.output, emitter.block(&self.item.block));
        let count = self.layout.reductions().count();
        quote! {
            __reduce::replay(async {
                if __reduce::runs(false) {
                    return __reduce::never::<#output>();
                }
                let __caller = __reduce::Finishing { results: &[0.0; #count], lens: &[] };
                #(#declarations)*
                #block
            });
        }
    }
}

/// The state of one reduction, for whichever case its terms turn out to have.
fn state(planned: &Planned<'_>) -> TokenStream {
    let cases = planned.kernels().map(|kernel| definitions::case(planned, kernel.case));
    let states = cases.map(|case| quote!(__reduce::PassState<#case>));
    states.reduce(|earlier, later| quote!(__reduce::Either<#earlier, #later>)).unwrap_or_default()
}
