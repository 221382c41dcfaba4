//! `with_subnormals` on threads that flush to zero, as those of an audio host do.

#![allow(unsafe_code, reason = "the control register has no safe interface")]

use std::arch::asm;
use std::hint::black_box;
use std::panic::catch_unwind;
use std::thread;

use rayon::ThreadPoolBuilder;
use reduce_runtime::compat::Torch;
use reduce_runtime::{Batch, ExactSum, reduction, with_subnormals};

#[reduction(summation = "exact")]
fn exact(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction]
fn sum(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

/// Long enough for the pool. Every sum of these is exact, and its bits are their number.
static LEAST: [f32; 600_000] = [f32::from_bits(1); 600_000];

fn flush_to_zero() {
    // SAFETY: this reads four bytes. Until the thread ends it runs only code under test.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        asm!("ldmxcsr [{}]", in(reg) &0x9fc0u32);
    }
    // SAFETY: until the thread ends it runs only code under test.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        asm!("msr fpcr, {}", in(reg) 1u64 << 24);
    }
}

fn flushes() -> bool {
    black_box(black_box(f32::MIN_POSITIVE) / 2.0).to_bits() == 0
}

fn on_a_flushing_thread(test: fn()) {
    let thread = thread::spawn(move || {
        flush_to_zero();
        test();
    });
    thread.join().unwrap();
}

#[test]
fn sums_keep_subnormals_inside_and_the_setting_comes_back() {
    on_a_flushing_thread(|| {
        let xs = black_box(&LEAST[..100]);
        assert_eq!(exact(xs).to_bits(), 0);
        let sums = with_subnormals(|| [exact(xs), sum(xs), ExactSum::from_iter(xs).sum()]);
        assert_eq!(sums.map(f32::to_bits), [100; 3]);
        assert!(flushes());
    });
}

#[test]
fn the_setting_comes_back_after_a_panic_and_not_after_an_inner_call() {
    on_a_flushing_thread(|| {
        assert!(!with_subnormals(|| with_subnormals(flushes) || flushes()));
        assert!(catch_unwind(|| with_subnormals(|| panic!("in the closure"))).is_err());
        assert!(flushes());
    });
}

#[test]
fn workers_that_flush_give_the_bits_of_the_plain_call() {
    let pool = ThreadPoolBuilder::new().num_threads(3).start_handler(|_| flush_to_zero());
    let pool = pool.build().unwrap();
    pool.install(|| {
        with_subnormals(|| {
            let torch = Torch::V2_11;
            let sums = [
                sum::par(&LEAST),
                exact::par(&LEAST),
                torch.sum(&LEAST),
                torch.threads(8).sum(&LEAST),
            ];
            assert_eq!(sums.map(f32::to_bits), [600_000; 4]);

            let mut out = vec![0.0; LEAST.len()];
            sum::par_each(Batch::rows(&LEAST, 1000), &mut out[..600]);
            assert!(out[..600].iter().all(|sum| sum.to_bits() == 1000));
            torch.cumsum(&LEAST, 1000, &mut out);
            assert!(out.chunks(1000).all(|sums| sums[999].to_bits() == 1000));
        });
    });
    assert_eq!(pool.broadcast(|_| flushes()), [true; 3]);
}
