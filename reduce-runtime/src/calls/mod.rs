//! The ways to call a kernel: plainly, on threads, for a batch, as a stream, and on a device.

pub mod batch;
pub mod caller;
#[cfg(feature = "gpu")]
pub mod device;
mod exact_stream;
pub mod feeding;
pub mod general;
pub mod lengths;
pub mod pass;
pub mod stream;
