//! A device, with what it keeps between calls.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[cfg(feature = "cudarc-0_19")]
use {
    crate::buffer::{Span, View},
    crate::driver::cuda::Cuda,
    cudarc::driver::{CudaSlice, CudaStream},
};

use crate::buffer::{Buffer, Element};
use crate::driver::{self, Driver};
use crate::error::Error;
use crate::pass::Cache;

/// A CUDA or OpenCL device. It keeps its compiled kernels and its scratch memory, so make one and
/// share it. Clones share those and take the same buffers, and their passes run one at a time.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) driver: Arc<dyn Driver>,
    cache: Arc<Mutex<Cache>>,
    pub(crate) group_size: usize,
}

impl Gpu {
    pub(crate) fn of(driver: Arc<dyn Driver>) -> Self {
        Self { driver, cache: Arc::default(), group_size: 128 }
    }

    /// The first device of CUDA if it has any, and else of OpenCL.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] if there is none, or if that one cannot be used, as without NVRTC.
    pub fn new() -> Result<Self, Error> {
        let mut reasons = Vec::new();
        let mut routes =
            driver::routes().filter_map(|route| route.map_err(|why| reasons.push(why)).ok());
        let found = routes.find_map(|mut devices| devices.next()).unwrap_or_else(|| {
            Err(if reasons.is_empty() {
                "the features `cuda` and `opencl` are off".to_owned()
            } else {
                reasons.join("; ")
            })
        });
        found.map(Self::of).map_err(Error::NoDevice)
    }

    /// The usable devices of CUDA, then the GPUs of OpenCL, and then its other devices, such as a CPU.
    pub fn available() -> impl Iterator<Item = Self> {
        driver::routes().flatten().flatten().flatten().map(Self::of)
    }

    /// The name of the device and of its interface, such as `NVIDIA H100 (CUDA)`.
    pub fn name(&self) -> &str {
        &self.driver.properties().name
    }

    /// Copies `elements` to the device.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfMemory`], or a failure of the driver.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<Buffer<T>, Error> {
        Buffer::upload(&self.driver, elements)
    }

    /// The same device, with about so many threads in a group. That changes the speed
    /// and never the bits.
    #[must_use]
    pub fn with_group_size(&self, threads: usize) -> Self {
        Self { group_size: threads, ..self.clone() }
    }

    /// The source of each kernel that calls have compiled so far, to read. Its form may change.
    pub fn sources(&self) -> Vec<String> {
        self.cache().sources()
    }

    pub(crate) fn cache(&self) -> MutexGuard<'_, Cache> {
        // A panic leaves whole kernels, and nothing in scratch memory outlives a pass.
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(feature = "cudarc-0_19")]
impl Gpu {
    /// The device of `stream`, whose calls run on that stream.
    ///
    /// # Errors
    ///
    /// [`Error::NoDevice`] if it cannot be used, as without NVRTC.
    pub fn on_stream(stream: Arc<CudaStream>) -> Result<Self, Error> {
        Ok(Self::of(Arc::new(Cuda::on(stream).map_err(Error::NoDevice)?)))
    }

    /// `slice`, in place. Calls wait for the work that its stream has now.
    ///
    /// ```
    /// use reduce_gpu::{Error, Gpu, cudarc::driver::CudaSlice};
    ///
    /// #[reduce_runtime::reduction]
    /// fn total(xs: &[f32]) -> f32 {
    ///     xs.iter().sum()
    /// }
    ///
    /// /// `gpu` is from `Gpu::on_stream`, so the kernels run on the caller's stream.
    /// fn total_in_place(gpu: &Gpu, slice: &CudaSlice<f32>) -> Result<f32, Error> {
    ///     total::gpu(gpu, gpu.view(slice)?)
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OtherDevice`] if it belongs to another context or this is no CUDA device, or a
    /// failure of the driver.
    pub fn view<'a, T: Element>(&'a self, slice: &'a CudaSlice<T>) -> Result<View<'a, T>, Error> {
        let driver: &dyn std::any::Any = &*self.driver;
        let address = driver.downcast_ref::<Cuda>().ok_or(Error::OtherDevice)?.borrow(slice)?;
        Ok(View::new(Span::new::<T>(&self.driver, address, slice.len())))
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.name()).finish()
    }
}
