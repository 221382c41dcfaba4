//! One site: its inputs are evaluated once and in place, and then one of its routes runs.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Stmt};

use super::code::{self, numbered, type_of};
use super::{Emitter, Mode, definitions};
use crate::ir::{Access, Form, Input, Kind, NodeId, Ty};
use crate::plan::cases::written_element;
use crate::plan::route::{Planned, Route};
use crate::plan::vector::is_proven;

/// Values that are evaluated ahead of a route, in rounds that may use the ones before.
#[derive(Default)]
pub struct Bindings(Vec<Vec<(TokenStream, TokenStream)>>);

impl Bindings {
    fn next_round(&mut self) {
        self.0.push(Vec::new());
    }

    pub fn add(&mut self, pattern: impl ToTokens, value: TokenStream) {
        if self.0.is_empty() {
            self.next_round();
        }
        self.0
            .last_mut()
            .into_iter()
            .for_each(|round| round.push((pattern.to_token_stream(), value.clone())));
    }

    /// Unlike `let`, `match` keeps temporaries for as long as the user's code did.
    pub fn around(self, code: TokenStream) -> TokenStream {
        self.0.into_iter().rev().filter(|round| !round.is_empty()).fold(
            quote!({ #code }),
            |code, round| {
                let (patterns, values): (Vec<_>, Vec<_>) = round.into_iter().unzip();
                quote!(match (#(#values,)*) { (#(#patterns,)*) => #code })
            },
        )
    }
}

impl<'e> Emitter<'e> {
    pub(super) fn site(&self, index: usize) -> TokenStream {
        let route = &self.layout.routes[index];
        let is_direct = self.body[route.site.node]
            .context
            .statement
            .is_some_and(|at| self.body.statements[at].block == 0);
        let either = |has_results: TokenStream| {
            let (finished, running) = (self.finished(route), self.running(index));
            quote!(if #has_results { #finished } else { #running })
        };
        let code = match &self.mode {
            Mode::Body { may_finish: true } if is_direct => {
                either(quote!(const { <__Caller as __reduce::Caller>::HAS_RESULTS }))
            }
            Mode::Feed { route: fed, deferred: Some(_) } if *fed == index => {
                let running = self.running(index);
                quote!(match #running { __value => { __reduce::pause().await; __value } })
            }
            Mode::Feed { route: fed, .. } if *fed != index && is_direct => {
                either(quote!(__reduce::runs(true)))
            }
            Mode::Finished => self.finished(route),
            // The other arm never runs, but gives the types that the plain call has.
            Mode::Device { .. } => {
                let (on_device, running) = (self.on_device(index), self.running(index));
                quote!(if const { true } { #on_device } else { #running })
            }
            _ => self.running(index),
        };
        // A loop may be a statement with no semicolon.
        match self.body[route.site.node].expr {
            Some(Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_)) => quote!({ #code }),
            _ => quote!((#code)),
        }
    }

    /// What the route `index` runs under.
    pub(super) fn caller(&self, index: usize) -> TokenStream {
        match self.mode {
            Mode::Feed { route, .. } if route == index => quote!(__feeding),
            _ if self.has_caller(index) => quote!(__caller),
            _ => quote!(__reduce::Best),
        }
    }

    /// Whether that is the body's own `__caller`. A closure that is stored may outlive it.
    pub(super) fn has_caller(&self, index: usize) -> bool {
        let mut frames = self.body.frames_around(self.layout.routes[index].site.node);
        matches!(self.mode, Mode::Body { .. }) && frames.all(|(_, frame)| frame.owner.is_some())
    }

    /// The running value of a loop, or of a fold whose own is `fold`.
    pub(super) fn running_value(&self, planned: &Planned<'_>, fold: &TokenStream) -> TokenStream {
        let reduction = planned.reduction;
        let (fields, index) =
            reduction.fields.split_at(reduction.fields.len() - usize::from(reduction.is_in_array));
        reduction
            .running
            .map_or_else(|| quote!(#fold #(.#fields)* #([#index])*), |place| self.node(place))
    }

    /// Writes `total` to the running value.
    pub(super) fn settle(
        &self,
        planned: &Planned<'_>,
        fold: &TokenStream,
        total: &TokenStream,
    ) -> TokenStream {
        let (reduction, place, ty) = (
            definitions::reduction(planned),
            self.running_value(planned, fold),
            self.result_type(planned),
        );
        quote!(__reduce::settle::<#reduction, #ty>(&mut #place, #total);)
    }

    /// The type of a result, or `_`. A copy of a site lacks the code that would confirm a likely one.
    pub(super) fn result_type(&self, planned: &Planned<'_>) -> TokenStream {
        let is_copy = matches!(self.mode, Mode::Finished | Mode::Feed { deferred: None, .. });
        let reduction = planned.reduction;
        let float = reduction
            .ty
            .float()
            .filter(|_| (reduction.ty.is_certain_float() || is_copy) && !reduction.may_be_wrapped);
        float.map_or(quote!(_), code::float)
    }

    /// Declares `__result`, which has the type of a chain's value.
    pub(super) fn result_marker(&self, route: &Route<'_, '_>) -> Option<TokenStream> {
        let Form::End { is_nonempty, .. } = route.site.form else { return None };
        let ty = self.result_type(&route.reductions[0]);
        let ty = if is_nonempty { quote!(__reduce::Option<#ty>) } else { ty };
        Some(quote!(let __result = __reduce::PhantomData::<fn(&#ty)>;))
    }

    /// The value of a site whose results `__caller` has.
    pub(super) fn finished(&self, route: &Route<'_, '_>) -> TokenStream {
        self.with_totals(route, |planned| {
            let reduction = definitions::reduction(planned);
            quote!(__reduce::finished::<#reduction>(__caller))
        })
    }

    /// The value of a site, given the total of each reduction.
    fn with_totals(
        &self,
        route: &Route<'_, '_>,
        total: impl Fn(&Planned<'_>) -> TokenStream,
    ) -> TokenStream {
        let settle = route
            .reductions
            .iter()
            .map(|planned| self.settle(planned, &quote!((*__value)), &total(planned)));
        match route.site.form {
            Form::End { .. } => {
                let (ty, total) =
                    (self.result_type(&route.reductions[0]), total(&route.reductions[0]));
                quote!(__reduce::result::<#ty>(#total))
            }
            Form::Fold { start, .. } => {
                let start = self.node(start);
                quote!(__reduce::changed(#start, |__value| { #(#settle)* }))
            }
            Form::Loop { .. } => quote!({ #(#settle)* }),
        }
    }

    fn shares(&self) -> bool {
        matches!(self.mode, Mode::Plain | Mode::Body { .. })
    }

    /// The passes that run ahead of `stmt`.
    pub(super) fn shared_passes(&self, stmt: &Stmt) -> Option<TokenStream> {
        let shared = self.layout.shared.iter().enumerate();
        let passes: Vec<_> = shared
            .filter(|(_, shared)| std::ptr::eq(self.body.statements[shared.statement].stmt, stmt))
            .filter_map(|(at, shared)| match self.mode {
                Mode::Device { .. } => Some(self.shared_on_device(&shared.pass)),
                _ => self.shares().then(|| self.shared_pass(&numbered("shared", at), &shared.pass)),
            })
            .collect();
        (!passes.is_empty()).then(|| passes.into_iter().collect())
    }

    fn running(&self, index: usize) -> TokenStream {
        let route = &self.layout.routes[index];
        let zips = &route.site.chain.zips;
        let mut code = self.layout.shared.iter().enumerate().filter(|_| self.shares()).find_map(
            |(at, shared)| {
                let part = code::part_of_nest(
                    shared.pass.iter().position(|member| member.route == index)?,
                    shared.pass.len(),
                );
                let value = self.with_totals(route, |_| quote!(__reduce::total(__results #part)));
                let is_proven =
                    shared.pass.iter().all(|member| self.layout.routes[member.route].is_proven());
                let (shared, alone) = (
                    numbered("shared", at),
                    if is_proven { quote!(__reduce::never()) } else { self.alone(index) },
                );
                Some(quote!(#shared.map(|__results| #value).or_else(|| #alone)))
            },
        );
        let code = code.get_or_insert_with(|| self.alone(index));
        if zips.is_empty() {
            code.clone()
        } else {
            quote!({ #(__reduce::standard_zip(#zips([(); 0], [(); 0]));)* #code })
        }
    }

    /// A site that shares no pass with another.
    fn alone(&self, index: usize) -> TokenStream {
        let route = &self.layout.routes[index];
        let (site, inputs) = (route.site, &route.site.chain.inputs);
        let checks_lengths = route.is_elementwise() && inputs.len() > 1 && !site.is_loop();
        let binds_inputs =
            !route.vectors.is_empty() || checks_lengths || self.has_parallel_copy(index);
        let differs = route
            .reductions
            .iter()
            .flat_map(|planned| &planned.cases)
            .any(|case| case.element.is_some());
        let probed =
            site.chain.first_slice().filter(|_| differs && written_element(&route.terms).is_err());

        let (mut this, mut bindings) = (self.clone(), Bindings::default());
        for (at, input) in inputs.iter().enumerate() {
            let is_viewed = binds_inputs && self.body[input.source].ty.slice_element().is_none();
            let is_needed = is_viewed
                || matches!(input.access, Access::Whole | Access::Viewed)
                || probed.is_some_and(|first| std::ptr::eq(first, input));
            if is_needed && input.access != Access::Counted {
                this.bind(
                    &mut bindings,
                    &numbered("container", at),
                    input.source,
                    matches!(input.access, Access::Borrowed(_)),
                );
            }
        }
        bindings.next_round();
        let elements =
            probed.map_or(quote!(__reduce::type_of(&())), |first| this.element_type(first));
        if !route.is_proven() {
            bindings.add(quote!(__elements), elements);
        }
        let mut sources = TokenStream::new();
        for (at, input) in inputs.iter().enumerate().filter(|_| binds_inputs) {
            sources.extend(this.bind_input(&mut bindings, route, at, input));
        }
        if let Some(zip) = site.chain.array_zip.filter(|_| binds_inputs) {
            this.bind(&mut bindings, &numbered("zip", 0), zip, false);
        }
        match site.form {
            Form::Fold { start, .. } if binds_inputs => {
                bindings.add(quote!(mut __start), this.node(start));
                this.substitutions.insert(start, quote!(__start));
            }
            Form::End { receiver, .. } | Form::Fold { receiver, .. }
                if !binds_inputs && route.shadows.wrappers.is_empty() =>
            {
                this.bind(&mut bindings, &numbered("receiver", 0), receiver, false);
            }
            _ => {}
        }

        let result = self.result_marker(route);
        if route.is_proven() {
            return bindings.around(this.proven(index, checks_lengths));
        }
        let check = checks_lengths.then(|| {
            let planned = &route.reductions[0];
            let (reduction, running) = (definitions::reduction(planned), this.running_value(planned, &quote!(__start)));
            let ty = if let Form::End { .. } = site.form { quote!(__result) } else { quote!(__reduce::type_of(&#running)) };
            let (count, sources) = (inputs.len(), (0..inputs.len()).map(|at| numbered("source", at)));
            quote!(__reduce::check_lengths::<#reduction, _, #count>(#ty, [#(#sources.plain_count()),*]);)
        });
        let general = this.general(index);
        let code = match (this.attempts(index), site.form) {
            (None, _) => general,
            (Some(attempts), Form::Fold { .. }) => {
                quote!(#attempts.or_fold(__start, |__start| { #general }))
            }
            (Some(attempts), _) => quote!(#attempts.or_else(|| { #general })),
        };
        bindings.around(quote!(#result #sources #check #code))
    }

    /// Evaluates `node` once, unless it is a place that can be named again.
    pub(super) fn bind(
        &mut self,
        bindings: &mut Bindings,
        name: &Ident,
        node: NodeId,
        is_borrowed: bool,
    ) {
        if self.body.is_repeatable(node) || self.substitutions.contains_key(&node) {
            return;
        }
        let value = self.node(node);
        let is_place =
            matches!(self.body[node].kind, Kind::Index(..) | Kind::Field(..) | Kind::Deref(_));
        let is_changed = self.body[node].parent.is_some_and(|call| matches!(self.body[call].expr, Some(Expr::MethodCall(own)) if own.method == "iter_mut"));
        let (pattern, value, tokens) = match () {
            () if is_place && !is_changed && (is_borrowed || !self.may_move(node)) => {
                (quote!(#name), quote!(&(#value)), quote!((*#name)))
            }
            () if is_borrowed => (quote!(#name), quote!(&mut (#value)), quote!((*#name))),
            () => (quote!(mut #name), value, quote!(#name)),
        };
        bindings.add(pattern, value);
        self.substitutions.insert(node, tokens);
    }

    /// Whether the place `node` is a part of a temporary, which its user may take.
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
        let ty = type_of(self.node(container));
        quote!(__reduce::Probe(#ty).element())
    }

    /// Binds the iterator of an input, and returns the `let` of its elements.
    fn bind_input(
        &mut self,
        bindings: &mut Bindings,
        route: &Route<'_, '_>,
        at: usize,
        input: &Input,
    ) -> TokenStream {
        let (name, source, view) =
            (numbered("input", at), numbered("source", at), numbered("view", at));
        let container = self.node(input.source);
        let is_slice = self.body[input.source].ty.slice_element().is_some();
        let is_mutable = input.items.iter().any(|&item| matches!(self.body[item].ty, Ty::Mut(_)));
        let viewed = match input.access {
            Access::Counted => quote!(()),
            Access::Borrowed(_) | Access::Owned(_) if is_slice || is_mutable => {
                quote!(__reduce::NO_SOURCE)
            }
            Access::Whole => quote!(__reduce::Probe(&#container).array()),
            Access::Owned(_) => quote!(__reduce::Probe(&#container).copied_view()),
            Access::Viewed if route.site.chain.array_zip.is_some() => {
                quote!(__reduce::Probe(&#container).copied_view())
            }
            _ => quote!(__reduce::Probe(&#container).view()),
        };
        if !(is_proven(&route.terms, input) && route.is_proven()) {
            bindings.add(&view, viewed);
        }
        let (node, iterator) = match input.access {
            Access::Borrowed(call) | Access::Owned(Some(call)) => (call, self.node(call)),
            Access::Owned(None) => {
                (input.source, quote!(::core::iter::IntoIterator::into_iter(#container)))
            }
            Access::Counted => (input.source, container),
            Access::Viewed | Access::Whole | Access::Indexed => return quote!(let #source = #view;),
        };
        bindings.add(quote!(mut #name), iterator);
        self.substitutions.insert(node, name.to_token_stream());
        if input.access == Access::Counted {
            quote!()
        } else {
            quote!(let #source = __reduce::Probe(&#name).source(#view);)
        }
    }
}
