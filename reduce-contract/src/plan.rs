//! What a contract means for one reduction.

use crate::Order;

/// A floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    /// `half::f16`
    F16,
    /// `half::bf16`
    Bf16,
    /// `f32`
    F32,
    /// `f64`
    F64,
}

/// How a reduction combines two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// `.sum()`
    Sum,
    /// `.product()`
    Product,
    /// A fold with `min`.
    Min,
    /// A fold with `max`.
    Max,
}

/// What a contract must know of a reduction to decide its bits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reduction {
    /// How terms are combined.
    pub operation: Operation,
    /// The element type of the first input, if that is a float.
    pub element: Option<Float>,
    /// The term's type as written, which is also the type of the result.
    pub term: Float,
    /// Whether the term's outermost operation is a multiplication.
    pub product: bool,
    /// Whether the term does arithmetic on 16-bit values without converting them.
    pub half_arithmetic: bool,
    /// A function in the term whose bits the platform decides, such as `sin`.
    pub platform_function: Option<&'static str>,
}

/// A contract applied to one [`Reduction`]: presets expanded, defaults filled in, no conflicts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    /// How terms are combined.
    pub operation: Operation,
    /// The tree. A reduction that needs none has the default order, which cannot affect it.
    pub order: Order,
    /// Whether the main loop fuses.
    pub contraction: Contraction,
    /// Whether additions round.
    pub summation: Summation,
    /// Where values become `acc`.
    pub widen: Widen,
    /// The type of the running values within a block: `F32` or `F64`.
    pub block: Float,
    /// The type of the running values above a block: `F32` or `F64`.
    pub acc: Float,
    /// The type that the result is rounded to.
    pub result: Float,
    /// Whether running sums start at -0.
    pub negative_init: bool,
    /// What `min` and `max` do with NaN.
    pub nan: Nan,
    /// The longest input allowed.
    pub max_len: Option<u64>,
}

/// The key `contraction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contraction {
    /// A product is rounded before it is added.
    None,
    /// A product is fused into its addition.
    Fma,
    /// Each backend does what is faster.
    Any,
}

/// The key `summation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summation {
    /// Each addition rounds.
    Plain,
    /// Each addition's error is carried through the same tree.
    Compensated,
    /// The true sum, rounded once.
    Exact,
}

/// The key `widen`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widen {
    /// After the term is computed as written.
    Term,
    /// Before the term is computed.
    Input,
    /// After each block has been summed in the term's type.
    Block,
}

/// The key `nan`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nan {
    /// NaN is passed over.
    Skip,
    /// Any NaN makes the result NaN.
    Propagate,
}
