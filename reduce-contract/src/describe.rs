//! A plan in plain sentences.

use crate::{
    Contraction, Fold, Load, Merge, Nan, Operation, Plan, Short, Spare, Summation, Tail, TailAt,
    Widen,
};

impl Plan {
    /// The plan in a few sentences of Markdown.
    pub fn describe(&self) -> String {
        let mut sentences = Vec::new();
        let result = self.result;
        match (self.operation, self.summation) {
            (Operation::Min | Operation::Max, _) => sentences.push(self.extremum()),
            (_, Summation::Exact) => {
                sentences.push(format!(
                    "The result is the true sum of the terms, rounded once to `{result}`, so their \
                     order does not matter."
                ));
                if self.contraction == Contraction::Fma {
                    sentences.push("A product enters the sum unrounded.".to_owned());
                }
            }
            _ => {
                self.cuts(&mut sentences);
                self.main_loop(&mut sentences);
                self.fold_and_tail(&mut sentences);
                self.arithmetic(&mut sentences);
            }
        }
        if self.operation == Operation::Sum && self.negative_init {
            sentences.push("The empty sum is -0.".to_owned());
        }
        if let Some(max_len) = self.max_len {
            sentences.push(format!("An input of more than {max_len} elements panics."));
        }
        sentences.join(" ")
    }

    fn extremum(&self) -> String {
        let which = if self.operation == Operation::Min { "least" } else { "greatest" };
        let nan = match self.nan {
            Nan::Skip => "is passed over",
            Nan::Propagate => "makes the result `NaN`",
        };
        format!("The result is the {which} term, with -0 below +0. A `NaN` {nan}.")
    }

    fn added(&self) -> &'static str {
        if self.operation == Operation::Product { "multiplied" } else { "added" }
    }

    fn cuts(&self, sentences: &mut Vec<String>) {
        let (order, added) = (&self.order, self.added());
        if let Some(chunk) = order.chunk {
            let how =
                manner(if order.merge == Merge::Left { &Fold::Left } else { &Fold::Pairwise });
            sentences.push(format!(
                "The input is cut into chunks of {chunk}, whose results are {added} {how}."
            ));
        }
        if let Some(split) = order.split {
            sentences.push(format!(
                "A run of more than {split} elements is cut in half, at a multiple of {}, and the \
                 two results are {added}.",
                order.lanes
            ));
        }
    }

    fn main_loop(&self, sentences: &mut Vec<String>) {
        let (order, added) = (&self.order, self.added());
        let (lanes, unroll) = (order.lanes, order.unroll);
        if lanes > 1 {
            sentences.push(format!("Element `i` goes to lane `i % {lanes}`."));
        } else if unroll == 1 && order.cascade == 1 && order.load != Load::PairSum {
            sentences.push(format!("Terms are {added} one by one, in index order."));
        }
        let halves = match order.load {
            Load::Single => None,
            Load::Pair => Some("in turn"),
            Load::PairSum => Some("to each other first"),
        };
        if let Some(how) = halves {
            let width = order.load_width();
            sentences.push(format!("A load is {width} elements, whose halves are {added} {how}."));
        }
        if unroll > 1 {
            let spare = match order.spare {
                Spare::Serial => "go to the first accumulator",
                Spare::Fma => "go to the first accumulator, fused",
                Spare::Tail => "are left to the tail",
            };
            sentences.push(format!(
                "Loads go in turn to {unroll} accumulators, which are then {added} {}. Loads after \
                 the last whole round {spare}.",
                manner(&order.combine)
            ));
        }
        if order.cascade > 1 {
            sentences.push(format!(
                "An accumulator is a cascade of {} levels, each emptied into the next after 16 \
                 steps, or more on long input.",
                order.cascade
            ));
        }
    }

    fn fold_and_tail(&self, sentences: &mut Vec<String>) {
        let (order, added) = (&self.order, self.added());
        if order.lanes > 1 {
            sentences.push(format!("The lanes are {added} {}.", manner(&order.fold)));
        }
        if order.load_width() == 1 && (order.unroll == 1 || order.spare != Spare::Tail) {
            return;
        }
        let place = match (order.tail, order.tail_at) {
            (Tail::Lanes, _) => "go into their own lanes before that".to_owned(),
            (_, TailAt::After) => format!("are then {added} one by one"),
            (_, TailAt::Before) => format!("are {added} on their own and join lane 0 first"),
        };
        let fusion = match order.tail {
            _ if self.operation == Operation::Product => String::new(),
            Tail::Fma => ", with a product fused".to_owned(),
            Tail::FmaAfterGroups(group) => {
                format!(", with products rounded in whole groups of {group} and fused in the rest")
            }
            Tail::Serial | Tail::Lanes => String::new(),
        };
        sentences.push(format!("Elements after the last whole load {place}{fusion}."));
        if order.short == Short::Scalar {
            sentences.push(format!(
                "Fewer than {} elements take the same order with one lane, unfused.",
                order.load_width()
            ));
        }
    }

    fn arithmetic(&self, sentences: &mut Vec<String>) {
        let Self { block, acc, result, .. } = *self;
        if self.summation == Summation::Compensated {
            sentences
                .push("The error of each addition is carried along and added last.".to_owned());
        }
        let fusion = match (self.contraction, self.summation) {
            (Contraction::None, _) => None,
            (Contraction::Fma, Summation::Compensated) => Some("Every product is taken unrounded."),
            (Contraction::Fma, _) => Some("The main loop fuses a product into its addition."),
            (Contraction::Any, _) => Some("A backend may fuse a product into its addition."),
        };
        sentences.extend(fusion.map(str::to_owned));
        let running = if self.operation == Operation::Product { "products" } else { "sums" };
        let types = match self.widen {
            Widen::Block if block != acc => {
                format!("Running {running} are `{block}` within a block and `{acc}` above it")
            }
            Widen::Input if acc != result => format!("Terms and running {running} are `{acc}`"),
            _ => format!("Running {running} are `{acc}`"),
        };
        sentences.push(if acc == result {
            format!("{types}.")
        } else {
            format!("{types}, and the result is rounded once to `{result}`.")
        });
    }
}

fn manner(fold: &Fold) -> String {
    match fold {
        Fold::Left => "in index order".to_owned(),
        Fold::Pairwise => "pairwise, neighbours first".to_owned(),
        Fold::Halves => "upper half onto lower half".to_owned(),
        Fold::Tree(tree) => format!("as `{tree}`"),
    }
}
