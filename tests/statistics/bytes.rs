//! The stored form, as `docs/exact.md` specifies it.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_runtime::FromBytesError::{self, *};
use reduce_runtime::{Covariance, ExactSum, Moments, Stream, reduction};

/// The `Moments<f64>` of -1.5, 0.25 and +∞. Its checksum is that of Python's `zlib.crc32`.
const STORED: &[u8] = b"RXST\x01\x02\x40\
    \x03\0\0\0\0\0\0\0\x01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\
    \x01\xfe\xff\x01\0\x05\
    \0\xfc\xff\x01\0\x25\
    \xe0\x76\x3a\x04";
/// Where its first sum starts.
const SUM: usize = 39;

fn read(bytes: &[u8]) -> Result<Moments<f64>, FromBytesError> {
    Moments::from_bytes(bytes)
}

/// `STORED` with other bytes from `at` on, and the checksum to match.
fn forged(at: usize, others: &[u8]) -> Vec<u8> {
    let mut bytes = STORED[..STORED.len() - 4].to_vec();
    bytes[at..][..others.len()].copy_from_slice(others);
    with_checksum(&bytes)
}

fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    let mut crc = u32::MAX;
    for bit in bytes.iter().flat_map(|byte| (0..8).map(move |place| u32::from(byte >> place))) {
        crc = if (crc ^ bit) & 1 == 1 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 };
    }
    [bytes, &(!crc).to_le_bytes()].concat()
}

#[test]
fn version_1_is_written_and_read() {
    let moments: Moments<f64> = [-1.5, 0.25, f64::INFINITY].iter().collect();
    assert_eq!(moments.to_bytes(), STORED);
    let mut resumed = read(STORED).unwrap();
    resumed.remove(f64::INFINITY);
    assert_eq!([resumed.mean(), resumed.std_dev(0)], [-0.625, 0.875]);
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    for at in 0..STORED.len() {
        assert_eq!(read(&STORED[..at]), Err(Truncated));
        for bit in 0..8 {
            let mut bytes = STORED.to_vec();
            bytes[at] ^= 1 << bit;
            assert!(read(&bytes).is_err(), "bit {bit} of byte {at}");
        }
    }
}

#[test]
fn each_fault_is_named() {
    #[reduction(summation = "exact")]
    fn sum(xs: &[f64]) -> f64 {
        xs.iter().sum()
    }

    assert_eq!(read(b"\x93NUMPY"), Err(NotAState));
    assert_eq!(read(&forged(4, &[2])), Err(Newer(2)));
    assert_eq!(read(&sum::stream().to_bytes()), Err(OtherType));
    assert_eq!(Stream::<sum>::from_bytes(STORED).err(), Some(OtherType));
    assert_eq!(Moments::<f32>::from_bytes(STORED), Err(OtherType));
    assert_eq!(ExactSum::<f64>::from_bytes(STORED), Err(OtherType));
    assert_eq!(Covariance::<f64>::from_bytes(STORED), Err(OtherType));
    assert_eq!(read(&[&STORED[..7], &[4], &STORED[8..]].concat()), Err(Damaged));
    assert_eq!(read(&[STORED, b"\n"].concat()), Err(NotCanonical));

    // More infinities than values; bits below the least `f64`, and above any sum.
    assert_eq!(read(&forged(15, &[4])), Err(OutOfRange));
    assert_eq!(read(&forged(SUM + 1, &(-1075i16).to_le_bytes())), Err(OutOfRange));
    assert_eq!(read(&forged(SUM + 1, &1086i16.to_le_bytes())), Err(OutOfRange));
    // A pair that is counted as +∞.
    let mut pair = [(1.0, f64::NAN)].iter().collect::<Covariance<f64>>().to_bytes();
    pair.swap(15, 31);
    let pair = with_checksum(&pair[..pair.len() - 4]);
    assert_eq!(Covariance::<f64>::from_bytes(&pair), Err(OutOfRange));
    // A sign of 2, and an even magnitude.
    assert_eq!(read(&forged(SUM, &[2])), Err(NotCanonical));
    assert_eq!(read(&forged(SUM + 5, &[4])), Err(NotCanonical));
}

#[test]
fn a_forged_state_is_refused_or_works() {
    let (mut rng, mut accepted) = (ChaCha8Rng::seed_from_u64(0), 0);
    for _ in 0..5000 {
        let mut bytes = forged(15, &[0]);
        for exponent in [SUM + 1, SUM + 7] {
            bytes[exponent..][..2].copy_from_slice(&rng.random_range(-2200i16..2200).to_le_bytes());
        }
        bytes[rng.random_range(7..STORED.len() - 4)] = rng.random();
        let bytes = forged(0, &bytes[..STORED.len() - 4]);
        if let Ok(moments) = read(&bytes) {
            assert_eq!(moments.to_bytes(), bytes);
            assert_eq!(moments.variance(0).is_nan(), moments.std_dev(0).is_nan());
            accepted += 1;
        }
    }
    assert!(accepted > 500);
}

#[test]
fn serde_carries_the_same_bytes() {
    let json = serde_json::to_string(&read(STORED).unwrap()).unwrap();
    assert_eq!(json, serde_json::to_string(STORED).unwrap());
    assert_eq!(serde_json::from_str::<Moments<f64>>(&json).ok(), read(STORED).ok());
    let error = serde_json::from_str::<ExactSum<f64>>(&json).unwrap_err().to_string();
    assert!(error.contains("of another type"), "{error}");
}
