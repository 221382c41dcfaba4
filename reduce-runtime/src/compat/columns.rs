//! Sums down the columns of matrices. Both libraries give a column one lane, in one of three orders.

use core::marker::PhantomData;
use core::ops::Range;

use reduce_contract::{Fold, Load, Merge, Order, Short, Spare, Tail, TailAt};

use super::element::Stored;
use crate::Batch;
use crate::calls::batch::{self, Tiles};
use crate::calls::pass::Pass;
use crate::kernel::bundle::Vectors;
use crate::kernel::feed::Formula;
use crate::kernel::operation::{Addend, Fourfold, Sum, SumOptions, Terms, Uncompensated};
use crate::kernel::tree::block::{self, Flat};
use crate::kernel::tree::ordered::Ordered;
use crate::kernel::tree::shape::Shape;
use crate::kernel::tree::source::Source;
use crate::simd::array::{Count, Len, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, MAX_WIDTH, Real, Vector, VectorOf};
use crate::simd::number::Number;
use crate::simd::slices::Steps;

/// `lanes = 1`, with these values of `unroll` and `cascade`, and `spare = "fma"` or `"serial"`.
pub enum ColumnOrder<const UNROLL: usize, const CASCADE: usize, const FUSES_SPARE: bool> {}

/// One row after the other.
type Serial = ColumnOrder<1, 1, false>;
/// One cascade.
pub type Cascade = ColumnOrder<1, 4, false>;
/// Four cascades, which take the rows in turn.
pub type Interleaved<const FUSES_SPARE: bool = false> = ColumnOrder<4, 4, FUSES_SPARE>;

impl<const UNROLL: usize, const CASCADE: usize, const FUSES_SPARE: bool> Shape
    for ColumnOrder<UNROLL, CASCADE, FUSES_SPARE>
{
    const ORDER: Order = Order {
        lanes: 1,
        fold: Fold::Left,
        tail: Tail::Serial,
        tail_at: TailAt::After,
        unroll: UNROLL,
        combine: Fold::Left,
        spare: if FUSES_SPARE { Spare::Fma } else { Spare::Serial },
        load: Load::Single,
        short: Short::Tail,
        cascade: CASCADE,
        split: None,
        chunk: None,
        merge: Merge::Left,
    };
    type Lanes = Len<1>;
    type Unroll = Len<UNROLL>;
    type Cascade = Len<CASCADE>;
    type Round = Len<UNROLL>;
}

/// The term that an element gives: itself, or the two factors of its square.
pub trait Power: Addend<Real: Number> {
    fn of<I: Isa>(x: VectorOf<Self::Real, I>) -> Vectors<Self, I>;
}

impl<R: Real + Number> Power for R {
    #[inline(always)]
    fn of<I: Isa>(x: R::Vector<I>) -> R::Vector<I> {
        x
    }
}

impl<R: Real + Number> Power for (R, R) {
    #[inline(always)]
    fn of<I: Isa>(x: R::Vector<I>) -> Vectors<Self, I> {
        (x, x)
    }
}

/// The sum of the powers `P` in the order `K`.
struct Column<K, P, const FUSE: bool>(PhantomData<(K, P)>);

type SumOf<P, const FUSE: bool> =
    Uncompensated<Sum<SumOptions<false, FUSE, false>>, P, <P as Addend>::Real, <P as Addend>::Real>;

impl<K: Shape, P: Power, const FUSE: bool> Pass for Column<K, P, FUSE> {
    type Reducer = Ordered<K, SumOf<P, FUSE>>;
    const MAX_LEN: Option<u64> = None;
}

impl<K, P: Power, const FUSE: bool> Formula for Column<K, P, FUSE> {
    type Elements = P::Real;
    type Captures = ();
    type Term = P;

    #[inline(always)]
    fn terms<I: Isa>(_: I, x: VectorOf<P::Real, I>, (): ()) -> Vectors<P, I> {
        P::of::<I>(x)
    }
}

/// The elements that stay in L2 while their columns are read in strips.
const IN_CACHE: usize = 1 << 15;
/// Up to this many columns, a matrix is no batch of its own.
const NARROW: usize = 32;

/// Whole matrices, one after the other.
#[derive(Clone, Copy)]
pub struct Matrices<'a, T> {
    pub elements: &'a [T],
    pub height: usize,
    pub width: usize,
}

impl<T: Stored> Matrices<'_, T> {
    /// Whether a matrix is too small or too narrow to be a batch of its own.
    fn is_small(self) -> bool {
        self.width <= NARROW || self.height * self.width <= IN_CACHE
    }

    /// How many of them are best reduced in one call.
    pub fn at_once(self) -> usize {
        if self.is_small() {
            IN_CACHE.div_ceil(self.height * self.width).next_multiple_of(4)
        } else {
            1
        }
    }

    /// Sums the elements of the columns in `range`. `sums` has a place for every column of each matrix.
    pub fn sums<K: Shape>(self, range: Range<usize>, sums: &mut [T::Wide]) {
        self.reduce::<K, T::Wide, false>(range, sums);
    }

    /// As [`Matrices::sums`], for their squares.
    pub fn squares<K: Shape, const FUSE: bool>(self, range: Range<usize>, sums: &mut [T::Wide]) {
        self.reduce::<K, (T::Wide, T::Wide), FUSE>(range, sums);
    }

    /// The sums of all columns, one row after the other.
    pub fn serial_sums(matrices: Matrices<'_, T>, sums: &mut [T::Wide]) {
        matrices.sums::<Serial>(0..matrices.width, sums);
    }

    /// The same for their squares.
    pub fn serial_squares(matrices: Matrices<'_, T>, sums: &mut [T::Wide]) {
        matrices.squares::<Serial, false>(0..matrices.width, sums);
    }

    fn reduce<K: Shape, P: Power<Real = T::Wide>, const FUSE: bool>(
        self,
        range: Range<usize>,
        sums: &mut [T::Wide],
    ) {
        if range.is_empty() {
            return;
        }
        // A wider vector pays only if the columns fill more than one.
        let backend = Backend::best().narrowed(range.len().div_ceil(2));
        let has_vector = self.elements.len() >= (self.height - 1) * self.width + backend.width();
        if self.is_small() && has_vector {
            if const { K::Cascade::N > 1 } && Flat::<K>::suits(self.height) {
                return dispatch(
                    backend,
                    Small::<Flat<K>, P, T, FUSE>(self, range, sums, PhantomData),
                );
            }
            return dispatch(backend, Small::<K, P, T, FUSE>(self, range, sums, PhantomData));
        }
        let matrices = T::as_elements(self.elements).chunks(self.height * self.width);
        for (matrix, sums) in matrices.zip(sums.chunks_mut(self.width)) {
            let columns = Batch::columns(&matrix[range.start..], range.len()).stride(self.width);
            let fill = |tiles: Tiles<'_, T::Wide>| {
                let mut scratch = Default::default();
                for tile in tiles {
                    let sums =
                        tile.pass::<Column<K, P, FUSE>, _>(&mut scratch, &columns, |_| Some(()));
                    let sums = sums.expect("one lane has room to run across");
                    tile.finish(|slot, _| sums.get(slot));
                }
            };
            let (extents, sums) = (&[batch::extent(&columns)], &mut sums[range.clone()]);
            #[cfg(feature = "rayon")]
            batch::par_each(extents, sums, fill);
            #[cfg(not(feature = "rayon"))]
            batch::each(extents, sums, fill);
        }
    }
}

/// Reduces small matrices four vectors of columns at a time, whichever matrices those lie in.
struct Small<'a, K, P, T: Stored, const FUSE: bool>(
    Matrices<'a, T>,
    Range<usize>,
    &'a mut [T::Wide],
    PhantomData<(K, P)>,
);

impl<K: Shape, P: Power<Real = T::Wide>, T: Stored, const FUSE: bool> Task
    for Small<'_, K, P, T, FUSE>
{
    type Output = ();

    fn run<I: Isa>(self, isa: I) {
        let Self(Matrices { elements, height, width }, range, sums, _) = self;
        isa.enter(
            #[inline(always)]
            move || {
                let count = sums.len() / width;
                let (mut matrix, mut column) = (0, range.start);
                while matrix < count {
                    // At the end, the first vector stands in for those that are missing.
                    let mut places = [(matrix, column); 4];
                    count!(v in 0..4 => if matrix < count {
                        places[v] = (matrix, column);
                        (matrix, column) = if column + I::WIDTH < range.end { (matrix, column + I::WIDTH) } else { (matrix + 1, range.start) }
                    });
                    // A vector that would end past the input starts earlier, and its columns lie in later lanes.
                    let latest = elements.len() - (height - 1) * width - I::WIDTH;
                    let start = |v: usize| places[v].0 * height * width + places[v].1;
                    let strip = |v| Steps::new(elements, start(v).min(latest), width, height, I::WIDTH);
                    let strips = Strips::<I, P, T, FUSE>(isa, [strip(0), strip(1), strip(2), strip(3)], PhantomData);
                    let ((a, b), (c, d)) = block::folded::<K, _>(strips);
                    count!(v in 0..4 => {
                        let (matrix, column) = places[v];
                        store([a, b, c, d][v], start(v).saturating_sub(latest), &mut sums[matrix * width..][column..range.end])
                    });
                }
            },
        );
    }
}

/// Writes as many lanes from `first` as `to` has room for, with any NaN as the positive quiet one.
#[inline(always)]
fn store<V: Vector>(vector: V, first: usize, to: &mut [V::Real]) {
    let vector = vector.with_quiet_nans();
    if to.len() >= V::WIDTH {
        return vector.store(to);
    }
    let mut lanes = [V::Real::ZERO; 2 * MAX_WIDTH];
    vector.store(&mut lanes);
    // A constant bound keeps this from becoming a call to `memcpy`.
    count!(i in 0..V::WIDTH => if i < to.len() {
        to[i] = lanes[first % MAX_WIDTH + i];
    });
}

/// The rows of four vectors of columns. Lanes outside the columns hold anything.
#[derive(Clone, Copy)]
struct Strips<'a, I, P, T, const FUSE: bool>(I, [Steps<'a, T>; 4], PhantomData<P>);

impl<I: Isa, P: Power<Real = T::Wide>, T: Stored, const FUSE: bool> Source
    for Strips<'_, I, P, T, FUSE>
{
    type Isa = I;
    type Operation = Fourfold<SumOf<P, FUSE>>;
    type Vectors<K: Shape> = K::Lanes;

    #[inline(always)]
    fn isa(self) -> I {
        self.0
    }

    #[inline(always)]
    fn count(self) -> usize {
        self.1[0].count()
    }

    #[inline(always)]
    fn slice(self, start: usize, len: usize) -> Self {
        let Self(isa, [a, b, c, d], power) = self;
        Self(
            isa,
            [a.slice(start, len), b.slice(start, len), c.slice(start, len), d.slice(start, len)],
            power,
        )
    }

    #[inline(always)]
    fn terms(self, at: usize, _count: usize) -> Terms<Self::Operation, I> {
        let Self(isa, [a, b, c, d], _) = self;
        let (a, b) = (T::load_wide(isa, a.at(at)), T::load_wide(isa, b.at(at)));
        let (c, d) = (T::load_wide(isa, c.at(at)), T::load_wide(isa, d.at(at)));
        ((P::of::<I>(a), P::of::<I>(b)), (P::of::<I>(c), P::of::<I>(d)))
    }
}
