//! A term of the general route that ends in `exp` or `ln`, such as `-p * p.ln()`.
//!
//! The optimiser often cannot vectorise the user's code. So the buffer takes the argument and the
//! factor, and the kernel does the rest. Nothing then reads the written call, which has no effects.

use std::ops::Range;

use reduce_contract::Operation;
use syn::Expr;

use super::terms::Terms;
use crate::ir::{Chain, Kind, NodeId, Op, Reduction, Spelling, Ty};

/// The term `factor * argument.function()`, or its negation.
#[derive(Clone, Copy)]
pub struct Pending {
    pub function: Op,
    pub call: NodeId,
    pub factor: Option<NodeId>,
    pub is_negated: bool,
}

impl Pending {
    pub fn of(terms: &Terms<'_>, reduction: &Reduction) -> Option<Self> {
        let Terms { body, site, .. } = terms;
        let [term] = reduction.terms[..] else { return None };
        // Another type's method may ask that its closure be `Sync`, or capture nothing.
        let takes_spies = |node: NodeId| {
            let is_loop = !matches!(body[node].expr, Some(Expr::MethodCall(_) | Expr::Call(_)));
            let is_standard = |map: &Range<NodeId>| matches!(body[map.start].ty, Ty::Iterator(_));
            let is_known =
                |own: &Chain| (own.is_iterator || is_loop) && own.maps.iter().all(is_standard);
            body.consumed.get(&node).is_none_or(is_known)
        };
        let can_wait = reduction.operation == Operation::Sum
            && term.factor.is_none()
            && body.code(site.node).all(takes_spies);
        if can_wait { Self::at(terms, term.node) } else { None }
    }

    fn at(terms: &Terms<'_>, node: NodeId) -> Option<Self> {
        let Terms { body, site, .. } = terms;
        let node = terms.resolve(node);
        let readers = body.uses(site.chain.repeated()).filter(|own| terms.resolve(own.0) == node);
        // With a second reader, the written value would be computed too.
        if readers.count() > 1 || !terms.code.contains(&node) || !terms.varies(node) {
            return None;
        }
        let Kind::Operation(op, spelling, ref operands) = body[node].kind else { return None };
        match (op, spelling, &operands[..]) {
            (Op::Exp | Op::Ln, Spelling::Method, _) => {
                Some(Self { function: op, call: node, factor: None, is_negated: false })
            }
            (Op::Neg, Spelling::Operator, &[inner]) => {
                Self::at(terms, inner).map(|own| Self { is_negated: !own.is_negated, ..own })
            }
            (Op::Mul, Spelling::Operator, &[a, b]) => {
                [(a, b), (b, a)].into_iter().find_map(|(factor, rest)| {
                    let rest = Self::at(terms, rest).filter(|own| own.factor.is_none())?;
                    Some(Self { factor: Some(factor), ..rest })
                })
            }
            _ => None,
        }
    }
}
