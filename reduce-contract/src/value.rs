//! How the value of each key is spelled.

use core::fmt;

use crate::{
    Contraction, Float, Fold, Init, Load, Merge, Mode, Nan, Preset, Short, Spare, Summation, Tail,
    TailAt, Tree, Widen,
};

/// The value of a key.
pub(crate) trait Value {
    /// Writes the value as it stands in an attribute.
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    /// The value as a constant expression, given a path to the root of this crate.
    #[cfg(feature = "std")]
    fn to_rust(&self, path: &str) -> String;
}

/// An enum whose variants each have one spelling.
pub(crate) trait Word: Copy + PartialEq + 'static {
    const SPELLINGS: &[(&str, Self)];

    fn spelling(self) -> &'static str {
        Self::SPELLINGS.iter().find(|(_, word)| *word == self).map_or("", |(text, _)| text)
    }
}

macro_rules! words {
    ($($type:ident { $($variant:ident = $text:literal),* $(,)? })*) => {$(
        impl Word for $type {
            const SPELLINGS: &[(&str, Self)] = &[$((stringify!($text), Self::$variant)),*];
        }
        words!(@value $type);
    )*};
    (@value $type:ident) => {
        impl Value for $type {
            fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.spelling())
            }

            #[cfg(feature = "std")]
            fn to_rust(&self, path: &str) -> String {
                format!("{path}::{}::{self:?}", stringify!($type))
            }
        }
    };
}

words! {
    Mode { BitExact = "bit_exact", Relaxed = "relaxed" }
    Preset {
        Default = "default",
        Torch2_11Sum = "torch-2.11/sum",
        Torch2_11Norm = "torch-2.11/norm",
        Torch2_16 = "torch-2.16",
        Numpy1_26 = "numpy-1.26",
        Numpy2_3 = "numpy-2.3",
        Ndarray0_17 = "ndarray-0.17",
        Rust = "rust",
        Python3_12 = "python-3.12",
    }
    TailAt { After = "after", Before = "before" }
    Spare { Serial = "serial", Fma = "fma", Tail = "tail" }
    Load { Single = "single", Pair = "pair", PairSum = "pair_sum" }
    Short { Tail = "tail", Scalar = "scalar" }
    Merge { Left = "left", Pairwise = "pairwise" }
    Widen { Term = "term", Input = "input", Block = "block" }
    Contraction { None = "none", Fma = "fma", Any = "any" }
    Summation { Plain = "plain", Compensated = "compensated", Exact = "exact" }
    Nan { Skip = "skip", Propagate = "propagate" }
}

// These two are written without quotes.
impl Word for Float {
    const SPELLINGS: &[(&str, Self)] =
        &[("f32", Self::F32), ("f64", Self::F64), ("f16", Self::F16), ("bf16", Self::Bf16)];
}
words!(@value Float);

impl Word for Init {
    const SPELLINGS: &[(&str, Self)] = &[("0.0", Self::PositiveZero), ("-0.0", Self::NegativeZero)];
}
words!(@value Init);

macro_rules! literals {
    ($($type:ty),*) => {$(
        impl Value for $type {
            fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{self:?}")
            }

            #[cfg(feature = "std")]
            fn to_rust(&self, _: &str) -> String {
                format!("{self:?}")
            }
        }
    )*};
}

literals!(bool, usize, u64, f64);

impl Value for Fold {
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Left => f.write_str("\"left\""),
            Self::Pairwise => f.write_str("\"pairwise\""),
            Self::Halves => f.write_str("\"halves\""),
            Self::Tree(tree) => write!(f, "\"{tree}\""),
        }
    }

    #[cfg(feature = "std")]
    fn to_rust(&self, path: &str) -> String {
        match self {
            Self::Tree(tree) => {
                format!("{path}::Fold::Tree({path}::Tree::from_steps(&{:?}))", tree.steps())
            }
            _ => format!("{path}::Fold::{self:?}"),
        }
    }
}

impl Value for Tail {
    fn write(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Serial => f.write_str("\"serial\""),
            Self::Fma => f.write_str("\"fma\""),
            Self::FmaAfterGroups(group) => write!(f, "\"fma({group})\""),
            Self::Lanes => f.write_str("\"lanes\""),
        }
    }

    #[cfg(feature = "std")]
    fn to_rust(&self, path: &str) -> String {
        format!("{path}::Tail::{self:?}")
    }
}

impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.spelling())
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let root = self.steps().last().map_or(0, |&(root, _)| root);
        Subtree { steps: self.steps(), value: root }.fmt(f)
    }
}

/// What `value` holds after `steps`.
#[derive(Clone, Copy)]
struct Subtree<'a> {
    steps: &'a [(u8, u8)],
    value: u8,
}

impl Subtree<'_> {
    fn operands(self) -> Option<(Self, Self)> {
        let last = self.steps.iter().rposition(|&(target, _)| target == self.value)?;
        let (steps, (left, right)) = (&self.steps[..last], self.steps[last]);
        Some((Self { steps, value: left }, Self { steps, value: right }))
    }

    fn leaves(self) -> usize {
        self.operands().map_or(1, |(left, right)| left.leaves() + right.leaves())
    }
}

impl fmt::Display for Subtree<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((left, right)) = self.operands() else { return write!(f, "{}", self.value) };
        let (left_leaves, right_leaves) = (left.leaves(), right.leaves());
        // A left operand needs no parentheses, but a tree reads better with them unless that
        // operand is the running total of a chain.
        if left_leaves == 1 || left_leaves > right_leaves {
            write!(f, "{left}+")?;
        } else {
            write!(f, "({left})+")?;
        }
        if right_leaves == 1 { write!(f, "{right}") } else { write!(f, "({right})") }
    }
}
