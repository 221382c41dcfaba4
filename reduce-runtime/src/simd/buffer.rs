//! A few floats on the stack, with no cost for the room that they do not use.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The room of a [`Buffer`] of any float.
#[repr(align(64))]
pub struct SlotArray<const N: usize>([MaybeUninit<f64>; N]);

/// A [`SlotArray`] of some length.
pub trait Slots: sealed::Sealed + Sized + 'static {
    /// That length. Only against a constant does the optimiser vectorise a loop of pushes.
    const LEN: usize;
    /// Nothing is written, so this costs no time.
    const UNUSED: Self;
}

mod sealed {
    pub trait Sealed {}

    impl<const N: usize> Sealed for super::SlotArray<N> {}
}

impl<const N: usize> Slots for SlotArray<N> {
    const LEN: usize = N;
    const UNUSED: Self = Self([MaybeUninit::uninit(); N]);
}

/// The values at the start of some [`Slots`]. Unlike a `Stack`, it keeps its length apart from
/// them, so that the length can stay in a register.
pub struct Buffer<'a, T, S> {
    slots: &'a mut S,
    len: usize,
    values: PhantomData<&'a mut T>,
}

impl<'a, T: Copy, S: Slots> Buffer<'a, T, S> {
    /// No values.
    #[inline(always)]
    pub fn new(slots: &'a mut S) -> Self {
        const { assert!(size_of::<T>() <= size_of::<f64>() && align_of::<T>() <= align_of::<S>()) };
        Self { slots, len: 0, values: PhantomData }
    }

    /// Whether a push would panic.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len >= S::LEN
    }

    /// Appends a value.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        assert!(!self.is_full());
        // SAFETY: the slots hold any bytes, have room for `LEN` values, and are aligned for them.
        unsafe { (&raw mut *self.slots).cast::<T>().add(self.len).write(value) };
        self.len += 1;
    }

    /// The values, which leave the buffer.
    #[inline(always)]
    pub fn take(&mut self) -> &[T] {
        let len = core::mem::take(&mut self.len);
        // SAFETY: `push` has written the first `len` values.
        unsafe { core::slice::from_raw_parts((&raw const *self.slots).cast(), len) }
    }
}
