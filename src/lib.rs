//! The examples and end-to-end tests of the workspace. The code in the manual runs as doctests.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/attribute.md")]
struct Attribute;

#[cfg(doctest)]
#[doc = include_str!("../docs/calls.md")]
struct Calls;
