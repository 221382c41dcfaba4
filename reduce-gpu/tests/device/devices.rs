//! The devices that tests run on.

use std::io::{Write, stderr};
use std::sync::LazyLock;
use std::{env, thread};

use reduce_gpu::Gpu;

/// A part of the name of the devices to test. If it is set, there must be one.
static EXPECTED: LazyLock<Option<String>> = LazyLock::new(|| env::var("EXPECT_DEVICE").ok());
static ALL: LazyLock<Vec<Gpu>> = LazyLock::new(|| fresh_devices().collect());

/// The devices of [`devices`], with no kernels yet.
pub fn fresh_devices() -> impl Iterator<Item = Gpu> {
    Gpu::available().filter(|gpu| EXPECTED.as_ref().is_none_or(|name| gpu.name().contains(name)))
}

/// The devices to test. If there are none, it says so past the test harness, which hides `eprintln!`.
pub fn devices() -> &'static [Gpu] {
    if ALL.is_empty() {
        assert_eq!(*EXPECTED, None, "it is not in {:?}", Vec::from_iter(Gpu::available()));
        let test = thread::current().name().unwrap_or("a test").to_owned();
        _ = writeln!(stderr(), "skipped {test}: {}", Gpu::new().unwrap_err());
    }
    &ALL
}
