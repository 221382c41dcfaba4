//! What PyTorch does around its kernels.

mod columns;
mod kernels;
mod layers;
mod statistics;

use super::axis::{Array, finish, narrowed};
use super::columns::Matrices;
use super::element::{Stored, Wide};
use super::pool;
use columns::Kinds;
use kernels::Whole;
pub use kernels::{Each, Kernels};

/// The element types of [`Torch`]: `f32`, `f64`, and with the feature `half`, `bf16`
/// and `f16`. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`compat` has no reductions over `{Self}`",
    note = "it takes `f32` and `f64`, and with the feature `half` also `bf16` and `f16`"
)]
pub trait Element: Copy + Send + Sync + Sealed {}

impl Element for f32 {}
impl Element for f64 {}
#[cfg(feature = "half")]
impl Element for half::bf16 {}
#[cfg(feature = "half")]
impl Element for half::f16 {}

/// All that [`Torch`] needs of an element type.
pub trait Sealed:
    Kernels<Wide: Kernels + layers::Exponentials>
    + layers::Exponentials
    + layers::Scan
    + statistics::Statistics
{
}

impl<
    T: Kernels<Wide: Kernels + layers::Exponentials>
        + layers::Exponentials
        + layers::Scan
        + statistics::Statistics,
> Sealed for T
{
}

/// PyTorch runs fewer elements than this on one thread, and starts one thread for each this many.
const GRAIN: usize = 32768;
/// The size of PyTorch's vectors with AVX2. Only its softmax has wider ones.
const VECTOR_BYTES: usize = 32;

/// A release of PyTorch, as PyPI has it for Linux on x86-64, with its kernels and its number of
/// threads.
///
/// Each method has the bits of the eager CPU call on a contiguous tensor.
///
/// ```
/// use reduce_runtime::compat::Torch;
///
/// // PyTorch's answer for a long input depends on its number of threads.
/// let xs: Vec<f32> = (1..=100_003).map(|i| 1.0 / i as f32).collect();
/// assert_eq!(Torch::V2_11.sum(&xs).to_bits(), 0x4141_715c);
/// assert_eq!(Torch::V2_11.threads(2).sum(&xs).to_bits(), 0x4141_715d);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Torch {
    release: Release,
    threads: usize,
    is_avx512: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Release {
    V2_11,
    V2_16,
}

impl Torch {
    /// PyTorch 2.11, with AVX2 kernels and one thread.
    pub const V2_11: Self = Self { release: Release::V2_11, threads: 1, is_avx512: false };
    /// PyTorch 2.16, with AVX2 kernels and one thread.
    pub const V2_16: Self = Self { release: Release::V2_16, threads: 1, is_avx512: false };

    /// The bits that PyTorch gives when `torch.get_num_threads()` is `threads`, however many
    /// threads run here. They can differ from 32768 elements on.
    ///
    /// # Panics
    ///
    /// Unless `threads` is from 1 to 32767.
    #[inline]
    #[must_use]
    #[track_caller]
    pub const fn threads(self, threads: usize) -> Self {
        assert!(threads > 0, "PyTorch cannot run on 0 threads: pass `torch.get_num_threads()`");
        assert!(threads < GRAIN, "PyTorch's bits are not known for more than 32767 threads");
        Self { threads, ..self }
    }

    /// The bits that PyTorch gives when `torch.backends.cpu.get_cpu_capability()` is `"AVX512"`,
    /// whatever CPU runs here. Only [`softmax`](Self::softmax) and
    /// [`log_softmax`](Self::log_softmax) differ.
    #[inline]
    #[must_use]
    pub const fn avx512(self) -> Self {
        Self { is_avx512: true, ..self }
    }

    /// `x.sum()`
    #[must_use]
    pub fn sum<T: Element>(self, xs: &[T]) -> T {
        T::from_wide(self.in_two_passes::<T, T::RowSum, T, T::RowSum>(xs, T::from_wide))
    }

    /// `x.nansum()`
    #[must_use]
    pub fn nansum<T: Element>(self, xs: &[T]) -> T {
        T::from_wide(match self.release {
            Release::V2_11 => {
                self.in_two_passes::<T, T::RowNansum, T, T::RowNansum>(xs, T::from_wide)
            }
            Release::V2_16 => {
                self.left_to_right(xs, |xs| T::from_wide(T::RowNansum::whole(xs)).to_wide())
            }
        })
    }

    /// `x.mean()`
    #[must_use]
    pub fn mean<T: Element>(self, xs: &[T]) -> T {
        T::from_wide(self.widened::<T, T::RowWidenedSum>(xs) / T::Wide::from_count(xs.len()))
    }

    /// `torch.linalg.vector_norm(x)`, which is `x.norm()`
    #[must_use]
    pub fn norm<T: Element>(self, xs: &[T]) -> T {
        T::from_wide(match xs {
            [x] => x.to_wide().magnitude(),
            _ => self.squares(xs).square_root(),
        })
    }

    /// `torch.linalg.vector_norm(x, 1)`
    #[must_use]
    pub fn l1_norm<T: Element>(self, xs: &[T]) -> T {
        T::from_wide(match self.release {
            Release::V2_11 => self.left_to_right(xs, T::SerialMagnitudes::whole),
            Release::V2_16 => self.left_to_right(xs, T::RowMagnitudes2_16::whole),
        })
    }

    /// `x.view(outer, axis, inner).sum(1)`, for a [`shape`](super#shapes) of those three.
    ///
    /// # Panics
    ///
    /// If `shape` does not fit `xs` and `out`.
    #[track_caller]
    pub fn sum_axis<T: Element>(self, xs: &[T], shape: [usize; 3], out: &mut [T]) {
        let array = Array::new(xs, shape, out);
        let columns = Kinds::new::<T, T>(array, self.threads).sums();
        narrowed(out, |sums| {
            array.sums(sums, |xs| self.sum(xs).to_wide(), T::RowSum::each, columns)
        });
    }

    /// `x.view(outer, axis, inner).mean(1)`, for a [`shape`](super#shapes) of those three.
    ///
    /// # Panics
    ///
    /// If `shape` does not fit `xs` and `out`.
    #[track_caller]
    pub fn mean_axis<T: Element>(self, xs: &[T], shape: [usize; 3], out: &mut [T]) {
        let array = Array::new(xs, shape, out);
        let columns = Kinds::new::<T, T::Wide>(array, self.threads).sums();
        let count = T::Wide::from_count(array.axis);
        narrowed(out, |sums| {
            let whole = |xs: &[T]| self.widened::<T, T::RowWidenedSum>(xs);
            array.sums(sums, whole, T::RowWidenedSum::each, columns);
            finish(sums, |sum| sum / count);
        });
    }

    /// `x.view(outer, axis, inner).norm(dim=1)`, for a [`shape`](super#shapes) of those three.
    ///
    /// # Panics
    ///
    /// If `shape` does not fit `xs` and `out`.
    #[track_caller]
    pub fn norm_axis<T: Element>(self, xs: &[T], shape: [usize; 3], out: &mut [T]) {
        let array = Array::new(xs, shape, out);
        if array.axis == 1 {
            return out.iter_mut().zip(xs).for_each(|(out, &x)| *out = self.norm(&[x]));
        }
        let whole = |xs: &[T]| self.squares(xs);
        narrowed(out, |sums| {
            match self.release {
                Release::V2_11 => {
                    array.sums(sums, whole, T::RowSquares2_11::each, Matrices::serial_squares);
                }
                Release::V2_16 => {
                    let columns = Kinds::new::<T, T>(array, self.threads).squares();
                    array.sums(sums, whole, T::RowSquares2_16::each, columns);
                }
            }
            finish(sums, Wide::square_root);
        });
    }

    /// The sum of a tensor of the wide type, whose elements are the terms of `First`.
    fn widened<T: Element, First: Whole<T>>(self, xs: &[T]) -> T::Wide {
        type Second<T> = <<T as Stored>::Wide as Kernels>::RowSum;
        self.in_two_passes::<T, First, T::Wide, Second<T>>(xs, |sum| sum)
    }

    fn squares<T: Element>(self, xs: &[T]) -> T::Wide {
        match self.release {
            Release::V2_11 if T::HAS_VECTOR_NORM_2_11 => T::RowSquares2_11::whole(xs),
            Release::V2_11 => self.left_to_right(xs, T::RowSquares2_11::whole),
            Release::V2_16 => self.left_to_right(xs, T::RowSquares2_16::whole),
        }
    }

    /// Each thread stores the `First` of its share, and `Second` reduces what they stored.
    fn in_two_passes<T, First, Slot, Second>(self, xs: &[T], store: fn(T::Wide) -> Slot) -> T::Wide
    where
        T: Stored,
        First: Whole<T>,
        Slot: Stored<Wide = T::Wide>,
        Second: Whole<Slot>,
    {
        match self.per_thread(xs, Slot::default(), |share| store(First::whole(share))) {
            Some(slots) => Second::whole(&slots),
            None => First::whole(xs),
        }
    }

    /// Each thread sums its share, and their sums are added in order.
    fn left_to_right<T: Stored, W: Wide>(self, xs: &[T], sum: impl Fn(&[T]) -> W + Sync) -> W {
        match self.per_thread(xs, W::ZERO, &sum) {
            Some(sums) => sums.into_iter().fold(W::ZERO, |total, sum| total + sum),
            None => sum(xs),
        }
    }

    /// The result of each of PyTorch's threads, some of which may be idle. None if it would use none.
    fn per_thread<T: Stored, R: Copy + Send>(
        self,
        xs: &[T],
        idle: R,
        reduce: impl Fn(&[T]) -> R + Sync,
    ) -> Option<Vec<R>> {
        if self.threads == 1 || xs.len() < GRAIN {
            return None;
        }
        let busy = self.threads.min(xs.len().div_ceil(GRAIN));
        let mut slots = vec![idle; self.threads];
        pool::for_chunks(xs, xs.len().div_ceil(busy), &mut slots, 1, |share, slot| {
            slot[0] = reduce(share)
        });
        Some(slots)
    }
}
