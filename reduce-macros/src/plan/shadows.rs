//! Fusion and widening on the general route.
//!
//! The user's code runs as written. Spies note the operands that it reads, and a shadow computes
//! from those what the vector route would have.

use std::collections::{BTreeMap, BTreeSet};

use reduce_contract::Float;

use super::cases::Planned;
use super::pending::Pending;
use super::steps::{Lower, Lowered, Output, Spy, Step, StepId, Steps, Target};
use super::terms::Terms;
use crate::ir::{Chain, Kind, NodeId, Op, Spelling, Term, Ty};

pub struct Shadow {
    pub steps: Vec<Step>,
    pub output: Output,
    /// Whether its value replaces the written one, and not only its factors count.
    pub is_wide: bool,
    /// Whether its second factor is the argument of a [`Pending`] function.
    pub is_pending: bool,
}

/// What happens to the value of a node.
pub enum Wrapper {
    Spy(Spy),
    /// A spy on an operand that may not be moved.
    PlaceSpy(Spy),
    /// A spy on a `map` that sees something only if that is `Iterator::map`. An array's `map`
    /// has run to its end before the first term is taken, so its spies are out of date.
    LazySpy(Spy),
    /// The spy of a closure, which sees something only if no macro has returned from it.
    Reached(Spy),
    /// The spy of a node with branches, which has this value.
    BranchesSpy(Spy),
    /// This value is one of those branches.
    Branch(Spy, Shadow),
    /// Plain Rust reads it, and gets its shadow rounded.
    Narrowed(Shadow),
    /// It is a test, which its shadow decides.
    Decided(Shadow),
}

#[derive(Default)]
pub struct Shadows {
    /// By the node of a term.
    pub terms: BTreeMap<NodeId, Shadow>,
    /// In the order in which they apply.
    pub wrappers: Vec<(NodeId, Wrapper)>,
}

impl Wrapper {
    /// The spy whose value it sets.
    pub fn spy(&self) -> Option<Spy> {
        match *self {
            Self::Spy(spy)
            | Self::PlaceSpy(spy)
            | Self::LazySpy(spy)
            | Self::Reached(spy)
            | Self::BranchesSpy(spy) => Some(spy),
            Self::Branch(..) | Self::Narrowed(_) | Self::Decided(_) => None,
        }
    }
}

/// The shadows of a site.
pub fn of(terms: &Terms<'_>, reductions: &[Planned<'_>]) -> Shadows {
    let (steps, shadows, lowered) = Default::default();
    let mut shadower = Shadower { terms, reduction: reductions[0].index, steps, shadows, lowered };
    for planned in reductions {
        shadower.steps.widened = planned.widened();
        planned.reduction.terms.iter().for_each(|&term| shadower.add(planned, term));
    }
    shadower.steps.widened = reductions.iter().find_map(Planned::widened);
    if shadower.steps.widened.is_some() {
        shadower.narrow();
    }
    shadower.shadows
}

/// An unwritten type is taken for the narrowest. A shadow in `f32` gives up if it meets an `f64`.
fn float_of(ty: &Ty) -> Float {
    ty.float().unwrap_or(Float::F16)
}

struct Shadower<'a> {
    terms: &'a Terms<'a>,
    /// As [`Spy::reduction`].
    reduction: usize,
    steps: Steps,
    shadows: Shadows,
    /// The nodes that some shadow computes.
    lowered: BTreeSet<NodeId>,
}

impl Shadower<'_> {
    /// Adds the shadow of `term`, if it needs one.
    fn add(&mut self, planned: &Planned<'_>, term: Term) {
        let site = self.terms.site;
        let is_wide = term.nodes().any(|node| self.is_computed(node));
        let is_fused = planned.kernels().any(|kernel| kernel.takes_factors)
            && term.factor.is_none()
            && self.terms.is_product(term);
        let is_pending = planned.pending.is_some();
        let lower = |this: &mut Self| {
            if let Some(pending) = planned.pending {
                return this.pending(pending);
            }
            if is_wide {
                return this.term(term, float_of(&planned.reduction.ty));
            }
            // Each factor is exact in `f64`, whatever its type.
            let factors = this.operands(this.terms.resolve(term.node), Float::F64)?;
            let (first, last) = (factors[0], factors[factors.len() - 1]);
            Ok(Output { value: first, factors: Some([first, last]) })
        };
        let at = if site.is_end() { site.node } else { term.node };
        if (is_wide || is_fused || is_pending)
            && let Some(shadow) = self.shadow(at, lower)
        {
            self.shadows.terms.insert(term.node, Shadow { is_wide, is_pending, ..shadow });
        }
    }

    /// The factor and the argument of `pending`, as the factors of a product.
    fn pending(&mut self, pending: Pending) -> Lowered<Output> {
        let spy = Spy { target: Target::Argument, ..self.spy(pending.call) };
        let argument = self.watch(pending.call, Wrapper::Spy(spy), Float::F64)?;
        let mut value = match pending.factor {
            Some(factor) => self.number(factor, Float::F64)?,
            None => self.steps.add(Step::Constant(1, Float::F64)),
        };
        if pending.is_negated {
            value = self.steps.add(Step::Apply(Op::Neg, vec![value]));
        }
        Ok(Output { value, factors: Some([value, argument]) })
    }

    /// Where plain Rust reads a widened value, has it get that value rounded.
    fn narrow(&mut self) {
        let Terms { body, site, code, .. } = self.terms;
        let is_own = |node: &&NodeId| {
            let closure = body.closure(body[**node].context);
            closure == body.closure(body[site.node].context)
                || closure.is_some_and(|own| site.chain.closures.contains(&own))
        };
        let mut read = Vec::new();
        for &node in code.iter().filter(is_own) {
            match &body[node].kind {
                Kind::Operation(op, ..) if op.is_comparison() || op.is_logic() => {}
                Kind::Operation(..) if self.is_computed(node) => {}
                Kind::Operation(_, _, operands) | Kind::Call(operands) => read.extend(operands),
                Kind::Variable(_) => read.extend(body.forward(node, site.first)),
                // These tests lead to the term through no branch that has a shadow.
                &Kind::Convert(test) => self.condition(test),
                &Kind::Select(Some(test), _)
                    if body[node].ty.references() > 0 || self.terms.lends_temporary(node) =>
                {
                    self.condition(test)
                }
                _ => {}
            }
        }
        let mut narrowed = BTreeSet::new();
        while let Some(node) = read.pop().map(|node| self.terms.resolve(node)) {
            let float = float_of(&body[node].ty);
            if let Kind::Tuple(parts) = &body[node].kind {
                read.extend(parts);
            } else if self.is_computed(node)
                && narrowed.insert(node)
                && let Some(shadow) = self.shadow(node, |this| this.term(Term::new(node), float))
            {
                self.wrap(node, Wrapper::Narrowed(shadow));
            }
        }
    }

    /// Runs `lower` on steps of its own, for a shadow that is computed at the node `at`.
    fn shadow(
        &mut self,
        at: NodeId,
        lower: impl FnOnce(&mut Self) -> Lowered<Output>,
    ) -> Option<Shadow> {
        let Terms { body, site, .. } = self.terms;
        let own = Steps { widened: self.steps.widened, ..Steps::default() };
        let outer = std::mem::replace(&mut self.steps, own);
        // A term may also take its operands from the items of inner loops.
        let inner = body.ancestors(at).skip(1).take_while(|&node| node < site.node);
        let chains: Vec<_> =
            inner.filter_map(|node| body.consumed.get(&node)).chain([&site.chain]).collect();
        let terms = self.terms;
        let is_standard = |chain: &Chain| {
            chain.is_elementwise() && chain.inputs.iter().all(|input| terms.is_slice(input))
        };
        let maps = chains.iter().filter(|own| !is_standard(own)).flat_map(|own| &own.maps);
        for map in maps.filter(|own| at < own.end) {
            _ = self.watch(map.start, Wrapper::LazySpy(self.spy(map.start)), Float::F64);
        }
        for frame in chains.iter().flat_map(|chain| &chain.closures).map(|&at| &body.frames[at]) {
            // A closure's own node follows its frame.
            let closure = frame.nodes.end;
            if let Some(result) = frame.doubtful_result.filter(|_| closure < at) {
                _ = self.watch(result, Wrapper::Reached(self.spy(closure)), Float::F64);
            }
        }
        let output = lower(self).ok();
        let steps = std::mem::replace(&mut self.steps, outer).list;
        Some(Shadow { steps, output: output?, is_wide: true, is_pending: false })
    }

    /// Adds `wrapper`, unless `node` has it already.
    fn wrap(&mut self, node: NodeId, wrapper: Wrapper) {
        let key = |own: &Wrapper| (std::mem::discriminant(own), own.spy());
        if !self.shadows.wrappers.iter().any(|(at, own)| *at == node && key(own) == key(&wrapper)) {
            self.shadows.wrappers.push((node, wrapper));
        }
    }

    /// Whether `node` has a wider value than its written one.
    fn is_computed(&self, node: NodeId) -> bool {
        let (body, node) = (self.terms.body, self.terms.resolve(node));
        let own = &body[node];
        let may_widen = self.steps.widened.is_some() && node >= self.terms.site.first;
        if !may_widen || !self.terms.varies(node) || !own.ty.may_be_float() {
            return false;
        }
        match &own.kind {
            // On any but a 16-bit float, these are a trait's.
            Kind::Operation(Op::ToF32 | Op::ToF64, _, all) => {
                body[all[0]].ty.is_half() && self.is_computed(all[0])
            }
            &Kind::Convert(operand) => {
                (matches!(own.ty, Ty::Float(Float::F32 | Float::F64)) || own.ty.is_unwritten())
                    && self.is_computed(operand)
            }
            Kind::Operation(Op::Powi, ..) if self.terms.power(node).is_none() => false,
            Kind::Operation(_, Spelling::Path(None) | Spelling::Math, _) => false,
            Kind::Operation(op, ..) => op.widens(),
            Kind::Select(..) => !self.terms.lends_temporary(node),
            _ => false,
        }
    }

    /// The spy on the value of `node`.
    fn spy(&self, node: NodeId) -> Spy {
        Spy { reduction: self.reduction, node, target: Target::Value }
    }

    /// Puts `wrapper` around `node`, and reads its spy.
    fn watch(&mut self, node: NodeId, wrapper: Wrapper, float: Float) -> Lowered<StepId> {
        let spy = wrapper.spy().filter(|_| self.terms.body[node].expr.is_some()).ok_or(node)?;
        self.wrap(node, wrapper);
        Ok(self.steps.add(Step::Spy(spy, self.steps.real(float))))
    }

    /// Has the branches of `node` note their shadows, and their tests be decided by them.
    fn branches(&mut self, node: NodeId, float: Float) {
        let body = self.terms.body;
        let Kind::Select(_, arms) = &body[node].kind else { return };
        let is_test = |own: &NodeId| body[*own].parent == Some(node) && !arms.contains(own);
        body.code(node).filter(is_test).for_each(|test| self.condition(test));
        for &arm in arms {
            // The block after `if` is no expression, and around any other, a lint sees idle braces.
            let value = match body[arm].kind {
                Kind::Block(value) if body[arm].expr.is_none() || body[value].expr.is_some() => {
                    value
                }
                _ => arm,
            };
            if self.is_computed(arm)
                && let Some(shadow) = self.shadow(node, |this| this.term(Term::new(arm), float))
            {
                self.shadows.wrappers.push((value, Wrapper::Branch(self.spy(node), shadow)));
            }
        }
        // What a closure returns meets in no expression.
        let ends = if body[node].expr.is_some() { &[node] } else { &arms[..] };
        ends.iter().for_each(|&end| self.wrap(end, Wrapper::BranchesSpy(self.spy(node))));
    }

    fn condition(&mut self, node: NodeId) {
        let (body, node) = (self.terms.body, self.terms.resolve(node));
        let Kind::Operation(op, _, operands) = &body[node].kind else { return };
        if op.is_logic() || operands.iter().any(|&own| *body[own].ty.bare() == Ty::Bool) {
            return operands.iter().for_each(|&operand| self.condition(operand));
        }
        let float = float_of(&body.common_type(operands.iter().copied()));
        if op.is_test()
            && operands.iter().any(|&operand| self.is_computed(operand))
            && let Some(shadow) = self.shadow(node, |this| {
                Ok(Output { value: this.operation(node, *op, float)?, factors: None })
            })
        {
            self.wrap(node, Wrapper::Decided(shadow));
        }
    }
}

impl<'a> Lower<'a> for Shadower<'a> {
    fn terms(&self) -> &'a Terms<'a> {
        self.terms
    }

    fn steps(&mut self) -> &mut Steps {
        &mut self.steps
    }

    fn operand(&mut self, node: NodeId, operand: NodeId, float: Float) -> Lowered<StepId> {
        let body = self.terms.body;
        let Kind::Operation(op, ..) = body[node].kind else { return Err(node) };
        let is_receiver = body[node].kind.receiver() == Some(operand);
        // Even a computed receiver has a spy, which sees nothing if the method is a trait's.
        let spy = Spy { target: Target::Receiver, ..self.spy(node) };
        match is_receiver.then(|| self.watch(node, Wrapper::Spy(spy), float)) {
            _ if self.is_computed(operand) => self.number(operand, float),
            Some(receiver) => receiver,
            None if op.is_comparison() => {
                self.watch(operand, Wrapper::PlaceSpy(self.spy(operand)), float)
            }
            None => self.number(operand, float),
        }
    }

    fn number(&mut self, operand: NodeId, float: Float) -> Lowered<StepId> {
        let (body, node) = (self.terms.body, self.terms.resolve(operand));
        if !self.is_computed(node) {
            return self.watch(operand, Wrapper::Spy(self.spy(operand)), float);
        }
        let is_new = self.lowered.insert(node);
        let (kind, first) = (&body[node].kind, body[node].kind.operands()[0]);
        let lower = |this: &mut Self| match *kind {
            Kind::Operation(Op::ToF32 | Op::ToF64, ..) | Kind::Convert(_) => {
                let [from, to] = [first, node].map(|own| float_of(&body[own].ty));
                this.conversion(first, from, to)
            }
            Kind::Operation(op, ..) => this.operation(node, op, float),
            _ => Err(node),
        };
        match kind {
            Kind::Select(..) => {
                if is_new {
                    self.branches(node, float);
                }
                Ok(self.steps.add(Step::Spy(self.spy(node), self.steps.real(float))))
            }
            // Only the value itself knows the type that it is rounded to.
            Kind::Convert(_) if body[node].ty.is_unwritten() => {
                let from = float_of(&body[first].ty);
                let lower = |this: &mut Self| {
                    Ok(Output { value: this.number(first, from)?, factors: None })
                };
                let shadow = self.shadow(node, lower).ok_or(node)?;
                self.wrap(node, Wrapper::Narrowed(shadow));
                self.watch(node, Wrapper::Spy(self.spy(node)), float)
            }
            // The operand may be no float, and then this counts as a call.
            Kind::Operation(_, Spelling::Method, _) | Kind::Convert(_)
                if body[first].ty.is_open() && !self.terms.has_factors(node) =>
            {
                if is_new {
                    let lower = |this: &mut Self| Ok(Output { value: lower(this)?, factors: None });
                    let shadow = self.shadow(node, lower).ok_or(node)?;
                    self.shadows.wrappers.push((node, Wrapper::Branch(self.spy(node), shadow)));
                }
                self.watch(node, Wrapper::BranchesSpy(self.spy(node)), float)
            }
            _ => lower(self),
        }
    }
}
