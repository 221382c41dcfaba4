//! `gpu` and `gpu_each` against the plain call, on every device at hand.
//!
//! Without a device each test says that it is skipped, unless `EXPECT_DEVICE` has a part of a name.

mod calls;
mod devices;
mod generate;
mod presets;
#[cfg(feature = "cuda")]
mod ptx;
#[rustfmt::skip]
mod random;
mod support;
