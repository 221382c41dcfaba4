//! Groups reductions into passes over memory. Sharing one never changes a bit.

use reduce_contract::{Operation, Plan, Summation};

use super::cases::{Kernel, Planned};
use super::effects::{Effect, effect, is_pure};
use super::route::Route;
use super::vector::Vector;
use crate::ir::{NodeId, VariableId};

/// One reduction, on one of its site's vector routes.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub route: &'a Route<'a>,
    pub vector: usize,
    pub reduction: usize,
}

/// Reductions that read their inputs together. The first reads them all.
pub type Pass<'a> = Vec<Member<'a>>;

impl<'a> Member<'a> {
    /// The first reduction of `route`.
    pub fn first(route: &'a Route<'a>, vector: usize) -> Self {
        Self { route, vector, reduction: 0 }
    }

    pub fn vector(self) -> &'a Vector {
        &self.route.vectors[self.vector]
    }

    pub fn planned(self) -> &'a Planned<'a> {
        &self.route.reductions[self.reduction]
    }

    pub fn kernel(self) -> &'a Kernel {
        let (result, ..) = self.vector().outputs[self.reduction];
        let kernel = self.planned().kernel(self.vector().element, result);
        kernel.expect("a vector route has a kernel for each reduction")
    }

    fn statement(self) -> Option<usize> {
        self.route.body[self.route.site.node].context.statement
    }
}

/// The first member of each site in `pass`.
pub fn sites<'a>(pass: &[Member<'a>]) -> Vec<Member<'a>> {
    let mut sites = pass.to_vec();
    sites.dedup_by_key(|member| member.route.index);
    sites
}

/// The statement that a pass of several sites runs ahead of.
pub fn first_statement(pass: &[Member<'_>]) -> usize {
    pass.iter().filter_map(|member| member.statement()).min().unwrap_or_default()
}

/// The passes of one site, by one of its vector routes.
pub fn within<'a>(route: &'a Route<'a>, vector: usize) -> Vec<Pass<'a>> {
    let members = (0..route.reductions.len()).map(|reduction| Member { route, vector, reduction });
    group(members, |_| !route.has_filters())
}

/// The passes that several chains share.
pub fn across<'a>(routes: &'a [Route<'a>]) -> Vec<Pass<'a>> {
    let is_candidate = |member: &Member<'_>| {
        let (route, site) = (member.route, member.route.site);
        !site.is_loop()
            && !site.is_nonempty()
            && site.reductions.len() == 1
            && is_pure(route)
            && member.vector().loads.iter().all(Option::is_some)
            && route.terms.input_variables().all(|variable| variable.is_some())
            && member.statement().is_some()
    };
    let mut members: Vec<_> =
        routes.iter().map(|route| Member::first(route, 0)).filter(is_candidate).collect();
    // Only a zip shows that two inputs are equally long, so the widest ones lead their passes.
    members.sort_by_key(|member| std::cmp::Reverse(member.route.site.chain.inputs.len()));
    let passes = group(members, |pass| pass.iter().all(|member| can_move(routes, pass, member)));
    passes.into_iter().filter(|pass| pass.len() > 1).collect()
}

/// Puts each member in the first pass that has its tree, and `is_valid` with it.
fn group<'a>(
    members: impl IntoIterator<Item = Member<'a>>,
    is_valid: impl Fn(&[Member<'a>]) -> bool,
) -> Vec<Pass<'a>> {
    let tree = |member: Member<'_>| {
        let Plan { summation, operation, order, .. } = member.kernel().plan;
        (summation == Summation::Exact && operation == Operation::Sum, order)
    };
    let mut passes: Vec<Pass<'a>> = Vec::new();
    for new in members {
        let fits =
            |pass: &Pass<'a>| tree(pass[0]) == tree(new) && is_valid(&[pass, &[new][..]].concat());
        match passes.iter().position(fits) {
            Some(at) => passes[at].push(new),
            None => passes.push(vec![new]),
        }
    }
    passes
}

/// Whether `member` can read the inputs of the lead of `pass`, ahead of its first statement.
fn can_move(routes: &[Route<'_>], pass: &[Member<'_>], member: &Member<'_>) -> bool {
    let Route { body, site, terms, .. } = member.route;
    let start = &body.statements[first_statement(pass)];
    let is_declared = |(_, used): (NodeId, VariableId)| {
        !(start.nodes.start + 1..=site.first).contains(&body.variables[used].declared)
    };
    terms.input_variables().all(|own| pass[0].route.terms.input_variables().any(|lead| lead == own))
        && member.statement().is_some_and(|at| body.statements[at].block == start.block)
        && body.uses(body.code(site.node)).all(is_declared)
        && effect(body, routes, start.nodes.start..site.first) == Effect::None
}
