//! The parts of a vector term that use no element, and are computed once.

use reduce_contract::Float;

use super::steps::Lowered;
use super::terms::Terms;
use crate::ir::{Kind, NodeId, Op, Spelling, Ty};

/// What the vector route assumes and the compiler checks. If it fails, the general route runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Guard {
    /// This capture has this type, or refers to it.
    Operand(NodeId, Ty),
    /// This value is a number or a `bool`, and not of a type parameter.
    Primitive(NodeId),
    /// This value has no `Deref`, so reading its field runs no code.
    OwnFields(NodeId),
    /// This value is a slice, so its `len()` runs no code.
    Slice(NodeId),
    /// No trait takes over this method on a reference to this float.
    Inherent(Op, Float),
    /// The path of this call names the function that it seems to, on this float.
    Function(NodeId, Float),
    /// This cast is to this float.
    Target(NodeId, Float),
    /// The bounds of this `clamp` are in order.
    Ordered(NodeId, Float),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    pub node: NodeId,
    /// A float, a small integer or `bool`.
    pub ty: Ty,
}

/// The guards so far.
#[derive(Default)]
pub struct Guards(pub Vec<Guard>);

impl Guards {
    pub fn add(&mut self, guard: Guard) {
        if !self.0.contains(&guard) {
            self.0.push(guard);
        }
    }

    /// Assumes that the operation `node` is the one of `float`, or of whichever it has.
    pub fn operation(
        &mut self,
        terms: &Terms<'_, '_>,
        node: NodeId,
        float: Option<Float>,
    ) -> Lowered<()> {
        let Kind::Operation(op, spelling, operands) = &terms.body[node].kind else { return Ok(()) };
        let receiver = &terms.body[operands[0]];
        let is_value = matches!(receiver.ty, Ty::Float(_) | Ty::Likely(_))
            || matches!(receiver.kind, Kind::Operation(..) | Kind::Convert(_))
            || receiver.ty.is_integer();
        match (*spelling, float) {
            (Spelling::Operator, _) => {}
            (Spelling::Method, _) if is_value => {}
            (Spelling::Method, Some(float)) => self.add(Guard::Inherent(*op, float)),
            (Spelling::Method, None) => {
                [Float::F32, Float::F64]
                    .into_iter()
                    .for_each(|float| self.add(Guard::Inherent(*op, float)));
            }
            (Spelling::Path(Some(float)), _) => self.add(Guard::Function(node, float)),
            (Spelling::Math, _) => {
                self.add(Guard::Function(
                    node,
                    receiver.ty.float().filter(|float| !float.is_half()).ok_or(node)?,
                ));
            }
            (Spelling::Path(None), _) => return Err(node),
        }
        Ok(())
    }

    /// Checks that computing `node` once, ahead of the pass, shows in nothing. `is_float` says that
    /// it yields a float, and so that its arithmetic cannot fail.
    pub fn capture(&mut self, terms: &Terms<'_, '_>, node: NodeId, is_float: bool) -> Lowered<()> {
        let own = &terms.body[node];
        let is_float = is_float || own.ty.float().is_some();
        match &own.kind {
            Kind::Literal => Ok(()),
            &(Kind::Reference(inner) | Kind::Copy(inner)) => self.operand(terms, inner, is_float),
            &Kind::Block(inner) if terms.body[inner].first == own.first => {
                self.capture(terms, inner, is_float)
            }
            &Kind::Length(slice) => {
                if terms.body[slice].ty.slice_element().is_none() {
                    self.add(Guard::Slice(slice));
                }
                self.place(terms, slice)
            }
            &Kind::Convert(inner) => self.operand(terms, inner, false),
            Kind::Select(Some(condition), arms) if arms.len() == 2 => {
                self.capture(terms, *condition, false)?;
                arms.iter().try_for_each(|&arm| self.capture(terms, arm, is_float))
            }
            Kind::Operation(op, _, operands) => {
                let may_fail = *op == Op::Clamp || !(is_float || op.is_test() || op.is_logic());
                if may_fail && is_in_branch(terms, node) {
                    return Err(node);
                }
                self.operation(terms, node, terms.body[operands[0]].ty.float())?;
                let keeps_type = is_float && !matches!(op, Op::Powi | Op::ToF32 | Op::ToF64);
                operands.iter().try_for_each(|&operand| self.operand(terms, operand, keeps_type))
            }
            _ => self.place(terms, node),
        }
    }

    /// As [`Self::capture`], for a value whose operators must be the language's own.
    fn operand(&mut self, terms: &Terms<'_, '_>, node: NodeId, is_float: bool) -> Lowered<()> {
        let own = &terms.body[node];
        let is_computed = matches!(own.kind, Kind::Operation(..) | Kind::Length(_));
        if !own.ty.is_primitive() && !is_computed {
            self.add(Guard::Primitive(node));
        }
        self.capture(terms, node, is_float)
    }

    /// A field, an index or a `*` is read once even if it is overloaded, but never ahead of a branch.
    fn place(&mut self, terms: &Terms<'_, '_>, node: NodeId) -> Lowered<()> {
        let is_in_branch = is_in_branch(terms, node);
        match terms.body[node].kind {
            Kind::Variable(_) | Kind::Global => Ok(()),
            Kind::Field(base, _) => {
                if is_in_branch && !matches!(terms.body[base].ty.bare(), Ty::Tuple(_)) {
                    self.add(Guard::OwnFields(base));
                }
                self.place(terms, base)
            }
            Kind::Deref(inner)
                if !is_in_branch || matches!(terms.body[inner].ty, Ty::Ref(_) | Ty::Mut(_)) =>
            {
                self.place(terms, inner)
            }
            Kind::Index(base, index) if !is_in_branch => {
                self.place(terms, base)?;
                self.operand(terms, index, false)
            }
            _ => Err(node),
        }
    }
}

/// Whether `node` runs for some elements only.
fn is_in_branch(terms: &Terms<'_, '_>, node: NodeId) -> bool {
    let within = terms.body.ancestors(node).take_while(|&node| node < terms.site.node);
    within.into_iter().any(|node| {
        match terms.body[node].parent.map(|parent| &terms.body[parent].kind) {
            Some(Kind::Select(condition, _)) => *condition != Some(node),
            Some(Kind::Operation(Op::And | Op::Or, _, operands)) => operands[0] != node,
            _ => false,
        }
    })
}
