//! Collects errors, so that independent ones are reported together.

use std::collections::HashSet;
use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

use crate::syntax::is_among;

#[derive(Default)]
pub struct Errors {
    reported: TokenStream,
    /// A key that conflicts with several reductions is reported once.
    seen: HashSet<String>,
    count: usize,
}

impl Errors {
    pub fn add(&mut self, underlined: impl ToTokens, message: impl Display) {
        self.push(syn::Error::new_spanned(underlined, message));
    }

    pub fn push(&mut self, error: syn::Error) {
        self.count += 1;
        if self.seen.insert(format!("{:?} {error}", error.span())) {
            // The edition of 2015 has no `::core` to find `compile_error!` in.
            let tokens = error.into_compile_error().into_iter();
            self.reported.extend(tokens.filter(|token| !is_among(": core", &token.to_string())));
        }
    }

    /// Grows with each error, repeated ones too.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn into_tokens(self) -> TokenStream {
        self.reported
    }
}
