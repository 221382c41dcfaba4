//! A block between two calls of a kernel. Nothing here names a term, so functions share this code.

use core::mem::MaybeUninit;

use super::block::{Clock, Levels, empty_levels};
use super::shape::Shape;
use crate::kernel::bundle::{Arrays, Bundle};
use crate::kernel::operation::{Operation, Running, Step};
use crate::simd::array::{Array, ArrayOf, Count, REGISTERS, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::Isa;

/// The running values of a block, in a form that no backend owns. Runs load and store them at each
/// turn, which is slow across two cache lines.
#[repr(C, align(64))]
pub struct Paused<K: Shape, O: Operation> {
    pub levels: Levels<K, Arrays<O::Running, K::Lanes>>,
    /// When the levels empty.
    pub clock: Clock,
}

impl<K: Shape, O: Operation> Copy for Paused<K, O> {}

impl<K: Shape, O: Operation> Clone for Paused<K, O> {
    fn clone(&self) -> Self {
        *self
    }
}

/// The running values of a block, in vectors of consecutive lanes.
type InVectors<K, O, I> =
    Levels<K, ArrayOf<<I as Isa>::Vectors<<K as Shape>::Lanes>, Running<O, I>>>;

impl<K: Shape, O: Operation> Paused<K, O> {
    /// Before the first of `len` terms.
    #[inline]
    pub fn new(len: u64) -> Self {
        let levels = Array::filled(Array::filled(O::start().filled()));
        Self { levels, clock: Clock::new::<K>(len) }
    }

    /// Writes to `place` a block with `first` in its last lane, so that the next term goes to lane 0.
    /// That needs one lane, or [`Shape::HALVES`].
    #[inline(always)]
    pub fn after(backend: Backend, first: O::Term, place: &mut MaybeUninit<Self>) -> &Self {
        dispatch(backend, After(first, place))
    }

    /// Loads the running values.
    #[inline(always)]
    pub fn read<I: Isa>(&self, isa: I, to: &mut InVectors<K, O, I>) {
        each_vector::<K, I>(
            isa,
            #[inline(always)]
            |level, u, v, span| {
                let lanes = self.levels.at(level).at(u);
                *to.at_mut(level).at_mut(u).at_mut(v) =
                    O::Running::read::<I, K::Lanes>(isa, lanes, v * span, span);
            },
        );
    }

    /// Stores the running values.
    #[inline(always)]
    pub fn write<I: Isa>(&mut self, isa: I, from: &InVectors<K, O, I>) {
        each_vector::<K, I>(
            isa,
            #[inline(always)]
            |level, u, v, span| {
                let lanes = self.levels.at_mut(level).at_mut(u);
                O::Running::write::<I, K::Lanes>(
                    *from.at(level).at(u).at(v),
                    lanes,
                    v * span,
                    span,
                );
            },
        );
    }
}

/// [`Paused::after`] in whole vectors. The kernel's loads would have to wait for narrower stores.
struct After<'a, K: Shape, O: Operation>(O::Term, &'a mut MaybeUninit<Paused<K, O>>);

impl<'a, K: Shape, O: Operation> Task for After<'a, K, O> {
    type Output = &'a Paused<K, O>;
    const WIDTH: usize = K::WIDTH;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> Self::Output {
        let Self(first, place) = self;
        isa.enter_with(
            first,
            #[inline(always)]
            move |first| {
                let (vectors, start) = (I::Vectors::<K::Lanes>::N, O::start().broadcast(isa));
                let stepped = O::step::<I>(start, first.broadcast(isa), Step::Unfused);
                let mut all = empty_levels::<K, O, I, I::Vectors<K::Lanes>>(isa);
                *all.at_mut(0).at_mut(0).at_mut(vectors - 1) =
                    O::Running::blend(isa, K::Lanes::N / vectors - 1, start, stepped);
                let block = place.write(Paused::new(1));
                block.write(isa, &all);
                &*block
            },
        )
    }
}

/// Calls `visit` with each level, accumulator and vector, and the lanes in use in a vector.
#[inline(always)]
fn each_vector<K: Shape, I: Isa>(isa: I, visit: impl FnMut(usize, usize, usize, usize)) {
    #[inline(always)]
    fn all<K: Shape, V: Count>(mut visit: impl FnMut(usize, usize, usize, usize)) {
        let vectors = V::bound();
        count!(level in 0..K::Cascade::N => count!(u in 0..K::Unroll::N => {
            count!(v in 0..vectors => visit(level, u, v, const { K::Lanes::N / V::N }))
        }));
    }
    // So many floats lie in memory anyway, and a call keeps this loop out of each kernel.
    if const { I::WIDTH == 1 && K::Cascade::N * K::Round::N > REGISTERS } {
        return isa.enter_with(visit, all::<K, I::Vectors<K::Lanes>>);
    }
    all::<K, I::Vectors<K::Lanes>>(visit);
}
