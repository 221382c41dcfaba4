//! The closed list of operations on primitive numbers.

use reduce_contract::Float;

/// The platform's functions whose names other types have too.
pub const COMMON_NAMES: &str = "gamma log";

macro_rules! operations {
    ($($operator:ident)*; $($method:ident $name:literal $arity:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op {
            $($operator,)*
            $($method,)*
            /// `%`, `^` or a shift, which no vector term has.
            Other,
        }

        const METHODS: &[(Op, &str, usize)] = &[$((Op::$method, $name, $arity)),*];
    };
}

// The operators, and then each method with its name and its number of operands.
operations! {
    Add Sub Mul Div Neg Lt Le Gt Ge Eq Ne And Or Not;
    Abs "abs" 1,
    Sqrt "sqrt" 1,
    Exp "exp" 1,
    Ln "ln" 1,
    Min "min" 2,
    Max "max" 2,
    MulAdd "mul_add" 3,
    Powi "powi" 2,
    Clamp "clamp" 3,
    Recip "recip" 1,
    Floor "floor" 1,
    Ceil "ceil" 1,
    Trunc "trunc" 1,
    Round "round" 1,
    RoundTiesEven "round_ties_even" 1,
    Signum "signum" 1,
    Copysign "copysign" 2,
    ToDegrees "to_degrees" 1,
    ToRadians "to_radians" 1,
    IsNan "is_nan" 1,
    IsFinite "is_finite" 1,
    IsInfinite "is_infinite" 1,
    ToF32 "to_f32" 1,
    ToF64 "to_f64" 1,
}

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

    /// Whether the library replaces the method of `float`, which differs between platforms or from
    /// the vector instruction, or is missing without `std`.
    pub fn is_portable(self, float: Float) -> bool {
        use Op::{Exp, Ln, Max, Min, MulAdd, Powi, Sqrt};
        matches!(self, Min | Max)
            || (matches!(self, Exp | Ln | MulAdd | Powi | Sqrt) && !float.is_half())
    }
}
