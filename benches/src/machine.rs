//! What the figures were measured on.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use reduce_runtime::Backend;

/// The hand-written kernels may be called only after this has passed.
pub fn require_avx2() -> Result<()> {
    ensure!(is_x86_feature_detected!("avx2"), "the benchmarks need a CPU with AVX2");
    Ok(())
}

pub fn has_avx512() -> bool {
    is_x86_feature_detected!("avx512f")
}

pub fn cpu() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    name.map_or("An unknown CPU", |(_, name)| name).replace("(R)", "")
}

/// The bytes in each level of data cache that the first core sees, smallest first.
pub fn caches() -> Vec<usize> {
    let size = |index| {
        let read = |file| {
            fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{file}"))
        };
        let kibibytes: usize = read("size").ok()?.trim().strip_suffix('K')?.parse().ok()?;
        (read("type").ok()?.trim() != "Instruction").then_some(kibibytes << 10)
    };
    (0..8).filter_map(size).collect()
}

/// One paragraph on the hardware and the compiler.
pub fn describe() -> String {
    let caches: Vec<_> = caches().into_iter().map(crate::report::bytes).collect();
    let compiler = output(Command::new("rustc").arg("--version")).unwrap_or_default();
    format!(
        "Measured on: {}, {} threads, caches of {}, {} AVX-512. Our backend: `{}`. Rust {}.",
        cpu(),
        rayon::current_num_threads(),
        caches.join(", "),
        if has_avx512() { "with" } else { "without" },
        Backend::best().name(),
        compiler.split(' ').nth(1).unwrap_or("of unknown version"),
    )
}

/// What a command prints, if it succeeds.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed: {}", errors.trim());
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
