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
    let from = |first: usize, out: &mut [R]| {
        let chunks = xs.chunks(chunk).skip(first / results);
        chunks.zip(out.chunks_mut(results)).for_each(|(xs, out)| reduce(xs, out));
    };
    #[cfg(feature = "rayon")]
    {
        use crate::kernel::threads;

        let grain = threads::grain(xs.len(), true);
        if xs.len() > grain {
            let used = out.len().min(xs.len().div_ceil(chunk) * results);
            return threads::for_pieces(&mut out[..used], (grain / chunk).max(1) * results, &from);
        }
    }
    from(0, out);
}
