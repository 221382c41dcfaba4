//! The general route of a site: the user's code, with its terms led into the tree.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Expr;

use super::code::{self, numbered, type_of};
use super::site::Bindings;
use super::wrappers::{spies, warning};
use super::{Emitter, definitions};
use crate::ir::{Access, Form, Kind, NodeId, Spelling, Term, Ty, Warning, When};
use crate::plan::keyword;
use crate::plan::route::{Planned, Route};

impl Emitter<'_> {
    /// The statements and the value of the route `index`.
    pub(super) fn general(&self, index: usize) -> TokenStream {
        let route = &self.layout.routes[index];
        let needs_len = route.plans().any(|plan| plan.check_stream().is_err());
        let has_len = route.site.chain.irregular.is_none() || route.site.chain.is_counted;
        let collects = (needs_len
            && route.site.reductions[0].ty.is_certain_float()
            && (route.site.is_loop() && route.vectors.is_empty() || !has_len))
            .then(|| quote!(__reduce::ruled_out::collects(__reduce::Best);));
        let code = match route.site.form {
            Form::End { receiver, is_nonempty } => self.end(index, receiver, is_nonempty),
            Form::Fold { receiver, .. } => self.fold(index, receiver),
            Form::Loop { is_held } => self.repetition(index, is_held),
        };
        quote!(#collects #code)
    }

    fn shadow_of(&self, route: &Route<'_, '_>, term: Term) -> TokenStream {
        self.shadow(
            route
                .shadows
                .terms
                .iter()
                .find(|(node, _)| *node == term.node)
                .map(|(_, shadow)| shadow),
        )
    }

    /// `.sum()`, `.product()` or `.reduce()`.
    fn end(&self, index: usize, receiver: NodeId, is_nonempty: bool) -> TokenStream {
        let route = &self.layout.routes[index];
        let (chain, planned) = (&route.site.chain, &route.reductions[0]);
        let (mut this, mut bindings) = (self.with_typed_term(route), Bindings::default());
        let (mut spies, mut shadow) =
            (spies(&route.shadows.spies()), self.shadow_of(route, planned.reduction.terms[0]));
        let mut open = TokenStream::new();
        if let Some((base, _)) =
            chain.last_maps.filter(|_| chain.is_parallel && !route.shadows.wrappers.is_empty())
        {
            // Each item has spies of its own, and takes its shadow along to the calling thread.
            let (items, one) = (
                this.without_spies().node(base),
                this.one_term(route, &[(base, quote!(__item))], receiver),
            );
            spies = quote!(let __last = &::core::cell::Cell::new(__reduce::None););
            (open, shadow) = (
                quote!(.map(|(__item, __term)| { __last.set(__term); __item })),
                quote!(|_| __last.get()),
            );
            bindings.add(quote!(__receiver0), quote!(#items.map(|__item| { #one })));
            this.substitutions.insert(receiver, quote!(__receiver0.map(|(__item, _)| __item)));
        } else if chain.is_parallel {
            this = this.without_spies();
            (spies, shadow) = (quote!(), self.shadow(None));
        }
        this.bind(&mut bindings, &numbered("receiver", 0), receiver, false);

        let items = if open.is_empty() { this.node(receiver) } else { quote!(__receiver0) };
        let items = if chain.is_parallel {
            quote!(#items.collect::<::std::vec::Vec<_>>().into_iter() #open)
        } else {
            items
        };
        let terms = match (is_nonempty, planned.reduction.may_be_wrapped) {
            (true, _) => quote!(nonempty()),
            (_, true) => quote!(terms().or_wrapped()),
            _ => quote!(terms()),
        };
        let (caller, reduction, is_counted) =
            (self.caller(index), definitions::reduction(planned), chain.is_counted);
        let (written, foreign) =
            (this.written(route.site.node), self.foreign_warning(route, receiver));
        let is_own = self.are_own_operations(planned, &quote!(__reduce::Probe(&#items).item()));
        let serial = bindings.around(quote! {
            let __value = if __end.applies() #(&& #is_own.holds())* {
                __end.reduce((#items).__take().#terms, __reduce::Setting::<_, #reduction, _, _, #is_counted> {
                    caller: #caller,
                    reduction: __reduce::PhantomData,
                    elements: __elements,
                    shadow: #shadow,
                })
            } else {
                __end.written(#written)
            };
            #foreign
            __value
        });
        let serial = quote!({ #spies #serial });
        let code = match self.parallel_copy(index, receiver) {
            Some(terms) => quote! {
                let __parallel = if const { <__Caller as __reduce::Caller>::IS_POOL } && __end.applies() {
                    #terms.map(|__terms| __reduce::reduce_terms(__caller, __reduce::PhantomData::<#reduction>, __elements, __terms))
                } else {
                    __reduce::None
                };
                match __parallel { __reduce::Some(__value) => __reduce::tied(__result, __value), __reduce::None => #serial }
            },
            None => serial,
        };
        quote!(let __end = __reduce::End::new(__result); #code)
    }

    fn without_spies(&self) -> Self {
        Self { has_spies: false, ..self.clone() }
    }

    /// Tells a term such as `x.into()` the type of its sum, which plain Rust would ask the user for.
    fn with_typed_term(&self, route: &Route<'_, '_>) -> Self {
        fn is_open(expr: &Expr) -> bool {
            match expr {
                Expr::MethodCall(call) if call.method == "unwrap" || call.method == "expect" => {
                    is_open(&call.receiver)
                }
                Expr::MethodCall(call) => {
                    call.turbofish.is_none()
                        && ["into", "try_into", "parse", "sum", "product"]
                            .iter()
                            .any(|name| call.method == name)
                }
                _ => false,
            }
        }
        let reduction = route.reductions[0].reduction;
        let term = route.terms.resolve(reduction.terms[0].node);
        match reduction.ty {
            Ty::Float(float)
                if !reduction.may_be_wrapped
                    && self.body[term].expr.is_some_and(is_open)
                    && route.terms.code.contains(&term) =>
            {
                let (float, code) = (code::float(float), self.node(term));
                self.substituting(term, quote!(::core::convert::identity::<#float>(#code)))
            }
            _ => self.clone(),
        }
    }

    /// The statements that put one item of each input through the chain `receiver`, and yield the
    /// result with its term.
    fn one_term(
        &self,
        route: &Route<'_, '_>,
        items: &[(NodeId, TokenStream)],
        receiver: NodeId,
    ) -> TokenStream {
        let mut this = self.clone();
        this.substitutions
            .extend(items.iter().map(|(node, item)| (*node, quote!(::core::iter::once(#item)))));
        let (spies, chain) = (spies(&route.shadows.spies()), this.node(receiver));
        let shadow = self.shadow_of(route, route.site.reductions[0].terms[0]);
        quote! {
            #spies
            let __item = __reduce::only_item(#chain);
            let __term = __reduce::Term::shadowed(__reduce::Term::of(&__item), #shadow);
            (__item, __term)
        }
    }

    /// Whether `par` has a copy of the site's term, which threads can call.
    pub(super) fn has_parallel_copy(&self, index: usize) -> bool {
        let route = &self.layout.routes[index];
        let is_nested = self.layout.routes.iter().any(|outer| {
            outer.site.chain.repeated.iter().any(|code| code.contains(&route.site.node))
        });
        // A macro's arguments cannot be rewritten, and a local closure cannot be probed for `Sync`.
        let can_share = |(node, id): (NodeId, usize)| {
            route.terms.is_own(id)
                || (self.body[node].expr.is_some() && self.body.variables[id].ty != Ty::Closure)
        };
        matches!(route.site.form, Form::End { is_nonempty: false, .. })
            && self.has_caller(index)
            && route.is_elementwise()
            && route.typed_vector().is_none()
            && !route.site.reductions[0].may_be_wrapped
            && !route.may_have_state()
            && !is_nested
            && route.plans().all(|plan| plan.check_par().is_ok())
            && self.body.uses(route.site.chain.repeated()).all(can_share)
    }

    /// The terms of the route `index` as threads compute them, if they can.
    fn parallel_copy(&self, index: usize, receiver: NodeId) -> Option<TokenStream> {
        let route = Some(&self.layout.routes[index]).filter(|_| self.has_parallel_copy(index))?;
        let mut this = self.copy(self.mode.clone());
        let mut variables = std::collections::BTreeMap::new();
        for (node, id) in
            self.body.uses(route.site.chain.repeated()).filter(|&(_, id)| !route.terms.is_own(id))
        {
            let name = self.body[node].expr.to_token_stream();
            this.substitutions.insert(node, this.wrapped_variable(node, quote!((*#name))));
            variables.insert(id, name);
        }
        let inputs: Vec<_> =
            (0..route.site.chain.inputs.len()).map(|at| numbered("input", at)).collect();
        let item = |(input, name): (&crate::ir::Input, _)| match input.access {
            Access::Borrowed(call) | Access::Owned(Some(call)) => {
                (call, quote!(__reduce::Indexed::at(#name, __index)))
            }
            _ => (input.source, quote!(__reduce::Indexed::at(#name, __index))),
        };
        let items: Vec<_> = route.site.chain.inputs.iter().zip(&inputs).map(item).collect();
        let (variables, one) = (
            variables.values().collect::<Vec<_>>(),
            this.with_typed_term(route).one_term(route, &items, receiver),
        );
        Some(quote!({
            #(let #inputs = __reduce::Probe(&#inputs).indexed();)*
            let __len = __reduce::shortest([#(__reduce::Indexed::count(#inputs)),*]);
            __reduce::Probe((#(#inputs,)* #(&#variables,)*))
                .par_terms(__len, |(#(#inputs,)* #(#variables,)*), __index| { #one }.1.expect("its type was checked"))
        }))
    }

    /// `value` in place of the variable `node`, under that node's spies.
    fn wrapped_variable(&self, node: NodeId, value: TokenStream) -> TokenStream {
        let wrappers = self.layout.routes.iter().flat_map(|route| &route.shadows.wrappers);
        wrappers
            .filter(|(own, _)| *own == node)
            .fold(value, |value, (_, wrapper)| self.wrapped(node, wrapper, value))
    }

    /// Warns if the receiver turns out to have an end of its own that yields a float.
    fn foreign_warning(&self, route: &Route<'_, '_>, receiver: NodeId) -> Option<TokenStream> {
        let message = "this is the receiver's own method, which reduces in its own order, outside the contract; \
            call `.iter()` first, turn on the feature `ndarray` (or `ndarray-0_16`) for its arrays, or mark the statement `#[reduction(skip)]`";
        let own = Warning {
            node: receiver,
            when: When::Float,
            underlined: keyword(self.body, route.site.node),
            message: message.to_owned(),
        };
        let is_known = matches!(self.body[receiver].ty, Ty::Iterator(_) | Ty::Parallel(_));
        let is_generic = self.body.is_generic && route.site.reductions[0].ty.is_open();
        let question = if is_generic { quote!(is_foreign) } else { quote!(is_float) };
        (self.has_warnings && !is_known)
            .then(|| warning(&own, quote!(__reduce::Probe(__end.types()).#question())))
    }

    /// Declares the accumulator of each reduction. `wrap` makes it a variable's value.
    fn accumulators(
        &self,
        index: usize,
        announced: &TokenStream,
        wrap: impl Fn(&Planned<'_>, TokenStream) -> TokenStream,
    ) -> TokenStream {
        let (route, caller) = (&self.layout.routes[index], self.caller(index));
        let declare = |planned: &Planned<'_>| {
            let (reduction, room, name) = (
                definitions::reduction(planned),
                numbered("room", planned.index),
                numbered("accumulator", planned.index),
            );
            let value = wrap(
                planned,
                quote!(__reduce::Accumulator::new(#caller, &mut #room, __elements, #announced)),
            );
            quote!(let mut #room = __reduce::Room::<#reduction>::UNUSED; let #name = &mut #value;)
        };
        route.reductions.iter().map(declare).collect()
    }

    fn finish(&self, route: &Route<'_, '_>) -> TokenStream {
        let finish = |planned: &Planned<'_>| {
            let (name, running) = (
                numbered("accumulator", planned.index),
                self.running_value(planned, &quote!((*__value))),
            );
            quote!(#name.finish(&mut #running);)
        };
        route.reductions.iter().map(finish).collect()
    }

    fn fold(&self, index: usize, receiver: NodeId) -> TokenStream {
        let route = &self.layout.routes[index];
        let (mut this, mut bindings) = (self.clone(), Bindings::default());
        this.bind(&mut bindings, &numbered("receiver", 0), receiver, false);
        if let Some(step) = route
            .site
            .chain
            .closures
            .last()
            .and_then(|&frame| self.body.frames[frame].doubtful_result)
        {
            let names: Vec<_> = route
                .reductions
                .iter()
                .map(|planned| numbered("accumulator", planned.index))
                .collect();
            let code = this.node(step);
            this.substitutions.insert(step, quote!({ #(#names.begin_step();)* __reduce::changed(#code, |_| { #(#names.end_step();)* }) }));
        }
        let iterator = this.node(receiver);
        let is_counted = route.is_regular()
            && route.site.reductions.iter().all(|reduction| reduction.has_neutral_start);
        let announced = if is_counted {
            quote!(__reduce::Probe(&#iterator).announced())
        } else {
            quote!(__reduce::None)
        };
        let names = route.reductions.iter().map(|planned| numbered("accumulator", planned.index));
        let (spies, fold, finish) =
            (spies(&route.shadows.spies()), this.written(route.site.node), self.finish(route));
        let accumulators = self.accumulators(index, &announced, |_, accumulator| accumulator);
        // A `move` closure takes the second reference.
        let code = bindings.around(quote!(#accumulators __reduce::changed({ #(let #names = &mut *#names;)* #fold }, |__value| { #finish })));
        quote!(#spies #code)
    }

    fn repetition(&self, index: usize, is_held: bool) -> TokenStream {
        let route = &self.layout.routes[index];
        let accumulators =
            self.accumulators(index, &quote!(__reduce::None), |planned, accumulator| {
                let running = self.running_value(planned, &quote!());
                if is_held {
                    quote!(__reduce::Held { accumulator: #accumulator, running: &mut #running })
                } else {
                    accumulator
                }
            });
        // A chain whose closure adds to an outer value may end in a reduction of its own.
        let end =
            self.layout.routes[..index].iter().position(|end| end.site.node == route.site.node);
        let repetition = end.map_or_else(|| self.written(route.site.node), |end| self.site(end));
        let (spies, finish) = (spies(&route.shadows.spies()), self.finish(route));
        if is_held {
            return quote!(#spies #accumulators #repetition);
        }
        quote!(#spies #accumulators let __value = #repetition; #finish __value)
    }

    /// The guards that the methods and paths which combine two values of the type `ty` are a float's own.
    fn are_own_operations(&self, planned: &Planned<'_>, ty: &TokenStream) -> Vec<TokenStream> {
        let guard = |&joint: &NodeId| match self.body[joint].kind {
            Kind::Operation(_, Spelling::Method, _) => {
                Some(quote!(__reduce::Probe(#ty).is_primitive()))
            }
            Kind::Operation(_, Spelling::Path(Some(float)), _) => {
                Some(self.is_known_function(joint, float))
            }
            Kind::Operation(_, Spelling::Path(None), _) => Some(self.is_known_pair(joint, ty)),
            _ => None,
        };
        planned
            .reduction
            .updates
            .iter()
            .flat_map(|update| &update.joints)
            .filter_map(guard)
            .collect()
    }

    /// The update `node` of `route`, which offers its terms to the accumulator and else runs as written.
    pub(super) fn update(&self, route: &Route<'_, '_>, node: NodeId) -> Option<TokenStream> {
        let (planned, update) = route.reductions.iter().find_map(|planned| {
            Some((planned, planned.reduction.updates.iter().find(|own| own.node == node)?))
        })?;
        let (mut this, mut accumulator) =
            (self.clone(), numbered("accumulator", planned.index).into_token_stream());
        if route.site.form == (Form::Loop { is_held: true }) {
            this.substitutions.extend(
                update.places.iter().map(|&place| (place, quote!((*#accumulator.running)))),
            );
            accumulator = quote!(#accumulator.accumulator);
        }
        let running = this.node(update.places[0]);
        let mut operands: Vec<_> = update.terms.iter().flat_map(|term| term.nodes()).collect();
        operands.sort_unstable();
        let (names, values): (Vec<_>, Vec<_>) = operands
            .iter()
            .map(|&operand| (numbered("operand", operand), self.node(operand)))
            .unzip();
        this.substitutions.extend(
            operands.iter().zip(&names).map(|(&operand, name)| (operand, name.to_token_stream())),
        );

        let is_own = self.are_own_operations(planned, &type_of(&running));
        let term = |term: &Term| {
            let (value, factor) = (
                numbered("operand", term.node),
                term.factor.map(|factor| numbered("operand", factor)),
            );
            let mut code = factor.map_or(
                quote!(__reduce::Term::of(&#value)),
                |factor| quote!(__reduce::Term::of_factors(&#value, &#factor)),
            );
            if route.shadows.terms.iter().any(|(node, _)| *node == term.node) {
                let shadow = self.shadow_of(route, *term);
                code = quote!(__reduce::Term::shadowed(#code, #shadow));
            }
            code = if term.is_negated { quote!(__reduce::Term::negated(#code)) } else { code };
            if is_own.is_empty() {
                code
            } else {
                quote!(if #(#is_own.holds())&&* { #code } else { __reduce::None })
            }
        };
        let (terms, written) = (update.terms.iter().map(term), this.written(node));
        let kept =
            if let Kind::Assign(..) = self.body[node].kind { quote!() } else { running.clone() };
        Some(
            quote!((match (#(#values,)*) { (#(#names,)*) => if #accumulator.offer(&#running, [#(#terms),*]) { #kept } else { #written } })),
        )
    }
}
