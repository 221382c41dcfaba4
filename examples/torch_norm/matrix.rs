//! An `f32` matrix, and the one that is built in.

use std::collections::HashMap;

/// Every 128th row of the embedding table of sentence-transformers/all-MiniLM-L6-v2 (by the Sentence
/// Transformers team, Apache-2.0), with the norms that PyTorch 2.11 gave for them.
/// `scripts/record.py excerpt` writes the file.
pub const EXCERPT: &[u8] = include_bytes!("minilm.safetensors");

pub struct Matrix {
    pub name: String,
    /// Row after row.
    pub values: Vec<f32>,
    pub width: usize,
    /// For each number of leading columns, the norms that scripts/record.py saved beside them.
    pub torch_norms: HashMap<usize, Vec<f32>>,
}

impl Matrix {
    /// The tensors of [`EXCERPT`] end the file, in the order of their names. Knowing that, the
    /// package `demo` needs no parser.
    pub fn excerpt() -> Self {
        let (height, width) = (239, 384);
        let mut values = floats(&EXCERPT[EXCERPT.len() - 4 * height * (width + 3)..]);
        let norms = values.split_off(height * width);
        let torch_norms =
            [100, 13, 384].into_iter().zip(norms.chunks(height).map(Vec::from)).collect();
        Self { name: "all-MiniLM-L6-v2's embeddings".to_owned(), values, width, torch_norms }
    }
}

pub fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&x| f32::from_le_bytes(x)).collect()
}
