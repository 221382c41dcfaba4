//! Text files of numbers: a list or a table, with a header or without.
//!
//! No row or cell is dropped, shifted or taken for a header in silence.

mod header;
mod rows;
mod separator;

use reduce_cli::Float;

use self::header::{Header, holds_names, is_name};
use self::rows::{Row, Sheet};
use super::layout::{Layout, Separator};
use super::number::{self, GROUP_SPACES};
use super::{MAX_VALUES, Table, quoted};

/// Words that label a row as the sum of others.
const TOTALS: [&str; 7] = ["total", "totals", "subtotal", "sum", "summe", "gesamt", "totale"];

pub fn read(bytes: &[u8], float: Float, layout: &Layout) -> Result<Table, String> {
    let (mut text, ..) = encoding_rs::UTF_8.decode(bytes);
    if let Some((before, _)) = text.split_once('\0') {
        return Err(format!(
            "line {}: has a NUL, so this is neither a .npy file nor text in UTF-8, or in UTF-16 \
             with a byte-order mark",
            rows::line_number(before)
        ));
    }
    let mut notes = Vec::new();
    let separator = separator::find(&text, layout, &mut notes)?;
    if separator == Separator::Space && text.contains('\t') {
        text = text.replace('\t', " ").into();
    }
    let sheet = Sheet::new(&text, separator, layout.hash);
    let mut rows = sheet.rows();
    let (top, second) = (rows.next().ok_or("has no numbers")??, rows.next().transpose()?);

    let header = Header::find(top, second, layout, &mut notes)?;
    let first = if header.is_some() { second } else { Some(top) };
    let first = first.ok_or_else(|| top.at(quoted(top.text) + " has no numbers below it"))?;
    let chosen = layout.columns.iter().map(|column| header::position(column, header, &mut notes));
    let chosen = chosen.collect::<Result<Vec<_>, _>>()?;
    let must_fit_header = header.is_some_and(|header| {
        let is_named = |column: &String| !header.find_all(column).is_empty();
        !header.is_title && (!layout.header || layout.columns.iter().any(is_named))
    });
    let columns = Columns { float, layout, header, must_fit_header, first, chosen };
    columns.check_names()?;

    let (mut values, mut doubts) = (Vec::new(), Doubts::default());
    let start = [first].into_iter().chain(second.filter(|_| header.is_none()));
    for row in start.map(Ok).chain(rows) {
        let row = row?;
        doubts.look_at(row, &columns);
        columns.read(row, &mut values)?;
    }
    notes.extend(doubts.notes());
    Ok(Table { float, values, columns: columns.width(), notes, numpy_order: None })
}

/// Which cells to read, and the shape that each row must have.
struct Columns<'a> {
    float: Float,
    layout: &'a Layout,
    header: Option<Header<'a>>,
    /// False for a title, and for a header that `--header` only skips.
    must_fit_header: bool,
    /// The first row of data.
    first: Row<'a>,
    /// The indices that `--column` gives. If there are none, every cell is read.
    chosen: Vec<usize>,
}

impl Columns<'_> {
    fn width(&self) -> usize {
        if self.chosen.is_empty() { self.first.filled } else { self.chosen.len() }
    }

    /// Stops at what may be an index, which nobody means to add.
    fn check_names(&self) -> Result<(), String> {
        match self.header {
            Some(header)
                if self.chosen.is_empty()
                    && header.names().take(self.width()).any(str::is_empty) =>
            {
                Err(header.row.at(
                    "a column has no name, like an index; choose with `--column`, or begin a title \
                     with `# `",
                ))
            }
            _ => Ok(()),
        }
    }

    fn read(&self, row: Row, values: &mut Vec<f64>) -> Result<(), String> {
        if values.len() + self.width() > MAX_VALUES {
            return Err(row.at(format!("is past the limit of {MAX_VALUES} values")));
        }
        if self.chosen.is_empty() {
            for cell in row.cells().take(row.filled.min(self.width())) {
                values.push(self.number(cell, row)?);
            }
        }
        self.check_width(row)?;
        for &column in &self.chosen {
            let cell = row.cells().nth(column).ok_or_else(|| {
                let fix = if self.header.is_some() { "" } else { "; for a name, pass `--header`" };
                row.at(format!("lacks a column {}{fix}", column + 1))
            })?;
            values.push(self.number(cell, row)?);
        }
        Ok(())
    }

    /// Stops if the cells of `row` may not stand under those of the rows above.
    fn check_width(&self, row: Row) -> Result<(), String> {
        // A separator may end a line. Where text is skipped, one more may also have shifted a cell.
        let reads_all = self.chosen.is_empty();
        let width = |row: Row| if reads_all { row.filled } else { row.len };
        let first = self.first;
        if width(row) != width(first) && (row.filled != first.filled || row.len > first.len) {
            return Err(row.at(format!(
                "the number of columns is {}, but {} on line {}; give each line as many, quote a \
                 cell that holds the separator, or pass `--separator`",
                width(row),
                width(first),
                first.line()
            )));
        }
        let Some(header) = self.header.filter(|_| self.must_fit_header) else { return Ok(()) };
        if header.row.filled <= width(row) && row.filled <= width(header.row) {
            return Ok(());
        }
        Err(row.at(format!(
            "the number of columns is {}, but the header on line {} has {}; pass `--header` to \
             skip it, with any `--column` as a number",
            width(row),
            header.row.line(),
            header.row.filled
        )))
    }

    fn number(&self, cell: &str, row: Row) -> Result<f64, String> {
        number::parse(cell, self.float, self.layout.comma).map_err(|cause| {
            let names_a_fix = cause.contains("; ");
            let holds_units = row.filled > 1 && !row.cells().any(number::is_number);
            let fix = match self.header {
                _ if names_a_fix || row.line() != self.first.line() => "",
                Some(_) if holds_names(row) || holds_units => {
                    "; if the header has several lines, begin all but one with `# `"
                }
                _ if is_name(cell) && self.chosen.is_empty() && row.filled > 1 => {
                    "; choose the numbers with `--column`"
                }
                None if !self.layout.no_header => "; if the line holds names, pass `--header`",
                _ => "",
            };
            row.at(cause + fix)
        })
    }
}

/// The first row of each kind that is read, but perhaps not as its author meant.
#[derive(Default)]
struct Doubts<'a> {
    total: Option<(Row<'a>, &'a str)>,
    after_gap: Option<Row<'a>>,
    grouped: Option<(Row<'a>, &'a str)>,
}

impl<'a> Doubts<'a> {
    fn look_at(&mut self, row: Row<'a>, columns: &Columns) {
        if self.total.is_none() && !columns.chosen.is_empty() {
            self.total = row.cells().find(|cell| is_total(cell)).map(|cell| (row, cell));
        }
        if row.follows_empty_cells {
            self.after_gap.get_or_insert(row);
        }
        if self.grouped.is_none() && row.is_spaced() && !row.text.is_ascii() {
            let is_grouped = |cell: &&str| cell.contains(GROUP_SPACES) && number::is_number(cell);
            self.grouped = row.cells().find(is_grouped).map(|cell| (row, cell));
        }
    }

    fn notes(self) -> impl Iterator<Item = String> {
        let total = self.total.map(|(row, label)| {
            let fix = "to leave a total out, begin its line with `# `";
            row.at(format!("the row labelled {} was read like the others; {fix}", quoted(label)))
        });
        let gap = self.after_gap.map(|row| row.at("an empty row above this one was skipped"));
        let grouped =
            self.grouped.map(|(row, cell)| row.at(quoted(cell) + " was read as one number"));
        [total, gap, grouped].into_iter().flatten()
    }
}

fn is_total(cell: &str) -> bool {
    let mut words = cell.split(|c: char| !c.is_alphabetic());
    words.any(|word| TOTALS.iter().any(|total| word.eq_ignore_ascii_case(total)))
}
