//! Where the bodies of one call leave their passes, and find the results.

use core::any::TypeId;
use core::cell::RefCell;
use core::future::poll_fn;
use core::ops::Range;
use core::task::Poll;

use super::recording::{Floats, Recordable, Recording};
use crate::calls::caller::Caller;
use crate::calls::pass::{OutputOf, Pass, TermOf};
use crate::kernel::feed::Feed;

/// What the bodies and the device share. Each body has a slot, counted from zero.
#[derive(Default)]
pub struct Queue {
    /// The number of bodies.
    pub slots: usize,
    /// The number of reductions in the body.
    pub reductions: usize,
    /// Whether a body may run while another waits.
    pub takes_turns: bool,
    /// For each input, its length in each slot.
    pub lens: Vec<usize>,
    /// For each reduction, its latest result in each slot.
    pub results: Vec<f64>,
    /// The passes that bodies wait for.
    pub requests: Vec<Request>,
    /// Why the call cannot go on.
    pub refusal: Option<Refusal>,
}

/// One pass, for all the bodies that wait for it.
pub struct Request {
    /// Tells it from all other passes.
    pub id: TypeId,
    /// What it does.
    pub record: fn() -> Recording,
    /// The indices of the inputs that it loads.
    pub inputs: &'static [usize],
    /// The indices of its reductions in the body.
    pub reductions: &'static [usize],
    /// The slots of neighbouring bodies, and the elements that each of them asks for.
    pub slots: Vec<(Range<usize>, Range<usize>)>,
    /// The bits of each body's captures.
    pub captures: Vec<u64>,
}

impl Request {
    /// The pass `P`, with no slots yet.
    pub(super) fn new<P: Recordable>(
        inputs: &'static [usize],
        reductions: &'static [usize],
    ) -> Self {
        let (slots, captures) = (Vec::new(), Vec::new());
        Self { id: TypeId::of::<P>(), record: P::record, inputs, reductions, slots, captures }
    }
}

/// Why a body's pass cannot run on a device.
#[derive(Clone, Copy, Debug)]
pub enum Refusal {
    /// A chain zips inputs of these lengths.
    Lengths(usize, usize),
    /// A loop counts up to the first, and indexes an input of the second length.
    Index(usize, usize),
    /// The length, and the key `max_len`.
    MaxLen(usize, u64),
    /// A guard of the vector route failed.
    GeneralRoute,
}

/// The caller of a body whose slices are on a device.
#[derive(Clone, Copy)]
pub struct OnDevice<'q> {
    /// That of the call.
    pub queue: &'q RefCell<Queue>,
    /// That of the body.
    pub slot: usize,
}

impl OnDevice<'_> {
    #[cold]
    fn refuse<T>(self, refusal: Refusal) -> Option<T> {
        self.queue.borrow_mut().refusal.get_or_insert(refusal);
        None
    }

    /// The elements that a loop over `inputs` reads.
    #[inline]
    pub fn shortest(self, inputs: &[usize]) -> Option<Range<usize>> {
        Some(0..inputs.iter().map(|&input| self.len(input, 0)).min()?)
    }

    /// The elements that a chain over `inputs` reads.
    #[inline]
    pub fn zipped(self, inputs: &[usize]) -> Option<Range<usize>> {
        let mut lens = inputs.iter().map(|&input| self.len(input, 0));
        let len = lens.next()?;
        let other = lens.find(|&other| other != len);
        other.map_or(Some(0..len), |other| self.refuse(Refusal::Lengths(len, other)))
    }

    /// The elements that a loop reads by these indices.
    #[inline]
    pub fn indexed(self, inputs: &[usize], indices: Range<usize>) -> Option<Range<usize>> {
        match self.shortest(inputs)?.end {
            _ if indices.is_empty() => Some(0..0),
            len if indices.end > len => self.refuse(Refusal::Index(indices.end, len)),
            _ => Some(indices),
        }
    }

    /// Asks for the pass `P` over these elements of `inputs`.
    #[inline]
    pub fn request<P: Recordable>(
        self,
        inputs: &'static [usize],
        reductions: &'static [usize],
        elements: Range<usize>,
        captures: P::Captures,
    ) -> Option<()> {
        if let Some(max_len) = P::MAX_LEN.filter(|&max_len| elements.len() as u64 > max_len) {
            return self.refuse(Refusal::MaxLen(elements.len(), max_len));
        }
        let (id, requests) = (TypeId::of::<P>(), &mut self.queue.borrow_mut().requests);
        let at = requests.iter().position(|request| request.id == id).unwrap_or_else(|| {
            requests.push(Request::new::<P>(inputs, reductions));
            requests.len() - 1
        });
        let request = &mut requests[at];
        match request.slots.last_mut() {
            Some((slots, same)) if slots.end == self.slot && *same == elements => slots.end += 1,
            _ => request.slots.push((self.slot..self.slot + 1, elements)),
        }
        captures.append_bits(&mut request.captures);
        Some(())
    }

    /// Lets the device serve the requests of a site. `len` is their number of elements, if they
    /// could be made. After a refusal or a failure, the body is dropped here.
    #[inline]
    pub fn wait(self, len: Option<usize>) -> impl Future<Output = usize> {
        let len = len.or_else(|| self.refuse(Refusal::GeneralRoute)).unwrap_or_default();
        let mut has_waited = false;
        poll_fn(move |_| {
            if core::mem::replace(&mut has_waited, true) { Poll::Ready(len) } else { Poll::Pending }
        })
    }
}

impl Caller for OnDevice<'_> {
    const HAS_RESULTS: bool = true;

    fn run<P: Pass + 'static>(self, _: impl Feed<Term = TermOf<P>> + Send + Sync) -> OutputOf<P> {
        unreachable!("the device runs every pass of this body")
    }

    #[inline]
    fn result(self, reduction: usize) -> f64 {
        let queue = self.queue.borrow();
        queue.results[reduction * queue.slots + self.slot]
    }

    #[inline]
    fn len(self, input: usize, _: usize) -> usize {
        let queue = self.queue.borrow();
        queue.lens[input * queue.slots + self.slot]
    }
}
