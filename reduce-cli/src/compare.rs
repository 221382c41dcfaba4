//! Whether two contracts have the same bits, and how far apart they are if not.

use std::fmt;

use rand::SeedableRng;
use serde::Serialize;

use crate::kernel::Kernel;
use crate::sample::Rng;
use crate::separate::{contrast, separate};
use crate::tree::Tree;
use crate::{Contract, Distribution, Error, Float, Input, Kind, MAX_LEN, Number};

/// The elements of all trials together, by default and at most.
const DEFAULT_WORK: usize = 2_000_000;
const MAX_WORK: usize = 2_000_000_000;

/// The reduction that [`compare`] looks at, and the trials that it runs.
pub struct CompareOptions<'a> {
    kind: Kind,
    float: Float,
    len: usize,
    weights: Option<&'a [f64]>,
    distribution: Distribution,
    trials: usize,
    seed: u64,
    progress: &'a dyn Fn(&str),
}

impl<'a> CompareOptions<'a> {
    /// A reduction of `len` normally distributed elements, in as many trials as take a moment.
    pub fn new(kind: Kind, float: Float, len: usize) -> Self {
        let (distribution, trials) = (Distribution::Normal, (DEFAULT_WORK / len.max(20)).max(10));
        Self { kind, float, len, weights: None, distribution, trials, seed: 0, progress: &|_| {} }
    }

    /// Fixes `y` of a dot product, such as the taps of a filter.
    pub fn weights(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Draws the elements from `distribution`.
    pub fn distribution(self, distribution: Distribution) -> Self {
        Self { distribution, ..self }
    }

    /// Sets the number of random inputs.
    pub fn trials(self, trials: usize) -> Self {
        Self { trials, ..self }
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

/// The answer of [`compare`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The length at which the contracts were compared.
    pub len: usize,
    /// `None` if both take the same steps, and so have the same bits on every input of this length.
    pub difference: Option<Difference>,
}

/// How the results of two different trees, A and B, relate.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Where the elements of the trials came from.
    #[serde(serialize_with = "crate::as_text")]
    pub distribution: Distribution,
    /// The number of random inputs.
    pub trials: usize,
    /// The number on which the bits differ.
    pub differing: usize,
    /// The number on which a result is infinite or NaN. The distances and the counts of the
    /// nearer result leave those out.
    pub non_finite: usize,
    /// The median distance between finite results that differ, in units in the last place.
    pub median_ulps: u64,
    /// The greatest such distance.
    pub max_ulps: u64,
    /// The number of differing trials in which A is nearer the exact result.
    pub a_nearer: usize,
    /// The same for B.
    pub b_nearer: usize,
    /// A small input that separates them, if the search found one.
    pub witness: Option<Witness>,
}

/// An input on which two contracts disagree.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Witness {
    /// The input.
    pub input: Input,
    /// The result of A.
    pub a: Number,
    /// The result of B.
    pub b: Number,
}

/// Compares the trees of `a` and `b` and, if they differ, their results.
///
/// # Errors
///
/// If a contract does not apply or leaves its bits to the backend, or the options are past a limit.
pub fn compare(a: &Contract, b: &Contract, options: &CompareOptions) -> Result<Comparison, Error> {
    let &CompareOptions { kind, float, len, distribution, trials, .. } = options;
    Error::check_limit("the length", len, MAX_LEN)?;
    Error::check_limit("the number of trials", trials, MAX_WORK / len.max(20))?;
    let mut input = kind.zeros(float, len);
    let weights = options.weights.map(|y| y.iter().map(|&y| float.round(y)).collect::<Vec<_>>());
    input.y = weights.clone().or(input.y);
    let (a, b) = (&Kernel::new(a, kind, float)?, &Kernel::new(b, kind, float)?);
    for kernel in [a, b] {
        kernel.check_input(&input)?;
        if kernel.has_permission() {
            return Err(Error::invalid(format!(
                "`{}` leaves its bits to the backend, so it has no one tree to compare",
                kernel.contract
            )));
        }
    }
    let Some(contrast) = contrast(a, &Tree::new(a, len), b) else {
        return Ok(Comparison { len, difference: None });
    };

    let mut rng = Rng::seed_from_u64(options.seed);
    (options.progress)("searching for an input that separates them");
    let mut witness = separate([a, b], &contrast, len, weights.as_deref(), &mut rng);
    let (mut differing, mut a_nearer, mut b_nearer, mut ulps) = (0, 0, 0, Vec::new());
    let mut non_finite = 0;
    for trial in 0..trials {
        if trial % trials.div_ceil(1000) == 0 {
            (options.progress)(&format!("trial {trial} of {trials}"));
        }
        distribution.fill(&mut input.x, float, &mut rng);
        if let Some(y) = input.y.as_mut().filter(|_| weights.is_none()) {
            distribution.fill(y, float, &mut rng);
        }
        let results = [a.run(&input), b.run(&input)];
        let is_finite = results.iter().all(|result| result.value.is_finite());
        non_finite += usize::from(!is_finite);
        if results[0] == results[1] {
            continue;
        }
        differing += 1;
        witness.get_or_insert_with(|| input.clone());
        if is_finite {
            ulps.push(results[0].ulps_to(results[1]));
            let lead = lead_of_first(kind, &input, results.map(|result| result.value));
            a_nearer += usize::from(lead > 0.0);
            b_nearer += usize::from(lead < 0.0);
        }
    }
    ulps.sort_unstable();
    let difference = Difference {
        distribution,
        trials,
        differing,
        non_finite,
        median_ulps: ulps.get(ulps.len() / 2).copied().unwrap_or(0),
        max_ulps: ulps.last().copied().unwrap_or(0),
        a_nearer,
        b_nearer,
        witness: witness.map(|input| Witness { a: a.run(&input), b: b.run(&input), input }),
    };
    Ok(Comparison { len, difference: Some(difference) })
}

/// Positive if the first result is nearer the exact one than the second is, and negative if it is
/// further.
fn lead_of_first(kind: Kind, input: &Input, [first, second]: [f64; 2]) -> f64 {
    let error = if kind == Kind::Norm {
        // To first order. The square is split, as it may not fit one `f64`.
        let square = first * first;
        let low = Float::F64.fma(first, first, -square);
        (kind.exact_sum_less(input, square) - low) / (first + second)
    } else {
        kind.exact_sum_less(input, first)
    };
    (error + (first - second)).abs() - error.abs()
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let len = self.len;
        let Some(difference) = &self.difference else {
            return write!(f, "The same tree at length {len}: every input gives the same bits.");
        };
        let Difference { distribution, trials, differing, a_nearer, b_nearer, .. } = *difference;
        let share = |count: usize, of: usize| 100.0 * count as f64 / of.max(1) as f64;
        writeln!(f, "Different trees at length {len}.\n")?;
        let percent = share(differing, trials);
        writeln!(f, "differ  {percent:.2}% ({differing} of {trials} trials on {distribution})")?;
        if differing > 0 {
            let Difference { median_ulps, max_ulps, .. } = difference;
            writeln!(f, "by      {median_ulps} ULP at the median, {max_ulps} at most")?;
            let (a, b) = (share(a_nearer, differing), share(b_nearer, differing));
            writeln!(f, "nearer  A in {a:.1}% of those, B in {b:.1}%")?;
        }
        if let count @ 1.. = difference.non_finite {
            writeln!(
                f,
                "note    in {count} trials a result is infinite or NaN, and neither is nearer"
            )?;
        }
        match &difference.witness {
            Some(Witness { input, a, b }) => {
                write!(f, "\ninput   {input}\nA       {a}\nB       {b}")
            }
            None => write!(f, "\nThe search found no input that separates them."),
        }
    }
}
