//! The `#[reduction]` attribute. Depend on `reduce-runtime`, which re-exports and documents it.
//!
//! An expansion goes through these stages:
//!
//! 1. `options` reads the contract, and `item` finds the functions that it applies to.
//! 2. `body` walks each function and finds its `chain`s, with the types that `infer` can see.
//! 3. `term` lowers the closures of a chain, and `pass` emits the reductions that share inputs.
//! 4. `companion` emits the type beside the function.

#![forbid(unsafe_code)]

mod body;
mod chain;
mod code;
mod companion;
mod errors;
mod function;
mod infer;
mod item;
mod limits;
mod options;
mod pass;
mod scope;
mod syntax;
mod term;
mod ty;

use proc_macro::TokenStream;

/// The macro is defined in `reduce-macros`, which is an implementation detail.
#[proc_macro_attribute]
pub fn reduction(options: TokenStream, item: TokenStream) -> TokenStream {
    item::expand(options.into(), item.into()).into()
}
