//! Looks over the shoulder of a term that runs as written, where the contract fuses or widens it.
//!
//! The user's code keeps its types. Spies note the operands that it reads, and a *shadow* computes
//! from them what the vector route would have.

use core::cell::Cell;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use crate::calls::general::term::{for_floats, rounded};
use crate::simd::identity::{leads_to, read};
use crate::simd::isa::Real;
use crate::simd::number::Number;
use crate::simd::portable::{InPlace, Portable};

/// A float that a spy saw, and whether its type is `f64`.
type Seen = Option<(f64, bool)>;

/// Where a spy keeps a float.
pub trait Note {
    /// Replaces it.
    fn set(&self, seen: Seen);
    /// The last that was set.
    fn get(&self) -> Seen;
}

impl Note for Cell<Seen> {
    #[inline(always)]
    fn set(&self, seen: Seen) {
        Cell::set(self, seen);
    }

    #[inline(always)]
    fn get(&self) -> Seen {
        Cell::get(self)
    }
}

/// The width of the value or else zero, and its halves. Not every target has wider atomics.
impl Note for [AtomicU32; 3] {
    #[inline]
    fn set(&self, seen: Seen) {
        let (bits, width) =
            seen.map_or((0, 0), |(value, is_double)| (value.to_bits(), 1 + u32::from(is_double)));
        let words = [width, (bits >> 32) as u32, bits as u32];
        self.iter().zip(words).for_each(|(own, word)| own.store(word, Relaxed));
    }

    #[inline]
    fn get(&self) -> Seen {
        let [width, high, low] = self.each_ref().map(|own| u64::from(own.load(Relaxed)));
        (width != 0).then(|| (f64::from_bits(high << 32 | low), width == 2))
    }
}

/// The last value of one operand, if that is a float.
#[derive(Default)]
pub struct Spy<N = Cell<Seen>> {
    seen: N,
    /// That of the branch that was just taken.
    shadow: N,
}

/// A slower spy, which leaves a future `Send` if it is borrowed across an `.await`.
pub type SyncSpy = Spy<[AtomicU32; 3]>;

impl<N: Note> Spy<N> {
    /// Notes `operand`.
    #[inline(always)]
    pub fn see<T>(&self, operand: T) -> T {
        self.seen.set(seen(&operand));
        operand
    }

    /// Notes the receiver of a method, if that is the library's.
    #[inline(always)]
    pub fn see_argument<T>(&self, receiver: T) -> T {
        self.seen.set(seen_as_portable(&receiver));
        receiver
    }

    /// The same, but most methods of a 16-bit float are a trait's, so any of those counts.
    #[inline(always)]
    pub fn see_receiver<T>(&self, receiver: T) -> T {
        for_floats!(F => if const { size_of::<F>() < size_of::<f32>() } && leads_to::<T, F>() {
            return self.see(receiver);
        });
        self.see_argument(receiver)
    }

    /// Notes the shadow of one branch of an `if` or `match`.
    #[inline(always)]
    pub fn see_branch<T>(&self, value: T, shadow: Option<f64>) -> T {
        self.shadow.set(shadow.map(|shadow| (shadow, true)));
        value
    }

    /// Notes an `if` or `match`, by its branch's shadow if it has one.
    #[inline(always)]
    pub fn see_branches<T>(&self, value: T) -> T {
        let value = self.see(value);
        if let (Some((shadow, _)), Some((_, is_double))) = (self.shadow.get(), self.seen.get()) {
            self.seen.set(Some((shadow, is_double)));
        }
        self.shadow.set(None);
        value
    }

    /// The value, unless an unwritten type has turned out to be too wide for a shadow in `R`.
    #[inline(always)]
    pub fn get<R: Real>(&self) -> Option<R> {
        match self.seen.get() {
            Some((_, true)) if const { size_of::<R>() < size_of::<f64>() } => None,
            Some((value, _)) => Some(R::from_f64(value)),
            None => None,
        }
    }
}

/// `value`, if it is a float or refers to one.
#[inline(always)]
fn seen<T>(value: &T) -> Seen {
    for_floats!(F => if let Some(float) = read::<F, T>(value) {
        return Some((float.widen(), const { size_of::<F>() == size_of::<f64>() }));
    });
    None
}

/// The same for a portable float.
#[inline(always)]
fn seen_as_portable<T>(receiver: &T) -> Seen {
    for_floats!(F => if let Some(Portable::<F>(float)) = read(receiver) {
        return seen(&float);
    } else if let Some(InPlace(Portable::<F>(float))) = read(receiver) {
        return seen(&float);
    });
    None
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
