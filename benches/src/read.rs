//! How fast memory can be read at all: 256-bit loads and one integer addition each.

use std::arch::x86_64::{__m256i, _mm256_add_epi32, _mm256_loadu_si256, _mm256_setzero_si256};
use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use rayon::ThreadPool;

use crate::expect::Expect;
use crate::machine;
use crate::race::{Race, Times};

const READ: &str = "read";

/// Enters a read of `xs` as 1, 4 and 8 streams per thread of `pool`.
pub fn enter<'a>(race: &mut Race<'a>, pool: &'a ThreadPool, xs: &'a [f32]) -> Result<()> {
    machine::require_avx2()?;
    let words: &[u32] = bytemuck::cast_slice(xs);
    let expect = Expect::bits([checksum(words).into()]);
    let threads = pool.current_num_threads();
    let share = words.len().div_ceil(threads).next_multiple_of(16);

    type Read = unsafe fn(&[u32]) -> u32;
    for (streams, read) in [(1, read::<1> as Read), (4, read::<4>), (8, read::<8>)] {
        // Each thread repeats its own share, so waking it is no part of the rate.
        let burst = move |calls: u32| {
            let of_thread = |index| {
                let words = words.chunks(share).nth(index).unwrap_or_default();
                // SAFETY: the CPU has AVX2.
                (0..calls).fold(0, |_, _| black_box(unsafe { read(black_box(words)) }))
            };
            let start = Instant::now();
            let sums = match threads {
                1 => vec![of_thread(0)],
                _ => pool.broadcast(|thread| of_thread(thread.index())),
            };
            (checksum(&sums), start.elapsed())
        };
        let name = format!("{}{streams}", prefix(threads));
        race.add_burst(&name, &expect, vec![burst(1).0.into()], move |calls| Ok(burst(calls).1))?;
    }
    Ok(())
}

/// The seconds that the best read with this many threads took.
pub fn best(times: &Times, threads: usize) -> Option<f64> {
    times.fastest(|name| name.starts_with(&prefix(threads))).map(|(_, seconds)| seconds)
}

pub fn is_read(candidate: &str) -> bool {
    candidate.starts_with(READ)
}

fn prefix(threads: usize) -> String {
    format!("{READ} {threads}×")
}

fn checksum(words: &[u32]) -> u32 {
    words.iter().fold(0, |sum, &word| sum.wrapping_add(word))
}

#[target_feature(enable = "avx2")]
fn read<const STREAMS: usize>(words: &[u32]) -> u32 {
    const REGISTERS: usize = 16;
    let per_step = REGISTERS / STREAMS;
    let steps = words.len() / (8 * REGISTERS);
    let mut sums = [_mm256_setzero_si256(); REGISTERS / 2];
    let start = words.as_ptr().cast::<__m256i>();
    for step in 0..steps {
        for load in 0..REGISTERS {
            let at = (load / per_step * steps + step) * per_step + load % per_step;
            // SAFETY: `at` is below `steps * REGISTERS`, and `words` holds that many vectors.
            let vector = unsafe { _mm256_loadu_si256(start.add(at)) };
            sums[load % 8] = _mm256_add_epi32(sums[load % 8], vector);
        }
    }
    let sum = sums.into_iter().fold(_mm256_setzero_si256(), |a, b| _mm256_add_epi32(a, b));
    let lanes: [u32; 8] = bytemuck::cast(sum);
    checksum(&lanes).wrapping_add(checksum(&words[steps * 8 * REGISTERS..]))
}
