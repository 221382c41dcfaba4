//! What a body is. `read` finds it out once, and later stages read only this.
//!
//! Every expression is a [`Node`], numbered in the order of evaluation. So the code of an
//! expression, a statement or a loop is a range of numbers, and "does this loop name that variable"
//! is a search in a range. An immutable variable points to its value, which makes a term a graph.

mod changes;
mod op;
mod places;
mod shift;
mod site;
mod ty;
mod typing;

use std::collections::HashMap;
use std::ops::{Index, Range};

pub use op::{COMMON_NAMES, Op};
use quote::ToTokens;
use reduce_contract::Float;
pub use site::{Access, Chain, Form, Input, Reduction, Shift, Site, Term, Update};
use syn::{Expr, Ident, Item, ItemMacro, Lit, Member, Stmt, Type};
pub use ty::{Ty, possible};

use crate::syntax::{has_word, is_among, last_name, peel};

pub type NodeId = usize;
pub type VariableId = usize;

#[derive(Default)]
pub struct Body<'a> {
    pub nodes: Vec<Node<'a>>,
    pub variables: Vec<Variable<'a>>,
    pub statements: Vec<Statement<'a>>,
    pub frames: Vec<Frame>,
    /// In order of their ends.
    pub sites: Vec<Site>,
    /// The iterator that a loop or a call runs through. That is not its value.
    pub consumed: HashMap<NodeId, Chain>,
    pub warnings: Vec<Warning<'a>>,
    /// Whether its signature has type parameters.
    pub is_generic: bool,
    /// Whether it is `async`, or has such a block.
    pub may_await: bool,
    /// Whether it calls something of its own name. This guess chooses only the size of buffers.
    pub is_recursive: bool,
    /// Each call of the platform's maths, with the function's name.
    pub platform_calls: Vec<(NodeId, &'static str, &'a Ident)>,
    /// Each path of such a function, or of `exp`, `ln` or `powi`, in a trait or another type.
    pub trait_calls: Vec<(NodeId, &'a Ident)>,
    /// Each use of a name that several variables in scope have: the one that it is taken for, and all.
    pub namesakes: Vec<(&'a Ident, VariableId, Vec<VariableId>)>,
}

pub struct Node<'a> {
    pub kind: Kind<'a>,
    pub ty: Ty,
    /// None for what has no tokens of its own, such as the item of an iterator.
    pub expr: Option<&'a Expr>,
    /// The first node of its operands.
    pub first: NodeId,
    /// The smallest expression around it.
    pub parent: Option<NodeId>,
    pub context: Context,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind<'a> {
    Literal,
    /// A path that is no variable.
    Global,
    Variable(VariableId),
    /// What an iterator yields.
    Item,
    /// This item once it has passed a `filter`. Only the vector route looks through it.
    Filtered(NodeId),
    /// `&` or `&mut`.
    Reference(NodeId),
    Deref(NodeId),
    /// `clone`, `cloned` or `copied`.
    Copy(NodeId),
    Field(NodeId, Member),
    Index(NodeId, NodeId),
    /// `len()` or `is_empty()`.
    Length(NodeId),
    /// A tuple, or an array that lists its elements.
    Tuple(Vec<NodeId>),
    Block(NodeId),
    Operation(Op, Spelling, Vec<NodeId>),
    /// `as`, `from` or `into`.
    Convert(NodeId),
    /// An `if`. With no condition, a `match` or the values that a closure returns.
    Select(Option<NodeId>, Vec<NodeId>),
    /// `place = value`, or `place op= value`.
    Assign(NodeId, Option<Op>, NodeId),
    /// A function or method, with its receiver and arguments.
    Call(Vec<NodeId>),
    Exit(Exit<'a>),
    /// A standard assertion.
    Assertion,
    /// A macro whose expansion is unknown.
    Macro,
    Opaque,
}

/// How an operation is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelling {
    Operator,
    Method,
    /// `f32::abs(x)`, or with another qualifier, `T::max(a, b)`.
    Path(Option<Float>),
    /// `math::exp(x)`
    Math,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit<'a> {
    /// `return`, `?`, or an `.await` that is never resumed.
    Function,
    /// `break` or `continue`, with its label.
    Loop(Option<&'a Ident>),
}

/// Where a node stands.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// The innermost loop or closure.
    pub frame: Option<usize>,
    /// The statement that is sure to evaluate it once, unless it exits first.
    pub statement: Option<usize>,
    /// Under `#[reduction(skip)]`, or in a constant.
    pub is_skipped: bool,
    pub is_unsafe: bool,
    /// The number of the innermost code that `cfg` may remove.
    pub conditional: Option<usize>,
}

pub struct Variable<'a> {
    pub name: &'a Ident,
    pub ty: Ty,
    /// The type of a plain parameter as it is written, if that can be written again.
    pub written: Option<&'a Type>,
    /// Whether it may be assigned, for all that is known.
    pub is_mutable: bool,
    /// Whether it is sure to be declared `mut`.
    pub has_mut: bool,
    /// Whether its spelling shows that it may hold a `&mut` or an `FnMut`.
    pub holds_mut: bool,
    /// What its pattern is matched against.
    pub origin: Option<NodeId>,
    /// Whether that is sure to be its first value.
    pub is_plain: bool,
    /// The first node that can use it.
    pub declared: NodeId,
    pub context: Context,
    /// The variable that it is, unless a macro has declared that name anew.
    pub doubted: Option<VariableId>,
    /// The index of the parameter that declares it.
    pub parameter: Option<usize>,
}

pub struct Statement<'a> {
    pub stmt: &'a Stmt,
    pub nodes: Range<NodeId>,
    /// The index of its block's first statement, and so 0 in the function's own block.
    pub block: usize,
}

/// Code that may run many times: the body of a loop or of a closure.
#[derive(Default)]
pub struct Frame {
    pub parent: Option<usize>,
    pub nodes: Range<NodeId>,
    pub is_closure: bool,
    pub is_move: bool,
    /// The loop, or the call that runs the closure for each item and is then done with it.
    pub owner: Option<NodeId>,
    /// The last expression of a closure, if a macro in it may hide a `return`.
    pub doubtful_result: Option<NodeId>,
}

/// Something that stays outside the contract.
#[derive(Clone)]
pub struct Warning<'a> {
    pub node: NodeId,
    pub when: When,
    pub underlined: &'a dyn ToTokens,
    pub message: String,
}

/// The types of its node for which a warning is raised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Always,
    Float,
    FloatArray,
    /// In generic code, where the compiler cannot say that a type parameter is a float.
    NoInteger,
    NoPrimitive,
    /// Any, if the runtime lacks the feature `num-complex`.
    NoComplexSums,
}

impl When {
    /// Whether the type of the node decides.
    pub fn is_by_type(self) -> bool {
        !matches!(self, Self::Always | Self::NoComplexSums)
    }
}

/// A variable, or a field within one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Place {
    pub variable: VariableId,
    pub fields: Vec<Member>,
}

impl Place {
    pub fn of(variable: VariableId) -> Self {
        Self { variable, fields: Vec::new() }
    }

    /// Whether one lies within the other, or `Deref` may make it so, as with `a.x` and `a.inner.x`.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (&self.fields, &other.fields);
        let is_named = matches!(a.last(), Some(Member::Named(_)));
        self.variable == other.variable
            && (a.starts_with(b)
                || b.starts_with(a)
                || is_named && (a.ends_with(b) || b.ends_with(a)))
    }
}

impl Variable<'_> {
    /// What it stands for, if it is immutable and its pattern is plain.
    pub fn value(&self) -> Option<NodeId> {
        self.origin.filter(|_| self.is_plain && !self.is_mutable)
    }

    /// Whether nothing can change what it holds.
    pub fn is_frozen(&self) -> bool {
        !self.is_mutable && self.ty.is_frozen()
    }
}

impl Node<'_> {
    pub fn is_place(&self) -> bool {
        matches!(self.kind, Kind::Variable(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_))
    }

    /// Whether it is surely no reference, so that a method of a float's is the float's own.
    pub fn is_value(&self) -> bool {
        matches!(self.ty, Ty::Float(_) | Ty::Likely(_))
            || matches!(self.kind, Kind::Operation(..) | Kind::Convert(_))
    }
}

impl<'a> Statement<'a> {
    pub fn item(&self) -> Option<&'a Item> {
        if let Stmt::Item(item) = self.stmt { Some(item) } else { None }
    }

    /// Whether it may declare a `static`, of which a second copy would be other state.
    pub fn may_be_static(&self) -> bool {
        match self.stmt {
            Stmt::Macro(call) => has_word(call, "static"),
            _ => matches!(
                self.item(),
                Some(Item::Static(_) | Item::Macro(ItemMacro { ident: None, .. }))
            ),
        }
    }
}

impl Kind<'_> {
    /// The operand that is this field, if it is a tuple.
    pub fn part(&self, field: &Member) -> Option<NodeId> {
        let (Self::Tuple(parts), Member::Unnamed(index)) = (self, field) else { return None };
        parts.get(index.index as usize).copied()
    }

    /// The receiver, if it is an operation that is written as a method.
    pub fn receiver(&self) -> Option<NodeId> {
        if let Self::Operation(_, Spelling::Method, all) = self { Some(all[0]) } else { None }
    }

    /// The nodes that its value is made of.
    pub fn operands(&self) -> Vec<NodeId> {
        match self {
            Self::Reference(inner)
            | Self::Deref(inner)
            | Self::Copy(inner)
            | Self::Field(inner, _)
            | Self::Length(inner)
            | Self::Block(inner)
            | Self::Convert(inner) => vec![*inner],
            Self::Index(a, b) | Self::Assign(a, _, b) => vec![*a, *b],
            Self::Tuple(all) | Self::Operation(_, _, all) | Self::Call(all) => all.clone(),
            Self::Select(condition, arms) => condition.iter().chain(arms).copied().collect(),
            _ => Vec::new(),
        }
    }
}

impl<'a> Index<NodeId> for Body<'a> {
    type Output = Node<'a>;

    fn index(&self, node: NodeId) -> &Node<'a> {
        &self.nodes[node]
    }
}

impl<'a> Body<'a> {
    /// `node`, and all that it evaluates.
    pub fn code(&self, node: NodeId) -> Range<NodeId> {
        self[node].first..node + 1
    }

    /// The node that is all the code of `block`, with or without a semicolon.
    pub fn sole_statement(&self, block: NodeId) -> Option<NodeId> {
        let Kind::Block(value) = self[block].kind else { return None };
        // After a semicolon, the value is an implied `()`.
        let only = if self[value].expr.is_some() { value } else { value - 1 };
        (self[only].first == self[block].first).then_some(only)
    }

    /// The variable that `node` is.
    pub fn variable(&self, node: NodeId) -> Option<&Variable<'a>> {
        if let Kind::Variable(id) = self[node].kind { Some(&self.variables[id]) } else { None }
    }

    /// The variable that `input` is or refers to.
    pub fn input_variable(&self, input: &Input) -> Option<VariableId> {
        let source = self.resolve(input.source, NodeId::MAX);
        if let Kind::Variable(id) = self[source].kind { Some(id) } else { None }
    }

    pub fn kinds(
        &self,
        nodes: impl IntoIterator<Item = NodeId>,
    ) -> impl Iterator<Item = &Kind<'a>> {
        nodes.into_iter().map(|node| &self[node].kind)
    }

    /// The kind of the smallest expression around `node`.
    pub fn parent_kind(&self, node: NodeId) -> Option<&Kind<'a>> {
        self[node].parent.map(|parent| &self[parent].kind)
    }

    /// Whether `nodes` have an exit, or a macro that may hide one.
    pub fn may_exit(&self, nodes: Range<NodeId>) -> bool {
        self.kinds(nodes).any(|kind| matches!(kind, Kind::Exit(_) | Kind::Macro))
    }

    /// Whether `node` is the receiver of `len()` or `is_empty()`.
    pub fn is_measured(&self, node: NodeId) -> bool {
        self.parent_kind(node) == Some(&Kind::Length(node))
    }

    /// The variables that the statement `at` declares.
    pub fn declared_by(&self, at: usize) -> impl Iterator<Item = (VariableId, &Variable<'a>)> {
        self.variables.iter().enumerate().filter(move |(_, own)| own.context.statement == Some(at))
    }

    /// The name in `node`, if it calls one of the methods `names`.
    pub fn method(&self, node: NodeId, names: &str) -> Option<&'a Ident> {
        let Expr::MethodCall(call) = self[node].expr? else { return None };
        is_among(names, &call.method.to_string()).then_some(&call.method)
    }

    /// Whether `node` calls one of the methods `names`.
    pub fn calls(&self, node: NodeId, names: &str) -> bool {
        self.method(node, names).is_some()
    }

    /// The function that `node` calls.
    pub fn callee(&self, node: NodeId) -> Option<&'a Expr> {
        if let Expr::Call(call) = self[node].expr? { Some(&call.func) } else { None }
    }

    /// A place, as a message names it.
    pub fn text(&self, node: NodeId) -> String {
        let text = self[node].expr.to_token_stream().to_string();
        text.split(" as ").map(|part| part.replace(' ', "")).collect::<Vec<_>>().join(" as ")
    }

    /// Each use of a variable among `nodes`.
    pub fn uses(
        &self,
        nodes: impl IntoIterator<Item = NodeId>,
    ) -> impl Iterator<Item = (NodeId, VariableId)> {
        nodes.into_iter().filter_map(|node| match self[node].kind {
            Kind::Variable(variable) => Some((node, variable)),
            _ => None,
        })
    }

    /// `node`, and each expression around it.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self[node].parent)
    }

    /// The value of a literal, or of a constant such as `f16::ZERO`.
    pub fn constant(&self, node: NodeId) -> Option<f64> {
        fn value(expr: &Expr) -> Option<f64> {
            match peel(expr) {
                Expr::Lit(literal) => match &literal.lit {
                    Lit::Float(number) => number.base10_parse().ok(),
                    Lit::Int(number) => number.base10_parse().ok(),
                    _ => None,
                },
                Expr::Unary(negated) => value(&negated.expr).map(|x| -x),
                Expr::Path(path) => match last_name(&path.path).as_str() {
                    "ZERO" | "NEG_ZERO" => Some(0.0),
                    "ONE" => Some(1.0),
                    _ => None,
                },
                _ => None,
            }
        }
        match self[node].kind {
            Kind::Literal => value(self[node].expr?),
            Kind::Global if self[node].ty.is_certain_float() => value(self[node].expr?),
            Kind::Convert(inner) => self.constant(inner).filter(|x| [0.0, 1.0].contains(x)),
            _ => None,
        }
    }

    /// The frames around a context, innermost first.
    pub fn frames_around(&self, context: Context) -> impl Iterator<Item = (usize, &Frame)> {
        let indices = std::iter::successors(context.frame, |&at| self.frames[at].parent);
        indices.map(|at| (at, &self.frames[at]))
    }

    /// Whether `node` stands in a `move` closure that begins at the node `since` or later.
    pub fn is_in_move_closure(&self, node: NodeId, since: NodeId) -> bool {
        let mut frames = self.frames_around(self[node].context);
        frames.any(|(_, frame)| frame.is_move && frame.nodes.start >= since)
    }

    /// The innermost closure around a context.
    pub fn closure(&self, context: Context) -> Option<usize> {
        self.frames_around(context).find(|(_, frame)| frame.is_closure).map(|(at, _)| at)
    }
}
