//! The check that zipped inputs are equally long.

use crate::simd::array::count;

/// The length that all inputs have. Panics if they differ.
#[inline(always)]
#[track_caller]
pub fn same_len<const N: usize>(lens: [usize; N]) -> usize {
    #[cold]
    #[track_caller]
    fn differ(a: usize, b: usize) -> ! {
        panic!("zipped inputs have different lengths: {a} and {b}")
    }
    count!(i in 1..N => if lens[i] != lens[0] {
        differ(lens[0], lens[i]);
    });
    lens[0]
}
