//! A `fold` that pauses when a buffer is full, as the attribute writes a `for` loop.

use super::accumulator::{Accumulator, Held};
use super::cases::Reduction;
use super::ends::Items;
use super::steps::{Stepping, Steps, counted};
use crate::calls::caller::Caller;

impl<I: Iterator, P: Stepping> Items<I, P> {
    /// `fold(value, step)`, which lends its `accumulators` to each step.
    #[inline(always)]
    pub fn refilling_fold<A: Accumulators, T, F: FnMut(&mut A, T, I::Item) -> T>(
        mut self,
        mut value: T,
        mut accumulators: A,
        mut step: F,
    ) -> T {
        if const { matches!(P::STEPS.calling::<F>(), Steps::Alike | Steps::Piecewise) } {
            return refill(self.0, value, &mut accumulators, &mut step);
        }
        if const { matches!(P::STEPS.calling::<F>(), Steps::Counted) } {
            // Given the accumulators, a `fold` that stays a call would keep them in memory.
            while self.0.size_hint().0 > 0 {
                value = refill(counted(&mut self.0), value, &mut accumulators, &mut step);
            }
            let has_more = self.0.fold(false, |_, _| true);
            assert!(!has_more, "a counted iterator knows the number of its items");
            return value;
        }
        self.0.fold(
            value,
            #[inline(always)]
            move |value, item| step(&mut accumulators, value, item),
        )
    }
}

/// No offer in the inner loop calls a kernel, so the optimiser can vectorise it.
#[inline(always)]
fn refill<I: Iterator, A: Accumulators, T>(
    mut items: I,
    mut value: T,
    accumulators: &mut A,
    step: &mut impl FnMut(&mut A, T, I::Item) -> T,
) -> T {
    loop {
        accumulators.make_all_room();
        while !accumulators.is_any_full() {
            let Some(item) = items.next() else { return value };
            // The optimiser merges the loop's tests of several buffers, and loses sight of each.
            assert!(!accumulators.is_any_full());
            value = (*step)(accumulators, value, item);
        }
    }
}

/// Accumulators, in nested pairs.
pub trait Accumulators {
    /// As [`Accumulator::is_full`].
    fn is_any_full(&mut self) -> bool;
    /// As [`Accumulator::make_room`].
    fn make_all_room(&mut self);
}

impl<C: Caller, R: Reduction, E, S> Accumulators for Accumulator<'_, C, R, E, S> {
    #[inline(always)]
    fn is_any_full(&mut self) -> bool {
        self.is_full()
    }

    #[inline(always)]
    fn make_all_room(&mut self) {
        self.make_room();
    }
}

impl<C: Caller, R: Reduction, E, S> Accumulators for Held<'_, '_, C, R, E, S> {
    #[inline(always)]
    fn is_any_full(&mut self) -> bool {
        self.accumulator.is_full()
    }

    #[inline(always)]
    fn make_all_room(&mut self) {
        self.accumulator.make_room();
    }
}

impl<A: Accumulators> Accumulators for &mut A {
    #[inline(always)]
    fn is_any_full(&mut self) -> bool {
        A::is_any_full(self)
    }

    #[inline(always)]
    fn make_all_room(&mut self) {
        A::make_all_room(self);
    }
}

impl<A: Accumulators, B: Accumulators> Accumulators for (A, B) {
    #[inline(always)]
    fn is_any_full(&mut self) -> bool {
        self.0.is_any_full() || self.1.is_any_full()
    }

    #[inline(always)]
    fn make_all_room(&mut self) {
        self.0.make_all_room();
        self.1.make_all_room();
    }
}
