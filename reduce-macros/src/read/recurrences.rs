//! Warnings of floats that a `.fold` or a `.reduce` combines in some way that is no reduction.

use std::collections::BTreeSet;

use syn::{Expr, ExprMethodCall};

use super::Reader;
use crate::ir::{Kind, NodeId, Reduction, VariableId};
use crate::syntax::peel;

impl<'a> Reader<'a> {
    /// Warns of arithmetic on the `running` variables that no reduction accounts for.
    pub(super) fn warn_of_fold(
        &mut self,
        call: &'a ExprMethodCall,
        running: BTreeSet<VariableId>,
        reductions: &[Reduction],
    ) {
        let subject = if reductions.is_empty() { "this fold" } else { "a value of this fold" };
        let message = format!(
            "{subject} is outside the contract, as its step is not `sum + term`, `product * term`, \
             a `min` or a `max`, with no other use of the value and no `return`; give it that form"
        );
        let updates = || reductions.iter().flat_map(|reduction| &reduction.updates);
        let mut steps = self.steps_on(running);
        steps.retain(|step| !updates().any(|update| update.joints.contains(step)));
        self.warn_of_steps(call, &steps, &message);
    }

    pub(super) fn warn_of_reduce(&mut self, call: &'a ExprMethodCall) {
        let Expr::Closure(closure) = peel(&call.args[0]) else { return };
        let running = closure.inputs.iter().flat_map(|own| self.declared_in(own)).collect();
        let message = "this `reduce` is outside the contract, as its closure is not just the sum, \
            product, `min` or `max` of its two parameters; write a `fold`, which can also carry a \
            tuple";
        self.warn_of_steps(call, &self.steps_on(running), message);
    }

    /// Warns of rayon's `fold` or `reduce`, if its function may add floats.
    pub(super) fn warn_of_rayon(&mut self, call: &'a ExprMethodCall) {
        let message = format!(
            "rayon's `{}` groups its items by the pool's timing, outside the contract; end the \
             chain with `.map(..).sum()`, once for each sum",
            call.method
        );
        let steps = self.function().filter(|&node| self.is_arithmetic(node)).collect();
        self.warn_of_steps(call, &steps, &message);
    }

    /// The nodes of a fold's function that combine something with a `running` variable.
    fn steps_on(&self, running: BTreeSet<VariableId>) -> BTreeSet<NodeId> {
        let variables = self.with_contents(running);
        let reads =
            |node| self.body.uses(self.body.code(node)).any(|own| variables.contains(&own.1));
        self.function().filter(|&node| self.combines(node) && reads(node)).collect()
    }

    /// `variables`, and the later ones that a pattern or a closure takes out of those.
    pub(super) fn with_contents(
        &self,
        mut variables: BTreeSet<VariableId>,
    ) -> BTreeSet<VariableId> {
        let body = &self.body;
        let first = variables.first().map_or(usize::MAX, |first| first + 1);
        for (id, variable) in body.variables.iter().enumerate().skip(first) {
            let frame = variable.context.frame.map(|frame| body.frames[frame].nodes.start);
            let frame = frame.filter(|_| variable.context.statement.is_none());
            let call =
                frame.and_then(|start| Some(body[body.ancestors(start).nth(2)?].first..start));
            let origin = variable.origin.map(|own| body.code(body.matched(own)));
            let source = call.into_iter().chain(origin).flatten();
            if body.uses(source).any(|(_, used)| variables.contains(&used)) {
                variables.insert(id);
            }
        }
        variables
    }

    /// Warns if any of `steps` turns out to be of floats. The compiler shows equal warnings once.
    fn warn_of_steps(&mut self, call: &'a ExprMethodCall, steps: &BTreeSet<NodeId>, message: &str) {
        for &step in steps {
            if self.body.ancestors(step).skip(1).any(|outer| steps.contains(&outer)) {
                continue;
            }
            let kind = &self.body[step].kind;
            let value = if let Kind::Assign(_, _, value) = *kind { value } else { step };
            self.folded.push(step);
            self.warn(value, &call.method, &self.ty(value), message);
        }
    }
}
