//! Exact sums against big integers, on every backend and in every way of calling them.

mod oracle;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use half::{bf16, f16};
use num_bigint::BigInt;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_runtime::{Backend, Batch, reduction};

#[reduction(summation = "exact")]
mod rounded {
    use half::{bf16, f16};

    pub fn sum32(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    pub fn sum64(xs: &[f64]) -> f64 {
        xs.iter().sum()
    }

    pub fn sum_f16(xs: &[f16]) -> f16 {
        xs.iter().sum()
    }

    pub fn sum_bf16(xs: &[bf16]) -> bf16 {
        xs.iter().sum()
    }

    pub fn reciprocals(xs: &[f32]) -> f32 {
        xs.iter().map(|x| 1.0 / x).sum()
    }
}

#[reduction(summation = "exact", contraction = "fma", init = -0.0)]
mod unrounded {
    pub fn dot32(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    pub fn dot64(a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    pub fn from_negative_zero32(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    pub fn from_negative_zero64(xs: &[f64]) -> f64 {
        xs.iter().sum()
    }

    pub fn moments(xs: &[f32]) -> (f32, f32, f64) {
        let sum = xs.iter().sum::<f32>();
        let squares = xs.iter().map(|x| x * x).sum::<f32>();
        let wide = xs.iter().map(|&x| x as f64 * 0.1).sum::<f64>();
        (sum, squares, wide)
    }
}

use oracle::*;
use rounded::*;
use unrounded::*;

/// Asserts that the function has the bits of `$expected` on every backend.
macro_rules! check {
    ($function:ident($($input:expr),*), $expected:expr $(, $($context:tt)*)?) => {{
        let expected = u64::from($expected);
        for backend in Backend::available() {
            let got = u64::from($function::on(backend, $($input),*).to_bits());
            let context = concat!(stringify!($function($($input),*)));
            assert!(got == expected, "{context} on {backend}: {got:x}, not {expected:x} {:?}", ($($($context)*)?));
        }
    }};
}

/// Calls `test` on terms of many lengths and spans, which between them take every path.
fn sweep(format: Format, test: impl Fn(&[u64], &[u64])) {
    let mut rng = ChaCha8Rng::seed_from_u64(format.sign());
    for binades in [0, 12, 20, 31, 70, 160, 240, 300, 440, 2046] {
        for len in [1, 2, 7, 16, 33, 47, 65, 130, 300, rng.random_range(1020..1030), 2100] {
            let cancel = len > 300 || rng.random();
            let [a, b] = format.terms(&mut rng, len, binades, cancel);
            test(&a, &b);
        }
    }
}

#[test]
fn f32_sums_and_dots_are_the_nearest_float() {
    sweep(F32, |a, b| {
        check!(sum32(&f32s(a)), F32.sum(a), a.len());
        check!(dot32(&f32s(a), &f32s(b)), F32.dot(a, b), a.len());
    });
}

#[test]
fn f64_sums_and_dots_are_the_nearest_float() {
    sweep(F64, |a, b| {
        check!(sum64(&f64s(a)), F64.sum(a), a.len());
        check!(dot64(&f64s(a), &f64s(b)), F64.dot(a, b), a.len());
    });
}

#[test]
fn sixteen_bit_sums_are_rounded_once() {
    let halves = |bits: &[u64]| bits.iter().map(|&x| f16::from_bits(x as u16)).collect::<Vec<_>>();
    let brains = |bits: &[u64]| bits.iter().map(|&x| bf16::from_bits(x as u16)).collect::<Vec<_>>();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for len in 1..60 {
        let xs = F16.random(&mut rng, len, len as u64 / 2);
        check!(sum_f16(&halves(&xs)), F16.sum(&xs));
        let xs = BF16.random(&mut rng, len, len as u64);
        check!(sum_bf16(&brains(&xs)), BF16.sum(&xs));
    }
    // By way of `f32` or `f64`, the last term would be lost and the tie would go down.
    check!(sum_f16(&[2048.0, 1.0, two(-24)].map(f16::from_f64)), f16::from_f64(2050.0).to_bits());
    check!(sum_bf16(&[256.0, 1.0, two(-100)].map(bf16::from_f64)), bf16::from_f64(258.0).to_bits());
}

#[test]
fn sums_that_share_a_pass_are_each_exact() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let tenth = F64.decode(0.1f64.to_bits());
    for (len, binades) in [(0, 0), (5, 3), (100, 30), (1100, 5), (1100, 254)] {
        let xs = F32.random(&mut rng, len, binades);
        let wide = F64.nearest(&xs.iter().map(|&x| product(F32.decode(x), tenth)).sum());
        let expected = match len {
            0 => [F32.sign(), F32.sign(), F64.sign()],
            _ => [F32.sum(&xs), F32.dot(&xs, &xs), wide],
        };
        for backend in Backend::available() {
            let (sum, squares, wide) = moments::on(backend, &f32s(&xs));
            assert_eq!([sum.to_bits().into(), squares.to_bits().into(), wide.to_bits()], expected);
        }
    }
}

/// A slab of the largest terms makes the most carries. Among them is one whose last bit lies at
/// the edge of what a level holds.
#[test]
fn carries_leave_the_last_bit_alone() {
    fn slab<T: Copy + std::ops::Neg<Output = T>>(large: T, small: T) -> Vec<T> {
        [&[small][..], &[large; 1023], &[-large; 1023]].concat()
    }
    // Up to 1024 terms are one slab, and a stream carries its guess at the scale to the next.
    macro_rules! check_slab {
        ($sum:ident, $large:expr, $small:expr) => {{
            let xs = slab($large, $small);
            check!($sum(&xs), $small.to_bits());
            let mut stream = $sum::stream();
            xs.chunks(1024).for_each(|piece| stream.push(piece));
            assert_eq!(stream.finish().to_bits(), $small.to_bits());
        }};
    }
    for gap in [19, 20, 21, 22, 61, 62, 63, 64] {
        check_slab!(sum32, 2.0f32.next_down(), (two(1 - gap) as f32).next_up());
    }
    for gap in [30, 31, 32, 33, 34, 35, 74, 75, 76, 77, 300] {
        // The second leaves the most for the next level. The third is above the first guess.
        for large in [two(10), two(9) + two(-32), 4000.0 + two(-31)].map(f64::next_down) {
            check_slab!(sum64, large, two(10 - gap).next_up());
        }
    }
    check_slab!(sum64, f64::MAX, two(-1074));

    // The same for products, where the last term takes off all but the error of the small one.
    for exponent in -18..-12 {
        let (large, small) = (1.0f32.next_up(), (two(exponent) as f32).next_up());
        let a = [slab(large, small), vec![-small * small]].concat();
        let b = [&[small][..], &[3.0 / 2048.0; 2046], &[1.0]].concat();
        check!(dot32(&a, &b), (two(2 * exponent - 46) as f32).to_bits());
    }
}

#[test]
fn the_scale_may_change_from_slab_to_slab() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let (mut stream, mut all) = (sum64::stream(), Vec::new());
    for binades in [0, 5, 2046, 5, 5, 100, 0, 20, 20, 5] {
        let xs = F64.random(&mut rng, 200, binades);
        stream.push(&f64s(&xs));
        stream.push(&[0.0; 40]);
        all.extend(xs);
    }
    let opposite: Vec<_> = f64s(&all[1..]).iter().map(|x| -x).collect();
    stream.push(&opposite);
    assert_eq!(stream.finish().to_bits(), all[0]);
}

#[test]
fn ties_go_to_even_unless_a_distant_bit_decides() {
    let (ulp, least) = (f64::EPSILON, two(-1074));
    for sign in [1.0, -1.0] {
        for (terms, expected) in [
            ([1.0, ulp / 2.0, 0.0], 1.0),
            ([1.0, ulp / 2.0, least], 1.0 + ulp),
            ([1.0 + ulp, ulp / 2.0, 0.0], 1.0 + 2.0 * ulp),
            ([1.0 + ulp, ulp / 2.0, -least], 1.0 + ulp),
            ([1.0, -ulp / 4.0, 0.0], 1.0),
            ([1.0, -ulp / 4.0, -least], 1.0f64.next_down()),
            ([f64::MAX, two(970), 0.0], f64::INFINITY),
            ([f64::MAX, two(970), -least], f64::MAX),
            ([f64::MIN_POSITIVE, -least, 0.0], f64::MIN_POSITIVE.next_down()),
        ] {
            check!(sum64(&terms.map(|x| sign * x)), (sign * expected).to_bits(), terms);
        }
    }
    // By way of `f64`, this would be a tie.
    check!(sum32(&[1.0, f32::EPSILON / 2.0, 1e-45]), 1.0f32.next_up().to_bits());
    check!(sum32(&[f32::MAX, two(103) as f32, -1e-45]), f32::MAX.to_bits());
}

#[test]
fn products_may_overflow_or_underflow_alone() {
    let (max, least) = (f64::MAX, two(-1074));
    check!(dot64(&[max, 3.0, max], &[max, 1.0, -max]), 3.0f64.to_bits());
    check!(dot64(&[max], &[-max]), f64::NEG_INFINITY.to_bits());
    check!(dot64(&[least; 4], &[0.25; 4]), least.to_bits());
    check!(dot64(&[least], &[0.5]), 0u64);
    check!(dot64(&[least, least], &[0.5, least]), least.to_bits());
    check!(dot64(&[least], &[-least]), (-0.0f64).to_bits());
    // The rounded product is normal, but its error is too small for any `f64`.
    let a = two(-500).next_up();
    check!(dot64(&[a, a * a, least], &[a, -1.0, 0.5]), least.to_bits());
    check!(dot32(&[f32::MAX, 3.0, f32::MAX], &[f32::MAX, 1.0, -f32::MAX]), 3.0f32.to_bits());
    check!(dot32(&[1e-45, 1e-45], &[0.5, 1e-45]), 1u32);
}

#[test]
fn a_zero_is_negative_only_if_init_and_every_term_are() {
    for len in [0, 1, 9, 40, 1030] {
        let zeros = vec![-0.0; len];
        check!(sum64(&zeros), 0u64, len);
        for (extra, expected) in [
            (&[][..], -0.0),
            (&[0.0], 0.0),
            (&[1.0, -1.0], 0.0),
            (&[1e30, 1e-30, -1e30, -1e-30], 0.0),
        ] {
            let wide = [extra, &zeros].concat();
            let narrow: Vec<_> = wide.iter().map(|&x| x as f32).collect();
            check!(from_negative_zero64(&wide), f64::to_bits(expected), len);
            check!(dot64(&wide, &vec![3.0; wide.len()]), f64::to_bits(expected), len);
            check!(from_negative_zero32(&narrow), (expected as f32).to_bits(), len);
            check!(dot32(&narrow, &vec![3.0; wide.len()]), (expected as f32).to_bits(), len);
        }
    }
}

#[test]
fn infinities_and_nan_add_as_ieee_says() {
    const INF: f64 = f64::INFINITY;
    let nan = f64::from_bits(0x7ff8 << 48);
    for (len, at) in [(3, 0), (40, 17), (1100, 3), (1100, 1098)] {
        for (first, last, expected) in [
            (INF, -3e38, INF),
            (-INF, -INF, -INF),
            (INF, -INF, nan),
            (-nan, 1.0, nan),
            (INF, nan, nan),
        ] {
            let mut wide = vec![-3e38; len];
            (wide[at], wide[len - 1]) = (first, last);
            let narrow: Vec<_> = wide.iter().map(|&x| x as f32).collect();
            let expected32 =
                if expected.is_nan() { 0x7fc0_0000 } else { (expected as f32).to_bits() };
            check!(sum64(&wide), expected.to_bits(), len);
            check!(dot64(&wide, &vec![1e300; len]), expected.to_bits(), len);
            check!(sum32(&narrow), expected32, len);
            check!(dot32(&narrow, &vec![1e30; len]), expected32, len);
        }
    }
    check!(dot64(&[INF, 1.0], &[0.0, 1.0]), nan.to_bits());
    check!(dot32(&[0.0, 1.0], &[f32::INFINITY, 1.0]), 0x7fc0_0000u32);
}

#[test]
fn known_answers() {
    for i in 0..4 {
        for j in (0..4).filter(|&j| j != i) {
            let mut xs = [1.0; 4];
            (xs[i], xs[j]) = (1e8, -1e8);
            check!(sum32(&xs), 2.0f32.to_bits(), xs);
        }
    }
    check!(sum64(&[1e308, 1e308, -1e308]), 1e308f64.to_bits());
    check!(sum64(&[-1.0]), (-1.0f64).to_bits());
    check!(sum_bf16(&[bf16::ONE; 1024]), bf16::from_f32(1024.0).to_bits());
    check!(sum_f16(&[f16::from_f32(0.5); 6000]), f16::from_f32(3000.0).to_bits());
}

#[test]
fn padding_is_no_term() {
    for len in 1..40u8 {
        check!(reciprocals(&vec![1.0; len.into()]), f32::from(len).to_bits());
        let wide = [vec![1.0; len.into()], vec![1e-30, -1e-30]].concat();
        check!(reciprocals(&wide), f32::from(len).to_bits());
    }
}

#[test]
fn a_term_that_is_plain_rust_runs_once_per_element() {
    struct Counted(f64, AtomicU32);

    impl Counted {
        fn read(&self) -> f64 {
            self.1.fetch_add(1, Relaxed);
            self.0
        }
    }

    #[reduction(summation = "exact")]
    fn sum(xs: &[Counted]) -> f64 {
        xs.iter().map(|x| x.read()).sum()
    }

    let mut rng = ChaCha8Rng::seed_from_u64(4);
    for (len, binades) in [(13, 0), (1100, 10), (9000, 500)] {
        let [bits, _] = F64.terms(&mut rng, len, binades, true);
        let xs: Vec<_> = f64s(&bits).into_iter().map(|x| Counted(x, 0.into())).collect();
        assert_eq!([sum(&xs).to_bits(), sum::par(&xs).to_bits()], [F64.sum(&bits); 2]);
        assert!(xs.iter().all(|x| x.1.load(Relaxed) == 2));
    }
}

#[test]
fn no_order_cut_or_merge_moves_a_bit() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    for binades in [10, 100, 2046] {
        let [bits, _] = F64.terms(&mut rng, 1500, binades, true);
        let (mut xs, expected) = (f64s(&bits), F64.sum(&bits));
        for _ in 0..3 {
            xs.shuffle(&mut rng);
            check!(sum64(&xs), expected);

            let (mut whole, mut parts, mut rest) = (sum64::stream_of(1500), Vec::new(), &xs[..]);
            while !rest.is_empty() {
                let piece = rest.split_off(..rng.random_range(0..=rest.len().min(400))).unwrap();
                let mut part = sum64::stream();
                part.push(piece);
                parts.push(part);
                whole.push(piece);
            }
            while parts.len() > 1 {
                parts.shuffle(&mut rng);
                let other = parts.pop().unwrap();
                parts[0].merge(&other);
            }
            assert_eq!(parts[0].to_bytes(), whole.to_bytes());
            assert_eq!(
                [whole, parts.remove(0)].map(|stream| stream.finish().to_bits()),
                [expected; 2]
            );
        }
    }
}

#[test]
fn batches_have_the_exact_sum_of_each_row_and_column() {
    let bits = F32.random(&mut ChaCha8Rng::seed_from_u64(6), 11 * 37, 25);
    let (mut rows, mut columns) = ([0.0; 11], [0.0; 37]);
    sum32::each(Batch::rows(&f32s(&bits), 37), &mut rows);
    sum32::par_each(Batch::columns(&f32s(&bits), 37), &mut columns);
    for (sum, row) in rows.iter().zip(bits.chunks(37)) {
        assert_eq!(u64::from(sum.to_bits()), F32.sum(row));
    }
    for (i, sum) in columns.iter().enumerate() {
        let column: Vec<_> = bits[i..].iter().copied().step_by(37).collect();
        assert_eq!(u64::from(sum.to_bits()), F32.sum(&column));
    }
}

#[test]
fn no_thread_count_moves_a_bit() {
    // Long enough to be shared out. The first and the last term are far larger than the sum.
    let period = F32.random(&mut ChaCha8Rng::seed_from_u64(7), 1001, 12);
    let xs = [&[f32::MAX][..], &f32s(&period).repeat(530), &[f32::MIN]].concat();
    let expected = F32.nearest(&(period.iter().map(|&x| F32.value(x)).sum::<BigInt>() * 530));
    assert!(expected & !F32.sign() < F32.infinity());
    for threads in [1, 2, 3, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(u64::from(pool.install(|| sum32::par(&xs)).to_bits()), expected);
    }
}

#[test]
fn merges_reach_far_past_2_to_the_32_terms() {
    let [a, b] = F64.terms(&mut ChaCha8Rng::seed_from_u64(8), 8, 2046, false);
    let mut stream = dot64::stream();
    stream.push(&f64s(&a), &f64s(&b));
    let mut opposite = dot64::stream();
    opposite.push(&f64s(&a).iter().map(|a| -a).collect::<Vec<_>>(), &f64s(&b));
    stream.push(&[0.1], &[1.0]);
    for _ in 0..58 {
        stream.merge(&stream.clone());
        opposite.merge(&opposite.clone());
    }
    stream.merge(&opposite);
    assert_eq!(stream.finish().to_bits(), (0.1 * two(58)).to_bits());
}

#[test]
#[ignore = "takes seconds in a release build"]
fn more_than_2_to_the_32_terms_are_pushed() {
    const PUSHES: u32 = (1 << 16) + 3;
    for binades in [0, 400] {
        let mut rng = ChaCha8Rng::seed_from_u64(9);
        let magnitude = |_| two(rng.random_range(0..=binades)) * rng.random_range(1.0..2.0);
        let xs: Vec<_> = (0..1 << 16).map(magnitude).collect();
        let mut rest = xs.iter().map(|x| F64.value(x.to_bits())).sum::<BigInt>() * PUSHES;
        let mut stream = sum64::stream();
        (0..PUSHES).for_each(|_| stream.push(&xs));
        // Taking each result off in turn shows every bit of the sum.
        loop {
            let sum = stream.clone().finish();
            assert_eq!(sum.to_bits(), F64.nearest(&rest));
            if sum == 0.0 {
                break;
            }
            stream.push(&[-sum]);
            rest -= F64.value(sum.to_bits());
        }
    }
}
