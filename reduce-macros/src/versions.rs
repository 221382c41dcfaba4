//! Code that means two things, as a `cfg` decides, is expanded as two versions.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{Attribute, FnArg, Item, ItemFn, Meta, PatType, parse_quote};

use crate::options::entries;
use crate::syntax::{has_word, last_name};

/// `function` with a parameter that `cfg` may remove, and without it, each under its condition.
pub fn with_and_without_parameter(function: &ItemFn) -> Option<[ItemFn; 2]> {
    let (mut with, mut without) = (function.clone(), function.clone());
    let (index, attr) = with.sig.inputs.iter_mut().enumerate().find_map(|(index, input)| {
        let FnArg::Typed(PatType { attrs, .. }) = input else { return None };
        let at = attrs.iter().position(|attr| attr.path().is_ident("cfg"))?;
        Some((index, attrs.remove(at)))
    })?;
    let condition = &attr.meta.require_list().ok()?.tokens;
    with.attrs.push(parse_quote!(#[cfg(#condition)]));
    without.attrs.push(parse_quote!(#[cfg(not(#condition))]));
    let others = function.sig.inputs.iter().enumerate().filter(|&(at, _)| at != index);
    without.sig.inputs = others.map(|(_, input)| input.clone()).collect();
    Some([with, without])
}

/// If a `cfg_attr` within `item` holds one of our attributes, `item` with it and without it, each
/// under its condition and then under `own`, so that only one is expanded.
pub fn with_and_without_attribute(item: &Item, own: &TokenStream) -> Option<TokenStream> {
    let (mut with, mut settle) = (item.clone(), Settle { condition: None, holds: true });
    settle.visit_item_mut(&mut with);
    let (condition, mut without) = (settle.condition.clone()?, item.clone());
    Settle { holds: false, ..settle }.visit_item_mut(&mut without);
    Some(quote!(#[cfg(#condition)] #own #with #[cfg(not(#condition))] #own #without))
}

/// Takes the first condition of such an attribute to hold, or not to, wherever it stands.
struct Settle {
    condition: Option<TokenStream>,
    holds: bool,
}

impl Settle {
    /// What `attr` stands for, if it has that condition.
    fn settled(&mut self, attr: &Attribute) -> Option<Vec<Attribute>> {
        let list = attr.meta.require_list().ok().filter(|own| own.path.is_ident("cfg_attr"))?;
        let mut entries = entries(list.tokens.clone()).into_iter().map(TokenStream::from_iter);
        let condition = entries.next()?;
        let metas: Vec<Meta> = entries.map(syn::parse2).collect::<Result<_, _>>().ok()?;
        let is_ours = |meta: &Meta| match last_name(meta.path()).as_str() {
            "cfg_attr" => has_word(meta, "reduction"),
            name => name == "reduction",
        };
        metas.iter().find(|meta| is_ours(meta))?;
        let is_settled =
            self.condition.get_or_insert(condition.clone()).to_string() == condition.to_string();
        let kept = metas.into_iter().filter(|_| self.holds);
        is_settled.then(|| kept.map(|meta| Attribute { meta, ..attr.clone() }).collect())
    }
}

impl VisitMut for Settle {
    fn visit_attributes_mut(&mut self, attrs: &mut Vec<Attribute>) {
        let settle = |attr| self.settled(&attr).unwrap_or(vec![attr]);
        *attrs = std::mem::take(attrs).into_iter().flat_map(settle).collect();
    }
}
