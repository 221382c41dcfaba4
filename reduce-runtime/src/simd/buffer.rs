//! A few floats on the stack, with no cost for the room that they do not use.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// Room for one float.
pub type Slot = MaybeUninit<f64>;

/// The room of a [`Buffer`] of any float.
pub trait Slots: AsMut<[Slot]> {
    /// Nothing is written, so this costs no time.
    const UNUSED: Self;
}

/// `N` slots, from the start of a cache line.
#[repr(align(64))]
pub struct SlotArray<const N: usize>([Slot; N]);

impl<const N: usize> Slots for SlotArray<N> {
    const UNUSED: Self = Self([MaybeUninit::uninit(); N]);
}

impl<const N: usize> AsMut<[Slot]> for SlotArray<N> {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut [Slot] {
        &mut self.0
    }
}

/// The values at the start of some [`Slots`]. Unlike a `Stack`, it keeps its length apart from
/// them, so that the length can stay in a register.
pub struct Buffer<'a, T> {
    slots: &'a mut [Slot],
    len: usize,
    values: PhantomData<&'a mut T>,
}

impl<'a, T: Copy> Buffer<'a, T> {
    /// No values.
    #[inline(always)]
    pub fn new(slots: &'a mut impl Slots) -> Self {
        const { assert!(size_of::<T>() <= size_of::<Slot>() && align_of::<T>() <= align_of::<Slot>()) };
        Self { slots: slots.as_mut(), len: 0, values: PhantomData }
    }

    /// Whether a push would panic.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len >= self.slots.len()
    }

    /// Appends a value.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        assert!(!self.is_full());
        // SAFETY: each slot has room for a value, and is aligned for one.
        unsafe { self.slots.as_mut_ptr().cast::<T>().add(self.len).write(value) };
        self.len += 1;
    }

    /// The values, which leave the buffer.
    #[inline(always)]
    pub fn take(&mut self) -> &[T] {
        let len = core::mem::take(&mut self.len);
        // SAFETY: `push` has written the first `len` values.
        unsafe { core::slice::from_raw_parts(self.slots.as_ptr().cast(), len) }
    }
}
