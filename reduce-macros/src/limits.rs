//! The size limit that keeps parsing within the stack.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The most tokens on the way from an item down to any of its tokens.
const DEPTH: usize = 600;
/// Parsing a bracket takes the stack of about this many tokens.
const BRACKET: usize = 6;

/// Refuses what could overflow the stack of a recursive parser. It does not recurse itself.
pub fn check_depth(item: &TokenStream) -> syn::Result<()> {
    let mut groups = vec![(item.clone(), 0)];
    while let Some((tokens, outer)) = groups.pop() {
        // A comma in `A<B, A<..>>` or in `|a, b| |a, b| ..` does not end the nesting.
        let (mut depth, mut open, mut after_block) = (outer, 0usize, false);
        for token in tokens {
            let starts_anew = match &token {
                TokenTree::Punct(punct) => matches!(punct.as_char(), ';' | ',' | '#'),
                TokenTree::Ident(word) => after_block && word != "else" && word != "as",
                TokenTree::Literal(_) => after_block,
                TokenTree::Group(_) => false,
            };
            open = match &token {
                TokenTree::Punct(punct) if punct.as_char() == '<' => open + BRACKET,
                TokenTree::Punct(punct) if punct.as_char() == '|' => open + BRACKET / 2,
                TokenTree::Punct(punct) if punct.as_char() == '>' => open.saturating_sub(BRACKET),
                TokenTree::Punct(punct) if punct.as_char() == ',' => open,
                _ if starts_anew => 0,
                _ => open,
            };
            depth = if starts_anew { outer + open } else { depth + 1 };
            if depth > DEPTH {
                let message = format!(
                    "this expression is too large for `#[reduction]`, whose limit is a depth of \
                     {DEPTH} tokens; move a part of it into a function"
                );
                return Err(syn::Error::new(token.span(), message));
            }
            after_block =
                matches!(&token, TokenTree::Group(g) if g.delimiter() == Delimiter::Brace);
            if let TokenTree::Group(group) = token {
                groups.push((group.stream(), depth + BRACKET));
            }
        }
    }
    Ok(())
}
