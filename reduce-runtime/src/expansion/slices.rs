//! From the iterators that a user wrote to the slices that kernels read.

/// An iterator over a slice.
#[diagnostic::on_unimplemented(
    message = "a reduction reads slices, arrays and `Vec`s, and this input is none of them",
    label = "its elements are not known to lie side by side",
    note = "collect it into a `Vec`, or take its slice, as in `.as_slice()`"
)]
pub trait Contiguous: Iterator {
    /// The type of the slice's elements.
    type Element;
    /// The slice.
    fn elements(&self) -> &[Self::Element];
    /// What the iterator would yield at `index`.
    #[inline(always)]
    fn item(&self, index: usize) -> Self::Item
    where
        Self::Item: Yielded<Self>,
    {
        Yielded::at(self, index)
    }
}

/// An item that can be had without advancing its iterator.
pub trait Yielded<I: ?Sized> {
    fn at(iterator: &I, index: usize) -> Self;
}

impl<T> Contiguous for core::slice::Iter<'_, T> {
    type Element = T;

    #[inline(always)]
    fn elements(&self) -> &[T] {
        self.as_slice()
    }
}

impl<'a, T> Yielded<core::slice::Iter<'a, T>> for &'a T {
    #[inline(always)]
    fn at(iterator: &core::slice::Iter<'a, T>, index: usize) -> Self {
        &iterator.as_slice()[index]
    }
}

macro_rules! owning {
    ([$($generics:tt)*] $iterator:ty) => {
        impl<T, $($generics)*> Contiguous for $iterator {
            type Element = T;

            #[inline(always)]
            fn elements(&self) -> &[T] {
                self.as_slice()
            }
        }

        impl<T: Clone, $($generics)*> Yielded<$iterator> for T {
            #[inline(always)]
            fn at(iterator: &$iterator, index: usize) -> T {
                iterator.as_slice()[index].clone()
            }
        }
    };
}

owning!([const N: usize] core::array::IntoIter<T, N>);
#[cfg(feature = "std")]
owning!([] std::vec::IntoIter<T>);

/// Has the compiler check an element type that the macro could only assume.
#[diagnostic::on_unimplemented(
    message = "the elements of this input are `{Self}`, but the reduction assumed `{T}`",
    label = "no element type is written for this input",
    note = "a macro sees no types, so name it first, as in `let xs: &[{Self}] = &self.data;`"
)]
pub trait Assumed<T>: Sized {
    fn slice(elements: &[Self]) -> &[T];
}

impl<T> Assumed<T> for T {
    #[inline(always)]
    fn slice(elements: &[T]) -> &[T] {
        elements
    }
}

/// `elements`, if their type is `T`.
#[inline(always)]
pub fn assume<T, E: Assumed<T>>(elements: &[E]) -> &[T] {
    E::slice(elements)
}

/// A `T`, or a reference to one, where a term needs a `T`.
#[diagnostic::on_unimplemented(
    message = "this part of the term is `{Self}`, but the reduction assumed `{T}`",
    label = "no type is written for it",
    note = "a macro sees no types, so give it one with a `let`, a cast or `from`"
)]
pub trait Operand<T> {
    fn get(&self) -> T;
}

impl<T: Copy> Operand<T> for T {
    #[inline(always)]
    fn get(&self) -> T {
        *self
    }
}

impl<T: Copy> Operand<T> for &T {
    #[inline(always)]
    fn get(&self) -> T {
        **self
    }
}

impl<T: Copy> Operand<T> for &&T {
    #[inline(always)]
    fn get(&self) -> T {
        ***self
    }
}

impl<T: Copy> Operand<T> for &mut T {
    #[inline(always)]
    fn get(&self) -> T {
        **self
    }
}

/// The value of `operand`.
#[inline(always)]
pub fn value<T, O: Operand<T>>(operand: &O) -> T {
    operand.get()
}

/// Stands for a slice parameter where only its length exists: in a column, or after a stream.
#[derive(Clone, Copy)]
pub struct Length(pub usize);

impl Length {
    /// As on a slice.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0
    }

    /// As on a slice.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }
}
