//! Finds what stands between the cells of a text.

use super::header::holds_names;
use super::rows::{Row, Sheet, declared_separator};
use crate::read::layout::{Comma, Layout, Separator};
use crate::read::number::is_number;
use crate::read::quoted;

/// How many rows decide. A later one that disagrees is an error, as its width differs.
const SAMPLE: usize = 100;

/// How well a separator suits the sample. The fields compare in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    rows_split: usize,
    splits_first: bool,
    is_rectangle: bool,
    is_numeric: bool,
}

pub fn find(text: &str, layout: &Layout, notes: &mut Vec<String>) -> Result<Separator, String> {
    if let Some(separator) = layout.separator.or_else(|| declared_separator(text)) {
        return Ok(separator);
    }
    let sheet = |separator| Sheet::new(text, separator, layout.hash);
    let candidate = |separator: Separator| {
        text.contains(separator.mark()).then_some(())?;
        Some((fit(&sheet(separator), separator, layout)?, separator))
    };
    let mut candidates =
        Vec::from_iter([Separator::Semicolon, Separator::Tab].into_iter().filter_map(candidate));
    // Numbers with commas in them can stand between commas only if they are quoted.
    if matches!(layout.comma, None | Some(Comma::Separator))
        || candidates.is_empty() && text.contains('"') && quotes_a_comma(&sheet(Separator::Comma))
    {
        candidates.extend(candidate(Separator::Comma));
    }
    candidates.sort_by_key(|&(fit, _)| fit);
    match candidates[..] {
        [] => Ok(Separator::Space),
        [.., (fit, one), (best, other)] if fit == best => {
            let cause = format!("splits in two ways; pass {} or {}", one.option(), other.option());
            let sheet = sheet(other);
            let first = sheet.rows().next().expect("a separator fits only if there is a row")?;
            Err(first.at(format!("{} {cause}", quoted(first.text))))
        }
        [.., (_, Separator::Comma)] if layout.comma.is_none() => {
            notes.extend(check_commas(&sheet(Separator::Comma), layout)?);
            Ok(Separator::Comma)
        }
        [.., (_, separator)] => Ok(separator),
    }
}

fn fit(sheet: &Sheet, separator: Separator, layout: &Layout) -> Option<Fit> {
    let rows: Vec<_> = sheet.rows().take(SAMPLE).flatten().collect();
    let (first, rest) = rows.split_first()?;
    // A name may have any mark in it, so the rows below the first count for more.
    let data = if rest.is_empty() { &rows } else { rest };
    let rows_split = data.iter().filter(|row| row.len > 1).count();
    // Tabs that only indent are spaces, unless that would move a column that is asked for.
    let is_padding = separator == Separator::Tab
        && layout.columns.is_empty()
        && rows.iter().all(|row| row.cells().filter(|cell| !cell.is_empty()).nth(1).is_none());
    let is_numeric = |row: &Row| row.cells().take(row.filled.min(SAMPLE)).all(is_number);
    (rows_split > 0 && !is_padding).then(|| Fit {
        rows_split,
        splits_first: first.len > 1,
        is_rectangle: rest.iter().all(|row| row.len == first.len),
        is_numeric: data.iter().all(is_numeric),
    })
}

fn quotes_a_comma(sheet: &Sheet) -> bool {
    sheet.rows().flatten().flat_map(Row::cells).any(|cell| cell.contains(',') && is_number(cell))
}

/// Stops if each comma could as well be inside a number, or gives a note if that is less likely.
fn check_commas(sheet: &Sheet, layout: &Layout) -> Result<Option<String>, String> {
    let mut rows = sheet.rows().flatten().peekable();
    let header = rows.next_if(|&row| layout.header || !layout.no_header && holds_names(row));
    // One name may have a comma too, as in `Weight, kg`.
    let header = header.filter(|header| header.len > 1);
    if header.is_some_and(|header| !header.text.contains(", ")) {
        return Ok(None);
    }
    let (mut example, mut is_unlikely) = (None, header.is_some());
    for row in rows {
        let data = row.text.split('#').next().unwrap_or(row.text);
        for word in data.split_ascii_whitespace() {
            // The bound spares a copy of a file that is one long word.
            let is_plain = word.len() < 1000 && is_number(word);
            if !is_plain && !has_points_between_thousands(word) {
                return Ok(None);
            }
            is_unlikely |= !is_plain;
        }
        example = example.or((row.len > 1).then_some(row));
    }
    let Some(row) = example else { return Ok(None) };
    let message = row.at(format!(
        "{} {}; pass `--comma separator`, `--comma decimal` or `--comma thousands`",
        quoted(row.text.trim()),
        if is_unlikely { "was read as several numbers" } else { "could be one number or more" }
    ));
    if is_unlikely { Ok(Some(message)) } else { Err(message) }
}

/// Whether `word` is such as `1.234,56`.
fn has_points_between_thousands(word: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let Some((whole, fraction)) = word.trim_start_matches('-').split_once(',') else {
        return false;
    };
    let mut groups = whole.split('.');
    let is_first = |group: &str| is_digits(group) && group.len() <= 3 && !group.starts_with('0');
    groups.next().is_some_and(is_first)
        && groups.all(|group| is_digits(group) && group.len() == 3)
        && is_digits(fraction)
}
