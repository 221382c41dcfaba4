//! `.fold` and `.reduce`.

use std::collections::BTreeSet;
use std::ops::Range;

use syn::{Expr, ExprMethodCall, Member, Pat, Stmt};

use super::{Read, Reader};
use crate::ir::{
    Chain, Exit, Form, Kind, NodeId, Place, Reduction, Statement, Term, Ty, Update, VariableId,
};
use crate::syntax::{peel, plain_name};

/// The running value of a fold, or a value within it.
#[derive(Clone, Default)]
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
        call: &'a ExprMethodCall,
        receiver: NodeId,
        expected: &Ty,
    ) -> Read<'a> {
        let (start, function) = (&call.args[0], peel(&call.args[1]));
        let mut chain = match self.ty(receiver) {
            own if own.is_array() => self.receiver_input(receiver, own.element().reference()),
            _ => self.chain(receiver),
        };
        let is_rayon = chain.is_parallel || matches!(peel(start), Expr::Closure(_));
        let start = self.expr(start, expected);
        // Ahead of the closure, as a kernel needs them, only such a start is sure to have fields.
        let has_fields = matches!(self.ty(start), Ty::Tuple(_))
            && !matches!(self.body[start].kind, Kind::Call(_) | Kind::Convert(_));
        let mut ty = if is_rayon { Ty::Unknown } else { self.ty(start).or(expected.clone()) };
        let arguments = [vec![(None, ty.clone())], self.item_arguments(&chain)].concat();
        let result = self.apply(&mut chain, function, &arguments);
        let is_index = |kind: &Kind<'_>| matches!(kind, Kind::Index(..));
        // A slice that the closure indexes chooses a preset's keys, and an array does not.
        if self.ty(receiver).is_array() && self.body.kinds(self.step_code()).any(is_index) {
            (chain.inputs, chain.irregular) = (Vec::new(), Some(receiver));
        }
        if call.method == "rfold" {
            chain.irregular.get_or_insert(self.next());
        }
        match (result, function) {
            _ if is_rayon => {
                self.warn_of_rayon(call, &chain);
                ty = if chain.is_parallel { Ty::Parallel(ty.into()) } else { ty };
            }
            (Some(result), Expr::Closure(closure)) if !closure.inputs.is_empty() => {
                ty = ty.or(self.ty(result));
                let (pattern, lets) = self.unpacked(&closure.inputs[0]);
                let whole = Part { start: Some(start), ty: ty.clone(), ..Part::default() };
                let parts = self.parts(pattern, whole);
                let reduction = |part| self.reduction_of(part, result, &lets);
                let reductions: Vec<_> = parts.iter().filter_map(reduction).collect();
                // A kernel computes only reductions, so they must be all of the value.
                let count = if let Ty::Tuple(types) = &ty { types.len() } else { 1 };
                let is_direct = |own: &Reduction| own.fields.len() == usize::from(count > 1);
                if reductions.len() != count || !reductions.iter().all(is_direct) {
                    chain.irregular.get_or_insert(self.next());
                    let carried = self.carried(pattern, &parts, result);
                    self.warn_of_fold(call, carried, &reductions);
                }
                if count > 1 && !has_fields {
                    chain.irregular.get_or_insert(start);
                }
                self.add_end(Form::Fold { receiver, start }, &chain, reductions);
            }
            _ => self.warn_of_function(call, &ty),
        }
        self.consume(Chain { irregular: Some(self.next()), ..chain }, ty)
    }

    /// The code of the function that was just read, as the last argument of a fold.
    pub(super) fn step_code(&self) -> Range<NodeId> {
        self.body.code(self.next() - 1)
    }

    /// The pattern that names a fold's value: the closure's own `pattern`, or that of a `let` which
    /// is its only use. With it come the nodes of such `let`s.
    fn unpacked(&self, mut pattern: &'a Pat) -> (&'a Pat, Vec<NodeId>) {
        let mut lets = Vec::new();
        while let Some(variable) = self.sole_variable(pattern)
            && let [used] = self.uses_of(&Place::of(variable), self.step_code())[..]
            && let Some(at) = self.body[used].context.statement
            && let Statement { stmt: Stmt::Local(local), nodes, .. } = &self.body.statements[at]
            && local.attrs.is_empty()
            && local.init.as_ref().is_some_and(|init| {
                let is_whole = self.body[used].kind == Kind::Variable(variable);
                is_whole && init.diverge.is_none() && self.body[used].expr == Some(peel(&init.expr))
            })
        {
            pattern = &local.pat;
            lets.extend(nodes.clone());
        }
        (pattern, lets)
    }

    /// The variable that `pattern` moves its whole value into, if it declares no other.
    fn sole_variable(&self, pattern: &Pat) -> Option<VariableId> {
        match pattern {
            Pat::Type(typed) => self.sole_variable(&typed.pat),
            _ => plain_name(pattern).and_then(|_| self.declared_in(pattern).pop_first()),
        }
    }

    /// The parts of `whole`, which a closure takes with this `pattern`.
    fn parts(&self, pattern: &Pat, whole: Part) -> Vec<Part> {
        let (patterns, is_in_array) = match pattern {
            Pat::Type(typed) => {
                let ty = self.written(&typed.ty).or(whole.ty);
                return self.parts(&typed.pat, Part { ty, ..whole });
            }
            Pat::Ident(_) => {
                let variable = self.sole_variable(pattern);
                return variable.map_or(Vec::new(), |variable| self.fields(variable, whole));
            }
            Pat::Tuple(tuple) => (&tuple.elems, false),
            Pat::Slice(array) => (&array.elems, true),
            _ => return Vec::new(),
        };
        if whole.is_in_array || patterns.iter().any(|pattern| matches!(pattern, Pat::Rest(_))) {
            return Vec::new();
        }
        let parts = |(index, pattern)| {
            let ty = if is_in_array { whole.ty.element() } else { whole.ty.part(index) };
            self.parts(pattern, Part { is_in_array, ty, ..self.within(&whole, &[index.into()]) })
        };
        patterns.iter().enumerate().flat_map(parts).collect()
    }

    /// The part of `whole` at `fields`, with no place or type yet.
    fn within(&self, whole: &Part, fields: &[Member]) -> Part {
        let start = whole.start.filter(|_| fields.len() == 1);
        let start = start.and_then(|start| self.body[start].kind.part(&fields[0]));
        Part { fields: [&whole.fields, fields].concat(), start, ..Part::default() }
    }

    /// The parts of `whole` in `variable`: each field that the closure names, or else all of it.
    fn fields(&self, variable: VariableId, whole: Part) -> Vec<Part> {
        let place = Place::of(variable);
        let whole = Part { ty: self.body.variables[variable].ty.clone().or(whole.ty), ..whole };
        let mut parts: Vec<Part> = Vec::new();
        for used in self.uses_of(&place, self.step_code()) {
            if let Some(place) = self.body.place(used).filter(|own| !own.fields.is_empty())
                && parts.iter().all(|part| part.place != place)
            {
                let part = self.within(&whole, &place.fields);
                parts.push(Part { place, ty: self.ty(used), ..part });
            }
        }
        if parts.is_empty() || whole.is_in_array { vec![Part { place, ..whole }] } else { parts }
    }

    /// The reduction of `part`, if the closure, which yields `result`, does nothing else with it.
    fn reduction_of(&mut self, part: &Part, result: NodeId, lets: &[NodeId]) -> Option<Reduction> {
        let mut updates: Vec<_> =
            self.step_code().filter_map(|node| self.assignment(node)).collect();
        updates.retain(|update| self.body.is_at(update.places[0], &part.place));
        let assignments: Vec<_> = updates.iter().map(|update| update.node).collect();
        let mut kept = Vec::new();
        for (node, fields) in self.outcomes(result, &part.fields, &part.place) {
            match self.body.place(node) {
                Some(mut place) => {
                    place.fields.extend_from_slice(fields);
                    (place == part.place).then(|| kept.push(node))?;
                }
                None => updates.push(self.step(node, &part.place).filter(|_| fields.is_empty())?),
            }
        }
        let is_accounted = |used: &NodeId| {
            kept.contains(used) || updates.iter().any(|update| update.places.contains(used))
        };
        // A `move` closure within the fold's own adds to a copy.
        let declared = self.body.variables[part.place.variable].declared;
        let is_lost = |&own: &NodeId| {
            self.body.is_in_move_closure(own, declared)
                || self.overtakes(own, &part.place, self.step_code())
        };
        let first = updates.first()?;
        if !self.uses_of(&part.place, self.step_code()).iter().all(is_accounted)
            || !updates.iter().all(|update| update.goes_with(first))
            || self.may_be_absent(&part.place, self.next() - 1)
            || assignments.iter().any(is_lost)
        {
            return None;
        }
        self.accounted.extend(assignments);
        updates[0].joints.extend(kept.iter().chain(lets));
        let reduction = self.reduction(updates, &part.ty, part.start)?;
        Some(Reduction { fields: part.fields.clone(), is_in_array: part.is_in_array, ..reduction })
    }

    /// Each value that `node` can have at `fields`, as a node and the fields left within that.
    /// A pick into `place` counts as one value.
    fn outcomes<'f>(
        &self,
        node: NodeId,
        fields: &'f [Member],
        place: &Place,
    ) -> Vec<(NodeId, &'f [Member])> {
        let (body, kind) = (&self.body, &self.body[node].kind);
        let returns = |own: NodeId| {
            body[own].kind == Kind::Exit(Exit::Function)
                && body.closure(body[own].context) == body.closure(body[node].context)
        };
        match (kind, fields.first().and_then(|field| kind.part(field))) {
            // A `return` in a later part would discard this one.
            (_, Some(part)) if (part + 1..node).any(returns) => vec![(node, fields)],
            (_, Some(part)) => self.outcomes(part, &fields[1..], place),
            (&Kind::Block(inner), _) => self.outcomes(inner, fields, place),
            (Kind::Select(_, arms), _) if self.picking_value(node, place).is_none() => {
                arms.iter().flat_map(|&arm| self.outcomes(arm, fields, place)).collect()
            }
            (Kind::Assertion, _) => Vec::new(),
            _ if matches!(self.body[node].expr, Some(Expr::Return(_))) => Vec::new(),
            _ => vec![(node, fields)],
        }
    }

    /// The variables of `pattern`, less those that each step only replaces, such as a last element.
    fn carried(&self, pattern: &Pat, parts: &[Part], result: NodeId) -> BTreeSet<VariableId> {
        let mut variables = self.declared_in(pattern);
        let all = self.with_contents(variables.clone());
        // A closure that may return in other ways has unknown outcomes.
        let is_known =
            self.body[result].expr.is_some() || !matches!(self.body[result].kind, Kind::Call(_));
        let judged = parts.iter().filter(|part| is_known && part.place.fields.is_empty());
        for Part { place, fields, .. } in judged {
            let outcomes = self.outcomes(result, fields, place);
            let mut uses = self.body.uses(outcomes.iter().flat_map(|own| self.body.code(own.0)));
            if !uses.any(|(_, used)| all.contains(&used) || self.body.variables[used].is_mutable) {
                variables.remove(&place.variable);
            }
        }
        variables
    }

    /// `.reduce(|a, b| a + b)`, whose first item is a term like the others.
    pub(super) fn reduce(&mut self, call: &'a ExprMethodCall, receiver: NodeId) -> Read<'a> {
        let chain = self.chain(receiver);
        let item = self.ty(chain.item);
        let mut with_closures = chain.clone();
        let arguments = [(None, item.clone()), (None, item.clone())];
        let results: Vec<_> =
            call.args.iter().map(|own| self.apply(&mut with_closures, own, &arguments)).collect();
        with_closures.irregular = Some(self.next());
        if chain.is_parallel || call.args.len() > 1 {
            self.warn_of_rayon(call, &chain);
            return self.consume(with_closures, Ty::Unknown);
        }
        match results[0].and_then(|result| self.bare_step(peel(&call.args[0]), result)) {
            Some(update) if item.may_be_float() => {
                // A path such as `f16::min` tells the type too.
                let ty = item.clone().or(self.ty(update.node));
                let ty = if let Ty::Ref(_) = ty { Ty::Unknown } else { ty };
                let mut reduction =
                    Reduction::new(update.operation, ty, vec![Term::new(chain.item)]);
                reduction.updates.push(update);
                self.add_end(Form::End { receiver, is_nonempty: true }, &chain, vec![reduction]);
            }
            None if results[0].is_none() => self.warn_of_function(call, &item),
            _ => self.warn_of_state(&call.method, call.args.last()),
        }
        self.consume(with_closures, Ty::Wrapped(item.into()))
    }

    /// The `result` of a `reduce`'s closure as an update of its first parameter. The closure never
    /// runs, so it must be one operation on its two parameters and no more.
    fn bare_step(&self, function: &Expr, result: NodeId) -> Option<Update> {
        let Expr::Closure(closure) = function else { return None };
        let parameter = |at| self.sole_variable(closure.inputs.get(at)?);
        let (place, item) = (Place::of(parameter(0)?), parameter(1)?);
        let update = self.step(self.body.resolve(result, self.next()), &place)?;
        let [Term { node, factor: None, is_negated: false }] = update.terms[..] else {
            return None;
        };
        let is_idle = |own: NodeId| {
            matches!(self.body[own].kind, Kind::Variable(_) | Kind::Block(_) | Kind::Tuple(_))
        };
        let is_bare = self.step_code().rev().skip(1).all(|own| own == update.node || is_idle(own));
        (is_bare && self.body[node].kind == Kind::Variable(item)).then_some(update)
    }
}
