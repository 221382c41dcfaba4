//! OpenCL, through `opencl3`.

use std::cell::OnceCell;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::Arc;

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{
    CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, CL_FP_DENORM,
    CL_FP_INF_NAN, CL_FP_ROUND_TO_NEAREST, Device, get_all_devices,
};
use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY,
    CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED,
};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_mem};

use super::{Address, Allocation, Driver, Job, Launch, Module, Properties, Route};
use crate::error::Error;

/// The memories among the parameters of every entry, as in `source/dialects.h`.
const MEMORIES: usize = 64;

struct OpenCl {
    queue: Arc<CommandQueue>,
    context: Context,
    properties: Properties,
}

pub fn devices() -> Route {
    match get_all_devices(CL_DEVICE_TYPE_ALL) {
        Ok(ids) if !ids.is_empty() => {
            let mut devices: Vec<_> = ids.into_iter().map(Device::new).collect();
            devices.sort_by_key(|device| !is_gpu(device));
            Ok(Box::new(devices.into_iter().map(|device| open(device).map_err(reason))))
        }
        Ok(_) | Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Err("OpenCL has no device".to_owned()),
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            Err("OpenCL's library is not on the library path".to_owned())
        }
        Err(error) => Err(reason(error)),
    }
}

fn is_gpu(device: &Device) -> bool {
    device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_GPU != 0)
}

fn open(device: Device) -> Result<Arc<dyn Driver>, ClError> {
    let single = device.single_fp_config()?;
    let has = |flags| single & flags == flags;
    let route = if is_gpu(&device) { "OpenCL" } else { "OpenCL, no GPU" };
    let properties = Properties {
        name: format!("{} ({route})", device.name()?),
        max_group: device.max_work_group_size()?,
        shared_bytes: device.local_mem_size()?.min(48 << 10) as usize,
        memories: MEMORIES,
        has_f64: device.double_fp_config().is_ok_and(|flags| flags != 0),
        has_subnormals: has(CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST),
        has_rounded_division: has(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
    };
    let context = Context::from_device(&device)?;
    #[allow(deprecated, reason = "its successor needs OpenCL 2")]
    let queue = Arc::new(CommandQueue::create_default(&context, 0)?);
    Ok(Arc::new(OpenCl { queue, context, properties }))
}

fn reason(error: ClError) -> String {
    format!("OpenCL reports {error}")
}

/// A device may put off an allocation until its first use, so any step can find too little memory.
fn failed(bytes: usize) -> impl Fn(ClError) -> Error {
    move |error| match error.0 {
        CL_INVALID_BUFFER_SIZE | CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => {
            Error::OutOfMemory(bytes)
        }
        _ => Error::Driver(reason(error)),
    }
}

fn handle(memory: usize) -> cl_mem {
    ptr::with_exposed_provenance_mut(memory)
}

/// The buffer of `address`, which its allocation owns.
fn buffer<T>(address: Address) -> ManuallyDrop<Buffer<T>> {
    ManuallyDrop::new(Buffer::new(handle(address.memory)))
}

impl Driver for OpenCl {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>, Error> {
        // SAFETY: with these flags, the pointer is not read.
        let buffer = unsafe {
            Buffer::<u8>::create(&self.context, CL_MEM_READ_WRITE, bytes, ptr::null_mut())
        };
        Ok(Box::new(buffer.map_err(failed(bytes))?))
    }

    fn compile(&self, source: &str) -> Result<Box<dyn Module>, Error> {
        let is_rounded = self.properties.has_rounded_division;
        let options = if is_rounded { "-w -cl-fp32-correctly-rounded-divide-sqrt" } else { "-w" };
        let program = Program::create_and_build_from_source(&self.context, source, options);
        let (queue, program) = (self.queue.clone(), program.map_err(Error::Driver)?);
        Ok(Box::new(Kernels { created: Default::default(), program, queue }))
    }

    fn write(&self, to: Address, bytes: &[u8]) -> Result<(), Error> {
        let (mut buffer, offset) = (buffer(to), to.offset as usize);
        // SAFETY: the buffer is alive, and `bytes` outlives a copy that blocks.
        let done = unsafe {
            self.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, offset, bytes, &[])
        };
        done.map(drop).map_err(failed(bytes.len()))
    }

    fn copy(&self, from: Address, to: Address, bytes: usize) -> Result<(), Error> {
        let (source, mut target) = (buffer::<u8>(from), buffer(to));
        let [from, to] = [from, to].map(|address| address.offset as usize);
        // SAFETY: both buffers are alive, and have so many bytes.
        let queued =
            unsafe { self.queue.enqueue_copy_buffer(&source, &mut target, from, to, bytes, &[]) };
        queued.and_then(|event| event.wait()).map_err(failed(bytes))
    }
}

impl Allocation for Buffer<u8> {
    fn address(&self) -> Address {
        Address { memory: self.get().expose_provenance(), offset: 0 }
    }
}

struct Kernels {
    /// By their entries.
    created: [OnceCell<Result<Kernel, i32>>; 4],
    program: Program,
    queue: Arc<CommandQueue>,
}

impl Module for Kernels {
    fn run(&self, job: &Job<'_>, outputs: &mut [u64]) -> Result<(), Error> {
        let (queue, mut scratch) = (&self.queue, buffer(job.scratch));
        let mut work = || {
            // SAFETY: the buffer is alive, and the tables outlive the wait below.
            unsafe {
                queue.enqueue_write_buffer(
                    &mut scratch,
                    CL_NON_BLOCKING,
                    job.start,
                    job.tables,
                    &[],
                )
            }?;
            job.launches.iter().try_for_each(|launch| self.launch(job, launch))?;
            // SAFETY: the buffer is alive, and `outputs` outlives a copy that blocks.
            unsafe { queue.enqueue_read_buffer(&scratch, CL_BLOCKING, 0, outputs, &[]) }
        };
        // Without the read, nothing has waited for the write.
        let done = work().inspect_err(|_| _ = queue.finish());
        done.map(drop).map_err(failed(job.start + size_of_val(job.tables)))
    }
}

impl Kernels {
    fn launch(&self, job: &Job<'_>, launch: &Launch) -> Result<(), ClError> {
        let create = || Kernel::create(&self.program, launch.entry.name()).map_err(|error| error.0);
        let kernel = self.created[launch.entry as usize].get_or_init(create);
        let kernel = kernel.as_ref().map_err(|&code| ClError(code))?;
        // The others are null, as each buffer among the arguments slows a launch.
        let memories = job.memories.iter().chain(&[0; MEMORIES]).take(MEMORIES);
        let (threads, all) = (job.threads, launch.groups as usize * job.threads);
        // SAFETY: these are the parameters of every entry, and its tables keep it within its memory.
        unsafe {
            kernel.set_arg(0, &handle(job.scratch.memory))?;
            (1..).zip(&launch.arguments).try_for_each(|(at, word)| kernel.set_arg(at, word))?;
            (4..).zip(memories).try_for_each(|(at, &own)| kernel.set_arg(at, &handle(own)))?;
            self.queue.enqueue_nd_range_kernel(kernel.get(), 1, ptr::null(), &all, &threads, &[])
        }
        .map(drop)
    }
}
