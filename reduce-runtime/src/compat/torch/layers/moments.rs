//! The mean and the variance of a row, as PyTorch's `layer_norm` computes them.
//!
//! Each of PyTorch's lanes runs Welford's recurrence over blocks of loads, and merges the blocks in
//! a binary tree. Then the row's tail takes in the lanes, one by one. None of this is a sum, so no
//! contract describes it. Empty states are merged like any other, since huge means overflow there.

use super::rows::SIDE_BY_SIDE;
use crate::compat::element::{Stored, Wide};
use crate::compat::elementwise::Lanes;
use crate::compat::torch::{Kernels, VECTOR_BYTES};
use crate::simd::array::count;
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, Real, Vector};
use crate::simd::slices::sub_slice;

/// The most lanes that PyTorch has, and so the most that a vector may have here.
const MAX_LANES: usize = VECTOR_BYTES / size_of::<f32>();
/// The loads in a block.
const BLOCK: usize = 16;

/// Writes the mean and the variance of each row.
pub fn measure<T: Kernels>(
    xs: &[T],
    width: usize,
    means: &mut [T::Wide],
    variances: &mut [T::Wide],
) {
    dispatch(Backend::best(), Measure { xs, width, means, variances });
}

struct Measure<'a, T: Kernels> {
    xs: &'a [T],
    width: usize,
    means: &'a mut [T::Wide],
    variances: &'a mut [T::Wide],
}

impl<T: Kernels> Task for Measure<'_, T> {
    type Output = ();
    const WIDTH: usize = MAX_LANES;

    fn run<I: Isa>(self, isa: I) {
        let Self { xs, width, means, variances } = self;
        let blocks = (width / Rows::<I, T>::LOAD).div_ceil(BLOCK);
        let mut upper = vec![State::EMPTY; blocks.saturating_sub(1).max(1).ilog2() as usize];
        isa.enter(
            #[inline(always)]
            move || {
                let results = means.chunks_mut(I::WIDTH).zip(variances.chunks_mut(I::WIDTH));
                for (xs, (means, variances)) in xs.chunks(I::WIDTH * width).zip(results) {
                    let (mean, squares) = Rows { isa, xs, width }.moments(&mut upper);
                    Stored::store_wide::<I>(mean, means);
                    Stored::store_wide::<I>(squares.div(splat_count(mean, width)), variances);
                }
            },
        );
    }
}

/// For the lanes of a few rows, one row after the other: the mean of `count` values, and the sum of
/// their squared distances from it.
#[derive(Clone, Copy)]
struct State<W> {
    count: usize,
    means: [W; SIDE_BY_SIDE * MAX_LANES],
    squares: [W; SIDE_BY_SIDE * MAX_LANES],
}

impl<W: Wide> State<W> {
    const ZEROS: [W; SIDE_BY_SIDE * MAX_LANES] = [W::ZERO; SIDE_BY_SIDE * MAX_LANES];
    const EMPTY: Self = Self { count: 0, means: Self::ZEROS, squares: Self::ZEROS };

    /// Takes in `other`, in the first `lanes` at least.
    #[inline(always)]
    fn merge<I: Isa>(&mut self, isa: I, other: &Self, lanes: usize) {
        let count = W::from_count(self.count).splat(isa);
        let share = share::<W>(self.count, other.count).splat(isa);
        count!(vector in 0..lanes.div_ceil(I::WIDTH) => {
            let at = vector * I::WIDTH;
            let (means, squares) = (&mut self.means[at..], &mut self.squares[at..]);
            let distance = W::load(isa, &other.means[at..]).sub(W::load(isa, means));
            let shift = share.mul(distance);
            let both = W::load(isa, squares).add(W::load(isa, &other.squares[at..]));
            W::load(isa, means).add(shift).store(means);
            distance.mul(count).mul_add(shift, both).store(squares);
        });
        self.count += other.count;
    }
}

/// At most as many rows as a vector has lanes.
#[derive(Clone, Copy)]
struct Rows<'a, I, T> {
    isa: I,
    xs: &'a [T],
    width: usize,
}

impl<I: Isa, T: Kernels> Rows<'_, I, T> {
    /// PyTorch's lanes.
    const LANES: usize = VECTOR_BYTES / size_of::<T::Wide>();
    /// The elements in one of its loads, which for 16 bits is two for each lane.
    const LOAD: usize = VECTOR_BYTES / size_of::<T>();
    /// How many of its lanes one of our vectors takes.
    const USED: usize = if I::WIDTH < Self::LANES { I::WIDTH } else { Self::LANES };
    /// The weight of each load in its block's running mean.
    const WEIGHTS: [f64; BLOCK] = {
        let mut weights = [0.0; BLOCK];
        count!(load in 0..BLOCK => weights[load] = 1.0 / (load + 1) as f64);
        weights
    };

    /// The means and the squared distances from them, one row in each lane. `upper` is room for the
    /// levels of the tree above the lowest.
    #[inline(always)]
    fn moments(self, upper: &mut [State<T::Wide>]) -> (Lanes<T, I>, Lanes<T, I>) {
        let Self { isa, xs, width } = self;
        // The means and the squares, by PyTorch's lane and then by row.
        let mut lanes = [[[T::Wide::ZERO; MAX_LANES]; 2]; MAX_LANES];
        let mut first = 0;
        while first * width < xs.len() {
            let rest = Self { xs: &xs[first * width..], ..self };
            let (tree, rows) = match rest.xs.len() / SIDE_BY_SIDE >= width {
                true => (rest.tree::<SIDE_BY_SIDE>(upper), SIDE_BY_SIDE),
                false => (rest.tree::<1>(upper), 1),
            };
            count!(row in 0..rows => count!(lane in 0..Self::LANES => {
                lanes[lane][0][first + row] = tree.means[row * Self::LANES + lane];
                lanes[lane][1][first + row] = tree.squares[row * Self::LANES + lane];
            }));
            first += rows;
        }

        let (mut mean, mut squares) = self.tails();
        let mut count = width % Self::LOAD;
        let per_lane = (width - count) / Self::LANES;
        for [lane_mean, lane_squares] in &lanes[..Self::LANES] {
            let share = share::<T::Wide>(count, per_lane).splat(isa);
            let distance = Real::load(isa, lane_mean).sub(mean);
            let between = distance.mul(distance).mul(share);
            let more = between.mul_add(splat_count(mean, count), Real::load(isa, lane_squares));
            (mean, squares) = (share.mul_add(distance, mean), squares.add(more));
            count += per_lane;
        }
        (mean, squares)
    }

    /// The lanes of the first `ROWS` rows.
    #[inline(always)]
    fn tree<const ROWS: usize>(self, upper: &mut [State<T::Wide>]) -> State<T::Wide> {
        let (isa, lanes, loads) = (self.isa, ROWS * Self::LANES, self.width / Self::LOAD);
        let (mut lowest, mut block) = (State::EMPTY, State::EMPTY);
        upper.fill(State::EMPTY);
        for index in 0..loads.div_ceil(BLOCK) {
            let rest = Self { xs: &self.xs[index * BLOCK * Self::LOAD..], ..self };
            block.count = BLOCK.min(loads - index * BLOCK);
            count!(half in 0..Self::LOAD / Self::LANES => {
                count!(part in 0..Self::LANES / Self::USED => {
                    rest.block::<ROWS>(half * Self::LANES, part * Self::USED, &mut block);
                });
                lowest.merge(isa, &block, lanes);
            });
            // Level `n` moves up after every 2^(n + 1) blocks.
            let mut lower = &mut lowest;
            for level in upper.iter_mut().take(index.trailing_ones() as usize) {
                level.merge(isa, lower, lanes);
                *lower = State::EMPTY;
                lower = level;
            }
        }
        for level in upper {
            lowest.merge(isa, level, lanes);
        }
        lowest
    }

    /// Writes one vector of each row's lanes to `block`, from the first `block.count` loads. Within a
    /// load, the lanes start at the element `half`.
    #[inline(always)]
    fn block<const ROWS: usize>(self, half: usize, first_lane: usize, block: &mut State<T::Wide>) {
        let (Self { isa, xs, width }, loads) = (self, block.count);
        let mut rows = [xs; ROWS];
        count!(row in 0..ROWS => rows[row] = sub_slice(xs, row * width, loads * Self::LOAD));
        let [mut means, mut squares] = [[T::Wide::ZERO.splat(isa); ROWS]; 2];
        count!(load in 0..loads => {
            let weight = T::Wide::from_f64(Self::WEIGHTS[load]).splat(isa);
            count!(row in 0..ROWS => {
                let at = load * Self::LOAD + half + first_lane;
                let x = T::load_wide(isa, sub_slice(rows[row], at, Self::USED));
                let distance = x.sub(means[row]);
                means[row] = distance.mul_add(weight, means[row]);
                squares[row] = distance.mul_add(x.sub(means[row]), squares[row]);
            });
        });
        count!(row in 0..ROWS => count!(lane in 0..Self::USED => {
            block.means[row * Self::LANES + first_lane + lane] = means[row].lane(lane);
            block.squares[row * Self::LANES + first_lane + lane] = squares[row].lane(lane);
        }));
    }

    /// As [`Self::moments`], of the elements after each row's last load.
    #[inline(always)]
    fn tails(self) -> (Lanes<T, I>, Lanes<T, I>) {
        let Self { isa, xs, width } = self;
        let [mut mean, mut squares] = [T::Wide::ZERO.splat(isa); 2];
        for (seen, index) in (width - width % Self::LOAD..width).enumerate() {
            let mut column = [T::default(); MAX_LANES];
            column.iter_mut().zip(xs.chunks(width)).for_each(|(x, row)| *x = row[index]);
            let x = T::load_wide(isa, &column);
            let distance = x.sub(mean);
            mean = mean.add(distance.div(splat_count(x, seen + 1)));
            squares = match T::FUSES_MOMENTS_TAIL {
                true => distance.mul_add(x.sub(mean), squares),
                false => distance.mul(x.sub(mean)).add(squares),
            };
        }
        (mean, squares)
    }
}

#[inline(always)]
fn splat_count<V: Vector<Real: Wide>>(proof: V, count: usize) -> V {
    proof.splat(Wide::from_count(count))
}

/// The share of `theirs` in both counts, which is zero if both are.
#[inline(always)]
fn share<W: Wide>(ours: usize, theirs: usize) -> W {
    W::from_count(theirs) / W::from_count((ours + theirs).max(1))
}
