//! Fills the buffer by vector instructions, where a test decides which elements yield a term.
//!
//! The user's code would branch on each element, and the CPU often mispredicts that.

use core::cell::Cell;

use super::cases::Long;
use super::collected::Collected;
use super::collector::{Case, Earlier, RealOf, append};
use super::term::Term;
use crate::calls::caller::Caller;
use crate::calls::pass::OutputOf;
use crate::kernel::bundle::{Bundle, Vectors};
use crate::kernel::feed::Feed;
use crate::kernel::reducer::Reducer;
use crate::simd::array::count;
use crate::simd::backend::{Task, dispatch};
use crate::simd::buffer::{Buffer, Part, SlotArray, Slots};
use crate::simd::isa::{Isa, Mask, Real, Vector, VectorOf};
use crate::simd::scalar::Scalar;

/// Fewer elements are not worth the entry into a backend.
const SHORT: usize = 12;

/// A term that a kernel takes as it lies in the buffer.
pub trait Compressed: Collected + Bundle {
    /// The parts of a vector of terms.
    fn vectors<I: Isa>(terms: Vectors<Self, I>) -> [VectorOf<Self::Real, I>; 2];
}

impl<R: Part> Compressed for R {
    #[inline(always)]
    fn vectors<I: Isa>(values: R::Vector<I>) -> [R::Vector<I>; 2] {
        [values, values]
    }
}

impl<R: Part> Compressed for (R, R) {
    #[inline(always)]
    fn vectors<I: Isa>((firsts, seconds): Vectors<Self, I>) -> [R::Vector<I>; 2] {
        [firsts, seconds]
    }
}

/// The result of the pass `P` for `start` and then the terms of `feed`, and the number of those.
/// Each comes with a flag, and is left out if that is zero.
#[inline(always)]
pub fn run_filtered<P: Case<Collected: Compressed>, F: Feed<Term = (P::Collected, RealOf<P>)>>(
    caller: impl Caller,
    start: Option<Term>,
    feed: F,
) -> (OutputOf<P>, usize) {
    if const { F::IS_CHEAP && P::MAX_LEN.is_none() } && feed.count() < SHORT {
        let mut slots = [SlotArray::<SHORT>::UNUSED; 2];
        let mut buffer = Buffer::<P::Collected, _>::new(&mut slots);
        start.into_iter().for_each(|start| append(&mut buffer, &start));
        let room = buffer.room();
        count!(at in 0..feed.count() => push(Scalar, &mut buffer, feed.slice(at, 1)));
        if let Some(result) = P::Reducer::reduce_short(P::Collected::feed(buffer.parts()), false) {
            return (result, room - buffer.room());
        }
    }
    in_pieces::<P>(caller, start, feed)
}

#[inline(never)]
fn in_pieces<P: Case<Collected: Compressed>>(
    caller: impl Caller,
    start: Option<Term>,
    mut feed: impl Feed<Term = (P::Collected, RealOf<P>)>,
) -> (OutputOf<P>, usize) {
    let (mut slots, mut earlier) = ([Long::UNUSED; 2], Earlier::<P>::new(None));
    let (mut buffer, mut count) = (Buffer::new(&mut slots), 0);
    start.into_iter().for_each(|start| append(&mut buffer, &start));
    loop {
        let room = buffer.room();
        let done = dispatch(caller.backend(), Compress(&mut buffer, feed));
        count += room - buffer.room();
        if done == feed.count() {
            return (earlier.finish(caller, buffer), count);
        }
        feed = feed.slice(done, feed.count() - done);
        earlier.add(caller, buffer.take().parts());
    }
}

/// Fills a buffer from a feed, and yields the number of elements that it has been through.
struct Compress<'a, 'b, T, F>(&'a mut Buffer<'b, T, Long>, F);

impl<T: Compressed, F: Feed<Term = (T, T::Real)>> Task for Compress<'_, '_, T, F> {
    type Output = usize;

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> usize {
        let Self(buffer, feed) = self;
        isa.enter_with(
            buffer,
            #[inline(always)]
            move |buffer| {
                let mut rest = feed.slice(0, feed.count());
                while buffer.room() >= I::WIDTH {
                    if rest.count() <= I::WIDTH {
                        push(isa, buffer, rest);
                        return feed.count();
                    }
                    push(isa, buffer, rest.slice(0, I::WIDTH));
                    rest = rest.slice(I::WIDTH, rest.count() - I::WIDTH);
                }
                feed.count() - rest.count()
            },
        )
    }
}

/// Appends the terms of `feed`, which fit one vector.
#[inline(always)]
fn push<I: Isa, T: Compressed, F: Feed<Term = (T, T::Real)>>(
    isa: I,
    buffer: &mut Buffer<'_, T, impl Slots>,
    feed: F,
) {
    let (mut terms, flags) = feed.terms(isa, 0, feed.count());
    let mut mask = flags.ne(T::Real::ZERO.splat(isa));
    if feed.count() < I::WIDTH {
        mask = mask.and(flags.first_lanes(feed.count(), 0));
    }
    // Asked for again behind a branch, a costly term is computed only where an element passes.
    if const { !F::IS_CHEAP && !cfg!(debug_assertions) } {
        let passing = Cell::new(0);
        flags.compress(mask, |_, count| passing.set(passing.get() + count));
        if passing.get() == 0 {
            return;
        }
        (terms, _) = feed.terms(isa, 0, feed.count());
    }
    buffer.push_selected(T::vectors::<I>(terms), mask);
}
