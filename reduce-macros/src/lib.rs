//! The attribute.
/// x
#[proc_macro_attribute]
pub fn reduction(_: proc_macro::TokenStream, i: proc_macro::TokenStream) -> proc_macro::TokenStream { i }
