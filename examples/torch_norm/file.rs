//! Reads a matrix from a .npy or .safetensors file.

use std::collections::HashMap;

use npyz::{NpyFile, Order};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::matrix::{Matrix, floats};

/// An error completes a sentence that starts with the file's name.
pub fn read(name: &str, bytes: &[u8], tensor: Option<&str>) -> Result<Matrix, String> {
    match (bytes.starts_with(b"\x93NUMPY"), tensor) {
        (true, None) => from_npy(name, bytes),
        (true, Some(tensor)) => Err(format!("is a .npy file, so it has no tensor `{tensor}`")),
        (false, _) => from_safetensors(name, bytes, tensor),
    }
}

fn matrix(name: String, values: Vec<f32>, [height, width]: [usize; 2]) -> Result<Matrix, String> {
    if values.is_empty() || height.checked_mul(width) != Some(values.len()) {
        return Err(format!("has no values to reduce: its shape is {height} x {width}"));
    }
    Ok(Matrix { name, values, width, torch_norms: HashMap::new() })
}

fn from_npy(name: &str, bytes: &[u8]) -> Result<Matrix, String> {
    check_npy_header(bytes)?;
    let file = NpyFile::new(bytes).map_err(|_| "has no .npy header that describes numbers")?;
    let dimensions: Vec<_> = file.shape().iter().map(|&len| len as usize).collect();
    let ([height, width], order, dtype) = (shape(&dimensions)?, file.order(), file.dtype());
    let values = file.data::<f32>().map_err(|_| not_f32(&dtype.descr()))?;
    let values: Result<Vec<_>, _> = values.collect();
    let values = values.map_err(|_| format!("ends before its {height} x {width} values"))?;
    let transposed = |at| values[at % width * height + at / width];
    let values = match order {
        Order::C => values,
        Order::Fortran => (0..values.len()).map(transposed).collect(),
    };
    matrix(name.to_owned(), values, [height, width])
}

fn from_safetensors(name: &str, bytes: &[u8], tensor: Option<&str>) -> Result<Matrix, String> {
    let file = SafeTensors::deserialize(bytes)
        .map_err(|error| format!("is neither a .npy nor a whole .safetensors file: {error}"))?;
    let mut matrices = file.tensors();
    matrices.retain(|(_, tensor)| tensor.shape().len() == 2);
    matrices.sort_by_key(|(key, tensor)| (tensor.data().len(), key.clone()));
    let (largest, _) = matrices.last().ok_or("holds no matrix")?;
    let key = tensor.unwrap_or(largest);
    let tensor = file
        .tensor(key)
        .map_err(|_| format!("has no tensor `{key}`; its largest matrix is `{largest}`"))?;

    let name = format!("`{key}` in {name}");
    let mut matrix = matrix(name, tensor_floats(&tensor)?, shape(tensor.shape())?)?;
    for (other, norms) in file.iter().filter(|_| key == "embeddings") {
        if let Some(Ok(width)) = other.strip_prefix("norms_").map(str::parse) {
            matrix.torch_norms.insert(width, tensor_floats(&norms)?);
        }
    }
    Ok(matrix)
}

/// Refuses what would make `npyz` panic or hang: it allocates the length that a header states,
/// backtracks over nested brackets, and multiplies the dimensions unchecked.
fn check_npy_header(bytes: &[u8]) -> Result<(), &'static str> {
    let (len, rest) = match *bytes.get(6..).unwrap_or_default() {
        [1, _, a, b, ref rest @ ..] => (u16::from_le_bytes([a, b]).into(), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        _ => return Err("ends inside its .npy header"),
    };
    if len > 10_000 {
        return Err("has a .npy header past NumPy's limit of 10000 bytes");
    }
    let header = String::from_utf8_lossy(rest.get(..len).ok_or("ends inside its .npy header")?);
    if header.matches(['(', '[', '{']).count() > 4 {
        return Err("has a .npy header that is nested too deeply for a matrix of numbers");
    }
    let numbers = header.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse::<f64>().ok());
    if numbers.map(|number| number.max(1.0)).product::<f64>() > 1e18 {
        return Err("has a shape with more values than any file can hold");
    }
    Ok(())
}

fn shape(dimensions: &[usize]) -> Result<[usize; 2], String> {
    dimensions.try_into().map_err(|_| format!("has the shape {dimensions:?}, which is no matrix"))
}

fn tensor_floats(tensor: &TensorView<'_>) -> Result<Vec<f32>, String> {
    match tensor.dtype() {
        Dtype::F32 => Ok(floats(tensor.data())),
        other => Err(not_f32(&other.to_string())),
    }
}

fn not_f32(dtype: &str) -> String {
    format!("holds {dtype}, and these contracts are PyTorch's for float32; convert it first")
}

#[cfg(test)]
mod tests {
    use super::read;
    use crate::matrix::{EXCERPT, Matrix};

    fn npy(descr: &str, fortran: &str, shape: &str, data: &[[u8; 4]]) -> Vec<u8> {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}}}\n");
        let len = (header.len() as u16).to_le_bytes();
        [b"\x93NUMPY\x01\x00", &len[..], header.as_bytes(), data.as_flattened()].concat()
    }

    #[test]
    fn the_built_in_matrix_is_that_of_its_file() {
        let (built_in, file) = (Matrix::excerpt(), read("x", EXCERPT, None).unwrap());
        assert_eq!((built_in.values, built_in.width), (file.values, file.width));
        assert_eq!(built_in.torch_norms, file.torch_norms);
    }

    #[test]
    fn either_order_and_byte_order_give_the_same_rows() {
        let (rows, columns) = ([1f32, 2.0, 3.0, 4.0, 5.0, 6.0], [1f32, 4.0, 2.0, 5.0, 3.0, 6.0]);
        for file in [
            npy("<f4", "False", "(2, 3)", &rows.map(f32::to_le_bytes)),
            npy(">f4", "True", "(2, 3)", &columns.map(f32::to_be_bytes)),
        ] {
            let matrix = read("x", &file, None).unwrap();
            assert_eq!((matrix.values, matrix.width), (rows.to_vec(), 3));
        }
    }

    #[test]
    fn a_file_that_cannot_be_used_gets_the_reason() {
        let data = [[0; 4]; 4];
        for (file, tensor, reason) in [
            (&npy("<f8", "False", "(1, 2)", &data)[..], None, "holds '<f8'"),
            (&npy("<f4", "False", "(4,)", &data), None, "the shape [4], which is no matrix"),
            (&npy("<f4", "False", "(2, 3)", &data), None, "ends before its 2 x 3 values"),
            (&npy("<f4", "False", "(9999999, 9999999)", &data), None, "ends before its"),
            (&npy("<f4", "False", "(3, 0)", &[]), None, "has no values"),
            (&npy("<f4", "False", "(2, 2)", &data)[..20], None, "ends inside its .npy header"),
            (&npy("<f4", "Maybe", "(2, 2)", &data), None, "has no .npy header"),
            (&npy("<f4", "False", "(4294967296, 4294967296)", &data), None, "more values than"),
            (&npy("<f4", "False", &"(".repeat(5000), &data), None, "nested too deeply"),
            (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", None, "limit of 10000 bytes"),
            (b"1,2\n3,4\n", None, "is neither a .npy nor a whole .safetensors file"),
            (&EXCERPT[..1000], None, "is neither a .npy nor a whole .safetensors file"),
            (EXCERPT, Some("weights"), "no tensor `weights`; its largest matrix is `embeddings`"),
        ] {
            let error = read("x", file, tensor).err().expect(reason);
            assert!(error.contains(reason), "{error}");
        }
    }
}
