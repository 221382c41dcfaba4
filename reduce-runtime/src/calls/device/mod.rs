//! `gpu` and `gpu_each`, as far as they do not depend on the device.
//!
//! The body runs on the host as a future, one for each result, and waits at each pass. When all
//! wait, the device runs each pass once for all that asked for it. So a body may branch and loop
//! around its reductions, and a failure stops it before it sees a wrong value. A simple body
//! over rows needs no futures: see [`Tile`].

mod queue;
mod recording;
mod tile;
mod traits;

use core::cell::RefCell;

pub use queue::{OnDevice, Queue, Refusal, Request};
pub use recording::{Algorithm, ExactSum, Recording, Tree};
pub use tile::Tile;
pub use traits::Device;

pub use crate::kernel::exact::accumulator::Accumulator;
pub use crate::simd::trace::{Instruction, Opcode, Primitive, Routine};

/// The most results in a [`Tile`]. So many outweigh a launch, and still fit the host's cache.
pub const TILE: usize = 1 << 16;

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
    device.check(inputs, None)?;
    Ok(device.call(queue, inputs, 0..1, body)?.remove(0))
}

/// `gpu_each`. It writes nothing unless it has all results. `body` computes those that
/// `side_by_side` leaves.
pub fn each<'q, D: Device, F: IntoFuture>(
    device: &D,
    queue: &'q RefCell<Queue>,
    inputs: &[D::Input<'_>],
    out: &mut [F::Output],
    side_by_side: impl Fn(Tile<'_, '_, D, F::Output>) -> Result<(), D::Error>,
    mut body: impl FnMut(OnDevice<'q>) -> F,
) -> Result<(), D::Error> {
    device.check(inputs, Some(out.len()))?;
    let mut outputs = Vec::with_capacity(out.len());
    for first in (0..out.len()).step_by(TILE) {
        let end = out.len().min(first + TILE);
        side_by_side(Tile { device, inputs, results: first..end, outputs: &mut outputs })?;
        let body = |caller| body(caller).into_future();
        outputs.append(&mut device.call(queue, inputs, outputs.len()..end, body)?);
    }
    out.iter_mut().zip(outputs).for_each(|(out, result)| *out = result);
    Ok(())
}
