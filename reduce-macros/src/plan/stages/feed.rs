//! How a stream feeds a site, and which statements wait for its `finish`.

use std::collections::BTreeSet;
use std::ops::Range;

use syn::{Local, Pat, Stmt};

use super::Simple;
use super::detach::Needs;
use crate::ir::{Kind, NodeId, Reduction, Statement, Ty, Variable, VariableId};
use crate::plan::effects::{Effect, own_effect};
use crate::plan::route::Route;

/// What a stream lacks while it is fed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    Nothing,
    /// Unless it is announced.
    Len,
    Result,
}

/// How a stream feeds one site.
pub enum Feed {
    Detached(Needs),
    /// With the expressions that wait for `finish`, and what each lacks.
    Replay(Vec<(NodeId, Lack)>),
}

impl Simple<'_> {
    /// How a stream feeds `route`, and what that lacks. `Err` names the reason why it cannot.
    pub fn feed(&self, route: &Route<'_>) -> Result<(Feed, Lack), &'static str> {
        let site = route.site;
        let is_neutral = |reduction: &Reduction| {
            // A call such as `T::zero()` is checked when it runs.
            let is_call =
                self.body.kinds(reduction.start).any(|own| *own == Kind::Call(Vec::new()));
            reduction.has_neutral_start || is_call
        };
        let is_simple = route.is_regular()
            && site.chain.inputs.iter().all(|input| self.parameter(input).is_some())
            && site.reductions.iter().all(|own| !own.may_be_wrapped || route.has_vector());
        if !is_simple && !site.chain.has_state {
            return Err("SimpleBody");
        } else if route.may_have_state() || (!route.has_vector() && self.shares_locals(route)) {
            return Err("TermWithoutState");
        } else if site.is_nonempty() || !site.reductions.iter().all(is_neutral) {
            return Err("NeutralStart");
        }
        // Only the whole body is sure to tell the compiler an unwritten type.
        let is_typed = site.reductions.iter().all(|reduction| reduction.ty.float().is_some());
        // `point * 0.5` only looks like a float, and a detached copy would insist on one.
        let is_sure = site.reductions.iter().all(|own| own.ty.is_certain_float())
            || site.terms().all(|term| self.body[term.node].ty.is_certain_float());
        let detached = self.detach(route).filter(|_| is_typed);
        let detached = detached
            .map(|own| (self.lack(route, self.code(route, &own), &[]), Feed::Detached(own)));
        let (lack, feed) = match detached {
            Some(detached) if is_sure => detached,
            Some(detached @ (most, _)) => {
                self.replay(route).ok().filter(|(lack, _)| *lack <= most).unwrap_or(detached)
            }
            None => self.replay(route)?,
        };
        if lack == Lack::Result { Err("OnePass") } else { Ok((feed, lack)) }
    }

    /// What `nodes` lack while `route` is fed, given what some variables do.
    fn lack(&self, route: &Route<'_>, nodes: impl Iterator<Item = NodeId>, lacks: &[Lack]) -> Lack {
        let others = || self.direct.iter().filter(|other| other.index != route.index);
        let of_node = |node: NodeId| match self.body[node].kind {
            _ if others().any(|other| other.site.node == node) => Some(Lack::Result),
            _ if self.asks_len(node) => Some(Lack::Len),
            Kind::Variable(variable) => lacks.get(variable).copied(),
            _ => None,
        };
        nodes.filter_map(of_node).max().unwrap_or(Lack::Nothing)
    }

    /// Whether the terms reach a local that may hold state, and that later code reads.
    fn shares_locals(&self, route: &Route<'_>) -> bool {
        let body = self.body;
        // A reference or a closure reaches what it was made from.
        let reached = |mut open: Vec<(NodeId, VariableId)>| {
            let mut reached = BTreeSet::new();
            while let Some((_, id)) = open.pop() {
                let variable = &body.variables[id];
                let is_local = variable.parameter.is_none() && !route.terms.is_own(id);
                let may_hold_state = !variable.ty.is_frozen() && variable.ty.float().is_none();
                if is_local && may_hold_state && reached.insert(id) {
                    open.extend(body.uses(variable.origin.map_or(0..0, |own| body.code(own))));
                }
            }
            reached
        };
        let later = reached(body.uses(route.site.node..body.nodes.len()).collect());
        !reached(route.outer_uses().collect()).is_disjoint(&later)
    }

    /// Finds what `route` lacks, and the statements before it that wait for `finish`.
    fn replay(&self, route: &Route<'_>) -> Result<(Lack, Feed), &'static str> {
        let (body, site) = (self.body, route.site);
        if body.statements.iter().any(Statement::may_be_static) {
            return Err("SimpleBody");
        }
        let mut lacks = vec![Lack::Nothing; body.variables.len()];
        let (mut deferred, mut needed) = (Vec::new(), Lack::Nothing);
        for (at, statement) in body.statements.iter().enumerate() {
            let nodes = statement.nodes.start..statement.nodes.end.min(site.first);
            let lack = self.lack(route, nodes.clone(), &lacks);
            if statement.block != 0 || lack == Lack::Nothing {
                continue;
            }
            let mut changed: Vec<_> = body.declared_by(at).map(|(id, _)| id).collect();
            let running = body.sites.iter().flat_map(|own| &own.reductions);
            for place in running.filter_map(|own| own.running).filter(|own| nodes.contains(own)) {
                changed.extend(self.changed_by(body.code(place)));
            }
            if self.effect(nodes.clone()) > Effect::Reduces {
                let value = self.deferrable(at).filter(|_| nodes == statement.nodes);
                deferred.extend(value.map(|value| (value, lack)));
                // Any check may be all that makes later code sound.
                let precedes_unsafe = (nodes.end..site.node).any(|own| body[own].context.is_unsafe);
                let guards = lack == Lack::Len && self.guards(route, nodes.clone());
                if value.is_none() || precedes_unsafe || guards {
                    needed = needed.max(lack);
                }
                changed.extend(self.changed_by(nodes));
            }
            changed.into_iter().for_each(|id| lacks[id] = lacks[id].max(lack));
        }
        Ok((needed.max(self.lack(route, body.code(site.node), &lacks)), Feed::Replay(deferred)))
    }

    /// The expression of the statement `at`, if defaults can stand for what that declares.
    fn deferrable(&self, at: usize) -> Option<NodeId> {
        let (body, statement) = (self.body, &self.body.statements[at]);
        let has_default = |ty: &Ty| ty.is_primitive() && ty.references() == 0;
        let has_defaults = match statement.stmt {
            Stmt::Local(Local { pat, init: Some(init), .. }) => {
                init.diverge.is_none()
                    && (matches!(pat, Pat::Wild(_)) || names_all(pat))
                    && body.declared_by(at).all(|(_, variable)| has_default(&variable.ty))
            }
            stmt => matches!(stmt, Stmt::Expr(..)),
        };
        // It may give its first value to a variable that was declared without one.
        let initialises = |(node, id): (NodeId, VariableId)| {
            let Variable { origin, parameter, doubted, declared, .. } = body.variables[id];
            let is_late = origin.is_none() && parameter.is_none() && doubted.is_none();
            is_late && declared <= statement.nodes.start && body.is_changed(node)
        };
        let can_wait = has_defaults && !body.uses(statement.nodes.clone()).any(initialises);
        statement.nodes.clone().rfind(|&node| can_wait && body[node].expr.is_some())
    }

    /// The variables that `nodes` may change: those that they name, and through a reference, any.
    fn changed_by(&self, nodes: Range<NodeId>) -> Vec<VariableId> {
        let (body, variables) = (self.body, &self.body.variables);
        let uses = body.uses(nodes.clone()).filter(|&(node, _)| !body.is_copied(node));
        let mut changed: Vec<_> = uses.map(|(_, id)| id).collect();
        let reads_pointers = body.nodes.iter().any(|node| node.context.is_unsafe);
        let may_be_alias = |&id: &VariableId| {
            let is_scalar =
                matches!(variables[id].ty, Ty::Float(_) | Ty::Literal | Ty::Int | Ty::Bool);
            self.is_changeable(id)
                && variables[id].declared <= nodes.start
                && (!is_scalar || reads_pointers)
        };
        if changed.iter().any(may_be_alias) {
            changed.extend((0..variables.len()).filter(|&id| variables[id].declared <= nodes.end));
        }
        changed.retain(|&id| self.is_changeable(id));
        changed
    }

    /// Whether `nodes` test a scalar and may leave. That may be all that keeps later code from
    /// failing, as in `if xs.len() < k { return 0.0; }` before an index by `k`.
    fn guards(&self, route: &Route<'_>, nodes: Range<NodeId>) -> bool {
        let (body, term) = (self.body, route.terms.code.iter().copied());
        let may_fail = |node: NodeId| {
            matches!(body[node].kind, Kind::Call(_)) || own_effect(body, node) == Effect::Failure
        };
        body.kinds(nodes.clone()).any(|kind| matches!(kind, Kind::Exit(_)))
            && body.uses(nodes.clone()).any(|(_, id)| !self.is_slice(id))
            && ((nodes.end..route.site.first).chain(term.clone()).any(may_fail)
                || body.kinds(term).any(|kind| matches!(kind, Kind::Index(..))))
    }
}

/// Whether each part of what `pattern` matches goes to a variable.
fn names_all(pattern: &Pat) -> bool {
    match pattern {
        Pat::Type(typed) => names_all(&typed.pat),
        Pat::Tuple(tuple) => tuple.elems.iter().all(names_all),
        pattern => matches!(pattern, Pat::Ident(_)),
    }
}
