//! Warnings of floats that a fold, a `reduce` or a scan combines in some way that is no reduction.

use std::collections::BTreeSet;

use syn::{Expr, ExprMethodCall, Ident};

use super::Reader;
use super::accumulations::SEVERAL;
use crate::ir::{Chain, Kind, NodeId, Op, Place, Reduction, Ty, VariableId};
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
             a `min` or a `max`, with no other use of the value; give it that form"
        );
        let updates = || reductions.iter().flat_map(|reduction| &reduction.updates);
        let mut steps = self.steps_on(running);
        steps.retain(|step| !updates().any(|update| update.joints.contains(step)));
        self.warn_of_steps(&call.method, &steps, &message);
    }

    /// Warns of a fold into a value of the type `ty`, whose function is no closure.
    pub(super) fn warn_of_function(&mut self, call: &'a ExprMethodCall, ty: &Ty) {
        let message = "this fold is outside the contract, as the attribute cannot see into its \
            function; write a closure, as in `|sum, x| sum + term(x)`";
        if ty.is_certain_float() || matches!(ty, Ty::Literal | Ty::Unknown) {
            self.warn(self.next(), &call.method, ty, message);
        }
    }

    /// Warns of arithmetic on the state of the `function` that a scan takes, or any other fold
    /// than `fold`.
    pub(super) fn warn_of_state(&mut self, name: &'a Ident, function: Option<&Expr>) {
        let message = match name.to_string().as_str() {
            "reduce" => {
                "this `reduce` is outside the contract, as its closure is not just the sum, product, \
                 `min` or `max` of its two parameters; write a `fold`, which can also carry a tuple"
            }
            "scan" | "successors" => {
                "a scan yields each running value, so it is no reduction and is outside the \
                 contract; if only the last one matters, write `.sum()`"
            }
            "try_fold" => {
                "`try_fold` is outside the contract; write `.map(..).sum::<Result<_, _>>()`, or a \
                 `for` loop with `?`"
            }
            "fold_while" => "`fold_while` is outside the contract; write a `for` loop with `break`",
            _ => return,
        };
        if let Some(Expr::Closure(closure)) = function.map(peel)
            && let Some(state) = closure.inputs.first()
        {
            self.warn_of_steps(name, &self.steps_on(self.declared_in(state)), message);
        }
    }

    /// Warns of a `fold` or `reduce` in rayon's form, if its function may combine floats.
    pub(super) fn warn_of_rayon(&mut self, call: &'a ExprMethodCall, chain: &Chain) {
        let (name, is_parallel) = (&call.method, chain.is_parallel);
        let whose = if is_parallel { "rayon's" } else { "this" };
        let how = if is_parallel { "by the pool's timing" } else { "in its own way" };
        let cause = format!("{whose} `{name}` groups its items {how}, outside the contract");
        let is_extreme = |&node: &NodeId| {
            matches!(self.body[node].kind, Kind::Operation(Op::Min | Op::Max, ..))
                && self.ty(node).may_be_float()
        };
        let mut steps: BTreeSet<_> =
            self.step_code().filter(|&own| self.is_arithmetic(own)).collect();
        let mut fix = "end the chain with `.map(..).sum()`, once for each sum";
        if steps.is_empty() {
            steps = self.step_code().filter(is_extreme).collect();
            fix = "that decides only between `0.0` and `-0.0`, so collect the items and reduce on `iter()`";
        }
        if !matches!(call.args.last().map(peel), Some(Expr::Closure(_))) {
            let message = format!("{cause}; for a sum, end the chain with `.sum()`");
            self.warn(self.next(), name, &self.ty(chain.item), &message);
        }
        self.warn_of_steps(name, &steps, &format!("{cause}; {fix}"));
    }

    /// The nodes of a fold's function that combine something with a `running` variable.
    fn steps_on(&self, running: BTreeSet<VariableId>) -> BTreeSet<NodeId> {
        let variables = self.with_contents(running);
        let reads =
            |node| self.body.uses(self.body.code(node)).any(|own| variables.contains(&own.1));
        self.step_code().filter(|&node| self.combines(node) && reads(node)).collect()
    }

    /// `variables`, and the later ones that get their values from those.
    pub(super) fn with_contents(
        &self,
        mut variables: BTreeSet<VariableId>,
    ) -> BTreeSet<VariableId> {
        let body = &self.body;
        let first = variables.first().map_or(usize::MAX, |first| first + 1);
        for id in first..body.variables.len() {
            let assignments = self.assignments(&Place::of(id), self.step_code());
            let source = self.taken_from(id).chain(assignments).flatten();
            if body.uses(source).any(|(_, used)| variables.contains(&used)) {
                variables.insert(id);
            }
        }
        variables
    }

    /// Warns if any of `steps` turns out to be of floats. The compiler shows equal warnings once.
    fn warn_of_steps(&mut self, name: &'a Ident, steps: &BTreeSet<NodeId>, message: &str) {
        for &step in steps {
            if self.body.ancestors(step).skip(1).any(|outer| steps.contains(&outer)) {
                continue;
            }
            let value = self.typed_like(step);
            let is_array = |own| self.ty(own).is_array();
            let several = format!("this `{name}` is outside the contract, as {SEVERAL}");
            let has_array = self.body[step].kind.operands().into_iter().any(is_array);
            let message = if has_array { &several } else { message };
            self.accounted.push(step);
            self.warn(value, name, &self.ty(value), message);
        }
    }
}
