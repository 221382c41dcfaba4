//! The inputs of scripts/inputs.py, made again by the same integer arithmetic.

use half::{bf16, f16};
use reduce_runtime::compat::Element;

/// A floating-point type, by the widths of its fields.
pub trait Format: Element + Default {
    const EXPONENT: u32;
    const FRACTION: u32;
    const SIGN: u64 = 1 << (Self::EXPONENT + Self::FRACTION);
    const INFINITY: u64 = ((1 << Self::EXPONENT) - 1) << Self::FRACTION;

    fn with_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
    /// `value`, which this type can hold.
    fn exactly(value: f32) -> Self;
}

macro_rules! formats {
    ($($float:ty: $exponent:literal, $fraction:literal, $convert:path;)*) => {$(
        impl Format for $float {
            const EXPONENT: u32 = $exponent;
            const FRACTION: u32 = $fraction;

            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            fn bits(self) -> u64 {
                self.to_bits().into()
            }

            fn exactly(value: f32) -> Self {
                $convert(value)
            }
        }
    )*};
}

formats! {
    f32: 8, 23, f32::from;
    f64: 11, 52, f64::from;
    bf16: 8, 7, bf16::from_f32;
    f16: 5, 10, f16::from_f32;
}

/// The output function of SplitMix64.
pub fn mix(x: u64) -> u64 {
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

pub fn random_words(seed: u64) -> impl Iterator<Item = u64> {
    (1u64..).map(move |step| mix(step.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(seed)))
}

pub fn generate<T: Format>(kind: &str, shape: [usize; 3]) -> Vec<T> {
    let [outer, axis, inner] = shape;
    let seed = ((outer as u64) << 44) | ((inner as u64) << 28) | axis as u64;
    let words = random_words(seed).take(outer * axis * inner);

    let bias = (1 << (T::EXPONENT - 1)) - 1;
    let (lowest, binades) = match kind {
        "tie" => return on_a_tie(words, shape, 1),
        "square_tie" => return on_a_tie(words, shape, 2),
        "wide" | "cancelling" => (bias - 14, 20),
        "tiny" => (bias / 2 - 6, 8),
        "subnormal" => (0, 2),
        "huge" => (2 * bias - 3, 4),
        "steep" => (bias + 2, 8),
        "near_one" => return near(words, bias),
        "offset" => return near(words, bias + 10),
        _ => (bias - 3, 4),
    };
    let (is_signed, is_zero, has_nan) = (kind != "positive", kind == "zeros", kind == "nan");
    let is_masked = kind == "masked";
    let element = |word: u64| {
        let pick = (word >> 1) & 0x7ff;
        let magnitude = ((lowest + pick % binades) << T::FRACTION) | (word >> (64 - T::FRACTION));
        T::with_bits(match pick {
            _ if is_zero => T::SIGN,
            ..64 if has_nan => T::INFINITY | (1 << (T::FRACTION - 1)),
            ..512 if is_masked => T::INFINITY | T::SIGN,
            _ if is_signed && word & 1 == 1 => magnitude | T::SIGN,
            _ => magnitude,
        })
    };
    let mut xs: Vec<T> = words.map(element).collect();

    if kind == "cancelling" {
        for place in results(shape) {
            for a in 0..axis / 2 {
                xs[place(axis - 1 - a)] = T::with_bits(xs[place(a)].bits() ^ T::SIGN);
            }
        }
    } else if let ("constant", Some(&first)) = (kind, xs.first()) {
        xs.fill(first);
    } else if kind == "infinities" {
        let third = xs.len() / 3;
        for (x, sign) in xs[third..].iter_mut().zip([0, T::SIGN]) {
            *x = T::with_bits(T::INFINITY | sign);
        }
    }
    xs
}

/// Values within a few percent of the power of two that has this exponent field.
fn near<T: Format>(words: impl Iterator<Item = u64>, exponent: u64) -> Vec<T> {
    let lowest = (exponent << T::FRACTION) - (1 << T::FRACTION) / 24;
    words.map(|word| T::with_bits(lowest + (word >> (64 - T::FRACTION + 4)))).collect()
}

/// Positive values whose L1 or L2 norms lie halfway between two values of `T`.
fn on_a_tie<T: Format>(words: impl Iterator<Item = u64>, shape: [usize; 3], power: u32) -> Vec<T> {
    let axis = shape[1];
    let bit_length = |value: u64| u64::BITS - value.leading_zeros();
    let spare_bits = |value: u64| bit_length(value).saturating_sub(T::FRACTION + 1);
    let truncated = |value: u64| value >> spare_bits(value) << spare_bits(value);
    let root = |value: u64| if power == 2 { value.isqrt() } else { value };

    let width = (38 - bit_length(axis as u64)) / power;
    let value =
        |word: u64| truncated(word >> (64 - width) >> ((word as u32 & 0xff) % (24 / power)));
    let mut values: Vec<u64> = words.map(value).collect();
    for place in results(shape) {
        let total: u64 = (4..axis).map(|a| values[place(a)].pow(power)).sum();
        let unit = 1 << spare_bits(root(total));
        let mut gap = (truncated(root(total)) + unit + unit / 2).pow(power) - total;
        for a in 0..axis.min(4) {
            values[place(a)] = truncated(root(gap));
            gap -= values[place(a)].pow(power);
        }
    }
    values.into_iter().map(|value| T::exactly(value as f32 / 16_777_216.0)).collect()
}

/// For each result, the function from a position along the axis to an index of the input.
fn results([outer, axis, inner]: [usize; 3]) -> impl Iterator<Item = impl Fn(usize) -> usize> {
    (0..outer * inner).map(move |r| move |a| (r / inner * axis + a) * inner + r % inner)
}
