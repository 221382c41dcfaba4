//! The rows and cells of a text, without its comments.
//!
//! The parser is the `csv` crate's. Its reader would hold a whole row, at 8 bytes a cell, and a file
//! may be one row. So this takes a cell at a time from `csv_core`, and borrows it from the text.

use std::cell::RefCell;
use std::fmt::Display;
use std::iter;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use crate::read::layout::{Hash, Separator};
use crate::read::number::is_number;
use crate::read::quoted;

const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// A text with one way to split it.
pub struct Sheet<'a> {
    text: &'a str,
    separator: Separator,
    hash: Option<Hash>,
    parser: RefCell<Reader>,
}

/// A row with something in it.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    sheet: &'a Sheet<'a>,
    start: usize,
    pub text: &'a str,
    /// The number of cells.
    pub len: usize,
    /// The number of cells up to the last that is not empty.
    pub filled: usize,
    /// Whether a row of empty cells was skipped just above.
    pub follows_empty_cells: bool,
}

struct Cell<'a> {
    text: &'a str,
    /// Where the next cell starts, or the line ends.
    end: usize,
    is_last: bool,
}

impl<'a> Sheet<'a> {
    pub fn new(text: &'a str, separator: Separator, hash: Option<Hash>) -> Self {
        let parser = ReaderBuilder::new().delimiter(separator.mark() as u8).build();
        Self { text, separator, hash, parser: RefCell::new(parser) }
    }

    /// The rows, up to the first error.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row<'_>, String>> {
        let start = declared_separator(self.text).map_or(0, |_| first_line(self.text).len());
        let first = self.row(start, true).transpose();
        iter::successors(first, |row| {
            let row = row.as_ref().ok()?;
            self.row(self.next_line(row.start + row.text.len()), false).transpose()
        })
    }

    fn row(&self, mut start: usize, is_first: bool) -> Result<Option<Row<'_>>, String> {
        let (mut after_blank, mut after_marks) = (false, false);
        while start < self.text.len() {
            let rest = &self.text[start..];
            if self.hash.is_none() && is_prose(rest, is_first) {
                start = self.next_line(start + first_line(rest).len());
                continue;
            }
            let (mut end, mut len, mut filled) = (start, 0, 0);
            for cell in self.cells(start) {
                let cell = cell?;
                (end, len) = (cell.end, len + 1);
                filled = if cell.text.is_empty() { filled } else { len };
            }
            let text = &self.text[start..end];
            if filled > 0 {
                let len = if self.separator == Separator::Space { filled } else { len };
                // In one column, a blank line is how a spreadsheet saves an empty cell.
                let follows_empty_cells = after_marks || after_blank && len == 1 && !is_first;
                return Ok(Some(Row {
                    sheet: self,
                    start,
                    text,
                    len,
                    filled,
                    follows_empty_cells,
                }));
            }
            if text.trim().is_empty() {
                after_blank = true;
            } else if !text.contains('#') {
                after_marks = true;
            }
            start = self.next_line(end);
        }
        Ok(None)
    }

    fn next_line(&self, end: usize) -> usize {
        end + if self.text[end..].starts_with("\r\n") { 2 } else { 1 }
    }

    fn cells(&self, start: usize) -> impl Iterator<Item = Result<Cell<'a>, String>> {
        iter::successors(Some(self.cell(start, true)), |cell| {
            let cell = cell.as_ref().ok().filter(|cell| !cell.is_last)?;
            Some(self.cell(cell.end, false))
        })
    }

    fn cell(&self, after: usize, is_first: bool) -> Result<Cell<'a>, String> {
        let (mark, is_spaced) = (self.separator.mark(), self.separator == Separator::Space);
        let rest = self.text[after..].trim_start_matches(|c: char| {
            let ends_cell = LINE_ENDS.contains(&c) || c == mark && !is_spaced;
            (c.is_whitespace() || c == '\u{feff}') && !ends_cell
        });
        let start = self.text.len() - rest.len();
        if rest.is_empty() || rest.starts_with(LINE_ENDS) {
            return Ok(Cell { text: "", end: start, is_last: true });
        }
        let (len, is_last) = self.measure(rest.as_bytes());
        let (mut text, end) = (rest[..len].trim_end(), start + len + usize::from(!is_last));

        if let Some(open) = text.strip_prefix('"') {
            match open.strip_suffix('"') {
                Some(inner) if inner.split("\"\"").all(|part| !part.contains('"')) => {
                    text = inner.trim();
                }
                // A stray quote does no harm unless it has swallowed other cells.
                _ if text.contains([mark, '\n', '\r']) => {
                    let cell = quoted(first_line(text));
                    return Err(self.at(start, format!("{cell} has a quote that does not close")));
                }
                _ => {}
            }
        } else if let Some((before, _)) = text.split_once('#') {
            let (from_hash, before) = (&rest[before.len()..], before.trim_end());
            let after_hash = &from_hash[1..];
            let stands_alone = after_hash.chars().next().is_none_or(|c| " \n\r".contains(c));
            let is_comment = match self.hash {
                _ if is_spreadsheet_error(from_hash) => false,
                Some(hash) => hash == Hash::Comment,
                None if !before.is_empty() => words(before).all(is_number),
                None if stands_alone => is_first || is_spaced || start > after,
                None if !is_first && !is_spaced => false,
                None if is_first && is_rule(first_line(after_hash)) => true,
                None if !is_first && self.is_remark(start) => true,
                // A header may name its first column so.
                None if text == "#" && !words(first_line(rest)).any(is_number) => false,
                None => {
                    let cell = quoted(text);
                    let fix = "pass `--hash comment` or `--hash data`";
                    return Err(self.at(start, format!("{cell} could be a comment or data; {fix}")));
                }
            };
            if is_comment {
                let end = start + first_line(rest).len();
                return Ok(Cell { text: before, end, is_last: true });
            }
        }
        Ok(Cell { text, end, is_last })
    }

    /// Whether the `#` at `start` stands between numbers and a word, as in `1.5 #wet`.
    fn is_remark(&self, start: usize) -> bool {
        let before = self.text[..start].rsplit(LINE_ENDS).next().unwrap_or_default();
        self.text[start + 1..].starts_with(char::is_lowercase) && words(before).all(is_number)
    }

    /// The length of the cell that `input` starts with, and whether it ends its row.
    fn measure(&self, input: &[u8]) -> (usize, bool) {
        let mut parser = self.parser.borrow_mut();
        parser.reset();
        let mut len = 0;
        while len < input.len() {
            let (result, read, _) = parser.read_field(&input[len..], &mut [0; 64]);
            len += read;
            if let ReadFieldResult::Field { record_end } = result {
                return (len - 1, record_end);
            }
        }
        (len, true)
    }

    fn at(&self, offset: usize, message: impl Display) -> String {
        format!("line {}: {message}", line_number(&self.text[..offset]))
    }
}

impl<'a> Row<'a> {
    /// The cells, without their padding and outer quotes.
    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        self.sheet.cells(self.start).flatten().map(|cell| cell.text).take(self.len)
    }

    pub fn is_spaced(self) -> bool {
        self.sheet.separator == Separator::Space
    }

    /// Whether a `#` stands anywhere above it, which above the first row is a comment.
    pub fn is_below_comment(self) -> bool {
        self.sheet.text[..self.start].contains('#')
    }

    pub fn line(self) -> usize {
        line_number(&self.sheet.text[..self.start])
    }

    /// `message`, with the line that it is about.
    pub fn at(self, message: impl Display) -> String {
        self.sheet.at(self.start, message)
    }
}

/// The number of the line that goes on after `before`.
pub fn line_number(before: &str) -> usize {
    1 + before.matches(LINE_ENDS).count() - before.matches("\r\n").count()
}

/// What a first line such as Excel's `sep=;` declares.
pub fn declared_separator(text: &str) -> Option<Separator> {
    let mark = first_line(text.strip_prefix("sep=")?).parse().ok()?;
    [Separator::Comma, Separator::Semicolon, Separator::Tab].into_iter().find(|s| s.mark() == mark)
}

fn first_line(text: &str) -> &str {
    text.split(LINE_ENDS).next().unwrap_or(text)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ';', '\t', ' ', '"', '\n', '\r']).filter(|word| !word.is_empty())
}

/// Whether `text` starts with such a word as `#N/A` or `#DIV/0!`.
fn is_spreadsheet_error(text: &str) -> bool {
    words(text).next().is_some_and(|word| {
        word.eq_ignore_ascii_case("#N/A")
            || word.ends_with(['!', '?']) && !word.contains(char::is_lowercase)
    })
}

/// Whether `line` is such as `-----`.
fn is_rule(line: &str) -> bool {
    line.trim_matches(['-', '=', '*', ' ']).is_empty()
}

/// Whether `text` starts with a line such as `#measured today`, which can be no row of numbers.
fn is_prose(text: &str, is_above_table: bool) -> bool {
    let Some(line) = text.strip_prefix('#').map(first_line) else { return false };
    // Among rows, one word may be an error such as `#Fehler`, and cells may lack their numbers.
    let is_phrase = line.trim().contains(' ') && !line.contains([',', ';', '\t']);
    (is_above_table || is_phrase)
        && line.contains(char::is_lowercase)
        && !line.starts_with([',', ';', '\t'])
        && !words(line).any(is_number)
        && !is_spreadsheet_error(text)
}
