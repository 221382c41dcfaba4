//! What a call needs of a device.

use core::cell::RefCell;
use core::ops::Range;

use super::queue::{OnDevice, Queue, Request};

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

    /// The length of `input`, if it is the same for all results.
    fn common_len(input: &Self::Input<'_>) -> Option<usize>;
    /// Refuses inputs that do not fit. `room` is the length of the output of `gpu_each`.
    fn check(&self, inputs: &[Self::Input<'_>], room: Option<usize>) -> Result<(), Self::Error>;

    /// For each slot of `request`, the result of each of its reductions. `results` have those slots.
    fn run(
        &self,
        request: &Request,
        inputs: &[Self::Input<'_>],
        results: &Range<usize>,
    ) -> Result<Vec<f64>, Self::Error>;

    /// Runs `body` for each of `results`.
    fn call<'q, F: Future>(
        &self,
        queue: &'q RefCell<Queue>,
        inputs: &[Self::Input<'_>],
        results: Range<usize>,
        body: impl FnMut(OnDevice<'q>) -> F,
    ) -> Result<Vec<F::Output>, Self::Error>;
}
