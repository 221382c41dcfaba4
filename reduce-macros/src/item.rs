//! Finds the functions that an attribute applies to.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, ImplItem, Item, ItemFn, ItemImpl, ItemMod, Meta, Stmt, parse_quote};

use crate::errors::Errors;
use crate::function::Expander;
use crate::limits::check_depth;
use crate::options::{Companion, Options, entries};
use crate::position;
use crate::prepare::{asks_to_skip, keep_groups};
use crate::syntax::{has_word, last_name};
use crate::versions::with_and_without_attribute;

pub fn expand(options: TokenStream, tokens: TokenStream) -> TokenStream {
    if syn::parse2::<syn::Ident>(options.clone()).is_ok_and(|word| word == "skip") {
        return keep_groups(tokens);
    }
    let mut errors = Errors::default();
    let (written, options) = (options.clone(), Options::parse(options, &mut errors));
    let runtime = &options.runtime;
    let own = quote!(#[#runtime::reduction(#written)]);
    let mut expander = Expander { options, errors, found: false, hint: None };
    let item = check_depth(&tokens).and_then(|()| syn::parse2(keep_groups(tokens.clone())));
    if let Some(versions) =
        item.as_ref().ok().and_then(|item| with_and_without_attribute(item, &own))
    {
        return versions;
    }
    // On any error the item is still emitted, so that its users see no follow-on errors.
    let output = item.map(|item| expander.item(item)).unwrap_or_else(|error| {
        expander.errors.push(error);
        tokens
    });
    let errors = expander.errors.into_tokens();
    quote!(#output #errors)
}

impl Expander {
    fn item(&mut self, item: Item) -> TokenStream {
        if let Companion::Named(name) = &self.options.companion
            && matches!(item, Item::Mod(_) | Item::Impl(_))
        {
            let message = "one name cannot serve several companions; state it on a function";
            self.errors.add(name, message);
        }
        let (name, output) = match item {
            Item::Fn(function) => {
                let owner = self.is_method(&function).then_some(&[][..]);
                (function.sig.ident.to_token_stream(), self.function(function, owner, true))
            }
            Item::Mod(module) if module.content.is_some() => {
                (module.ident.to_token_stream(), self.module(module))
            }
            Item::Impl(block) => (block.self_ty.to_token_stream(), self.methods(block, true)),
            other => {
                let message = "`#[reduction]` applies to a function with a body, an inline `mod` \
                    or an `impl` block";
                self.errors.push(syn::Error::new(Span::call_site(), message));
                return other.into_token_stream();
            }
        };
        if !self.found {
            self.errors.add(&name, no_reduction(&name, self.hint.as_deref()));
        }
        output
    }

    /// Whether a function with an attribute of its own stands in an `impl` or a trait.
    fn is_method(&self, function: &ItemFn) -> bool {
        let names_self = |stmt: &Stmt| !matches!(stmt, Stmt::Item(_)) && has_word(stmt, "Self");
        function.sig.receiver().is_some()
            || has_word(&function.sig, "Self")
            || function.block.stmts.iter().any(names_self)
            || (matches!(self.options.companion, Companion::SameName) && position::is_associated())
    }

    fn module(&mut self, mut module: ItemMod) -> TokenStream {
        let Some((_, items)) = &mut module.content else { return module.into_token_stream() };
        let imported = items.iter().any(|item| {
            matches!(item, Item::Use(import) if has_word(import, "reduction")
                || import.to_token_stream().to_string().contains("super :: *"))
        });
        for item in items {
            let attrs = match item {
                Item::Fn(ItemFn { attrs, .. })
                | Item::Mod(ItemMod { attrs, .. })
                | Item::Impl(ItemImpl { attrs, .. }) => attrs,
                _ => continue,
            };
            if self.defer_to_own_attribute(attrs, imported, false) {
                continue;
            }
            *item = Item::Verbatim(match std::mem::replace(item, Item::Verbatim(quote!())) {
                Item::Fn(function) => self.function(function, None, false),
                Item::Mod(module) => self.module(module),
                Item::Impl(block) => self.methods(block, imported),
                other => other.into_token_stream(),
            });
        }
        module.into_token_stream()
    }

    fn methods(&mut self, mut block: ItemImpl, imported: bool) -> TokenStream {
        let generics: Vec<_> = block.generics.type_params().map(|own| own.ident.clone()).collect();
        for item in &mut block.items {
            if let ImplItem::Fn(method) = item
                && !self.defer_to_own_attribute(&mut method.attrs, imported, true)
            {
                let syn::ImplItemFn { attrs, vis, sig, block, .. } = method.clone();
                let function = ItemFn { attrs, vis, sig, block: Box::new(block) };
                *item = ImplItem::Verbatim(self.function(function, Some(&generics), false));
            }
        }
        block.into_token_stream()
    }

    /// Leaves an item to its own attribute, if it has one, and hands down what that cannot know.
    fn defer_to_own_attribute(
        &mut self,
        attrs: &mut Vec<Attribute>,
        imported: bool,
        is_method: bool,
    ) -> bool {
        if let Some(at) = attrs.iter().position(asks_to_skip) {
            attrs.remove(at);
            return true;
        }
        let is_ours = |attr: &&mut Attribute| last_name(attr.path()) == "reduction";
        let Some(attr) = attrs.iter_mut().find(is_ours) else { return false };
        self.found = true;
        let mut entries = match &attr.meta {
            Meta::Path(_) => Vec::new(),
            Meta::List(list) => entries(list.tokens.clone()),
            Meta::NameValue(_) => return true,
        };
        let mut inherit = |key: &str, entry: TokenStream| {
            if !entries.iter().any(|own| own[0].to_string() == key) {
                entries.push(entry.into_iter().collect());
            }
        };
        let runtime = &self.options.runtime;
        inherit("crate", quote!(crate = #runtime));
        if is_method || matches!(self.options.companion, Companion::Omitted) {
            inherit("companion", quote!(companion = false));
        }
        let path = attr.path();
        let is_named = imported || path.get_ident().is_none();
        let path = if is_named { quote!(#path) } else { quote!(#runtime::reduction) };
        attr.meta = parse_quote!(#path(#(#(#entries)*),*));
        true
    }
}

fn no_reduction(name: &TokenStream, hint: Option<&str>) -> String {
    let Some(hint) = hint else {
        return format!(
            "`{name}` has no floating-point reduction, such as a chain that ends in `.sum()` or a \
             loop that adds to a float; the attribute does not look into the functions and \
             macros that it calls"
        );
    };
    format!("`{name}` has nothing for the contract to act on: {hint}; remove the attribute")
}
