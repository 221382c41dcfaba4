//! NumPy's .npy files.

use std::io::Read;

use half::f16;
use npyz::{DType, Deserialize, Endianness, NpyFile, Order, TypeChar};
use reduce_cli::Float;

use super::number::narrow;
use super::{MAX_VALUES, Table};

/// NumPy's own reader stops at the same size.
const MAX_HEADER_BYTES: usize = 10_000;

const FORTRAN_ORDER: &str = "is in Fortran order and was read row by row, but `np.load(f).sum()` \
    adds it column by column; these are the bits for `np.ascontiguousarray` of it";
const BIG_ENDIAN: &str = "is big-endian, so `np.load(f).sum()` adds it in buffers of 8192 values; \
    these are the bits for the array in native byte order";

pub fn read(bytes: &[u8], float: Option<Float>) -> Result<Table, String> {
    check_header(bytes)?;
    let mut rest = bytes;
    let file = NpyFile::new(&mut rest).map_err(|error| {
        format!("has a broken .npy header: {}", error.to_string().lines().next().unwrap_or(""))
    })?;
    let (shape, order) = (file.shape().to_vec(), file.order());
    if file.len() > MAX_VALUES as u64 {
        return Err(format!("has {} values, past the limit of {MAX_VALUES}", file.len()));
    }
    let (size, is_big_endian) = match file.dtype() {
        DType::Plain(dtype) if dtype.type_char() == TypeChar::Float => {
            (dtype.size_field(), dtype.endianness() == Endianness::Big)
        }
        _ => (0, false),
    };
    let (stored, mut values) = match size {
        2 => (Float::F16, values::<f16>(file)?),
        4 => (Float::F32, values::<f32>(file)?),
        8 => (Float::F64, values::<f64>(file)?),
        _ => {
            return Err(format!(
                "holds {}, not float16, float32 or float64; convert it with `astype` first",
                file.dtype().descr()
            ));
        }
    };
    let is_transposed =
        order == Order::Fortran && shape.iter().filter(|&&extent| extent > 1).count() > 1;
    if is_transposed {
        values = (0..values.len()).map(|index| values[fortran_index(index, &shape)]).collect();
    }
    let float = float.unwrap_or(stored);
    let values = values.into_iter().map(|value| narrow(value, float)).collect::<Result<_, _>>()?;
    let columns = if let [_, .., last] = shape[..] { last as usize } else { 1 };
    let numpy_order =
        is_transposed.then_some(FORTRAN_ORDER).or(is_big_endian.then_some(BIG_ENDIAN));
    let more = "goes on after its array, as after a second `np.save`; only the first was read";
    let notes = Vec::from_iter((!rest.is_empty()).then(|| more.to_owned()));
    Ok(Table { float, values, columns, notes, numpy_order })
}

/// Refuses what `npyz` would panic on or take too long over: it parses brackets by backtracking,
/// and multiplies the dimensions unchecked.
fn check_header(bytes: &[u8]) -> Result<(), String> {
    let (len, rest) = match *bytes.get(6..).unwrap_or(&[]) {
        [1, _, a, b, ref rest @ ..] => (u16::from_le_bytes([a, b]).into(), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]) as usize, rest),
        _ => (usize::MAX, bytes),
    };
    let header = rest.get(..len).filter(|_| len <= MAX_HEADER_BYTES);
    let header = header.ok_or("has a .npy header that is cut short or too long")?;
    if header.iter().filter(|byte| b"([{".contains(byte)).count() > 4 {
        return Err("holds records, not floats; save one field of them".into());
    }
    let text = String::from_utf8_lossy(header);
    if text.contains("'|O'") {
        return Err("holds Python objects, not floats; convert it with `astype` first".into());
    }
    let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse::<f64>().ok());
    if numbers.map(|number| number.max(1.0)).product::<f64>() > 1e18 {
        return Err(format!("has a shape past the limit of {MAX_VALUES} values"));
    }
    Ok(())
}

fn values<T: Deserialize + Into<f64>>(file: NpyFile<impl Read>) -> Result<Vec<f64>, String> {
    let len = file.len();
    let values = file.data::<T>().map_err(|error| error.to_string())?;
    let values: Result<_, _> = values.map(|value| value.map(T::into)).collect();
    values.map_err(|_| format!("ends before the {len} values that its header announces"))
}

/// Where a column-major array keeps the element that comes at `index` in row-major order.
fn fortran_index(mut index: usize, shape: &[u64]) -> usize {
    let mut place = 0;
    for &extent in shape.iter().rev() {
        let extent = extent as usize;
        place = place * extent + index % extent;
        index /= extent;
    }
    place
}
