//! Numbers as people write them.

use std::borrow::Cow;

use reduce_cli::Float;

use super::layout::Comma;
use super::quoted;

/// The no-break and thin spaces that some locales put between thousands.
pub const GROUP_SPACES: [char; 3] = ['\u{a0}', '\u{202f}', '\u{2009}'];

/// The value of `float` that is nearest to the decimal `cell`, or for 16 bits to its `f64`.
pub fn parse(cell: &str, float: Float, comma: Option<Comma>) -> Result<f64, String> {
    let text = plain(cell, comma).ok_or_else(|| refusal(cell, comma))?;
    // Going through f64 would round twice.
    if float == Float::F32
        && let Some(single) = text.parse::<f32>().ok().filter(|single| single.is_finite())
    {
        return Ok(single.into());
    }
    let value: f64 = text.parse().map_err(|_| refusal(cell, comma))?;
    if value.is_infinite() && text.contains(|c: char| c.is_ascii_digit()) {
        return Err(format!("{} is too large for any float type", quoted(cell)));
    }
    narrow(value, float)
}

/// `value` in the type `float`, unless it is too large for that.
pub fn narrow(value: f64, float: Float) -> Result<f64, String> {
    let rounded = float.round(value);
    if rounded.is_infinite() && value.is_finite() {
        return Err(format!("{value:e} is too large for {float}; pass `--type f64`"));
    }
    Ok(rounded)
}

/// Whether `cell` is a number under some value of `--comma`.
pub fn is_number(cell: &str) -> bool {
    reads_as(cell, Comma::Thousands) || reads_as(cell, Comma::Decimal) && !cell.ends_with(',')
}

fn reads_as(cell: &str, comma: Comma) -> bool {
    plain(cell, Some(comma)).is_some_and(|text| text.parse::<f64>().is_ok())
}

/// `cell` in Rust's spelling, unless a mark is out of place.
fn plain(cell: &str, comma: Option<Comma>) -> Option<Cow<'_, str>> {
    let is_decimal = comma == Some(Comma::Decimal);
    if is_decimal && cell.contains('.') {
        return None;
    }
    if cell.is_ascii() && !cell.contains(',') {
        return Some(cell.into());
    }
    let text = cell.replace('\u{2212}', "-");
    let text = if is_decimal { text.replace(',', ".") } else { text };
    let is_mark = |c| GROUP_SPACES.contains(&c) || c == ',' && comma == Some(Comma::Thousands);
    let (whole, fraction) = text.split_at(text.find(['.', 'e', 'E']).unwrap_or(text.len()));
    let is_grouped = whole.split(is_mark).skip(1).all(|group| group.len() == 3);
    is_grouped.then(|| (whole.replace(is_mark, "") + fraction).into())
}

fn refusal(cell: &str, comma: Option<Comma>) -> String {
    let has_comma = cell.contains(',');
    let cause = match (reads_as(cell, Comma::Decimal), reads_as(cell, Comma::Thousands)) {
        _ if cell.is_empty() => return "a number is missing".to_owned(),
        (true, true) => "has two readings; pass `--comma decimal` or `--comma thousands`",
        (true, _) => "is not a number; for a decimal comma pass `--comma decimal`",
        (_, true) if has_comma => "is not a number; pass `--comma thousands`",
        _ if comma == Some(Comma::Decimal) && cell.contains('.') => {
            "has a point, but the decimal mark is a comma"
        }
        _ if is_number(&cell.replace([' ', '.', '\''], "")) && cell.contains([',', ' ', '\'']) => {
            "is not a number; remove the marks between thousands, or pass `--separator`"
        }
        _ => "is not a number",
    };
    format!("{} {cause}", quoted(cell))
}
