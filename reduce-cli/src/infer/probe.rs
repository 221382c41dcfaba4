//! Questions about the shape of the box's tree, which its arithmetic does not affect.

use std::collections::HashMap;

use super::Search;
use crate::sample::power_of_two;
use crate::{Error, Input, Kind};

/// What [`Search::meet_first`] has found so far, by length and triplet.
pub(super) type Answers = HashMap<(usize, [usize; 3]), bool>;

impl Search<'_, '_> {
    /// An input that tells whether elements `a` and `b` meet before either meets `c`, and the
    /// result that says they do not.
    pub(super) fn question(&self, len: usize, [a, b, c]: [usize; 3]) -> (Input, f64) {
        let mut input = self.kind.zeros(self.float, len);
        if !self.kind.squares() {
            // The 1 survives only if the huge values have cancelled before it comes.
            let huge = power_of_two(120);
            (input.x[a], input.x[b], input.x[c]) = (huge, -huge, 1.0);
            return (input, 0.0);
        }
        // Squares cannot cancel. But two small ones of 0.4 ULP each count only if they have been
        // added to each other first. The large values are such that one more ULP changes the root.
        let ulp = if self.wide_squares {
            // An ULP of f64 shows in f32 only at a tie. A fourth term makes one wherever it is, as
            // it is too small to absorb anything. Without a fourth, an unrounded square may.
            match (0..len).find(|index| ![a, b, c].contains(index)) {
                Some(d) => (input.x[c], input.x[d]) = (1.125, 5.0 / 4096.0),
                None => input.x[c] = 4613.0 / 4096.0,
            }
            f64::EPSILON
        } else {
            input.x[c] = 1.5;
            power_of_two(2 - self.float.precision() as i32)
        };
        let large = self.float.round(input.x.iter().map(|x| x * x).sum());
        let small = self.float.round((0.4 * ulp).sqrt());
        (input.x[a], input.x[b]) = (small, small);
        (input, if self.kind == Kind::Norm { self.float.round(large.sqrt()) } else { large })
    }

    /// Whether answers at this length can be trusted, whatever the box's arithmetic is.
    pub(super) fn can_probe(&self, len: usize) -> bool {
        len > 3 || !self.wide_squares
    }

    /// Whether, among `len` elements, the first two of `triplet` meet before either meets the third.
    pub(super) fn meet_first(&mut self, len: usize, triplet: [usize; 3]) -> Result<bool, Error> {
        if let Some(&answer) = self.answers.get(&(len, triplet)) {
            return Ok(answer);
        }
        let (input, no) = self.question(len, triplet);
        let answer = self.call(&input)?.value != no;
        self.answers.insert((len, triplet), answer);
        Ok(answer)
    }

    /// Whether small terms survive in any order, as in an exact or compensated sum.
    pub(super) fn absorbs_nothing(&mut self) -> Result<bool, Error> {
        for triplet in [[0, 1, 2], [0, 2, 1], [1, 2, 0]] {
            if !self.meet_first(4, triplet)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Sorts `others` into the subtrees that `pivot` meets on its way to the root, in that order.
    pub(super) fn subtrees_met(
        &mut self,
        len: usize,
        pivot: usize,
        others: &[usize],
    ) -> Result<Vec<Vec<usize>>, Error> {
        let mut subtrees: Vec<Vec<usize>> = Vec::new();
        'elements: for &element in others {
            let (mut low, mut high) = (0, subtrees.len());
            while low < high {
                let middle = low.midpoint(high);
                let member = subtrees[middle][0];
                if self.meet_first(len, [pivot, member, element])? {
                    low = middle + 1;
                } else if self.meet_first(len, [pivot, element, member])? {
                    high = middle;
                } else {
                    subtrees[middle].push(element);
                    continue 'elements;
                }
            }
            subtrees.insert(low, vec![element]);
        }
        Ok(subtrees)
    }

    /// The additions among `elements` in post-order, each named by the lowest element of either
    /// operand.
    pub(super) fn steps_among(
        &mut self,
        len: usize,
        elements: &[usize],
    ) -> Result<Vec<(usize, usize)>, Error> {
        let mut steps = Vec::new();
        if let [pivot, others @ ..] = elements {
            for subtree in self.subtrees_met(len, *pivot, others)? {
                steps.extend(self.steps_among(len, &subtree)?);
                steps.push((*pivot, subtree[0]));
            }
        }
        Ok(steps)
    }
}
