//! Tells a row of names from a row of data, and finds the columns that the user asks for.

use super::rows::Row;
use crate::read::layout::Layout;
use crate::read::number::is_number;
use crate::read::quoted;

/// What people write where they have no number.
const MISSING: [&str; 6] = ["na", "n/a", "null", "none", "nil", "missing"];
/// What programs write there, perhaps among signs and brackets, as in `<NA>` and `-nan(ind)`.
const MARKERS: [&str; 3] = ["NA", "NaT", "nan"];

#[derive(Clone, Copy)]
pub struct Header<'a> {
    pub row: Row<'a>,
    /// Whether its spaces are inside one name, as in `Length in mm` above one column.
    pub is_title: bool,
}

impl<'a> Header<'a> {
    /// The header, if `first` is one. A doubt about that becomes a note or an error.
    pub fn find(
        first: Row<'a>,
        second: Option<Row>,
        layout: &Layout,
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>, String> {
        let is_title = second.is_some_and(|second| {
            first.is_spaced()
                && first.len > second.len
                && (second.len == 1 || !first.cells().any(is_number))
        });
        let header = Self { row: first, is_title };
        let text = quoted(first.text.trim());
        if layout.header && first.is_below_comment() && first.cells().all(is_number) {
            notes.push(first.at(format!(
                "{text} was read as names; if those are in the comment above, leave out `--header`"
            )));
        }
        if layout.header || layout.no_header {
            return Ok(layout.header.then_some(header));
        }
        let is_asked_for = |column: &String| is_name(column) && !header.find_all(column).is_empty();
        if layout.columns.iter().any(is_asked_for) {
            return Ok(Some(header));
        }
        if header.names().all(is_name_or_empty) {
            let is_unnamed = |column: &String| {
                index(column).is_some_and(|index| header.names().nth(index) == Some(""))
            };
            if header.names().any(could_be_data) || layout.columns.iter().any(is_unnamed) {
                notes.push(first.at(format!(
                    "{text} was read as names; pass `--header` if it is, or `--no-header`"
                )));
            }
            return Ok(Some(header));
        }
        let Some(second) = second else { return Ok(None) };
        if first.cells().zip(second.cells()).any(|(top, below)| is_name(top) && is_number(below)) {
            return Err(first.at(format!(
                "{text} could be names or data; pass `--header` or `--no-header`, or begin a \
                 title with `# `"
            )));
        }
        if first.cells().any(is_name) || counts_columns(first, second) {
            notes.push(first.at(format!(
                "{text} was read as data; pass `--no-header` if it is, or `--header`"
            )));
        }
        Ok(None)
    }

    fn title(self) -> &'a str {
        self.row.text.trim()
    }

    pub fn names(self) -> impl Iterator<Item = &'a str> {
        let cells = self.row.cells().take_while(move |_| !self.is_title);
        self.is_title.then(|| self.title()).into_iter().chain(cells)
    }

    /// The indices of the columns called `column`: in its own letter case, or else in any.
    pub fn find_all(self, column: &str) -> Vec<usize> {
        let matching = |spell: fn(&str) -> String| -> Vec<_> {
            let names = self.names().map(|name| spell(&name.replace("\"\"", "\"")));
            let column = spell(column);
            names.enumerate().filter(|(_, name)| *name == column).map(|(at, _)| at).collect()
        };
        let exact = matching(str::to_owned);
        if exact.is_empty() { matching(str::to_lowercase) } else { exact }
    }
}

/// The index of the column that the user calls `column`.
pub fn position(
    column: &str,
    header: Option<Header>,
    notes: &mut Vec<String>,
) -> Result<usize, String> {
    let name = quoted(column);
    let Some(header) = header else {
        return index(column).ok_or_else(|| {
            format!(
                "has no column {name}, as it has no header outside a comment; give a number from 1"
            )
        });
    };
    match header.find_all(column)[..] {
        [] => index(column).ok_or_else(|| {
            header.row.at(format!(
                "the header {} has no column {name}; give one of its names or a number from 1, or \
                 begin the lines above the real header with `# `",
                quoted(header.title())
            ))
        }),
        [at] => {
            if index(column).is_some_and(|index| index != at && index < header.row.len) {
                notes.push(header.row.at(format!("{name} is the name of column {}", at + 1)));
            }
            Ok(at)
        }
        [one, other, ..] => Err(header.row.at(format!(
            "two columns are called {name}; pass `--column {}` or `--column {}`",
            one + 1,
            other + 1
        ))),
    }
}

fn index(column: &str) -> Option<usize> {
    column.parse::<usize>().ok()?.checked_sub(1)
}

pub fn holds_names(row: Row) -> bool {
    row.cells().all(is_name_or_empty)
}

fn is_name_or_empty(cell: &str) -> bool {
    cell.is_empty() || is_name(cell)
}

/// A cell that only begins like a number, or is a spreadsheet's error, is a broken number.
pub fn is_name(cell: &str) -> bool {
    let word = cell.split_whitespace().next().unwrap_or(cell);
    let is_word = cell.starts_with(char::is_alphabetic)
        || cell.contains(char::is_alphabetic)
            && !cell.contains(char::is_numeric)
            && !cell.starts_with('#');
    let is_missing = MISSING.iter().any(|missing| word.eq_ignore_ascii_case(missing));
    word == "#" || is_word && !is_missing && !is_number(word)
}

/// Whether a name may mark a gap, or ends in a number of its own, as `about 12`, `O.5` and
/// `tensor(1.5)` do and `x1` does not.
fn could_be_data(name: &str) -> bool {
    let word = name.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty());
    let name = name.trim_end_matches([')', ']', '.']);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_argument = stem.trim_end_matches('[').ends_with('(') && !stem.ends_with(" (");
    word.is_some_and(|word| MARKERS.contains(&word))
        || stem.len() < name.len() && (stem.ends_with([' ', '.', ',', '$']) || is_argument)
}

/// Whether `first` counts up as the names that pandas gives to columns do, or as years do.
fn counts_columns(first: Row, second: Row) -> bool {
    let mut numbers = first.cells().filter(|cell| !cell.is_empty()).map(str::parse::<u32>);
    let Some(Ok(start)) = numbers.next() else { return false };
    let counts = numbers.zip(u64::from(start) + 1..).all(|(n, next)| n.map(u64::from) == Ok(next));
    let has_fractions = || second.cells().any(|cell| cell.contains(['.', ',']));
    counts
        && match first.filled {
            1 => start == 0 && has_fractions(),
            _ => start == 0 || (1900..2100).contains(&start) || has_fractions(),
        }
}
