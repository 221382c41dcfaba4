//! The one function that PyTorch's layers take from the C library.

use core::f64::consts::{LOG2_E, SQRT_2};

/// 2^(i / 32)
#[rustfmt::skip]
const POWERS: [f64; 32] = [
    1.0, 1.0218971486541166, 1.0442737824274138, 1.0671404006768237,
    1.0905077326652577, 1.1143867425958924, 1.1387886347566916, 1.1637248587775775,
    1.189207115002721, 1.215247359980469, 1.241857812073484, 1.2690509571917332,
    1.2968395546510096, 1.3252366431597413, 1.3542555469368927, 1.383909881963832,
    SQRT_2, 1.4451808069770467, 1.4768261459394993, 1.5091644275934228,
    1.5422108254079407, 1.5759808451078865, 1.6104903319492543, 1.645755478153965,
    1.681792830507429, 1.718619298122478, 1.7562521603732995, 1.7947090750031072,
    1.8340080864093424, 1.8741676341103, 1.9152065613971474, 1.9571441241754002,
];
/// The coefficients of (2^r - 1) / r, from the lowest.
const SERIES: [f64; 3] = [0.6931471806916203, 0.2402284522445722, 0.05550361559341535];

/// e^x with the bits of `expf` in glibc on a CPU with FMA, for `x` up to zero or NaN.
#[inline]
pub fn exp(x: f32) -> f32 {
    /// Adding this leaves a count of 32nds in the lowest bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 47) as f64;
    /// Both this part of `LOG2_E` and the rest multiply an `f32` exactly.
    const HIGH: f64 = f64::from_bits(LOG2_E.to_bits() >> 26 << 26);

    if x < -104.0 {
        return 0.0;
    }
    let x = f64::from(x);
    let rounded = x * LOG2_E + ROUNDER;
    let (steps, r) = (rounded.to_bits(), (x * HIGH - (rounded - ROUNDER)) + x * (LOG2_E - HIGH));
    let power = POWERS[steps as usize % 32].to_bits().wrapping_add(steps >> 5 << 52);
    let series = (SERIES[2] * r + SERIES[1]) * (r * r) + (SERIES[0] * r + 1.0);
    (series * f64::from_bits(power)) as f32
}
