//! Groups reductions into passes over memory. Sharing one never changes a bit.

use reduce_contract::Plan;

use super::effects::{Effect, effect, is_read_plainly};
use super::route::{Route, can_share};
use crate::ir::{Body, Form, Input, Kind, VariableId};

/// One reduction on the vector route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub route: usize,
    pub vector: usize,
    pub reduction: usize,
}

/// Reductions that read their inputs together. The first reads them all.
pub type Pass = Vec<Member>;

/// A pass of several sites, which runs ahead of a statement.
#[derive(Debug, PartialEq)]
pub struct Shared {
    pub statement: usize,
    pub pass: Pass,
}

pub fn plan_of<'r>(routes: &'r [Route<'_, '_>], member: Member) -> &'r Plan {
    let route = &routes[member.route];
    let kernel = route.vector_kernel(&route.vectors[member.vector], member.reduction);
    &kernel.expect("a vector route has a kernel for each reduction").1.plan
}

/// The passes of one site, by one of its vector routes.
pub fn within(routes: &[Route<'_, '_>], route: usize, vector: usize) -> Vec<Pass> {
    let mut passes: Vec<Pass> = Vec::new();
    for reduction in 0..routes[route].reductions.len() {
        let member = Member { route, vector, reduction };
        match passes
            .iter_mut()
            .find(|pass| can_share(plan_of(routes, pass[0]), plan_of(routes, member)))
        {
            Some(pass) => pass.push(member),
            None => passes.push(vec![member]),
        }
    }
    passes
}

/// The variable that an input is, or refers to.
pub fn variable_of(body: &Body<'_>, input: &Input) -> Option<VariableId> {
    match body[body.resolve(input.source, usize::MAX)].kind {
        Kind::Variable(variable) => Some(variable),
        _ => None,
    }
}

/// The passes that several chains share.
pub fn across(body: &Body<'_>, routes: &[Route<'_, '_>]) -> Vec<Shared> {
    let is_candidate = |&at: &usize| {
        let (route, site) = (&routes[at], routes[at].site);
        let is_chain =
            matches!(site.form, Form::End { is_nonempty: false, .. } | Form::Fold { .. });
        is_chain
            && route.reductions.len() == 1
            && route.typed_vector().is_some_and(|vector| vector.loads.iter().all(Option::is_some))
            && is_read_plainly(route)
            && site.chain.inputs.iter().all(|input| variable_of(body, input).is_some())
            && body[site.node].context.statement.is_some()
    };
    let mut candidates: Vec<_> = (0..routes.len()).filter(is_candidate).collect();
    // Only a zip shows that two inputs are equally long, so the widest ones lead their passes.
    candidates.sort_by_key(|&at| std::cmp::Reverse(routes[at].site.chain.inputs.len()));

    let mut passes: Vec<Pass> = Vec::new();
    for route in candidates {
        let member = Member { route, vector: 0, reduction: 0 };
        match passes.iter_mut().find(|pass| can_join(body, routes, pass, member)) {
            Some(pass) => pass.push(member),
            None => passes.push(vec![member]),
        }
    }
    let shared = |pass: Pass| Shared { statement: first_statement(body, routes, &pass), pass };
    passes.into_iter().filter(|pass| pass.len() > 1).map(shared).collect()
}

fn statement_of(body: &Body<'_>, routes: &[Route<'_, '_>], member: Member) -> usize {
    body[routes[member.route].site.node].context.statement.unwrap_or_default()
}

fn first_statement(body: &Body<'_>, routes: &[Route<'_, '_>], pass: &[Member]) -> usize {
    pass.iter().map(|&member| statement_of(body, routes, member)).min().unwrap_or_default()
}

fn can_join(body: &Body<'_>, routes: &[Route<'_, '_>], pass: &[Member], new: Member) -> bool {
    let all = [pass, &[new]].concat();
    let start = &body.statements[first_statement(body, routes, &all)];
    let inputs = |member: Member| {
        routes[member.route].site.chain.inputs.iter().map(|input| variable_of(body, input))
    };
    let can_move = |&member: &Member| {
        let site = routes[member.route].site;
        let is_declared = |(_, used): (_, VariableId)| {
            !(start.nodes.start + 1..=site.first).contains(&body.variables[used].declared)
        };
        body.statements[statement_of(body, routes, member)].block == start.block
            && body.uses(body.code(site.node)).all(is_declared)
            && effect(body, routes, start.nodes.start..site.first) == Effect::None
    };
    can_share(plan_of(routes, pass[0]), plan_of(routes, new))
        && inputs(new).all(|input| inputs(pass[0]).any(|other| other == input))
        && all.iter().all(can_move)
}
