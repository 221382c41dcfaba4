//! The mean and the variance of a row, as PyTorch's `layer_norm` computes them.
//!
//! Each of PyTorch's lanes runs Welford's recurrence over blocks of loads, and merges the blocks in
//! a binary tree. Then the row's tail takes in the lanes, one by one. None of this is a sum, so no
//! contract describes it. Empty states are merged like any other, since huge means overflow there.

use super::rows::SIDE_BY_SIDE;
use crate::compat::element::Wide;
use crate::compat::elementwise::Lanes;
use crate::compat::torch::{Kernels, VECTOR_BYTES};
use crate::simd::array::count;
use crate::simd::isa::{Isa, Real, Vector};
use crate::simd::slices::sub_slice;

/// The most lanes that PyTorch has, and so the most that a vector may have here.
pub const LANES: usize = VECTOR_BYTES / size_of::<f32>();
/// The loads in a block.
const BLOCK: usize = 16;
/// The weight of each load in its block's running mean.
const INVERSES: [f64; BLOCK] = {
    let mut inverses = [0.0; BLOCK];
    count!(load in 0..BLOCK => inverses[load] = 1.0 / (load + 1) as f64);
    inverses
};

/// In each lane, the mean of some values and the sum of their squared distances from it.
#[derive(Clone, Copy)]
pub struct Moments<V> {
    pub mean: V,
    pub squares: V,
}

/// The moments of `count` values in each lane of several rows.
#[derive(Clone, Copy)]
struct Level<V> {
    count: usize,
    rows: [Moments<V>; SIDE_BY_SIDE],
}

impl<V: Vector<Real: Wide>> Level<V> {
    #[inline(always)]
    fn merge<const ROWS: usize>(&mut self, other: &Self) {
        let proof = self.rows[0].mean;
        let (ours, share) = (splat_count(proof, self.count), share(proof, self.count, other.count));
        count!(row in 0..ROWS => {
            let (Moments { mean, squares }, other) = (self.rows[row], other.rows[row]);
            let distance = other.mean.sub(mean);
            let shift = share.mul(distance);
            let squares = distance.mul(ours).mul_add(shift, squares.add(other.squares));
            self.rows[row] = Moments { mean: mean.add(shift), squares };
        });
        self.count += other.count;
    }
}

/// Measures rows of one width. Its methods must run within `Isa::enter`.
pub struct Measure<I: Isa, T: Kernels> {
    isa: I,
    width: usize,
    /// The levels of the tree above the lowest.
    levels: Vec<Level<Lanes<T, I>>>,
}

impl<I: Isa, T: Kernels> Measure<I, T> {
    /// PyTorch's lanes.
    const LANES: usize = VECTOR_BYTES / size_of::<T::Wide>();
    /// The elements in one of its loads, which for 16 bits is two for each lane.
    const LOAD: usize = VECTOR_BYTES / size_of::<T>();
    /// How many of its lanes one of our vectors takes.
    const USED: usize = if I::WIDTH < Self::LANES { I::WIDTH } else { Self::LANES };

    #[inline(always)]
    pub fn new(isa: I, width: usize) -> Self {
        let depth = (width / Self::LOAD).div_ceil(BLOCK).next_power_of_two().ilog2() as usize;
        Self { isa, width, levels: vec![Self::empty(isa); depth.saturating_sub(1)] }
    }

    /// The moments of up to a vector of rows, one in each lane.
    #[inline(always)]
    pub fn rows(&mut self, xs: &[T]) -> Moments<Lanes<T, I>> {
        let (isa, width) = (self.isa, self.width);
        // By PyTorch's lane, and then by row.
        let mut lanes =
            [Moments { mean: [T::Wide::ZERO; LANES], squares: [Real::ZERO; LANES] }; LANES];
        let mut row = 0;
        while row * width < xs.len() {
            let rest = &xs[row * width..];
            row += match rest.len() / SIDE_BY_SIDE >= width {
                true => self.lanes::<SIDE_BY_SIDE>(rest, row, &mut lanes),
                false => self.lanes::<1>(rest, row, &mut lanes),
            };
        }

        let Moments { mut mean, mut squares } = self.tails(xs);
        let (mut count, per_lane) =
            (width % Self::LOAD, (width - width % Self::LOAD) / Self::LANES);
        for lane in &lanes[..Self::LANES] {
            let (ours, share) = (splat_count(mean, count), share(mean, count, per_lane));
            let distance = Real::load(isa, &lane.mean).sub(mean);
            let between = distance.mul(distance).mul(share);
            squares = squares.add(between.mul_add(ours, Real::load(isa, &lane.squares)));
            mean = share.mul_add(distance, mean);
            count += per_lane;
        }
        Moments { mean, squares }
    }

    /// Writes the lanes of the first `ROWS` rows to `lanes`, from `first_row` on. Returns `ROWS`.
    #[inline(always)]
    fn lanes<const ROWS: usize>(
        &mut self,
        xs: &[T],
        first_row: usize,
        lanes: &mut [Moments<[T::Wide; LANES]>; LANES],
    ) -> usize {
        for first_lane in (0..Self::LANES).step_by(Self::USED) {
            let tree = self.tree::<ROWS>(xs, first_lane);
            count!(row in 0..ROWS => count!(lane in 0..Self::USED => {
                let to = &mut lanes[first_lane + lane];
                to.mean[first_row + row] = tree.rows[row].mean.lane(lane);
                to.squares[first_row + row] = tree.rows[row].squares.lane(lane);
            }));
        }
        ROWS
    }

    #[inline(always)]
    fn tree<const ROWS: usize>(&mut self, xs: &[T], first_lane: usize) -> Level<Lanes<T, I>> {
        let (empty, loads) = (Self::empty(self.isa), self.width / Self::LOAD);
        let mut lowest = empty;
        self.levels.fill(empty);
        for block in 0..loads.div_ceil(BLOCK) {
            let (start, loads) = (block * BLOCK * Self::LOAD, BLOCK.min(loads - block * BLOCK));
            for half in (first_lane..Self::LOAD).step_by(Self::LANES) {
                lowest.merge::<ROWS>(&self.block::<ROWS>(&xs[start..], loads, half));
            }
            // Level `n` moves up after every 2^(n + 1) blocks.
            let carries = self.levels.len().min(block.trailing_ones() as usize);
            let mut lower = &mut lowest;
            for level in &mut self.levels[..carries] {
                level.merge::<ROWS>(lower);
                *lower = empty;
                lower = level;
            }
        }
        for level in &self.levels {
            lowest.merge::<ROWS>(level);
        }
        lowest
    }

    /// Takes the elements from `offset` on in each of the first `loads`.
    #[inline(always)]
    fn block<const ROWS: usize>(
        &self,
        xs: &[T],
        loads: usize,
        offset: usize,
    ) -> Level<Lanes<T, I>> {
        let mut rows = [xs; ROWS];
        count!(row in 0..ROWS => rows[row] = sub_slice(xs, row * self.width, loads * Self::LOAD));
        let mut block = Level { count: loads, ..Self::empty(self.isa) };
        count!(load in 0..loads => {
            let weight = T::Wide::from_f64(INVERSES[load]).splat(self.isa);
            count!(row in 0..ROWS => {
                let Moments { mean, squares } = &mut block.rows[row];
                let xs = sub_slice(rows[row], load * Self::LOAD + offset, Self::USED);
                let x = T::load_wide(self.isa, xs);
                let distance = x.sub(*mean);
                *mean = distance.mul_add(weight, *mean);
                *squares = distance.mul_add(x.sub(*mean), *squares);
            });
        });
        block
    }

    /// The moments of the elements after each row's last load, one row in each lane.
    #[inline(always)]
    fn tails(&self, xs: &[T]) -> Moments<Lanes<T, I>> {
        let [Moments { mut mean, mut squares }, ..] = Self::empty(self.isa).rows;
        for (seen, index) in (self.width - self.width % Self::LOAD..self.width).enumerate() {
            let mut column = [T::default(); LANES];
            for (x, row) in column.iter_mut().zip(xs.chunks(self.width)) {
                *x = row[index];
            }
            let x = T::load_wide(self.isa, &column);
            let distance = x.sub(mean);
            mean = mean.add(distance.div(splat_count(x, seen + 1)));
            squares = match T::FUSES_MOMENTS_TAIL {
                true => distance.mul_add(x.sub(mean), squares),
                false => distance.mul(x.sub(mean)).add(squares),
            };
        }
        Moments { mean, squares }
    }

    #[inline(always)]
    fn empty(isa: I) -> Level<Lanes<T, I>> {
        let zero = T::Wide::ZERO.splat(isa);
        Level { count: 0, rows: [Moments { mean: zero, squares: zero }; SIDE_BY_SIDE] }
    }
}

#[inline(always)]
pub fn splat_count<V: Vector<Real: Wide>>(proof: V, count: usize) -> V {
    proof.splat(Wide::from_count(count))
}

/// The share of `theirs` in both counts, which is zero if both are.
#[inline(always)]
fn share<V: Vector<Real: Wide>>(proof: V, ours: usize, theirs: usize) -> V {
    proof.splat(V::Real::from_count(theirs) / Wide::from_count((ours + theirs).max(1)))
}
