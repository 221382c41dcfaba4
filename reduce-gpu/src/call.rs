//! Runs the bodies of one call on the host, and between their steps, their passes on the device.

use std::cell::RefCell;
use std::iter::repeat_n;
use std::marker::PhantomData;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use bumpalo::{Bump, boxed::Box};
use reduce_runtime::expansion::device::{self, Device, OnDevice, Queue, Request};

use crate::buffer::{Batch, Layout, Span, View};
use crate::error::Error;
use crate::gpu::Gpu;
use crate::segment::Segment;

/// The most bodies that wait at once. Each takes more of the host's cache than a slot of a tile.
const WAITING: usize = device::TILE / 4;

/// The argument of one slice parameter.
pub struct Input<'a> {
    layout: Layout,
    borrow: PhantomData<&'a ()>,
    /// The `N` of a `&[T; N]`.
    array_len: Option<usize>,
}

impl Input<'_> {
    /// The elements for the result `index`.
    fn span(&self, index: usize) -> Span {
        match &self.layout {
            Layout::Shared(span) => *span,
            Layout::Rows(span, width) => span.slice(index * width..(index + 1) * width),
            Layout::List(spans) => spans[index],
        }
    }

    /// The bytes from the elements of each result to those of the next, if that is known.
    fn stride(&self) -> Option<u64> {
        match &self.layout {
            Layout::Shared(_) => Some(0),
            Layout::Rows(span, width) => Some((width * span.encoding.size) as u64),
            Layout::List(_) => None,
        }
    }

    /// Its number of results, if it varies.
    fn check(&self, gpu: &Gpu) -> Result<Option<usize>, Error> {
        let (spans, width, results) = match &self.layout {
            Layout::Shared(span) => (std::slice::from_ref(span), None, None),
            &Layout::Rows(Span { len, .. }, width) if len.checked_rem(width) != Some(0) => {
                return Err(Error::Size(format!("{len} elements are no whole rows of {width}")));
            }
            Layout::Rows(span, width) => {
                (std::slice::from_ref(span), Some(*width), Some(span.len / width))
            }
            Layout::List(spans) => (&spans[..], None, Some(spans.len())),
        };
        for span in spans {
            span.check_owner(&gpu.driver)?;
            let len = width.unwrap_or(span.len);
            if let Some(expected) = self.array_len.filter(|&expected| expected != len) {
                return Err(Error::Size(format!("an array of {expected} is given {len} elements")));
            }
        }
        Ok(results)
    }
}

enum Body<'a, F: Future> {
    Waiting(Pin<Box<'a, F>>),
    Done(F::Output),
}

#[doc(hidden)]
impl Device for Gpu {
    type Error = Error;
    type View<'a, T: 'a> = View<'a, T>;
    type Batch<'a, T: 'a> = Batch<'a, T>;
    type Input<'a> = Input<'a>;

    fn view<'a, T: 'a>(view: View<'a, T>, array_len: Option<usize>) -> Input<'a> {
        Self::batch(view.into(), array_len)
    }

    fn batch<'a, T: 'a>(batch: Batch<'a, T>, array_len: Option<usize>) -> Input<'a> {
        Input { layout: batch.layout, borrow: PhantomData, array_len }
    }

    fn common_len(input: &Input<'_>) -> Option<usize> {
        match input.layout {
            Layout::Shared(Span { len, .. }) | Layout::Rows(_, len) => Some(len),
            Layout::List(_) => None,
        }
    }

    fn check(&self, inputs: &[Input<'_>], room: Option<usize>) -> Result<(), Error> {
        let counts: Vec<_> =
            inputs.iter().map(|input| input.check(self)).collect::<Result<_, _>>()?;
        let mut counts = counts.into_iter().flatten();
        let Some(room) = room else { return Ok(()) };
        let message = match (counts.clone().next(), counts.find(|&count| count != room)) {
            (Some(_), None) => return Ok(()),
            (_, Some(count)) => {
                format!("a batch has {count} results, but the output has room for {room}")
            }
            (None, _) => format!(
                "every argument is a plain buffer, so nothing varies over the {room} results: pass \
                 `rows` or `Batch::buffers`"
            ),
        };
        Err(Error::Size(message))
    }

    fn run(
        &self,
        request: &Request,
        inputs: &[Input<'_>],
        results: &Range<usize>,
    ) -> Result<Vec<f64>, Error> {
        let segments = self.segments(request, inputs, results.start);
        self.cache().run(&*self.driver, self.group_size, request, &segments)
    }

    fn call<'q, F: Future>(
        &self,
        queue: &'q RefCell<Queue>,
        inputs: &[Input<'_>],
        results: Range<usize>,
        mut body: impl FnMut(OnDevice<'q>) -> F,
    ) -> Result<Vec<F::Output>, Error> {
        // An allocation for each body would take longer than the rest of a row.
        let (mut outputs, mut arena) = (Vec::with_capacity(results.len()), Bump::new());
        let at_once = if queue.borrow().takes_turns { WAITING } else { 1 };
        for first in results.clone().step_by(at_once) {
            let tile = first..results.end.min(first + at_once);
            arena.reset();
            open(&mut queue.borrow_mut(), inputs, tile.clone());
            let start = |slot| {
                let mut body = Body::Waiting(Box::pin_in(body(OnDevice { queue, slot }), &arena));
                body.resume();
                body
            };
            let mut bodies: Vec<_> = (0..tile.len()).map(start).collect();
            while self.serve(&mut queue.borrow_mut(), inputs, &tile)? {
                for body in &mut bodies {
                    body.resume();
                }
            }
            outputs.extend(bodies.into_iter().map(Body::output));
        }
        Ok(outputs)
    }
}

impl<F: Future> Body<'_, F> {
    #[inline(always)]
    fn resume(&mut self) {
        if let Self::Waiting(body) = self
            && let Poll::Ready(output) = body.as_mut().poll(&mut Context::from_waker(Waker::noop()))
        {
            *self = Self::Done(output);
        }
    }

    fn output(self) -> F::Output {
        match self {
            Self::Done(output) => output,
            Self::Waiting(_) => unreachable!("a body waits only for a request"),
        }
    }
}

/// Makes `queue` ready for the bodies of these results.
fn open(queue: &mut Queue, inputs: &[Input<'_>], results: Range<usize>) {
    queue.results.resize(results.len() * queue.reductions, 0.0);
    queue.lens.clear();
    queue.slots = results.len();
    for input in inputs {
        match &input.layout {
            Layout::List(spans) => {
                queue.lens.extend(spans[results.clone()].iter().map(|own| own.len))
            }
            _ => queue.lens.extend(repeat_n(input.span(0).len, results.len())),
        }
    }
}

impl Gpu {
    /// The segments of `request`, whose slots start at the result `first`.
    ///
    /// Safe code can write a request by hand. So this panics where a kernel would leave its buffers.
    fn segments(&self, request: &Request, inputs: &[Input<'_>], first: usize) -> Vec<Segment> {
        let inputs = || request.inputs.iter().map(|&input| &inputs[input]);
        let strides: Option<Vec<_>> = inputs().map(Input::stride).collect();
        let mut segments: Vec<Segment> = Vec::new();
        for (slots, elements) in &request.slots {
            // More slots could overflow the sizes of a schedule.
            assert!(slots.end <= device::TILE, "no body has the slot {}", slots.end - 1);
            let span = move |input: &Input<'_>, slot| {
                let span = input.span(first + slot).slice(elements.clone());
                span.check_owner(&self.driver).map(|()| span).expect("inputs were checked")
            };
            let spans = |slot| inputs().map(move |input| span(input, slot));
            match &strides {
                Some(strides) if slots.len() > 1 => {
                    // If the last row lies within its buffer, so do those before it.
                    spans(slots.end - 1).for_each(drop);
                    segments
                        .push(Segment::new(slots.len(), spans(slots.start).zip(strides.clone())));
                }
                _ => slots.clone().for_each(|slot| Segment::append(&mut segments, spans(slot))),
            }
        }
        segments
    }

    /// Runs the passes that bodies wait for, and says whether there were any.
    fn serve(
        &self,
        queue: &mut Queue,
        inputs: &[Input<'_>],
        tile: &Range<usize>,
    ) -> Result<bool, Error> {
        if let Some(refusal) = queue.refusal {
            return Err(Error::of(refusal));
        }
        let requests = std::mem::take(&mut queue.requests);
        for request in &requests {
            let results = self.run(request, inputs, tile)?;
            for (at, reduction) in request.reductions.iter().enumerate() {
                let mut results = results.iter().skip(at).step_by(request.reductions.len());
                let own = &mut queue.results[reduction * queue.slots..];
                for (slots, _) in &request.slots {
                    own[slots.clone()]
                        .iter_mut()
                        .zip(&mut results)
                        .for_each(|(to, from)| *to = *from);
                }
            }
        }
        Ok(!requests.is_empty())
    }
}
