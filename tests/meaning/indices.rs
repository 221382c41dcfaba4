//! An index is computed as it is written, and fails as it does in plain Rust.

use std::cell::Cell;
use std::ops::{Add, Index};
use std::panic::{AssertUnwindSafe, catch_unwind};

use reduce_runtime::reduction;

use crate::X;

/// Adding it to an index doubles that.
#[derive(Clone, Copy)]
struct Doubling;

impl Add<Doubling> for usize {
    type Output = usize;

    fn add(self, _: Doubling) -> usize {
        self + self
    }
}

/// Any integer is an index to it.
struct Ring<'a>(&'a [f32], Cell<u8>);

impl Ring<'_> {
    fn pop(&mut self) -> f32 {
        *self.0.split_off_first().unwrap()
    }
}

impl Index<i32> for Ring<'_> {
    type Output = f32;

    fn index(&self, index: i32) -> &f32 {
        self.1.set(self.1.get() + 1);
        &self.0[index.rem_euclid(self.0.len() as i32) as usize]
    }
}

type Form = fn(&[f32], &[Vec<f32>], usize, usize) -> f32;

/// Compares the results, or else the messages of the panics.
fn compare(plain: Form, annotated: Form) {
    let rows = [X[..3].to_vec(), X.to_vec(), Vec::new()];
    for (n, k) in (0..8).flat_map(|n| (0..7).chain([usize::MAX - 1]).map(move |k| (n, k))) {
        let [expected, found] = [plain, annotated].map(|form| {
            catch_unwind(AssertUnwindSafe(|| form(&X, &rows, n, k))).map_err(|panic| {
                let text = panic.downcast_ref::<&str>().map(|text| text.to_string());
                text.or(panic.downcast_ref::<String>().cloned())
            })
        });
        // An overflow, which only a debug build sees, may overtake another panic.
        let overflows = matches!(&found, Err(Some(text)) if text.contains("overflow"));
        assert!(
            found == expected || (overflows && expected.is_err()),
            "{n}, {k}: {found:?}, {expected:?}"
        );
    }
}

macro_rules! forms {
    (|$xs:ident, $rows:ident, $n:ident, $k:ident| $($name:ident: $body:block)*) => {$(
        #[test]
        #[allow(unused_variables, clippy::needless_range_loop, clippy::unused_enumerate_index, reason = "these are the forms")]
        fn $name() {
            fn plain($xs: &[f32], $rows: &[Vec<f32>], $n: usize, $k: usize) -> f32 $body
            #[reduction(companion = false)]
            fn annotated($xs: &[f32], $rows: &[Vec<f32>], $n: usize, $k: usize) -> f32 $body
            compare(plain, annotated);
        }
    )*};
}

forms! { |xs, rows, n, k|
    the_first_slice_to_end_panics: { (0..n).map(|i| xs[i + k] * rows[0][i]).sum() }
    a_row_is_read_only_in_a_round: { (0..n).map(|i| rows[k][i] + xs[i + 6 / k - 1]).sum() }
    an_index_goes_below_zero: { (0..n).map(|i| xs[k - i] - xs[i]).sum() }
    a_stride_leaves_its_slice_or_wraps: { (0..n).map(|i| xs[i * k + 4]).sum() }
    a_stride_follows_an_offset: { (1..n).map(|i| xs[k * (i - 1)] * rows[1][2 * i - 1]).sum() }
    a_shift_overflows_on_the_way: { (0..n).map(|i| xs[i + k - k]).sum() }
    a_range_includes_its_end: { (k..=n).map(|i| xs[i]).sum::<f32>() + (k..=k.saturating_add(1)).map(|i| xs[i - k]).sum::<f32>() }
    a_branch_leaves_out_a_shift: { (0..n).map(|i| if xs[i] < 0.0 { xs[i - 1] } else { 0.0 }).sum() }
    a_branch_leaves_out_an_index: { (0..n).map(|i| if xs[i] < 0.0 { rows[0][i] } else { 0.0 }).sum() }
    a_branch_leaves_out_the_end_of_a_slice: {
        let short = &xs[..4];
        (0..n).map(|i| if xs[i] < 0.0 { short[i] } else { 1.0 }).sum()
    }
    a_block_around_the_counter_runs: {
        let (mut sum, mut calls) = (0.0, 0u8);
        for i in 0..n {
            sum += xs[{ calls += 1; i }];
        }
        sum + f32::from(calls)
    }
    an_offset_changes: {
        let (mut sum, mut offset, mut row) = (0.0, 0, 0);
        for i in 0..n {
            sum += xs[i + offset] * rows[row][i];
            (offset, row) = (k % 2, 1);
        }
        sum
    }
    one_name_has_two_shifts: {
        let mut sum = 0.0;
        for i in 0..n {
            let at = i + 1;
            let first = xs[at];
            let at = i + k;
            sum += first - 2.0 * xs[at];
        }
        sum
    }
    an_inner_constant_is_the_offset: {
        const STEP: usize = 0;
        let mut sum = 0.0;
        for i in 0..n {
            sum += xs[i + STEP] * { const STEP: usize = 1; xs[i + STEP] };
        }
        sum
    }
    cfg_removes_a_shift: {
        let mut sum = 0.0;
        for i in 0..n {
            #[cfg(any())]
            let i = i + 1;
            sum += xs[i];
        }
        sum
    }
    an_offset_has_its_own_addition: {
        let step = Doubling;
        (0..n).map(|i| xs[i + step]).sum()
    }
    a_container_has_its_own_index: {
        let ring = Ring(xs, Cell::new(0));
        (-2..n as i32).map(|i| ring[i + -1] * ring[3 - i]).sum::<f32>() + f32::from(ring.1.get())
    }
    enumerate_counts_to_the_shorter_slice: {
        xs[..n.min(5)].iter().enumerate().zip(&xs[1..]).map(|((i, x), y)| x * y + rows[0][k - i]).sum()
    }
    enumerate_alone_checks_no_lengths: {
        xs.iter().zip(&xs[..n.min(5)]).enumerate().map(|(_, (x, y))| x * y).sum()
    }
    a_start_moves_what_is_enumerated: {
        let mut ring = Ring(xs, Cell::new(0));
        ring.0.iter().enumerate().fold(ring.pop(), |sum, (i, x)| sum + x * xs[i + k])
    }
    a_constant_has_a_destructor: {
        const TAPS: ([f32; 3], String) = ([1.0, 2.0, 3.0], String::new());
        const ROWS: [([f32; 3], String); 1] = [TAPS];
        (0..n).map(|i| xs[i] * ROWS[k].0[i] + TAPS.0[i]).sum()
    }
    a_row_names_an_inner_type: {
        let mut sum = 0.0;
        for i in 0..n {
            type Row = usize;
            sum += rows[k as Row][i];
        }
        sum
    }
    an_offset_is_a_packed_field: {
        #[repr(C, packed)]
        struct Header(u8, usize, u32);
        let header = Header(0, k, 1);
        (0..n).map(|i| xs[header.1 + i] * rows[header.2 as usize][usize::from(header.0) + i]).sum()
    }
    another_field_of_a_row_is_lent: {
        let mut layers = [(xs.to_vec(), 0.0)];
        let total = &mut layers[0].1;
        for i in 0..n {
            *total += layers[0].0[i + k];
        }
        *total
    }
    a_pick_keeps_its_shift: {
        let mut max = -9.0;
        for i in 0..n {
            if xs[i + k] > max {
                max = xs[i + k];
            }
        }
        max
    }
}

#[test]
fn a_constant_of_a_type_parameter_is_indexed() {
    trait Filter: Copy + std::ops::Mul<Output = Self> + std::iter::Sum {
        const TAPS: [Self; 3];
    }
    impl Filter for f32 {
        const TAPS: [f32; 3] = [1.0, 2.0, 3.0];
    }
    #[reduction]
    fn filtered<T: Filter>(xs: &[T]) -> T {
        (0..3).map(|i| T::TAPS[i] * xs[i + 1]).sum()
    }
    assert_eq!(filtered(&X), -8.0);
}

#[test]
fn a_loop_reads_one_field_of_an_element_and_adds_to_another() {
    #[reduction]
    fn add_up(layers: &mut [(Vec<f32>, f32)], len: usize) {
        let total = &mut layers[0].1;
        for i in 0..len {
            *total += layers[0].0[i];
        }
    }
    let mut layers = [(X.to_vec(), 1.0)];
    add_up(&mut layers, 3);
    assert_eq!(layers[0].1, 3.0);
}
