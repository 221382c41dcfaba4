//! The general route of a site: the user's code, with its terms led into the tree.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use syn::Expr;

use super::Emitter;
use super::code::{self, ask, bound, nest, numbered, type_of};
use super::wrappers::{spies, warning};
use crate::ir::{Form, Kind, NodeId, Reduction, Term, Ty, Update, VariableId};
use crate::plan::cases::Planned;
use crate::plan::folds::Folded;
use crate::plan::keyword;
use crate::plan::route::Route;
use crate::syntax::{is_among, peel};

/// The form of a loop whose accumulators hold its running values, and write to them when dropped.
const HELD: Form = Form::Loop { is_held: true };

impl Emitter<'_> {
    /// The statements and the value of `route`.
    pub(super) fn general(&self, route: &Route<'_>) -> TokenStream {
        let site = route.site;
        let has_len = (site.chain.is_one_to_one() || site.chain.is_counted)
            && (!site.is_loop() || route.has_vector());
        let collects = route.needs_len() && !has_len && site.reductions[0].ty.is_certain_float();
        let check = collects.then(|| quote!(__reduce::ruled_out::collects(__reduce::Best);));
        let code = match site.form {
            Form::End { receiver, .. } => self.end(route, receiver),
            Form::Fold { receiver, .. } if !route.has_offers() => {
                let float = code::floats(&site.reductions[0].ty);
                let code = self.clone().serial_end(route, receiver);
                quote!(let __end = __reduce::End::new(__reduce::PhantomData::<fn(&#float)>); #code)
            }
            Form::Fold { receiver, .. } => self.fold(route, receiver),
            Form::Loop { is_held } => self.repetition(route, is_held),
        };
        quote!(#check #code)
    }

    /// Declares the spies of `route`, unless that is done.
    pub(super) fn missing_spies(&self, route: &Route<'_>) -> Option<TokenStream> {
        (!self.declared_spies.contains(&route.index)).then(|| spies(route))
    }

    /// `.sum()`, `.product()` or `.reduce()`, on the pool if the caller is that.
    fn end(&self, route: &Route<'_>, receiver: NodeId) -> TokenStream {
        let mut code = self.with_typed_term(route).serial_end(route, receiver);
        if self.has_parallel_copy(route) {
            let terms = self.copy(self.mode.clone()).parallel_copy(route, receiver);
            let planned = &route.reductions[0];
            let reduction = quote!(__reduce::PhantomData::<#planned>);
            let reduce = quote!(__reduce::reduce_terms(__caller, #reduction, __elements, __terms));
            let is_pool = quote!(const { <__Caller as __reduce::Caller>::IS_POOL });
            code = quote! {
                let __parallel = if #is_pool && __end.applies() {
                    #terms.map(|__terms| #reduce)
                } else {
                    __reduce::None
                };
                match __parallel {
                    __reduce::Some(__value) => __reduce::tied(__result, __value),
                    __reduce::None => #code
                }
            };
        }
        quote!(let __end = __reduce::End::new(__result); #code)
    }

    /// The same on this thread, or a `fold` that has no offers.
    fn serial_end(mut self, route: &Route<'_>, receiver: NodeId) -> TokenStream {
        let (chain, planned) = (&route.site.chain, &route.reductions[0]);
        let collect = quote!(collect::<::std::vec::Vec<_>>().into_iter());
        let (mut binding, mut items, shadow);
        let spyless = route.index..route.index + 1;
        let has_spies = !route.shadows.wrappers.is_empty();
        if let Some(base) = chain.last_maps.filter(|_| chain.is_parallel && has_spies) {
            // Each item has spies of its own, and takes its shadow along to the calling thread.
            let one =
                self.borrowing(base, receiver).one_term(route, [(base, quote!(__item))], receiver);
            let base = Self { spyless, ..self.clone() }.node(base);
            let last = quote!(&::core::cell::Cell::new(__reduce::None));
            let mapped = quote!(#base.map(|__item| { #one }));
            binding = vec![(quote!(__receiver0), mapped), (quote!(__last), last)];
            self.substitutions.insert(receiver, quote!(__receiver0.map(|(__item, _)| __item)));
            let note = quote!(|(__item, __term)| {
                __last.set(__term);
                __item
            });
            items = quote!(__receiver0.#collect.map(#note));
            shadow = quote!(|_| __last.get());
        } else if chain.is_parallel {
            self.spyless = spyless;
            binding = Vec::from_iter(self.bind_receiver(receiver));
            let receiver = self.node(receiver);
            items = quote!(#receiver.#collect);
            shadow = quote!(|_| __reduce::None);
        } else {
            binding = Vec::from_iter(self.bind_receiver(receiver));
            items = self.node(receiver);
            shadow = self.shadow(route, planned.reduction.terms[0]);
        }

        binding.extend(route.site.start().map(|start| self.take(&code::local("__start"), start)));
        if let Some(Folded::Mapped { closure, update, term }) = route.folded {
            let (map, step) = self.split_step(closure, update, term);
            binding.push((quote!(__terms), quote!((#items).__take().map(#map))));
            items = quote!(__terms);
            self.substitutions.extend([(receiver, quote!(__terms)), (closure, step)]);
        }

        let terms = match planned.reduction.may_be_wrapped {
            _ if route.site.is_nonempty() => quote!(nonempty()),
            true => quote!(terms().or_wrapped()),
            false => quote!(terms()),
        };
        let caller = self.caller(route);
        let setting = quote! {
            __reduce::Setting::<_, #planned, _, _> {
                caller: #caller,
                reduction: __reduce::PhantomData,
                elements: __elements,
                shadow: #shadow,
            }
        };
        let mut running = quote!(__reduce::Probe(&#items).item());
        let mut value = quote!(__end.reduce((#items).__take().stepping().#terms, #setting));
        if route.site.start().is_some() {
            running = type_of(quote!(__start));
            value = quote!({
                __reduce::settle::<#planned, _>(&mut __start, __reduce::total(#value));
                __start
            });
        }
        let guards = self.update_guards(planned, &running);
        let written = self.written(route.site.node);
        let refusal = self.feeds(route).then(|| quote!(__reduce::check_written(#caller);));
        let is_known = route.site.is_end()
            && matches!(self.body[receiver].ty, Ty::Iterator(_) | Ty::Parallel(_));
        let foreign = self.foreign_warning(route, quote!(__end.types())).filter(|_| !is_known);
        let code = quote!({
            let __value = if __end.applies() #(&& #guards.holds())* {
                #value
            } else {
                #refusal
                __end.written(#written)
            };
            #foreign
            __value
        });
        let spies = self.missing_spies(route).filter(|_| !chain.is_parallel);
        let code = bound(binding, code);
        quote!({ #spies #code })
    }

    /// Has the functions of the `map`s from `base` to `last` borrow what they would take, so that
    /// each item can have them anew.
    fn borrowing(&self, base: NodeId, last: NodeId) -> Self {
        let Some(Expr::MethodCall(call)) = self.body[last].expr.filter(|_| last != base) else {
            return self.clone();
        };
        let [earlier, function] = [&*call.receiver, &call.args[0]]
            .map(|own| self.node_of(peel(own)).expect("the operands of a `map` are nodes"));
        let code = self.node(function);
        let code = match self.body[function].expr {
            Some(Expr::Closure(own)) if own.capture.is_some() => {
                let mut tokens = code.into_iter();
                let before: TokenStream =
                    tokens.by_ref().take_while(|own| own.to_string() != "move").collect();
                before.into_iter().chain(tokens).collect()
            }
            _ if self.body.variable(function).is_some() => quote!(&#code),
            _ => code,
        };
        self.borrowing(base, earlier).substituting(function, code)
    }

    /// Tells a term such as `x.into()` the type of its sum, where plain Rust would ask for it.
    fn with_typed_term(&self, route: &Route<'_>) -> Self {
        let reduction = route.reductions[0].reduction;
        let term = route.terms.resolve(reduction.terms[0].node);
        let is_open = self.body[term].expr.is_some_and(is_generic_call)
            && route.terms.code.contains(&term)
            && self.body.parent_kind(term) != Some(&Kind::Deref(term));
        match reduction.ty {
            Ty::Float(float) if is_open && !reduction.may_be_wrapped => {
                let (float, code) = (code::float(float), self.node(term));
                self.substituting(term, quote!(::core::convert::identity::<#float>(#code)))
            }
            _ => self.clone(),
        }
    }

    /// Puts single `items`, in place of their iterators, through the chain `receiver`. Yields the
    /// result with its term.
    fn one_term(
        &self,
        route: &Route<'_>,
        items: impl IntoIterator<Item = (NodeId, TokenStream)>,
        receiver: NodeId,
    ) -> TokenStream {
        let mut this = self.clone();
        for (iterator, item) in items {
            this.substitutions.insert(iterator, quote!(::core::iter::once(#item)));
        }
        let (spies, chain) = (spies(route), this.node(receiver));
        let shadow = self.shadow(route, route.site.reductions[0].terms[0]);
        quote! {
            #spies
            let __item = __reduce::only_item(#chain);
            let __term = __reduce::Term::shadowed(__reduce::Term::of(&__item), #shadow);
            (__item, __term)
        }
    }

    /// Whether `par` has a copy of the site's term, which threads can call.
    pub(super) fn has_parallel_copy(&self, route: &Route<'_>) -> bool {
        let site = route.site;
        // A macro's arguments cannot be rewritten, a local closure cannot be probed for `Sync`, and
        // `.map(function)` moves its function.
        let can_share = |(node, id): (NodeId, VariableId)| {
            let (body, own) = (self.body, &self.body[node]);
            let is_moved = own.context.frame == body[site.node].context.frame
                && !matches!(body.variables[id].ty, Ty::Ref(_));
            own.expr.is_some() && !body.holds_closure(id) && !is_moved && !body.is_split(node, site)
        };
        let is_plain_end =
            site.is_end() && !site.is_nonempty() && !site.reductions[0].may_be_wrapped;
        let term = &self.body[route.terms.resolve(site.reductions[0].terms[0].node)];
        let is_typed =
            site.reductions[0].ty.is_certain_float() || !term.expr.is_some_and(is_generic_call);
        let is_nested = self.layout.routes.iter().any(|outer| outer.site.chain.repeats(site.node));
        is_plain_end
            && is_typed
            && !is_nested
            && self.has_caller(route)
            && site.chain.is_elementwise()
            && !route.has_typed_vector()
            && !route.may_have_state()
            && !route.is_serial()
            && route.outer_uses().all(can_share)
    }

    /// The terms of `route` as threads compute them, if they can.
    fn parallel_copy(mut self, route: &Route<'_>, receiver: NodeId) -> TokenStream {
        let mut variables = BTreeMap::new();
        for (node, id) in route.outer_uses() {
            self.borrowed.insert(node);
            variables.insert(id, self.body[node].expr);
        }
        let variables: Vec<_> = variables.into_values().collect();
        let inputs = &route.site.chain.inputs;
        let names: Vec<_> = (0..inputs.len()).map(|at| numbered("input", at)).collect();
        let items = names.iter().map(|name| quote!(__reduce::Indexed::at(#name, __index)));
        let items = inputs.iter().map(|input| input.iterator()).zip(items);
        let one = self.with_typed_term(route).one_term(route, items, receiver);
        quote!({
            #(let #names = __reduce::Probe(&#names).indexed();)*
            let __len = __reduce::shortest([#(__reduce::Indexed::count(#names)),*]);
            __reduce::Probe((#(#names,)* #(&#variables,)*)).par_terms(
                __len,
                |(#(#names,)* #(#variables,)*), __index| { #one }.1.expect("its type was checked"),
            )
        })
    }

    /// Warns if the `types` of the receiver and the result show an end of its own that yields a float.
    pub(super) fn foreign_warning(
        &self,
        route: &Route<'_>,
        types: TokenStream,
    ) -> Option<TokenStream> {
        let message = "this is the receiver's own method, which reduces in its own order, outside \
            the contract; call `.iter()` first, `.collect()` a parallel iterator, turn on the \
            feature `ndarray` (or `ndarray-0_16`) for its arrays";
        let is_generic = self.body.is_generic && route.site.reductions[0].ty.is_open();
        let answer = ask(types, if is_generic { quote!(is_foreign) } else { quote!(is_float) });
        self.has_warnings.then(|| warning(keyword(self.body, route.site.node), message, &answer))
    }

    /// Declares the accumulator of each reduction, for an `announced` number of terms.
    pub(super) fn accumulators(
        &self,
        route: &Route<'_>,
        announced: Option<TokenStream>,
    ) -> TokenStream {
        let announced = announced.unwrap_or(quote!(__reduce::None));
        let caller = self.caller(route);
        let declare = |planned: &Planned<'_>| {
            let (name, room) = (accumulator(planned), numbered("room", planned.index));
            let mut value =
                quote!(__reduce::Accumulator::new(#caller, &mut #room, __elements, #announced));
            if route.site.form == HELD {
                let running = self.running_value(planned, &quote!());
                value = quote!(__reduce::Held { accumulator: #value, running: &mut #running });
            }
            quote!(let mut #room = __reduce::Room::<#planned>::UNUSED; let #name = &mut #value;)
        };
        route.accumulated().map(declare).collect()
    }

    pub(super) fn finish(&self, route: &Route<'_>) -> TokenStream {
        let names = route.accumulated().map(accumulator);
        let places = route.accumulated().map(|own| self.running_value(own, &quote!((*__value))));
        quote!(#(#names.finish(&mut #places);)*)
    }

    fn repetition(&self, route: &Route<'_>, is_held: bool) -> TokenStream {
        let node = route.site.node;
        // A chain whose closure adds to an outer value may end in a reduction of its own.
        let end = self.layout.routes[..route.index].iter().find(|end| end.site.node == node);
        let mut code = end.map_or_else(|| self.written(node), |end| self.site(end));
        if !is_held {
            let finish = self.finish(route);
            // A loop with an inner attribute must stand as a statement.
            code = match self.body[node].expr {
                Some(Expr::MethodCall(_)) => quote!(let __value = #code; #finish __value),
                _ => quote!(__reduce::first({ #code }, { #finish })),
            };
        }
        let (spies, accumulators) = (self.missing_spies(route), self.accumulators(route, None));
        let warnings = route.accumulated().filter_map(|own| self.half_warning(own.reduction));
        quote!(#(#warnings;)* #spies #accumulators #code)
    }

    /// Warns if a running value of unwritten type has 16 bits, for which it has no case. Only a
    /// parameter's type is sure to be known here.
    fn half_warning(&self, reduction: &Reduction) -> Option<TokenStream> {
        let message = "this 16-bit float accumulates outside the contract, as the attribute cannot \
            see its type; name that of its terms, as in `let term: f16 = …;`";
        let running = reduction.running.filter(|_| self.has_warnings && reduction.ty.is_open())?;
        let answer = ask(type_of(self.stand_in(running)?), quote!(is_half));
        Some(warning(keyword(self.body, running), message, &answer))
    }

    /// The update `node`, which offers its terms to the accumulator and else runs as written.
    pub(super) fn update(&self, node: NodeId) -> Option<TokenStream> {
        self.layout.routes.iter().filter(|route| route.has_offers()).find_map(|route| {
            route.accumulated().find_map(|planned| {
                let update = planned.reduction.updates.iter().find(|own| own.node == node)?;
                Some(self.offer(route, planned, update))
            })
        })
    }

    fn offer(&self, route: &Route<'_>, planned: &Planned<'_>, update: &Update) -> TokenStream {
        let mut this = self.clone();
        if let Some(held) = held_value(route, planned) {
            this.substitutions.extend(update.places.iter().map(|&place| (place, held.clone())));
        }
        // Another type's operators must take turns with the operands.
        let has_turns = update.terms.len() > 1 && !planned.reduction.ty.is_certain_float();
        let in_turn = has_turns.then(|| code::as_value(this.written(update.node)));
        let accumulator = accumulator_in(route, planned);
        let mut operands: Vec<_> = update.terms.iter().flat_map(|term| term.nodes()).collect();
        operands.sort_unstable();
        let named = |nodes| self.body.uses(nodes).map(|(_, variable)| variable);
        let bind = |&operand: &NodeId| {
            let name = numbered("operand", operand);
            // An operand that stays in its place is borrowed, which a packed field cannot be. It is
            // also read only after the later operands have run.
            let own = &self.body[operand];
            let mut later = named(operand + 1..operands[operands.len() - 1] + 1);
            let can_stay = matches!((&own.kind, &own.ty), (Kind::Variable(_), _) | (_, Ty::Mut(_)))
                && !later.any(|id| named(self.body.code(operand)).any(|own| own == id));
            let stays = can_stay && !self.is_taken(operand) && !self.is_rewritten(operand);
            if stays { this.bind(&name, operand) } else { Some(this.take(&name, operand)) }
        };
        let bindings: Vec<_> = operands.iter().filter_map(bind).collect();

        let running = this.node(update.places[0]);
        let guards = self.update_guards(planned, &type_of(&running));
        let term = |&term: &Term| {
            let value = this.node(term.node);
            let mut code = match term.factor.map(|factor| this.node(factor)) {
                Some(factor) => quote!(__reduce::Term::of_factors(&#value, &#factor)),
                None => quote!(__reduce::Term::of(&#value)),
            };
            if route.shadows.terms.contains_key(&term.node) {
                let shadow = self.shadow(route, term);
                code = quote!(__reduce::Term::shadowed(#code, #shadow));
            }
            if term.is_negated {
                code = quote!(__reduce::Term::negated(#code));
            }
            if !guards.is_empty() {
                code = quote!(if #(#guards.holds())&&* { #code } else { __reduce::None });
            }
            code
        };
        let terms = nest(update.terms.iter().map(term));
        let written = code::as_value(this.written(update.node));
        let kept = (!matches!(self.body[update.node].kind, Kind::Assign(..))).then_some(&running);
        let code = quote!(if #accumulator.offer(&#running, &#terms) { #kept } else { #written });
        let code = bound(bindings, code);
        match in_turn {
            Some(written) => quote!((if #accumulator.applies() { #code } else { #written })),
            None => quote!((#code)),
        }
    }
}

pub(super) fn accumulator(planned: &Planned<'_>) -> Ident {
    numbered("accumulator", planned.index)
}

/// The accumulator itself, which in some routes is a field of that variable.
pub(super) fn accumulator_in(route: &Route<'_>, planned: &Planned<'_>) -> TokenStream {
    let name = accumulator(planned);
    if route.site.form == HELD { quote!(#name.accumulator) } else { quote!(#name) }
}

/// The running value, if the accumulator holds it.
pub(super) fn held_value(route: &Route<'_>, planned: &Planned<'_>) -> Option<TokenStream> {
    let name = accumulator(planned);
    (route.site.form == HELD).then(|| quote!((*#name.running)))
}

/// Whether `expr` calls a method that takes its result's type from where it stands.
fn is_generic_call(expr: &Expr) -> bool {
    let Expr::MethodCall(call) = expr else { return false };
    match call.method.to_string().as_str() {
        "unwrap" | "expect" => is_generic_call(&call.receiver),
        name => call.turbofish.is_none() && is_among("into try_into parse sum product", name),
    }
}
