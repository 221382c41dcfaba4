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
    /// What a spy saw of this node, as this type.
    Spy(NodeId, Float),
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

/// A term: its value, and its factors if it is a product.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// The step of each node, by its written type and the type that carries it.
    pub known: HashMap<(NodeId, [u32; 2]), StepId>,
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
pub trait Lower<'b, 'a: 'b> {
    fn terms(&self) -> &'b Terms<'b, 'a>;
    fn steps(&mut self) -> &mut Steps;
    /// Lowers an operand whose written type is `float`.
    fn number(&mut self, node: NodeId, float: Float) -> Lowered<StepId>;

    /// Lowers the operands of the operation `node`.
    fn operands(&mut self, node: NodeId, float: Float) -> Lowered<Vec<StepId>> {
        let kind = &self.terms().body[node].kind;
        let count = if let Kind::Operation(Op::Powi, ..) = kind { 1 } else { usize::MAX };
        kind.operands().into_iter().take(count).map(|operand| self.number(operand, float)).collect()
    }

    /// Lowers the operation `node`, once however often it is used.
    fn operation(&mut self, node: NodeId, op: Op, float: Float) -> Lowered<StepId> {
        let key = (node, [float, self.steps().real(float)].map(Float::precision));
        if let Some(&step) = self.steps().known.get(&key) {
            return Ok(step);
        }
        let operands = self.operands(node, float)?;
        let step = match op {
            Op::Powi => Step::Powi(operands[0], self.terms().power(node).ok_or(node)?),
            op => Step::Apply(op, operands),
        };
        let step = self.steps().add(step);
        self.steps().known.insert(key, step);
        Ok(step)
    }

    /// Lowers the conversion of `operand` from one float to another. It rounds even in a widened term.
    fn conversion(&mut self, operand: NodeId, from: Float, to: Float) -> Lowered<StepId> {
        let value = self.number(operand, from)?;
        let (steps, to) = (self.steps(), to.widened());
        let rounded = steps.cast(value, steps.real(from), to);
        Ok(steps.cast(rounded, to, steps.real(to)))
    }

    /// Lowers `term`, without the sign of a `-=`.
    fn term(&mut self, term: Term, float: Float) -> Lowered<Output> {
        if let Some(factor) = term.factor {
            let factors = [self.number(term.node, float)?, self.number(factor, float)?];
            return Ok(Output {
                value: self.steps().add(Step::Apply(Op::Mul, factors.into())),
                factors: Some(factors),
            });
        }
        let (value, is_product) =
            (self.number(term.node, float)?, self.terms().factors(term).is_some());
        let factors = match self.steps().list[value] {
            Step::Apply(Op::Mul, ref factors) if is_product => Some([factors[0], factors[1]]),
            Step::Powi(base, 2) if is_product => Some([base; 2]),
            _ => None,
        };
        Ok(Output { value, factors })
    }
}
