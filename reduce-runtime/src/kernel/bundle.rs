//! Several values that move through a kernel together.
//!
//! The factors of a product, a sum with its error, the three sums of a cosine and four rows side
//! by side are all nested pairs, so one tree serves them all.

use crate::simd::array::{Array, ArrayOf, Count, Plain, count};
use crate::simd::isa::{Isa, Real, Vector};
use crate::simd::scalar::Scalar;
use crate::simd::slices::sub_slice;

/// A vector for each value of the bundle `B`.
pub type Vectors<B, I> = <B as Bundle>::Vectors<I>;

/// `C::N` values of the bundle `B`, as an array for each of its floats.
pub type Arrays<B, C> = <B as Bundle>::Arrays<C>;

/// A float, a pair of bundles, or nothing.
pub trait Bundle: Plain + Default {
    /// The same shape, with a vector in place of each float.
    type Vectors<I: Isa>: Plain;
    /// The same shape, with an array in place of each float, so that vectors load from it.
    type Arrays<C: Count>: Plain;

    /// `self` in every place.
    fn filled<C: Count>(self) -> Self::Arrays<C>;
    /// The `count` values from `at`, which fit one vector.
    fn read<I: Isa, C: Count>(
        isa: I,
        from: &Self::Arrays<C>,
        at: usize,
        count: usize,
    ) -> Self::Vectors<I>;
    /// Writes the first `count` lanes to the places from `at`.
    fn write<I: Isa, C: Count>(
        vectors: Self::Vectors<I>,
        to: &mut Self::Arrays<C>,
        at: usize,
        count: usize,
    );
    /// The value at `index`.
    #[inline(always)]
    fn get<C: Count>(from: &Self::Arrays<C>, index: usize) -> Self {
        Self::extract::<Scalar>(Self::read::<Scalar, C>(Scalar, from, index, 1), 0)
    }

    /// `self` in every lane.
    fn broadcast<I: Isa>(self, isa: I) -> Self::Vectors<I>;
    /// The values in lane `index`.
    fn extract<I: Isa>(vectors: Self::Vectors<I>, index: usize) -> Self;
    /// Moves lane `i ^ distance` to lane `i`.
    fn exchange<I: Isa>(vectors: Self::Vectors<I>, distance: usize) -> Self::Vectors<I>;
    /// As `Vector::scheduling_barrier`.
    fn scheduling_barrier<I: Isa>(vectors: Self::Vectors<I>) -> Self::Vectors<I>;
    /// Swaps the lanes of `a` that have the bit `distance` in their index with the lanes of `b` that
    /// do not: one step of a transposition.
    fn transpose<I: Isa>(
        isa: I,
        distance: usize,
        a: Self::Vectors<I>,
        b: Self::Vectors<I>,
    ) -> (Self::Vectors<I>, Self::Vectors<I>);
    /// The first `count` lanes of `first`, and the other lanes of `rest`.
    fn blend<I: Isa>(
        isa: I,
        count: usize,
        first: Self::Vectors<I>,
        rest: Self::Vectors<I>,
    ) -> Self::Vectors<I>;
}

impl<R: Real> Bundle for R {
    type Vectors<I: Isa> = R::Vector<I>;
    type Arrays<C: Count> = ArrayOf<C, R>;

    #[inline(always)]
    fn filled<C: Count>(self) -> ArrayOf<C, R> {
        Array::filled(self)
    }

    #[inline(always)]
    fn read<I: Isa, C: Count>(
        isa: I,
        from: &ArrayOf<C, R>,
        at: usize,
        count: usize,
    ) -> R::Vector<I> {
        R::load(isa, sub_slice(from.all(), at, count))
    }

    #[inline(always)]
    fn write<I: Isa, C: Count>(
        vector: R::Vector<I>,
        to: &mut ArrayOf<C, R>,
        at: usize,
        count: usize,
    ) {
        if const { I::WIDTH > 1 } && count == I::WIDTH {
            vector.store(&mut to.all_mut()[at..]);
        } else {
            count!(i in 0..count => *to.at_mut(at + i) = vector.lane(i));
        }
    }

    #[inline(always)]
    fn broadcast<I: Isa>(self, isa: I) -> R::Vector<I> {
        self.splat(isa)
    }

    #[inline(always)]
    fn extract<I: Isa>(vector: R::Vector<I>, index: usize) -> Self {
        vector.lane(index)
    }

    #[inline(always)]
    fn exchange<I: Isa>(vector: R::Vector<I>, distance: usize) -> R::Vector<I> {
        vector.exchange(distance)
    }

    #[inline(always)]
    fn scheduling_barrier<I: Isa>(vector: R::Vector<I>) -> R::Vector<I> {
        vector.scheduling_barrier()
    }

    #[inline(always)]
    fn transpose<I: Isa>(
        _: I,
        distance: usize,
        a: R::Vector<I>,
        b: R::Vector<I>,
    ) -> (R::Vector<I>, R::Vector<I>) {
        a.transpose(b, distance)
    }

    #[inline(always)]
    fn blend<I: Isa>(_: I, count: usize, first: R::Vector<I>, rest: R::Vector<I>) -> R::Vector<I> {
        Vector::select(first.first_lanes(count, 0), first, rest)
    }
}

impl<A: Bundle, B: Bundle> Bundle for (A, B) {
    type Vectors<I: Isa> = (A::Vectors<I>, B::Vectors<I>);
    type Arrays<C: Count> = (A::Arrays<C>, B::Arrays<C>);

    #[inline(always)]
    fn filled<C: Count>(self) -> Self::Arrays<C> {
        (self.0.filled(), self.1.filled())
    }

    #[inline(always)]
    fn read<I: Isa, C: Count>(
        isa: I,
        from: &Self::Arrays<C>,
        at: usize,
        count: usize,
    ) -> Self::Vectors<I> {
        (A::read::<I, C>(isa, &from.0, at, count), B::read::<I, C>(isa, &from.1, at, count))
    }

    #[inline(always)]
    fn write<I: Isa, C: Count>(
        (a, b): Self::Vectors<I>,
        to: &mut Self::Arrays<C>,
        at: usize,
        count: usize,
    ) {
        A::write::<I, C>(a, &mut to.0, at, count);
        B::write::<I, C>(b, &mut to.1, at, count);
    }

    #[inline(always)]
    fn broadcast<I: Isa>(self, isa: I) -> Self::Vectors<I> {
        (self.0.broadcast(isa), self.1.broadcast(isa))
    }

    #[inline(always)]
    fn extract<I: Isa>((a, b): Self::Vectors<I>, index: usize) -> Self {
        (A::extract::<I>(a, index), B::extract::<I>(b, index))
    }

    #[inline(always)]
    fn exchange<I: Isa>((a, b): Self::Vectors<I>, distance: usize) -> Self::Vectors<I> {
        (A::exchange::<I>(a, distance), B::exchange::<I>(b, distance))
    }

    #[inline(always)]
    fn scheduling_barrier<I: Isa>((a, b): Self::Vectors<I>) -> Self::Vectors<I> {
        (A::scheduling_barrier::<I>(a), B::scheduling_barrier::<I>(b))
    }

    #[inline(always)]
    fn transpose<I: Isa>(
        isa: I,
        distance: usize,
        a: Self::Vectors<I>,
        b: Self::Vectors<I>,
    ) -> (Self::Vectors<I>, Self::Vectors<I>) {
        let (first, second) =
            (A::transpose(isa, distance, a.0, b.0), B::transpose(isa, distance, a.1, b.1));
        ((first.0, second.0), (first.1, second.1))
    }

    #[inline(always)]
    fn blend<I: Isa>(
        isa: I,
        count: usize,
        first: Self::Vectors<I>,
        rest: Self::Vectors<I>,
    ) -> Self::Vectors<I> {
        (A::blend(isa, count, first.0, rest.0), B::blend(isa, count, first.1, rest.1))
    }
}

impl Bundle for () {
    type Vectors<I: Isa> = ();
    type Arrays<C: Count> = ();

    #[inline(always)]
    fn filled<C: Count>(self) {}
    #[inline(always)]
    fn read<I: Isa, C: Count>(_: I, (): &(), _: usize, _: usize) {}
    #[inline(always)]
    fn write<I: Isa, C: Count>((): (), (): &mut (), _: usize, _: usize) {}
    #[inline(always)]
    fn broadcast<I: Isa>(self, _: I) {}
    #[inline(always)]
    fn extract<I: Isa>((): (), _: usize) {}
    #[inline(always)]
    fn exchange<I: Isa>((): (), _: usize) {}
    #[inline(always)]
    fn scheduling_barrier<I: Isa>((): ()) {}
    #[inline(always)]
    fn transpose<I: Isa>(_: I, _: usize, (): (), (): ()) -> ((), ()) {
        ((), ())
    }
    #[inline(always)]
    fn blend<I: Isa>(_: I, _: usize, (): (), (): ()) {}
}
