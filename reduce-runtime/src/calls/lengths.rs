//! The check that zipped inputs are equally long.

use crate::simd::array::count;

/// The length that all inputs of a batch or a stream have. Panics if they differ.
#[inline(always)]
#[track_caller]
pub fn same_len<const N: usize>(lens: [usize; N]) -> usize {
    check::<N, false>(lens)
}

/// The same for the slices of a chain, where a user may have meant the shorter.
#[inline(always)]
#[track_caller]
pub fn zipped_len<const N: usize>(lens: [usize; N]) -> usize {
    check::<N, true>(lens)
}

#[inline(always)]
#[track_caller]
fn check<const N: usize, const IS_CHAIN: bool>(lens: [usize; N]) -> usize {
    #[cold]
    #[track_caller]
    fn differ(a: usize, b: usize, is_chain: bool) -> ! {
        const FIX: &str = "; cut the longer one, as in `xs[..xs.len() - 1].iter().zip(&xs[1..])`";
        panic!(
            "zipped inputs have different lengths: {a} and {b}{}",
            if is_chain { FIX } else { "" }
        )
    }
    count!(i in 1..N => if lens[i] != lens[0] {
        differ(lens[0], lens[i], IS_CHAIN);
    });
    lens[0]
}
