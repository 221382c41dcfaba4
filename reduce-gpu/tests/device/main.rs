//! `gpu` and `gpu_each` against the plain call, on every device at hand.
//!
//! `EXPECT_DEVICE` picks those with its text in their name, and then there must be one. Otherwise, with
//! no device, each test says that it is skipped.

mod calls;
mod devices;
mod generate;
mod presets;
#[cfg(feature = "cuda")]
mod ptx;
#[rustfmt::skip]
mod random;
mod support;
mod zeros;
