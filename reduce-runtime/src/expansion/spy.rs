//! Looks over the shoulder of a term that runs as written, where the contract fuses or widens it.
//!
//! The user's code keeps its types. Spies note the operands that it reads, and a *shadow* computes
//! from them what the vector route would have.

use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::calls::general::term::{float_of, rounded};
use crate::simd::identity::read;
use crate::simd::portable::{InPlace, Portable};

/// Where a spy keeps a float.
pub trait Note {
    /// Replaces it.
    fn set(&self, value: Option<f64>);
    /// The last that was set.
    fn get(&self) -> Option<f64>;
}

impl Note for Cell<Option<f64>> {
    #[inline(always)]
    fn set(&self, value: Option<f64>) {
        Cell::set(self, value);
    }

    #[inline(always)]
    fn get(&self) -> Option<f64> {
        Cell::get(self)
    }
}

/// Whether there is a value, and its halves. Not every target has wider atomics.
impl Note for [AtomicU32; 3] {
    #[inline]
    fn set(&self, value: Option<f64>) {
        let bits = value.unwrap_or_default().to_bits();
        let words = [value.is_some().into(), (bits >> 32) as u32, bits as u32];
        self.iter().zip(words).for_each(|(own, word)| own.store(word, Relaxed));
    }

    #[inline]
    fn get(&self) -> Option<f64> {
        let [is_some, high, low] = self.each_ref().map(|own| u64::from(own.load(Relaxed)));
        (is_some != 0).then(|| f64::from_bits(high << 32 | low))
    }
}

/// The last value of one operand, if that is a float.
#[derive(Default)]
pub struct Spy<N = Cell<Option<f64>>> {
    seen: N,
    /// The shadow of the branch that was just taken.
    branch: N,
}

/// A slower spy, which leaves a future `Send` if it is borrowed across an `.await`.
pub type SyncSpy = Spy<[AtomicU32; 3]>;

impl<N: Note> Spy<N> {
    /// Notes `operand`.
    #[inline(always)]
    pub fn see<T>(&self, operand: T) -> T {
        self.seen.set(float_of(&operand));
        operand
    }

    /// Notes `term`, if it is an `f32`.
    #[inline(always)]
    pub fn see_single<T>(&self, term: T) -> T {
        self.seen.set(read::<f32, T>(&term).map(f64::from));
        term
    }

    /// Notes the receiver of a method, if that is the float's own.
    #[inline(always)]
    pub fn see_receiver<T>(&self, receiver: T) -> T {
        let narrow = read(&receiver).or(read(&receiver).map(|InPlace(float)| float));
        let wide = read(&receiver).or(read(&receiver).map(|InPlace(float)| float));
        self.seen.set(narrow.map(|Portable::<f32>(x)| x.into()).or(wide.map(|Portable(x)| x)));
        receiver
    }

    /// Notes the shadow of one branch of an `if` or `match`.
    #[inline(always)]
    pub fn see_branch<T>(&self, value: T, shadow: Option<f64>) -> T {
        self.branch.set(shadow);
        value
    }

    /// Notes an `if` or `match`, by its branch's shadow if it has one.
    #[inline(always)]
    pub fn see_branches<T>(&self, value: T) -> T {
        self.seen.set(self.branch.get().or(float_of(&value)));
        self.branch.set(None);
        value
    }

    /// The value.
    #[inline(always)]
    pub fn get(&self) -> Option<f64> {
        self.seen.get()
    }
}

/// `written`, or its shadow rounded to the same type.
#[inline(always)]
pub fn narrowed<T>(written: T, shadow: Option<f64>) -> T {
    shadow.and_then(rounded).unwrap_or(written)
}

/// A condition, or its shadow.
#[inline(always)]
pub fn decided(written: bool, shadow: Option<bool>) -> bool {
    shadow.unwrap_or(written)
}
