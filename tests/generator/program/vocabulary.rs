//! What generated functions call. Much of it has a familiar name and another meaning.

pub use std::cell::Cell;
use std::ops::{Add, AddAssign, Deref, Mul, Neg, Sub};
use std::{fmt, iter, thread};

pub use rayon::prelude::*;
pub use reduce_runtime::reduction;

use crate::compare::record;

macro_rules! twice {
    ($value:expr) => {
        $value * 2.0
    };
}

macro_rules! zero_if {
    ($condition:expr) => {
        if $condition {
            return 0.0;
        }
    };
}

macro_rules! when {
    ($condition:expr, $($statements:tt)*) => {
        if $condition {
            $($statements)*
        }
    };
}

macro_rules! add_to {
    ($place:expr, $value:expr) => {
        $place += $value
    };
}

pub trait Number:
    Copy
    + Default
    + PartialOrd
    + Send
    + Sync
    + From<i8>
    + Into<f64>
    + iter::Sum
    + AddAssign
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
{
    fn zero() -> Self {
        Self::default()
    }

    fn stepped(&mut self) -> Self {
        bump(self)
    }
}

impl Number for f32 {}
impl Number for f64 {}
impl Number for i16 {}

pub fn note<T: Into<f64> + Copy>(x: T) -> T {
    record("note", x.into());
    x
}

pub fn fail_if(condition: bool) {
    assert!(!condition, "asked to fail");
}

/// Steps through -2 to 2.
pub fn bump<T: Number>(x: &mut T) -> T {
    *x = if *x >= T::from(2) { T::from(-2) } else { *x + T::from(1) };
    note(*x)
}

pub fn bump_by<T: Number>(x: &mut T, len: usize) -> bool {
    (0..=len % 3).for_each(|_| _ = bump(x));
    true
}

/// Looks like a constructor.
pub fn Update<T: Number>(x: &mut T) {
    bump(x);
}

pub fn next_of<T: Number>(counter: &Cell<T>) -> T {
    counter.replace(bump(&mut counter.get()))
}

pub struct BumpOnDrop<'a, T: Number>(pub &'a mut T);

impl<T: Number> Drop for BumpOnDrop<'_, T> {
    fn drop(&mut self) {
        bump(self.0);
    }
}

/// Records its drop.
pub struct Noisy<T: Number>(pub T);

impl<T: Number> Noisy<T> {
    pub fn get(&self) -> T {
        self.0
    }

    pub fn pass<'a>(&self, xs: &'a [T]) -> &'a [T] {
        xs
    }
}

impl<T: Number> Drop for Noisy<T> {
    fn drop(&mut self) {
        record("drop", self.0.into());
    }
}

/// Records each `next`, and its drop.
pub struct Watched<I>(pub I);

impl<I: Iterator> Iterator for Watched<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        record("next", 0.0);
        self.0.next()
    }
}

impl<I> Drop for Watched<I> {
    fn drop(&mut self) {
        record("drop of an iterator", 0.0);
    }
}

pub fn boxed<T: Copy>(xs: &[T]) -> Box<dyn Iterator<Item = T> + '_> {
    Box::new(xs.iter().rev().copied())
}

/// Prints as nothing.
pub struct Silent<T>(pub T);

impl<T> fmt::Display for Silent<T> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

pub struct Sums<T> {
    pub total: T,
    pub count: usize,
}

/// Reads its accumulator after an early exit. After a panic, that has no specified value.
pub struct Report<T: Number> {
    pub total: T,
}

impl<T: Number> Drop for Report<T> {
    fn drop(&mut self) {
        if !thread::panicking() {
            note(self.total);
        }
    }
}

/// Records its arithmetic.
#[derive(Clone, Copy)]
pub struct Meters<T>(pub T);

impl<T: Number> Add for Meters<T> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(note(self.0 + other.0))
    }
}

impl<T: Number> Mul for Meters<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self(note(self.0 * other.0))
    }
}

impl<T: Number> AddAssign for Meters<T> {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<T: Number> iter::Sum for Meters<T> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self(T::from(1)), Add::add)
    }
}

/// Derefs to a slice, and has an `iter` of its own that runs backwards over half of it.
pub struct Shelf<'a, T>(pub &'a [T]);

impl<'a, T> Shelf<'a, T> {
    pub fn iter(&self) -> impl Iterator<Item = &'a T> + use<'a, T> {
        self.0.iter().rev().step_by(2)
    }
}

impl<T> Deref for Shelf<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0
    }
}

pub struct Tensor<T> {
    pub data: Vec<T>,
    pub scale: T,
}

impl<T: Number> Tensor<T> {
    /// In place.
    pub fn abs(&mut self) {
        let negative = self.data.iter_mut().chain([&mut self.scale]).filter(|x| **x < T::zero());
        negative.for_each(|x| *x = -*x);
    }
}

#[derive(Clone, Copy)]
pub struct Gain<T>(pub [T; 3]);

impl<T: Number> Gain<T> {
    /// Changes what it returns.
    pub fn turned(&mut self) -> [T; 3] {
        self.0.rotate_left(1);
        note(self.0[0]);
        self.0
    }
}

pub struct Boxed<T>(pub T);

impl<T: Number> Boxed<T> {
    pub fn abs(self) -> T {
        note(-self.0)
    }

    pub fn max(self, other: T) -> T {
        self.0 - other
    }
}

pub mod fast {
    pub mod f32 {
        pub fn abs<T: crate::vocabulary::Number>(x: T) -> T {
            x + x
        }
    }
}

pub fn whole<T: Number>(xs: &[T]) -> Vec<i16> {
    xs.iter().map(|&x| x.into() as i16).collect()
}

pub trait Sample {
    fn to_f32(&self) -> f32;
}

impl Sample for i16 {
    fn to_f32(&self) -> f32 {
        f32::from(1 - self)
    }
}

/// On a reference to a float, Rust prefers these to the float's own.
pub mod familiar {
    use super::{Number, note};

    pub trait Familiar: Number {
        fn abs(&self) -> Self {
            note(-*self)
        }

        fn floor(&self) -> Self {
            *self + *self
        }
    }

    impl<T: Number> Familiar for T {}
}
