//! The closed list of operations on primitive numbers.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Abs,
    Sqrt,
    Exp,
    Ln,
    Min,
    Max,
    MulAdd,
    /// Its second operand is the power.
    Powi,
    Clamp,
    Recip,
    Floor,
    Ceil,
    Trunc,
    Round,
    RoundTiesEven,
    Signum,
    Copysign,
    ToDegrees,
    ToRadians,
    IsNan,
    IsFinite,
    IsInfinite,
    ToF32,
    ToF64,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Or,
    Not,
    /// `%`, `^` or a shift, which no vector term has.
    Other,
}

/// Each method, with its number of operands.
const METHODS: &[(Op, &str, usize)] = &[
    (Op::Abs, "abs", 1),
    (Op::Sqrt, "sqrt", 1),
    (Op::Exp, "exp", 1),
    (Op::Ln, "ln", 1),
    (Op::Min, "min", 2),
    (Op::Max, "max", 2),
    (Op::MulAdd, "mul_add", 3),
    (Op::Powi, "powi", 2),
    (Op::Clamp, "clamp", 3),
    (Op::Recip, "recip", 1),
    (Op::Floor, "floor", 1),
    (Op::Ceil, "ceil", 1),
    (Op::Trunc, "trunc", 1),
    (Op::Round, "round", 1),
    (Op::RoundTiesEven, "round_ties_even", 1),
    (Op::Signum, "signum", 1),
    (Op::Copysign, "copysign", 2),
    (Op::ToDegrees, "to_degrees", 1),
    (Op::ToRadians, "to_radians", 1),
    (Op::IsNan, "is_nan", 1),
    (Op::IsFinite, "is_finite", 1),
    (Op::IsInfinite, "is_infinite", 1),
    (Op::ToF32, "to_f32", 1),
    (Op::ToF64, "to_f64", 1),
];

impl Op {
    /// The method of this name.
    pub fn method(name: &str) -> Option<Self> {
        METHODS.iter().find(|method| method.1 == name).map(|method| method.0)
    }

    /// The number of a method's operands, with its receiver.
    pub fn arity(self) -> usize {
        METHODS.iter().find(|method| method.0 == self).map_or(1, |method| method.2)
    }

    /// The name of its method, or of its function in `Vector` or `Mask`.
    pub fn name(self) -> String {
        let method = METHODS.iter().find(|method| method.0 == self);
        method.map_or_else(|| format!("{self:?}").to_lowercase(), |method| method.1.to_owned())
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Lt | Self::Le | Self::Gt | Self::Ge | Self::Eq | Self::Ne)
    }

    /// Whether it asks a question of floats.
    pub fn is_test(self) -> bool {
        self.is_comparison() || matches!(self, Self::IsNan | Self::IsFinite | Self::IsInfinite)
    }

    pub fn is_logic(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Not)
    }

    /// Whether `widen = "input"` computes it in the wider type. The others round their operands
    /// first, as any call does.
    pub fn widens(self) -> bool {
        self.rounds() || matches!(self, Self::Neg | Self::Abs | Self::Min | Self::Max)
    }

    /// Whether it is 16-bit arithmetic if its operands have 16 bits.
    pub fn rounds(self) -> bool {
        use Op::{Add, Div, Exp, Ln, Mul, MulAdd, Powi, Sqrt, Sub};
        matches!(self, Add | Sub | Mul | Div | Sqrt | Exp | Ln | MulAdd | Powi)
    }

    /// Whether the float's own method differs between platforms, or is missing without `std`.
    pub fn has_portable_version(self) -> bool {
        use Op::{Exp, Ln, Max, Min, MulAdd, Powi, Sqrt};
        matches!(self, Exp | Ln | Min | Max | MulAdd | Powi | Sqrt)
    }
}
