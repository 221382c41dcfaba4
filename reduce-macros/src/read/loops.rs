//! Loops, and the running values that they reduce into.

use std::collections::BTreeMap;

use syn::Expr;

use super::{Read, Reader};
use crate::ir::{Chain, Exit, Form, Kind, NodeId, Place, Reduction, Site, Ty, Update, VariableId};

/// Methods that yield a guard.
pub(super) const GUARDING: &str = "borrow_mut lock try_borrow_mut try_lock try_write write";

impl<'a> Reader<'a> {
    /// Reads a `for`, `while` or `loop`.
    pub(super) fn repetition(&mut self, expr: &'a Expr) -> Read<'a> {
        let (mut chain, frame);
        if let Expr::ForLoop(repetition) = expr {
            let head = self.value(&repetition.expr);
            chain = self.iterate(head, false);
            (frame, _) = self.frame(None, false, |this| {
                this.bind(&repetition.pat, Some(chain.item), this.ty(chain.item));
                this.block(&repetition.body, &Ty::Unknown)
            });
        } else {
            chain = Chain::new(self.add_implied(Kind::Item, Ty::Unknown));
            (frame, _) =
                self.frame(None, false, |this| this.other(expr, Kind::Opaque, Ty::Unknown));
            chain.irregular = Some(self.next());
        }
        chain.add_frame(frame, &self.body.frames[frame]);
        self.consume(chain, Ty::Unknown)
    }

    /// Makes a site of each loop that has a reduction, and warns of all other accumulation.
    pub(super) fn find_loops(&mut self) {
        let is_candidate =
            |node: &NodeId| !self.body[*node].context.is_skipped && !self.accounted.contains(node);
        let nodes: Vec<_> = (0..self.next()).filter(is_candidate).collect();
        let updates: Vec<_> = nodes.iter().filter_map(|&node| self.assignment(node)).collect();
        let mut sequences = self.sequences(&updates);

        let mut loops = BTreeMap::<NodeId, Vec<(Place, Vec<Update>)>>::new();
        for node in nodes {
            let Some((owner, place, update)) = sequences.remove(&node) else {
                self.warn_of_accumulation(node);
                continue;
            };
            let places = loops.entry(owner).or_default();
            match places.iter_mut().find(|(own, _)| *own == place) {
                Some((_, updates)) => updates.push(update),
                None => places.push((place, vec![update])),
            }
        }

        for (node, places) in loops {
            let mut is_held = false;
            let reduction = |(place, updates): (Place, Vec<Update>)| {
                let running = updates[0].places[0];
                let own = self.reduction(updates, &self.ty(running), self.start(&place, node))?;
                is_held |= self.can_skip_its_end(node, running, place.variable);
                Some(Reduction { running: Some(running), ..own })
            };
            let reductions = places.into_iter().filter_map(reduction).collect();
            let (first, chain) = (self.body[node].first, self.body.consumed[&node].clone());
            self.add_site(Site { node, first, form: Form::Loop { is_held }, chain, reductions });
        }
    }

    /// By the node of an update: the outermost loop that spans all updates of its place within it,
    /// that place, and the update. The result would overwrite any update that ran as written.
    fn sequences(&self, updates: &[Update]) -> BTreeMap<NodeId, (NodeId, Place, Update)> {
        let place = |update: &Update| self.body.place(update.places[0]);
        let spans = |own| (own, place(own), self.spanning_loops(own, updates).unwrap_or_default());
        let all: Vec<_> = updates.iter().map(spans).collect();
        let sequence = |(update, place, loops): &(&Update, Option<Place>, Vec<NodeId>)| {
            let spans_all = |owner: &&NodeId| {
                let mut within =
                    all.iter().filter(|own| self.body.code(**owner).contains(&own.0.node));
                within.all(|(_, other, loops)| other != place || loops.contains(owner))
            };
            Some((
                update.node,
                (*loops.iter().rfind(spans_all)?, place.clone()?, (*update).clone()),
            ))
        };
        all.iter().filter_map(sequence).collect()
    }

    /// The loops around `update` that name its running value only in such updates, innermost first.
    fn spanning_loops(&self, update: &Update, all: &[Update]) -> Option<Vec<NodeId>> {
        let target = update.places[0];
        let mut operands = update.terms.iter().map(|term| term.node).chain([target]);
        let is_array = operands.any(|own| self.ty(own).is_array());
        let place =
            self.body.place(target).filter(|_| !is_array && !self.is_behind_pointer(target))?;
        let is_alike =
            |other: &&Update| other.goes_with(update) && self.body.is_at(other.places[0], &place);
        let is_update =
            |used: &NodeId| all.iter().filter(is_alike).any(|other| other.places.contains(used));
        let declared = self.body.variables[place.variable].declared;
        let frames = self.body.frames_around(self.body[update.node].context);
        let owners = frames.map_while(|(_, frame)| frame.owner.filter(|_| !frame.is_move));
        let is_sequence = |&owner: &NodeId| {
            let code = self.body.code(owner);
            let overtakes = |own: &Update| self.overtakes(own.node, &place, code.clone());
            declared <= code.start
                && self.uses_of(&place, code.clone()).iter().all(is_update)
                && !all.iter().filter(is_alike).any(overtakes)
                && !self.shares_guard(target, owner)
                && !self.may_be_absent(&place, owner)
        };
        Some(owners.take_while(is_sequence).collect())
    }

    /// Whether `cfg` may remove `place` along with each of its uses in the loop or closure `owner`.
    pub(super) fn may_be_absent(&self, place: &Place, owner: NodeId) -> bool {
        let (body, own) = (&self.body, self.body[owner].context.conditional);
        let declared = body.variables[place.variable].context.conditional;
        let shows_it =
            |&used: &NodeId| body[used].context.conditional == own && body.is_at(used, place);
        (!place.fields.is_empty() || (declared.is_some() && declared != own))
            && !self.uses_of(place, body.code(owner)).iter().any(shows_it)
    }

    /// Whether `running` is a field behind a lock's or a cell's guard, and the loop `owner` would
    /// have to hold it while it uses others. To hold one field is to borrow the whole guard.
    pub(super) fn shares_guard(&self, running: NodeId, owner: NodeId) -> bool {
        let body = &self.body;
        let Some(place) = body.place(running) else { return false };
        let guard = &body.variables[place.variable];
        let origin =
            guard.origin.filter(|&own| matches!(body[own].kind, Kind::Call(_) | Kind::Exit(_)));
        let uses = |place: &Place| self.uses_of(place, body.code(owner)).len();
        origin.is_some_and(|origin| body.code(origin).any(|node| body.calls(node, GUARDING)))
            && uses(&Place::of(place.variable)) > uses(&place)
            && self.can_skip_its_end(owner, running, place.variable)
    }

    pub(super) fn is_behind_pointer(&self, node: NodeId) -> bool {
        let is_unsafe = self.is_unsafe || self.body[node].context.is_unsafe;
        match self.body[node].kind {
            Kind::Deref(inner) => match self.ty(inner) {
                Ty::Pointer => true,
                Ty::Generic | Ty::Complex | Ty::Named | Ty::Unknown if is_unsafe => true,
                _ => self.is_behind_pointer(inner),
            },
            Kind::Field(inner, _) => self.is_behind_pointer(inner),
            _ => false,
        }
    }

    /// The value that `place` was declared with, if it still has that when the loop `owner` starts.
    fn start(&self, place: &Place, owner: NodeId) -> Option<NodeId> {
        let variable = &self.body.variables[place.variable];
        let is_fresh = self.uses_of(place, variable.declared..self.body[owner].first).is_empty()
            && variable.context.frame == self.body[owner].context.frame;
        let is_value = place.fields.is_empty() && !matches!(variable.ty, Ty::Mut(_));
        let origin = variable.origin.filter(|_| variable.is_plain && is_fresh && is_value)?;
        Some(self.body.resolve(origin, variable.declared))
    }

    /// Whether the loop `owner` can be left so that the code after it is skipped, while the
    /// running value lives on.
    fn can_skip_its_end(&self, owner: NodeId, running: NodeId, variable: VariableId) -> bool {
        let body = &self.body;
        let closure = body.closure(body[owner].context);
        let is_local = matches!(body[running].kind, Kind::Variable(_))
            && body.closure(body.variables[variable].context) == closure;
        let outlives =
            |outer: NodeId| !is_local || body.variables[variable].declared <= body[outer].first;
        // `macro_rules!` can have a label name any of its namesakes.
        let targets = body.ancestors(owner).skip(1).filter(|&outer| outlives(outer));
        let labels: Vec<_> = targets.filter_map(|outer| label(body[outer].expr)).collect();
        let skips = |node: NodeId| match body[node].kind {
            _ if body.closure(body[node].context) != closure => false,
            Kind::Exit(Exit::Loop(Some(name))) => labels.contains(&name),
            Kind::Exit(Exit::Function) => !is_local,
            // It may be given the label of an outer loop.
            Kind::Macro => !is_local || !labels.is_empty(),
            _ => false,
        };
        let is_endless = matches!(body[owner].expr, Some(Expr::Loop(_)))
            && !body.code(owner).any(|node| matches!(body[node].expr, Some(Expr::Break(_))));
        // The head of a loop runs before its first term.
        is_endless || body.consumed[&owner].repeated().any(skips)
    }
}

fn label(expr: Option<&Expr>) -> Option<&syn::Ident> {
    let label = match expr? {
        Expr::ForLoop(own) => &own.label,
        Expr::While(own) => &own.label,
        Expr::Loop(own) => &own.label,
        Expr::Block(own) => &own.label,
        _ => return None,
    };
    label.as_ref().map(|label| &label.name.ident)
}
