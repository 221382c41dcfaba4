//! The `#[reduction]` attribute. Depend on `reduce-runtime`, which re-exports and documents it.
//!
//! An expansion goes through these stages:
//!
//! 1. `options` reads the contract, and `item` finds the functions that it applies to.
//! 2. `prepare` evens out a few spellings, and `read` turns each body into the `ir`, once.
//! 3. `plan` applies the contract: cases, routes, passes and diagnostics.
//! 4. `emit` writes the function and its companion.

#![forbid(unsafe_code)]

mod emit;
mod errors;
mod function;
mod ir;
mod item;
mod limits;
mod options;
mod plan;
mod position;
mod prepare;
mod read;
mod syntax;
#[cfg(test)]
mod tests;
mod versions;

use proc_macro::TokenStream;

/// The macro is defined in `reduce-macros`, which is an implementation detail.
#[proc_macro_attribute]
pub fn reduction(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(options.into(), item.into()).into()
}
