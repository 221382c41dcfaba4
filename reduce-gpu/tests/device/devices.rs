//! The devices that tests run on.

use std::io::{Write, stderr};
use std::sync::LazyLock;
use std::{env, thread};

use reduce_gpu::Gpu;

static ALL: LazyLock<Vec<Gpu>> = LazyLock::new(|| Gpu::available().collect());

/// All devices. If there are none, it says so past the test harness, which hides `eprintln!`.
pub fn devices() -> &'static [Gpu] {
    if let Ok(name) = env::var("EXPECT_DEVICE") {
        assert!(ALL.iter().any(|gpu| gpu.name().contains(&name)), "no {name} in {:?}", *ALL);
    }
    if ALL.is_empty() {
        let test = thread::current().name().unwrap_or("a test").to_owned();
        _ = writeln!(stderr(), "skipped {test}: {}", Gpu::new().unwrap_err());
    }
    &ALL
}
