//! What differs between CUDA and OpenCL on the host. All `unsafe` code of the crate is here.
//!
//! These traits are private, and trust their callers: each address lies in an allocation that is
//! alive, with room for the bytes in question, and each launch has the tables of a `Schedule`.

#![allow(unsafe_code)]
#![cfg_attr(
    not(any(feature = "cuda", feature = "opencl")),
    allow(dead_code, reason = "only drivers read a launch")
)]

#[cfg(feature = "cuda")]
pub mod cuda;
#[cfg(feature = "opencl")]
mod opencl;

use std::any::Any;
use std::ops::DerefMut;
use std::sync::Arc;

use crate::error::Error;

/// A device that has opened, or why it has not.
pub type Found = Result<Arc<dyn Driver>, String>;
/// The devices of CUDA or of OpenCL, each opened in turn, or why there are none.
pub type Route = Result<Box<dyn Iterator<Item = Found>>, String>;
/// Words on the host, which a device writes its outputs to.
pub type Readback = Box<dyn DerefMut<Target = [u64]> + Send>;

pub fn routes() -> impl Iterator<Item = Route> {
    let routes: &[fn() -> Route] = &[
        #[cfg(feature = "cuda")]
        cuda::devices,
        #[cfg(feature = "opencl")]
        opencl::devices,
    ];
    routes.iter().map(|devices| devices())
}

/// One device, with one queue that runs its work in order.
pub trait Driver: Any + Send + Sync {
    fn properties(&self) -> &Properties;
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>, Error>;
    /// Words on the host, of the kind that the device writes fastest.
    fn allocate_outputs(&self, words: usize) -> Result<Readback, Error> {
        Ok(Box::new(vec![0; words]))
    }
    fn compile(&self, source: &str) -> Result<Box<dyn Module>, Error>;

    // Both wait for the queue.
    fn write(&self, to: Address, bytes: &[u8]) -> Result<(), Error>;
    fn copy(&self, from: Address, to: Address, bytes: usize) -> Result<(), Error>;
}

#[derive(Clone)]
pub struct Properties {
    pub name: String,
    /// The most threads in a group.
    pub max_group: usize,
    /// The most bytes that a group can share.
    pub shared_bytes: usize,
    /// The most memories that one launch can read.
    pub memories: usize,
    pub has_f64: bool,
    /// In `f32`. Both routes require them of `f64`, as they do rounded division.
    pub has_subnormals: bool,
    pub has_rounded_division: bool,
}

/// A byte on a device. CUDA has one memory, and OpenCL one for each allocation.
#[derive(Clone, Copy)]
pub struct Address {
    pub memory: usize,
    pub offset: u64,
}

impl Address {
    pub fn plus(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes as u64, ..self }
    }
}

/// Bytes on a device, until it is dropped.
pub trait Allocation: Send + Sync {
    fn address(&self) -> Address;
}

/// A compiled source.
pub trait Module: Send {
    /// Writes the tables of `job`, makes its launches, and reads `outputs` from the start of its
    /// scratch memory. It waits only once, as a wait takes as long as a launch.
    fn run(&self, job: &Job<'_>, outputs: &mut [u64]) -> Result<(), Error>;
}

pub struct Job<'a> {
    pub scratch: Address,
    /// The byte of `scratch` at which the tables start.
    pub start: usize,
    pub tables: &'a [u64],
    pub launches: &'a [Launch],
    /// The threads in a group.
    pub threads: usize,
    /// Those that the inputs lie in.
    pub memories: &'a [usize],
}

pub struct Launch {
    pub entry: Entry,
    pub groups: u64,
    /// The place of its shares, their number, and its level of the cascade.
    pub arguments: [u64; 3],
}

/// The functions of a source, in the order in which they run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Entry {
    Runs,
    Blocks,
    Parts,
    Merges,
}

impl Entry {
    pub fn name(self) -> &'static str {
        ["runs", "blocks", "parts", "merges"][self as usize]
    }
}
