//! Batches of every shape that has a kernel of its own, on values that tell signed zeros and fused
//! products apart.

use reduce_runtime::{Batch, reduction};

use crate::support::{Kind, Number, rng, values};

type Each<T> = fn(Batch<'_, T>, Batch<'_, T>, &mut [T]);

/// Rows and columns, each against a second matrix and against one slice.
fn check<T: Number>(
    plain: fn(&[T], &[T]) -> T,
    each: Each<T>,
    count: usize,
    len: usize,
    kind: Kind,
) {
    let [a, mut b] = [1, 2].map(|seed| values::<T>(kind, count * len, &mut rng(seed)));
    if let Kind::Tiny = kind {
        // Products that all underflow from below: only a lane without terms makes their sum +0.
        let sign = |x: &T| -x.to_f64().signum();
        let tiny = 2f64.powi(-T::FLOAT.max_exponent());
        b = a.iter().map(|x| T::from_f64(sign(x) * tiny)).collect();
    }
    let transposed = |m: &[T]| (0..len * count).map(|i| m[i % count * len + i / count]).collect();
    let [a_t, b_t]: [Vec<T>; 2] = [transposed(&a), transposed(&b)];
    let same = Batch::from(&b[..len]);
    for (first, second, stride) in [
        (Batch::rows(&a, len), Batch::rows(&b, len), len),
        (Batch::rows(&a, len), same, 0),
        (Batch::columns(&a_t, count), Batch::columns(&b_t, count), len),
        (Batch::columns(&a_t, count), same, 0),
    ] {
        let mut out = vec![T::default(); count];
        each(first, second, &mut out);
        for (r, got) in out.into_iter().enumerate() {
            let want = plain(&a[r * len..][..len], &b[r * stride..][..len]);
            assert_eq!(
                got.bits(),
                want.bits(),
                "result {r} of {count}, on {len} {kind:?} elements"
            );
        }
    }
}

fn sweep<T: Number>(plain: fn(&[T], &[T]) -> T, each: Each<T>) {
    for len in (1..=18).chain([24, 25, 32, 33, 41, 49, 57, 63, 64, 65, 72, 127, 256, 257]) {
        for kind in [Kind::Mild, Kind::Tiny] {
            check(plain, each, 33 + len % 64, len, kind);
        }
    }
    // More results than a tile, many rows, and more than a chunk.
    for (count, len) in [(1100, 2), (530, 13), (70, 600), (3, 4200)] {
        check(plain, each, count, len, Kind::Mild);
    }
}

macro_rules! shapes {
    ($($name:ident: $ty:ident [$($keys:tt)*];)*) => {$(
        #[test]
        fn $name() {
            #[reduction($($keys)*)]
            fn dot(a: &[$ty], b: &[$ty]) -> $ty {
                a.iter().zip(b).map(|(a, b)| a * b).sum()
            }
            sweep(dot, |a, b, out| dot::each(a, b, out));
        }
    )*};
}

shapes! {
    unfused: f32 [];
    fused: f32 [contraction = "fma"];
    fused_f64: f64 [contraction = "fma"];
    sixteen_lanes: f32 [lanes = 16, fold = "halves", tail = "lanes", contraction = "fma", init = -0.0];
    four_lanes: f64 [lanes = 4, fold = "halves", tail = "lanes", summation = "compensated"];
    cascade: f32 [lanes = 1, cascade = 2];
    unrolled_cascade: f32 [lanes = 2, unroll = 3, cascade = 2, contraction = "fma"];
    pairs: f32 [lanes = 2, load = "pair", cascade = 2];
    short_in_a_cascade: f32 [lanes = 32, cascade = 2, short = "scalar", contraction = "fma", tail = "fma"];
    torch: f64 [preset = "torch-2.16"];
    short_in_one_lane: f32 [lanes = 32, short = "scalar", contraction = "fma"];
}

/// Beyond the cache, tall columns are read in bands, and as many lanes at a time as their width allows.
#[test]
fn columns_of_a_large_matrix() {
    #[reduction]
    fn single(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
    #[reduction(lanes = 4, fold = "halves", tail = "lanes", summation = "compensated", acc = f64)]
    fn few_lanes(xs: &[f32]) -> f32 {
        xs.iter().map(|x| x * x).sum()
    }
    #[reduction(lanes = 256, fold = "halves", tail = "lanes")]
    fn many_lanes(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
    #[reduction]
    fn two_passes(xs: &[f32]) -> f32 {
        let max = xs.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        let sum: f32 = xs.iter().sum();
        sum + xs.iter().map(|x| x - max).sum::<f32>()
    }
    type Calls = (fn(&[f32]) -> f32, fn(Batch<'_, f32>, &mut [f32]));
    let calls: [Calls; 4] = [
        (two_passes, |xs, out| two_passes::each(xs, out)),
        (single, |xs, out| single::each(xs, out)),
        (few_lanes, |xs, out| few_lanes::each(xs, out)),
        (many_lanes, |xs, out| many_lanes::each(xs, out)),
    ];
    let all = values::<f32>(Kind::Mild, 1_200_000, &mut rng(3));
    for (len, count) in [(59_001, 20), (9001, 130), (2049, 530), (257, 4500), (17, 70_000)] {
        let matrix = &all[..len * count];
        for (plain, each) in calls {
            let mut out = vec![0.0; count];
            each(Batch::columns(matrix, count), &mut out);
            for c in (0..count).step_by(count / 19).chain([count - 1]) {
                let column: Vec<f32> = matrix[c..].iter().step_by(count).copied().collect();
                assert_eq!(out[c].bits(), plain(&column).bits(), "column {c} of {len} × {count}");
            }
        }
    }
}

#[test]
fn fused_products_of_a_large_matrix() {
    #[reduction(lanes = 16, fold = "halves", tail = "lanes", contraction = "fma", init = -0.0)]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }
    check(dot, |a, b, out| dot::each(a, b, out), 130, 8100, Kind::Mild);
}

#[test]
fn one_long_row_may_have_any_stride() {
    #[reduction(lanes = 1)]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }
    let (row, mut out) = (vec![3.0; 1 << 20], [0.0; 512]);
    let columns = Batch::columns(&row, out.len()).stride(usize::MAX);
    dot::each(columns, columns, &mut out);
    assert_eq!(out, [9.0; 512]);
}

#[test]
fn each_result_has_its_own_captures() {
    #[reduction]
    fn squares(xs: &[u8], ys: &[f32]) -> f32 {
        let mean = ys.iter().sum::<f32>() / ys.len() as f32;
        xs.iter().map(|&x| (f32::from(x) - mean).powi(2)).sum()
    }
    for (count, len) in [(600, 5), (100, 40)] {
        let ys = values::<f32>(Kind::Mild, count * len, &mut rng(1));
        let xs: Vec<u8> = ys.iter().map(|y| y.to_bits() as u8).collect();
        let mut out = vec![0.0; count];
        squares::each(Batch::rows(&xs, len), Batch::rows(&ys, len), &mut out);
        let want = xs.chunks(len).zip(ys.chunks(len)).map(|(xs, ys)| squares(xs, ys));
        assert_eq!(out, want.collect::<Vec<_>>());
    }
}

#[test]
fn a_stream_takes_one_value_at_a_time() {
    #[reduction(lanes = 8, chunk = 100, split = 20, merge = "pairwise")]
    fn sum(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
    for len in [0, 1, 8, 20, 21, 100, 101, 777] {
        let xs = values::<f32>(Kind::Mild, len, &mut rng(1));
        let mut stream = sum::stream_of(len);
        xs.iter().for_each(|&x| stream.push(&[x]));
        assert_eq!(stream.finish().to_bits(), sum(&xs).to_bits(), "{len} elements");
    }
}
