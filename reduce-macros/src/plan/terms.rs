//! Short questions about the terms of one site.

use std::collections::BTreeSet;

use reduce_contract::Float;
use syn::Expr;

use crate::ir::{Access, Body, Input, Kind, NodeId, Op, Site, Spelling, Term, Ty, VariableId};

pub struct Terms<'a> {
    pub body: &'a Body<'a>,
    pub site: &'a Site,
    /// The nodes that compute the terms.
    pub code: BTreeSet<NodeId>,
    /// For each node of the site, whether its value depends on an element.
    varying: Vec<bool>,
}

impl<'a> Terms<'a> {
    pub fn new(body: &'a Body<'a>, site: &'a Site) -> Self {
        Self { body, site, code: code(body, site), varying: varying(body, site) }
    }

    /// The node that computes the value of `node`, with the site's own `let`s substituted.
    pub fn resolve(&self, node: NodeId) -> NodeId {
        self.body.resolve(node, self.site.first)
    }

    /// Whether `node` depends on an element. If not, it keeps its own type and is no product.
    pub fn varies(&self, node: NodeId) -> bool {
        self.varying[node - self.site.first]
    }

    /// Whether the update `node` stands in the site's last frame, and in no branch or operand.
    pub fn always_runs(&self, node: NodeId) -> bool {
        let Self { body, site, .. } = self;
        let is_passed = |node: NodeId| {
            matches!(body[node].kind, Kind::Block(_) | Kind::Tuple(_))
                || body[node].ty == Ty::Closure
        };
        let mut around = body.ancestors(node).take_while(|&node| node < site.node).skip(1);
        body[node].context.frame == site.chain.closures.last().copied() && around.all(is_passed)
    }

    /// Whether `node` runs for some elements only.
    pub fn is_in_branch(&self, node: NodeId) -> bool {
        let Self { body, site, .. } = self;
        let is_arm = |node: NodeId| match body.parent_kind(node) {
            Some(Kind::Select(condition, _)) => *condition != Some(node),
            Some(Kind::Operation(Op::And | Op::Or, _, operands)) => operands[0] != node,
            _ => false,
        };
        let filters = |earlier: NodeId| {
            site.chain.filters.contains(&earlier) || matches!(body[earlier].kind, Kind::Exit(_))
        };
        body.ancestors(node).take_while(|&node| node < site.node).any(is_arm)
            || site.chain.repeated().any(|own| own < node && filters(own))
    }

    /// Whether `variable` is declared within the site.
    pub fn is_own(&self, variable: VariableId) -> bool {
        self.body.variables[variable].declared > self.site.first
    }

    /// Whether `input` is a slice of primitives by its written type, and a plain iterator reads it.
    pub fn is_slice(&self, input: &Input) -> bool {
        let ty = &self.body[input.source].ty;
        let is_plain = match (input.access, ty) {
            (Access::Borrowed(_), _) | (Access::Owned(_), Ty::Slice(_)) => true,
            (Access::Owned(_), Ty::Ref(inner)) => matches!(**inner, Ty::Slice(_)),
            _ => false,
        };
        is_plain && ty.slice_element().is_some_and(Ty::is_loadable)
    }

    /// Whether the items of `input` are `&mut`.
    pub fn is_mutable(&self, input: &Input) -> bool {
        input.items.iter().any(|&item| matches!(self.body[item].ty, Ty::Mut(_)))
    }

    /// For each input, the variable that it is or refers to.
    pub fn input_variables(&self) -> impl Iterator<Item = Option<VariableId>> {
        self.site.chain.inputs.iter().map(|input| self.body.input_variable(input))
    }

    pub fn is_product(&self, term: Term) -> bool {
        let node = self.resolve(term.node);
        match self.body[node].kind {
            _ if term.factor.is_some() => true,
            Kind::Operation(Op::Mul, Spelling::Operator, _) => self.varies(node),
            Kind::Operation(Op::Powi, ..) => self.varies(node) && self.power(node) == Some(2),
            _ => false,
        }
    }

    /// Whether `node` computes a term that is a product.
    pub fn has_factors(&self, node: NodeId) -> bool {
        self.site.terms().any(|term| self.resolve(term.node) == node && self.is_product(term))
    }

    /// The power of a `powi`, if it is a literal.
    pub fn power(&self, node: NodeId) -> Option<i32> {
        let power = self.body[node].kind.operands()[1];
        let is_literal = self.body[power].kind == Kind::Literal;
        self.body.constant(power).filter(|_| is_literal).map(|power| power as i32)
    }

    /// Whether the branches of `node` may yield a borrowed temporary, whose life a spy would end.
    pub fn lends_temporary(&self, node: NodeId) -> bool {
        let body = self.body;
        let Kind::Select(_, arms) = &body[node].kind else { return false };
        let lends =
            |kind: &Kind<'_>| matches!(*kind, Kind::Reference(own) if !body[own].is_place());
        let is_number = |&arm: &NodeId| {
            let value = if let Kind::Block(value) = body[arm].kind { value } else { arm };
            body[value].is_value() && body[value].ty.references() == 0
        };
        !arms.iter().any(is_number) && arms.iter().any(|&arm| body.kinds(body.code(arm)).any(lends))
    }

    /// Whether `node` names a literal whose type only an alias tells, as after `let k: &Real = &0.1`.
    pub fn is_aliased_literal(&self, node: NodeId) -> bool {
        let (body, value) = (self.body, self.resolve(node));
        let may_hide_one = |own: NodeId| matches!(body[own].expr, Some(Expr::Const(_)));
        body[node].ty.bare().is_named()
            && body[value].ty.bare() != body[node].ty.bare()
            && (body[value].ty == Ty::Literal || body.code(value).any(may_hide_one))
    }

    /// Whether `node` converts to an inferred type, which may be another than the float beside it.
    pub fn is_doubtful_conversion(&self, node: NodeId) -> bool {
        let body = self.body;
        let copies = || self.site.chain.repeated().filter(|&own| self.resolve(own) == node);
        let is_named = |own: NodeId| body[own].ty.bare().is_named();
        matches!((&body[node].kind, &body[node].ty), (Kind::Convert(_), Ty::Unknown))
            && (copies().any(is_named) || !copies().any(|own| self.is_tied(own)))
    }

    /// Whether the place where `node` stands makes it a float that is known.
    fn is_tied(&self, node: NodeId) -> bool {
        let body = self.body;
        let by_parent = |parent: NodeId| match &body[parent].kind {
            Kind::Operation(_, Spelling::Path(float), _) => float.is_some(),
            // A guard checks the type of a receiver.
            Kind::Operation(_, Spelling::Method, all) if body[all[0]].ty.is_open() => {
                all[0] != node
            }
            Kind::Operation(_, _, all) => all[0] != node && body[all[0]].ty.float().is_some(),
            Kind::Block(_) | Kind::Select(..) => self.is_tied(parent),
            _ => false,
        };
        body[node].ty.is_certain_float()
            || self.site.terms().flat_map(Term::nodes).any(|term| term == node)
            || body[node].parent.is_some_and(by_parent)
    }

    /// The first operation that rounds to 16 bits, given the type of the result.
    pub fn half_arithmetic(&self, result: Float) -> Option<NodeId> {
        self.code.iter().copied().find(|&node| {
            let ty = &self.body[node].ty;
            matches!(self.body[node].kind, Kind::Operation(op, ..) if op.rounds())
                && self.varies(node)
                && ty.float().or(ty.is_open().then_some(result)).is_some_and(Float::is_half)
        })
    }
}

/// All closures of a chain. Of a loop's body, only what is added, and the `let`s that lead to it.
fn code(body: &Body<'_>, site: &Site) -> BTreeSet<NodeId> {
    let is_body = |nodes: &std::ops::Range<NodeId>| {
        site.is_loop() && site.updates().any(|update| nodes.contains(&update.node))
    };
    let mut code: BTreeSet<_> =
        site.chain.repeated.iter().filter(|nodes| !is_body(nodes)).cloned().flatten().collect();
    let mut open: Vec<_> = site.terms().flat_map(Term::nodes).filter(|_| site.is_loop()).collect();
    while let Some(root) = open.pop() {
        for node in body.code(root).filter(|&node| code.insert(node)) {
            open.extend(body.forward(node, site.first));
            open.extend(body[node].kind.operands());
        }
    }
    for joint in body.sites.iter().flat_map(Site::updates).flat_map(|update| &update.joints) {
        code.remove(joint);
    }
    code.retain(|&node| !body[node].context.is_skipped);
    code
}

/// An element is an item of a loop around a term, what a `while let` matches, or a place that the
/// site assigns. Where no term uses any, and no slices are read, each call is taken to yield one.
fn varying(body: &Body<'_>, site: &Site) -> Vec<bool> {
    let around = site.updates().flat_map(|update| body.ancestors(update.node));
    let inner = around.filter(|&node| node < site.node).filter_map(|node| body.consumed.get(&node));
    let items: BTreeSet<_> = inner.chain([&site.chain]).flat_map(|own| &own.roots).collect();
    let changing = body.uses(site.chain.repeated()).filter(|&(node, _)| body.is_changed(node));
    let place = |node| body.place(body.whole_place(node));
    let changed: Vec<_> = changing.filter_map(|(node, _)| place(node)).collect();
    let is_matched = |node| {
        let around = |up| body.ancestors(node).nth(up).and_then(|outer| body[outer].expr);
        matches!((around(1), around(2)), (Some(Expr::Let(_)), Some(Expr::While(_))))
    };
    let is_element = |node: NodeId| match body[node].kind {
        Kind::Variable(_) => {
            place(node).is_some_and(|own| changed.iter().any(|at| at.overlaps(&own)))
        }
        _ => items.contains(&node) || is_matched(node),
    };
    let varying = dependents(body, site, is_element);
    let mut terms = site.terms().flat_map(Term::nodes);
    if site.chain.is_elementwise() || terms.any(|node| varying[node - site.first]) {
        return varying;
    }
    dependents(body, site, |node| matches!(body[node].kind, Kind::Call(_) | Kind::Macro))
}

/// For each node of `site`, whether its value depends on an element.
fn dependents(body: &Body<'_>, site: &Site, is_element: impl Fn(NodeId) -> bool) -> Vec<bool> {
    let mut varying = vec![false; site.node + 1 - site.first];
    for node in body.code(site.node) {
        let varies = |other: NodeId| other >= site.first && varying[other - site.first];
        // A `map`'s result is an element to the next closure, even if it uses none.
        let is_new = |value: NodeId| {
            let mut frames = site.chain.closures.iter().map(|&frame| &body.frames[frame]);
            frames.any(|frame| frame.nodes.end == value + 1) && !varies(value)
        };
        let has_element = |origin| varies(origin) || is_new(body.matched(origin));
        let own = match body.variable(node) {
            _ if is_element(node) => true,
            Some(own) => {
                own.declared > site.first && (own.is_mutable || own.origin.is_none_or(has_element))
            }
            None => body[node].kind.operands().into_iter().any(varies),
        };
        varying[node - site.first] |= own;
        if let Some(parent) = body[node].parent.filter(|&parent| parent <= site.node) {
            varying[parent - site.first] |= varying[node - site.first];
        }
    }
    varying
}
