//! How many row norms of real weights have PyTorch's bits, and how long they take.
//!
//! ```text
//! cargo run --release --example torch_norm
//! cargo run --release --example torch_norm -- FILE.npy
//! cargo run --release --example torch_norm -- FILE.safetensors [TENSOR]
//! ```
//!
//! Without a file it reads the excerpt of a real model that [`matrix::EXCERPT`] describes.

mod file;
mod matrix;
mod report;

use std::process::ExitCode;
use std::{env, fs};

use matrix::Matrix;
use report::report;

const USAGE: &str = "expected no argument, FILE.npy, or FILE.safetensors [TENSOR]";

fn main() -> ExitCode {
    let Err(error) = load().and_then(|matrix| report(&matrix)) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn load() -> Result<Matrix, String> {
    let args: Vec<_> = env::args_os().skip(1).collect();
    let (path, tensor) = match args.as_slice() {
        [] => return Ok(Matrix::excerpt()),
        [path] if !path.to_string_lossy().starts_with('-') => (path, None),
        [path, tensor] => (path, Some(tensor.to_string_lossy())),
        _ => return Err(USAGE.to_owned()),
    };
    let name = path.to_string_lossy();
    let bytes = fs::read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    file::read(&name, &bytes, tensor.as_deref()).map_err(|error| format!("{name} {error}"))
}
