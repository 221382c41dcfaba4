//! A short way to write the many one-line methods of a backend.

/// Defines always-inlined functions. After `intrinsics:` their bodies may call intrinsics that touch
/// no memory, and each must take a value that proves the instruction set.
macro_rules! operations {
    (intrinsics: $(fn $name:ident $parameters:tt -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $parameters -> $output {
            // SAFETY: a parameter proves the features, and any bits are a valid number.
            unsafe { $body }
        }
    )*};
    ($(fn $name:ident $parameters:tt -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $parameters -> $output {
            $body
        }
    )*};
}
pub(super) use operations;

/// Defines the operations on the bits of an x86 vector, given its `$integers` type and the intrinsic
/// of each. A debug build would copy the vector for each method that converts it.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
macro_rules! integer_operations {
    ($integers:ty: $($name:ident = $intrinsic:ident),*; $($shift:ident = $shifting:ident),*) => {
        operations! { intrinsics:
            $(fn $name(self, other: Self) -> Self = transmute::<$integers, Self>($intrinsic(
                transmute::<Self, $integers>(self),
                transmute::<Self, $integers>(other),
            ));)*
            $(fn $shift(self, places: u32) -> Self = transmute::<$integers, Self>($shifting(
                transmute::<Self, $integers>(self),
                transmute::<u128, __m128i>(places as u128),
            ));)*
        }
    };
}
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(super) use integer_operations;
