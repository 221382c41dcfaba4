//! What a reduction does at the nodes of its tree.

use core::marker::PhantomData;

use super::bundle::{Bundle, Vectors};
use crate::simd::array::Plain;
use crate::simd::isa::{Isa, Real, Vector, VectorOf};
use crate::simd::number::Number;
use crate::simd::scalar::Scalar;

/// Whether a step fuses a product into its addition.
#[derive(Clone, Copy)]
pub enum Step {
    /// As the key `contraction` says.
    Main,
    /// Fused.
    Fused,
    /// Unfused.
    Unfused,
}

/// The vectors of running values of the operation `O`.
pub type Running<O, I> = Vectors<<O as Operation>::Running, I>;
/// The vectors of terms of the operation `O`.
pub type Terms<O, I> = Vectors<<O as Operation>::Term, I>;

/// One reduction, or a pair of operations that share a pass.
pub trait Operation {
    /// What an element contributes.
    type Term: Bundle;
    /// The value of a lane within a block.
    type Running: Bundle;
    /// The value of a block, or of several.
    type Total: Plain + Default;
    /// The result.
    type Output: Plain + Default;
    /// Whether steps take so few instructions that a short input is best reduced without vectors.
    const IS_CHEAP: bool;
    /// Whether [`Step::Main`] fuses on some backend.
    const MAY_FUSE: bool;

    /// The value of a lane that has no terms.
    fn start() -> Self::Running;
    /// A term as a running value, with no start under it.
    fn lift<I: Isa>(term: Terms<Self, I>) -> Running<Self, I>;
    /// Combines two running values.
    fn join<I: Isa>(a: Running<Self, I>, b: Running<Self, I>) -> Running<Self, I>;
    /// Takes in one term.
    #[inline(always)]
    fn step<I: Isa>(running: Running<Self, I>, term: Terms<Self, I>, _: Step) -> Running<Self, I> {
        Self::join::<I>(running, Self::lift::<I>(term))
    }
    /// Ends a block.
    fn total(running: Self::Running) -> Self::Total;
    /// Combines two totals.
    fn merge(a: Self::Total, b: Self::Total) -> Self::Total;
    /// Ends the reduction.
    fn finish(total: Self::Total) -> Self::Output;
    /// The same by [`Number::round_branchless`].
    #[inline(always)]
    fn finish_branchless(total: Self::Total) -> Self::Output {
        Self::finish(total)
    }
}

/// The operation `O` on four inputs at once.
pub type Fourfold<O> = ((O, O), (O, O));

impl<A: Operation, B: Operation> Operation for (A, B) {
    type Term = (A::Term, B::Term);
    type Running = (A::Running, B::Running);
    type Total = (A::Total, B::Total);
    type Output = (A::Output, B::Output);
    const IS_CHEAP: bool = A::IS_CHEAP && B::IS_CHEAP;
    const MAY_FUSE: bool = A::MAY_FUSE || B::MAY_FUSE;

    #[inline(always)]
    fn start() -> Self::Running {
        (A::start(), B::start())
    }

    #[inline(always)]
    fn lift<I: Isa>(term: Terms<Self, I>) -> Running<Self, I> {
        (A::lift::<I>(term.0), B::lift::<I>(term.1))
    }

    #[inline(always)]
    fn join<I: Isa>(a: Running<Self, I>, b: Running<Self, I>) -> Running<Self, I> {
        (A::join::<I>(a.0, b.0), B::join::<I>(a.1, b.1))
    }

    #[inline(always)]
    fn step<I: Isa>(
        running: Running<Self, I>,
        term: Terms<Self, I>,
        step: Step,
    ) -> Running<Self, I> {
        (A::step::<I>(running.0, term.0, step), B::step::<I>(running.1, term.1, step))
    }

    #[inline(always)]
    fn total(running: Self::Running) -> Self::Total {
        (A::total(running.0), B::total(running.1))
    }

    #[inline(always)]
    fn merge(a: Self::Total, b: Self::Total) -> Self::Total {
        (A::merge(a.0, b.0), B::merge(a.1, b.1))
    }

    #[inline(always)]
    fn finish(total: Self::Total) -> Self::Output {
        (A::finish(total.0), B::finish(total.1))
    }

    #[inline(always)]
    fn finish_branchless(total: Self::Total) -> Self::Output {
        (A::finish_branchless(total.0), B::finish_branchless(total.1))
    }
}

/// The term of a sum: one value, or the two factors of a product that may be fused.
pub trait Addend: Bundle {
    /// The type of the value.
    type Real: Real;
    /// Whether it has two factors. If not, a fused step is a plain one, and need not be compiled.
    const IS_PRODUCT: bool;
    /// The term, rounded.
    fn rounded<I: Isa>(term: Vectors<Self, I>) -> VectorOf<Self::Real, I>;
    /// `term + sum`, rounded once.
    fn fused<I: Isa>(
        term: Vectors<Self, I>,
        sum: VectorOf<Self::Real, I>,
    ) -> VectorOf<Self::Real, I>;
    /// What rounding the term drops, if it is a product.
    fn error<I: Isa>(term: Vectors<Self, I>) -> Option<VectorOf<Self::Real, I>>;
}

impl<R: Real> Addend for R {
    type Real = R;
    const IS_PRODUCT: bool = false;

    #[inline(always)]
    fn rounded<I: Isa>(term: R::Vector<I>) -> R::Vector<I> {
        term
    }

    #[inline(always)]
    fn fused<I: Isa>(term: R::Vector<I>, sum: R::Vector<I>) -> R::Vector<I> {
        sum.add(term)
    }

    #[inline(always)]
    fn error<I: Isa>(_: R::Vector<I>) -> Option<R::Vector<I>> {
        None
    }
}

impl<R: Real> Addend for (R, R) {
    type Real = R;
    const IS_PRODUCT: bool = true;

    #[inline(always)]
    fn rounded<I: Isa>((a, b): Vectors<Self, I>) -> R::Vector<I> {
        a.mul(b)
    }

    #[inline(always)]
    fn fused<I: Isa>((a, b): Vectors<Self, I>, sum: R::Vector<I>) -> R::Vector<I> {
        a.mul_add(b, sum)
    }

    #[inline(always)]
    fn error<I: Isa>((a, b): Vectors<Self, I>) -> Option<R::Vector<I>> {
        Some(a.mul_add(b, a.mul(b).neg()))
    }
}

/// The keys `init` and `contraction` of a sum.
pub trait SumKeys {
    /// Whether running sums start at -0.
    const NEGATIVE_INIT: bool;
    /// Whether the main loop fuses on every backend.
    const FUSE: bool;
    /// Whether it fuses where that is one instruction.
    const MAY_FUSE: bool;
}

/// The keys of a sum, as a type.
pub struct SumOptions<const NEGATIVE_INIT: bool, const FUSE: bool, const MAY_FUSE: bool>;

impl<const N: bool, const F: bool, const M: bool> SumKeys for SumOptions<N, F, M> {
    const NEGATIVE_INIT: bool = N;
    const FUSE: bool = F;
    const MAY_FUSE: bool = M;
}

#[inline(always)]
fn init<R: Real, K: SumKeys>() -> R {
    if K::NEGATIVE_INIT { R::NEG_ZERO } else { R::ZERO }
}

#[inline(always)]
fn convert<From: Real, To: Real>(x: From) -> To {
    To::from_f64(x.to_f64())
}

/// An operation whose running value is one float.
pub trait Combine {
    /// As [`Operation::MAY_FUSE`].
    const MAY_FUSE: bool = false;

    /// The value that combining leaves others unchanged by.
    fn identity<R: Real>() -> R;
    /// Combines lane by lane.
    fn vectors<V: Vector>(a: V, b: V) -> V;
    /// Combines two floats.
    #[inline(always)]
    fn scalars<R: Real>(a: R, b: R) -> R {
        Self::vectors(a.splat(Scalar), b.splat(Scalar)).lane(0)
    }
    /// Whether `step` fuses.
    #[inline(always)]
    fn fuses<I: Isa>(_step: Step) -> bool {
        false
    }
}

/// A plain sum.
pub struct Sum<K>(PhantomData<K>);

impl<K: SumKeys> Combine for Sum<K> {
    const MAY_FUSE: bool = K::FUSE || K::MAY_FUSE;

    #[inline(always)]
    fn identity<R: Real>() -> R {
        init::<R, K>()
    }

    #[inline(always)]
    fn vectors<V: Vector>(a: V, b: V) -> V {
        a.add(b)
    }

    #[inline(always)]
    fn fuses<I: Isa>(step: Step) -> bool {
        match step {
            Step::Main => K::FUSE || (K::MAY_FUSE && I::FMA),
            Step::Fused => true,
            Step::Unfused => false,
        }
    }
}

/// A product.
pub struct Product;

impl Combine for Product {
    #[inline(always)]
    fn identity<R: Real>() -> R {
        R::ONE
    }

    #[inline(always)]
    fn vectors<V: Vector>(a: V, b: V) -> V {
        a.mul(b)
    }
}

/// A maximum or a minimum, which propagates NaN or skips it.
pub struct Extreme<const MAX: bool, const PROPAGATE: bool>;

impl<const MAX: bool, const PROPAGATE: bool> Combine for Extreme<MAX, PROPAGATE> {
    #[inline(always)]
    fn identity<R: Real>() -> R {
        // Skipping starts at NaN, so that "no number yet" differs from an infinite element.
        match (PROPAGATE, MAX) {
            (false, _) => R::NAN,
            (true, true) => R::from_f64(f64::NEG_INFINITY),
            (true, false) => R::INFINITY,
        }
    }

    #[inline(always)]
    fn vectors<V: Vector>(a: V, b: V) -> V {
        // The two ways round differ only for a NaN, whose bits `or` keeps a NaN, and for zeros.
        match (PROPAGATE, MAX) {
            (false, true) => a.max(b),
            (false, false) => a.min(b),
            (true, true) => a.neg().smaller(b.neg()).or(b.neg().smaller(a.neg())).neg(),
            (true, false) => a.smaller(b).or(b.smaller(a)),
        }
    }

    /// One of these may be a constant zero, which only [`Vector::max`] and [`Vector::min`] are safe from.
    #[inline(always)]
    fn scalars<R: Real>(a: R, b: R) -> R {
        let skipping = Extreme::<MAX, false>::vectors(a.splat(Scalar), b.splat(Scalar)).lane(0);
        if PROPAGATE && a.partial_cmp(&b).is_none() { R::NAN } else { skipping }
    }
}

/// Terms `T` combined by `C`, with totals of type `Acc` and a result of type `N`.
pub struct Uncompensated<C, T, Acc, N>(PhantomData<(C, T, Acc, N)>);

impl<C: Combine, T: Addend, Acc: Real, N: Number> Operation for Uncompensated<C, T, Acc, N> {
    type Term = T;
    type Running = T::Real;
    type Total = Acc;
    type Output = N;
    const IS_CHEAP: bool = true;
    const MAY_FUSE: bool = C::MAY_FUSE && T::IS_PRODUCT;

    #[inline(always)]
    fn start() -> T::Real {
        C::identity()
    }

    #[inline(always)]
    fn lift<I: Isa>(term: Terms<Self, I>) -> Running<Self, I> {
        T::rounded::<I>(term)
    }

    #[inline(always)]
    fn join<I: Isa>(a: Running<Self, I>, b: Running<Self, I>) -> Running<Self, I> {
        C::vectors(a, b)
    }

    #[inline(always)]
    fn step<I: Isa>(
        running: Running<Self, I>,
        term: Terms<Self, I>,
        step: Step,
    ) -> Running<Self, I> {
        if T::IS_PRODUCT && C::fuses::<I>(step) {
            T::fused::<I>(term, running)
        } else {
            C::vectors(running, T::rounded::<I>(term))
        }
    }

    #[inline(always)]
    fn total(running: T::Real) -> Acc {
        convert(running)
    }

    #[inline(always)]
    fn merge(a: Acc, b: Acc) -> Acc {
        C::scalars(a, b)
    }

    #[inline(always)]
    fn finish(total: Acc) -> N {
        N::round(total)
    }

    #[inline(always)]
    fn finish_branchless(total: Acc) -> N {
        N::round_branchless(total)
    }
}

/// A sum whose values are pairs of a rounded sum and the errors made so far (Neumaier).
pub struct Compensated<K, T, Acc, N>(PhantomData<(K, T, Acc, N)>);

/// `a + b`, and what its rounding drops.
#[inline(always)]
pub fn two_sum<V: Vector>(a: V, b: V) -> (V, V) {
    // Ordering by magnitude, unlike Knuth's form, cannot overflow when the sum does not.
    let a_leads = b.abs().le(a.abs());
    let sum = a.add(b);
    (sum, V::select(a_leads, a, b).sub(sum).add(V::select(a_leads, b, a)))
}

#[inline(always)]
fn join_pairs<V: Vector>(a: (V, V), b: (V, V)) -> (V, V) {
    let (sum, error) = two_sum(a.0, b.0);
    (sum, a.1.add(b.1).add(error))
}

impl<K: SumKeys, T: Addend, Acc: Real, N: Number> Operation for Compensated<K, T, Acc, N> {
    type Term = T;
    type Running = (T::Real, T::Real);
    type Total = (Acc, Acc);
    type Output = N;
    const IS_CHEAP: bool = false;
    const MAY_FUSE: bool = K::FUSE;

    #[inline(always)]
    fn start() -> Self::Running {
        (init::<T::Real, K>(), T::Real::ZERO)
    }

    #[inline(always)]
    fn lift<I: Isa>(term: Terms<Self, I>) -> Running<Self, I> {
        let rounded = T::rounded::<I>(term);
        match T::error::<I>(term) {
            Some(error) if K::FUSE => (rounded, error),
            _ => (rounded, rounded.splat(T::Real::ZERO)),
        }
    }

    #[inline(always)]
    fn join<I: Isa>(a: Running<Self, I>, b: Running<Self, I>) -> Running<Self, I> {
        join_pairs(a, b)
    }

    #[inline(always)]
    fn step<I: Isa>(
        running: Running<Self, I>,
        term: Terms<Self, I>,
        step: Step,
    ) -> Running<Self, I> {
        let rounded = T::rounded::<I>(term);
        if (K::FUSE || matches!(step, Step::Fused))
            && let Some(error) = T::error::<I>(term)
        {
            return join_pairs(running, (rounded, error));
        }
        let (sum, error) = two_sum(running.0, rounded);
        (sum, running.1.add(error))
    }

    #[inline(always)]
    fn total((sum, error): Self::Running) -> (Acc, Acc) {
        (convert(sum), convert(error))
    }

    #[inline(always)]
    fn merge(a: (Acc, Acc), b: (Acc, Acc)) -> (Acc, Acc) {
        <(Acc, Acc)>::extract::<Scalar>(join_pairs(a.broadcast(Scalar), b.broadcast(Scalar)), 0)
    }

    #[inline(always)]
    fn finish((sum, error): (Acc, Acc)) -> N {
        // Past an infinity the error is NaN, and adding a zero error could flip the sign of -0.
        let counts = error != Acc::ZERO && error.to_f64().is_finite();
        N::round(if counts { Sum::<K>::scalars(sum, error) } else { sum })
    }
}
