//! `.fold` and `.reduce`.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use syn::{Expr, ExprMethodCall, Member, Pat};

use super::{Read, Reader};
use crate::ir::{Chain, Form, Kind, NodeId, Place, Reduction, Term, Ty, Update, VariableId};
use crate::syntax::peel;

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
        let mut chain = self.chain(receiver);
        let is_rayon = chain.is_parallel || matches!(peel(start), Expr::Closure(_));
        let start = self.expr(start, expected);
        let mut ty = if is_rayon { Ty::Unknown } else { self.ty(start).or(expected.clone()) };
        let arguments = [vec![(None, ty.clone())], self.item_arguments(&chain)].concat();
        let running = self.body.variables.len();
        let result = self.apply(&mut chain, function, &arguments);
        if call.method == "rfold" {
            chain.irregular.get_or_insert(self.next());
        }
        match (result, function) {
            _ if is_rayon => self.warn_of_rayon(call),
            (Some(result), Expr::Closure(closure)) if !closure.inputs.is_empty() => {
                ty = ty.or(self.ty(result));
                let whole = Part { start: Some(start), ty: ty.clone(), ..Part::default() };
                let parts = self.parts(&closure.inputs[0], whole);
                let reductions: Vec<_> =
                    parts.iter().filter_map(|part| self.folded(part, result)).collect();
                // A part that the closure never names is in no list.
                let count = if let Ty::Tuple(types) = &ty { types.len() } else { 1 };
                let has_all = parts.len() == count && (count != 1 || parts[0].fields.is_empty());
                if !has_all || reductions.len() < count {
                    chain.irregular.get_or_insert(self.next());
                    let last = parts.iter().map(|part| part.place.variable).max();
                    self.warn_of_recurrence(call, running..=last.unwrap_or(running), &reductions);
                }
                self.add_end(Form::Fold { receiver, start }, &chain, reductions);
            }
            _ if ty.is_certain_float() || ty == Ty::Literal || ty == Ty::Unknown => {
                let message = "this fold is outside the contract, as the attribute cannot see into \
                    its function; write a closure, as in `|sum, x| sum + term(x)`";
                self.warn(self.next(), &call.method, &ty, message);
            }
            _ => {}
        }
        self.consume(Chain { irregular: Some(self.next()), ..chain }, ty)
    }

    /// The code of the function that was just read, as the last argument of a fold.
    fn function(&self) -> Range<NodeId> {
        self.body.code(self.next() - 1)
    }

    /// The parts of `whole`, which a closure takes with this `pattern`.
    fn parts(&self, pattern: &Pat, whole: Part) -> Vec<Part> {
        let (patterns, is_in_array) = match pattern {
            Pat::Type(typed) => {
                let ty = self.written(&typed.ty).or(whole.ty);
                return self.parts(&typed.pat, Part { ty, ..whole });
            }
            Pat::Ident(name) => {
                let mut variables = self.body.variables.iter();
                let variable = variables.position(|own| std::ptr::eq(own.name, &name.ident));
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
        let start = match (whole.start, fields) {
            (Some(start), [field]) => self.body[start].kind.part(field),
            _ => None,
        };
        Part { fields: [&whole.fields, fields].concat(), start, ..Part::default() }
    }

    /// The parts of `whole` in `variable`: each field that the closure names, or else all of it.
    fn fields(&self, variable: VariableId, whole: Part) -> Vec<Part> {
        let place = Place { variable, fields: Vec::new() };
        let mut parts: Vec<Part> = Vec::new();
        for used in self.uses_of(&place, self.function()) {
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
    fn folded(&mut self, part: &Part, result: NodeId) -> Option<Reduction> {
        let mut updates: Vec<_> =
            self.function().filter_map(|node| self.assignment(node)).collect();
        updates.retain(|update| self.body.place(update.places[0]).as_ref() == Some(&part.place));
        let assignments: Vec<_> = updates.iter().map(|update| update.node).collect();
        let mut kept = Vec::new();
        self.yields(result, &part.fields, &part.place, &mut updates, &mut kept)?;
        let is_accounted = |used: &NodeId| {
            kept.contains(used) || updates.iter().any(|update| update.places.contains(used))
        };
        let first = updates.first()?;
        if !self.uses_of(&part.place, self.function()).iter().all(is_accounted)
            || !updates.iter().all(|update| update.goes_with(first))
        {
            return None;
        }
        self.folded.extend(assignments);
        updates[0].joints.extend(kept);
        let reduction = self.reduction(updates, &part.ty, part.start)?;
        Some(Reduction { fields: part.fields.clone(), is_in_array: part.is_in_array, ..reduction })
    }

    /// Checks that each value of `node` has, at `fields`, either `place` itself, which is then
    /// `kept`, or one of its `updates`.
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
            (Kind::Select(_, arms), _) if self.picking_value(node, place).is_none() => {
                arms.iter().try_for_each(|&arm| self.yields(arm, fields, place, updates, kept))?;
            }
            (tuple @ Kind::Tuple(_), [field @ Member::Unnamed(_), rest @ ..]) => {
                self.yields(tuple.part(field)?, rest, place, updates, kept)?;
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
        variables: RangeInclusive<VariableId>,
        reductions: &[Reduction],
    ) {
        let updates = || reductions.iter().flat_map(|reduction| &reduction.updates);
        let variables = self.with_contents(variables);
        let step = self.function().rfind(|&node| {
            self.combines(node)
                && !updates().any(|update| update.joints.contains(&node))
                && self.body.uses(self.body.code(node)).any(|(_, used)| variables.contains(&used))
        });
        let subject = if reductions.is_empty() { "this fold" } else { "a value of this fold" };
        let message = format!(
            "{subject} is outside the contract, as its step is not `sum + term`, `product * term`, \
             a `min` or a `max`, with no other use of the value and no `return`; give it that form"
        );
        self.warn_of_step(call, step, &message);
    }

    /// `running`, and the later variables that a pattern or a closure takes out of those.
    fn with_contents(&self, running: RangeInclusive<VariableId>) -> BTreeSet<VariableId> {
        let body = &self.body;
        let mut all: BTreeSet<_> = running.clone().collect();
        for (id, variable) in body.variables.iter().enumerate().skip(running.end() + 1) {
            let frame = variable.context.frame.map(|frame| body.frames[frame].nodes.start);
            let frame = frame.filter(|_| variable.context.statement.is_none());
            let call =
                frame.and_then(|start| Some(body[body.ancestors(start).nth(2)?].first..start));
            let source = call.into_iter().chain(variable.origin.map(|own| body.code(own)));
            if body.uses(source.flatten()).any(|(_, used)| all.contains(&used)) {
                all.insert(id);
            }
        }
        all
    }

    /// Warns of rayon's `fold` or `reduce`, if its function may add floats.
    fn warn_of_rayon(&mut self, call: &'a ExprMethodCall) {
        let message = format!(
            "rayon's `{}` groups its items by the pool's timing, outside the contract; end the \
             chain with `.map(..).sum()`, once for each sum",
            call.method
        );
        self.warn_of_step(call, self.function().rfind(|&node| self.is_arithmetic(node)), &message);
    }

    fn warn_of_step(&mut self, call: &'a ExprMethodCall, step: Option<NodeId>, message: &str) {
        let Some(step) = step else { return };
        let value = if let Kind::Assign(_, _, value) = self.body[step].kind { value } else { step };
        self.folded.push(step);
        self.warn(value, &call.method, &self.ty(value), message);
    }

    /// `.reduce(|a, b| a + b)`, whose first item is a term like the others.
    pub(super) fn reduce(&mut self, call: &'a ExprMethodCall, receiver: NodeId) -> Read<'a> {
        let chain = self.chain(receiver);
        let item = self.ty(chain.item);
        let running = self.body.variables.len();
        let mut with_closures = chain.clone();
        let arguments = [(None, item.clone()), (None, item.clone())];
        let results: Vec<_> =
            call.args.iter().map(|own| self.apply(&mut with_closures, own, &arguments)).collect();
        with_closures.irregular = Some(self.next());
        if chain.is_parallel || call.args.len() > 1 {
            self.warn_of_rayon(call);
            return self.consume(with_closures, Ty::Unknown);
        }
        match results[0].and_then(|result| self.bare_step(result, running)) {
            Some(update) if item.may_be_float() => {
                let ty = if let Ty::Ref(_) = item { Ty::Unknown } else { item.clone() };
                let mut reduction =
                    Reduction::new(update.operation, ty, vec![Term::new(chain.item)]);
                reduction.updates.push(update);
                self.add_end(Form::End { receiver, is_nonempty: true }, &chain, vec![reduction]);
            }
            _ => self.warn_of_recurrence(call, running..=running, &[]),
        }
        self.consume(with_closures, Ty::Wrapped(item.into()))
    }

    /// The `result` of a `reduce`'s closure as an update of its first parameter. The closure never
    /// runs, so it must be one operation on its two parameters and no more.
    fn bare_step(&self, result: NodeId, variable: VariableId) -> Option<Update> {
        let place = Place { variable, fields: Vec::new() };
        let update = self.step(self.body.resolve(result, self.next()), &place)?;
        let [Term { node, factor: None, is_negated: false }] = update.terms[..] else {
            return None;
        };
        let is_idle = |own: NodeId| {
            matches!(self.body[own].kind, Kind::Variable(_) | Kind::Block(_) | Kind::Tuple(_))
        };
        let is_bare = self.function().rev().skip(1).all(|own| own == update.node || is_idle(own));
        (is_bare && self.body[node].kind == Kind::Variable(variable + 1)).then_some(update)
    }
}
