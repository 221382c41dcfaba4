//! Applies the contract to the IR: the cases and the route of each site, the passes, and what the
//! user must be told.

pub mod captures;
pub mod cases;
pub mod device;
pub mod effects;
pub mod filters;
pub mod folds;
pub mod lengths;
pub mod passes;
pub mod pending;
pub mod route;
pub mod shadows;
pub mod stages;
pub mod steps;
pub mod terms;
pub mod vector;

use quote::ToTokens;
use reduce_contract::{Cause, Contract, Float, Operation, Plan};
use syn::Expr;

use crate::errors::Errors;
use crate::ir::{
    Access, Body, COMMON_NAMES, Input, Kind, NodeId, Op, Reduction, Site, Spelling, Ty, Warning,
    When,
};
use crate::options::Options;
use crate::syntax::{has_word, is_among, names_complex};
use cases::{Case, Planned, Refusal};
use route::Route;
use terms::Terms;

/// What is done to a body. By default it stays as it is written.
#[derive(Default)]
pub struct Layout<'a> {
    pub routes: Vec<Route<'a>>,
    pub warnings: Vec<Warning<'a>>,
}

impl Layout<'_> {
    pub fn reductions(&self) -> impl Iterator<Item = &Planned<'_>> {
        self.routes.iter().flat_map(|route| &route.reductions)
    }

    /// The routes whose results depend on a tree. Any caller can run the others as written.
    pub fn with_trees(&self) -> Vec<&Route<'_>> {
        self.routes.iter().filter(|route| !route.site.only_picks()).collect()
    }

    /// Whether `node` helps to compute a term.
    pub fn is_in_term(&self, node: NodeId) -> bool {
        self.routes.iter().any(|route| route.terms.code.contains(&node))
    }
}

/// Leaves picks as written, unless a kernel can have their bits.
pub fn drop_general_picks(body: &mut Body<'_>, contract: &Contract) {
    for at in (0..body.sites.len()).rev() {
        let site = &body.sites[at];
        if site.has_pick() && !can_pick(Terms::new(body, site), contract) {
            let site = &mut body.sites[at];
            site.reductions.retain(|reduction| !reduction.is_pick());
            site.chain.irregular.get_or_insert(site.node);
        }
    }
    body.sites.retain(|site| !site.reductions.is_empty());
}

/// Whether a site has a vector route on which its terms have the bits of the plain code.
fn can_pick(terms: Terms<'_>, contract: &Contract) -> bool {
    let reductions = Planned::all(contract, &terms, 0);
    let may_differ = |kind: &Kind<'_>| {
        matches!(kind, Kind::Operation(Op::Exp | Op::Ln | Op::Min | Op::Max | Op::Powi, ..))
    };
    !terms.body.kinds(terms.code.iter().copied()).any(may_differ)
        && reductions.iter().all(|planned| planned.widened().is_none())
        && Route::new(0, terms, reductions).has_vector()
}

/// Gives what the contract refuses a site of its own, so that the rest of a loop stays under it.
pub fn separate_refused(body: &mut Body<'_>, contract: &Contract) {
    for at in (0..body.sites.len()).rev() {
        if body.sites[at].reductions.len() == 1 {
            continue;
        }
        let planned = Planned::all(contract, &Terms::new(body, &body.sites[at]), 0);
        let mut refusals: Vec<_> = planned.iter().map(Planned::is_refused).collect();
        if refusals.contains(&true) && refusals.contains(&false) {
            let site = &mut body.sites[at];
            site.chain.irregular.get_or_insert(site.node);
            let reductions = site.reductions.extract_if(.., |_| refusals.remove(0)).collect();
            let refused = Site { chain: site.chain.clone(), reductions, ..*site };
            body.sites.insert(at, refused);
        }
    }
}

pub fn plan<'a>(
    body: &'a Body<'a>,
    contract: &Contract,
    options: &Options,
    errors: &mut Errors,
) -> Layout<'a> {
    let layout = Layout { routes: Vec::new(), warnings: body.warnings.clone() };
    let mut planner = Planner { body, contract, options, errors, layout };
    body.sites.iter().for_each(|site| planner.site(site));
    if contract.is_bit_exact() {
        planner.warn_of_platform_maths();
    }
    if options.needs_vector {
        planner.require_vectors();
    }
    planner.layout.warnings.retain(|warning| !body[warning.node].context.is_skipped);
    planner.layout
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
    body: &'a Body<'a>,
    contract: &'p Contract,
    options: &'p Options,
    errors: &'p mut Errors,
    layout: Layout<'a>,
}

/// Whether a conflict is an error. It is a warning where the site may reduce no floats, and for
/// the forms that compile outside the contract too.
fn is_strict(site: &Site, reduction: &Reduction) -> bool {
    let is_extreme = matches!(reduction.operation, Operation::Min | Operation::Max);
    let is_viewed = |input: &Input| matches!(input.access, Access::Receiver | Access::Viewed);
    let is_foreign = site.chain.is_parallel || site.chain.inputs.iter().any(is_viewed);
    reduction.ty.float().is_some() && !is_foreign && !(site.is_loop() && is_extreme)
}

impl<'a> Planner<'_, 'a> {
    /// Gives `site` a route, unless the contract refuses one of its reductions.
    fn site(&mut self, site: &'a Site) {
        let terms = Terms::new(self.body, site);
        let reductions = Planned::all(self.contract, &terms, self.layout.reductions().count());
        self.check_platform_calls(&terms);
        self.warn_of_foreign_fusion(site);
        let refused: Vec<_> = reductions.iter().filter(|own| own.is_refused()).collect();
        refused.iter().for_each(|planned| self.refuse(&terms, planned));
        if refused.is_empty() {
            let route = Route::new(self.layout.routes.len(), terms, reductions);
            if site.chain.is_parallel && route.has_plan(Plan::has_order) {
                self.warn_of_bridge(site);
            }
            self.warn_of_arrays(site);
            self.warn_of_complex(site);
            self.layout.routes.push(route);
        }
    }

    /// Warns of a parallel chain whose order depends on the pool's timing.
    fn warn_of_bridge(&mut self, site: &Site) {
        let message = "`par_bridge` yields its items by the pool's timing, so the contract cannot \
            fix their order; collect them and call `par_iter`, state `summation = \"exact\"`";
        let (body, when) = (self.body, self.body.when_float(&site.reductions[0].ty));
        let head = (site.first..site.node).filter(|&node| !site.chain.repeats(node));
        for name in head.filter_map(|node| body.method(node, "par_bridge")) {
            self.warn(site.node, when, name, message.to_owned());
        }
    }

    /// Warns of a running value that turns out to be an array of floats.
    fn warn_of_arrays(&mut self, site: &Site) {
        let message = "this adds whole arrays, each element in a plain order, outside the contract; \
            sum each element's terms in a function of their own, and call its `each` on the columns";
        let open = site.reductions.iter().filter(|own| own.ty.is_open() && !site.is_end());
        // Asking about every term would break those whose type is inferred later.
        let body = self.body;
        let has_arrays = body.variables.iter().any(|own| own.ty.is_array());
        let may_be_array = |&term: &NodeId| match body[term].kind {
            Kind::Reference(_) => true,
            Kind::Variable(_) | Kind::Operation(..) => has_arrays,
            _ => false,
        };
        for term in open.map(|own| own.terms[0].node).filter(may_be_array) {
            self.warn(term, When::FloatArray, keyword(body, term), message.to_owned());
        }
    }

    /// Warns of a sum that seems complex, which only a feature brings under the contract.
    fn warn_of_complex(&mut self, site: &Site) {
        let message = "a sum of `num_complex::Complex` runs as written, outside the contract, unless \
            you turn on the feature `num-complex` of reduce-runtime";
        let body = self.body;
        let seems_complex = |node: NodeId| match body[node].expr {
            _ if *body[node].ty.bare() == Ty::Complex => true,
            Some(Expr::Call(call)) => {
                let makes = |name| has_word(&call.func, name);
                let has_integers =
                    body[node].kind.operands().iter().any(|&own| body[own].ty.is_integer());
                names_complex(&call.func)
                    && ["new", "zero", "default", "from_polar"].into_iter().any(makes)
                    && !has_integers
            }
            Some(Expr::Struct(own)) => names_complex(&own.path),
            expr => matches!(expr, Some(Expr::Path(_))) && names_complex(expr),
        };
        let is_complex = |own: &Reduction| match own.ty {
            Ty::Complex => true,
            Ty::Float(_) => false,
            Ty::Named if own.start.is_none() => false,
            _ => own.terms.iter().map(|term| term.node).chain(own.start).any(seems_complex),
        };
        if site.reductions.iter().any(|own| own.operation == Operation::Sum && is_complex(own)) {
            self.warn(site.node, When::NoComplexSums, keyword(body, site.node), message.to_owned());
        }
    }

    fn warn(&mut self, node: NodeId, when: When, underlined: &'a dyn ToTokens, message: String) {
        self.layout.warnings.push(Warning { node, when, underlined, message });
    }

    /// Tells the user why no usual case of a reduction has a kernel.
    fn refuse(&mut self, terms: &Terms<'_>, planned: &Planned<'_>) {
        let Some(Case { result, kernel: Err(refusal), .. }) = planned.usual().next() else {
            return;
        };
        let (body, site, reduction) = (self.body, terms.site, planned.reduction);
        let end = keyword(body, site.node);
        match refusal {
            // The type is the cause, and has a warning of its own.
            Refusal::Unfused if body.is_generic && reduction.ty.is_open() => {}
            _ if !is_strict(site, reduction) => {
                let message =
                    format!("this reduction stays outside the contract: {}", refusal.message());
                let node = if site.is_end() { site.node } else { reduction.terms[0].node };
                self.warn(node, body.when_float(&reduction.ty), end, message);
            }
            Refusal::Conflicts(conflicts) => {
                let half = terms.half_arithmetic(*result).map(|node| body[node].expr);
                for conflict in conflicts {
                    let in_body = match conflict.cause() {
                        Some(Cause::HalfArithmetic) => half.map(|expr| expr.to_token_stream()),
                        _ => conflict.keys().is_empty().then(|| end.to_token_stream()),
                    };
                    self.options.report(conflict, in_body, self.errors);
                }
            }
            _ => {
                let update = reduction.updates.first().map_or(site.node, |update| update.node);
                self.errors.add(body[update].expr, refusal.message());
            }
        }
    }

    fn receiver(&self, call: NodeId) -> &Ty {
        let receiver = self.body[call].kind.operands().first().copied();
        receiver.map_or(&Ty::Literal, |receiver| self.body[receiver].ty.bare())
    }

    /// Warns of a `mul_add` into a running value that may be of a type parameter.
    fn warn_of_foreign_fusion(&mut self, site: &Site) {
        let message = "`mul_add` on a type parameter is its trait's, so this sum runs as written, \
            outside the contract; write `sum + a * b`, and state `contraction = \"fma\"`";
        let when = if self.body.is_generic { When::Always } else { When::NoPrimitive };
        let open = site.reductions.iter().filter(|own| own.ty.is_open());
        for update in open.flat_map(|own| &own.updates).filter(|own| own.terms[0].factor.is_some())
        {
            let underlined = keyword(self.body, update.joints[0]);
            self.warn(update.terms[0].node, when, underlined, message.to_owned());
        }
    }

    /// When the call `node` of the function `name` is the platform's.
    fn when_platform(&self, node: NodeId, name: &str) -> When {
        let is_common = is_among(COMMON_NAMES, name);
        if is_common { self.body.when_float(self.receiver(node)) } else { When::Always }
    }

    fn check_platform_calls(&mut self, terms: &Terms<'_>) {
        let is_strict = terms.site.reductions.iter().any(|own| is_strict(terms.site, own));
        let calls = self.body.platform_calls.iter().filter(|call| terms.code.contains(&call.0));
        for &(node, name, underlined) in calls {
            let mut described = reduce_contract::Reduction::sum(Float::F32);
            described.platform_function = Some(name);
            let mut conflicts = self.contract.plan(&described).err().into_iter().flatten();
            let conflict = conflicts.find(|own| own.cause() == Some(Cause::PlatformFunction));
            let Some(conflict) = conflict else { continue };
            let receiver = self.receiver(node);
            let may_be_own =
                *receiver == Ty::Generic || (receiver.is_open() && is_among(COMMON_NAMES, name));
            if is_strict && !may_be_own {
                self.errors.add(underlined, conflict);
            } else {
                let message = format!("this call is outside the contract: {conflict}");
                self.warn(node, self.when_platform(node, name), underlined, message);
            }
        }
    }

    /// Warns of the platform's maths outside every term, and of a type parameter's within one.
    fn warn_of_platform_maths(&mut self) {
        let body = self.body;
        for (node, own) in body.nodes.iter().enumerate() {
            let Kind::Operation(op, Spelling::Method | Spelling::Path(_), operands) = &own.kind
            else {
                continue;
            };
            let name = op.name();
            let fix = match op {
                Op::Exp | Op::Ln => format!("call `reduce_runtime::math::{name}`"),
                Op::Powi if body.constant(operands[1]) != Some(2.0) => {
                    "write out the product".into()
                }
                _ => continue,
            };
            if !self.layout.is_in_term(node) {
                let message = format!(
                    "`{name}` outside a term has the platform's bits, which the contract does not \
                     cover; {fix}"
                );
                self.warn(node, When::Always, keyword(body, node), message);
            } else if self.receiver(node).is_open() {
                let message = format!(
                    "`{name}` on a type other than `f32` and `f64`, such as a type parameter, is \
                     that type's own, and its bits are outside the contract; write the function \
                     for one float"
                );
                self.warn(node, When::NoPrimitive, keyword(body, node), message);
            }
        }
        for &(node, name) in &body.trait_calls {
            let message = format!(
                "`{name}` of a trait, a type parameter or an alias may have the platform's bits, which the \
                 contract does not cover; call `reduce_runtime::math` or the `libm` crate"
            );
            self.warn(node, When::Always, name, message);
        }
        for &(node, name, underlined) in &body.platform_calls {
            if !self.layout.is_in_term(node) {
                let message = format!(
                    "`{name}` has the platform's bits, which the contract does not cover; call the \
                     `libm` crate, state `mode = \"relaxed\"`"
                );
                self.warn(node, self.when_platform(node, name), underlined, message);
            }
        }
    }

    /// The option `route = "vector"`.
    fn require_vectors(&mut self) {
        for route in self.layout.routes.iter().filter(|route| !route.has_vector()) {
            let message = "`route = \"vector\"` cannot be met, as this has no vector instructions; \
                read slices element by element with the operations of a vector term, or remove \
                `route`";
            let filter = route.site.chain.filters.first().copied();
            let obstacle = route.obstacle.or(filter).unwrap_or(route.site.node);
            self.errors.add(keyword(self.body, obstacle), message);
        }
        for warning in self.body.warnings.iter().filter(|warning| warning.when == When::Always) {
            let message = format!("`route = \"vector\"` cannot be met: {}", warning.message);
            self.errors.add(warning.underlined, message);
        }
    }
}
