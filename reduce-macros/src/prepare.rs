//! Rewrites a few spellings into equivalent ones that later stages can take apart.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{AttrStyle, Attribute, Expr, ExprMacro, Lifetime, Macro, Path, Stmt, Token, parse_quote};

use crate::ir::{Op, Ty};
use crate::syntax::{has_tokens, is_among, last_name, owner_name};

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
    let keep = |(at, token): (usize, &TokenTree)| {
        // A group that is left alone keeps its spacing, which `stringify!` shows.
        let group = match token {
            TokenTree::Group(group) if has_tokens(token, &is_invisible) => group,
            _ => return token.to_token_stream(),
        };
        let inner = keep_groups_within(group.stream(), group.delimiter() == Delimiter::Brace);
        if group.delimiter() == Delimiter::None && syn::parse2::<Lifetime>(inner.clone()).is_ok() {
            // As a label, it would not parse in a group.
            return inner;
        }
        let (before, after) = (tokens[..at].last(), &tokens[at + 1..]);
        let is_statement = is_in_braces && !after.is_empty() && punct(after.first()) != Some(',');
        match (group.delimiter() == Delimiter::None).then(|| syn::parse2(inner.clone())) {
            // As a statement with no semicolon, it would not parse in a group.
            Some(Ok(expr)) if is_statement && is_block_like(&expr) => inner,
            Some(Ok(expr)) if is_operand(&expr, before, after) => quote!((#inner)),
            _ => {
                let mut kept = Group::new(group.delimiter(), inner);
                kept.set_span(group.span());
                kept.into_token_stream()
            }
        }
    };
    tokens.iter().enumerate().map(keep).collect()
}

fn is_invisible(tokens: &[TokenTree]) -> bool {
    matches!(&tokens[0], TokenTree::Group(group) if group.delimiter() == Delimiter::None)
}

fn punct(token: Option<&TokenTree>) -> Option<char> {
    if let TokenTree::Punct(punct) = token? { Some(punct.as_char()) } else { None }
}

fn is_block_like(expr: &Expr) -> bool {
    use Expr::{Block, ForLoop, If, Loop, Match, Unsafe, While};
    matches!(expr, Block(_) | ForLoop(_) | If(_) | Loop(_) | Match(_) | Unsafe(_) | While(_))
}

/// Whether the tokens `before` and `after` could take a part of `expr` for their operand.
fn is_operand(expr: &Expr, before: Option<&TokenTree>, after: &[TokenTree]) -> bool {
    let next = after.first();
    let binds_before = punct(before).is_some_and(|c| !",;:".contains(c))
        || matches!(before, Some(TokenTree::Ident(_)));
    let binds_after = punct(next).is_some_and(|c| !",;#".contains(c))
        || matches!(next, Some(TokenTree::Ident(word)) if word == "as");
    let is_called = matches!(next, Some(TokenTree::Group(next))
        if matches!(next.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket));
    let is_receiver = matches!(punct(next), Some('.' | '?')) && punct(after.get(1)) != Some('.');
    match expr {
        // These may be a literal pattern, or a type.
        Expr::Unary(_) | Expr::Reference(_) => is_called || is_receiver,
        Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) | Expr::Closure(_) => {
            binds_before || binds_after || is_called
        }
        Expr::Struct(_) => binds_before || binds_after,
        Expr::Assign(_) | Expr::Return(_) | Expr::Break(_) => binds_after,
        Expr::Field(_) => is_called,
        _ => false,
    }
}

/// Whether `attr` is `#[reduction(skip)]`.
pub fn asks_to_skip(attr: &Attribute) -> bool {
    last_name(attr.path()) == "reduction"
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
    let mut modules = path.path.segments.iter().rev().skip(1).map(|own| own.ident.to_string());
    let name = match &path.qself {
        Some(own) if own.position == 0 => last_name(&syn::parse2(own.ty.to_token_stream()).ok()?),
        Some(_) => return None,
        None => modules
            .next()
            .filter(|_| modules.next().is_none_or(|own| is_among("primitive half", &own)))?,
    };
    Ty::primitive(&name)
}

/// Whether `path` ends in `math::` and a name.
pub fn is_in_math(path: &Path) -> bool {
    owner_name(path) == "math"
}

/// Whether `path` is in one of the standard traits that have `sum` or `product`.
pub fn is_in_end_trait(path: &Path) -> bool {
    is_among("Iterator Sum Product", &owner_name(path))
}

pub struct Prepare;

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
            && let attrs @ [_, ..] = &take_attributes(expr, |_| true)[..]
        {
            *expr = parse_quote!(#(#attrs)* { #expr #semicolon });
        }
        visit_mut::visit_stmt_mut(self, stmt);
    }

    fn visit_attribute_mut(&mut self, attr: &mut Attribute) {
        if asks_to_skip(attr) {
            *attr = skip_marker();
        }
        expect_as_allow(attr);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Array(syn::ExprArray { elems: list, .. })
        | Expr::Tuple(syn::ExprTuple { elems: list, .. })
        | Expr::Call(syn::ExprCall { args: list, .. })
        | Expr::MethodCall(syn::ExprMethodCall { args: list, .. }) = expr
        {
            list.iter_mut().for_each(keep_condition);
        }
        match expr {
            Expr::Macro(call) => {
                let Some(mut arguments) = arguments(&call.mac) else { return };
                arguments.iter_mut().for_each(keep_condition);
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
                let is_fold = is_among("fold rfold reduce", &call.method.to_string());
                call.args.last_mut().into_iter().for_each(|last| open_function(last, is_fold));
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// An expectation would go unmet in code that is rewritten, and in all but one copy.
pub fn expect_as_allow(attr: &mut Attribute) {
    if let syn::Meta::List(list) = &mut attr.meta
        && list.path.is_ident("expect")
    {
        list.path = format_ident!("allow").into();
    }
}

/// An element of a list may be replaced, so its `cfg` moves to parentheses around it.
fn keep_condition(element: &mut Expr) {
    if let conditions @ [_, ..] = &take_attributes(element, |attr| attr.path().is_ident("cfg"))[..]
    {
        *element = parse_quote!(#(#conditions)* (#element));
    }
}

/// Removes those attributes before `expr` that pass `test`.
fn take_attributes(expr: &mut Expr, test: fn(&Attribute) -> bool) -> Vec<Attribute> {
    /// An expression's own attributes are the first that a visitor meets.
    struct First(fn(&Attribute) -> bool, Option<Vec<Attribute>>);
    impl VisitMut for First {
        fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
            let is_taken = |attr: &mut Attribute| attr.style == AttrStyle::Outer && self.0(attr);
            self.1.get_or_insert_with(|| attrs.extract_if(.., is_taken).collect());
        }

        fn visit_expr_mut(&mut self, _: &mut Expr) {}
    }
    let mut first = First(test, None);
    visit_mut::visit_expr_mut(&mut first, expr);
    let operand = match expr {
        Expr::Assign(syn::ExprAssign { left, .. })
        | Expr::Binary(syn::ExprBinary { left, .. })
        | Expr::Cast(syn::ExprCast { expr: left, .. })
        | Expr::Group(syn::ExprGroup { expr: left, .. })
        | Expr::Range(syn::ExprRange { start: Some(left), .. }) => take_attributes(left, test),
        _ => Vec::new(),
    };
    [first.1.unwrap_or_default(), operand].concat()
}

/// The arguments of a standard macro.
fn arguments(call: &Macro) -> Option<Vec<Expr>> {
    let is_standard = is_among(STANDARD_MACROS, &last_name(&call.path))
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
    let name = last_name(&path.path);
    let is_qualified = path.qself.is_some() || path.path.segments.len() > 1;
    let is_known =
        qualifier(path).is_some() || (is_in_math(&path.path) && is_among("exp ln", &name));
    let operands = match (name.as_str(), Op::method(&name)) {
        ("add" | "mul" | "min" | "max", _) if is_fold && is_qualified => 2,
        ("from", _) if is_known => 1,
        ("sum" | "product", _) if is_known || is_in_end_trait(&path.path) => 1,
        (_, Some(op)) if is_known => op.arity(),
        _ => return,
    };
    let operands: Vec<_> = (0..operands).map(|index| format_ident!("__operand{index}")).collect();
    let call = quote!(#path(#(#operands),*));
    *argument = parse_quote!(|#(#operands),*| #call);
}
