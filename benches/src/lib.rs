//! Times the kernels beside their peers. `docs/speed.md` describes the method.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("the benchmarks need Linux on x86-64");

pub mod accuracy;
pub mod build_cost;
mod chart;
pub mod compare;
pub mod data;
pub mod expect;
pub mod kernels;
mod machine;
pub mod peers;
mod race;
mod read;
pub mod report;
pub mod roofline;
