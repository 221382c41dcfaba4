//! The byte format of the three types, as `docs/exact.md` specifies it.

use super::element::ExactElement;
use super::state::State;
use crate::kernel::exact::accumulator::Accumulator;
use crate::kernel::exact::bytes::{FromBytesError, STATISTICS_MAGIC, VERSION, read_start, take};
use crate::kernel::exact::finite::Finite;
use crate::kernel::exact::kind::Kind;

impl<T: ExactElement, const N: usize> State<T, N> {
    const TYPE: [u8; 2] = [N as u8, 8 * size_of::<T>() as u8];

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [&STATISTICS_MAGIC[..], &[VERSION], &Self::TYPE].concat();
        bytes.extend([self.count].into_iter().chain(self.not_finite).flat_map(u64::to_le_bytes));
        self.sums.iter().for_each(|sum| write_sum(&sum.value(), &mut bytes));
        bytes.extend(crc_32(&bytes).to_le_bytes());
        bytes
    }

    pub fn from_bytes(stored: &[u8]) -> Result<Self, FromBytesError> {
        let bytes = &mut { stored };
        read_start(bytes, STATISTICS_MAGIC)?;
        if take(bytes)? != Self::TYPE {
            return Err(FromBytesError::OtherType);
        }
        let mut state = Self::EMPTY;
        for count in [&mut state.count].into_iter().chain(&mut state.not_finite) {
            *count = u64::from_le_bytes(take(bytes)?);
        }
        let sums = (0..N).map(|_| StoredSum::take(bytes)).collect::<Result<Vec<_>, _>>()?;
        let checksum = crc_32(&stored[..stored.len() - bytes.len()]);
        if take(bytes)? != checksum.to_le_bytes() {
            return Err(FromBytesError::Damaged);
        }

        // A pair counts as finite or as NaN.
        let has_infinite_pairs = N == 3 && state.not_finite[..2] != [0, 0];
        let finite = state.not_finite.into_iter().try_fold(state.count, u64::checked_sub);
        if has_infinite_pairs || finite.is_none() {
            return Err(FromBytesError::OutOfRange);
        }
        for (i, (sum, stored)) in state.sums.iter_mut().zip(sums).enumerate() {
            sum.add_sum(&stored.value(Self::kind(i))?);
        }
        // Canonical bytes are those that would be written again.
        if state.to_bytes() == stored { Ok(state) } else { Err(FromBytesError::NotCanonical) }
    }
}

/// The number ±`magnitude` · 2^`exponent`.
struct StoredSum<'a> {
    negative: bool,
    exponent: i32,
    magnitude: &'a [u8],
}

impl<'a> StoredSum<'a> {
    fn take(bytes: &mut &'a [u8]) -> Result<Self, FromBytesError> {
        let negative = take(bytes)? != [0];
        let exponent = i16::from_le_bytes(take(bytes)?).into();
        let len = usize::from(u16::from_le_bytes(take(bytes)?));
        let magnitude = bytes.split_off(..len).ok_or(FromBytesError::Truncated)?;
        Ok(Self { negative, exponent, magnitude })
    }

    fn value(self, kind: Kind) -> Result<Accumulator, FromBytesError> {
        let mut sum = Accumulator::new(0.0);
        for (&byte, exponent) in self.magnitude.iter().zip((self.exponent..).step_by(8)) {
            if !kind.exponents().contains(&exponent) {
                return Err(FromBytesError::OutOfRange);
            }
            sum.add_scaled(if self.negative { -i64::from(byte) } else { byte.into() }, exponent);
        }
        if kind.can_sum_to(&sum.finite()) { Ok(sum) } else { Err(FromBytesError::OutOfRange) }
    }
}

fn write_sum(sum: &Finite, bytes: &mut Vec<u8>) {
    let lowest = sum.digits().next().map_or(0, |(digit, at)| at + digit.trailing_zeros() as i32);
    let exponents = (lowest..sum.top().map_or(0, |top| top + 1)).step_by(8);
    bytes.push(sum.negative.into());
    bytes.extend((lowest as i16).to_le_bytes());
    bytes.extend((exponents.len() as u16).to_le_bytes());
    bytes.extend(exponents.map(|exponent| sum.bits_from(exponent) as u8));
}

/// The checksum of zlib and PNG.
fn crc_32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}
