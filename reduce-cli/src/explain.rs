//! One contract at one length: in words, as a picture and step by step.

mod svg;
mod terminal;

use std::fmt;

use reduce_contract::{Summation, rounded_up};
use serde::Serialize;

use crate::kernel::Kernel;
use crate::tree::Tree;
use crate::{Contract, Error, Float, Input, Kind, MAX_LEN, Number};

/// The most elements whose every addition is shown, as a step or in an SVG picture.
const MAX_SHOWN: usize = 1024;

/// The answer of [`explain`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The contract, with a preset replaced by its keys.
    pub keys: String,
    /// The order in words.
    pub description: String,
    /// The number of elements.
    pub len: usize,
    /// The tree as text, summarised if it is large. It is empty if there is no tree.
    pub drawing: String,
    /// The most additions between an element and the result, if there is a tree.
    pub depth: Option<usize>,
    /// The bound of [`Contract::error_bound`], up to this length.
    pub error_bound: f64,
    /// Why threads cannot share the work, if they cannot.
    pub no_threads: Option<String>,
    /// Why a stream needs its length in advance, if it does.
    pub no_stream: Option<String>,
    /// Each rounding, if values were given.
    pub steps: Vec<Step>,
    /// The result, if values were given.
    pub result: Option<Number>,
    #[serde(skip)]
    kernel: Kernel,
}

/// One step that can round.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// What is computed, such as `s2 = s1 + x2`.
    pub operation: String,
    /// Its result. In a compensated sum, that includes the correction so far.
    pub value: Number,
    /// The true sum of the terms that it covers, to the nearest `f64`.
    pub exact: f64,
    /// `value` less the true sum.
    pub error: f64,
}

/// Explains what `contract` does with `len` elements.
///
/// # Errors
///
/// If the contract does not apply, or `len` is past the limit.
pub fn explain(
    contract: &Contract,
    kind: Kind,
    float: Float,
    len: usize,
) -> Result<Explanation, Error> {
    Error::check_limit("the length", len, MAX_LEN)?;
    let kernel = Kernel::new(contract, kind, float)?;
    kernel.check_len(len)?;
    let plan = &kernel.plan;
    let tree = plan.has_order().then(|| Tree::new(&kernel, len));
    let mut description = plan.describe();
    if contract.keys().reassociate == Some(true) && plan.has_order() {
        description.insert_str(0, "Any order is allowed, and this is one. ");
    }
    Ok(Explanation {
        keys: contract.expanded(float).to_string(),
        description,
        len,
        drawing: tree.as_ref().map_or(String::new(), |tree| terminal::draw(&kernel, tree)),
        depth: tree.map(|tree| tree.root().map_or(0, |root| tree.depth(root))),
        error_bound: contract.bound(plan, len as u64),
        no_threads: plan.check_par().err(),
        no_stream: plan.check_stream().err(),
        steps: Vec::new(),
        result: None,
        kernel,
    })
}

/// Explains what `contract` does with `input`, with each rounding beside the exact value.
///
/// # Errors
///
/// As [`explain`] and [`evaluate`](crate::evaluate), with a limit of 1024 elements.
pub fn explain_values(
    contract: &Contract,
    kind: Kind,
    input: &Input,
) -> Result<Explanation, Error> {
    Error::check_limit("the number of values", input.len(), MAX_SHOWN)?;
    let mut explanation = explain(contract, kind, input.float, input.len())?;
    let kernel = &explanation.kernel;
    kernel.check_input(input)?;
    let step = |operation, part: &Input, float, value| Step {
        operation,
        value: Number { float, value },
        exact: kind.exact_sum_less(part, 0.0),
        // Subtracting from zero gives no -0.
        error: 0.0 - kind.exact_sum_less(part, value),
    };

    let (plan, tree) = (&kernel.plan, Tree::new(kernel, input.len()));
    let name = |node: usize| match node.checked_sub(tree.len()) {
        Some(join) => format!("s{}", join + 1),
        None => term_name(kernel, &tree, node),
    };
    let mut steps = Vec::new();
    for node in tree.joins().filter(|_| plan.has_order()) {
        // Adding zero is exact, so the whole tree gives a node's value from its elements alone.
        let mut part = kind.zeros(input.float, input.len());
        for index in tree.elements(node) {
            part.x[index] = input.x[index];
            part.y.iter_mut().zip(&input.y).for_each(|(part, y)| part[index] = y[index]);
        }
        let operands: Vec<_> = tree.operands(node).into_iter().flatten().map(name).collect();
        let operation = format!("{} = {}", name(node), operands.join(" + "));
        let join = tree.join(node).filter(|_| plan.summation == Summation::Plain);
        let float = join.map_or(plan.acc, |join| join.float);
        steps.push(step(operation, &part, float, kernel.accumulate(&part)));
    }
    if steps.is_empty() || plan.acc != plan.result {
        let sum = plan.result.round(kernel.accumulate(input));
        steps.push(step(format!("the sum as {}", plan.result), input, plan.result, sum));
    }
    explanation.result = Some(kernel.run(input));
    explanation.steps = steps;
    Ok(explanation)
}

/// A term as it is drawn. A product has brackets if it is rounded before it is added.
fn term_name(kernel: &Kernel, tree: &Tree, index: usize) -> String {
    let term = match kernel.kind {
        Kind::Sum => format!("x{index}"),
        Kind::Squares | Kind::Norm => format!("x{index}²"),
        Kind::Dot => format!("x{index}·y{index}"),
    };
    if tree.roundings[index].is_some() { format!("[{term}]") } else { term }
}

impl Explanation {
    /// The whole tree as an SVG document.
    ///
    /// # Errors
    ///
    /// If there is no tree, or it has more than 1024 elements.
    pub fn svg(&self) -> Result<String, Error> {
        Error::check_limit("the length of an SVG tree", self.len, MAX_SHOWN)?;
        if self.drawing.is_empty() {
            return Err(Error::invalid("an exact or empty sum has no tree to draw"));
        }
        Ok(svg::draw(&self.kernel, &Tree::new(&self.kernel, self.len)))
    }

    fn write_steps(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |Step { operation, value, exact, error }: &Step| {
            [operation.clone(), value.decimal(), format!("{exact:?}"), format!("{error:?}")]
        };
        let header = ["step", "value", "exact", "error"].map(str::to_owned);
        let rows: Vec<_> = [header].into_iter().chain(self.steps.iter().map(row)).collect();
        let [a, b, c] = [0, 1, 2]
            .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        rows.iter().try_for_each(|[operation, value, exact, error]| {
            writeln!(f, "{operation:a$}  {value:>b$}  {exact:>c$}  {error}")
        })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Kernel { kind, float, .. } = self.kernel;
        writeln!(
            f,
            "{}\n\n{}\n",
            self.keys,
            self.description.replace('`', "").replace(". ", ".\n")
        )?;
        if !self.drawing.is_empty() {
            writeln!(f, "{}\n", self.drawing)?;
        }
        if let Some(result) = self.result {
            self.write_steps(f)?;
            writeln!(f, "\nresult       {result}")?;
        }
        writeln!(f, "reduction    {kind} of {} {float} elements", self.len)?;
        if let Some(depth) = self.depth {
            writeln!(f, "depth        {depth}")?;
        }
        writeln!(f, "error bound  {} of the sum of |term|", rounded_up(self.error_bound))?;
        let verdict =
            |no: &Option<String>| no.as_ref().map_or("yes".into(), |why| format!("no: {why}"));
        writeln!(f, "threads      {}", verdict(&self.no_threads))?;
        write!(f, "stream       {}", verdict(&self.no_stream))
    }
}
