//! Runs a simple body in stages, for batches and streams.
//!
//! There the reductions run apart from the body, which then runs once on their results. A reduction
//! is *detached* if a few pure statements give it all that it uses. Otherwise a stream *replays*
//! the body up to it, and a batch calls the function once for each result.

use std::collections::BTreeSet;
use std::ops::Range;

use syn::{Expr, ExprLit, Item, Lit, Local, Pat, Stmt};

use super::Layout;
use super::effects::{Effect, effect, own_effect};
use super::route::Route;
use crate::ir::{Body, Input, Kind, NodeId, Op, Reduction, Statement, Ty, Variable, VariableId};
use crate::syntax::has_word;

/// A body with no branch or loop around a reduction, which uses its slices only as their inputs,
/// and in `len()` and `is_empty()`.
pub struct Simple<'a> {
    body: &'a Body<'a>,
    routes: &'a [Route<'a>],
    /// The indices of the slice parameters.
    slices: Vec<usize>,
    /// The routes that are not within a term.
    pub direct: Vec<&'a Route<'a>>,
    /// The indices of the slice parameters whose length the body asks for.
    pub measured: BTreeSet<usize>,
}

/// What a site needs from the body.
#[derive(Default)]
pub struct Needs {
    pub parameters: BTreeSet<usize>,
    pub statements: BTreeSet<usize>,
}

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

impl<'a> Simple<'a> {
    /// `slices` are the indices of the slice parameters.
    pub fn of(body: &'a Body<'a>, layout: &'a Layout<'a>, slices: Vec<usize>) -> Option<Self> {
        let (routes, with_trees) = (&layout.routes[..], layout.with_trees());
        let direct: Vec<_> = with_trees.iter().copied().filter(|route| route.is_direct()).collect();
        let is_in_place = |route: &Route<'_>| {
            let mut others = direct.iter().filter(|other| other.index != route.index);
            if route.is_direct() {
                !others.any(|other| body.code(other.site.node).contains(&route.site.node))
            } else {
                others.any(|other| other.site.chain.repeats(route.site.node))
            }
        };
        if direct.is_empty() || !with_trees.into_iter().all(is_in_place) {
            return None;
        }
        let mut simple = Self { body, routes, slices, direct, measured: BTreeSet::new() };
        for (node, variable) in body.uses(0..body.nodes.len()) {
            let mut inputs = simple.direct.iter().flat_map(|route| &route.site.chain.inputs);
            let is_input = |input: &Input| {
                body.code(input.source).contains(&node) && simple.parameter(input).is_some()
            };
            if simple.asks_len(node) {
                simple.measured.extend(body.variables[variable].parameter);
            } else if simple.is_slice(variable) && !inputs.any(is_input) {
                return None;
            }
        }
        Some(simple)
    }

    fn is_slice(&self, variable: VariableId) -> bool {
        self.body.variables[variable].parameter.is_some_and(|index| self.slices.contains(&index))
    }

    /// Whether code that names `variable`, or an alias of it, may change it.
    fn may_change(&self, variable: VariableId) -> bool {
        !self.body.variables[variable].is_frozen() && !self.is_slice(variable)
    }

    fn asks_len(&self, node: NodeId) -> bool {
        let Kind::Variable(id) = self.body[node].kind else { return false };
        self.is_slice(id) && !self.body.variables[id].is_mutable && self.body.is_measured(node)
    }

    fn effect(&self, nodes: Range<NodeId>) -> Effect {
        effect(self.body, self.routes, nodes)
    }

    /// The index of the slice parameter that `input` is.
    pub fn parameter(&self, input: &Input) -> Option<usize> {
        let variable = self.body.variable(self.body.resolve(input.source, usize::MAX))?;
        let is_plain = input.access.is_plain()
            && self.body.is_repeatable(input.source)
            && !variable.is_mutable
            && matches!(variable.ty.bare(), Ty::Slice(_));
        variable.parameter.filter(|index| is_plain && self.slices.contains(index))
    }

    /// The items of the body's own block, if they are only constants and imports.
    pub fn items(&self) -> Option<Vec<&'a Item>> {
        let own = self.body.statements.iter().filter(|statement| statement.block == 0);
        own.filter_map(|statement| statement.item())
            .map(|item| matches!(item, Item::Const(_) | Item::Use(_)).then_some(item))
            .collect()
    }

    /// The nodes of `route`, and of the statements that it `needs`.
    fn code(&self, route: &Route<'_>, needs: &Needs) -> impl Iterator<Item = NodeId> {
        let statements = needs.statements.iter().map(|&at| self.body.statements[at].nodes.clone());
        self.body.code(route.site.node).chain(statements.flatten())
    }

    /// What `route` needs, if it can run without the rest of the body.
    pub fn detach(&self, route: &Route<'_>) -> Option<Needs> {
        let body = self.body;
        let before = self.effect(0..route.site.first);
        let is_quiet = before < Effect::Unknown;
        let needs = self.needs(route, is_quiet)?;

        let is_global =
            |node: NodeId| body[node].kind == Kind::Global && !body[node].ty.is_primitive();
        let reads_state = !route.has_vector() || route.site.chain.repeated().any(is_global);
        let names_items = !route.is_proven() || self.code(route, &needs).any(is_global);
        let is_clamp = |kind: &Kind<'_>| matches!(kind, Kind::Operation(Op::Clamp, ..));
        let captures = route.vectors.iter().flat_map(|vector| &vector.captures);
        let mut captured = captures.flat_map(|capture| body.code(capture.node));
        let mut copied = needs.statements.iter().map(|&at| body.statements[at].nodes.clone());
        let may_fail = !route.has_vector()
            || body.kinds(route.terms.code.iter().copied()).any(is_clamp)
            || captured.any(|node| own_effect(body, node) != Effect::None)
            || copied.any(|nodes| self.effect(nodes) != Effect::None);
        // A copy runs without the exits that guard it, the code that changes what it reads, and
        // the items that give its names their meaning.
        let is_safe = (before < Effect::Exit || !may_fail)
            && (is_quiet || !reads_state)
            && (!names_items || self.items().is_some());
        is_safe.then_some(needs)
    }

    /// The parameters and the pure `let`s that declare what `route` uses. `is_quiet` says that
    /// nothing before it changes a variable.
    fn needs(&self, route: &Route<'_>, is_quiet: bool) -> Option<Needs> {
        let body = self.body;
        let mut needs = Needs::default();
        let mut open: Vec<_> = body.uses(body.code(route.site.node)).collect();
        while let Some((node, id)) = open.pop() {
            let variable = &body.variables[id];
            let is_running = |route: &Route<'_>| {
                let mut places =
                    route.site.reductions.iter().filter_map(|own| body.place(own.running?));
                places.any(|place| place.variable == id)
            };
            let declares =
                |own: &Route<'_>| own.terms.is_own(id) && variable.declared <= own.site.node;
            let mut earlier = self.routes.iter().filter(|own| own.site.node < route.site.first);
            if self.routes.iter().any(declares) {
                continue;
            } else if earlier.any(is_running)
                || (self.may_change(id) && !is_quiet && !is_running(route))
            {
                return None;
            } else if let Some(index) = variable.parameter {
                needs.parameters.insert(index);
                continue;
            }
            let is_typed =
                variable.ty.is_primitive() && !self.may_change_type(route, node, variable);
            let at = variable.context.statement.filter(|_| is_typed)?;
            let statement = &body.statements[at];
            let is_own_let = statement.block == 0 && matches!(statement.stmt, Stmt::Local(_));
            if !is_own_let || self.effect(statement.nodes.clone()) > Effect::Failure {
                return None;
            } else if needs.statements.insert(at) {
                open.extend(body.uses(statement.nodes.clone()));
            }
        }
        Some(needs)
    }

    /// Whether `variable` may get its type from code that a copy of its use `node` leaves behind.
    fn may_change_type(&self, route: &Route<'_>, node: NodeId, variable: &Variable<'_>) -> bool {
        let body = self.body;
        let is_untied = |kind: &Kind<'_>| match kind {
            Kind::Operation(op, _, operands) if op.is_test() => {
                operands.iter().all(|&own| body[own].ty == Ty::Literal)
            }
            kind => matches!(kind, Kind::Convert(_)),
        };
        // The site may pass it on under another name.
        let takes_any = |&own: &NodeId| {
            let is_open =
                |at: &NodeId| !body[*at].ty.is_primitive() || *body[*at].ty.bare() == Ty::Literal;
            body[own].kind.operands().iter().all(is_open)
        };
        let around = body.ancestors(node).chain(body.code(route.site.node).filter(takes_any));
        let is_written = variable.context.statement.is_some_and(|at| {
            matches!(body.statements[at].stmt, Stmt::Local(Local { pat: Pat::Type(own), .. })
                if !has_word(&own.ty, "_"))
        });
        match variable.ty {
            Ty::Literal => body.kinds(around).any(is_untied),
            Ty::Int => !is_written && variable.origin.is_some_and(|own| is_untyped(body, own)),
            _ => false,
        }
    }

    /// How a stream feeds `route`, and what that lacks. `Err` names the reason why it cannot.
    pub fn feed(&self, route: &Route<'_>) -> Result<(Feed, Lack), &'static str> {
        let site = route.site;
        let is_plain = |reduction: &Reduction| {
            // A call such as `T::zero()` is checked when it runs.
            let is_call =
                self.body.kinds(reduction.start).any(|own| *own == Kind::Call(Vec::new()));
            (reduction.has_neutral_start || is_call)
                && (!reduction.may_be_wrapped || route.has_vector())
        };
        let is_simple = route.is_regular()
            && !site.is_nonempty()
            && site.chain.inputs.iter().all(|input| self.parameter(input).is_some())
            && site.reductions.iter().all(is_plain);
        if !is_simple && !site.chain.has_state {
            return Err("SimpleBody");
        } else if route.may_have_state() || (!route.has_vector() && self.shares_locals(route)) {
            return Err("TermWithoutState");
        }
        // Only the whole body is sure to tell the compiler an unwritten type.
        let is_typed = site.reductions.iter().all(|reduction| reduction.ty.float().is_some());
        let (lack, feed) = match self.detach(route).filter(|_| is_typed) {
            Some(needs) => (self.lack(route, self.code(route, &needs), &[]), Feed::Detached(needs)),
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
        let has_defaults = match statement.stmt {
            Stmt::Local(Local { pat, init: Some(init), .. }) => {
                init.diverge.is_none()
                    && (matches!(pat, Pat::Wild(_)) || names_all(pat))
                    && body
                        .declared_by(at)
                        .all(|(_, own)| own.ty.is_primitive() && *own.ty.bare() == own.ty)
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
            self.may_change(id)
                && variables[id].declared <= nodes.start
                && (!is_scalar || reads_pointers)
        };
        if changed.iter().any(may_be_alias) {
            changed.extend((0..variables.len()).filter(|&id| variables[id].declared <= nodes.end));
        }
        changed.retain(|&id| self.may_change(id));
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

/// Whether only literals with no suffix give the integer `node` its type.
fn is_untyped(body: &Body<'_>, node: NodeId) -> bool {
    let node = body.resolve(node, usize::MAX);
    match (&body[node].kind, body[node].expr) {
        (_, Some(Expr::Lit(ExprLit { lit: Lit::Int(number), .. }))) => number.suffix().is_empty(),
        // A shift has the type of its left side.
        (Kind::Operation(Op::Other, _, operands), _) => is_untyped(body, operands[0]),
        (&Kind::Index(array, _), _) => is_untyped(body, array),
        (Kind::Operation(_, _, all) | Kind::Select(_, all) | Kind::Tuple(all), _) => {
            all.iter().all(|&own| is_untyped(body, own))
        }
        _ => false,
    }
}
