//! Arrays whose length a contract decides. Stable Rust cannot size an array by an associated
//! constant, so the length is a type.

/// A value that moves freely, between threads too.
pub trait Plain: Copy + Send + Sync {}

impl<T: Copy + Send + Sync> Plain for T {}

/// The most vectors that are worth keeping in registers.
pub const REGISTERS: usize = 16;

/// A length.
pub trait Count {
    /// The length.
    const N: usize;
    /// `[T; N]`
    type Array<T: Plain>: Array<T>;

    /// `N`, as the bound of a loop over vectors. Where they are too many for registers, it is
    /// hidden from the optimiser, for which unrolling would only cost build time.
    #[inline(always)]
    fn bound() -> usize {
        if const { Self::N > REGISTERS } {
            core::hint::black_box(Self::N).min(Self::N)
        } else {
            Self::N
        }
    }
}

/// The length `N`.
pub struct Len<const N: usize>;

impl<const N: usize> Count for Len<N> {
    const N: usize = N;
    type Array<T: Plain> = [T; N];
}

/// A number of lanes.
pub trait PowerOfTwo: Count {
    /// Half as many, but at least one.
    type Half: PowerOfTwo;
}

/// Half of `N`, but at least one.
pub type Half<N> = <N as PowerOfTwo>::Half;

macro_rules! halves {
    ($($whole:literal => $half:literal),*) => {$(
        impl PowerOfTwo for Len<$whole> {
            type Half = Len<$half>;
        }
    )*};
}

halves!(1 => 1, 2 => 1, 4 => 2, 8 => 4, 16 => 8, 32 => 16, 64 => 32, 128 => 64, 256 => 128);

/// What kernels do with an array. Unlike `Index`, it is inlined in debug builds too.
pub trait Array<T>: Plain {
    /// `[value; N]`
    fn filled(value: T) -> Self;
    /// `&self[index]`
    fn at(&self, index: usize) -> &T;
    /// `&mut self[index]`
    fn at_mut(&mut self, index: usize) -> &mut T;
    /// `&self[..]`
    fn all(&self) -> &[T];
    /// `&mut self[..]`
    fn all_mut(&mut self) -> &mut [T];
}

impl<T: Plain, const N: usize> Array<T> for [T; N] {
    #[inline(always)]
    fn filled(value: T) -> Self {
        [value; N]
    }

    #[inline(always)]
    fn at(&self, index: usize) -> &T {
        &self[index]
    }

    #[inline(always)]
    fn at_mut(&mut self, index: usize) -> &mut T {
        &mut self[index]
    }

    #[inline(always)]
    fn all(&self) -> &[T] {
        self
    }

    #[inline(always)]
    fn all_mut(&mut self) -> &mut [T] {
        self
    }
}

/// An array of `C::N` values.
pub type ArrayOf<C, T> = <C as Count>::Array<T>;

/// `for i in from..to`, without an iterator: those are calls in debug builds, and extra work for
/// the optimiser in each kernel.
macro_rules! count {
    ($i:ident in $from:tt..$to:expr => $body:expr) => {{
        let mut $i = $from;
        while $i < $to {
            $body;
            $i += 1;
        }
    }};
}
pub(crate) use count;

/// A value at the start of a cache line, so that no vector in it straddles two.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Aligned<T>(pub T);
