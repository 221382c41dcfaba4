//! `.fold` and `.reduce`.

use syn::{Expr, ExprMethodCall, Member, Pat};

use super::Reader;
use super::calls::peel;
use crate::ir::{Chain, Form, Kind, NodeId, Place, Reduction, Term, Ty, Update};

/// One float within the running value of a fold.
struct Part {
    /// Its place in the closure.
    place: Place,
    /// Its place in the result.
    fields: Vec<Member>,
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
                let (mut parts, mut next) = (Vec::new(), running);
                self.parts(&closure.inputs[0], &mut next, Vec::new(), Some(start), &ty, &mut parts);
                let code = chain.repeated.last().cloned().unwrap_or_default();
                let mut is_whole = !parts.is_empty();
                for part in parts {
                    let reduction = self.folded(&part, result, code.clone());
                    is_whole &= reduction.is_some();
                    reductions.extend(reduction);
                }
                if !is_whole {
                    chain.irregular.get_or_insert(node);
                    self.warn_of_recurrence(call, node, running..next, code, &reductions);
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

    /// Lists the parts of a running value that `pattern` takes. `next` is its first variable.
    fn parts(
        &self,
        pattern: &Pat,
        next: &mut usize,
        fields: Vec<Member>,
        start: Option<NodeId>,
        ty: &Ty,
        parts: &mut Vec<Part>,
    ) {
        let start_of = |index: usize| match start.map(|start| &self.body[start].kind) {
            Some(Kind::Tuple(starts)) => starts.get(index).copied(),
            _ => None,
        };
        let within = |index: usize| [fields.clone(), vec![Member::from(index)]].concat();
        match pattern {
            Pat::Type(typed) => {
                let ty = self.written(&typed.ty).or(ty.clone());
                self.parts(&typed.pat, next, fields, start, &ty, parts);
            }
            Pat::Tuple(tuple) => {
                for (index, inner) in tuple.elems.iter().enumerate() {
                    self.parts(inner, next, within(index), start_of(index), &ty.part(index), parts);
                }
            }
            Pat::Ident(name)
                if self
                    .body
                    .variables
                    .get(*next)
                    .is_some_and(|own| std::ptr::eq(own.name, &name.ident)) =>
            {
                let place = |fields| Place { variable: *next, fields };
                if let Ty::Tuple(types) = ty {
                    parts.extend(types.iter().enumerate().map(|(index, ty)| Part {
                        place: place(vec![Member::from(index)]),
                        fields: within(index),
                        start: start_of(index),
                        ty: ty.clone(),
                    }));
                } else {
                    parts.push(Part { place: place(Vec::new()), fields, start, ty: ty.clone() });
                }
                *next += 1;
            }
            _ => {}
        }
    }

    /// The reduction of `part`, if the closure's `code` does nothing else with it.
    fn folded(
        &mut self,
        part: &Part,
        result: NodeId,
        code: std::ops::Range<NodeId>,
    ) -> Option<Reduction> {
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
        reduction.fields = part.fields.clone();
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
        fold: NodeId,
        variables: std::ops::Range<usize>,
        code: std::ops::Range<NodeId>,
        reductions: &[Reduction],
    ) {
        let is_reduced = |node: &NodeId| {
            reductions.iter().flat_map(|r| &r.updates).any(|update| update.joints.contains(node))
        };
        let first = self.body[fold].first;
        // A pattern that is no tuple declares its variables first too.
        let is_running = |variable: usize| {
            variables.contains(&variable) || (variables.is_empty() && variable == variables.start)
        };
        let reads_running = |node: NodeId| {
            self.body.uses(self.body.code(node)).any(|(_, variable)| {
                is_running(variable) && self.body.variables[variable].declared > first
            })
        };
        let step = code
            .rev()
            .find(|node| self.is_arithmetic(*node) && !is_reduced(node) && reads_running(*node));
        if let Some(step) = step {
            let message = "this fold is outside the contract, as it does more with its running value than \
                add, multiply or take a `min` or `max`; write each sum as `sum + term`, with no other use of `sum`";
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
    fn warn_of_rayon(&mut self, call: &'a ExprMethodCall, mut function: std::ops::Range<NodeId>) {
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
            _ => self.warn_of_recurrence(call, node, running..running + 1, function, &[]),
        }
        self.consume(node, Chain { irregular: Some(node), ..closures });
        node
    }
}
