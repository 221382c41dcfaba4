//! How fast memory can be read at all: vector loads and one integer addition each.

use std::arch::x86_64::{
    __m256i, _MM_HINT_T2, _mm_prefetch, _mm256_add_epi32, _mm256_loadu_si256, _mm256_setzero_si256,
    _mm512_add_epi32, _mm512_loadu_si512, _mm512_reduce_add_epi32, _mm512_setzero_si512,
};
use std::hint::black_box;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use anyhow::Result;
use rayon::ThreadPool;

use crate::expect::Expect;
use crate::machine;
use crate::peers::intrinsics::advance;
use crate::race::{Race, Times};

const READ: &str = "read";

/// Enters a read of `xs` as 1, 4 and 8 streams per thread of `pool`, one that asks for pages ahead,
/// and one with 512-bit loads if the CPU has them.
pub fn enter<'a>(race: &mut Race<'a>, pool: &'a ThreadPool, xs: &'a [f32]) -> Result<()> {
    machine::require_avx2()?;
    let words: &[u32] = bytemuck::cast_slice(xs);
    let expect = Expect::bits([checksum(words).into()]);
    let threads = pool.current_num_threads();
    let share = words.len().div_ceil(threads).next_multiple_of(16);

    type Read = unsafe fn(&[u32]) -> u32;
    let narrow =
        [("1", read::<1> as Read), ("4", read::<4>), ("8", read::<8>), ("1 ahead", read_ahead)];
    let wide = is_x86_feature_detected!("avx512f").then_some(("1 wide", read_wide as Read));
    for (streams, read) in narrow.into_iter().chain(wide) {
        // The threads start together once all are awake, so waking them is no part of the rate.
        let burst = move |calls: u32| {
            let awake = AtomicUsize::new(0);
            let of_thread = |index| {
                let words = words.chunks(share).nth(index).unwrap_or_default();
                awake.fetch_add(1, Relaxed);
                while awake.load(Relaxed) < threads {
                    std::thread::yield_now();
                }
                let start = Instant::now();
                // SAFETY: the CPU has AVX2, and AVX-512 if the read is wide.
                let sum = (0..calls).fold(0, |_, _| black_box(unsafe { read(black_box(words)) }));
                (sum, start, Instant::now())
            };
            let shares = match threads {
                1 => vec![of_thread(0)],
                _ => pool.broadcast(|thread| of_thread(thread.index())),
            };
            let (sum, start, end) = shares
                .into_iter()
                .reduce(|a, b| (a.0.wrapping_add(b.0), a.1.min(b.1), a.2.max(b.2)))
                .expect("a pool has a thread");
            (sum, end - start)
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
fn read_ahead(words: &[u32]) -> u32 {
    const PAGE: usize = 1024;
    let stretches = || words.chunks(64 * PAGE);
    let mut sum = 0u32;
    for (stretch, next) in stretches().zip(stretches().skip(1).chain([&[][..]])) {
        next.chunks(PAGE).for_each(|page| _mm_prefetch::<_MM_HINT_T2>(page.as_ptr().cast()));
        sum = sum.wrapping_add(read::<1>(stretch));
    }
    sum
}

#[target_feature(enable = "avx2")]
fn read<const STREAMS: usize>(words: &[u32]) -> u32 {
    const REGISTERS: usize = 16;
    let per_step = REGISTERS / STREAMS;
    let steps = words.len() / (8 * REGISTERS);
    let mut sums = [_mm256_setzero_si256(); REGISTERS / 2];
    let mut streams: [*const __m256i; STREAMS] =
        std::array::from_fn(|stream| words[stream * steps * per_step * 8..].as_ptr().cast());
    for _ in 0..steps {
        for (index, stream) in streams.iter_mut().enumerate() {
            for load in 0..per_step {
                let sum = &mut sums[(index * per_step + load) % 8];
                // SAFETY: each stream has `steps * per_step` vectors of `words` to itself.
                *sum = _mm256_add_epi32(*sum, unsafe { _mm256_loadu_si256(stream.add(load)) });
            }
            *stream = advance(*stream, per_step);
        }
    }
    let sum = sums.into_iter().fold(_mm256_setzero_si256(), |a, b| _mm256_add_epi32(a, b));
    let lanes: [u32; 8] = bytemuck::cast(sum);
    checksum(&lanes).wrapping_add(checksum(&words[steps * 8 * REGISTERS..]))
}

#[target_feature(enable = "avx512f")]
fn read_wide(words: &[u32]) -> u32 {
    const REGISTERS: usize = 8;
    let (steps, rest) = words.as_chunks::<{ 16 * REGISTERS }>();
    let mut sums = [_mm512_setzero_si512(); REGISTERS];
    for step in steps {
        for (sum, vector) in sums.iter_mut().zip(step.as_chunks::<16>().0) {
            // SAFETY: `vector` has 512 bits.
            *sum = _mm512_add_epi32(*sum, unsafe { _mm512_loadu_si512(vector.as_ptr().cast()) });
        }
    }
    let sum = sums.into_iter().fold(_mm512_setzero_si512(), |a, b| _mm512_add_epi32(a, b));
    _mm512_reduce_add_epi32(sum).cast_unsigned().wrapping_add(checksum(rest))
}
