//! The parts of a vector term that use no element, and are computed once.

use reduce_contract::Float;
use syn::Expr;

use super::steps::Lowered;
use super::terms::Terms;
use crate::ir::{Kind, NodeId, Op, Spelling, Ty, possible};
use crate::syntax::last_name;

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
pub struct Guards<'a> {
    pub terms: &'a Terms<'a>,
    pub list: Vec<Guard>,
}

impl Guards<'_> {
    pub fn add(&mut self, guard: Guard) {
        if !self.list.contains(&guard) {
            self.list.push(guard);
        }
    }

    /// Assumes that the operation `node` is the one of `float`, or of whichever it has.
    pub fn operation(&mut self, node: NodeId, float: Option<Float>) -> Lowered<()> {
        let Kind::Operation(op, spelling, operands) = &self.terms.body[node].kind else {
            return Ok(());
        };
        let receiver = &self.terms.body[operands[0]];
        match (*spelling, receiver.ty.float()) {
            (Spelling::Operator, _) => {}
            (Spelling::Method, _) if receiver.is_value() || receiver.ty.is_integer() => {}
            (Spelling::Method, _) => {
                possible(float).into_iter().for_each(|float| self.add(Guard::Inherent(*op, float)));
            }
            (Spelling::Path(Some(float)), _) => self.add(Guard::Function(node, float)),
            (Spelling::Math, Some(float)) if !float.is_half() => {
                self.add(Guard::Function(node, float))
            }
            (Spelling::Path(None) | Spelling::Math, _) => return Err(node),
        }
        Ok(())
    }

    /// Checks that computing `node` once, ahead of the pass, shows in nothing. `is_float` says that
    /// it yields a float, and so that its arithmetic cannot fail.
    pub fn capture(&mut self, node: NodeId, is_float: bool) -> Lowered<()> {
        let (body, own) = (self.terms.body, &self.terms.body[node]);
        let is_float = is_float || own.ty.float().is_some();
        match &own.kind {
            Kind::Literal => Ok(()),
            &(Kind::Reference(inner) | Kind::Copy(inner)) => self.operand(inner, is_float),
            &Kind::Block(inner) if body[inner].first == own.first => self.capture(inner, is_float),
            &Kind::Length(slice) => {
                if body[slice].ty.slice_element().is_none() {
                    self.add(Guard::Slice(slice));
                }
                self.place(slice)
            }
            // Out of its place, an `into` has no alias to take its type from.
            Kind::Convert(_) if own.ty.is_named() && body.calls(node, "into") => Err(node),
            &Kind::Convert(inner) => self.operand(inner, false),
            Kind::Select(Some(condition), arms) if arms.len() == 2 => {
                self.capture(*condition, false)?;
                arms.iter().try_for_each(|&arm| self.capture(arm, is_float))
            }
            Kind::Operation(op, _, operands) => {
                let may_fail = *op == Op::Clamp || !(is_float || op.is_test() || op.is_logic());
                if may_fail && self.terms.is_in_branch(node) {
                    return Err(node);
                }
                self.operation(node, body[operands[0]].ty.float())?;
                let keeps_type = is_float && !matches!(op, Op::Powi | Op::ToF32 | Op::ToF64);
                operands.iter().try_for_each(|&operand| self.operand(operand, keeps_type))
            }
            _ => self.place(node),
        }
    }

    /// As [`Self::capture`], for a value whose operators must be the language's own.
    pub fn operand(&mut self, node: NodeId, is_float: bool) -> Lowered<()> {
        let own = &self.terms.body[node];
        let is_computed = matches!(own.kind, Kind::Operation(..) | Kind::Length(_));
        if !own.ty.is_primitive() && !is_computed && !self.terms.body.is_inferred(node) {
            self.add(Guard::Primitive(node));
        }
        self.capture(node, is_float)
    }

    /// A field, an index or a `*` is read once even if overloaded, but never ahead of its branch.
    pub fn place(&mut self, node: NodeId) -> Lowered<()> {
        let (body, is_in_branch) = (self.terms.body, self.terms.is_in_branch(node));
        let is_site_unsafe = body[self.terms.site.node].context.is_unsafe;
        match body[node].kind {
            Kind::Variable(_) => Ok(()),
            // It may need its `unsafe` block.
            _ if body[node].context.is_unsafe && !is_site_unsafe => Err(node),
            // Out of its place, a variant such as `None` may have no type to ask about.
            Kind::Global if body[node].expr.is_some_and(is_camel_case) => Err(node),
            // A guard would borrow what may be a `static mut`.
            Kind::Global if is_site_unsafe && !body[node].ty.is_primitive() => Err(node),
            Kind::Global => Ok(()),
            Kind::Field(base, _) => {
                if is_in_branch && !matches!(body[base].ty.bare(), Ty::Tuple(_)) {
                    if body.root_type(base).is_none() && body.is_split(base, self.terms.site) {
                        return Err(node);
                    }
                    self.add(Guard::OwnFields(base));
                }
                self.place(base)
            }
            Kind::Deref(inner)
                if !is_in_branch || matches!(body[inner].ty, Ty::Ref(_) | Ty::Mut(_)) =>
            {
                self.place(inner)
            }
            Kind::Index(base, index) if !is_in_branch => {
                self.place(base)?;
                self.operand(index, false)
            }
            _ => Err(node),
        }
    }
}

fn is_camel_case(expr: &Expr) -> bool {
    let Expr::Path(path) = expr else { return false };
    let name = last_name(&path.path);
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}
