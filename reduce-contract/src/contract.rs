//! The keys of a contract as they were stated, and their text form.

use core::fmt;

use crate::value::Value;
use crate::{
    Contraction, Float, Fold, Load, Merge, Nan, Preset, Short, Spare, Summation, Tail, TailAt,
    Widen,
};

/// The numerical meaning of a reduction: the keys of a `#[reduction(...)]` attribute.
///
/// It prints as the text inside the attribute and, with the `std` feature, parses from it. Two
/// contracts are equal if they state the same keys, so a preset differs from its expansion.
///
/// ```
/// # use reduce_contract::Contract;
/// let contract: Contract = r#"acc = f64, lanes = 8"#.parse()?;
/// assert_eq!(contract.to_string(), "lanes = 8, acc = f64");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, PartialEq)]
pub struct Contract {
    pub(crate) keys: Keys,
}

impl Contract {
    /// The contract with these keys, for generated code, which has them from a checked contract.
    #[doc(hidden)]
    pub const fn from_keys(keys: Keys) -> Self {
        Self { keys }
    }

    #[doc(hidden)]
    pub const fn keys(&self) -> &Keys {
        &self.keys
    }
}

/// The contract of a bare `#[reduction]`.
impl Default for Contract {
    fn default() -> Self {
        Self { keys: Keys::NONE }
    }
}

impl fmt::Display for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.keys.fmt(f)
    }
}

impl fmt::Debug for Contract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Contract({self})")
    }
}

/// Lists each key once, with its type, in the order in which keys print.
macro_rules! keys {
    ($($key:ident: $type:ty,)*) => {
        /// One field per key: `None` where the key is not stated.
        #[doc(hidden)]
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Keys {
            $(pub $key: Option<$type>,)*
        }

        impl Keys {
            pub const NONE: Self = Self { $($key: None,)* };

            #[cfg(feature = "std")]
            pub(crate) const NAMES: &[&str] = &[$(stringify!($key),)*];

            pub(crate) fn stated(&self) -> impl Iterator<Item = (&'static str, &dyn Value)> {
                [$((stringify!($key), self.$key.as_ref().map(|value| value as &dyn Value)),)*]
                    .into_iter()
                    .filter_map(|(key, value)| Some((key, value?)))
            }

            /// Reads `text` into `key`, or returns `None` if there is no such key.
            #[cfg(feature = "std")]
            pub(crate) fn set(&mut self, key: &str, text: &str) -> Option<Result<(), String>> {
                use crate::parse::Parse;
                Some(match key {
                    $(stringify!($key) => Parse::parse(text).map(|v| self.$key = Some(v)),)*
                    _ => return None,
                })
            }

            /// These keys, with those of `base` where none is stated.
            #[cfg(feature = "std")]
            pub(crate) fn or(&self, base: &Self) -> Self {
                Self { $($key: self.$key.or(base.$key),)* }
            }
        }
    };
}

keys! {
    mode: Mode,
    reassociate: bool,
    preset: Preset,
    lanes: usize,
    fold: Fold,
    tail: Tail,
    tail_at: TailAt,
    unroll: usize,
    combine: Fold,
    spare: Spare,
    load: Load,
    short: Short,
    cascade: usize,
    split: u64,
    chunk: u64,
    merge: Merge,
    acc: Float,
    widen: Widen,
    contraction: Contraction,
    summation: Summation,
    init: Init,
    nan: Nan,
    max_error: f64,
    max_len: u64,
}

impl Keys {
    /// The most running sums in one block: `lanes * unroll`.
    pub const MAX_WIDTH: usize = 256;
    pub const MAX_CASCADE: usize = 8;

    /// The number of keys that are stated.
    pub fn count(&self) -> usize {
        self.stated().count()
    }
}

impl fmt::Display for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, (key, value)) in self.stated().enumerate() {
            write!(f, "{}{key} = ", if index == 0 { "" } else { ", " })?;
            value.write(f)?;
        }
        Ok(())
    }
}

/// The key `mode`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    BitExact,
    Relaxed,
}

/// The key `init`. It is no float, because `0.0 == -0.0`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Init {
    PositiveZero,
    NegativeZero,
}
