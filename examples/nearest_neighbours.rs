//! Nearest neighbours in an embedding table, with scores that never depend on how it is searched.
//!
//! The table is random, apart from a cluster of near copies of the query. Their scores lie a few
//! ULPs apart, so the order of additions decides their ranks.

use std::time::Instant;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_runtime::{Backend, Batch, reduction};

const ROWS: usize = 30522;
const WIDTH: usize = 384;
/// Each row whose index is a multiple of this is a near copy of the query.
const COPY_EVERY: usize = 500;
const NEIGHBOURS: usize = 5;

/// The three sums share one pass over the row.
#[reduction]
fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let ab: f32 = a.iter().zip(b).map(|(a, b)| a * b).sum();
    let aa: f32 = a.iter().map(|a| a * a).sum();
    let bb: f32 = b.iter().map(|b| b * b).sum();
    ab / (aa * bb).sqrt()
}

/// Prints the best rows by the scores that `score` writes, and returns all of those as bits.
fn search(name: &str, score: impl FnOnce(&mut [f32])) -> Vec<u32> {
    let mut scores = vec![0.0; ROWS];
    let start = Instant::now();
    score(&mut scores);
    let time = start.elapsed();

    let mut ranked: Vec<_> = (0..ROWS).collect();
    ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let nearest = &ranked[..NEIGHBOURS];
    println!("{name:<28}{time:>7.1?}  {nearest:?}");
    assert!(nearest.iter().all(|row| row % COPY_EVERY == 0), "the copies should be nearest");
    scores.into_iter().map(f32::to_bits).collect()
}

fn main() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut table: Vec<f32> = (0..ROWS * WIDTH).map(|_| rng.random_range(-1.0..1.0)).collect();
    let query: Vec<f32> = (0..WIDTH).map(|_| rng.random_range(-1.0..1.0)).collect();
    for row in table.chunks_mut(WIDTH).step_by(COPY_EVERY) {
        row.iter_mut().zip(&query).for_each(|(x, query)| *x = query + *x / 500.0);
    }

    println!("The {NEIGHBOURS} nearest of {ROWS} rows of {WIDTH}, by cosine\n");
    let one_by_one = search("row by row, scalar backend", |scores| {
        for (score, row) in scores.iter_mut().zip(table.chunks(WIDTH)) {
            *score = cosine::on(Backend::available().next().unwrap(), row, &query);
        }
    });
    let rows = Batch::rows(&table, WIDTH);
    let batched = search("one batch", |scores| cosine::each(rows, &query, scores));
    let threaded = search("all threads", |scores| cosine::par_each(rows, &query, scores));
    let sharded = search("shards of 7 rows", |scores| {
        for (scores, shard) in scores.chunks_mut(7).zip(table.chunks(7 * WIDTH)) {
            cosine::each(Batch::rows(shard, WIDTH), &query, scores);
        }
    });
    assert!([batched, threaded, sharded].iter().all(|scores| *scores == one_by_one));
    println!(
        "\nAll {ROWS} scores have the same bits in each search. Another order ranks otherwise:\n"
    );

    search("a plain loop", |scores| {
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let query_squares = dot(&query, &query);
        for (score, row) in scores.iter_mut().zip(table.chunks(WIDTH)) {
            *score = dot(row, &query) / (dot(row, row) * query_squares).sqrt();
        }
    });
}
