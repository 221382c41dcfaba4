//! The methods and traits that the three types share.

/// Implements them for `$name<T>`, which wraps a `State`. Its `add` takes the parts of an `$item`,
/// and `Debug` shows its `$shown` results.
macro_rules! common {
    ($name:ident, |$pattern:pat_param| add($($part:ident),*): $item:ty,
     debug: $($shown:ident($($ddof:literal)?)),*) => {
        impl<T: ExactElement> $name<T> {
            /// The state of no values.
            #[must_use]
            pub const fn new() -> Self {
                Self(State::EMPTY)
            }

            /// How many were added and not removed, infinities and NaN among them.
            #[must_use]
            pub const fn count(&self) -> u64 {
                self.0.count
            }

            /// Adds all that `other` holds. Any order and grouping of merges gives the same state.
            ///
            /// # Panics
            ///
            /// If together they hold 2^64 values, or a sum that needs as many. Nothing changes then.
            #[track_caller]
            pub fn merge(&mut self, other: &Self) {
                self.0.merge(&other.0);
            }

            /// The state, in a versioned format that is the same on every platform. Equal states
            /// have equal bytes.
            #[cfg(feature = "std")]
            #[must_use]
            pub fn to_bytes(&self) -> Vec<u8> {
                self.0.to_bytes()
            }

            /// The state that [`to_bytes`](Self::to_bytes) wrote.
            ///
            /// # Errors
            ///
            /// If `bytes` are cut short, damaged, of another type or of a later format.
            #[cfg(feature = "std")]
            pub fn from_bytes(bytes: &[u8]) -> Result<Self, $crate::FromBytesError> {
                State::from_bytes(bytes).map(Self)
            }
        }

        impl<T: ExactElement> Default for $name<T> {
            fn default() -> Self {
                Self::new()
            }
        }

        /// Equal counts and equal exact sums. A NaN equals a NaN.
        impl<T: ExactElement> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<T: ExactElement> Eq for $name<T> {}

        impl<T: ExactElement> core::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_struct(stringify!($name))
                    .field("count", &self.count())
                    $(.field(stringify!($shown), &self.$shown($($ddof)?)))*
                    .finish_non_exhaustive()
            }
        }

        impl<T: ExactElement> Extend<$item> for $name<T> {
            fn extend<I: IntoIterator<Item = $item>>(&mut self, items: I) {
                items.into_iter().for_each(|$pattern| self.add($($part),*));
            }
        }

        impl<'a, T: ExactElement> Extend<&'a $item> for $name<T> {
            fn extend<I: IntoIterator<Item = &'a $item>>(&mut self, items: I) {
                self.extend(items.into_iter().copied());
            }
        }

        impl<T: ExactElement> FromIterator<$item> for $name<T> {
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> Self {
                let mut collected = Self::new();
                collected.extend(items);
                collected
            }
        }

        impl<'a, T: ExactElement> FromIterator<&'a $item> for $name<T> {
            fn from_iter<I: IntoIterator<Item = &'a $item>>(items: I) -> Self {
                items.into_iter().copied().collect()
            }
        }

        /// As the byte string of [`to_bytes`](Self::to_bytes).
        #[cfg(feature = "serde")]
        impl<T: ExactElement> serde::Serialize for $name<T> {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_bytes(&self.to_bytes())
            }
        }

        #[cfg(feature = "serde")]
        impl<'de, T: ExactElement> serde::Deserialize<'de> for $name<T> {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $crate::kernel::exact::bytes::deserialize(deserializer, Self::from_bytes)
            }
        }
    };
}

pub(super) use common;
