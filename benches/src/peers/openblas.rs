//! The system's OpenBLAS, on one thread.

use std::ffi::{CStr, c_char, c_int};

use anyhow::{Context, Result};
use libloading::Library;

use crate::data::Element;

pub struct OpenBlas {
    library: Library,
    config: String,
    kernel: String,
}

impl OpenBlas {
    pub fn load() -> Result<Self> {
        // SAFETY: the library has no demands on its loader, and these are the signatures of
        // `cblas.h`. Both strings are static and end in a zero.
        unsafe {
            let library =
                Library::new("libopenblas.so.0").context("cannot load libopenblas.so.0")?;
            library.get::<unsafe extern "C" fn(c_int)>(b"openblas_set_num_threads")?(1);
            let text = |name: &[u8]| -> Result<String> {
                let get = library.get::<unsafe extern "C" fn() -> *const c_char>(name)?;
                Ok(CStr::from_ptr(get()).to_string_lossy().into_owned())
            };
            let (config, kernel) = (text(b"openblas_get_config")?, text(b"openblas_get_corename")?);
            Ok(Self { library, config, kernel })
        }
    }

    pub fn describe(&self) -> String {
        let version = self.config.split(' ').nth(1).unwrap_or_default();
        let avx512 =
            ["skylakex", "cooperlake", "sapphirerapids"].contains(&&*self.kernel.to_lowercase());
        let forced = std::env::var_os("OPENBLAS_CORETYPE").is_some();
        format!(
            "{version}; kernel `{}`{}{}; its norm is `sqrt(dot)`{}",
            self.kernel,
            if avx512 { ", which uses AVX-512" } else { "" },
            if forced { ", set by `OPENBLAS_CORETYPE`" } else { "" },
            if self.can_sum::<f32>() && self.can_sum::<f64>() {
                ""
            } else {
                "; one of its sums gives wrong answers, and is timed all the same"
            },
        )
    }

    /// The `ssum` of 0.3.21 is wrong on AVX-512. It still reads everything, so it stays a rival.
    pub fn can_sum<T: Element>(&self) -> bool {
        let powers: Vec<_> = (0..16).map(|power| T::nearest((1 << power).into())).collect();
        self.sum().is_ok_and(|sum| sum(&powers).into() == 65535.0)
    }

    pub fn sum<T: Element>(&self) -> Result<impl Fn(&[T]) -> T> {
        let sum: unsafe extern "C" fn(c_int, *const T, c_int) -> T = self.routine::<T, _>("sum")?;
        // SAFETY: the count is at most the length, and the library outlives the closure.
        Ok(move |xs: &[T]| unsafe { sum(count(xs.len()), xs.as_ptr(), 1) })
    }

    pub fn dot<T: Element>(&self) -> Result<impl Fn(&[T], &[T]) -> T> {
        let dot: unsafe extern "C" fn(c_int, *const T, c_int, *const T, c_int) -> T =
            self.routine::<T, _>("dot")?;
        Ok(move |a: &[T], b: &[T]| {
            // SAFETY: the count is at most either length, and the library outlives the closure.
            unsafe { dot(count(a.len().min(b.len())), a.as_ptr(), 1, b.as_ptr(), 1) }
        })
    }

    /// Multiplies a row-major matrix by a vector.
    #[expect(clippy::type_complexity, reason = "`impl Fn` can have no alias")]
    pub fn sgemv(&self) -> Result<impl Fn(&[f32], &[f32], &mut [f32])> {
        const ROW_MAJOR: c_int = 101;
        const NOT_TRANSPOSED: c_int = 111;
        type Input = *const f32;
        #[rustfmt::skip]
        type Gemv = unsafe extern "C" fn(c_int, c_int, c_int, c_int, f32, Input, c_int, Input, c_int, f32, *mut f32, c_int);
        let gemv: Gemv = self.routine::<f32, _>("gemv")?;
        Ok(move |matrix: &[f32], vector: &[f32], out: &mut [f32]| {
            assert_eq!(matrix.len(), out.len() * vector.len());
            let (height, width) = (count(out.len()), count(vector.len()));
            let (a, x, y) = (matrix.as_ptr(), vector.as_ptr(), out.as_mut_ptr());
            // SAFETY: the sizes fit together, and the library outlives the closure.
            unsafe {
                gemv(ROW_MAJOR, NOT_TRANSPOSED, height, width, 1.0, a, width, x, 1, 0.0, y, 1)
            }
        })
    }

    fn routine<T: Element, F: Copy>(&self, name: &str) -> Result<F> {
        let prefix = match T::NAME {
            "f32" => 's',
            "f64" => 'd',
            other => anyhow::bail!("OpenBLAS has no {name} of {other}"),
        };
        // SAFETY: each caller gives the signature of `cblas.h` for this element type.
        Ok(*unsafe { self.library.get(format!("cblas_{prefix}{name}").as_bytes()) }?)
    }
}

fn count(len: usize) -> c_int {
    len.try_into().expect("no benchmark has 2^31 elements")
}
