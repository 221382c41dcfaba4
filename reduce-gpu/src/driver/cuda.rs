//! CUDA, through `cudarc` and NVRTC.

use std::cell::OnceCell;
use std::ops::{Deref, DerefMut};
use std::ptr::slice_from_raw_parts_mut;
use std::sync::Arc;

use cudarc::driver::result::{
    free_host, malloc_host, memcpy_dtod_async, memcpy_dtoh_async, memcpy_htod_async,
};
use cudarc::driver::sys::{CUresult, CUstream};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaModule, CudaSlice, CudaStream, DevicePtr, DriverError,
    LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::{CompileError, CompileOptions, Ptx};

use super::{Address, Allocation, Driver, Found, Job, Launch, Module, Properties, Readback, Route};
use crate::error::Error;

pub struct Cuda {
    stream: Arc<CudaStream>,
    properties: Properties,
}

pub fn devices() -> Route {
    find_library("cuda")?;
    let open = |ordinal| -> Found {
        let context = CudaContext::new(ordinal).map_err(reason)?;
        Ok(Arc::new(Cuda::on(context.default_stream())?))
    };
    match CudaContext::device_count().map_err(reason)? {
        0 => Err("CUDA has no device".to_owned()),
        count => Ok(Box::new((0..count as usize).map(open))),
    }
}

/// `cudarc` panics without a library, and its own test is gone once another crate links CUDA.
fn find_library(name: &str) -> Result<(), String> {
    // SAFETY: these are NVIDIA's libraries, which `cudarc` is about to load by the same names.
    let loads = |file: &String| unsafe { libloading::Library::new(file) }.is_ok();
    let is_found = cudarc::get_lib_name_candidates(name).iter().any(loads);
    is_found.then_some(()).ok_or(format!("CUDA's library `{name}` is not on the library path"))
}

fn reason(error: DriverError) -> String {
    format!("CUDA reports {:?}", error.0)
}

fn failed(error: DriverError) -> Error {
    Error::Driver(reason(error))
}

fn not_allocated(bytes: usize) -> impl Fn(DriverError) -> Error {
    move |error| match error.0 {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::OutOfMemory(bytes),
        _ => failed(error),
    }
}

fn ptx(source: &str) -> Result<Ptx, Error> {
    let options = CompileOptions { ftz: Some(false), fmad: Some(false), ..Default::default() };
    cudarc::nvrtc::compile_ptx_with_opts(source, options).map_err(|error| match error {
        CompileError::CompileError { log, .. } => Error::Driver(log.to_string_lossy().into_owned()),
        error => Error::Driver(error.to_string()),
    })
}

impl Cuda {
    pub fn on(stream: Arc<CudaStream>) -> Result<Self, String> {
        find_library("nvrtc")?;
        // Every CUDA device has these limits, and IEEE arithmetic.
        let properties = Properties {
            name: format!("{} (CUDA)", stream.context().name().map_err(reason)?),
            max_group: 1024,
            shared_bytes: 48 << 10,
            memories: 1,
            has_f64: true,
            has_subnormals: true,
            has_rounded_division: true,
        };
        Ok(Self { stream, properties })
    }

    /// The address of `slice`. Work that is queued from now on waits for what has written it.
    pub fn borrow<T>(&self, slice: &CudaSlice<T>) -> Result<Address, Error> {
        if slice.context().cu_ctx() != self.stream.context().cu_ctx() {
            return Err(Error::OtherDevice);
        }
        // Its context may track no events, as candle's does not.
        if slice.stream() != &self.stream {
            self.stream.join(slice.stream()).map_err(failed)?;
        }
        // Each pass waits for its results, so no later write needs an event for our reads.
        Ok(Address { memory: 0, offset: slice.device_ptr(&self.stream).0 })
    }
}

/// Queues `work` in the context of `stream`, and waits for it, even if a part of it has failed.
fn wait_for(
    stream: &CudaStream,
    work: impl FnOnce(CUstream) -> Result<(), DriverError>,
) -> Result<(), Error> {
    stream.context().bind_to_thread().map_err(failed)?;
    work(stream.cu_stream()).and(stream.synchronize()).map_err(failed)
}

impl Driver for Cuda {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>, Error> {
        // SAFETY: any bits are a valid `u8`, and nothing is read before it is written.
        let slice = unsafe { self.stream.alloc::<u8>(bytes) }.map_err(not_allocated(bytes))?;
        Ok(Box::new(Memory { address: self.borrow(&slice)?, _slice: slice }))
    }

    fn allocate_outputs(&self, words: usize) -> Result<Readback, Error> {
        let (context, bytes) = (self.stream.context().clone(), words * size_of::<u64>());
        context.bind_to_thread().map_err(failed)?;
        // SAFETY: the context is bound.
        let start = unsafe { malloc_host(bytes, 0) }.map_err(not_allocated(bytes))?.cast::<u64>();
        // SAFETY: it has room for so many words, and is aligned for any type.
        unsafe { start.write_bytes(0, words) };
        Ok(Box::new(Pinned { words: slice_from_raw_parts_mut(start, words), context }))
    }

    fn compile(&self, source: &str) -> Result<Box<dyn Module>, Error> {
        let module = self.stream.context().load_module(ptx(source)?).map_err(failed)?;
        Ok(Box::new(Functions { stream: self.stream.clone(), module, loaded: Default::default() }))
    }

    fn write(&self, to: Address, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: the device has room at `to`, and `bytes` outlives the copy.
        wait_for(&self.stream, |stream| unsafe { memcpy_htod_async(to.offset, bytes, stream) })
    }

    fn copy(&self, from: Address, to: Address, bytes: usize) -> Result<(), Error> {
        // SAFETY: both allocations have so many bytes, and outlive the copy.
        wait_for(&self.stream, |stream| unsafe {
            memcpy_dtod_async(to.offset, from.offset, bytes, stream)
        })
    }
}

struct Memory {
    address: Address,
    _slice: CudaSlice<u8>,
}

impl Allocation for Memory {
    fn address(&self) -> Address {
        self.address
    }
}

/// Words on the host whose pages stay in place, so that a copy needs no stop on its way.
struct Pinned {
    words: *mut [u64],
    context: Arc<CudaContext>,
}

// SAFETY: it owns its words, as a `Box` does.
unsafe impl Send for Pinned {}

impl Deref for Pinned {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        // SAFETY: the words are initialised, and a copy to them borrows them until it is done.
        unsafe { &*self.words }
    }
}

impl DerefMut for Pinned {
    fn deref_mut(&mut self) -> &mut [u64] {
        // SAFETY: as above.
        unsafe { &mut *self.words }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: the words are from `malloc_host` in this context.
        _ = self.context.bind_to_thread().and_then(|()| unsafe { free_host(self.words.cast()) });
    }
}

struct Functions {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
    /// By their entries.
    loaded: [OnceCell<Result<CudaFunction, DriverError>>; 4],
}

impl Module for Functions {
    fn run(&self, job: &Job<'_>, outputs: &mut [u64]) -> Result<(), Error> {
        let mut all_groups = job.launches.iter().map(|launch| launch.groups);
        if let Some(groups) = all_groups.find(|&groups| i32::try_from(groups).is_err()) {
            let message = format!("CUDA cannot launch {groups} groups; use larger blocks");
            return Err(Error::Unsupported(message));
        }
        wait_for(&self.stream, |stream| {
            // SAFETY: the scratch memory has room for the tables, and they outlive the copy.
            unsafe { memcpy_htod_async(job.scratch.plus(job.start).offset, job.tables, stream) }?;
            job.launches.iter().try_for_each(|launch| self.launch(job, launch))?;
            // SAFETY: the scratch memory starts with the outputs, which outlive the copy.
            unsafe { memcpy_dtoh_async(outputs, job.scratch.offset, stream) }
        })
    }
}

impl Functions {
    fn launch(&self, job: &Job<'_>, launch: &Launch) -> Result<(), DriverError> {
        let load = || self.module.load_function(launch.entry.name());
        let function = self.loaded[launch.entry as usize].get_or_init(load);
        let config = LaunchConfig {
            grid_dim: (launch.groups as u32, 1, 1),
            block_dim: (job.threads as u32, 1, 1),
            shared_mem_bytes: 0,
        };
        let [shares, count, level] = &launch.arguments;
        let mut builder = self.stream.launch_builder(function.as_ref().map_err(|&error| error)?);
        builder.arg(&job.scratch.offset).arg(shares).arg(count).arg(level);
        // SAFETY: these are the parameters of every entry, and its tables keep it within its memory.
        unsafe { builder.launch(config) }.map(drop)
    }
}
