//! The results of a simple body, side by side: each pass runs for all of them, and then the body
//! for each. That takes the host a fraction of the time of bodies that wait.

use core::ops::Range;

use super::queue::Request;
use super::recording::{Floats, Recordable};
use super::traits::Device;

/// Consecutive results of `gpu_each`. Each has a slot, counted from zero.
pub struct Tile<'a, 'i, D: Device, R> {
    pub(super) device: &'a D,
    pub(super) inputs: &'a [D::Input<'i>],
    pub(super) results: Range<usize>,
    /// Those of all earlier results.
    pub(super) outputs: &'a mut Vec<R>,
}

/// The results of a pass for each slot.
pub struct Outputs(Vec<f64>);

impl Outputs {
    /// That of one slot, for the reduction `AT` of `COUNT`.
    #[inline(always)]
    pub fn get<const COUNT: usize, const AT: usize>(&self, slot: usize) -> f64 {
        self.0[slot * COUNT + AT]
    }
}

impl<D: Device, R> Tile<'_, '_, D, R> {
    /// The length of an input, if it is the same for all results.
    pub fn common_len(&self, input: usize) -> Option<usize> {
        D::common_len(&self.inputs[input])
    }

    /// Runs the pass `P` for all results, unless the lengths forbid it or a guard fails. Bodies that
    /// wait then take over, and they report what is wrong.
    pub fn pass<P: Recordable>(
        &self,
        inputs: &'static [usize],
        reductions: &'static [usize],
        mut captures: impl FnMut(usize) -> Option<P::Captures>,
    ) -> Result<Option<Outputs>, D::Error> {
        let mut request = || {
            // Without elements no term runs, so what it would capture need not exist.
            let len = self.common_len(inputs[0]).filter(|&len| len > 0)?;
            let fits = inputs.iter().all(|&input| self.common_len(input) == Some(len))
                && P::MAX_LEN.is_none_or(|max_len| len as u64 <= max_len);
            let slots = fits.then_some(0..self.results.len())?;
            let mut request = Request::new::<P>(inputs, reductions);
            for slot in 0..if P::Captures::COUNT > 0 { slots.end } else { 1 } {
                captures(slot)?.append_bits(&mut request.captures);
            }
            request.slots.push((slots, 0..len));
            Some(request)
        };
        let run = |request| self.device.run(&request, self.inputs, &self.results).map(Outputs);
        request().map(run).transpose()
    }

    /// Stores `value(slot)` for each result.
    #[inline]
    pub fn finish(self, value: impl FnMut(usize) -> R) {
        self.outputs.extend((0..self.results.len()).map(value));
    }
}
