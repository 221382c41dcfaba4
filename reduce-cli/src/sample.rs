//! Seeded random inputs.

use std::fmt;
use std::str::FromStr;

use rand::Rng as _;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_distr::StandardNormal;

use crate::{Error, Float, Input, Kind};

pub(crate) type Rng = rand_chacha::ChaCha8Rng;

/// Where the elements of a trial come from. It prints as, and parses from, `normal`,
/// `uniform:LOW,HIGH` or `wide:EXPONENT`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Distribution {
    /// Mean 0 and variance 1.
    Normal,
    /// Uniform between two values.
    Uniform(f64, f64),
    /// Either sign, with an exponent of two that is uniform from minus this to plus this.
    Wide(u8),
}

impl Distribution {
    pub(crate) fn draw(self, rng: &mut Rng) -> f64 {
        match self {
            Self::Normal => rng.sample(StandardNormal),
            Self::Uniform(low, high) => low + (high - low) * rng.random::<f64>(),
            Self::Wide(range) => {
                let exponent = rng.random_range(-i32::from(range)..=range.into());
                sign(rng) * rng.random_range(1.0..2.0) * power_of_two(exponent)
            }
        }
    }

    /// Draws each of `values` afresh.
    pub(crate) fn fill(self, values: &mut [f64], float: Float, rng: &mut Rng) {
        values.fill_with(|| float.round(self.draw(rng)));
    }
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Normal => f.write_str("normal"),
            Self::Uniform(low, high) => write!(f, "uniform:{low:?},{high:?}"),
            Self::Wide(range) => write!(f, "wide:{range}"),
        }
    }
}

impl FromStr for Distribution {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let uniform = |range: &str| {
            let (low, high) = range.split_once(',')?;
            let (low, high): (f64, f64) = (low.trim().parse().ok()?, high.trim().parse().ok()?);
            (low < high && (high - low).is_finite()).then_some(Self::Uniform(low, high))
        };
        let parsed = match text.split_once(':') {
            None if text == "normal" => Some(Self::Normal),
            Some(("uniform", range)) => uniform(range),
            Some(("wide", range)) => range.parse().ok().map(Self::Wide),
            _ => None,
        };
        parsed.ok_or_else(|| {
            Error::invalid(
                "expected `normal`, `uniform:LOW,HIGH` with LOW below HIGH, or `wide:EXPONENT` \
                 with an exponent up to 255",
            )
        })
    }
}

pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

pub(crate) fn least_normal(float: Float) -> f64 {
    power_of_two(1 - float.max_exponent())
}

/// The factors of `len` products that round to -0.
pub(crate) fn underflowing(float: Float, len: usize) -> Input {
    let least = least_normal(float) * power_of_two(1 - float.precision() as i32);
    Input { float, x: vec![-least; len], y: Some(vec![0.25; len]) }
}

fn sign(rng: &mut Rng) -> f64 {
    if rng.random() { 1.0 } else { -1.0 }
}

/// Gives the elements at `places` terms that are apt to show how they are added: terms that
/// cancel, tie, or are absorbed by one another. `y` is left as it is.
pub(crate) fn plant(input: &mut Input, kind: Kind, places: &[usize], rng: &mut Rng) {
    let float = input.float;
    let precision = float.widened().precision() as i32;
    let top = if float.max_exponent() < 60 { 12 } else { 0 };
    let scales = [0, 0, 1, 2, precision, 26, 60, 120];
    let scales = if rng.random() { &scales[..4] } else { &scales[..] };
    let mut terms: Vec<f64> = Vec::new();
    for &place in places {
        let mantissa = if rng.random_ratio(1, 4) { 1.0 } else { rng.random_range(1.0..2.0) };
        let scale = scales.choose(rng).map_or(0, |scale| top - scale);
        let term = match terms.choose(rng) {
            Some(earlier) if rng.random_ratio(1, 3) => -earlier,
            _ => float.round(sign(rng) * mantissa * power_of_two(scale)),
        };
        let x = match &input.y {
            Some(y) => term / y[place],
            None if kind.squares() => term.abs().sqrt(),
            None => term,
        };
        input.x[place] = Some(float.round(x)).filter(|x| x.is_finite()).unwrap_or(0.0);
        terms.push(term);
    }
}

/// Makes half of the terms the negatives of the others, in random places. The result is then
/// nothing but rounding errors, so it shows a change anywhere in the tree.
pub(crate) fn cancel(input: &mut Input, rng: &mut Rng) {
    let mut places: Vec<usize> = (0..input.len()).collect();
    places.shuffle(rng);
    for pair in places.chunks(2) {
        let &[from, to] = pair else {
            input.x[pair[0]] = 0.0;
            continue;
        };
        input.x[to] = -input.x[from];
        input.y.iter_mut().for_each(|y| y[to] = y[from]);
    }
}
