//! The kinds of batch.

use core::fmt;

/// The slices that one parameter takes in `each` and `par_each`, one for each result.
///
/// A plain `&[T]` converts to a batch that gives every result the same slice. With the feature
/// `ndarray`, a two-dimensional array or view converts to a batch of its rows.
///
/// ```
/// use reduce_runtime::{Batch, reduction};
///
/// #[reduction]
/// fn dot(a: &[f32], b: &[f32]) -> f32 {
///     a.iter().zip(b).map(|(a, b)| a * b).sum()
/// }
///
/// let matrix = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
/// let mut out = [0.0; 2];
/// dot::each(Batch::rows(&matrix, 3), &[1.0, 0.0, 1.0], &mut out);
/// assert_eq!(out, [4.0, 10.0]);
/// ```
///
/// Sizes that do not fit together make `each` panic before it writes a result. The manual has
/// [more on batches](crate::manual::calls#batches).
pub struct Batch<'a, T> {
    pub(super) kind: Kind<'a, T>,
    /// Set where elements may lie apart, so that only those batches need `T: Clone`.
    #[cfg(feature = "std")]
    pub(super) append: Option<Append<T>>,
}

/// Appends clones of elements that lie some distance apart.
#[cfg(feature = "std")]
pub(super) type Append<T> = fn(&mut Vec<T>, &[T], usize);

#[cfg(feature = "std")]
fn append<T: Clone>(to: &mut Vec<T>, elements: &[T], stride: usize) {
    to.extend((0..elements.len().div_ceil(stride)).map(|at| elements[at * stride].clone()));
}

pub(super) enum Kind<'a, T> {
    Same(&'a [T]),
    Rows(Matrix<'a, T>),
    #[cfg(feature = "std")]
    Columns(Matrix<'a, T>),
    Windows {
        signal: &'a [T],
        len: usize,
    },
    Slices(&'a [&'a [T]]),
    /// Rows whose strides no [`Matrix`] describes.
    #[cfg(feature = "ndarray")]
    View(ndarray::ArrayView2<'a, T>),
}

/// A row-major matrix.
pub(super) struct Matrix<'a, T> {
    pub(super) data: &'a [T],
    pub(super) width: usize,
    pub(super) stride: usize,
}

impl<'a, T> Matrix<'a, T> {
    #[track_caller]
    fn new(data: &'a [T], width: usize) -> Self {
        assert!(width > 0, "a matrix of {} elements cannot have a width of 0", data.len());
        Self { data, width, stride: width }
    }

    #[track_caller]
    pub(super) fn height(&self) -> usize {
        let Self { width, stride, .. } = *self;
        let len = self.data.len();
        // The last row needs no padding.
        let last = len % stride;
        assert!(
            last == 0 || last >= width,
            "a matrix of {len} elements is no whole number of rows of width {width} and stride {stride}"
        );
        len.div_ceil(stride)
    }
}

impl<'a, T> Batch<'a, T> {
    fn new(kind: Kind<'a, T>) -> Self {
        Self {
            kind,
            #[cfg(feature = "std")]
            append: None,
        }
    }

    /// The rows of a row-major matrix.
    ///
    /// # Panics
    ///
    /// If `width` is zero.
    #[track_caller]
    pub fn rows(matrix: &'a [T], width: usize) -> Self {
        Self::new(Kind::Rows(Matrix::new(matrix, width)))
    }

    /// The columns of a row-major matrix.
    ///
    /// Each result has the bits of the plain call on a copy of the column. PyTorch and NumPy
    /// reduce down columns in another order than along rows: for their bits, use `sum_axis` and
    /// its siblings in [`compat`](crate::compat).
    ///
    /// # Panics
    ///
    /// If `width` is zero.
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn columns(matrix: &'a [T], width: usize) -> Self
    where
        T: Clone,
    {
        Self { kind: Kind::Columns(Matrix::new(matrix, width)), append: Some(append) }
    }

    /// Every run of `len` consecutive elements, as [`slice::windows`] yields them.
    ///
    /// # Panics
    ///
    /// If `len` is zero.
    #[track_caller]
    pub fn windows(signal: &'a [T], len: usize) -> Self {
        assert!(len > 0, "a signal of {} elements cannot have windows of length 0", signal.len());
        Self::new(Kind::Windows { signal, len })
    }

    /// Slices of any lengths.
    pub fn slices(slices: &'a [&'a [T]]) -> Self {
        Self::new(Kind::Slices(slices))
    }

    /// For a matrix with padded rows: the distance from the start of one row to the start of the
    /// next. The last row may lack its padding.
    ///
    /// # Panics
    ///
    /// If `stride` is less than the width, or the batch is neither `rows` nor `columns`.
    #[must_use]
    #[track_caller]
    pub fn stride(mut self, stride: usize) -> Self {
        let matrix = match &mut self.kind {
            Kind::Rows(matrix) => matrix,
            #[cfg(feature = "std")]
            Kind::Columns(matrix) => matrix,
            _ => panic!("a stride of {stride} applies only to `Batch::rows` and `Batch::columns`"),
        };
        let width = matrix.width;
        assert!(stride >= width, "a stride of {stride} is less than the width of {width}");
        matrix.stride = stride;
        self
    }
}

impl<'a, T> From<&'a [T]> for Batch<'a, T> {
    fn from(slice: &'a [T]) -> Self {
        Self::new(Kind::Same(slice))
    }
}

impl<'a, T, const N: usize> From<&'a [T; N]> for Batch<'a, T> {
    fn from(array: &'a [T; N]) -> Self {
        Self::new(Kind::Same(array))
    }
}

#[cfg(feature = "std")]
impl<'a, T> From<&'a Vec<T>> for Batch<'a, T> {
    fn from(vec: &'a Vec<T>) -> Self {
        Self::new(Kind::Same(vec))
    }
}

/// The rows of a view in any layout. For its columns, pass `view.t()`.
#[cfg(feature = "ndarray")]
impl<'a, T: Clone> From<ndarray::ArrayView2<'a, T>> for Batch<'a, T> {
    fn from(view: ndarray::ArrayView2<'a, T>) -> Self {
        let kind = match (view.to_slice(), view.reversed_axes().to_slice()) {
            _ if view.is_empty() => Kind::View(view),
            (Some(data), _) => Kind::Rows(Matrix::new(data, view.ncols())),
            (_, Some(data)) => Kind::Columns(Matrix::new(data, view.nrows())),
            (None, None) => Kind::View(view),
        };
        Self { kind, append: Some(append) }
    }
}

/// The rows of an array in any layout. For its columns, pass `array.t()`.
#[cfg(feature = "ndarray")]
impl<'a, T: Clone, S: ndarray::Data<Elem = T>> From<&'a ndarray::ArrayBase<S, ndarray::Ix2>>
    for Batch<'a, T>
{
    fn from(array: &'a ndarray::ArrayBase<S, ndarray::Ix2>) -> Self {
        array.view().into()
    }
}

/// The rows of an array in any layout.
#[cfg(feature = "ndarray")]
impl<'a, T: Clone> From<&'a ndarray::ArrayRef2<T>> for Batch<'a, T> {
    fn from(array: &'a ndarray::ArrayRef2<T>) -> Self {
        array.view().into()
    }
}

macro_rules! copy {
    ($($name:ident),*) => {$(
        // Deriving would ask for `T: Copy`.
        impl<T> Copy for $name<'_, T> {}

        impl<T> Clone for $name<'_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}
pub(super) use copy;

copy!(Batch, Kind, Matrix);

impl<T> fmt::Debug for Batch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").finish_non_exhaustive()
    }
}
