//! One pass over the inputs.

use crate::kernel::reducer::Reducer;

/// What the spelling of a reduction shows of the number of its terms.
pub enum Length {
    /// Nothing.
    Any,
    /// It seems to be a small constant.
    SeemsFixed,
    /// It is a constant, and they fit any buffer.
    Few,
}

impl Length {
    /// Whether the optimiser is likely to know the number, and to write out the tree.
    pub(crate) const fn seems_fixed(self) -> bool {
        !matches!(self, Self::Any)
    }
}

/// The reductions that read their inputs together. The macro writes one for each.
pub trait Pass {
    /// The algorithm.
    type Reducer: Reducer;
    /// The key `max_len`.
    const MAX_LEN: Option<u64>;
    /// What is known of the number of terms.
    const LENGTH: Length = Length::Any;

    /// Panics if `len` elements are more than the contract allows.
    #[inline(always)]
    #[track_caller]
    fn check_len(len: u64) {
        if const { Self::MAX_LEN.is_some() }
            && let Some(max_len) = Self::MAX_LEN
        {
            assert!(
                len <= max_len,
                "the input has {len} elements, but the contract has max_len = {max_len}"
            );
        }
    }
}

/// The term of the pass `P`.
pub type TermOf<P> = <<P as Pass>::Reducer as Reducer>::Term;
/// The results of the pass `P`.
pub type OutputOf<P> = <<P as Pass>::Reducer as Reducer>::Output;
