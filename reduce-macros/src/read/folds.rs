//! `.fold` and `.reduce`.

use std::ops::Range;

use syn::{Expr, ExprMethodCall, Member, Pat};

use super::Reader;
use super::calls::peel;
use crate::ir::{Chain, Form, Kind, NodeId, Place, Reduction, Term, Ty, Update, VariableId};

/// One float within the running value of a fold.
struct Part {
    /// Its place in the closure.
    place: Place,
    /// Its place in the result.
    fields: Vec<Member>,
    is_in_array: bool,
    start: Option<NodeId>,
    ty: Ty,
}

impl<'a> Reader<'a> {
    pub(super) fn fold(
        &mut self,
        expr: &'a Expr,
        call: &'a ExprMethodCall,
        receiver: NodeId,
        [start, function]: [&'a Expr; 2],
        expected: &Ty,
    ) -> NodeId {
        let (first, mut chain) = (self.body[receiver].first, self.take_chain(receiver));
        let is_rayon = chain.is_parallel || matches!(peel(start), Expr::Closure(_));
        let start = self.expr(start, expected);
        let ty = if is_rayon { Ty::Unknown } else { self.ty(start).or(expected.clone()) };
        let arguments = [vec![(None, ty.clone())], self.item_arguments(&chain)].concat();
        let running = self.body.variables.len();
        let result = self.apply(&mut chain, function, &arguments, &Ty::Unknown);
        if result.is_none() {
            self.value(function);
        }
        let closure = self.body.code(self.body.nodes.len() - 1);
        let ty = result.filter(|_| !is_rayon).map_or(ty.clone(), |result| ty.or(self.ty(result)));
        let node = self.add(Some(expr), first, (Kind::Opaque, ty.clone()));
        if call.method == "rfold" {
            chain.irregular.get_or_insert(node);
        }

        let mut reductions = Vec::new();
        match (result, peel(function)) {
            _ if is_rayon => self.warn_of_rayon(call, closure),
            (Some(result), Expr::Closure(closure)) if !closure.inputs.is_empty() => {
                let code = chain.repeated.last().cloned().unwrap_or_default();
                let place = Place { variable: running, fields: Vec::new() };
                let whole = Part {
                    place,
                    fields: Vec::new(),
                    is_in_array: false,
                    start: Some(start),
                    ty: ty.clone(),
                };
                let parts = self.parts(&closure.inputs[0], whole, &code);
                let next =
                    parts.iter().map(|part| part.place.variable).max().unwrap_or(running) + 1;
                // A part that the closure never names is in no list.
                let count = if let Ty::Tuple(types) = &ty { types.len() } else { 1 };
                let mut is_whole =
                    parts.len() == count && (count > 1 || parts[0].fields.is_empty());
                for part in parts {
                    let reduction = self.folded(&part, result, code.clone());
                    is_whole &= reduction.is_some();
                    reductions.extend(reduction);
                }
                if !is_whole {
                    chain.irregular.get_or_insert(node);
                    self.warn_of_recurrence(call, running..next, code, &reductions);
                }
            }
            _ if ty.is_certain_float() || ty == Ty::Literal || ty == Ty::Unknown => {
                let message = "this fold is outside the contract, as the attribute cannot see into its \
                    function; write a closure, as in `|sum, x| sum + term(x)`";
                self.warn(node, &call.method, &ty, message.to_owned());
            }
            _ => {}
        }
        if !reductions.is_empty() {
            self.add_site(node, Form::Fold { receiver, start }, chain.clone(), reductions);
        }
        self.consume(node, Chain { irregular: Some(node), ..chain });
        node
    }

    /// The parts of `whole`, which `pattern` takes in a closure with this `code`.
    fn parts(&self, pattern: &Pat, whole: Part, code: &Range<NodeId>) -> Vec<Part> {
        let inner = |index: usize, is_in_array: bool| Part {
            place: whole.place.clone(),
            fields: [whole.fields.clone(), vec![Member::from(index)]].concat(),
            is_in_array,
            start: whole.start.and_then(|start| match &self.body[start].kind {
                Kind::Tuple(starts) => starts.get(index).copied(),
                _ => None,
            }),
            ty: if is_in_array { whole.ty.element() } else { whole.ty.part(index) },
        };
        let (patterns, is_array) = match pattern {
            Pat::Type(typed) => {
                return self.parts(
                    &typed.pat,
                    Part { ty: self.written(&typed.ty).or(whole.ty), ..whole },
                    code,
                );
            }
            Pat::Tuple(tuple) => (&tuple.elems, false),
            Pat::Slice(array) => (&array.elems, true),
            Pat::Ident(name) => {
                let variable =
                    self.body.variables.iter().position(|own| std::ptr::eq(own.name, &name.ident));
                return variable.map_or(Vec::new(), |variable| self.fields(variable, whole, code));
            }
            _ => return Vec::new(),
        };
        let is_plain =
            !whole.is_in_array && !patterns.iter().any(|pattern| matches!(pattern, Pat::Rest(_)));
        let parts = patterns.iter().enumerate().filter(|_| is_plain);
        parts
            .flat_map(|(index, pattern)| self.parts(pattern, inner(index, is_array), code))
            .collect()
    }

    /// The parts of `whole` in `variable`: each field that `code` names, or else all of it.
    fn fields(&self, variable: VariableId, whole: Part, code: &Range<NodeId>) -> Vec<Part> {
        let place = Place { variable, fields: Vec::new() };
        let mut parts: Vec<Part> = Vec::new();
        for used in self.uses_of(&place, code.clone()).into_iter().filter(|_| !whole.is_in_array) {
            let Some(place) = self.body.place(used).filter(|own| !own.fields.is_empty()) else {
                continue;
            };
            let start = match (whole.start.map(|start| &self.body[start].kind), &place.fields[..]) {
                (Some(Kind::Tuple(starts)), [Member::Unnamed(at)]) => {
                    starts.get(at.index as usize).copied()
                }
                _ => None,
            };
            if parts.iter().all(|part| part.place != place) {
                let fields = [whole.fields.clone(), place.fields.clone()].concat();
                parts.push(Part { place, fields, is_in_array: false, start, ty: self.ty(used) });
            }
        }
        if parts.is_empty() { vec![Part { place, ..whole }] } else { parts }
    }

    /// The reduction of `part`, if the closure's `code` does nothing else with it.
    fn folded(&mut self, part: &Part, result: NodeId, code: Range<NodeId>) -> Option<Reduction> {
        let is_own =
            |update: &Update| self.body.place(update.places[0]).as_ref() == Some(&part.place);
        let mut updates: Vec<_> =
            code.clone().filter_map(|node| self.assignment(node)).filter(is_own).collect();
        let (assignments, mut kept) =
            (updates.iter().map(|update| update.node).collect::<Vec<_>>(), Vec::new());
        self.yields(result, &part.fields, &part.place, &mut updates, &mut kept)?;
        let is_accounted = |used: &NodeId| {
            kept.contains(used) || updates.iter().any(|update| update.places.contains(used))
        };
        let operation = updates.first()?.operation;
        if !self.uses_of(&part.place, code).iter().all(is_accounted)
            || updates.iter().any(|update| update.operation != operation)
        {
            return None;
        }
        self.folded.extend(assignments);
        let mut reduction = self.reduction(updates, &part.ty, part.start)?;
        (reduction.fields, reduction.is_in_array) = (part.fields.clone(), part.is_in_array);
        reduction.updates[0].joints.extend(kept);
        Some(reduction)
    }

    /// Checks that each value of `node` has at `fields` either `place`, which is `kept`, or an update of it.
    fn yields(
        &self,
        node: NodeId,
        fields: &[Member],
        place: &Place,
        updates: &mut Vec<Update>,
        kept: &mut Vec<NodeId>,
    ) -> Option<()> {
        match (&self.body[node].kind, fields) {
            (&Kind::Block(inner), _) => self.yields(inner, fields, place, updates, kept)?,
            (Kind::Select(_, arms), _) => {
                arms.iter().try_for_each(|&arm| self.yields(arm, fields, place, updates, kept))?;
            }
            (Kind::Tuple(parts), [Member::Unnamed(index), rest @ ..]) => {
                self.yields(*parts.get(index.index as usize)?, rest, place, updates, kept)?;
            }
            (Kind::Assertion, _) => {}
            _ => match self.body.place(node) {
                Some(mut whole) => {
                    whole.fields.extend_from_slice(fields);
                    (whole == *place).then(|| kept.push(node))?;
                }
                None => updates.push(self.step(node, place).filter(|_| fields.is_empty())?),
            },
        }
        Some(())
    }

    /// Warns of arithmetic on the running `variables` that no reduction accounts for.
    fn warn_of_recurrence(
        &mut self,
        call: &'a ExprMethodCall,
        variables: Range<usize>,
        code: Range<NodeId>,
        reductions: &[Reduction],
    ) {
        let is_reduced = |node: &NodeId| {
            reductions.iter().flat_map(|r| &r.updates).any(|update| update.joints.contains(node))
        };
        let reads_running = |node: NodeId| {
            self.body.uses(self.body.code(node)).any(|(_, used)| variables.contains(&used))
        };
        let step = code
            .rev()
            .find(|node| self.combines(*node) && !is_reduced(node) && reads_running(*node));
        if let Some(step) = step {
            let message = "this fold is outside the contract, as its step is not `sum + term`, a product, a `min` \
                or a `max`, with no other use of `sum` and no `return`; keep each such value alone, or in a tuple";
            let value = self.assigned(step);
            self.folded.push(step);
            self.warn(value, &call.method, &self.ty(value), message.to_owned());
        }
    }

    /// The value that `node` assigns, or else `node`.
    fn assigned(&self, node: NodeId) -> NodeId {
        if let Kind::Assign(_, _, value) = self.body[node].kind { value } else { node }
    }

    /// Warns of rayon's `fold` or `reduce`, whose `function` may add floats.
    fn warn_of_rayon(&mut self, call: &'a ExprMethodCall, mut function: Range<NodeId>) {
        if let Some(step) = function.rfind(|&node| self.is_arithmetic(node)) {
            let message = format!(
                "rayon's `{}` groups its items by the pool's timing, outside the contract; end the chain \
                 with `.map(..).sum()`, once for each sum",
                call.method
            );
            let value = self.assigned(step);
            self.folded.push(step);
            self.warn(value, &call.method, &self.ty(value), message);
        }
    }

    /// `.reduce(|a, b| a + b)`, whose first item is a term like the others.
    pub(super) fn reduce(
        &mut self,
        expr: &'a Expr,
        call: &'a ExprMethodCall,
        receiver: NodeId,
    ) -> NodeId {
        let (first, chain) = (self.body[receiver].first, self.take_chain(receiver));
        let (item, mut closures) = (self.ty(chain.item), chain.clone());
        let (mut running, mut result) = (0, None);
        for argument in &call.args {
            running = self.body.variables.len();
            result = self.apply(
                &mut closures,
                argument,
                &[(None, item.clone()), (None, item.clone())],
                &Ty::Unknown,
            );
            if result.is_none() {
                self.value(argument);
            }
        }
        let function = self.body.code(self.body.nodes.len() - 1);
        let is_rayon = chain.is_parallel || call.args.len() > 1;
        let ty = if is_rayon { Ty::Unknown } else { Ty::Wrapped(Box::new(item.clone())) };
        let node = self.add(Some(expr), first, (Kind::Opaque, ty));

        // The closure never runs, so it must be the operation on its two parameters and no more.
        let is_bare = |update: &Update| {
            matches!(update.terms[..], [Term { node, factor: None, is_negated: false }] if self.body[node].kind == Kind::Variable(running + 1))
                && function.clone().all(|own| {
                    own + 1 == function.end
                        || own == update.node
                        || matches!(
                            self.body[own].kind,
                            Kind::Variable(_) | Kind::Block(_) | Kind::Tuple(_)
                        )
                })
        };
        let place = Place { variable: running, fields: Vec::new() };
        match result
            .and_then(|result| self.step(self.body.resolve(result, node), &place))
            .filter(is_bare)
        {
            _ if is_rayon => self.warn_of_rayon(call, function),
            Some(update) if item.may_be_float() => {
                let ty = if let Ty::Ref(_) = item { Ty::Unknown } else { item };
                let operation = update.operation;
                let reduction = Reduction {
                    terms: vec![Term::new(chain.item)],
                    updates: vec![update],
                    ..Reduction::new(operation, ty)
                };
                self.add_site(
                    node,
                    Form::End { receiver, is_nonempty: true },
                    chain,
                    vec![reduction],
                );
            }
            _ => self.warn_of_recurrence(call, running..running + 1, function, &[]),
        }
        self.consume(node, Chain { irregular: Some(node), ..closures });
        node
    }
}
