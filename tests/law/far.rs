//! Inputs so long that several runs of them are read in turns. A stream reads them in order.

use std::sync::LazyLock;

use reduce_runtime::{Batch, reduction};

use crate::support::{Kind, rng, values};

/// Past the length from which runs pay, with subtrees of many sizes and a tail left over.
const LEN: usize = (1 << 22) + (1 << 16) + 4096 * 7 + 77;

static DATA: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let some = values::<f32>(Kind::Mild, 100_003, &mut rng(8));
    some.repeat(LEN / some.len() + 1)
});

macro_rules! contracts {
    ($($name:ident $keys:tt)*) => {$(
        #[test]
        fn $name() {
            #[reduction $keys]
            fn dot(a: &[f32], b: &[f32]) -> f32 {
                a.iter().zip(b).map(|(a, b)| a * b).sum()
            }
            let (a, b) = (&DATA[..LEN], &DATA[3..][..LEN]);
            let mut stream = dot::stream_of(LEN);
            stream.push(a, b);
            assert_eq!([dot(a, b), dot::par(a, b)].map(f32::to_bits), [stream.finish().to_bits(); 2]);
        }
    )*};
}

contracts! {
    default()
    merged_from_the_left(lanes = 16, unroll = 3, chunk = 960, contraction = "fma")
    chunks_that_end_within_a_round(lanes = 32, chunk = 1000, merge = "pairwise")
    cascade(preset = "torch-2.16")
}

#[test]
#[ignore = "slow in a debug build"]
fn short_blocks_past_the_length_from_which_they_are_read_in_order() {
    #[reduction(preset = "numpy-2.3")]
    fn whole(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
    #[reduction(preset = "numpy-1.26")]
    fn chunked(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
    let all = DATA.repeat(4);
    for xs in [&all[..], &all[..1 << 24]] {
        let mut streams = (whole::stream_of(xs.len()), chunked::stream_of(xs.len()));
        streams.0.push(xs);
        streams.1.push(xs);
        assert_eq!(
            [whole(xs), whole::par(xs)].map(f32::to_bits),
            [streams.0.finish().to_bits(); 2]
        );
        assert_eq!(
            [chunked(xs), chunked::par(xs)].map(f32::to_bits),
            [streams.1.finish().to_bits(); 2]
        );
    }
}

#[test]
fn a_term_that_is_too_dear_for_runs() {
    #[reduction]
    fn total(xs: &[f32]) -> f32 {
        xs.iter().map(|x| x.mul_add(*x, -1.0)).sum()
    }
    let mut stream = total::stream();
    stream.push(&DATA[..LEN]);
    assert_eq!(total(&DATA[..LEN]).to_bits(), stream.finish().to_bits());
}

macro_rules! rows {
    ($($name:ident($len:literal): $keys:tt)*) => {$(
        #[test]
        fn $name() {
            #[reduction $keys]
            fn dot(a: &[f32], b: &[f32]) -> f32 {
                a.iter().zip(b).map(|(a, b)| a * b).sum()
            }
            let (matrix, query) = (&DATA[..LEN / $len * $len], &DATA[7..][..$len]);
            let mut out = vec![0.0; LEN / $len];
            dot::each(Batch::rows(matrix, $len), query, &mut out);
            for (r, (row, got)) in matrix.chunks($len).zip(out).enumerate() {
                assert_eq!(got.to_bits(), dot(row, query).to_bits(), "row {r}");
            }
        }
    )*};
}

rows! {
    rows_in_turns(333): ()
    short_rows_in_pieces(101): (lanes = 8)
    rows_of_short_blocks(333): (preset = "numpy-2.3")
}
