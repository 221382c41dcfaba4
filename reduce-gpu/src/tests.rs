//! Devices that are not at hand: a real one behind a driver that changes what it reports or does.

#[path = "../tests/device/devices.rs"]
mod devices;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use reduce_runtime::reduction;

use crate::driver::{Address, Allocation, Driver, Module, Properties};
use crate::{Error, Gpu};
use devices::devices;

struct Altered {
    real: Arc<dyn Driver>,
    properties: Properties,
    edit: fn(&str) -> String,
    /// The allocations that will still succeed.
    allocations: AtomicUsize,
}

fn altered(gpu: &Gpu, change: impl FnOnce(&mut Altered)) -> Gpu {
    let (real, properties) = (gpu.driver.clone(), gpu.driver.properties().clone());
    let mut driver = Altered { real, properties, edit: str::to_owned, allocations: 99.into() };
    change(&mut driver);
    Gpu::of(Arc::new(driver))
}

impl Driver for Altered {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>, Error> {
        let left = self.allocations.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        self.real.allocate(if left.is_ok() { bytes } else { 1 << 60 })
    }

    fn compile(&self, source: &str) -> Result<Box<dyn Module>, Error> {
        self.real.compile(&(self.edit)(source))
    }

    fn write(&self, to: Address, bytes: &[u8]) -> Result<(), Error> {
        self.real.write(to, bytes)
    }

    fn copy(&self, from: Address, to: Address, bytes: usize) -> Result<(), Error> {
        self.real.copy(from, to, bytes)
    }
}

#[reduction(lanes = 2, chunk = 64)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[reduction(acc = f64, lanes = 64, chunk = 64)]
fn inverses(xs: &[f32]) -> f32 {
    xs.iter().map(|x| 1.0 / x).sum()
}

#[test]
fn a_compiler_that_contracts_is_caught() {
    // The last product rounds to 1 + 2^-11, so only a fused step keeps its 2^-24.
    let x = 1.0 + 2f32.powi(-12);
    let (a, b) = ([-(x * x), 0.0, x], [1.0, 0.0, x]);
    let is_pocl = |gpu: &&Gpu| ["pthread-", "cpu-"].iter().any(|name| gpu.name().starts_with(name));
    for gpu in devices().iter().filter(is_pocl) {
        let on = |gpu: &Gpu| dot::gpu(gpu, &gpu.upload(&a)?, &gpu.upload(&b)?);
        let contract =
            |source: &str| source.replace("OPENCL FP_CONTRACT OFF", "clang fp contract(fast)");
        assert_eq!(on(gpu), Ok(dot(&a, &b)));
        assert_eq!(dot(&a, &b), 0.0);
        assert_eq!(on(&altered(gpu, |driver| driver.edit = contract)), Ok(2f32.powi(-24)));
    }
}

#[test]
fn a_device_says_what_it_lacks_for_this_kernel() {
    for gpu in devices() {
        let lacks = |what: &str, change: fn(&mut Properties)| {
            let gpu = altered(gpu, |driver| change(&mut driver.properties));
            let error = inverses::gpu(&gpu, &gpu.upload(&[1.0]).unwrap()).unwrap_err();
            assert!(error.to_string().contains(&format!(" lacks {what}")), "{error}");
        };
        lacks("f64", |device| device.has_f64 = false);
        lacks("f32 subnormals", |device| device.has_subnormals = false);
        lacks("correctly rounded f32 division", |device| device.has_rounded_division = false);
        lacks("groups of 16 threads", |device| device.max_group = 8);
        lacks("groups of 16 threads that share 768 bytes", |device| device.shared_bytes = 512);

        let plain = altered(gpu, |driver| {
            (driver.properties.has_f64, driver.properties.has_rounded_division) = (false, false);
        });
        let xs = plain.upload(&[3.0]).unwrap();
        assert_eq!(dot::gpu(&plain, &xs, &xs), Ok(9.0));
    }
}

#[test]
fn scratch_memory_is_reused_and_too_little_is_an_error() {
    for gpu in devices() {
        let gpu = altered(gpu, |driver| driver.allocations = 2.into());
        let xs = gpu.upload(&[1.0; 1000]).unwrap();
        let first = |len| dot::gpu(&gpu, xs.slice(..len), xs.slice(..len));
        assert_eq!([200, 100, 200].map(first), [200.0, 100.0, 200.0].map(Ok));
        assert!(matches!(first(1000), Err(Error::OutOfMemory(_))));
        assert!(matches!(gpu.upload(&[1.0]), Err(Error::OutOfMemory(_))));
    }
}
