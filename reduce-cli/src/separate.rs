//! Finds a small input on which two kernels disagree.

use std::convert::Infallible;

use rand::Rng as _;
use rand::seq::SliceRandom;
use reduce_contract::Summation;

use crate::kernel::Kernel;
use crate::sample::{self, Distribution, Rng};
use crate::tree::{Parting, Tree};
use crate::{Input, Kind};

/// How two kernels of one kind and type differ at one length.
pub(crate) enum Contrast {
    /// They take other steps, which these few elements can show.
    Steps(Vec<usize>),
    /// They differ only in the sign of a zero sum, as this input shows.
    Zero(Input),
}

/// How `a`, whose tree is `tree`, differs from `b`. `None` proves that their bits agree.
pub(crate) fn contrast(a: &Kernel, tree: &Tree, b: &Kernel) -> Option<Contrast> {
    let node = match tree.parting(&Tree::new(b, tree.len())) {
        Some(Parting::Shape(triplet))
            if [a, b].iter().all(|k| k.plan.summation == Summation::Plain) =>
        {
            return Some(Contrast::Steps(triplet.into()));
        }
        Some(Parting::Shape([first, ..])) => tree.parent(first),
        Some(Parting::Rounding(node)) => Some(node),
        None if a.plan.summation != b.plan.summation => tree.joins().next(),
        None => None,
    };
    let Some(node) = node else {
        return negative_zeros(a, b, tree.len())
            .find(|input| a.run(input) != b.run(input))
            .map(Contrast::Zero);
    };
    // A rounding may show only once a term from above has cancelled the bulk of the sum.
    let operands = tree.operands(node).into_iter().flatten();
    let below = operands.flat_map(|node| tree.operands(node).unwrap_or([node; 2]));
    let ancestors = std::iter::successors(Some(node), |&node| tree.parent(node));
    let above = ancestors.filter_map(|node| tree.sibling(node)).take(4);
    let mut places: Vec<_> = below.chain(above).map(|node| tree.first(node)).collect();
    places.dedup();
    Some(Contrast::Steps(places))
}

/// The inputs that the starting zeros, which a tree leaves out, can affect: terms that are -0, and
/// products that round to it, whose sign survives a start of +0 only in a fused step.
fn negative_zeros(a: &Kernel, b: &Kernel, len: usize) -> impl Iterator<Item = Input> {
    let Kernel { kind, float, .. } = *a;
    let zeros = (a.plan.negative_init != b.plan.negative_init)
        .then(|| Input { x: vec![-0.0; len], ..kind.zeros(float, len) });
    zeros.into_iter().chain((kind == Kind::Dot).then(|| sample::underflowing(float, len)))
}

/// Searches for an input of `len` elements that shows `contrast`. `weights` fixes `y`, except
/// for the sign of a zero.
pub(crate) fn separate(
    [a, b]: [&Kernel; 2],
    contrast: &Contrast,
    len: usize,
    weights: Option<&[f64]>,
    rng: &mut Rng,
) -> Option<Input> {
    let separates = |input: &Input| a.run(input) != b.run(input);
    let mut zeros = a.kind.zeros(a.float, len);
    if let Some(weights) = weights {
        zeros.y = Some(weights.to_vec());
    }
    let mut places = match contrast {
        Contrast::Steps(places) => places.clone(),
        Contrast::Zero(input) => return Some(input.clone()),
    };

    // Round numbers come first, as they are the easiest to follow.
    let huge = a.float.round(1e20);
    if huge.is_finite() && places.len() == 3 && !a.kind.squares() {
        let mut input = zeros.clone();
        places.iter().zip([huge, -huge, 1.0]).for_each(|(&place, x)| input.x[place] = x);
        if separates(&input) {
            return Some(input);
        }
    }

    let tries = (50_000_000 / len).clamp(30, 5000);
    let mut input = (0..tries).find_map(|_| {
        let mut input = zeros.clone();
        let count = rng.random_range(2..=places.len());
        let (places, _) = places.partial_shuffle(rng, count);
        if let Some(y) = input.y.as_mut().filter(|_| weights.is_none() && rng.random()) {
            let mut factor = || a.float.round(Distribution::Uniform(1.0, 2.0).draw(rng));
            places.iter().for_each(|&place| y[place] = factor());
        }
        sample::plant(&mut input, a.kind, places, rng);
        Some(input).filter(separates)
    })?;
    let Ok(()) = input.shrink(16, |input| Ok::<_, Infallible>(separates(input)));
    Some(input)
}
