//! Checks a candidate on inputs that had no part in choosing it.

use std::collections::BTreeMap;

use rand::Rng as _;
use reduce_contract::Summation;

use super::Search;
use crate::kernel::Kernel;
use crate::sample::{self, Distribution};
use crate::tree::Tree;
use crate::{Error, Fault, Input, Kind, Number};

/// Every length up to this is checked.
const DENSE_LEN: usize = 300;
/// The number of kinds of input that [`Search::trial`] takes in turn.
const FAMILIES: usize = 6;

pub(super) enum Verdict {
    Holds {
        trials: usize,
        lens: Vec<usize>,
    },
    /// With the result that the box gave.
    Fails(Input, Number),
}

impl Search<'_, '_> {
    /// Declines a box whose result depends on more than its input.
    pub(super) fn check_steady(&mut self) -> Result<(), Error> {
        for len in [5, 11, 40, 100, 1000, 50_000] {
            for family in 0..2 {
                let input = self.trial(len.min(self.options.max_len), family);
                self.repeat(&input)?;
            }
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self, input: &Input) -> Result<(), Error> {
        let first = self.call(input)?;
        for _ in 0..16 {
            let again = self.call(input)?;
            if again != first {
                let message = format!(
                    "the box varies between calls, with the address of its input or with timing: \
                     it gave {first} and then {again}"
                );
                return Err(Error::declined(Fault::Varies, message, input));
            }
        }
        Ok(())
    }

    pub(super) fn verify(&mut self, kernel: &Kernel) -> Result<Verdict, Error> {
        let efforts = self.efforts(kernel);
        let mut trials = 0;
        for (&len, &effort) in &efforts {
            (self.options.progress)(&format!("checking a contract at length {len}"));
            let count = ((1 << 18) / (len + 1)).clamp(3, effort);
            let triplets = self.triplets(kernel, len, count / 2);
            for trial in 0..count + triplets.len() {
                let input = match trial.checked_sub(count) {
                    None if trial == FAMILIES && self.kind == Kind::Dot => {
                        sample::underflowing(self.float, len)
                    }
                    None => self.trial(len, trial % FAMILIES),
                    Some(index) => self.question(len, triplets[index]).0,
                };
                let result = self.call(&input)?;
                if result != kernel.run(&input) {
                    return Ok(Verdict::Fails(input, result));
                }
                trials += 1;
            }
        }
        Ok(Verdict::Holds { trials, lens: efforts.into_keys().collect() })
    }

    /// The lengths to check, each with the most trials that it is worth.
    fn efforts(&mut self, kernel: &Kernel) -> BTreeMap<usize, usize> {
        let (order, round, max_len) = (&kernel.plan.order, kernel.round(), self.options.max_len);
        let dense = DENSE_LEN.max(2 * round + 1);
        let mut efforts: BTreeMap<_, _> = (0..=dense).map(|len| (len, 2 * FAMILIES)).collect();
        let mut len = dense;
        while len < max_len {
            len = max_len.min(len + self.rng.random_range(len / 4..len / 2));
            efforts.insert(len, 2 * FAMILIES);
        }
        // A wrong threshold shows at few lengths, so these get more trials.
        let sizes = [order.split, order.chunk].into_iter().flatten().map(|size| size as usize);
        for size in sizes.chain([round, 16 * round]) {
            let around = (1..=3).flat_map(|times| times * size - 1..=times * size + 2);
            efforts.extend(around.map(|len| (len, 8 * FAMILIES)));
        }
        efforts.retain(|&len, _| len <= max_len);
        efforts
    }

    /// The triplets of the last `count` additions, which hold the folds and the tail, and of as many
    /// others, each in its true form and in a false one.
    fn triplets(&mut self, kernel: &Kernel, len: usize, count: usize) -> Vec<[usize; 3]> {
        if kernel.plan.summation != Summation::Plain {
            return Vec::new();
        }
        let tree = Tree::new(kernel, len);
        let mut nodes: Vec<_> = tree.joins().rev().take(count).collect();
        if tree.joins().len() > count {
            nodes.extend((0..count).map(|_| self.rng.random_range(tree.joins())));
        }
        let triplets = nodes.into_iter().filter_map(|node| tree.triplet(node));
        // A box that absorbs nothing would agree to every true one.
        triplets.flat_map(|[a, b, c]| [[a, b, c], [a, c, b]]).collect()
    }

    /// A random input of one family. No term or sum overflows.
    fn trial(&mut self, len: usize, family: usize) -> Input {
        let (kind, float, rng) = (self.kind, self.float, &mut self.rng);
        let mut input = kind.zeros(float, len);
        input.y.iter_mut().for_each(|y| Distribution::Uniform(1.0, 2.0).fill(y, float, rng));
        match family {
            0 | 2 if !kind.squares() => {
                // The wider range reaches beyond what compensation or an f64 accumulator holds.
                let range = if family == 0 { 4 } else { 2 * float.precision() as u8 };
                Distribution::Wide(range).fill(&mut input.x, float, rng);
                sample::cancel(&mut input, rng);
            }
            0 | 1 => Distribution::Normal.fill(&mut input.x, float, rng),
            5 if kind == Kind::Sum && len % 2 == 1 => {
                let least_normal = sample::least_normal(float);
                Distribution::Uniform(-least_normal, least_normal).fill(&mut input.x, float, rng);
            }
            5 if len % 8 == 2 => input.x.fill(-0.0),
            _ if len > 0 => {
                // A few terms, anywhere or among the last, so that each of their roundings shows.
                let start =
                    if family == 3 { len.saturating_sub(rng.random_range(2..16)) } else { 0 };
                let places: Vec<_> = (0..8).map(|_| rng.random_range(start..len)).collect();
                sample::plant(&mut input, kind, &places, rng);
            }
            _ => {}
        }
        input
    }
}
