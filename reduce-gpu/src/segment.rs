//! Results of one length at equal distances, such as all rows of a matrix, or one buffer of a list.

use crate::buffer::Span;
use crate::geometry::WIDEST_LOAD;

pub struct Segment {
    pub results: u64,
    /// The elements of the first result, and the bytes from those of each result to the next.
    pub inputs: Vec<(Span, u64)>,
}

impl Segment {
    pub fn new(results: usize, inputs: impl Iterator<Item = (Span, u64)>) -> Self {
        Self { results: results as u64, inputs: inputs.collect() }
    }

    /// The elements of each input of each result.
    pub fn len(&self) -> u64 {
        self.inputs[0].0.len as u64
    }

    /// Adds the result with these inputs to the last of `segments` if it fits, and else after that.
    pub fn append(segments: &mut Vec<Self>, spans: impl Iterator<Item = Span> + Clone) {
        if !segments.last_mut().is_some_and(|last| last.extend(spans.clone())) {
            segments.push(Self::new(1, spans.map(|span| (span, 0))));
        }
    }

    fn extend(&mut self, spans: impl Iterator<Item = Span> + Clone) -> bool {
        let distance =
            |first: Span, span: Span| span.address.offset.wrapping_sub(first.address.offset);
        let fits = |(&(first, stride), span): (&(Span, u64), Span)| {
            (first.address.memory, first.len) == (span.address.memory, span.len)
                && (self.results == 1 || distance(first, span) == stride.wrapping_mul(self.results))
        };
        if !self.inputs.iter().zip(spans.clone()).all(fits) {
            return false;
        }
        if self.results == 1 {
            for ((first, stride), span) in self.inputs.iter_mut().zip(spans) {
                *stride = distance(*first, span);
            }
        }
        self.results += 1;
        true
    }

    pub fn is_aligned(&self) -> bool {
        let is_aligned = |bytes: u64| bytes.is_multiple_of(WIDEST_LOAD as u64);
        self.inputs.iter().all(|(first, stride)| is_aligned(first.address.offset | stride))
    }
}
