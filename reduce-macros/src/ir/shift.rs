//! Indices that move with a loop's counter, such as `row * width + i`, `last - i` and `2 * i`.

use syn::Expr;

use super::{Body, Kind, NodeId, Op, Shift, Site, Spelling};

impl Body<'_> {
    /// Whether `node` uses no variable that `site` declares.
    pub fn is_invariant(&self, site: &Site, node: NodeId) -> bool {
        self.uses(self.code(node)).all(|(_, id)| self.variables[id].declared <= site.first)
    }

    /// Whether `node` is an index, or reaches one by value through arithmetic and casts.
    pub fn is_in_index(&self, node: NodeId) -> bool {
        self[node].parent.is_some_and(|parent| match (&self[parent].kind, self[parent].expr) {
            (&Kind::Index(_, index), _) => index == node,
            (Kind::Operation(op, Spelling::Operator, _), _) if op.is_comparison() => false,
            (Kind::Operation(_, Spelling::Operator, _), _) | (_, Some(Expr::Cast(_))) => {
                self.is_in_index(parent)
            }
            _ => false,
        })
    }

    /// The shifts from the counter of `site` to the index of the element `item`, if there are such.
    pub fn shifts(&self, site: &Site, item: NodeId) -> Option<Vec<Shift>> {
        let Kind::Index(_, mut index) = self[item].kind else { return None };
        let counter = site.chain.counter()?.items[0];
        let mut shifts = Vec::new();
        while index != counter {
            index = match self[index].kind {
                Kind::Variable(_) | Kind::Filtered(_) => self.forward_past_filters(site, index)?,
                // A pattern takes it out of a tuple, or a `filter` lends it.
                Kind::Field(..) | Kind::Reference(_) if self[index].expr.is_none() => {
                    self.forward_past_filters(site, index)?
                }
                Kind::Deref(inner) if self[inner].ty.is_integer() => inner,
                Kind::Operation(
                    op @ (Op::Add | Op::Sub | Op::Mul),
                    Spelling::Operator,
                    ref operands,
                ) => {
                    let at = operands.iter().position(|&own| self.is_invariant(site, own))?;
                    let (offset, moving) = (operands[at], operands[1 - at]);
                    shifts.insert(0, Shift { node: index, op, moving, offset });
                    moving
                }
                _ => return None,
            };
        }
        Some(shifts)
    }
}
