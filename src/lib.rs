//! The examples and end-to-end tests of the workspace.
//!
//! The pages that are in no crate's rustdoc are included here, so that their code runs as doctests.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../reduce-runtime/README.md")]
struct RuntimeReadme;

#[cfg(doctest)]
#[doc = include_str!("../docs/internals.md")]
struct Internals;
