//! `gpu` and `gpu_each`, as far as they do not depend on the device.
//!
//! The body runs on the host as a future, one for each result, and waits at each pass. When all
//! wait, the device runs each pass once for all that asked for it. So a body may branch and loop
//! around its reductions, and a failure stops it before it sees a wrong value.

mod queue;
mod recording;

use core::cell::RefCell;

pub use queue::{OnDevice, Queue, Refusal, Request};
pub use recording::{Algorithm, ExactSum, Recording, Tree};

pub use crate::kernel::exact::accumulator::Accumulator;
pub use crate::simd::trace::{Instruction, Opcode, Primitive, Routine};

/// `reduce_gpu::Gpu`, which this crate cannot name.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no device",
    note = "the first argument is a `&reduce_gpu::Gpu`; write `&*gpu` for one behind a pointer"
)]
pub trait Device {
    /// Why a call failed.
    type Error;
    /// What stands for a `&[T]` in `gpu`.
    type View<'a, T: 'a>;
    /// The same in `gpu_each`.
    type Batch<'a, T: 'a>;
    /// Either of them, without the type of its elements.
    type Input<'a>;

    /// The argument of a `&[T]`, or with `array_len`, of a `&[T; N]`.
    fn view<'a, T: 'a>(view: Self::View<'a, T>, array_len: Option<usize>) -> Self::Input<'a>;
    /// As [`Device::view`].
    fn batch<'a, T: 'a>(batch: Self::Batch<'a, T>, array_len: Option<usize>) -> Self::Input<'a>;

    /// Runs `body` for each of `results`, or once if that is `None`.
    fn call<'q, F: Future>(
        &self,
        queue: &'q RefCell<Queue>,
        inputs: &[Self::Input<'_>],
        results: Option<usize>,
        body: impl FnMut(OnDevice<'q>) -> F,
    ) -> Result<Vec<F::Output>, Self::Error>;
}

/// An empty queue with these fields.
pub fn queue(reductions: usize, takes_turns: bool) -> RefCell<Queue> {
    RefCell::new(Queue { reductions, takes_turns, ..Queue::default() })
}

/// `gpu`
pub fn once<'q, D: Device, F: IntoFuture>(
    device: &D,
    queue: &'q RefCell<Queue>,
    inputs: &[D::Input<'_>],
    body: impl FnOnce(OnDevice<'q>) -> F,
) -> Result<F::Output, D::Error> {
    let mut body = Some(body);
    let body = |caller| body.take().expect("there is one result")(caller).into_future();
    Ok(device.call(queue, inputs, None, body)?.remove(0))
}

/// `gpu_each`. It writes nothing unless it has all results.
pub fn each<'q, D: Device, F: IntoFuture>(
    device: &D,
    queue: &'q RefCell<Queue>,
    inputs: &[D::Input<'_>],
    out: &mut [F::Output],
    mut body: impl FnMut(OnDevice<'q>) -> F,
) -> Result<(), D::Error> {
    let body = |caller| body(caller).into_future();
    let results = device.call(queue, inputs, Some(out.len()), body)?;
    out.iter_mut().zip(results).for_each(|(out, result)| *out = result);
    Ok(())
}
