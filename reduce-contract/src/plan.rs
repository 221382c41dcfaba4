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

impl Float {
    /// The number of significant bits, the hidden one included.
    #[doc(hidden)]
    pub const fn precision(self) -> u32 {
        match self {
            Self::F16 => 11,
            Self::Bf16 => 8,
            Self::F32 => f32::MANTISSA_DIGITS,
            Self::F64 => f64::MANTISSA_DIGITS,
        }
    }

    /// The exponent of the largest finite value.
    #[doc(hidden)]
    pub const fn max_exponent(self) -> i32 {
        match self {
            Self::F16 => 15,
            Self::Bf16 | Self::F32 => f32::MAX_EXP - 1,
            Self::F64 => f64::MAX_EXP - 1,
        }
    }

    /// Whether the type is 16 bits wide.
    #[doc(hidden)]
    pub const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16)
    }

    /// The narrowest type that can hold a running sum of this one.
    #[doc(hidden)]
    pub const fn widened(self) -> Self {
        if self.is_half() { Self::F32 } else { self }
    }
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

impl Reduction {
    /// The sum of the elements of a slice of `float`.
    pub const fn sum(float: Float) -> Self {
        Self {
            operation: Operation::Sum,
            element: Some(float),
            term: float,
            product: false,
            half_arithmetic: false,
            platform_function: None,
        }
    }

    /// The sum of the products of two slices of `float`, or of the squares of one.
    pub const fn dot(float: Float) -> Self {
        Self { product: true, half_arithmetic: float.is_half(), ..Self::sum(float) }
    }

    /// The type that selects the keys of a preset.
    #[cfg(feature = "std")]
    pub(crate) fn input(&self) -> Float {
        self.element.unwrap_or(self.term)
    }
}

/// A contract applied to one [`Reduction`]: presets expanded, defaults filled in, no conflicts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    /// How terms are combined.
    pub operation: Operation,
    /// The tree. An exact sum has the default order, which cannot affect it.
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

impl Plan {
    /// Whether the order can affect the result. It cannot for an exact sum, `min` or `max`.
    pub const fn has_order(&self) -> bool {
        matches!(self.operation, Operation::Sum | Operation::Product)
            && !matches!(self.summation, Summation::Exact)
    }

    /// The type that a term is computed in.
    pub const fn term(&self) -> Float {
        if matches!(self.widen, Widen::Input) { self.acc } else { self.result }
    }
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
