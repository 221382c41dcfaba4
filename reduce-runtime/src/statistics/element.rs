//! The two element types, and their way to the vector kernels.

use core::fmt::Debug;

use crate::kernel::exact::finite::Finite;
use crate::kernel::exact::kind::Kind;
use crate::kernel::exact::summand::Summand;
use crate::kernel::exact::tally::Tally;
use crate::kernel::exact::{Exact, ExactTotal};
use crate::kernel::feed::Feed;
use crate::kernel::reducer::Reducer;
use crate::simd::backend::Backend;
use crate::simd::number::Number;

/// The element types of [`ExactSum`](crate::ExactSum), [`Moments`](crate::Moments) and
/// [`Covariance`](crate::Covariance): `f32` and `f64`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "exact statistics are of `f32` or `f64`, and not of `{Self}`",
    note = "convert each value with `f32::from` or `f64::from`, which are exact"
)]
pub trait ExactElement: Copy + Debug + Send + Sync + Sealed {}

/// The names keep clear of any that a caller may have in scope.
pub trait Sealed: Sized {
    /// The kind of a value, and of a product of two.
    const EXACT_KINDS: [Kind; 2];

    fn exact_widen(self) -> f64;
    fn exact_narrow(x: f64) -> Self;
    fn exact_round(x: &Finite) -> Self;
    fn exact_sum(xs: &[Self], tally: &mut Tally);
    fn exact_dot(xs: &[Self], ys: &[Self], tally: &mut Tally);
}

// Every function is `#[inline]`, so only the programs that call one compile its kernels.
macro_rules! elements {
    ($($real:ty),*) => {$(
        impl ExactElement for $real {}

        impl Sealed for $real {
            const EXACT_KINDS: [Kind; 2] = [Self::KIND, <(Self, Self)>::KIND];

            #[inline]
            fn exact_widen(self) -> f64 {
                self.into()
            }

            #[inline]
            fn exact_narrow(x: f64) -> Self {
                Number::round(x)
            }

            #[inline]
            fn exact_round(x: &Finite) -> Self {
                x.round()
            }

            #[inline]
            fn exact_sum(xs: &[Self], tally: &mut Tally) {
                add(xs, tally);
            }

            #[inline]
            fn exact_dot(xs: &[Self], ys: &[Self], tally: &mut Tally) {
                add((xs, ys), tally);
            }
        }
    )*};
}

elements!(f32, f64);

fn add<F: Feed<Term: Summand>>(feed: F, tally: &mut Tally) {
    Exact::<ExactTotal<F::Term, f64, false>>::push(Backend::best, tally, feed);
}
