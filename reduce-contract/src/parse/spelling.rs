//! Help with text that was mistyped.

const EXCERPT_CHARS: usize = 40;

/// The start of `text`, fit for a message of one line.
pub(super) fn excerpt(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let start: String = chars.by_ref().take(EXCERPT_CHARS).collect();
    if chars.next().is_some() { start + "..." } else { start }
}

/// The option that `text` most likely meant. Case and quotes do not count, and an option that
/// begins or is begun by `text` comes before one that is merely close.
pub(super) fn nearest<'a>(text: &str, options: impl Iterator<Item = &'a str>) -> &'a str {
    let text = excerpt(text).to_lowercase();
    let text = text.trim_matches('"');
    let rank = |option: &&str| {
        let option = option.trim_matches('"');
        let edits = edit_distance(text.as_bytes(), option.as_bytes());
        let shares_start = option.starts_with(text) || text.starts_with(option);
        (edits > 2 && !shares_start, edits)
    };
    options.min_by_key(rank).unwrap_or_default()
}

/// The message for a `text` that names a library, but none of its presets among `options`. The nearest of
/// those may well have other bits.
pub(super) fn among_releases<'a>(
    text: &str,
    options: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let name = text.trim_matches('"').to_lowercase();
    let library_of =
        |option: &'a str| option.strip_prefix('"')?.split_once('-').map(|(library, _)| library);
    let is_meant =
        |option: &&'a str| library_of(option).is_some_and(|library| name.contains(library));
    let presets: Vec<_> = options.filter(is_meant).collect();
    if presets.iter().any(|preset| preset.trim_matches('"') == name) {
        return None;
    }
    let (library, presets) = (library_of(presets.first()?)?, presets.join("` or `"));
    Some(if name == library {
        format!(
            "names no release of {library}, and releases differ in their bits; write `{presets}`"
        )
    } else {
        format!(
            "names no preset of {library}; write whichever the manual lists for your release and call: `{presets}`"
        )
    })
}

/// Levenshtein's distance. It is written here to keep the macro's dependencies at three.
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, a_byte) in a.iter().enumerate() {
        let mut diagonal = row[0];
        row[0] = i + 1;
        for (j, b_byte) in b.iter().enumerate() {
            let replaced = diagonal + usize::from(a_byte != b_byte);
            diagonal = row[j + 1];
            row[j + 1] = replaced.min(row[j] + 1).min(diagonal + 1);
        }
    }
    row[b.len()]
}
