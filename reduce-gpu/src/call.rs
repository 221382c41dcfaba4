//! Runs the bodies of one call on the host, and between their steps, their passes on the device.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use reduce_runtime::expansion::device::{Device, OnDevice, Queue};

use crate::buffer::{Batch, Layout, Span, View};
use crate::error::Error;
use crate::gpu::Gpu;

/// The most bodies that wait at once. So many outweigh a launch, and still fit the host's cache.
const TILE: usize = 1 << 14;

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

enum Body<F: Future> {
    Waiting(Pin<Box<F>>),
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

    fn call<'q, F: Future>(
        &self,
        queue: &'q RefCell<Queue>,
        inputs: &[Input<'_>],
        results: Option<usize>,
        mut body: impl FnMut(OnDevice<'q>) -> F,
    ) -> Result<Vec<F::Output>, Error> {
        let count = self.check(inputs, results)?;
        let (mut outputs, mut bodies) = (Vec::with_capacity(count), Vec::new());
        let at_once = if queue.borrow().takes_turns { TILE } else { 1 };
        for first in (0..count).step_by(at_once) {
            let tile = first..count.min(first + at_once);
            let start = |slot| Body::Waiting(Box::pin(body(OnDevice { queue, slot })));
            open(&mut queue.borrow_mut(), inputs, tile.clone());
            bodies.extend((0..tile.len()).map(start));
            loop {
                bodies.iter_mut().for_each(Body::resume);
                if !self.serve(&mut queue.borrow_mut(), inputs, first)? {
                    break;
                }
            }
            outputs.extend(bodies.drain(..).map(Body::output));
        }
        Ok(outputs)
    }
}

impl<F: Future> Body<F> {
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
    queue.inputs = inputs.len();
    queue.results.resize(results.len() * queue.reductions, 0.0);
    queue.lens.clear();
    for index in results {
        queue.lens.extend(inputs.iter().map(|input| input.span(index).len));
    }
}

impl Gpu {
    /// The number of results. `room` is the length of the output of `gpu_each`.
    fn check(&self, inputs: &[Input<'_>], room: Option<usize>) -> Result<usize, Error> {
        let counts: Vec<_> =
            inputs.iter().map(|input| input.check(self)).collect::<Result<_, _>>()?;
        let mut counts = counts.into_iter().flatten();
        let Some(room) = room else { return Ok(1) };
        let message = match (counts.clone().next(), counts.find(|&count| count != room)) {
            (Some(_), None) => return Ok(room),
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

    /// Runs the passes that bodies wait for, and says whether there were any. The body in slot zero
    /// has the result `first`.
    fn serve(&self, queue: &mut Queue, inputs: &[Input<'_>], first: usize) -> Result<bool, Error> {
        if let Some(refusal) = queue.refusal {
            return Err(Error::of(refusal));
        }
        let requests = std::mem::take(&mut queue.requests);
        for request in &requests {
            let mut spans = Vec::with_capacity(request.slots.len() * request.inputs.len());
            for (slot, elements) in &request.slots {
                let span =
                    |&input: &usize| inputs[input].span(first + slot).slice(elements.clone());
                spans.extend(request.inputs.iter().map(span));
            }
            let results = self.cache().run(&*self.driver, self.group_size, request, &spans)?;
            for ((slot, _), own) in
                request.slots.iter().zip(results.chunks(request.reductions.len()))
            {
                for (reduction, &result) in request.reductions.iter().zip(own) {
                    queue.results[slot * queue.reductions + reduction] = result;
                }
            }
        }
        Ok(!requests.is_empty())
    }
}
