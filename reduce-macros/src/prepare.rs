//! Rewrites a few spellings into equivalent ones that later stages can take apart.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, ExprMacro, Macro, Path, Stmt, Token, parse_quote};

use crate::ir::{Op, Ty};

/// The standard macros whose arguments are expressions, each evaluated at most once.
const STANDARD_MACROS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln format format_args panic print println todo unimplemented \
    unreachable vec write writeln";

/// Puts parentheses around each `$e:expr` that is an operand. It arrives as an invisible group,
/// which the compiler ignores in a macro's output.
pub fn keep_groups(tokens: TokenStream) -> TokenStream {
    keep_groups_within(tokens, false)
}

fn keep_groups_within(tokens: TokenStream, is_in_braces: bool) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let punct = |at: Option<usize>| match at.and_then(|at| tokens.get(at)) {
        Some(TokenTree::Punct(punct)) => Some(punct.as_char()),
        _ => None,
    };
    let keep = |(at, token): (usize, &TokenTree)| {
        // A group that is left alone keeps its spacing, which `stringify!` shows.
        let group = match token {
            TokenTree::Group(group) if has_invisible_group(token) => group,
            _ => return token.to_token_stream(),
        };
        let inner = keep_groups_within(group.stream(), group.delimiter() == Delimiter::Brace);
        let expr = (group.delimiter() == Delimiter::None)
            .then(|| syn::parse2(inner.clone()).ok())
            .flatten();
        let is_block = matches!(
            expr,
            Some(
                Expr::Block(_)
                    | Expr::If(_)
                    | Expr::Match(_)
                    | Expr::ForLoop(_)
                    | Expr::While(_)
                    | Expr::Loop(_)
                    | Expr::Unsafe(_)
            )
        );
        // As a statement with no semicolon, it would not parse in a group.
        if is_block
            && tokens
                .get(at + 1)
                .is_some_and(|next| !matches!(next, TokenTree::Punct(p) if p.as_char() == ','))
            && is_in_braces
        {
            return inner;
        }
        let binds_before = punct(at.checked_sub(1)).is_some_and(|c| !",;:".contains(c))
            || matches!(at.checked_sub(1).map(|at| &tokens[at]), Some(TokenTree::Ident(_)));
        let binds_after = punct(Some(at + 1)).is_some_and(|c| !",;#".contains(c))
            || matches!(tokens.get(at + 1), Some(TokenTree::Ident(word)) if word == "as");
        let is_called = matches!(tokens.get(at + 1), Some(TokenTree::Group(next))
            if matches!(next.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket));
        let needs_parentheses = match expr {
            // These may be a literal pattern, or a type.
            Some(Expr::Unary(_) | Expr::Reference(_)) => {
                let is_range = punct(Some(at + 2)) == Some('.');
                is_called || (matches!(punct(Some(at + 1)), Some('.' | '?')) && !is_range)
            }
            Some(Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Closure(_)) => {
                binds_before || binds_after || is_called
            }
            Some(Expr::Struct(_)) => binds_before || binds_after,
            Some(Expr::Assign(_) | Expr::Return(_) | Expr::Break(_)) => binds_after,
            Some(Expr::Field(_)) => is_called,
            _ => false,
        };
        if needs_parentheses {
            return quote!((#inner));
        }
        let mut kept = Group::new(group.delimiter(), inner);
        kept.set_span(group.span());
        kept.into_token_stream()
    };
    tokens.iter().enumerate().map(keep).collect()
}

fn has_invisible_group(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::None
        || group.stream().into_iter().any(|inner| has_invisible_group(&inner)))
}

pub fn prepare(block: &mut Block) {
    Prepare.visit_block_mut(block);
}

/// Whether `attr` is `#[reduction(skip)]`.
pub fn asks_to_skip(attr: &Attribute) -> bool {
    attr.path().segments.last().is_some_and(|last| last.ident == "reduction")
        && attr.parse_args::<syn::Ident>().is_ok_and(|word| word == "skip")
}

/// What `#[reduction(skip)]` becomes on a statement: an attribute that the compiler ignores.
pub fn skip_marker() -> Attribute {
    parse_quote!(#[cfg_attr(any(), reduction(skip))])
}

/// The standard macro that `expr` calls, and its arguments. Such a call stands as `m!(..)(a, b)`.
pub fn standard_macro(expr: &Expr) -> Option<(&Macro, Vec<&Expr>)> {
    let Expr::Call(call) = expr else { return None };
    let Expr::Macro(callee) = &*call.func else { return None };
    Some((&callee.mac, call.args.iter().collect()))
}

/// The float type in `f32::name` or `<f32>::name`.
pub fn qualifier(path: &syn::ExprPath) -> Option<Ty> {
    let name = match &path.qself {
        Some(qualified) if qualified.position == 0 => qualified.ty.to_token_stream(),
        Some(_) => return None,
        None => {
            let mut modules = path.path.segments.iter().rev().skip(1);
            let (owner, module) = (modules.next()?, modules.next());
            module
                .is_none_or(|module| module.ident == "primitive" || module.ident == "half")
                .then_some(owner)?
                .to_token_stream()
        }
    };
    Ty::primitive(&syn::parse2::<Path>(name).ok()?.segments.last()?.ident.to_string())
}

/// Whether `path` ends in `math::` and a name.
pub fn is_in_math(path: &Path) -> bool {
    path.segments.iter().nth_back(1).is_some_and(|module| module.ident == "math")
}

/// Whether `word` occurs in `syntax`.
pub fn has_word(syntax: impl ToTokens, word: &str) -> bool {
    syntax.into_token_stream().into_iter().any(|token| match token {
        TokenTree::Group(group) => has_word(group.stream(), word),
        token => matches!(token, TokenTree::Ident(own) if own == word),
    })
}

struct Prepare;

impl VisitMut for Prepare {
    fn visit_stmt_mut(&mut self, stmt: &mut Stmt) {
        if let Stmt::Macro(call) = stmt {
            let (attrs, mac) = (call.attrs.clone(), call.mac.clone());
            if arguments(&mac).is_some() {
                *stmt = Stmt::Expr(Expr::Macro(ExprMacro { attrs, mac }), call.semi_token);
            }
        }
        // An expression may be replaced, so its attributes move to a block around it.
        if let Stmt::Expr(expr, semicolon) = stmt
            && !matches!(expr, Expr::Block(_))
            && let Ok((attrs, inner)) = split_attributes.parse2(expr.to_token_stream())
        {
            *expr = parse_quote!(#(#attrs)* { #inner #semicolon });
        }
        visit_mut::visit_stmt_mut(self, stmt);
    }

    fn visit_attribute_mut(&mut self, attr: &mut Attribute) {
        if asks_to_skip(attr) {
            *attr = skip_marker();
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Macro(call) => {
                let Some(mut arguments) = arguments(&call.mac) else { return };
                arguments.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
                *expr = Expr::Call(syn::ExprCall {
                    attrs: Vec::new(),
                    func: Box::new(expr.clone()),
                    paren_token: Default::default(),
                    args: arguments.into_iter().collect(),
                });
                return;
            }
            Expr::Call(call) if matches!(*call.func, Expr::Macro(_)) => {
                let callee = &call.func;
                *call.func = parse_quote!((#callee));
            }
            Expr::MethodCall(call) => {
                let is_fold = ["fold", "rfold", "reduce"].iter().any(|name| call.method == name);
                call.args.last_mut().into_iter().for_each(|last| open_function(last, is_fold));
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

fn split_attributes(input: ParseStream<'_>) -> syn::Result<(Vec<Attribute>, Expr)> {
    let attrs = input.call(Attribute::parse_outer)?;
    if attrs.is_empty() { Err(input.error("no attributes")) } else { Ok((attrs, input.parse()?)) }
}

/// The arguments of a standard macro.
fn arguments(call: &Macro) -> Option<Vec<Expr>> {
    let name = call.path.segments.last()?.ident.to_string();
    let is_standard = STANDARD_MACROS.split_whitespace().any(|standard| standard == name)
        && !matches!(call.delimiter, syn::MacroDelimiter::Brace(_));
    let parse = |input: ParseStream<'_>| {
        let mut arguments = Vec::new();
        while !input.is_empty() {
            arguments.push(input.parse()?);
            if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(arguments)
    };
    is_standard.then(|| parse.parse2(call.tokens.clone()).ok())?
}

/// Turns an argument such as `f32::exp` into a closure that calls it.
fn open_function(argument: &mut Expr, is_fold: bool) {
    if let Expr::Group(group) = argument {
        return open_function(&mut group.expr, is_fold);
    }
    let Expr::Path(path) = &*argument else { return };
    let Some(name) = path.path.segments.last().map(|last| last.ident.to_string()) else { return };
    let is_qualified = path.qself.is_some() || path.path.segments.len() > 1;
    let is_known = qualifier(path).is_some() || is_in_math(&path.path);
    let operands = match (name.as_str(), Op::method(&name)) {
        ("add" | "mul" | "min" | "max", _) if is_fold && is_qualified => 2,
        ("from", _) if is_known => 1,
        (_, Some((_, operands))) if is_known => operands,
        _ => return,
    };
    let operands: Vec<_> = (0..operands).map(|index| format_ident!("__operand{index}")).collect();
    let call = quote!(#path(#(#operands),*));
    *argument = parse_quote!(|#(#operands),*| #call);
}
