//! Loops, and the running values that they reduce into.

use std::collections::BTreeMap;

use syn::Expr;

use super::Reader;
use crate::ir::{Chain, Exit, Form, Kind, NodeId, Op, Place, Ty, Update, VariableId};

impl<'a> Reader<'a> {
    /// Reads a `for`, `while` or `loop`.
    pub(super) fn repetition(&mut self, expr: &'a Expr) -> NodeId {
        let first = self.body.nodes.len();
        let mut chain = match expr {
            Expr::ForLoop(repetition) => {
                let head = self.value(&repetition.expr);
                self.iterate(head, false)
            }
            _ => Chain::new(self.add_implied(Kind::Item, Ty::Unknown)),
        };
        let (frame, _) = self.frame(false, false, |this| match expr {
            Expr::ForLoop(repetition) => {
                this.bind(&repetition.pat, Some(chain.item), this.ty(chain.item));
                this.block(&repetition.body, &Ty::Unknown)
            }
            Expr::While(repetition) => {
                this.value(&repetition.cond);
                this.block(&repetition.body, &Ty::Unknown)
            }
            Expr::Loop(repetition) => this.block(&repetition.body, &Ty::Unknown),
            _ => unreachable!("the caller has matched a loop"),
        });
        let node = self.add(Some(expr), first, (Kind::Opaque, Ty::Unknown));
        if !matches!(expr, Expr::ForLoop(_)) {
            chain.irregular = Some(node);
        }
        chain.closures.push(frame);
        chain.repeated.push(self.body.frames[frame].nodes.clone());
        self.consume(node, chain);
        node
    }

    /// Makes a site of each loop that has a reduction, and warns of all other accumulation.
    pub(super) fn find_loops(&mut self) {
        let is_candidate = |&node: &NodeId| {
            matches!(self.body[node].kind, Kind::Assign(..))
                && !self.body[node].context.is_skipped
                && !self.folded.contains(&node)
        };
        let assignments: Vec<_> = (0..self.body.nodes.len()).filter(is_candidate).collect();
        let updates: Vec<_> =
            assignments.iter().filter_map(|&node| self.assignment(node)).collect();

        let mut loops = BTreeMap::<NodeId, Vec<(Place, Vec<Update>)>>::new();
        for &node in &assignments {
            let update = updates.iter().find(|update| update.node == node);
            let Some((update, (owner, place))) =
                update.and_then(|update| Some((update, self.sequence(update, &updates)?)))
            else {
                self.warn_of_accumulation(node);
                continue;
            };
            let places = loops.entry(owner).or_default();
            match places.iter_mut().find(|(own, _)| *own == place) {
                Some((_, updates)) => updates.push(update.clone()),
                None => places.push((place, vec![update.clone()])),
            }
        }

        for (owner, places) in loops {
            let mut is_held = false;
            let mut reductions = Vec::new();
            for (place, updates) in places {
                let running = updates[0].places[0];
                let Some(mut reduction) =
                    self.reduction(updates, &self.ty(running), self.start(&place, owner))
                else {
                    continue;
                };
                reduction.running = Some(running);
                is_held |= self.can_skip_its_end(owner, running, place.variable);
                reductions.push(reduction);
            }
            if !reductions.is_empty() {
                self.add_site(
                    owner,
                    Form::Loop { is_held },
                    self.chains[&owner].clone(),
                    reductions,
                );
            }
        }
    }

    /// The outermost loop that names the running value of `update` only in such updates.
    fn sequence(&self, update: &Update, all: &[Update]) -> Option<(NodeId, Place)> {
        let target = update.places[0];
        let place = self.body.place(target).filter(|_| !self.is_behind_pointer(target))?;
        let is_alike = |other: &&Update| {
            other.operation == update.operation
                && self.body.place(other.places[0]).as_ref() == Some(&place)
        };
        let is_update =
            |used: &NodeId| all.iter().filter(is_alike).any(|other| other.places.contains(used));
        let declared = self.body.variables[place.variable].declared;
        let owners = self
            .body
            .frames_around(update.node)
            .map_while(|(_, frame)| frame.owner.filter(|_| !frame.is_move));
        let is_sequence = |&owner: &NodeId| {
            declared <= self.body[owner].first
                && self.uses_of(&place, self.body.code(owner)).iter().all(is_update)
        };
        owners.take_while(is_sequence).last().map(|owner| (owner, place))
    }

    fn is_behind_pointer(&self, node: NodeId) -> bool {
        match self.body[node].kind {
            Kind::Deref(inner) => match self.ty(inner) {
                Ty::Pointer => true,
                ty => {
                    (ty.is_open() && ty.bare() == &ty && self.body[node].context.is_unsafe)
                        || self.is_behind_pointer(inner)
                }
            },
            Kind::Field(inner, _) => self.is_behind_pointer(inner),
            _ => false,
        }
    }

    /// The value that `place` was declared with, if it still has that when the loop `owner` starts.
    fn start(&self, place: &Place, owner: NodeId) -> Option<NodeId> {
        let variable = &self.body.variables[place.variable];
        let is_untouched =
            self.uses_of(place, variable.declared..self.body[owner].first).is_empty();
        let is_fresh = is_untouched
            && variable.context.frame == self.body[owner].context.frame
            && place.fields.is_empty();
        let is_value = !matches!(variable.ty, Ty::Mut(_));
        variable
            .origin
            .filter(|_| is_fresh && is_value)
            .map(|origin| self.body.resolve(origin, variable.declared))
    }

    /// Whether the loop `owner` can be left so that the code after it is skipped, while the
    /// running value lives on.
    fn can_skip_its_end(&self, owner: NodeId, running: NodeId, variable: VariableId) -> bool {
        let body = &self.body;
        let closure = body.closure(body[owner].context);
        let is_local = matches!(body[running].kind, Kind::Variable(_))
            && body.closure(body.variables[variable].context) == closure;
        let is_own_label = |name: &syn::Ident, exit: NodeId| {
            let around = body.ancestors(exit).take_while(|&node| node <= owner);
            around.filter_map(|node| label(body[node].expr?)).any(|own| own == name)
        };
        let is_break =
            |node: NodeId| matches!(body[node].kind, Kind::Exit(Exit::Loop { is_break: true, .. }));
        let is_endless =
            matches!(body[owner].expr, Some(Expr::Loop(_))) && !body.code(owner).any(is_break);
        is_endless
            || body.code(owner).filter(|&node| body.closure(body[node].context) == closure).any(
                |node| match body[node].kind {
                    Kind::Exit(Exit::Loop { label: Some(name), .. }) => !is_own_label(name, node),
                    Kind::Exit(Exit::Function) => !is_local,
                    // It may be given the label of an outer loop.
                    Kind::Macro => !is_local || has_labels(body),
                    _ => false,
                },
            )
    }

    /// Warns of the assignment `node` if it accumulates a float over some loop.
    fn warn_of_accumulation(&mut self, node: NodeId) {
        let Kind::Assign(target, op, value) = self.body[node].kind else { return };
        let reads_target = |operand: NodeId| self.body[operand].expr == self.body[target].expr;
        let accumulates = match op {
            Some(op) => matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div),
            None => self
                .body
                .code(value)
                .any(|inner| self.combines(inner) && self.body.code(inner).any(reads_target)),
        };
        let ty = self.ty(target).or(self.ty(value).bare().clone());
        let repeats = self.body.frames_around(node).find(|&(at, _)| !self.moves_with(target, at));
        let (Some((_, frame)), Some(underlined)) = (repeats, self.body[target].expr) else {
            return;
        };
        if !accumulates || !ty.may_be_float() || self.ty(value).is_integer() {
            return;
        }
        let name = quote::ToTokens::to_token_stream(underlined).to_string().replace(' ', "");
        let reason = match self.body.place(target) {
            _ if self.is_behind_pointer(target) => {
                "it lies behind a raw pointer; add to a local, and store that after the loop"
            }
            None => {
                "it is no single variable or field; add to a local in the innermost loop, or keep an `ExactSum` for each"
            }
            Some(_) if frame.owner.is_none() || frame.is_move => {
                "the attribute cannot see where this closure's calls end; add to it in a loop, or in a `for_each` with no `move`"
            }
            Some(_) => {
                "its loop also reads it, or changes it in another way, which makes it a recurrence; use it only after the loop"
            }
        };
        self.warn(
            value,
            underlined,
            &ty,
            format!("`{name}` accumulates outside the contract, as {reason}"),
        );
    }

    /// Whether `node` is another place, or another value, in each round of `frame`.
    fn moves_with(&self, node: NodeId, frame: usize) -> bool {
        let rounds = &self.body.frames[frame].nodes;
        match self.body[node].kind {
            Kind::Variable(id) => {
                let variable = &self.body.variables[id];
                let is_inner = variable.declared > rounds.start;
                let is_own = variable.context.frame == Some(frame)
                    || (variable.is_mutable && !matches!(variable.ty, Ty::Mut(_)));
                // An item of an inner loop moves if what that loop runs through does.
                let owner = variable
                    .context
                    .frame
                    .and_then(|own| Some((self.body.frames[own].owner?, own)));
                let head = owner.map_or(0..0, |(owner, own)| {
                    self.body[owner].first..self.body.frames[own].nodes.start
                });
                let sources = head
                    .chain(variable.origin.into_iter().flat_map(|origin| self.body.code(origin)));
                is_inner
                    && (is_own
                        || self
                            .body
                            .uses(sources)
                            .any(|(used, other)| other < id && self.moves_with(used, frame)))
            }
            Kind::Index(base, index) => {
                self.moves_with(base, frame) || self.counts_with(index, frame)
            }
            Kind::Deref(inner) | Kind::Field(inner, _) => self.moves_with(inner, frame),
            Kind::Call(ref operands) => {
                operands.first().is_some_and(|&receiver| self.moves_with(receiver, frame))
                    || operands.iter().skip(1).any(|&index| self.counts_with(index, frame))
            }
            _ => false,
        }
    }

    /// Whether the index `node` is computed from a counter of `frame`, and from no data.
    fn counts_with(&self, node: NodeId, frame: usize) -> bool {
        let rounds = self.body.frames[frame].nodes.clone();
        let is_assigned = |id: VariableId| {
            rounds.clone().any(|at| matches!(self.body[at].kind, Kind::Assign(target, ..) if self.body[target].kind == Kind::Variable(id)))
        };
        let reads_data =
            self.body.code(node).any(|inner| matches!(self.body[inner].kind, Kind::Index(..)));
        !reads_data
            && self.body.uses(self.body.code(node)).any(|(_, id)| match &self.body.variables[id] {
                variable if variable.is_counter => variable.context.frame == Some(frame),
                variable if variable.is_mutable => is_assigned(id),
                variable => variable.value.is_some_and(|value| self.counts_with(value, frame)),
            })
    }
}

fn label(expr: &Expr) -> Option<&syn::Ident> {
    let label = match expr {
        Expr::ForLoop(own) => &own.label,
        Expr::While(own) => &own.label,
        Expr::Loop(own) => &own.label,
        Expr::Block(own) => &own.label,
        _ => return None,
    };
    label.as_ref().map(|label| &label.name.ident)
}

fn has_labels(body: &crate::ir::Body<'_>) -> bool {
    body.nodes.iter().any(|node| node.expr.and_then(label).is_some())
}
