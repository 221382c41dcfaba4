//! The law: each result of a batch, a pool or a stream has the bits of the plain call.
//!
//! These calls use the best backend. CI repeats them with `REDUCE_BACKEND=scalar`, and emulated.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod bodies;
mod far;
mod shapes;

use std::fmt::Debug;
use std::sync::LazyLock;

use ndarray::{ArrayView2, s};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rayon::{ThreadPool, ThreadPoolBuilder};
use reduce_runtime::{Batch, reduction};
use support::{Kind, rng, values};

static POOLS: LazyLock<Vec<ThreadPool>> = LazyLock::new(|| {
    (1..=8).map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap()).collect()
});

fn data(len: usize, rng: &mut ChaCha8Rng) -> Vec<f32> {
    values(Kind::Mild, len, rng)
}

/// Debug output tells apart any two floats that are not NaN, zeros too.
#[track_caller]
fn assert_same<R: Debug>(got: R, want: R, case: impl Debug) {
    assert_eq!(format!("{got:?}"), format!("{want:?}"), "{case:?}");
}

/// Cuts `0..len` into pieces of very different sizes, empty ones too.
fn cuts(len: usize, rng: &mut ChaCha8Rng) -> Vec<std::ops::Range<usize>> {
    let (mut pieces, mut at) = (Vec::new(), 0);
    while at < len {
        let most = [3, 40, 700, len][rng.random_range(0..4)];
        let end = len.min(at + rng.random_range(0..=most));
        pieces.push(at..end);
        at = end;
    }
    pieces
}

type Each<R> = fn(Batch<'_, f32>, Batch<'_, f32>, &mut [R]);

/// Runs `each` over every kind of batch, beside a second batch and beside a plain slice.
fn check_batches<R: Debug + Default + Clone>(plain: fn(&[f32], &[f32]) -> R, each: Each<R>) {
    let mut rng = rng(3);
    for (count, len) in
        [(0, 5), (1, 1), (3, 8), (7, 33), (32, 11), (45, 70), (131, 17), (5, 300), (33, 131)]
    {
        let [a, b] = [(); 2].map(|()| data((count + 2) * (len + 3), &mut rng));
        let rows = |m: &[f32], stride: usize| {
            (0..count).map(|r| m[r * stride..][..len].to_vec()).collect::<Vec<_>>()
        };
        let columns = |m: &[f32], stride: usize| {
            (0..count).map(|c| (0..len).map(|r| m[r * stride + c]).collect()).collect()
        };
        let slices: Vec<_> = (0..count).map(|r| &a[r..][..len]).collect();
        let view = ArrayView2::from_shape((count + 2, len + 3), &a).unwrap();
        let copies =
            |view: ArrayView2<f32>| view.rows().into_iter().map(|row| row.to_vec()).collect();

        let mut firsts = vec![
            ("rows", Batch::rows(&a[..count * len], len), rows(&a, len)),
            (
                "padded rows",
                Batch::rows(&a[..(count * (len + 3)).saturating_sub(3)], len).stride(len + 3),
                rows(&a, len + 3),
            ),
            ("windows", Batch::windows(&a[..count + len - 1], len), rows(&a, 1)),
            ("slices", Batch::slices(&slices), rows(&a, 1)),
        ];
        for view in [view.slice_move(s![..count, ..len]), view.slice_move(s![..count;-1, ..len;-1])]
        {
            firsts.push(("view", view.into(), copies(view)));
        }
        let mut seconds = vec![
            ("slice", Batch::from(&b[..len]), rows(&b, 0)),
            ("rows", Batch::rows(&b[..count * len], len), rows(&b, len)),
        ];
        if count > 0 {
            let transposed =
                ArrayView2::from_shape((len, count), &a[..len * count]).unwrap().reversed_axes();
            firsts.push(("transposed view", transposed.into(), columns(&a, count)));
            firsts.push((
                "padded columns",
                Batch::columns(&a[..len * (count + 2)], count).stride(count + 2),
                columns(&a, count + 2),
            ));
            seconds.push(("columns", Batch::columns(&b[..len * count], count), columns(&b, count)));
        }
        for ((first, a, a_slices), (second, b, b_slices)) in
            firsts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b)))
        {
            let mut out = vec![R::default(); count];
            each(*a, *b, &mut out);
            let want = a_slices.iter().zip(b_slices).map(|(a, b)| plain(a, b)).collect();
            assert_same(out, want, (first, second, count, len));
        }
    }
}

/// `each` is `par_each`, on batches large enough to leave the calling thread.
fn check_par_each<R: Debug + Default + Clone + Send>(
    plain: fn(&[f32], &[f32]) -> R,
    each: Each<R>,
) {
    let (count, len) = (1203, 250);
    let (matrix, query) = (data(count * len, &mut rng(4)), data(len, &mut rng(5)));
    let rows: Vec<_> = matrix.chunks(len).map(|row| plain(row, &query)).collect();
    let column = |c: usize| matrix[c..].iter().step_by(count).copied().collect::<Vec<_>>();
    let columns: Vec<_> = (0..count).map(|c| plain(&column(c), &query)).collect();
    for (index, pool) in POOLS.iter().enumerate() {
        let (batch, want) = if index % 2 == 0 {
            (Batch::rows(&matrix, len), &rows)
        } else {
            (Batch::columns(&matrix, count), &columns)
        };
        let mut out = vec![R::default(); count];
        pool.install(|| each(batch, Batch::from(&query), &mut out));
        assert_same(&out, want, pool);
    }
}

/// Long enough for `par` to use threads.
const LONG: usize = (1 << 20) + 4567;

static LONG_DATA: LazyLock<Vec<f32>> = LazyLock::new(|| data(LONG + 1, &mut rng(6)));

fn check_par<R: Debug + Send>(plain: fn(&[f32], &[f32]) -> R, par: fn(&[f32], &[f32]) -> R) {
    for (len, pools) in
        [(0, &POOLS[1..2]), (1000, &POOLS[1..2]), (270_001, &POOLS[..]), (LONG, &POOLS[2..3])]
    {
        let (a, b) = (&LONG_DATA[..len], &LONG_DATA[1..=len]);
        let want = plain(a, b);
        for pool in pools {
            assert_same(&pool.install(|| par(a, b)), &want, (len, pool));
        }
    }
}

macro_rules! call {
    (each) => { check_batches(f, |a, b, out| f::each(a, b, out)) };
    (par_each) => { check_par_each(f, |a, b, out| f::par_each(a, b, out)) };
    (par) => { check_par(f, f::par) };
    (stream) => { call!(streams: |_| f::stream()) };
    (stream_of) => { call!(streams: f::stream_of) };
    (streams: $open:expr) => {{
        let mut rng = rng(7);
        for len in (0..70).chain([255, 256, 257, 1000, 4096, 8192, 8193, 20_011, 40_960]) {
            let (a, b) = (data(len, &mut rng), data(len, &mut rng));
            let mut stream = $open(len);
            for piece in cuts(len, &mut rng) {
                stream.push(&a[piece.clone()], &b[piece]);
            }
            assert_same(stream.finish(), f(&a, &b), len);
        }
    }};
}

macro_rules! law {
    ($($name:ident $keys:tt |$a:ident, $b:ident| -> $output:ty $body:block $($call:ident),*;)*) => {$(
        mod $name {
            use super::*;

            #[reduction $keys]
            fn f($a: &[f32], $b: &[f32]) -> $output $body

            $(#[test]
            fn $call() {
                call!($call);
            })*
        }
    )*};
}

macro_rules! dot {
    ($($name:ident $keys:tt $($call:ident),*;)*) => {
        law! { $($name $keys |a, b| -> f32 { a.iter().zip(b).map(|(a, b)| a * b).sum() } $($call),*;)* }
    };
}

dot! {
    default() each, par_each, par, stream, stream_of;
    narrow(lanes = 8, tail = "fma(4)") each, par_each, stream;
    one_lane_widened(lanes = 1, acc = f64) each, stream;
    wide(lanes = 16, unroll = 3, load = "pair", tail = "lanes", spare = "tail", short = "scalar") each, stream;
    chunked(lanes = 4, chunk = 10) each, par, stream, stream_of;
    chunked_pairwise(lanes = 2, chunk = 24, merge = "pairwise", acc = f64, widen = "block") each, par, stream;
    split(preset = "numpy-2.3") each, par, stream_of;
    chunked_and_split(preset = "numpy-1.26") par, stream_of;
    cascaded(preset = "torch-2.16") each, par, stream_of;
    shallow_cascade(lanes = 8, cascade = 2, init = -0.0) par, stream_of;
    cascades_in_huge_chunks(lanes = 8, cascade = 3, chunk = 400_000, summation = "compensated") par, stream_of;
    largest_across(lanes = 64, unroll = 2, cascade = 2, combine = "halves", split = 200) each;
    largest(lanes = 64, unroll = 4, cascade = 8, load = "pair", acc = f64, summation = "compensated") each, stream_of;
    exact(summation = "exact") each, par, stream;
}

law! {
    cosine(lanes = 8, chunk = 64) |a, b| -> (f32, f32) {
        let aa: f32 = a.iter().map(|a| a * a).sum();
        let ab: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
        (ab / (aa * b.iter().map(|b| b * b).sum::<f32>()).sqrt(), a.iter().copied().fold(-1.0, f32::max))
    } each, par, stream;

    covariance(lanes = 8, chunk = 512) |a, b| -> Option<f32> {
        if a.len() < 2 {
            return None;
        }
        let n = (a.len() - 1) as f32;
        let (mean_a, mean_b) = (a.iter().sum::<f32>() / n, b.iter().sum::<f32>() / n);
        if mean_a > 0.05 {
            return Some(mean_a);
        }
        Some(a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)).sum::<f32>() / n)
    } each, par_each, par;

    term_uses_the_length(lanes = 4) |a, b| -> f32 {
        let n = a.len() as f32;
        a.iter().map(|a| a / n).sum::<f32>() + b.iter().sum::<f32>()
    } each, stream_of;

    lane_by_lane(lanes = 4, chunk = 100) |a, b| -> f32 {
        a.iter().zip(b).map(|(a, b)| a.floor() * b).sum()
    } each, par, stream;

    not_simple(lanes = 8, chunk = 100) |a, b| -> String {
        let sum: f32 = if a.first() > b.first() { a.iter().sum() } else { b.iter().sum() };
        format!("{sum:?}")
    } each, par_each, par;
}

/// The plain call reads four streams at this length, and a stream never does.
#[test]
fn a_long_input_has_the_bits_of_its_pieces() {
    #[reduction]
    fn sum(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
    let mut stream = sum::stream();
    LONG_DATA.chunks(5000).for_each(|piece| stream.push(piece));
    assert_same(stream.finish(), sum(&LONG_DATA), LONG);
}

#[test]
#[ignore = "takes a second in a release build, and minutes in a debug build"]
fn a_stream_goes_past_2_to_the_32() {
    macro_rules! mean {
        ($($keys:tt)*) => {{
            #[reduction($($keys)*)]
            fn total(xs: &[u8]) -> (f64, usize) {
                (xs.iter().map(|&x| f64::from(x)).sum::<f64>(), xs.len())
            }
            let (piece, pieces) = (vec![3; 100_003], 43_000);
            let len = piece.len() * pieces;
            assert!(len > 1 << 32);
            let mut stream = total::stream_of(len);
            (0..pieces).for_each(|_| stream.push(&piece));
            assert_eq!(stream.finish(), (3.0 * len as f64, len));
        }};
    }
    mean!();
    mean!(lanes = 16, cascade = 4);
    mean!(lanes = 16, split = 4096);
}
