//! The general route: the user's code runs as written, and its terms go through a buffer into the
//! tree.

pub mod accumulator;
pub mod cases;
pub mod chain;
pub mod collected;
mod collector;
pub mod ends;
pub mod filter;
pub mod parallel;
mod ranks;
pub mod refill;
pub mod steps;
pub mod term;
