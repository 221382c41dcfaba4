//! Collects errors, so that independent ones are reported together.

use std::collections::HashSet;
use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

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
            self.reported.extend(error.into_compile_error());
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
