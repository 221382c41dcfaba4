//! Advice to the compiler and the CPU, which changes no result.

/// Moves a branch out of the straight path. A call on a short input takes a few nanoseconds, in
/// which each taken jump shows.
#[cold]
#[inline]
pub fn cold_path() {}

/// Keeps the loop that starts here apart from the one within it. The optimiser would else merge the
/// two, and not vectorise the inner one.
#[inline(always)]
pub fn outer_loop() {
    core::hint::black_box(());
}

/// `$function`, for a call behind `if const { $condition }`.
///
/// The compiler emits no code for a branch that a constant rules out, but it still instantiates all
/// that the branch names, which for a kernel is most of its work. What a constant does not yield, it
/// leaves alone.
macro_rules! only_if {
    ($condition:expr, $function:expr) => {
        const { if $condition { $function as fn(_) -> _ } else { $crate::simd::hints::ruled_out } }
    };
}
pub(crate) use only_if;

/// What [`only_if`] yields without its condition.
pub fn ruled_out<A, R>(_: A) -> R {
    unreachable!("a constant has ruled out this call")
}

/// Whether memory is read fastest in one run, with its pages asked for ahead. That is so on AMD's
/// CPUs with AVX-512. Zen 3 and Intel's are slower for the requests, and faster with several runs.
pub fn prefers_pages() -> bool {
    // Only AMD has SSE4a.
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    return std::is_x86_feature_detected!("sse4a") && std::is_x86_feature_detected!("avx512f");
    #[cfg(not(all(feature = "std", target_arch = "x86_64")))]
    false
}

/// What is asked for, ahead of reading it.
#[derive(Clone, Copy)]
pub enum Fetch {
    /// The start of each page. A CPU's own prefetcher stops there, to wait for the page's address.
    /// This way it looks up many addresses at once.
    Pages,
    /// Each line, for reads that jump about too much for that prefetcher.
    Lines,
}

/// Asks for the pages or the lines of `xs`, which is about to be read.
#[inline(never)]
pub fn ask_for<T>(xs: &[T], fetch: Fetch) {
    match fetch {
        Fetch::Pages if prefers_pages() => prefetch(xs, 4096, Cache::Outer),
        Fetch::Pages => {}
        Fetch::Lines => prefetch_lines(xs, Cache::Inner),
    }
}

/// Where a line goes that is asked for.
#[derive(Clone, Copy)]
pub enum Cache {
    /// L1, for what is read within a few kilobytes.
    Inner,
    /// A cache that holds more lines, and can await more.
    Outer,
}

/// Asks for all of `xs`.
#[inline(always)]
pub fn prefetch_lines<T>(xs: &[T], cache: Cache) {
    prefetch(xs, 64, cache);
}

/// Asks for one line in each `step` bytes of `xs`.
#[inline(always)]
fn prefetch<T>(xs: &[T], step: usize, cache: Cache) {
    let mut at = 0;
    while at < size_of_val(xs) {
        #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
        // SAFETY: the target has SSE, and a prefetch has no effect that a program can see.
        unsafe {
            use core::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T2, _mm_prefetch};
            let line = xs.as_ptr().cast::<i8>().wrapping_add(at);
            match cache {
                Cache::Inner => _mm_prefetch::<_MM_HINT_T0>(line),
                Cache::Outer => _mm_prefetch::<_MM_HINT_T2>(line),
            }
        }
        at += step;
    }
    // Only x86-64 has the instruction on stable Rust.
    _ = cache;
}
