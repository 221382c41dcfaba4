//! A few floats on the stack, with no cost for the room that they do not use.

use core::marker::PhantomData;
use core::mem::MaybeUninit;

/// The most values in a [`Buffer`].
const CAPACITY: usize = 512;

/// The room of a [`Buffer`] of any float.
#[repr(align(64))]
pub struct Slots([MaybeUninit<f64>; CAPACITY]);

impl Slots {
    /// Nothing is written, so this costs no time.
    pub const UNUSED: Self = Self([MaybeUninit::uninit(); CAPACITY]);
}

/// The values at the start of some [`Slots`]. Unlike a `Stack`, it keeps its length apart from
/// them, so that the length can stay in a register.
pub struct Buffer<'a, T> {
    slots: &'a mut Slots,
    len: usize,
    values: PhantomData<&'a mut T>,
}

impl<'a, T: Copy> Buffer<'a, T> {
    /// No values.
    #[inline(always)]
    pub fn new(slots: &'a mut Slots) -> Self {
        const { assert!(size_of::<T>() <= size_of::<f64>() && align_of::<T>() <= align_of::<Slots>()) };
        Self { slots, len: 0, values: PhantomData }
    }

    /// Whether a push would panic.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len >= CAPACITY
    }

    /// Appends a value.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        assert!(!self.is_full());
        // SAFETY: the slots have room for `CAPACITY` values, and are aligned for them.
        unsafe { self.slots.0.as_mut_ptr().cast::<T>().add(self.len).write(value) };
        self.len += 1;
    }

    /// The values, which leave the buffer.
    #[inline(always)]
    pub fn take(&mut self) -> &[T] {
        let len = core::mem::take(&mut self.len);
        // SAFETY: `push` has written the first `len` values.
        unsafe { core::slice::from_raw_parts(self.slots.0.as_ptr().cast(), len) }
    }
}
