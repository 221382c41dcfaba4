//! The evaluator's integer rounding against the CPU's and the `half` crate's.

use half::{bf16, f16};
use rand::Rng;
use reduce_contract::Float::{Bf16, F16, F32, F64};
use reduce_contract::Reduction;

use crate::{plan, seeded};

#[test]
fn a_subnormal_fma_is_rounded_once() {
    let [a, b, c] = [0x9700_0800, 0x1cff_f001, 0x0001_0002].map(|bits| f32::from_bits(bits).into());
    assert_eq!((F32.fma(a, b, c) as f32).to_bits(), 0x0001_0001);
}

#[test]
fn fma_agrees_with_the_standard_one_and_with_the_exact_sum() {
    let mut rng = seeded();
    let exact = plan(r#"summation = "exact", contraction = "fma""#, &Reduction::dot(F64));
    for trial in 0..20_000 {
        // Short mantissas make ties, and an addend near the product makes cancellation.
        let mask = u64::MAX << rng.random_range(0..53);
        let mut any = || f64::from_bits(rng.random::<u64>() & mask);
        let (a, b, far) = (any(), any(), any());
        let near = -(a * b) * f64::from_bits(rng.random_range(963..1083) << 52);
        let c = [far, near, -(a * b), 0.0][trial % 4];
        let expected = a.mul_add(b, c);
        for result in [F64.fma(a, b, c), exact.evaluate(&[a, c], Some(&[b, 1.0]))] {
            let same = result.to_bits() == expected.to_bits();
            assert!(same || result.is_nan() && expected.is_nan(), "{a:e} * {b:e} + {c:e}");
        }
    }
}

#[test]
fn narrowing_agrees_with_half_at_every_boundary() {
    let neighbours = |bits: u32| [bits.saturating_sub(1), bits, bits + 1].map(f32::from_bits);
    for value in (0..0x7f80_0000).step_by(1 << 15).flat_map(neighbours) {
        assert_eq!(Bf16.round(value.into()).to_bits(), bf16::from_f32(value).to_f64().to_bits());
    }
    for value in (0xb200_0000..0xc800_0000).step_by(1 << 12).flat_map(neighbours) {
        assert_eq!(F16.round(value.into()).to_bits(), f16::from_f32(value).to_f64().to_bits());
    }
}

#[test]
fn a_wide_sum_is_narrowed_in_one_rounding() {
    // Through f32 the last term would vanish and leave a tie.
    let values = [1.0, 1.0 / 256.0, 1.0 / (1_u64 << 40) as f64];
    for text in ["acc = f64", r#"summation = "exact""#] {
        assert_eq!(plan(text, &Reduction::sum(Bf16)).evaluate(&values, None), 1.0 + 1.0 / 128.0);
    }
}
