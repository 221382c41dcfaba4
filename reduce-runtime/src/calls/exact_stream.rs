//! What only the streams of exact sums can do: merge, and become bytes.

use super::pass::Pass;
use super::stream::{PassState, Stream, Streamed};
use crate::kernel::exact::Exact;
#[cfg(feature = "std")]
use crate::kernel::exact::bytes::{self, FromBytesError, Length};
use crate::kernel::exact::sums::{Signature, Sums, Tallies};
use crate::kernel::exact::tally::Tally;
use crate::kernel::reducer::Reducer;

/// A reducer whose state is exact sums.
pub trait ExactReducer: Reducer<State = Tallies<Self::Sums>> {
    type Sums: Sums;
}

impl<L: Sums> ExactReducer for Exact<L> {
    type Sums = L;
}

/// A function whose reductions are all exact sums.
#[diagnostic::on_unimplemented(
    message = "only the stream of exact sums can be merged or stored: other results depend on the order",
    label = "this stream has a reduction that is no exact sum",
    note = "write `summation = \"exact\"` in the contract, and move any `min`, `max` or product to another function"
)]
pub trait ExactSums: Streamed<State: ExactStates> {}

// The reason would show the types that the macro has generated.
#[diagnostic::do_not_recommend]
impl<F: Streamed<State: ExactStates>> ExactSums for F {}

/// The state of a stream whose passes are all exact sums.
pub trait ExactStates {
    /// Whether the key `max_len` allows `len` elements.
    fn allows(len: u64) -> bool;
    /// What tells each sum from others.
    fn signatures() -> impl Iterator<Item = Signature>;
    /// Each sum, in the same order.
    fn tallies(&self) -> impl Iterator<Item = &Tally>;
    /// As [`ExactStates::tallies`].
    fn tallies_mut(&mut self) -> impl Iterator<Item = &mut Tally>;
}

type SumsOf<P> = <<P as Pass>::Reducer as ExactReducer>::Sums;

impl<P: Pass<Reducer: ExactReducer>> ExactStates for PassState<P> {
    fn allows(len: u64) -> bool {
        P::MAX_LEN.is_none_or(|max_len| len <= max_len)
    }

    fn signatures() -> impl Iterator<Item = Signature> {
        SumsOf::<P>::signatures()
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        SumsOf::<P>::iter(&self.0)
    }

    fn tallies_mut(&mut self) -> impl Iterator<Item = &mut Tally> {
        SumsOf::<P>::iter_mut(&mut self.0)
    }
}

impl<A: ExactStates, B: ExactStates> ExactStates for (A, B) {
    fn allows(len: u64) -> bool {
        A::allows(len) && B::allows(len)
    }

    fn signatures() -> impl Iterator<Item = Signature> {
        A::signatures().chain(B::signatures())
    }

    fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.0.tallies().chain(self.1.tallies())
    }

    fn tallies_mut(&mut self) -> impl Iterator<Item = &mut Tally> {
        self.0.tallies_mut().chain(self.1.tallies_mut())
    }
}

/// The scalar parameters of a function that has none.
#[cfg(feature = "std")]
#[diagnostic::on_unimplemented(
    message = "this stream cannot be stored: its bytes would lack the parameters `{Self}`",
    label = "the function has parameters that are no slices",
    note = "write a function of the slices alone, and apply the other parameters outside it"
)]
pub trait NoScalars: Default {}

#[cfg(feature = "std")]
impl NoScalars for () {}

// The bounds are on the methods, where rustc shows `on_unimplemented`.
impl<F: Streamed, Slices> Stream<F, Slices> {
    /// Takes in all that `other` has taken in. Only for `summation = "exact"`.
    ///
    /// Streams merge to the same bits in any order and grouping. `self` keeps its own scalar
    /// parameters and announced length.
    ///
    /// ```
    /// use reduce_runtime::reduction;
    ///
    /// #[reduction(summation = "exact")]
    /// fn sum(xs: &[f64]) -> f64 {
    ///     xs.iter().sum()
    /// }
    ///
    /// let (mut left, mut right) = (sum::stream(), sum::stream());
    /// left.push(&[1e100, 1.0]);
    /// right.push(&[-1e100]);
    /// left.merge(&right);
    /// assert_eq!(left.finish(), 1.0);
    /// ```
    ///
    /// # Panics
    ///
    /// If together they pass the announced length or `max_len`, or hold 2^64 elements or a sum
    /// that needs as many. The stream is then unchanged.
    #[track_caller]
    pub fn merge(&mut self, other: &Self)
    where
        F: ExactSums,
    {
        let len = self.grown(other.len);
        let mut state = self.state.clone();
        for (tally, other) in state.tallies_mut().zip(other.state.tallies()) {
            tally.sum.merge(&other.sum);
            // Bytes need not carry a count, so `grown` alone would let a sum double without end.
            assert!(tally.is_in_range(), "the merged sum is larger than 2^64 terms can be");
        }
        (self.state, self.len) = (state, len);
    }
}

#[cfg(feature = "std")]
impl<F: Streamed> Stream<F> {
    /// The state of the stream, in a versioned format that is the same on every platform. Only for
    /// `summation = "exact"`, and a function whose parameters are all slices.
    ///
    /// Equal sums have equal bytes, and all states of one function are equally long. The number of
    /// elements and the announced length are kept only if the function uses `len()` or `max_len`.
    ///
    /// ```
    /// use reduce_runtime::{Stream, reduction};
    ///
    /// #[reduction(summation = "exact")]
    /// fn sum(xs: &[f64]) -> f64 {
    ///     xs.iter().sum()
    /// }
    ///
    /// let mut stream = sum::stream();
    /// stream.push(&[1e100, 1.0]);
    /// let bytes = stream.to_bytes();
    ///
    /// let mut stream = Stream::<sum>::from_bytes(&bytes)?;
    /// stream.push(&[-1e100]);
    /// assert_eq!(stream.finish(), 1.0);
    /// # Ok::<(), reduce_runtime::FromBytesError>(())
    /// ```
    pub fn to_bytes(&self) -> Vec<u8>
    where
        F: ExactSums,
        F::Scalars: NoScalars,
    {
        let length = F::USES_LEN.then_some(Length { len: self.len, announced: self.announced });
        let signatures: Vec<_> = F::State::signatures().collect();
        bytes::write(&signatures, length, &mut self.state.tallies())
    }

    /// The stream that [`to_bytes`](Self::to_bytes) wrote.
    ///
    /// # Errors
    ///
    /// If no stream of a function with these types of sums writes `bytes`. The format has no
    /// checksum, and it does not tell apart functions that differ only in their terms.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FromBytesError>
    where
        F: ExactSums,
        F::Scalars: NoScalars,
    {
        let mut stream = crate::calls::stream::open::<F>(F::Scalars::default(), None);
        let signatures: Vec<_> = F::State::signatures().collect();
        let length = bytes::read(bytes, &signatures, F::USES_LEN, &mut stream.state.tallies_mut())?;
        if let Some(Length { len, announced }) = length {
            let most = announced.unwrap_or(len);
            if len > most || !F::State::allows(most) || usize::try_from(most).is_err() {
                return Err(FromBytesError::OutOfRange);
            }
            (stream.len, stream.announced) = (len, announced);
        }
        Ok(stream)
    }
}

#[cfg(feature = "serde")]
mod with_serde {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{ExactSums, NoScalars, Stream, bytes};

    /// The stream of exact sums is the byte string of [`Stream::to_bytes`].
    impl<F: ExactSums<Scalars: NoScalars>> Serialize for Stream<F> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_bytes(&self.to_bytes())
        }
    }

    impl<'de, F: ExactSums<Scalars: NoScalars>> Deserialize<'de> for Stream<F> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            bytes::deserialize(deserializer, Self::from_bytes)
        }
    }
}
