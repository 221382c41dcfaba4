//! A few floats on the stack, with no cost for the room that they do not use.

use core::cell::Cell;
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::slice::from_raw_parts;

use super::identity::LifetimeFree;
use super::isa::{Real, Vector};
use super::number::Element;

/// The room of a [`Buffer`] of any float.
#[repr(align(64))]
pub struct SlotArray<const N: usize>([MaybeUninit<f64>; N]);

/// A [`SlotArray`] of some length.
pub trait Slots: sealed::Sealed + Sized + 'static {
    /// Nothing is written, so this costs no time.
    const UNUSED: Self;
}

mod sealed {
    pub trait Sealed {}

    impl<const N: usize> Sealed for super::SlotArray<N> {}
}

impl<const N: usize> Slots for SlotArray<N> {
    const UNUSED: Self = Self([MaybeUninit::uninit(); N]);
}

/// The values of the type `R` that fit. Only against a constant does the optimiser vectorise a loop of
/// pushes.
pub const fn capacity<S: Slots, R>() -> usize {
    size_of::<S>() / size_of::<R>()
}

/// The type of a term in a [`Buffer`], or of each of its factors.
pub trait Part: Real + Element<Loaded = Self> + LifetimeFree {}

impl<R: Real + Element<Loaded = R> + LifetimeFree> Part for R {}

/// What a [`Buffer`] holds for each term: a value, or two factors.
pub trait Buffered {
    /// The type of the value, or of each factor.
    type Real: Part;
    /// Whether it has two factors.
    const IS_PRODUCT: bool;
}

impl<R: Part> Buffered for R {
    type Real = R;
    const IS_PRODUCT: bool = false;
}

impl<R: Part> Buffered for (R, R) {
    type Real = R;
    const IS_PRODUCT: bool = true;
}

/// The terms at the start of some [`Slots`]. Unlike a `Stack`, it keeps its length apart from
/// them, and so fits two registers.
pub struct Buffer<'a, T, S> {
    /// For the values or first factors, and for the second.
    slots: &'a mut [S; 2],
    len: usize,
    terms: PhantomData<&'a mut T>,
}

/// Writes the lanes that `mask` selects to the `slots` from `at`, and returns their end.
#[inline(always)]
fn write_selected<S: Slots, V: Vector>(slots: &mut S, at: usize, lanes: V, mask: V::Mask) -> usize {
    let (start, end) = ((&raw mut *slots).cast::<V::Real>(), Cell::new(at));
    lanes.compress(
        mask,
        #[inline(always)]
        |lanes, count| {
            let at = end.get();
            let capacity = const { capacity::<S, V::Real>() };
            assert!(lanes.len() <= capacity && at <= capacity - lanes.len());
            // SAFETY: the slots hold any bytes, have room for these, and are aligned for them.
            unsafe { start.add(at).copy_from_nonoverlapping(lanes.as_ptr(), lanes.len()) };
            end.set(at + count.min(lanes.len()));
        },
    );
    end.get()
}

impl<'a, T: Buffered, S: Slots> Buffer<'a, T, S> {
    /// No terms.
    #[inline(always)]
    pub fn new(slots: &'a mut [S; 2]) -> Self {
        const { assert!(size_of::<T::Real>() <= 8 && align_of::<T::Real>() <= align_of::<S>()) };
        Self { slots, len: 0, terms: PhantomData }
    }

    /// Whether a push would panic.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len >= const { capacity::<S, T::Real>() }
    }

    /// Appends a term. Only a product has a `second` part.
    #[inline(always)]
    pub fn push(&mut self, first: T::Real, second: T::Real) {
        assert!(!self.is_full());
        let [firsts, seconds] = self.slots;
        // SAFETY: the slots hold any bytes, have room for that many values, and are aligned for them.
        unsafe {
            (&raw mut *firsts).cast::<T::Real>().add(self.len).write(first);
            if const { T::IS_PRODUCT } {
                (&raw mut *seconds).cast::<T::Real>().add(self.len).write(second);
            }
        }
        self.len += 1;
    }

    /// Replaces the terms by `terms`, which must fit. It checks that only after them, so their `fold`
    /// is a loop with one exit and no call.
    #[inline(always)]
    pub fn fill(&mut self, terms: impl Iterator<Item = (T::Real, T::Real)>) {
        /// No `fold` can make one up.
        struct Written(usize);
        let [firsts, seconds] = self.slots.each_mut().map(|own| (&raw mut *own).cast::<T::Real>());
        let Written(len) = terms.fold(
            Written(0),
            #[inline(always)]
            move |Written(len), (first, second)| {
                let at = len % const { capacity::<S, T::Real>() };
                // SAFETY: as in `push`.
                unsafe {
                    firsts.add(at).write(first);
                    if const { T::IS_PRODUCT } {
                        seconds.add(at).write(second);
                    }
                }
                Written(len + 1)
            },
        );
        assert!(len <= capacity::<S, T::Real>());
        self.len = len;
    }

    /// The terms that fit.
    #[inline(always)]
    pub fn room(&self) -> usize {
        (const { capacity::<S, T::Real>() }) - self.len
    }

    /// Appends as many of `values` as fit, and returns the rest. Terms must be no products.
    #[inline(always)]
    pub fn extend<'v>(&mut self, values: &'v [T::Real]) -> &'v [T::Real] {
        assert!(!T::IS_PRODUCT);
        let (first, rest) = values.split_at(values.len().min(self.room()));
        // SAFETY: as in `push`.
        unsafe {
            let end = (&raw mut self.slots[0]).cast::<T::Real>().add(self.len);
            end.copy_from_nonoverlapping(first.as_ptr(), first.len());
        }
        self.len += first.len();
        rest
    }

    /// Appends the lanes that `mask` selects. There must be room for all.
    #[inline(always)]
    pub fn push_selected<V: Vector<Real = T::Real>>(
        &mut self,
        [first, second]: [V; 2],
        mask: V::Mask,
    ) {
        let [firsts, seconds] = self.slots;
        let mut len = write_selected(firsts, self.len, first, mask);
        if const { T::IS_PRODUCT } {
            len = len.min(write_selected(seconds, self.len, second, mask));
        }
        self.len = len;
    }

    /// A buffer with all the terms, which leave this one.
    #[inline(always)]
    pub fn take(&mut self) -> Buffer<'_, T, S> {
        Buffer { slots: self.slots, len: core::mem::take(&mut self.len), terms: PhantomData }
    }

    /// The first part of each term, and the second if they have any.
    #[inline(always)]
    pub fn parts(&self) -> [&[T::Real]; 2] {
        let [firsts, seconds] = &*self.slots;
        let products = if const { T::IS_PRODUCT } { self.len } else { 0 };
        // SAFETY: pushes have written that many values of each part.
        unsafe {
            [
                from_raw_parts((&raw const *firsts).cast(), self.len),
                from_raw_parts((&raw const *seconds).cast(), products),
            ]
        }
    }
}
