//! Numbers from files and from the command line.

mod layout;
mod npy;
mod number;
mod text;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use reduce_cli::Float;

pub use self::layout::Layout;

/// The path that stands for standard input.
pub const STDIN: &str = "-";

const MAX_BYTES: u64 = 256 << 20;
const MAX_VALUES: usize = 1 << 26;

/// The numbers of a file, row by row.
pub struct Table {
    pub float: Float,
    pub values: Vec<f64>,
    pub columns: usize,
    /// What the user should know about how it was read.
    pub notes: Vec<String>,
    /// Why NumPy would add the array in this file in another order, if it may.
    pub numpy_order: Option<&'static str>,
}

/// Reads a .npy or text file, whichever its content is, and rounds it to `float` if one is given.
pub fn file(path: &Path, float: Option<Float>, layout: &Layout) -> Result<Table, String> {
    let table = bytes(path).and_then(|bytes| match &*bytes {
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] if !layout.columns.is_empty() => {
            Err("is no text file, so it takes no `--column`".into())
        }
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => npy::read(&bytes, float),
        [b'P', b'K', 3, 4, ..] => {
            Err("is an archive, such as .npz or .xlsx; save one array as .npy or as text".into())
        }
        _ => text::read(&bytes, float.unwrap_or(Float::F32), layout),
    });
    table.map_err(|cause| about(path, &cause))
}

/// `message`, with the file that it is about.
pub fn about(path: &Path, message: &str) -> String {
    let name = if path == Path::new(STDIN) { Path::new("standard input") } else { path };
    format!("{}: {message}", name.display())
}

fn bytes(path: &Path) -> Result<Vec<u8>, String> {
    let too_large = || format!("is larger than the limit of {} MiB", MAX_BYTES >> 20);
    let source: Box<dyn Read> = if path == Path::new(STDIN) {
        Box::new(io::stdin())
    } else {
        let file = File::open(path).map_err(|error| error.to_string())?;
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
            return Err(too_large());
        }
        Box::new(file)
    };
    // A pipe has no size to ask for.
    let mut bytes = Vec::new();
    source.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Reads the value of an option: numbers between commas or spaces.
pub fn list(option: &str, list: Option<&str>, float: Float) -> Result<Option<Vec<f64>>, String> {
    let Some(list) = list else { return Ok(None) };
    let fields =
        list.split(|c: char| c == ',' || c.is_whitespace()).filter(|field| !field.is_empty());
    let values: Result<_, _> = fields.map(|field| number::parse(field, float, None)).collect();
    values.map(Some).map_err(|cause| format!("{option}: {cause}"))
}

/// The start of `text`, for a message.
fn quoted(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    let more = if start.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", start.replace(char::is_control, " "))
}
