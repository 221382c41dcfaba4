//! Elements of one or two bytes, which backends read as raw bytes.

/// How the bits of a [`Packed`] type are read.
pub enum Encoding {
    U8,
    I8,
    U16,
    I16,
    F16,
    Bf16,
}

/// An element of one or two bytes.
///
/// # Safety
///
/// The type has no padding, and the size and alignment that its encoding names.
pub unsafe trait Packed: Copy + Default + Send + Sync + 'static {
    const ENCODING: Encoding;
    fn unpack(self) -> f32;
}

macro_rules! packed {
    ($($packed:ty: $encoding:ident),*) => {$(
        // SAFETY: each type below is one primitive integer in memory, as wide as its encoding.
        unsafe impl Packed for $packed {
            const ENCODING: Encoding = Encoding::$encoding;

            #[inline(always)]
            fn unpack(self) -> f32 {
                self.into()
            }
        }
    )*};
}

packed!(bool: U8, u8: U8, i8: I8, u16: U16, i16: I16);
#[cfg(feature = "half")]
packed!(half::f16: F16, half::bf16: Bf16);
