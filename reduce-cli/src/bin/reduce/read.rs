//! Numbers from files and from the command line.

mod npy;
mod text;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use reduce_cli::Float;

pub use self::text::Layout;

const MAX_BYTES: u64 = 256 << 20;
const MAX_VALUES: usize = 1 << 26;

/// The numbers of a file, row by row.
pub struct Table {
    pub float: Float,
    pub values: Vec<f64>,
    pub columns: usize,
}

/// Reads a .npy or text file, whichever its content is, and rounds it to `float` if one is given.
pub fn file(path: &Path, float: Option<Float>, layout: &Layout) -> Result<Table, String> {
    let table = bytes(path).and_then(|bytes| match &*bytes {
        [0x93, ..] if !layout.columns.is_empty() => {
            Err("is no text file, so it takes no `--column`".into())
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::read(&bytes, float),
        [b'P', b'K', 3, 4, ..] => {
            Err("is an archive, such as .npz or .xlsx; save one array as .npy or as text".into())
        }
        _ => text::read(&bytes, float.unwrap_or(Float::F32), layout),
    });
    table.map_err(|cause| format!("{}: {cause}", path.display()))
}

fn bytes(path: &Path) -> Result<Vec<u8>, String> {
    let too_large = || format!("is larger than the limit of {} MiB", MAX_BYTES >> 20);
    let file = File::open(path).map_err(|error| error.to_string())?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
        return Err(too_large());
    }
    // A pipe has no size to ask for.
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Reads the value of an option: numbers between commas or spaces.
pub fn list(option: &str, list: Option<&str>, float: Float) -> Result<Option<Vec<f64>>, String> {
    let Some(list) = list else { return Ok(None) };
    let fields =
        list.split(|c: char| c == ',' || c.is_whitespace()).filter(|field| !field.is_empty());
    let values: Result<_, _> = fields.map(|field| text::number(field, float)).collect();
    values.map(Some).map_err(|cause| format!("{option}: {cause}"))
}

/// `value` in the type `float`, unless it is too large for that.
fn narrow(value: f64, float: Float) -> Result<f64, String> {
    let rounded = float.round(value);
    if rounded.is_infinite() && value.is_finite() {
        return Err(format!("{value:e} is too large for {float}; pass `--type f64`"));
    }
    Ok(rounded)
}
