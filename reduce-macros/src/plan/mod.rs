//! Applies the contract to the IR: the cases and the route of each site, the passes, and what the
//! user must be told.

pub mod captures;
pub mod cases;
pub mod device;
pub mod effects;
pub mod passes;
pub mod route;
pub mod shadows;
pub mod stages;
pub mod steps;
pub mod terms;
pub mod vector;

use quote::ToTokens;
use reduce_contract::{Cause, Contract, Float, Operation};
use syn::Expr;

use crate::errors::Errors;
use crate::ir::{
    Access, Body, Form, Kind, NodeId, Op, Reduction, Site, Spelling, Ty, Warning, When,
};
use crate::options::Options;
use cases::Refusal;
use passes::Shared;
use route::{Planned, Route};
use terms::Terms;

pub struct Layout<'b, 'a> {
    pub body: &'b Body<'a>,
    pub routes: Vec<Route<'b, 'a>>,
    pub shared: Vec<Shared>,
    pub warnings: Vec<Warning<'a>>,
}

impl<'b, 'a> Layout<'b, 'a> {
    /// Leaves `body` as it is written.
    pub fn as_written(body: &'b Body<'a>) -> Self {
        Self { body, routes: Vec::new(), shared: Vec::new(), warnings: Vec::new() }
    }

    pub fn reductions(&self) -> impl Iterator<Item = &Planned<'b>> {
        self.routes.iter().flat_map(|route| &route.reductions)
    }
}

pub fn plan<'b, 'a>(
    body: &'b Body<'a>,
    contract: &Contract,
    options: &Options,
    errors: &mut Errors,
) -> Layout<'b, 'a> {
    let mut planner = Planner { body, contract, options, errors, warnings: body.warnings.clone() };
    let (mut routes, mut count) = (Vec::new(), 0);
    for site in &body.sites {
        let terms = Terms::new(body, site);
        let plan = |(at, reduction)| Planned {
            index: count + at,
            reduction,
            cases: cases::cases(contract, &terms, reduction),
        };
        let reductions: Vec<_> = site.reductions.iter().enumerate().map(plan).collect();
        planner.check_platform_calls(&terms);
        planner.warn_of_foreign_fusion(site);
        if reductions.iter().filter(|planned| !planner.accepts(&terms, planned)).count() == 0 {
            count += reductions.len();
            routes.push(Route::new(terms, reductions));
        }
    }
    planner.warn_outside_terms(&routes);
    if options.needs_vector {
        planner.require_vectors(&routes);
    }
    let mut warnings = planner.warnings;
    for warning in &mut warnings {
        warning.message.push_str(", or mark the statement `#[reduction(skip)]`");
    }
    Layout { body, shared: passes::across(body, &routes), routes, warnings }
}

/// The word of an expression that a message points to.
pub fn keyword<'a>(body: &Body<'a>, node: NodeId) -> &'a dyn ToTokens {
    match body.ancestors(node).find_map(|node| body[node].expr) {
        Some(Expr::MethodCall(call)) => &call.method,
        Some(Expr::ForLoop(own)) => &own.for_token,
        Some(Expr::While(own)) => &own.while_token,
        Some(Expr::Loop(own)) => &own.loop_token,
        Some(Expr::Call(call)) => &call.func,
        Some(expr) => expr,
        None => &"",
    }
}

struct Planner<'p, 'a> {
    body: &'p Body<'a>,
    contract: &'p Contract,
    options: &'p Options,
    errors: &'p mut Errors,
    warnings: Vec<Warning<'a>>,
}

/// Whether a conflict is an error. It is a warning where the site may reduce no floats, and for
/// the forms that compile outside the contract too.
fn is_strict(site: &Site<'_>, reduction: &Reduction) -> bool {
    let is_extreme = matches!(reduction.operation, Operation::Min | Operation::Max);
    let is_foreign = site.chain.is_parallel
        || site
            .chain
            .inputs
            .iter()
            .any(|input| matches!(input.access, Access::Whole | Access::Viewed));
    reduction.ty.float().is_some() && !is_foreign && !(site.is_loop() && is_extreme)
}

impl<'a> Planner<'_, 'a> {
    /// Whether some case of a reduction has a kernel. If none has, the user is told.
    fn accepts(&mut self, terms: &Terms<'_, 'a>, planned: &Planned<'_>) -> bool {
        let usual = || planned.cases.iter().filter(|case| case.element.is_none());
        let Some(case) = usual().next().filter(|_| usual().all(|case| case.kernel.is_err())) else {
            return true;
        };
        let Err(refusal) = &case.kernel else { return true };
        let (site, end) = (terms.site, keyword(self.body, terms.site.node));
        let update = planned.reduction.updates.first().map_or(site.node, |update| update.node);
        match refusal {
            // The type is the cause, and has a warning of its own.
            Refusal::Unfused if self.body.is_generic && planned.reduction.ty.is_open() => {}
            _ if !is_strict(site, planned.reduction) => {
                let message =
                    format!("this reduction stays outside the contract: {}", refusal.message());
                let node = if let Form::End { .. } = site.form {
                    site.node
                } else {
                    planned.reduction.terms[0].node
                };
                let when = self.body.when_float(&planned.reduction.ty);
                self.warnings.push(Warning { node, when, underlined: end, message });
            }
            Refusal::Conflicts(conflicts) => {
                for conflict in conflicts {
                    let in_body = match conflict.cause() {
                        Some(Cause::HalfArithmetic) => terms
                            .half_arithmetic(case.result)
                            .map(|node| self.body[node].expr.to_token_stream()),
                        _ => conflict.keys().is_empty().then(|| end.to_token_stream()),
                    };
                    self.options.report(conflict, in_body, self.errors);
                }
            }
            refusal => self.errors.add(self.body[update].expr, refusal.message()),
        }
        false
    }

    fn receiver(&self, call: NodeId) -> &Ty {
        let receiver = self.body[call].kind.operands().first().copied();
        receiver.map_or(&Ty::Literal, |receiver| self.body[receiver].ty.bare())
    }

    /// Warns of a `mul_add` into a running value that may be of a type parameter.
    fn warn_of_foreign_fusion(&mut self, site: &Site<'a>) {
        let open = site.reductions.iter().filter(|reduction| reduction.ty.is_open());
        for update in open
            .flat_map(|reduction| &reduction.updates)
            .filter(|update| update.terms[0].factor.is_some())
        {
            let message = "`mul_add` on a type parameter is its trait's, so this sum runs as written, outside \
                the contract; write `sum + a * b`, and state `contraction = \"fma\"`";
            let (node, underlined) = (update.terms[0].node, keyword(self.body, update.joints[0]));
            let when = if self.body.is_generic { When::Always } else { When::NoPrimitive };
            self.warnings.push(Warning { node, when, underlined, message: message.to_owned() });
        }
    }

    /// When the call `node` of the function `name` is the platform's. Other types have a `log` too.
    fn when_platform(&self, node: NodeId, name: &str) -> When {
        if ["gamma", "log"].contains(&name) {
            self.body.when_float(self.receiver(node))
        } else {
            When::Always
        }
    }

    fn check_platform_calls(&mut self, terms: &Terms<'_, 'a>) {
        let is_strict =
            terms.site.reductions.iter().any(|reduction| is_strict(terms.site, reduction));
        for &(node, name, underlined) in
            self.body.platform_calls.iter().filter(|call| terms.code.contains(&call.0))
        {
            let described = reduce_contract::Reduction {
                platform_function: Some(name),
                ..reduce_contract::Reduction::sum(Float::F32)
            };
            let conflicts = self.contract.plan(&described).err().unwrap_or_default();
            let Some(conflict) =
                conflicts.iter().find(|conflict| conflict.cause() == Some(Cause::PlatformFunction))
            else {
                continue;
            };
            let receiver = self.receiver(node);
            // Other types have methods of these names too.
            let may_be_own = *receiver == Ty::Generic
                || (receiver.is_open() && ["gamma", "log"].contains(&name));
            if is_strict && !may_be_own {
                self.errors.add(underlined, conflict);
            } else {
                let (when, message) = (
                    self.when_platform(node, name),
                    format!("this call is outside the contract: {conflict}"),
                );
                self.warnings.push(Warning { node, when, underlined, message });
            }
        }
    }

    /// Warns of the platform's maths outside every term.
    fn warn_outside_terms(&mut self, routes: &[Route<'_, 'a>]) {
        let body = self.body;
        let own = body.nodes.iter().enumerate().filter_map(|(node, own)| match &own.kind {
            Kind::Operation(Op::Powi, _, operands) if body.constant(operands[1]) == Some(2.0) => {
                None
            }
            Kind::Operation(
                op @ (Op::Exp | Op::Ln | Op::Powi),
                Spelling::Method | Spelling::Path(_),
                _,
            ) => Some((node, op.name(), keyword(body, node))),
            _ => None,
        });
        let calls = body
            .platform_calls
            .iter()
            .map(|&(node, name, word)| (node, name.to_owned(), word as &dyn ToTokens));
        for (node, name, underlined) in own.chain(calls).filter(|_| self.contract.is_bit_exact()) {
            let in_term = routes.iter().any(|route| route.terms.code.contains(&node));
            let may_be_generic =
                matches!(body[node].kind, Kind::Operation(..)) && self.receiver(node).is_open();
            let when = if in_term { When::NoPrimitive } else { self.when_platform(node, &name) };
            let message = match name.as_str() {
                _ if body[node].context.is_skipped || (in_term && !may_be_generic) => continue,
                _ if in_term => format!("`{name}` on a type other than `f32` and `f64`, such as a type parameter, is that type's own, and its bits are outside the contract; write the function for one float"),
                "exp" | "ln" => format!("`{name}` outside a term has the platform's bits, which the contract does not cover; call `reduce_runtime::math::{name}`"),
                "powi" => "`powi` outside a term has the platform's bits, which the contract does not cover; write out the product".to_owned(),
                _ => format!("`{name}` has the platform's bits, which the contract does not cover; call the `libm` crate, state `mode = \"relaxed\"`"),
            };
            self.warnings.push(Warning { node, when, underlined, message });
        }
    }

    /// The option `route = "vector"`.
    fn require_vectors(&mut self, routes: &[Route<'_, 'a>]) {
        for route in routes.iter().filter(|route| route.vectors.is_empty()) {
            let message = "`route = \"vector\"` cannot be met, as this has no vector instructions; read slices \
                element by element with the operations of a vector term, or remove `route`";
            self.errors.add(keyword(self.body, route.obstacle.unwrap_or(route.site.node)), message);
        }
        for warning in self.body.warnings.iter().filter(|warning| warning.when == When::Always) {
            self.errors.add(
                warning.underlined,
                format!("`route = \"vector\"` cannot be met: {}", warning.message),
            );
        }
    }
}
