//! The row norms of real weights on a device, against the bits that PyTorch 2.11 gave on a CPU.
//!
//! ```text
//! cargo run --release -p reduce-gpu --example row_norms [-- --source]
//! ```
//!
//! The weights are those of the `torch_norm` example: every 128th row of the embedding table of
//! sentence-transformers/all-MiniLM-L6-v2 (by the Sentence Transformers team, Apache-2.0).

use std::error::Error;
use std::process::ExitCode;

use reduce_gpu::{Batch, Gpu};
use reduce_runtime::reduction;
use safetensors::SafeTensors;

#[reduction(preset = "torch-2.11/norm")]
fn norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

const WEIGHTS: &[u8] = include_bytes!("../../examples/torch_norm/minilm.safetensors");
const WIDTH: usize = 384;

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run() -> Result<(), Box<dyn Error>> {
    let gpu = Gpu::new()?;
    let table = gpu.upload(&tensor("embeddings")?)?;
    let height = table.len() / WIDTH;
    let mut norms = vec![0.0; height];
    println!("L2 norms of {height} rows of all-MiniLM-L6-v2, on {}", gpu.name());

    norm::gpu_each(&gpu, table.rows(WIDTH), &mut norms)?;
    compare(WIDTH, &norms)?;
    // These widths leave a tail, of which PyTorch fuses a part.
    for width in [100, 13] {
        let rows = (0..height).map(|row| table.slice(row * WIDTH..).slice(..width));
        norm::gpu_each(&gpu, Batch::buffers(rows), &mut norms)?;
        compare(width, &norms)?;
    }
    if std::env::args().any(|argument| argument == "--source") {
        println!("\n{}", gpu.sources().concat());
    }
    Ok(())
}

fn compare(width: usize, norms: &[f32]) -> Result<(), Box<dyn Error>> {
    let recorded = tensor(&format!("norms_{width}"))?;
    let same = norms.iter().zip(recorded).filter(|(a, b)| a.to_bits() == b.to_bits()).count();
    println!("{width:>4} columns: {same} of {} have PyTorch's bits", norms.len());
    if same == norms.len() { Ok(()) } else { Err("some norms are not PyTorch's".into()) }
}

fn tensor(name: &str) -> Result<Vec<f32>, Box<dyn Error>> {
    let tensor = SafeTensors::deserialize(WEIGHTS)?.tensor(name)?;
    Ok(tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
}
