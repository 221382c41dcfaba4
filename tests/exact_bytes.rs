//! Exact sums as bytes, and the limits of merging.

use std::panic::{AssertUnwindSafe, catch_unwind};

use num_bigint::BigUint;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_runtime::FromBytesError::*;
use reduce_runtime::{Stream, reduction};

#[reduction(summation = "exact")]
mod exact {
    pub fn sum(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    pub fn wide(xs: &[f64]) -> f64 {
        xs.iter().sum()
    }

    pub fn brain(xs: &[half::bf16]) -> half::bf16 {
        xs.iter().sum()
    }

    pub fn mean(xs: &[f32]) -> f32 {
        xs.iter().sum::<f32>() / xs.len() as f32
    }

    pub fn shares(xs: &[f32]) -> f32 {
        let n = xs.len() as f32;
        xs.iter().map(|x| x / n).sum()
    }

    pub fn scaled(xs: &[f32], scale: f32) -> f32 {
        xs.iter().sum::<f32>() * scale
    }
}

use exact::*;

#[reduction(summation = "exact", init = -0.0)]
fn signed(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(summation = "exact", max_error = 1e-6, max_len = 4)]
fn bounded(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(summation = "exact", contraction = "fma")]
fn moments(xs: &[f64]) -> (f64, f64) {
    let n = xs.len() as f64;
    (xs.iter().sum::<f64>() / n, xs.iter().map(|x| x * x).sum::<f64>() / n)
}

macro_rules! pushed {
    ($stream:expr, $xs:expr) => {{
        let mut stream = $stream;
        stream.push(&$xs);
        stream
    }};
}

/// The bytes before the class of a function with one sum and no length.
const HEADER: usize = 11;

fn changed(bytes: &[u8], at: usize, byte: u8) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] = byte;
    bytes
}

fn panic_message(work: impl FnOnce()) -> String {
    let panic = catch_unwind(AssertUnwindSafe(work)).unwrap_err();
    panic
        .downcast_ref::<&str>()
        .map_or_else(|| panic.downcast_ref::<String>().unwrap().clone(), |&text| text.into())
}

#[test]
fn the_bytes_are_as_documented() {
    let field = |magnitude: BigUint, len: usize| {
        let mut bytes = magnitude.to_bytes_le();
        bytes.resize(len, 0);
        bytes
    };
    let big = BigUint::from;
    let expected = [&b"RXSM\x01\x00\x01\x00\x00\x00\x00\x01"[..], &field(big(5u8) << 148, 43)];
    assert_eq!(pushed!(sum::stream(), [0.5, -3.0]).to_bytes(), expected.concat());

    let expected = [
        &b"RXSM\x01\x01\x02\x00\x01\x01\x00\x03\x01\x00"[..],
        &2u64.to_le_bytes(),
        &[1],
        &7u64.to_le_bytes(),
        &[1],
        &field((big(3u8) << 1074) - big(1u8), 271),
        &[0],
        &field((big(9u8) << 2148) + big(1u8), 533),
    ];
    assert_eq!(pushed!(moments::stream_of(7), [-3.0, 5e-324]).to_bytes(), expected.concat());
}

#[test]
fn the_sums_of_several_passes_are_stored_and_merged() {
    #[reduction(summation = "exact", contraction = "fma")]
    fn three(a: &[f32], b: &[f64]) -> (f32, f64, f32) {
        (a.iter().sum::<f32>(), b.iter().sum::<f64>(), a.iter().map(|x| x * x).sum::<f32>())
    }

    let mut stream = three::stream();
    stream.push(&[2.0], &[7.0]);
    let bytes = stream.to_bytes();
    assert_eq!(bytes[6..17], [3, 0, 0, 0, 0, 1, 1, 0, 2, 0, 0]);
    stream.merge(&Stream::<three>::from_bytes(&bytes).unwrap());
    assert_eq!([stream.finish(), three(&[2.0; 2], &[7.0; 2])], [(4.0, 14.0, 8.0); 2]);
}

#[test]
fn a_state_stored_by_format_1_still_reads() {
    let stored = include_bytes!("data/exact-moments-v1.bin");
    assert_eq!(pushed!(moments::stream(), [1e150, 0.1, -3.0, 5e-324]).to_bytes(), stored);
    let stream =
        pushed!(Stream::<moments>::from_bytes(stored).unwrap(), [-1e150, 3.0, -5e-324, 0.0]);
    let (mean, square) = stream.finish();
    assert_eq!(
        [mean, square].map(f64::to_bits),
        [0.1 / 8.0, 1e150 * 1e150 / 4.0].map(f64::to_bits)
    );
}

#[test]
fn equal_sums_have_equal_bytes() {
    let bytes = |xs: &[f32]| pushed!(sum::stream(), xs).to_bytes();
    assert_eq!(bytes(&[3.0]), bytes(&[1e30, 1.0, 1e-30, 2.0, -1e30, -1e-30]));
    assert_eq!(bytes(&[]), bytes(&[-1.0, 1.0]));
    assert_eq!(bytes(&[f32::INFINITY]), bytes(&[5.0, f32::INFINITY]));
    assert_eq!(bytes(&[-f32::NAN]), bytes(&[f32::NEG_INFINITY, 5.0, f32::INFINITY]));
    assert_eq!(bytes(&[3.0]), pushed!(sum::stream_of(9), [3.0]).to_bytes());
    assert_ne!(bytes(&[3.0]), bytes(&[3.0, 1e-45]));
}

#[test]
fn a_stream_that_is_read_back_ends_as_the_plain_call() {
    macro_rules! check {
        ($xs:expr => $($function:ident),*) => {$(
            let bytes = pushed!($function::stream_of(4), $xs[..2]).to_bytes();
            let stream = pushed!(Stream::<$function>::from_bytes(&bytes).unwrap(), $xs[2..]);
            // `Debug` prints enough digits to tell any two floats apart.
            assert_eq!(format!("{:?}", stream.finish()), format!("{:?}", $function(&$xs)));
        )*};
    }
    let xs = [-1e30, 0.1, 1e30, 3.0];
    check!(xs => sum, signed, mean, shares, bounded);
    check!(xs.map(f64::from) => wide, moments);
    check!(xs.map(half::bf16::from_f32) => brain);
}

#[test]
fn every_class_of_sum_survives() {
    for x in [0.0, -0.0, 1e-45, -0.1, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
        let stream = Stream::<signed>::from_bytes(&pushed!(signed::stream(), [x]).to_bytes());
        assert_eq!(stream.unwrap().finish().to_bits(), x.to_bits());
    }
}

#[test]
fn a_merge_adds_the_stored_count() {
    let mut stream =
        Stream::<mean>::from_bytes(&pushed!(mean::stream(), [1.0, 2.0]).to_bytes()).unwrap();
    stream.merge(&pushed!(mean::stream(), [6.0]));
    assert_eq!(stream.finish().to_bits(), 3.0f32.to_bits());
}

#[test]
fn bad_bytes_name_their_fault() {
    let read = |bytes: &[u8]| Stream::<signed>::from_bytes(bytes).err();
    let good = pushed!(signed::stream(), [1.5]).to_bytes();
    for len in 0..good.len() {
        assert_eq!(read(&good[..len]), Some(Truncated));
    }
    assert_eq!(read(b"\x93NUMPY"), Some(NotAState));
    assert_eq!(read(&changed(&good, 4, 0)), Some(NotAState));
    assert_eq!(read(b"RXSM\x02"), Some(Newer(2)));
    assert_eq!(read(&[&good[..], &[0]].concat()), Some(NotCanonical));
    for class in [2, 3, 4, 5, 255] {
        assert_eq!(read(&changed(&good, HEADER, class)), Some(NotCanonical));
    }
    assert_eq!(read(&changed(&good, good.len() - 1, 0x1f)), None);
    assert_eq!(read(&changed(&good, good.len() - 1, 0x20)), Some(OutOfRange));

    let negative_zero = changed(&sum::stream().to_bytes(), HEADER, 1);
    assert_eq!(Stream::<sum>::from_bytes(&negative_zero).err(), Some(NotCanonical));
    for foreign in [
        wide::stream().to_bytes(),
        brain::stream().to_bytes(),
        mean::stream().to_bytes(),
        signed::stream().to_bytes(),
        moments::stream().to_bytes(),
    ] {
        assert_eq!(Stream::<sum>::from_bytes(&foreign).err(), Some(OtherFunction));
    }
}

#[test]
fn bad_lengths_are_refused() {
    let read = |bytes: &[u8]| Stream::<bounded>::from_bytes(bytes).err();
    let good = pushed!(bounded::stream_of(3), [1.0, 2.0]).to_bytes();
    let (len, flag, announced) = (HEADER, HEADER + 8, HEADER + 9);
    assert_eq!(read(&good), None);
    assert_eq!(read(&changed(&good, len, 4)), Some(OutOfRange));
    assert_eq!(read(&changed(&good, announced, 5)), Some(OutOfRange));
    assert_eq!(read(&changed(&bounded::stream().to_bytes(), len, 5)), Some(OutOfRange));
    assert_eq!(read(&changed(&good, flag, 0)), Some(NotCanonical));
    assert_eq!(read(&changed(&good, flag, 2)), Some(NotCanonical));
}

#[test]
fn damaged_bytes_are_refused_or_read_back_unchanged() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let good = pushed!(moments::stream(), [1e300, -0.1]).to_bytes();
    let mut accepted = 0;
    for _ in 0..300 {
        let mut bytes = good.clone();
        for _ in 0..rng.random_range(1..4) {
            let places = [rng.random_range(0..33), rng.random_range(0..good.len()), good.len() - 1];
            bytes[places[rng.random_range(0..3)]] = rng.random::<u8>() >> rng.random_range(0..8);
        }
        if let Ok(stream) = Stream::<moments>::from_bytes(&bytes) {
            assert_eq!(stream.to_bytes(), bytes);
            accepted += 1;
        }
    }
    assert!((30..270).contains(&accepted), "{accepted}");
}

#[test]
fn a_merge_past_a_limit_panics_and_changes_nothing() {
    // Bytes hold no count here, so only the size of the sum can stop the doubling.
    let mut stream = pushed!(wide::stream(), [f64::MAX]);
    for _ in 0..64 {
        stream.merge(&Stream::<wide>::from_bytes(&stream.to_bytes()).unwrap());
    }
    let (before, other) = (stream.to_bytes(), stream.clone());
    assert!(panic_message(|| stream.merge(&other)).contains("larger than 2^64 terms"));
    assert_eq!(stream.to_bytes(), before);

    let mut stream = pushed!(bounded::stream(), [1.0; 3]);
    let other = stream.clone();
    assert!(panic_message(|| stream.merge(&other)).contains("max_len = 4"));
    assert_eq!(stream.finish().to_bits(), 3.0f32.to_bits());

    let mut stream = pushed!(sum::stream_of(3), [1.0; 2]);
    let other = stream.clone();
    assert!(panic_message(|| stream.merge(&other)).contains("announced 3 elements, but got 4"));
}

#[test]
fn a_merged_stream_keeps_its_scalars() {
    let mut stream = pushed!(scaled::stream(10.0), [1.0]);
    stream.merge(&pushed!(scaled::stream(1000.0), [2.0]));
    assert_eq!(stream.finish().to_bits(), scaled(&[1.0, 2.0], 10.0).to_bits());
}

#[test]
fn serde_carries_the_same_bytes() {
    let stream = pushed!(sum::stream(), [1e30, 0.1]);
    let json = serde_json::to_string(&stream).unwrap();
    assert_eq!(json, serde_json::to_string(&stream.to_bytes()).unwrap());
    let back: Stream<sum> = serde_json::from_str(&json).unwrap();
    assert_eq!(pushed!(back, [-1e30]).finish().to_bits(), 0.1f32.to_bits());

    let error = serde_json::from_str::<Stream<wide>>(&json).unwrap_err().to_string();
    assert!(error.contains(&OtherFunction.to_string()), "{error}");
    // serde_json hands a string over as a byte string, as binary formats do.
    let error = serde_json::from_str::<Stream<sum>>(r#""RXSM\u0002""#).unwrap_err().to_string();
    assert!(error.contains("format 2"), "{error}");
}

#[test]
fn sums_are_stored_in_the_order_of_the_body_however_they_share_passes() {
    #[reduction(summation = "exact")]
    fn shared(a: &[f32], b: &[f32]) -> [f32; 2] {
        [a.iter().sum::<f32>(), a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>()]
    }
    #[reduction(summation = "exact")]
    fn apart(a: &[f32], b: &[f32]) -> [f32; 2] {
        [a.iter().sum::<f32>(), b.iter().sum::<f32>()]
    }
    let mut stream = shared::stream();
    stream.push(&[2.0], &[5.0]);
    assert_eq!(Stream::<apart>::from_bytes(&stream.to_bytes()).unwrap().finish(), [2.0, 10.0]);
}
