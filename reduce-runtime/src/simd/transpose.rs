//! Turns short rows into columns, so that each lane of a vector can serve another row.

use super::array::count;
use super::backend::{Backend, Task, dispatch};
use super::isa::{Isa, MAX_WIDTH, Real, Vector};

/// The columns that are moved together. The output needs room for a multiple of them.
pub const QUAD: usize = 4;

/// Rows of `len` elements, which start `stride` apart.
#[derive(Clone, Copy)]
pub struct Rows<'a, T> {
    pub data: &'a [T],
    pub count: usize,
    pub len: usize,
    pub stride: usize,
}

/// Copies element `i` of each row `r` from `first` on to `to[i * width + r]`, one at a time.
pub fn one_by_one<T: Copy>(rows: Rows<'_, T>, first: usize, to: &mut [T], width: usize) {
    for (i, column) in to.chunks_exact_mut(width).take(rows.len).enumerate() {
        for (r, to) in column[..rows.count].iter_mut().enumerate().skip(first) {
            *to = rows.data[r * rows.stride + i];
        }
    }
}

/// As [`one_by_one`] from the first row, in vectors. The other places of `to` get anything.
pub fn in_vectors<R: Real>(backend: Backend, rows: Rows<'_, R>, to: &mut [R], width: usize) {
    let done = dispatch(backend, WholeVectors { rows, to, width });
    if done < rows.count {
        one_by_one(rows, done, to, width);
    }
}

/// Moves the rows that fill vectors, and yields their number.
struct WholeVectors<'a, R> {
    rows: Rows<'a, R>,
    to: &'a mut [R],
    width: usize,
}

impl<R: Real> Task for WholeVectors<'_, R> {
    type Output = usize;
    // Wider vectors take more shuffles to fill.
    const WIDTH: usize = 2 * QUAD;

    fn run<I: Isa>(self, isa: I) -> usize {
        if const { I::WIDTH < QUAD } {
            return 0;
        }
        let Self { rows: Rows { data, count, len, stride }, to, width } = self;
        isa.enter(
            #[inline(always)]
            move || {
                // A last quad reads on into the next row, which the last row lacks.
                let Some(spare) = data.len().checked_sub(len.next_multiple_of(QUAD)) else {
                    return 0;
                };
                let readable = spare.checked_div(stride).map_or(count, |last| count.min(last + 1));
                let vectors = readable / I::WIDTH;
                count!(quad in 0..len.div_ceil(QUAD) => {
                    let (left, right) = to[quad * QUAD * width..].split_at_mut(2 * width);
                    let ((a, b), (c, d)) = (left.split_at_mut(width), right.split_at_mut(width));
                    let [a, b, c, d] = [a, b, c, d].map(|to| to.chunks_exact_mut(I::WIDTH));
                    for (v, ((a, b), (c, d))) in (0..vectors).zip(a.zip(b).zip(c.zip(d))) {
                        // SAFETY: each of the first `readable` rows has all its quads within `data`.
                        let columns = unsafe {
                            let from = data.as_ptr().add(v * I::WIDTH * stride + quad * QUAD);
                            load_columns(isa, from, stride)
                        };
                        columns[0].store(a);
                        columns[1].store(b);
                        columns[2].store(c);
                        columns[3].store(d);
                    }
                });
                vectors * I::WIDTH
            },
        )
    }
}

/// The first four columns of as many rows as a vector has lanes.
///
/// # Safety
///
/// Four elements must be readable at the start of each of those rows.
#[inline(always)]
unsafe fn load_columns<R: Real, I: Isa>(
    isa: I,
    from: *const R,
    stride: usize,
) -> [R::Vector<I>; QUAD] {
    let mut rows = [R::ZERO.splat(isa); QUAD];
    count!(row in 0..QUAD => {
        let mut quads = [[R::ZERO; QUAD]; MAX_WIDTH / QUAD];
        count!(quad in 0..I::WIDTH / QUAD => {
            // SAFETY: the caller vouches for each row below `I::WIDTH`.
            quads[quad] = unsafe { *from.add((quad * QUAD + row) * stride).cast() }
        });
        rows[row] = R::load(isa, quads.as_flattened())
    });
    let ((a, b), (c, d)) = (rows[0].transpose(rows[1], 1), rows[2].transpose(rows[3], 1));
    let ((a, c), (b, d)) = (a.transpose(c, 2), b.transpose(d, 2));
    [a, b, c, d]
}
