//! The CUDA dialect, as far as NVRTC and ptxas can judge it without a GPU. `PTXAS` has the path of
//! that program, and turns these checks on.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs, thread};

use cudarc::nvrtc::compile_ptx;
use reduce_gpu::Gpu;

/// Checks the kernels of `gpu` that no test has yet.
pub fn check(gpu: &Gpu) {
    static SEEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let Ok(ptxas) = env::var("PTXAS") else { return };
    for source in gpu.sources() {
        if SEEN.lock().unwrap().insert(source.clone()) {
            let keys = &source[..source.find("/*").unwrap()];
            assert_eq!(fault(&ptxas, &source), None, "in the kernel of\n{keys}");
        }
    }
}

/// NVRTC runs with its defaults, which allow fusion, so the source alone must pin each rounding.
fn fault(ptxas: &str, source: &str) -> Option<String> {
    let ptx = compile_ptx(source).unwrap_or_else(|error| panic!("{error:#?}")).to_src();
    let is_loose = |opcode: &&str| {
        let parts: Vec<_> = opcode.split('.').collect();
        let rounds = ["add", "sub", "mul", "mad", "fma", "div", "rcp", "sqrt"].contains(&parts[0])
            && matches!(parts.last(), Some(&("f32" | "f64")));
        (rounds && !parts.contains(&"rn")) || parts.contains(&"ftz") || parts.contains(&"approx")
    };
    if let Some(opcode) = ptx.split_whitespace().find(is_loose) {
        return Some(opcode.to_owned());
    }
    let file = format!("{}/{:?}.ptx", env!("CARGO_TARGET_TMPDIR"), thread::current().id());
    fs::write(&file, ptx).unwrap();
    let output =
        Command::new(ptxas).args(["-arch=sm_90", "-v", &file, "-o", "/dev/null"]).output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && log.contains("spill"), "{log}");
    let clean = "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
    log.lines()
        .map(str::trim)
        .find(|line| line.contains("spill") && *line != clean)
        .map(str::to_owned)
}

#[test]
#[ignore = "needs NVRTC and PTXAS"]
fn loose_arithmetic_and_spills_are_found() {
    let Ok(ptxas) = env::var("PTXAS") else { return };
    let fault = |body| fault(&ptxas, &format!("__global__ void f(float *x, int i) {{ {body} }}"));
    assert_eq!(fault("*x = __fadd_rn(x[1], x[2]);"), None);
    assert_eq!(fault("*x = x[1] + x[2];").unwrap(), "add.f32");
    assert_eq!(fault("*x = __fdividef(x[1], x[2]);").unwrap(), "div.approx.f32");
    let indexed = "float a[999]; for (int j = 0; j < i; j++) a[j * j] = x[j]; *x = a[i];";
    assert!(fault(indexed).unwrap().contains("bytes stack frame"));
}
