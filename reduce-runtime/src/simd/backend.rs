//! The choice among the backends.

use core::fmt;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::hints::cold_path;
use super::isa::{Isa, MAX_WIDTH};
use super::scalar::Scalar;

/// Work that can run on any instruction set.
pub trait Task {
    /// What the work yields.
    type Output;
    /// The most lanes that the work can use. A backend with more hands it to a narrower one, and
    /// the wider kernel is never compiled.
    const WIDTH: usize = MAX_WIDTH;
    /// Does the work. The instruction set is not yet enabled: see [`Isa::enter`].
    fn run<I: Isa>(self, isa: I) -> Self::Output;
}

/// Declares the SIMD backends, slowest first. Each includes those before it on the same target. `or`
/// names the method that gives a narrower one.
macro_rules! backends {
    ($(#[cfg($target:meta)] $module:ident::$isa:ident $(or $narrow:ident below $width:literal)?;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(u8)]
        enum Kind {
            Scalar = 1,
            $(#[cfg($target)] $isa,)*
        }

        impl Kind {
            const ALL: &[Self] = &[Self::Scalar, $(#[cfg($target)] Self::$isa,)*];

            fn is_available(self) -> bool {
                match self {
                    Self::Scalar => true,
                    $(#[cfg($target)] Self::$isa => super::$module::$isa::detect().is_some(),)*
                }
            }

            #[inline]
            fn width(self) -> usize {
                match self {
                    Self::Scalar => Scalar::WIDTH,
                    $(#[cfg($target)] Self::$isa => super::$module::$isa::WIDTH,)*
                }
            }

            fn name(self) -> &'static str {
                match self {
                    Self::Scalar => "scalar",
                    $(#[cfg($target)] Self::$isa => stringify!($module),)*
                }
            }
        }

        /// [`Backend::best`], if that has been chosen and is a SIMD backend.
        #[inline(always)]
        pub fn chosen_simd() -> Option<Backend> {
            match CHOSEN.load(Relaxed) {
                $(#[cfg($target)] kind if kind == Kind::$isa as u8 => Some(Backend(Kind::$isa)),)*
                _ => None,
            }
        }

        /// Runs `task` on the instruction set of `backend`.
        #[inline(always)]
        pub fn dispatch<T: Task>(backend: Backend, task: T) -> T::Output {
            match backend.0 {
                Kind::Scalar => {
                    cold_path();
                    task.run(Scalar)
                }
                $(#[cfg($target)] Kind::$isa => {
                    // SAFETY: every `Backend` stems from `available`, which has detected its kind or
                    // one that includes it.
                    let isa = unsafe { super::$module::$isa::detected() };
                    $(if const { T::WIDTH < $width } {
                        return task.run(isa.$narrow());
                    })?
                    task.run(isa)
                })*
            }
        }
    };
}

backends! {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    avx2::Avx2;
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    avx512::Avx512 or avx2 below 16;
    #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
    neon::Neon;
}

/// The `Kind` of the best backend, or zero before the first call.
static CHOSEN: AtomicU8 = AtomicU8::new(0);

/// An instruction set that this CPU runs. All backends give the same bits.
///
/// ```
/// use reduce_runtime::{Backend, reduction};
///
/// #[reduction]
/// fn sum(xs: &[f32]) -> f32 {
///     xs.iter().sum()
/// }
///
/// let xs = [0.1; 1000];
/// for backend in Backend::available() {
///     assert_eq!(sum::on(backend, &xs).to_bits(), sum(&xs).to_bits());
/// }
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Backend(Kind);

impl Backend {
    /// The backends that this CPU runs, slowest first.
    ///
    /// Without the `std` feature, these are the ones that the build's target features guarantee.
    pub fn available() -> impl Iterator<Item = Self> {
        Kind::ALL.iter().copied().filter(|kind| kind.is_available()).map(Self)
    }

    /// The backend of plain calls: the fastest one, or the one that the environment variable
    /// `REDUCE_BACKEND` names. It is chosen once per process.
    ///
    /// # Panics
    ///
    /// If `REDUCE_BACKEND` names no backend that this CPU runs.
    #[inline]
    pub fn best() -> Self {
        match chosen_simd() {
            Some(backend) => backend,
            None if CHOSEN.load(Relaxed) == Kind::Scalar as u8 => Self(Kind::Scalar),
            None => Self::choose(),
        }
    }

    /// `"scalar"`, `"avx2"`, `"avx512"` or `"neon"`.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// This backend, or a narrower one that holds `lanes` as well.
    #[inline]
    pub(crate) fn narrowed(self, lanes: usize) -> Self {
        let holds = |kind: &&Kind| kind.width() >= lanes.max(2) && kind.width() < self.width();
        Kind::ALL.iter().find(holds).map_or(self, |&kind| Self(kind))
    }

    /// The lanes in a vector.
    #[inline]
    pub(crate) fn width(self) -> usize {
        self.0.width()
    }

    #[cold]
    fn choose() -> Self {
        let backend = Self::requested().or(Self::available().last()).unwrap_or(Self(Kind::Scalar));
        CHOSEN.store(backend.0 as u8, Relaxed);
        backend
    }

    #[cfg(feature = "std")]
    fn requested() -> Option<Self> {
        let name = std::env::var_os("REDUCE_BACKEND").filter(|name| !name.is_empty())?;
        let backend = Self::available().find(|backend| name == backend.name());
        Some(backend.unwrap_or_else(|| {
            let names: Vec<_> = Self::available().map(Self::name).collect();
            panic!("REDUCE_BACKEND is {name:?}, but this CPU runs only {}", names.join(" and "))
        }))
    }

    #[cfg(not(feature = "std"))]
    fn requested() -> Option<Self> {
        None
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
