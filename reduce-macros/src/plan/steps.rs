//! A term as a list of operations on vectors. Widening and fusion are decided on the way here.

use std::collections::HashMap;

use reduce_contract::Float;

use super::terms::Terms;
use crate::ir::{Kind, NodeId, Op, Term};

pub type StepId = usize;

/// Each step yields a vector of `f32` or `f64`, or a mask for one.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The elements of an input.
    Element(usize),
    Capture(usize),
    /// What a spy saw, as this type.
    Spy(Spy, Float),
    /// The literal of this node, which has this type.
    Literal(NodeId, Float),
    Constant(u8, Float),
    Apply(Op, Vec<StepId>),
    Powi(StepId, i32),
    /// To this type, from the other.
    Cast(StepId, Float),
    CastMask(StepId, Float),
    Select([StepId; 3]),
}

/// Notes one value for one site. Sites may share a node, and want different things of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spy {
    /// The index of the site's first reduction.
    pub reduction: usize,
    pub node: NodeId,
    pub target: Target,
}

/// What a spy notes of its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    Value,
    /// The receiver, if the method is the library's or the float has 16 bits.
    Receiver,
    /// The same, but only if the method is the library's.
    Argument,
}

/// A term: its value, and its factors if it is a product.
#[derive(Clone, Copy)]
pub struct Output {
    pub value: StepId,
    pub factors: Option<[StepId; 2]>,
}

/// `Err` is the node that has no vector instructions.
pub type Lowered<T> = Result<T, NodeId>;

/// The steps so far.
#[derive(Default)]
pub struct Steps {
    pub list: Vec<Step>,
    /// The type that `widen = "input"` computes in.
    pub widened: Option<Float>,
    /// The step of each node, by the precisions of its written type and of its vectors.
    pub known: HashMap<(NodeId, Option<u32>, u32), StepId>,
}

impl Steps {
    pub fn add(&mut self, step: Step) -> StepId {
        self.list.push(step);
        self.list.len() - 1
    }

    /// The type that carries values written as `float`.
    pub fn real(&self, float: Float) -> Float {
        if self.widened == Some(Float::F64) { Float::F64 } else { float.widened() }
    }

    pub fn cast(&mut self, step: StepId, from: Float, to: Float) -> StepId {
        if from == to { step } else { self.add(Step::Cast(step, to)) }
    }
}

/// Lowers the arithmetic of a term. The vector route and the shadows of the general route differ
/// only in their leaves.
pub trait Lower<'a> {
    fn terms(&self) -> &'a Terms<'a>;
    fn steps(&mut self) -> &mut Steps;
    /// Lowers a number whose written type is `float`.
    fn number(&mut self, node: NodeId, float: Float) -> Lowered<StepId>;

    /// Lowers `operand` as a part of the operation `_node`.
    fn operand(&mut self, _node: NodeId, operand: NodeId, float: Float) -> Lowered<StepId> {
        self.number(operand, float)
    }

    /// Lowers `node` once however often it is used, as a `float` or a mask, for vectors of `real`.
    fn once(
        &mut self,
        (node, float, real): (NodeId, Option<Float>, Float),
        lower: impl FnOnce(&mut Self) -> Lowered<StepId>,
    ) -> Lowered<StepId> {
        let key = (node, float.map(Float::precision), real.precision());
        let known = self.steps().known.get(&key).copied();
        let step = known.map_or_else(|| lower(self), Ok)?;
        self.steps().known.insert(key, step);
        Ok(step)
    }

    /// Lowers the operands of the operation `node`, but for the power of a `powi`.
    fn operands(&mut self, node: NodeId, float: Float) -> Lowered<Vec<StepId>> {
        let Kind::Operation(op, _, operands) = &self.terms().body[node].kind else {
            return Err(node);
        };
        let operands = if *op == Op::Powi { &operands[..1] } else { operands };
        operands.iter().map(|&operand| self.operand(node, operand, float)).collect()
    }

    fn operation(&mut self, node: NodeId, op: Op, float: Float) -> Lowered<StepId> {
        let real = self.steps().real(float);
        self.once((node, Some(float), real), |this| {
            let operands = this.operands(node, float)?;
            let step = match op {
                Op::Powi => Step::Powi(operands[0], this.terms().power(node).ok_or(node)?),
                op => Step::Apply(op, operands),
            };
            Ok(this.steps().add(step))
        })
    }

    /// Lowers a conversion between floats, which rounds even in a widened term.
    fn conversion(&mut self, operand: NodeId, from: Float, to: Float) -> Lowered<StepId> {
        let value = self.number(operand, from)?;
        let (steps, to) = (self.steps(), to.widened());
        let rounded = steps.cast(value, steps.real(from), to);
        Ok(steps.cast(rounded, to, steps.real(to)))
    }

    /// Lowers `term`, without the sign of a `-=`.
    fn term(&mut self, term: Term, float: Float) -> Lowered<Output> {
        let mut value = self.number(term.node, float)?;
        if let Some(factor) = term.factor {
            let factors = vec![value, self.number(factor, float)?];
            value = self.steps().add(Step::Apply(Op::Mul, factors));
        }
        let factors = match self.steps().list[value] {
            Step::Apply(Op::Mul, ref factors) => Some([factors[0], factors[1]]),
            Step::Powi(base, 2) => Some([base; 2]),
            _ => None,
        };
        Ok(Output { value, factors: factors.filter(|_| self.terms().is_product(term)) })
    }
}
