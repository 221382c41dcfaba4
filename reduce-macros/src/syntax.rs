//! Short questions about tokens and names.

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::{Attribute, Expr, Ident, Pat, PatIdent, Path, Type};

/// `expr` without the parentheses and the invisible groups around it.
pub fn peel(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => peel(&inner.expr),
        Expr::Group(inner) => peel(&inner.expr),
        expr => expr,
    }
}

/// The same for a type.
pub fn peel_type(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => peel_type(&inner.elem),
        Type::Group(inner) => peel_type(&inner.elem),
        ty => ty,
    }
}

/// The name that `pattern` is, if it has no `ref` and no `@`.
pub fn plain_name(pattern: &Pat) -> Option<&Ident> {
    let Pat::Ident(PatIdent { ident, by_ref: None, subpat: None, .. }) = pattern else {
        return None;
    };
    Some(ident)
}

pub fn last_name(path: &Path) -> String {
    path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

/// The name before the last, or nothing if `path` has only one.
pub fn owner_name(path: &Path) -> String {
    path.segments.iter().nth_back(1).map(|owner| owner.ident.to_string()).unwrap_or_default()
}

/// Whether `name` is one of the words in `names`.
pub fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}

/// Whether the tokens from some point of `syntax` to the end of their group pass `test`.
pub fn has_tokens(syntax: impl ToTokens, test: &impl Fn(&[TokenTree]) -> bool) -> bool {
    let tokens: Vec<_> = syntax.into_token_stream().into_iter().collect();
    (0..tokens.len()).any(|at| {
        test(&tokens[at..])
            || matches!(&tokens[at], TokenTree::Group(group) if has_tokens(group.stream(), test))
    })
}

/// Whether `word` occurs in `syntax`.
pub fn has_word(syntax: impl ToTokens, word: &str) -> bool {
    has_tokens(syntax, &|rest| matches!(&rest[0], TokenTree::Ident(own) if own == word))
}

/// Whether `syntax` has the name of a type of `num-complex`.
pub fn names_complex(syntax: impl ToTokens) -> bool {
    ["Complex", "Complex32", "Complex64"].iter().any(|word| has_word(&syntax, word))
}

/// Whether `cfg` may remove what stands under `attrs`.
pub fn is_conditional(attrs: &[Attribute]) -> bool {
    attrs.iter().any(|attr| attr.path().is_ident("cfg"))
}
