//! Whether a site can run without the rest of its body.

use std::collections::BTreeSet;

use syn::{Expr, ExprLit, Item, Lit, Local, Pat, Stmt};

use super::Simple;
use crate::ir::{Body, Kind, NodeId, Op, Spelling, Statement, Ty, Variable};
use crate::plan::effects::{Effect, own_effect};
use crate::plan::route::Route;
use crate::syntax::has_word;

/// What a site needs from the body.
#[derive(Default)]
pub struct Needs {
    pub parameters: BTreeSet<usize>,
    pub statements: BTreeSet<usize>,
}

impl Simple<'_> {
    /// The nodes of `route`, and of the statements that it `needs`.
    pub(super) fn code(&self, route: &Route<'_>, needs: &Needs) -> impl Iterator<Item = NodeId> {
        let statements = needs.statements.iter().map(|&at| self.body.statements[at].nodes.clone());
        self.body.code(route.site.node).chain(statements.flatten())
    }

    /// What `route` needs, if it can run without the rest of the body.
    pub fn detach(&self, route: &Route<'_>) -> Option<Needs> {
        let body = self.body;
        // In a copy, a fold's start has no function to leave.
        if body.may_exit(route.start_code()) {
            return None;
        }
        // The code before the terms includes that start.
        let before = self.effect(0..route.site.first).max(self.effect(route.start_code()));
        let is_quiet = before < Effect::Unknown;
        let needs = self.needs(route, is_quiet)?;

        let is_global =
            |node: NodeId| body[node].kind == Kind::Global && !body[node].ty.is_primitive();
        let may_be_static = |node: NodeId| is_global(node) && body[node].context.is_unsafe;
        let reads_state = !route.has_vector()
            || route.site.chain.repeated().any(is_global)
            || self.code(route, &needs).any(may_be_static);
        // Neither a type nor the function `zip` is a node.
        let is_named = |name: &str| {
            has_word(body[route.site.node].expr, name)
                || needs.statements.iter().any(|&at| has_word(body.statements[at].stmt, name))
        };
        let names_item = |item: &Item| match item {
            Item::Type(alias) => is_named(&alias.ident.to_string()),
            Item::Use(_) => has_word(item, "zip") && is_named("zip"),
            _ => false,
        };
        let names_items = !route.is_proven()
            || self.code(route, &needs).any(is_global)
            || body.statements.iter().filter_map(Statement::item).any(names_item);
        let is_clamp = |kind: &Kind<'_>| matches!(kind, Kind::Operation(Op::Clamp, ..));
        let captures = route.vectors.iter().flat_map(|vector| &vector.captures);
        let mut captured = captures.flat_map(|capture| body.code(capture.node));
        let mut copied = needs.statements.iter().map(|&at| body.statements[at].nodes.clone());
        let may_fail = !route.has_vector()
            || body.kinds(route.terms.code.iter().copied()).any(is_clamp)
            || captured.any(|node| own_effect(body, node) != Effect::None)
            || copied.any(|nodes| self.effect(nodes) != Effect::None);
        // A copy runs without the exits that guard it, the code that changes what it reads, and
        // the items that give its names their meaning.
        let is_safe = (before < Effect::Exit || !may_fail)
            && (is_quiet || !reads_state)
            && (!names_items || self.items().is_some());
        is_safe.then_some(needs)
    }

    /// The parameters and the pure `let`s that declare what `route` uses. `is_quiet` says that
    /// nothing before it changes a variable.
    fn needs(&self, route: &Route<'_>, is_quiet: bool) -> Option<Needs> {
        let body = self.body;
        let mut needs = Needs::default();
        let mut open: Vec<_> = body.uses(body.code(route.site.node)).collect();
        while let Some((node, id)) = open.pop() {
            let variable = &body.variables[id];
            // A copy yields its total, and the start value is joined to that later.
            let is_updated =
                route.site.updates().any(|own| own.places.contains(&body.whole_place(node)));
            let is_running = |route: &Route<'_>| {
                let mut places =
                    route.site.reductions.iter().filter_map(|own| body.place(own.running?));
                places.any(|place| place.variable == id)
            };
            let declares =
                |own: &Route<'_>| own.terms.is_own(id) && variable.declared <= own.site.node;
            let mut earlier = self.routes.iter().filter(|own| own.site.node < route.site.first);
            if self.routes.iter().any(declares) {
                continue;
            } else if earlier.any(is_running)
                || (self.is_changeable(id) && !is_quiet && !is_updated)
            {
                return None;
            } else if let Some(index) = variable.parameter {
                needs.parameters.insert(index);
                continue;
            }
            let is_typed =
                variable.ty.is_primitive() && !self.may_change_type(route, node, variable);
            let at = variable.context.statement.filter(|_| is_typed)?;
            let statement = &body.statements[at];
            let is_own_let = statement.block == 0 && matches!(statement.stmt, Stmt::Local(_));
            if !is_own_let || self.effect(statement.nodes.clone()) > Effect::Failure {
                return None;
            } else if needs.statements.insert(at) {
                open.extend(body.uses(statement.nodes.clone()));
            }
        }
        Some(needs)
    }

    /// Whether `variable` may get its type from code that a copy of its use `node` leaves behind.
    fn may_change_type(&self, route: &Route<'_>, node: NodeId, variable: &Variable<'_>) -> bool {
        let body = self.body;
        let is_untied = |kind: &Kind<'_>| match kind {
            Kind::Operation(op, _, operands) if op.is_test() => {
                operands.iter().all(|&own| body[own].ty == Ty::Literal)
            }
            Kind::Operation(_, Spelling::Method, operands) => body[operands[0]].ty == Ty::Literal,
            Kind::Call(operands) => operands.iter().any(|&own| *body[own].ty.bare() == Ty::Literal),
            kind => matches!(kind, Kind::Convert(_) | Kind::Select(None, _)),
        };
        // The site may pass it on under another name.
        let takes_any = |&own: &NodeId| {
            let is_open =
                |at: &NodeId| !body[*at].ty.is_primitive() || *body[*at].ty.bare() == Ty::Literal;
            body[own].kind.operands().iter().all(is_open)
        };
        let around = body.ancestors(node).chain(body.code(route.site.node).filter(takes_any));
        let is_written = variable.context.statement.is_some_and(|at| {
            matches!(body.statements[at].stmt, Stmt::Local(Local { pat: Pat::Type(own), .. })
                if !has_word(&own.ty, "_"))
        });
        match variable.ty.bare() {
            Ty::Literal => body.kinds(around).any(is_untied),
            Ty::Int => !is_written && variable.origin.is_some_and(|own| is_untyped(body, own)),
            _ => false,
        }
    }
}

/// Whether only literals with no suffix give the integer `node` its type.
fn is_untyped(body: &Body<'_>, node: NodeId) -> bool {
    let node = body.resolve(node, usize::MAX);
    match (&body[node].kind, body[node].expr) {
        (_, Some(Expr::Lit(ExprLit { lit: Lit::Int(number), .. }))) => number.suffix().is_empty(),
        // A shift has the type of its left side.
        (Kind::Operation(Op::Other, _, operands), _) => is_untyped(body, operands[0]),
        (&Kind::Index(array, _), _) => is_untyped(body, array),
        (Kind::Operation(_, _, all) | Kind::Select(_, all) | Kind::Tuple(all), _) => {
            all.iter().all(|&own| is_untyped(body, own))
        }
        _ => false,
    }
}
