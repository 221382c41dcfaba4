//! Casts between a type parameter and the concrete type that it turns out to be.
//!
//! An optimised build decides each of these tests at compile time.

use core::ops::{Range, RangeInclusive};
use core::ptr;

use super::portable::{InPlace, Portable};

/// A type with no lifetime in it. Identity ignores lifetimes, so only these are safe to cast to.
///
/// # Safety
///
/// No other type may differ from this one in lifetimes alone.
pub unsafe trait LifetimeFree: 'static {}

macro_rules! lifetime_free {
    ($($ty:ty),*) => {$(
        // SAFETY: the type is written out, and has no lifetime.
        unsafe impl LifetimeFree for $ty {}
    )*};
}

lifetime_free!(f32, f64, u8, i8, u16, i16, bool, usize, Range<usize>, RangeInclusive<usize>);
#[cfg(feature = "half")]
lifetime_free!(half::f16, half::bf16);
#[cfg(feature = "num-complex")]
lifetime_free!(num_complex::Complex<f32>, num_complex::Complex<f64>);

// SAFETY: `Option` adds no lifetime.
unsafe impl<T: LifetimeFree> LifetimeFree for Option<T> {}
// SAFETY: nor does `Portable`.
unsafe impl<T: LifetimeFree> LifetimeFree for Portable<T> {}
// SAFETY: nor does `InPlace`.
unsafe impl<T: LifetimeFree> LifetimeFree for InPlace<T> {}

/// Whether `T` may be `U`. As a constant, it keeps the code for other types from being compiled.
pub const fn may_be<T, U>() -> bool {
    // An `Option` tells a reference from a number of its size.
    size_of::<T>() == size_of::<U>()
        && align_of::<T>() == align_of::<U>()
        && size_of::<Option<T>>() == size_of::<Option<U>>()
}

/// Whether `T` is `U`, lifetimes aside.
#[inline(always)]
pub fn is<T, U>() -> bool {
    if const { !may_be::<T, U>() } {
        return false;
    }
    // Unoptimised, two addresses are far quicker to compare. If they are equal, so are the results.
    #[cfg(debug_assertions)]
    if typeid::of::<T> as *const () == typeid::of::<U> as *const () {
        return true;
    }
    typeid::of::<T>() == typeid::of::<U>()
}

/// Whether `T` is `U`, or a reference that [`read`] follows to one.
#[inline(always)]
pub fn leads_to<T, U>() -> bool {
    is::<T, U>() || is::<T, &U>() || is::<T, &mut U>() || is::<T, &&U>()
}

/// The `U` that `value` is, or refers to.
#[inline(always)]
pub fn read<U: LifetimeFree + Clone, T>(value: &T) -> Option<U> {
    let value = ptr::from_ref(value);
    // SAFETY: each branch has just seen that `T` has the layout and meaning of what it reads, and
    // no reference outlives this call.
    unsafe {
        if is::<T, U>() {
            Some((*value.cast::<U>()).clone())
        } else if is::<T, &U>() || is::<T, &mut U>() {
            Some((**value.cast::<&U>()).clone())
        } else if is::<T, &&U>() {
            Some((***value.cast::<&&U>()).clone())
        } else {
            None
        }
    }
}

/// `slice`, if `T` is `U`.
#[inline(always)]
pub fn cast_slice<U: LifetimeFree, T>(slice: &[T]) -> Option<&[U]> {
    // SAFETY: `T` is `U` but for lifetimes, of which `U` has none.
    is::<T, U>().then(|| unsafe { &*(ptr::from_ref(slice) as *const [U]) })
}

/// `value`, if `U` is `T`.
#[inline(always)]
pub fn cast<U: LifetimeFree, T>(value: U) -> Option<T> {
    let mut cast = None;
    if is::<T, U>() {
        // SAFETY: `T` is `U` but for lifetimes, of which `U` has none.
        unsafe { *ptr::from_mut(&mut cast).cast::<Option<U>>() = Some(value) };
    }
    cast
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_type_is_cast() {
        assert_eq!([read(&1.5f32), read(&&1.5f32), read(&&mut 1.5f32)], [Some(1.5f32); 3]);
        assert_eq!([read::<f32, _>(&1u32), read(&1.5f64), read(&&1u32)], [None; 3]);
        assert_eq!(cast_slice::<f32, _>(&[1.5f32]), Some(&[1.5][..]));
        assert_eq!(cast_slice::<f32, _>(&[1u32]), None);
        assert_eq!((cast::<f32, f32>(1.5), cast::<f32, u32>(1.5)), (Some(1.5), None));
    }
}
