//! The worst-case error of a sum. `docs/error-bound.md` has the derivation.

use crate::{
    Cause, Conflict, Contract, Contraction, Float, Fold, Keys, Load, Merge, Operation, Order, Plan,
    Reduction, Short, Spare, Summation, Tail, TailAt, Widen,
};

impl Contract {
    /// A proven bound on `|result - true sum| / Σ|term|`, for every sum of up to `max_len` values
    /// of type `element`, or `None` if this contract cannot apply to that type.
    ///
    /// It covers the additions and the rounding of the result. It assumes no overflow, and leaves
    /// out the error of computing each term.
    ///
    /// ```
    /// # use reduce_contract::{Contract, Float};
    /// let serial: Contract = "lanes = 1".parse().unwrap();
    /// assert!(serial.error_bound(Float::F32, 1_000_000).unwrap() > 0.05);
    /// assert!(Contract::default().error_bound(Float::F32, 1_000_000).unwrap() < 1e-4);
    /// ```
    pub fn error_bound(&self, element: Float, max_len: u64) -> Option<f64> {
        let plan = self.plan_unbounded(&Reduction::sum(element)).ok()?;
        Some(self.bound(&plan, max_len))
    }

    /// The bound of a sum under `plan`, which is a plan of this contract.
    #[doc(hidden)]
    pub fn bound(&self, plan: &Plan, max_len: u64) -> f64 {
        if plan.summation == Summation::Exact {
            return unit(plan.result);
        }
        let (mut in_block, above) = match self.keys.reassociate {
            Some(true) => (max_len.saturating_sub(1), 0),
            _ => plan.order.depth(max_len),
        };
        // An addition to the starting zero is exact, unless it has a product to round.
        let fused_tail = matches!(plan.order.tail, Tail::Fma | Tail::FmaAfterGroups(_));
        if plan.contraction != Contraction::None || fused_tail || plan.order.spare == Spare::Fma {
            in_block = in_block.saturating_add(1);
        }
        let mut error = then(repeat(unit(plan.block), in_block), repeat(unit(plan.acc), above));
        if plan.summation == Summation::Compensated && error > 0.0 {
            error = then((error * then(error, error)).next_up(), unit(plan.acc));
        }
        if plan.result == plan.acc { error } else { then(error, unit(plan.result)) }
    }

    /// The conflict of `max_error` with the bound of `plan`, if there is one.
    pub(crate) fn unmet_demand(&self, reduction: &Reduction, plan: &Plan) -> Option<Conflict> {
        let demand = self.keys.max_error?;
        let max_len = self.keys.max_len.unwrap_or(u64::MAX);
        let bound = self.bound(plan, max_len);
        let message = match reduction.operation {
            Operation::Product => "`max_error` cannot apply to a product: it is relative to the \
                sum of the terms; give the product a function of its own"
                .to_owned(),
            Operation::Sum if bound > demand => {
                let lengths = match self.keys.max_len {
                    Some(max_len) => format!("`max_len = {max_len}`"),
                    None => "any length, as no `max_len` is stated".to_owned(),
                };
                let meets = |other: &Self| {
                    let plan = other.plan_unbounded(reduction);
                    plan.is_ok_and(|plan| other.bound(&plan, max_len) <= demand)
                };
                let fix = match self.more_accurate().find(meets) {
                    Some(other) => format!("`{other}` meets it"),
                    None => format!(
                        "no contract meets it, as rounding the result to {} may cost {}, so raise it",
                        plan.result,
                        rounded_up(unit(plan.result))
                    ),
                };
                let bound = rounded_up(bound);
                format!(
                    "`max_error = {demand:?}` is below the proven bound of {bound} for {lengths}; {fix}"
                )
            }
            _ => return None,
        };
        Some(self.conflict(&["max_error", "max_len"], Cause::Reduction, message))
    }

    /// Contracts with the same terms and demands as this one, from the fastest to the most accurate.
    fn more_accurate(&self) -> impl Iterator<Item = Self> {
        let Keys { mode, widen, contraction, init, nan, max_error, max_len, .. } = self.keys;
        let widen = widen.filter(|&widen| widen != Widen::Block);
        let base = Keys { mode, widen, contraction, init, nan, max_error, max_len, ..Keys::NONE };
        [
            base,
            Keys { acc: Some(Float::F64), ..base },
            Keys { summation: Some(Summation::Compensated), ..base },
            Keys { summation: Some(Summation::Exact), ..base },
        ]
        .into_iter()
        .map(Self::from_keys)
    }
}

impl Order {
    /// No fewer than the most additions that can round a term, at any length up to `len`: those
    /// within a block, and those above it.
    fn depth(&self, len: u64) -> (u64, u64) {
        let chunks = self.chunk.map_or(1, |chunk| len.div_ceil(chunk));
        let merge = if self.merge == Merge::Left { Fold::Left } else { Fold::Pairwise };
        let mut above = merge.depth(chunks);
        let chunk = len.min(self.chunk.unwrap_or(len));
        let split = self.split.unwrap_or(chunk);
        let lanes = self.lanes as u64;
        let mut longest = chunk;
        while longest > split {
            // The second part is the longer, and is longest just before the cut moves up.
            let cut = longest / 2 / lanes * lanes;
            longest = (longest - cut).max(cut + lanes - 1);
            above = above.saturating_add(1);
        }
        (self.block_depth(chunk.min(split)), above)
    }

    fn block_depth(&self, len: u64) -> u64 {
        let (lanes, unroll) = (self.lanes as u64, self.unroll as u64);
        let width = self.load_width() as u64;
        let (spare, tail) = match self.spare {
            Spare::Tail => (0, len.min(width * unroll - 1)),
            Spare::Serial | Spare::Fma => ((len / width).min(unroll - 1), len.min(width - 1)),
        };
        let per_load = if self.load == Load::Pair { 2 } else { 1 };
        let rest = spare * per_load + u64::from(self.load == Load::PairSum);
        let lane = self.accumulator_depth(len / (width * unroll), per_load);
        let lane = lane.saturating_add(rest + self.combine.depth(unroll));
        let with_tail = match (self.tail, self.tail_at) {
            (Tail::Lanes, _) => lane.saturating_add(tail.div_ceil(lanes)),
            (_, TailAt::After) => lane.saturating_add(tail),
            (_, TailAt::Before) => lane.saturating_add(1).max(tail),
        };
        let short = if self.short == Short::Scalar { width - 1 } else { 0 };
        let depth = with_tail.saturating_add(self.fold.depth(lanes)).max(short);
        // No tree at all is deeper than a chain.
        depth.min(len.saturating_sub(1))
    }

    fn accumulator_depth(&self, rounds: u64, per_load: u64) -> u64 {
        // The radix grows with the length, so a shorter input can have the longer chain.
        let depth_at = |bits: u32| {
            let mut steps = rounds.min(2_u64.saturating_pow(bits));
            let radix = 2_u64.saturating_pow((bits / self.cascade as u32).max(4));
            let mut depth = 0;
            for level in 0..self.cascade {
                let chain = if level + 1 < self.cascade { steps.min(radix) } else { steps };
                // The first step of a level is exact. Above level 0, the last sum of the levels
                // takes its place.
                depth += if level == 0 { (chain * per_load).saturating_sub(1) } else { chain };
                steps /= radix;
            }
            depth
        };
        let bits = u64::BITS - rounds.saturating_sub(1).leading_zeros();
        (0..=bits).map(depth_at).max().unwrap_or(0)
    }
}

impl Fold {
    /// The most additions between one of `count` values and the result.
    fn depth(&self, count: u64) -> u64 {
        match self {
            Self::Left => count.saturating_sub(1),
            Self::Pairwise | Self::Halves => {
                (u64::BITS - count.saturating_sub(1).leading_zeros()).into()
            }
            Self::Tree(tree) => {
                let mut depths = [0; 256];
                for &(left, right) in tree.steps() {
                    let (left, right) = (usize::from(left), usize::from(right));
                    depths[left] = depths[left].max(depths[right]) + 1;
                }
                depths.into_iter().max().unwrap_or(0)
            }
        }
    }
}

/// The most that one rounding to `float` changes a value, relative to it.
fn unit(float: Float) -> f64 {
    1.0 / (1_u64 << float.precision()) as f64
}

/// `(1 + first)(1 + second) - 1`, rounded up: one relative error after another.
fn then(first: f64, second: f64) -> f64 {
    if first == 0.0 || second == 0.0 {
        return first + second;
    }
    ((first + second).next_up() + (first * second).next_up()).next_up()
}

/// `(1 + error)^times - 1`, rounded up.
fn repeat(error: f64, times: u64) -> f64 {
    if times == 0 {
        return 0.0;
    }
    let half = repeat(error, times / 2);
    then(then(half, half), if times % 2 == 1 { error } else { 0.0 })
}

/// Three digits that are no less than `bound`, so that they can be pasted into `max_error`.
#[doc(hidden)]
pub fn rounded_up(bound: f64) -> String {
    let nearest = format!("{bound:.2e}");
    match nearest.split_once('e') {
        Some((_, exponent)) if nearest.parse().is_ok_and(|nearest: f64| nearest < bound) => {
            format!("{:.2e}", bound + format!("0.005e{exponent}").parse().unwrap_or(bound))
        }
        _ => nearest,
    }
}
