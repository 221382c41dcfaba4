//! Markdown, and the places in the docs where it goes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Markdown that stands between `<!-- begin NAME -->` and `<!-- end NAME -->` on a docs page.
pub struct Section {
    pub name: &'static str,
    pub text: String,
}

/// What a command found.
pub struct Report {
    /// The file name of the docs page.
    pub page: &'static str,
    pub sections: Vec<Section>,
    /// The file name and the SVG.
    pub chart: Option<(&'static str, String)>,
}

impl Report {
    pub fn print(&self) {
        for section in &self.sections {
            println!("{}\n", section.text);
        }
    }

    /// Replaces the sections and the chart in the docs.
    pub fn write(&self) -> Result<()> {
        let docs = package().join("../docs");
        let path = docs.join(self.page);
        let mut page = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        for Section { name, text } in &self.sections {
            let [begin, end] = ["begin", "end"].map(|word| format!("<!-- {word} {name} -->"));
            let lacks = |marker| format!("docs/{} lacks {marker}", self.page);
            let (before, rest) = page.split_once(&begin).with_context(|| lacks(&begin))?;
            let (_, after) = rest.split_once(&end).with_context(|| lacks(&end))?;
            page = format!("{before}{begin}\n{text}\n{end}{after}");
        }
        fs::write(&path, page)?;
        if let Some((name, svg)) = &self.chart {
            fs::write(docs.join(name), svg)?;
        }
        Ok(())
    }
}

/// The folder of this package.
pub(crate) fn package() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A folder for what is built on demand, within cargo's target folder.
pub(crate) fn scratch() -> Result<PathBuf> {
    let path = std::env::current_exe()?.with_file_name("on-demand");
    fs::create_dir_all(&path)?;
    Ok(path)
}

/// A table whose first `text_columns` columns are aligned left, and the rest right.
pub(crate) fn table(
    head: &[impl AsRef<str>],
    text_columns: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let rule = (0..head.len()).map(|column| if column < text_columns { "---" } else { "--:" });
    let head = head.iter().map(|cell| cell.as_ref().to_owned()).collect();
    let lines = [head, rule.map(str::to_owned).collect()].into_iter().chain(rows);
    lines.map(|cells| format!("| {} |", cells.join(" | "))).collect::<Vec<_>>().join("\n")
}

/// About three significant digits.
pub(crate) fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&limit| value.abs() < limit).count();
    format!("{value:.decimals$}")
}

pub(crate) fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) =
        units.into_iter().find(|unit| seconds.abs() >= unit.0).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", figure(seconds / scale))
}

pub(crate) fn bytes(bytes: usize) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB")];
    let (scale, unit) = units.into_iter().find(|unit| bytes >= unit.0).unwrap_or((1 << 10, "KiB"));
    format!("{} {unit}", (bytes as f64 / scale as f64 * 100.0).round() / 100.0)
}

/// A number of elements, as a power of two where that is shorter.
pub(crate) fn length(len: usize) -> String {
    if len > 1 << 16 && len.is_power_of_two() {
        format!("2^{}", len.ilog2())
    } else {
        len.to_string()
    }
}
