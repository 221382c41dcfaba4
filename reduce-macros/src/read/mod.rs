//! Reads a function's body into the IR, in one walk.

mod calls;
mod chains;
mod control;
mod folds;
mod loops;
mod names;
mod types;
mod updates;

use std::collections::HashMap;

use proc_macro2::TokenStream;
use syn::visit::{self, Visit};
use syn::{BinOp, Block, Expr, FnArg, Ident, Member, ReturnType, Signature, Type, UnOp};
pub use types::written;

use crate::ir::{
    Body, Chain, Context, Exit, Kind, Node, NodeId, Op, Spelling, Ty, VariableId, Warning,
};
use crate::prepare::standard_macro;

/// `generics` are the type parameters of the function and of its `impl`, and `receiver` is the
/// name `self`.
pub fn read<'a>(
    signature: &'a Signature,
    block: &'a Block,
    generics: &'a [Ident],
    receiver: &'a Ident,
) -> Body<'a> {
    let mut reader = Reader { generics, ..Reader::default() };
    for (index, input) in signature.inputs.iter().enumerate() {
        let first = reader.body.variables.len();
        match input {
            FnArg::Typed(typed) => reader.bind(&typed.pat, None, reader.written(&typed.ty)),
            FnArg::Receiver(own) => {
                reader.declare(receiver, reader.written(&own.ty), own.mutability.is_some(), None);
            }
        }
        reader.body.variables[first..].iter_mut().for_each(|own| own.parameter = Some(index));
    }
    // This keeps the parameters apart from the variables of a site that starts the body.
    reader.add_implied(Kind::Literal, Ty::Unknown);
    if let ReturnType::Type(_, ty) = &signature.output {
        reader.returns = reader.written(ty);
    }
    let is_generic = |ty: &Ty| [ty.bare(), &ty.element()].contains(&&Ty::Generic);
    let has_generic_parameter =
        reader.body.variables.iter().any(|parameter| is_generic(&parameter.ty));
    reader.body.is_generic =
        !generics.is_empty() || has_generic_parameter || is_generic(&reader.returns);
    reader.block(block, &reader.returns.clone());
    reader.find_loops();

    let mut body = reader.body;
    body.sites.sort_by_key(|site| site.node);
    body
}

#[derive(Default)]
struct Reader<'a> {
    body: Body<'a>,
    generics: &'a [Ident],
    /// The variables that can be named here, outermost first.
    scope: Vec<VariableId>,
    context: Context,
    /// The type that a `return` has here.
    returns: Ty,
    blocks: usize,
    /// The iterator that a node is, or that a loop or a call runs through.
    chains: HashMap<NodeId, Chain<'a>>,
    /// The items of ranges, and the indices of `enumerate`.
    counters: Vec<NodeId>,
    /// The assignments that folds have accounted for.
    folded: Vec<NodeId>,
    /// The bodies of the macros that are defined so far, which can name variables too.
    macros: TokenStream,
}

impl<'a> Reader<'a> {
    fn written(&self, ty: &Type) -> Ty {
        written(ty, self.generics)
    }

    fn ty(&self, node: NodeId) -> Ty {
        self.body[node].ty.clone()
    }

    /// Adds a node that has no tokens.
    fn add_implied(&mut self, kind: Kind<'a>, ty: Ty) -> NodeId {
        let (first, context) = (self.body.nodes.len(), self.context);
        self.body.nodes.push(Node { kind, ty, expr: None, first, parent: None, context });
        first
    }

    /// Adds the node of `expr`, whose operands start at `first`.
    fn add(&mut self, expr: Option<&'a Expr>, first: NodeId, (kind, ty): (Kind<'a>, Ty)) -> NodeId {
        let node = self.add_implied(kind, ty);
        (self.body.nodes[node].expr, self.body.nodes[node].first) = (expr, first);
        let mut end = node;
        while end > first {
            self.body.nodes[end - 1].parent = Some(node);
            end = self.body[end - 1].first;
        }
        node
    }

    /// Warns of `node` if it turns out to be a float, or is generic and so may be.
    fn warn(
        &mut self,
        node: NodeId,
        underlined: &'a dyn quote::ToTokens,
        ty: &Ty,
        message: String,
    ) {
        if !self.body[node].context.is_skipped {
            let when = self.body.when_float(ty);
            self.body.warnings.push(Warning { node, when, underlined, message });
        }
    }

    fn value(&mut self, expr: &'a Expr) -> NodeId {
        self.expr(expr, &Ty::Unknown)
    }

    /// Reads `expr`, which stands where the type `expected` is written.
    fn expr(&mut self, expr: &'a Expr, expected: &Ty) -> NodeId {
        let first = self.body.nodes.len();
        let read = match expr {
            Expr::Paren(inner) => return self.expr(&inner.expr, expected),
            Expr::Group(inner) => return self.expr(&inner.expr, expected),
            Expr::MethodCall(call) => return self.method_call(expr, call, expected),
            Expr::Call(call) if standard_macro(expr).is_none() => {
                return self.call(expr, call, expected);
            }
            Expr::Range(range) => return self.range(expr, range),
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => return self.repetition(expr),
            Expr::Call(_) => self.standard_macro(expr),
            Expr::Macro(call) => {
                self.unknown_macro(Some(expr), &call.mac);
                return self.body.nodes.len() - 1;
            }
            Expr::Lit(literal) => (Kind::Literal, types::of_literal(&literal.lit)),
            Expr::Path(path) => self.path(path),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => {
                let value = self.value(&assign.right);
                (Kind::Assign(self.value(&assign.left), None, value), Ty::Tuple(Vec::new()))
            }
            Expr::Reference(reference) => {
                let inner = self.value(&reference.expr);
                let target = Box::new(self.ty(inner));
                let ty =
                    if reference.mutability.is_some() { Ty::Mut(target) } else { Ty::Ref(target) };
                (Kind::Reference(inner), ty)
            }
            Expr::Field(field) => {
                let base = self.value(&field.base);
                let ty = match &field.member {
                    Member::Unnamed(index) => self.ty(base).part(index.index as usize),
                    Member::Named(_) => Ty::Unknown,
                };
                (Kind::Field(base, field.member.clone()), ty)
            }
            Expr::Index(index) => {
                let (base, at) = (self.value(&index.expr), self.value(&index.index));
                let ty = match (self.ty(at), self.ty(base).slice_element()) {
                    (Ty::Iterator(_), Some(element)) => Ty::Slice(Box::new(element.clone())),
                    (Ty::Int, _) => self.ty(base).element(),
                    _ => Ty::Unknown,
                };
                (Kind::Index(base, at), ty)
            }
            Expr::Cast(cast) => (Kind::Convert(self.value(&cast.expr)), self.written(&cast.ty)),
            Expr::Tuple(tuple) => {
                let part = |(index, part)| self.expr(part, &expected.part(index));
                let parts: Vec<_> = tuple.elems.iter().enumerate().map(part).collect();
                let ty = Ty::Tuple(parts.iter().map(|&part| self.ty(part)).collect());
                (Kind::Tuple(parts), ty)
            }
            Expr::Array(array) => {
                let parts: Vec<_> =
                    array.elems.iter().map(|part| self.expr(part, &expected.element())).collect();
                let element = parts.iter().fold(Ty::Unknown, |ty, &part| ty.or(self.ty(part)));
                (Kind::Tuple(parts), Ty::Slice(Box::new(element)))
            }
            Expr::Repeat(array) => {
                let element = self.value(&array.expr);
                (Kind::Opaque, Ty::Slice(Box::new(self.ty(element))))
            }
            Expr::Return(_) | Expr::Try(_) | Expr::Await(_) => {
                let expected =
                    if let Expr::Return(_) = expr { self.returns.clone() } else { Ty::Unknown };
                visit::visit_expr(&mut Operands(self, expected), expr);
                (Kind::Exit(Exit::Function), Ty::Unknown)
            }
            Expr::Break(syn::ExprBreak { label, .. })
            | Expr::Continue(syn::ExprContinue { label, .. }) => {
                visit::visit_expr(&mut Operands(self, Ty::Unknown), expr);
                let label = label.as_ref().map(|label| &label.ident);
                (
                    Kind::Exit(Exit::Loop { label, is_break: matches!(expr, Expr::Break(_)) }),
                    Ty::Unknown,
                )
            }
            Expr::Const(_) => (Kind::Global, Ty::Unknown),
            _ => self.control(expr, expected).unwrap_or_else(|| {
                visit::visit_expr(&mut Operands(self, Ty::Unknown), expr);
                (Kind::Opaque, Ty::Unknown)
            }),
        };
        self.add(Some(expr), first, read)
    }

    fn path(&mut self, path: &'a syn::ExprPath) -> (Kind<'a>, Ty) {
        let name = path.path.get_ident().filter(|_| path.qself.is_none());
        if let Some(variable) = name.and_then(|name| self.look_up(name)) {
            return (Kind::Variable(variable), self.body.variables[variable].ty.clone());
        }
        self.note_platform_path(path);
        (Kind::Global, types::of_constant(&path.path))
    }

    fn unary(&mut self, unary: &'a syn::ExprUnary) -> (Kind<'a>, Ty) {
        if let (UnOp::Neg(_), Expr::Lit(literal)) = (unary.op, &*unary.expr) {
            return (Kind::Literal, types::of_literal(&literal.lit));
        }
        let operand = self.value(&unary.expr);
        let ty = self.ty(operand);
        let op = match unary.op {
            UnOp::Deref(_) => return (Kind::Deref(operand), ty.target()),
            UnOp::Not(_) => Op::Not,
            _ => Op::Neg,
        };
        (Kind::Operation(op, Spelling::Operator, vec![operand]), ty.combined(&ty))
    }

    fn binary(&mut self, binary: &'a syn::ExprBinary) -> (Kind<'a>, Ty) {
        let (op, assigns) = match binary.op {
            BinOp::Add(_) => (Op::Add, false),
            BinOp::Sub(_) => (Op::Sub, false),
            BinOp::Mul(_) => (Op::Mul, false),
            BinOp::Div(_) => (Op::Div, false),
            BinOp::Lt(_) => (Op::Lt, false),
            BinOp::Le(_) => (Op::Le, false),
            BinOp::Gt(_) => (Op::Gt, false),
            BinOp::Ge(_) => (Op::Ge, false),
            BinOp::Eq(_) => (Op::Eq, false),
            BinOp::Ne(_) => (Op::Ne, false),
            BinOp::And(_) | BinOp::BitAnd(_) => (Op::And, false),
            BinOp::Or(_) | BinOp::BitOr(_) => (Op::Or, false),
            BinOp::Rem(_) | BinOp::BitXor(_) | BinOp::Shl(_) | BinOp::Shr(_) => (Op::Other, false),
            BinOp::AddAssign(_) => (Op::Add, true),
            BinOp::SubAssign(_) => (Op::Sub, true),
            BinOp::MulAssign(_) => (Op::Mul, true),
            BinOp::DivAssign(_) => (Op::Div, true),
            _ => (Op::Other, true),
        };
        let left = self.value(&binary.left);
        let is_lazy = matches!(binary.op, BinOp::And(_) | BinOp::Or(_));
        let outer = self.context;
        self.context.statement = outer.statement.filter(|_| !is_lazy);
        let right = self.value(&binary.right);
        self.context = outer;
        if assigns {
            return (Kind::Assign(left, Some(op), right), Ty::Tuple(Vec::new()));
        }
        let ty = if is_lazy || op.is_comparison() {
            Ty::Bool
        } else {
            self.ty(left).combined(&self.ty(right))
        };
        (Kind::Operation(op, Spelling::Operator, vec![left, right]), ty)
    }
}

/// Reads the operands of an expression that the IR has no kind for.
struct Operands<'r, 'a>(&'r mut Reader<'a>, Ty);

impl<'a> Visit<'a> for Operands<'_, 'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.expr(expr, &self.1);
    }

    fn visit_block(&mut self, block: &'a Block) {
        self.0.block(block, &Ty::Unknown);
    }

    fn visit_path(&mut self, _: &'a syn::Path) {}
    fn visit_attribute(&mut self, _: &'a syn::Attribute) {}
}
