//! A contract applied to one of the reductions that the command knows.

use std::fmt;
use std::sync::LazyLock;

use reduce_contract::{Contract, Float, Plan, Reduction};

use crate::{Error, Input, Number};

/// What is reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// The sum of `x`
    Sum,
    /// The sum of `x * x`
    Squares,
    /// The sum of `x * y`
    Dot,
    /// The square root of the sum of `x * x`
    Norm,
}

impl Kind {
    /// Whether no term can be negative, so that none can cancel another.
    pub(crate) fn squares(self) -> bool {
        matches!(self, Self::Squares | Self::Norm)
    }

    /// `len` zero terms, each of which becomes `x[i]` or its square when that is set.
    pub(crate) fn zeros(self, float: Float, len: usize) -> Input {
        Input { float, x: vec![0.0; len], y: (self == Self::Dot).then(|| vec![1.0; len]) }
    }

    fn factors(self, input: &Input) -> Option<&[f64]> {
        if self.squares() { Some(&input.x) } else { input.y.as_deref() }
    }

    /// The true sum of the terms less `value`, rounded once. No product is rounded.
    pub(crate) fn exact_sum_less(self, input: &Input, value: f64) -> f64 {
        static EXACT: LazyLock<Plan> = LazyLock::new(|| {
            let contract: Contract = r#"summation = "exact", contraction = "fma""#.parse().unwrap();
            contract.plan(&Reduction::dot(Float::F64)).unwrap()
        });
        let factors = self.factors(input).map(|factors| [factors, &[1.0]].concat());
        EXACT.evaluate(&[&*input.x, &[-value]].concat(), factors.as_deref())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sum => "sum",
            Self::Squares => "sum of squares",
            Self::Dot => "dot product",
            Self::Norm => "norm",
        })
    }
}

/// The result that `contract` prescribes for `input`.
///
/// # Errors
///
/// If the contract does not apply to the input, or `y` does not suit `kind` and `x`.
pub fn evaluate(contract: &Contract, kind: Kind, input: &Input) -> Result<Number, Error> {
    let kernel = Kernel::new(contract, kind, input.float)?;
    kernel.check_input(input)?;
    Ok(kernel.run(input))
}

/// A function from inputs to results, run by the evaluator.
#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub contract: Contract,
    pub plan: Plan,
    pub kind: Kind,
    pub float: Float,
}

impl Kernel {
    pub fn new(contract: &Contract, kind: Kind, float: Float) -> Result<Self, Error> {
        let reduction = match kind {
            Kind::Sum => Reduction::sum(float),
            Kind::Squares | Kind::Dot => Reduction::dot(float),
            // The root of a 16-bit norm is taken before it is narrowed.
            Kind::Norm => Reduction { term: float.widened(), ..Reduction::dot(float) },
        };
        let plan = contract.plan(&reduction).map_err(|conflicts| {
            Error::invalid(conflicts.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
        })?;
        Ok(Self { contract: *contract, plan, kind, float })
    }

    pub fn check_len(&self, len: usize) -> Result<(), Error> {
        match self.plan.max_len {
            Some(max_len) if len as u64 > max_len => Err(Error::invalid(format!(
                "the length {len} is above the contract's `max_len = {max_len}`"
            ))),
            _ => Ok(()),
        }
    }

    pub fn check_input(&self, input: &Input) -> Result<(), Error> {
        let (kind, len) = (self.kind, input.len());
        let message = match &input.y {
            None if kind == Kind::Dot => "a dot product needs a second array, y".to_owned(),
            Some(_) if kind != Kind::Dot => format!("a {kind} takes one array, not two"),
            Some(y) if y.len() != len => format!("x has {len} elements and y has {}", y.len()),
            _ => return self.check_len(len),
        };
        Err(Error::invalid(message))
    }

    /// The number of elements in one load for each accumulator.
    pub fn round(&self) -> usize {
        self.plan.order.load_width() * self.plan.order.unroll
    }

    /// The sum of the terms in the accumulator's type.
    pub fn accumulate(&self, input: &Input) -> f64 {
        self.plan.accumulate(&input.x, self.kind.factors(input))
    }

    pub fn run(&self, input: &Input) -> Number {
        let sum = self.plan.evaluate(&input.x, self.kind.factors(input));
        let value = if self.kind == Kind::Norm { self.plan.result.round(sum.sqrt()) } else { sum };
        Number { float: self.float, value: self.float.round(value) }
    }

    /// Whether the contract leaves its bits to the backend.
    pub fn has_permission(&self) -> bool {
        let may_fuse = self.plan.contraction == reduce_contract::Contraction::Any;
        let may_reorder = self.contract.keys().reassociate == Some(true) && self.plan.has_order();
        may_reorder || may_fuse && self.kind != Kind::Sum
    }
}
