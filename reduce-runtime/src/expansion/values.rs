//! Small steps between the user's values and a kernel's.

use core::ops::Range;

use super::guard::Type;
use crate::calls::caller::Caller;
use crate::calls::general::cases::Reduction;
use crate::calls::general::chain::Chain;
use crate::calls::general::term::{Term, float_of};
use crate::calls::pass::{OutputOf, Pass, TermOf};
use crate::kernel::feed::Feed;
use crate::kernel::reducer::Reducer;
use crate::simd::identity::{LifetimeFree, cast};
use crate::simd::isa::Real;
use crate::simd::number::Number;

/// A `T`, or a reference to one, where a term needs a `T`.
#[diagnostic::on_unimplemented(
    message = "this part of the term is `{Self}`, where the reduction needs `{T}`",
    label = "not the type that is written for it"
)]
pub trait Operand<T> {
    /// The value.
    fn get(&self) -> T;
}

macro_rules! operands {
    ($($ty:ty: [$($star:tt)*]),*) => {$(
        impl<T: Copy> Operand<T> for $ty {
            #[inline(always)]
            fn get(&self) -> T {
                $($star)* self
            }
        }
    )*};
}

operands!(T: [*], &T: [**], &&T: [***], &mut T: [**]);

/// The value of an operand whose type is written.
#[inline(always)]
pub fn value<T, O: Operand<T>>(operand: &O) -> T {
    operand.get()
}

/// The result of the vector route as the type that a guard has found it to be.
#[inline(always)]
pub fn typed<F: LifetimeFree, S>(_: Type<S>, result: F) -> Option<S> {
    cast(result)
}

/// `value`, whose type the first argument learns.
#[inline(always)]
pub fn tied<S>(_: Type<S>, value: S) -> S {
    value
}

/// `value`, after `change`. Unlike a `let`, it passes the expected type on to `value`.
#[inline(always)]
pub fn changed<S>(mut value: S, change: impl FnOnce(&mut S)) -> S {
    change(&mut value);
    value
}

/// `value`, as an argument after it has run. It too passes the expected type on.
#[inline(always)]
pub fn first<S>(value: S, (): ()) -> S {
    value
}

/// The result of the vector route, for `settle`.
#[inline(always)]
pub fn total(result: impl Number) -> Term {
    Term::new(result.widen())
}

/// The result that `caller` has for the reduction `R`, for `settle`.
#[inline(always)]
pub fn finished<R: Reduction>(caller: impl Caller) -> Term {
    Term::new(caller.result(R::INDEX))
}

/// `total` as the result of a chain.
#[inline(always)]
pub fn result<S>(total: Term) -> S {
    total.into_value().expect("a stream reduces only floats")
}

/// The result of `terms`, which threads compute.
#[inline(always)]
pub fn reduce_terms<C: Caller, R: Reduction, E, S>(
    caller: C,
    _: core::marker::PhantomData<R>,
    _: Type<E>,
    terms: impl Iterator<Item = Term>,
) -> S {
    Chain::<C, R, E, S>::reduce::<Range<usize>>(caller, terms, false).0
}

/// A running value as the first term of a kernel.
#[inline(always)]
pub fn first_term<F: Real, S>(running: &S) -> Option<F> {
    float_of(running).map(F::from_f64)
}

/// The results of the pass `P` for `first` and then `feed`, as `reduce_after` has them.
#[inline(always)]
#[track_caller]
pub fn run_after<P: Pass>(
    caller: impl Caller,
    first: TermOf<P>,
    feed: impl Feed<Term = TermOf<P>>,
) -> Option<OutputOf<P>> {
    P::check_len(feed.count() as u64 + 1);
    P::Reducer::reduce_after(|| caller.backend(), first, feed)
}

/// The item of a chain that starts at `once`.
#[inline(always)]
pub fn only_item<I: Iterator>(mut chain: I) -> I::Item {
    chain.next().expect("a chain of maps yields one item for one")
}

/// Checks that a function named `zip` is the standard one, and keeps its import in use.
#[inline(always)]
pub fn standard_zip<A, B>(_: core::iter::Zip<A, B>) {}

/// Stands for a value in code that never runs.
pub fn never<T>() -> T {
    unreachable!("this code only guides inference")
}

/// A condition that the optimiser sees through, and lints do not.
#[inline(always)]
pub fn runs(condition: bool) -> bool {
    condition
}
