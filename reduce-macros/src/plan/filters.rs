//! The tests that decide which elements yield a term: in a `filter`, in an `if` around an update, or
//! in one that ends a round with `continue`.

use reduce_contract::Float;
use syn::Expr;

use super::terms::Terms;
use crate::ir::{Exit, Kind, NodeId, Op, Spelling, Ty};

/// A test, with the outcome that lets an element pass.
pub type Filter = (NodeId, bool);

impl Terms<'_> {
    /// Those that an element must pass for `node` to run, if nothing else decides it.
    pub fn filters(&self, node: NodeId) -> Option<Vec<Filter>> {
        let Self { body, site, .. } = self;
        let earlier = site.chain.filters.iter().filter(|&&test| test < node);
        let mut filters: Vec<_> = earlier.map(|&test| (test, true)).collect();
        if site.is_end() {
            return Some(filters);
        }
        let skips = self.skips().filter(|&(skip, _)| skip < node);
        filters.extend(skips.map(|(_, test)| (test, false)));
        for inner in body.ancestors(node) {
            match body.parent_kind(inner)? {
                _ if self.always_runs(inner) => break,
                Kind::Select(Some(test), arms) => {
                    filters.push((*test, arms.iter().position(|&arm| arm == inner)? == 0));
                }
                Kind::Block(_) | Kind::Tuple(_) => {}
                _ => return None,
            }
        }
        Some(filters)
    }

    /// Each `if test { continue }` in the body of the loop, with its test.
    pub fn skips(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        let body = self.body;
        self.site.chain.repeated().filter_map(move |node| {
            let Kind::Select(Some(test), ref arms) = body[node].kind else { return None };
            let [then] = arms[..] else { return None };
            let only = body.sole_statement(then)?;
            let is_skip = body[only].kind == Kind::Exit(Exit::Loop(None))
                && matches!(body[only].expr, Some(Expr::Continue(_)));
            (is_skip && self.always_runs(node)).then_some((node, test))
        })
    }

    /// Whether the operation `node` on `float` may have other bits than its vector instruction. Outside
    /// a term, as in a loop's `if`, it is the platform's, and 16-bit arithmetic rounds.
    pub fn keeps_own_bits(&self, node: NodeId, float: Float) -> bool {
        let may_differ = match self.body[node].kind {
            _ if float.is_half() => true,
            Kind::Operation(Op::Sqrt, ..) | Kind::Operation(_, Spelling::Math, _) => false,
            Kind::Operation(Op::Powi, ..) => self.power(node) != Some(2),
            Kind::Operation(op, ..) => op.is_portable(float),
            _ => false,
        };
        may_differ && !self.code.contains(&node)
    }

    /// Whether `node` is a loop's `count += 1` to an integer that it names nowhere else.
    pub fn is_count(&self, node: NodeId) -> bool {
        let Self { body, site, .. } = self;
        let Kind::Assign(place, Some(Op::Add), step) = body[node].kind else { return false };
        let Kind::Variable(count) = body[place].kind else { return false };
        site.is_loop()
            && matches!(body[place].ty, Ty::Int | Ty::SmallInt(_))
            && body[step].kind == Kind::Literal
            && !self.is_own(count)
            && body.uses(body.code(site.node)).filter(|&(_, own)| own == count).count() == 1
    }
}
