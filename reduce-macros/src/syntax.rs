//! Small questions about the user's syntax.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use reduce_contract::Float;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Ident, Macro, Pat, PatIdent, Path, Stmt};

use crate::ty::Ty;

/// Methods of floats that return the same type and have no effect.
pub const FLOAT_METHODS: &[&str] = &[
    "abs", "ceil", "clone", "copysign", "exp", "floor", "fract", "ln", "max", "min", "mul_add",
    "powi", "recip", "round", "signum", "sqrt", "trunc",
];

/// `expr` without parentheses, the groups of `macro_rules!`, and braces around one expression.
pub fn peel(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => peel(&inner.expr),
        Expr::Group(inner) => peel(&inner.expr),
        Expr::Block(block) if block.label.is_none() => match block.block.stmts.as_slice() {
            [Stmt::Expr(only, None)] => peel(only),
            _ => expr,
        },
        _ => expr,
    }
}

/// [`peel`], also without `&` and `*`.
pub fn peel_references(expr: &Expr) -> &Expr {
    match peel(expr) {
        Expr::Reference(inner) => peel_references(&inner.expr),
        Expr::Unary(inner) if matches!(inner.op, syn::UnOp::Deref(_)) => {
            peel_references(&inner.expr)
        }
        expr => expr,
    }
}

/// The name that `expr` consists of.
pub fn variable(expr: &Expr) -> Option<&Ident> {
    if let Expr::Path(path) = peel(expr) { path.path.get_ident() } else { None }
}

/// The primitive type that a path such as `f32::MAX` or `std::f64::consts::PI` goes through.
pub fn qualifier(path: &Path) -> Option<Ty> {
    let before_last = path.segments.iter().rev().skip(1);
    before_last.into_iter().find_map(|segment| Ty::primitive(&segment.ident.to_string()))
}

pub fn is_arithmetic(op: BinOp) -> bool {
    matches!(op, BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_) | BinOp::Div(_))
}

pub fn is_comparison(op: BinOp) -> bool {
    matches!(
        op,
        BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)
    )
}

/// `a.name(b)`, or the same as `f32::name(a, b)`.
pub struct Method<'a> {
    pub name: String,
    pub ident: &'a Ident,
    /// The float type in the path.
    pub owner: Option<Float>,
    /// The receiver, then the arguments.
    pub operands: Vec<&'a Expr>,
}

impl<'a> Method<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let (ident, owner, operands) = match peel(expr) {
            Expr::MethodCall(call) => {
                (&call.method, None, [&*call.receiver].into_iter().chain(&call.args).collect())
            }
            Expr::Call(call) => {
                let Expr::Path(path) = peel(&call.func) else { return None };
                let owner = match &path.qself {
                    Some(qualified) => Ty::of(&qualified.ty, &[]),
                    None => qualifier(&path.path)?,
                };
                (
                    &path.path.segments.last()?.ident,
                    Some(owner.float()?),
                    call.args.iter().collect(),
                )
            }
            _ => return None,
        };
        Some(Self { name: ident.to_string(), ident, owner, operands })
    }
}

/// The variables that a pattern declares.
pub fn bindings(pattern: &Pat) -> Vec<PatIdent> {
    struct Finder(Vec<PatIdent>);
    impl Visit<'_> for Finder {
        fn visit_pat_ident(&mut self, binding: &PatIdent) {
            if binding.ident != "None" {
                self.0.push(binding.clone());
            }
            visit::visit_pat_ident(self, binding);
        }
    }
    let mut finder = Finder(Vec::new());
    finder.visit_pat(pattern);
    finder.0
}

/// All tokens, each group followed by its contents.
pub fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let mut flat = Vec::new();
    for token in tokens {
        flat.push(token.clone());
        if let TokenTree::Group(group) = token {
            flat.extend(flatten(group.stream()));
        }
    }
    flat
}

/// Whether `cfg` may remove what has these attributes.
pub fn is_conditional(attrs: &[syn::Attribute]) -> bool {
    attrs.iter().any(|attr| attr.path().is_ident("cfg"))
}

pub fn has_word(syntax: impl ToTokens, word: &str) -> bool {
    flatten(syntax.into_token_stream())
        .iter()
        .any(|token| matches!(token, TokenTree::Ident(w) if w == word))
}

/// A place where a name may stand for a variable.
pub struct Mention {
    pub name: Ident,
    /// Whether `.len()` or `.is_empty()` follows.
    pub asks_length: bool,
}

/// Every name that may stand for a variable, in macro calls and format strings too. It works on
/// tokens and ignores shadowing, so it can list too many, but never too few.
pub fn mentions(syntax: impl ToTokens) -> Vec<Mention> {
    let tokens = flatten(syntax.into_token_stream());
    let is_dot = |at: Option<usize>| matches!(at.and_then(|at| tokens.get(at)), Some(TokenTree::Punct(p)) if p.as_char() == '.');
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let is_member = is_dot(at.checked_sub(1)) && !is_dot(at.checked_sub(2));
        match token {
            TokenTree::Ident(name) if !is_member => {
                let asks_length = is_dot(Some(at + 1))
                    && matches!(tokens.get(at + 2), Some(TokenTree::Ident(m)) if m == "len" || m == "is_empty");
                found.push(Mention { name: name.clone(), asks_length });
            }
            TokenTree::Literal(literal) => {
                let text = literal.to_string();
                let placeholders =
                    text.split('{').skip(1).filter_map(|rest| rest.split('}').next());
                let words =
                    placeholders.flat_map(|inside| inside.split([':', '.', '$', '<', '>', '^']));
                let is_name = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || c == '_');
                let names = words.filter(is_name).filter_map(|word| syn::parse_str(word).ok());
                found.extend(names.map(|name| Mention { name, asks_length: false }));
            }
            _ => {}
        }
    }
    found
}

pub fn mentions_any(syntax: impl ToTokens, is_wanted: impl Fn(&Ident) -> bool) -> bool {
    mentions(syntax).iter().any(|mention| is_wanted(&mention.name))
}

/// What running a piece of code may do besides yielding its value.
#[derive(Default)]
pub struct Effects {
    /// It calls something unknown.
    pub calls: bool,
    /// It assigns to a place.
    pub assigns: bool,
    /// It may leave: by `return`, `?`, `break`, `continue` or an assertion.
    pub exits: bool,
    /// It has a macro call that may hide anything.
    pub unknown_macro: bool,
    /// The macro calls in it.
    pub macros: Vec<Macro>,
}

impl Effects {
    pub fn of(expr: &Expr) -> Self {
        let mut effects = Self::default();
        effects.visit_expr(expr);
        effects
    }

    pub fn of_statement(stmt: &Stmt) -> Self {
        let mut effects = Self::default();
        effects.visit_stmt(stmt);
        effects
    }

    /// Whether running it early, or twice, shows in nothing but a panic.
    pub fn is_pure(&self) -> bool {
        !(self.calls || self.assigns || self.exits)
    }
}

impl Visit<'_> for Effects {
    fn visit_expr(&mut self, expr: &Expr) {
        match expr {
            Expr::Call(_) | Expr::MethodCall(_) => self.calls |= !is_pure_call(expr),
            Expr::Assign(_) => self.assigns = true,
            Expr::Binary(binary) => {
                self.assigns |= !is_comparison(binary.op)
                    && binary.op.to_token_stream().to_string().ends_with('=');
            }

            // What is returned is never replayed.
            Expr::Return(_) => return self.exits = true,
            Expr::Try(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Await(_) => self.exits = true,
            Expr::ForLoop(_)
            | Expr::While(_)
            | Expr::Loop(_)
            | Expr::Unsafe(_)
            | Expr::Verbatim(_) => self.calls = true,
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_macro(&mut self, call: &Macro) {
        let name = call.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
        match name.trim_start_matches("debug_") {
            "assert" | "assert_eq" | "assert_ne" | "panic" | "unreachable" | "unimplemented"
            | "todo" => self.exits = true,
            "print" | "println" | "eprint" | "eprintln" | "dbg" | "format" | "vec" | "matches"
            | "cfg"
                if !has_word(&call.tokens, "return") =>
            {
                self.calls = true
            }
            _ => (self.calls, self.exits, self.unknown_macro) = (true, true, true),
        }
        self.macros.push(call.clone());
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn is_pure_call(call: &Expr) -> bool {
    if let Some(method) = Method::of(call) {
        let name = method.name.as_str();
        let others =
            ["len", "is_empty", "iter", "to_f32", "to_f64", "is_nan", "is_finite", "is_infinite"];
        return (method.owner.is_some() && name.starts_with("from"))
            || FLOAT_METHODS.contains(&name)
            || others.contains(&name);
    }
    // Our own helpers and the constructors of tuple structs and variants.
    let Expr::Call(call) = call else { return false };
    let Expr::Path(path) = peel(&call.func) else { return false };
    let segments = &path.path.segments;
    segments.first().is_some_and(|first| first.ident == "__reduce")
        || segments
            .last()
            .is_some_and(|last| last.ident.to_string().starts_with(char::is_uppercase))
}
