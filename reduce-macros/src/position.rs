//! Guesses whether a function stands in an `impl` or a trait, where a companion cannot.
//!
//! A macro gets only the function's own tokens, so this looks at the indentation of its file. A
//! wrong guess is a compile error, which `companion = false` or `companion = Name` settles.

/// Whether the attribute that is being expanded is on an associated function.
pub fn is_associated() -> bool {
    let attribute = proc_macro::is_available().then(proc_macro::Span::call_site);
    let Some(attribute) = attribute.filter(|span| span.column() > 1) else { return false };
    let text = attribute.local_file().and_then(|path| std::fs::read_to_string(path).ok());
    text.is_some_and(|text| is_in_impl(&text.lines().take(attribute.line()).collect::<Vec<_>>()))
}

/// Whether the last of `lines` is indented under the head of an `impl` or a trait.
fn is_in_impl(lines: &[&str]) -> bool {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let Some((own, above)) = lines.split_last() else { return false };
    let outer = above.iter().rev().filter(|line| indent(line) < indent(own));
    let outer = outer.map(|line| line.split('/').next().unwrap_or(line).trim());
    // Other lines may be those of a string or a comment.
    let mut outer = outer.skip_while(|line| !line.ends_with(['{', '}'])).peekable();
    let is_open = outer.peek().is_some_and(|line| line.ends_with('{'));
    let head = outer.find(|line| {
        !line.is_empty() && !line.starts_with(['{', '>']) && !line.starts_with("where")
    });
    let mut words =
        head.into_iter().flat_map(|head| head.trim_start_matches(['$', '(']).split([' ', '<']));
    let keyword = words.find(|word| !word.starts_with("pub") && *word != "unsafe");
    is_open && matches!(keyword, Some("impl" | "trait"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_head_of_the_enclosing_block_counts() {
        let is_in_impl = |text: &str| super::is_in_impl(&text.lines().collect::<Vec<_>>());
        assert!(is_in_impl(
            "impl<T> A<T>\nwhere\n    T: B,\n{\n    fn f() {\n    }\n\n    #[reduction]"
        ));
        assert!(is_in_impl("mod m {\n\tpub(crate) unsafe trait A {\n// note\n\t\t#[reduction]"));
        assert!(is_in_impl(
            "impl A { // note\n    const B: &str = \"\nb\";\n/* c */\n    #[reduction]"
        ));
        assert!(is_in_impl("  $(impl A for $ty { /* note */\n    #[reduction]"));
        assert!(!is_in_impl("impl A {\n    fn f() {\n        #[reduction]"));
        assert!(!is_in_impl("impl A for B {}\n  #[reduction]"));
        assert!(!is_in_impl("impl A {\n}\nmod m {\n    #[reduction]"));
    }
}
