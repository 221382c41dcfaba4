//! A few values on the stack, with no cost for the room that they do not use.

use core::mem::MaybeUninit;

/// The most values in a [`Buffer`].
pub const CAPACITY: usize = 512;

/// The room of a [`Buffer`].
#[repr(align(64))]
pub struct Slots<T>([MaybeUninit<T>; CAPACITY]);

impl<T: Copy> Slots<T> {
    /// Nothing is written, so this costs no time.
    pub const UNUSED: Self = Self([MaybeUninit::uninit(); CAPACITY]);
}

/// The values at the start of some [`Slots`]. Its length lies apart from them, so that it can stay
/// in a register.
pub struct Buffer<'a, T> {
    slots: &'a mut Slots<T>,
    len: usize,
}

impl<'a, T: Copy> Buffer<'a, T> {
    /// No values.
    #[inline(always)]
    pub fn new(slots: &'a mut Slots<T>) -> Self {
        Self { slots, len: 0 }
    }

    /// Whether a push would panic.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len >= CAPACITY
    }

    /// Appends a value.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        self.slots.0[self.len] = MaybeUninit::new(value);
        self.len += 1;
    }

    /// The values, which leave the buffer.
    #[inline(always)]
    pub fn take(&mut self) -> &[T] {
        let len = self.len;
        self.len = 0;
        // SAFETY: `push` has written the first `len` slots.
        unsafe { core::slice::from_raw_parts(self.slots.0.as_ptr().cast(), len) }
    }
}
