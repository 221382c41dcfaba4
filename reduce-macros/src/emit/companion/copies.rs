//! Copies of parts of a body, for the reductions of a batch or a stream.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Item, Type};

use super::Function;
use crate::emit::Emitter;
use crate::emit::code::numbered;
use crate::ir::Variable;
use crate::plan::stages::{Detached, Simple};

impl Function<'_> {
    /// Gives each slice whose length the body asks for the length that `caller` has.
    pub(super) fn measured(&self, caller: &TokenStream) -> TokenStream {
        let (Some(simple), Some(emitter)) = (&self.simple, self.emitter) else { return quote!() };
        let measure = |(at, (index, _, slice)): (usize, (usize, _, &super::parameters::Slice))| {
            let is_measured = simple
                .measured
                .iter()
                .any(|&id| emitter.body.variables[id].parameter == Some(index));
            let name =
                slice.variable.as_ref().filter(|_| is_measured && slice.array_len.is_none())?;
            Some(quote!(let #name = __reduce::Measured::new(#caller, #at, #name);))
        };
        self.slices().enumerate().filter_map(measure).collect()
    }

    /// The constants and imports of the body.
    pub(super) fn items(&self, simple: &Simple<'_, '_>) -> TokenStream {
        let is_copied = simple.items().all(|item| matches!(item, Item::Const(_) | Item::Use(_)));
        simple.items().filter(|_| is_copied).map(|item| unlinted(item.to_token_stream())).collect()
    }

    /// Declares what a detached site `needs`. Each `__parameter` that is no slice refers to its
    /// argument, and `slice` gives a slice of these elements.
    pub(super) fn declarations(
        &self,
        emitter: &Emitter<'_>,
        needs: &Detached,
        caller: &TokenStream,
        slice: impl Fn(usize, &Type) -> TokenStream,
    ) -> TokenStream {
        let variables = &emitter.body.variables;
        let parameter = |&index: &usize| {
            let (own, outer) = (&self.parameters[index], numbered("parameter", index));
            let value = match &own.slice {
                Some(own) => {
                    let (at, slice) = (
                        self.slices().position(|(other, ..)| other == index),
                        slice(index, &own.element),
                    );
                    quote!(__reduce::Measured::new(#caller, #at, #slice))
                }
                None => quote!(__reduce::Probe(#outer).clone_argument()),
            };
            let (pattern, uses) = (
                &own.pattern,
                variables.iter().filter(|variable| variable.parameter == Some(index)).map(touch),
            );
            quote!(let #pattern = #value; #(#uses)*)
        };
        let statement = |&at: &usize| {
            let stmt = emitter.statement(emitter.body.statements[at].stmt);
            let uses = variables
                .iter()
                .filter(|variable| variable.context.statement == Some(at))
                .map(touch);
            quote!(#stmt #(#uses)*)
        };
        needs
            .parameters
            .iter()
            .map(parameter)
            .chain(needs.statements.iter().map(statement))
            .collect()
    }
}

/// Uses `variable`, as a copy may lack the code that does.
fn touch(variable: &Variable<'_>) -> Option<TokenStream> {
    let (name, mutability) = (variable.name, variable.is_mutable.then(|| quote!(mut)));
    (!name.to_string().starts_with('_')).then(|| quote!(let _ = &#mutability #name;))
}

/// An item with the macro's span, as a copy may lack the code that uses it.
fn unlinted(tokens: TokenStream) -> TokenStream {
    let respan = |mut token: TokenTree| {
        match &token {
            TokenTree::Group(group) => {
                token = Group::new(group.delimiter(), unlinted(group.stream())).into()
            }
            TokenTree::Ident(name) if name == "$crate" => {}
            _ => token.set_span(Span::call_site().located_at(token.span())),
        }
        token
    };
    tokens.into_iter().map(respan).collect()
}
