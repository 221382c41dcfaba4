//! Takes one function through the stages.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{Ident, ItemFn, Signature};

use crate::emit::{Emitter, code, companion, docs};
use crate::errors::Errors;
use crate::ir::{Body, Kind, Node, Op};
use crate::options::{Companion, Options};
use crate::prepare::Prepare;
use crate::versions::with_and_without_parameter;
use crate::{plan, read};

/// Expands the functions under one attribute.
pub struct Expander {
    pub options: Options,
    pub errors: Errors,
    /// Whether any function has a reduction, or an attribute of its own.
    pub found: bool,
    /// Why a function that seems to reduce has nothing for the contract.
    pub hint: Option<String>,
}

impl Expander {
    /// `owner` has the type parameters of a method's `impl`, as far as they are in sight.
    /// `is_annotated` says that the attribute is on the function itself, and not on its `mod` or `impl`.
    pub fn function(
        &mut self,
        mut function: ItemFn,
        owner: Option<&[Ident]>,
        is_annotated: bool,
    ) -> TokenStream {
        if let Some(versions) = with_and_without_parameter(&function) {
            let [with, without] = versions.map(|own| self.function(own, owner, is_annotated));
            return quote!(#with #without);
        }
        let errors_before = self.errors.count();
        let companion = self.companion_name(&function.sig, owner.is_some(), is_annotated);
        let Self { options, errors, .. } = self;
        Prepare.visit_block_mut(&mut function.block);
        let own = function.sig.generics.type_params().map(|parameter| &parameter.ident);
        let generics: Vec<_> = own.chain(owner.unwrap_or_default()).cloned().collect();
        let receiver = Ident::new("self", Span::call_site());
        let mut body = read::read(&function, &generics, &receiver);
        if let Some(contract) = &options.contract {
            plan::drop_general_picks(&mut body, contract);
            plan::separate_refused(&mut body, contract);
        }
        self.found |= !body.sites.is_empty() || !body.warnings.is_empty();
        self.hint = self.hint.take().or_else(|| hint(&body));

        let mut reductions = body.sites.iter().flat_map(|site| &site.reductions);
        let is_certain =
            reductions.any(|reduction| reduction.ty.float().is_some() && !reduction.is_pick());
        if let Some(constness) = function.sig.constness.filter(|_| is_certain || is_annotated) {
            let message = "a kernel is chosen at run time, so this function cannot be `const`";
            errors.add(constness, message);
        }
        let contract = options.contract.filter(|_| function.sig.constness.is_none());
        let layout = contract.map(|contract| plan::plan(&body, &contract, options, errors));
        let layout = layout.filter(|_| errors.count() == errors_before).unwrap_or_default();
        let contract =
            contract.filter(|_| !layout.routes.is_empty() || !layout.warnings.is_empty());
        let companion = companion.filter(|_| !body.sites.is_empty() || is_annotated);
        let emitter = Emitter::new(&body, &layout, options);

        let mut copy = function.clone();
        match (contract, companion) {
            (Some(contract), Some(name)) => {
                companion::expand(&function, &name, &contract, &emitter)
            }
            (Some(contract), None) => {
                copy.attrs.extend(docs::of(&contract, &layout));
                let (prelude, block) = (emitter.prelude(), emitter.block(&function.block));
                code::with_body(copy, quote!(#prelude #block))
            }
            (None, companion) => {
                *copy.block = emitter.spliced_block(&function.block);
                let stub = companion.map(|name| companion::stub(&function, &name, &emitter));
                quote!(#copy #stub)
            }
        }
    }

    fn companion_name(
        &mut self,
        signature: &Signature,
        is_method: bool,
        is_annotated: bool,
    ) -> Option<Ident> {
        let is_ordinary =
            !is_method && signature.asyncness.is_none() && signature.unsafety.is_none();
        match &self.options.companion {
            Companion::SameName if is_ordinary => Some(companion::named_like(&signature.ident)),
            Companion::Named(name) if is_ordinary => Some(name.clone()),
            Companion::Named(name) if is_annotated => {
                let message =
                    "a method, or an `async` or `unsafe` function, has no companion to name";
                self.errors.add(name, message);
                None
            }
            _ => None,
        }
    }
}

/// What to tell the user of a body with no reduction of floats.
fn hint(body: &Body<'_>) -> Option<String> {
    let calls = |names| (0..body.nodes.len()).any(|node| body.calls(node, names));
    let repeated = || body.nodes.iter().filter(|node| node.context.frame.is_some());
    let orders = |node: &Node<'_>| {
        use Op::{Ge, Gt, Le, Lt, Max, Min};
        matches!(node.kind, Kind::Operation(Lt | Le | Gt | Ge | Min | Max, ..))
    };
    let adds_integers = |node: &Node<'_>| {
        matches!(node.kind, Kind::Assign(_, Some(_), _) | Kind::Operation(Op::Add, ..))
            && node.kind.operands().into_iter().all(|operand| body[operand].ty.is_integer())
    };
    let may_add_floats = |node: &Node<'_>| {
        matches!(node.kind, Kind::Assign(_, Some(_), _))
            && node.kind.operands().into_iter().all(|operand| body[operand].ty.may_be_float())
    };
    let is_float = |node: &Node<'_>| node.ty.float().is_some();
    let cause = if body.nodes.iter().any(|node| node.context.is_skipped) {
        return Some("all that it reduces is marked `skip`".into());
    } else if repeated().any(may_add_floats) {
        return None;
    } else if calls("sum product") {
        "it reduces integers or other exact values"
    } else if calls("max_by min_by max_by_key min_by_key partial_cmp total_cmp")
        || repeated().any(orders)
    {
        "it picks or counts elements by comparing them, which rounds nothing"
    } else if calls("count") || (repeated().any(adds_integers) && !repeated().any(is_float)) {
        "it adds only integers"
    } else {
        return None;
    };
    Some(format!(
        "{cause}, so its result already depends on no order of summation, unless a function that it \
         calls does"
    ))
}
