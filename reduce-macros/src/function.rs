//! Takes one function through the stages.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Ident, ItemFn};

use crate::emit::{Emitter, Mode, code, companion, docs};
use crate::errors::Errors;
use crate::ir::{Body, Kind, Op};
use crate::options::{Companion, Options};
use crate::plan::{self, Layout};
use crate::{prepare, read};

pub struct Expansion {
    pub tokens: TokenStream,
    pub has_reduction: bool,
    /// Why it has none, if it seems to.
    pub hint: Option<&'static str>,
}

/// `owner` has the type parameters of a method's `impl`. `is_annotated` says that the attribute is
/// on the function itself, and not on its `mod` or `impl`.
pub fn expand(
    mut function: ItemFn,
    owner: Option<&[Ident]>,
    is_annotated: bool,
    options: &Options,
    errors: &mut Errors,
) -> Expansion {
    let errors_before = errors.count();
    let companion = companion_name(&function, owner.is_some(), is_annotated, options, errors);
    prepare::prepare(&mut function.block);
    let own = function.sig.generics.type_params().map(|parameter| &parameter.ident);
    let (generics, receiver): (Vec<_>, _) = (
        own.chain(owner.unwrap_or_default()).cloned().collect(),
        Ident::new("self", Span::call_site()),
    );
    let body = read::read(&function.sig, &function.block, &generics, &receiver);

    let is_certain = body
        .sites
        .iter()
        .flat_map(|site| &site.reductions)
        .any(|reduction| reduction.ty.float().is_some());
    if let Some(constness) = function.sig.constness.filter(|_| is_certain || is_annotated) {
        errors.add(constness, "a kernel is chosen at run time, so this function cannot be `const`");
    }
    let contract = options.contract.filter(|_| function.sig.constness.is_none());
    let layout = contract.map(|contract| plan::plan(&body, &contract, options, errors));
    let has_reduction = !body.sites.is_empty() || !body.warnings.is_empty();
    let companion = companion.filter(|_| !body.sites.is_empty() || is_annotated);
    let is_changed =
        |layout: &Layout<'_, '_>| !layout.routes.is_empty() || !layout.warnings.is_empty();

    let tokens = match contract
        .zip(layout.filter(|layout| errors.count() == errors_before && is_changed(layout)))
    {
        Some((contract, layout)) => {
            let emitter = Emitter::new(&layout, options, Mode::Plain);
            let docs =
                if layout.routes.is_empty() { Vec::new() } else { docs::of(&contract, &layout) };
            match companion {
                Some(name) => companion::expand(&function, docs, &name, &contract, &emitter),
                None => {
                    let (prelude, block, mut function) =
                        (emitter.prelude(), emitter.block(&function.block), function.clone());
                    function.attrs.extend(docs);
                    code::with_body(function, quote!(#prelude #block))
                }
            }
        }
        None => {
            let layout = Layout::as_written(&body);
            let emitter = Emitter::new(&layout, options, Mode::Plain);
            let stub = companion.map(|name| companion::stub(&function, &name, &emitter.prelude()));
            let function =
                ItemFn { block: Box::new(emitter.unchanged(&function.block)), ..function.clone() };
            [function.into_token_stream()].into_iter().chain(stub).collect()
        }
    };
    Expansion { tokens, has_reduction, hint: hint(&body) }
}

fn companion_name(
    function: &ItemFn,
    is_method: bool,
    is_annotated: bool,
    options: &Options,
    errors: &mut Errors,
) -> Option<Ident> {
    let signature = &function.sig;
    let is_ordinary = !is_method && signature.asyncness.is_none() && signature.unsafety.is_none();
    match &options.companion {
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
    }
}

/// What to tell the user of a body with no reduction of floats.
fn hint(body: &Body<'_>) -> Option<&'static str> {
    let calls = |names: &[&str]| {
        body.nodes.iter().any(|node| matches!(node.expr, Some(Expr::MethodCall(call)) if names.iter().any(|name| call.method == name)))
    };
    let repeats = |is_sought: fn(&Kind<'_>) -> bool| {
        body.nodes.iter().any(|node| node.context.frame.is_some() && is_sought(&node.kind))
    };
    if body.nodes.iter().any(|node| node.context.is_skipped) {
        Some("all that it reduces is marked `skip`; remove the attribute")
    } else if calls(&["sum", "product", "count"]) {
        Some(
            "it reduces integers or other exact values, so its result already depends on no order; remove the attribute",
        )
    } else if calls(&["max_by", "min_by", "max_by_key", "min_by_key"])
        || repeats(|kind| matches!(kind, Kind::Operation(Op::Lt | Op::Le | Op::Gt | Op::Ge, ..)))
    {
        Some(
            "it picks or counts elements by comparing them, which rounds nothing, so its result already depends on no order of summation; remove the attribute",
        )
    } else if repeats(|kind| matches!(kind, Kind::Assign(..))) || calls(&["fold"]) {
        Some(
            "it adds only integers, or once to each element, so its result already depends on no order; remove the attribute",
        )
    } else {
        None
    }
}
