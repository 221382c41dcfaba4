//! Elements on a device, and the arguments that stand for slices.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use crate::driver::{Address, Allocation, Driver};
use crate::error::Error;

/// A type that a buffer can hold: `f32`, `f64`, `f16`, `bf16`, `u8`, `i8`, `u16`, `i16` or `bool`.
/// The trait is sealed.
pub trait Element: Copy + Send + Sync + Sealed {}

/// The names keep clear of any that a caller may have in scope.
pub trait Sealed: Sized {
    const GPU_ENCODING: Encoding;

    fn gpu_bytes(elements: &[Self]) -> &[u8];
}

/// The type of an element, as kernels name it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Encoding {
    pub name: &'static str,
    pub size: usize,
}

macro_rules! elements {
    ($($ty:ty: $name:literal),*) => {$(
        impl Element for $ty {}

        impl Sealed for $ty {
            const GPU_ENCODING: Encoding = Encoding { name: $name, size: size_of::<$ty>() };

            fn gpu_bytes(elements: &[Self]) -> &[u8] {
                bytemuck::cast_slice(elements)
            }
        }
    )*};
}

elements!(f32: "f32", f64: "f64", half::f16: "f16", half::bf16: "bf16");
elements!(u8: "u8", i8: "i8", u16: "u16", i16: "i16", bool: "u8");

/// Adjacent elements on a device.
#[derive(Clone, Copy)]
pub struct Span {
    /// Tells the driver from all others that are alive.
    pub owner: usize,
    pub address: Address,
    pub encoding: Encoding,
    pub len: usize,
}

impl Span {
    pub fn new<T: Element>(driver: &Arc<dyn Driver>, address: Address, len: usize) -> Self {
        Self { owner: owner(driver), address, encoding: T::GPU_ENCODING, len }
    }

    /// Panics unless `range` lies within it, so that no kernel reads past a buffer.
    #[track_caller]
    pub fn slice(self, Range { start, end }: Range<usize>) -> Self {
        assert!(
            start <= end && end <= self.len,
            "the range {start}..{end} does not lie within {} elements",
            self.len
        );
        Self { address: self.address.plus(start * self.encoding.size), len: end - start, ..self }
    }

    pub fn check_owner(self, driver: &Arc<dyn Driver>) -> Result<(), Error> {
        if self.owner == owner(driver) { Ok(()) } else { Err(Error::OtherDevice) }
    }
}

fn owner(driver: &Arc<dyn Driver>) -> usize {
    Arc::as_ptr(driver).addr()
}

/// Elements in a device's memory, from [`Gpu::upload`](crate::Gpu::upload). Dropping it frees them.
pub struct Buffer<T> {
    span: Span,
    _allocation: Box<dyn Allocation>,
    driver: Arc<dyn Driver>,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    pub(crate) fn upload(driver: &Arc<dyn Driver>, elements: &[T]) -> Result<Self, Error> {
        let allocation = driver.allocate(size_of_val(elements).max(1))?;
        let span = Span::new::<T>(driver, allocation.address(), elements.len());
        if !elements.is_empty() {
            driver.write(span.address, T::gpu_bytes(elements))?;
        }
        Ok(Self { span, _allocation: allocation, driver: driver.clone(), element: PhantomData })
    }
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.span.len == 0
    }

    /// As [`View::slice`].
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> View<'_, T> {
        View::from(self).slice(range)
    }

    /// As [`View::rows`].
    pub fn rows(&self, width: usize) -> Batch<'_, T> {
        View::from(self).rows(width)
    }

    /// Copies elements within the device, and waits until that is done.
    ///
    /// # Errors
    ///
    /// If `source` has another length, or belongs to another [`Gpu`](crate::Gpu).
    pub fn copy_from<'a>(&mut self, source: impl Into<View<'a, T>>) -> Result<(), Error> {
        let (from, to) = (source.into().span, self.span);
        from.check_owner(&self.driver)?;
        match to.len {
            len if len != from.len => {
                Err(Error::Size(format!("{} elements cannot replace {len}", from.len)))
            }
            0 => Ok(()),
            len => self.driver.copy(from.address, to.address, len * to.encoding.size),
        }
    }
}

/// Borrowed elements in a device's memory: what a `&[T]` parameter takes in `gpu`.
#[must_use]
pub struct View<'a, T> {
    pub(crate) span: Span,
    borrow: PhantomData<(&'a (), T)>,
}

impl<'a, T> View<'a, T> {
    pub(crate) fn new(span: Span) -> Self {
        Self { span, borrow: PhantomData }
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        self.span.len
    }

    /// Whether it has no elements.
    pub fn is_empty(self) -> bool {
        self.span.len == 0
    }

    /// The elements in `range`. Loads are fastest if they start at a multiple of 16 bytes.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, as a slice does.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.span.len,
        };
        Self::new(self.span.slice(start..end))
    }

    /// The rows of a row-major matrix. A call fails unless `width` divides the length.
    pub fn rows(self, width: usize) -> Batch<'a, T> {
        Batch::new(Layout::Rows(self.span, width))
    }
}

impl<T> Copy for View<'_, T> {}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T> From<&'a Buffer<T>> for View<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::new(buffer.span)
    }
}

impl<'a, T> From<&View<'a, T>> for View<'a, T> {
    fn from(view: &Self) -> Self {
        *view
    }
}

/// What a `&[T]` parameter takes in `gpu_each`: [rows](View::rows), [buffers](Batch::buffers), or one
/// buffer or view that is the same for all results.
#[derive(Clone)]
#[must_use]
pub struct Batch<'a, T> {
    pub(crate) layout: Layout,
    borrow: PhantomData<(&'a (), T)>,
}

#[derive(Clone)]
pub enum Layout {
    Shared(Span),
    /// With their width.
    Rows(Span, usize),
    List(Vec<Span>),
}

impl<'a, T> Batch<'a, T> {
    fn new(layout: Layout) -> Self {
        Self { layout, borrow: PhantomData }
    }

    /// These buffers or views, of any lengths.
    pub fn buffers(buffers: impl IntoIterator<Item: Into<View<'a, T>>>) -> Self {
        Self::new(Layout::List(buffers.into_iter().map(|buffer| buffer.into().span).collect()))
    }
}

impl<'a, T, V: Into<View<'a, T>>> From<V> for Batch<'a, T> {
    fn from(shared: V) -> Self {
        Self::new(Layout::Shared(shared.into().span))
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer").field("len", &self.span.len).finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for View<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("len", &self.span.len).finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for Batch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").finish_non_exhaustive()
    }
}
