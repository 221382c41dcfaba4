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
