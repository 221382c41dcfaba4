//! Every link in the docs leads somewhere, in the repository and on docs.rs. rustdoc checks the
//! modules that the manual's labels name.

use std::fs;
use std::path::{Path, PathBuf};

fn pages_in(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
}

/// The lines of a page that are no code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The targets of `[text](target)`, but for those on the web.
fn inline_links(text: &str) -> impl Iterator<Item = &str> {
    let targets = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    targets.filter(|target| !target.starts_with("https://"))
}

/// Each line `[label]: target`.
fn definitions(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.strip_prefix('[')?.split_once("]: "))
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    prose(page).lines().filter_map(|line| line.strip_prefix('#')?.split_once(' ')).any(
        |(_, title)| {
            let words = title.to_lowercase().replace(' ', "-");
            words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == anchor
        },
    )
}

#[test]
fn links_lead_to_files_and_headings() {
    for page in pages_in(".").chain(pages_in("docs")) {
        let text = prose(&page);
        for target in inline_links(&text).chain(definitions(&text).map(|(_, target)| target)) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_found = file.exists() && (anchor.is_empty() || has_heading(&file, anchor));
            assert!(is_found, "{} links to {target}", page.display());
        }
    }
}

#[test]
fn the_manual_links_to_the_same_pages_in_rustdoc() {
    for page in pages_in("reduce-runtime/src/manual") {
        let (text, name) = (prose(&page), page.display());
        let (head, body) = text.split_once("-->").unwrap_or_else(|| panic!("{name} has no head"));
        for target in inline_links(body) {
            assert!(target.starts_with('#'), "{name}: rustdoc cannot reach {target}");
        }
        for label in body.split("][").skip(1).filter_map(|rest| rest.split(']').next()) {
            let (module, anchor) = label.split_at(label.find('#').unwrap_or(label.len()));
            let target = format!("{}.md{anchor}", module.replace('_', "-"));
            let is_defined = definitions(head).any(|definition| definition == (label, &target));
            assert!(is_defined, "the head of {name} needs `[{label}]: {target}`");
        }
    }
}
