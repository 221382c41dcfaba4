//! Small pieces of generated code.
//!
//! Generated tokens keep the macro's span, so lints never take them for the user's. `__reduce` is
//! the runtime's hidden module, and every generated name starts with two underscores.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use reduce_contract::Float;
use syn::Expr;
use syn::spanned::Spanned;

pub fn float(float: Float) -> TokenStream {
    match float {
        Float::F16 => quote!(__reduce::f16),
        Float::Bf16 => quote!(__reduce::bf16),
        Float::F32 => quote!(::core::primitive::f32),
        Float::F64 => quote!(::core::primitive::f64),
    }
}

pub fn primitive(name: &str) -> TokenStream {
    let name = format_ident!("{name}");
    quote!(::core::primitive::#name)
}

pub fn numbered(stem: &str, number: usize) -> Ident {
    format_ident!("__{stem}{number}")
}

/// The macro's own span, moved so that a type error underlines the user's `syntax`.
pub fn blaming(syntax: &impl ToTokens) -> Span {
    Span::call_site().located_at(syntax.span())
}

/// `(a, (b, c))`, as a type, a value or a pattern.
pub fn nest(parts: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
    let parts: Vec<_> = parts.into_iter().map(ToTokens::into_token_stream).collect();
    parts.into_iter().rev().reduce(|rest, first| quote!((#first, #rest))).unwrap_or(quote!(()))
}

/// Generated tokens as an expression that later stages can look into.
pub fn expr(tokens: TokenStream) -> Expr {
    syn::parse2(tokens.clone()).unwrap_or(Expr::Verbatim(tokens))
}

/// Source text from `reduce-contract`, which writes its constants as Rust.
pub fn from_contract(write: impl FnOnce(&str) -> String) -> TokenStream {
    write("__reduce::contract").parse().unwrap_or_default()
}
