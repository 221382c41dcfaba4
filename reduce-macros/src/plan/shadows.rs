//! Fusion and widening on the general route.
//!
//! The user's code runs as written. Spies note the operands that it reads, and a shadow computes
//! from those what the vector route would have.

use std::collections::BTreeSet;

use reduce_contract::Float;

use super::steps::{Lower, Lowered, Output, Step, StepId, Steps};
use super::terms::Terms;
use crate::ir::{Form, Kind, NodeId, Op, Spelling, Term, Ty};

#[derive(Clone)]
pub struct Shadow {
    pub steps: Vec<Step>,
    pub output: Output,
    /// Whether its value replaces the written one, and not only its factors count.
    pub is_wide: bool,
}

/// What happens to the value of a node.
#[derive(Clone)]
pub enum Wrapper {
    Spy,
    /// A spy on an operand that may not be moved.
    PlaceSpy,
    /// A spy on the receiver of this method, which must be the float's own.
    ReceiverSpy,
    /// A spy on a `map` that sees something only if the result is an iterator. An array's `map`
    /// has run to its end before the first term is taken, so its spies are out of date.
    LazySpy,
    /// The spy of this closure, which sees something only if no macro has returned from it.
    Reached(NodeId),
    /// A spy on an `if` or `match`.
    BranchesSpy,
    /// This value is a branch of that node.
    Branch(NodeId, Shadow),
    /// Plain Rust reads it, and gets its shadow rounded.
    Narrowed(Shadow),
    /// It is a test, which its shadow decides.
    Decided(Shadow),
}

#[derive(Default)]
pub struct Shadows {
    /// By the node of a term.
    pub terms: Vec<(NodeId, Shadow)>,
    /// In the order in which they apply.
    pub wrappers: Vec<(NodeId, Wrapper)>,
}

impl Shadows {
    /// The nodes that have a spy.
    pub fn spies(&self) -> BTreeSet<NodeId> {
        let spy = |(node, wrapper): &(NodeId, Wrapper)| match wrapper {
            Wrapper::Branch(..) | Wrapper::Narrowed(_) | Wrapper::Decided(_) => None,
            Wrapper::Reached(closure) => Some(*closure),
            _ => Some(*node),
        };
        self.wrappers.iter().filter_map(spy).collect()
    }
}

pub struct Shadower<'b, 'a> {
    terms: &'b Terms<'b, 'a>,
    /// Whether the vector route may run instead, which widens operands of unwritten types too.
    has_vector: bool,
    steps: Steps,
    shadows: Shadows,
}

impl<'b, 'a> Shadower<'b, 'a> {
    pub fn new(terms: &'b Terms<'b, 'a>, has_vector: bool) -> Self {
        Self { terms, has_vector, steps: Steps::default(), shadows: Shadows::default() }
    }

    /// Adds the shadow of `term`, if it needs one.
    pub fn add(&mut self, term: Term, float: Float, widened: Option<Float>, takes_factors: bool) {
        self.steps.widened = widened;
        let is_wide = widened.is_some()
            && term.nodes().any(|node| self.is_computed(self.terms.resolve(node)));
        let at = if let Form::End { .. } = self.terms.site.form {
            self.terms.site.node
        } else {
            term.node
        };
        let shadow = if is_wide {
            self.shadow(at, |this| this.term(term, float))
        } else if takes_factors && term.factor.is_none() && self.terms.factors(term).is_some() {
            // Each factor is exact in `f64`, whatever its type.
            let product = self.terms.resolve(term.node);
            self.shadow(at, |this| {
                let factors = this.operands(product, Float::F64)?;
                Ok(Output {
                    value: factors[0],
                    factors: Some([factors[0], factors[factors.len() - 1]]),
                })
            })
        } else {
            None
        };
        self.shadows.terms.extend(shadow.map(|shadow| (term.node, Shadow { is_wide, ..shadow })));
    }

    /// Ends the site. Where plain Rust reads a widened value, it gets that value rounded.
    pub fn finish(mut self, widened: Option<Float>) -> Shadows {
        let Terms { body, site, code, .. } = self.terms;
        self.steps.widened = widened;
        let is_own = |node: &&NodeId| {
            let closure = body.closure(body[**node].context);
            closure == body.closure(body[site.node].context)
                || closure.is_some_and(|own| site.chain.closures.contains(&own))
        };
        let mut read = Vec::new();
        for &node in code.iter().filter(is_own).filter(|_| widened.is_some()) {
            let is_call = match body[node].kind {
                Kind::Operation(op, ..) => {
                    !op.is_comparison() && !op.is_logic() && !self.is_computed(node)
                }
                ref kind => matches!(kind, Kind::Call(_)),
            };
            read.extend(body[node].kind.operands().into_iter().filter(|_| is_call));
            read.extend(body.uses([node]).filter_map(|(_, variable)| {
                body.forward(node, site.first).and(body.variables[variable].value)
            }));
        }
        while let Some(node) = read.pop() {
            let node = self.terms.resolve(node);
            if let Kind::Tuple(parts) = &body[node].kind {
                read.extend(parts);
            }
            if let Ty::Float(float) = body[node].ty
                && self.steps.real(float) != float
                && self.is_computed(node)
                && !self
                    .shadows
                    .wrappers
                    .iter()
                    .any(|own| matches!(own, (at, Wrapper::Narrowed(_)) if *at == node))
                && let Some(shadow) = self.shadow(node, |this| this.term(Term::new(node), float))
            {
                self.wrap(node, Wrapper::Narrowed(shadow));
            }
        }
        self.shadows
    }

    /// Runs `lower` on steps of its own, for a shadow that is computed at the node `at`.
    fn shadow(
        &mut self,
        at: NodeId,
        lower: impl FnOnce(&mut Self) -> Lowered<Output>,
    ) -> Option<Shadow> {
        let own = Steps { widened: self.steps.widened, ..Steps::default() };
        let outer = std::mem::replace(&mut self.steps, own);
        for &map in &self.terms.site.chain.doubtful_maps {
            _ = self.spy(map, Wrapper::LazySpy, Float::F64);
        }
        for frame in
            self.terms.site.chain.closures.iter().map(|&frame| &self.terms.body.frames[frame])
        {
            // A closure's own node follows its frame.
            let closure = frame.nodes.end;
            if let Some(result) = frame.doubtful_result.filter(|_| closure < at) {
                self.wrap(result, Wrapper::Reached(closure));
                self.steps.add(Step::Spy(closure, Float::F64));
            }
        }
        let output = lower(self).ok();
        let steps = std::mem::replace(&mut self.steps, outer).list;
        Some(Shadow { steps, output: output?, is_wide: true })
    }

    fn has(&self, node: NodeId, wrapper: &Wrapper) -> bool {
        let is_alike = |other| std::mem::discriminant(other) == std::mem::discriminant(wrapper);
        self.shadows.wrappers.iter().any(|(own, other)| *own == node && is_alike(other))
    }

    fn wrap(&mut self, node: NodeId, wrapper: Wrapper) {
        if !self.has(node, &wrapper) {
            self.shadows.wrappers.push((node, wrapper));
        }
    }

    /// Whether `node` has a wider value than its written one.
    fn is_computed(&self, node: NodeId) -> bool {
        let body = self.terms.body;
        let is_known = |node: NodeId| self.has_vector || body[node].ty.float().is_some();
        self.steps.widened.is_some()
            && node >= self.terms.site.first
            && self.terms.varies(node)
            && body[node].ty.may_be_float()
            && match &body[node].kind {
                Kind::Operation(Op::ToF32 | Op::ToF64, ..) | Kind::Convert(_) => {
                    let operand = body[node].kind.operands()[0];
                    matches!(body[node].ty, Ty::Float(Float::F32 | Float::F64) | Ty::Unknown)
                        && is_known(operand)
                        && self.is_computed(self.terms.resolve(operand))
                }
                Kind::Operation(Op::Powi, ..) if self.terms.power(node).is_none() => false,
                Kind::Operation(op, Spelling::Operator | Spelling::Path(Some(_)), _) => op.widens(),
                Kind::Operation(op, Spelling::Method, operands) => {
                    op.widens()
                        && (self.has_vector
                            || !matches!(body[operands[0]].ty.bare(), Ty::Named | Ty::Generic))
                }
                Kind::Select(..) => true,
                _ => false,
            }
    }

    fn spy(&mut self, node: NodeId, wrapper: Wrapper, float: Float) -> Lowered<StepId> {
        self.terms.body[node].expr.ok_or(node)?;
        self.wrap(node, wrapper);
        Ok(self.steps.add(Step::Spy(node, self.steps.real(float))))
    }

    /// Has the branches of `node` note their shadows, and their tests be decided by them.
    fn branches(&mut self, node: NodeId, float: Float) {
        let body = self.terms.body;
        let Kind::Select(condition, arms) = &body[node].kind else { return };
        condition.iter().for_each(|&condition| self.condition(condition));
        for &arm in arms
            .iter()
            .filter(|&&arm| self.is_computed(self.terms.resolve(arm)))
            .collect::<Vec<_>>()
        {
            let value = if let (Kind::Block(value), None) = (&body[arm].kind, body[arm].expr) {
                *value
            } else {
                arm
            };
            if let Some(shadow) = self.shadow(node, |this| this.term(Term::new(arm), float)) {
                self.wrap(value, Wrapper::Branch(node, shadow));
            }
        }
    }

    fn condition(&mut self, node: NodeId) {
        let (body, node) = (self.terms.body, self.terms.resolve(node));
        let Kind::Operation(op, _, operands) = &body[node].kind else { return };
        if op.is_logic() {
            return operands.iter().for_each(|&operand| self.condition(operand));
        }
        let known = operands.iter().find_map(|&operand| body[operand].ty.float());
        if op.is_test()
            && operands.iter().any(|&operand| self.is_computed(self.terms.resolve(operand)))
            && let Some(float) = known.or(self.has_vector.then_some(Float::F32))
            && let Some(shadow) = self.shadow(node, |this| {
                Ok(Output { value: this.operation(node, *op, float)?, factors: None })
            })
        {
            self.wrap(node, Wrapper::Decided(shadow));
        }
    }
}

impl<'b, 'a: 'b> Lower<'b, 'a> for Shadower<'b, 'a> {
    fn terms(&self) -> &'b Terms<'b, 'a> {
        self.terms
    }

    fn steps(&mut self) -> &mut Steps {
        &mut self.steps
    }

    fn operands(&mut self, node: NodeId, float: Float) -> Lowered<Vec<StepId>> {
        let body = self.terms.body;
        let Kind::Operation(op, spelling, operands) = &body[node].kind else { return Err(node) };
        let lower = |(at, &operand): (usize, &NodeId)| {
            let is_receiver = at == 0
                && *spelling == Spelling::Method
                && !body[operand].ty.float().is_some_and(Float::is_half);
            // Even a computed receiver has a spy, which sees nothing if the method is a trait's.
            let receiver = is_receiver.then(|| self.spy(node, Wrapper::ReceiverSpy, float));
            match receiver {
                _ if self.is_computed(self.terms.resolve(operand)) => self.number(operand, float),
                Some(receiver) => receiver,
                None if op.is_comparison() => self.spy(operand, Wrapper::PlaceSpy, float),
                None => self.number(operand, float),
            }
        };
        operands
            .iter()
            .enumerate()
            .take(if *op == Op::Powi { 1 } else { usize::MAX })
            .map(lower)
            .collect()
    }

    fn number(&mut self, operand: NodeId, float: Float) -> Lowered<StepId> {
        let (body, node) = (self.terms.body, self.terms.resolve(operand));
        match &body[node].kind {
            _ if !self.is_computed(node) => self.spy(operand, Wrapper::Spy, float),
            Kind::Select(..) => {
                if !self.has(node, &Wrapper::BranchesSpy) {
                    self.branches(node, float);
                }
                self.spy(node, Wrapper::BranchesSpy, float)
            }
            Kind::Operation(Op::ToF32 | Op::ToF64, ..) | Kind::Convert(_) => {
                let inner = body[node].kind.operands()[0];
                self.conversion(
                    inner,
                    body[inner].ty.float().unwrap_or(float),
                    body[node].ty.float().unwrap_or(float),
                )
            }
            &Kind::Operation(op, ..) => self.operation(node, op, float),
            _ => Err(node),
        }
    }
}
