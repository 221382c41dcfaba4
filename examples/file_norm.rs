//! The L2 norm of a raw file of little-endian f32 values, in memory that does not grow with the file.
//!
//! Without an argument it writes 256 MiB to a temporary file. To see it work in a quarter of that:
//!
//! ```text
//! cargo build --release --example file_norm
//! (ulimit -v 65536; target/release/examples/file_norm)
//! ```

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::{env, iter};

use reduce_runtime::reduction;

/// The values in one read.
const PIECE: u64 = 1 << 18;

#[reduction]
fn norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

/// Reads `piece` values at a time. The result is that of `norm` on all of them.
fn file_norm(path: &Path, piece: u64) -> io::Result<f32> {
    let mut file = File::open(path)?;
    let (mut bytes, mut values) = (Vec::new(), Vec::new());
    let mut stream = norm::stream();
    while (&mut file).take(4 * piece).read_to_end(&mut bytes)? > 0 {
        let (whole, []) = bytes.as_chunks() else {
            return Err(io::Error::other("its size is no multiple of 4 bytes, the size of an f32"));
        };
        values.extend(whole.iter().map(|&value| f32::from_le_bytes(value)));
        stream.push(&values);
        bytes.clear();
        values.clear();
    }
    Ok(stream.finish())
}

/// Writes a file of 2^26 values, and returns their norm from an integer sum.
fn write_sample(path: &Path) -> io::Result<f64> {
    let mut file = BufWriter::new(File::create_new(path)?);
    let mut squares = 0;
    let states = iter::successors(Some(1u64), |state| Some(state * 48271 % 0x7fff_ffff));
    for value in states.map(|state| state as u16).take(1 << 26) {
        file.write_all(&f32::from(value).to_le_bytes())?;
        squares += u64::from(value).pow(2);
    }
    file.flush()?;
    Ok((squares as f64).sqrt())
}

fn check_sample(path: &Path) -> io::Result<()> {
    let exact = write_sample(path)?;
    let (large, small) = (file_norm(path, PIECE)?, file_norm(path, 1009)?);
    println!("The norm of {} MiB of values", fs::metadata(path)?.len() >> 20);
    println!("read {PIECE} at a time  {large} ({:08x})", large.to_bits());
    println!("read 1009 at a time    {small} ({:08x})", small.to_bits());
    println!("exact                  {exact:.0}");
    if large.to_bits() == small.to_bits() && (f64::from(large) / exact - 1.0).abs() < 1e-6 {
        Ok(())
    } else {
        Err(io::Error::other("the norms should have the same bits, and be close to the exact one"))
    }
}

fn main() -> ExitCode {
    let (result, path) = if let Some(path) = env::args_os().nth(1).map(PathBuf::from) {
        (file_norm(&path, PIECE).map(|norm| println!("{norm} ({:08x})", norm.to_bits())), path)
    } else {
        let path = env::temp_dir().join(format!("file_norm-{}.f32", process::id()));
        (check_sample(&path).and(fs::remove_file(&path)), path)
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {}: {error}", path.display());
    ExitCode::FAILURE
}
