//! The vector route of a site, whose inputs are bound already.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use super::code::{self, blaming, nest, numbered, type_of};
use super::{Emitter, Mode, definitions};
use crate::ir::{Access, Form, Kind, Ty};
use crate::plan::captures::{Capture, Guard};
use crate::plan::passes::{self, Member};
use crate::plan::vector::Vector;

impl Emitter<'_> {
    pub(super) fn vector_of(&self, member: Member) -> &Vector {
        &self.layout.routes[member.route].vectors[member.vector]
    }

    /// An emitter of code that runs ahead of the terms.
    fn ahead(&self) -> Self {
        Self { has_spies: false, has_warnings: false, ..self.clone() }
    }

    /// Whether the compiler confirms the type of a capture by a guard. Where the general route is
    /// out of sight, the term's own type must decide that of a literal.
    fn is_guarded(&self, guard: &Guard) -> bool {
        !matches!(*guard, Guard::Operand(node, _) if self.mode == Mode::Finished && self.body[node].ty == Ty::Literal)
    }

    /// The guards on what `member` computes, as opposed to what it reads and yields.
    pub(super) fn term_guards(&self, member: Member) -> Vec<TokenStream> {
        let guards = self.vector_of(member).guards.iter().filter(|guard| self.is_guarded(guard));
        guards.map(|guard| self.ahead().guard(guard)).collect()
    }

    /// The captures of `pass`. A guard that only the run can decide leaves with `?`.
    pub(super) fn captures(&self, pass: &[Member]) -> TokenStream {
        let this = self.ahead();
        let of_site = |member: &Member| {
            let vector = self.vector_of(*member);
            let value = |capture: &Capture| {
                let (code, ty, lanes) = (
                    this.node(capture.node),
                    code::primitive(&capture.ty),
                    code::lanes(&capture.ty),
                );
                let guard = Guard::Operand(capture.node, capture.ty.clone());
                let value = match &self.body[capture.node] {
                    _ if vector.guards.contains(&guard) && self.is_guarded(&guard) => {
                        quote!(__reduce::read::<#ty, _>(&(#code))?)
                    }
                    own if matches!(own.kind, Kind::Convert(_)) => {
                        quote!(::core::convert::identity::<#ty>(#code))
                    }
                    own => quote_spanned!(blaming(&own.expr)=> __reduce::value::<#ty, _>(&(#code))),
                };
                match capture.ty {
                    Ty::Float(_) => quote!(__reduce::Number::widen::<#lanes>(#value)),
                    _ => quote!(__reduce::Element::loaded(#value)),
                }
            };
            let is_ordered = |guard: &Guard| {
                let &Guard::Ordered(clamp, float) = guard else { return None };
                let bounds = self.body[clamp].kind.operands().into_iter().skip(1);
                let bounds: Vec<_> =
                    bounds.map(|node| value(&Capture { node, ty: Ty::Float(float) })).collect();
                Some(quote!((#(#bounds)<=*).then_some(())?;))
            };
            let (checks, values) = (
                vector.guards.iter().filter_map(is_ordered),
                nest(vector.captures.iter().map(value)),
            );
            if vector.captures.is_empty() { values } else { quote!({ #(#checks)* #values }) }
        };
        nest(definitions::sites_of(pass).iter().map(of_site))
    }

    /// Those captures, unless `__len` is zero. Then no term runs, so `xs[0]` must not either.
    pub(super) fn captures_if_any(&self, pass: &[Member]) -> TokenStream {
        let captures = self.captures(pass);
        if pass.iter().all(|&member| self.vector_of(member).captures.is_empty()) {
            return captures;
        }
        quote!(if __len == 0 { ::core::default::Default::default() } else { #captures })
    }

    /// Runs `pass` on the first `__len` elements of each `__slice`.
    fn run(&self, pass: &[Member]) -> TokenStream {
        let (route, vector) = (&self.layout.routes[pass[0].route], self.vector_of(pass[0]));
        let (formula, captures, mut caller) = (
            definitions::formula(self.layout, pass),
            self.captures_if_any(pass),
            self.caller(pass[0].route),
        );
        if route.site.chain.is_parallel && route.plans().all(|plan| plan.check_par().is_ok()) {
            caller = quote!(__reduce::on_pool(#caller));
        }
        // A stream finds its state by the case.
        let name = match (&self.mode, route.vector_kernel(vector, pass[0].reduction)) {
            (Mode::Feed { route: fed, .. }, Some((case, _))) if *fed == pass[0].route => {
                definitions::case(&route.reductions[pass[0].reduction], case)
            }
            _ => formula.clone(),
        };
        let loaded = (0..vector.loads.len()).filter(|&at| vector.loads[at].is_some());
        let slices =
            nest(loaded.map(|at| numbered("slice", at)).map(|slice| quote!(&#slice[..__len])));
        quote!(__reduce::Caller::run::<#name>(#caller, __reduce::Vectorised::<#formula, _>::new(#slices, #captures)))
    }

    /// Runs the passes of a site, and yields a chain's result, or else the total of each reduction.
    fn run_site(&self, route: usize, vector: usize) -> TokenStream {
        let own = &self.layout.routes[route];
        let mut passes = passes::within(&self.layout.routes, route, vector);
        if let Mode::Feed { .. } = self.mode {
            passes = passes.into_iter().flatten().map(|member| vec![member]).collect();
        }
        let runs = passes.iter().map(|pass| {
            let (results, run) = (
                nest(pass.iter().map(|member| numbered("total", member.reduction))),
                self.run(pass),
            );
            quote!(let #results = #run;)
        });
        let totals = (0..own.reductions.len()).map(|at| numbered("total", at));
        let value = match own.site.form {
            Form::End { is_nonempty: true, .. } => quote!((__len > 0).then_some(__total0)),
            Form::End { .. } => quote!(__total0),
            _ => quote!([#(__reduce::total(#totals)),*]),
        };
        quote!({ #(#runs)* #value })
    }

    /// Writes the `__totals` of a loop or a fold to its running values, once its slices are let go.
    fn settle_totals(&self, route: usize) -> Option<TokenStream> {
        let own = &self.layout.routes[route];
        let settle = |(at, planned): (usize, _)| {
            self.settle(planned, &quote!(__start), &quote!(__totals[#at]))
        };
        (!matches!(own.site.form, Form::End { .. }))
            .then(|| own.reductions.iter().enumerate().map(settle).collect())
    }

    /// The `let`s of slices whose types are written, and of their common length.
    fn written_slices(
        &self,
        member: Member,
        checks_lengths: bool,
        elements: impl Fn(usize) -> TokenStream,
    ) -> TokenStream {
        let loads = &self.vector_of(member).loads;
        let slices: Vec<_> = (0..loads.len()).map(|at| numbered("slice", at)).collect();
        let types = loads.iter().map(|ty| ty.as_ref().map_or(quote!(_), code::primitive));
        let (values, len) = (
            (0..loads.len()).map(elements),
            if checks_lengths { quote!(zipped_len) } else { quote!(shortest) },
        );
        quote!(#(let #slices: &[#types] = #values;)* let __len = __reduce::#len([#(#slices.len()),*]);)
    }

    /// A site that needs no guard.
    pub(super) fn proven(&self, route: usize, checks_lengths: bool) -> TokenStream {
        let slices =
            self.written_slices(Member { route, vector: 0, reduction: 0 }, checks_lengths, |at| {
                let input = numbered("input", at);
                quote!(__reduce::Contiguous::elements(&#input))
            });
        let run = self.run_site(route, 0);
        let start = matches!(self.layout.routes[route].site.form, Form::Fold { .. })
            .then(|| quote!(__start));
        match self.settle_totals(route) {
            Some(settle) => quote!(#slices let __totals = #run; #settle #start),
            None => quote!(#slices #run),
        }
    }

    /// Declares `name` as the attempt at a pass of several sites.
    pub(super) fn shared_pass(&self, name: &Ident, pass: &[Member]) -> TokenStream {
        let slices = self.written_slices(pass[0], true, |at| {
            let source =
                self.ahead().node(self.layout.routes[pass[0].route].site.chain.inputs[at].source);
            quote!((#source).iter().as_slice())
        });
        let guards = nest(
            pass.iter().flat_map(|&member| self.term_guards(member)).chain([quote!(__reduce::Yes)]),
        );
        let (caller, run) = (self.caller(pass[0].route), self.run(pass));
        quote!(let #name = __reduce::attempt(#caller, #guards, || { #slices __reduce::Some(#run) });)
    }

    /// The attempts at each of a site's vector routes.
    pub(super) fn attempts(&self, route: usize) -> Option<TokenStream> {
        let attempts =
            (0..self.layout.routes[route].vectors.len()).map(|vector| self.attempt(route, vector));
        let settle = self.settle_totals(route).map(|settle| quote!(.map(|__totals| { #settle })));
        let required = self.options.needs_vector.then(|| quote!(.required()));
        attempts
            .reduce(|first, second| quote!(#first.or(#second)))
            .map(|attempts| quote!(#attempts #required #settle))
    }

    fn attempt(&self, index: usize, at: usize) -> TokenStream {
        let (route, member) =
            (&self.layout.routes[index], Member { route: index, vector: at, reduction: 0 });
        let (site, vector) = (route.site, self.vector_of(member));
        let mut guards = self.term_guards(member);
        let (mut slices, mut lens, mut range) = (TokenStream::new(), Vec::new(), None);
        for (at, (input, load)) in site.chain.inputs.iter().zip(&vector.loads).enumerate() {
            let (source, slice) = (numbered("source", at), numbered("slice", at));
            if input.access == Access::Counted {
                let counter = numbered("input", at);
                guards.push(quote!(__reduce::Maybe(true)));
                slices.extend(quote!(let __range = __reduce::indices(&#counter)?;));
                range = Some(quote!(.get(__range.clone())?));
                continue;
            }
            guards.push(quote!(#source.guard()));
            let Some(ty) = load.as_ref().map(code::primitive) else {
                // An index must be in range, and an item may have a destructor.
                let is_borrowed = matches!(input.access, Access::Borrowed(_))
                    || matches!(self.body[input.source].ty, Ty::Ref(_));
                guards.extend(
                    (!is_borrowed)
                        .then(|| quote!(__reduce::Probe(#source.element()).is_primitive())),
                );
                guards.extend(range.is_some().then(|| quote!(__reduce::No)));
                lens.push(quote!(#source.count()));
                continue;
            };
            guards.extend(element_guards(&quote!(#source.element()), &ty, vector.has_methods));
            slices.extend(quote!(let #slice = #source.get::<#ty>()? #range;));
            lens.push(quote!(#slice.len()));
        }
        guards.extend(
            site.chain
                .array_zip
                .map(|_| quote!(__reduce::Probe(__reduce::type_of(&__zip0)).is_array_zip())),
        );

        let mut value = self.run_site(index, at);
        if matches!(site.form, Form::End { .. }) && !site.reductions[0].ty.is_certain_float() {
            value = quote!(__reduce::typed(__result, #value)?);
        }
        guards.extend(self.result_guards(index, at));
        let (caller, guards) = (self.caller(index), nest(guards));
        quote! {
            __reduce::attempt(#caller, #guards, || {
                #slices
                let __len = __reduce::shortest([#(#lens),*]);
                let __value = #value;
                __reduce::Some(__value)
            })
        }
    }

    /// The guards on the types and the starts of the running values.
    pub(super) fn result_guards(&self, route: usize, vector: usize) -> Vec<TokenStream> {
        let (route, mut guards) = (&self.layout.routes[route], Vec::new());
        for (planned, (float, ..)) in route.reductions.iter().zip(&route.vectors[vector].outputs) {
            let (float, running) =
                (code::float(*float), self.running_value(planned, &quote!(__start)));
            let (expected, actual) = match route.site.form {
                Form::End { is_nonempty: true, .. } => {
                    (quote!(__reduce::Option<#float>), quote!(__result))
                }
                Form::End { .. } => (float, quote!(__result)),
                _ => (float, type_of(&running)),
            };
            if !planned.reduction.ty.is_certain_float() {
                guards.push(quote!(__reduce::identical::<#expected, _>(#actual)));
            }
            if !planned.reduction.has_neutral_start {
                let reduction = definitions::reduction(planned);
                guards.push(
                    quote!(__reduce::Maybe(__reduce::is_neutral::<#reduction, _>(&#running))),
                );
            }
        }
        guards
    }
}

/// The guards that elements of the type `actual` are `expected`, and have its methods if need be.
pub fn element_guards(
    actual: &TokenStream,
    expected: &TokenStream,
    has_methods: bool,
) -> Vec<TokenStream> {
    let methods = has_methods.then(|| quote!(__reduce::Probe(#actual).is_primitive()));
    [quote!(__reduce::Probe(#actual).is::<#expected, 0>())].into_iter().chain(methods).collect()
}
