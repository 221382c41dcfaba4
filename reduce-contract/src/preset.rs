//! Named orders, each written in the keys of the language.

/// The key `preset`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    Default,
    Torch2_11Sum,
    Torch2_11Norm,
    Torch2_16,
    Numpy1_26,
    Numpy2_3,
    Ndarray0_17,
    Rust,
    Python3_12,
}

#[cfg(feature = "std")]
mod keys {
    use super::Preset;
    use crate::value::Word;
    use crate::{
        Contraction, Float, Fold, Init, Keys, Load, Order, Short, Summation, Tail, TailAt, Tree,
    };

    impl Preset {
        pub fn all() -> impl Iterator<Item = Self> {
            Self::SPELLINGS.iter().map(|&(_, preset)| preset)
        }

        pub fn name(self) -> &'static str {
            self.spelling().trim_matches('"')
        }

        /// The keys that the preset stands for on input of this type.
        pub fn keys(self, input: Float) -> Keys {
            let torch_lanes = Some(if input == Float::F64 { 4 } else { 8 });
            let groups_of_four = Some(Tail::FmaAfterGroups(4));
            let torch_sum = Keys {
                lanes: torch_lanes,
                tail_at: Some(TailAt::Before),
                unroll: Some(4),
                load: input.is_half().then_some(Load::PairSum),
                short: Some(Short::Scalar),
                cascade: Some(4),
                ..Keys::NONE
            };
            let numpy =
                Keys { lanes: Some(8), fold: Some(Fold::Pairwise), split: Some(128), ..Keys::NONE };
            let serial = Keys { lanes: Some(1), ..Keys::NONE };
            match self {
                Self::Default => {
                    let Order { lanes, fold, tail, chunk, merge, .. } =
                        Order::default_with(if input == Float::F64 { 32 } else { 64 });
                    let (lanes, fold, tail) = (Some(lanes), Some(fold), Some(tail));
                    Keys { lanes, fold, tail, chunk, merge: Some(merge), ..Keys::NONE }
                }
                Self::Torch2_11Sum => torch_sum,
                Self::Torch2_11Norm => match input {
                    Float::F16 => serial,
                    Float::Bf16 => Keys { lanes: Some(8), load: Some(Load::Pair), ..Keys::NONE },
                    _ => Keys { lanes: torch_lanes, tail: groups_of_four, ..Keys::NONE },
                },
                Self::Torch2_16 => Keys {
                    tail: if input.is_half() { None } else { groups_of_four },
                    contraction: Some(Contraction::Fma),
                    ..torch_sum
                },
                Self::Numpy1_26 => Keys { chunk: Some(8192), ..numpy },
                Self::Numpy2_3 => numpy,
                Self::Ndarray0_17 => {
                    let steps = [(0, 4), (1, 5), (0, 1), (2, 6), (0, 2), (3, 7), (0, 3)];
                    let fold = Fold::Tree(Tree::from_steps(&steps));
                    Keys { lanes: Some(8), fold: Some(fold), ..Keys::NONE }
                }
                Self::Rust => Keys { init: Some(Init::NegativeZero), ..serial },
                Self::Python3_12 => Keys { summation: Some(Summation::Compensated), ..serial },
            }
        }

        /// Whether the preset takes 16-bit input, which it then widens first.
        pub(crate) fn takes_half(self) -> bool {
            matches!(
                self,
                Self::Default | Self::Torch2_11Sum | Self::Torch2_11Norm | Self::Torch2_16
            )
        }
    }
}
