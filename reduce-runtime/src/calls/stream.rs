//! A reduction whose input arrives in pieces.

use core::convert::Infallible;
use core::fmt;
use core::marker::PhantomData;

use super::lengths::same_len;
use super::pass::{OutputOf, Pass, TermOf};
use crate::kernel::feed::Feed;
use crate::kernel::reducer::Reducer;
use crate::simd::array::Len;
use crate::simd::backend::Backend;

/// A function that has streams. The macro implements it for the companion.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no stream",
    note = "call `{Self}::stream()` to see what rules it out"
)]
pub trait Streamed {
    /// The number of slice parameters, as a [`Len`].
    type Slices;
    /// The other parameters.
    type Scalars;
    /// A [`PassState`] for each reduction, in the order of the body and in nested pairs.
    type State: States;
    /// Whether the result, or the key `max_len`, depends on the number of elements.
    const USES_LEN: bool;
}

// The user's types are parameters of the next two traits. As associated types they would have to
// be as public as the function.

/// Takes `Pieces`: a tuple with a slice for each slice parameter.
#[diagnostic::on_unimplemented(message = "the slice parameters of `{Self}` are not `{Pieces}`")]
pub trait Push<Pieces>: Streamed {
    /// Feeds the pieces to every pass. `len` is the announced length, if the terms need it.
    fn push(state: &mut Self::State, scalars: &Self::Scalars, len: usize, pieces: Pieces);
}

/// Returns `Output`.
#[diagnostic::on_unimplemented(message = "`{Self}` does not return `{Output}`")]
pub trait Finish<Output>: Streamed {
    /// Runs the body on the results of the passes.
    fn finish(state: Self::State, scalars: Self::Scalars, len: usize) -> Output;
}

/// The state of one pass, or a pair of such.
pub trait States: Clone {
    /// Before the first of `len` elements, or of any number.
    fn open(len: Option<u64>) -> Self;
    /// Panics if `len` elements are more than the contract allows.
    fn check_len(len: u64);
}

/// The state of the pass `P`.
pub struct PassState<P: Pass>(pub(crate) <P::Reducer as Reducer>::State);

impl<P: Pass> Clone for PassState<P> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<P: Pass> PassState<P> {
    /// Takes in the next terms.
    #[inline(always)]
    pub fn push(&mut self, feed: impl Feed<Term = TermOf<P>>) {
        P::Reducer::push(Backend::best, &mut self.0, feed);
    }

    /// The results.
    pub fn close(mut self) -> OutputOf<P> {
        P::Reducer::close(Backend::best(), &mut self.0)
    }
}

impl<P: Pass> States for PassState<P> {
    fn open(len: Option<u64>) -> Self {
        Self(P::Reducer::open(len))
    }

    #[inline]
    #[track_caller]
    fn check_len(len: u64) {
        P::check_len(len);
    }
}

impl<A: States, B: States> States for (A, B) {
    fn open(len: Option<u64>) -> Self {
        (A::open(len), B::open(len))
    }

    #[inline]
    #[track_caller]
    fn check_len(len: u64) {
        A::check_len(len);
        B::check_len(len);
    }
}

/// The state of a function whose errors keep it from compiling.
#[derive(Clone)]
pub struct NoState;

impl States for NoState {
    fn open(_: Option<u64>) -> Self {
        Self
    }

    fn check_len(_: u64) {}
}

/// What a constructor that is ruled out would stream, so that its uses raise no further errors.
pub struct NoStream<R>(PhantomData<R>);

impl<R> Streamed for NoStream<R> {
    type Slices = ();
    type Scalars = Infallible;
    type State = NoState;
    const USES_LEN: bool = false;
}

impl<R, Pieces> Push<Pieces> for NoStream<R> {
    fn push(_: &mut NoState, never: &Infallible, _: usize, _: Pieces) {
        match *never {}
    }
}

impl<R> Finish<R> for NoStream<R> {
    fn finish(_: NoState, never: Infallible, _: usize) -> R {
        match never {}
    }
}

/// The argument of `stream_of`: the `len()` of a slice, the size of a file, or a literal.
#[diagnostic::on_unimplemented(message = "a total length is a `usize` or a `u64`, not `{Self}`")]
pub trait TotalLen {
    /// The length.
    fn get(self) -> u64;
}

macro_rules! total_len {
    ($($integer:ty),*) => {$(
        impl TotalLen for $integer {
            #[track_caller]
            fn get(self) -> u64 {
                u64::try_from(self).ok().unwrap_or_else(|| panic!("a stream cannot have {self} elements"))
            }
        }
    )*};
}

// A literal without a suffix is an `i32`.
total_len!(usize, u64, u32, i32);

/// A call of the function `F` whose slices arrive in pieces, from `F::stream()` or
/// `F::stream_of(total_len)`.
///
/// The result has the bits of the plain call, however the input is cut. Memory does not grow with
/// the input. Write the type as `Stream<F>`: the second parameter follows from the first. The
/// manual says [which functions have streams](crate::manual::calls#streams).
///
/// ```
/// use reduce_runtime::{Stream, reduction};
///
/// #[reduction]
/// fn mean(xs: &[f32]) -> f32 {
///     xs.iter().sum::<f32>() / xs.len() as f32
/// }
///
/// let xs = [0.1; 10_000];
/// let mut stream: Stream<mean> = mean::stream();
/// for piece in xs.chunks(777) {
///     stream.push(piece);
/// }
/// assert_eq!(stream.finish().to_bits(), mean(&xs).to_bits());
/// ```
#[must_use = "a stream does nothing until it is finished"]
pub struct Stream<F: Streamed, Slices = <F as Streamed>::Slices> {
    pub(crate) state: F::State,
    pub(crate) scalars: F::Scalars,
    /// The elements so far.
    pub(crate) len: u64,
    pub(crate) announced: Option<u64>,
    slices: PhantomData<fn() -> Slices>,
}

/// Starts a stream of `announced` elements, or of any number.
#[track_caller]
pub fn open<F: Streamed>(scalars: F::Scalars, announced: Option<u64>) -> Stream<F> {
    F::State::check_len(announced.unwrap_or(0));
    Stream { state: F::State::open(announced), scalars, len: 0, announced, slices: PhantomData }
}

impl<F: Streamed, Slices> Stream<F, Slices> {
    /// The function's result on all that was pushed.
    ///
    /// # Panics
    ///
    /// If the stream got fewer elements than it announced.
    #[track_caller]
    pub fn finish<R>(self) -> R
    where
        F: Finish<R>,
    {
        let len = self.len;
        if let Some(announced) = self.announced.filter(|&announced| len != announced) {
            not_as_announced(announced, len);
        }
        F::finish(self.state, self.scalars, Self::as_slice_len(len))
    }

    /// The length after `more` elements. Panics before anything changes if that is too long.
    #[inline]
    #[track_caller]
    pub(crate) fn grown(&self, more: u64) -> u64 {
        let len = self.len.checked_add(more).expect("a stream holds fewer than 2^64 elements");
        if let Some(announced) = self.announced.filter(|&announced| len > announced) {
            not_as_announced(announced, len);
        }
        F::State::check_len(len);
        len
    }

    #[track_caller]
    fn as_slice_len(len: u64) -> usize {
        match usize::try_from(len) {
            Ok(len) => len,
            Err(_) if F::USES_LEN => panic!("`len()` cannot hold {len} on this target"),
            Err(_) => usize::MAX,
        }
    }
}

/// Out of line, so that a push need not keep its lengths in memory for the message.
#[cold]
#[track_caller]
fn not_as_announced(announced: u64, len: u64) -> ! {
    panic!("the stream announced {announced} elements, but got {len}")
}

macro_rules! push {
    ($(#[$hidden:meta])? $count:literal => $($slice:ident: $element:ident),*) => {
        $(#[$hidden])?
        impl<F: Streamed> Stream<F, Len<$count>> {
            /// Takes in the next piece of each slice parameter. There may be up to eight.
            ///
            /// # Panics
            ///
            /// If the pieces differ in length, or pass the announced length or `max_len`. The
            /// stream is then unchanged.
            #[inline]
            #[track_caller]
            #[allow(clippy::too_many_arguments, reason = "one for each slice parameter")]
            pub fn push<'a, $($element),*>(&mut self, $($slice: &'a [$element]),*)
            where
                F: Push<($(&'a [$element],)*)>,
            {
                let len = self.grown(same_len([$($slice.len()),*]) as u64);
                let announced = Self::as_slice_len(self.announced.unwrap_or(0));
                // The code before a reduction may rely on a check that the input is not empty.
                if len > self.len {
                    F::push(&mut self.state, &self.scalars, announced, ($($slice,)*));
                }
                self.len = len;
            }
        }
    };
}

push!(1 => xs: A);
push!(2 => a: A, b: B);
push!(#[doc(hidden)] 3 => a: A, b: B, c: C);
push!(#[doc(hidden)] 4 => a: A, b: B, c: C, d: D);
push!(#[doc(hidden)] 5 => a: A, b: B, c: C, d: D, e: E);
push!(#[doc(hidden)] 6 => a: A, b: B, c: C, d: D, e: E, f: G);
push!(#[doc(hidden)] 7 => a: A, b: B, c: C, d: D, e: E, f: G, g: H);
push!(#[doc(hidden)] 8 => a: A, b: B, c: C, d: D, e: E, f: G, g: H, h: J);

impl<F: Streamed<Scalars: Clone>, Slices> Clone for Stream<F, Slices> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), scalars: self.scalars.clone(), ..*self }
    }
}

impl<F: Streamed, Slices> fmt::Debug for Stream<F, Slices> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("len", &self.len)
            .field("announced", &self.announced)
            .finish_non_exhaustive()
    }
}
