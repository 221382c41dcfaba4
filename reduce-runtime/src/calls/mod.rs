//! The ways to call a kernel: plainly, on threads, for a batch, and as a stream.

pub mod batch;
pub mod caller;
mod exact_stream;
pub mod feeding;
pub mod general;
pub mod lengths;
pub mod pass;
pub mod stream;
