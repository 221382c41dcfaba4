//! Expands one function.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Expr, ItemFn, Stmt, parse_quote};

use crate::body::{self, Body};
use crate::companion;
use crate::errors::Errors;
use crate::options::{Companion, Options};

pub struct Expansion {
    pub tokens: TokenStream,
    pub has_reduction: bool,
}

/// `is_annotated` says that the attribute is on the function itself, and not on its `mod` or `impl`.
pub fn expand(
    mut function: ItemFn,
    is_method: bool,
    is_annotated: bool,
    options: &Options,
    errors: &mut Errors,
) -> Expansion {
    let errors_before = errors.count();
    let signature = &function.sig;
    let is_ordinary = !is_method && signature.asyncness.is_none() && signature.unsafety.is_none();
    let companion = match &options.companion {
        Companion::SameName if is_ordinary => Some(companion::named_like(&signature.ident)),
        Companion::Named(name) if is_ordinary => Some(name.clone()),
        Companion::Named(name) if is_annotated => {
            errors.add(
                name,
                "a method, or an `async` or `unsafe` function, has no companion to name",
            );
            None
        }
        _ => None,
    };
    let body = body::rewrite(signature, &function.block, companion.is_some(), options, errors);
    let has_reduction = body.has_reduction;
    if let Some(constness) = signature.constness.filter(|_| has_reduction) {
        errors.add(constness, "a kernel is chosen at run time, so this function cannot be `const`");
    }
    let companion = companion.filter(|_| has_reduction || is_annotated);

    let contract = options.contract.filter(|_| errors.count() == errors_before && has_reduction);
    let Some(contract) = contract else {
        let tokens = if has_reduction || is_annotated {
            let stub = companion.map(|name| companion::stub(&function, &name, options));
            quote!(#function #stub)
        } else {
            only_checks(function, &body, options)
        };
        return Expansion { tokens, has_reduction };
    };

    function.attrs.extend(documentation(&contract.to_string(), &body));
    let tokens = match companion {
        Some(name) => companion::expand(function, &name, &contract, &body, options),
        None => {
            let (prelude, stmts) = (prelude(&body, options), body.staged.in_place());
            let code = quote! {
                #prelude
                let __executor = __reduce::Best;
                { #(#stmts)* }
            };
            with_body(function, code)
        }
    };
    Expansion { tokens, has_reduction }
}

/// A function with no float reduction, in a `mod` or `impl`. It may still have checks that only
/// the compiler can make.
fn only_checks(function: ItemFn, body: &Body, options: &Options) -> TokenStream {
    let stmts = body.staged.in_place();
    if stmts == function.block.stmts || function.sig.constness.is_some() {
        return function.into_token_stream();
    }
    let prelude = prelude(body, options);
    with_body(function, quote!(#prelude { #(#stmts)* }))
}

/// The items that generated code refers to.
pub fn prelude(body: &Body, options: &Options) -> TokenStream {
    let (runtime, passes) =
        (&options.runtime, body.passes.iter().map(crate::pass::Pass::definition));
    quote! {
        use #runtime::expansion as __reduce;
        use __reduce::Fallback as _;
        #(#passes)*
    }
}

/// `function` with `code` between its own braces, which keep its span the user's.
pub fn with_body(mut function: ItemFn, code: TokenStream) -> TokenStream {
    function.block.stmts = vec![Stmt::Expr(Expr::Verbatim(code), None)];
    function.into_token_stream()
}

fn documentation(contract: &str, body: &Body) -> Vec<Attribute> {
    let attribute = if contract.is_empty() {
        "#[reduction]".to_owned()
    } else {
        format!("#[reduction({contract})]")
    };
    let mut paragraphs = vec!["# Reduction contract".to_owned(), format!("`{attribute}`")];
    for description in body.plans().map(reduce_contract::Plan::describe) {
        if !paragraphs.contains(&description) {
            paragraphs.push(description);
        }
    }
    let lines = paragraphs.iter().flat_map(|paragraph| [String::new(), format!(" {paragraph}")]);
    lines.map(|line| parse_quote!(#[doc = #line])).collect()
}
