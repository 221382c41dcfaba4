//! The one place that asks whether there is a thread pool.

/// Calls `$function::par` where there is a pool, and else the function itself.
macro_rules! par {
    ($($function:ident)::+($($argument:expr),*)) => {{
        #[cfg(feature = "rayon")]
        let result = $($function)::+::par($($argument),*);
        #[cfg(not(feature = "rayon"))]
        let result = $($function)::+($($argument),*);
        result
    }};
}

/// Calls `$function::par_each` where there is a pool, and else `each`.
macro_rules! par_each {
    ($($function:ident)::+($($argument:expr),*)) => {{
        #[cfg(feature = "rayon")]
        $($function)::+::par_each($($argument),*);
        #[cfg(not(feature = "rayon"))]
        $($function)::+::each($($argument),*);
    }};
}

pub(super) use {par, par_each};

/// Hands `reduce` each chunk of `chunk` elements, with its `results` places in `out`.
pub fn for_chunks<T: Sync, R: Send>(
    xs: &[T],
    chunk: usize,
    out: &mut [R],
    results: usize,
    reduce: impl Fn(&[T], &mut [R]) + Sync,
) {
    #[cfg(feature = "rayon")]
    {
        use rayon::prelude::*;

        let grain = crate::kernel::threads::grain(xs.len(), true);
        if xs.len() > grain {
            let pairs = xs.par_chunks(chunk).zip(out.par_chunks_mut(results));
            let pairs = pairs.with_min_len(grain / chunk);
            return crate::kernel::threads::for_each(pairs, |(xs, out)| reduce(xs, out));
        }
    }
    xs.chunks(chunk).zip(out.chunks_mut(results)).for_each(|(xs, out)| reduce(xs, out));
}
