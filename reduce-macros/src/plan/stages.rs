//! Runs a simple body in stages, for batches and streams.
//!
//! There the reductions run apart from the body, which then runs once on their results. A reduction
//! is *detached* if a few pure statements give it all that it uses. Otherwise a stream *replays*
//! the body up to it, and a batch calls the function once for each result.

use std::collections::BTreeSet;

use syn::{Item, Stmt};

use super::effects::{Effect, effect, own_effect};
use super::passes::variable_of;
use super::route::Route;
use crate::ir::{Access, Body, Form, Input, Kind, NodeId, Ty, VariableId};

/// A body with no branch or loop around a reduction, which uses its slices only as their inputs,
/// and in `len()` and `is_empty()`.
pub struct Simple<'p, 'a> {
    body: &'p Body<'a>,
    routes: &'p [Route<'p, 'a>],
    /// The indices of the slice parameters.
    slices: Vec<usize>,
    /// The routes that are not within a term.
    pub direct: Vec<usize>,
    /// The slice parameters whose length the body asks for.
    pub measured: BTreeSet<VariableId>,
}

/// What a site needs from the body.
#[derive(Debug, Default, PartialEq)]
pub struct Detached {
    pub parameters: BTreeSet<usize>,
    pub statements: BTreeSet<usize>,
    pub uses_len: bool,
    pub uses_result: bool,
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
#[derive(Debug, PartialEq)]
pub enum Feed {
    Detached(Detached),
    /// With the expressions that wait for `finish`, and what each lacks.
    Replay(Vec<(NodeId, Lack)>),
}

impl<'p, 'a> Simple<'p, 'a> {
    /// `slices` are the indices of the slice parameters.
    pub fn of(body: &'p Body<'a>, routes: &'p [Route<'p, 'a>], slices: Vec<usize>) -> Option<Self> {
        let is_direct = |route: &Route<'_, '_>| {
            body[route.site.node].context.statement.is_some_and(|at| body.statements[at].block == 0)
        };
        let direct: Vec<_> = (0..routes.len()).filter(|&at| is_direct(&routes[at])).collect();
        let is_in_term = |node: NodeId| {
            direct
                .iter()
                .any(|&at| routes[at].site.chain.repeated.iter().any(|code| code.contains(&node)))
        };
        let is_alone = |&at: &usize| {
            !direct.iter().any(|&other| {
                other != at && body.code(routes[other].site.node).contains(&routes[at].site.node)
            })
        };
        if direct.is_empty()
            || !routes.iter().all(|route| is_direct(route) || is_in_term(route.site.node))
            || !direct.iter().all(is_alone)
        {
            return None;
        }
        let mut simple = Self { body, routes, slices, direct, measured: BTreeSet::new() };
        for (node, variable) in body.uses(0..body.nodes.len()) {
            let is_input = |input: &Input| {
                body.code(input.source).contains(&node) && simple.parameter(input).is_some()
            };
            if simple.asks_len(node) {
                simple.measured.insert(variable);
            } else if simple.is_slice(variable)
                && !simple.direct.iter().flat_map(|&at| &routes[at].site.chain.inputs).any(is_input)
            {
                return None;
            }
        }
        Some(simple)
    }

    fn is_slice(&self, variable: VariableId) -> bool {
        self.body.variables[variable].parameter.is_some_and(|index| self.slices.contains(&index))
    }

    fn asks_len(&self, node: NodeId) -> bool {
        let body = self.body;
        matches!(body[node].kind, Kind::Variable(variable) if self.is_slice(variable) && !body.variables[variable].is_mutable)
            && body[node].parent.is_some_and(|parent| body[parent].kind == Kind::Length(node))
    }

    /// The index of the slice parameter that `input` is.
    pub fn parameter(&self, input: &Input) -> Option<usize> {
        let variable = &self.body.variables
            [variable_of(self.body, input).filter(|&variable| self.is_slice(variable))?];
        let is_plain = matches!(input.access, Access::Borrowed(_) | Access::Owned(_));
        variable.parameter.filter(|_| {
            is_plain && !variable.is_mutable && matches!(variable.ty.bare(), Ty::Slice(_))
        })
    }

    /// Whether the body can return before it reaches the site.
    pub fn may_exit_before(&self, route: &Route<'_, '_>) -> bool {
        self.body.nodes[..route.site.first]
            .iter()
            .any(|node| matches!(node.kind, Kind::Exit(_) | Kind::Macro))
    }

    /// The items of the body's own block.
    pub fn items(&self) -> impl Iterator<Item = &'a Item> {
        self.body.statements.iter().filter(|statement| statement.block == 0).filter_map(
            |statement| match statement.stmt {
                Stmt::Item(item) => Some(item),
                _ => None,
            },
        )
    }

    /// What `route` needs, if it can run without the rest of the body.
    pub fn detach(&self, route: &Route<'_, '_>) -> Option<Detached> {
        let (body, site, before) =
            (self.body, route.site, effect(self.body, self.routes, 0..route.site.first));
        let is_quiet = before < Effect::Unknown;
        let is_running = |variable: VariableId, route: &Route<'_, '_>| {
            route
                .site
                .reductions
                .iter()
                .filter_map(|reduction| body.place(reduction.running?))
                .any(|place| place.variable == variable)
        };
        let (mut detached, mut open) = (Detached::default(), vec![body.code(site.node)]);
        let mut may_fail = route.vectors.is_empty();
        let mut names_globals = may_fail || !route.is_proven();
        let captures = route.vectors.iter().flat_map(|vector| &vector.captures);
        may_fail |= captures
            .flat_map(|capture| body.code(capture.node))
            .any(|node| own_effect(body, node) != Effect::None);
        while let Some(nodes) = open.pop() {
            for node in nodes.clone() {
                names_globals |= body[node].kind == Kind::Global && !body[node].ty.is_primitive();
                detached.uses_len |= self.asks_len(node);
                detached.uses_result |= node != site.node
                    && self.direct.iter().any(|&at| self.routes[at].site.node == node);
                let Kind::Variable(id) = body[node].kind else { continue };
                let variable = &body.variables[id];
                let is_in_site = |route: &Route<'_, '_>| {
                    (route.site.first + 1..=route.site.node).contains(&variable.declared)
                };
                let is_unchanged =
                    variable.is_frozen() || self.is_slice(id) || is_quiet || is_running(id, route);
                if self.routes.iter().any(is_in_site) {
                    continue;
                } else if !is_unchanged
                    || self
                        .routes
                        .iter()
                        .any(|other| other.site.node < site.first && is_running(id, other))
                {
                    return None;
                } else if let Some(index) = variable.parameter {
                    detached.parameters.insert(index);
                    continue;
                }
                // In a copy, a literal that is only converted may get another type.
                let is_converted = body
                    .ancestors(node)
                    .any(|around| matches!(body[around].kind, Kind::Convert(_)));
                let at = variable.context.statement.filter(|_| {
                    variable.ty.is_primitive() && !(variable.ty == Ty::Literal && is_converted)
                })?;
                let statement = &body.statements[at];
                let own = effect(body, self.routes, statement.nodes.clone());
                if statement.block != 0
                    || own > Effect::Failure
                    || !matches!(statement.stmt, Stmt::Local(_))
                {
                    return None;
                }
                may_fail |= own == Effect::Failure;
                open.extend(detached.statements.insert(at).then(|| statement.nodes.clone()));
            }
        }
        let is_global =
            |node: NodeId| body[node].kind == Kind::Global && !body[node].ty.is_primitive();
        let reads_state = route.vectors.is_empty() || site.chain.repeated().any(is_global);
        let has_own_items = self.items().any(|item| !matches!(item, Item::Const(_) | Item::Use(_)));
        let is_safe = (before < Effect::Exit || !may_fail)
            && (is_quiet || !reads_state)
            && !(names_globals && has_own_items);
        is_safe.then_some(detached)
    }

    /// How a stream feeds `route`, and whether that needs the length. `Err` names the reason why it cannot.
    pub fn feed(&self, route: &Route<'_, '_>) -> Result<(Feed, Lack), &'static str> {
        let (body, site) = (self.body, route.site);
        // A call such as `T::zero()` is checked when it runs.
        let starts_well = |reduction: &crate::ir::Reduction| {
            reduction.has_neutral_start
                || reduction.start.is_some_and(|start| body[start].kind == Kind::Call(Vec::new()))
        };
        let is_plain = |reduction: &crate::ir::Reduction| {
            !reduction.may_be_wrapped || !route.vectors.is_empty()
        };
        if !route.is_regular()
            || matches!(site.form, Form::End { is_nonempty: true, .. })
            || !site.chain.inputs.iter().all(|input| self.parameter(input).is_some())
            || !site
                .reductions
                .iter()
                .all(|reduction| starts_well(reduction) && is_plain(reduction))
        {
            return Err(if site.chain.has_state { "TermWithoutState" } else { "SimpleBody" });
        }
        if route.may_have_state() || (route.vectors.is_empty() && self.shares_locals(route)) {
            return Err("TermWithoutState");
        }
        // Only the whole body is sure to tell the compiler an unwritten type.
        let is_typed = site.reductions.iter().all(|reduction| reduction.ty.float().is_some());
        let (feed, lack) = match self.detach(route).filter(|_| is_typed) {
            Some(detached) if detached.uses_result => return Err("OnePass"),
            Some(detached) => {
                let lack = if detached.uses_len { Lack::Len } else { Lack::Nothing };
                (Feed::Detached(detached), lack)
            }
            None => self.replay(route)?,
        };
        if lack == Lack::Result { Err("OnePass") } else { Ok((feed, lack)) }
    }

    /// Whether the terms reach a local that may hold state, and that later code reads.
    fn shares_locals(&self, route: &Route<'_, '_>) -> bool {
        let body = self.body;
        let may_hold_state = |&id: &VariableId| {
            let variable = &body.variables[id];
            variable.parameter.is_none()
                && !route.terms.is_own(id)
                && !variable.ty.is_frozen()
                && variable.ty.float().is_none()
        };
        // A reference or a closure reaches what it was made from.
        let reached = |nodes: Vec<NodeId>| {
            let (mut reached, mut open) = (BTreeSet::new(), nodes);
            while let Some(node) = open.pop() {
                for id in body
                    .uses([node])
                    .map(|(_, id)| id)
                    .filter(may_hold_state)
                    .filter(|&id| reached.insert(id))
                {
                    open.extend(
                        body.variables[id].origin.into_iter().flat_map(|origin| body.code(origin)),
                    );
                }
            }
            reached
        };
        let is_running =
            |node: &NodeId| route.site.updates().any(|update| update.places.contains(node));
        let terms = reached(route.site.chain.repeated().filter(|node| !is_running(node)).collect());
        !terms.is_disjoint(&reached((route.site.node..body.nodes.len()).collect()))
    }

    /// Finds the statements before `route` that wait for `finish`, and what the site itself lacks.
    fn replay(&self, route: &Route<'_, '_>) -> Result<(Feed, Lack), &'static str> {
        let (body, site) = (self.body, route.site);
        // A second copy of a `static` would be other state.
        let is_static = |item: &Item| {
            matches!(item, Item::Static(_))
                || matches!(item, Item::Macro(call) if call.ident.is_none())
        };
        if body
            .statements
            .iter()
            .any(|statement| matches!(statement.stmt, Stmt::Item(item) if is_static(item)))
        {
            return Err("SimpleBody");
        }
        let mut lacks = vec![Lack::Nothing; body.variables.len()];
        let lack_of = |lacks: &[Lack], nodes: std::ops::Range<NodeId>| {
            let of_node = |node: NodeId| match body[node].kind {
                _ if node != site.node
                    && self.direct.iter().any(|&at| self.routes[at].site.node == node) =>
                {
                    Lack::Result
                }
                Kind::Variable(_) if self.asks_len(node) => Lack::Len,
                Kind::Variable(variable) => lacks[variable],
                _ => Lack::Nothing,
            };
            nodes.map(of_node).max().unwrap_or(Lack::Nothing)
        };
        let (mut deferred, mut needed) = (Vec::new(), Lack::Nothing);
        for (at, statement) in body
            .statements
            .iter()
            .enumerate()
            .filter(|(_, own)| own.block == 0 && own.nodes.start <= site.first)
        {
            let nodes = statement.nodes.start..statement.nodes.end.min(site.first);
            let lack = lack_of(&lacks, nodes.clone());
            if lack == Lack::Nothing {
                continue;
            }
            let declared: Vec<_> = (0..lacks.len())
                .filter(|&id| body.variables[id].context.statement == Some(at))
                .collect();
            let has_default = declared.iter().all(|&id| {
                body.variables[id].ty.is_primitive()
                    && *body.variables[id].ty.bare() == body.variables[id].ty
            });
            let is_whole =
                nodes.end == statement.nodes.end && !matches!(statement.stmt, Stmt::Macro(_));
            let is_pure = effect(body, self.routes, nodes.clone()) == Effect::None;
            match nodes
                .clone()
                .rfind(|&node| body[node].expr.is_some())
                .filter(|_| is_whole && has_default && !is_pure)
            {
                Some(value) => deferred.push((value, lack)),
                None if is_pure => {}
                None => needed = needed.max(lack),
            }
            // It may change what it names, and through a reference, anything that is not frozen.
            let named: Vec<_> = body
                .uses(nodes.clone())
                .map(|(_, id)| id)
                .filter(|&id| !is_pure && !body.variables[id].is_frozen() && !self.is_slice(id))
                .collect();
            let has_alias = named.iter().any(|&id| {
                body.variables[id].declared < nodes.start
                    && !matches!(
                        body.variables[id].ty,
                        Ty::Float(_) | Ty::Literal | Ty::Int | Ty::Bool
                    )
            });
            for (id, variable) in body.variables.iter().enumerate() {
                let is_reached = has_alias
                    && !variable.is_frozen()
                    && !self.is_slice(id)
                    && variable.declared <= nodes.end;
                if declared.contains(&id) || named.contains(&id) || is_reached {
                    lacks[id] = lacks[id].max(lack);
                }
            }
            // A guard that also looks at a scalar may be all that keeps later code from failing.
            let leaves = nodes.clone().any(|node| matches!(body[node].kind, Kind::Exit(_)));
            let is_guard = leaves
                && lack == Lack::Len
                && body.uses(nodes.clone()).any(|(_, id)| !self.is_slice(id));
            let mut after = (nodes.end..site.first).chain(route.terms.code.iter().copied());
            if is_guard
                && after.any(|node| {
                    matches!(body[node].kind, Kind::Call(_))
                        || own_effect(body, node) == Effect::Failure
                })
            {
                needed = needed.max(lack);
            }
        }
        Ok((Feed::Replay(deferred), needed.max(lack_of(&lacks, body.code(site.node)))))
    }
}
