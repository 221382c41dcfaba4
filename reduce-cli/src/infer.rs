//! Recovers the contract of a black box.
//!
//! One question reveals a tree: do these two elements meet before that third one ([`probe`])? The
//! answers suggest how an input is cut into blocks ([`cuts`]) and how a block is summed ([`block`]).
//! Each candidate is given every [`arithmetic`], rivals are played off against each other
//! ([`duel`]), and the simplest survivor must pass fresh trials ([`verify`]). Only that last step
//! needs to be right: a poor suggestion costs time, or ends in a refusal.

mod arithmetic;
mod black_box;
mod block;
mod cuts;
mod duel;
mod group;
mod probe;
mod process;
mod verify;

use std::fmt;

use rand::SeedableRng;
use reduce_contract::{Init, Keys, Preset};
use serde::Serialize;

pub use self::black_box::{BlackBox, Element};
use self::verify::Verdict;
use crate::kernel::Kernel;
use crate::sample::Rng;
use crate::separate::contrast;
use crate::tree::Tree;
use crate::{Contract, Error, Fault, Float, Input, Kind, MAX_LEN, Number};

/// How far [`infer`] looks.
pub struct InferOptions<'a> {
    max_len: usize,
    seed: u64,
    progress: &'a dyn Fn(&str),
}

impl<'a> InferOptions<'a> {
    /// Lengths up to 2^20.
    pub fn new() -> Self {
        Self { max_len: 1 << 20, seed: 0, progress: &|_| {} }
    }

    /// Sets the longest input. Nothing is learnt or claimed of longer ones.
    pub fn max_len(self, max_len: usize) -> Self {
        Self { max_len, ..self }
    }

    /// Seeds the random inputs.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Calls `progress` now and then with a line on the work in hand.
    pub fn progress(self, progress: &'a dyn Fn(&str)) -> Self {
        Self { progress, ..self }
    }
}

impl Default for InferOptions<'_> {
    fn default() -> Self {
        Self::new()
    }
}

/// The answer of [`infer`]. It prints as an attribute and a comment.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Inference {
    /// The simplest contract found that has the bits of the box: a preset, if one does.
    #[serde(serialize_with = "crate::as_text")]
    pub contract: Contract,
    /// The keys that were recovered, with no preset.
    #[serde(serialize_with = "crate::as_text")]
    pub keys: Contract,
    /// Every preset that takes the same steps at the lengths checked.
    pub presets: Vec<&'static str>,
    /// What the box computes.
    pub kind: Kind,
    /// The type of its elements.
    #[serde(rename = "type", serialize_with = "crate::as_text")]
    pub float: Float,
    /// The number of fresh inputs on which the contract had the bits of the box.
    pub trials: usize,
    /// The length of the longest of them.
    pub max_len: usize,
}

/// Finds the simplest contract that has the bits of `black_box`, and checks it on fresh inputs.
///
/// # Errors
///
/// [`Error::Declined`] if the box fails or varies, or no contract is found for it.
pub fn infer(black_box: BlackBox, options: &InferOptions) -> Result<Inference, Error> {
    Error::check_limit("the longest input", options.max_len, MAX_LEN)?;
    if options.max_len < 4 {
        return Err(Error::invalid("the longest input must have 4 elements or more"));
    }
    let mut search = Search {
        float: black_box.float(),
        kind: if black_box.takes_y() { Kind::Dot } else { Kind::Sum },
        black_box,
        options,
        rng: Rng::seed_from_u64(options.seed),
        answers: probe::Answers::new(),
        wide_squares: false,
        nearest: None,
    };
    search.identify()?;
    search.check_steady()?;
    search.run()
}

struct Search<'a, 'b> {
    black_box: BlackBox<'b>,
    options: &'a InferOptions<'a>,
    kind: Kind,
    float: Float,
    rng: Rng,
    answers: probe::Answers,
    /// Whether the box adds f32 squares in f64, which takes another kind of question.
    wide_squares: bool,
    /// The refuted candidate that held up to the greatest length, and the input that refuted it.
    nearest: Option<(Kernel, Input)>,
}

impl Search<'_, '_> {
    fn call(&mut self, input: &Input) -> Result<Number, Error> {
        self.black_box.call(input)
    }

    fn kernel(&self, keys: Keys) -> Option<Kernel> {
        Kernel::new(&Contract::from_keys(keys), self.kind, self.float).ok()
    }

    /// Finds out what the box computes.
    fn identify(&mut self) -> Result<(), Error> {
        let y = (self.kind == Kind::Dot).then(|| vec![2.0, 5.0, 7.0]);
        let input = Input { float: self.float, x: vec![3.0, -4.0, 12.0], y };
        let result = self.call(&input)?;
        self.kind = match (self.kind, result.value) {
            (Kind::Dot, 70.0) => Kind::Dot,
            (Kind::Sum, 11.0) => Kind::Sum,
            (Kind::Sum, 169.0) => Kind::Squares,
            (Kind::Sum, 13.0) => Kind::Norm,
            _ => {
                let message = format!(
                    "the box gives {result}, which is no sum, sum of squares, norm or dot product"
                );
                return Err(Error::declined(Fault::Inexpressible, message, &input));
            }
        };
        Ok(())
    }

    fn run(mut self) -> Result<Inference, Error> {
        let empty = self.call(&self.kind.zeros(self.float, 0))?;
        let init = empty.value.is_sign_negative().then_some(Init::NegativeZero);
        let base = Keys { init, ..Keys::NONE };

        if self.kind.squares() && self.float == Float::F32 && self.absorbs_nothing()? {
            self.wide_squares = true;
            self.answers.clear();
        }
        if self.absorbs_nothing()? {
            if self.kind.squares() {
                // Exact and compensated sums of squares would pass each other's trials.
                let message = "the box adds squares more accurately than f64 does, which hides \
                    their order; infer from its sum or dot product, whose terms can cancel";
                let (input, _) = self.question(4, [1, 2, 0]);
                return Err(Error::declined(Fault::Inexpressible, message, &input));
            }
            let kernels = arithmetic::accurate(base).filter_map(|keys| self.kernel(keys)).collect();
            if let Some(found) = self.attempt(kernels)? {
                return Ok(found);
            }
        } else {
            for cuts in self.cuts(base)? {
                (self.options.progress)("probing the order within a block");
                let orders = self.block_orders(&cuts)?;
                let orders = self.best_shapes(orders, &cuts)?;
                let kernels = orders.iter().flat_map(|order| self.arithmetics(order)).collect();
                let kernels = self.best_kernels(kernels, &cuts)?;
                if let Some(found) = self.attempt(kernels)? {
                    return Ok(found);
                }
            }
        }
        // With no candidate at all, a plain loop serves to show what the box does.
        match self.attempt(Vec::from_iter(self.kernel(Keys { lanes: Some(1), ..base })))? {
            Some(found) => Ok(found),
            None => Err(self.refusal()?),
        }
    }

    /// The simplest of `candidates` that passes every trial.
    fn attempt(&mut self, mut candidates: Vec<Kernel>) -> Result<Option<Inference>, Error> {
        candidates.sort_by_cached_key(complexity);
        while !candidates.is_empty() {
            let kernel = candidates.remove(0);
            let (input, result) = match self.verify(&kernel)? {
                Verdict::Holds { trials, lens } => {
                    return Ok(Some(self.inference(&kernel, trials, &lens)));
                }
                Verdict::Fails(input, result) => (input, result),
            };
            candidates.retain(|other| other.run(&input) == result);
            if self.nearest.as_ref().is_none_or(|(_, earlier)| earlier.len() <= input.len()) {
                self.nearest = Some((kernel, input));
            }
        }
        Ok(None)
    }

    fn inference(&self, kernel: &Kernel, trials: usize, lens: &[usize]) -> Inference {
        let named =
            |preset| Some((preset, self.kernel(Keys { preset: Some(preset), ..Keys::NONE })?));
        let mut presets: Vec<_> = Preset::all().filter_map(named).collect();
        for &len in lens {
            presets.retain(|(_, other)| contrast(kernel, &Tree::new(kernel, len), other).is_none());
        }
        presets.sort_by_key(|(preset, _)| preset.keys(self.float).count());
        // One key is as simple as a name, and says more.
        let preset = presets.first().filter(|_| kernel.contract.keys().count() > 1);
        Inference {
            contract: preset.map_or(kernel.contract, |(_, preset)| preset.contract),
            keys: kernel.contract,
            presets: presets.iter().map(|(preset, _)| preset.name()).collect(),
            kind: self.kind,
            float: self.float,
            trials,
            max_len: self.options.max_len,
        }
    }

    fn refusal(&mut self) -> Result<Error, Error> {
        let (kernel, mut input) = self.nearest.take().expect("a candidate has just been refuted");
        self.repeat(&input)?;
        input.shrink(200, |input| Ok(self.call(input)? != kernel.run(input)))?;
        let result = self.call(&input)?;
        let message = format!(
            "no contract was found for this {}: the nearest, `{}`, gives {} where the box \
             gives {result}",
            self.kind,
            kernel.contract,
            kernel.run(&input),
        );
        Ok(Error::declined(Fault::Inexpressible, message, &input))
    }
}

/// Fewer keys come first, then fewer accumulators, then less text.
fn complexity(kernel: &Kernel) -> impl Ord + use<> {
    let contract = kernel.contract;
    (contract.keys().count(), kernel.plan.order.unroll, contract.to_string().len())
}

impl fmt::Display for Inference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { contract, keys, trials, max_len, .. } = self;
        write!(f, "#[reduction({contract})]\n// ")?;
        if contract != keys {
            write!(f, "{keys}; ")?;
        }
        write!(f, "no mismatch in {trials} trials, lengths 0 to {max_len}")?;
        match self.presets.get(1..) {
            Some(others @ [_, ..]) if contract != keys => {
                write!(f, "\n// the same for this {}: {}", self.kind, others.join(", "))
            }
            _ => Ok(()),
        }
    }
}
