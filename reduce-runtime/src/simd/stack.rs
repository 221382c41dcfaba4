//! A list on the call stack, which costs nothing until it is used.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Deref;
use core::slice;

/// As many values `T` as fit the size of `Room`, which must be aligned for them.
#[derive(Clone, Copy)]
pub struct Stack<T, Room: Copy> {
    room: MaybeUninit<Room>,
    /// The values at the start of `room`.
    len: usize,
    values: PhantomData<T>,
}

impl<T: Copy, Room: Copy> Stack<T, Room> {
    /// The most values.
    pub const CAPACITY: usize = size_of::<Room>() / size_of::<T>();

    /// No values.
    #[inline(always)]
    pub fn new() -> Self {
        const { assert!(align_of::<T>() <= align_of::<Room>()) };
        // A literal would become a constant, and the compiler would fill its room with zeros.
        let mut stack = MaybeUninit::<Self>::uninit();
        // SAFETY: `len` is the only field that needs a value.
        unsafe {
            (&raw mut (*stack.as_mut_ptr()).len).write(0);
            stack.assume_init()
        }
    }

    /// Adds a value.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        assert!(self.len < Self::CAPACITY);
        // SAFETY: the place lies within `room` and is aligned.
        unsafe { self.room.as_mut_ptr().cast::<T>().add(self.len).write(value) };
        self.len += 1;
    }

    /// The first `len` values, with `value` for each that is missing.
    #[inline]
    pub fn first(&mut self, len: usize, value: T) -> &mut [T] {
        assert!(len <= Self::CAPACITY);
        let values = self.room.as_mut_ptr().cast::<T>();
        // SAFETY: the first `len` places lie within `room` and are aligned, and each then has a value.
        unsafe {
            (self.len..len).for_each(|index| values.add(index).write(value));
            self.len = self.len.max(len);
            slice::from_raw_parts_mut(values, len)
        }
    }

    /// Removes the last value.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        let last = *self.last()?;
        self.len -= 1;
        Some(last)
    }
}

impl<T: Copy, Room: Copy> Default for Stack<T, Room> {
    #[inline(always)]
    fn default() -> Self {
        Self::new()
    }
}

impl<T, Room: Copy> Deref for Stack<T, Room> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the first `len` values have been written.
        unsafe { slice::from_raw_parts(self.room.as_ptr().cast(), self.len) }
    }
}
