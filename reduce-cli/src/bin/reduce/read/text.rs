//! Text files of numbers: a list or a table, with a header line or without.

use reduce_cli::Float;

use super::{MAX_VALUES, Table, narrow};

/// What a comma in a text file means.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Comma {
    /// 1,5 is two numbers
    Separator,
    /// 1,5 is one and a half
    Decimal,
}

/// How to read a text file.
#[derive(clap::Args)]
pub struct Layout {
    /// Read only this column of a text file, by its name or its number from 1. It may be repeated
    #[arg(long = "column", value_name = "COLUMN")]
    pub columns: Vec<String>,
    /// What a comma means, where a text file leaves that open
    #[arg(long)]
    comma: Option<Comma>,
}

/// A line that is neither blank nor a comment, with its number.
type Line<'a> = (usize, &'a str);

pub fn read(bytes: &[u8], float: Float, layout: &Layout) -> Result<Table, String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(
            "is neither a .npy file nor text in UTF-8, or in UTF-16 with a byte-order mark".into(),
        );
    }
    let text = text.replace("\r\n", "\n");
    let mut lines = lines(&text).peekable();
    let header = lines.next_if(|(_, line)| is_header(line));
    let separator = separator(header, lines.clone(), layout.comma)?;
    let names: Vec<_> = header.iter().flat_map(|(_, line)| fields(line, separator)).collect();
    if let Some((at, _)) = header.filter(|_| names.contains(&"") && layout.columns.is_empty()) {
        return Err(format!(
            "line {at}: a column has no name, like an index; choose with `--column`"
        ));
    }
    let chosen = layout.columns.iter().map(|column| position(column, &names));
    let chosen = chosen.collect::<Result<Vec<_>, _>>()?;

    let (mut values, mut first_row) = (Vec::new(), None);
    for (at, line) in lines {
        let count = fields(line, separator).count();
        let (first, width) = *first_row.get_or_insert((at, count));
        if values.len() + count > MAX_VALUES {
            return Err(format!("line {at}: is past the limit of {MAX_VALUES} values"));
        }
        let mut row: Vec<_> = fields(line, separator).collect();
        if !chosen.is_empty() {
            let cells: Option<_> = chosen.iter().map(|&column| row.get(column).copied()).collect();
            row =
                cells.ok_or_else(|| format!("line {at}: lacks a column that `--column` names"))?;
        }
        for field in row {
            values.push(cell(field, float, layout.comma).map_err(|cause| {
                let fix = match field.starts_with(char::is_alphabetic) && at == first {
                    true if is_header(line) => "; begin all header lines but one with `#`",
                    true if count > 1 => "; choose the numbers with `--column`",
                    _ => "",
                };
                format!("line {at}: {cause}{fix}")
            })?);
        }
        if count != width {
            return Err(format!(
                "line {at}: the number of columns is {count}, but {width} on line {first}; give each \
                 line as many, with no mark between thousands"
            ));
        }
    }
    match (first_row, header) {
        (Some((_, columns)), _) if chosen.is_empty() => Ok(Table { float, values, columns }),
        (Some(_), _) => Ok(Table { float, values, columns: chosen.len() }),
        (None, Some((at, line))) => {
            Err(format!("line {at}: {} has no numbers below it", quoted(line)))
        }
        (None, None) => Err("has no numbers".into()),
    }
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    let lines = text.split(['\n', '\r']).map(without_comment);
    let is_blank = |line: &str| line.chars().all(|c| c.is_whitespace() || ",;\"".contains(c));
    (1..).zip(lines).filter(move |(_, line)| !is_blank(line))
}

/// A spreadsheet's `#N/A` or `#DIV/0!` is a broken number, not a comment.
fn without_comment(line: &str) -> &str {
    let Some((data, comment)) = line.split_once('#') else { return line };
    let word = comment.split([',', ';', '\t', ' ', '"']).next().unwrap_or(comment);
    if word == "N/A" || word.ends_with(['!', '?']) { line } else { data }
}

/// The index of the column that the user calls `column`.
fn position(column: &str, names: &[&str]) -> Result<usize, String> {
    let by_number = || column.parse::<usize>().ok()?.checked_sub(1);
    names.iter().position(|name| *name == column).or_else(by_number).ok_or_else(|| {
        format!("has no column {}; give a name from the header, or a number from 1", quoted(column))
    })
}

/// Whether a first line holds names. One that only begins like a number is a broken number.
fn is_header(line: &str) -> bool {
    let is_name = |field: &str| {
        let field = field.trim_matches(|c: char| c.is_whitespace() || c == '"');
        let word = field.split_whitespace().next().unwrap_or(field);
        let is_missing = ["na", "n/a", "null", "none"].contains(&&*word.to_lowercase());
        field.starts_with(char::is_alphabetic) && word.parse::<f64>().is_err() && !is_missing
    };
    line.split([',', ';', '\t']).filter(|field| !matches!(field.trim(), "" | "\"\"")).all(is_name)
}

/// The character between fields, or `None` for any white space.
fn separator<'a>(
    header: Option<Line>,
    mut lines: impl Iterator<Item = Line<'a>> + Clone,
    comma: Option<Comma>,
) -> Result<Option<char>, String> {
    let has = |mark| lines.clone().any(|(_, line)| line.trim().contains(mark));
    if let Some(mark) =
        [';', '\t'].into_iter().find(|&mark| has(mark) && (mark == ';' || !has(',')))
    {
        return Ok(Some(mark));
    }
    if comma == Some(Comma::Decimal) || !has(',') {
        return Ok(None);
    }
    let names_columns = header.is_some_and(|(_, header)| header.contains(','));
    let is_open =
        comma.is_none() && !names_columns && lines.clone().all(|(_, line)| is_one_number(line));
    match lines.find(|(_, line)| line.contains(',')) {
        Some((at, line)) if is_open => Err(format!(
            "line {at}: {} could be one number or more; pass `--comma separator` or `--comma decimal`, \
             or remove the commas between thousands",
            quoted(line.trim())
        )),
        _ => Ok(Some(',')),
    }
}

/// Whether `line` reads as one number with a decimal comma, or with commas between thousands.
fn is_one_number(line: &str) -> bool {
    let line = line.trim().trim_matches('"');
    let is_number = |text: String| text.parse::<f64>().is_ok();
    let mut groups = line.split('.').next().unwrap_or(line).split(',').skip(1);
    let fraction_is_whole =
        line.split_once('.').is_none_or(|(_, fraction)| !fraction.contains(','));
    let has_thousands = fraction_is_whole && groups.all(|group| group.len() == 3);
    let has_decimal_comma = !line.ends_with(',') && is_number(line.replace(',', "."));
    has_decimal_comma || has_thousands && is_number(line.replace(',', ""))
}

fn fields(line: &str, separator: Option<char>) -> Box<dyn Iterator<Item = &str> + '_> {
    fn unquoted(field: &str) -> &str {
        let field = field.trim();
        field.strip_prefix('"').and_then(|field| field.strip_suffix('"')).map_or(field, str::trim)
    }
    match separator {
        // A mark may end a line, but two in a row leave a number out.
        Some(mark) => Box::new(line.trim_end_matches(' ').split_terminator(mark).map(unquoted)),
        None => Box::new(line.split_whitespace().map(unquoted)),
    }
}

fn cell(field: &str, float: Float, comma: Option<Comma>) -> Result<f64, String> {
    match comma {
        Some(Comma::Decimal) if field.contains('.') => {
            Err(format!("{} has a point, but the decimal mark is a comma", quoted(field)))
        }
        Some(Comma::Decimal) => number(&field.replace(',', "."), float),
        _ => number(field, float),
    }
}

/// The value of `float` that is nearest to the decimal `field`.
pub fn number(field: &str, float: Float) -> Result<f64, String> {
    let text = field.replace('\u{2212}', "-");
    let value: f64 = text.parse().map_err(|_| match field {
        "" => "a number is missing between two separators".to_owned(),
        _ if field.matches('"').count() == 1 => {
            format!(
                "{} is part of a quoted number with a comma in it; remove the comma",
                quoted(field)
            )
        }
        _ if field.contains(',') => {
            format!("{} is not a number; for a decimal comma pass `--comma decimal`", quoted(field))
        }
        _ => format!("{} is not a number", quoted(field)),
    })?;
    if value.is_infinite() && text.contains(|c: char| c.is_ascii_digit()) {
        return Err(format!("{} is too large for any float type", quoted(field)));
    }
    match text.parse::<f32>() {
        // Going through f64 would round twice.
        Ok(single) if float == Float::F32 && single.is_finite() => Ok(single.into()),
        _ => narrow(value, float),
    }
}

fn quoted(text: &str) -> String {
    let start: String = text.chars().take(40).collect();
    format!(
        "`{}{}`",
        start.replace(char::is_control, " "),
        if start.len() < text.len() { "..." } else { "" }
    )
}
