//! Chooses the pass of a reduction by the types that it turns out to have.
//!
//! A contract's plan depends on the type of the result, and a preset's on that of the elements too.
//! Where the macro cannot see them, it lists one case for each plan.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

pub use super::collector::Case;
use super::collector::{Collector, Earlier};
use super::ranks;
use super::term::Term;
use crate::kernel::operation::{Combine, Extreme};
use crate::simd::buffer::{SlotArray, Slots};
use crate::simd::identity::{is, may_be};
use crate::simd::number::Number;

/// One reduction in a body. The macro writes one for each.
pub trait Reduction {
    /// Its index in the body.
    const INDEX: usize;
    /// Whether the contract states `max_len`.
    const HAS_MAX_LEN: bool;
    /// Whether each start value that it can have is known to be no term.
    const HAS_NEUTRAL_START: bool;
    /// Its passes. The first that fits applies.
    type Cases: Cases;
    /// The same if its type may be complex, and else none.
    type ImaginaryCases: Cases;
    /// What it does with a start value.
    type Start: Start;
    /// [`Long`], or [`Short`] for few terms and in a function that may call itself.
    type Slots: Slots;
}

/// Room for so many terms that a kernel's call does not show.
pub type Long = SlotArray<512>;
/// Room for one round of the default order, which is easy on the stack.
pub type Short = SlotArray<64>;

/// How an operation takes a start value.
pub trait Start {
    /// Whether it is a minimum or a maximum.
    const IS_EXTREME: bool = false;

    /// Whether `start` is the first term.
    fn is_term(start: f64) -> bool;

    /// The result, given that of the terms.
    #[inline(always)]
    fn combine(_start: f64, result: f64) -> f64 {
        result
    }

    /// Whether comparisons pick what [`Start::combine`] yields, in any spelling and order.
    #[inline(always)]
    fn is_any_pick(_start: f64, _result: f64) -> bool {
        false
    }

    /// As [`ranks::best`], for a minimum or a maximum.
    fn best<R>(_terms: impl Iterator<Item = Term>) -> (f64, bool) {
        unreachable!("a sum or a product needs its tree")
    }
}

/// The start of a sum.
pub enum Adding {}

impl Start for Adding {
    #[inline(always)]
    fn is_term(start: f64) -> bool {
        start != 0.0
    }
}

/// The start of a product.
pub enum Multiplying {}

impl Start for Multiplying {
    #[inline(always)]
    fn is_term(start: f64) -> bool {
        start != 1.0
    }
}

impl<const MAX: bool, const PROPAGATE: bool> Start for Extreme<MAX, PROPAGATE> {
    const IS_EXTREME: bool = true;

    #[inline(always)]
    fn best<R>(terms: impl Iterator<Item = Term>) -> (f64, bool) {
        ranks::best::<R, MAX, PROPAGATE>(terms)
    }

    #[inline(always)]
    fn is_term(_: f64) -> bool {
        false
    }

    #[inline(always)]
    fn combine(start: f64, result: f64) -> f64 {
        Number::round(Self::scalars(start, result))
    }

    #[inline(always)]
    fn is_any_pick(start: f64, result: f64) -> bool {
        let picked = Self::combine(start, result);
        // This zero may have beaten the other, which a comparison takes for its equal.
        let may_tie = result == 0.0 && picked == 0.0 && picked.is_sign_positive() == MAX;
        PROPAGATE && !picked.is_nan() && !may_tie
    }
}

/// A set of types.
pub trait Key {
    /// Whether `T` may be in it, as a constant.
    type Sizes<T>: Fits;
    /// Whether `T` is in it.
    fn has<T>() -> bool;
}

/// A constant that depends on a type.
pub trait Fits {
    /// Its value.
    const FITS: bool;
}

/// Every type.
pub enum Any {}

impl Fits for Any {
    const FITS: bool = true;
}

impl Key for Any {
    type Sizes<T> = Self;

    #[inline(always)]
    fn has<T>() -> bool {
        true
    }
}

/// The type `U` alone.
pub struct Only<U>(PhantomData<U>);

impl<T, U> Fits for (T, Only<U>) {
    const FITS: bool = may_be::<T, U>();
}

impl<U> Key for Only<U> {
    type Sizes<T> = (T, Self);

    #[inline(always)]
    fn has<T>() -> bool {
        is::<T, U>()
    }
}

/// The float `F`, and complex numbers of it.
pub struct Parts<F>(PhantomData<F>);

impl<T, F> Fits for (T, Parts<F>) {
    const FITS: bool = may_be::<T, F>() || (cfg!(feature = "num-complex") && may_be::<T, [F; 2]>());
}

impl<F> Key for Parts<F> {
    type Sizes<T> = (T, Self);

    #[inline(always)]
    fn has<T>() -> bool {
        #[cfg(feature = "num-complex")]
        if is::<T, num_complex::Complex<F>>() {
            return true;
        }
        is::<T, F>()
    }
}

/// Work on the collector of whichever case applies.
pub trait Visitor {
    /// What the work yields.
    type Output;
    /// Does the work.
    fn visit<P: Case>(self, collector: &mut Collector<'_, P, impl Slots>) -> Self::Output;
}

/// The room of no buffers, or of those for values and factors.
pub trait Buffers<B>: AsMut<[B]> {
    /// No terms.
    const UNUSED: Self;
}

impl<B: Slots, const N: usize> Buffers<B> for [B; N] {
    const UNUSED: Self = [B::UNUSED; N];
}

/// The memory of the case `P` or of a later one, as only one applies.
pub enum Storage<P: Case, Rest> {
    /// That of `P`.
    Own(Earlier<P>),
    /// That of the others.
    Rest(MaybeUninit<Rest>),
}

// These are not always inlined, which keeps their large values out of a debug build's frames.
impl<P: Case, Rest> Storage<P, Rest> {
    #[inline]
    fn own(memory: &mut MaybeUninit<Self>, announced: Option<usize>) -> &mut Earlier<P> {
        let Self::Own(own) = memory.write(Self::Own(Earlier::new(announced))) else {
            unreachable!()
        };
        own
    }

    #[inline]
    fn rest(memory: &mut MaybeUninit<Self>) -> &mut MaybeUninit<Rest> {
        let Self::Rest(rest) = memory.write(Self::Rest(MaybeUninit::uninit())) else {
            unreachable!()
        };
        rest
    }
}

/// A list of cases, in nested pairs that end in `()`.
pub trait Cases {
    /// The buffers, which all cases share.
    type Buffers<B: Slots>: Buffers<B>;
    /// Their other memory.
    type Storage: 'static;
    /// A collector for the case that applies. The default has none.
    type Collectors<'a, B: Slots>: Default;

    /// Starts the first case with elements `E` and results `S`, on `announced` terms or any number.
    fn collectors<'a, E, S, B: Slots>(
        storage: &'a mut MaybeUninit<Self::Storage>,
        buffers: &'a mut [B],
        announced: Option<usize>,
    ) -> Self::Collectors<'a, B>;
    /// Whether a case has results of type `S`.
    fn has<S>() -> bool;
    /// Runs `visitor` on the case that was started.
    fn visit<E, S, B: Slots, V: Visitor>(
        collectors: &mut Self::Collectors<'_, B>,
        visitor: V,
    ) -> V::Output;
}

impl Cases for () {
    type Buffers<B: Slots> = [B; 0];
    type Storage = ();
    type Collectors<'a, B: Slots> = ();

    #[inline(always)]
    fn collectors<E, S, B: Slots>(_: &mut MaybeUninit<()>, _: &mut [B], _: Option<usize>) {}

    #[inline(always)]
    fn has<S>() -> bool {
        false
    }

    // A call would take an address within the accumulator, and so keep all of that in memory.
    #[inline(always)]
    fn visit<E, S, B: Slots, V: Visitor>((): &mut (), _: V) -> V::Output {
        unreachable!("a reduction runs only for a type that it has a case for")
    }
}

/// The pass `P`, for elements in `Elements` and results in `Results`.
pub struct When<Elements, Results, P>(PhantomData<(Elements, Results, P)>);

impl<Elements: Key, Results: Key, P: Case, Rest: Cases> Cases
    for (When<Elements, Results, P>, Rest)
{
    type Buffers<B: Slots> = [B; 2];
    type Storage = Storage<P, Rest::Storage>;
    type Collectors<'a, B: Slots> = (Option<Collector<'a, P, B>>, Rest::Collectors<'a, B>);

    #[inline(always)]
    fn collectors<'a, E, S, B: Slots>(
        storage: &'a mut MaybeUninit<Self::Storage>,
        buffers: &'a mut [B],
        announced: Option<usize>,
    ) -> Self::Collectors<'a, B> {
        if Elements::has::<E>() && Results::has::<S>() {
            let buffers = buffers.first_chunk_mut().expect("a case has buffers");
            (Some(Collector::new(buffers, Storage::own(storage, announced))), Default::default())
        } else {
            (None, Rest::collectors::<E, S, B>(Storage::rest(storage), buffers, announced))
        }
    }

    #[inline(always)]
    fn has<S>() -> bool {
        Results::has::<S>() || Rest::has::<S>()
    }

    #[inline(always)]
    fn visit<E, S, B: Slots, V: Visitor>(
        collectors: &mut Self::Collectors<'_, B>,
        visitor: V,
    ) -> V::Output {
        if const { Elements::Sizes::<E>::FITS && Results::Sizes::<S>::FITS }
            && let Some(collector) = &mut collectors.0
        {
            return visitor.visit(collector);
        }
        Rest::visit::<E, S, B, V>(&mut collectors.1, visitor)
    }
}

/// The cases `C` for the imaginary part of a number, which exists only with its feature.
pub type IfComplex<C> = <C as Imaginary>::Cases;

/// Defines [`IfComplex`].
pub trait Imaginary {
    /// `Self`, or none.
    type Cases;
}

impl<C> Imaginary for C {
    #[cfg(feature = "num-complex")]
    type Cases = C;
    #[cfg(not(feature = "num-complex"))]
    type Cases = ();
}

/// Why a contract cannot apply to some types.
pub trait Conflict {
    /// The keys, the reason and a fix.
    const MESSAGE: &str;
}

/// The conflict `C`, for elements in `Elements` and results in `Results`. A generic function may
/// never meet these types, so it is no compile error.
pub struct Unless<Elements, Results, C>(PhantomData<(Elements, Results, C)>);

impl<Elements: Key, Results: Key, C: Conflict, Rest: Cases> Cases
    for (Unless<Elements, Results, C>, Rest)
{
    type Buffers<B: Slots> = Rest::Buffers<B>;
    type Storage = Rest::Storage;
    type Collectors<'a, B: Slots> = Rest::Collectors<'a, B>;

    #[inline(always)]
    fn collectors<'a, E, S, B: Slots>(
        storage: &'a mut MaybeUninit<Self::Storage>,
        buffers: &'a mut [B],
        announced: Option<usize>,
    ) -> Self::Collectors<'a, B> {
        Rest::collectors::<E, S, B>(storage, buffers, announced)
    }

    #[inline(always)]
    fn has<S>() -> bool {
        Results::has::<S>() || Rest::has::<S>()
    }

    #[inline(always)]
    fn visit<E, S, B: Slots, V: Visitor>(
        collectors: &mut Self::Collectors<'_, B>,
        visitor: V,
    ) -> V::Output {
        assert!(!(Elements::has::<E>() && Results::has::<S>()), "{}", C::MESSAGE);
        Rest::visit::<E, S, B, V>(collectors, visitor)
    }
}
