//! Reads a function's body into the IR, in one walk.

mod accumulations;
mod calls;
mod chains;
mod control;
mod folds;
mod indices;
mod loops;
mod names;
mod picks;
mod recurrences;
mod rounds;
mod types;
mod updates;

use std::collections::HashMap;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, FnArg, Ident, ItemFn, Member, ReturnType, Type, UnOp};
pub use types::written;

use crate::ir::{Body, Chain, Context, Kind, Node, NodeId, Op, Spelling, Ty, VariableId, Warning};
use crate::prepare::standard_macro;
use crate::syntax::{has_word, is_conditional, last_name, peel, plain_name};

/// `generics` are the type parameters of the function and of its `impl`, and `receiver` is the
/// name `self`.
pub fn read<'a>(function: &'a ItemFn, generics: &'a [Ident], receiver: &'a Ident) -> Body<'a> {
    let is_unsafe = function.sig.unsafety.is_some();
    let mut reader = Reader { generics, is_unsafe, ..Reader::default() };
    let takes_fn_mut = has_word(&function.sig, "FnMut");
    for (index, input) in function.sig.inputs.iter().enumerate() {
        let first = reader.body.variables.len();
        let (ty, is_plain) = match input {
            FnArg::Typed(typed) => {
                reader.bind(&typed.pat, None, reader.written(&typed.ty));
                (&*typed.ty, plain_name(&typed.pat).is_some())
            }
            FnArg::Receiver(own) => {
                reader.declare(receiver, reader.written(&own.ty), own.mutability.is_some(), None);
                (&*own.ty, true)
            }
        };
        for own in &mut reader.body.variables[first..] {
            own.parameter = Some(index);
            own.written = Some(ty).filter(|_| is_plain && !has_word(ty, "impl"));
            own.holds_mut = takes_fn_mut || has_word(ty, "mut");
        }
    }
    // This keeps the parameters apart from the variables of a site that starts the body.
    reader.add_implied(Kind::Literal, Ty::Unknown);
    reader.returns = reader.returned(&function.sig.output);
    let types = reader.body.variables.iter().map(|parameter| &parameter.ty);
    let is_generic = |ty: &Ty| *ty.bare() == Ty::Generic || ty.element() == Ty::Generic;
    reader.body.is_generic = !generics.is_empty() || types.chain([&reader.returns]).any(is_generic);
    reader.block(&function.block, &reader.returns.clone());
    reader.find_loops();
    reader.find_holders();

    let mut body = reader.body;
    body.is_recursive = body.nodes.iter().any(|node| names(node, &function.sig.ident));
    body.may_await = has_word(function, "async");
    body.warnings.retain(|warning| !body.nodes[warning.node].context.is_skipped);
    body.sites.sort_by_key(|site| site.node);
    body
}

/// Whether `node` calls a function or a method by this name, or is a path to one.
fn names(node: &Node<'_>, name: &Ident) -> bool {
    let is_path = |expr: &Expr| matches!(expr, Expr::Path(own) if *name == last_name(&own.path));
    match (&node.kind, node.expr) {
        (Kind::Call(_), Some(Expr::MethodCall(call))) => call.method == *name,
        (Kind::Call(_), Some(Expr::Call(call))) => is_path(&call.func),
        (Kind::Global, Some(expr)) => is_path(expr),
        _ => false,
    }
}

/// The kind and the type of the node that is added next.
type Read<'a> = (Kind<'a>, Ty);

#[derive(Default)]
struct Reader<'a> {
    body: Body<'a>,
    generics: &'a [Ident],
    /// Whether it is an `unsafe fn`, in which any `*` may follow a raw pointer.
    is_unsafe: bool,
    /// The value of the `.await` that is being read.
    awaited: Option<&'a Expr>,
    /// The variables that can be named here, outermost first.
    scope: Vec<VariableId>,
    context: Context,
    /// The type that a `return` has here.
    returns: Ty,
    conditionals: usize,
    /// The iterator that a node is.
    chains: HashMap<NodeId, Chain>,
    /// The items of ranges, and the indices of `enumerate`.
    counters: Vec<NodeId>,
    /// The assignments that folds have accounted for.
    accounted: Vec<NodeId>,
    /// The macros that are defined so far, which can name variables and reduce too.
    macros: Vec<&'a syn::ItemMacro>,
}

impl<'a> Reader<'a> {
    fn written(&self, ty: &Type) -> Ty {
        written(ty, self.generics)
    }

    fn returned(&self, output: &ReturnType) -> Ty {
        if let ReturnType::Type(_, ty) = output { self.written(ty) } else { Ty::Unknown }
    }

    fn ty(&self, node: NodeId) -> Ty {
        self.body[node].ty.clone()
    }

    /// The number that the next node will have.
    fn next(&self) -> NodeId {
        self.body.nodes.len()
    }

    /// Adds a node that has no tokens.
    fn add_implied(&mut self, kind: Kind<'a>, ty: Ty) -> NodeId {
        self.add(None, |_| (kind, ty))
    }

    /// Adds the node of `expr`, after the operands that `read` adds.
    fn add(&mut self, expr: Option<&'a Expr>, read: impl FnOnce(&mut Self) -> Read<'a>) -> NodeId {
        let first = self.next();
        let (kind, ty) = read(self);
        let node = self.next();
        self.body.nodes.push(Node { kind, ty, expr, first, parent: None, context: self.context });
        let mut end = node;
        while end > first {
            self.body.nodes[end - 1].parent = Some(node);
            end = self.body[end - 1].first;
        }
        node
    }

    /// Warns of `node` if it turns out to be a float, or is generic and so may be.
    fn warn(&mut self, node: NodeId, underlined: &'a dyn ToTokens, ty: &Ty, message: &str) {
        let when = self.body.when_float(ty);
        self.body.warnings.push(Warning { node, when, underlined, message: message.to_owned() });
    }

    fn value(&mut self, expr: &'a Expr) -> NodeId {
        self.expr(expr, &Ty::Unknown)
    }

    /// Reads `expr`, which stands where the type `expected` is written.
    fn expr(&mut self, expr: &'a Expr, expected: &Ty) -> NodeId {
        self.under(attributes(expr), expr, expected)
    }

    /// The same, for one that stands under `attrs`.
    fn under(&mut self, attrs: &[Attribute], expr: &'a Expr, expected: &Ty) -> NodeId {
        let outer = self.context;
        self.heed(attrs);
        self.context.statement = outer.statement.filter(|_| !is_conditional(attrs));
        let node = self.add(Some(peel(expr)), |this| this.read(peel(expr), expected));
        self.context = outer;
        node
    }

    fn read(&mut self, expr: &'a Expr, expected: &Ty) -> Read<'a> {
        match expr {
            Expr::MethodCall(call) => self.method_call(call, expected),
            Expr::Call(call) => match standard_macro(expr) {
                Some((call, arguments)) => self.standard_macro(call, &arguments),
                None => self.call(call, expected),
            },
            Expr::Macro(call) => self.unknown_macro(&call.mac),
            Expr::Range(range) => self.range(range),
            Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_) => self.repetition(expr),
            Expr::Lit(literal) => (Kind::Literal, types::of_literal(&literal.lit)),
            Expr::Const(_) => (Kind::Global, Ty::Unknown),
            Expr::Path(path) => self.path(path),
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Cast(cast) => (Kind::Convert(self.value(&cast.expr)), self.written(&cast.ty)),
            Expr::Assign(assign) => {
                let value = self.value(&assign.right);
                (Kind::Assign(self.value(&assign.left), None, value), Ty::UNIT)
            }
            Expr::Reference(reference) => {
                let inner = self.value(&reference.expr);
                let refer = if reference.mutability.is_some() { Ty::Mut } else { Ty::Ref };
                (Kind::Reference(inner), refer(self.ty(inner).into()))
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
                    (Ty::Iterator(_), Some(element)) => Ty::Slice(element.clone().into()),
                    (Ty::Int, _) => self.ty(base).element(),
                    _ => Ty::Unknown,
                };
                (Kind::Index(base, at), ty)
            }
            // `cfg` may remove a part, and so move the others.
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. })
                if elems.iter().any(|part| is_conditional(attributes(part))) =>
            {
                self.other(expr, Kind::Opaque, Ty::Unknown)
            }
            Expr::Tuple(tuple) => {
                let part = |(index, part)| self.expr(part, &expected.part(index));
                let parts = tuple.elems.iter().enumerate().map(part).collect();
                self.tuple(parts)
            }
            Expr::Array(array) => {
                let part = |part| self.expr(part, &expected.element());
                let parts: Vec<_> = array.elems.iter().map(part).collect();
                let element = parts.iter().fold(Ty::Unknown, |ty, &part| ty.or(self.ty(part)));
                (Kind::Tuple(parts), Ty::Slice(element.into()))
            }
            Expr::Repeat(array) => {
                let element = self.value(&array.expr);
                (Kind::Opaque, Ty::Slice(self.ty(element).into()))
            }
            Expr::Let(test) => {
                let subject = self.value(&test.expr);
                self.bind_unknown(&test.pat, Some(subject));
                (Kind::Opaque, Ty::Bool)
            }
            _ => self.scoped(|this| this.control(expr, expected)),
        }
    }

    /// Reads an expression whose operands the IR has no use for, as a node of this `kind`.
    fn other(&mut self, expr: &'a Expr, kind: Kind<'a>, operand: Ty) -> Read<'a> {
        visit::visit_expr(&mut Operands(self, operand), expr);
        (kind, Ty::Unknown)
    }

    fn tuple(&self, parts: Vec<NodeId>) -> Read<'a> {
        let ty = Ty::Tuple(parts.iter().map(|&part| self.ty(part)).collect());
        (Kind::Tuple(parts), ty)
    }

    fn path(&mut self, path: &'a syn::ExprPath) -> Read<'a> {
        let name = path.path.get_ident().filter(|_| path.qself.is_none());
        if let Some(variable) = name.and_then(|name| self.look_up(name)) {
            return (Kind::Variable(variable), self.body.variables[variable].ty.clone());
        }
        self.note_platform_path(path);
        (Kind::Global, types::of_constant(&path.path))
    }

    fn unary(&mut self, unary: &'a syn::ExprUnary) -> Read<'a> {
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

    fn binary(&mut self, binary: &'a syn::ExprBinary) -> Read<'a> {
        let op = match binary.op {
            BinOp::Add(_) | BinOp::AddAssign(_) => Op::Add,
            BinOp::Sub(_) | BinOp::SubAssign(_) => Op::Sub,
            BinOp::Mul(_) | BinOp::MulAssign(_) => Op::Mul,
            BinOp::Div(_) | BinOp::DivAssign(_) => Op::Div,
            BinOp::Lt(_) => Op::Lt,
            BinOp::Le(_) => Op::Le,
            BinOp::Gt(_) => Op::Gt,
            BinOp::Ge(_) => Op::Ge,
            BinOp::Eq(_) => Op::Eq,
            BinOp::Ne(_) => Op::Ne,
            BinOp::And(_) | BinOp::BitAnd(_) => Op::And,
            BinOp::Or(_) | BinOp::BitOr(_) => Op::Or,
            _ => Op::Other,
        };
        let is_lazy = matches!(binary.op, BinOp::And(_) | BinOp::Or(_));
        let left = self.value(&binary.left);
        let right = self.branch(is_lazy, |this| this.value(&binary.right));
        let ty = if is_lazy || op.is_comparison() {
            Ty::Bool
        } else if binary.op.to_token_stream().to_string().ends_with('=') {
            return (Kind::Assign(left, Some(op), right), Ty::UNIT);
        } else if matches!(binary.op, BinOp::Shl(_) | BinOp::Shr(_)) {
            self.ty(left).combined(&self.ty(left))
        } else {
            self.ty(left).combined(&self.ty(right))
        };
        (Kind::Operation(op, Spelling::Operator, vec![left, right]), ty)
    }
}

/// The attributes that `prepare` has put around an argument or an element.
fn attributes(expr: &Expr) -> &[Attribute] {
    if let Expr::Paren(group) = expr { &group.attrs } else { &[] }
}

/// Reads each operand of an expression, where this type is expected.
struct Operands<'r, 'a>(&'r mut Reader<'a>, Ty);

impl<'a> Visit<'a> for Operands<'_, 'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.expr(expr, &self.1);
    }

    fn visit_field_value(&mut self, field: &'a syn::FieldValue) {
        self.0.under(&field.attrs, &field.expr, &self.1);
    }

    fn visit_block(&mut self, block: &'a Block) {
        self.0.block(block, &Ty::Unknown);
    }

    fn visit_path(&mut self, _: &'a syn::Path) {}
    fn visit_attribute(&mut self, _: &'a syn::Attribute) {}
}
