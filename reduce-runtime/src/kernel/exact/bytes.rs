//! The byte format of exact sums, as `docs/exact.md` specifies it.

use core::fmt;

use reduce_contract::Float;

use super::kind::Kind;
use super::sums::Signature;
use super::tally::Tally;

/// The start of a stream's bytes.
pub const STREAM_MAGIC: [u8; 4] = *b"RXSM";
/// The start of the other format, that of `ExactSum`, `Moments` and `Covariance`.
pub const STATISTICS_MAGIC: [u8; 4] = *b"RXST";
/// The version of both formats.
pub const VERSION: u8 = 1;

// The classes of a sum.
const POSITIVE: u8 = 0;
const NEGATIVE: u8 = 1;
const INFINITY: u8 = 2;
const NEG_INFINITY: u8 = 3;
const NAN: u8 = 4;

/// Why the `from_bytes` of a [`Stream`](crate::Stream::from_bytes), an
/// [`ExactSum`](crate::ExactSum::from_bytes) or its siblings refused its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FromBytesError {
    /// The bytes end before the state does.
    Truncated,
    /// The bytes are no state of exact sums.
    NotAState,
    /// The state has this version of the format, which only a later release reads.
    Newer(u8),
    /// The state differs from the function in its sums, their types, `init` or its use of `len()`.
    OtherFunction,
    /// `to_bytes` writes no state like this.
    NotCanonical,
    /// A sum or the number of elements is larger than this type can hold.
    OutOfRange,
    /// The state is of another type, such as a `Moments<f32>` read as a `Moments<f64>` or a stream.
    OtherType,
    /// The bytes do not match their checksum.
    Damaged,
}

impl fmt::Display for FromBytesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => f.write_str("the stored sum is cut short"),
            Self::NotAState => f.write_str("the bytes are no stored sum"),
            Self::Newer(version) => {
                write!(
                    f,
                    "the stored sum has format {version}, but this release reads only {VERSION}"
                )
            }
            Self::OtherFunction => f.write_str(
                "the stored sum is of a function with other sums, types, `init` or use of `len()`",
            ),
            Self::NotCanonical => f.write_str("the stored sum is not as `to_bytes` writes it"),
            Self::OutOfRange => {
                f.write_str("the stored sum or its count is too large for this type")
            }
            Self::OtherType => f.write_str(
                "the stored sum is of another type: read it as the type that wrote it, \
                 with the same `f32` or `f64`",
            ),
            Self::Damaged => f.write_str("the stored sum does not match its checksum"),
        }
    }
}

impl core::error::Error for FromBytesError {}

/// What a stream knows of its length.
#[derive(Clone, Copy)]
pub struct Length {
    pub len: u64,
    pub announced: Option<u64>,
}

/// The bytes of a stream.
pub fn write(
    signatures: &[Signature],
    length: Option<Length>,
    tallies: &mut dyn Iterator<Item = &Tally>,
) -> Vec<u8> {
    let mut bytes =
        [&STREAM_MAGIC[..], &[VERSION], &describe(signatures, length.is_some())].concat();
    if let Some(Length { len, announced }) = length {
        bytes.extend(len.to_le_bytes());
        bytes.push(announced.is_some().into());
        bytes.extend(announced.unwrap_or(0).to_le_bytes());
    }
    tallies.for_each(|tally| write_sum(tally, &mut bytes));
    bytes
}

/// Reads the bytes of a stream into `tallies`, which must be empty.
pub fn read(
    mut bytes: &[u8],
    signatures: &[Signature],
    uses_len: bool,
    tallies: &mut dyn Iterator<Item = &mut Tally>,
) -> Result<Option<Length>, FromBytesError> {
    let bytes = &mut bytes;
    read_start(bytes, STREAM_MAGIC)?;
    expect(bytes, &describe(signatures, uses_len), FromBytesError::OtherFunction)?;
    let length = uses_len.then(|| read_length(bytes)).transpose()?;
    for tally in tallies {
        read_sum(bytes, tally)?;
    }
    if bytes.is_empty() { Ok(length) } else { Err(FromBytesError::NotCanonical) }
}

/// Reads the magic number, which must be `magic`, and the version.
pub fn read_start(bytes: &mut &[u8], magic: [u8; 4]) -> Result<(), FromBytesError> {
    let is_ours = [STREAM_MAGIC, STATISTICS_MAGIC].iter().any(|ours| bytes.starts_with(ours));
    let otherwise = if is_ours { FromBytesError::OtherType } else { FromBytesError::NotAState };
    expect(bytes, &magic, otherwise)?;
    match take(bytes)? {
        [0] => Err(FromBytesError::NotAState),
        [VERSION] => Ok(()),
        [newer] => Err(FromBytesError::Newer(newer)),
    }
}

/// The part of the header that depends on the function.
fn describe(signatures: &[Signature], uses_len: bool) -> Vec<u8> {
    let count = u16::try_from(signatures.len()).expect("a function has fewer than 2^16 sums");
    let mut bytes = vec![uses_len.into()];
    bytes.extend(count.to_le_bytes());
    for signature in signatures {
        let term = match signature.kind {
            Kind::F32 => 0,
            Kind::F64 => 1,
            Kind::F32Product => 2,
            Kind::F64Product => 3,
        };
        let result = match signature.result {
            Float::F32 => 0,
            Float::F64 => 1,
            Float::F16 => 2,
            Float::Bf16 => 3,
        };
        bytes.extend([term, result, signature.negative_init.into()]);
    }
    bytes
}

fn read_length(bytes: &mut &[u8]) -> Result<Length, FromBytesError> {
    let len = u64::from_le_bytes(take(bytes)?);
    let announced = match (take(bytes)?, u64::from_le_bytes(take(bytes)?)) {
        ([0], 0) => None,
        ([1], announced) => Some(announced),
        _ => return Err(FromBytesError::NotCanonical),
    };
    Ok(Length { len, announced })
}

fn write_sum(tally: &Tally, bytes: &mut Vec<u8>) {
    let (not_finite, sum) = (tally.sum.not_finite(), tally.sum.finite());
    bytes.push(match not_finite {
        None if sum.negative => NEGATIVE,
        None => POSITIVE,
        Some(f64::INFINITY) => INFINITY,
        Some(f64::NEG_INFINITY) => NEG_INFINITY,
        Some(_) => NAN,
    });
    let byte_at = |exponent| if not_finite.is_some() { 0 } else { sum.bits_from(exponent) as u8 };
    bytes.extend(tally.kind.exponents().step_by(8).map(byte_at));
}

fn read_sum(bytes: &mut &[u8], tally: &mut Tally) -> Result<(), FromBytesError> {
    let stored = *bytes;
    let [class] = take(bytes)?;
    tally.sum.add(match class {
        NEGATIVE => -0.0,
        INFINITY => f64::INFINITY,
        NEG_INFINITY => f64::NEG_INFINITY,
        NAN => f64::NAN,
        _ => 0.0,
    });
    let sign = if class == NEGATIVE { -1 } else { 1 };
    for exponent in tally.kind.exponents().step_by(8) {
        let [byte] = take(bytes)?;
        if byte != 0 {
            tally.sum.add_scaled(sign * i64::from(byte), exponent);
        }
    }
    if !tally.is_in_range() {
        return Err(FromBytesError::OutOfRange);
    }
    // Canonical bytes are those that would be written again.
    let mut again = Vec::new();
    write_sum(tally, &mut again);
    if stored.starts_with(&again) { Ok(()) } else { Err(FromBytesError::NotCanonical) }
}

/// Cuts the next `N` bytes off the front.
pub fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], FromBytesError> {
    let (first, rest) = bytes.split_first_chunk().ok_or(FromBytesError::Truncated)?;
    *bytes = rest;
    Ok(*first)
}

fn expect(
    bytes: &mut &[u8],
    expected: &[u8],
    otherwise: FromBytesError,
) -> Result<(), FromBytesError> {
    expected
        .iter()
        .try_for_each(|&byte| if take(bytes)? == [byte] { Ok(()) } else { Err(otherwise) })
}

/// Reads a byte string, for the `Deserialize` of a stored sum.
#[cfg(feature = "serde")]
pub fn deserialize<'de, D: serde::Deserializer<'de>, T>(
    deserializer: D,
    from_bytes: fn(&[u8]) -> Result<T, FromBytesError>,
) -> Result<T, D::Error> {
    use serde::de::{Error, SeqAccess, Visitor};

    struct Bytes;

    impl<'de> Visitor<'de> for Bytes {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("the bytes of an exact sum")
        }

        fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }

        // Formats without byte strings, such as JSON, have a list of numbers.
        fn visit_seq<A: SeqAccess<'de>>(self, mut bytes: A) -> Result<Vec<u8>, A::Error> {
            core::iter::from_fn(|| bytes.next_element().transpose()).collect()
        }
    }

    from_bytes(&deserializer.deserialize_byte_buf(Bytes)?).map_err(Error::custom)
}
