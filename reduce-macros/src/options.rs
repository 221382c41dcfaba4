//! The text inside the attribute: a contract, and the options that are no part of it.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::quote;
use reduce_contract::{Conflict, Contract};

use crate::errors::Errors;

#[derive(Default)]
pub enum Companion {
    #[default]
    SameName,
    Named(Ident),
    Omitted,
}

#[derive(Default)]
pub struct Options {
    /// None if the keys have errors.
    pub contract: Option<Contract>,
    pub companion: Companion,
    /// The path of `reduce-runtime`.
    pub runtime: TokenStream,
    /// Whether any route but the vector route is an error.
    pub needs_vector: bool,
    /// Each key of the contract with its tokens, to underline.
    stated: Vec<(String, TokenStream)>,
}

impl Options {
    pub fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self { runtime: quote!(::reduce_runtime), ..Self::default() };
        let errors_before = errors.count();
        let (mut values, mut own) = (Vec::new(), Vec::new());
        for entry in entries(tokens) {
            let whole: TokenStream = entry.iter().cloned().collect();
            let (key, value) = match entry.as_slice() {
                [TokenTree::Ident(key), TokenTree::Punct(equals), value @ ..]
                    if equals.as_char() == '=' && !value.is_empty() =>
                {
                    (key.to_string(), value.iter().cloned().collect::<TokenStream>())
                }
                [TokenTree::Ident(word)] if word == "skip" => {
                    errors.add(whole, "`skip` stands alone, as in `#[reduction(skip)]`");
                    continue;
                }
                _ => {
                    errors.add(whole, "expected `key = value`, as in `lanes = 8, fold = \"left\"`");
                    continue;
                }
            };
            if !reduce_contract::OPTIONS.contains(&key.as_str()) {
                values.push(source_text(value));
                options.stated.push((key, whole));
            } else if own.contains(&key) {
                errors.add(whole, format!("`{key}` is stated twice; remove one"));
            } else {
                options.set(&key, value).unwrap_or_else(|message| errors.add(whole, message));
                own.push(key);
            }
        }

        let keys = options.stated.iter().map(|(key, _)| key.as_str());
        let pairs: Vec<_> = keys.zip(values.iter().map(String::as_str)).collect();
        match Contract::from_pairs(&pairs) {
            Ok(contract) => {
                options.contract = (errors.count() == errors_before).then_some(contract)
            }
            Err(conflicts) => conflicts.iter().for_each(|c| options.report(c, None, errors)),
        }
        options
    }

    fn set(&mut self, key: &str, value: TokenStream) -> Result<(), &'static str> {
        if crate::limits::check_depth(&value).is_err() {
            return Err("this value is too long");
        }
        if key == "crate" {
            syn::parse::Parser::parse2(syn::Path::parse_mod_style, value.clone())
                .map_err(|_| "`crate` takes a path without quotes, as in `crate = ::my_runtime`")?;
            self.runtime = value;
        } else if key == "route" {
            self.needs_vector = source_text(value) == "\"vector\"";
            return self.needs_vector.then_some(()).ok_or("`route` takes only `\"vector\"`");
        } else if value.to_string() == "false" {
            self.companion = Companion::Omitted;
        } else {
            let name = syn::parse2(value)
                .map_err(|_| "`companion` takes a name without quotes, or `false`")?;
            self.companion = Companion::Named(name);
        }
        Ok(())
    }

    /// Underlines the part of the body that takes part in `conflict`, or else its keys.
    pub fn report(&self, conflict: &Conflict, in_body: Option<TokenStream>, errors: &mut Errors) {
        // One error has one range, so it runs from the first key involved to the last.
        let involved = self.stated.iter().filter(|(key, _)| conflict.keys().contains(key));
        let keys: TokenStream = involved.map(|(_, tokens)| tokens.clone()).collect();
        errors.add(in_body.unwrap_or(keys), conflict);
    }
}

/// The comma-separated parts of `tokens`.
pub fn entries(tokens: TokenStream) -> Vec<Vec<TokenTree>> {
    let tokens = without_invisible_groups(tokens);
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(p) if p.as_char() == ',');
    tokens.split(is_comma).filter(|entry| !entry.is_empty()).map(<[_]>::to_vec).collect()
}

/// `macro_rules!` wraps each of its fragments in such a group.
fn without_invisible_groups(tokens: TokenStream) -> Vec<TokenTree> {
    let open = |token| match token {
        TokenTree::Group(g) if g.delimiter() == Delimiter::None => {
            without_invisible_groups(g.stream())
        }
        token => vec![token],
    };
    tokens.into_iter().flat_map(open).collect()
}

/// A value as the contract's parser reads it: no space after a sign, and strings with their
/// escapes and line continuations resolved.
fn source_text(value: TokenStream) -> String {
    let tokens: Vec<_> = value.clone().into_iter().collect();
    match tokens.as_slice() {
        [TokenTree::Literal(literal)] => match syn::Lit::new(literal.clone()) {
            syn::Lit::Str(text) if text.suffix().is_empty() => format!("\"{}\"", text.value()),
            _ => literal.to_string(),
        },
        [TokenTree::Punct(sign), number] => format!("{sign}{number}"),
        _ => value.to_string(),
    }
}
