//! Small inputs with known bits. A change in any of them is a breaking change.

use half::{bf16, f16};
use reduce_runtime::{Backend, Contract, reduction};

const B: f32 = 16_777_216.0;

/// The result that all backends agree on.
fn agreed<T: crate::Number>(on: impl Fn(Backend) -> T) -> u64 {
    let bits: Vec<_> = Backend::available().map(|backend| on(backend).bits()).collect();
    assert!(bits.iter().all(|&other| other == bits[0]), "{bits:x?}");
    bits[0]
}

macro_rules! sum {
    ($ty:ident: $xs:expr, $($keys:tt)*) => {{
        #[reduction($($keys)*)]
        fn sum(xs: &[$ty]) -> $ty {
            xs.iter().sum()
        }
        $ty::from_bits(agreed(|backend| sum::on(backend, &$xs)).try_into().unwrap())
    }};
    ($xs:expr, $($keys:tt)*) => { sum!(f32: $xs, $($keys)*) };
}

fn big_then_ones(ones: usize) -> Vec<f32> {
    [vec![B], vec![1.0; ones]].concat()
}

macro_rules! norm_and_sum {
    ($name:ident, $($keys:tt)*) => {
        #[reduction($($keys)*)]
        mod $name {
            pub fn norm(xs: &[f32]) -> f32 {
                xs.iter().map(|x| x * x).sum::<f32>().sqrt()
            }

            pub fn sum(xs: &[f32]) -> f32 {
                xs.iter().sum()
            }
        }
    };
}

norm_and_sum!(base, lanes = 8, fold = "left", tail = "fma", acc = f32);
norm_and_sum!(torch_2_11, preset = "torch-2.11/norm");
norm_and_sum!(torch_2_16, preset = "torch-2.16");

/// The rows come from the tests of the ferrotorch crate.
#[test]
fn l2_norms() {
    let rows: [(&[f32], [u64; 3]); 6] = [
        (
            &[3.6006885, 18.799816, 0.4159323, -2.6984854, -4.786058, 25.550726],
            [0x4201970d, 0x4201970d, 0x4201970e],
        ),
        (&[0.60962, 2.0169, -3.36223, 4.05906, 2.73588], [0x40c9a36e, 0x40c9a36f, 0x40c9a36f]),
        (
            &[-24.30948, 23.0681, 5.86093, 0.7079, -25.30966, 19.51437],
            [0x423abbaf, 0x423abbaf, 0x423abbb0],
        ),
        (
            &[8.36561, -28.49935, -13.49824, -16.60736, 14.18827, 10.60197, 23.53077, -24.78367],
            [0x42547be4; 3],
        ),
        (
            &[
                -2.20465, 28.78827, 11.0945, -3.93455, -4.74478, 22.8556, -1.42997, -19.06973,
                -13.36156, -22.74215, 5.86617, -19.91655, 4.5731,
            ],
            [0x425c3351, 0x425c3351, 0x425c3352],
        ),
        (&[], [0; 3]),
    ];
    for (row, bits) in rows {
        let norms = [base::norm::on, torch_2_11::norm::on, torch_2_16::norm::on];
        assert_eq!(norms.map(|norm| agreed(|backend| norm(backend, row))), bits, "{row:?}");
    }
}

#[test]
fn one_attribute_gives_a_norm_and_a_sum_of_one_order() {
    let text = r#"lanes = 8, fold = "left", tail = "fma", acc = f32"#;
    assert_eq!(base::norm::CONTRACT.to_string(), text);
    assert_eq!(base::sum::CONTRACT, text.parse::<Contract>().unwrap());
    // Each lane after the first brings its two ones to the fold together.
    let xs = big_then_ones(15);
    assert_eq!([base::sum(&xs), torch_2_11::sum(&xs), torch_2_16::sum(&xs)], [B + 14.0; 3]);
}

#[test]
fn permutations_give_other_sums() {
    let mut seen = [(); 3].map(|()| std::collections::BTreeSet::new());
    for (plus, minus) in
        (0..4).flat_map(|plus| (0..4).map(move |minus| (plus, minus))).filter(|(a, b)| a != b)
    {
        let mut xs = [1.0; 4];
        (xs[plus], xs[minus]) = (1e8, -1e8);
        let sums = [
            sum!(xs, lanes = 1),
            sum!(xs, lanes = 4, fold = "pairwise"),
            sum!(xs, summation = "exact"),
        ];
        if (plus, minus) == (0, 2) {
            assert_eq!(sums, [1.0, 0.0, 2.0]);
        }
        for (seen, sum) in seen.iter_mut().zip(sums) {
            seen.insert(sum as i32);
        }
    }
    assert_eq!(seen.map(Vec::from_iter), [vec![0, 1, 2], vec![0, 2], vec![2]]);
}

#[test]
fn a_repeatable_sum_can_be_wrong() {
    let xs = [B, 1.0, -B];
    assert_eq!(
        [sum!(xs, lanes = 1), sum!(xs, lanes = 2, tail = "lanes"), sum!(xs, lanes = 1, acc = f64)],
        [0.0, 1.0, 1.0]
    );
}

#[test]
fn folds() {
    let xs = [B, 1.0, 1.0, 1.0, 3.0, 5.0, 2.0, -B];
    assert_eq!(sum!(xs, lanes = 8, fold = "left"), 10.0);
    assert_eq!(sum!(xs, lanes = 8, fold = "pairwise"), 12.0);
    assert_eq!(sum!(xs, preset = "ndarray-0.17"), 13.0);
    assert_eq!(sum!(xs, lanes = 8, fold = "((0+4)+(1+5))+((2+6)+(3+7))"), 14.0);
    assert_eq!(sum!(xs, lanes = 8, fold = "halves"), 15.0);
}

#[test]
fn lanes_tails_and_chunks() {
    assert_eq!(sum!(big_then_ones(9), lanes = 8, tail_at = "after"), B);
    assert_eq!(sum!(big_then_ones(9), lanes = 8, tail_at = "before"), B + 4.0);
    assert_eq!(sum!(big_then_ones(31), lanes = 1, fold = "pairwise"), B);
    assert_eq!(sum!(big_then_ones(31), lanes = 4, fold = "pairwise"), B + 24.0);
    assert_eq!(sum!(big_then_ones(31), lanes = 8, fold = "pairwise"), B + 28.0);
    assert_eq!(sum!(big_then_ones(31), lanes = 16, fold = "pairwise"), B + 30.0);
    assert_eq!(sum!(big_then_ones(6), lanes = 8, fold = "pairwise", tail = "serial"), B);
    assert_eq!(sum!(big_then_ones(6), lanes = 8, fold = "pairwise", tail = "lanes"), B + 4.0);
    assert_eq!(sum!(big_then_ones(7), lanes = 1, chunk = 8), B);
    assert_eq!(sum!(big_then_ones(7), lanes = 1, chunk = 4), B + 4.0);
    assert_eq!(sum!(big_then_ones(7), lanes = 1, chunk = 2), B + 6.0);
}

#[test]
fn the_address_does_not_matter() {
    for offset in 0..16 {
        let mut buffer = [1.0; 28];
        (buffer[offset], buffer[offset + 4]) = (B, -B);
        assert_eq!(sum!(buffer[offset..][..12], lanes = 4), 10.0);
    }
}

#[test]
fn widening_in_another_order_differs_on_a_rare_input() {
    macro_rules! filter {
        ($xs:expr, $($keys:tt)*) => {{
            #[reduction(acc = f64, widen = "term", $($keys)*)]
            fn filter(xs: &[f32]) -> f32 {
                const TAPS: [f32; 11] = [
                    0.001028, 0.007599, 0.036001, 0.109361, 0.213006, 0.266012, 0.213006, 0.109361, 0.036001, 0.007599, 0.001028,
                ];
                xs.iter().zip(TAPS).map(|(x, tap)| x * tap).sum()
            }
            agreed(|backend| filter::on(backend, &$xs))
        }};
    }
    let tiny = 2f32.powi(-53);
    let xs = [0.0, 0.0, 3.0, 3.0, tiny, 0.0, tiny, 0.0, 0.0, 0.0, 0.0];
    assert_eq!(filter!(xs, lanes = 1), 0x3edf46aa);
    assert_eq!(filter!(xs, chunk = 4, lanes = 4, fold = "pairwise"), 0x3edf46ab);
}

#[test]
fn a_fused_step_rounds_a_subnormal_once() {
    #[reduction(lanes = 1, contraction = "fma")]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }
    #[reduction]
    fn in_terms(xs: &[f32], b: f32, c: f32) -> (f32, f32) {
        let lane_by_lane = xs.iter().map(|x| std::convert::identity(x.mul_add(b, c))).sum::<f32>();
        (xs.iter().map(|x| x.mul_add(b, c)).sum::<f32>(), lane_by_lane)
    }
    let [a, b, c] = [0x97000800, 0x1cfff001, 0x00010002].map(f32::from_bits);
    assert_eq!(agreed(|backend| dot::on(backend, &[c, a], &[1.0, b])), 0x00010001);
    assert_eq!(agreed(|backend| in_terms::on(backend, &[a], b, c).0), 0x00010001);
    assert_eq!(agreed(|backend| in_terms::on(backend, &[a], b, c).1), 0x00010001);
}

#[test]
fn special_values() {
    let opposed = [f32::INFINITY, f32::NEG_INFINITY];
    assert_eq!(sum!(opposed,).to_bits(), 0x7fc00000);
    assert_eq!(sum!([f32::from_bits(0xffa00001)], lanes = 1).to_bits(), 0x7fc00000);
    assert_eq!(sum!(f64: opposed.map(f64::from),).to_bits(), 0x7ff8 << 48);
    assert_eq!(sum!(f64: [2.0, f64::INFINITY, 3.0], summation = "compensated"), f64::INFINITY);
    assert_eq!(sum!([], preset = "rust").to_bits(), 0x80000000);
    assert_eq!(sum!([], preset = "numpy-2.3").to_bits(), 0);
}

#[test]
fn a_small_matrix_product_has_the_one_nan() {
    #[reduction]
    fn product(a: &[f32; 16], b: &[f32; 16]) -> [f32; 16] {
        let mut out = [0.0; 16];
        for at in 0..16 {
            let mut sum = 0.0;
            for i in 0..4 {
                sum += a[at / 4 * 4 + i] * b[i * 4 + at % 4];
            }
            out[at] = sum;
        }
        out
    }
    for odd in [f32::from_bits(0xffc0_1234), f32::from_bits(0x7f80_0001), f32::INFINITY] {
        let [a, b] = std::hint::black_box([[odd; 16], [0.0; 16]]);
        assert_eq!(product(&a, &b).map(f32::to_bits), [0x7fc0_0000; 16]);
    }
}

#[test]
fn a_square_root_beside_neutral_terms_has_the_one_nan() {
    #[reduction]
    #[allow(clippy::needless_range_loop, reason = "it is one of the forms")]
    fn totals(x: f32) -> [f32; 3] {
        let (mut sum, roots) = (0.0, [x.abs().sqrt(), 0.0]);
        for i in 0..2 {
            sum += roots[i];
        }
        [[x, 1.0].iter().map(|x| x.sqrt()).product(), roots.iter().sum(), sum]
    }
    let [negative, odd] = std::hint::black_box([-1.0, f32::from_bits(0xffc0_1234)]);
    assert_eq!(totals(negative)[0].to_bits(), 0x7fc0_0000);
    assert_eq!(totals(odd).map(f32::to_bits), [0x7fc0_0000; 3]);

    // The optimiser turns a branch into a selection where it vectorises the caller.
    #[reduction]
    fn product(xs: &[f32]) -> f32 {
        xs.iter().product()
    }
    #[inline(never)]
    fn replace_all(xs: &mut [f32]) {
        xs.iter_mut().for_each(|x| *x = product(&[x.sqrt(), 1.0]));
    }
    let mut xs = [negative; 64];
    replace_all(std::hint::black_box(&mut xs));
    assert_eq!(xs.map(f32::to_bits), [0x7fc0_0000; 64]);
}

#[test]
fn sixteen_bit_sums_do_not_stall() {
    assert_eq!(sum!(bf16: [bf16::ONE; 1024],).to_f32(), 1024.0);
    assert_eq!(sum!(f16: [f16::from_f32(0.5); 6000], lanes = 1).to_f32(), 3000.0);
}

#[test]
fn a_wide_sum_is_rounded_once_to_sixteen_bits() {
    // Through f32 the last term would vanish, and the tie would round down.
    let xs = [1.0, 2f32.powi(-8), 2f32.powi(-50)].map(bf16::from_f32);
    assert_eq!(sum!(bf16: xs, lanes = 1, acc = f64).to_f32(), 1.0 + 2f32.powi(-7));
}

#[test]
fn a_norm_squared_in_f64_does_not_overflow() {
    #[reduction]
    fn norm(xs: &[f32]) -> f32 {
        xs.iter().map(|&x| f64::from(x) * f64::from(x)).sum::<f64>().sqrt() as f32
    }
    assert_eq!(
        agreed(|backend| norm::on(backend, &[3.0, 4.0].map(|x| x * 2f32.powi(70)))),
        0x63a00000
    );
}

#[test]
fn min_and_max_do_not_depend_on_position() {
    macro_rules! extremes {
        ($xs:expr, $start:expr, $($keys:tt)*) => {{
            #[reduction($($keys)*)]
            fn extremes(xs: &[f32], start: f32) -> [f32; 2] {
                [xs.iter().copied().fold(start, f32::min), xs.iter().copied().fold(-start, f32::max)]
            }
            [0, 1].map(|i| agreed(|backend| extremes::on(backend, &$xs, $start)[i]) as u32)
        }};
    }
    let bits = |xs: [f32; 2]| xs.map(f32::to_bits);
    for (len, at) in [3, 70].into_iter().flat_map(|len| (0..len).map(move |at| (len, at))) {
        let mut xs: Vec<f32> = [2.0, 5.0].into_iter().cycle().take(len - 1).collect();
        xs.insert(at, f32::NAN);
        assert_eq!(extremes!(xs, f32::INFINITY,), bits([2.0, 5.0]));
        assert_eq!(extremes!(xs, f32::INFINITY, nan = "propagate"), [0x7fc00000; 2]);
        for zero in [0.0, -0.0] {
            let mut xs = vec![zero; len];
            xs[at] = -zero;
            assert_eq!(extremes!(xs, f32::INFINITY,), bits([-0.0, 0.0]));
        }
    }
    assert_eq!(extremes!([f32::INFINITY], f32::NAN,), bits([f32::INFINITY; 2]));
    assert_eq!(extremes!([f32::NAN], f32::NAN,), [0x7fc00000; 2]);
}

#[test]
fn padding_never_enters_as_a_term() {
    #[reduction(lanes = 16, tail = "lanes")]
    fn sums(xs: &[f32]) -> [f32; 2] {
        [
            xs.iter().map(|x| 1.0 / x).sum::<f32>(),
            xs.iter().map(|x| (x - 3.0) * (x - 3.0)).sum::<f32>(),
        ]
    }
    for (len, backend) in
        (0..40).flat_map(|len| Backend::available().map(move |backend| (len, backend)))
    {
        assert_eq!(sums::on(backend, &vec![2.0; len]), [len as f32 / 2.0, len as f32]);
    }
}

#[test]
#[should_panic(expected = "the input has 101 elements, but the contract has max_len = 100")]
fn an_input_past_max_len_panics() {
    let _ = sum!([1.0; 101], lanes = 1, max_error = 1e-4, max_len = 100);
}

#[test]
#[should_panic(
    expected = "the input has at least 1024 elements, but the contract has max_len = 100"
)]
fn an_endless_input_past_max_len_panics() {
    #[reduction(max_error = 1e-4, max_len = 100)]
    fn sum() -> f32 {
        std::iter::repeat(1.0).sum()
    }
    sum();
}

#[test]
fn the_default_order_is_fixed() {
    let harmonic: Vec<f32> = (1..=100_003).map(|i| 1.0 / i as f32).collect();
    let stated = sum!(
        harmonic,
        lanes = 64,
        fold = "halves",
        tail = "lanes",
        chunk = 4096,
        merge = "pairwise"
    );
    assert_eq!(sum!(harmonic,).to_bits(), stated.to_bits());
    let harmonic: Vec<f64> = (1..=100_003).map(|i| 1.0 / f64::from(i)).collect();
    let stated = sum!(f64: harmonic, lanes = 32, fold = "halves", tail = "lanes", chunk = 4096, merge = "pairwise");
    assert_eq!(sum!(f64: harmonic,).to_bits(), stated.to_bits());
}
