//! `algebraic_add` loops from the nightly compiler, built for this CPU and loaded as a library.

use std::process::Command;

use anyhow::{Context, Result};
use libloading::Library;

use crate::data::Element;
use crate::{machine, report};

pub struct Algebraic {
    library: Library,
    compiler: String,
}

impl Algebraic {
    pub fn build() -> Result<Self> {
        let rustc = || {
            let mut command = Command::new("rustup");
            command.args(["run", "nightly", "rustc"]).env("RUSTUP_AUTO_INSTALL", "0");
            command
        };
        let compiler = machine::output(rustc().arg("--version")).context("no nightly toolchain")?;
        let path = report::scratch()?.join("libalgebraic.so");
        machine::output(
            rustc()
                .args(["--edition=2024", "--crate-type=cdylib", "-O", "-Ctarget-cpu=native", "-o"])
                .args([&path, &report::package().join("peers/algebraic.rs")]),
        )?;
        // SAFETY: the library was just built from a file that runs nothing when it is loaded.
        Ok(Self { library: unsafe { Library::new(path) }?, compiler })
    }

    pub fn describe(&self) -> String {
        let version = self.compiler.split(' ').nth(1).unwrap_or_default();
        format!("Rust {version} with `target-cpu=native`, so all that this CPU has")
    }

    /// `"sum"`, `"dot"` or `"norm"`. Only the dot product reads its second slice.
    pub fn get<T: Element>(&self, name: &str) -> Result<impl Fn(&[T], &[T]) -> T> {
        // SAFETY: every function of the library has this signature for the type in its name.
        let function: unsafe extern "C" fn(*const T, *const T, usize) -> T =
            *unsafe { self.library.get(format!("{}_{name}", T::NAME).as_bytes()) }?;
        // SAFETY: the count is at most either length, and the library outlives the closure.
        Ok(move |a: &[T], b: &[T]| unsafe {
            function(a.as_ptr(), b.as_ptr(), a.len().min(b.len()))
        })
    }
}
