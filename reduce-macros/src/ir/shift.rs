//! Indices that move with a loop's counter, such as `row * width + i`, `last - i` and `2 * i`.

use super::{Body, Kind, NodeId, Op, Site, Spelling};

/// An addition, a subtraction or a multiplication on the way from the counter to an index.
pub struct Shift {
    pub node: NodeId,
    pub op: Op,
    /// The operand that the counter moves.
    pub moving: NodeId,
    /// The other, which uses no variable of the site's.
    pub offset: NodeId,
}

impl Shift {
    /// Whether it subtracts what moves.
    pub fn reverses(&self) -> bool {
        self.op == Op::Sub && self.offset < self.moving
    }
}

impl Body<'_> {
    /// The shifts from the counter of `site` to the index of the element `item`, if there are such.
    pub fn shifts(&self, site: &Site, item: NodeId) -> Option<Vec<Shift>> {
        let Kind::Index(_, mut index) = self[item].kind else { return None };
        let counter = site.chain.counter()?.items[0];
        let is_offset = |node: NodeId| {
            self.uses(self.code(node)).all(|(_, id)| self.variables[id].declared <= site.first)
        };
        let mut shifts = Vec::new();
        while index != counter {
            index = match self[index].kind {
                Kind::Variable(_) => self.forward(index, site.first)?,
                // A pattern takes it out of a tuple.
                Kind::Field(..) if self[index].expr.is_none() => self.forward(index, site.first)?,
                Kind::Operation(
                    op @ (Op::Add | Op::Sub | Op::Mul),
                    Spelling::Operator,
                    ref operands,
                ) => {
                    let at = operands.iter().position(|&own| is_offset(own))?;
                    let (offset, moving) = (operands[at], operands[1 - at]);
                    shifts.insert(0, Shift { node: index, op, moving, offset });
                    moving
                }
                _ => return None,
            };
        }
        let has_stride = shifts.iter().any(|own| own.op == Op::Mul);
        Some(shifts).filter(|all| !has_stride || !all.iter().any(Shift::reverses))
    }
}
