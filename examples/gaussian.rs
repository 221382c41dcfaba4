//! The separable 11-tap Gaussian of libvmaf's SSIM over a 1080p plane, with its reference's bits.
//!
//! The reference adds f32 products one by one in an f64, which leaves nothing to vectorise within
//! a pixel. `each` vectorises across pixels instead, so no pixel's order changes.

use std::time::{Duration, Instant};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_runtime::{Backend, Batch, reduction};

const TAPS: [f32; 11] = [
    0.001028, 0.007599, 0.036001, 0.109361, 0.213006, 0.266012, 0.213006, 0.109361, 0.036001,
    0.007599, 0.001028,
];
const WIDTH: usize = 1920;
const HEIGHT: usize = 1080;
/// Only pixels whose window lies inside the plane are filtered.
const OUT_WIDTH: usize = WIDTH - TAPS.len() + 1;
const OUT_HEIGHT: usize = HEIGHT - TAPS.len() + 1;

#[reduction(lanes = 1, acc = f64, widen = "term")]
fn filter(pixels: &[f32], taps: &[f32]) -> f32 {
    pixels.iter().zip(taps).map(|(pixel, tap)| pixel * tap).sum()
}

fn blur(plane: &[f32], taps: &[f32], across: &mut [f32], out: &mut [f32]) {
    for (row, across) in plane.chunks(WIDTH).zip(across.chunks_mut(OUT_WIDTH)) {
        filter::each(Batch::windows(row, taps.len()), taps, across);
    }
    for (y, out) in out.chunks_mut(OUT_WIDTH).enumerate() {
        let rows = &across[y * OUT_WIDTH..][..taps.len() * OUT_WIDTH];
        filter::each(Batch::columns(rows, OUT_WIDTH), taps, out);
    }
}

fn reference_blur(plane: &[f32], taps: &[f32], across: &mut [f32], out: &mut [f32]) {
    let filter = |pixels: &[f32], step: usize| {
        let mut sum = 0.0;
        for (i, tap) in taps.iter().enumerate() {
            sum += f64::from(pixels[i * step] * tap);
        }
        sum as f32
    };
    for (row, across) in plane.chunks(WIDTH).zip(across.chunks_mut(OUT_WIDTH)) {
        for (x, across) in across.iter_mut().enumerate() {
            *across = filter(&row[x..], 1);
        }
    }
    for (at, out) in out.iter_mut().enumerate() {
        *out = filter(&across[at..], OUT_WIDTH);
    }
}

/// The blurred plane, and the fastest of a few runs.
fn timed(
    plane: &[f32],
    blur: impl Fn(&[f32], &[f32], &mut [f32], &mut [f32]),
) -> (Vec<f32>, Duration) {
    let mut across = vec![0.0; OUT_WIDTH * HEIGHT];
    let mut out = vec![0.0; OUT_WIDTH * OUT_HEIGHT];
    let mut best = Duration::MAX;
    for _ in 0..10 {
        let start = Instant::now();
        // As in libvmaf, the taps are known only at run time.
        blur(plane, std::hint::black_box(&TAPS), &mut across, &mut out);
        best = best.min(start.elapsed());
    }
    (out, best)
}

fn main() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let plane: Vec<f32> = (0..WIDTH * HEIGHT).map(|_| rng.random_range(0.0..=255.0)).collect();

    let (expected, slow) = timed(&plane, reference_blur);
    let (blurred, fast) = timed(&plane, blur);
    let differ = blurred.iter().zip(&expected).filter(|(a, b)| a.to_bits() != b.to_bits()).count();

    println!("Both passes over {WIDTH} x {HEIGHT} pixels, on one thread");
    println!("scalar reference  {slow:>7.1?}");
    println!("each, on {:<8} {fast:>7.1?}  {:.1}x", Backend::best(), slow.div_duration_f64(fast));
    println!("{differ} of {} pixels differ", blurred.len());
    assert_eq!(differ, 0, "every pixel should have the reference's bits");
}
