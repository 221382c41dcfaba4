//! The minimum or maximum of a chain, which no tree changes and so needs no buffer.
//!
//! Each float becomes a *rank*, as the optimiser vectorises only a maximum of integers.

use super::term::Term;

/// The maximum or else the minimum of `terms`, as values of `R`, and whether there were any. A NaN
/// ranks above every number if it is to `PROPAGATE`, and else below.
#[inline(always)]
pub fn best<R, const IS_MAX: bool, const PROPAGATE: bool>(
    terms: impl Iterator<Item = Term>,
) -> (f64, bool) {
    macro_rules! best {
        ($real:ident, $rank:ident) => {{
            /// Makes the bits of a float rise with it. It is its own inverse.
            #[inline(always)]
            const fn ordered(bits: $rank) -> $rank {
                bits ^ (bits >> ($rank::BITS - 1) & $rank::MAX)
            }
            /// NaNs lie beyond both infinities, and a shift by their number wraps them all to one end.
            #[inline(always)]
            const fn shift<const PROPAGATE: bool>() -> $rank {
                let nans = const { $rank::MAX - $real::INFINITY.to_bits() as $rank };
                if PROPAGATE { -nans } else { nans }
            }
            let (rank, has_terms) = terms.fold(
                ($rank::MIN, false),
                #[inline(always)]
                |(best, _), term| {
                    let value = if IS_MAX { term.value as $real } else { -(term.value as $real) };
                    let rank = ordered(value.to_bits() as $rank).wrapping_add(shift::<PROPAGATE>());
                    (if rank > best { rank } else { best }, true)
                },
            );
            let value = $real::from_bits(ordered(rank.wrapping_sub(shift::<PROPAGATE>())) as _) as f64;
            (if IS_MAX { value } else { -value }, has_terms)
        }};
    }
    if const { size_of::<R>() == size_of::<f32>() } { best!(f32, i32) } else { best!(f64, i64) }
}
