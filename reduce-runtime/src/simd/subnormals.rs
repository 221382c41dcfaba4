//! The bits of the floating-point control register that flush subnormal numbers to zero.

use core::hint::black_box;

use register::{Control, FLUSH, read, write};

/// Runs `work` with flush-to-zero off, and then sets it back, after a panic too.
///
/// Audio hosts, and libraries built with `-ffast-math`, tell the CPU to treat subnormal numbers as
/// zero. Contracts assume that it does not, and so does Rust. On such a thread, make your calls
/// inside this one:
///
/// ```
/// use reduce_runtime::{reduction, with_subnormals};
///
/// #[reduction]
/// fn energy(samples: &[f32]) -> f32 {
///     samples.iter().map(|x| x * x).sum()
/// }
///
/// let fading = [1e-21; 64];
/// assert!(with_subnormals(|| energy(&fading)).is_subnormal());
/// ```
///
/// It covers the workers of any `par`, `par_each` or `compat` call in `work`, whatever their own
/// setting. It does not cover other code that `work` hands to a thread, so call it inside
/// `ThreadPool::install` or `spawn`. It neither allocates nor locks, and it leaves the rounding
/// mode alone.
///
/// The setting is that of x86 with SSE and of AArch64. Elsewhere this only calls `work`.
pub fn with_subnormals<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(Control);

    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: the thread had these bits before.
            unsafe { write(read() | self.0) }
        }
    }

    fn call<F: FnOnce() -> R, R>(work: F) -> R {
        work()
    }

    let control = read();
    let _restore = (control & FLUSH != 0).then(|| {
        // SAFETY: this is the mode that Rust assumes.
        unsafe { write(control & !FLUSH) };
        Restore(control & FLUSH)
    });
    // The optimiser moves arithmetic freely, but not out of a function that it cannot see.
    black_box(call as fn(_) -> R)(work)
}

#[cfg(all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse", not(miri)))]
mod register {
    use core::arch::asm;

    /// MXCSR.
    pub type Control = u32;
    /// FTZ for results, and DAZ for operands.
    pub const FLUSH: Control = 1 << 15 | 1 << 6;

    #[inline]
    pub fn read() -> Control {
        let mut control = 0;
        // SAFETY: this writes four bytes, to `control`.
        unsafe {
            asm!("stmxcsr [{}]", in(reg) &raw mut control, options(nostack, preserves_flags))
        };
        control
    }

    /// # Safety
    ///
    /// `control` must be a mode that the code which follows expects.
    #[inline]
    pub unsafe fn write(control: Control) {
        // SAFETY: this reads four bytes, from `control`, which the caller vouches for.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const control, options(nostack)) };
    }
}

#[cfg(all(target_arch = "aarch64", target_feature = "neon", not(miri)))]
mod register {
    use core::arch::asm;

    /// FPCR.
    pub type Control = u64;
    /// FZ, FZ16 for 16-bit floats, and FIZ for operands.
    pub const FLUSH: Control = 1 << 24 | 1 << 19 | 1;

    #[inline]
    pub fn read() -> Control {
        let control;
        // SAFETY: this only reads a register.
        unsafe { asm!("mrs {}, fpcr", out(reg) control, options(nostack, preserves_flags)) };
        control
    }

    /// # Safety
    ///
    /// `control` must be a mode that the code which follows expects.
    #[inline]
    pub unsafe fn write(control: Control) {
        // SAFETY: the caller vouches for `control`.
        unsafe { asm!("msr fpcr, {}", in(reg) control, options(nostack, preserves_flags)) };
    }
}

/// For other targets, and for Miri, which cannot run `asm!` and never flushes.
#[cfg(not(any(
    all(any(target_arch = "x86", target_arch = "x86_64"), target_feature = "sse", not(miri)),
    all(target_arch = "aarch64", target_feature = "neon", not(miri)),
)))]
mod register {
    pub type Control = u8;
    pub const FLUSH: Control = 1;

    pub fn read() -> Control {
        0
    }

    /// # Safety
    ///
    /// None is needed: there is no register to write.
    pub unsafe fn write(_: Control) {}
}
