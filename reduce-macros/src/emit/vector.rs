//! The vector route of a site, whose inputs are bound already.

use proc_macro2::{Ident, TokenStream};
use quote::quote_spanned;
use reduce_contract::Operation;

use super::code::{self, ask, blaming, element_guards, nest, numbered, type_of};
use super::{Emitter, Mode, definitions};
use crate::ir::{Access, Form, Kind, Ty};
use crate::plan::captures::{Capture, Guard};
use crate::plan::cases::Planned;
use crate::plan::passes::{self, Member};
use crate::plan::route::Route;
use crate::plan::vector::Vector;

impl Emitter<'_> {
    /// An emitter of code that runs ahead of the terms.
    fn ahead(&self) -> Self {
        Self { spyless: 0..usize::MAX, has_warnings: false, ..self.clone() }
    }

    /// The guards of `vector` that the compiler confirms. Where the general route is out of sight,
    /// the term's own type must decide that of a literal.
    fn guards<'v>(&self, vector: &'v Vector) -> impl Iterator<Item = &'v Guard> {
        let is_on_literal = move |guard: &Guard| matches!(*guard, Guard::Operand(node, _) if self.body[node].ty == Ty::Literal);
        vector
            .guards
            .iter()
            .filter(move |guard| self.mode != Mode::Finished || !is_on_literal(guard))
    }

    /// The guards on what `pass` computes, as opposed to what it reads and yields.
    pub(super) fn term_guards(&self, pass: &[Member<'_>]) -> Vec<TokenStream> {
        let guards = passes::sites(pass).into_iter().flat_map(|site| self.guards(site.vector()));
        guards.map(|guard| self.ahead().guard(guard)).collect()
    }

    /// The value of one of the captures of `vector`, in the type of its lanes.
    fn capture(&self, vector: &Vector, Capture { node, ty }: &Capture) -> TokenStream {
        let own = &self.body[*node];
        let code = self.ahead().node(*node);
        let (primitive, lanes) = (code::primitive(ty), code::lanes(ty));
        let is_guarded = self.guards(vector).any(|own| *own == Guard::Operand(*node, ty.clone()));
        let value = if is_guarded {
            quote!(__reduce::read::<#primitive, _>(&(#code))?)
        } else if matches!(own.kind, Kind::Convert(_)) || self.body.is_inferred(*node) {
            quote!(::core::convert::identity::<#primitive>((#code)))
        } else {
            quote_spanned!(blaming(&own.expr)=> __reduce::value::<#primitive, _>(&(#code)))
        };
        match ty {
            Ty::Float(_) => quote!(__reduce::Number::widen::<#lanes>(#value)),
            _ => quote!(__reduce::Element::loaded(#value)),
        }
    }

    /// The captures of `pass`. A guard that only the run can decide leaves with `?`.
    pub(super) fn captures(&self, pass: &[Member<'_>]) -> TokenStream {
        let of_site = |vector: &Vector| {
            let checks = vector.guards.iter().filter_map(|guard| {
                let &Guard::Ordered(clamp, float) = guard else { return None };
                let bounds = self.body[clamp].kind.operands().into_iter().skip(1);
                let bounds = bounds.map(|node| Capture { node, ty: Ty::Float(float) });
                let bounds = bounds.map(|bound| self.capture(vector, &bound));
                Some(quote!((#(#bounds)<=*).then_some(())?;))
            });
            let values = nest(vector.captures.iter().map(|own| self.capture(vector, own)));
            if vector.captures.is_empty() { values } else { quote!({ #(#checks)* #values }) }
        };
        nest(passes::sites(pass).into_iter().map(Member::vector).map(of_site))
    }

    /// Those captures, unless `__len` is zero. Then no term runs, so `xs[0]` must not either.
    pub(super) fn captures_if_any(&self, pass: &[Member<'_>]) -> TokenStream {
        let captures = self.captures(pass);
        if pass.iter().all(|member| member.vector().captures.is_empty()) {
            return captures;
        }
        quote!(if __len == 0 { ::core::default::Default::default() } else { #captures })
    }

    /// Runs `pass` on the first `__len` elements of each `__slice`.
    fn run(&self, pass: &[Member<'_>]) -> TokenStream {
        let (lead, route) = (pass[0], pass[0].route);
        let mut caller = self.caller(route);
        if route.site.chain.is_parallel && !route.is_serial() {
            caller = quote!(__reduce::on_pool(#caller));
        }
        let formula = definitions::formula(pass);
        // A stream finds its state by the case.
        let case = definitions::case(lead.planned(), lead.kernel().case);
        let name = if self.feeds(route) { &case } else { &formula };
        let slices = nest(lead.vector().loaded().map(|(at, _)| {
            let (slice, access) = (numbered("slice", at), route.site.chain.inputs[at].access);
            if access == Access::Indexed { quote!(#slice) } else { quote!(&#slice[..__len]) }
        }));
        let captures = self.captures_if_any(pass);
        let feed = quote!(__reduce::Vectorised::<#formula, _>::new(#slices, #captures));
        if route.has_filters() {
            let planned = lead.planned();
            let running = self.running_value(planned, &quote!(__start));
            let start = match planned.reduction.has_neutral_start {
                true => quote!(__reduce::None),
                false => quote!(__reduce::start_term::<#planned, _>(&#running)),
            };
            return quote!(__reduce::run_filtered::<#case, _>(#caller, #start, #feed));
        }
        let run = quote!(__reduce::Caller::run::<#name>);
        let has_start = |own: &&Member<'_>| {
            matches!(own.kernel().plan.operation, Operation::Sum | Operation::Product)
        };
        let planned: Vec<_> = pass.iter().filter(has_start).map(|own| own.planned()).collect();
        if !self.takes_starts() || planned.iter().all(|own| own.reduction.has_neutral_start) {
            return quote!(#run(#caller, #feed));
        }
        // The start of a maximum is no term, and does no harm as one.
        let first = nest(pass.iter().map(|own| {
            let running = self.running_value(own.planned(), &quote!(__start));
            let factor = own.kernel().takes_factors.then(|| quote!(1.0));
            nest([quote!(__reduce::first_term(&#running)?)].into_iter().chain(factor))
        }));
        let neutral: Vec<_> = planned.iter().map(|own| self.is_neutral(own)).collect();
        quote!(match #feed {
            __feed if #(#neutral)&&* => #run(#caller, __feed),
            __feed if #(!#neutral)&&* => __reduce::run_after::<#name>(#caller, #first, __feed)?,
            _ => __reduce::None?,
        })
    }

    /// Whether a kernel can take a start value as its first term, in this copy.
    fn takes_starts(&self) -> bool {
        matches!(self.mode, Mode::Plain | Mode::Body { .. })
    }

    fn is_neutral(&self, planned: &Planned<'_>) -> TokenStream {
        let running = self.running_value(planned, &quote!(__start));
        quote!(__reduce::is_neutral::<#planned, _>(&#running))
    }

    /// Runs the passes of a site, and yields a chain's result, or else the total of each reduction.
    fn run_site(&self, route: &Route<'_>, vector: usize) -> TokenStream {
        let mut passes = passes::within(route, vector);
        if let Mode::Feed { .. } = self.mode {
            passes = passes.into_iter().flatten().map(|member| vec![member]).collect();
        }
        let count = |at| numbered("count", at);
        let total = |&Member { reduction, .. }: &Member<'_>| {
            let count = route.has_filters().then(|| count(reduction));
            nest([numbered("total", reduction)].into_iter().chain(count))
        };
        let results = passes.iter().map(|pass| nest(pass.iter().map(total)));
        let runs = passes.iter().map(|pass| self.run(pass));
        let totals = (0..route.reductions.len()).map(|at| numbered("total", at));
        let picks = route.reductions.iter().zip(totals.clone());
        let checks = picks.filter(|(own, _)| own.reduction.is_pick()).map(|(planned, total)| {
            let running = self.running_value(planned, &quote!(__start));
            quote!(__reduce::check_pick::<#planned, _>(&#running, __reduce::total(#total))?;)
        });
        // The optimiser makes one addition of each, unless it must check for overflow.
        let counts = route.vectors[vector].counts.iter().map(|&(node, at)| {
            let (count, code) = (count(at), self.node(node));
            quote!(for _ in 0..#count { #code })
        });
        let len = if route.has_filters() { count(0) } else { code::local("__len") };
        let value = match route.site.form {
            Form::End { is_nonempty: true, .. } => quote!((#len > 0).then_some(__total0)),
            Form::End { .. } => quote!(__total0),
            _ => quote!([#(__reduce::total(#totals)),*]),
        };
        quote!({ #(let #results = #runs;)* #(#checks)* #(#counts)* #value })
    }

    /// Writes the `__totals` of a loop or a fold to its running values, once its slices are let go.
    fn settle_totals(&self, route: &Route<'_>) -> Option<TokenStream> {
        let total = |at| quote!(__totals[#at]);
        (!route.site.is_end()).then(|| self.settle(route, &quote!(__start), total))
    }

    /// A site that needs no guard.
    pub(super) fn proven(&self, route: &Route<'_>, checks_lengths: bool) -> TokenStream {
        let slices = written_slices(&route.vectors[0], checks_lengths, |at| {
            let input = numbered("input", at);
            quote!(__reduce::Contiguous::elements(&#input))
        });
        let run = self.run_site(route, 0);
        let start = route.site.start().map(|_| quote!(__start));
        match self.settle_totals(route) {
            Some(settle) => quote!(#slices let __totals = #run; #settle #start),
            None => quote!(#slices #run),
        }
    }

    /// Declares `name` as the attempt at a pass of several sites.
    pub(super) fn shared_pass(&self, name: &Ident, pass: &[Member<'_>]) -> TokenStream {
        let slices = written_slices(pass[0].vector(), true, |at| {
            let source = self.ahead().node(pass[0].route.site.chain.inputs[at].source);
            quote!((#source).iter().as_slice())
        });
        let caller = self.caller(pass[0].route);
        let attempt = code::attempt(&caller, self.term_guards(pass), &slices, &self.run(pass));
        quote!(let #name = #attempt;)
    }

    /// The attempts at each of a site's vector routes, and then its `general` route.
    pub(super) fn attempts(&self, route: &Route<'_>, general: TokenStream) -> TokenStream {
        let attempts = (0..route.vectors.len()).map(|at| self.attempt(Member::first(route, at)));
        let Some(attempts) = attempts.reduce(|first, second| quote!(#first.or(#second))) else {
            return general;
        };
        let required = self.options.needs_vector.then(|| quote!(.required()));
        let settle = self.settle_totals(route).map(|settle| quote!(.map(|__totals| { #settle })));
        let attempts = quote!(#attempts #required #settle);
        let may_move = route.site.reductions.iter().any(|own| !own.ty.is_certain_float());
        match route.site.form {
            Form::Fold { .. } => quote!(#attempts.or_fold(__start, |__start| { #general })),
            // A closure would keep the `sum` of `sum = sum + x`, unless that is `Copy`.
            Form::Loop { .. } if may_move => quote!(if #attempts.get().is_none() { #general }),
            _ => quote!(#attempts.or_else(|| { #general })),
        }
    }

    fn attempt(&self, lead: Member<'_>) -> TokenStream {
        let (site, vector) = (lead.route.site, lead.vector());
        let mut guards = self.term_guards(&[lead]);
        let mut slices = self.iterated_slices(lead.route, vector, &mut guards);
        slices.extend(self.ahead().indexed_slices(lead.route, vector, &mut guards));
        if site.chain.array_zip.is_some() {
            guards.push(quote!(__reduce::Probe(__reduce::type_of(&__zip0)).is_array_zip()));
        }
        guards.extend(self.result_guards(lead.route, vector));

        let mut value = self.run_site(lead.route, lead.vector);
        if site.is_end() && !site.reductions[0].ty.is_certain_float() {
            value = quote!(__reduce::typed(__result, #value)?);
        }
        code::attempt(&self.caller(lead.route), guards, &slices, &value)
    }

    /// Declares the `__slice` of each `__source`, and their `__len`. Adds the guards that they need.
    fn iterated_slices(
        &self,
        route: &Route<'_>,
        vector: &Vector,
        guards: &mut Vec<TokenStream>,
    ) -> TokenStream {
        let (mut slices, mut lens) = (Vec::new(), Vec::new());
        for (at, (input, load)) in route.site.chain.inputs.iter().zip(&vector.loads).enumerate() {
            if !input.access.is_iterated() {
                continue;
            }
            let [source, slice] = ["source", "slice"].map(|stem| numbered(stem, at));
            let element = quote!(#source.element());
            guards.push(quote!(#source.guard()));
            if let Some(ty) = load.as_ref().map(code::primitive) {
                guards.extend(element_guards(&element, &ty, vector.has_methods));
                slices.push(quote!(let #slice = #source.get::<#ty>()?;));
                lens.push(quote!(#slice.len()));
                continue;
            }
            // An item may have a destructor.
            let is_borrowed = matches!(input.access, Access::Borrowed(_))
                || matches!(self.body[input.source].ty, Ty::Ref(_));
            guards.extend((!is_borrowed).then(|| ask(element, quote!(is_primitive))));
            lens.push(quote!(#source.count()));
        }
        let len = (!lens.is_empty()).then(|| quote!(let __len = __reduce::shortest([#(#lens),*]);));
        quote!(#(#slices)* #len)
    }

    /// The guards on the types and the starts of the running values.
    pub(super) fn result_guards(&self, route: &Route<'_>, vector: &Vector) -> Vec<TokenStream> {
        let mut guards = Vec::new();
        for (planned, &(float, ..)) in route.reductions.iter().zip(&vector.outputs) {
            let running = self.running_value(planned, &quote!(__start));
            if !planned.reduction.ty.is_certain_float() {
                let float = code::float(float);
                let expected =
                    if route.site.is_nonempty() { quote!(__reduce::Option<#float>) } else { float };
                let actual = if route.site.is_end() { quote!(__result) } else { type_of(&running) };
                guards.push(quote!(__reduce::identical::<#expected, _>(#actual)));
            }
            if !planned.reduction.has_neutral_start {
                let may_run =
                    if self.takes_starts() { quote!(true) } else { self.is_neutral(planned) };
                guards.push(quote!(__reduce::Maybe(#may_run)));
            }
        }
        guards
    }
}

/// The `let`s of slices whose types are written, and of their common length.
fn written_slices(
    vector: &Vector,
    checks_lengths: bool,
    elements: impl Fn(usize) -> TokenStream,
) -> TokenStream {
    let slices: Vec<_> = (0..vector.loads.len()).map(|at| numbered("slice", at)).collect();
    let types = vector.loads.iter().map(|ty| ty.as_ref().map_or(quote!(_), code::primitive));
    let values = (0..slices.len()).map(elements);
    let len = if checks_lengths { quote!(zipped_len) } else { quote!(shortest) };
    quote!(#(let #slices: &[#types] = #values;)* let __len = __reduce::#len([#(#slices.len()),*]);)
}
