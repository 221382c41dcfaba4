//! One site: its inputs are evaluated once and in place, and then one of its routes runs.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;
use syn::{Expr, Stmt};

use super::code::{self, Binding, ask, bound, numbered, type_of};
use super::wrappers::spies;
use super::{Emitter, Mode};
use crate::ir::{Access, Input, Kind, NodeId, Site, Ty};
use crate::plan::cases::Planned;
use crate::plan::passes::{self, Pass};
use crate::plan::route::Route;

impl Emitter<'_> {
    pub(super) fn site(&self, route: &Route<'_>) -> TokenStream {
        let either = |has_results: TokenStream| {
            let (finished, running) = (self.finished(route), self.running(route));
            quote!(if #has_results { #finished } else { #running })
        };
        let code = match self.mode {
            _ if route.site.only_picks() => self.running(route),
            Mode::Body { may_finish: true } if route.is_direct() => {
                either(quote!(const { <__Caller as __reduce::Caller>::HAS_RESULTS }))
            }
            Mode::Feed { deferred: Some(_), .. } if self.feeds(route) => {
                let running = self.running(route);
                quote!(__reduce::first(#running, __reduce::pause().await))
            }
            Mode::Feed { .. } if !self.feeds(route) && route.is_direct() => {
                either(quote!(__reduce::runs(true)))
            }
            Mode::Finished => self.finished(route),
            // The other arm never runs, but gives the types that the plain call has.
            Mode::Device { .. } => {
                let (on_device, running) = (self.on_device(route), self.running(route));
                quote!(if const { true } { #on_device } else { #running })
            }
            _ => self.running(route),
        };
        // A loop may be a statement with no semicolon.
        match self.body[route.site.node].expr {
            Some(Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)) => quote!({ #code }),
            _ => quote!((#code)),
        }
    }

    /// Whether this copy feeds `route` to a stream.
    pub(super) fn feeds(&self, route: &Route<'_>) -> bool {
        matches!(self.mode, Mode::Feed { route: fed, .. } if fed == route.index)
    }

    /// What `route` runs under.
    pub(super) fn caller(&self, route: &Route<'_>) -> TokenStream {
        if self.feeds(route) {
            quote!(__feeding)
        } else if self.has_caller(route) {
            quote!(__caller)
        } else {
            quote!(__reduce::Best)
        }
    }

    /// Whether that is the body's own `__caller`. A closure that is stored may outlive it.
    pub(super) fn has_caller(&self, route: &Route<'_>) -> bool {
        let mut frames = self.body.frames_around(self.body[route.site.node].context);
        matches!(self.mode, Mode::Body { .. }) && frames.all(|(_, frame)| frame.owner.is_some())
    }

    /// The running value of a loop, or of a fold whose own is `fold`.
    pub(super) fn running_value(&self, planned: &Planned<'_>, fold: &TokenStream) -> TokenStream {
        match (planned.reduction.running, &planned.reduction.fields[..]) {
            (Some(place), _) => self.node(place),
            (_, [fields @ .., index]) if planned.reduction.is_in_array => {
                quote!(#fold #(.#fields)* [#index])
            }
            (_, fields) => quote!(#fold #(.#fields)*),
        }
    }

    /// Writes the `total` of each reduction, by its index in `route`, to its running value.
    pub(super) fn settle(
        &self,
        route: &Route<'_>,
        fold: &TokenStream,
        total: impl Fn(usize) -> TokenStream,
    ) -> TokenStream {
        let settle = |(at, planned)| {
            let ty = self.result_type(planned);
            let place = self.running_value(planned, fold);
            let total = total(at);
            quote!(let __total = #total; __reduce::settle::<#planned, #ty>(&mut #place, __total);)
        };
        route.reductions.iter().enumerate().map(settle).collect()
    }

    /// The type of a result, or `_` to infer it. A copy of a site has no code to infer it from.
    fn result_type(&self, planned: &Planned<'_>) -> TokenStream {
        let is_copy = matches!(self.mode, Mode::Finished | Mode::Feed { deferred: None, .. });
        let reduction = planned.reduction;
        let is_sure = (reduction.ty.is_certain_float() || is_copy) && !reduction.may_be_wrapped;
        reduction.ty.float().filter(|_| is_sure).map_or(quote!(_), code::float)
    }

    /// Declares `__result`, which has the type of a chain's value.
    pub(super) fn result_marker(&self, route: &Route<'_>) -> Option<TokenStream> {
        let ty = self.result_type(&route.reductions[0]);
        let ty = if route.site.is_nonempty() { quote!(__reduce::Option<#ty>) } else { ty };
        route.site.is_end().then(|| quote!(let __result = __reduce::PhantomData::<fn(&#ty)>;))
    }

    /// The value of a site whose results `__caller` has.
    pub(super) fn finished(&self, route: &Route<'_>) -> TokenStream {
        self.with_totals(route, |at| {
            let planned = &route.reductions[at];
            let total = quote!(__reduce::finished::<#planned>(__caller));
            if planned.reduction.has_neutral_start {
                return total;
            }
            let start = self.running_value(planned, &quote!((*__value)));
            quote!({ __reduce::check_start::<#planned, _>(&#start); #total })
        })
    }

    /// The value of a site, given the `total` of each reduction.
    fn with_totals(&self, route: &Route<'_>, total: impl Fn(usize) -> TokenStream) -> TokenStream {
        if route.site.is_end() {
            let (ty, total) = (self.result_type(&route.reductions[0]), total(0));
            return quote!(__reduce::result::<#ty>(#total));
        }
        let settle = self.settle(route, &quote!((*__value)), total);
        match route.site.start().map(|start| self.node(start)) {
            Some(start) => quote!(__reduce::changed(#start, |__value| { #settle })),
            None => quote!({ #settle }),
        }
    }

    /// The passes of several sites, with their variables. A copy of single sites has none.
    fn shared(&self) -> impl Iterator<Item = (Ident, &Pass<'_>)> {
        let shares = matches!(self.mode, Mode::Plain | Mode::Body { .. });
        let passes = self.shared.iter().filter(move |_| shares);
        passes.enumerate().map(|(at, pass)| (numbered("shared", at), pass))
    }

    /// The passes that run ahead of `stmt`.
    pub(super) fn shared_passes(&self, stmt: &Stmt) -> TokenStream {
        let is_due = |pass: &Pass<'_>| {
            std::ptr::eq(self.body.statements[passes::first_statement(pass)].stmt, stmt)
        };
        if let Mode::Device { .. } = self.mode {
            let passes = self.shared.iter().filter(|pass| is_due(pass));
            return passes.map(|pass| self.shared_on_device(pass)).collect();
        }
        let passes = self.shared().filter(|(_, pass)| is_due(pass));
        passes.map(|(name, pass)| self.shared_pass(&name, pass)).collect()
    }

    /// The value of a site that computes its own results.
    fn running(&self, route: &Route<'_>) -> TokenStream {
        let code = self.shared().find_map(|(name, pass)| {
            let at = pass.iter().position(|member| member.route.index == route.index)?;
            let part = code::part_of_nest(at, pass.len());
            let value = self.with_totals(route, |_| quote!(__reduce::total(__results #part)));
            let is_proven = pass.iter().all(|member| member.route.is_proven());
            let alone = if is_proven { quote!(__reduce::never()) } else { self.alone(route) };
            Some(quote!(#name.map(|__results| #value).or_else(|| #alone)))
        });
        let code = code.unwrap_or_else(|| self.alone(route));
        let zips = route.site.chain.zips.iter().map(|&zip| self.body.callee(zip));
        if route.site.chain.zips.is_empty() {
            return code;
        }
        quote!({ #(__reduce::standard_zip(#zips(0..0, 0..0));)* #code })
    }

    /// A site that shares no pass with another.
    fn alone(&self, route: &Route<'_>) -> TokenStream {
        let (site, inputs) = (route.site, &route.site.chain.inputs);
        let checks_lengths = route.checks_lengths() && inputs.len() > 1;
        let binds_inputs =
            !route.vectors.is_empty() || checks_lengths || self.has_parallel_copy(route);
        let mut cases = route.reductions.iter().flat_map(|planned| &planned.cases);
        let probed = site.chain.slices().next().filter(|_| cases.any(|own| own.element.is_some()));

        // A container that is named twice is bound first, and with it all that precedes it.
        let is_named_twice = |input: &&Input| {
            let has_view = matches!(input.access, Access::Receiver | Access::Viewed)
                || self.body[input.source].ty.slice_element().is_none();
            let is_probed = probed.is_some_and(|first| std::ptr::eq(first, *input));
            input.access.is_iterated() && ((binds_inputs && has_view) || is_probed)
        };
        let twice = site.chain.slices().filter(is_named_twice).map(|input| input.source);
        // A start that calls may change an input, so it too is bound before any view is taken.
        let calls = |node: NodeId| matches!(self.body[node].kind, Kind::Call(_));
        let can_precede = |own: &Input| {
            own.can_take()
                || matches!(own.access, Access::Indexed | Access::Keys | Access::Enumerated)
        };
        let start = site.start().filter(|_| binds_inputs && inputs.iter().all(can_precede));
        let start = start.filter(|&start| self.body.code(start).any(calls));
        let last = twice.filter(|&source| !self.body.is_repeatable(source)).chain(start).max();
        let mut this = self.clone();
        // An earlier iterator may have spies.
        let is_early = |(node, _): &(NodeId, _)| !binds_inputs && Some(*node) < last;
        let early_spies = route.shadows.wrappers.iter().any(is_early).then(|| spies(route));
        this.declared_spies.extend(early_spies.is_some().then_some(route.index));
        let operands = last.map_or(Vec::new(), |last| this.bind_up_to(site, last, binds_inputs));
        let elements = probed.map_or(quote!(__reduce::type_of(&())), |own| this.element_type(own));
        let mut values = Vec::new();
        values.extend((!route.is_proven()).then(|| (quote!(__elements), elements)));
        let mut sources = TokenStream::new();
        if binds_inputs {
            sources.extend((0..inputs.len()).map(|at| this.bind_input(route, at, &mut values)));
            let zip = site.chain.array_zip;
            values.extend(zip.and_then(|zip| this.bind(&numbered("zip", 0), zip)));
            values.extend(site.start().map(|start| this.take(&code::local("__start"), start)));
        } else if route.shadows.wrappers.is_empty() {
            values.extend(site.form.receiver().and_then(|own| this.bind_receiver(own)));
        }

        let code = if route.is_proven() {
            this.proven(route, checks_lengths)
        } else {
            let result = self.result_marker(route);
            let check = checks_lengths.then(|| this.check_lengths(route));
            let routes = this.attempts(route, this.general(route));
            quote!(#result #sources #check #routes)
        };
        let code = bound(operands, bound(values, quote!({ #code })));
        if early_spies.is_some() { quote!({ #early_spies #code }) } else { code }
    }

    /// Binds the parts of a chain up to `last`, in their order. An earlier iterator stays in one piece,
    /// unless its inputs are bound.
    fn bind_up_to(&mut self, site: &Site, last: NodeId, binds_inputs: bool) -> Vec<Binding> {
        let body = self.body;
        let is_whole = |node: NodeId| {
            let precedes = node < last && body[node].parent > Some(last);
            precedes && body[node].expr.is_some() && !binds_inputs
        };
        let bind = |node| match body.ancestors(node).find(|&own| is_whole(own)) {
            Some(whole) if whole == node => self.bind(&numbered("operand", node), node),
            Some(_) => None,
            None => self.bind_operand(site, node),
        };
        (site.first..=last).filter_map(bind).collect()
    }

    /// Binds `node` if it is an input of `site`, or another value that the chain is built from.
    fn bind_operand(&mut self, site: &Site, node: NodeId) -> Option<Binding> {
        let (body, chain, name) = (self.body, &site.chain, numbered("operand", node));
        let input = |node| chain.inputs.iter().find(|own| own.source == node);
        let is_link = |node| body.code(node).any(|own| chain.repeats(own) || input(own).is_some());
        let is_in_link = body[node].parent.is_some_and(|own| is_link(own) && input(own).is_none());
        match input(node) {
            // A closure takes the types of its parameters from where it stands.
            _ if *body[node].ty.bare() == Ty::Closure => None,
            _ if body[node].expr.is_none() || chain.repeats(node) || !is_in_link => None,
            // A later operand may assign to this place.
            Some(own) if body.is_repeatable(node) && own.can_take() => {
                Some(self.take(&name, own.iterator()))
            }
            None if is_link(node) => None,
            _ => self.bind(&name, node),
        }
    }

    /// Panics if the `__source`s of a chain are slices of different lengths.
    fn check_lengths(&self, route: &Route<'_>) -> TokenStream {
        let planned = &route.reductions[0];
        let running = self.running_value(planned, &quote!(__start));
        let ty = if route.site.is_end() { quote!(__result) } else { type_of(running) };
        let count = route.site.chain.inputs.len();
        let sources = (0..count).map(|at| numbered("source", at));
        quote!(__reduce::check_lengths::<#planned, _, #count>(#ty, [#(#sources.plain_count()),*]);)
    }

    pub(super) fn bind_receiver(&mut self, receiver: NodeId) -> Option<Binding> {
        self.bind(&numbered("receiver", 0), receiver)
    }

    /// Has `name` stand for `node`, which is then evaluated once, unless it can be named again.
    pub(super) fn bind(&mut self, name: &Ident, node: NodeId) -> Option<Binding> {
        if self.body.is_repeatable(node) || self.substitutions.contains_key(&node) {
            return None;
        }
        let own = &self.body[node];
        let calls = |names| own.parent.is_some_and(|call| self.body.calls(call, names));
        if calls("iter iter_mut par_iter") || !self.may_move(node) {
            // A macro may stand for a place that is not mutable.
            let is_shared = (own.is_place() || own.kind == Kind::Macro) && !calls("iter_mut");
            let (value, mutability) = (self.node(node), (!is_shared).then(|| quote!(mut)));
            self.substitutions.insert(node, quote!((*#name)));
            return Some((quote!(#name), quote!(&#mutability (#value))));
        }
        let is_receiver = own.parent.is_some_and(|call| self.body[call].first == own.first);
        if own.is_place() && is_receiver && calls("sum product fold") {
            // Only its type tells an iterator, which is taken, from an array behind a reference.
            let value = self.node(node);
            self.substitutions.insert(node, quote!((#name.0)));
            return Some((quote!(mut #name), quote!((#value).__take())));
        }
        Some(self.take(name, node))
    }

    /// Has `name` hold the value of `node`.
    pub(super) fn take(&mut self, name: &Ident, node: NodeId) -> Binding {
        let value = self.node(node);
        self.substitutions.insert(node, quote!(#name));
        (quote!(mut #name), value)
    }

    /// Whether `node` is a temporary or a field of one, which its user may take.
    fn may_move(&self, node: NodeId) -> bool {
        match self.body[node].kind {
            Kind::Field(base, _) => self.may_move(base),
            Kind::Index(..) | Kind::Deref(_) => false,
            _ => true,
        }
    }

    /// The type of the elements that `input` has.
    pub(super) fn element_type(&self, input: &Input) -> TokenStream {
        let container = if let Access::Borrowed(call) = input.access { call } else { input.source };
        // An index or a method follows `Deref`, as through a reference to an `Rc` of a `Vec`.
        let follows = matches!(
            input.access,
            Access::Indexed | Access::Keys | Access::Viewed | Access::Owned(Some(_))
        );
        let hops = if follows { 3 } else { 0 };
        let element = |ty, further| quote!(match #ty { __type => __reduce::Probe(__type).element_or(#further) });
        let target = ask(quote!(__type), quote!(target));
        let further =
            (0..hops).fold(quote!(__reduce::type_of(&())), |own, _| element(target.clone(), own));
        // The loop may read one field of an element while another is lent.
        let stand_in = self.stand_in(container).filter(|_| !input.access.is_iterated());
        element(type_of(stand_in.unwrap_or_else(|| self.node(container))), further)
    }

    /// Adds the view and the iterator of an input to `values`, and declares its `__source`.
    fn bind_input(
        &mut self,
        route: &Route<'_>,
        at: usize,
        values: &mut Vec<Binding>,
    ) -> TokenStream {
        let input = &route.site.chain.inputs[at];
        let [name, source, view] = ["input", "source", "view"].map(|stem| numbered(stem, at));
        let container = self.node(input.source);
        let is_slice = self.body[input.source].ty.slice_element().is_some();
        let viewed = match input.access {
            // An attempt reads a slice by index, once there is sure to be a round.
            Access::Indexed | Access::Keys | Access::Enumerated => return quote!(),
            Access::Counted => quote!(()),
            Access::Borrowed(_) | Access::Owned(_) if is_slice || route.terms.is_mutable(input) => {
                quote!(__reduce::NO_SOURCE)
            }
            Access::Receiver => quote!(__reduce::Probe(&#container).array()),
            Access::Owned(_) => quote!(__reduce::Probe(&#container).copied_view()),
            Access::Viewed if route.site.chain.array_zip.is_some() => {
                quote!(__reduce::Probe(&#container).copied_view())
            }
            _ => quote!(__reduce::Probe(&#container).view()),
        };
        values.extend((!route.is_proven()).then(|| (quote!(#view), viewed)));
        let iterator = match input.access {
            Access::Viewed | Access::Receiver => return quote!(let #source = #view;),
            Access::Owned(None) => quote!(::core::iter::IntoIterator::into_iter(#container)),
            _ => self.node(input.iterator()),
        };
        values.push((quote!(mut #name), iterator));
        self.substitutions.insert(input.iterator(), name.to_token_stream());
        if input.access == Access::Counted {
            return quote!();
        }
        quote!(let #source = __reduce::Probe(&#name).source(#view);)
    }
}
